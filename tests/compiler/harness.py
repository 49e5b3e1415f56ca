import numpy as np

import micrograd_plus as mp


class Pair:
    """A function and its compiled step. Calling the pair asserts that the two have the same effect."""

    def __init__(self, f, params, tolerance=1e-9, backend="numpy"):
        self.f, self.params, self.tolerance = f, list(params), tolerance
        self.step = mp.compile(f, params, backend)

    def runs(self):
        """How many calls no recording has served."""
        return self.step._misses

    def __call__(self, *args, **keywords):
        zero(self.params)
        loss = self.f(*args, **keywords)
        loss.backward()
        expected = [loss.item(), *[np.copy(param.grad) for param in self.params]]
        zero(self.params)
        found = [self.step(*args, **keywords), *[param.grad for param in self.params]]
        assert type(found[0]) is float
        for ours, theirs in zip(found, expected):
            assert np.shape(ours) == np.shape(theirs)
            np.testing.assert_allclose(ours, theirs, self.tolerance, self.tolerance)
        for param in self.params:
            assert isinstance(param, mp.Value) or param.grad.dtype == param.dtype
        return found[0]

    def replays(self, calls, recordings=1):
        """Compare the two on each call, with new parameters each time, and see that little was recorded."""
        rng = np.random.default_rng(0)
        calls = list(calls)
        for args in calls * (1 if len(calls) > 3 * recordings else 4):
            self(*args)
            for param in self.params:
                param.data += rng.uniform(-0.1, 0.1, np.shape(param.data))
        assert self.runs() <= recordings
        return self.step.source


def products_in(source):
    """How many matrix products there are, leaving out those that only add up rows or columns."""
    return sum(line.count(".dot(") for line in source.splitlines() if "ones" not in line)


def zero(params):
    for param in params:
        param.grad = 0


def values(count, seed=0):
    return [mp.Value(number) for number in np.random.default_rng(seed).uniform(-1, 1, count)]


def tensor(*shape, seed=0, dtype=float):
    return mp.Tensor(np.random.default_rng(seed).uniform(-1, 1, shape).astype(dtype))


def batches(*shapes, count=5):
    rng = np.random.default_rng(1)
    return [tuple(rng.normal(size=shape) for shape in shapes) for _ in range(count)]
