"""The public functions. Each takes numbers, arrays, Values or Tensors, and records if it meets a node."""

from collections.abc import Callable, Iterable
from math import isfinite
from typing import Any

import numpy as np

from ..errors import ArgumentError, DataTypeError, ShapeError
from ..rules import Operand, Operation, elementary, linear, pointwise, products, reductions, shape_of
from . import tensor
from .node import Node
from .support.convert import REAL, Axis, as_array, as_axes, as_constant, as_flag, holds_nodes
from .support.copies import noted
from .support.numpy_protocol import misfits_named
from .support.origin import Origin
from .tensor import Tensor, as_tensor, dtype_among
from .tensor.habits import in_numpys_words
from .value import Value

_ONE_NUMBER = (Value, *REAL)


def apply(operation: Operation, *arguments: Any) -> Operand:
    """Like calling the operation, but for a user's arguments: they are checked, and lists are accepted."""
    for argument in arguments:
        if isinstance(argument, Node):
            return argument.record(operation, *arguments)
    inputs, operands = tensor.gather(operation, arguments)
    if all(source is None for source in inputs):
        return operation(*operands)
    return tensor.make(operation, inputs, operands)


def exp(x: Operand) -> Operand:
    return apply(pointwise.exp, x)


def log(x: Operand) -> Operand:
    """The natural logarithm."""
    return apply(pointwise.log, x)


def sqrt(x: Operand) -> Operand:
    return apply(pointwise.sqrt, x)


def sin(x: Operand) -> Operand:
    return apply(pointwise.sin, x)


def cos(x: Operand) -> Operand:
    return apply(pointwise.cos, x)


def tanh(x: Operand) -> Operand:
    return apply(pointwise.tanh, x)


def sigmoid(x: Operand) -> Operand:
    """1 / (1 + exp(−x)), which rises from 0 to 1."""
    return apply(pointwise.sigmoid, x)


def relu(x: Operand) -> Operand:
    """x above zero, and 0 below."""
    return apply(pointwise.relu, x)


def leaky_relu(x: Operand, slope: float = 0.01) -> Operand:
    """x above zero, and slope · x below."""
    return apply(pointwise.leaky_relu, x, slope)


def softplus(x: Operand) -> Operand:
    """log(1 + exp(x)), a smooth relu."""
    return apply(pointwise.softplus, x)


def erf(x: Operand) -> Operand:
    """The error function, which rises from −1 to 1. Its slope is a bell curve."""
    return apply(elementary.erf, x)


def gelu(x: Operand) -> Operand:
    """x · (1 + erf(x / √2)) / 2, the smooth relu that transformers use."""
    return apply(elementary.gelu, x)


def step(x: Operand, at_zero: float = 1) -> Operand:
    """1 above zero, and 0 below. Its slope is 0."""
    return apply(pointwise.step, x, at_zero)


def maximum(a: Operand, b: Operand) -> Operand:
    return apply(pointwise.maximum, a, b)


def minimum(a: Operand, b: Operand) -> Operand:
    return apply(pointwise.minimum, a, b)


def clip(x: Operand, low: Operand = None, high: Operand = None) -> Operand:
    """x, held between `low` and `high`. Either may be None."""
    return apply(pointwise.clip, x, -np.inf if low is None else low, np.inf if high is None else high)


def where(condition: Operand, a: Operand, b: Operand) -> Operand:
    """`a` where the condition holds, and `b` elsewhere."""
    return apply(pointwise.where, condition, a, b)


def dot(a: Operand, b: Operand) -> Operand:
    """The sum of products. Two lists of Values give one Value; arrays follow `np.dot`."""
    if any(map(_is_list_of_values, (a, b))) and all(_is_flat_list(x) or _is_vector(x) for x in (a, b)):
        if len(a) != len(b):
            raise ShapeError(f"dot needs two lists of the same length, but got {len(a)} and {len(b)}.")
        return apply(products.weighted_sum, *a, *b)
    a, b = as_arrays([a, b])
    if a.ndim == 0 or b.ndim == 0:
        return apply(pointwise.multiply, a, b)
    if a.ndim > 1 and b.ndim > 2:  # np.dot pairs every row of a with every matrix of b
        rows = a.reshape(*a.shape[:-1], *[1] * (b.ndim - 1), a.shape[-1])
        return apply(products.matmul, rows, b).squeeze(-2)
    return apply(products.matmul, a, b)


