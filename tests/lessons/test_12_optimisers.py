import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import nn, optim
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "12.1": ["position = 9.2", "position = 11"],
    "12.2": [
        "def deal(n, size, rng): return [range(n)[at : at + size] for at in range(0, n, size)]",
        "def deal(n, size, rng): return [rng.choice(n, size) for _ in range(n // size)]",
        "def deal(n, size, rng): return rng.permutation(n)[: n // size * size].reshape(-1, size)",
        "def deal(n, size, rng): return [rng.permutation(n)]",
        "def deal(n, size, rng): return [range(n)[::-1][at : at + size] for at in range(0, n, size)]",
        *edits("12.2", ("rng.permutation", "np.random.default_rng(0).permutation")),
    ],
    "12.3": [
        "def standardise(x): return x - x.mean()",
        "def standardise(x): return x / x.std()",
        "def standardise(x): return (x - x.mean()) / x.var()",
        "def standardise(x): return (sugar - sugar.mean()) / sugar.std()",
    ],
    "12.4": edits(
        "12.4",
        ("0.1 * g", "g"),
        ("g**2", "abs(g)"),
        (" + 1e-8", ""),
        ("np.sqrt", ""),
        ("0.9**t", "0.9"),
        (" / (1 - 0.999**t)", ""),
        ("p - lr", "p + lr"),
    ),
}
RIGHT = {
    "12.1": ["position = 10 - 0.4 - 0 - 0.6"],
    "12.2": ["def deal(n, size, rng): return np.split(rng.permutation(n), range(size, n, size))"],
    "12.3": ["def standardise(x): return (x - x.mean()) / x.std(ddof=1)"],
    "12.4": edits("12.4", ("p = p - lr", "p -= lr")),
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


@pytest.fixture
def directions(lesson):
    """Along the valley's floor, and across it."""
    return np.linalg.eigh(mp.hessian(lesson.cost)(lesson.bottom)).eigenvectors.T


def test_predictions(lesson):
    assert lesson.answers == ["further away", 0.2, 2.5, 0.5, 2]
    lesson.says("the velocity goes 1, 1.6, 1.96")
    assert np.allclose(np.diff([0, *lesson.places[:3]]), [1, 1.6, 1.96])


def test_the_cross_is_the_bottom(lesson):
    assert np.allclose(mp.grad(lesson.cost)(lesson.bottom), 0)


def test_steepest_descent_bounces_and_creeps(lesson, directions):
    along, across = directions @ np.diff(lesson.steepest, axis=0).T
    assert (across[1:] * across[:-1] < 0).all()
    assert (along[1:] * along[:-1] > 0).all()
    assert abs(across[0]) > 10 * abs(along[0]) > 100 * abs(along[-1])


def test_a_higher_rate_diverges(lesson):
    assert (np.diff([lesson.cost(p) for p in lesson.hasty]) > 0).all()


def test_mini_batches_go_as_far_for_less(lesson):
    lesson.says("it gets about as far, for a twentieth of the reading")
    whole, sampled = (np.linalg.norm(path[-1] - path[0]) for path in (lesson.steepest, lesson.stochastic))
    assert sampled == pytest.approx(whole, rel=0.1)
    assert lesson.cost(lesson.stochastic[-1]) < lesson.cost(lesson.steepest[2]) / 5


def test_mini_batches_never_settle(lesson):
    whole, sampled = (np.abs(np.diff(p[-10:], axis=0)).mean() for p in (lesson.steepest, lesson.stochastic))
    assert sampled > 2 * whole


def test_adam_ignores_the_size_of_the_gradient(lesson):
    by_weight, by_bias = mp.grad(lesson.cost)(lesson.adam[0])
    assert by_weight / by_bias > 2
    assert np.allclose(lesson.adam[1] - lesson.adam[0], 0.5)
    assert np.allclose(lesson.faint_adam, lesson.adam, atol=1e-3)
    assert lesson.cost(lesson.faint_steepest[-1]) > 0.8 * lesson.cost(lesson.faint_steepest[0])


def test_the_shapes_of_the_paths(lesson, directions):
    rolled, crept = (abs((p[10] - lesson.bottom) @ directions[0]) for p in (lesson.rolling, lesson.steepest))
    assert rolled < crept / 2
    assert lesson.cost(lesson.rolling[12]) < lesson.cost(lesson.steepest[12]) - 0.1
    assert np.count_nonzero(np.diff(np.sign((lesson.adam - lesson.bottom) @ directions[1]))) >= 3


def test_conjugate_gradient_keeps_what_it_won(lesson):
    start, turn, end = lesson.conjugate[:3]
    for share in 0, 0.5, 1:
        assert mp.grad(lesson.cost)(turn + share * (end - turn)) @ (turn - start) == pytest.approx(
            0, abs=1e-6
        )


def test_the_order_of_finishing(lesson):
    lesson.says("Adam comes last here, because it keeps 0.9 of its momentum")
    last = {name: height[-5:].mean() for name, height in lesson.heights.items()}
    assert last["conjugate gradient"] < 1e-12
    assert 100 * last["momentum"] < last["steepest descent"] < last["Adam"] / 5
    assert max(last, key=last.get) == "Adam"
    lighter = lesson.run(optim.Adam, lr=0.5, betas=(0.6, 0.999))
    assert lesson.cost(lighter[-1]) - lesson.cost(lesson.bottom) < last["Adam"] / 5


def test_fit_combines_the_three(lesson):
    spelt_out = {"optimizer": optim.Adam, "batch_size": 32, "lr": optim.cosine_decay(0.03, warmup=0.1)}
    by_default, as_told = (
        nn.Sequential([nn.Dense(1)], seed=0).fit(lesson.sugar[:, None], lesson.taste, epochs=2, **settings)
        for settings in ({}, spelt_out)
    )
    assert by_default.loss == pytest.approx(as_told.loss)


def test_the_small_valley_bounces_and_creeps(lesson):
    lesson.small_valley.backward()
    x, y = (1 - 0.18 * leaf.grad / leaf.data for leaf in (lesson.across_it, lesson.along_it))
    assert -1 < x < 0 < 0.9 < y < 1  # what a step multiplies each by
