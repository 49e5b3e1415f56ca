import numpy as np
from pytest import approx

import micrograd_plus as mp
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "7.1": [
        "new_weight = 0.4",
        "new_weight = 1.2",
        "new_weight = 13",
        "new_weight = 0.6",
        "new_weight = 1.3",
    ],
    "7.2": ["perfect_rate = 0.25", "perfect_rate = 0.1"],
    "7.3": edits(
        "7.3",
        ("p.data - rate", "p.data + rate"),
        ("p.grad = 0", "pass"),
        ("in parameters:\n            p.data", "in parameters[:1]:\n            p.data"),
        ("total * Number(1 / len(outputs))", "total"),
        ("1 / len(outputs)", "1 / 4"),
        ("(output - Number(target)) ** 2", "Number((output.data - target) ** 2)"),
        ("total * Number(1 / len(outputs))", "total.data / len(outputs)"),
    ),
}
RIGHT = {
    "7.1": ["new_weight = 1 - 0.05 * 2 * (3 - 5) * 3"],
    "7.2": ["perfect_rate = 3 / 24"],
    "7.3": edits("7.3", ("Number(1 / len(outputs))", "Number(len(targets)) ** -1")),
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == ["down", "it rises", "no"]


def test_one_adjustment(lesson):
    lesson.says("The neuron says 4 and the target is 1, so the loss is 9")
    lesson.says("The gradient of `w_sugar` is 12")
    assert (lesson.cake.data, lesson.loss.data, lesson.w_sugar.grad) == (4, 9, 12)
    assert lesson.new_loss.data == approx(1.44)


def test_the_ball_slows_down(lesson):
    assert (np.diff(lesson.paths[0.06], 2) < 0).all()
    assert lesson.paths[0.06][-1] == approx(4, abs=0.1)


def test_rates_too_small_and_too_large(lesson):
    slow, wild = (np.array(lesson.paths[rate]) for rate in (0.005, 0.27))
    assert (np.diff(lesson.valley(slow)) < 0).all()
    assert slow[-1] < 2
    assert (np.diff(lesson.valley(wild)) > 0).all()
    assert ((wild[1:] - 4) * (wild[:-1] - 4) < 0).all()
    lesson.says("above 0.25 it diverges")
    assert lesson.descend(lesson.valley, 1, 0.25, 2) == [1, 7, 1]


def test_the_gradient_points_the_steepest_way_up(lesson):
    assert (lesson.across.grad, lesson.up.grad) == (lesson.w_sugar.grad, lesson.w_salt.grad) == (12, 6)
    assert max(range(360), key=lesson.height_after_step) == round(lesson.pointing) == 27
    assert min(range(360), key=lesson.height_after_step) == 27 + 180


def test_baking_time_is_learned(lesson):
    assert lesson.brownness(lesson.times[-1]) == approx(0.7, abs=1e-3)
    timid = lesson.descend(lambda minutes: (lesson.brownness(minutes) - 0.7) ** 2, 25, 0.1, 40)
    assert timid[-1] < 26


def test_the_first_cake_is_outweighed(lesson):
    lesson.says("the other three outweigh it")
    assert lesson.wishes[0] > 0 > lesson.compromise
    assert lesson.compromise == approx(np.mean(lesson.wishes))


def test_training_finds_the_neuron_of_lesson_1(lesson):
    assert (np.diff(lesson.costs) < 0).all()
    assert lesson.costs[-1] < 1e-5
    assert "sugar 4.00   salt -6.00   dough -1.00" in lesson.printed
    assert lesson.cost_of(4, -6, -1) == 0


def test_forgetting_to_clear(lesson):
    assert "zero_grad()" in lesson.printed
    assert min(lesson.unwashed[-10:]) < 2 < 6 < max(lesson.unwashed[-10:])
    assert lesson.washed[-1] == approx(4)


def test_two_starts_have_two_endings(lesson):
    lesson.says("The deeper one is on the left, near $w = -1$")
    left, right = lesson.from_left[-1], lesson.from_right[-1]
    assert (left, right) == approx((-1, 1), abs=0.1)
    assert lesson.two_valleys(left) < lesson.two_valleys(right) - 0.5
    assert [mp.grad(lesson.two_valleys)(w) for w in (left, right)] == approx([0, 0], abs=1e-6)
