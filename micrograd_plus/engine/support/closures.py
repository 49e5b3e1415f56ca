"""Lets programs written for micrograd use `_prev`, `_op` and `_backward`, and add operations as closures."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import PurePath
from typing import Any, NoReturn

from ...errors import DataTypeError, UnsupportedError
from ...rules import Variadic, pointwise
from ..node import Node
from .mode import recording

_SYMBOLS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**", "negative": "neg",
    "relu": "ReLU",
}  # fmt: skip


class OverwrittenGradientError(UnsupportedError):
    """A `_backward` closure assigns a gradient where it should add to it."""


class _Zero(float):
    """The gradient that a closure finds on an input. It notes whether it is added to."""

    was_used = False

    def __add__(self, share: float) -> float:
        self.was_used = True
        return share

    def __sub__(self, share: float) -> float:
        return self + -share

    __radd__ = __add__


class MicrogradProtocols:
    """The part of Value that programs written for micrograd reach for."""

    __slots__ = ()

    def _adopt(self: Any, children: Iterable[Node], name: str) -> None:
        """Make this node the result of a user's operation on `children`."""
        listed: list[Any] = list(children) if isinstance(children, Iterable) else [None]
        if not all(isinstance(child, Node) and not hasattr(child, "shape") for child in listed):
            raise DataTypeError(
                f"The second argument of Value must be a tuple of Values, but got {children!r}. "
                "To name a Value, write Value(2.0, label='x')."
            )
        if isinstance(children, (set, frozenset)):
            listed.sort(key=lambda child: child.serial)  # a set's order differs from run to run
        if not listed:
            self._op = name
            return
        _become(self, Closure(str(name)), dict.fromkeys([(child, child.current()) for child in listed]))
        if not recording.get():
            self._forget_graph()

    @cached_property
    def _prev(self: Any) -> tuple[Node, ...]:
        """The inputs as micrograd lists them: constants are Values too, but an exponent is part of `_op`."""
        pairs = list(zip(self.inputs, self.operands))[: -1 if _has_plain_exponent(self) else None]
        return tuple(
            self._new_leaf(x) if source is None else source
            for source, x in pairs
            if source is not None or type(x) is float
        )

    @cached_property
    def _op(self: Any) -> str:
        return symbol(self)

    @property
    def _backward(self: Any) -> Callable[[], None]:
        """A function that passes `self.grad` one step back, as the operation stands now."""
        operation, operands = self.operation, self.operands
        if isinstance(operation, Closure) and operation.function:
            return operation.function  # type: ignore[no-any-return]
        sources = {position: source for position, source in enumerate(self.inputs) if source is not None}

        def step() -> None:
            for position, share in (
                operation.shares(self.grad, self.result, operands, sources) if sources else ()
            ):
                sources[position].grad += share

        return step

    @_backward.setter
    def _backward(self: Any, function: Callable[[], None]) -> None:
        if self.operation is not None:
            pairs = [pair for pair in zip(self.inputs, self.operands) if pair[0] is not None]
            _become(self, Closure(symbol(self), self, function), dict.fromkeys(pairs))
        elif not self.is_detached:
            raise UnsupportedError(
                "This Value has no inputs, so its _backward would never be reached in order. "
                "Name them when you make it, as in Value(result, (self,), 'name')."
            )


class Closure(Variadic):
    """An operation known only by a `_backward` function. Its rule is to run that and see what it adds."""

    __slots__ = ("function", "node")

    def __init__(
        self, name: str, node: Node | None = None, function: Callable[[], None] | None = None
    ) -> None:
        super().__init__(name or "custom", None, None, self._measure if function else _flat, listed=False)
        self.node: Any = node
        self.function: Any = function

    def _measure(self, grad: Any, out: Any, *operands: Any) -> list[float]:
        if any(isinstance(number, Node) for number in (grad, out, *operands)):
            raise UnsupportedError(
                f"The operation {self.name!r} has a _backward closure, which gives only a first derivative, "
                "as a number. Define it with mp.define_operation to go further."
            )
        sources = self.node.inputs
        saved = [(node, node._data, node._grad, node.measured_at) for node in (self.node, *sources)]
        zeros = [_Zero() for _ in sources]
        try:
            # The closure reads .data when it runs, so show it the numbers of the recorded pass.
            self.node._data, self.node._grad = out, grad
            for source, operand, zero in zip(sources, operands, zeros):
                source._data, source._grad, source.measured_at = operand, zero, None
            self.function()
            if any(source._grad is not zero and not zero.was_used for source, zero in zip(sources, zeros)):
                raise self._overwrites()
            return [float(source._grad) for source in sources]
        finally:
            for node, data, held, measured_at in saved:
                node._data, node._grad, node.measured_at = data, held, measured_at

    def _overwrites(self) -> OverwrittenGradientError:
        code = getattr(self.function, "__code__", None)
        place = f" ({PurePath(code.co_filename).name}, line {code.co_firstlineno})" if code else ""
        return OverwrittenGradientError(
            f"The _backward closure of {self.name!r}{place} sets an input's .grad with `=`. Use `+=`: an "
            "input that is used twice gets a share from each use, and `=` would keep only the last."
        )

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError(
            f"This graph cannot be copied or pickled: the _backward closure of {self.name!r} would still "
            "act on the original nodes. Define the operation with mp.define_operation."
        )


def _flat(grad: Any, out: Any, *operands: Any) -> list[float]:
    return [0.0] * len(operands)


def _become(node: Node, operation: Closure, pairs: Iterable[tuple[Any, Any]]) -> None:
    node.operation, node._grad = operation, None
    node.inputs, node.operands = zip(*pairs)


def _has_plain_exponent(node: Node) -> bool:
    return node.operation is pointwise.power and node.inputs[1] is None


def symbol(node: Node) -> str:
    if node.operation is None:
        return ""
    if _has_plain_exponent(node):
        return f"**{node.operands[1]}".removesuffix(".0")
    name = node.operation.name
    return name if isinstance(node.operation, Closure) else _SYMBOLS.get(name, name)
