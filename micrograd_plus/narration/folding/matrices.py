"""Spreads a matrix layer out into its neurons, so that Dense layers give the familiar picture too."""

import math
from collections.abc import Callable

from ...engine.node import Node
from ...rules import Kind, products
from ..recording import Recording
from ..text import subscript
from .batches import example_note
from .modules import is_parameter, parameters_of
from .neurons import WIDE_LAYERS, ends
from .view import Box, Group, Link, View

Column = dict[int | None, Box]  # by place in the layer. None stands for those left out.


def spread_layers(recording: Recording, view: View, rows: int) -> None:
    columns: dict[Box, Column] = {}
    inner: list[Link] = []
    replaced: set[tuple[Box, Box]] = set()
    arriving: dict[Box, list[Link]] = {}
    for link in view.links:
        arriving.setdefault(link.target, []).append(link)
    feeds_a_layer = {link.source for link in view.links if link.target.role == "layer"}

    def spread(box: Box, title: str) -> Column:
        (node,) = box.shows
        group, shape = Group(title), node.result.shape
        role = box.role if box.is_leaf else "neuron"

        def one(place: int) -> Box:
            element = (0,) * (len(shape) - 1) + (place,)
            return Box(
                role, box.nodes, box.shows, _name(recording, node, element), element=element, call=box.call
            )

        columns[box] = _column(group, shape[-1], rows, one, box)
        return columns[box]

    for box in view.boxes:
        is_stage = box.role == "layer" or (box.role == "operation" and box in feeds_a_layer)
        if not is_stage or len(box.shows) != 1 or not getattr(box.shows[0].result, "size", 0):
            continue
        first = next(node for node in box.nodes if node.operation)
        feed = next((link for link in arriving.get(box, ()) if set(link.edges) == {(first, 0)}), None)
        if first.result.shape != box.shows[0].result.shape or not _only_activates(box, first):
            continue
        if first.operation is products.affine and is_parameter(first.inputs[1]) and first.operands[0].size:
            if feed and feed.source not in columns and feed.source.is_leaf:
                spread(feed.source, "inputs")
            elif feed and feed.source not in columns and _is_function_of_rows(feed.source, first):
                spread(feed.source, _heading(feed.source, recording))
            if first.inputs[0] is None:
                data = Box("data", [], column=box.column - 1)
                columns[data] = _data_column(first, data, rows)
                inner += _weights(first, columns[data], spread(box, box.title))
            elif feed and feed.source in columns:
                inner += _weights(first, columns[feed.source], spread(box, box.title))
                replaced.add((feed.source, box))
            else:
                spread(box, box.title)
            for neuron in columns[box].values():
                neuron.bias = first.inputs[2] if neuron.element else None
        elif feed and feed.source in columns and _only_scales(box, first):
            pairs = zip(columns[feed.source].values(), spread(box, _heading(box, recording)).values())
            inner += [Link(source, target, feed.edges, element=target.element) for source, target in pairs]
            replaced.add((feed.source, box))

    def parts(box: Box) -> list[Box]:
        return list(columns[box].values()) if box in columns else [box]

    outer = [link for link in view.links if (link.source, link.target) not in replaced]
    for link in outer:
        link.is_whole = link.source in columns or link.target in columns
        link.source, link.target = parts(link.source)[0], parts(link.target)[0]
    view.links = inner + outer
    view.boxes = [part for box in dict.fromkeys([*view.boxes, *columns]) for part in parts(box)]
    batch = max((math.prod(box.shows[0].result.shape[:-1]) for box in columns if box.shows), default=1)
    if batch > 1:
        view.notes.append(example_note(1, batch))
    if any(None in column for column in columns.values()):
        view.notes.append(WIDE_LAYERS)


def _heading(box: Box, recording: Recording) -> str:
    return box.title or recording.formula(box.shows[0])


def _is_function_of_rows(box: Box, affine: Node) -> bool:
    """A step with no weights, such as a flattening. A layer that has some keeps its own box."""
    is_input = len(box.shows) == 1 and box.shows[0] is affine.inputs[0]
    return is_input and box.role in ("operation", "layer") and not parameters_of([box])


def _only_activates(box: Box, first: Node) -> bool:
    """Whether all that follows the layer's first operation reads nothing else, as an activation does."""
    later = {node for node in box.nodes if node.operation and node is not first}
    return {source for node in later for source in node.inputs} <= {None, first, *later}


def _only_scales(box: Box, first: Node) -> bool:
    """Dropout does: each output depends on the same place of the input."""
    is_pointwise = first.operation is not None and first.operation.kind is Kind.POINTWISE
    return len(box.nodes) == 1 and is_pointwise and first.operands[0].shape == first.result.shape


def _column(group: Group, count: int, rows: int, one: Callable[[int], Box], whole: Box) -> Column:
    first, last = ends(count, rows)
    column: Column = {place: one(place) for place in first}
    if last:
        column[None] = Box("more", whole.nodes, (), f"{last.start - first.stop:,} more", is_crowd=True)
        column.update({place: one(place) for place in last})
    for box in column.values():
        group.add(box).column = whole.column
    return column


def _data_column(affine: Node, whole: Box, rows: int) -> Column:
    given = affine.operands[0]
    example = given[(0,) * (given.ndim - 1)]

    def one(place: int) -> Box:
        return Box("data", [], title=f"x{subscript(place + 1)}", number=float(example[place]))

    return _column(Group("inputs"), len(example), rows, one, whole)


def _weights(affine: Node, sources: Column, neurons: Column) -> list[Link]:
    edges = [(affine, position) for position in (0, 1) if affine.inputs[position] is not None]
    return [
        Link(source, neuron, edges)
        if row is None or place is None
        else Link(source, neuron, edges, affine.inputs[1], (row, place))
        for row, neuron in neurons.items()
        for place, source in sources.items()
    ]


def _name(recording: Recording, node: Node, element: tuple[int, ...]) -> str:
    name = recording.name(node)
    if recording.is_named(node):
        return f"{name}{list(element)}"
    stem, sign, run = name.partition("#")
    comma = "," if stem[-1] in subscript("0123456789") else ""  # v₁ and 2 must not make v₁₂
    return f"{stem}{comma}{subscript(element[-1] + 1)}{sign}{run}"