def affine(x: Operand, weight: Operand, bias: Operand = None) -> Operand:
    """x @ weight.T + bias, as one node. An array of plain data takes the type of the weights."""
    if type(weight) is Tensor and type(bias) is Tensor:  # as in a layer, where there is nothing to convert
        is_settled = weight._editable is bias._editable is None  # which spares two calls
        rows, biases = (weight._data, bias._data) if is_settled else (weight.current(), bias.current())
        if rows.ndim == 2 and biases.ndim == 1:
            if type(x) is np.ndarray and x.dtype.kind == "f":
                return tensor.make(
                    products.affine, (None, weight, bias), (noted(x.astype(rows.dtype), x), rows, biases)
                )
            if type(x) is Tensor and (given := x.current()).ndim:
                return tensor.make(products.affine, (x, weight, bias), (given, rows, biases))
    x, weight = beside_weights(x, weight)
    bias = 0.0 if bias is None else _as_one_array(bias, weight.dtype)
    if weight.ndim != 2 or not x.ndim or len(shape_of(bias)) > 1:
        raise ShapeError(
            "affine needs rows of inputs, a matrix with a row of weights for each output, and a row of "
            f"biases, but got shapes {x.shape}, {weight.shape} and {shape_of(bias)}."
        )
    return apply(products.affine, x, weight, bias)


def beside_weights(x: Operand, weight: Operand) -> tuple[Any, Any]:
    """Both as Tensors or arrays. Plain data takes the type of the weights, so as not to widen a model."""
    x, weight = as_arrays([x, weight])
    is_data = isinstance(weight, Tensor) and not isinstance(x, Tensor)
    return noted(x.astype(weight.dtype, copy=False), x) if is_data else x, weight


@in_numpys_words
def softmax(x: Operand, axis: Axis = -1) -> Operand:
    """Scores as probabilities that sum to 1. A list of Values gives a list of Values."""
    if _are_scores(x, axis):
        scores = _below_largest(x)[0]
        weights = [exp(score) for score in scores]
        whole = _added(weights)
        shares = [weight / whole for weight in weights]
        for share, score in zip(shares, scores):
            share.origin = Origin(reductions.softmax, score.result if share.is_detached else score)
        return shares
    return _along(reductions.softmax, x, axis)


@in_numpys_words
def log_softmax(x: Operand, axis: Axis = -1) -> Operand:
    """The logarithm of softmax, exact even where a probability would round to 0."""
    if _are_scores(x, axis):
        scores = _below_largest(x)[0]
        log_whole = log(_added(map(exp, scores)))
        return [score - log_whole for score in scores]
    return _along(reductions.log_softmax, x, axis)


@in_numpys_words
def logsumexp(x: Operand, axis: Axis = None, keepdims: bool = False) -> Operand:
    """log(sum(exp(x))), without overflow."""
    if _are_scores(x, axis) and not keepdims:
        scores, largest = _below_largest(x)
        return largest + log(_added(map(exp, scores)))
    return _along(reductions.logsumexp, x, axis, as_flag(keepdims, "keepdims"))


@in_numpys_words
def stack(items: Iterable[Operand], axis: int = 0) -> Operand:
    """Join Values, or arrays of one shape, along a new axis."""
    pieces = _pieces(items, "stack")
    return apply(linear.stack, *pieces, *as_axes(axis, len(shape_of(pieces[0])) + 1, "stack"))


@in_numpys_words
def concatenate(items: Iterable[Operand], axis: int | None = 0) -> Operand:
    """Join arrays along an axis that they already have."""
    pieces = _pieces(items, "concatenate")
    if axis is None:
        pieces, axis = [piece.reshape(-1) for piece in as_arrays(pieces)], 0
    return apply(linear.concatenate, *pieces, *as_axes(axis, len(shape_of(pieces[0])), "concatenate"))


