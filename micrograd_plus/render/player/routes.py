"""Paths through arrays, and why their gradients are small. For single numbers the page finds both itself."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np

from ...engine.node import Node
from ...narration.causes import TINY, causes
from ...narration.folding import View
from ...narration.recording import Recording
from ...narration.text import size
from ...narration.why import passed_on
from ...rules.checks import QUIET
from .replay import Replay

_MOST_PATHS = 8
_MOST_HOPS = 60_000  # kept in the page
_WORK, _WORK_OF_A_CALL = 200_000_000, 5000  # to spend on paths, in numbers handled
_WORK_ON_CAUSES, _MOST_CAUSES = 40_000_000, 200  # each search for a cause is a sweep

_Element = tuple[int, ...] | None
_Trail = tuple[float, Any, int, int]  # a path's size, its product, its last edge, and the hop before that


def routes(replay: Replay, views: Sequence[View]) -> dict[str, Any] | None:
    if not replay.has_arrays:
        return None
    return {**QUIET.copy().run(_largest_paths, replay), "causes": _causes(replay, views)}


def _largest_paths(replay: Replay) -> dict[str, Any]:
    """One sweep that carries the largest few paths to every node. Paths share their beginnings."""
    recording = replay.recording
    kept = max(1, min(_MOST_PATHS, _WORK // _work_of_a_sweep(recording), _MOST_HOPS // len(recording.nodes)))
    waiting: dict[Node, list[_Trail]] = {recording.root: [(size(recording.seed), recording.seed, -1, -1)]}
    hops: list[tuple[int, int, int]] = []
    ends: dict[int, list[int]] = {}

    def settle(node: Node) -> Iterable[tuple[int, _Trail]]:
        trails = waiting.pop(node)
        ends[replay.index[node]] = list(range(len(hops), len(hops) + len(trails)))
        for amount, product, edge, before in trails:
            hops.append((edge, before, replay.tape.constant(amount if np.ndim(product) else product)))
        return zip(ends[replay.index[node]], trails)

    for _, group in groupby(enumerate(recording.edges), key=lambda pair: id(pair[1].node)):
        numbered = list(group)
        outgoing = {edge.position: edge for _, edge in numbered}
        numbers = {edge.position: number for number, edge in numbered}
        for hop, trail in settle(numbered[0][1].node):
            for edge, product in passed_on(recording, outgoing, trail[1]):
                trails = waiting.setdefault(edge.source, [])
                trails.append((size(product), product, numbers[edge.position], hop))
                trails.sort(key=lambda trail: math.inf if math.isnan(trail[0]) else -trail[0])
                del trails[kept:]
    for leaf in list(waiting):
        settle(leaf)
    return {"hops": hops, "ends": ends}


def _causes(replay: Replay, views: Sequence[View]) -> dict[str, list[str]]:
    """By "node," or, for one of its numbers, "node,position"."""
    recording = replay.recording
    found: dict[str, list[str]] = {}
    small = (pair for pair in _likely_questions(recording, views) if _calls_for_a_cause(recording, *pair))
    for node, element in islice(small, min(_MOST_CAUSES, 1 + _WORK_ON_CAUSES // _work_of_a_sweep(recording))):
        at = np.ravel_multi_index(element, node.result.shape) if element else ""
        found[f"{replay.index[node]},{at}"] = [
            cause.text for cause in causes(recording, node, element=element)
        ]
    return found


def _likely_questions(recording: Recording, views: Sequence[View]) -> Iterator[tuple[Node, _Element]]:
    """The likeliest first: the leaves, the numbers that a picture shows alone, and then the rest."""
    shown = [(link.weight, link.element) for view in views for link in view.links if link.weight is not None]
    shown += [(box.shows[0], box.element) for view in views for box in view.boxes if box.element]
    elements = {(node.serial, element): (node, element) for node, element in shown if element}.values()
    yield from ((leaf, None) for leaf in recording.leaves)
    yield from sorted(elements, key=lambda pair: abs(recording.gradient(pair[0])[pair[1]]))[
        : _MOST_CAUSES // 2
    ]
    yield from ((node, None) for node in recording.operations)
    for leaf in sorted(recording.leaves, key=lambda leaf: np.size(leaf.result)):
        places = np.argwhere(np.abs(recording.gradient(leaf)) < TINY) if np.ndim(leaf.result) else ()
        yield from ((leaf, tuple(map(int, place))) for place in places)


def _calls_for_a_cause(recording: Recording, node: Node, element: _Element) -> bool:
    gradient = recording.gradient(node)[element] if element else recording.gradient(node)
    return size(gradient) < TINY or not np.all(gradient)


def _work_of_a_sweep(recording: Recording) -> int:
    sizes = (np.size(edge.node.result) + np.size(edge.source.result) for edge in recording.edges)
    return sum(_WORK_OF_A_CALL + each for each in sizes) or 1
