"""The NumPy functions that work on a node, and what each one stands for."""

from collections.abc import Callable
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np

from ...errors import DataTypeError, ShapeError
from ...rules import elementary, linear, pointwise, products, reductions
from .. import functions
from ..support import numpy_protocol
from ..support.convert import Axis, as_axes, holds_nodes, whole_number
from . import linear_algebra
from .tensor import Tensor

numpy_protocol.RECORDING_UFUNCS |= {
    np.add: pointwise.add,
    np.subtract: pointwise.subtract,
    np.multiply: pointwise.multiply,
    np.divide: pointwise.divide,
    np.power: pointwise.power,
    np.negative: pointwise.negative,
    np.absolute: pointwise.absolute,
    np.fabs: pointwise.absolute,
    np.exp: pointwise.exp,
    np.log: pointwise.log,
    np.sqrt: pointwise.sqrt,
    np.sin: pointwise.sin,
    np.cos: pointwise.cos,
    np.tanh: pointwise.tanh,
    np.sign: pointwise.sign,
    np.heaviside: pointwise.step,
    np.maximum: pointwise.maximum,
    np.minimum: pointwise.minimum,
    "erf": elementary.erf,  # SciPy's, known by name so that it need not be installed
    "expit": pointwise.sigmoid,
    np.matmul: products.matmul,
    **{getattr(np, row.name): row for row in elementary.IN_NUMPY},
}

numpy_protocol.OTHER_UFUNCS |= {
    np.positive: lambda t, x: x,
    np.square: lambda t, x: x**2,
    np.exp2: lambda t, x: 2.0**x,
    np.float_power: lambda t, x, n: x**n,
    np.deg2rad: lambda t, x: x * (np.pi / 180),
    np.radians: lambda t, x: x * (np.pi / 180),
    np.rad2deg: lambda t, x: x * (180 / np.pi),
    np.degrees: lambda t, x: x * (180 / np.pi),
    np.reciprocal: lambda t, x: 1 / x,
    np.greater: lambda t, a, b: t.compare(pointwise.greater, a, b),
    np.less: lambda t, a, b: t.compare(pointwise.greater, b, a),
    np.greater_equal: lambda t, a, b: t.compare(pointwise.at_least, a, b),
    np.less_equal: lambda t, a, b: t.compare(pointwise.at_least, b, a),
    np.equal: lambda t, a, b: t.compare(pointwise.equal, a, b),
    np.not_equal: lambda t, a, b: t.compare(pointwise.unequal, a, b),
    np.isnan: lambda t, x: x != x,
    np.isinf: lambda t, x: abs(x) == np.inf,
    np.isfinite: lambda t, x: abs(x) < np.inf,
}


def _reduction(method: Callable[..., Any]) -> Callable[..., Any]:
    # NumPy's third positional argument is dtype or out, so it must not land on keepdims.
    return lambda a, axis=None, *, keepdims=False: method(a, axis, keepdims)


