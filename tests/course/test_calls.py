import pytest

from micrograd_plus import course, datasets, plots
from micrograd_plus.course.blocks import Prediction
from micrograd_plus.course.markup import as_html
from micrograd_plus.course.scripts import Lesson
from micrograd_plus.course.stage import Transcript
from micrograd_plus.course.terminal import Terminal
from micrograd_plus.errors import ArgumentError


@pytest.fixture
def lesson_with(tmp_path):
    def write(code):
        script = tmp_path / "draft.py"
        imports = "from micrograd_plus import Value\nfrom micrograd_plus.course import *"
        script.write_text(f"# %% [markdown]\n# # 1. Draft\n#\n# *Why?*\n\n# %% hidden\n{imports}\n{code}\n")
        return Lesson(script)

    return write


def test_a_table_keeps_its_cells_apart(lesson_with):
    table = Transcript(
        lesson_with('table(["a|b", "$|x|$"], [(Value(-0.0), 13002), (-1 / 3, "<b>")])')
    ).blocks[-1]
    html = as_html(table.markdown)
    assert html.count("</th>") == 2
    assert all(f">{cell}</t" in html for cell in ("a|b", "0", "13,002", "−0.333333", "&lt;b&gt;"))


def test_a_table_puts_numbers_right_and_words_left(lesson_with):
    table = Transcript(lesson_with('table("abc", [("cake", -2, "$10^3$")])')).blocks[-1]
    assert table.markdown.splitlines()[1] == "| :--- | ---: | ---: |"


@pytest.mark.parametrize(
    ("call", "right", "wrong"),
    [
        ("Value(200), ''", 201.9, 203),
        ("Value(0), ''", 0, 1e-6),
        ("13002, ''", 13002, 13001),
        ("3.0, '', tolerance=1", 4, 4.1),
        ("Value(1) > 2, ''", "no", "yes"),
    ],
)
def test_what_a_prediction_accepts(lesson_with, call, right, wrong):
    prediction = Transcript(lesson_with(f"predict('Which?', {call})")).blocks[-1]
    assert isinstance(prediction, Prediction)
    assert prediction.accepts(right)
    assert not prediction.accepts(wrong)


@pytest.mark.parametrize(
    ("typed", "said", "unsaid"),
    [("9 %", "You added.", "Right"), ("18%", "Right", "added"), ("7", "Not this", "added")],
)
def test_a_usual_mistake_gets_its_reason(lesson_with, tmp_path, monkeypatch, capsys, typed, said, unsaid):
    monkeypatch.setattr("micrograd_plus.course.screen.is_interactive", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: typed)
    lesson = lesson_with("predict('Which?', 18, '', mistakes={Value(9): 'You added.'}, unit='%')")
    Terminal(lesson, tmp_path, pause=True, mnist_folder=None).teach()
    shown = capsys.readouterr().out
    assert said in shown and unsaid not in shown


@pytest.mark.parametrize("call", ["2.0, '', mistakes={2.001: ''}", "True, '', mistakes={'never': ''}"])
def test_a_mistake_must_be_a_wrong_guess_that_can_be_made(lesson_with, call):
    with pytest.raises(ArgumentError, match="mistake"):
        Transcript(lesson_with(f"predict('Which?', {call})"))


def test_a_choice_cannot_be_a_key_of_the_terminal(lesson_with):
    with pytest.raises(ArgumentError, match="one letter"):
        Transcript(lesson_with("predict('Which?', 'q', '', choices=['e', 'q'])"))


def test_a_picture_keeps_the_palette_when_it_is_saved_after_the_run(lesson_with):
    code = "import matplotlib.pyplot as plt\nbegin()\nshow(plt.axes(facecolor='C1'), '', main=True)"
    assert plots.COLORS[1].lower().encode() in Transcript(lesson_with(code)).main_picture.image("svg")


def test_an_answer_must_be_among_the_choices(lesson_with):
    with pytest.raises(ArgumentError, match="not among the choices"):
        Transcript(lesson_with("predict('Which?', 'up', '', choices=['rises', 'falls'])"))


@pytest.mark.parametrize("key", ["1.9", "one", 1])
def test_an_unknown_exercise_is_named(key):
    with pytest.raises(ArgumentError, match="There is no exercise"):
        course.hint(key)


@pytest.mark.parametrize(
    ("folder", "reply", "loaded"),
    [(None, None, None), (None, "", None), (None, "y", (None, True)), ("digits", None, ("digits", False))],
)
def test_mnist_is_downloaded_only_on_a_yes(lesson_with, tmp_path, monkeypatch, capsys, folder, reply, loaded):
    monkeypatch.setattr(datasets, "load_mnist", lambda folder=None, download=False: (folder, download))
    monkeypatch.setattr("micrograd_plus.course.screen.is_interactive", lambda: reply is not None)
    monkeypatch.setattr("builtins.input", lambda prompt: reply)
    Terminal(lesson_with("print('got', mnist())"), tmp_path, pause=True, mnist_folder=folder).teach()
    assert f"got {loaded}\n" in capsys.readouterr().out
