"""Quicker ways to compute what one plain NumPy call would. There is no calculus here."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .checks import all_finite, is_quiet
from .operation import Axes, Function, Shape

_SMALL = 2**14  # up to this many elements, filling an array is quicker than making a view
_ON_ONE_THREAD = 4096  # BLAS does not share out a product with so few multiplications


def without_half_precision(on_arrays: Function) -> Function:
    """Work on float16 in float32 and round once: in float16, 2048 + 1 is 2048, and 70,000 is infinite."""

    def computed(x: Any, *settings: Any) -> Any:
        if x.dtype.char == "e":
            return on_arrays(x.astype(np.float32), *settings).astype(x.dtype)
        return on_arrays(x, *settings)

    return computed


# Sums


@lru_cache(256)
def ones_that_add_up(shape: Shape, dtype: Any, axes: Axes, keepdims: bool) -> Any:
    """Along one axis of a matrix, a product with ones is several times quicker than `np.sum`."""
    if len(shape) != 2 or len(axes) != 1 or dtype.char not in "fd":
        return None
    if math.prod(shape) > 2**18:  # a larger product may run on threads, whose overflow NumPy would not see
        return None
    n = shape[axes[0]]
    if n > (1024 if axes[0] or shape[1] == 1 else 2**14):  # on long rows NumPy's way of adding rounds less
        return None
    return np.ones(((n, 1) if axes[0] else (1, n)) if keepdims else n, dtype)


def add_up(x: Any, axes: Axes, keepdims: bool) -> Any:
    if type(x) is np.ndarray and 0 < len(axes) < x.ndim and x.flags.forc:
        if x.ndim == 2:
            ones = ones_that_add_up(x.shape, x.dtype, axes, keepdims)
            if ones is not None:
                return x.dot(ones) if axes[0] else ones.dot(x)
        elif x.flags.c_contiguous and x.size and (axes[0] == x.ndim - len(axes) or axes[-1] == len(axes) - 1):
            n, kept = reduction(x.shape, axes)  # the last axes or the first, so it can be seen as a matrix
            sums = add_up(x.reshape(-1, n), (1,), False) if axes[0] else add_up(x.reshape(n, -1), (0,), False)
            return sums.reshape(kept) if keepdims else sums.reshape(kept).squeeze(axes)
    if type(x) is np.ndarray and x.dtype.char == "e":
        return without_half_precision(add_up)(x, axes, keepdims)
    return np.add.reduce(x, axes, keepdims=keepdims)  # type: ignore[call-overload]


def broadcast(x: Any, shape: Shape) -> Any:
    x = x if hasattr(x, "ndim") else np.asarray(x)
    if math.prod(shape) > _SMALL or x.ndim > len(shape):
        return np.broadcast_to(x, shape)
    copies = np.empty(shape, x.dtype)
    copies[...] = x
    return copies


@lru_cache(1024)
def reduction(shape: Shape, axes: Axes) -> tuple[int, Shape]:
    """How many elements go into each result, and the results' shape with the reduced axes kept."""
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    return math.prod(shape[axis] for axis in axes), kept


# Products


def watched(product: Any, n: int) -> Any:
    """Raise what NumPy would, had it seen the other threads that worked on these sums of `n` products."""
    if product.size * n > _ON_ONE_THREAD and not is_quiet.get() and not all_finite(product):
        raise FloatingPointError
    return product


def _rows_times(a: Any, b: Any) -> Any:
    """A batch of matrices times one matrix, as one large product and not many small ones."""
    rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
    return rows.dot(b).reshape(*a.shape[:-1], b.shape[1])


def matmul(a: Any, b: Any) -> Any:
    is_batch = type(a) is np.ndarray and a.ndim > 2 and np.ndim(b) == 2
    return watched(_rows_times(a, b) if is_batch else np.matmul(a, b), a.shape[-1])


def affine(x: Any, weight: Any, bias: Any) -> Any:
    sums = x.dot(weight.T) if x.ndim <= 2 else _rows_times(x, weight.T)
    if x.size * len(weight) > _ON_ONE_THREAD:
        watched(sums, x.shape[-1])
    if type(bias) is float:
        return sums + bias if bias else sums
    return np.add(sums, bias, sums) if sums.dtype is bias.dtype else sums + bias


# Indexing


def quickest_index(x: Any, places: tuple[Any, ...]) -> tuple[Any, ...]:
    """On a large array, the places of a mask are several times quicker than the mask itself."""
    mask = places[0]
    is_mask = len(places) == 1 and x.size > _SMALL // 4 and mask.dtype == bool and mask.shape == x.shape
    return mask.nonzero() if is_mask else places


def add_at(target: Any, places: tuple[Any, ...], x: Any) -> None:
    rows = places[0]
    are_rows = len(places) == 1 and target.ndim == 2 and rows.dtype == np.intp and target.flags.c_contiguous
    if are_rows and np.shape(x) == (*rows.shape, width := target.shape[1]):
        # As for an embedding. np.add.at is ten times quicker on one axis than on two.
        np.add.at(target.reshape(-1), (rows[..., None] * width + np.arange(width)).ravel(), x.ravel())
    else:
        np.add.at(target, quickest_index(target, places), x)


# Element by element


def relu(x: Any) -> Any:
    if type(x) is not np.ndarray or x.dtype.char != "f":
        return np.maximum(x, 0.0)
    # For float32, NumPy compares two arrays three times as fast. Images must lie alike in memory.
    zeros = np.zeros(x.shape, x.dtype) if x.ndim < 3 else np.zeros_like(x)
    return np.maximum(x, zeros, out=zeros)


def below_largest(x: Any, axes: Axes) -> Any:
    if axes == (x.ndim - 1,) and 0 < x.shape[-1] <= 32 and x.shape[-1] ** 2 <= x.size:
        if x.ndim != 2:
            return below_largest(x.reshape(-1, x.shape[-1]), (1,)).reshape(x.shape)
        return x - np.maximum.reduce(x.T.copy())[:, None]  # NumPy is slow along many short rows
    return x - np.maximum.reduce(x, axes, keepdims=True, initial=-np.inf)


_ERF_STEPS = 2048  # table entries for each unit of x
_ERF_END = 6 * _ERF_STEPS  # from 6 on, erf rounds to 1


@lru_cache
def _erf_series(dtype: Any) -> Any:
    """The Taylor coefficients of erf at each entry of the table, highest first, in powers of a step."""
    x = np.arange(-_ERF_END, _ERF_END + 1) / _ERF_STEPS
    slopes = [np.array(list(map(math.erf, x.tolist()))), 2 / math.sqrt(math.pi) * np.exp(-x * x)]
    for n in range(0 if dtype == np.float32 else 4):
        slopes.append(-2 * (x * slopes[-1] + n * slopes[-2]))
    return [(each / (math.factorial(n) * _ERF_STEPS**n)).astype(dtype) for n, each in enumerate(slopes)][::-1]


def erf(x: Any) -> Any:
    """NumPy has none. This is right to the last digit or two."""
    x = np.asarray(x)
    if x.dtype.char not in "fd":
        return erf(x.astype(float)).astype(x.dtype if x.dtype.kind == "f" else float)
    steps = x.clip(-6, 6) * _ERF_STEPS
    nearest = np.rint(steps)
    steps -= nearest
    nearest += _ERF_END
    entries = nearest.astype(np.intp)
    highest, *others = _erf_series(x.dtype)
    total = highest.take(entries, mode="clip")
    for coefficients in others:
        total *= steps
        total += coefficients.take(entries, mode="clip")
    return total
