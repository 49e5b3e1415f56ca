"""The watched program as indented text: each statement once, with its repeats, shape and gradient size."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import prod

from ..watching.bundles import Bundle
from ..watching.tree import Span
from .folding.code import HOW_TO_WATCH, outcome, owner_of, with_operations
from .folding.sources import common_path
from .recording import Recording
from .text import counted, number, printable, shape, size

_LEAST_CODE = 24  # characters
_MOST_INPUTS = 16
_Row = tuple[str, ...]


def outline(recording: Recording, width: int) -> str:
    rows: list[_Row] = [("", "runs", "shape", "operations", "max |grad|")]
    rows += [("Given", "", "", "", ""), *_given(recording)]
    if program := list(_Program(recording).rows([recording.tree], 1)):
        rows += [("Computed", "", "", "", ""), *program]
    widths = [max(map(len, column)) for column in zip(*rows)]
    widths[0] = min(widths[0], max(_LEAST_CODE, width - sum(widths[1:]) - 2 * len(widths[1:])))
    lines = [
        "  ".join([_cut(code, widths[0]).ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for code, *rest in rows
    ]
    if recording.reported:
        first = max(recording.reported, key=lambda node: node.serial)
        lines.append(
            f"These are your engine's gradients. At {counted(len(recording.reported), 'node')}, first at "
            f"{recording.name(first)}, the chain rule gives another from its local derivatives."
        )
    return "\n".join(lines if recording.is_watched else [*lines, HOW_TO_WATCH])


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _given(recording: Recording) -> Iterator[_Row]:
    homes = dict(recording.names.home[leaf] for leaf in recording.leaves if leaf in recording.names.home)
    families: dict[str, list[str]] = {}
    for name in homes:
        families.setdefault(recording.names.stem(name), []).append(name)
    found: list[tuple[str, Bundle]] = []
    for names in families.values():
        if len(names) > _MOST_INPUTS or (len(names) > 1 and "#" in names[0]):
            nodes = [node for name in names for node in homes[name].members]
            found.append((common_path(names), Bundle.heap(nodes)))
        else:
            found += [(name, homes[name]) for name in names]
    for name, bundle in found[: 2 * _MOST_INPUTS]:
        yield f"  {name}", "", _shape([bundle]), "", _largest(recording, [bundle])
    if rest := len(found[2 * _MOST_INPUTS :]):
        yield f"  … and {rest:,} more", "", "", "", ""


class _Program:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._runs: dict[object, list[Span]] = {}
        self._repeats: Counter[object] = Counter()  # the most times that each ran in one call of its function
        outermost: dict[object, tuple[Span, Counter[object]]] = {}  # a recursion counts as one call
        for span in with_operations(recording, recording.tree.walk()):
            self._runs.setdefault(span.statement, []).append(span)
            if span.kind in ("program", "call"):
                if span.title not in outermost or span.first >= outermost[span.title][0].stop:
                    outermost[span.title] = span, Counter()
                counts = outermost[span.title][1]
                counts.update(each.statement for each in _body(span))
                self._repeats |= counts
        self._told: set[object] = set()

    def rows(self, parents: Sequence[Span], depth: int) -> Iterator[_Row]:
        alike: dict[object, list[Span]] = {}
        for parent in parents:
            owner = 0  # a layer with no weights is known by the one before it
            for span in with_operations(self._recording, parent.children):
                if span.module and span.module.level != "neuron":
                    owner = owner_of(span) or owner
                key = span.statement or ("" if span.kind == "turn" else (span.title, owner))
                alike.setdefault(key, []).append(span)
        groups = [spans for key, spans in alike.items() if key not in self._told]
        if all(spans[0].statement for spans in groups):  # an `if` may skip one at first
            groups.sort(key=lambda spans: spans[0].statement.line)  # type: ignore[union-attr]
        self._told.update(
            spans[0].statement for spans in groups
        )  # now, or a recursion would tell them deeper
        for spans in groups:
            first, repeats = spans[0], -(-len(spans) // len(parents))
            title = ""
            if first.statement:
                title, spans = first.statement.text, self._runs[first.statement]
                turns = max(len(run.children) for run in spans)
                repeats = turns if first.kind == "loop" else self._repeats[first.statement]
            elif first.module:
                title = " · ".join(filter(None, [first.title, first.module.activation]))
            elif first.function and repeats > 1:
                title = first.title
            if title:
                yield self._row(title, depth, repeats, spans)
            yield from self.rows(spans, depth + bool(title))

    def _row(self, code: str, depth: int, repeats: int, runs: Sequence[Span]) -> _Row:
        recording = self._recording
        text = printable(" ".join(code.split()), 1000)
        results = [] if runs[0].kind == "loop" else [outcome(recording, run) for run in runs]
        how_often = f"×{repeats:,}"
        if (
            runs[0].kind == "loop" and repeats == len(runs) == 1
        ):  # a training loop's other turns made other graphs
            how_often = runs[-1].children[0].title
        operations = f"{max(map(recording.count_operations, runs)):,}"
        return "  " * depth + text, how_often, _shape(results), operations, _largest(recording, results)


def _body(span: Span) -> Iterator[Span]:
    """The statements of one call, in loops or not."""
    for child in span.children:
        yield from _body(child) if child.kind in ("loop", "turn") else [child]


def _shape(results: Sequence[Bundle]) -> str:
    if not results:
        return ""
    largest = max(results, key=lambda bundle: prod(bundle.array_shape))
    varies = any(bundle.array_shape != largest.array_shape for bundle in results)
    sizes = largest.array_shape
    return "up to " * varies + (counted(prod(sizes), "number") if largest.is_heap else shape(sizes))


def _largest(recording: Recording, results: Iterable[Bundle]) -> str:
    nodes = [node for bundle in results for node in bundle.members]
    sizes = [size(recording.shown_gradient(node)) for node in nodes if not recording.is_constant(node)]
    return number(max(sizes)) if sizes else "constant" * bool(nodes)
