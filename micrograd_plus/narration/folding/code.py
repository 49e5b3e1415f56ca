"""Folds a watched graph as its program is written: a box for each statement, and one turn of each loop.

Each box holds an unbroken run of the nodes, so no arrow can lead back into a box that it came from.
"""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ...engine.node import Node
from ...errors import ArgumentError
from ...watching.bundles import Bundle
from ...watching.tree import Span
from ..recording import Recording
from ..text import counted, printable, size
from .caching import once_per_recording
from .modules import is_parameter
from .partition import Partition
from .sources import source_boxes
from .view import Box

HOW_TO_WATCH = "To see it folded as your code is written, compute it inside `with mp.watch():`."
_FEW_BOXES, _MOST_BOXES = 5, 16  # a picture with few has room to open one, up to this many in all
_MOST_OF_THE_WORK = 2 / 3
_INDEX = re.compile(r"\[\d+\]")


def with_operations(recording: Recording, spans: Iterable[Span]) -> list[Span]:
    """A statement that only makes leaves is no step of the computation."""
    return [span for span in spans if recording.count_operations(span)]


def shown_result(recording: Recording, span: Span) -> tuple[str, Bundle | None]:
    """What a span assigned or returned. Of several arrays it is one, whose name comes with it."""
    result = span.result
    if not _gives_several(span) or result not in span.results.values():
        return "", result
    sizes = _gradient_sizes(recording)
    name = max(span.results, key=lambda name: sizes[span.statement, _INDEX.sub("", name)])
    return name, span.results[name]


def _gives_several(span: Span) -> bool:
    """Though only one of them may be in this graph."""
    return len(span.results) > 1 or bool(span.statement and len(span.statement.names) > 1)


@once_per_recording
def _gradient_sizes(recording: Recording) -> dict[tuple[object, str], float]:
    """The largest in all its runs, so that `h, c = step(h, c)` shows the same variable in each turn."""
    sizes: dict[tuple[object, str], float] = {}
    for span in recording.tree.walk():
        for name, bundle in span.results.items() if _gives_several(span) else ():
            key = span.statement, _INDEX.sub("", name)
            own = [size(recording.shown_gradient(x)) for x in bundle.members if not recording.is_constant(x)]
            sizes[key] = max([sizes.get(key, 0.0), *own])
    return sizes


def outcome(recording: Recording, span: Span) -> Bundle:
    """What a span assigned or returned, or failing that, the nodes of it that are used afterwards."""
    if result := shown_result(recording, span)[1]:
        return result
    last_use = _last_uses(recording)
    made = recording.nodes[span.first : span.stop]
    return Bundle.heap([node for node in made if node.operation and last_use[node] >= span.stop])


@once_per_recording
def _last_uses(recording: Recording) -> dict[Node | None, int]:
    uses = {source: at for at, node in enumerate(recording.nodes) for source in node.inputs}
    return uses | {recording.root: len(recording.nodes)}


def find_call(recording: Recording, name: str) -> Span:
    """The largest call of a function or a class, or with "attend#2" the second."""
    if not isinstance(name, str):
        name = getattr(name, "__name__", type(name).__name__)
    wanted, _, position = name.partition("#")
    calls: dict[str, list[Span]] = {}
    for span in with_operations(recording, recording.tree.walk()):
        for known in (
            {span.title, *(span.function.names if span.function else ())} if span.kind == "call" else ()
        ):
            calls.setdefault(known, []).append(span)
    if wanted not in calls:
        nearest = difflib.get_close_matches(wanted, calls, n=5) or sorted(calls)[:8]
        advice = f"There are calls of {', '.join(nearest)}." if nearest else ""
        advice += "" if recording.is_watched else f" {HOW_TO_WATCH}"
        raise ArgumentError(
            f"No call of {printable(wanted)!r} made any of this graph. {advice.strip()}".strip()
        )
    # A class is its calls, if it has any, and otherwise any of its methods.
    found = [span for span in calls[wanted] if span.title == wanted] or calls[wanted]
    if position and not (position.isdecimal() and 1 <= int(position) <= len(found)):
        raise ArgumentError(
            f"This graph has {counted(len(found), 'call')} of {wanted}, so there is no {name}."
        )
    return found[int(position) - 1] if position else max(reversed(found), key=recording.count_operations)


