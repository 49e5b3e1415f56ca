"""Proxies for plain numbers and arrays, so that what a function does with its arguments is traced too.

To the engine a proxy is a constant Value or Tensor, and to Python and NumPy it acts like the plain data. A
graph holds only its `node`. Where the data itself must be handed over, as to `float()`, it is guarded.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value
from ...engine.functions import rearranged
from ...engine.support.convert import holds_nodes
from ...engine.support.origin import Origin
from ...rules import Operation, linear, pointwise, products
from ..ir import Aspect, HostCall, Slot, node_for
from .interception import heard_by, local

SCALARS = (float, int, np.floating, np.integer, np.bool_)
_EXACT_AS_FLOATS = (float, int, np.int64)
_ARITHMETIC = {
    getattr(np, name): getattr(pointwise, name) for name in ("add", "subtract", "multiply", "divide", "power")
}
_FROM_DATA = Origin(HostCall(None, [], {}))  # so that a loss takes it for no weight and no probability

BRANCH = "In place of `if`, use mp.where(x > 0, a, b) or mp.maximum(a, b)"
INDEX = "In place of table[i], use mp.take(table, i), or pass table[i] itself as the argument"
NUMBER = "In place of math.exp(x), float(x) or np.array(x), use np.exp(x) or x itself"
SHAPE = "In place of t[mask], use mp.where(mask, t, 0)"


class Proxy(Node):
    __slots__ = ()

    node: Any  # where it comes from in the graph
    plain: Any  # what the function would have had here in an ordinary call
    _requires_grad, is_detached = False, True

    def pinned(self, cure: str = NUMBER) -> Any:
        if local.tracer:
            aspect, data = (
                (Aspect.NUMBER, self._data) if self.is_one_number else (Aspect.BYTES, self._data.tobytes())
            )
            local.tracer.guard(aspect, self.node, data, cure)
        return self.plain

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        if only_proxies((left, right)):
            numbers = _is_scalar(left) and _is_scalar(right)
            return call(operation.on_floats if numbers else operation.on_arrays, left, right)
        if any(type(side) is np.ndarray for side in (left, right)):  # an array of Values
            function = np.matmul if operation is products.matmul else operation.on_arrays
            return function(_as_objects(left), _as_objects(right))
        return super().combine(operation, left, right)

    def record(self, operation: Operation, *arguments: Any) -> Any:
        node = super().record(operation, *arguments)
        # `identity` is how mp.grad makes a variable, and a variable must pass a gradient.
        if operation is pointwise.identity or not only_proxies(arguments):
            return node
        return proxy(node, node.result)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        if method == "__call__" and ufunc in _ARITHMETIC and all(map(_is_scalar, arguments)) and not options:
            return self.combine(_ARITHMETIC[ufunc], *arguments)
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        if only_proxies(arguments):
            return call(function, *arguments, **options)
        if any(type(argument) is Tensor for argument in arguments):
            return Tensor.__array_ufunc__(self, ufunc, method, *arguments, **options)
        return function(*map(_as_objects, arguments), **options)  # Values meet it element by element

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(self.plain, *arguments[1:], **options)
        if only_proxies([*arguments, *options.values()]):
            return call(function, *arguments, **options)
        if function is np.take_along_axis and only_proxies(arguments[1:]):  # a Tensor, and labels
            return rearranged(function, *arguments, **options)
        return Tensor.__array_function__(self, function, types, arguments, options)

    def __eq__(self, other: object) -> Any:
        return self.compare(pointwise.equal, self, other)

    def __ne__(self, other: object) -> Any:
        return self.compare(pointwise.unequal, self, other)

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        if local.tracer:
            local.tracer.guard(Aspect.TRUTH, self.node, bool(self.plain), BRANCH)
        return bool(self.plain)

    def __index__(self) -> int:
        return operator.index(self.pinned(INDEX))

    def __float__(self) -> float:
        return float(self.pinned())

    def __int__(self) -> int:
        return int(self.pinned("In place of table[int(i)], use mp.take(table, i)"))

    def __format__(self, spec: str) -> str:
        return format(self.pinned(), spec)

    def __repr__(self) -> str:
        return str(self.pinned())


class Number(Proxy, Value):
    """Stands for a float, an int or a bool. In the graph it is always a float."""

    __slots__ = ()

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        if type(left) is Value or type(right) is Value:
            return Value.record(self, operation, left, right)
        plain = list(map(plain_of, (left, right)))
        if not all(isinstance(x, _EXACT_AS_FLOATS) for x in plain):
            return super().combine(operation, left, right)
        # Traced as the engine's own arithmetic, which every back end knows.
        node = Value.record(self, operation, left, right)
        return proxy(
            node, operator.pow(*plain) if operation is pointwise.power else operation.on_floats(*plain)
        )

    def __neg__(self) -> Any:
        return proxy(Value.record(self, pointwise.negative, self), -self.plain)

    def __abs__(self) -> Any:
        return proxy(Value.record(self, pointwise.absolute, self), abs(self.plain))

    def __hash__(self) -> int:
        return hash(self.pinned(INDEX))


class Array(Proxy, Tensor):
    """Stands for an array, and keeps its dtype."""

    __slots__ = ()

    row_of: tuple[Node, tuple[int, ...]] | None = None
    is_private = False  # whether the function has made it itself, so that `+=` changes nothing else

    def __getitem__(self, key: Any) -> Any:
        position = key if type(key) is tuple else (key,)
        if not local.tracer or not all(type(x) is int or isinstance(x, np.integer) for x in position):
            return call(operator.getitem, self, key)
        # X[i][j] is traced as X[i, j], so that a back end sees which array the number came from.
        whole, start = self.row_of or (self.node, ())
        part, position = self.plain[key], (*start, *map(int, position))
        if not part.ndim:
            return element(whole, position, part)
        row = proxy(node_for(linear.index, (whole, position), part), part)
        row.row_of, self.is_private = (whole, position), False
        return row

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if callable(getattr(self.plain, name)):
            return partial(call, getattr(np.ndarray, name), self)
        return getattr(self.pinned(), name)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self.pinned("In place of np.array(x) or table[x], use x or mp.take(table, x)"), dtype)

    def __neg__(self) -> Any:
        return call(np.negative, self)

    def __abs__(self) -> Any:
        return call(np.abs, self)

    def tolist(self) -> Any:
        return elements(self.node) if local.tracer else self.plain.tolist()

    def update(self, function: Callable[..., Any], other: Any) -> Array:
        """`x += y`. Each name for this array sees the change, but no view of it would."""
        if not self.is_private:
            local.tracer.refuse(
                "it edits an argument, a view or .data in place", "Write x = x / 2 for x /= 2"
            )
        result = function(self, other)
        if not only_proxies(result) or result.shape != self.shape:
            raise TypeError("the result does not fit into the array")
        result = result if result.dtype == self.dtype else result.astype(self.dtype, casting="same_kind")
        self.node, self.plain, self._data, self.result = result.node, result.plain, result._data, result._data
        return self


def _calling(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: call(function, other, self)
    return lambda self, *arguments, **options: call(function, self, *arguments, **options)


def _updating(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: self.update(function, other)


for _name in "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor":
    setattr(Array, f"__i{_name}__", _updating(getattr(operator, f"__{_name}__")))
    setattr(Number, f"__i{_name}__", lambda self, other: NotImplemented)
# The operators that nodes lack, and the methods in which an array differs from a Tensor.
for _name in "and", "or", "xor", "floordiv", "mod", "lshift", "rshift", "divmod":
    _function = getattr(operator, f"__{_name}__", divmod)
    setattr(Proxy, f"__{_name}__", _calling(_function))
    setattr(Proxy, f"__r{_name}__", _calling(_function, reflected=True))
for _function in operator.invert, math.floor, math.ceil, round:
    setattr(Proxy, f"__{_function.__name__}__", _calling(_function))
for _name in vars(Tensor).keys() & vars(np.ndarray).keys() - vars(Array).keys():
    if _name[0] != "_" and callable(vars(Tensor)[_name]):
        setattr(Array, _name, _calling(getattr(np.ndarray, _name)))


def proxy(node: Any, plain: Any) -> Any:
    made = object.__new__(Number if node.is_one_number else Array)
    made.begin_as_leaf(node.result)
    if isinstance(plain, np.ndarray):
        plain = plain.view()
        plain.flags.writeable = False  # an edit in place would not be replayed
    made.node, made.plain, node.origin = node, plain, _FROM_DATA
    return made


def plain_of(x: Any) -> Any:
    return x.plain if isinstance(x, Proxy) else x


def unwrapped(things: Any) -> tuple[Any, ...]:
    if {Number, Array}.isdisjoint(map(type, things)):
        return things  # type: ignore[no-any-return]
    return tuple([x.node if isinstance(x, Proxy) else x for x in things])


def only_proxies(thing: Any) -> bool:
    """Whether `thing` holds proxies and no other node, so that an ordinary call has plain data here."""
    return {isinstance(node, Proxy) for node in _nodes_in(thing)} == {True}


def element(array: Node, position: tuple[int, ...], plain: Any) -> Any:
    return proxy(node_for(linear.element, (array, position), float(plain)), plain)


def elements(array: Node) -> Any:
    """A proxy for each number of `array`, nested like `ndarray.tolist()`."""
    numbers = np.empty(array.result.shape, object)
    for position in np.ndindex(numbers.shape):
        numbers[position] = element(array, position, array.result.item(position))
    return numbers.tolist()


def call(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Call a function on the plain data that its arguments stand for, and trace that as a host call."""
    if local.tracer and FunctionType in map(type, [*arguments, *options.values()]):
        local.tracer.refuse("it hands NumPy a function to call", "Write that with array operations")
    key = None
    if local.tracer and not options and {Number, int}.issuperset(map(type, arguments)):
        key = function, *[x if type(x) is int else (x.node, type(x.plain)) for x in arguments]
        if key in local.tracer.numbers:
            return local.tracer.numbers[key]
    operation, operands, result = host_call(function, arguments, options)
    if not local.tracer:
        return result
    if "out" in options or result is None:
        local.tracer.refuse("it writes into an array in place", "Write a = a + x for a += x")
    for source in _nodes_in(arguments):
        if type(source) is Array and source.is_private:  # until there is a view of it
            parts = result if type(result) in (list, tuple) else [result]
            source.is_private = not any(np.may_share_memory(source.plain, x) for x in parts if _is_numbers(x))
    made = traced(operation, operands, result)
    if key and type(made) is Number:
        local.tracer.numbers[key] = made
    return made


