"""The tree of calls and statements, and the lists of nodes that have one name.

A page gets shared, so it holds only the statements that made nodes of this graph.
"""

from collections.abc import Iterator
from typing import Any

from ...narration.folding.code import repeats, shown_result, with_operations
from ...narration.recording import Recording
from ...watching.bundles import Bundle
from ...watching.source import Statement
from ...watching.tree import Span
from .packing import differences
from .replay import Replay

_FEW_REPEATS = 6  # stand side by side. Any more are shown as a loop.


def program(replay: Replay) -> dict[str, Any]:
    recording = replay.recording
    statements: dict[Statement, int] = {}

    def cells(bundle: Bundle) -> dict[str, Any]:
        nodes = (-1 if node is None else replay.index[node] for node in bundle.nodes)
        return {"shape": bundle.shape, "shows": differences(nodes)}

    def written(span: Span, children: list[Span]) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "kind": span.kind,
            "title": span.title,
            "first": span.first,
            "stop": span.stop,
        }
        if span.number:
            fields["number"] = span.number
        if span.statement:
            fields["statement"] = statements.setdefault(span.statement, len(statements))
        name, result = shown_result(recording, span)
        if result:
            fields["result"] = cells(result)
        if name:
            fields["shown"] = name
        return {**fields, "childCount": len(children)}

    return {
        "spans": [
            written(*each) for each in _walk(recording)
        ],  # flat, since a recursive program nests deeply
        "statements": [
            {name: getattr(each, name) for name in ("file", "function", "line", "depth", "text", "value")}
            for each in statements
        ],
        "bundles": [{"name": name, **cells(bundle)} for name, bundle in recording.names.bundles.items()],
    }


def _walk(recording: Recording) -> Iterator[tuple[Span, list[Span]]]:
    """Each span with its children. A statement's repeated calls become a loop, whose turn can be picked."""
    waiting = [recording.tree]
    while waiting:
        span = waiting.pop()
        children = span.children
        runs = repeats(span, with_operations(recording, children)) if span.kind == "statement" else []
        if len(runs) > _FEW_REPEATS:
            stops = [*(run.first for run in runs[1:]), runs[-1].stop]
            turns = [
                Span(
                    "turn",
                    f"turn {at}",
                    run.first,
                    stop,
                    run.children if run.kind == "turn" else [run],
                    number=at,
                )
                for at, (run, stop) in enumerate(zip(runs, stops), 1)
            ]
            children = [Span("loop", runs[0].title, runs[0].first, stops[-1], turns, span.statement)]
        yield span, children
        waiting += reversed(children)
