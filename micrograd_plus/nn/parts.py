"""Finds what a module holds: the nodes that its attributes lead to, and the lists and objects on the way."""

import sys
from collections import UserList, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import is_dataclass
from enum import Enum
from functools import cache, partial
from inspect import getattr_static
from itertools import islice
from numbers import Real
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ..engine import Node
from ..engine.support.protocols import thawed
from ..errors import ArgumentError
from .about import Described, is_users

SEQUENCES = (list, tuple, deque)
SETS = (set, frozenset)
FUNCTIONS = (FunctionType, MethodType, partial)
# What we note on a module, under names that no user would pick.
ROLES = "__roles__"  # by attribute: "input", "parent" or "state", if it keeps one of those and no part
LOGS = "__logs__"

Contents = Callable[[Any], Iterable[tuple[Any, Any]]]
Filter = Callable[[Any], bool]

earlier_search: ContextVar[Filter | None] = ContextVar("earlier_search", default=None)
"""While a file of an earlier format is loaded, which types were searched when it was written."""

_LONG = 100  # entries


def contents(holder: Any) -> Iterable[tuple[Any, Any]]:
    """What is directly inside, each with its key."""
    if type(holder) is list:
        return enumerate(holder)
    if isinstance(holder, Described) and not holder._is_users:
        return attributes(holder).items()
    if isinstance(holder, np.ndarray):
        return enumerate(holder.flat) if holder.dtype.hasobject else ()
    if isinstance(holder, FUNCTIONS):
        return _variables(holder)
    if isinstance(holder, SETS):
        return enumerate(_in_order_of_making(holder))
    if isinstance(holder, (dict, MappingProxyType)):
        return [*zip(keys_in_paths(holder), holder.values()), *attributes(holder).items()]
    if isinstance(holder, SEQUENCES):
        return [*enumerate(holder), *attributes(holder).items()]
    shared = {} if earlier_search.get() else _class_attributes(type(holder))
    return (shared | attributes(holder)).items()


def named_parts(whole: Any, into: Filter | None = None) -> dict[str, Any]:
    """The whole, then each node and holder in it, once, by a path such as "layers.0.weight".

    `into` says whether to look inside a holder.
    """
    return {".".join(map(str, keys)): part for part, keys in _search(whole, into, contents).values()}


def parts(whole: Any, into: Filter | None = None, inside: Contents = contents) -> list[Any]:
    return [part for part, _ in _search(whole, into, inside).values()]


def _search(whole: Any, into: Filter | None, inside: Contents) -> dict[int, tuple[Any, tuple[Any, ...]]]:
    found: dict[int, tuple[Any, tuple[Any, ...]]] = {id(whole): (whole, ())}
    pending: list[tuple[tuple[Any, ...], Iterator[Any]]] = [((), iter(inside(whole)))]
    is_part = earlier_search.get() or _may_hold_nodes
    while pending:
        keys, entries = pending[-1]
        for key, part in entries:
            kind: Any = type(part)
            if is_part(kind) and id(part) not in found:
                found[id(part)] = part, (*keys, key)
                if not isinstance(part, Node) and (into is None or into(part)):
                    pending.append(((*keys, key), iter(inside(part))))
                    break
        else:
            pending.pop()
    return found


def own_parts(layer: Any) -> list[Any]:
    """The nodes and layers that a layer keeps, without what those layers keep in turn."""
    found = parts(layer, into=lambda holder: not has_parameters(holder))
    return [part for part in found[1:] if isinstance(part, Node) or has_parameters(part)]


class Logs:
    """Spares each `zero_grad()` a search of every loss that a module has ever kept.

    A log is a long list or dict that has grown, and in which no weight or layer was found. Only its new
    entries are searched.
    """

    def __init__(self, earlier: "Logs | None") -> None:
        self._thawed = thawed[0]
        self._earlier = earlier.known if earlier and earlier._thawed == thawed[0] else {}
        self.known: dict[int, tuple[Any, int, bool]] = {}  # each with its length, and whether it has grown

    def contents(self, holder: Any) -> Iterable[tuple[Any, Any]]:
        if not isinstance(holder, (list, deque, dict)) or len(holder) < _LONG:
            return contents(holder)
        same, length, has_grown = self._earlier.get(id(holder), (None, 0, False))
        is_log = same is holder and (len(holder) > length or (has_grown and len(holder) == length))
        entries = reversed(holder.values() if isinstance(holder, dict) else holder)
        new = list(islice(entries, len(holder) - length * is_log))
        if any(is_weight(part) or has_parameters(part) for part in parts(new, lambda x: x is not holder)):
            return contents(holder)
        self.known[id(holder)] = holder, len(holder), is_log
        return ()


