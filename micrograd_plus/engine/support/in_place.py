"""What `x += y` and its kin do: edit a leaf under no_grad(), and otherwise make a new node."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import ShapeError, UnsupportedError
from ...rules import Operation, Recorder, pointwise, shape_of
from .mode import editing, recording
from .names import describe
from .origin import is_view_of_leaf
from .stale import changed_among


def in_place(operation: Operation, sign: str) -> Callable[[Any, Any], Any]:
    """The method for the operator `sign=`."""

    def method(node: Any, other: Any) -> Any:
        result = node.combine(operation, node, other)
        if node.operation is not None and recording.get():
            return result
        if editing.get() and not recording.get():
            return _edited(node, other, result, operation is pointwise.add)
        if isinstance(other, Recorder):
            node.starts_sums = True
        elif _awaits_step(node) or (node.is_parameter and sign not in "+-"):  # `x += v * dt` may start at one
            raise UnsupportedError(
                f"`p {sign}= ...` would make a new node, and leave {describe(node)} as it was. To change it, "
                f"write `p.data {sign}= ...`, or work under `with mp.no_grad():`. For a new node, write "
                f"`x = p {sign} ...`."
            )
        return result

    return method


def edit_of_view() -> UnsupportedError:
    return UnsupportedError(
        "Indexing, reshaping or transposing a Tensor gives a new node, so this edit would not reach the "
        "original. Edit that one's data, as in t.data[0] = 5, or take a copy first: t[0].data.copy()."
    )


def _edited(node: Any, other: Any, result: Any, is_addition: bool) -> Any:
    if is_view_of_leaf(node) and not isinstance(other, Recorder):
        raise edit_of_view()
    if _is_computed(node) or not isinstance(result, Recorder):
        return result
    # micrograd's way to write a neuron is `act = self.b; act += w * x`, which must never move the bias.
    if is_addition and type(node._data) is float and _is_computed(other):
        if node.is_parameter and not node.starts_sums:
            raise UnsupportedError(
                f"Under no_grad(), `p += ...` with a computed Value may mean to change {describe(node)}, or "
                "to start a sum from it. Write `p.data += x.data` for the first, `total = p + x` for the "
                "other."
            )
        return result
    if shape_of(result) != shape_of(node):
        raise ShapeError(
            "Under no_grad(), an in-place operator edits a leaf, but the result has shape "
            f"{shape_of(result)} and {describe(node)} has shape {shape_of(node)}. For a new node, write `x = "
            "x + ...`."
        )
    numbers: Any = result
    node.data = numbers.current().astype(node.dtype) if hasattr(node, "dtype") else numbers.item()
    return node


def _is_computed(x: Any) -> bool:
    """A result, with its graph or without. Once it is being trained, one without is a leaf like any other."""
    if not isinstance(x, Recorder):
        return False
    node: Any = x
    return node.operation is not None or (node.origin is not None and node.measured_at is None)


def _awaits_step(leaf: Any) -> bool:
    """Whether it holds a gradient, and has not moved since."""
    return leaf.measured_at is not None and bool(np.any(leaf._grad)) and not changed_among([leaf])
