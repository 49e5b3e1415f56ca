import numpy as np
from pytest import approx

from tests.lessons.harness import LessonChecks

WRONG = {
    "20.1": ["scale = 1 / 784", "scale = 28"],
    "20.2": [
        "both = normalised",
        "both = residual",
        "def both(h, W): return normalise(h + mp.tanh(h @ W))",
        "def both(h, W): return h.data + normalised(h, W)",
    ],
    "20.3": ["without = 0\nwith_residuals = 6.7", "without = 1e-20\nwith_residuals = 1"],
}
RIGHT = {"20.1": ["scale = 0.036"], "20.3": ["without = 1e-20\nwith_residuals = 6.7"]}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [8, "It shrinks", 1.01]


def test_small_weights_shrink_both_passes_fourfold_at_each_layer(lesson):
    activations, gradients = lesson.small
    assert activations[:-1] / activations[1:] == approx(4, rel=0.2)
    assert gradients[1:] / gradients[:-1] == approx(4, rel=0.2)


def test_only_the_right_scale_keeps_both_level(lesson):
    assert np.all(lesson.right.max(1) / lesson.right.min(1) < 3)
    assert lesson.large[0].min() > 0.85 and lesson.large[1][0] > 1000 * lesson.large[1][-1]


def test_only_the_right_start_and_the_cures_learn(lesson):
    small, right, large = lesson.losses
    assert min(small, large) > 0.5 and max(right, *lesson.cured) < 0.1


def test_the_direct_path_is_all_that_is_left_at_both_ends_of_the_slider(lesson):
    slope = lesson.mp.grad(lambda x, w: x + lesson.mp.tanh(w * x))
    assert [slope(1.0, w) for w in (0, 5)] == approx([1, 1], abs=0.001)


def test_normalisation_cancels_the_scale(lesson):
    assert lesson.look_inside(1 / 32, lesson.normalised) == approx(lesson.look_inside(1, lesson.normalised))
