"""Finds what a function can reach besides its arguments, since a recording holds all that as constants.

The walk starts at the function. It follows variables, containers, and those attributes whose names appear in
the code met on the way. It stops at nodes, whose data is read afresh anyway, and at other people's libraries.
"""

import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from inspect import getattr_static
from keyword import iskeyword
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from ..engine import Node
from ..rules import Operation
from .names import Names
from .snapshot import Kind, Place, Snapshot

_PACKAGE = __name__.partition(".")[0]
_BELOW_US = tuple(f"{_PACKAGE}.{name}" for name in ("rules", "engine", "watching", "compiler", "errors"))
_ATOMS = frozenset({float, int, bool, str, bytes, type(None), np.float64, np.float32, np.int64})
_CALLED_UNNAMED = {"__call__", "__getitem__", "__iter__", "__next__", "__init__", "func", "args", "keywords"}
_MISSING = object()


class Surroundings:
    def __init__(self, f: Callable[..., Any], others: Iterable[Any]) -> None:
        self._home = str(getattr(f, "__module__", "")).partition(".")[0]
        self._names = Names()
        self._places: dict[str, Place] = {}
        self._generators: list[Any] = [random, np.random]
        self._walk([("the function", f), *[("an argument", other) for other in others]])

    def snapshot(self) -> Snapshot:
        return Snapshot(list(self._places.values()), self._names.objects)

    def random_states(self) -> bytes:
        return pickle.dumps(list(map(_state, self._generators)))

    def _walk(self, found: list[tuple[str, Any]]) -> None:
        seen: dict[int, Any] = {}
        holders: list[tuple[str, Any, set[str]]] = []  # each with its attributes not yet looked at
        mentioned = set(_CALLED_UNNAMED)
        while found:
            for name, thing in found:  # the list grows as we walk it
                if id(thing) in seen or type(thing) in _ATOMS or issubclass(type(thing), (Node, Operation)):
                    continue
                seen[id(thing)] = thing
                if type(thing) is FunctionType:
                    found += self._variables(thing, mentioned)
                else:
                    found += self._contents(name, thing)
                if self._may_have_attributes(thing):
                    holders.append((name, thing, _attribute_names(thing)))
            found = []
            for name, holder, untried in holders:
                found += self._attributes(name, holder, sorted(untried & mentioned))
                untried -= mentioned

    def _variables(self, function: Any, mentioned: set[str]) -> Iterator[tuple[str, Any]]:
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with suppress(ValueError):  # not assigned yet
                yield name, cell.cell_contents
                self._watch(name, cell, "{}.cell_contents")
        yield "a default argument", (function.__defaults__, function.__kwdefaults__)
        module = str(function.__globals__.get("__name__", ""))
        if module.startswith(_BELOW_US) or self._is_foreign(module):
            return
        names = set(_names_in(function.__code__))
        mentioned |= names
        for name in sorted(names & function.__globals__.keys()):
            yield name, function.__globals__[name]
            if not _is_ours(function):
                self._watch(name, function.__globals__, f"{{}}[{name!a}]")

    def _contents(self, name: str, thing: Any) -> Iterable[tuple[str, Any]]:
        kind = type(thing)  # not isinstance, which would wake lazy proxies
        parts: Any = ()
        if issubclass(kind, (list, set, deque, dict)):
            self._watch(name, thing, "{}", "container")
            parts = thing.values() if issubclass(kind, dict) else thing
        elif issubclass(kind, (tuple, frozenset)):
            parts = thing
        elif issubclass(kind, np.ndarray):
            self._watch_array(name, thing)
            parts = thing.ravel().tolist() if thing.dtype.hasobject else ()
        elif issubclass(kind, (MethodType, BuiltinMethodType, staticmethod, classmethod, property)):
            parts = [getattr(thing, part, None) for part in ("__self__", "__func__", "fget")]
        elif kind is ContextVar:
            self._watch(name, thing, "{}.get(None)", "other")
        elif issubclass(kind, (random.Random, np.random.Generator, np.random.RandomState)):
            self._generators.append(thing)
        elif hasattr(kind, "__array__") and not issubclass(kind, (np.generic, type)):  # such as a data frame
            self._watch(name, thing, f"{self._names.bound(_as_bytes)}({{}})", "other")
        return () if _ATOMS.issuperset(map(type, parts)) else [(name, part) for part in parts]

    def _watch_array(self, name: str, array: Any) -> None:
        owner = array.base if isinstance(array.base, np.ndarray) else array
        if not array.flags.writeable and not owner.flags.writeable:
            return
        if array.flags.c_contiguous and array.dtype.kind in "biuf":
            self._watch(name, array, "{}", "array")
        else:
            self._watch(name, array, "{}.tobytes()", "other")

    def _attributes(self, name: str, holder: Any, attributes: list[str]) -> Iterator[tuple[str, Any]]:
        for attribute in attributes:
            value = getattr_static(holder, attribute, _MISSING)
            if type(value) is MemberDescriptorType:
                value = getattr(holder, attribute, _MISSING)
            is_function = type(value) is FunctionType
            if value is _MISSING or (attribute.startswith("__") and not is_function):
                continue
            yield f"{name}.{attribute}", value
            is_our_method = is_function and _is_ours(value) and hasattr(type(holder), attribute)
            is_computed = hasattr(type(value), "__get__") and not is_function  # as a property is
            if not is_our_method and not is_computed:
                own = getattr(holder, "__dict__", None)
                if type(own) is dict and attribute in own:  # which is quicker to read than the attribute
                    self._watch(f"{name}.{attribute}", own, f"{{}}[{attribute!a}]")
                else:
                    self._watch(f"{name}.{attribute}", holder, f"{{}}.{attribute}")

    def _watch(self, name: str, holder: Any, reading: str, kind: Kind = "variable") -> None:
        source = reading.replace("{}", self._names.bound(holder, "held"), 1)
        self._places[source] = Place(name, source, kind)

    def _may_have_attributes(self, thing: Any) -> bool:
        kind = type(thing)
        if issubclass(kind, ModuleType):
            return not self._is_foreign(thing.__name__) and thing.__name__.partition(".")[0] != _PACKAGE
        if issubclass(kind, (type, FunctionType)):
            return not self._is_foreign(str(thing.__module__)) and not _is_ours(thing)
        if kind is partial or issubclass(kind, SimpleNamespace) or kind.__module__ == "argparse":
            return True
        return not self._is_foreign(kind.__module__) and not kind.__module__.startswith(_BELOW_US)

    def _is_foreign(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package in (self._home, _PACKAGE, "__main__") and package not in sys.stdlib_module_names:
            return False
        path = str(getattr(sys.modules.get(package), "__file__", ""))
        return package in sys.stdlib_module_names or "site-packages" in path or "dist-packages" in path


def _is_ours(function: Any) -> bool:
    return str(function.__module__).startswith(f"{_PACKAGE}.")


def _as_bytes(table: Any) -> bytes:
    try:
        return pickle.dumps(np.asarray(table))
    except Exception:  # it only looked like an array
        return b""


def _attribute_names(thing: Any) -> set[str]:
    return set(type.__dir__(thing) if issubclass(type(thing), type) else object.__dir__(thing))


def _names_in(code: CodeType) -> Iterator[str]:
    for part in *code.co_names, *code.co_consts:  # a constant may be a name too, as in getattr(x, "rate")
        if isinstance(part, CodeType):
            yield from _names_in(part)
        elif isinstance(part, str) and part.isidentifier() and not iskeyword(part):
            yield part


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, random.SystemRandom):
        return None  # it has no state
    return generator.get_state() if hasattr(generator, "get_state") else generator.getstate()
