"""Boxes for what a watched program reads: a list of Values is one box, and so is a crowd of small lists."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile

from ...engine.node import Node
from ...watching.bundles import Bundle
from ...watching.calls import serial_of
from ...watching.tree import Span
from ..recording import Recording
from .view import Box

_MOST_APART = 4  # parts of one variable that feed the same boxes. Any more are one box.


def source_boxes(recording: Recording, boxes: Sequence[Box], calls: Sequence[Span]) -> list[Box]:
    """`calls` are the calls that `boxes` are inside."""
    names = recording.names
    inner = {node for box in boxes for node in box.nodes}
    parts: dict[str, dict[Node, None]] = {}  # by name, what is read of each list
    readers: dict[str, dict[Box, None]] = {}
    bundles: dict[str, Bundle] = {}
    for box in boxes:
        read = dict.fromkeys(source for node in box.nodes for source in node.inputs)
        for source in read:
            if source is not None and source not in inner:
                name, bundle = names.home.get(source) or (recording.name(source), Bundle((), [source]))
                bundles[name] = bundle
                parts.setdefault(name, {})[source] = readers.setdefault(name, {})[box] = None

    families: dict[tuple[str, frozenset[Box]], list[str]] = {}
    for name, users in readers.items():
        readers_shown = frozenset(box for box in users if box.role != "more") or frozenset(users)
        first = next(iter(parts[name]))
        stem = names.stem(name) if first in names.home else _maker(recording, first)
        families.setdefault((stem, readers_shown), []).append(name)

    found = []
    for (stem, shown), family in families.items():
        is_one_object = all(box.span and box.span.kind == "call" for box in shown)
        if len(family) > (1 if is_one_object or "#" in family[0] else _MOST_APART):
            nodes = [node for name in family for node in parts[name]]
            title = common_path(family) if nodes[0] in names.home else stem
            found.append(_box(title, nodes, Bundle.heap(nodes)))
        else:
            found += [_box(name, list(parts[name]), bundles[name]) for name in family]
    for box in found:
        is_in_a_formula = any(user.role == "operation" for user in readers.get(box.title, ()))
        if not box.bundle and (is_in_a_formula or not box.nodes[0].is_parameter):
            box.title = recording.name(box.nodes[0])  # which may be W, where its path is net.head.weight
        _as_it_is_called_inside(box, recording, calls)
        if box.role == "outside" and any(box.title == other.title for other in boxes):
            box.title += " before"
    return found


def _maker(recording: Recording, node: Node) -> str:
    """For a node with no name of its own, what the statement that made it assigns."""
    index = bisect_left(recording.nodes, node.serial, key=serial_of)
    statements = [
        span for span in recording.tree.statements_at(index) if span.statement and span.statement.targets
    ]
    return f"from {statements[-1].title}" if statements else "with no name"


def _box(title: str, nodes: list[Node], bundle: Bundle) -> Box:
    is_computed = any(node.operation for node in nodes)
    role = "outside" if is_computed else "parameter" if all(node.is_parameter for node in nodes) else "input"
    box = Box(role, nodes, title=title)  # type: ignore[arg-type]
    box.show(bundle)
    return box


def _as_it_is_called_inside(box: Box, recording: Recording, calls: Sequence[Span]) -> None:
    for function in [call.function for call in calls if call.function][-1:]:
        owner = recording.names.objects.get(function.owner)
        given = [name for name, key in function.arguments if recording.by_key.get(key) is box.shows[0]]
        if owner and box.title.startswith(f"{owner}."):
            box.title, box.code = function.receiver + box.title.removeprefix(owner), box.title
        elif given:
            box.title, box.code = given[0], box.title * (given[0] != box.title.partition("#")[0])


def common_path(names: Sequence[str]) -> str:
    """What they all start with, in whole steps: `model.layers[0]`."""
    steps = [re.findall(r'\["(?:\\.|[^"\\])*"\]|\[[^\]]*\]|[.#]?[^.\[#]+', name) for name in names]
    shared = takewhile(lambda alike: len(set(alike)) == 1, zip(*steps))
    return "".join(alike[0] for alike in shared) or names[0]
