"""Finds the gradients that are no larger than the rounding error of the sums that made them."""

from typing import Any

import numpy as np

from ..engine.node import Node
from ..rules import Kind
from ..rules.linear import SLICES
from .folding.caching import once_per_recording
from .recording import Recording
from .text import rounding_error, size

_LARGEST_TERM = 100.0  # what is left of 10¹⁶ + 2 − 10¹⁶ may be doubtful, but it is not nearly 0


def is_residue(recording: Recording, node: Node) -> Any:
    """Whether the gradient, or each element of it, is a leftover such as that of 0.1 + 0.2 − 0.3."""
    gradient = recording.gradient(node)
    if node not in recording.edges_into:
        return np.zeros(np.shape(gradient), bool)
    error = _error(recording.edges_into[node][-1].total, _largest_terms(recording)[node])
    return (gradient != 0) & (abs(gradient) <= error)


def _error(total: Any, largest_term: float) -> float:
    return rounding_error(total, min(largest_term, _LARGEST_TERM))


@once_per_recording
def _largest_terms(recording: Recording) -> dict[Node, float]:
    """For each node, the size of the largest term that went into its gradient."""
    largest: dict[Node, float] = {}
    for edge in recording.edges:
        assert edge.node.operation
        arrived = size(edge.upstream)
        term = arrived if edge.node.operation in SLICES else size(edge.share)
        earlier = largest.get(edge.node, 0)
        if type(edge.upstream) is not float and edge.node.operation.kind is not Kind.POINTWISE:
            term = max(term, arrived)  # a rule such as softmax's has sums of its own
        if 0 < arrived < earlier and arrived <= _error(edge.upstream, earlier):
            term *= earlier / arrived  # a multiple of a leftover is a leftover
        largest[edge.source] = max(largest.get(edge.source, 0), term)
    return largest
