"""Lets pickle and deepcopy handle a graph of any depth.

Both follow references by recursion. So the first node that they meet hands them all its ancestors, oldest
first; each of those then refers only to nodes that are already done.
"""

from __future__ import annotations

import threading
import weakref
from typing import TYPE_CHECKING, Any

from ..backward import ordered

if TYPE_CHECKING:
    from ..node import Node

_FIELDS = ("operation", "inputs", "operands", "result", "_data", "_grad")
_CACHES = ("_prev", "_editable", "private_grad")  # a copy makes its own
_this_thread = threading.local()


class _Run:
    """The nodes met in one call of pickle or deepcopy, whose memo keeps this alive for just that long."""

    def __init__(self) -> None:
        self.listed: set[Node] = set()
        self.done: set[Node] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


def reduce(node: Node) -> tuple[Any, ...]:
    run = _this_thread.run() if hasattr(_this_thread, "run") else None
    if run is None or node in run.done:  # no run asks for the same node twice
        run = _Run()
        _this_thread.run = weakref.ref(run)
    ancestors = [] if node in run.listed else ordered(node, skip=run.listed)[:-1]
    run.listed.update(ancestors, [node])
    run.done.add(node)
    node.current()  # takes in edits made through .data
    fields = [getattr(node, field) for field in _FIELDS]
    extras = {key: extra for key, extra in vars(node).items() if key not in _CACHES}
    return _blank, (type(node),), (run, ancestors, fields, extras or None)


def restore(node: Node, state: tuple[Any, ...]) -> None:
    _, _, fields, extras = state
    node.begin_as_leaf(None)  # which gives it the next serial number
    for field, content in zip(_FIELDS, fields):
        setattr(node, field, content)
    if extras:
        vars(node).update(extras)


def _blank(kind: type[Node]) -> Node:
    return object.__new__(kind)
