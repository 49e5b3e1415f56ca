"""Operations along axes that are not linear: extremes, products, spreads and the softmax family."""

from typing import Any

import numpy as np

from .checks import QUIET
from .kernels import add_up, below_largest, without_half_precision
from .linear import (
    cast,
    concatenate,
    count,
    index,
    linear_operation,
    reshape,
    shared_among,
    stack,
    total,
    transpose,
    with_axes_kept,
)
from .operation import Axes, Function, Kind, Operand, Operation, Variadic, no_slope
from .pointwise import equal, exp


def _general(name: str, on_arrays: Function, rule: Function, domain: str = "") -> Operation:
    return Operation(name, None, without_half_precision(on_arrays), rule, kind=Kind.GENERAL, domain=domain)


def _reduce_with(ufunc: np.ufunc) -> Function:
    return lambda x, axes, keepdims: ufunc.reduce(x, axes, keepdims=keepdims)


# Extremes


def _extreme_rule(grad: Operand, out: Operand, x: Operand, axes: Axes, keepdims: bool) -> Operand:
    winners = equal(x, with_axes_kept(out, x, axes))
    ties = cast(total(winners, axes, True), x.dtype)
    return with_axes_kept(grad, x, axes) / ties * winners


largest = _general("max", _reduce_with(np.maximum), _extreme_rule)
smallest = _general("min", _reduce_with(np.minimum), _extreme_rule)

# Sorting. Equal numbers keep their order.

sort = _general(
    "sort",
    lambda x, axes: np.sort(x, *axes),
    lambda grad, out, x, axes: sort_by(grad, argsort(x, axes), axes),
)
argsort: Operation = Operation(
    "argsort", None, lambda x, axes: x.argsort(*axes, "stable"), no_slope, kind=Kind.GENERAL
)
sort_by: Operation = Operation(  # t, moved as `keys` would be in sorting. To sort by argsort(keys) undoes it.
    "sort_by", None, lambda t, keys, axes: np.take_along_axis(t, keys.argsort(*axes, "stable"), *axes),
    lambda grad, out, t, keys, axes: sort_by(grad, argsort(keys, axes), axes),
    no_slope,
    kind=Kind.LINEAR,
)  # fmt: skip

# Products


def _product_of_others(rows: Operand) -> Operand:
    """For each row, the product of all the other rows. Dividing the whole product would fail at a zero."""
    n = len(rows)
    if n <= 1:
        return np.ones(rows.shape, rows.dtype)
    if n % 2:
        evened = concatenate(rows, np.ones((1, *rows.shape[1:]), rows.dtype), 0)
        return index(_product_of_others(evened), (slice(n),))
    # Pair neighbours, as the forward pass does: of 2, ½, 2, ½ ... the twos alone would overflow.
    even, odd = index(rows, (slice(0, n, 2),)), index(rows, (slice(1, n, 2),))
    other_pairs = _product_of_others(even * odd)
    return reshape(stack(other_pairs * odd, other_pairs * even, 1), rows.shape)


def _product_rule(grad: Operand, out: Operand, x: Operand, axes: Axes, keepdims: bool) -> Operand:
    order = (*axes, *[axis for axis in range(x.ndim) if axis not in axes])
    moved = transpose(x, order)
    rows = reshape(moved, (count(x, axes), *moved.shape[len(axes) :]))
    others = reshape(_product_of_others(rows), moved.shape)
    return with_axes_kept(grad, x, axes) * transpose(others, tuple(map(order.index, range(x.ndim))))


product = _general("prod", _reduce_with(np.multiply), _product_rule)

# Spreads


def _centre(x: Any, axes: Axes) -> Any:
    # Subtracting one of the elements first makes constant data exactly 0, however its mean would round.
    centred = x - x[tuple([slice(1 if axis in axes else None) for axis in range(x.ndim)])]
    centred -= add_up(centred, axes, True) / (count(x, axes) or 1)
    return centred


def _freedom(x: Operand, axes: Axes, ddof: int) -> int:
    return max(count(x, axes) - ddof, 0)


def _variance(x: Any, axes: Axes, keepdims: bool, ddof: int) -> Any:
    squares = _centre(x, axes)
    squares *= squares
    return add_up(squares, axes, keepdims) / _freedom(x, axes, ddof)


def _deviation(x: Any, axes: Axes, keepdims: bool, ddof: int) -> Any:
    variances = _variance(x, axes, keepdims, ddof)
    if not np.any(variances < np.finfo(variances.dtype).tiny):
        return np.sqrt(variances)
    # Squares this small may have underflowed. hypot is slower, but forms none.
    return _reduce_with(np.hypot)(_centre(x, axes), axes, keepdims) / _freedom(x, axes, ddof) ** 0.5


def _variance_rule(grad: Operand, out: Operand, x: Operand, axes: Axes, keepdims: bool, ddof: int) -> Operand:
    return centre(x, axes) * shared_among(with_axes_kept(grad, x, axes), _freedom(x, axes, ddof) / 2)


_NEEDS_NUMBERS = "it needs more numbers than ddof, with squares that fit in a float"

centre: Operation = linear_operation(
    "centre", without_half_precision(_centre), lambda grad, out, x, axes: centre(grad, axes)
)
variance = _general("var", _variance, _variance_rule, _NEEDS_NUMBERS)
deviation = _general(
    "std",
    _deviation,
    # Constant data has out = 0 and centre = 0. Dividing by anything else there leaves the slope at 0.
    lambda grad, out, *arguments: _variance_rule(grad / (2 * out + equal(out, 0.0)), out, *arguments),
    _NEEDS_NUMBERS,
)

# The softmax family. Each first subtracts the largest score, which changes nothing but keeps exp in range.


def _softmax(x: Any, axes: Axes) -> Any:
    weights = np.exp(below_largest(x, axes))
    weights /= add_up(weights, axes, True)
    return weights


def _log_softmax(x: Any, axes: Axes) -> Any:
    shifted = below_largest(x, axes)
    shifted -= np.log(add_up(np.exp(shifted), axes, True))
    return shifted


def _logsumexp(x: Any, axes: Axes, keepdims: bool) -> Any:
    shift = np.maximum.reduce(x, axes, keepdims=True, initial=-np.inf)
    shift = np.where(np.isinf(shift), 0, shift)
    result = shift + QUIET.copy().run(np.log, add_up(np.exp(x - shift), axes, True))
    return result if keepdims else result.squeeze(axes)


_NEEDS_A_SCORE = "each row needs one finite score, and none of +inf"

softmax = _general(
    "softmax",
    _softmax,
    lambda grad, out, x, axes: out * (grad - total(grad * out, axes, True)),
    _NEEDS_A_SCORE,
)
log_softmax = _general(
    "log_softmax",
    _log_softmax,
    lambda grad, out, x, axes: grad - exp(out) * total(grad, axes, True),
    _NEEDS_A_SCORE,
)
logsumexp = _general(
    "logsumexp",
    _logsumexp,
    lambda grad, out, x, axes, keepdims: with_axes_kept(grad, x, axes) * softmax(x, axes),
    _NEEDS_A_SCORE,
)
shift = Variadic(  # that largest score, for a list of numbers. It cancels out, so it passes no gradient.
    "shift", lambda *scores: max(scores), lambda *scores: np.maximum.reduce(np.broadcast_arrays(*scores)),
    lambda grad, out, *scores: [],
)  # fmt: skip
