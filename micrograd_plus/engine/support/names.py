"""Finds what the user's own code calls a node, for an error message."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from types import ModuleType
from typing import Any

from ...rules import Recorder

_PACKAGE = __name__.partition(".")[0]
_SEARCH_LIMIT = 100_000  # objects looked at, so that a huge data set in a variable costs little


def describe(node: Any) -> str:
    """Its label, or else the shortest way to it from a variable: `x`, then `xs[0]`, then `model.w[2]`."""
    if node.label:
        return repr(str(node.label))
    pending, seen = list(_variables()), set()
    for name, thing in pending:  # the list grows as we go through it
        if thing is node:
            return repr(name)
        if id(thing) not in seen and len(pending) < _SEARCH_LIMIT:
            seen.add(id(thing))
            pending += islice(_parts(name, thing), 1000)
    return f"a Tensor of shape {node.result.shape}" if hasattr(node, "shape") else f"the Value {node:g}"


def _variables() -> Iterator[tuple[str, Any]]:
    """The name and content of each variable in the code that called into the library, innermost first."""
    frames, frame = [], inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__", "").partition(".")[0] != _PACKAGE:
            frames.append(frame)
            if frame.f_locals is frame.f_globals:
                break  # the top of a script or a notebook cell: further out is only the program that runs it
        frame = frame.f_back
    for scope in [frame.f_locals for frame in frames] + [frame.f_globals for frame in frames[:1]]:
        # Notebooks keep past results as _, _3 and Out.
        yield from ((k, v) for k, v in list(scope.items()) if k[:1].isalpha() and k not in ("In", "Out"))


def _parts(name: str, thing: Any) -> Iterator[tuple[str, Any]]:
    kind = type(thing)  # not isinstance, which would wake lazy proxies
    if issubclass(kind, (list, tuple)):
        yield from ((f"{name}[{position}]", part) for position, part in enumerate(thing))
    elif kind is dict:
        yield from ((f"{name}[{key!r}]", part) for key, part in thing.items() if type(key) in (str, int))
    elif not issubclass(kind, (Recorder, type, ModuleType)):
        with suppress(AttributeError):  # not every object has a __dict__
            attributes = list(object.__getattribute__(thing, "__dict__").items())
            yield from ((f"{name}.{key}", part) for key, part in attributes if str(key)[:1].isalpha())
