"""Finds a node from what a user typed: its name, or any expression that reaches it, such as `W2[3][4]`."""

import ast
import difflib
from contextlib import suppress
from typing import Any

import numpy as np

from ..engine import Node
from ..errors import ArgumentError
from ..watching.bundles import Bundle, is_row
from ..watching.variables import callers, follow, spelled, variables
from .recording import Recording
from .text import printable, shape

Element = tuple[int, ...] | None  # which number of a Tensor


def find(recording: Recording, text: str) -> tuple[Node, Element]:
    by_name = {name: node for node, name in recording.names.of.items()}
    if text in by_name:
        return by_name[text], None
    for path, indices in _readings(text):
        thing = by_name.get(path, recording.names.ways.get(path) or recording.names.bundles.get(path))
        if isinstance(thing, Bundle) and len(indices) >= len(thing.shape):
            axes = len(thing.shape)
            place = _checked(text, path, indices[:axes], thing.shape)
            thing, indices = (
                thing.nodes[int(np.ravel_multi_index(place, thing.shape)) if axes else 0],
                indices[axes:],
            )
        if thing is None:
            with suppress(LookupError, SyntaxError):
                reached = follow(ast.parse(path, mode="eval").body, [variables(callers())])[1]
                thing = recording.own(reached) if not indices or not is_row(reached) else None
        if isinstance(thing, Node):
            return thing, _checked(text, path, indices, np.shape(thing.result)) or None if indices else None
        if isinstance(thing, Bundle):
            raise ArgumentError(
                f"{printable(path)} is a list of shape {shape(thing.shape)}, and why() is about one node. "
                f"Ask for one, such as {printable(path)}{next(thing.places())[0]}."
            )
    known = [
        *recording.names.bundles,
        *(name for name, node in by_name.items() if node in recording.names.home),
    ]
    nearest = difflib.get_close_matches(text, known[:5000], n=5) or (known or list(by_name))[:5]
    raise ArgumentError(f"No node here is called {text!r}. There are names such as {', '.join(nearest)}.")


def _readings(text: str) -> list[tuple[str, tuple[int, ...]]]:
    """Each way to split it into a path and the whole numbers that index it: W[3][4] is also W at (3, 4)."""
    try:
        path = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError):  # as with the names that we give, such as W⁽²⁾
        name, bracket, rest = text.strip().rpartition("[")
        inner = _readings(f"x[{rest}") if bracket and not name.isidentifier() else []
        return (
            [(stem, (*before, *inner[-1][1])) for stem, before in _readings(name) if inner[1:]]
            if inner
            else [(text.strip(), ())]
        )
    found: list[tuple[str, tuple[int, ...]]] = [(spelled(path), ())]
    while isinstance(path, ast.Subscript):
        try:
            index: Any = ast.literal_eval(path.slice)
        except ValueError:
            break
        index = index if type(index) is tuple else (index,)
        if any(type(at) is not int for at in index):
            break
        path = path.value
        found.append((spelled(path), index + found[-1][1]))
    return found


def _checked(text: str, path: str, indices: tuple[int, ...], sizes: tuple[int, ...]) -> tuple[int, ...]:
    if len(indices) != len(sizes) or not all(-size <= at < size for at, size in zip(indices, sizes)):
        raise ArgumentError(
            f"{printable(text)} is not one number of {printable(path)}, whose shape is {shape(sizes)}."
        )
    return tuple(at % size for at, size in zip(indices, sizes))
