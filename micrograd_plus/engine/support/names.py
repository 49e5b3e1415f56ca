"""Finds what the user's own code calls a node, by looking through the variables on the call stack."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

from ...rules import Recorder

_PACKAGE = __name__.partition(".")[0]
_SEARCH_LIMIT = 20_000  # objects looked at, so that a huge data set in a variable costs nothing


def variable_names(nodes: Iterable[Any], depth: int = 1) -> dict[Any, str]:
    """Name each node that the caller can reach in `depth` hops: `x`, then `xs[0]`, then `model.w[2]`.

    The shortest way wins, and among equals the innermost function's first variable.
    """
    wanted = set(nodes)
    names: dict[Any, str] = {}
    level = list(variables())
    opened: set[int] = set()
    for hop in range(depth + 1):
        if hop:
            inside = (part for name, thing in level for part in _parts(name, thing, opened))
            level = list(islice(inside, _SEARCH_LIMIT))
        for name, thing in level:
            if issubclass(type(thing), Recorder) and thing in wanted:
                names.setdefault(thing, name)
        if len(names) == len(wanted):
            break
    return names


def describe(node: Any) -> str:
    """A node's name for an error message."""
    name = str(node.label) or variable_names([node], depth=8).get(node)
    if name:
        return repr(name)
    return f"a Tensor of shape {node.result.shape}" if hasattr(node, "shape") else f"the Value {node:g}"


def variables() -> Iterator[tuple[str, Any]]:
    """The name and content of each variable in the code that called into the library, innermost first."""
    frames: list[FrameType] = []
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__", "").partition(".")[0] != _PACKAGE:
            frames.append(frame)
            if frame.f_locals is frame.f_globals:
                break  # the top of a script or a notebook cell: further out is only the program that runs it
        frame = frame.f_back
    for scope in [frame.f_locals for frame in frames] + [frame.f_globals for frame in frames[:1]]:
        # Notebooks keep past results as _, _3 and Out.
        yield from ((k, v) for k, v in list(scope.items()) if k[:1].isalpha() and k not in ("In", "Out"))


def _parts(name: str, thing: Any, opened: set[int]) -> Iterator[tuple[str, Any]]:
    kind = type(thing)  # not isinstance, which would wake lazy proxies
    if id(thing) in opened or issubclass(kind, (Recorder, type, ModuleType)):
        return
    opened.add(id(thing))
    if issubclass(kind, (list, tuple)):
        yield from ((f"{name}[{position}]", part) for position, part in enumerate(thing[:1000]))
    elif kind is dict:
        entries = islice(thing.items(), 1000)
        yield from ((f"{name}[{key!r}]", part) for key, part in entries if type(key) in (str, int))
    else:
        with suppress(AttributeError):  # not every object has a __dict__
            attributes = list(object.__getattribute__(thing, "__dict__").items())
            yield from ((f"{name}.{key}", part) for key, part in attributes if str(key)[:1].isalpha())
