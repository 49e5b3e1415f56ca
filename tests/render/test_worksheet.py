import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from pypdf import PdfReader

import micrograd_plus as mp
from micrograd_plus import Tensor, Value


def saved(_root, folder):  # with the underscore, this variable names nothing
    return mp.explain(_root).save(folder / "sheet.md").read_text(encoding="utf-8")


def test_questions_have_blanks_and_answers_have_every_step(tmp_path):
    x = Value(2)
    a = 37 * x
    b = a + x
    questions, answers = saved(b, tmp_path).split("## Answers")
    assert "`x = 2`" in questions
    assert "1. `a = 37 · x = ______`" in questions
    assert "`a = 37 · x, so ∂a/∂x = ______`" in questions
    assert not any(answer in questions for answer in ("74", "76", "38"))
    for step in mp.explain(b).steps:
        assert all(f"`{clause}`" in answers for clause in step.text.split("; "))
    assert "`∂b/∂x = 38`" in answers


def test_small_arrays_are_asked_for(tmp_path):
    x = Tensor([3.0, 4.0])
    questions, answers = saved((x * x).sum(), tmp_path).split("## Answers")
    assert "[6, 8]" not in questions
    assert "[6, 8]" in answers


@pytest.mark.parametrize(
    "label", ["<b>x</b>", "`x` *y* ``", "[a](b)", "# x", "a|b\n\n- c", "1. x", "&lt;", "> x"]
)
def test_a_label_stays_text(tmp_path, label):
    def structure(label):
        x = Value(0, label=label)
        y = x.relu() + x
        y.label = label + "!"
        blocks = MarkdownIt("commonmark").enable("table").parse(saved(y, tmp_path))
        return [(block.type, [child.type for child in block.children or ()]) for block in blocks]

    assert structure(label) == structure("x")


def test_a_pass_too_long_for_paper_is_refused_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "sheet.md").write_text("mine")
    with pytest.raises(ValueError, match="at most 2,000"):
        saved(sum([Value(1)] * 1000), tmp_path)
    assert (tmp_path / "sheet.md").read_text() == "mine"


@pytest.mark.parametrize("suffix", [".md", ".tex"])
def test_a_sheet_without_its_key_gives_nothing_away(tmp_path, suffix):
    x = Value(2)
    b = 3719 * x + x
    story = mp.explain(b)
    with_key = story.save(tmp_path / f"a{suffix}").read_text(encoding="utf-8")
    without = story.save(tmp_path / f"b{suffix}", answers=False).read_text(encoding="utf-8")
    for answer in "7438", "7440", "3720":
        assert answer in with_key and answer not in without
    assert ("tikzpicture" in without) == (suffix == ".tex")
    with pytest.raises(ValueError, match="worksheet"):
        story.save(tmp_path / "c.html", answers=False)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_labels_stay_text(tmp_path):
    labels = [r"\input{x}", "a_b^c %#&$~", "[x]--{", "größe ŷ θ₁", '^^5c<|>"', "重"]
    total = sum(Value(at + 1, label=label).tanh() for at, label in enumerate(labels))
    W = Tensor([[1.0, 2.0], [3.0, -4.0]])
    file = mp.explain(total * (W @ W).sum()).save(tmp_path / "sheet.tex")
    assert file.read_bytes().isascii()
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", file.name]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Missing character" not in (tmp_path / "sheet.log").read_text(errors="replace")
    text = "".join(page.extract_text() for page in PdfReader(tmp_path / "sheet.pdf").pages).replace(" ", "")
    assert all(shown in text for shown in (r"\input{x}", "%#&$", "[x]--{", "U+91CD"))
