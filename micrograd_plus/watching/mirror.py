"""Copies another engine's graph into our nodes, with the numbers and local derivatives that it computed.

A copy takes one of our operations, and so gets its formulas, only if that gives the same result and slopes.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.node import next_serial
from ..engine.support.closures import Closure
from ..errors import DataTypeError, UnsupportedError
from ..rules import Operation, pointwise
from .foreign import children_of, is_foreign, serial_at_birth

_OF_TWO = {"+": pointwise.add, "*": pointwise.multiply, "-": pointwise.subtract, "/": pointwise.divide}
_OF_ONE = {
    operation.name: operation
    for operation in (
        *(pointwise.relu, pointwise.tanh, pointwise.exp, pointwise.log, pointwise.sigmoid),
        *(pointwise.sin, pointwise.cos, pointwise.sqrt, pointwise.negative),
    )
}
_Recipe = tuple[Operation, tuple[Any, ...]]  # each argument is a position among the children, or a float


class Mirror:
    def __init__(self, root: Any) -> None:
        self.by_key: dict[int | None, Node] = {}
        self._copies: dict[int, Node] = {}
        order = _in_order(root)
        theirs = [node for node, _ in order]
        unwatched = count(-len(theirs))  # before all that `watch` saw
        for node, children in order:
            sources = [self._copies[id(child)] for child in children]
            copy = self._copies[id(node)] = self.by_key[-id(node)] = _copy(node, sources)
            born = serial_at_birth(node)
            copy.serial = born or next(unwatched)
            if any(source.serial > copy.serial for source in sources):
                copy.serial = next_serial()
            if born:
                self.by_key[born] = copy
        self.root = self._copies[id(root)]
        self._theirs = theirs  # kept, so that their ids stay theirs
        self.gradients: dict[Node, Any] = {}  # none, if their backward pass has not run
        if root.grad is not None and np.any(root.grad):
            self.gradients = {self._copies[id(node)]: _numbers(node, "grad") for node in theirs}

    def copy_of(self, node: Any) -> Node:
        """A node that is not in the graph gets a copy that is not either."""
        return self._copies[id(node)] if id(node) in self._copies else _copy(node, [])


def _children(node: Any) -> list[Any]:
    children = children_of(node)
    is_listed = isinstance(children, (list, tuple, set, frozenset))
    if not (is_listed and (set(map(type, children)) <= {type(node)} or all(map(is_foreign, children)))):
        raise DataTypeError(
            f"The _prev or _children of a {type(node).__name__} must hold the nodes that it was made from, "
            f"but one holds {children!r:.80}."
        )
    if isinstance(children, (set, frozenset)):  # a set's order differs from run to run
        return sorted(children, key=lambda c: (serial_at_birth(c) or 0, _label(c), float(np.sum(c.data))))
    return list(children)


def _in_order(root: Any) -> list[tuple[Any, list[Any]]]:
    """Each node with its children, and after them, without recursion."""
    order, is_done = [], {id(root): False}
    stack = [(root, children := _children(root), iter(children))]
    while stack:
        child = next(stack[-1][2], None)
        if child is None:
            order.append(stack.pop()[:2])
            is_done[id(order[-1][0])] = True
        elif id(child) not in is_done:
            is_done[id(child)] = False
            stack.append((child, children := _children(child), iter(children)))
        elif not is_done[id(child)]:
            raise UnsupportedError("This graph has a cycle: a node is among the nodes that it was made from.")
    return order


def _label(node: Any) -> str:
    label = getattr(node, "label", "")
    return label if isinstance(label, str) else ""


def _numbers(node: Any, name: str) -> Any:
    held = getattr(node, name)
    if type(held) in (float, int):
        return float(held)
    try:
        numbers = np.array(0.0 if held is None else held, float)
    except (TypeError, ValueError):
        kind = type(node).__name__
        raise DataTypeError(
            f"The .{name} of a {kind} must be a number or an array, not {held!r:.80}."
        ) from None
    return numbers if numbers.ndim else float(numbers)


def _copy(node: Any, sources: Sequence[Node]) -> Node:
    data = _numbers(node, "data")
    is_scalar = type(data) is float and all(type(source) is Value for source in sources)
    copy = Value(data) if type(data) is float else Tensor(data)
    if label := _label(node):
        copy.label = label
    if sources:
        name = str(getattr(node, "_op", "") or "")
        operands = [source.result for source in sources]
        slopes = _slopes(node) if is_scalar else None
        recipe = None if slopes is None else _recognised(name, data, operands, slopes)
        copy.operation, arguments = recipe or (_Theirs(name, node, slopes), tuple(range(len(sources))))
        copy.inputs = tuple([sources[at] if type(at) is int else None for at in arguments])
        copy.operands = tuple([operands[at] if type(at) is int else at for at in arguments])
    return copy


def _slopes(node: Any) -> list[float]:
    kept = getattr(node, "_local_grads", None)
    if kept is None:
        return _passed_back(node, 1.0)
    return [float(slope if isinstance(slope, (float, int, Real)) else slope.data) for slope in kept]


def _passed_back(node: Any, grad: Any) -> list[Any]:
    """Run its `_backward`, see what that gives each child, and put every `.grad` back as it was."""
    if not callable(getattr(node, "_backward", None)):
        raise UnsupportedError(
            f"This {type(node).__name__} has neither a _backward function nor _local_grads, so nothing says "
            "what its local derivatives are."
        )
    children = _children(node)
    saved = [(each, each.grad) for each in (node, *children)]
    try:
        for child in children:
            child.grad = np.zeros(np.shape(child.data)) if np.ndim(child.data) else 0.0
        node.grad = grad
        node._backward()
        uses = [sum(other is child for other in children) for child in children]  # x * x may list x twice
        return [_numbers(child, "grad") / times for child, times in zip(children, uses)]
    finally:
        for each, held in saved:
            each.grad = held


def _recognised(name: str, result: float, operands: list[float], slopes: list[float]) -> _Recipe | None:
    if len(operands) == 2:  # nearly every node is one of these two, so spare them the search
        a, b = operands
        if name in ("", "+") and result == a + b and slopes == [1, 1]:
            return pointwise.add, (0, 1)
        if name in ("", "*") and result == a * b and slopes == [b, a]:
            return pointwise.multiply, (0, 1)
    for operation, arguments in _candidates(name.lower(), result, operands, slopes):
        numbers = [operands[at] if type(at) is int else at for at in arguments]
        ours = [0.0] * len(operands)
        try:
            if not _agree(operation.on_floats(*numbers), result):
                continue
            wanted = [position for position, at in enumerate(arguments) if type(at) is int]
            for position, share in operation.shares(1.0, result, numbers, wanted):
                ours[arguments[position]] += share
        except (ArithmeticError, ValueError):
            continue
        if len(ours) == len(slopes) and all(map(_agree, ours, slopes)):
            return operation, arguments
    return None


def _candidates(name: str, result: float, operands: list[float], slopes: list[float]) -> Iterator[_Recipe]:
    """What a node may be. If it says what it is, nothing else will do."""
    if len(operands) <= 2:
        orders = [(0, 1), (1, 0)] if len(operands) == 2 else [(0, 0)]
        of_two = [_OF_TWO[name]] if name in _OF_TWO else () if name else _OF_TWO.values()
        if len(operands) == 2 or name:
            yield from ((operation, order) for operation in of_two for order in orders)
    if len(operands) == 1:
        yield from ((operation, (0,)) for known, operation in _OF_ONE.items() if name in ("", known))
        if name[:2] in ("", "**") and result and slopes:
            yield pointwise.power, (0, float(f"{slopes[0] * operands[0] / result:.10g}"))


def _agree(ours: float, theirs: float) -> bool:
    return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-14)


class _Theirs(Closure):
    """An operation that we know only by what the other engine does with it."""

    __slots__ = ("slopes",)

    def __init__(self, name: str, node: Any, slopes: list[float] | None) -> None:
        super().__init__(name or "operation", node, lambda: None)
        self.slopes = slopes

    def _measure(self, grad: Any, out: Any, *operands: Any) -> list[Any]:
        if self.slopes is None:
            return _passed_back(self.node, np.array(grad) if np.ndim(grad) else grad)
        return [grad * slope for slope in self.slopes]
