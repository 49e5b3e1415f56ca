"""Nested lists, tuples and dicts of arrays, as in the parameters of a model written as one function."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any

from ...errors import ShapeError
from ..support.convert import PLAIN


def is_structure(x: Any) -> bool:
    """Lists and tuples of single numbers are not: with rows of equal length, they are one array."""
    return isinstance(x, Mapping) or (isinstance(x, (list, tuple)) and _shape_as_array(x) is None)


def _shape_as_array(x: Any) -> tuple[int, ...] | None:
    if x is None or isinstance(x, Mapping) or hasattr(x, "_fields"):
        return None
    if not isinstance(x, (list, tuple)):
        return None if getattr(x, "shape", ()) else ()
    if set(map(type, x)) <= PLAIN:
        return (len(x),)
    shapes = set(map(_shape_as_array, x))
    row = shapes.pop()
    return None if shapes or row is None else (len(x), *row)


def mapped(function: Callable[..., Any], x: Any, *others: Any) -> Any:
    """The same structure, with `function` of each array and its partners in `others`. None stays None."""
    if not is_structure(x):
        return function(x, *others)
    keys: Any = x.keys() if isinstance(x, Mapping) else range(len(x))
    for other in others:
        is_same = isinstance(other, Mapping if isinstance(x, Mapping) else (list, tuple)) and len(
            other
        ) == len(x)
        if not is_same or (isinstance(x, Mapping) and other.keys() != keys):
            raise ShapeError(
                f"The direction must be nested as x is, which has the keys or places {list(keys)}."
            )
    parts = [None if x[key] is None else mapped(function, x[key], *[o[key] for o in others]) for key in keys]
    if not isinstance(x, Mapping):
        return getattr(x, "_make", type(x))(parts)  # a named tuple has _make
    same = copy(x) if isinstance(x, dict) else {}
    same.update(dict(zip(keys, parts)))
    return same


def leaves(x: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, x)
    return found


def like(x: Any, new_leaves: Iterable[Any]) -> Any:
    """The structure of `x`, filled with as many of these as it takes."""
    remaining = iter(new_leaves)
    return mapped(lambda _: next(remaining), x)
