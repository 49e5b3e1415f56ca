import numpy as np
import pytest

from micrograd_plus import datasets
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "13.1": ["weight = 2.85", "weight = 3", "weight = 3.3"],
    "13.2": [
        "def should_stop(costs, patience): return costs[-1] > costs[-2]",
        "def should_stop(costs, patience): return len(costs) - costs.index(min(costs)) >= patience",
        "def should_stop(costs, patience): return costs[-1] > costs[-1 - patience]",
        *edits("13.2", (">= patience", ">= 2"), (">= patience", "== patience"), (" >= patience", "")),
    ],
    "13.3": [
        "def dropout(a, rate, rng): return a * (rng.random(a.shape) >= rate)",
        "def dropout(a, rate, rng): return a * (rng.random(a.shape) >= rate) / rate",
        "def dropout(a, rate, rng): return a",
        *edits("13.3", ("activations * kept", "activations.mean() * kept"), ("/ (1 - rate)", "* 2")),
    ],
}
RIGHT = {
    "13.1": ["weight = 3 - 0.5 * 2 * 0.1 * 3"],
    "13.2": ["def should_stop(costs, patience): return len(costs) - np.argmin(costs) > patience"],
    "13.3": edits("13.3", ("(1 - rate)", "kept.mean()")),
}
CURES = ["early stopping", "L2", "L1", "dropout"]


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == ["it falls, then rises", "L1", "no"]


def test_the_piles(lesson):
    assert "[240, 80, 80]" in lesson.printed
    assert (len(lesson.to_learn[1]), len(lesson.to_judge[1])) == (210, 90)


def test_it_overfits(lesson):
    lesson.says("At first the two fall together. Then they part")
    history, best = lesson.history, lesson.history.best_epoch
    assert 0 < best < 400
    assert history.loss[0] > history.loss[best] > 1.5 * history.loss[-1]
    assert lesson.rebound > 1.5


def test_early_stopping_goes_back_to_the_best(lesson):
    history = lesson.short_history
    assert len(history.loss) == history.best_epoch + 51
    assert lesson.scores["early stopping"][1] == pytest.approx(min(history.val_loss))


def test_what_the_penalties_do_to_the_weights(lesson):
    lesson.says("L1 pulls all the way, and keeps a few large ones")
    assert lesson.idle["L1"] > max(0.9, lesson.idle["L2"] + 0.2)
    plain, l1, l2 = (abs(lesson.weights_of(lesson.models[name])) for name in ("no cure", "L1", "L2"))
    assert l1.max() > l2.max()
    assert np.sum(plain**2) > 5 * np.sum(l2**2)


@pytest.mark.parametrize("cure", CURES)
def test_each_cure_makes_the_trade(lesson, cure):
    (fit, held_back), (cured_fit, cured_held_back) = lesson.scores["no cure"], lesson.scores[cure]
    assert cured_fit > 1.2 * fit
    assert cured_held_back < held_back / 1.2


def test_the_cures_are_better_on_new_points(lesson):
    fresh = datasets.moons(20_000, noise=0.35, seed=99)
    plain, *cured = (lesson.models[name].evaluate(*fresh) for name in ("no cure", *CURES))
    assert max(scores["loss"] for scores in cured) < plain["loss"] / 1.2
    assert np.mean([scores["accuracy"] for scores in cured]) > plain["accuracy"]
    assert max(scores["accuracy"] for scores in cured) < 0.95


def test_the_rules_of_thumb(lesson):
    rate, width, depth = lesson.wrong.values()
    lesson.says("A learning rate can ruin the network in two ways")
    assert min(rate[0.0003], rate[3]) > 0.25
    assert rate[0.03] < 0.05
    assert width[2] > 0.25
    assert width[64] < 0.05
    lesson.says("nothing is gained beyond two hidden layers")
    assert min(depth[4], depth[8]) > depth[2] - 0.03
    assert depth[1] < 0.15


def test_a_mark_from_80_points_is_rough(lesson):
    winner = lesson.models[lesson.winner]
    marks = [winner.evaluate(*datasets.moons(80, noise=0.35, seed=seed))["loss"] for seed in range(100, 130)]
    assert max(marks) > 1.5 * min(marks)


def test_the_curves_say_cost_as_the_prose_does(lesson):
    assert lesson.curves.get_legend().get_texts()[-1].get_text().startswith("lowest validation cost")


def test_what_labels_cost(lesson):
    lesson.says("At ten seconds each, a million labels are more than a year of full-time work")
    assert 1 < 10 * 1_000_000 / 3600 / (40 * 52) < 2
