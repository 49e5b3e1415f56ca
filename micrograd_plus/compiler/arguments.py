"""Puts stand-ins in place of a call's arguments, and writes the lines that take in the next call's."""

import inspect
from collections.abc import Callable, Iterator
from enum import Enum
from numbers import Integral
from typing import Any

import numpy as np

from ..engine import Node, Tensor, ordered
from ..engine.support.origin import origin_of
from ..errors import LimitError
from .graph import computed
from .names import Names
from .problems import Unrecordable
from .stand_ins import SCALARS, borrowed, elements, stand_in

_DEEPEST = 32
_SETTINGS = (bool, str, bytes, range, Enum, type(None))


class Keywords(dict[str, Any]):
    """A call's keyword arguments, which travel as its last argument."""


def call(f: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    return f(*args[:-1], **args[-1]) if args and type(args[-1]) is Keywords else f(*args)


def as_table(nested: Any) -> Any:
    """A list of numbers, or of equal lists of them, as an array. Anything else gives None."""
    try:
        table = np.array(nested)
    except (TypeError, ValueError):
        return None
    return table if table.dtype.kind in "iuf" and table.size else None


def contents_of(args: tuple[Any, ...]) -> list[Any]:
    """The arguments, and all that their lists, tuples and dicts hold."""
    found = list(args)
    for thing in found:  # the list grows as we walk it
        if type(thing) in (list, tuple) or _is_named_tuple(thing):
            found += thing
        elif type(thing) in (dict, Keywords):
            found += [*thing, *thing.values()]
    return found


def depends_on(params: frozenset[Node], node: Node) -> bool:
    return node in params if node.operation is None else not params.isdisjoint(ordered(node))


def made_by(node: Node) -> str:
    """A cross-entropy treats what a softmax made unlike other nodes with the same numbers."""
    operation = origin_of(node).operation
    return operation.name if operation else ""


class Arguments:
    def __init__(self, names: Names, params: frozenset[Node], pins_integers: bool) -> None:
        self.signature: list[str] = []
        self.lines: list[str] = []
        self.leaves: dict[Node, str] = {}
        self.objects: list[Any] = []  # arguments of other kinds, which are handed to the function as they are
        self._names = names
        self._params = params
        self._pins_integers = pins_integers

    def replace(self, f: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
        wishes = _parameter_names(f) + [None] * len(args)
        self.signature = [self._names.fresh(wish, "x") for wish, _ in zip(wishes, args)]
        return tuple([self._replace(argument, name, 0) for argument, name in zip(args, self.signature)])

    def _replace(self, argument: Any, name: str, depth: int) -> Any:
        if depth > _DEEPEST:
            raise LimitError(f"An argument of a compiled step is nested more than {_DEEPEST} deep.")
        written = self._names.constant
        other_type = f"type({name}) is not {written(type(argument))}"
        if isinstance(argument, _SETTINGS):
            self._unless(f"{other_type} or {name} != {written(argument)}")
        elif isinstance(argument, SCALARS):
            self._unless(other_type)
            self.lines += [f"{name} = float({name})"] * (type(argument) is not float)
            number = stand_in(self._leaf(name, float(argument)), argument)
            return number.pinned() if self._pins_integers and isinstance(argument, Integral) else number
        elif type(argument) is np.ndarray and argument.dtype.kind in "biuf":
            self._unless(f"{other_type} or {self._other_form(name, argument)}")
            array = borrowed(argument)
            return stand_in(self._leaf(name, array), array)
        elif isinstance(argument, Node) and not depends_on(self._params, argument):
            test, params = self._names.bound(depends_on), self._names.bound(self._params, "params")
            self._unless(f"{other_type} or {test}({params}, {name})")
            self._unless(f"{self._names.bound(made_by)}({name}) != {made_by(argument)!a}")
            self.lines.append(f"{name} = {name}.current()")
            if isinstance(argument, Tensor):
                self._unless(self._other_form(name, argument.current()))
            return self._leaf(name, argument.current())
        elif self._is_table(argument):
            table = as_table(argument)
            self.lines.append(f"{name} = None if {other_type} else {self._names.bound(as_table)}({name})")
            self._unless(f"{name} is None or {self._other_form(name, table)}")
            return _shaped_like(argument, elements(self._leaf(name, table)))
        elif type(argument) in (list, tuple) or _is_named_tuple(argument):
            self._unless(f"{other_type} or len({name}) != {len(argument)}")
            parts = self._unpack(argument, name, name, depth)
            return argument._make(parts) if _is_named_tuple(argument) else type(argument)(parts)
        elif type(argument) in (dict, Keywords):
            self._unless(f"{other_type} or tuple({name}) != {written(tuple(argument))}")
            parts = self._unpack(argument.values(), f"{name}.values()", name, depth)
            return type(argument)(zip(argument, parts))
        elif isinstance(argument, Iterator):
            raise Unrecordable(
                f"the argument {name} is an iterator, which can be read only once. Pass a list"
            )
        else:
            self._unless(f"{name} is not {self._names.bound(argument, f'recorded_{name}')}")
            self.objects.append(argument)
        return argument

    def _is_table(self, argument: Any) -> bool:
        may_be_a_shape = self._pins_integers and type(argument) is tuple
        return type(argument) in (list, tuple) and not may_be_a_shape and _only_numbers(argument)

    def _unpack(self, parts: Any, source: str, name: str, depth: int) -> list[Any]:
        names = [self._names.numbered(f"{name}_") for _ in parts]
        self.lines.append(f"[{', '.join(names)}] = {source}")
        return [self._replace(part, each, depth + 1) for part, each in zip(parts, names)]

    def _leaf(self, name: str, data: Any) -> Any:
        leaf = computed(None, (), data)
        self.leaves[leaf] = name
        return leaf

    def _other_form(self, name: str, array: Any) -> str:
        return f"{name}.shape != {array.shape} or {name}.dtype != {self._names.dtype(array)}"

    def _unless(self, test: str) -> None:
        self.lines.append(f"if {test}: return None")


def _parameter_names(f: Callable[..., Any]) -> list[str | None]:
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _is_named_tuple(thing: Any) -> bool:
    return isinstance(thing, tuple) and hasattr(thing, "_make")


def _only_numbers(nested: Any) -> bool:
    level = nested
    for _ in range(_DEEPEST):
        if not level or not {list, tuple}.issuperset(map(type, level)):
            break
        level = [part for row in level for part in row]
    numbers = all(issubclass(kind, SCALARS) and kind is not bool for kind in set(map(type, level)))
    return numbers and as_table(nested) is not None


def _shaped_like(original: Any, nested: Any) -> Any:
    """The same nested lists, with a tuple wherever `original` has one."""
    return type(original)(map(_shaped_like, original, nested)) if isinstance(nested, list) else nested
