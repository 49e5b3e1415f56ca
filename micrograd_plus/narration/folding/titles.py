"""What each box is called."""

import re

import numpy as np

from ...engine.node import Node
from ...rules import products
from ..formulas import Gap
from ..recording import Recording
from ..text import SMALL_ARRAY, counted, shape, show
from .modules import Calls, parameters_of
from .view import Box, View

_LONGEST_SUM = 44  # characters
_RUN_NUMBER = re.compile(r"#\d+$")


def name_module(box: Box, calls: Calls) -> None:
    """Title the box of a layer or a model."""
    assert box.call
    count = sum(getattr(leaf.result, "size", 1) for leaf in parameters_of([box]))
    if box.role == "model":
        box.title = box.call.title
    else:  # with no parameters, it may be just the softmax that follows a layer's neurons
        box.title = calls.heading(box.call) if count else box.call.activation or box.call.title
    box.subtitle = counted(count, "parameter") if count else ""


def name(box: Box, recording: Recording) -> None:
    """Name the node that a box shows, so that the formulas of later boxes can be followed."""
    if box.span or box.bundle or (box.is_leaf and box.title):
        return
    if len(box.shows) != 1 or box.element is not None:
        box.title = box.title or ", ".join(map(recording.name, box.shows))
        return
    (node,) = box.shows
    own = recording.name(node)
    if box.role == "operation":
        box.title = f"{own} = {recording.formula(node)}"
        if node.operation is products.weighted_sum and len(box.title) > _LONGEST_SUM:
            box.title = f"{own} = weighted sum of {len(node.inputs) // 2:,}"
    elif box.role == "sum":
        box.title = f"{own} = {_written_out(box, recording) or box.title}"
    elif box.title:
        box.subtitle = " · ".join(filter(None, [box.subtitle, f"gives {own}"]))
    else:
        box.title = own
        if box.call and not box.group:  # a neuron on its own has no heading to tell its kind
            box.subtitle = " · ".join(filter(None, [box.call.title, box.call.activation]))


def _written_out(total: Box, recording: Recording) -> str:
    """A short sum as one formula, such as w · x + u · h + b. "" for a long one."""
    texts: dict[Node | None, str] = {}

    def inlined(piece: str | Gap, node: Node) -> str | Gap:
        if isinstance(piece, str) or node.inputs[piece.key] not in texts:
            return piece
        text = texts[node.inputs[piece.key]]
        return f"({text})" if piece.is_tight and text.startswith("−") else text

    for node in sorted(total.nodes, key=lambda node: node.serial):
        formula = tuple(inlined(piece, node) for piece in recording.formulas(node).forward())
        texts[node] = recording.spell(formula, node).removeprefix("0 + ")
        if len(texts[node]) > _LONGEST_SUM:
            return ""
    return texts[node]


def constant_notes(view: View, recording: Recording) -> list[str]:
    """A large constant has a name in the formulas but no box, so say what it is."""
    operations = [box.nodes[0] for box in view.boxes if box.role == "operation"]
    operands = [x for node in operations for source, x in zip(node.inputs, node.operands) if source is None]
    arrays = {recording.names.of_constant(x): x for x in operands if isinstance(x, np.ndarray)}
    named = [
        f"{name} = {show(x)}" if x.size <= SMALL_ARRAY else f"{name}, shape {shape(x.shape)}"
        for name, x in arrays.items()
        if name in recording.names.constants
    ]
    return [f"Constants: {'; '.join(named[:6])}{'; …' * (len(named) > 6)}."] if named else []


def drop_run_number(view: View, recording: Recording) -> None:
    """Where all boxes belong to one run of a network, a₁#7 can be plain a₁."""
    shown = [node for box in view.boxes for node in box.shows if not recording.is_named(node)]
    numbered = {own: found[0] for own in map(recording.name, shown) if (found := _RUN_NUMBER.search(own))}
    if len(set(numbered.values())) == 1:
        pattern = re.compile("|".join(map(re.escape, numbered)))
        for box in view.boxes:
            box.title, box.subtitle = (
                pattern.sub(lambda found: _RUN_NUMBER.sub("", found[0]), text)
                for text in (box.title, box.subtitle)
            )
