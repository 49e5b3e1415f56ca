"""The statements, loops and calls that made one graph, nested as they ran."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..engine.node import Node
from . import log
from .bundles import Bundle, bundles, flattened
from .calls import Call, serial_of
from .log import Function, Note, Turns
from .source import Statement
from .variables import Reach


@dataclass(eq=False, slots=True)
class Span:
    """Something that ran, and made `nodes[first:stop]`. Those in none of its children are its own."""

    kind: Literal["program", "statement", "loop", "turn", "call"]
    title: str
    first: int
    stop: int
    children: list[Span] = field(default_factory=list)
    statement: Statement | None = None  # of a loop, its header
    results: dict[str, Bundle] = field(default_factory=dict)  # by variable. What is returned is under "".
    number: int = 0  # of a turn, from 1
    function: Function | None = None  # of a call of the user's code
    module: Call | None = None  # of a call of one of our modules

    @property
    def result(self) -> Bundle | None:
        """What it assigned or returned. Several numbers make a vector; of several arrays, the first."""
        found = list(self.results.values())
        if len(found) > 1 and not any(each.shape or hasattr(each.nodes[0], "shape") for each in found):
            return Bundle((len(found),), [each.nodes[0] for each in found])
        is_uneven = len(found) > 1 and self.statement is not None and len(self.statement.targets) == 1
        return found[0] if found and not is_uneven else None

    def statements_at(self, index: int) -> list[Span]:
        """The statements inside it that were running when `nodes[index]` was made, outermost first."""
        found, span = [], self
        while at := bisect_right(span.children, index, key=lambda child: child.first):
            span = span.children[at - 1]
            if span.stop <= index:
                break
            found += [span] * (span.kind == "statement")
        return found

    def walk(self) -> Iterator[Span]:
        """Itself and all inside it, in the order that they began."""
        waiting = [self]
        while waiting:
            yield (span := waiting.pop())
            waiting += reversed(span.children)


class Tree:
    """`by_key` finds a node from its key in a snapshot."""

    def __init__(self, nodes: Sequence[Node], calls: Sequence[Call], by_key: Mapping[Any, Node]) -> None:
        self._serials, self._by_key = list(map(serial_of, nodes)), by_key
        self.root = Span("program", "program", 0, len(nodes))
        self.reaches: list[Reach] = []  # the variables of each `watch` block, as it ended
        timed = [*self._noted(), *map(self._of_module, calls)]
        timed.sort(key=lambda entry: entry[:2])
        self._turns = {span: turns for _, _, span, turns in timed if turns}
        stack = [self.root]
        for _, _, span, _ in timed:
            while span.first >= stack[-1].stop:
                stack.pop()
            if span.stop <= stack[-1].stop:  # only what two threads noted can overlap
                stack[-1].children.append(span)
                stack.append(span)
        for span in list(self.root.walk()):
            _merge_with_forward(span)
            span.children = self._in_loops(span.children, 0)

    def _range(self, since: int, until: int) -> tuple[int, int]:
        return bisect_left(self._serials, since), bisect_left(self._serials, until)

    def _noted(self) -> Iterator[tuple[int, int, Span, Turns]]:
        oldest, newest = self._serials[0], self._serials[-1]
        notes = {
            (note[0], type(note[3])): note for note in log.notes[:] if note[1] > oldest and note[0] < newest
        }
        parts = [part for note in notes.values() for part in _apart(note)]
        spans = [(note, span) for note in parts if (span := self._span(note))]
        # Another thread's statements may span the same serials, but they assign none of these nodes.
        threads = {note[2] for note, span in spans if span.results} or {note[2] for note, _ in spans}
        return ((note[0], -note[1], span, note[4]) for note, span in spans if note[2] in threads)

    def _span(self, note: Note) -> Span | None:
        since, until, _, what, _, results = note
        first, stop = self._range(since, until)
        if first == stop:
            return None
        if isinstance(what, Reach):
            self.reaches.append(what)
            return None
        found = {
            name: bundle
            for variable, taken in results
            for name, bundle in bundles(variable, taken, self._by_key)
            if any(since <= node.serial < until for node in bundle.members)
        }
        if isinstance(what, Function):
            return Span("call", what.title, first, stop, results=found, function=what)
        return Span("statement", what.title, first, stop, statement=what, results=found)

    def _of_module(self, call: Call) -> tuple[int, int, Span, Turns]:
        since, until = call.interval
        span = Span("call", call.title, *self._range(since, until), module=call)
        if outputs := call.outputs:
            places = range(max(outputs) + 1)
            span.results[""] = Bundle((len(places),) * (len(places) > 1), list(map(outputs.get, places)))
        return since, -until, span, ()

    def _in_loops(self, spans: list[Span], depth: int) -> list[Span]:
        """Gather the statements that ran in a loop into its turns."""
        grouped: list[Span] = []
        began = None
        for span in spans:
            turns = [turn for turn in self._turns.get(span, ()) if turn]
            if turns and turns[-1][0] is span.statement and turns[-1][2] == 1:
                turns.pop()  # what the loop runs over is worked out before its first turn
            if len(turns) <= depth:
                grouped.append(span)
                began = None
                continue
            header, since, number = turns[depth]
            if since != began:
                grouped.append(Span("loop", header.text.removesuffix(":"), span.first, 0, statement=header))
            loop, began = grouped[-1], since
            if not loop.children or loop.children[-1].number != number:
                loop.children.append(Span("turn", f"turn {number}", span.first, 0, number=number))
            loop.children[-1].children.append(span)
            loop.stop = loop.children[-1].stop = span.stop
        for turn in [turn for span in grouped if span.kind == "loop" for turn in span.children]:
            turn.children = self._in_loops(turn.children, depth + 1)
        return grouped


def _apart(note: Note) -> Iterator[Note]:
    """Of `a = ...; b = ...`, each statement ends with the newest node that it assigned."""
    since, until, thread, what, turns, results = note
    if isinstance(what, Statement) and what.is_divisible:
        *firsts, what = what.parts
        for part in firsts:
            own, results = results[: len(part.targets)], results[len(part.targets) :]
            keys = [key for _, taken in own for key in flattened(taken)[1] if key and since <= key < until]
            if keys:
                yield since, max(keys) + 1, thread, part, turns, own
                since = max(keys) + 1
    yield since, until, thread, what, turns, results


def _merge_with_forward(span: Span) -> None:
    """The call of a user's Module is noted twice: by the module, and as a call of its `forward`."""
    inner = span.children[0] if span.module and len(span.children) == 1 else None
    if inner and inner.function and "forward" in inner.function.names:
        span.function, span.children = inner.function, inner.children
        span.results = inner.results or span.results
