"""Stage 4: turn nodes into lines of a program, with constants folded and no dead or repeated work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..engine import Node, ordered
from ..rules import Operation, linear, pointwise, products, shape_of
from ..rules.checks import QUIET

add_at = Operation(  # a + scatter(...), without the array of zeros
    "add_at", None, lambda target, *rest: linear.add_at(np.array(target), *rest), listed=False
)


class Line:
    """One result of the program. An operand that is not a Line is a constant."""

    __slots__ = ("operands", "operation", "sample", "serial", "sources")

    def __init__(
        self, operation: Operation | None, operands: Sequence[Any], sample: Any, serial: int
    ) -> None:
        self.operation = operation  # None on an input
        self.operands = operands
        self.sources: list[Line] = [x for x in operands if type(x) is Line]
        self.sample = sample  # the result as recorded; every replay gives the same type, shape and dtype
        self.serial = serial


def simplify(inputs: Iterable[Node], roots: Sequence[Node]) -> tuple[list[Line], dict[Node, Line]]:
    """The lines that `roots` need, in order, and the line of each node that is not a constant."""
    program = _Program()
    line_of = {node: Line(None, (), node.current(), 0) for node in inputs}
    for node in ordered(*roots):
        if node not in line_of and not line_of.keys().isdisjoint(node.inputs):
            operands = [line_of.get(source, x) for source, x in zip(node.inputs, node.operands)]  # type: ignore[arg-type]
            program.serial = node.serial
            line_of[node] = program.line(node.operation, operands, node.result)

    needed = {line_of[root] for root in roots if root in line_of}
    for line in reversed(program.lines.values()):
        if line in needed:
            needed.update(line.sources)
    return [line for line in program.lines.values() if line in needed], line_of


def sample_of(operand: Any) -> Any:
    return operand.sample if type(operand) is Line else operand


def same_form(a: Any, b: Any) -> bool:
    """Whether one can stand for the other. Layout counts, since it sets the order in which a sum rounds."""
    return _same_shape_and_type(a, b) and (type(a) is float or a.flags.fnc == b.flags.fnc)


def _same_shape_and_type(a: Any, b: Any) -> bool:
    return type(a) is type(b) and (type(a) is float or (a.shape == b.shape and a.dtype == b.dtype))


class _Program:
    def __init__(self) -> None:
        self.lines: dict[Any, Line] = {}  # by what each computes, so that nothing is computed twice
        self.serial = 0

    def line(self, operation: Any, operands: Sequence[Any], sample: Any) -> Line:
        if operation in _SHORTCUTS and (line := _SHORTCUTS[operation](self, sample, *operands)):
            return line  # type: ignore[no-any-return]
        key = (operation, *[x if type(x) is Line else _key(x) for x in operands])
        return self.lines.get(key) or self.lines.setdefault(
            key, Line(operation, operands, sample, self.serial)
        )

    def apply(self, operation: Operation, *operands: Any) -> Any:
        sample = QUIET.copy().run(operation, *map(sample_of, operands))
        return self.line(operation, operands, sample) if Line in map(type, operands) else sample


def _key(constant: Any) -> Any:
    if type(constant) in (float, int, bool):
        return repr(constant)  # which tells 1 from 1.0, and 0.0 from -0.0
    if type(constant) is tuple:
        return tuple(map(_key, constant))
    if isinstance(constant, np.ndarray):
        return constant.shape, constant.dtype, constant.tobytes()
    literal = constant is None or isinstance(constant, (float, int, slice, str, np.generic, np.dtype))
    return repr(constant) if literal else id(constant)


# Shortcuts. Each gives a cheaper line with the very same result, or None.


def _unchanged(program: _Program, sample: Any, x: Any, *settings: Any) -> Line | None:
    return x if type(x) is Line and same_form(x.sample, sample) else None


def _is_all(operand: Any, number: float) -> bool:
    if type(operand) is float:
        return operand == number
    return type(operand) is not Line and bool(np.all(operand == number))


def _made_by(operand: Any, operation: Operation) -> bool:
    return type(operand) is Line and operand.operation is operation


def _add(program: _Program, sample: Any, a: Any, b: Any) -> Any:
    for x, other in (a, b), (b, a):
        if _is_all(other, 0):
            return _unchanged(program, sample, x)
        if _made_by(other, linear.scatter) and _same_shape_and_type(sample_of(x), other.sample):
            share, _, pattern, *arrays = other.operands
            if other is b or not arrays:  # arrays may choose a place twice, and then the order matters
                return program.line(add_at, (x, share, pattern, *arrays), sample)
    if _made_by(b, pointwise.negative):
        return program.line(pointwise.subtract, (a, *b.operands), sample)
    return None


def _multiply(program: _Program, sample: Any, a: Any, b: Any) -> Line | None:
    if _is_all(a, 1) or _is_all(b, 1):
        return _unchanged(program, sample, a if type(a) is Line else b)
    return None


def _power(program: _Program, sample: Any, x: Any, n: Any) -> Line | None:
    return program.line(pointwise.multiply, (x, x), sample) if type(n) is float and n == 2 else None


def _reshape(program: _Program, sample: Any, x: Line, shape: Any) -> Line | None:
    if _made_by(x, linear.reshape):
        return program.line(linear.reshape, (x.operands[0], shape), sample)
    return _unchanged(program, sample, x)


def _transpose(program: _Program, sample: Any, x: Line, axes: tuple[int, ...]) -> Line | None:
    if _made_by(x, linear.transpose):
        x, earlier = x.operands
        return program.line(linear.transpose, (x, tuple([earlier[axis] for axis in axes])), sample)
    return _unchanged(program, sample, x) if axes == tuple(range(len(axes))) else None


def _item(program: _Program, sample: Any, x: Line) -> Line | None:
    if _made_by(x, linear.index) and not shape_of(x.sample) and set(map(type, x.operands[1])) == {int}:
        return program.line(linear.element, x.operands, sample)
    return _unchanged(program, sample, x)


def _total(program: _Program, sample: Any, x: Line, axes: tuple[int, ...], keepdims: bool) -> Line | None:
    """Decide now, and not at each call, what `linear.add_up` would do."""
    if type(x.sample) is not np.ndarray or not x.sample.flags.forc:
        return None
    ones = linear.ones_that_add_up(x.sample.shape, x.sample.dtype, axes, keepdims)
    return (
        None if ones is None else program.line(products.matmul, (x, ones) if axes[0] else (ones, x), sample)
    )


def _affine(program: _Program, sample: Any, x: Any, weight: Any, bias: Any) -> Any:
    product = program.apply(products.matmul, x, program.apply(linear.transpose, weight, (1, 0)))
    return program.line(pointwise.add, (product, bias), sample)


_SHORTCUTS: dict[Operation, Any] = {
    pointwise.hold: _unchanged,
    pointwise.identity: _unchanged,
    linear.cast: _unchanged,
    linear.broadcast: _unchanged,
    linear.reshape: _reshape,
    linear.transpose: _transpose,
    linear.item: _item,
    linear.total: _total,
    pointwise.add: _add,
    pointwise.multiply: _multiply,
    pointwise.power: _power,
    products.affine: _affine,
}
