"""Why a gradient is zero or tiny."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..engine import Edge
from ..engine.node import Node
from ..rules import pointwise, products
from .recording import Recording
from .remarks import SATURATED, on_slope
from .text import counted, number, size

TINY = 0.01  # a gradient smaller than this calls for a reason
_CANCELLED = 0.01  # shares cancel when their sum is less than this part of their sizes
_NAMED = 3  # causes of one kind; any more are only counted

Kind = Literal["no path", "inactive relu", "saturated", "zero factor", "flat", "cancel", "vanishing"]


class Cause(NamedTuple):
    kind: Kind
    node: Node  # where it happens
    text: str


def edges_towards(recording: Recording, node: Node) -> list[Edge]:
    """The edges that lie on some path from the result to `node`, in the order of the backward pass."""
    on_a_path = {node}
    found = []
    for edge in reversed(recording.edges):
        if edge.source in on_a_path:
            on_a_path.add(edge.node)
            found.append(edge)
    return found[::-1]


def causes(recording: Recording, node: Node, edges: Sequence[Edge] | None = None) -> list[Cause]:
    """What makes the gradient of `node` zero or tiny. An ordinary gradient has no causes."""
    if node is recording.root:
        return []
    edges = edges_towards(recording, node) if edges is None else edges
    if not edges:
        return [_no_path(recording, node)]
    gradient = recording.gradient(node)
    if size(gradient) >= TINY:
        return [] if np.all(gradient) else _few_of_each(_dead_elements(recording, edges))
    found = [
        *filter(None, [_bottleneck(recording, edge) for edge in edges]),
        *_cancellations(recording, edges),
    ]
    kinds = {cause.kind for cause in found}
    # A path that is cut cannot be why the gradient along the others is small.
    if not found or (size(gradient) and kinds.isdisjoint({"saturated", "cancel"})):
        found[:0] = _shrinking(recording, node)
    return _few_of_each(found)


def _no_path(recording: Recording, node: Node) -> Cause:
    target = recording.target
    if node in recording:
        reason = (
            f"it only steers {target}, as a condition or a detached number does, which passes no gradient"
        )
    else:
        reason = (
            f"{target} was not computed from it. If it should have been, look for a .data, .item(), "
            "detach() or no_grad() on the way, or for a variable that was given a new node afterwards"
        )
    return Cause("no path", node, f"No path leads to it: {reason}.")


def _bottleneck(recording: Recording, edge: Edge) -> Cause | None:
    """An edge that had a gradient to pass on, and passed on nothing or next to nothing."""
    arrived, passed = size(edge.upstream), size(edge.share)
    if not arrived or passed >= SATURATED * arrived:
        return None
    node, operation = edge.node, edge.node.operation
    where = _equation(recording, edge)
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
    elif node.operation in (pointwise.multiply, pointwise.divide, products.matmul, products.affine):
        partner = 1 - min(edge.position, 1)
    else:
        return ""
    if np.any(node.operands[partner]):
        return ""
    other = node.inputs[partner]
    return "the constant beside it is 0" if other is None else f"{recording.name(other)} is 0"


def _cancellations(recording: Recording, edges: Sequence[Edge]) -> Iterator[Cause]:
    for node in dict.fromkeys([edge.source for edge in edges]):
        shares = [edge.share for edge in recording.edges_into[node]]
        if size(recording.gradient(node)) >= _CANCELLED * max(map(size, shares)):
            continue
        name = recording.name(node)
        up = sum(float(np.maximum(share, 0).sum()) for share in shares)
        down = sum(float(np.minimum(share, 0).sum()) for share in shares)
        sums = f"the positive contributions add up to {number(up)}, and the negative ones to {number(down)}"
        yield Cause("cancel", node, f"Paths cancel at {name}: {sums}.")


def _shrinking(recording: Recording, node: Node) -> list[Cause]:
    """Follow the largest share back from the node to the result, and see what shrank it."""
    gains = []
    at = node
    while at in recording.edges_into:
        edge = max(
            recording.edges_into[at], key=lambda edge: (size(edge.contribution), _gain(recording, edge))
        )
        gains.append((_gain(recording, edge), edge))
        at = edge.node
    small = [(gain, edge) for gain, edge in gains if gain < 1]
    if not small:
        return []
    gain, edge = min(small, key=lambda pair: pair[0])
    local = recording.local(edge)
    smallest = f"{number(local if isinstance(local, float) else gain)}, at {_equation(recording, edge)}"
    text = f"One small local derivative shrinks it: {smallest}."
    if len(small) > 1:
        text = (
            f"It vanishes on the way: {len(small):,} of the {len(gains):,} local derivatives along its "
            f"main path are smaller than 1 in size, and they multiply. The smallest is {smallest}."
        )
    return [Cause("vanishing", edge.node, text)]


def _gain(recording: Recording, edge: Edge) -> float:
    """By what factor an edge scales the gradient."""
    local = recording.local(edge)
    if isinstance(local, float):
        return abs(local)
    return size(edge.contribution) / size(edge.upstream) if size(edge.upstream) else 1.0


def _dead_elements(recording: Recording, edges: Sequence[Edge]) -> Iterator[Cause]:
    """For an array whose gradient is 0 only in places: the ReLUs and masks that shut elements off."""
    for edge in edges:
        node = edge.node
        if node.operation is not pointwise.relu and node.operation is not pointwise.multiply:
            continue
        if off := np.count_nonzero(np.broadcast_to(recording.local(edge), np.shape(node.result)) == 0):
            is_relu = node.operation is pointwise.relu
            what = "is inactive" if is_relu else "has a zero factor"
            where = f"in {off:,} of {counted(np.size(node.result), 'element')}"
            text = f"{_equation(recording, edge)} {what} {where}, which pass nothing back."
            yield Cause("inactive relu" if is_relu else "zero factor", node, text)


def _equation(recording: Recording, edge: Edge) -> str:
    return f"{recording.name(edge.node)} = {recording.formula(edge.node, edge.position)}"


def _few_of_each(found: Iterable[Cause]) -> list[Cause]:
    by_kind: dict[Kind, list[Cause]] = {}
    for cause in found:
        by_kind.setdefault(cause.kind, []).append(cause)
    kept = []
    for kind, alike in by_kind.items():
        kept += alike[:_NAMED]
        if rest := alike[_NAMED:]:
            kept.append(Cause(kind, rest[0].node, f"The same happens in {counted(len(rest), 'more place')}."))
    return kept
