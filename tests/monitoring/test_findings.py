"""Sick runs are told what ails them, and healthy runs nothing."""

import random

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import datasets, nn
from tests.monitoring.programs import Stack, bars, by_batch, descend, wave


def fitted(sizes, activation, X, y, seed, last="linear", **options):
    layers = [*(nn.Dense(size, activation) for size in sizes[:-1]), nn.Dense(sizes[-1], last)]
    try:
        return nn.Sequential(layers, seed=seed).fit(X, y, record=True, **options)
    except nn.DivergenceError as error:
        return error.history


def one_at_a_time(model, X, y, lr):
    rows = iter(np.random.default_rng(0).integers(len(X), size=(400, 1)))

    def cost():
        row = next(rows)
        return nn.mse(model.forward(X[row]), y[row])

    return descend(model, X, y, cost, lr, 400)


def moons(seed, count=60, noise=0.1):
    return datasets.moons(count, noise, seed)


def all_alike(seed):
    model = Stack([2, 4, 1])
    for weights in model.W:
        weights.data = 0.3
    return by_batch(model, *datasets.circles(40, seed=seed), steps=200)


HEALTHY = {
    "moons": lambda s: fitted([16, 16, 1], "relu", *moons(s), s, epochs=60, validation=0.2),
    "noisy labels": lambda s: fitted([4, 1], "relu", *moons(s, 200, 0.5), s, "sigmoid", epochs=20),
    "too simple a model": lambda s: fitted([1], "", *moons(s), s, "sigmoid", epochs=40),
    "not finished": lambda s: by_batch(Stack([2, 8, 8, 1], mp.relu, s), *moons(s), lr=0.05, steps=30),
    "one noisy example a step": lambda s: one_at_a_time(Stack([1, 1], seed=s), *wave(noise=1, seed=s), 0.01),
    "images": lambda s: fitted([16, 3], "relu", *bars(seed=s), s, epochs=10, validation=0.2),
    "stopped early": lambda s: fitted([32, 1], "relu", *moons(s, 60, 0.5), s, validation=0.5, patience=20),
}
SICK = [
    ("rate too large", lambda s: fitted([8, 1], "relu", *wave(seed=s), s, optimizer="sgd", lr=2.0)),
    ("rate too large", lambda s: by_batch(Stack([1, 8, 1], seed=s), *wave(seed=s), lr=0.6)),
    ("rate too large", lambda s: fitted([16, 16, 1], "relu", *moons(s, 100), s, lr=1.0, epochs=40)),
    ("rate too small", lambda s: by_batch(Stack([2, 8, 1], seed=s), *moons(s), lr=1e-6, steps=30)),
    ("vanishing gradients", lambda s: by_batch(Stack([2, *[8] * 8, 1], mp.sigmoid, s), *moons(s), steps=40)),
    (
        "vanishing gradients",
        lambda s: by_batch(Stack([2, *[8] * 8, 1], mp.tanh, s, 0.3), *moons(s), steps=40),
    ),
    ("exploding gradients", lambda s: by_batch(Stack([2, *[16] * 10, 1], mp.relu, s, 3), *moons(s), lr=0.01)),
    ("identical neurons", all_alike),
    (
        "overfitting",
        lambda s: fitted([32, 32, 1], "relu", *moons(s, 60, 0.5), s, "sigmoid", epochs=200, validation=0.5),
    ),
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_run_gets_no_finding(name, seed):
    assert HEALTHY[name](seed).findings() == []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind, train", SICK)
def test_a_sick_run_is_told_why(kind, train, seed):
    assert train(seed).findings()[0].kind == kind


def test_xor_on_four_relus_is_told_why_just_when_it_sticks():
    stuck = 0
    for seed in range(8):
        random.seed(seed)
        history = nn.MLP(2, [4, 1]).fit(*datasets.xor(), epochs=400, record=True)
        is_stuck = history.loss[-1] > 0.1
        assert [finding.kind for finding in history.findings()] == ["dead relus"] * is_stuck
        stuck += is_stuck
    assert 0 < stuck < 8


def test_your_own_loop_may_note_a_validation_loss():
    model = Stack([2, 1])
    history = nn.History(model)
    for step in range(100):
        history.record(1 / (1 + step), val_loss=None if step % 10 else 0.3 + (step / 100 - 0.3) ** 2)
    assert [(each.kind, each.step) for each in history.findings()][-1] == ("overfitting", 30)
    assert history.plot().lines[1].get_xdata().tolist() == list(range(1, 100, 10))


def test_relus_that_always_fire_make_a_straight_line():
    model = nn.Sequential([nn.Dense(2, "relu", input_dim=2), nn.Dense(1, "sigmoid")], seed=0)
    model[0].bias, model[1].weight = [3, 4], [[0.1, -0.1]]
    history = model.fit(*datasets.xor(), loss="mse", optimizer="gd", lr=0.5, epochs=100, record=True)
    assert [finding.kind for finding in history.findings()] == ["dead relus"]
    assert (model[0](datasets.xor()[0]).data > 0).all()
