"""Sums of products: the weighted sum of a neuron, and the matrix products that do many at once."""

import math
import operator
from functools import reduce
from typing import Any

import numpy as np

from . import kernels
from .linear import index, reshape
from .operation import Kind, Operand, Operation, Variadic


def split_weighted_sum(operands: tuple[Any, ...]) -> tuple[tuple[Any, ...], ...]:
    """The operands are n weights, n inputs, and a bias if there is one."""
    n = len(operands) // 2
    return operands[:n], operands[n : 2 * n], operands[2 * n :]


def _weighted_sum(*operands: Any) -> Any:
    n = len(operands) // 2
    return sum(map(operator.mul, operands, operands[n : 2 * n]), operands[-1] if len(operands) % 2 else 0.0)


def _weighted_sum_rule(grad: Operand, out: Operand, *operands: Operand) -> list[Operand]:
    n = len(operands) // 2
    shares = [grad * partner for partner in operands[n : 2 * n] + operands[:n]]
    if len(operands) % 2:
        shares.append(grad)
    return shares


weighted_sum = Variadic("weighted_sum", _weighted_sum, _weighted_sum, _weighted_sum_rule, binds="sum")


def _as_rows(x: Operand) -> Operand:
    """Merge all axes but the last, so that one matrix product also sums over the batch."""
    return x if x.ndim == 2 else reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))


def _as_column(x: Operand) -> Operand:
    return index(x, (..., None))


def _as_row(x: Operand) -> Operand:
    return index(x, (..., None, slice(None)))


def _matmul_left(grad: Operand, out: Operand, a: Operand, b: Operand) -> Operand:
    if b.ndim == 1:
        return grad * b if a.ndim == 1 else _as_column(grad) * b
    return (_as_row(grad) if a.ndim == 1 and b.ndim > 2 else grad) @ b.mT


def _matmul_right(grad: Operand, out: Operand, a: Operand, b: Operand) -> Operand:
    if a.ndim == 1:
        return grad * a if b.ndim == 1 else _as_column(a) * _as_row(grad)
    if b.ndim == 1:
        return a.mT @ grad if a.ndim == 2 else _as_row(grad) @ a
    return _as_rows(a).mT @ _as_rows(grad) if b.ndim == 2 else a.mT @ grad


def _batched_matmul(tangents: dict[int, Any], a: Any, b: Any) -> Any:
    def part(tangent: Any, is_right: bool) -> Any:
        if tangent.ndim == 2:  # the directions of a vector are the columns of a matrix
            return a @ tangent if is_right else (b.mT if b.ndim > 1 else b) @ tangent
        padding = (None,) * max(0, max(a.ndim, b.ndim) - tangent.ndim + 1)
        batch = np.moveaxis(tangent, -1, 0)[:, *padding]
        return np.moveaxis(a @ batch if is_right else batch @ b, 0, -1)

    return reduce(operator.add, [part(tangent, at == 1) for at, tangent in tangents.items()])


matmul = Operation(
    "matmul", None, kernels.matmul, _matmul_left, _matmul_right,
    kind=Kind.LINEAR, batched=_batched_matmul, formula="{0:product} @ {1:power}", binds="product",
)  # fmt: skip
affine = Operation(  # a whole layer of weighted sums, one for each row of the weights
    "affine", None, kernels.affine,
    lambda grad, out, x, weight, bias: matmul(grad, weight) if grad.ndim > 2 else grad @ weight,
    lambda grad, out, x, weight, bias: grad.mT @ x if x.ndim == 2 else _as_rows(grad).mT @ _as_rows(x),
    lambda grad, out, x, weight, bias: grad,
    kind=Kind.GENERAL, formula="{0:product} @ {1:atom}ᵀ + {2:product}", binds="sum",
)  # fmt: skip
