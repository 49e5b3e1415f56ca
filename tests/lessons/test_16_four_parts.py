import numpy as np
from pytest import approx

import micrograd_plus as mp
from micrograd_plus.course.blocks import Task
from tests.lessons.harness import LessonChecks

LAYER = """
class Shortcut(nn.Module):
    def __init__(self, width):
        self.dense = nn.Dense(width, {!r}, input_dim=width)
    def forward(self, a):
        return {}
"""
WRONG = {
    "16.1": ["best = -1", "best = 0"],
    "16.2": [
        f"def absolute_error(answers, y): return {loss}"
        for loss in (
            "abs(answers - y)",
            "abs(answers - y).sum()",
            "abs((answers - y).mean())",
            "abs(answers.data - y).mean()",
            "mp.Tensor(abs(answers.data - y).mean())",
            "abs(answers.detach() - y).mean()",
        )
    ],
    "16.3": [
        LAYER.format("tanh", "self.dense(a)"),
        LAYER.format("relu", "a + self.dense(a)"),
        LAYER.format("tanh", "a.data + self.dense(a)"),
        LAYER.format("tanh", "a + self.dense(a).data"),
        LAYER.format("tanh", "a + self.dense(a.data)"),
        LAYER.format("tanh", "a.data + self.dense(a).data"),
    ],
}
RIGHT = {
    "16.1": ["best = np.mean([-1, -1, -1, 1])"],
    "16.2": [
        "def absolute_error(answers, y): return np.mean(np.abs(y - answers))",
        "def absolute_error(answers, y): return sum(abs(a - b) for a, b in zip(answers, y)) / len(y)",
    ],
    "16.3": [
        LAYER.format("linear", "self.dense(a).tanh() + a"),
        LAYER.format("tanh", "a + self.dense(a)").replace(", input_dim=width", ""),
    ],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == ["into the tree", "the nearer one"]


def test_the_cyclists(lesson):
    assert lesson.crashes(lesson.y, lesson.X) == 0
    assert np.mean(lesson.goes_left == (lesson.X > 0)) > 0.6


def test_squared_error_asks_for_the_average(lesson):
    lesson.says("copies one cyclist perfectly, and costs 2")
    assert [mp.nn.mse([mp.Value(a)] * 2, [-1, 1]).data for a in (1, 0)] == [2, lesson.C.data] == [2, 1]
    lesson.says("The two contributions are 1 and −1. The gradient is 0")
    assert sorted(path.product for path in mp.explain(lesson.C).why(lesson.a).paths) == [-1, 1]
    true_average = lesson.trees + 1 - 2 * (0.5 + 0.4 * lesson.trees)
    assert np.abs(lesson.plain_route - true_average).mean() < 0.2
    assert lesson.crashes(true_average, lesson.trees) > 0.45


def test_a_bell_has_an_area_of_one(lesson):
    lesson.says("keeps the area under the curve at 1")
    y = np.linspace(-6, 6, 2001)
    assert [np.trapezoid(lesson.bell(y, 0.5, spread), y) for spread in (0.2, 0.6)] == approx([1, 1])


def test_the_far_bell_is_left_alone(lesson):
    assert 0 < 10 * lesson.pull_on_far < lesson.pull_on_near


def test_the_mixture_misses_the_tree(lesson):
    lesson.says("Squared error rides between the two groups. The mixture picks a side.")
    assert lesson.plain_crashes > 0.3
    assert np.abs(lesson.mixed_route - lesson.trees) == approx(1, abs=0.15)
    assert lesson.mixed_crashes == 0


def test_the_bells_give_back_the_recipe(lesson):
    lesson.says("a metre to each side, a spread of 0.1, and more cyclists on the side nearer the middle")
    for (tree,), (shares, centres, spreads) in zip(lesson.probes, lesson.found):
        assert shares[0] == approx(0.5 + 0.4 * tree, abs=0.13)
        assert centres == approx([tree - 1, tree + 1], abs=0.07)
        assert spreads == approx([0.1, 0.1], abs=0.04)


def test_another_optimiser_does_too(lesson):
    assert lesson.again_crashes == 0


def test_absolute_error_asks_for_the_median(lesson):
    lesson.says("the best answer is $-1$")
    slope = mp.grad(lambda a: abs(a - np.array([-1, -1, -1, 1])).mean())
    assert slope(-1.01) < 0 < slope(-0.99)


def test_a_shortcut_gets_the_gradient_past_a_flat_tanh(lesson):
    scope = dict(lesson.transcript.namespace)
    exec(lesson.blocks_of(Task)[2].exercise.solution, scope)
    layer = scope["Shortcut"](2)
    layer.dense.bias.data = [50, 50]
    assert mp.grad(lambda a: layer(a).sum())(np.ones(2)).data == approx([1, 1])
