"""Modules note each call here, so that a picture can fold it into one box."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any, Literal
from weakref import getweakrefs, ref

from ..engine.node import Node, next_serial
from ..engine.support.origin import SEEN_THROUGH

Level = Literal["neuron", "layer", "model"]

_LOOK_BEHIND = 3  # operations
serial_of = attrgetter("serial")


@dataclass(slots=True)
class Description:
    """What a module says of itself."""

    level: Level
    title: str  # its class
    activation: str = ""
    has_plain_neurons: bool = False  # each output is one neuron, which spares the neurons a note each


@dataclass(eq=False, slots=True)
class Call:
    """One call of a module, as far as it is in one graph."""

    level: Level
    title: str
    activation: str
    nodes: Sequence[Node]  # what was made while it ran, oldest first
    outputs: dict[int, Node] = field(default_factory=dict)  # by position. A loss may have left some out.
    given: Sequence[int] = ()  # the serials of the parameters among its arguments
    interval: tuple[int, int] = (0, 0)  # of serials
    layer: Call | None = None  # a neuron's
    position: int = 0  # in that layer


class _Anchor(ref[Node]):
    """A weak reference that has a hash of its own, so that no dict compares two Tensors to find it."""

    __slots__ = ()
    __hash__ = object.__hash__


# A note is (description, first serial, last serial, the outputs' serials, the serials of learned arguments).
_notes: dict[_Anchor, tuple[Description, int, int, list[int], tuple[int, ...]]] = {}
_forget = _notes.pop


def note_call(
    description: Description, since: int, outputs: Sequence[Any], arguments: Sequence[Any] = ()
) -> None:
    """Note a call that began at serial number `since`, and has just returned `outputs`.

    The note holds no node, and goes with the last of its anchors, which are the outputs.
    """
    serials: list[int] = []
    learned: tuple[int, ...] = ()
    for argument in arguments:
        if getattr(argument, "is_parameter", False):
            learned += (argument.serial,)
    note = (description, since, next_serial(), serials, learned)
    for node in outputs:
        serial = node.serial if isinstance(node, Node) else -1
        serials.append(serial)
        if serial > since and node.operation is not None:  # an argument that is handed back is no output
            is_plain = node.origin is None and node.operation not in SEEN_THROUGH
            _notes[_Anchor(node if is_plain else _behind(node, since), _forget)] = note


def _behind(node: Any, since: int) -> Any:
    """A loss may read the logits behind an output and let the output go, so its anchor lies further back."""
    for _ in range(_LOOK_BEHIND):
        source = node.inputs[0]
        if source is None or source.serial < since or source.operation is None:
            break
        node = source
    return node


def calls_among(nodes: Sequence[Node]) -> list[Call]:
    """The calls that made any of `nodes`, which are oldest first. A call comes before those inside it."""
    serials = list(map(serial_of, nodes))
    by_serial = dict(zip(serials, nodes))

    def made(since: int, until: int) -> Sequence[Node]:
        return nodes[bisect_left(serials, since) : bisect_left(serials, until)]

    # Another thread's call may span the same serials, but its anchors are in another graph.
    anchors = [each for each in chain.from_iterable(map(getweakrefs, nodes)) if type(each) is _Anchor]
    ours = {note[1]: note for note in map(_notes.__getitem__, anchors)}
    calls: list[Call] = []
    layers: list[tuple[Call, int, list[int], list[Call]]] = []  # those that have not ended yet
    for description, since, until, outputs, given in map(ours.__getitem__, sorted(ours)):
        found = {at: by_serial[serial] for at, serial in enumerate(outputs) if serial in by_serial}
        found = {at: node for at, node in found.items() if node.serial > since and node.operation}
        activation = description.activation if found else ""  # or else it is not in this graph
        call = Call(
            description.level, description.title, activation, made(since, until), found, given, (since, until)
        )
        calls.append(call)
        layers = [layer for layer in layers if layer[1] > since]
        if description.has_plain_neurons:
            for at, (before, serial) in enumerate(zip([since, *outputs], outputs)):
                if own := made(before + 1, serial + 1):
                    output = {0: found[at]} if at in found else {}
                    interval = before + 1, serial + 1
                    calls.append(Call("neuron", "Neuron", activation, own, output, (), interval, call, at))
        elif call.level == "layer":
            layers.append((call, until, outputs, []))
        elif call.level == "neuron" and layers:
            call.layer, _, places, neurons = layers[-1]
            call.position = places.index(outputs[0]) if outputs[0] in places else len(neurons)
            neurons.append(call)
    return calls


def dropouts(calls: Sequence[Call]) -> set[Node]:
    """What the Dropout layers among these calls left of their inputs."""
    return {node for call in calls if call.title == "Dropout" for node in call.outputs.values()}