def has_parameters(part: Any) -> bool:
    return callable(getattr(type(part), "parameters", None))


def is_own_leaf(part: Any) -> bool:
    """A leaf, and not a result that the module kept from a pass."""
    return isinstance(part, Node) and part.operation is None and not part.is_detached


def is_weight(part: Any) -> bool:
    """A leaf that learns, or that has been frozen."""
    return is_own_leaf(part) and (part.requires_grad or part.is_parameter)


def joined(path: str, key: Any) -> str:
    return f"{path}.{key}" if path else str(key)


def attributes(thing: Any) -> dict[str, Any]:
    """Like `vars`, but with slots too, and without what a module knows to be no part of it."""
    kept: Any = getattr(thing, "__dict__", {})
    if hasattr(type(thing), "__slots__"):
        state: Any = object.__getstate__(thing)
        kept = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}
    if ROLES in kept:
        return {key: part for key, part in kept.items() if key != ROLES and not kept[ROLES].get(key)}
    return kept  # type: ignore[no-any-return]


def keys_in_paths(keys: Iterable[Any]) -> Iterator[str]:
    """A dict's keys, spelled the same in every process, and so that 1 and "1" stay apart."""
    for position, key in enumerate(keys):
        if isinstance(key, str):
            yield key if key.isidentifier() else repr(str(key))
        else:
            yield str(key) if isinstance(key, (Real, tuple)) else f"#{position}"


def _class_attributes(kind: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in _users_bases(kind):
        found |= {key: x for key, x in vars(base).items() if key[:2] != "__" and type(x) is not FunctionType}
    return found


def _variables(function: Any) -> Iterator[tuple[str, Any]]:
    """What a function can reach besides its arguments."""
    if isinstance(function, partial):
        yield from [("func", function.func), *enumerate(function.args), *function.keywords.items()]  # type: ignore[misc]
    elif isinstance(function, MethodType):
        yield "self", function.__self__
    elif not _is_installed(function):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with suppress(ValueError):  # not assigned yet
                yield name, cell.cell_contents
        yield from [("defaults", function.__defaults__), ("keywords", function.__kwdefaults__)]
        yield from ((name, function.__globals__.get(name)) for name in _globals_read(function.__code__))


@cache
def _globals_read(code: CodeType) -> list[str]:
    from dis import get_instructions

    names = [each.argval for each in get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    return names + [
        name for inner in code.co_consts if type(inner) is CodeType for name in _globals_read(inner)
    ]


def _in_order_of_making(members: Any) -> list[Any]:
    """A set's own order differs from run to run, and a file must give each leaf the same name."""
    for member in members:
        if has_parameters(member):
            raise ArgumentError(
                f"This model keeps a {type(member).__name__} in a set, which has no order, so its weights "
                "could not be saved and loaded. Keep layers in a list or a dict."
            )
    return sorted(filter(_serials, members), key=_serials)


def _serials(member: Any) -> list[int]:
    """Of the leaf that it is, or of those directly in it."""
    kind: Any = type(member)
    if isinstance(member, Node) or not _may_hold_nodes(kind):
        return [member.serial] if is_own_leaf(member) else []
    return [part.serial for _, part in contents(member) if is_own_leaf(part)]


def _is_installed(kind: Any) -> bool:
    """Whether this class or function is from Python, from us or from another library."""
    package = str(kind.__module__).partition(".")[0]
    path = str(getattr(sys.modules.get(package), "__file__", ""))
    is_library = package != "__main__" and (package in sys.stdlib_module_names or "-packages" in path)
    return is_library or not is_users(kind)


@cache
def _users_bases(kind: Any) -> list[type]:
    return [base for base in reversed(kind.__mro__) if not _is_installed(base)]


@cache
def _may_hold_nodes(kind: Any) -> bool:
    """Other libraries' objects, such as a figure, are not searched unless they are containers or layers."""
    if issubclass(
        kind, (Node, *SEQUENCES, *SETS, *FUNCTIONS, Mapping, UserList, np.ndarray, SimpleNamespace)
    ):
        return True
    # A fitted scaler or encoder, such as scikit-learn's, is a layer of sorts, whose state must be saved.
    is_layer = any(callable(getattr(kind, method, None)) for method in ("parameters", "fit_transform"))
    if is_layer or issubclass(kind, (type, ModuleType, Enum)):
        return is_layer
    is_ours = any(base is not object and not is_users(base) for base in kind.__mro__)  # as an optimiser is
    return not is_ours and (bool(_users_bases(kind)) or is_called_or_record(kind))


def is_called_or_record(kind: type) -> bool:
    return isinstance(getattr_static(kind, "__call__", None), FunctionType) or is_dataclass(kind)
