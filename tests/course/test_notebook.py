import subprocess
import sys
from unittest import mock

import matplotlib
import nbformat
import pytest

from micrograd_plus.course.exercises import exercises_of
from micrograd_plus.course.notebook import notebook_text
from micrograd_plus.course.scripts import find

nbclient = pytest.importorskip("nbclient")


def execute(notebook, folder):
    """A kernel may send one print in two pieces, so they are joined as Jupyter joins them."""
    resources = {"metadata": {"path": folder}}
    nbclient.NotebookClient(notebook, timeout=60, resources=resources, coalesce_streams=True).execute()


def test_a_notebook_runs_and_checks_answers(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # so that Jupyter shows any figure that is left open
    monkeypatch.delenv("MNIST_DIR", raising=False)
    lesson = find(4)
    notebook = nbformat.reads(notebook_text(lesson), as_version=4)
    wrong, blank, right = (cell for cell in notebook.cells if 'check("4.' in cell.source)
    last = exercises_of(lesson)["4.3"]
    wrong.source = wrong.source.replace("...", "8")
    right.source = right.source.replace(last.starter, last.solution)
    notebook.cells.append(
        nbformat.v4.new_code_cell('from micrograd_plus.course import solution\nsolution("4.1")')
    )

    notebook.cells.insert(
        0, nbformat.v4.new_code_cell("from micrograd_plus.course import mnist\nassert mnist() is None")
    )

    execute(notebook, tmp_path)

    assert wrong.outputs[0].text.startswith("Not yet. That is too small.")
    assert wrong.outputs[1].data["text/markdown"].startswith("**Hint.**")
    assert blank.outputs[0].text.startswith("Not answered yet")
    assert right.outputs[0].text == "Right.\n"
    assert "slope = 14" in notebook.cells[-1].outputs[0].data["text/markdown"]

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    shown = [output.data for output in outputs if "data" in output]
    assert sum("image/svg+xml" in data or "image/png" in data for data in shown) == 4
    assert sum("<iframe" in data.get("text/html", "") for data in shown) == 2
    assert sum("<details>" in data.get("text/markdown", "") for data in shown) == 3
    assert not list(tmp_path.iterdir())


SHORT_LESSON = """# %% [markdown]
# # 1. Short
#
# *Why?*

# %%
import matplotlib.pyplot as plt
from micrograd_plus.course import begin, show
begin()
show(plt.axes(), "A line.")
"""


def test_running_a_lesson_script_leaves_plots_inline(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    (tmp_path / "short.py").write_text(SHORT_LESSON)
    sources = ["%run short.py --no-pause", "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    execute(notebook, tmp_path)
    assert "A line." in str(notebook.cells[0].outputs)
    assert "image/png" in notebook.cells[1].outputs[0].data


CELL = """from micrograd_plus.course import *
import micrograd_plus as mp
begin()
show(mp.draw(mp.Value(2) * 3), "A product.")
show(mp.explain(mp.Value(2) * 3), "Its steps.")
predict("Which?", 6, "Because.")
"""


def test_a_cell_works_at_a_plain_prompt(tmp_path):
    result = subprocess.run(
        [sys.executable, "-i"], input=CELL, cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert "Error" not in result.stderr and "A product." in result.stdout and "Because." in result.stdout


def test_a_cell_works_in_marimo(monkeypatch):
    marimo = mock.Mock(["running_in_notebook", "output", "md", "Html", "iframe", "accordion"])
    monkeypatch.setitem(sys.modules, "marimo", marimo)
    with matplotlib.rc_context():
        exec(
            compile(CELL, "__marimo__cell_a_.py", "exec"), {"__name__": "__main__", "__file__": "notebook.py"}
        )
    assert (marimo.Html.call_count, marimo.iframe.call_count, marimo.output.append.call_count) == (1, 1, 6)
