"""Checks gradients against nudging, and finds the operation to blame when they disagree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..engine import no_grad, ordered
from ..engine.node import Node
from ..engine.support.convert import as_array, holds_nodes
from ..engine.support.totals import fitted
from ..engine.tensor import as_tensor
from ..engine.transforms import Call
from ..errors import ArgumentError, DomainError
from ..rules import no_slope, reductions

_NUDGE = 1e-6
_TOLERANCE = 1e-5
_ROUNDING = 1e-14  # relative error allowed in a value before it is divided by the nudge
_ONE_BY_ONE = 100  # larger arguments are nudged in a few random directions, not element by element


@dataclass(frozen=True)
class Report:
    ok: bool
    message: str
    operation: str | None = None  # the name of the faulty operation, where one is to blame

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.message


class _Nudged(NamedTuple):
    """One thing at three places: nudged back, where it stands, and nudged forward."""

    back: Any
    here: Any
    forward: Any


def gradcheck(f: Callable[..., Any], *args: Any) -> Report:
    """Compare the gradient of `f` at `args` with finite differences, in float64.

    Every argument is nudged, so pass labels and settings through a closure. At a kink, any slope between the
    two one-sided slopes passes.
    """
    if not args:
        raise ArgumentError("gradcheck needs the point to check at, as in gradcheck(f, 2.0).")
    point = [_as_float64(arg) for arg in args]
    random = np.random.default_rng(0)
    here = _run(f, point)
    if any(np.result_type(node.result) in (np.float16, np.float32) for node in here.path):
        raise ArgumentError("Part of the function runs in less than float64, too coarse to show a nudge.")
    weights = random.uniform(0.5, 1.5, here.shape)  # not 1, which would hide a rule that ignores `grad`
    for position, gradient in enumerate(here.pull_back(weights)):
        for place, direction in _directions(point[position].shape, random):
            claimed = float(np.sum(gradient * direction))
            for calls, size in _nudges(f, point, here, position, direction):
                measured, slack = _slope(_Nudged(*[call.root.result for call in calls]), weights, size)
                if _agree(claimed, measured, slack):
                    break
            else:
                scale = weights.item() if weights.size == 1 else 1
                operation, cause = _blame(calls, size, random)
                message = (
                    f"Wrong gradient for argument {position}{place}: the rules give {claimed / scale:.6g}, "
                    f"but nudging gives {measured / scale:.6g}. {cause}"
                )
                return Report(False, message, operation)
    if not here.path:
        raise ArgumentError(
            "The function does not use its arguments, so there is nothing to check. gradcheck nudges copies "
            "of them: write gradcheck(lambda w: w * w, w), and not gradcheck(lambda _: w * w, w)."
        )
    return Report(True, "The gradient agrees with nudging.")


def _as_float64(arg: Any) -> Any:
    return as_array(as_tensor(arg).current() if holds_nodes(arg) else arg, "An argument").astype(np.float64)


def _run(f: Callable[..., Any], point: Sequence[Any]) -> Call:
    with no_grad():  # so that the slopes are plain numbers, whatever other nodes `f` uses
        return Call(f, [x if x.ndim else float(x) for x in point], {}, range(len(point)))


def _directions(shape: tuple[int, ...], random: np.random.Generator) -> Iterator[tuple[str, Any]]:
    if np.prod(shape) > _ONE_BY_ONE:
        yield from ((" in a random direction", random.uniform(-1, 1, shape)) for _ in range(8))
        return
    for index in np.ndindex(shape):
        direction = np.zeros(shape)
        direction[index] = 1
        yield f" at index {list(index)}" if index else "", direction


def _nudges(
    f: Callable[..., Any], point: list[Any], here: Call, position: int, direction: Any
) -> Iterator[tuple[_Nudged, float]]:
    """The calls around the point, and the size of the nudge: first one in scale with it, then a finer one."""

    def calls(size: float) -> tuple[_Nudged, float]:
        moved = (point[position] + sign * size * direction for sign in (-1, 1))
        back, forward = (_run(f, [*point[:position], x, *point[position + 1 :]]) for x in moved)
        return _Nudged(back, here, forward), size

    magnitudes = np.abs(point[position][direction != 0])
    scale = max(1, magnitudes.mean())
    try:
        yield calls(_NUDGE * scale)
        if scale > 10:  # a wave far from 0, as sin(x) at 10,000, bends within the first nudge
            yield calls(_NUDGE * max(1, scale / 1000))
    except DomainError:  # close to the edge of a domain, as for log(1e-9)
        yield calls(_NUDGE * (magnitudes.min() or _NUDGE))


def _slope(results: _Nudged, weights: Any, size: float) -> tuple[float, float]:
    """The measured slope of sum(weights · result), and how far from it a true slope may lie."""
    finite = np.isfinite(results.here)  # masks of -inf do not move
    back, here, forward = (np.where(finite, result, 0.0) for result in results)
    before, after = np.sum(weights * (here - back)) / size, np.sum(weights * (forward - here)) / size
    rounding = _ROUNDING * np.sum(np.abs(weights * here)) / size
    return (before + after) / 2, abs(after - before) / 2 + rounding


def _agree(claimed: float, measured: float, slack: float) -> bool:
    return abs(claimed - measured) <= slack + _TOLERANCE * max(abs(claimed), abs(measured)) + 1e-9


def _blame(calls: _Nudged, size: float, random: np.random.Generator) -> tuple[str | None, str]:
    """Find the first node that did not move as its inputs' movements and its rules say it should."""
    orders = [ordered(call.root) for call in calls]
    if len({tuple(node.operation and node.operation.name for node in order) for order in orders}) > 1:
        return None, "The function takes different steps on each side of this point; try another."
    variables = set(calls.here.variables)
    for nodes in map(_Nudged._make, zip(*orders)):
        node = nodes.here
        if node in variables:
            continue
        if _leaked(nodes):
            break
        if node.operation and no_slope not in node.operation.rules and node.operation is not reductions.shift:
            weights = random.uniform(0.5, 1.5, np.shape(node.result))
            measured, slack = _slope(_Nudged(*[each.result for each in nodes]), weights, size)
            claimed, more_slack = _predicted(nodes, weights, size)
            if not _agree(claimed, measured, slack + more_slack):
                return node.operation.name, f"The rule of {node.operation.name!r} is at fault."
    return None, (
        "No rule is at fault: a number that depends on the argument left the graph, through .data, .item(), "
        ".detach() or no_grad(), or the function gives a different result on each call."
    )


def _leaked(nodes: _Nudged) -> bool:
    def constants(node: Node) -> list[Any]:
        if node.operation is None:
            return [node.result]
        pairs = list(zip(node.inputs, node.operands))[: node.operation.count_inputs(node.operands)]
        return [operand for source, operand in pairs if source is None]

    return not all(map(np.array_equal, constants(nodes.back), constants(nodes.forward)))


def _predicted(nodes: _Nudged, weights: Any, size: float) -> tuple[float, float]:
    node = nodes.here
    wanted = [position for position, source in enumerate(node.inputs) if source is not None]
    grad = weights if hasattr(node, "shape") else float(weights)
    parts = [
        _slope(_Nudged(*[each.operands[position] for each in nodes]), fitted(share, node, position), size)
        for position, share in node.operation.shares(grad, node.result, node.operands, wanted)
    ]
    return sum(slope for slope, _ in parts), sum(slack for _, slack in parts)
