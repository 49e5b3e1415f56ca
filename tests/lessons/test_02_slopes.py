import numpy as np
from pytest import approx

import micrograd_plus as mp
from tests.lessons.harness import LessonChecks

WRONG = {
    "2.1": ["result = -0.8", "result = 40.8", "result = 32"],
    "2.2": ["slope = 8", "slope = 6", "slope = 19"],
    "2.3": [
        "def centred_slope(f, x, h): return (f(x + h) - f(x - h)) / h",
        "def centred_slope(f, x, h): return (f(x + h) - f(x)) / h",
        "def centred_slope(f, x, h): return (f(x + h) - f(x - h)) / 2 * h",
        "def centred_slope(f, x, h): return (f(x) - f(x - h)) / h",
        "def centred_slope(f, x, h): return (f(x + h / 2) - f(x - h / 2)) / h",
        "def centred_slope(f, x, h): return mp.grad(f)(x)",
    ],
}
RIGHT = {
    "2.1": ["result = 40 - 8 * (5.1 - 5)"],
    "2.2": ["slope = (2.01**3 - 8) / 0.01"],
    "2.3": ["def centred_slope(f, x, h): return measured_slope(f, x - h, 2 * h)"],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [approx(0.3), 0.5, 6, 3, "exactly 0"]


def test_tripling_has_one_slope(lesson):
    lesson.says("The last column is always 3")
    assert [trial[-1].data for trial in lesson.trials] == approx([3] * 5)
    lesson.says("It goes from 6 to 6.3")
    assert [node.data for node in lesson.trials[0][2:4]] == approx([6, 6.3])


def test_the_square(lesson):
    lesson.says("Each measurement is 6 plus the nudge")
    assert all(f"slope = {6 + h:.4f}" in lesson.printed for h in (1, 0.1, 0.01))
    lesson.says("At $x = -3$ it is $-6$")
    assert mp.grad(lesson.square)(-3.0) == -6
    assert "predicted change: 0.0600\nreal change:      0.0601" in lesson.printed


def test_nudging_fails_at_both_ends(lesson):
    assert lesson.errors[0] == 1 and lesson.errors[-1] == 6
    assert 7 <= lesson.powers[lesson.errors.argmin()] <= 9
    lesson.says("only about half of the 16 digits")
    assert 7 <= -np.log10(lesson.errors.min() / 6) <= 10
    lesson.says("$3 + 10^{-20}$ *is* 3")
    assert (mp.Value(3) + 1e-20).data == 3


def test_backward_agrees_with_the_nudges(lesson):
    assert (lesson.w.grad, lesson.x.grad, lesson.b.grad) == (3, 4, 1)
    assert all(f"with respect to {slope}.000" in lesson.printed for slope in ("w: 3", "x: 4", "b: 1"))


def test_the_cube_of_the_second_exercise(lesson):
    lesson.says("the slope is $3x^2$")
    assert [mp.grad(lambda x: x**3)(x) for x in (2.0, -1.0, 5.0)] == [12, 3, 75]
