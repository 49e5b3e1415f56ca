"""Finds what the user's own code calls a node: `x`, `weights["query"][4][0]`, `self.w[2]`."""

import ast
import inspect
import json
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice
from types import FrameType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .bundles import PLAIN, Snapshot, is_row, key_of, snapshot
from .foreign import is_foreign
from .source import is_users, loop_variables

_PACKAGE = __name__.partition(".")[0]
_BARREN = {*PLAIN, ModuleType, FunctionType}
_MOST_THINGS, _DEEPEST = 200_000, 10
_FEW_PARTS = 8
_PATIENCE = 64  # items in a row with no node in them: such a list is a data set, and is left alone
_FOR = re.compile(r"^\s*for\s+(.+?)\s+in\b", re.MULTILINE)


class Holding(NamedTuple):
    """Nodes that the user's code can reach."""

    variable: str
    path: str  # which starts with the variable
    keys: Snapshot
    is_looped: bool  # a loop assigns the variable, so it may be only what that left behind


@dataclass
class Reach:
    """All that some variables lead to."""

    holdings: list[Holding] = field(default_factory=list)
    objects: dict[int, str] = field(default_factory=dict)  # the path to each that holds nodes, by its id


def callers() -> list[FrameType]:
    """The frames of the code that called into the library, innermost first."""
    frames: list[FrameType] = []
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__", "").partition(".")[0] != _PACKAGE and not _is_engines(frame):
            frames.append(frame)
            if frame.f_locals is frame.f_globals:
                break  # the top of a script or a notebook cell: further out is only the program that runs it
        frame = frame.f_back
    return [frame for frame in frames if is_users(frame.f_code.co_filename)] or frames


