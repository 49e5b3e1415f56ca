"""What `watch` has noted. It holds serial numbers and no nodes, so it keeps no graph alive."""

import gc
import threading
from bisect import bisect_left
from typing import Any, NamedTuple, TypeAlias

from ..engine.node import Node
from .bundles import Snapshot
from .foreign import births, is_foreign, serial_at_birth
from .source import Statement
from .variables import Reach

# For each loop round a statement: its header, the serial at which it began, and which turn it is on.
Turns: TypeAlias = tuple[tuple[Statement, int, int] | None, ...]
Results: TypeAlias = tuple[
    tuple[str, Snapshot], ...
]  # for each target and then what is returned, after its name

_FEW = 50_000  # notes: too few to be worth clearing out


class Function(NamedTuple):
    name: str
    kind: str  # the class of `self`, or ""
    owner: int  # the id of `self`, or 0
    arguments: tuple[tuple[str, int], ...]  # each that holds nodes, with the key of the first
    receiver: str = ""  # what the method calls `self`

    @property
    def title(self) -> str:
        if self.kind and self.name in ("__call__", "forward"):
            return self.kind
        return f"{self.kind}.{self.name}".removeprefix(".")

    @property
    def names(self) -> set[str]:
        """All that a user might call it."""
        return {self.name, self.kind, f"{self.kind}.{self.name}"} if self.kind else {self.name}


# (first serial, last serial, thread, what ran, in which turns, what it gave). Plain tuples are quickest.
Note: TypeAlias = tuple[int, int, int, Statement | Function | Reach, Turns, Results]

notes: list[Note] = []
_limit = _FEW
_clearing = threading.Lock()


def add(note: Note, weight: int = 0) -> None:
    """`weight` is how many ordinary notes would take the same room, beyond the one."""
    global _limit
    notes.append(note)
    _limit -= weight
    if len(notes) > _limit:
        clear_out()


def clear_out() -> None:
    """Drop the notes whose nodes have all gone. Only the garbage collector knows which those are."""
    global _limit
    with _clearing:
        count = len(notes)  # other threads may add more meanwhile
        things: list[Any] = gc.get_objects()
        kinds = {kind for kind in set(map(type, things)) if issubclass(kind, Node)}
        alive = [getattr(thing, "serial", -1) for thing in things if type(thing) in kinds]
        if births:
            born = [thing for thing in things if id(thing) in births and is_foreign(thing)]
            kept = {id(thing): births[id(thing)] for thing in born if serial_at_birth(thing)}
            births.clear()
            births.update(kept)
            alive += [serial for serial, _ in kept.values()]
        alive.sort()
        notes[:count] = [n for n in notes[:count] if bisect_left(alive, n[0]) < bisect_left(alive, n[1])]
        _limit = 2 * len(notes) + max(_FEW, len(things) // 8)
