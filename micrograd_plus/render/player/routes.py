"""Paths through arrays, and why their gradients are small. For single numbers the page finds both itself."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np

from ...engine.node import Node
from ...narration.causes import TINY, causes
from ...narration.text import size
from ...narration.why import passed_on
from ...rules.checks import QUIET
from .replay import Replay

_MOST_PATHS = 8
_MOST_HOPS = 60_000  # kept in the page
_WORK, _WORK_OF_A_CALL = 200_000_000, 5000  # to spend on paths, in numbers handled
_CAUSES_BUDGET = 300_000  # edges visited. Each search for a cause visits them all.

_Trail = tuple[float, Any, int, int]  # a path's size, its product, its last edge, and the hop before that


def routes(replay: Replay) -> dict[str, Any] | None:
    if not replay.has_arrays:
        return None
    return {**QUIET.copy().run(_largest_paths, replay), "causes": _causes(replay)}


def _largest_paths(replay: Replay) -> dict[str, Any]:
    """One sweep that carries the largest few paths to every node. Paths share their beginnings."""
    recording = replay.recording
    work = sum(
        _WORK_OF_A_CALL + np.size(edge.node.result) + np.size(edge.source.result) for edge in recording.edges
    )
    kept = max(1, min(_MOST_PATHS, _WORK // (work or 1), _MOST_HOPS // len(recording.nodes)))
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


def _causes(replay: Replay) -> dict[int, list[str]]:
    """Leaves come first, since they are what people ask about."""
    recording = replay.recording
    found: dict[int, list[str]] = {}
    for node in [*recording.leaves, *recording.operations]:
        if len(found) * len(recording.edges) >= _CAUSES_BUDGET:
            break
        gradient = recording.gradient(node)
        if size(gradient) < TINY or not np.all(gradient):
            found[replay.index[node]] = [cause.text for cause in causes(recording, node)]
    return found
