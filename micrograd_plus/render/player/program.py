"""The tree of calls and statements, and the lists of nodes that have one name.

A page gets shared, so it holds only the statements that made nodes of this graph.
"""

from typing import Any

from ...watching.bundles import Bundle
from ...watching.source import Statement
from ...watching.tree import Span
from .packing import differences
from .replay import Replay


def program(replay: Replay) -> dict[str, Any]:
    recording = replay.recording
    statements: dict[Statement, int] = {}

    def cells(bundle: Bundle) -> dict[str, Any]:
        nodes = (-1 if node is None else replay.index[node] for node in bundle.nodes)
        return {"shape": bundle.shape, "shows": differences(nodes)}

    def written(span: Span) -> dict[str, Any]:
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
        if result := span.result:
            fields["result"] = cells(result)
        return {**fields, "childCount": len(span.children)}

    return {
        "spans": list(map(written, recording.tree.walk())),  # flat, since a recursive program nests deeply
        "statements": [
            {name: getattr(each, name) for name in ("file", "function", "line", "depth", "text", "value")}
            for each in statements
        ],
        "bundles": [{"name": name, **cells(bundle)} for name, bundle in recording.names.bundles.items()],
    }
