"""Sets small enough to draw, none of which a straight line can separate."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.support.convert import whole_number
from ..errors import ArgumentError, LimitError
from .sampling import Dataset, Seed, generator

MAX_BITS = 20

# A class's curve: given the class and positions from 0 to 1 along it, the points as complex numbers.
Curve = Callable[[int, NDArray[Any]], Any]


def xor() -> Dataset:
    """The four pairs of bits. The class is 1 where they differ."""
    return parity(2)


def parity(bits: int = 3) -> Dataset:
    """Every row of `bits` zeros and ones, in counting order. The class is 1 for an odd number of ones."""
    bits = whole_number(bits, "bits", least=1)
    if bits > MAX_BITS:
        raise LimitError(f"parity({bits}) would have 2**{bits} rows. The limit is {MAX_BITS} bits.")
    digits = (np.arange(2**bits)[:, None] >> np.arange(bits)[::-1]) & 1
    return digits.astype(float), digits.sum(axis=1) % 2


def moons(n: int = 100, noise: float = 0.1, seed: Seed = None) -> Dataset:
    """Two half circles that hook into each other."""

    def moon(label: int, along: NDArray[Any]) -> Any:
        arc = np.exp(1j * np.pi * along)
        return 1 + 0.5j - arc if label else arc

    return _scatter_along(moon, 2, n, noise, seed)


def circles(n: int = 100, noise: float = 0.1, seed: Seed = None) -> Dataset:
    """A ring of radius 1 (class 0) around a ring of radius 0.5 (class 1)."""

    def ring(label: int, along: NDArray[Any]) -> Any:
        turns = along * (1 - 1 / len(along))  # stop a step short, or the last point would repeat the first
        return (0.5 if label else 1) * np.exp(2j * np.pi * turns)

    return _scatter_along(ring, 2, n, noise, seed)


def spirals(n: int = 200, noise: float = 0.03, seed: Seed = None, classes: int = 2) -> Dataset:
    """One arm for each class, winding once around the origin and out to radius 1."""
    classes = whole_number(classes, "classes", least=2)

    def arm(label: int, along: NDArray[Any]) -> Any:
        return (0.1 + 0.9 * along) * np.exp(2j * np.pi * (along + label / classes))

    return _scatter_along(arm, classes, n, noise, seed)


def _scatter_along(curve: Curve, classes: int, n: int, noise: float, seed: Seed) -> Dataset:
    """Share n points evenly among the classes' curves, add Gaussian noise, and shuffle."""
    n = whole_number(n, "n", least=classes)
    if not isinstance(noise, Real) or not 0 <= noise < np.inf:
        raise ArgumentError(f"noise is a standard deviation, 0 or more, but it is {noise!r}.")
    random = generator(seed)
    y = np.sort(np.arange(n) % classes)
    points = np.concatenate([curve(label, np.linspace(0, 1, k)) for label, k in enumerate(np.bincount(y))])
    X = np.column_stack([points.real, points.imag]) + noise * random.standard_normal((n, 2))
    order = random.permutation(n)
    return X[order], y[order]