def host_call(function: Any, arguments: Any, options: dict[str, Any]) -> tuple[HostCall, list[Any], Any]:
    """The operation, its operands, and its result."""
    operands: list[Any] = []

    def split(argument: Any) -> tuple[Any, ...]:
        """An argument with Slots in it, and the same with plain data."""
        if type(argument) in (list, tuple, slice):
            is_slice = type(argument) is slice
            parts = list(map(split, (argument.start, argument.stop, argument.step) if is_slice else argument))
            sides = ([part[side] for part in parts] for side in (0, 1))
            return tuple([slice(*side) if is_slice else type(argument)(side) for side in sides])
        if isinstance(argument, np.ndarray) and only_proxies(argument):
            argument = call(np.array, argument.tolist())
        if not isinstance(argument, Node):
            operands.append(argument.copy() if isinstance(argument, np.ndarray) else argument)
            return Slot(len(operands) - 1), argument
        plain = argument.plain if isinstance(argument, Proxy) else argument.current()
        operands.append(argument.node if isinstance(argument, Proxy) else argument)
        return Slot(len(operands) - 1, type(plain) if argument.is_one_number else None), plain

    (slots, plain), (named_slots, named) = split(list(arguments)), split(list(options.values()))
    with heard_by(None):
        result = function(*plain, **dict(zip(options, named)))
    return HostCall(function, slots, dict(zip(options, named_slots))), operands, result


def traced(operation: HostCall, operands: list[Any], result: Any) -> Any:
    """The proxy for a host call's result."""
    if isinstance(result, SCALARS):
        operation.gives_number = True
        return proxy(node_for(operation, operands, float(result)), result)
    node = node_for(operation, operands, result)
    if _is_numbers(result):
        if not isinstance(operation.function, np.ufunc):  # a shape can depend on values, as in x[x > 0]
            local.tracer.guard(Aspect.SHAPE, node, result.shape, SHAPE)
        made = proxy(node, result)
        made.is_private = result.flags.owndata and result.flags.writeable
        return made
    if type(result) in (list, tuple) and all(isinstance(x, SCALARS) or _is_numbers(x) for x in result):
        local.tracer.guard(Aspect.LENGTH, node, len(result), SHAPE)  # as from np.split or divmod
        pick = partial(HostCall, operator.getitem, [Slot(0), Slot(1)], {})
        return type(result)([traced(pick(), [node, at], part) for at, part in enumerate(result)])
    for source in operands:
        if isinstance(source, Node):
            proxy(source, None).pinned()
    return result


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
    if isinstance(argument, Array):
        return np.array(argument.tolist(), object)
    return np.array([argument], object).reshape(()) if isinstance(argument, Number) else argument
