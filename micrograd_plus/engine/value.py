"""Value: one number in a graph."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite, nan
from typing import Any

from ..rules import Operation, checks
from .backward import backward
from .node import Node, next_serial
from .support.closures import MicrogradProtocols
from .support.convert import PLAIN, REAL, as_number
from .support.mode import recording
from .support.number import NumberProtocols
from .support.stale import Stale

_blank = object.__new__


class Value(NumberProtocols, MicrogradProtocols, Node):
    """A number that remembers how it was computed.

    >>> x = Value(3.0)
    >>> y = 2 * x * x
    >>> y.backward()
    >>> x.grad
    12.0
    """

    # An operator keeps its two inputs in `_left` and `_right`, and their numbers in `_a` and `_b`. That is
    # far quicker than making two tuples. Any other node keeps whole tuples in `_left` and `_a`; `_b` is None.
    __slots__ = ("_a", "_b", "_left", "_right")

    _left: Any
    _right: Any
    _a: Any
    _b: Any

    is_one_number = True

    def __init__(
        self,
        data: float,
        _children: Iterable[Value] = (),
        _op: str = "",
        label: str = "",
        *,
        requires_grad: bool = True,
    ) -> None:
        self.begin_as_leaf(data if type(data) is float else as_number(data, "A Value's data"))
        if label:
            self.label = label
        if requires_grad is not True:
            self.requires_grad = requires_grad
        if _op or _children != ():
            self._adopt(_children, _op)  # an operation written as in micrograd

    @property
    def inputs(self) -> tuple[Node | None, ...]:
        return self._left if self._b is None else (self._left, self._right)

    @inputs.setter
    def inputs(self, inputs: tuple[Node | None, ...]) -> None:
        self._left, self._right, self._b = inputs, None, None

    @property
    def operands(self) -> tuple[Any, ...]:
        return self._a if self._b is None else (self._a, self._b)

    @operands.setter
    def operands(self, operands: tuple[Any, ...]) -> None:
        self._a, self._b = operands, None

    @property
    def data(self) -> float:
        return self._data  # type: ignore[no-any-return]

    @data.setter
    def data(self, data: float) -> None:
        self._data = data if type(data) is float else as_number(data, "A Value's data")

    @property
    def grad(self) -> float:
        """How fast the result of the backward pass changes as this number grows."""
        if type(self.measured_at) is Stale:
            raise self.measured_at.error(self)
        return 0 if self._grad is None else self._grad

    @grad.setter
    def grad(self, grad: float | None) -> None:
        self._grad = grad if type(grad) in (float, int) else as_number(0 if grad is None else grad, ".grad")
        self.measured_at = self._data if grad else None

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        # `a` and `b` are the two numbers. A plain number has no node, so its side becomes None.
        if type(left) is Value and type(right) is Value:
            a, b = left._data, right._data
        elif type(left) is Value and type(right) in PLAIN:
            a, b, right = left._data, float(right), None
        elif type(right) is Value and type(left) in PLAIN:
            a, b, left = float(left), right._data, None
        else:
            return self._combine_with_other_kind(operation, left, right)
        return make(operation, left, a, right, b)

    def record(self, operation: Operation, *arguments: Any) -> Any:
        if len(arguments) == 1 and operation.on_floats:
            return make(operation, arguments, (self._data,))
        inputs: list[Value | None] = []
        numbers = []
        for argument in arguments:
            if isinstance(argument, Value):
                inputs.append(argument)
                numbers.append(argument._data)
            elif isinstance(argument, REAL):
                inputs.append(None)
                numbers.append(argument if type(argument) is float else as_number(argument, "An operand"))
        if len(numbers) == len(arguments) and operation.on_floats:
            return make(operation, tuple(inputs), tuple(numbers))

        from .tensor import record  # an array is involved, and tensor/ builds on this file

        return record(operation, *arguments)

    def backward(self) -> None:
        """Give each node behind this one its gradient. Leaves add it to what they hold."""
        backward(self, 1.0)

    def _new_leaf(self, data: float) -> Value:
        return Value(data)


def make(operation: Operation, left: Any, a: Any, right: Any = None, b: float | None = None) -> Value:
    """Compute an operation on floats, and keep the record of it.

    An operator passes each side's node and number: `x * 2` at x = 3 is (multiply, x, 3.0, None, 2.0).
    Anything else passes a tuple of each: `x.exp()` is (exp, (x,), (3.0,)).
    """
    try:
        result = operation.on_floats(*a) if b is None else operation.on_floats(a, b)
    except (ArithmeticError, ValueError):
        result = nan
    if not isfinite(result):  # do it again slowly, to say what went wrong
        result = checks.on_floats(operation, a if b is None else (a, b))
    node = _blank(Value)
    node._data = node.result = result
    node._grad = None
    node.operation = operation
    node._left, node._right = left, right
    node._a, node._b = a, b
    node.serial = next_serial()
    return node if recording.get() else node._forget_graph()