class CodeFolder:
    """`turns` picks the turn of each loop, in the order that the loops begin, counting from 1.

    `opened` is from `worth_opening`.
    """

    def __init__(
        self,
        recording: Recording,
        span: Span,
        turns: Sequence[int],
        to_operations: bool,
        opened: Sequence[object] = (),
    ) -> None:
        self._recording = recording
        self._to_open, self._depth = list(opened), 0
        self._turns = list(turns)
        self.boxes: list[Box] = []
        self._notes: list[str] = []
        self._callers = [span] if span.function else []
        self._entered: list[Span] = []  # every call that has been opened
        self._has_turns = False
        self.span = span
        self._say_inside(span)
        while (only := self._only_child(span)) and (to_operations or only.kind == "call" or only.children):
            span = only  # one box for everything would say nothing
            if span.kind == "call":
                self._callers = [span]
                self._say_inside(span)
        self._add(span, "")
        if self._turns:
            loops = counted(len(turns) - len(self._turns), "loop")
            raise ArgumentError(f"turn picks a turn for each loop, but this picture has {loops} to pick in.")

    def _say_inside(self, span: Span) -> None:
        if span.kind == "call" and span.title != "<module>":  # which is a whole script
            self._notes[:] = [f"Inside one call of {span.title}."]

    def _only_child(self, span: Span) -> Span | None:
        recording = self._recording
        children = with_operations(recording, span.children)
        is_whole = len(children) == 1 and recording.count_operations(
            children[0]
        ) == recording.count_operations(span)
        return children[0] if is_whole and not (span.kind == "loop" and self._turns) else None

    def partition(self) -> Partition:
        boxes = source_boxes(self._recording, self.boxes, self._callers)
        partition = Partition([*boxes, *self.boxes])
        # The other turns read the same weights as the one shown. An arrow from each would bury the picture.
        read = {s for box in self.boxes if box.role != "more" for s in partition.sources[box]}
        read = {source for source in read if source.role in ("input", "parameter")}
        for box in self.boxes:
            if box.role == "more":
                partition.sources[box] = [source for source in partition.sources[box] if source not in read]
        partition.notes += self._notes + ["turn= picks another."] * self._has_turns
        calls = [
            call
            for box in self.boxes
            if box.span
            for call in box.span.children or [box.span]
            if call.kind == "call"
        ]
        if calls:
            largest = inner = max(calls, key=self._recording.count_operations)
            while only := self._only_child(inner):  # a decorator's wrapper only hands on
                largest, inner = only if only.function else largest, only
            partition.notes.append(f'To open a call, draw it with inside="{largest.title}".')
        return partition

    def _add(self, span: Span, where: str) -> None:
        """Boxes for what is inside `span`."""
        children = with_operations(self._recording, span.children)
        self._entered += [span] * bool(span.function)
        if runs := children if span.kind == "loop" else repeats(span, children):
            self._add_one_of(span, runs, where)
        else:
            self._add_all(span.first, span.stop, children, where)

    def _add_all(self, first: int, stop: int, children: Sequence[Span], where: str) -> None:
        for child in children:
            self._add_operations(first, child.first)
            first = child.stop
            if child.kind == "loop":
                self._add(child, where)
            elif len(depths := self._recursion(child)) > 1:
                self._add_recursion(child, depths)
            elif _identity(child) in self._to_open:
                self._open(child, where)
            else:
                self._add_box(child, where)
        self._add_operations(first, stop)

    def _recursion(self, span: Span) -> list[Span]:
        """If it only calls the function that it is in, which calls itself once each time: those calls."""
        caller = next((call for call in reversed(self._entered) if span.stop <= call.stop), None)
        depths: list[Span] = []
        found = [span] if span.kind == "call" else span.children
        while caller and len(found := [call for call in found if _identity(call) == _identity(caller)]) == 1:
            depths += found
            statements = with_operations(self._recording, found[0].children)
            found = [call for each in statements for call in with_operations(self._recording, each.children)]
        count = self._recording.count_operations
        return depths if depths and not found and count(depths[0]) == count(span) else []

    def _add_recursion(self, span: Span, depths: Sequence[Span]) -> None:
        """It is a loop in all but name, so it gets a bar for each call."""
        nodes = self._recording.nodes
        own = [nodes[a.first : b.first] + nodes[b.stop : a.stop] for a, b in pairwise(depths)]
        own.append(nodes[depths[-1].first : depths[-1].stop])
        runs = [run for each in own if (run := [node for node in each if node.operation])]
        box = Box("more", self._owned(span.first, span.stop), title=counted(len(depths), "deeper call"))
        box.code = span.statement.text if span.statement else span.title
        box.runs = sorted(runs, key=lambda run: run[0].serial)
        self.boxes.append(box)
        self._notes.append(f'To see a deeper call, draw it with inside="{depths[0].title}#3".')

    def _open(self, span: Span, where: str) -> None:
        self._to_open.remove(_identity(span))
        if span.statement and not self._depth:
            self._notes.append(f"“{printable(' '.join(span.statement.text.split()), 60)}” is opened.")
        callers = self._callers[:]
        self._depth += 1
        self._add(span, where)
        self._depth -= 1
        self._callers = callers  # the picture is still that of the outer code, and uses its names

    def _add_one_of(self, span: Span, runs: Sequence[Span], where: str) -> None:
        noun = runs[0].kind
        if span.kind == "loop" and not self._turns and self._are_different_modules(runs):
            for run in runs:
                self._add(run, f"turn {run.number:,}")
            return
        shown = self._chosen(runs, span)
        at = runs.index(shown)
        place = f"{noun} {shown.number or at + 1:,} of {runs[-1].number or len(runs):,}"
        what = span.title if span.kind == "loop" else shown.title
        if len(runs) > 1:
            self._notes.append(f"Of “{printable(what, 60)}”, {place} is shown.")
            where, self._has_turns = place, True
        start, stop = shown.first if at else span.first, runs[at + 1].first if runs[at + 1 :] else span.stop
        self._add_rest(span.first, start, runs[:at], f"earlier {noun}", what)
        if noun == "turn":
            self._add_all(start, stop, with_operations(self._recording, shown.children), where)
        else:
            self._callers.append(shown)
            self._add_operations(start, shown.first)
            self._add(shown, where)
            self._add_operations(shown.stop, stop)
        self._add_rest(stop, span.stop, runs[at + 1 :], f"later {noun}", what)

    def _are_different_modules(self, turns: Sequence[Span]) -> bool:
        """`for layer in layers: x = layer(x)` is no repeat, but a row of different things."""
        bodies = [with_operations(self._recording, turn.children) for turn in turns]
        owners = [
            owner_of(body[0].children[0]) if len(body) == 1 and body[0].children else 0 for body in bodies
        ]
        return all(owners) and len(set(owners)) == len(owners) > 1

    def _chosen(self, runs: Sequence[Span], span: Span) -> Span:
        """By default the last of those that do the most."""
        if not self._turns or (len(runs) == 1 and span is not self.span):
            return max(reversed(runs), key=lambda run: len(run.children))
        wanted = self._turns.pop(0)
        numbered = {run.number or at: run for at, run in enumerate(runs, 1)}
        if wanted not in numbered:
            raise ArgumentError(
                f"Turn {wanted} of `{printable(span.title, 60)}` made none of this graph. "
                f"The first that did is {min(numbered):,}, and the last {max(numbered):,}."
            )
        return numbered[wanted]

    def _add_rest(self, first: int, stop: int, runs: Sequence[Span], noun: str, what: str) -> None:
        if runs:
            box = Box("more", self._owned(first, stop), title=counted(len(runs), noun), code=what)
            box.runs = [list(self._results_in(run)) for run in runs]
            self.boxes.append(box)

    def _results_in(self, run: Span) -> Iterator[Node]:
        for span in with_operations(self._recording, run.children) if run.kind == "turn" else [run]:
            yield from outcome(self._recording, span).members

    def _add_box(self, span: Span, where: str) -> None:
        recording, statement = self._recording, span.statement
        bundle = outcome(recording, span)
        role = "call" if span.kind == "call" or span.children else "statement"
        box = Box(role, self._owned(span.first, span.stop), title=span.title, span=span)  # type: ignore[arg-type]
        box.show(bundle)
        if statement:
            box.code = statement.value
            if not statement.targets and (home := recording.names.home.get(bundle.members[0])):
                box.title = home[0].partition("#")[0]  # what the caller calls it
            if name := shown_result(recording, span)[0]:
                where = ", ".join(filter(None, [where, f"shows {name}"]))
            where = ", ".join(filter(None, [f"line {statement.line}", where]))
        elif span.module:
            box.code = span.module.activation
        else:
            box.code = recording.names.objects.get(owner_of(span), "")
        box.subtitle = where
        self.boxes.append(box)

    def _owned(self, first: int, stop: int) -> list[Node]:
        """A leaf with a name gets a box of its own, wherever it was made."""
        home = self._recording.names.home
        return [node for node in self._recording.nodes[first:stop] if node.operation or node not in home]

    def _add_operations(self, first: int, stop: int) -> None:
        nodes = self._recording.nodes[first:stop]
        self.boxes += [Box("operation", [node], (node,)) for node in nodes if node.operation]