def first_argument(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None


def _is_engines(frame: FrameType) -> bool:
    return frame.f_code.co_name == "backward" and is_foreign(first_argument(frame))


def variables(frames: list[FrameType]) -> dict[str, Any]:
    """Innermost first, and within a function in the order that they were first assigned."""
    found: dict[str, Any] = {}
    for scope in [frame.f_locals for frame in frames] + [frame.f_globals for frame in frames[:1]]:
        for name, thing in list(scope.items()):
            if name[:1].isalpha() and name not in ("In", "Out"):  # notebooks keep results as _, _3 and Out
                found.setdefault(name, thing)
    return found


def earlier_cells(frames: list[FrameType]) -> str:
    """The text of a notebook's cells so far, or ""."""
    cells = frames[0].f_globals.get("In") if frames else None
    return "\n".join(cell for cell in cells if type(cell) is str) if type(cells) is list else ""


def reach(frames: list[FrameType]) -> Reach:
    """An object is opened once, so it is known by the first variable that held it, and not by an alias."""
    looped = {name for frame in frames for name in loop_variables(frame.f_code)}
    looped.update(re.findall(r"\w+", " ".join(_FOR.findall(earlier_cells(frames)))))
    found = Reach()
    opened: dict[int, Any] = {}  # each is kept, or a row of an array would go and leave its id to the next

    def visit(variable: str, path: str, thing: Any, depth: int) -> bool:
        """Say whether it found any node."""
        if type(thing) in _BARREN or id(thing) in opened or len(opened) > _MOST_THINGS or depth > _DEEPEST:
            return id(thing) in found.objects
        keys = snapshot(thing, _MOST_THINGS * 10) if _is_all_nodes(thing) else None
        if keys is not None:
            found.holdings.append(Holding(variable, path, keys, variable in looped))
            return True
        opened[id(thing)] = thing
        has_nodes, misses = False, 0
        for step, part in _parts(thing):
            misses = 0 if visit(variable, path + step, part, depth + 1) else misses + 1
            has_nodes |= not misses
            if misses > _PATIENCE and step.startswith("["):
                break
        if has_nodes:
            found.objects[id(thing)] = path
        return has_nodes

    for name, thing in sorted(variables(frames).items(), key=lambda pair: pair[0] in looped):
        visit(name, name, thing, 0)
    return found


def _is_all_nodes(thing: Any, depth: int = 0) -> bool:
    """Whether it is a node, or rows of them, to judge by both ends."""
    if is_row(thing) and len(thing) and depth < 4 and not hasattr(type(thing), "_fields"):
        return _is_all_nodes(thing[0], depth + 1) and _is_all_nodes(thing[-1], depth + 1)
    return key_of(thing) is not None


def _parts(thing: Any) -> Iterable[tuple[str, Any]]:
    """What it holds, each after the text that leads to it. None of the user's code runs."""
    kind = type(thing)
    if is_row(thing):
        fields = getattr(kind, "_fields", None)  # of a named tuple
        return ((f".{fields[at]}" if fields else f"[{at}]", part) for at, part in enumerate(thing))
    if issubclass(kind, dict):
        return ((f"[{text}]", part) for key, part in dict.items(thing) if (text := _typed(key)))
    if issubclass(kind, (ModuleType, FunctionType)):
        return ()
    kind = thing if issubclass(kind, type) else kind  # a class holds what its objects share
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    if kind is SimpleNamespace or hasattr(kind, "parameters") or is_users(file):
        return [(f".{name}", part) for name, part in attributes(thing).items()]
    return ()


def snapshot_of_parts(thing: Any, most: int) -> Snapshot:
    """Of a small object or dict that holds nodes, as a point holds its x and y."""
    parts = [] if is_row(thing) else list(islice(_parts(thing), _FEW_PARTS + 1))
    found: dict[str, Snapshot] = {step: taken for step, part in parts if (taken := snapshot(part, most))}
    return found if found and len(parts) <= _FEW_PARTS else None


def attributes(thing: Any) -> dict[str, Any]:
    found = {}
    with suppress(AttributeError):  # not every object has a __dict__
        found.update(object.__getattribute__(thing, "__dict__"))
    for kind in type(thing).__mro__:
        for name, slot in vars(kind).items() if "__slots__" in vars(kind) else ():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    found[name] = slot.__get__(thing)
    return {name: part for name, part in found.items() if type(name) is str and not name.startswith("__")}


def _typed(key: Any) -> str:
    """A key as it is typed between brackets, or "" if it cannot be."""
    kind = type(key := _plain(key))
    if issubclass(kind, tuple):
        parts = [
            f"({text})" if type(part) is tuple and part else text for part in key if (text := _typed(part))
        ]
        return (", ".join(parts) + "," * (len(key) == 1) or "()") if len(parts) == len(key) else ""
    if issubclass(kind, Enum):
        return f"{kind.__name__}.{key._name_}"
    return json.dumps(key, ensure_ascii=False) if kind is str else repr(key) if kind in PLAIN else ""


def _plain(key: Any) -> Any:
    """NumPy and pandas hand out numbers and strings of their own, which index as Python's do."""
    return key.item() if issubclass(type(key), np.generic) else key


def spelled(path: ast.expr) -> str:
    """A path as we write it, however it was spaced and quoted."""
    match path:
        case ast.Attribute(holder, name):
            return f"{spelled(holder)}.{name}"
        case ast.Subscript(holder, ast.Constant(key)) if _typed(key):
            return f"{spelled(holder)}[{_typed(key)}]"
    return ast.unparse(path)


def follow(path: ast.expr, scopes: Iterable[Mapping[str, Any]]) -> tuple[str, Any]:
    """What a path such as `self.h[t]` leads to, after the path with its indices filled in: self.h[3].

    None of the user's code runs. It raises LookupError if the path leads nowhere.
    """
    match path:
        case ast.Name(name):
            for scope in scopes:
                if name in scope:
                    return name, scope[name]
        case ast.Attribute(holder, name):
            text, thing = follow(holder, scopes)
            is_field = name in getattr(type(thing), "_fields", ())
            return f"{text}.{name}", getattr(thing, name) if is_field else attributes(thing)[name]
        case ast.Subscript(holder, index):
            text, thing = follow(holder, scopes)
            key = _index(index, scopes)
            if issubclass(type(thing), dict) and _typed(key) and dict.__contains__(thing, key):
                return f"{text}[{_typed(key)}]", dict.__getitem__(thing, key)
            for at in key if type(key) is tuple else [key]:
                if not is_row(thing) or type(at) is not int:
                    raise LookupError(text)
                text, thing = f"{text}[{range(len(thing))[at]}]", thing[at]
            return text, thing
    raise LookupError(ast.unparse(path))


def _index(index: ast.expr, scopes: Iterable[Mapping[str, Any]]) -> Any:
    match index:
        case ast.Constant(value):
            return value
        case ast.Tuple(parts):
            return tuple(_index(part, scopes) for part in parts)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(int(step))):
            start = _index(left, scopes)
            return start + (step if isinstance(sign, ast.Add) else -step) if type(start) is int else None
    return _plain(follow(index, scopes)[1])
