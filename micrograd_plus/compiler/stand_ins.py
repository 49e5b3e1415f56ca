"""Stand-ins for plain numbers and arrays, so that what a function does with its arguments is recorded too.

To the engine they are Values and Tensors. To Python and NumPy they act like the thing that they stand for.
Where that thing itself must be handed over, as to `float()`, it is pinned: a new value records again.
"""

from __future__ import annotations

import abc
import math
import operator
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.functions import rearranged
from ..engine.support.convert import holds_nodes
from ..engine.support.mode import tracer
from ..rules import Operation, linear, pointwise
from .graph import Guard, Verbatim, computed
from .problems import Unrecordable

SCALARS = (float, int, np.floating, np.integer, np.bool_)
_EXACT_AS_FLOATS = (float, int, np.int64)
_ARITHMETIC: dict[Any, Operation] = {
    np.add: pointwise.add,
    np.subtract: pointwise.subtract,
    np.multiply: pointwise.multiply,
    np.divide: pointwise.divide,
    np.power: pointwise.power,
}
LIBRARIES = ("micrograd_plus.", "numpy.")

_has_changed = Guard("{0} != {1}")
_array_has_changed = Guard("not np.array_equal({0}, {1})")
_shape_has_changed = Guard("{0:atom}.shape != {1}")
_length_has_changed = Guard("len({0}) != {1}")


class StandIn(Node):
    __slots__ = ()

    plain: Any  # what the function would have had here in an ordinary call

    def pinned(self) -> Any:
        _tracer().expect(_has_changed if isinstance(self, Value) else _array_has_changed, self, self._data)
        return self.plain

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        if stands_in((left, right)):
            numbers = _is_scalar(left) and _is_scalar(right)
            return replayed(operation.on_floats if numbers else operation.on_arrays, left, right)
        if any(type(side) is np.ndarray for side in (left, right)):  # an array of Values
            return operation.on_arrays(_as_objects(left), _as_objects(right))
        return super().combine(operation, left, right)

    def record(self, operation: Operation, *arguments: Any) -> Any:
        node = super().record(operation, *arguments)
        # `identity` is how mp.grad makes a variable, and a variable must pass a gradient.
        if operation is pointwise.identity or not stands_in(arguments):
            return node
        return stand_in(node, node.result)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        if method == "__call__" and ufunc in _ARITHMETIC and all(map(_is_scalar, arguments)) and not options:
            return self.combine(_ARITHMETIC[ufunc], *arguments)
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        if stands_in(arguments):
            return replayed(function, *arguments, **options)
        if any(type(argument) is Tensor for argument in arguments):
            return Tensor.__array_ufunc__(self, ufunc, method, *arguments, **options)
        return function(*map(_as_objects, arguments), **options)  # Values meet it element by element

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(self.plain, *arguments[1:], **options)
        if stands_in(arguments):
            return replayed(function, *arguments, **options)
        if function is np.take_along_axis and stands_in(arguments[1:]):  # a Tensor, and labels
            return rearranged(function, *arguments, **options)
        return Tensor.__array_function__(self, function, types, arguments, options)

    def __eq__(self, other: object) -> Any:
        return self.compare(pointwise.equal, self, other)

    def __ne__(self, other: object) -> Any:
        return self.compare(pointwise.unequal, self, other)

    def __hash__(self) -> int:
        # The library keeps nodes in sets by identity. Anyone else wants the number, as in table[label].
        return object.__hash__(self) if _asked_by_a_library() else hash(self.pinned())

    @property
    def __class__(self) -> Any:
        """`isinstance` asks this when the true type is not enough, so `isinstance(x, float)` still holds."""
        return type(self) if _asked_by_a_library() else type(self.plain)

    @__class__.setter
    def __class__(self, kind: type) -> None:
        vars(object)["__class__"].__set__(self, kind)

    def __invert__(self) -> Any:
        return replayed(operator.invert, self)

    def __floor__(self) -> Any:
        return replayed(math.floor, self)

    def __ceil__(self) -> Any:
        return replayed(math.ceil, self)

    def __round__(self, *digits: Any) -> Any:
        return replayed(round, self, *digits)

    def __index__(self) -> int:
        whole = isinstance(self.plain, float) and self.plain.is_integer()  # as in a list of ints and floats
        position = operator.index(int(self.plain) if whole else self.plain)
        self.pinned()
        return position

    def __float__(self) -> float:
        return float(self.pinned())

    def __int__(self) -> int:
        return int(self.pinned())

    def __format__(self, spec: str) -> str:
        return format(self.pinned(), spec)

    def __repr__(self) -> str:
        return str(self.pinned())


