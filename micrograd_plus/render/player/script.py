"""The narration for the page. Nodes that do the same thing share their sentences, with gaps to fill.

A piece of a sentence is text, {"name": slot}, or a number: {"role": ...} for one of the step's own,
{"value": slot}, or {"row": ...}. A slot is the position of one of the node's inputs, OWN or CONSTANT.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import Any

from ...engine import Edge, Value
from ...engine.node import Node
from ...narration import quiz
from ...narration.formulas import Gap, enclosed, is_short, with_names
from ...narration.recording import Recording
from ...narration.remarks import on_edge, on_operation
from ...narration.steps import Number, Step
from ...narration.text import constant, plain
from ...rules import pointwise, shape_of
from .replay import Replay
from .switches import choices

OWN, CONSTANT = -1, -2

# Their sentences only repeat a constant. So do those of x ** c, unless they work out c − 1.
_ARITHMETIC = (pointwise.add, pointwise.subtract, pointwise.multiply, pointwise.divide)
_DISTINCT = 4  # characters. A shorter constant could be mistaken for another part of its sentence.
_ALL_ALIKE = str.maketrans("123456789₁₂₃₄₅₆₇₈₉", "000000000₀₀₀₀₀₀₀₀₀")


def script(replay: Replay) -> dict[str, Any]:
    recording = replay.recording
    forms = {node: _form(recording.name(node).translate(_ALL_ALIKE)) for node in recording.nodes}
    numbers: dict[Hashable, int] = {}
    writers: list[_Writer] = []
    kinds, constants = {}, {}
    for index, node in enumerate(recording.operations):
        key, free = (_key_on_arrays if node in replay.opaque else _key)(replay, node, forms)
        if node is recording.root:
            key = node.serial
        if type(free) is float:
            constants[replay.index[node]] = [constant(free), replay.tape.constant(free)]
        elif free is not None:
            constants[replay.index[node]] = [recording.name_of_constant(free)]
        kinds[node] = numbers.setdefault(key, len(writers))
        if kinds[node] == len(writers):
            writers.append(_Writer(replay, node, free is not None, index))
    notes = {
        index: note
        for index, node in enumerate(recording.operations)
        if (note := on_operation(recording, node))
    }
    for index, edge in enumerate(recording.edges, recording.seed_index + 1):
        writer = writers[kinds[edge.node]]
        if edge.position not in writer.kind["backward"]:
            writer.add_edge(edge, index)
        if note := on_edge(recording, edge):
            notes[index] = note
    seed = recording.steps[recording.seed_index].pieces
    return {
        "kinds": [writer.kind for writer in writers],
        "kindOf": list(kinds.values()),
        "constants": constants,
        "seed": [piece if isinstance(piece, str) else {"role": "total"} for piece in seed],
        "notes": notes,
    }


@cache
def _form(name: str) -> tuple[bool, ...]:
    """Where a name needs brackets. That is all that the wording asks of it."""
    gaps = [Gap(0, is_alone=False, is_tight=True, is_base=is_base) for is_base in (False, True)]
    return enclosed(name) == name, *[with_names((gap,), lambda _: name) == name for gap in gaps]


def _key(replay: Replay, node: Node, forms: dict[Node, Any]) -> tuple[Hashable, float | None]:
    """What nodes with the same sentences have in common, and a constant in which they may differ."""
    inputs = node.inputs
    parts: list[Any] = [
        plain(x) if source is None else forms[source] for source, x in zip(inputs, node.operands)
    ]
    free = None
    is_long_power = node.operation is pointwise.power and inputs[1] is None and not is_short(parts[1] - 1)
    if is_long_power or (node.operation in _ARITHMETIC and (inputs[0] is None or inputs[1] is None)):
        at = int(inputs[1] is None)
        text = constant(parts[at])
        if len(text) >= _DISTINCT and text not in replay.recording.target:
            free = parts[at]
            parts[at] = (re.sub(r"[\d.]", "", text), quiz.read_number(text) == free)
    return (node.operation, forms[node], node in replay.switches, *parts, *_repeats(node)), free


def _key_on_arrays(replay: Replay, node: Node, forms: dict[Node, Any]) -> tuple[Hashable, Any]:
    """The same for a node that the page cannot compute. Here the constant is an array."""
    recording = replay.recording
    formulas = recording.formulas(node)
    arrays = [x for source, x in zip(node.inputs, node.operands) if source is None and shape_of(x)]
    if formulas.is_scalar or len(arrays) > 1:
        return node.serial, None
    parts = [(forms[x], len(recording.edges_into.get(x, ())) == 1) for x in node.inputs if x is not None]
    names = [_form(recording.name_of_constant(x).translate(_ALL_ALIKE)) for x in arrays]
    return (formulas, forms[node], *parts, *names, *_repeats(node)), arrays[0] if arrays else None


def _repeats(node: Node) -> list[int]:
    firsts: dict[Node | None, int] = {}
    return [firsts.setdefault(source, at) for at, source in enumerate(node.inputs)]


def _slots_of(node: Node) -> dict[Node | None, int]:
    return {source: at for at, source in reversed(list(enumerate(node.inputs)))} | {node: OWN}


class _Marked(Recording):
    """The same recording, with a mark in each name so that it can be found again in a sentence."""

    __slots__ = ("is_free", "issued", "slots")

    def __init__(self, recording: Recording, slots: dict[Node | None, int], is_free: bool) -> None:
        self.__dict__ = recording.__dict__
        self.slots, self.is_free = slots, is_free
        self.issued: dict[str, str] = {}

    def name(self, node: Node) -> str:
        return self._marked(super().name(node), self.slots.get(node))

    def name_of_constant(self, array: Any) -> str:
        name = super().name_of_constant(array)
        return self._marked(name, CONSTANT) if self.is_free else name

    def _marked(self, name: str, slot: int | None) -> str:
        mark = f"ǁ{slot}ǁ".replace("-", "_")  # ǁ is a letter, so the name keeps its form
        marked = name[0] + mark + name[1:]
        self.issued[marked] = f"\0{slot}\0"
        return marked


class _Writer:
    """Writes the sentences of one kind of node, from the first node of that kind to need each."""

    def __init__(self, replay: Replay, node: Node, is_free: bool, index: int) -> None:
        assert node.operation
        self._replay, self._is_free = replay, is_free
        self._node, self._slots = node, _slots_of(node)
        self._variants = list(self._other_activations()) if node in replay.switches else []
        self.kind: dict[str, Any] = {
            "operation": node.operation.name,
            "forward": self._with_variants(index, 0),
            "backward": {},
        }

    def add_edge(self, edge: Edge, index: int) -> None:
        if edge.node is not self._node:
            self._node, self._slots = edge.node, _slots_of(edge.node)
        self.kind["backward"][edge.position] = self._with_variants(index, -1)

    def _with_variants(self, index: int, in_variant: int) -> list[dict[str, Any]]:
        marked = [_Marked(each, _slots_of(each.operations[0]), False) for each in self._variants]
        steps = [each.steps[in_variant] for each in marked]
        own = _Marked(self._replay.recording, self._slots, self._is_free)
        return list(map(self._wording, steps or [own.steps[index]]))

    def _other_activations(self) -> Iterator[Recording]:
        """For each activation, a tiny pass with the same names. Only its words are used."""
        recording, node = self._replay.recording, self._node
        assert node.inputs[0] is not None
        for operation, settings in choices(node):
            x = Value(1.0)
            out = operation(x, *settings)
            root = out if node is recording.root else -out
            names = {x: recording.name(node.inputs[0]), out: recording.name(node), root: recording.target}
            yield Recording(root, names)

    def _wording(self, step: Step) -> dict[str, Any]:
        recording, node = step.recording, step.node
        assert isinstance(recording, _Marked)
        is_opaque = node in self._replay.opaque
        free = node.operands[node.inputs[1] is None] if self._is_free and not is_opaque else None

        def text(words: str) -> list[Any]:
            for marked, gap in recording.issued.items() if "ǁ" in words else ():
                words = words.replace(marked, gap)
            parts = words.split("\0")
            if free is not None:
                parts[::2] = [part.replace(constant(float(free)), f"\0{CONSTANT}\0") for part in parts[::2]]
                parts = "\0".join(parts).split("\0")
            return [{"name": int(part)} if at % 2 else part for at, part in enumerate(parts) if part]

        def figure(piece: Number) -> dict[str, Any]:
            marks = {"tight": 1} if piece.tight else {}
            marks |= {"isBase": 1} if piece.is_base else {}
            if piece.role != "value":
                return {"role": piece.role, **marks}
            if piece.node is node or (piece.node is not None and not is_opaque):
                return {"value": recording.slots[piece.node], **marks}
            if free is not None:
                return {"value": CONSTANT, **marks}
            return {"row": self._replay.tape.constant(piece.value), **marks}

        def pieces(clause: Sequence[str | Number]) -> list[Any]:
            return [each for p in clause for each in (text(p) if isinstance(p, str) else [figure(p)])]

        def asking(asked: quiz.Question) -> dict[str, Any]:
            # The page cannot work an opaque operation out, but nor can its numbers change.
            known = {"digits": asked.digits} if is_opaque and asked.role != "total" else {}
            return {
                "role": asked.role,
                "wording": list(map(pieces, asked.wording)),
                "constants": pieces(asked.constants),
                "hint": text(asked.hint),
                **known,
            }

        words = {
            "clauses": list(map(pieces, step.clauses)),
            "questions": list(map(asking, quiz.questions(step))),
        }
        if step.phase == "forward":
            words["formula"] = text(recording.formula(node))
        return words
