"""Value: one number in a graph."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite, nan
from typing import Any

from ..rules import Operation, checks
from ..rules import pointwise as rules
from .backward import backward
from .node import Method, Node, next_serial
from .support.closures import MicrogradProtocols
from .support.convert import PLAIN, REAL, as_number
from .support.mode import recording
from .support.number import NumberProtocols
from .support.stale import Stale

_blank, _is_recording = object.__new__, recording.get


def operator(operation: Operation) -> tuple[Method, Method]:
    """The two methods behind a sign such as `*`: one for `x * 2`, and one for `2 * x`."""
    compute = operation.on_floats

    def apply(left: Any, right: Any) -> Any:
        # `a` and `b` are the two numbers. A plain number has no node, so its side becomes None.
        if type(left) is Value and type(right) is Value:
            a, b = left._data, right._data
        elif type(left) is Value and type(right) in PLAIN:
            a, b, right = left._data, float(right), None
        elif type(right) is Value and type(left) in PLAIN:
            a, b, left = float(left), right._data, None
        else:  # an array, or a less usual kind of number
            return (left if isinstance(left, Value) else right).combine(operation, left, right)
        try:
            result = compute(a, b)
        except (ArithmeticError, ValueError):
            result = nan
        if not isfinite(result):  # do it again slowly, to say what went wrong
            result = checks.on_floats(operation, (a, b))
        node = _blank(Value)
        node.operation = operation
        node._left, node._a = left, a
        node._right, node._b = right, b
        node._data = node.result = result
        node._grad = None
        node.serial = next_serial()
        return node if _is_recording() else node._forget_graph()

    return apply, lambda right, left: apply(left, right)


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

    __add__, __radd__ = operator(rules.add)
    __sub__, __rsub__ = operator(rules.subtract)
    __mul__, __rmul__ = operator(rules.multiply)
    __truediv__, __rtruediv__ = operator(rules.divide)
    __pow__, __rpow__ = operator(rules.power)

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


def make(operation: Operation, inputs: tuple[Any, ...], numbers: tuple[float, ...]) -> Value:
    """As `apply`, for any number of inputs: `x.exp()` at x = 3 is (exp, (x,), (3.0,))."""
    node = _blank(Value)
    node.operation = operation
    node._left, node._a = inputs, numbers
    node._data = node.result = checks.on_floats(operation, numbers)
    node._right = node._b = node._grad = None
    node.serial = next_serial()
    return node if _is_recording() else node._forget_graph()
