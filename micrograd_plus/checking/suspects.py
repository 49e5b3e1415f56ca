"""Makes each likely slip on purpose, at each edge between a node and the loss, to see what it would give."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ..engine import Edge, Node, between, edges
from ..engine.support.totals import fitted
from ..narration.recording import Recording
from ..narration.text import size, times
from ..rules import Kind, linear, pointwise, products, shape_of
from .slips import Suspect, Truth, counts_in

_MOST_SUSPECTS = 200  # each costs part of a backward pass


def true_gradient(recording: Recording, node: Node, claimed: Any) -> Truth:
    """Where contributions cancel, what is left is rounding: ours, or that of whoever worked `claimed`."""
    arriving = recording.edges_into.get(node, [])
    largest = max((size(each) for edge in arriving for each in (edge.share, edge.contribution)), default=0)
    kinds = [np.result_type(each) for each in (node.result, recording.root.result, claimed)]
    precision = max(np.finfo(kind).eps for kind in kinds if kind.kind == "f")
    return Truth.of(recording.gradient(node), 100 * precision * largest)


def counts_behind(recording: Recording) -> dict[int, str]:
    """The batch is the array that is last reduced on the way to the loss."""
    steps = recording.operations[::-1]
    is_averaged = any(node.operation in (linear.mean, pointwise.divide) for node in steps)
    return counts_in([shape_of(node.result) for node in steps if np.size(node.result) > 1], is_averaged)


def suspects(recording: Recording, node: Node) -> Iterator[Suspect]:
    """The nearest first."""
    true = recording.gradient(node)
    on_the_way = (
        edge for each in between([node], recording.root) for edge in recording.edges_into.get(each, [])
    )
    slips = ((edge, words, wrong) for edge in on_the_way for words, wrong in _slips_at(recording, edge))
    for edge, words, wrong in islice(slips, _MOST_SUSPECTS):
        change = _passed_back(wrong - edge.contribution, edge.source, node)
        if np.any(change):
            yield words, true + change


def _passed_back(gradient: Any, start: Node, end: Node) -> Any:
    if start is end:
        return gradient
    seed = float(gradient) if type(start.result) is float else np.asarray(gradient)
    return sum(edge.contribution for edge in edges(between([end], start), seed) if edge.source is end)


def _slips_at(recording: Recording, edge: Edge) -> Iterator[Suspect]:
    """Each with the contribution that it would make, in place of the edge's own."""
    node, operation, source = edge.node, edge.node.operation, recording.name(edge.source)
    assert operation
    step = f"{recording.name(node)} = {recording.formula(node)}"
    uses = len(recording.edges_into[edge.source])
    if uses > 1:
        is_made_up = edge.source.operation and not recording.is_named(edge.source)
        fork = f"{source} = {recording.formula(edge.source)}" if is_made_up else source
        words = f"{fork} is used {times(uses)}, and one path of that fork is left out: through {step}."
        yield words, 0 * edge.contribution
    if operation is linear.index:
        kept = np.zeros_like(edge.contribution)
        kept[linear.filled_in(node.operands[1], node.operands[2:])] = edge.upstream
        yield (
            f"In {step} an index is repeated, and its contributions overwrite each other. Use np.add.at.",
            kept,
        )
    is_scaling = any(type(x) is float for x in node.operands) and operation in (
        pointwise.multiply,
        pointwise.divide,
    )
    if operation.kind is Kind.POINTWISE and not is_scaling:  # a lost factor is named as such
        yield f"The local derivative of {step} is left out.", fitted(edge.upstream, node, edge.position)
    if np.size(edge.share) > np.size(edge.contribution):
        words = (
            f"A sum is missing: {source} is broadcast in {step}, and only one copy's contribution is taken."
        )
        for end in 0, -1:
            own = (1,) * (np.ndim(edge.share) - np.ndim(edge.contribution)) + np.shape(edge.contribution)
            copy = edge.share[tuple(end if length == 1 else slice(None) for length in own)]
            yield words, np.reshape(copy, np.shape(edge.contribution))
    if operation is products.matmul:
        other = node.operands[1 - edge.position]
        if other.ndim == 2 and len(other) == len(other.T):
            operands = [each.T if at != edge.position else each for at, each in enumerate(node.operands)]
            share = dict(operation.shares(edge.upstream, node.result, operands, {edge.position}))[
                edge.position
            ]
            yield (
                f"Going back through {step}, the other matrix is not transposed.",
                fitted(share, node, edge.position),
            )
