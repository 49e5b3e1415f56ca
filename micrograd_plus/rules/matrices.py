"""Linear algebra, on the square matrices in an array's last two axes."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import DomainError
from .checks import QUIET, all_finite, is_quiet
from .linear import index
from .operation import Function, Kind, Operand, Operation, no_slope

_SINGULAR = (
    "{} got a singular matrix: as far as its floats can tell, one row is a mix of the others. "
    "If it is a covariance or a kernel, add a little to its diagonal: A + 1e-6 * np.eye(len(A))."
)
_AS_TYPED = 1e-3  # how far from symmetric a matrix may be, beside its diagonal


@lru_cache(16)
def _arbitrary(n: int) -> Any:
    return np.cos(np.arange(n) ** 2 + 1.0)


def _is_singular(a: Any) -> bool:
    """NumPy sees only an exact 0, and rounding seldom leaves one: it would return numbers near 1e16."""
    precision = np.finfo(a.dtype).eps
    growth = np.abs(np.linalg.solve(a, _arbitrary(a.shape[-1]))).max() * np.abs(a).max()
    if growth < precision**-0.5:
        return False
    # How much of the determinant could be due to the rounding of one row. No change of units alters this.
    return not np.abs(a * np.linalg.inv(a).mT).sum(-1).max() * precision < 1


def _unless_singular(name: str, compute: Function) -> Function:
    def computed(a: Any, *others: Any) -> Any:
        try:
            is_known = name == "solve" and is_quiet.get()  # a rule solves only with a matrix that has passed
            if is_known or not (a.size and all_finite(a) and QUIET.copy().run(_is_singular, a)):
                return _watched(compute(a, *others))
        except np.linalg.LinAlgError:
            pass
        raise DomainError(_SINGULAR.format(name))

    return computed


def _watched(result: Any) -> Any:
    if not is_quiet.get() and not all_finite(result):  # LAPACK overflows without a word
        raise FloatingPointError
    return result


def _cofactors(a: Any) -> Any:
    """det(a) · inv(a)ᵀ, in a way that holds for a singular matrix too."""
    if not all_finite(a):
        return np.full_like(a, np.nan)
    det = QUIET.copy().run(np.linalg.det, a)
    if a.size and all_finite(det) and np.all(abs(det) > np.finfo(a.dtype).tiny ** 0.5):
        undo = np.linalg.inv(a)
        if all_finite(undo):  # the usual case, and ten times quicker
            return _per_matrix(det) * undo.mT
    left, sizes, right = np.linalg.svd(a)
    others = np.where(np.eye(a.shape[-1], dtype=bool), 1, sizes[..., None, :]).prod(-1)
    return _per_matrix(np.sign(np.linalg.det(left @ right))) * (left * others[..., None, :]) @ right


def _cholesky(a: Any) -> Any:
    scale = np.sqrt(np.abs(np.diagonal(a, 0, -2, -1)))
    if (np.abs(a - a.mT) > _AS_TYPED * scale[..., None] * scale[..., None, :]).any():
        raise DomainError("cholesky needs a symmetric matrix, with both of its triangles filled in.")
    try:
        return np.linalg.cholesky(a / 2 + a.mT / 2)
    except np.linalg.LinAlgError:
        raise DomainError(
            "cholesky needs a positive definite matrix, but this one is singular or has a negative "
            "eigenvalue. If rounding made it so, add a little to its diagonal: A + 1e-6 * np.eye(len(A))."
        ) from None


def _per_matrix(numbers: Operand) -> Operand:
    return index(numbers, (..., None, None)) if np.ndim(numbers) else numbers


def _solve_rule(grad: Operand, out: Operand, a: Operand, b: Operand) -> Operand:
    for_b = _solved_back(grad, a, b)
    if b.ndim == 1:
        return -(index(for_b, (..., None)) * index(out, (..., None, slice(None))))
    return -(for_b @ out.mT)


def _solved_back(grad: Operand, a: Operand, b: Operand) -> Operand:
    if b.ndim == 1 and grad.ndim > 1:  # NumPy would take a batch of vectors for one matrix
        return index(solve(a.mT, index(grad, (..., None))), (..., 0))
    return solve(a.mT, grad)


def _cofactors_rule(grad: Operand, out: Operand, a: Operand) -> Operand:
    return (grad * out).sum((-2, -1), keepdims=True) * inverse(a).mT - out @ grad.mT @ inverse(a).mT


def _cholesky_rule(grad: Operand, out: Operand, a: Operand) -> Operand:
    n = a.shape[-1]
    lower = np.tri(n, dtype=a.dtype) - np.eye(n, dtype=a.dtype) / 2
    undo = inverse(out)
    share = undo.mT @ ((out.mT @ grad) * lower) @ undo
    return (share + share.mT) / 2


def _row(name: str, on_arrays: Function, *rules: Function) -> Operation:
    return Operation(name, None, on_arrays, *rules, kind=Kind.GENERAL)


solve: Operation = _row(
    "solve",
    _unless_singular("solve", np.linalg.solve),
    _solve_rule,
    lambda grad, out, a, b: _solved_back(grad, a, b),
)
inverse: Operation = _row(
    "inv", _unless_singular("inv", np.linalg.inv), lambda grad, out, a: -(out.mT @ grad @ out.mT)
)
determinant = _row("det", np.linalg.det, lambda grad, out, a: _per_matrix(grad) * cofactors(a))
cofactors: Operation = Operation(
    "cofactors", None, _cofactors, _cofactors_rule,
    kind=Kind.GENERAL, steep=lambda a: "A second derivative of det needs a matrix that is not singular.",
)  # fmt: skip
log_determinant = _row(
    "log_abs_det",
    _unless_singular("slogdet", lambda a: np.linalg.slogdet(a).logabsdet),
    lambda grad, out, a: _per_matrix(grad) * inverse(a).mT,
)
determinant_sign = _row("sign_of_det", lambda a: np.linalg.slogdet(a).sign, no_slope)
cholesky = _row("cholesky", _cholesky, _cholesky_rule)
