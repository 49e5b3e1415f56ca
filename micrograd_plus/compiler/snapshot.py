"""Keeps what a function's surroundings hold, to tell cheaply whether they have changed since."""

from contextvars import Context
from operator import eq
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from ..engine.support.mode import tracer

Kind = Literal["variable", "container", "array", "other"]

# A node that has been replaced is a change, even if its numbers are equal. In this context, == says so.
_BY_IDENTITY = Context()
_BY_IDENTITY.run(tracer.set, SimpleNamespace(compare=lambda *_: False))


class Place(NamedTuple):
    name: str  # for messages
    source: str  # Python that reads it
    kind: Kind


class Snapshot:
    def __init__(self, places: list[Place], objects: dict[str, Any]) -> None:
        self._places, self._objects = places, objects
        # One expression reads them all, so that a step pays some 30 ns for each.
        self._read = eval(f"lambda: ({''.join(f'{place.source}, ' for place in places)})", objects)
        self._by_identity = _BY_IDENTITY.copy().run
        self._before = tuple(map(_kept, places, self._read()))

    def unchanged(self) -> bool:
        try:
            return self._by_identity(eq, self._before, self._read())  # type: ignore[no-any-return]
        except Exception:  # as when an array was replaced, or a variable deleted
            return False

    def changes(self) -> list[tuple[Place, Any]]:
        """Each place that has changed, with what it holds now."""
        if self.unchanged():
            return []
        found = []
        for place, before in zip(self._places, self._before):
            now = None
            try:
                now = eval(place.source, self._objects)
                if self._by_identity(eq, (before,), (now,)):  # in a tuple, a thing equals itself
                    continue
            except Exception:
                pass
            found.append((place, now))
        return found

    def put_back(self) -> None:
        before = dict(zip(self._places, self._before))
        for place, now in self.changes():
            if place.kind == "variable":
                exec(f"{place.source} = before", self._objects, {"before": before[place]})
            elif place.kind == "array":
                now[...] = np.frombuffer(before[place], now.dtype).reshape(now.shape)
            elif place.kind == "container":
                now.clear()
                (now.update if hasattr(now, "update") else now.extend)(before[place])


def _kept(place: Place, thing: Any) -> Any:
    if place.kind == "array":
        return bytearray(thing.data)  # which compares itself with an array's memory, with no copy
    return thing.copy() if place.kind == "container" else thing
