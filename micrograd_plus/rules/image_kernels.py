"""Convolution and pooling on plain arrays. The calculus is in images.py.

Images have the shape (batch, channels, height, width), but here they lie in memory as (width, channels,
height, batch), and results are views of that. So NumPy's innermost loops are long, however small the images.
"""

from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .kernels import watched

Pair: TypeAlias = tuple[int, int]  # down, then across

_ACROSS, _DOWN = 0, 2  # axes, as they lie in memory


def _flipped(images: Any) -> Any:
    """From the one order of axes to the other."""
    return images.transpose(3, 1, 2, 0)


def _offsets(length: int, size: int, stride: int, axis: int) -> list[tuple[slice, ...]]:
    """For each place in a window, the index that picks that place from all the windows along an axis."""
    return [(*[slice(None)] * axis, slice(at, length - size + at + 1, stride)) for at in range(size)]


# Convolution: each column of the result is the filters, as a matrix, times a matrix of the patches under it.


def _patches(x: Any, size: Pair, stride: Pair, padding: Pair) -> Any:
    """Of shape (columns of the result, numbers in a patch, rows of the result × batch)."""
    (batch, channels, height, width), (top, left) = x.shape, padding
    if top or left:
        padded = np.zeros((width + 2 * left, channels, height + 2 * top, batch), x.dtype)
        padded[left : left + width, :, top : top + height] = _flipped(x)
    else:
        padded = np.ascontiguousarray(_flipped(x))
    width, _, height, _ = padded.shape
    rows, columns = (height - size[0]) // stride[0] + 1, (width - size[1]) // stride[1] + 1
    # Only a patch's rows are copied apart. Its columns then lie side by side, so patches can overlap.
    strips = np.empty((width, channels, size[0], rows, batch), x.dtype)
    for at, offset in enumerate(_offsets(height, size[0], stride[0], _DOWN)):
        strips[:, :, at] = padded[offset]
    shape = (columns, size[1] * channels * size[0], rows * batch)
    return as_strided(strips, shape, (strips.strides[0] * stride[1], shape[2] * x.itemsize, x.itemsize))


def _as_matrix(weight: Any) -> Any:
    return weight.transpose(0, 3, 1, 2).reshape(len(weight), -1)


def _as_columns(images: Any) -> Any:
    batch, channels, height, width = images.shape
    return np.ascontiguousarray(_flipped(images)).reshape(width, channels, height * batch)


def convolve(x: Any, weight: Any, stride: Pair, padding: Pair) -> Any:
    patches = _patches(x, weight.shape[2:], stride, padding)
    sums = watched(_as_matrix(weight) @ patches, patches.shape[1])
    rows = (x.shape[2] + 2 * padding[0] - weight.shape[2]) // stride[0] + 1
    return _flipped(sums.reshape(len(patches), len(weight), rows, len(x)))


def match_patches(grad: Any, x: Any, size: Pair, stride: Pair, padding: Pair) -> Any:
    sums = (_as_columns(grad) @ _patches(x, size, stride, padding).mT).sum(0)
    return sums.reshape(len(sums), size[1], x.shape[1], size[0]).transpose(0, 2, 3, 1).copy()


def convolve_back(grad: Any, weight: Any, image: Pair, stride: Pair, padding: Pair) -> Any:
    (batch, _, rows, _), (_, channels, *size), (top, left) = grad.shape, weight.shape, padding
    height, width, dtype = image[0] + 2 * top, image[1] + 2 * left, np.result_type(grad, weight)
    strips, filters = np.zeros((width, channels, size[0], rows, batch), dtype), _as_matrix(weight).T
    for at, column in enumerate(_as_columns(grad)):
        patch = strips[at * stride[1] : at * stride[1] + size[1]]
        patch += filters.dot(column).reshape(patch.shape)
    padded = np.zeros((width, channels, height, batch), dtype)
    for at, offset in enumerate(_offsets(height, size[0], stride[0], _DOWN)):
        padded[offset] += strips[:, :, at]
    return _flipped(padded[left : width - left, :, top : height - top])


# Pooling: across each row of a window, and then down


def _pooled(ufunc: Any, x: Any, size: int, stride: int, axis: int) -> Any:
    parts = [x[offset] for offset in _offsets(x.shape[axis], size, stride, axis)]
    return reduce(ufunc, parts) if size > 1 else parts[0].copy()


def _pool(ufunc: Any, x: Any, size: Pair, stride: Pair) -> Any:
    across = _pooled(ufunc, _flipped(x), size[1], stride[1], _ACROSS)
    return _flipped(_pooled(ufunc, across, size[0], stride[0], _DOWN))


def max_pool(x: Any, size: Pair, stride: Pair) -> Any:
    return _pool(np.maximum, x, size, stride)


def mean_pool(x: Any, size: Pair, stride: Pair) -> Any:
    return _pool(np.add, x / (size[0] * size[1]), size, stride)


def share_out(grad: Any, image: Pair, size: Pair, stride: Pair) -> Any:
    shares = _flipped(grad) / (size[0] * size[1])
    for way, axis in enumerate((_DOWN, _ACROSS)):
        spread = np.zeros((*shares.shape[:axis], image[way], *shares.shape[axis + 1 :]), shares.dtype)
        for offset in _offsets(image[way], size[way], stride[way], axis):
            spread[offset] += shares
        shares = spread
    return _flipped(shares)


def _contests(x: Any, size: Pair, stride: Pair) -> list[tuple[Any, Any, list[Any]]]:
    """For the pass across and then the one down: its entrants, its winners, and the offsets in a window."""
    contests, entrants = [], np.ascontiguousarray(_flipped(x))
    for way, axis in (1, _ACROSS), (0, _DOWN):
        winners = _pooled(np.maximum, entrants, size[way], stride[way], axis)
        contests.append((entrants, winners, _offsets(entrants.shape[axis], size[way], stride[way], axis)))
        entrants = winners
    return contests


def to_winners(grad: Any, x: Any, size: Pair, stride: Pair) -> Any:
    left = np.array(_flipped(grad), order="C")
    do_overlap = size[0] > stride[0] or size[1] > stride[1]
    for entrants, winners, (*offsets, last) in reversed(_contests(x, size, stride)):
        given = np.zeros(entrants.shape, left.dtype)
        for offset in offsets:
            share = left * (entrants[offset] == winners)
            given[offset] = given[offset] + share if do_overlap else share
            left -= share  # so that of several winners, only the first gets it
        given[last] = given[last] + left if do_overlap else left
        left = given
    return _flipped(left)


def at_winners(t: Any, x: Any, size: Pair, stride: Pair) -> Any:
    t = _flipped(t)
    for entrants, winners, (*offsets, last) in _contests(x, size, stride):
        picked = t[last].copy()
        for offset in reversed(offsets):
            np.copyto(picked, t[offset], where=entrants[offset] == winners)
        t = picked
    return _flipped(t)