class Number(StandIn, Value):
    """Stands for a float, an int or a bool. In the graph it is always a float."""

    __slots__ = ()

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        if type(left) is Value or type(right) is Value:
            return Value.record(self, operation, left, right)
        plain = [x.plain if isinstance(x, StandIn) else x for x in (left, right)]
        if not all(isinstance(x, _EXACT_AS_FLOATS) for x in plain):
            return super().combine(operation, left, right)
        # Recorded as the engine's own arithmetic, which the vectoriser knows.
        return stand_in(Value.record(self, operation, left, right), operation.on_floats(*plain))

    def __neg__(self) -> Any:
        return stand_in(super().__neg__(), -self.plain)


class Numbers(StandIn, Tensor):
    """Stands for an array, and keeps its dtype."""

    __slots__ = ()

    row_of: tuple[Node, tuple[int, ...]] | None = None

    def __getitem__(self, key: Any) -> Any:
        position = key if type(key) is tuple else (key,)
        if not all(isinstance(part, (int, np.integer)) and type(part) is not bool for part in position):
            return replayed(operator.getitem, self, key)
        # X[i][j] is recorded as X[i, j], so that the vectoriser sees which array the number came from.
        whole, start = self.row_of or (self, ())
        part, position = self.plain[key], (*start, *map(int, position))
        if not part.ndim:
            return element(whole, position, part)
        row = stand_in(computed(linear.index, (whole, position), part), part)
        row.row_of = whole, position
        return row

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if callable(getattr(self.plain, name)):
            return partial(replayed, getattr(np.ndarray, name), self)
        return getattr(self.pinned(), name)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self.pinned(), dtype)

    def tolist(self) -> Any:
        return elements(self)


