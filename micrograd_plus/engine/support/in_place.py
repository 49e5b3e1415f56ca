"""What `x += y` and its kin do: make a new node, but under no_grad() edit the node that is there.

A forward pass must give the same under no_grad() as without. So a result made in that block is never edited,
and a line that has built a graph goes on making new nodes.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import ShapeError, UnsupportedError
from ...rules import Recorder, shape_of
from .mode import editing, no_grad_since, recording
from .names import describe
from .origin import SCORES, TERM, is_view_of_leaf, meanings
from .stale import changed_among
from .targets import target_of

# The lines that have built a graph on a leaf. Each keeps its code, so that the id stays its own.
_joins: dict[tuple[int, int], Any] = {}


def in_place(compute: Callable[[Any, Any], Any], sign: str) -> Callable[[Any, Any], Any]:
    """The method for the operator `sign=`."""

    def method(node: Any, other: Any) -> Any:
        result = compute(node, other)
        is_recording = recording.get()
        if is_recording and node.operation is not None:
            return result
        if not is_recording and not (editing.get() and _is_editable(node, other)):
            return result
        caller = sys._getframe(1)
        statement = id(caller.f_code), caller.f_lineno
        if statement in _joins or not isinstance(result, Recorder):
            return result
        target = target_of(caller.f_code, caller.f_lasti)
        if not is_recording:
            may_be_sum = target.is_borrowed and sign == "+" and _is_computed(other)
            return _sum_from(node, other, result) if may_be_sum else _edited(node, other, result, sign)
        if target.is_lost or _would_lose_update(node, other, sign):
            raise UnsupportedError(
                f"`p {sign}= ...` would make a new node, and leave {describe(node)} as it was. To change it, "
                f"write `p.data {sign}= ...`, or work under `with mp.no_grad():`. For a new node, write "
                f"`x = p {sign} ...`."
            )
        if target.is_borrowed or isinstance(other, Recorder):
            _joins[statement] = caller.f_code
        return result

    return method


def edit_of_view() -> UnsupportedError:
    return UnsupportedError(
        "Indexing, reshaping or transposing a Tensor gives a new node, so this edit would not reach the "
        "original. Edit that one's data, as in t.data[0] = 5, or take a copy first: t[0].data.copy()."
    )


def _is_editable(node: Any, other: Any) -> bool:
    """A leaf is. So is a result that serves as one, such as a starting weight `0.1 * Tensor(array)`."""
    if node.origin is None and node.operation is None:
        return True
    if node.serial > no_grad_since.get():
        return node.was_view_of_leaf  # type: ignore[no-any-return]
    if node.operation is not None:
        return node._grad is not None or is_view_of_leaf(node)
    return node.measured_at is not None or not isinstance(other, Recorder)


def _is_computed(x: Any) -> bool:
    """A result, with its graph or without."""
    return getattr(x, "operation", None) is not None or getattr(x, "origin", None) is not None


def _sum_from(node: Any, other: Any, result: Any) -> Any:
    """`act = b; act += w * x` is micrograd's way to write a neuron. Anything else like it is unclear."""
    if is_view_of_leaf(node) or (node.is_one_number and meanings([other]) in (SCORES, TERM)):
        return result
    raise UnsupportedError(
        f"Under no_grad(), `x += y` here may mean to change {describe(node)}, or to start a sum from it. "
        "Write `x.data += y.data` for the first, or `x = x + y` for the other."
    )


def _edited(node: Any, other: Any, result: Any, sign: str) -> Any:
    if is_view_of_leaf(node):
        if sign in "+*" and isinstance(other, Recorder):  # as in `x = words[i]; x += places[i]`
            return result
        raise edit_of_view()
    if shape_of(result) != shape_of(node):
        raise ShapeError(
            "Under no_grad(), an in-place operator edits a leaf, but the result has shape "
            f"{shape_of(result)} and {describe(node)} has shape {shape_of(node)}. For a new node, write "
            f"`x = x {sign} ...`."
        )
    node.data = result.item() if node.is_one_number else result.current().astype(node.dtype)
    node.origin = None
    return node


def _would_lose_update(node: Any, other: Any, sign: str) -> bool:
    if isinstance(other, Recorder):
        return sign == "-" and _awaits_step(node)
    return _awaits_step(node) or (node.is_parameter and sign not in "+-")  # `x += v * dt` may start at one


def _awaits_step(leaf: Any) -> bool:
    """Whether it holds a gradient, and has not moved since."""
    return leaf.measured_at is not None and bool(np.any(leaf._grad)) and not changed_among([leaf])
