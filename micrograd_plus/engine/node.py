"""A node is the record of one operation: what was done, to which inputs, and the numbers that they had."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from ..rules import Operation
from ..rules import pointwise as rules
from .support.mode import next_serial as next_serial
from .support.protocols import NodeProtocols

Method: TypeAlias = Callable[[Any, Any], Any]


class Node(NodeProtocols):
    """What Value and Tensor share. A node points only at its inputs, so a graph has no reference cycle."""

    __slots__ = ("__dict__", "__weakref__", "_data", "_grad", "operation", "result", "serial")

    operation: Operation | None  # None on a leaf
    inputs: tuple[Node | None, ...]  # None where the argument was a plain number or a setting
    operands: tuple[Any, ...]  # the numbers that the arguments had at the time
    result: Any  # the number that came out, whatever is assigned to .data later
    serial: int  # counts up as nodes are made, so inputs always come before their results
    _data: Any
    _grad: Any  # on a result, None until a backward pass has been through it

    is_one_number = False  # as a Value is
    _b: Any = None  # is a number where an operator made a Value
    label: str = ""
    measured_at: Any = None  # the data that a leaf had when it got the gradient that it holds

    def begin_as_leaf(self, data: Any) -> None:
        self._data = self.result = data
        self.operation = None
        self.inputs = self.operands = ()
        self.serial = next_serial()
        self._grad = 0 if type(data) is float else None

    def current(self) -> Any:
        """The data as it is now, for the library to read. Never edit what this returns."""
        return self._data

    def __neg__(self) -> Any:
        return self.record(rules.negative, self)

    def __abs__(self) -> Any:
        return self.record(rules.absolute, self)

    def exp(self) -> Any:
        return self.record(rules.exp, self)

    def log(self) -> Any:
        return self.record(rules.log, self)

    def sqrt(self) -> Any:
        return self.record(rules.sqrt, self)

    def sin(self) -> Any:
        return self.record(rules.sin, self)

    def cos(self) -> Any:
        return self.record(rules.cos, self)

    def tanh(self) -> Any:
        return self.record(rules.tanh, self)

    def sigmoid(self) -> Any:
        return self.record(rules.sigmoid, self)

    def relu(self) -> Any:
        return self.record(rules.relu, self)

    def leaky_relu(self, slope: float = 0.01) -> Any:
        return self.record(rules.leaky_relu, self, slope)

    def softplus(self) -> Any:
        return self.record(rules.softplus, self)

    def step(self, at_zero: float = 1) -> Any:
        return self.record(rules.step, self, at_zero)
