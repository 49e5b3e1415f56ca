"""Writes a scalar pass on the tape, forward and backward, so that the page can run it on other numbers.

Each node gets a symbol as its twin. The engine's own sweep then runs over the twins, and the rules write
themselves down as they go.
"""

from functools import partial
from typing import NamedTuple

from ...engine import Value, edges
from ...engine.node import Node
from ...engine.support.closures import Closure
from ...engine.support.operands import as_nodes
from ...narration.folding.modules import calls_in
from ...narration.recording import Recording
from ...narration.text import printable
from ...rules import OPERATIONS, Operand, Operation, no_slope
from .rows import Element, Rows
from .switches import ACTIVATIONS, Switch, is_activation, neuron_of
from .tape import Symbol

MAX_EDGES = 150_000
MAX_OPERANDS = 50_000  # JavaScript limits the arguments of a call
MAX_ACTIVATIONS = 4_000  # a switch costs about 30 rows for each use


class EdgeRows(NamedTuple):
    upstream: int
    local: int
    contribution: int
    before: int
    total: int


def why_not_live(recording: Recording) -> str:
    """The reason that this pass can have no sliders, or "" if it can."""
    if not all(isinstance(node, Value) for node in recording.nodes):
        return "This graph holds Tensors, and the page recomputes only single numbers. Build it from Values."
    if len(recording.edges) > MAX_EDGES:
        return (
            f"This graph has {len(recording.edges):,} edges, and the page recomputes at most {MAX_EDGES:,}."
        )
    if any(len(node.inputs) > MAX_OPERANDS for node in recording.operations):
        return f"One operation here has over {MAX_OPERANDS:,} operands, which is more than the page takes."
    if any(map(recording.breaks_chain_rule, recording.edges)):
        return "One of your operations does not follow the chain rule, so only Python can run it backward."
    if recording.seed != 1:
        return "This pass starts from a gradient that you gave, so it depends on a graph that is not here."
    return ""


class Replay(Rows):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._opaque = {node: reason for node in recording.operations if (reason := self._obstacle(node))}
        self.locks = feeding(recording, self._opaque)  # each node that must keep its number, and why
        self.switches: dict[Node, Switch] = {}
        self._twins: dict[Node, Symbol] = {}
        self._record_forward()
        self.backward_start = len(self.tape.rows)
        # A computed row, so that the page blanks it, and all that follows, when the forward pass fails.
        self._seed = self.tape.call("identity", (1.0,))
        self._gradients: dict[Node, int] = {self._twins[recording.root]: self._seed.row}
        self._edges: list[EdgeRows] = []
        self._record_backward()

    def value(self, node: Node, element: Element = None) -> int:
        return self._twins[node].row

    def recomputes(self, node: Node) -> bool:
        return node not in self._opaque

    def gradient(self, node: Node, element: Element = None) -> int:
        return self._gradients.get(self._twins[node], self.tape.constant(0.0))

    def of_step(self, index: int, role: str) -> int:
        if index == self.recording.seed_index:
            return self._seed.row
        row: int = getattr(self._edges[index - self.recording.seed_index - 1], role)
        return row

    def _obstacle(self, node: Node) -> str:
        """Why the page cannot compute this operation afresh, or "" if it can."""
        operation = node.operation
        assert operation
        if OPERATIONS.get(operation.name) is not operation:
            kind = "a _backward closure" if isinstance(operation, Closure) else "an operation of your own"
            return f"{printable(operation.name)}, {kind}, which only Python can run"
        for source, operand in zip(node.inputs, node.operands):
            if source is not None and operand != self.recording.value(source):
                return f"{self.recording.name(node)}, which read it before or after an edit of its .data"
        return ""

    def _switchable(self) -> set[Node]:
        activations = [node for node in self.recording.operations if is_activation(node)]
        # In a network, the relu of a hinge loss is no neuron's activation.
        returned = calls_in(self.recording).returned
        activations = [node for node in activations if node in returned] or activations
        if len(activations) > MAX_ACTIVATIONS:
            return set()
        locked = {neuron_of(node) for node in activations if node in self.locks}
        return {node for node in activations if neuron_of(node) not in locked}

    def _record_forward(self) -> None:
        tape, twins = self.tape, self._twins
        switchable = self._switchable()
        by_neuron: dict[tuple[object, ...], Switch] = {}
        for node in self.recording.nodes:
            operation = node.operation
            arguments = tuple(
                [x if source is None else twins[source] for source, x in zip(node.inputs, node.operands)]
            )
            if operation is None or node in self._opaque:
                twin = Symbol(tape, tape.cell(self.recording.value(node)))
                operation = operation and _measured(node)
            elif node in switchable:
                key = (neuron_of(node), operation, node.operands[1:])
                if key not in by_neuron:
                    choice = tape.cell(list(ACTIVATIONS).index(operation.name))
                    by_neuron[key] = Switch(node, Symbol(tape, choice))
                switch = self.switches[node] = by_neuron[key]
                operation, arguments = switch.operation, arguments[:1]
                twin = switch.apply(*arguments)
            else:
                twin = tape.call(operation.name, arguments)
            twin.stand_for(operation, arguments)
            twin._requires_grad = node._requires_grad
            twins[node] = twin

    def _record_backward(self) -> None:
        row_of, zero = self.tape.row_of, self.tape.constant(0.0)
        node: Node | None = None
        slopes: dict[int, Operand] = {}
        for edge in edges(list(self._twins.values()), self._seed, on_nodes=True):
            if edge.node is not node:
                node = edge.node
                slopes = _local_slopes(node)
            total = row_of(edge.total)
            before = self._gradients.get(edge.source, zero)
            self._gradients[edge.source] = total
            local = row_of(slopes[edge.position])
            self._edges.append(
                EdgeRows(row_of(edge.upstream), local, row_of(edge.contribution), before, total)
            )


def feeding(recording: Recording, reasons: dict[Node, str]) -> dict[Node, str]:
    """These nodes and all that they were computed from, each with the reason of a node that it feeds."""
    found = dict(reasons)
    for node in reversed(recording.nodes) if reasons else ():
        if node in found:
            for source in node.inputs:
                if source is not None:
                    found.setdefault(source, found[node])
    return found


def _local_slopes(node: Node, on_nodes: bool = True) -> dict[int, Operand]:
    """A local derivative is the share that an input would get of a gradient of 1."""
    assert node.operation
    out, operands = as_nodes(node) if on_nodes else (node.result, node.operands)
    wanted = {position for position, source in enumerate(node.inputs) if source is not None}
    return dict(node.operation.shares(1.0, out, operands, wanted))


def _measured(node: Node) -> Operation:
    """Stands in for an operation whose inputs are locked: its slopes stay, though its gradient may change."""
    slopes = _local_slopes(node, on_nodes=False)
    rules = [partial(_times, slopes[at]) if at in slopes else no_slope for at in range(len(node.inputs))]
    return Operation("measured", None, None, *rules, listed=False)


def _times(slope: float, grad: Operand, *_: Operand) -> Operand:
    return grad * slope
