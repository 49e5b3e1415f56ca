"""Models and loops as people write them, with none of our classes."""

import random
from itertools import pairwise

import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn


class Cell:
    def __init__(self, fan_in, squash):
        self.gains = [Value(random.uniform(-1, 1)) for _ in range(fan_in)]
        self.offset = Value(0.0)
        self.squash = squash

    def fire(self, signals):
        return self.squash(sum(g * s for g, s in zip(self.gains, signals)) + self.offset)


class Brain:
    """Of Values, one example at a time."""

    def __init__(self, sizes, squash=Value.tanh, seed=0, last=lambda z: z):
        random.seed(seed)
        squashes = [squash] * (len(sizes) - 2) + [last]
        self.rows = [[Cell(a, f) for _ in range(b)] for a, b, f in zip(sizes, sizes[1:], squashes)]
        self.calls = 0

    def __call__(self, signals):
        self.calls += 1
        for row in self.rows:
            signals = [cell.fire(signals) for cell in row]
        return signals[0] if len(signals) == 1 else signals

    def parameters(self):
        return [p for row in self.rows for cell in row for p in [*cell.gains, cell.offset]]


class Stack:
    """Of Tensors, a batch at a time."""

    def __init__(self, sizes, squash=mp.tanh, seed=0, gain=1.0):
        rng = np.random.default_rng(seed)
        self.W = [Tensor(gain * rng.normal(size=(a, b)) / a**0.5) for a, b in pairwise(sizes)]
        self.b = [Tensor(np.zeros((1, b))) for b in sizes[1:]]
        self.squash = squash

    def forward(self, x):
        for W, b in zip(self.W[:-1], self.b):
            x = self.squash(x @ W + b)
        return x @ self.W[-1] + self.b[-1]

    def parameters(self):
        return self.W + self.b


def descend(model, X, y, cost, lr, steps, parameters=None):
    """Plain gradient descent on `cost()`. A run that blows up is kept as far as it got."""
    history = nn.History(model, X, y)
    parameters = parameters or model.parameters()
    try:
        for _ in range(steps):
            loss = cost()
            for p in parameters:
                p.grad = 0
            loss.backward()
            history.record(loss)
            with np.errstate(all="ignore"):
                for p in parameters:
                    p.data -= lr * p.grad
    except mp.MicrogradError:
        if not history.loss:
            raise
    return history


def by_example(model, X, y, lr=0.1, steps=40):
    pairs = list(zip(X.tolist(), y.tolist()))
    return descend(model, X, y, lambda: sum((model(x) - t) ** 2 for x, t in pairs) / len(y), lr, steps)


def by_batch(model, X, y, lr=0.1, steps=100, loss=nn.mse):
    return descend(model, X, y, lambda: loss(model.forward(X), y), lr, steps)


def wave(count=40, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, (count, 1))
    return X, np.sin(X[:, 0]) + noise * rng.normal(size=count)


def bars(count=120, seed=0):
    """Images of 8 × 8, each with one of three broad upright bars."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=count)
    images = 0.2 * rng.random((count, 8, 8)) + (np.arange(8) // 3 == y[:, None])[:, None, :]
    return images.reshape(count, 64), y
