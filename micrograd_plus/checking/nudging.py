"""Measures a slope by finite differences, and says how far the measurement can be trusted."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..errors import DomainError

_NUDGE = 1e-6
FINER = 1e-3  # a second nudge, beside the usual one
_TOLERANCE = 1e-5
_ROUNDING = 1e-14  # relative error allowed in a value before it is divided by the nudge
_RANDOM_DIRECTIONS = 8


class Nudged(NamedTuple):
    """One thing at three places: nudged back, where it stands, and nudged forward."""

    back: Any
    here: Any
    forward: Any


def directions(
    shape: tuple[int, ...], random: np.random.Generator, most: int
) -> Iterator[tuple[tuple[int, ...] | None, Any]]:
    """Each element in turn with its index, or if there are more than `most`, a few random directions."""
    if np.prod(shape) > most:
        yield from ((None, random.uniform(-1, 1, shape)) for _ in range(_RANDOM_DIRECTIONS))
        return
    for index in np.ndindex(shape):
        direction = np.zeros(shape)
        direction[index] = 1
        yield index, direction


def nudges(
    run: Callable[[list[Any]], Any], point: list[Any], here: Any, position: int, direction: Any
) -> Iterator[tuple[Nudged, float]]:
    """The runs around the point, and the size of the nudge: first one in scale with it, then a finer one."""

    def runs(size: float) -> tuple[Nudged, float]:
        moved = (point[position] + sign * size * direction for sign in (-1, 1))
        back, forward = (run([*point[:position], x, *point[position + 1 :]]) for x in moved)
        return Nudged(back, here, forward), size

    magnitudes = np.abs(point[position][direction != 0])
    scale = max(1, magnitudes.mean())
    try:
        yield runs(_NUDGE * scale)
        if scale > 10:  # a wave far from 0, as sin(x) at 10,000, bends within the first nudge
            yield runs(_NUDGE * max(1, scale / 1000))
    except DomainError:  # close to the edge of a domain, as for log(1e-9)
        yield runs(_NUDGE * (magnitudes.min() or _NUDGE))


def slope(results: Nudged, weights: Any, size: float) -> tuple[float, float]:
    """The measured slope of sum(weights · result), and how far from it a true slope may lie."""
    finite = np.isfinite(results.here)  # masks of -inf do not move
    back, here, forward = (np.where(finite, result, 0.0) for result in results)
    before, after = np.sum(weights * (here - back)) / size, np.sum(weights * (forward - here)) / size
    rounding = _ROUNDING * np.sum(np.abs(weights * here)) / size
    return (before + after) / 2, abs(after - before) / 2 + rounding


def agree(claimed: float, measured: float, slack: float) -> bool:
    return abs(claimed - measured) <= slack + _TOLERANCE * max(abs(claimed), abs(measured)) + 1e-9


def where(index: tuple[int, ...] | None) -> str:
    """An index from `directions`, for a message."""
    return " in a random direction" if index is None else f" at index {list(index)}" if index else ""
