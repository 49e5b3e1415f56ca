"""Checks gradients against nudging, and finds the operation to blame when they disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..engine import Node, no_grad, ordered
from ..engine.support.closures import Closure, OverwrittenGradientError
from ..engine.support.totals import fitted
from ..engine.transforms import Call
from ..errors import ArgumentError
from ..narration.text import printable
from ..rules import no_slope, reductions
from .by_hand import numbers_of
from .claims import arrays_in, check_claims, rebuilt, subscripts, unused
from .models import Parameters
from .nudging import FINER, Nudged, agree, directions, nudges, slope, where
from .report import Report

_ONE_BY_ONE = 100  # larger arguments are nudged in a few random directions, not element by element


def gradcheck(f: Callable[..., Any], *args: Any, grad: Any = None) -> Report:
    """Compare the gradient of `f` at `args` with finite differences, in float64.

    Every argument is nudged, so pass labels and settings through a closure. At a kink, any slope between the
    two one-sided slopes passes. If the one argument is a model, its parameters are nudged.

    With `grad`, a gradient for each argument, it is those that are checked, and `f` may be plain NumPy.

    >>> print(gradcheck(lambda x: np.sum(x**2), [1.0, 2.0], grad=[2.0, 4.0]))
    The gradient agrees with nudging, for x.
    """
    if not args:
        raise ArgumentError("gradcheck needs the point to check at, as in gradcheck(f, 2.0).")
    if any(callable(getattr(arg, "parameters", None)) for arg in args):
        if len(args) > 1 or grad is not None:
            raise ArgumentError(
                "A model comes alone, as in gradcheck(lambda model: loss(model(X), y), model)."
            )
        with Parameters(f, args[0]) as parameters:
            return _check_rules(parameters.run, parameters.point, parameters.name)
    if grad is not None:
        return check_claims(f, args, grad)
    arrays = {path: x for at, arg in enumerate(args) for path, x, _ in arrays_in((at,), arg, arg)}
    point = [numbers_of(x, "An argument").astype(np.float64) for x in arrays.values()]
    names = [f"argument {at}{printable(subscripts(keys), 80)}" for at, *keys in arrays]
    run = partial(_run, lambda *leaves: f(*rebuilt(args, (), dict(zip(arrays, leaves)))))
    return _check_rules(run, point, lambda position, index: names[position] + where(index))


def _run(f: Callable[..., Any], point: Sequence[Any]) -> Call:
    with no_grad():  # so that the slopes are plain numbers, whatever other nodes `f` uses
        return Call(f, [x if x.ndim else float(x) for x in point], {}, range(len(point)))


def _check_rules(
    run: Callable[[list[Any]], Any], point: list[Any], name: Callable[[int, Any], str]
) -> Report:
    random = np.random.default_rng(0)
    here = run(point)
    if any(np.result_type(node.result) in (np.float16, np.float32) for node in here.path if node.operation):
        raise ArgumentError("Part of the function runs in less than float64, too coarse to show a nudge.")
    weights = random.uniform(0.5, 1.5, here.shape)  # not 1, which would hide a rule that ignores `grad`
    try:
        gradients = here.pull_back(weights)
    except OverwrittenGradientError as error:
        return Report(False, str(error), _overwriter(here.path))
    for position, gradient in enumerate(gradients):
        for index, direction in directions(point[position].shape, random, _ONE_BY_ONE):
            claimed = float(np.sum(gradient * direction))
            for calls, size in nudges(run, point, here, position, direction):
                measured, slack = slope(Nudged(*[call.root.result for call in calls]), weights, size)
                if agree(claimed, measured, slack):
                    break
            else:
                # The bends of many kinks can cancel, and leave too little slack. A finer nudge crosses fewer.
                finer, step = next(nudges(run, point, here, position, FINER * direction))
                again, doubt = slope(Nudged(*[call.root.result for call in finer]), weights, FINER * step)
                if doubt < abs(claimed - measured) / 10 and agree(claimed, again, doubt):
                    continue
                scale = weights.item() if weights.size == 1 else 1
                operation, cause = _blame(calls, size, random)
                message = (
                    f"Wrong gradient for {name(position, index)}: the rules give {claimed / scale:.6g}, "
                    f"but nudging gives {measured / scale:.6g}. {cause}"
                )
                return Report(False, message, operation)
    if not here.path:
        raise unused("its arguments")
    return Report(True, "The gradient agrees with nudging.")


def _overwriter(path: list[Node]) -> str | None:
    for node in reversed(path):
        if isinstance(node.operation, Closure):
            try:
                list(node.operation.shares(1.0, node.result, node.operands, range(len(node.inputs))))
            except OverwrittenGradientError:
                return node.operation.name
    return None


def _blame(calls: Nudged, size: float, random: np.random.Generator) -> tuple[str | None, str]:
    """Find the first node that did not move as its inputs' movements and its rules say it should."""
    orders = [ordered(call.root) for call in calls]
    if len({tuple(node.operation and node.operation.name for node in order) for order in orders}) > 1:
        return None, "The function takes different steps on each side of this point; try another."
    variables = set(calls.here.variables)
    for nodes in map(Nudged._make, zip(*orders)):
        node = nodes.here
        if node in variables:
            continue
        if _leaked(nodes):
            break
        if node.operation and no_slope not in node.operation.rules and node.operation is not reductions.shift:
            weights = random.uniform(0.5, 1.5, np.shape(node.result))
            measured, slack = slope(Nudged(*[each.result for each in nodes]), weights, size)
            claimed, more_slack = _predicted(nodes, weights, size)
            if not agree(claimed, measured, slack + more_slack):
                return node.operation.name, f"The rule of {node.operation.name!r} is at fault."
    return None, (
        "No rule is at fault: a number that depends on the argument left the graph, through .data, .item(), "
        ".detach() or no_grad(), or the function gives a different result on each call."
    )


def _leaked(nodes: Nudged) -> bool:
    def constants(node: Node) -> list[Any]:
        if node.operation is None:
            return [node.result]
        pairs = list(zip(node.inputs, node.operands))[: node.operation.count_inputs(node.operands)]
        return [operand for source, operand in pairs if source is None]

    return not all(map(np.array_equal, constants(nodes.back), constants(nodes.forward)))


def _predicted(nodes: Nudged, weights: Any, size: float) -> tuple[float, float]:
    node = nodes.here
    wanted = [position for position, source in enumerate(node.inputs) if source is not None]
    grad = weights if hasattr(node, "shape") else float(weights)
    parts = [
        slope(Nudged(*[each.operands[position] for each in nodes]), fitted(share, node, position), size)
        for position, share in node.operation.shares(grad, node.result, node.operands, wanted)
    ]
    return sum(each for each, _ in parts), sum(slack for _, slack in parts)
