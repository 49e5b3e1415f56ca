"""The Python that the book runs in a browser, run here without one."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from micrograd_plus import nn
from micrograd_plus.course.browser import tensors
from micrograd_plus.course.browser.outputs import Outputs
from micrograd_plus.course.browser.session import Session
from micrograd_plus.course.browser.workbench import work

WITHOUT_COMPILED_LIBRARIES = """
import json, sys, tomllib, pathlib, pygraphviz

def lay_out(source, format, engine):
    return pygraphviz.AGraph().from_string(source).draw(format=format, prog=engine).decode()

lay_out("digraph { a }", "plain", "dot")
for name in "matplotlib PIL fontTools resvg_py pygraphviz jinja2 markupsafe jupytext pooch numba".split():
    sys.modules[name] = None
from micrograd_plus.course import browser

messages = []
answer = browser.start(lambda text: messages.append(json.loads(text)), lay_out)
modes = tomllib.loads((pathlib.Path(browser.__file__).parents[1] / "book/examples.toml").read_text("utf-8"))
for mode in modes:
    for code in modes[mode]["examples"].values():
        messages.clear()
        answer(json.dumps({"action": "work", "mode": mode, "code": code}))
        assert messages[-1]["kind"] == ("image" if mode == "engine" else "page"), messages[-1]
"""


def test_the_workbench_needs_only_numpy_and_pure_python():
    pytest.importorskip("pygraphviz")
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_COMPILED_LIBRARIES], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("ending", "kinds"),
    [
        ("model.fit(X, y, epochs=3)", ["page"]),
        ("model.fit(X, y, epochs=3, record=True).save('run.html')", ["page"]),
        ("model.fit(X, y, epochs=3); 1 / 0", ["page", "error"]),
        ("pass", ["text", "text"]),
    ],
)
def test_a_training_script_needs_no_edit(ending, kinds):
    messages, fit = [], nn.Module.fit
    code = f"""from micrograd_plus import datasets, nn
def main():
    X, y = datasets.xor()
    model = nn.Sequential([nn.Dense(1, "sigmoid")])
    {ending}
main()"""
    work(Outputs(messages.append), "training", code)
    assert [message["kind"] for message in messages] == kinds and nn.Module.fit is fit


def test_a_cell_runs_after_each_one_above_has_run_once():
    session = Session()

    def run(*sources):
        messages = []
        *above, cell = (
            {"position": at, "source": source, "is_hidden": "missing" in source}
            for at, source in enumerate(sources)
        )
        session.run(Outputs(messages.append), above, cell, [])
        return "".join(message.get("text", "") for message in messages), sum(
            "text" not in m for m in messages
        )

    start, hidden, add = "xs = []; print('unseen')", "import missing\nxs.append(0)", "xs.append(1); xs"
    assert run(start, hidden, add) == run(start, hidden, add) == ("[0, 1]\n", 3)
    assert run(start, hidden, add, add) == ("[0, 1, 1]\n", 1)
    assert "ZeroDivisionError" in run(start, hidden, add, add, "xs.clear(); 1 / 0")[0]
    assert run(start, hidden, add, add, "xs") == ("[0, 1, 1]\n", 5)


def test_model_files_agree_with_the_library_both_ways(tmp_path):
    arrays = {"w": np.arange(6.0).reshape(2, 3), "é": np.array(2, np.float32), "on": np.array([True, False])}
    arrays |= {"none": np.zeros((0, 2), np.int64)}
    for writer, reader in (tensors, safetensors.numpy), (safetensors.numpy, tensors):
        writer.save_file(arrays, tmp_path / "file", {"a": "b"})
        np.testing.assert_equal(read := reader.load_file(tmp_path / "file"), arrays)
        assert all(read[name].dtype == arrays[name].dtype for name in arrays)
    with tensors.safe_open(tmp_path / "file", "numpy") as file:
        assert file.metadata() == {"a": "b"}
    with pytest.raises(tensors.SafetensorError):
        tensors.load((tmp_path / "file").read_bytes()[:-1])
