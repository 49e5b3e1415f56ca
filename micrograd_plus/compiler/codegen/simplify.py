"""Turns nodes into instructions, with constants folded and no dead or repeated work."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...engine import Node, ordered
from ...rules import Kind, Operation, linear, losses, pointwise, products, reductions, shape_of
from ...rules.checks import QUIET
from ...rules.kernels import below_largest, ones_that_add_up
from ..ir import Instruction, sample_of

_SMALL = 2048  # elements

add_at = Operation(  # a + scatter(...), without the array of zeros
    "add_at", None, lambda target, *rest: linear.add_at(np.array(target), *rest), listed=False
)
shift = Operation("below_largest", None, below_largest, kind=Kind.GENERAL, listed=False)


def simplify(
    inputs: Iterable[Node], roots: Sequence[Any], middle: int
) -> tuple[list[list[Instruction]], Any]:
    """The instructions that `roots` need, before and after the serial number `middle`.

    Also a function that gives the instruction or the constant for a root or an input.
    """
    program = _Program()
    line_of = {node: Instruction(None, (), node.current()) for node in inputs}
    roots, count = [root for root in roots if isinstance(root, Node)], 0
    for node in ordered(*roots):
        has_effect = getattr(node.operation, "has_effect", False)
        if node not in line_of and (has_effect or not line_of.keys().isdisjoint(node.inputs)):
            operands = [line_of.get(source, x) for source, x in zip(node.inputs, node.operands)]  # type: ignore[arg-type]
            line_of[node] = program.line(node.operation, operands, node.result)
            count = len(program.lines) if node.serial < middle else count

    lines, needed = list(program.lines.values()), {line_of[root] for root in roots if root in line_of}
    for line in reversed(lines):
        if line in needed:
            needed.update(line.sources)
    halves = [[line for line in half if line in needed] for half in (lines[:count], lines[count:])]
    return halves, lambda x: line_of.get(x, x.result) if isinstance(x, Node) else x


def same_form(a: Any, b: Any) -> bool:
    """Whether one can stand for the other. Layout counts, since it sets the order in which a sum rounds."""
    return _same_shape_and_type(a, b) and (
        type(a) is float or a.strides == b.strides or (a.flags.c_contiguous and b.flags.c_contiguous)
    )


def _same_shape_and_type(a: Any, b: Any) -> bool:
    return type(a) is type(b) and (type(a) is float or (a.shape == b.shape and a.dtype == b.dtype))


class _Program:
    def __init__(self) -> None:
        self.lines: dict[Any, Instruction] = {}  # by what each computes, so that nothing is computed twice

    def line(self, operation: Any, operands: Sequence[Any], sample: Any) -> Instruction:
        if operation in _SHORTCUTS and (line := _SHORTCUTS[operation](self, sample, *operands)):
            return line  # type: ignore[no-any-return]
        if type(sample) is np.ndarray and operation is pointwise.multiply:  # NumPy would, at each call
            operands = [np.asarray(x) if isinstance(x, np.generic) else x for x in operands]
        key = (operation, *map(_key, operands))
        return self.lines.get(key) or self.lines.setdefault(key, Instruction(operation, operands, sample))

    def apply(self, operation: Operation, *operands: Any) -> Any:
        sample = QUIET.copy().run(operation, *map(sample_of, operands))
        return self.line(operation, operands, sample) if Instruction in map(type, operands) else sample


def _key(constant: Any) -> Any:
    if type(constant) is Instruction:
        return constant
    if type(constant) in (float, int, bool):
        return repr(constant)  # which tells 1 from 1.0, and 0.0 from -0.0
    if type(constant) is tuple:
        return tuple(map(_key, constant))
    if isinstance(constant, np.ndarray):
        return constant.shape, constant.dtype, constant.tobytes()
    literal = constant is None or isinstance(constant, (float, int, slice, str, np.generic, np.dtype))
    return repr(constant) if literal else id(constant)


# Shortcuts. Each gives a cheaper line with the very same result, or None.


def _unchanged(program: _Program, sample: Any, x: Any, *settings: Any) -> Instruction | None:
    return x if type(x) is Instruction and same_form(x.sample, sample) else None


def _is_all(operand: Any, number: float) -> bool:
    if type(operand) is float:
        return operand == number
    return type(operand) is not Instruction and bool(np.all(operand == number))


def _made_by(operand: Any, operation: Operation) -> bool:
    return type(operand) is Instruction and operand.operation is operation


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


def _multiply(program: _Program, sample: Any, a: Any, b: Any) -> Instruction | None:
    if _is_all(a, 1) or _is_all(b, 1):
        return _unchanged(program, sample, a if type(a) is Instruction else b)
    if type(sample) is not np.ndarray:
        return None
    for x, other in (a, b), (b, a):
        small = other.operands[0] if _made_by(other, linear.broadcast) else None
        if type(sample_of(small)) is np.ndarray and same_form(sample_of(x), sample):
            return program.line(pointwise.multiply, (x, small), sample)
    if _made_by(b, pointwise.greater) and _is_all(b.operands[1], 0) and np.size(sample) <= _SMALL:
        # A relu's slope is the sign of its result, and NumPy is slow to start on a product with booleans.
        relu = program.lines.get((pointwise.relu, _key(b.operands[0])))
        if relu and same_form(relu.sample, sample):
            return program.line(pointwise.multiply, (a, program.apply(pointwise.sign, relu)), sample)
    return None


def _power(program: _Program, sample: Any, x: Any, n: Any) -> Instruction | None:
    return program.line(pointwise.multiply, (x, x), sample) if type(n) is float and n == 2 else None


def _copies(x: Instruction, shape: Any) -> bool:
    array = x.sample
    return type(array) is np.ndarray and not np.may_share_memory(array, array.reshape(shape))


def _reshape(program: _Program, sample: Any, x: Instruction, shape: Any) -> Any:
    if _made_by(x, linear.reshape) and not _copies(*x.operands):
        return program.line(linear.reshape, (x.operands[0], shape), sample)
    if np.ndim(sample) > 1 and sample.size and _copies(x, shape):  # one flat copy serves every shape
        return program.line(linear.reshape, (program.apply(linear.reshape, x, (sample.size,)), shape), sample)
    return _unchanged(program, sample, x)


def _transpose(program: _Program, sample: Any, x: Instruction, axes: tuple[int, ...]) -> Instruction | None:
    if _made_by(x, linear.transpose):
        x, earlier = x.operands
        return program.line(linear.transpose, (x, tuple([earlier[axis] for axis in axes])), sample)
    return _unchanged(program, sample, x) if axes == tuple(range(len(axes))) else None


def _item(program: _Program, sample: Any, x: Instruction) -> Instruction | None:
    if _made_by(x, linear.index) and not shape_of(x.sample) and set(map(type, x.operands[1])) == {int}:
        return program.line(linear.element, x.operands, sample)
    return _unchanged(program, sample, x)


# These decide once what their kernels would decide at each call: how to see an array as a matrix.


def _total(program: _Program, sample: Any, x: Instruction, axes: tuple[int, ...], keepdims: bool) -> Any:
    array = x.sample
    if type(array) is not np.ndarray or not (array.flags.forc and array.size and 0 < len(axes) < array.ndim):
        return None
    if (
        _made_by(x, pointwise.multiply)
        and axes == (array.ndim - 1,)
        and _made_by(x.operands[1], losses.one_hot)
    ):
        scale = x.operands[0]  # as in the gradient of a cross-entropy: each row has that number, and zeros
        if type(scale) is not Instruction and not np.ndim(scale):
            return program.line(linear.broadcast, (np.asarray(scale, array.dtype), sample.shape), sample)
    if array.ndim == 2:
        ones = ones_that_add_up(array.shape, array.dtype, axes, keepdims)
        return ones is not None and program.line(products.matmul, (x, ones) if axes[0] else (ones, x), sample)
    if not array.flags.c_contiguous or (axes[0] != array.ndim - len(axes) and axes[-1] != len(axes) - 1):
        return None
    n = linear.count(array, axes)
    matrix = program.apply(linear.reshape, x, (-1, n) if axes[0] else (n, -1))
    sums = program.apply(linear.total, matrix, (1,) if axes[0] else (0,), False)
    return program.line(linear.reshape, (sums, sample.shape), sample)


def _mean(program: _Program, sample: Any, x: Instruction, axes: tuple[int, ...], keepdims: bool) -> Any:
    if type(sample) is not np.ndarray or x.sample.dtype.char not in "fd":
        return None
    sums = program.apply(linear.total, x, axes, keepdims)
    return program.line(pointwise.divide, (sums, float(linear.count(x.sample, axes))), sample)


def _matmul(program: _Program, sample: Any, a: Any, b: Any) -> Any:
    if np.ndim(sample_of(a)) <= 2 or np.ndim(sample_of(b)) != 2 or not sample_of(a).size:
        return None
    rows = program.apply(linear.reshape, a, (-1, sample_of(a).shape[-1]))
    return program.line(linear.reshape, (program.apply(products.matmul, rows, b), sample.shape), sample)


def _affine(program: _Program, sample: Any, x: Any, weight: Any, bias: Any) -> Any:
    product = program.apply(products.matmul, x, program.apply(linear.transpose, weight, (1, 0)))
    return program.line(pointwise.add, (product, bias), sample)


def _softmax(
    program: _Program, sample: Any, x: Instruction, axes: tuple[int, ...], logs: bool = False
) -> Any:
    """In parts, which can then work in place."""
    if type(sample) is not np.ndarray or sample.dtype.char not in "fd":
        return None
    shifted = program.apply(shift, x, axes)
    raised = program.apply(pointwise.exp, shifted)
    sums = program.apply(linear.total, raised, axes, True)
    if logs:
        return program.apply(pointwise.subtract, shifted, program.apply(pointwise.log, sums))
    return program.apply(pointwise.divide, raised, sums)


_SHORTCUTS: dict[Operation, Any] = {
    pointwise.hold: _unchanged,
    pointwise.identity: _unchanged,
    linear.cast: _unchanged,
    linear.broadcast: _unchanged,
    linear.reshape: _reshape,
    linear.transpose: _transpose,
    linear.item: _item,
    linear.total: _total,
    linear.mean: _mean,
    products.matmul: _matmul,
    pointwise.add: _add,
    pointwise.multiply: _multiply,
    pointwise.power: _power,
    products.affine: _affine,
    reductions.softmax: _softmax,
    reductions.log_softmax: partial(_softmax, logs=True),
}
