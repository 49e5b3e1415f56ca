"""Places where the whole of a gradient stops, or all but stops."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...engine import Edge, Node
from ...rules import pointwise, products
from ..recording import Recording
from ..remarks import SATURATED, on_slope
from ..text import number, size
from .cause import CANCELLED, PRODUCTS, Cause, equation


def no_path(recording: Recording, node: Node) -> Cause:
    target = recording.target
    if recording.is_constant(node):
        reason = "it is a constant: requires_grad is False for it, or for all that it was computed from"
    elif node in recording:
        reason = (
            f"it only steers {target}, as a condition or a detached number does, which passes no gradient"
        )
    else:
        reason = (
            f"{target} was not computed from it. If it should have been, look for a .data, .item(), "
            "detach() or no_grad() on the way, or for a variable that was given a new node afterwards"
        )
    return Cause("no path", node, f"No path leads to it: {reason}.")


def bottleneck(recording: Recording, edge: Edge) -> Cause | None:
    """An edge that had a gradient to pass on, and passed on nothing or next to nothing."""
    arrived, passed = size(edge.upstream), size(edge.share)
    if not arrived or passed >= SATURATED * arrived:
        return None
    node, operation = edge.node, edge.node.operation
    where = equation(recording, edge)
    source, x = recording.name(edge.source), node.operands[edge.position]
    state = f"{source} = {number(float(x))}" if np.ndim(x) == 0 else source
    if operation is pointwise.sigmoid or operation is pointwise.tanh:
        tiny = f"is only {number(passed / arrived)}" if passed else "rounds to 0"
        text = f"{where} is saturated: {state} is so far from 0 that the local derivative {tiny}."
        return Cause("saturated", node, text)
    local = recording.local(edge)
    if passed or (isinstance(local, float) and local):  # small, or so small that it underflowed
        return None
    if operation is pointwise.relu:
        off = "is not above 0" if np.ndim(x) == 0 else "is not above 0 wherever a gradient arrives"
        return Cause(
            "inactive relu", node, f"{where} is an inactive ReLU: {state} {off}, so it passes nothing back."
        )
    if factor := _zero_factor(recording, edge):
        return Cause(
            "zero factor",
            node,
            f"{where} has a zero factor: {factor}, so a change in {source} changes nothing.",
        )
    text = (
        f"{where} is flat at {state}: the local derivative is 0."
        if isinstance(local, float)
        else f"{where} passes nothing to {source}."
    )
    return Cause("flat", node, f"{text} {on_slope(recording, edge)}".strip())


def _zero_factor(recording: Recording, edge: Edge) -> str:
    """Says what the edge's source is multiplied by, if that is 0."""
    node, n = edge.node, len(edge.node.operands) // 2
    if node.operation is products.weighted_sum:
        partner = (edge.position + n) % (2 * n)
    elif node.operation in PRODUCTS:
        partner = 1 - min(edge.position, 1)
    else:
        return ""
    if np.any(node.operands[partner]):
        return ""
    other = node.inputs[partner]
    return "the constant beside it is 0" if other is None else f"{recording.name(other)} is 0"


def cancellations(recording: Recording, edges: Sequence[Edge]) -> Iterator[Cause]:
    for node in dict.fromkeys([edge.source for edge in edges]):
        arriving = recording.edges_into[node]
        if size(recording.gradient(node)) >= CANCELLED * max(size(edge.share) for edge in arriving):
            continue
        name = recording.name(node)
        up = sum(float(np.maximum(edge.share, 0).sum()) for edge in arriving)
        down = sum(float(np.minimum(edge.share, 0).sum()) for edge in arriving)
        sums = f"the positive contributions add up to {number(up)}, and the negative ones to {number(down)}"
        yield Cause("cancel", node, f"Paths cancel at {name}: {sums}.")
