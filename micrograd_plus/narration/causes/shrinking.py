"""A gradient that nothing stops may shrink on its way, or be one share of an average."""

from collections.abc import Sequence
from math import isclose, prod
from typing import Any

import numpy as np

from ...engine import Edge, Node
from ...rules import linear, pointwise, shape_of
from ..recording import Recording
from ..text import number, size
from .cause import Cause, equation
from .elements import nudged

_ALONE = 0.25  # one local derivative is the cause if the other small ones multiply to more than this


def largest_shares(recording: Recording, node: Node) -> list[Edge]:
    """Follow the largest share back from the node to the result."""

    def strength(edge: Edge) -> tuple[float, float]:
        return size(edge.contribution), _gain(recording, edge)

    path = []
    while arriving := recording.edges_into.get(node):
        path.append(max(arriving, key=strength) if len(arriving) > 1 else arriving[0])
        node = path[-1].node
    return path


def averages(
    recording: Recording, node: Node, chosen: Any, path: Sequence[Edge], edges: Sequence[Edge]
) -> dict[Cause, float]:
    """The means on `path` that the `chosen` number has little part in, each with how much it divides by.

    A weight has a part in every example of a batch, so the mean over the batch takes nothing from it.
    """
    means = [(edge.node, *what) for edge in path if (what := _mean_at(edge))]
    moves = nudged(node, chosen, edges) if means else {}
    found = {}
    for mean, count, terms in means:
        moving = sum(np.count_nonzero(moves.get(term, 0)) for term in terms)
        reached = max(1, round(count * moving / sum(np.size(term.result) for term in terms)))
        if 2 * reached <= count:
            text = (
                f"{recording.name(mean)} = {recording.formula(mean)} gives each of its {count:,} terms "
                f"1/{count:,} of the gradient, and this number has a part in only {reached:,}."
            )
            found[Cause("averaged", mean, text)] = count / reached
    return found


def _mean_at(edge: Edge) -> tuple[int, list[Node]] | None:
    """If the edge's node is a mean, or a sum over its count: that count, and the nodes of the terms."""
    node, source = edge.node, edge.source
    assert node.operation
    if node.operation.name in ("mean", "var", "std"):
        return np.size(source.result) // np.size(node.result), [source]
    if node.operation.name == "negative_log_likelihood":
        return prod(np.shape(source.result)[:-1]), [source]
    is_quotient = node.operation is pointwise.divide and edge.position == 0
    is_scaled = is_quotient or node.operation is pointwise.multiply
    if not is_scaled or shape_of(node.operands[1 - edge.position]):
        return None
    by, (count, terms) = float(node.operands[1 - edge.position]), _terms(source)
    return (
        (count, terms)
        if count > 1 and isclose(by, count if is_quotient else 1 / count, rel_tol=1e-6)
        else None
    )


def _terms(total: Any) -> tuple[int, list[Node]]:
    """Of an array's sum, or of a run of additions."""
    if total.operation is linear.total:
        return np.size(total.operands[0]) // np.size(total.result), [total.inputs[0]]
    terms = []
    while total is not None and total.operation is pointwise.add:
        total, term = total.inputs
        terms.append(term)
    terms = [term for term in (total, *terms) if term is not None]  # sum() starts from a plain 0
    return len(terms), terms


def shrinking(recording: Recording, path: Sequence[Edge]) -> list[Cause]:
    """A mean's share is no loss, so it is left out of account."""
    gains = [(_gain(recording, edge) * (_mean_at(edge) or (1,))[0], edge) for edge in path]
    small = [(gain, edge) for gain, edge in gains if gain < 1 and not isclose(gain, 1, rel_tol=1e-6)]
    if not small:
        return []
    gain, edge = min(small, key=lambda pair: pair[0])
    local = recording.local(edge)
    smallest = f"{number(local if isinstance(local, float) else gain)}, at {equation(recording, edge)}"
    text = f"One small local derivative shrinks it: {smallest}."
    if prod(each for each, _ in small) < _ALONE * gain:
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
