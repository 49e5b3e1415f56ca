"""Nonlinear conjugate gradient: go to the bottom along a line, then turn so as not to undo that."""

from collections.abc import Callable, Iterable
from math import inf, isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from ..engine.support.convert import Array
from ..errors import ArgumentError, DomainError, GradientError
from ..rules.checks import QUIET
from .optimizer import Closure, Optimizer

_TRIALS = 30  # in one line search
_FLAT_ENOUGH = 0.1  # the share of the first slope that may remain where a line search ends


class Point(NamedTuple):
    """A place on the line being searched."""

    distance: float
    loss: float
    slope: float


class ConjugateGradient(Optimizer):
    """Polak and Ribière's method. It needs no learning rate, and the same loss at every step."""

    def __init__(self, params: Iterable[Any]) -> None:
        super().__init__(params)
        self.last: tuple[Array, Array, float] | None = None  # gradient, direction, and slope × distance

    def step(self, closure: Closure) -> float:  # type: ignore[override]
        """Search along one line, calling `closure()` for the loss. Return the loss from before the step."""
        if not callable(closure):
            raise ArgumentError(
                "ConjugateGradient measures the loss many times: call step(lambda: loss(...))."
            )
        loss = self.measure(closure)
        start = end = self.vector.read()
        gradient = self.vector.gradient().astype(float)
        direction = self._direction(gradient)
        slope = float(gradient @ direction)

        def moved(distance: float) -> Array:
            return (start + distance * direction).astype(start.dtype)

        def look(distance: float) -> Point:
            self.vector.write(QUIET.copy().run(moved, distance))
            try:
                return Point(distance, self.measure(closure), float(self.vector.gradient() @ direction))
            except (DomainError, GradientError):  # too far: the loss has no value there
                return Point(distance, inf, nan)

        try:
            if slope < 0:
                # Guess that this step gains as much as the last; the first tries a length of at most 1.
                guess = self.last[2] / slope if self.last else min(1.0, (-slope) ** -0.5)
                distance = line_search(look, Point(0.0, loss, slope), guess).distance
                self.last = (gradient, direction, slope * distance) if distance else None
                end = moved(distance)
        finally:
            self.vector.write(end)
            self.zero_grad()
        return loss

    def _direction(self, gradient: Array) -> Array:
        """Downhill, plus as much of the last direction as keeps the two conjugate."""
        if self.last:
            last_gradient, last_direction, _ = self.last
            share = np.dot(gradient, gradient - last_gradient) / np.dot(last_gradient, last_gradient)
            direction: Array = max(share, 0) * last_direction - gradient
            if gradient @ direction < 0:
                return direction
        return -gradient


def line_search(look: Callable[[float], Point], start: Point, distance: float) -> Point:
    """Find a point no higher than `start` where the line is nearly flat, or else the lowest that was seen."""
    near, far, best = start, None, start  # the bottom lies past `near`, and before `far` once that is known
    for trial in range(_TRIALS):
        point = look(distance)
        if point.loss <= best.loss:
            best = point
            # The first guess is always refined, which on a parabola lands exactly on the bottom.
            if abs(point.slope) <= (_FLAT_ENOUGH if trial else 0) * -start.slope:
                break
        if point.loss <= near.loss and point.slope < 0:
            behind, near = near, point
        else:
            far = point
        if far is None:
            distance = min(_level_place(behind, near, 4 * distance), 100 * distance)
        else:
            width = far.distance - near.distance
            margin = width * (0.1 if trial else 1e-6)  # so that the bracket keeps shrinking
            distance = _level_place(near, far, near.distance + width / 4)
            distance = min(max(distance, near.distance + margin), far.distance - margin)
    return best


def _level_place(a: Point, b: Point, otherwise: float) -> float:
    """Where the slope reaches 0, if it rises steadily from `a` through `b`."""
    if not isfinite(b.slope) or b.slope <= a.slope or (b.slope < 0 and b.loss > a.loss):
        return otherwise
    return a.distance + (b.distance - a.distance) * a.slope / (a.slope - b.slope)
