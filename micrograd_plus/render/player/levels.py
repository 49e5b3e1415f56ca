"""The views that take a knowledge of networks to fold: neurons, layers, and the overview of a large graph.

The page makes the others itself: the code, the operations, and the inside of any box.
"""

from typing import Any

import numpy as np

from ...engine.node import Node
from ...narration.folding import ROAMING, Box, Budget, Folder, Link, View
from ...narration.folding.modules import calls_in
from ...narration.recording import Recording
from .packing import differences
from .replay import Replay

_LEGIBLE, _MOST_OPERATIONS = 36, 400  # nodes: to open on the level with a box for each, and to offer it
_AN_ARRAY = 4  # takes the room of this many numbers
_OVERVIEW = Budget(12, 8)
_NAMES = {"layer": "Layers", "neuron": "Neurons"}
_COARSE_TO_FINE = ("Code", "Overview", "Layers", "Neurons", "Operations")


def choose_levels(recording: Recording) -> dict[str, View | None]:
    """By name, with None for those that the page makes. The player opens on the first."""
    made_by, folder = calls_in(recording).made_by, Folder(recording)
    details = ["layer", "neuron"] if made_by["layer"] else ["neuron"] if made_by["neuron"] else []
    views: dict[str, View | None] = {_NAMES[detail]: folder.view(detail, ROAMING) for detail in details}
    if len(recording.nodes) <= _MOST_OPERATIONS:
        views["Operations"] = None
    if recording.is_watched:
        views["Code"] = None
    room = sum(_AN_ARRAY if np.ndim(node.result) else 1 for node in recording.nodes[: _LEGIBLE + 1])
    if room <= _LEGIBLE:
        first = "Operations"
    elif "Code" in views:
        first = "Code"
    else:
        overview = next(folder.views("auto", Budget(0, 0) if details else _OVERVIEW, [_OVERVIEW]))
        first = _NAMES.get(overview.detail, "Operations")
        whole = views.get(first)
        if len(overview.boxes) < len(whole.boxes if whole else recording.nodes) or first not in views:
            first, views["Overview"] = "Overview", overview
    return {first: views[first], **views}


def levels(replay: Replay, views: dict[str, View | None]) -> list[dict[str, Any]]:
    return [
        {"name": name, "rank": _COARSE_TO_FINE.index(name), **(_view(replay, view) if view else {})}
        for name, view in views.items()
    ]


def _view(replay: Replay, view: View) -> dict[str, Any]:
    groups = {group: at for at, group in enumerate(view.groups)}
    boxes = {box: at for at, box in enumerate(view.boxes)}
    return {
        "notes": view.notes,
        "groups": [group.title for group in groups],
        "boxes": [_box(replay, box, groups[box.group] if box.group else None) for box in boxes],
        "links": [
            {"source": boxes[link.source], "target": boxes[link.target], **_link(replay, link)}
            for link in view.links
        ],
    }


def _box(replay: Replay, box: Box, group: int | None) -> dict[str, Any]:
    fields = {
        "role": box.role,
        "title": box.title,
        "subtitle": box.subtitle,
        "column": box.column,
        "group": group,
        "isCrowd": box.is_crowd,
        "nodes": differences(sorted(map(replay.index.__getitem__, box.nodes))),
        "shows": [replay.index[node] for node in box.shows],
        "at": _flat(box.shows[0], box.element) if box.element else None,
        "bias": _one_number(replay, box.bias, box.element and box.element[-1:]),
        "number": None if box.number is None else replay.tape.constant(box.number),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _link(replay: Replay, link: Link) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "nodes": differences(replay.index[node] for node, _ in link.edges),
        "positions": [position for _, position in link.edges],
        "hasSlope": link.has_slope,
        "isWhole": link.is_whole,
    }
    if link.weight is not None:
        fields["weight"] = _one_number(replay, link.weight, link.element)
    elif link.element is not None:  # as through Dropout: one number of the edge's local derivative
        node, position = link.edges[0]
        source = node.inputs[position]
        edges = [] if source is None else replay.recording.edges_into.get(source, [])
        slopes = [replay.recording.local(edge) for edge in edges if edge.node is node]
        fields["slope"] = replay.tape.constant(slopes[0][link.element] if slopes else 0.0)
    return fields


def _one_number(replay: Replay, node: Node | None, element: tuple[int, ...] | None) -> dict[str, int] | None:
    if node is None:
        return None
    return {"node": replay.index[node], **({"at": _flat(node, element)} if element else {})}


def _flat(node: Node, element: tuple[int, ...]) -> int:
    shape = np.shape(node.result)
    return int(np.ravel_multi_index(element, shape, mode="wrap")) if len(shape) == len(element) else 0
