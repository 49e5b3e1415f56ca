"""The variables, containers and arrays that a function can reach, and what they held when it was traced."""

import gc
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from operator import is_
from types import CellType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from .allowed import ATOMS

MISSING = object()
_MANY = 200  # from here on, NumPy compares things by their addresses sooner than `is` does
_END = (MISSING,)  # of one container, so that moving an item to the next is a change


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
        self._variables: list[Variable] = []
        self._contents: list[tuple[Any, list[Any], Source, Callable[[], Any]]] = []
        self._arrays: list[tuple[Any, bytes, Source]] = []
        # The same again, laid out so that `unchanged` runs little Python. The garbage collector can list what
        # any number of lists, cells and functions hold, in one call.
        self._holders: list[Any] = []
        self._readers: list[Any] = []
        self._views: list[Any] = []
        self._empty: list[Any] = []

    def add_variable(self, variable: Variable) -> None:
        self._variables.append(variable)
        holder = variable.read.args[0]
        if type(holder) in (CellType, FunctionType):
            self._holders += holder, _END
        else:
            self._readers.append(variable.read)

    def add_container(self, container: Any, source: Source, is_ours: bool = False) -> None:
        """`is_ours` is for the attributes of one of our own objects, which renames none."""
        is_dict = isinstance(container, dict)
        undo = partial(_refill, container, dict(container) if is_dict else [*container])
        views = [container, container.values()] if is_dict else [container]
        self._contents += [(view, list(view), source, undo) for view in views]
        # In early releases of Python 3.13, an object's __dict__ does not show the collector what it holds.
        if type(container) is list or (is_ours and gc.get_referents(container)):
            self._holders += container, _END
        else:
            self._views += views

    def add_names(self, attributes: Any, source: Source) -> None:
        """Which attributes an object has, whatever they hold."""
        names = list(attributes)
        self._contents.append((attributes, names, source, partial(_keep_only, attributes, names)))
        (self._views if names else self._empty).append(attributes)

    def add_array(self, array: Any, source: Source) -> None:
        self._arrays.append((array, array.tobytes(), source))

    def seal(self) -> float:
        """Note what is held now. Return about how many µs `unchanged` takes."""
        self._keep(self._now())
        size = sum(len(kept) + 1000 for _, kept, _ in self._arrays)
        return 0.015 * len(self._flat) + 0.05 * len(self._views + self._readers) + size / 8000

    def _now(self) -> list[Any]:
        found = gc.get_referents(*self._holders)
        for read in self._readers:
            found.append(read())
        for view in self._views:
            found += *view, _END
        return found

    def _keep(self, found: list[Any]) -> None:
        self._flat, self._addresses = found, len(found) > _MANY and _addresses(found)

    def unchanged(self) -> bool:
        try:
            now = self._now()
        except IndexError:
            return False
        is_same = _addresses(now) == self._addresses if self._addresses else all(map(is_, now, self._flat))
        if not is_same or len(now) != len(self._flat) or any(self._empty):
            if any(self.changes()):
                return False
            self._keep(now)  # only an equal number has taken another's place
        for array, kept, _ in self._arrays:  # noqa: SIM110
            if array.tobytes() != kept:
                return False
        return True

    def changes(self) -> Iterator[tuple[Source, Callable[[], Any]]]:
        """What has changed, each with a function that would put it back."""
        for view, kept, source, undo in self._contents:
            if len(view) != len(kept) or not all(map(_same, view, kept)):
                yield source, undo
        for read, write, before, source in self._variables:
            try:
                now = read()
            except (ValueError, IndexError):
                now = MISSING
            if not _same(now, before):
                yield source, partial(write, before)
        for array, data, source in self._arrays:
            if array.tobytes() != data:
                yield source, partial(np.copyto, array, np.frombuffer(data, array.dtype).reshape(array.shape))


def _addresses(things: list[Any]) -> bytes:
    return np.fromiter(things, object, len(things)).tobytes()


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and type(a) in ATOMS and repr(a) == repr(b))


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, np.ndarray):
        container[:] = contents
    else:
        container.clear()
        (container.extend if isinstance(container, (list, deque)) else container.update)(contents)


def _keep_only(attributes: Any, names: list[str]) -> None:
    if isinstance(attributes, dict):
        for name in attributes.keys() - names:
            del attributes[name]
