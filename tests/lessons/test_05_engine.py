from pytest import approx

import micrograd_plus as mp
from micrograd_plus.course.blocks import Code, Walkthrough
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "5.1": [
        "def divide(a, b): return Number(a.data / b.data, [(a, b.data), (b, -a.data / b.data**2)])",
        "def divide(a, b): return Number(a.data / b.data, [(a, 1 / b.data), (b, a.data / b.data**2)])",
        "def divide(a, b): return Number(a.data * b.data, [(a, 1 / b.data), (b, -a.data / b.data**2)])",
        "def divide(a, b): return Number(a.data // b.data, [(a, 1 / b.data), (b, -a.data / b.data**2)])",
        "def divide(a, b): return Number(a.data / b.data, [(1 / b.data, a), (-a.data / b.data**2, b)])",
        "def divide(a, b): return a.data / b.data",
    ],
    "5.2": [
        "root_rule = lambda grad, out, x: 1 / (2 * out)",
        "root_rule = lambda grad, out, x: grad * 2 * out",
    ],
    "5.3": [
        "careful_backward = backward",
        "def careful_backward(result):\n for node in in_order(result): node.grad = 0\n backward(result)",
    ],
    "5.4": edits(
        "5.4",
        ("source.grad +=", "source.grad ="),
        ("node.grad * local", "local"),
        ("(other, -1)", "(other, 1)"),
        ("n * self.data ** (n - 1)", "2 * self.data"),
        ("if node not in seen:", "if True:"),
        ("def relu", "def _relu"),
        ("def __pow__", "def _power"),
    ),
}
RIGHT = {
    "5.4": edits(
        "5.4",
        (" if n != 0 else 0", ""),
        ("Number(self.data - other.data, [(self, 1), (other, -1)])", "self + other * Number(-1)"),
        ("self.data > 0", "self.data >= 0"),
    ),
    "5.1": ["def divide(a, b): return a * Number(1 / b.data, [(b, -(b.data**-2))])"],
    "5.2": ["root_rule = lambda grad, out, x: 0.5 * grad / np.sqrt(x)"],
    "5.3": ["def careful_backward(y):\n for n in in_order(y): n.grad *= not n.edges\n backward(y)"],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [7, 3, 13, "no"]


def test_the_tester_passes_the_engine_and_names_the_slip(lesson):
    assert "True" in lesson.printed.splitlines()
    assert {mistake.kind for mistake in lesson.report.mistakes} == {"upstream"}
    assert lesson.report.mistakes[0].place.text == "source.grad += local"


def test_the_engine_is_about_forty_lines(lesson):
    lesson.says("in about 40 lines")
    sources = [block.source for block in lesson.blocks_of(Code)[:4]]
    del sources[2]  # an example of in_order
    assert sources[-1].startswith("def backward")
    assert 35 <= len("\n".join(sources).splitlines()) <= 45


def test_sources_come_first(lesson):
    lesson.says("each number is listed after the two that it was made from")
    assert "[2, 3, 5, 4, 20]" in lesson.printed


def test_it_gives_the_same_answers(lesson):
    assert [number.grad for number in lesson.mine] == [lesson.a.grad, lesson.b.grad] == [24, 21]
    assert lesson.worst < 1e-12


def test_it_notes_the_same_edges(lesson):
    order = lesson.in_order(lesson.formula(lesson.Number(2), lesson.Number(3)))
    steps = [step for step in mp.explain(lesson.y).steps if step.phase == "backward"]
    assert sorted((node.data, local) for node in order for _, local in node.edges) == sorted(
        (step.value, step.local) for step in steps
    )
    assert [step.source.label for step in steps if step.source.operation].count("p") == 2


def test_explain_finds_the_formula_of_a_new_operation(lesson):
    assert "= 3 · x² =" in str(lesson.blocks_of(Walkthrough)[0].explanation)


def test_nudging_judges_the_rules(lesson):
    assert lesson.nudged == approx([mp.grad(lesson.cube)(at) for at in lesson.dots], abs=1e-6)
    lesson.says("They agree at 0 too")
    assert mp.grad(lesson.bad_cube)(0.0) == mp.grad(lesson.cube)(0.0)
    assert mp.gradcheck(lesson.cube, 1.7).ok
    assert not mp.gradcheck(lesson.bad_cube, 1.7).ok


def test_what_the_real_engine_adds(lesson):
    assert [row[1:] for row in lesson.outcomes] == [
        ("`AttributeError`", "gradient 3"),
        ("`RecursionError`", "gradient 1"),
        ("gradient 9", "gradient 6"),
    ]