def _spread(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None, *, ddof=0, keepdims=False: method(a, axis, keepdims=keepdims, ddof=ddof)


def _like(make: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, dtype=None: make(a.shape, dtype or a.dtype)


def _hollow(a: Tensor) -> Any:
    """An array of the same shape that takes no memory, for NumPy to work out shapes on."""
    return np.broadcast_to(False, a.shape)


def _moving(function: Callable[..., Any]) -> Callable[..., Any]:
    def move(a: Any, *arguments: Any, **options: Any) -> Any:
        if holds_nodes([*arguments, *options.values()]):
            raise DataTypeError(f"np.{function.__name__} needs plain whole numbers after the array.")
        return functions.rearranged(function, a, *arguments, **options)

    return move


def _triangle(function: Callable[..., Any]) -> Callable[..., Any]:
    def keep(m: Tensor, k: int = 0) -> Any:
        if not isinstance(k, Integral) or not m.ndim:
            raise ShapeError(f"np.{function.__name__} needs a matrix, and a whole number for k.")
        return functions.where(function(np.ones(m.shape[-2:], bool), k), m, 0)

    return keep


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    return functions.clip(a, min if a_min is None else a_min, max if a_max is None else a_max)


def _diff(a: Tensor, n: int = 1, axis: int = -1) -> Any:
    for _ in range(whole_number(n, "diff's n", least=0)):
        along = a.swapaxes(axis, -1)
        a = (along[..., 1:] - along[..., :-1]).swapaxes(axis, -1)
    return a


def _sort(a: Tensor, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    a, axis = (a.ravel(), 0) if axis is None else (a, axis)
    return reductions.sort(a, as_axes(axis, a.ndim, "sort"))


def _median(a: Tensor, axis: int | None = None, *, keepdims: bool = False) -> Any:
    ordered = _sort(a, axis)
    (along,) = as_axes(axis, ordered.ndim, "median")
    n = ordered.shape[along]
    middle = ordered[*[slice(None)] * along, (n - 1) // 2 : n // 2 + 1].mean(along)
    return middle.reshape(_hollow(a).any(axis, keepdims=True).shape) if keepdims else middle


def _average(a: Any, axis: Axis = None, weights: Any = None) -> Any:
    if weights is None:
        return a.mean(axis)
    a, weights = functions.as_arrays([a, weights])
    if weights.shape != a.shape:
        (along,) = as_axes(axis, a.ndim, "average")
        weights = weights.reshape([size if each == along else 1 for each, size in enumerate(a.shape)])
    return (a * weights).sum(axis) / weights.sum(axis)


def _reshaping(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that only adds axes of size 1."""

    def reshaped(a: Any, *arguments: Any, **options: Any) -> Any:
        if holds_nodes(arguments):
            raise DataTypeError(f"Give np.{function.__name__} one array at a time.")
        shape = function(_hollow(a), *arguments, **options).shape
        return a if shape == a.shape else a.reshape(shape)

    return reshaped


def _stacking(widen: Callable[..., Any], axis: int) -> Callable[..., Any]:
    def join(tup: Any) -> Any:
        pieces = list(map(widen, functions.as_arrays(list(tup))))
        return functions.concatenate(pieces, min(axis, pieces[0].ndim - 1))

    return join


def _polyval(p: Any, x: Any) -> Any:
    p, x = functions.as_arrays([p, x])
    return reduce(lambda total, coefficient: total * x + coefficient, p, np.zeros(x.shape, x.dtype))


_MOVING = (
    np.split, np.array_split, np.hsplit, np.vsplit, np.flip, np.fliplr, np.flipud, np.rot90, np.roll, np.tile,
    np.repeat, np.moveaxis, np.take, np.take_along_axis, np.delete,
)  # fmt: skip
_RESHAPING = (np.expand_dims, np.atleast_1d, np.atleast_2d, np.atleast_3d)

numpy_protocol.FUNCTIONS |= linear_algebra.FUNCTIONS
numpy_protocol.FUNCTIONS |= {function: _reshaping(function) for function in _RESHAPING}
numpy_protocol.FUNCTIONS |= {function: _moving(function) for function in _MOVING}
numpy_protocol.FUNCTIONS |= {
    np.sum: _reduction(Tensor.sum),
    np.mean: _reduction(Tensor.mean),
    np.max: _reduction(Tensor.max),
    np.amax: _reduction(Tensor.max),
    np.min: _reduction(Tensor.min),
    np.amin: _reduction(Tensor.min),
    np.prod: _reduction(Tensor.prod),
    np.cumsum: Tensor.cumsum,
    np.var: _spread(Tensor.var),
    np.std: _spread(Tensor.std),
    np.reshape: lambda a, shape: a.reshape(shape),
    np.ravel: lambda a: a.reshape(-1),
    np.transpose: lambda a, axes=None: a.transpose(axes),
    np.swapaxes: Tensor.swapaxes,
    np.squeeze: Tensor.squeeze,
    np.broadcast_to: lambda array, shape: linear.broadcast(array, np.broadcast_shapes(shape)),
    np.stack: lambda arrays, axis=0: functions.stack(arrays, axis),
    np.concatenate: lambda arrays, axis=0: functions.concatenate(arrays, axis),
    np.pad: functions.pad,
    np.where: functions.where,
    np.clip: _clip,
    np.tril: _triangle(np.tril),
    np.triu: _triangle(np.triu),
    np.diff: _diff,
    np.hstack: _stacking(np.atleast_1d, 1),
    np.vstack: _stacking(np.atleast_2d, 0),
    np.dstack: _stacking(np.atleast_3d, 2),
    np.column_stack: _stacking(lambda piece: piece if piece.ndim > 1 else piece.reshape(-1, 1), 1),
    np.append: lambda arr, values, axis=None: functions.concatenate([arr, values], axis),
    np.full_like: lambda a, fill_value: np.zeros(a.shape, a.dtype) + fill_value,
    np.copy: lambda a: a.copy(),
    np.sort: _sort,
    np.median: _median,
    np.average: _average,
    np.polyval: _polyval,
    # The results of these have no gradient to lose.
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: np.size(_hollow(a), axis),
    np.zeros_like: _like(np.zeros),
    np.ones_like: _like(np.ones),
    np.argmax: Tensor.argmax,
    np.argmin: Tensor.argmin,
}

numpy_protocol.WITHOUT_SLOPE |= {
    np.allclose, np.isclose, np.array_equal, np.array_equiv, np.all, np.any, np.isin, np.signbit,
    np.logical_and, np.logical_or, np.logical_xor, np.logical_not, np.count_nonzero, np.nonzero, np.argwhere,
    np.flatnonzero, np.argsort, np.argpartition, np.nanargmax, np.nanargmin, np.searchsorted, np.digitize,
    np.histogram, np.histogram2d, np.histogram_bin_edges, np.round, np.around, np.rint, np.floor, np.ceil,
    np.trunc, np.floor_divide, np.empty_like, np.result_type, np.linalg.matrix_rank,
}  # fmt: skip
