"""Chooses and lays out the views that a page holds: each level of detail, then the insides of folded boxes.

The page has no layout engine, so every view is made here. The budget counts work, not seconds, so that the
same graph always gives the same page.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...errors import LimitError
from ...narration.folding import DETAILS, ROAMING, Box, Budget, Folder, View, inside
from ...narration.folding.modules import calls_in
from ...narration.recording import Recording
from ..pictures.fitting import legible
from ..pictures.picture import Picture
from .switches import without_activation

_LEVELS = {"op": "Operations", "neuron": "Neurons", "layer": "Layers"}
_MOST_OPERATIONS = 400  # in the level that has a box for each
_INSIDE = Budget(12, 12)
_MOST_DEPTH = 4  # of boxes opened within boxes
# The insides of boxes get about a second in all. Each cost is roughly in microseconds.
_BUDGET = 1_200_000
_FOR_EACH_EDGE_OF_THE_GRAPH, _FOR_EACH_NODE_INSIDE, _FOR_EACH_PART_DRAWN = 1, 60, 500
_STAGE = (1040, 420)  # the room that a laptop's window or a notebook has for the picture
_LEGIBLE_SCALE = 0.75  # a picture that would be smaller opens close up: see web/camera.js
_MOST_ROWS = 4


@dataclass
class Shown:
    name: str
    picture: Picture
    parent: int | None = None
    depth: int = 0
    opens: dict[Box, int] = field(default_factory=dict)  # the view of each box's inside
    is_cut_short: bool = False  # the budget ran out before all of its boxes had one


def choose_views(recording: Recording, room: str) -> list[Shown]:
    """The first is the view that `draw` would show. The insides nearest to it get the budget first."""
    views = list(_levels(recording, room))
    budget = _BUDGET
    for position, shown in enumerate(views):  # the list grows as we walk it
        for boxes in _folded(shown.picture.view):
            box = boxes[0]
            cost = _FOR_EACH_EDGE_OF_THE_GRAPH * len(recording.edges) + _FOR_EACH_NODE_INSIDE * len(box.nodes)
            if cost > budget or shown.depth == _MOST_DEPTH:
                shown.is_cut_short = True
                continue
            view = inside(recording, shown.picture.view, box, _INSIDE)
            budget -= cost + _FOR_EACH_PART_DRAWN * (len(view.boxes) + len(view.links))
            if not any(set(inner.nodes).issuperset(box.nodes) for inner in view.boxes):
                shown.opens.update(dict.fromkeys(boxes, len(views)))
                picture = _wrapped(Picture(recording, view, room))
                views.append(Shown(_name(box), picture, position, shown.depth + 1))
    return views


def _levels(recording: Recording, room: str) -> Iterator[Shown]:
    folder = Folder(recording)
    first = _wrapped(legible(recording, room=room, folder=folder))
    marked = {level for level, nodes in calls_in(recording).made_by.items() if nodes}
    is_offered = {
        "op": len(recording.nodes) <= _MOST_OPERATIONS,
        "neuron": bool(marked & {"neuron", "layer"}),
        "layer": "layer" in marked,
    }
    others = {}
    for detail in filter(is_offered.__getitem__, _LEVELS):
        try:
            view = folder.view(detail, ROAMING)
            if detail != first.view.detail or first.view.is_brief or len(view.boxes) > len(first.view.boxes):
                others[detail] = Shown(_LEVELS[detail], _wrapped(Picture(recording, view, room)))
        except LimitError:
            continue  # too tangled to lay out; the folded levels remain
    is_whole_level = first.view.detail in _LEVELS and first.view.detail not in others
    is_elided = first.view.detail == "op" and len(first.view.boxes) < len(recording.nodes)
    yield Shown(_LEVELS[first.view.detail] if is_whole_level and not is_elided else "Overview", first)
    yield from others.values()


def coarseness(shown: Shown) -> float:
    """Orders the buttons that choose a level, from the coarsest."""
    return DETAILS.index(shown.picture.view.detail) + (0.5 if shown.name == "Overview" else 0)


def _folded(view: View) -> list[list[Box]]:
    """The boxes that can open, the smallest first. The neurons of a Dense layer share one inside."""
    sharing: dict[int, list[Box]] = {}
    for box in sorted(view.boxes, key=lambda box: (box.role == "more", len(box.nodes))):
        if box.is_folded and any(node.operation for node in box.nodes):
            sharing.setdefault(id(box.nodes), []).append(box)
    return list(sharing.values())


def _name(box: Box) -> str:
    title = box.group.title if box.element and box.group else box.title
    return without_activation(title) if box.call else title


def _wrapped(picture: Picture) -> Picture:
    """Break a long picture into rows, for as long as one more row makes it clearly larger on the stage."""
    best = 0.0
    for rows in range(1, _MOST_ROWS + 1):
        picture.wrap(rows)
        scale = min(_STAGE[0] / picture.width, _STAGE[1] / picture.height)
        if scale < 1.2 * best:
            picture.wrap(rows - 1)
            break
        if scale > _LEGIBLE_SCALE or _STAGE[1] / picture.height < 1.2 * scale:
            break
        best = scale
    return picture
