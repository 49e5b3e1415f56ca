"""einsum, np.linalg, and NumPy's other functions of matrices, on nodes."""

import re
from functools import lru_cache
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from ...errors import ArgumentError, DataTypeError, ShapeError
from ...rules import Operand, Operation, linear, matrices
from ...rules.einsum import einsum as row
from ..functions import apply, as_arrays, dot
from ..support.convert import Axis, as_axes

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"


def einsum(subscripts: str, *operands: Operand, optimize: Any = True) -> Operand:
    """A sum of products, as in NumPy: "ij,jk->ik" is a matrix product. It always looks for a quick order."""
    if not isinstance(subscripts, str):
        raise DataTypeError('einsum takes its subscripts first, as text: mp.einsum("ij,j->i", A, x).')
    arrays = as_arrays(list(operands))
    return apply(row, *arrays, _spelled_out(subscripts, tuple([each.ndim for each in arrays])))


@lru_cache(256)
def _spelled_out(subscripts: str, axes: tuple[int, ...]) -> str:
    """With letters in place of "...", and with the result's letters given."""
    text = "".join(subscripts.split())
    if not re.fullmatch(rf"{_TERM}(,{_TERM})*(->{_TERM})?", text):
        raise ArgumentError(
            f'einsum takes a letter for each axis, as in "ij,jk->ik", but got {subscripts!r}.'
        )
    given, arrow, result = text.partition("->")
    terms = given.split(",")
    extra = [count - len(term.replace("...", "")) for term, count in zip(terms, axes)]
    if len(terms) != len(axes) or any(n < 0 or (n and "..." not in term) for term, n in zip(terms, extra)):
        raise ShapeError(f"einsum's {subscripts!r} does not fit {len(axes)} operand(s) of {list(axes)} axes.")
    batch = "".join(letter for letter in ascii_letters if letter not in text)[: max(extra)]
    if not arrow:
        result = "..." + "".join(sorted(each for each in given if each.isalpha() and given.count(each) == 1))
    elif batch and "..." not in result:
        raise ShapeError(f'einsum needs "..." in the result of {subscripts!r} too.')
    terms = [term.replace("...", batch[len(batch) - n :]) for term, n in zip(terms, extra)]
    return f"{','.join(terms)}->{result.replace('...', batch)}"


def tensordot(a: Any, b: Any, axes: Any = 2) -> Operand:
    a, b = as_arrays([a, b])
    pairs: Any = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    of_a, of_b = (as_axes(each, x.ndim, "tensordot") for each, x in zip(pairs, (a, b), strict=True))
    if [a.shape[axis] for axis in of_a] != [b.shape[axis] for axis in of_b]:
        raise ShapeError(f"tensordot cannot pair the axes {axes} of shapes {a.shape} and {b.shape}.")
    left, right = ascii_letters[: a.ndim], list(ascii_letters[a.ndim : a.ndim + b.ndim])
    for in_a, in_b in zip(of_a, of_b):
        right[in_b] = left[in_a]
    return einsum(f"{left},{''.join(right)}", a, b)


def inner(a: Any, b: Any) -> Operand:
    a, b = as_arrays([a, b])
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def outer(a: Any, b: Any) -> Operand:
    a, b = as_arrays([a, b])
    return a.reshape(-1, 1) * b.ravel()


def kron(a: Any, b: Any) -> Operand:
    a, b = as_arrays([a, b])
    shapes = [(1,) * (max(a.ndim, b.ndim) - x.ndim) + x.shape for x in (a, b)]
    left = a.reshape([each for size in shapes[0] for each in (size, 1)])
    right = b.reshape([each for size in shapes[1] for each in (1, size)])
    return (left * right).reshape([m * n for m, n in zip(*shapes)])


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Operand:
    axes = as_axes((axis1, axis2), a.ndim, "diagonal")
    order = (*[axis for axis in range(a.ndim) if axis not in axes], *axes)
    a = a if order == tuple(range(a.ndim)) else linear.transpose(a, order)
    row, column = max(-offset, 0), max(offset, 0)
    steps = np.arange(min(a.shape[-2] - row, a.shape[-1] - column))
    return a[..., row + steps, column + steps]


def diag(v: Any, k: int = 0) -> Operand:
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ShapeError(f"np.diag needs a vector or a matrix, but got shape {v.shape}.")
    steps, side = np.arange(len(v)), len(v) + abs(k)
    return linear.scatter(v, (side, side), (linear.ARRAY,) * 2, steps + max(-k, 0), steps + max(k, 0))


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Operand:
    return diagonal(a, offset, axis1, axis2).sum(-1)


def norm(x: Any, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Operand:
    of_vectors = len(as_axes(axis, x.ndim, "norm")) == 1
    if ord is None or ord == (2 if of_vectors else "fro"):
        squares = (x**2).sum(axis, keepdims)
        is_zero = (-squares).step()  # masked, so that the kink at 0 has slope 0, as that of abs has
        return (squares + is_zero).sqrt() * (1 - is_zero)
    if of_vectors and ord in (1, np.inf):
        return abs(x).sum(axis, keepdims) if ord == 1 else abs(x).max(axis, keepdims)
    raise ArgumentError(f'norm records ord=1, 2 or inf for vectors and "fro" for matrices, but got {ord!r}.')


def of_square(operation: Operation, a: Any, *others: Any) -> Operand:
    a, *rest = as_arrays([a, *others])
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ShapeError(
            f"{operation.name} needs a square matrix, or a batch of them, but got shape {a.shape}."
        )
    if a.dtype == np.float16:
        raise DataTypeError(f"{operation.name} needs float32 or float64. Use .astype(np.float32).")
    return apply(operation, a, *rest)


def solve(a: Any, b: Any) -> Operand:
    a, b = as_arrays([a, b])
    if not b.ndim or (b.shape[-min(b.ndim, 2)],) != a.shape[-1:]:
        raise ShapeError(f"solve needs a row of b for each row of a, but got shapes {a.shape} and {b.shape}.")
    return of_square(matrices.solve, a, b)


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


def slogdet(a: Any) -> SlogdetResult:
    size = of_square(matrices.log_determinant, a)
    return SlogdetResult(matrices.determinant_sign(a), size)


def cholesky(a: Any, *, upper: bool = False) -> Operand:
    lower = of_square(matrices.cholesky, a)
    return lower.mT if upper else lower


def matrix_power(a: Any, n: int) -> Operand:
    if n < 0:
        return matrix_power(of_square(matrices.inverse, a), -n)
    if n < 2:
        return a if n else 0 * a + np.eye(a.shape[-1], dtype=a.dtype)
    half = matrix_power(a @ a, n // 2)
    return half @ a if n % 2 else half


FUNCTIONS: dict[Any, Any] = {
    np.einsum: einsum,
    np.dot: dot,
    np.vdot: lambda a, b: dot(np.ravel(a), np.ravel(b)),
    np.inner: inner,
    np.outer: outer,
    np.tensordot: tensordot,
    np.kron: kron,
    np.diag: diag,
    np.diagonal: diagonal,
    np.trace: trace,
    np.linalg.norm: norm,
    np.linalg.solve: solve,
    np.linalg.inv: lambda a: of_square(matrices.inverse, a),
    np.linalg.det: lambda a: of_square(matrices.determinant, a),
    np.linalg.slogdet: slogdet,
    np.linalg.cholesky: cholesky,
    np.linalg.matrix_power: matrix_power,
}
