"""A node is the record of one operation: what was done, to which inputs, and the numbers that they had."""

from __future__ import annotations

import itertools
from typing import Any, NoReturn, Self

import numpy as np

from ..errors import UnsupportedError
from ..rules import Operation, Recorder
from ..rules import pointwise as rules
from . import pickling, squashing
from .mode import recording, switched, tracer

next_serial = itertools.count().__next__


class Node(Recorder):
    """What Value and Tensor share. A node points only at its inputs, so a graph has no reference cycle."""

    __slots__ = ("__dict__", "__weakref__", "_data", "_grad", "operation", "result", "serial")

    operation: Operation | None  # None on a leaf
    inputs: tuple[Node | None, ...]  # None where the argument was a constant or a setting
    operands: tuple[Any, ...]  # the numbers that the arguments had at the time
    result: Any  # the number that came out, whatever is assigned to .data later
    serial: int  # counts up as nodes are made, so inputs always come before their results
    _data: Any
    _grad: Any

    # Most nodes never set these, and so pay nothing for them.
    label: str = ""
    is_parameter: bool = False
    was_compared: bool = False  # Python may have branched on it, which the graph cannot show
    was_unrecorded: bool = False  # made under no_grad
    was_detached: bool = False
    squashed: tuple[Operation, Any] | None = None  # see squashing.py
    is_unsquashed: bool = False  # squashing.py has looked behind it already, and found nothing
    grad_measured_at: Any = None  # a leaf's data at its last backward pass, until .grad is assigned

    def _begin_as_leaf(self, data: Any) -> None:
        self._data = self.result = data
        self.operation = None
        self.inputs = self.operands = ()
        self.serial = next_serial()

    def _forget_graph(self) -> Any:
        if tracer.get():
            return self._held()
        if squashed := squashing.behind(self):
            self.squashed = squashed
        self._begin_as_leaf(self.result)
        self.was_unrecorded = True
        return self

    def become_leaf(self) -> None:
        """Keep the number, and drop the record of how it was computed."""
        self._begin_as_leaf(self.current())
        self.was_unrecorded = False

    def detach(self) -> Any:
        """The same data as a new leaf: no gradient flows back through it."""
        if tracer.get():
            return self._held()
        leaf = self._as_new_leaf()
        leaf.was_detached = True
        if self.current() is self.result:
            leaf.squashed = squashing.behind(self)
        return leaf

    def _as_new_leaf(self) -> Node:
        raise NotImplementedError

    def _held(self) -> Any:
        """Stop the gradient but stay in the graph, since a replay must compute this number afresh."""
        with switched(recording, True):
            return self.record(rules.hold, self)

    def current(self) -> Any:
        """The data as it is now, for the library to read. Never edit what this returns."""
        return self._data

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        """Compute `left` and `right` under an operator, as a new node. See value.py and tensor.py.

        `record` does the same for any number of arguments, a little more slowly.
        """
        raise NotImplementedError

    def __add__(self, other: Any) -> Any:
        return self.combine(rules.add, self, other)

    def __radd__(self, other: Any) -> Any:
        return self.combine(rules.add, other, self)

    def __sub__(self, other: Any) -> Any:
        return self.combine(rules.subtract, self, other)

    def __rsub__(self, other: Any) -> Any:
        return self.combine(rules.subtract, other, self)

    def __mul__(self, other: Any) -> Any:
        return self.combine(rules.multiply, self, other)

    def __rmul__(self, other: Any) -> Any:
        return self.combine(rules.multiply, other, self)

    def __truediv__(self, other: Any) -> Any:
        return self.combine(rules.divide, self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return self.combine(rules.divide, other, self)

    def __pow__(self, other: Any) -> Any:
        return self.combine(rules.power, self, other)

    def __rpow__(self, other: Any) -> Any:
        return self.combine(rules.power, other, self)

    def __neg__(self) -> Any:
        return self.record(rules.negative, self)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Any:
        return self.record(rules.absolute, self)

    def __iadd__(self, other: Any) -> Any:
        if self.operation is None:
            self._refuse_as_update("+=", other)
        return self + other

    def __isub__(self, other: Any) -> Any:
        if self.operation is None:
            self._refuse_as_update("-=", other)
        return self - other

    def _refuse_as_update(self, sign: str, step: Any) -> None:
        """In PyTorch, `p -= lr * p.grad` trains. Here it would only point the name `p` at a new node."""
        then = self.grad_measured_at
        awaits_step = then is not None and np.any(self._grad) and np.array_equal(self.current(), then)
        if awaits_step and not isinstance(step, Node) and (self.is_parameter or not recording.get()):
            raise UnsupportedError(
                f"`p {sign} ...` makes a new node and leaves the parameter as it was. "
                f"Write `p.data {sign} ...`, or `x = p {sign[0]} ...` if you meant a new node."
            )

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

    # Comparisons look at the data and record nothing.

    def compare(self, operation: Operation, left: Any, right: Any) -> Any:
        raise NotImplementedError

    def __gt__(self, other: Any) -> Any:
        return self.compare(rules.greater, self, other)

    def __lt__(self, other: Any) -> Any:
        return self.compare(rules.greater, other, self)

    def __ge__(self, other: Any) -> Any:
        return self.compare(rules.at_least, self, other)

    def __le__(self, other: Any) -> Any:
        return self.compare(rules.at_least, other, self)

    def __float__(self, *_: Any) -> NoReturn:
        kind = type(self).__name__
        raise UnsupportedError(
            f"Turning a {kind} into a plain number would drop its gradient. For maths, use x.exp() or "
            "mp.exp(x) in place of math.exp(x). If you want only the number, use .item() or .data."
        )

    __int__ = __round__ = __float__

    @property
    def _mask(self) -> NoReturn:
        """`np.ma` asks any operand for this, and would then compute with the bare `_data`."""
        raise UnsupportedError("A masked array would drop the gradient. Use mp.where(mask, ...) instead.")

    def __reduce__(self) -> tuple[Any, ...]:
        return pickling.reduce(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        pickling.restore(self, state)
        self.serial = next_serial()
