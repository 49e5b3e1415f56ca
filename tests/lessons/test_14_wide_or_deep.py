import numpy as np
import pytest

from micrograd_plus import datasets, nn
from tests.lessons.harness import LessonChecks

WRONG = {
    "14.1": ["output_weights = [1, -2, 2]", "output_weights = [1, -1, 0]", "output_weights = 1"],
    "14.2": [
        "def tent(x, c): return mp.relu(x - c + 1) - 2 * mp.relu(x - c)",
        "def tent(x, c): return mp.relu(x + 1) - 2 * mp.relu(x) + mp.relu(x - 1)",
        "def tent(x, c): return max(0, 1 - abs(x - c))",
        "def tent(x, c): return mp.relu(1 - abs(x - c))",
    ],
    "14.3": ["rounds = 8\nxors = 15", "rounds = 4\nxors = 16", "rounds = 15\nxors = 4"],
}
RIGHT = {
    "14.1": ["output_weights = np.array([1, -2, 1])", "output_weights = 1, -2, 1"],
    "14.2": ["def tent(x, c): return mp.relu(c + 1 - x) - 2 * mp.relu(c - x) + mp.relu(c - 1 - x)"],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [0, 1, 16]


def test_a_bump_acts_in_one_place(lesson):
    lesson.says("Only between 1 and 2 is the first on without the second")
    assert np.allclose(lesson.bump(np.array([0, 0.9, 1.1, 1.9, 2.1]), 1, 2), [0, 0, 1, 1, 0], atol=1e-6)


def test_the_copy_is_a_network_with_one_hidden_layer(lesson):
    lefts = np.arange(6.0)
    heights = lesson.curve(lefts + 0.5)
    hidden, output = nn.Dense(12, "sigmoid", 1, float), nn.Dense(1, "linear", 12, float)
    hidden.weight.data, hidden.bias.data = np.full((12, 1), 200), -200 * np.r_[lefts, lefts + 1]
    output.weight.data = np.r_[heights, -heights][None]
    found = nn.Sequential([hidden, output]).predict(lesson.inside[:, None])
    assert np.allclose(found[:, 0], lesson.copy_of_curve(lesson.inside, 6))


def test_more_bumps_close_the_gap_but_only_in_range(lesson):
    lesson.says("Each time we double the bumps, the gap is roughly halved")
    gaps = np.array(list(lesson.gaps.values()))
    assert np.allclose(gaps[1:] / gaps[:-1], 0.5, atol=0.1)
    assert abs(lesson.copy_of_curve(7, 48) - lesson.curve(7)) > 4


@pytest.mark.parametrize("design", ["deep", "wide", "counting"])
@pytest.mark.parametrize("inputs", [2, 3, 6])
def test_every_design_computes_parity(lesson, design, inputs):
    patterns, _ = datasets.parity(inputs)
    assert [getattr(lesson, design)(bits) for bits in patterns] == list(patterns.sum(axis=1) % 2)


def test_parity_is_not_exactly_one(lesson):
    assert [lesson.deep(row) != (row.sum() == 1) for row in lesson.triples] == [False] * 7 + [True]


def test_the_sizes(lesson):
    lesson.says("each use 4 hidden neurons")
    assert lesson.sizes(3)["wide"][0] == lesson.sizes(3)["deep"][0] == 4
    patterns, is_odd = datasets.parity(10)
    ten, twenty = lesson.sizes(10), lesson.sizes(20)
    assert ten["wide"] == (is_odd.sum(), patterns[is_odd == 1].size)
    # The first two neurons read two bits. Each later one reads a bit and the two neurons before it.
    assert ten["deep"] == (2 * 9, 2 * 2 + 8 * 2 * 3)
    lesson.says("twice the inputs take four times the weights, where the chain takes about twice")
    assert twenty["counting"][1] == 4 * ten["counting"][1]
    assert round(twenty["deep"][1] / ten["deep"][1]) == 2


def test_each_fold_doubles_the_pieces(lesson):
    lesson.says("make 1,024 pieces")
    assert [lesson.straight_pieces(times) for times in (1, 2, 3)] == [2, 4, 8]


def test_three_layers_of_two_hold_the_zigzag(lesson):
    lesson.says("Three layers of two neurons *can* make the zigzag of 8 pieces exactly")
    first, *later = layers = [nn.Dense(2, "relu", inputs, float) for inputs in (1, 2, 2)]
    first.weight.data, first.bias.data = np.full((2, 1), 2), [1, 0]
    for layer in later:
        layer.weight.data, layer.bias.data = [[2, -4], [2, -4]], [0, -1]
    output = nn.Dense(1, "linear", 2, float)
    output.weight.data = [[1, -2]]
    assert np.allclose(nn.Sequential([*layers, output]).predict(lesson.inputs), lesson.zigzag)


def test_descent_needs_room_to_spare(lesson):
    assert min(lesson.errors[2]) > lesson.zigzag.var() / 3
    assert np.median(lesson.errors[32]) < lesson.zigzag.var() / 10
