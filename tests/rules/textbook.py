"""Slow definitions of the operations on arrays, in loops that work on floats and on mpmath's numbers."""

import itertools

import numpy as np


def windows(x, size, stride, padding=(0, 0)):
    """Of shape (batch, channels, rows, columns, *size)."""
    x = np.pad(x, [(0, 0), (0, 0), *[(each, each) for each in padding]])
    return np.lib.stride_tricks.sliding_window_view(x, size, (2, 3))[:, :, :: stride[0], :: stride[1]]


def conv2d(x, weight, stride, padding):
    patches = windows(x, weight.shape[2:], stride, padding)
    return np.moveaxis(np.tensordot(patches, weight, [(1, 4, 5), (1, 2, 3)]), -1, 1)


def transposed(linear, t, shape):
    """What the transpose of a linear function of arrays of this shape makes of `t`."""
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.array([(linear(unit.astype(t.dtype)) * t).sum() for unit in units]).reshape(shape)


def at_winners(t, x, size, stride):
    entrants, picked = (
        each.reshape(*each.shape[:4], -1) for each in (windows(a, size, stride) for a in (x, t))
    )
    return np.take_along_axis(picked, entrants.argmax(-1)[..., None], -1)[..., 0]


def det(a):
    total, n = 0, a.shape[-1]
    for order in itertools.permutations(range(n)):
        sign = (-1) ** sum(left > right for left, right in itertools.combinations(order, 2))
        total = total + sign * np.prod(a[..., range(n), order], -1)
    return total


def cofactors(a):
    result = np.empty_like(a)
    for row, column in np.ndindex(a.shape[-2:]):
        result[..., row, column] = (-1) ** (row + column) * det(np.delete(np.delete(a, row, -2), column, -1))
    return result


def inv(a):
    return cofactors(a).mT / np.asarray(det(a))[..., None, None]


def cholesky(a):
    lower = np.zeros_like(a)
    for row in range(a.shape[-1]):
        for column in range(row + 1):
            rest = a[..., row, column] - (lower[..., row, :] * lower[..., column, :]).sum(-1)
            lower[..., row, column] = rest**0.5 if row == column else rest / lower[..., column, column]
    return lower


def lstm(x, weight_ih, weight_hh, bias, h, c, exp):
    def sigmoid(z):
        return 1 / (1 + exp(-z))

    hidden = []
    for t in range(x.shape[1]):
        write, keep, new, show = np.split(x[:, t] @ weight_ih.T + h @ weight_hh.T + bias, 4, 1)
        c = sigmoid(keep) * c + sigmoid(write) * (2 * sigmoid(2 * new) - 1)
        h = sigmoid(show) * (2 * sigmoid(2 * c) - 1)
        hidden.append(h)
    return np.stack(hidden, 1), (h, c)
