import itertools
import math

import numpy as np
from pytest import approx

import micrograd_plus as mp
from micrograd_plus import nn
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "6.1": ["w_flour, w_eggs, bar = 3, 2, 3", "w_flour, w_eggs, bar = 1, -1, 0"],
    "6.2": ["slope = 0.16", "slope = 2.4"],
    "6.3": [
        "def my_tanh(z): return 2 * mp.sigmoid(z) - 1",
        "def my_tanh(z): return 4 * mp.sigmoid(z) - 2",
        "def my_tanh(z): return 2 * mp.sigmoid(2 * z.data) - 1",
        "def my_tanh(z): return Value(2 * mp.sigmoid(2 * z.data) - 1)",
        "def my_tanh(z): return mp.clip(z, -1, 1)",
    ],
    "6.4": edits(
        "6.4",
        ("a * (1 - a)", "z.data * (1 - z.data)"),
        ("exp(-z.data)", "exp(z.data)"),
        ("[(z, 1 - a**2)]", "[]"),
        ("Number(a, [(z, 1 - a**2)])", "a"),
    ),
}
RIGHT = {
    "6.4": edits("6.4", ("Number(a, [(z, 1 - a**2)])", "Number(2) * sigmoid(z + z) - Number(1)")),
    "6.1": ["w_flour, w_eggs, bar = 0.3, -5, 0.1"],
    "6.2": ["slope = 0.8 * (1 - 0.8) * 3"],
    "6.3": ["def my_tanh(z): return (2 * z).sigmoid() - (-2 * z).sigmoid()"],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def outputs_at(lesson, threshold):
    return lesson.outputs(nn.Perceptron([3, 2], threshold))


def test_predictions(lesson):
    assert lesson.answers == ["no", "no", 0, 0.5, 4]


def test_the_thresholds_that_give_and(lesson):
    lesson.says("Any threshold above 3, up to and including 5, gives AND")
    assert [z.data for z in lesson.sums] == [0, 2, 3, 5]
    for threshold in [*np.arange(-1, 7, 0.25), 3 + 1e-9, 5 + 1e-9]:
        assert (outputs_at(lesson, threshold) == lesson.AND) == (3 < threshold <= 5)


def test_flour_matters_more(lesson):
    lesson.says("At 3 the answer follows the flour and ignores the eggs. No threshold does the opposite")
    flour, eggs = map(list, zip(*lesson.CASES))
    assert outputs_at(lesson, 2) == [0, 1, 1, 1]
    assert outputs_at(lesson, 3) == flour
    assert all(outputs_at(lesson, threshold) != eggs for threshold in np.arange(-1, 7, 0.25))


def test_the_rule_learns_and(lesson):
    lesson.says("Round 6 has no mistakes")
    lesson.says("AND took five rounds to learn")
    assert [row[1] > 0 for row in lesson.rounds] == [True] * 5 + [False]
    assert lesson.outputs(lesson.learner) == lesson.AND
    assert [w.data for w in lesson.learner.w] != [3, 2]


def test_the_rule_is_the_one_that_the_library_uses(lesson):
    history = nn.Perceptron(2).fit(lesson.CASES, lesson.AND, progress=False)
    assert [4 * share for share in history.loss] == [row[1] for row in lesson.rounds]


def test_the_rule_learns_all_but_xor_and_its_opposite(lesson):
    unlearnt = []
    for targets in itertools.product((0, 1), repeat=4):
        perceptron = nn.Perceptron(2)
        if all(lesson.one_round(perceptron, targets) for _ in range(30)):
            unlearnt.append(targets)
    assert unlearnt == [(0, 1, 1, 0), (1, 0, 0, 1)]


def test_xor_goes_round_in_a_circle(lesson):
    before = [p.data for p in lesson.stuck.parameters()]
    again = nn.Perceptron(before[:2], before[2])
    assert lesson.one_round(again, lesson.XOR) > 0
    assert [p.data for p in again.parameters()] == before


def test_a_step_stops_every_gradient(lesson):
    assert (lesson.z.data, lesson.w.grad, lesson.x.grad, lesson.b.grad) == (-1, 0, 0, 0)


def test_e_is_where_slope_equals_height(lesson):
    ratios = {name: [slope / height for height, slope in row] for name, row in lesson.growth.items()}
    assert ratios["2"] == approx([math.log(2)] * 3)
    assert ratios["3"] == approx([math.log(3)] * 3)
    assert ratios["2.718"] == approx([1] * 3, abs=5e-4)


def test_the_sigmoid_and_its_slope(lesson):
    assert lesson.soft.data == approx(mp.sigmoid(-1))
    assert "slope 0.1966\na * (1 - a) = 0.1966" in lesson.printed
    assert [p.data for p in lesson.chances] == approx([0.02, 0.12, 0.27, 0.73], abs=0.005)


def test_the_sigmoid_in_four_steps(lesson):
    lesson.says("The minus signs cancel, and leave $t/u^2$")
    z = mp.Value(0.7)
    t = mp.exp(-z)
    u = 1 + t
    a = 1 / u
    (path,) = mp.explain(a).why(z).paths
    assert list(path.slopes) == approx([-1 / u.data**2, 1, t.data, -1])
    assert path.product == approx((t / u**2).data)
    assert (t / u).data == approx(1 - a.data)
    slopes = [mp.grad(mp.sigmoid)(at) for at in np.linspace(-6, 6, 13)]
    assert np.argmax(slopes) == 6 and min(slopes) > 0


def test_the_table_of_activations(lesson):
    lesson.says("| sigmoid | between 0 and 1 | $a (1 - a)$ | 0.25 |")
    z = np.linspace(-8, 8, 161)
    rows = [
        (mp.step, (0, 1), lambda a: 0 * a, 0),
        (mp.sigmoid, (0, 1), lambda a: a * (1 - a), 0.25),
        (mp.tanh, (-1, 1), lambda a: 1 - a**2, 1),
        (mp.relu, (0, 8), lambda a: 1.0 * (a > 0), 1),
    ]
    for activation, ends, rule, steepest in rows:
        a, slope = mp.jvp(activation, z, np.ones_like(z))
        assert (a.min(), a.max()) == approx(ends, abs=1e-3)
        assert slope == approx(rule(a))
        assert slope.max() == approx(steepest)
        assert (slope[-1] > 1e-3) == (activation is mp.relu)


def test_softmax(lesson):
    lesson.says("With respect to the other two sums its slope is negative")
    shares = [share.data for share in lesson.shares]
    assert shares == approx(mp.softmax(np.array([2.0, 1, 0])))
    own, *others = (score.grad for score in lesson.scores)
    assert own == approx(shares[0] * (1 - shares[0]))
    assert max(others) < 0
