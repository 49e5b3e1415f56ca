from pytest import approx

import micrograd_plus as mp
from tests.lessons.harness import LessonChecks

NEURON = """
def neuron_gradients(w, x, b):
    z = w * x + b
    a = max(z, 0)
    grad_a = 2 * (a - 5)
    grad_z = {}
    return (a - 5) ** 2, grad_a, grad_z, {}, grad_z
"""
WRONG = {
    "3.1": ["slope = 20", "slope = -10", "slope = 11"],
    "3.2": [
        NEURON.format("grad_a", "grad_z * x"),
        NEURON.format("grad_a * (z > 0)", "grad_z * w"),
        NEURON.format("grad_a * (w * x > 0)", "grad_z * x"),
        NEURON.format("grad_a * (z > 1)", "grad_z * x"),
        NEURON.format("grad_a * (a >= 0)", "grad_z * x"),
        NEURON.format("grad_a * (z > 0)", "grad_z * x").replace("return (a - 5) ** 2", "return a"),
    ],
}
RIGHT = {
    "3.1": ["slope = ((7 - 2.002) ** 2 - 25) / 0.001"],
    "3.2": [NEURON.format(f"grad_a * {on}", "x * grad_z") for on in ("(a > 0)", "mp.step(z)")],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [18, 40, 0]


def test_a_nudge_is_stretched_twice(lesson):
    lesson.says("we get $a = 3$ and $y = 9$")
    assert [node.data for node in lesson.starts] == [1, 3, 9]
    lesson.says("$a$ moves by 0.03")
    lesson.says("The real move is 0.1809")
    assert lesson.moves == approx([0.01, 0.03, 0.1809])
    lesson.says("The extra 0.0009 is the square's tiny corner")
    assert lesson.moves[1] ** 2 == approx(0.0009)


def test_the_table_of_local_derivatives(lesson):
    lesson.says("| $u - v$ | 1 | $-1$ |")
    steps = [lambda u, v: u + v, lambda u, v: u - v, lambda u, v: u * v]
    assert [tuple(mp.grad(step, (0, 1))(5.0, 7.0)) for step in steps] == [(1, 1), (1, -1), (7, 5)]
    assert mp.grad(lambda u: u**2)(5.0) == 10
    assert [mp.grad(mp.relu)(u) for u in (2.0, 0.0, -2.0)] == [1, 0, 0]


def test_the_pencil_agrees_with_backward(lesson):
    lesson.says("The gradient of $p$ is 10")
    lesson.says(r"the gradient of $m$ is $1 \times 10$")
    by_hand = [getattr(lesson, f"grad_{name}") for name in "ymzpwxb"]
    assert by_hand == [getattr(lesson, name).grad for name in "ymzpwxb"] == [1, 10, 10, 10, 40, 30, 10]


def test_what_the_gradient_of_w_foretells(lesson):
    lesson.says("Raise $w$ by 0.001, and the score goes up by about 0.04. Lower $w$, and the score goes down")
    changes = [((3 + nudge) * 4 + 2 - 9) ** 2 - lesson.y.data for nudge in (0.001, -0.001)]
    assert changes == approx([0.04, -0.04], rel=0.01)


def test_the_chains_begin_alike(lesson):
    assert {tuple(chain.slopes[:3]) for chain in lesson.chains.values()} == {(10, 1, 1)}
    lesson.says("Four steps forward, then one step back for each edge")
    assert [step.phase for step in lesson.story.steps] == ["forward"] * 4 + ["seed"] + ["backward"] * 6


def test_no_node_feeds_two_others(lesson):
    for result in lesson.y, lesson.out:
        sources = [step.source for step in mp.explain(result).steps if step.phase == "backward"]
        assert len(sources) == len(set(sources))


def test_the_working_of_the_first_exercise(lesson):
    lesson.says("the square gives $2c = 10$, the subtraction gives $-1$ and the doubling gives 2")
    x = mp.Value(1)
    assert list(mp.explain((7 - 2 * x) ** 2).why(x).paths[0].slopes) == [10, -1, 2]


def test_weights_are_drawn_as_parameters(lesson):
    assert [node.is_parameter for node in (lesson.w, lesson.x, lesson.b)] == [True, False, True]


def test_the_quiz_asks_for_a_different_local_derivative_each_time(lesson):
    steps = [step for step in mp.explain(lesson.out).steps if step.phase == "backward"]
    assert [step.local for step in steps] == [6, -1, 1, 0.5, 4]