def _forward(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: replayed(function, other, self)
    return lambda self, *arguments, **options: replayed(function, self, *arguments, **options)


def _in_place(function: Callable[..., Any]) -> Callable[..., Any]:
    """`x += y` on a stand-in makes a new one. That is the same, unless the array outlives the call."""

    def update(self: Numbers, other: Any) -> Any:
        if isinstance(view := self.plain, np.ndarray) and not view.base.flags.writeable:  # type: ignore[union-attr]
            _tracer().refuse(
                Unrecordable("it edits an argument or .data in place. Write x = x / 2 for x /= 2")
            )
        return function(self, other)

    return update


for _name in "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor":
    setattr(Numbers, f"__i{_name}__", _in_place(getattr(operator, f"__{_name}__")))
# The operators that nodes lack, and the methods in which an array differs from a Tensor.
for _name in "and", "or", "xor", "floordiv", "mod", "lshift", "rshift", "divmod":
    _function = getattr(operator, f"__{_name}__", divmod)
    setattr(StandIn, f"__{_name}__", _forward(_function))
    setattr(StandIn, f"__r{_name}__", _forward(_function, reflected=True))
for _name in set(vars(Tensor)) & set(vars(np.ndarray)):
    if _name[0] != "_" and callable(vars(Tensor)[_name]):
        setattr(Numbers, _name, _forward(getattr(np.ndarray, _name)))


def stand_in(node: Any, plain: Any) -> Any:
    """Turn a node that was just made into the stand-in for `plain`."""
    if isinstance(plain, np.ndarray):
        plain = plain.view()
        plain.flags.writeable = False  # an edit in place would not be replayed
    node.__class__ = Number if isinstance(node, Value) else Numbers
    node.plain = plain
    _tracer().stand_ins.append(node)
    return node


def borrowed(array: Any) -> Any:
    """A copy of an array that outlives the call. It is read-only, which is how `_in_place` knows it."""
    copy = array.copy("K")
    copy.flags.writeable = False
    return copy


def stands_in(thing: Any) -> bool:
    """Whether `thing` holds stand-ins and no other node, so that an ordinary call has plain data here."""
    kinds = {isinstance(node, StandIn) for node in _nodes_in(thing)}
    return kinds == {True}


def element(array: Node, position: tuple[int, ...], plain: Any) -> Any:
    return stand_in(computed(linear.element, (array, position), float(plain)), plain)


def elements(array: Node) -> Any:
    """A stand-in for each number of `array`, nested like `ndarray.tolist()`."""
    numbers = np.empty(array.result.shape, object)
    for position in np.ndindex(numbers.shape):
        numbers[position] = element(array, position, array.result.item(position))
    return numbers.tolist()


def replayed(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Call a function on the plain data that its arguments stand for, and record the call word for word."""
    operands: list[Any] = [function]

    def written(argument: Any) -> tuple[str, Any]:
        """An argument's source, with a slot for each operand, and the argument as plain data."""
        if type(argument) in (list, tuple) and holds_nodes(argument):
            texts, parts = zip(*map(written, argument))
            brackets = "[{}]" if type(argument) is list else "({},)"
            return brackets.format(", ".join(texts)), type(argument)(parts)
        if isinstance(argument, slice) and holds_nodes([argument.start, argument.stop, argument.step]):
            bounds = argument.start, argument.stop, argument.step
            argument = slice(*[None if bound is None else operator.index(bound) for bound in bounds])
        text = f"{{{len(operands)}}}"
        operands.append(argument.copy() if isinstance(argument, (np.ndarray, list)) else argument)
        if isinstance(argument, Number) and type(argument.plain) is not float:
            text = f"{written(type(argument.plain))[0]}({text})"
        return text, argument.plain if isinstance(argument, StandIn) else argument

    if "out" in options:
        _tracer().refuse(
            Unrecordable("it writes a result that depends on an argument into an array, in place")
        )
    listed = [written(argument) for argument in arguments]
    named = {name: written(option) for name, option in options.items()}
    try:
        result = function(*[x for _, x in listed], **{name: x for name, (_, x) in named.items()})
    except Exception as error:
        _tracer().failed(error)
        raise
    texts = [text for text, _ in listed] + [f"{name}={text}" for name, (text, _) in named.items()]
    return _stand_in_for(result, f"{{0}}({', '.join(texts)})", operands)


def _stand_in_for(result: Any, formula: str, operands: list[Any]) -> Any:
    if isinstance(result, SCALARS):
        return stand_in(computed(Verbatim(f"float({formula})"), operands, float(result)), result)
    if _is_numbers(result):
        node = stand_in(computed(Verbatim(formula), operands, result), result)
        if not isinstance(operands[0], np.ufunc):  # a shape can depend on values, as in x[x > 0]
            _tracer().expect(_shape_has_changed, node, result.shape)
        return node
    if type(result) in (list, tuple) and all(isinstance(x, SCALARS) or _is_numbers(x) for x in result):
        whole = computed(Verbatim(formula), operands, result)  # as from np.split or divmod
        _tracer().expect(_length_has_changed, whole, len(result))
        return type(result)([_stand_in_for(part, f"{{0}}[{at}]", [whole]) for at, part in enumerate(result)])
    for node in _nodes_in(operands):
        node.pinned()
    return result


def _asked_by_a_library() -> bool:
    """Whether the code that is using a stand-in is ours or NumPy's, and not the user's."""
    frame: Any = sys._getframe(2)
    if frame.f_globals is vars(abc):  # on the way from isinstance(x, Real)
        frame = frame.f_back
    return frame.f_globals.get("__name__", "").startswith(LIBRARIES)  # type: ignore[no-any-return]


def _tracer() -> Any:
    return tracer.get()


def _nodes_in(thing: Any) -> Iterator[Any]:
    if isinstance(thing, Node):
        yield thing
    elif holds_nodes(thing):
        for part in thing.flat if isinstance(thing, np.ndarray) else thing:
            yield from _nodes_in(part)


def _is_numbers(thing: Any) -> bool:
    return type(thing) is np.ndarray and thing.dtype.kind in "biuf"


def _is_scalar(thing: Any) -> bool:
    return isinstance(thing, (Value, *SCALARS))


def _as_objects(argument: Any) -> Any:
    if isinstance(argument, Numbers):
        return np.array(elements(argument), object)
    return np.array([argument], object).reshape(()) if isinstance(argument, Number) else argument
