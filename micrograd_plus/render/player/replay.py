"""Writes a pass on the tape, forward and backward, so that the page can run it on other numbers.

Each node gets a symbol as its twin. The rules run on the twins, edge by edge as they ran in the recording,
and write themselves down as they go. What only Python can compute goes down as constants.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...engine import Edge
from ...engine.node import Node
from ...engine.support.closures import Closure
from ...narration.recording import Recording
from ...narration.text import printable
from ...rules import OPERATIONS, Operand, Operation
from .switches import switches_in
from .tape import Symbol, Tape

MAX_OPERANDS = 50_000  # JavaScript limits the arguments of a call
_SMALL_ARRAY = 256  # A larger gradient shows only as text until it is complete.


class EdgeRows(NamedTuple):
    local: int  # for arrays, the text of the rule
    contribution: int
    total: int


class Replay:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.tape = Tape()
        self.index = {node: at for at, node in enumerate(recording.nodes)}
        self.has_arrays = any(type(node.result) is not float for node in recording.nodes)
        self.opaque = {node: reason for node in recording.operations if (reason := self._obstacle(node))}
        self.why_not_live = self._why_not_live()
        self.locks = feeding(recording, self.opaque)  # each node that must keep its number, and why
        self.switches = {} if self.why_not_live else switches_in(recording, self.locks, self.tape)
        self._twins: dict[Node, Symbol] = {}
        self._calls: dict[Node, tuple[Operation, list[Operand]]] = {}
        self._record_forward()
        self.backward_start = len(self.tape.rows)
        # A computed row, so that the page blanks it, and all that follows, when the forward pass fails.
        self.seed = (
            Symbol(self.tape, self.tape.cell(recording.seed))
            if np.ndim(recording.seed)
            else self.tape.call("identity", recording.seed)
        )
        self.edges = list(self._record_backward())

    def value(self, node: Node) -> int:
        return self._twins[node].row

    def _why_not_live(self) -> str:
        """The reason that this pass can have no sliders, or "" if it can."""
        recording = self.recording
        if self.has_arrays:
            return (
                "This graph holds Tensors, and the page recomputes only single numbers. Build it from Values."
            )
        if any(len(node.inputs) > MAX_OPERANDS for node in self.opaque):
            return (
                f"One operation here has over {MAX_OPERANDS:,} operands, which is more than the page takes."
            )
        if any(recording.breaks_chain_rule(edge) for edge in recording.edges if edge.node in self.opaque):
            return (
                "One of your operations does not follow the chain rule, so only Python can run it backward."
            )
        if recording.reported:
            return "Your engine's gradients are not those of the chain rule, so only it can compute them."
        if recording.seed != 1:
            return (
                "This pass starts from a gradient that you gave, so it depends on a graph that is not here."
            )
        return ""

    def _obstacle(self, node: Node) -> str:
        """Why the page cannot compute this operation afresh, or "" if it can."""
        operation = node.operation
        assert operation
        if OPERATIONS.get(operation.name) is not operation:
            kind = "a _backward closure" if isinstance(operation, Closure) else "an operation of your own"
            return f"{printable(operation.name)}, {kind}, which only Python can run"
        if (
            not all(map(_is_float, (node.result, *node.operands)))
            or not operation.on_floats
            or len(node.inputs) > MAX_OPERANDS
        ):
            return f"{operation.name}, which works on too many numbers at once"
        for source, operand in zip(node.inputs, node.operands):
            if source is not None and operand != self.recording.value(source):
                return f"{self.recording.name(node)}, which read it before or after an edit of its .data"
        return ""

    def _record_forward(self) -> None:
        tape, twins = self.tape, self._twins
        for node in self.recording.nodes:
            if node.operation is None or node in self.opaque:
                twins[node] = Symbol(tape, tape.cell(self.recording.value(node)))
                continue
            arguments = [
                x if source is None else twins[source] for source, x in zip(node.inputs, node.operands)
            ]
            if switch := self.switches.get(node):
                self._calls[node] = switch.operation, arguments[:1]
                twins[node] = switch.apply(arguments[0])
            else:
                self._calls[node] = node.operation, arguments
                twins[node] = tape.call(node.operation.name, *arguments)

    def _record_backward(self) -> Iterator[EdgeRows]:
        tape, recording = self.tape, self.recording
        gradients = {recording.root: self.seed}
        step = recording.seed_index
        # Grouped by id, since == between Tensors compares their numbers.
        for _, group in groupby(recording.edges, key=lambda edge: id(edge.node)):
            edges = list(group)
            for edge, local, share in self._shares(edges, gradients[edges[0].node], step + 1):
                step += 1
                source, contribution = edge.source, tape.row_of(share)
                if type(source.result) is not float:
                    total = self._array_total(edge)
                elif source in gradients:
                    total = tape.call("add", gradients[source], share)
                else:
                    total = Symbol(tape, contribution)
                gradients[source] = total
                yield EdgeRows(tape.row_of(local), contribution, total.row)

    def _shares(
        self, edges: Sequence[Edge], upstream: Symbol, step: int
    ) -> Iterator[tuple[Edge, Operand, Operand]]:
        """One node's edges, each with its local derivative and its contribution."""
        node = edges[0].node
        if node in self._calls:
            operation, arguments = self._calls[node]
            out, wanted = self._twins[node], {edge.position for edge in edges}
            # A local derivative is the share that an input would get of a gradient of 1.
            slopes = dict(operation.shares(1.0, out, arguments, wanted))
            shares = dict(operation.shares(upstream, out, arguments, wanted))
            for edge in edges:
                yield edge, slopes[edge.position], shares[edge.position]
            return
        for told, edge in zip(self.recording.steps[step : step + len(edges)], edges):
            local = told.local if told.is_scalar else Symbol(self.tape, self.tape.text(told.rule))
            yield edge, local, told.contribution if self.why_not_live else upstream * local

    def _array_total(self, edge: Edge) -> Symbol:
        is_kept = (
            edge is self.recording.edges_into[edge.source][-1] or edge.source.result.size <= _SMALL_ARRAY
        )
        return Symbol(self.tape, (self.tape.cell if is_kept else self.tape.constant)(edge.total))


def _is_float(x: Any) -> bool:
    """Whether it is no array, or else an array of one number of the kind that the page computes with."""
    return not isinstance(x, (np.ndarray, np.generic)) or (x.ndim == 0 and x.dtype == float)


def feeding(recording: Recording, reasons: dict[Node, str]) -> dict[Node, str]:
    """These nodes and all that they were computed from, each with the reason of a node that it feeds."""
    found = dict(reasons)
    for node in reversed(recording.nodes) if reasons else ():
        if node in found:
            for source in node.inputs:
                if source is not None:
                    found.setdefault(source, found[node])
    return found
