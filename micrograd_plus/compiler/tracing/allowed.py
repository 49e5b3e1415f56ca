"""What a function may use and still be replayed. Whatever is not known to be safe is not."""

import abc
import builtins
import collections
import contextlib
import dataclasses
import enum
import functools
import itertools
import math
import numbers
import operator
import sys
import types
import typing
from typing import Any

import numpy as np

from ...engine import Tensor, Value
from ...rules import OPERATIONS

PACKAGE = __name__.partition(".")[0]

ATOMS = frozenset(
    {float, int, bool, complex, str, bytes, range, slice, types.NoneType, types.EllipsisType, object}
    | set(np.sctypeDict.values()) - {np.void}
)


def _named(module: Any, names: str) -> list[Any]:
    return [getattr(module, name) for name in names.split() if hasattr(module, name)]


def _public(module: Any) -> list[Any]:
    return [thing for name, thing in vars(module).items() if name[0] != "_" and callable(thing)]


# The result of each depends only on its arguments, and none can tell a proxy from what it stands for.
_PURE = [
    *ATOMS, *_public(math), *_public(itertools), *_public(numbers), abc.ABC, typing.Generic, np.ndarray,
    *_named(builtins, "abs all any dict divmod enumerate filter frozenset iter len list map max min next"),
    *_named(builtins, "pow reversed round set sorted sum super tuple zip NotImplemented"),
    *_named(operator, "abs add sub mul truediv floordiv mod pow neg matmul lt le gt ge eq ne itemgetter"),
    *_named(collections, "Counter OrderedDict defaultdict deque"), types.SimpleNamespace,
    *_named(dataclasses, "_HAS_DEFAULT_FACTORY"),
    *_named(functools, "partial reduce"), *_named(contextlib, "nullcontext"),
    *_named(np, "arange array asarray ascontiguousarray dtype empty eye finfo floating full identity"),
    *_named(np, "indices integer ndindex number ones tri tril_indices triu_indices zeros c_ r_ s_"),
]  # fmt: skip
_PURE_IDS = frozenset(map(id, _PURE))
_PURE_KINDS = (
    np.dtype, enum.Enum, operator.itemgetter, types.MethodDescriptorType,
    types.WrapperDescriptorType, type(vars(collections.namedtuple("Pair", "first"))["first"]),
)  # fmt: skip

# Of this package: whole modules, and the methods of models that only build a graph.
_OUR_MODULES = ("engine.", "rules.", "nn.losses", "nn.activations", "nn.modes", "nn.training.learner")
OUR_METHODS = {"forward", "run", "__call__", "parameters", "modules", "__getitem__", "__iter__", "__len__"}
_OUR_WRAPPERS = {"construct", "matched"}  # round the methods of any module
_CLASS_WRITERS = {"collections", "dataclasses", "enum", "namedtuple", "reprlib", "typing"}

_SAFE_ATTRIBUTES = {
    *dir(np.ndarray), *dir(str), *OPERATIONS,
    "backward", "detach", "grad", "label", "requires_grad", "to_values",
}  # fmt: skip
INTERNALS = {*dir(Value), *dir(Tensor)} - _SAFE_ATTRIBUTES | {"base", "ctypes", "dump", "flags", "tofile"}
"""Attributes of nodes and arrays that lead round the tracer."""

SAFE_DUNDERS = {"__init__", "__post_init__", "__call__", "__name__"}
SAFE_DUNDERS |= {name for name in dir(operator) if name[0] == "_"}


def is_pure(thing: Any) -> bool:
    if id(thing) in _PURE_IDS or issubclass(type(thing), _PURE_KINDS):
        return True
    if type(thing) is np.ufunc:
        return any("O" not in kinds for kinds in thing.types)  # or it may wrap any Python function
    if issubclass(type(thing), type):
        return issubclass(thing, (BaseException, enum.Enum))
    return type(thing) is type(np.sum) and not thing.__name__.startswith("save")  # these ask a proxy


def is_written_in_python(kind: type) -> bool:
    built_in = (types.MethodDescriptorType, types.WrapperDescriptorType)
    return not any(type(each) in built_in and each.__objclass__ is kind for each in vars(kind).values())


def is_ours(module: Any, *parts: str) -> bool:
    return str(module).startswith(tuple(f"{PACKAGE}.{part}" for part in parts or [""]))


def only_builds_a_graph(function: Any) -> bool:
    module, name = home_of(function), function.__code__.co_name
    if is_ours(module, *_OUR_MODULES):
        return bool(name != "edges")
    return is_ours(module, "nn.") and name in OUR_METHODS | _OUR_WRAPPERS


def is_method(member: Any) -> bool:
    """Whether using this member of a class runs code."""
    is_storage = type(member) in (types.GetSetDescriptorType, types.MemberDescriptorType)
    return callable(member) or (hasattr(type(member), "__get__") and not is_storage)


def is_generated(method: Any) -> bool:
    """Whether Python wrote it for a dataclass, an enumeration or a named tuple."""
    return home_of(method).partition("_")[0] in _CLASS_WRITERS


def home_of(method: Any) -> str:
    """The module that its code is in. Not `__module__`, which a wrapper copies from the function inside."""
    function = method.fget if type(method) is property else getattr(method, "__func__", method)
    return str(function.__globals__.get("__name__")) if type(function) is types.FunctionType else ""


@functools.cache
def is_library(module: str) -> bool:
    """Whether this is our code, Python's, or an installed package's, and so not the user's."""
    package = module.partition(".")[0]
    path = str(getattr(sys.modules.get(package), "__file__", ""))
    installed = package != "__main__" and ("site-packages" in path or "dist-packages" in path)
    return package == PACKAGE or package in sys.stdlib_module_names or installed
