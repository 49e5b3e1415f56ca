"""The variables, containers and arrays that a function can reach, and what they held when it was traced."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .allowed import ATOMS

MISSING = object()
_MANY = 700  # things; more are compared all at once, by their addresses


class Source(NamedTuple):
    """How the function gets at something: its name, and the line most likely to change it."""

    name: str
    where: str


class Variable(NamedTuple):
    read: partial[Any]
    write: Callable[[Any], Any]
    before: Any
    source: Source


def entry(holder: Any, key: Any, source: Source) -> Variable:
    read = partial(holder.get, key, MISSING) if isinstance(holder, dict) else partial(holder.__getitem__, key)
    return Variable(
        read, lambda x: holder.pop(key) if x is MISSING else holder.__setitem__(key, x), read(), source
    )


def attribute(holder: Any, name: str, source: Source) -> Variable:
    is_class = isinstance(holder, type)
    read = partial(vars(holder).get, name, MISSING) if is_class else partial(getattr, holder, name, MISSING)
    return Variable(
        read, lambda x: delattr(holder, name) if x is MISSING else setattr(holder, name, x), read(), source
    )


class State:
    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self._contents: list[tuple[Any, list[Any], Source, Callable[[], Any]]] = []
        self._layouts: list[tuple[Any, Any, Any, Source]] = []
        self._arrays: list[tuple[Any, bytes, Source, Any]] = []

    def add_container(self, container: Any, source: Source, is_ours: bool = False) -> None:
        """`is_ours` is for the attributes of one of our own objects, which renames none."""
        is_dict = isinstance(container, dict)
        undo = partial(_refill, container, dict(container) if is_dict else [*container])
        for view in [container.values(), container][: 2 - is_ours] if is_dict else [container]:
            self._contents.append((view, list(view), source, undo))

    def add_names(self, attributes: Any, source: Source) -> None:
        """Which attributes an object has, whatever they hold."""
        names = list(attributes)
        self._contents.append((attributes, names, source, partial(_keep_only, attributes, names)))

    def add_layout(self, array: Any, source: Source) -> None:
        self._layouts.append((array, array.shape, array.dtype, source))

    def add_array(self, array: Any, source: Source) -> None:
        """Objects in it are compared by their addresses, which the copy keeps from being used again."""
        self._arrays.append((array, array.tobytes(), source, array.copy()))

    def seal(self) -> float:
        """Note what is held now. Return about how many µs `unchanged` takes."""
        self._reads = [variable.read for variable in self.variables]
        self._views = [view for view, *_ in self._contents]
        self._scope: dict[str, Any] = {}
        count = len(self._now())
        self._is_same = self._written_out() if count < _MANY else self._has_same_addresses
        self._keep()
        size = sum(array.nbytes + 1000 for array, *_ in self._arrays)
        return 0.015 * count + 0.05 * len(self._views + self._reads) + size / 8000

    def _now(self) -> list[Any]:
        found = [read() for read in self._reads]
        for view in self._views:
            found.extend(view)
            found.append(MISSING)  # so that moving an item to the next container is a change
        return found

    def _keep(self) -> None:
        self._kept = self._now()
        self._addresses = np.fromiter(self._kept, object).tobytes()
        if self._scope:
            self._scope.update({f"kept{at}": thing for at, thing in enumerate(self._kept)})

    def _has_same_addresses(self) -> bool:
        now = self._now()
        return np.fromiter(now, object, len(now)).tobytes() == self._addresses

    def _written_out(self) -> Any:
        """A test of each thing in turn with no loop, which is several times quicker for a few."""
        self._scope = {f"source{at}": source for at, source in enumerate(self._reads + self._views)}
        tests, lines = [f"source{at}() is kept{at}" for at in range(len(self._reads))], []
        start = len(tests)
        for number, view in enumerate(self._views, start):
            places = range(start, start + len(view))
            lines.append(f"[{', '.join(f'x{at}' for at in places)}] = source{number}")
            tests += [f"x{at} is kept{at}" for at in places]
            start = places.stop + 1
        exec("\n ".join(["def is_same():", *lines, f"return {' and '.join(tests) or True}"]), self._scope)
        return self._scope["is_same"]

    def unchanged(self) -> bool:
        try:
            if not self._is_same():
                if any(self.changes()):
                    return False
                self._keep()  # only an equal number has taken another's place
        except (IndexError, ValueError):  # a container has another length
            return False
        for array, shape, dtype, _ in self._layouts:
            if array.shape != shape or array.dtype != dtype:
                return False
        for array, kept, _, _ in self._arrays:  # noqa: SIM110
            if array.tobytes() != kept:
                return False
        return True

    def changes(self) -> Iterator[tuple[Source, Callable[[], Any]]]:
        """What has changed, each with a function that would put it back."""
        for view, kept, source, undo in self._contents:
            if len(view) != len(kept) or not all(map(_same, view, kept)):
                yield source, undo
        for read, write, before, source in self.variables:
            try:
                now = read()
            except (ValueError, IndexError):
                now = MISSING
            if not _same(now, before):
                yield source, partial(write, before)
        for array, shape, dtype, source in self._layouts:
            for name, before in ("dtype", dtype), ("shape", shape):
                if getattr(array, name) != before:
                    yield source, partial(setattr, array, name, before)
        for array, data, source, copy in self._arrays:
            if array.tobytes() != data:
                yield source, partial(np.copyto, array, copy)


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and type(a) in ATOMS and repr(a) == repr(b))


def _refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.extend if isinstance(container, (list, deque)) else container.update)(contents)


def _keep_only(attributes: Any, names: list[str]) -> None:
    if isinstance(attributes, dict):
        for name in attributes.keys() - names:
            del attributes[name]
