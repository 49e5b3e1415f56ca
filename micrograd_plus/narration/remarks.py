"""A word on what is special about a step at its own numbers: kinks, ties, flat stretches, forks."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..engine import Edge
from ..engine.node import Node
from ..engine.support.closures import Closure
from ..engine.support.stale import same_data
from ..rules import OPERATIONS, linear, pointwise, reductions
from .text import counted, number, rounding_error, show, size, times

if TYPE_CHECKING:
    from .recording import Recording

SATURATED = 0.02  # below this slope, a sigmoid or tanh counts as flat


class _Case(NamedTuple):
    edge: Edge
    name: str  # the input's
    x: Any  # its value
    local: Any

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.local, float)

    def how_many(self, mask: Any) -> str:
        return f"{np.count_nonzero(mask):,} of {counted(np.size(mask), 'element')}"


def on_operation(recording: Recording, node: Node) -> str:
    if node.operation is reductions.shift:
        return "The largest score is subtracted to keep exp in range. It cancels, so it passes nothing back."
    for source, operand in zip(node.inputs, node.operands):
        if source is not None and not same_data(operand, recording.value(source)):
            return f"The data of {recording.name(source)} had been edited by the time this ran."
    return _on_lost_digits(node)


def _on_lost_digits(node: Node) -> str:
    """Rounded, 1.00001 − 1 would read 1 − 1 = 1e−05."""
    if node.operation not in (pointwise.add, pointwise.subtract) or type(node.result) is not float:
        return ""
    rounded = [float(number(x).replace("−", "-").replace("∞", "inf")) for x in node.operands]
    sign = 1 if node.operation is pointwise.add else -1
    if not abs(rounded[0] + sign * rounded[1] - node.result) > abs(node.result) / 20:
        return ""
    kept = abs(node.result) / max(map(abs, node.operands))
    if kept < rounding_error(node.result, 1):
        return "The two cancel, and what is left is rounding error." if kept else ""
    digits = min(17, 4 + math.ceil(-math.log10(kept)))
    first, second = (f"{x:.{digits}g}".replace("-", "−") for x in node.operands)
    return f"The two nearly cancel. To more digits, they are {first} and {second}."


def on_edge(recording: Recording, edge: Edge) -> str:
    return " ".join(filter(None, [on_slope(recording, edge), _on_fork(recording, edge)]))


def on_slope(recording: Recording, edge: Edge) -> str:
    operation = edge.node.operation
    assert operation
    if isinstance(operation, Closure) and not operation.function:
        return "This operation was given no _backward, so no gradient passes through it."
    if recording.breaks_chain_rule(edge):
        note = "Its rule does not multiply the gradient by a fixed slope, as the chain rule would"
        if (of_one := recording.share_of_one(edge)) is None:
            return f"{note}."
        actual = f"given {show(edge.upstream)} it passes back {show(edge.share)}"
        return f"{note}: given 1 it passes back {show(of_one)}, and {actual}."
    if operation.name not in _REMARKS or OPERATIONS[operation.name] is not operation:
        return ""
    case = _Case(edge, recording.name(edge.source), edge.node.operands[edge.position], recording.local(edge))
    return _REMARKS[operation.name](case)


def _on_fork(recording: Recording, edge: Edge) -> str:
    shares = recording.edges_into[edge.source]
    if len(shares) == 1 or edge is not shares[-1]:
        return ""
    name, count = recording.name(edge.source), len(shares)
    note = f"{name} was used {times(count)}, so its gradient is the sum of {count:,} contributions."
    if 0 < size(edge.total) < rounding_error(edge.total, max(size(share.contribution) for share in shares)):
        return f"{note} They cancel, and what is left is rounding error."
    return note


def _relu(case: _Case) -> str:
    name, x = case.name, case.x
    if not case.is_scalar:
        return (
            f"[{name} > 0] is 1 where the ReLU is on, and 0 elsewhere. It is off in {case.how_many(x <= 0)}."
        )
    if x == 0:
        return _kink_at_zero(case)
    if x > 0:
        return f"{name} is above 0, so the ReLU is on and passes the gradient back unchanged."
    return f"{name} is below 0, so the ReLU is off and passes nothing back."


def _kink_at_zero(case: _Case) -> str:
    at_kink = np.equal(case.x, 0)
    if case.edge.position or not at_kink.any():
        return ""
    if case.is_scalar:
        gentlest = number(case.local)
        return f"{case.name} is exactly 0, a kink with no single slope. The gentlest, {gentlest}, is used."
    return f"{case.name} is exactly 0 in {case.how_many(at_kink)}. At that kink the gentlest slope is used."


def _squashing(case: _Case) -> str:
    assert case.edge.node.operation
    function = case.edge.node.operation.name
    flat = np.less(case.local, SATURATED)
    if not flat.any():
        return ""
    where = f"at {case.name} = {number(case.x)}" if case.is_scalar else f"in {case.how_many(flat)}"
    return f"The {function} is saturated {where}: it is almost flat there, so little gradient gets through."


def _contest(case: _Case) -> str:
    ties = np.equal(*case.edge.node.operands)
    if not case.is_scalar:
        tied = f" In {case.how_many(ties)} there is a tie, and each side gets half." if ties.any() else ""
        return f"Each element's gradient goes to the side that was chosen.{tied}"
    if ties:
        return "It is a tie, so the comparison counts as ½ and each side gets half of the gradient."
    return f"{case.name} was chosen, so it gets the whole gradient." if case.local else _not_chosen(case)


def _not_chosen(case: _Case) -> str:
    return f"{case.name} was not chosen, so it gets nothing." if case.is_scalar and not case.local else ""


def _extreme(case: _Case) -> str:
    node = case.edge.node
    winners = np.count_nonzero(case.x == linear.with_axes_kept(node.result, case.x, node.operands[1]))
    tied = "Here there is a tie, so it is split evenly" if winners > np.size(node.result) else "Here none tie"
    return f"The square brackets are 1 at the chosen elements, so only those get a gradient. {tied}."


def _clip(case: _Case) -> str:
    held = np.equal(case.local, 0)
    if case.edge.position or not held.any():
        return ""
    if not case.is_scalar:
        return f"{case.name} is at or past a bound in {case.how_many(held)}, where the local derivative is 0."
    if case.x == case.edge.node.result:
        return f"{case.name} is exactly on a bound, a kink with no single slope. The gentlest, 0, is used."
    return f"{case.name} is past a bound, so a small change in it changes nothing."


def _power(case: _Case) -> str:
    base, exponent = case.edge.node.operands
    if case.is_scalar and base == 0 and (case.edge.position == 1 or exponent == 0):
        return "The formula breaks down at a base of 0. The power is flat there, so nothing passes back."
    return ""


def _deviation(case: _Case) -> str:
    return "" if np.all(case.edge.node.result) else "Constant data is a kink of std. It passes nothing back."


def _picked(case: _Case) -> str:
    could_repeat = any(array.dtype != bool for array in case.edge.node.operands[2:])
    twice = " A place that was picked twice gets the sum." if could_repeat else ""
    return f"Each gradient goes back to the place that its number came from, and other places get 0.{twice}"


_REMARKS: dict[str, Callable[[_Case], str]] = {
    "relu": _relu,
    "leaky_relu": _kink_at_zero,
    "abs": _kink_at_zero,
    "sigmoid": _squashing,
    "tanh": _squashing,
    "step": lambda case: (
        "" if case.edge.position else "A step is flat on both sides, so it passes nothing back."
    ),
    "maximum": _contest,
    "minimum": _contest,
    "where": _not_chosen,
    "max": _extreme,
    "min": _extreme,
    "clip": _clip,
    "power": _power,
    "std": _deviation,
    "index": _picked,
    "sum": lambda case: "Each local derivative of a sum is 1, so each number gets a copy of its gradient.",
    "mean": lambda case: "The numbers in a mean count equally, so they split its gradient evenly.",
}
