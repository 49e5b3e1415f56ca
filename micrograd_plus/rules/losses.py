"""The parts of the losses that must be one operation to stay exact, and the operations that read labels.

Labels are checked inside operations so that a compiled step, which replays only operations, checks them too.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import LabelError
from .kernels import without_half_precision
from .linear import shared_among
from .operation import Kind, Operand, Operation, no_slope
from .pointwise import sigmoid

# Cross-entropies

binary_cross_entropy = Operation(  # −t · log(p) − (1 − t) · log(1 − p), for p = sigmoid(z)
    "binary_cross_entropy",
    lambda z, t: max(z, 0.0) - z * t + math.log1p(math.exp(-abs(z))),
    lambda z, t: np.maximum(z, 0) - z * t + np.log1p(np.exp(-np.abs(z))),
    lambda grad, out, z, t: grad * (sigmoid(z) - t),
    lambda grad, out, z, t: -grad * z,
)


def _rows(x: Operand) -> int:
    return math.prod(x.shape[:-1])


def _negative_log_likelihood(log_p: Any, target: Any) -> Any:
    total = np.vdot(log_p, target)
    if not math.isfinite(total):  # a class masked with -inf costs nothing unless it is the target
        total = np.sum(np.where(target == 0, 0, log_p) * target / _rows(log_p))
        return 0 - total
    return 0 - total / _rows(log_p)


negative_log_likelihood = Operation(  # the mean over rows of −Σ target · log_p
    "negative_log_likelihood", None, without_half_precision(_negative_log_likelihood),
    lambda grad, out, log_p, target: shared_among(-grad, _rows(log_p)) * target,
    lambda grad, out, log_p, target: shared_among(-grad, _rows(log_p)) * log_p,
    kind=Kind.LINEAR,
)  # fmt: skip

# Labels


_ROUNDING = 1e-3  # how far probabilities may stray, as when they are typed as 0.3333
_CLASSES = "With {} outputs, class numbers"
_FEW_CLASSES = 256  # up to here, one-hot rows are quickest picked from an identity matrix


def _refuse(labels: Any, fine: Any, wanted: str) -> LabelError:
    place = np.argwhere(~np.atleast_1d(fine))[0].tolist()
    where = f" (at index {place})" if np.ndim(labels) else ""
    return LabelError(f"{wanted}, but got {np.atleast_1d(labels)[tuple(place)]:g}{where}.")


@lru_cache(16)
def _unit_rows(classes: int, dtype: Any) -> Any:
    return np.eye(classes, dtype=dtype)


def _as_indices(given: Any, count: int, wanted: str) -> NDArray[Any]:
    """The labels as whole numbers from 0 to count − 1. `wanted` begins the message if they are not."""
    labels = np.asarray(given)
    if labels.dtype.kind == "i" and labels.size:
        lowest, highest = labels.item(labels.argmin()), labels.item(labels.argmax())  # quicker than min, max
        if lowest >= 0 and highest < count:
            return labels
    fine = (labels >= 0) & (labels < count) & (labels == np.floor(labels))
    if not fine.all():
        raise _refuse(labels, fine, f"{wanted.format(count)} must be whole numbers from 0 to {count - 1}")
    return labels.astype(np.intp)


def class_numbers(labels: Any, classes: int) -> NDArray[Any]:
    return _as_indices(labels, classes, _CLASSES)


def _one_hot(labels: Any, classes: int, dtype: Any) -> Any:
    labels = _as_indices(labels, classes, _CLASSES)
    if classes <= _FEW_CLASSES:
        return _unit_rows(classes, dtype).take(labels, 0)
    hot = np.zeros((*labels.shape, classes), dtype)
    np.put_along_axis(hot, labels[..., None], 1, -1)
    return hot


def _probabilities(target: Any) -> Any:
    fine = np.abs(target - 0.5) <= 0.5 + _ROUNDING
    if not fine.all():
        raise _refuse(target, fine, "A cross-entropy needs targets from 0 to 1 (for labels ±1, use hinge)")
    return target


def _distributions(target: Any) -> Any:
    sums = np.add.reduce(_probabilities(target), -1)
    fine = np.abs(sums - 1) <= 10 * _ROUNDING
    if not fine.all():
        raise _refuse(
            sums, fine, "cross_entropy picks one class (for several at once, use binary_cross_entropy), "
            "so each row of targets must sum to 1",
        )  # fmt: skip
    return target


def _signs(labels: Any) -> Any:
    fine = np.equal(labels, np.sign(labels))
    if not fine.all():
        raise _refuse(labels, fine, "hinge needs the labels −1 and 1, or 0 and 1")
    return labels - (labels == 0)


def _unchanged(grad: Operand, out: Operand, target: Operand) -> Operand:
    return grad


one_hot = Operation("one_hot", None, _one_hot, no_slope, kind=Kind.GENERAL)
tokens = Operation(  # as indices into an embedding
    "tokens", None, lambda x, count: _as_indices(x, count, "For an Embedding of {} rows, tokens"), no_slope,
    kind=Kind.GENERAL, formula="{0:atom}",
)  # fmt: skip
signs = Operation("signs", _signs, _signs, no_slope)  # labels as −1 and 1
probabilities = Operation("probabilities", _probabilities, _probabilities, _unchanged, formula="{0:atom}")
distributions = Operation(
    "distributions", None, _distributions, _unchanged, kind=Kind.GENERAL, formula="{0:atom}"
)