def pad(x: Operand, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Operand:
    """Add a border, as `np.pad` does, in the modes constant, edge, reflect, symmetric and wrap."""
    x = _as_one_array(x)
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu" or (widths < 0).any() or widths.shape not in _width_shapes(x.ndim):
        raise ShapeError(
            f"pad got widths {pad_width!r} for shape {x.shape}. "
            "Give one whole number of 0 or more, a (before, after) pair, or a pair for each axis."
        )
    pairs = tuple(map(tuple, np.broadcast_to(widths, (x.ndim, 2)).tolist()))
    if mode in ("edge", "reflect", "symmetric", "wrap"):
        with misfits_named("pad", x):
            return rearranged(np.pad, x, pairs, mode) if pairs else x
    if mode != "constant":
        raise ArgumentError(
            f"pad has the modes constant, edge, reflect, symmetric and wrap, but got {mode!r}."
        )
    padded = apply(linear.pad, x, pairs)
    border = as_array(constant_values, "constant_values")
    if not pairs or not border.any():
        return padded
    with misfits_named("pad with these constant_values", x):
        return padded + np.pad(np.zeros(x.shape, x.dtype), pairs, constant_values=border)


def rearranged(function: Callable[..., Any], x: Operand, *arguments: Any, **options: Any) -> Operand:
    """Apply a NumPy function that only moves or repeats elements: see where it sends them, and index."""
    sources = function(np.arange(x.size).reshape(x.shape), *arguments, **options)
    flat = x.reshape(-1)
    return [flat[each] for each in sources] if isinstance(sources, list) else flat[sources]


def _width_shapes(ndim: int) -> set[tuple[int, ...]]:
    return {(), (1,), (2,), (1, 1), (1, 2), (ndim, 1), (ndim, 2)}


def _is_flat_list(x: Any) -> bool:
    if isinstance(x, np.ndarray):
        return x.ndim == 1 and x.dtype.hasobject
    return isinstance(x, (list, tuple, range)) and all(isinstance(entry, _ONE_NUMBER) for entry in x)


def _is_vector(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.ndim == 1


def _is_list_of_values(x: Any) -> bool:
    return _is_flat_list(x) and holds_nodes(x)


def _are_scores(x: Any, axis: Axis) -> bool:
    """Whether a softmax of `x` can be spelled out Value by Value. The odd cases are left to the array's."""
    if axis not in (None, 0, -1) or not _is_list_of_values(x):
        return False
    return isfinite(max(score.current() if isinstance(score, Value) else score for score in x))


def as_arrays(items: list[Any]) -> list[Any]:
    """Each item as a Tensor or an array. Lists and whole numbers take the type of a Tensor among them."""
    dtype = dtype_among(items)
    return [_as_one_array(item, dtype) for item in items]


def _as_one_array(x: Any, dtype: Any = np.float64) -> Any:
    if isinstance(x, Tensor):
        return x
    return as_tensor(x) if holds_nodes(x) else as_constant(x, "An operand", dtype)


def _along(operation: Operation, x: Any, axis: Axis, *settings: Any) -> Operand:
    array = _as_one_array(x)
    result = operation(array, tuple(sorted(as_axes(axis, array.ndim, operation.name))), *settings)
    return result.to_values() if _is_list_of_values(x) else result


def _below_largest(scores: Any) -> tuple[list[Operand], Operand]:
    largest = apply(reductions.shift, *scores)
    return [score - largest for score in scores], largest


def _added(terms: Iterable[Operand]) -> Operand:
    first, *rest = terms
    return sum(rest, first)


def _pieces(items: Iterable[Operand], operation: str) -> list[Operand]:
    if isinstance(items, _ONE_NUMBER):
        raise DataTypeError(f"{operation} takes its items in one list, as in mp.{operation}([a, b]).")
    pieces = list(items)
    if not pieces:
        raise ShapeError(f"{operation} needs at least one item, but the list is empty.")
    dtype = dtype_among(pieces)
    return [_as_one_array(piece, dtype) if isinstance(piece, (list, tuple)) else piece for piece in pieces]