def worth_opening(recording: Recording, span: Span) -> list[object]:
    """`loss = cost(model(x))` in two boxes teaches nothing. Open the largest until the stages show."""
    opened: list[object] = []
    worthwhile = 0
    boxes = CodeFolder(recording, span, (), True).boxes
    while True:
        work = {box.span: recording.count_operations(box.span) for box in boxes if box.span}
        largest = max(work, key=work.__getitem__, default=None)
        if largest is None or len(work) >= _FEW_BOXES or _identity(largest) in opened:
            break
        has_parts = bool(with_operations(recording, largest.children))
        if not has_parts or work[largest] < _MOST_OF_THE_WORK * sum(work.values()):
            break
        opened.append(_identity(largest))
        before, boxes = boxes, CodeFolder(recording, span, (), True, opened).boxes
        if len(boxes) > _MOST_BOXES:
            break
        if _stages(boxes) > _stages(before):  # one box for another shows no more
            worthwhile = len(opened)
    return opened[:worthwhile]


def _stages(boxes: Sequence[Box]) -> int:
    return sum(2 if box.runs else box.span is not None for box in boxes)


def _identity(span: Span) -> object:
    """The same in every turn of a loop."""
    return span.statement or (span.title, owner_of(span))


def hide_inputs(partition: Partition) -> None:
    """Put each input that only statements read into the first of them."""
    users = partition.users()
    hidden = {
        box for box in partition.boxes if box.is_leaf and all(user.span or user.runs for user in users[box])
    }
    for box in partition.boxes:
        if box in hidden:
            users[box][0].nodes += box.nodes
    partition.boxes = [box for box in partition.boxes if box not in hidden]
    partition.sources = {
        box: [s for s in partition.sources[box] if s not in hidden] for box in partition.boxes
    }
    if hidden:
        partition.notes.append("Inputs and weights have no boxes here; explain(...).outline() lists them.")


def owner_of(call: Span) -> int:
    """What tells one object's calls from another's: for one of our modules, its first parameter."""
    if call.function or not call.module:
        return call.function.owner if call.function else 0
    return next((id(x) for node in call.module.nodes for x in node.inputs if is_parameter(x)), 0)


def repeats(span: Span, calls: Sequence[Span]) -> list[Span]:
    """A statement that makes the same calls again and again, as `map(model, X)` does, is a loop too.

    This gives the calls. Where several alternate, as in [cost(model(x)) for x in X], it gives the rounds.
    """
    if span.statement is None or len(calls) <= max(1, span.statement.calls):
        return []
    kinds = list(map(_identity, calls))
    length = len(set(kinds))
    if kinds != kinds[:length] * max(2, len(calls) // length) or not (
        calls[0].function or owner_of(calls[0])
    ):
        return []
    if length == 1:
        return list(calls)
    rounds = [list(calls[at : at + length]) for at in range(0, len(calls), length)]
    title = ", ".join(call.title for call in rounds[0])
    return [Span("turn", title, each[0].first, each[-1].stop, each) for each in rounds]
