"""Why a gradient is zero or tiny."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from ...engine import Edge, Node
from ..recording import Recording
from ..text import counted, size
from .blocks import bottleneck, cancellations, no_path
from .cause import Cause
from .elements import only, stoppages, weakenings
from .shrinking import averages, largest_shares, shrinking

__all__ = ["Cause", "causes", "edges_towards"]

TINY = 0.01  # a gradient smaller than this calls for a reason
_NAMED = 3  # causes of one kind; any more are only counted


def edges_towards(recording: Recording, node: Node) -> list[Edge]:
    """The edges that lie on some path from the result to `node`, in the order of the backward pass."""
    on_a_path = {node}
    found = []
    for edge in reversed(recording.edges):
        if edge.source in on_a_path:
            on_a_path.add(edge.node)
            found.append(edge)
    return found[::-1]


def causes(
    recording: Recording,
    node: Node,
    edges: Sequence[Edge] | None = None,
    element: tuple[int, ...] | None = None,
) -> list[Cause]:
    """What makes the gradient of `node`, or of one `element` of it, zero or tiny. Any other has no causes."""
    if node is recording.root:
        return []
    edges = edges_towards(recording, node) if edges is None else edges
    if not edges:
        return [no_path(recording, node)]
    gradient = recording.gradient(node)
    asked = size(gradient[element] if element else gradient)
    path = largest_shares(recording, node) if asked < TINY else []
    averaged: dict[Cause, float] = {}
    if 0 < asked < TINY or element:
        largest = np.unravel_index(np.argmax(np.abs(gradient)), np.shape(gradient))
        chosen = only(element or largest, np.shape(gradient))
        averaged = averages(recording, node, chosen, path, edges) if asked else {}
    undivided = prod(averaged.values())

    if asked * undivided >= TINY:
        found = [] if element or np.all(gradient) else stoppages(recording, node, gradient == 0, edges)
    elif element:
        found = ([] if asked else stoppages(recording, node, chosen, edges)) or [
            *weakenings(recording, node, chosen, edges)
        ]
        if not found and size(gradient) * undivided < TINY:
            found = _of_the_whole(recording, node, edges, path)
    else:
        found = _of_the_whole(recording, node, edges, path)
    return _few_of_each([*found, *averaged])


def _of_the_whole(
    recording: Recording, node: Node, edges: Sequence[Edge], path: Sequence[Edge]
) -> list[Cause]:
    found = [*filter(None, [bottleneck(recording, edge) for edge in edges]), *cancellations(recording, edges)]
    kinds = {cause.kind for cause in found}
    if "cancel" in kinds:  # so a gradient did arrive, whatever other paths are cut
        found = [cause for cause in found if cause.kind in ("saturated", "cancel")]
    # A path that is cut cannot be why the gradient along the others is small.
    if not found or (size(recording.gradient(node)) and kinds.isdisjoint({"saturated", "cancel"})):
        found[:0] = shrinking(recording, path)
    return found


def _few_of_each(found: Iterable[Cause]) -> list[Cause]:
    by_kind: dict[str, list[Cause]] = {}
    for cause in found:
        by_kind.setdefault(cause.kind, []).append(cause)
    kept = []
    for alike in by_kind.values():
        kept += alike[:_NAMED]
        if rest := alike[_NAMED:]:
            kept.append(
                Cause(rest[0].kind, rest[0].node, f"The same happens in {counted(len(rest), 'more place')}.")
            )
    return kept
