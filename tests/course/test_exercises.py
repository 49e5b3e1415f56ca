from dataclasses import replace

import pytest

from micrograd_plus.course.exercises import BLANK, Exercise, exercises_of
from micrograd_plus.course.scripts import Lesson, find
from micrograd_plus.errors import ArgumentError

DOUBLE = Exercise(
    "1.1", "def double(x):\n    return ...", ("double",), "assert double(two) == 4, 'Too small.'", "", "", ""
)
STOPPED = "You stopped your answer at line 2. Does it have a loop that never ends?"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def double(x): return x * two", "Right."),
        ("def double(x): return x", "Not yet. Too small."),
        ("def double(x):\n  # thinking\n  return ...", BLANK.message),
        ("def double(x):\n  y = ...\n  return 2 * y", BLANK.message),
        ("", "Your answer must define `double`."),
        ("def double(x)\n  return 4", "Python cannot read line 1 of your answer: expected ':'."),
        (
            "def half(x): return x.half\ndef double(x): return 4 * half(x)",
            "Line 1 of your answer raised AttributeError: 'int' object has no attribute 'half'\n"
            "  2 | def double(x): return 4 * half(x)\n  1 | def half(x): return x.half",
        ),
        ("two = 4\ndef double(x): return x", "Not yet. Too small."),
        ("\0", "Python cannot read your answer: source code string cannot contain null bytes."),
        ("def double(x):\n  raise KeyboardInterrupt", STOPPED),
        ("raise SystemExit(3)", "Line 1 of your answer raised SystemExit: 3\n  1 | raise SystemExit(3)"),
    ],
)
def test_verdicts(code, message):
    namespace = {"two": 2, "double": lambda x: 2 * x}
    before = dict(namespace)
    assert DOUBLE.attempt(code, namespace)[:2] == (message == "Right.", message)
    assert namespace == before


def test_a_forgotten_return_is_suspected():
    exercise = replace(DOUBLE, checks="assert abs(double(2) - 4) < 0.1")
    message = exercise.attempt("def double(x): 2 * x", {}).message
    assert "the check cannot use what it gives" in message and message.endswith("Is a `return` missing?")


def test_a_learner_sees_no_lint_comments(tmp_path):
    script = tmp_path / "draft.py"
    script.write_text("# %%\nf(1,  2)  # fmt: skip\nimport os  # for paths  # noqa: F401\n")
    assert Lesson(script).cells[0].source == "f(1,  2)\nimport os  # for paths"


def test_only_plain_assignments_are_typed_at_the_prompt():
    assert [exercise.can_be_typed for exercise in exercises_of(find(4)).values()] == [True, False, False]


def test_a_copy_of_a_lesson_finds_the_solutions(tmp_path):
    copy = tmp_path / "mine.py"
    copy.write_text(find(1).path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert exercises_of(Lesson(copy)) == exercises_of(find(1))


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("x = ...", "must end with"),
        ('x = ...\ncheck("1.9", x=x)', "need a cell that opens with `# %% check 1.9`"),
    ],
)
def test_a_writer_is_told_what_is_missing(tmp_path, cell, advice):
    script = tmp_path / "draft.py"
    script.write_text(f"# %% [markdown]\n# # 1. Draft\n#\n# *Why?*\n\n# %% exercise 1.9\n{cell}\n")
    with pytest.raises(ArgumentError, match=advice):
        exercises_of(Lesson(script))
