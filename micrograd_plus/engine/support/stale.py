"""Finds gradients that mix the weights of different moments, and raises when one of them is used.

Making such a gradient is no mistake. While one network of a GAN trains, the other collects gradients that it
throws away unread.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ...errors import StaleGradientError
from .names import describe


class Stale(NamedTuple):
    """Takes the place of a leaf's `measured_at`, until its gradient is assigned."""

    cause: str

    def error(self, leaf: Any) -> StaleGradientError:
        return StaleGradientError(f"The gradient of {describe(leaf)} {self.cause}")


NOT_ZEROED = Stale(
    "is a sum of gradients from before and after its data changed. Call zero_grad() on the model or "
    "optimiser before each backward(), or assign .grad = 0, which unlike .grad.fill(0) does not read it."
)
OUTDATED = Stale(
    "came through a result of an earlier step, which was computed before its data changed. If that result is "
    "a state that you carry along, cut it off after each step: h = h.detach(). Otherwise, compute it again."
)


def same_data(a: Any, b: Any) -> bool:
    return a is b or (a == b if type(a) is type(b) is float else np.array_equal(a, b, equal_nan=True))


def changed_among(leaves: Iterable[Any]) -> list[Any]:
    """The leaves whose gradient was measured at other data than they have now."""
    return [
        leaf
        for leaf in leaves
        if (then := leaf.measured_at) is not None
        and (type(then) is Stale or not same_data(leaf.current(), then))
    ]


def mark_outdated(nodes: Iterable[Any]) -> None:
    """Mark the leaves that have changed since these nodes read them."""
    for node in nodes:
        for source, operand in zip(node.inputs, node.operands):
            is_leaf = source is not None and source.operation is None
            if is_leaf and source._requires_grad and not same_data(source.current(), operand):
                source.measured_at = OUTDATED
