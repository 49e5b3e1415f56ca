"""Linear operations, which only add elements up or move them about. Each one's rule is another of them."""

import math
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from .operation import Function, Kind, Operand, Operation, Shape, Variadic, shape_of

Axes: TypeAlias = tuple[int, ...]  # sorted, and none negative
Pattern: TypeAlias = tuple[Any, ...]  # an index, with ARRAY where each index array goes

ARRAY = "array"

_SMALL = 4096  # up to this many elements, filling an array is quicker than making a view
_MOST_IN_FLOAT16 = 2048  # past this it skips whole numbers


def without_half_precision(on_arrays: Function) -> Function:
    """Work on float16 in float32 and round once: in float16, 2048 + 1 is 2048, and 70,000 is infinite."""

    def computed(x: Any, *settings: Any) -> Any:
        if x.dtype.char == "e":
            return on_arrays(x.astype(np.float32), *settings).astype(x.dtype)
        return on_arrays(x, *settings)

    return computed


def _linear(name: str, on_arrays: Function, rule: Function, formula: str = "") -> Operation:
    return Operation(name, None, on_arrays, rule, kind=Kind.LINEAR, formula=formula)


# Shapes

reshape: Operation = _linear(
    "reshape",
    lambda x, shape: np.asarray(x).reshape(shape),
    lambda grad, out, x, shape: reshape(grad, shape_of(x)),
)
transpose: Operation = _linear(
    "transpose",
    lambda x, axes: np.asarray(x).transpose(axes),
    lambda grad, out, x, axes: transpose(grad, tuple(map(axes.index, range(len(axes))))),
)
cast = _linear(
    "astype", lambda x, dtype: np.asarray(x, dtype), lambda grad, out, x, dtype: grad, formula="{0:atom}"
)
item = _linear("item", lambda x: float(np.asarray(x).item()), lambda grad, out, x: grad, formula="{0:atom}")

# Sums, and their mirror image: copying one number to many places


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
            n, kept = _reduction(x.shape, axes)  # the last axes or the first, so it can be seen as a matrix
            sums = add_up(x.reshape(-1, n), (1,), False) if axes[0] else add_up(x.reshape(n, -1), (0,), False)
            return sums.reshape(kept) if keepdims else sums.reshape(kept).squeeze(axes)
    if type(x) is np.ndarray and x.dtype.char == "e":
        return without_half_precision(add_up)(x, axes, keepdims)
    return np.add.reduce(x, axes, keepdims=keepdims)  # type: ignore[call-overload]


def _broadcast(x: Any, shape: Shape) -> Any:
    x = np.asarray(x)
    if math.prod(shape) > _SMALL or x.ndim > len(shape):
        return np.broadcast_to(x, shape)
    copies = np.empty(shape, x.dtype)
    copies[...] = x
    return copies


@lru_cache(1024)
def _reduction(shape: Shape, axes: Axes) -> tuple[int, Shape]:
    """How many elements go into each result, and the results' shape with the reduced axes kept."""
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    return math.prod(shape[axis] for axis in axes), kept


def count(x: Operand, axes: Axes) -> int:
    return _reduction(x.shape, axes)[0]


def shared_among(x: Operand, n: float) -> Operand:
    """x / n, for a count that x's own type might not hold."""
    if n > _MOST_IN_FLOAT16 and getattr(x, "dtype", None) == np.float16:
        return cast(cast(x, np.dtype(np.float32)) / n, x.dtype)
    return x / n


def with_axes_kept(reduced: Operand, x: Operand, axes: Axes) -> Operand:
    """Put back, at size 1, the axes that a reduction of `x` took out, so that the two broadcast."""
    if not axes or axes[-1] == len(axes) - 1:
        return reduced  # broadcasting supplies leading axes by itself
    kept = _reduction(x.shape, axes)[1]
    return reduced if reduced.shape == kept else reduced.reshape(kept)


def unbroadcast(grad: Operand, shape: Shape) -> Operand:
    """An input that was broadcast was used many times, so its gradient is the sum over those uses."""
    given = shape_of(grad)
    if given[1:] == shape and given:  # the commonest case, a bias added to each row of a batch
        return total(grad, (0,), False)
    extra = len(given) - len(shape)
    if extra > 0:
        grad, given = total(grad, tuple(range(extra)), False), given[extra:]
    if given == shape:
        return grad
    stretched = tuple([axis for axis, size in enumerate(shape) if extra >= 0 and size == 1 != given[axis]])
    grad = total(grad, stretched, True) if stretched else grad
    return grad if shape_of(grad) == shape else broadcast(grad, shape)  # a user's rule may return less


broadcast = _linear("broadcast", _broadcast, lambda grad, out, x, shape: grad)
total = _linear(
    "sum",
    add_up,
    lambda grad, out, x, axes, keepdims: broadcast(with_axes_kept(grad, x, axes), shape_of(x)),
)
mean = Operation(
    "mean",
    None,
    without_half_precision(lambda x, axes, keepdims: add_up(x, axes, keepdims) / count(x, axes)),
    lambda grad, out, x, axes, keepdims: broadcast(
        shared_among(with_axes_kept(grad, x, axes), count(x, axes)), shape_of(x)
    ),
    kind=Kind.LINEAR,
    domain="a mean needs at least one number, and a sum that fits in a float",
)


def _running_total_rule(grad: Operand, out: Operand, x: Operand, axes: Axes) -> Operand:
    """An element counts in every total from its own on, so its gradient is a running total from the end."""
    backwards = _along(axes[0], slice(None, None, -1))
    return index(running_total(index(grad, backwards), axes), backwards)


running_total: Operation = _linear(
    "cumsum", without_half_precision(lambda x, axes: x.cumsum(*axes)), _running_total_rule
)

# Indexing, and its mirror image: adding into the chosen places of an array of zeros


def _along(axis: int, part: int | slice) -> Pattern:
    return (*[slice(None)] * axis, part)


def filled_in(pattern: Pattern, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
    """The index that a pattern and its arrays stand for."""
    if len(arrays) in (0, len(pattern)):
        return arrays or pattern
    remaining = iter(arrays)
    return tuple([next(remaining) if part == ARRAY else part for part in pattern])


def _places(x: Any, pattern: Pattern, arrays: tuple[Any, ...]) -> tuple[Any, ...]:
    places = filled_in(pattern, arrays)
    if len(places) == len(arrays) == 1 and x.size > _SMALL and arrays[0].dtype == bool:
        # On a large array the places of a mask are several times quicker than the mask itself.
        return arrays[0].nonzero() if arrays[0].shape == x.shape else places
    return places


def add_at(target: Any, x: Any, pattern: Pattern, *arrays: Any) -> Any:
    """Add `x` into the chosen places of `target`. A place that is chosen twice receives twice."""
    if arrays:
        np.add.at(target, _places(target, pattern, arrays), x)
    else:
        target[pattern] += x
    return target


def _scatter(x: Any, shape: Shape, pattern: Pattern, *arrays: Any) -> Any:
    return add_at(np.zeros(shape, np.result_type(x)), x, pattern, *arrays)


def _index_rule(grad: Operand, out: Operand, x: Operand, *choice: Any) -> Operand:
    return scatter(grad, shape_of(x), *choice)


index = _linear(
    "index", lambda x, pattern, *arrays: x[_places(x, pattern, arrays) if arrays else pattern], _index_rule
)
element = _linear("element", lambda x, pattern: float(x[pattern]), _index_rule)  # gives a plain number
scatter = _linear("scatter", _scatter, lambda grad, out, x, shape, *choice: index(grad, *choice))
SLICES = frozenset({index, element})


def _interior(x: Operand, widths: tuple[tuple[int, int], ...]) -> Pattern:
    return tuple([slice(before, before + size) for size, (before, _) in zip(shape_of(x), widths)])


pad = _linear(
    "pad",
    lambda x, widths: _scatter(x, tuple(map(sum, zip(x.shape, *zip(*widths)))), _interior(x, widths)),
    lambda grad, out, x, widths: index(grad, _interior(x, widths)),
)

# Joining. The last argument is the axis.


def _stack_rule(grad: Operand, out: Operand, *arguments: Any) -> list[Operand]:
    *pieces, axis = arguments
    return [index(grad, _along(axis, position)) for position in range(len(pieces))]


def _concatenate_rule(grad: Operand, out: Operand, *arguments: Any) -> list[Operand]:
    *pieces, axis = arguments
    cuts = accumulate([shape_of(piece)[axis] for piece in pieces], initial=0)
    return [index(grad, _along(axis, slice(start, stop))) for start, stop in pairwise(cuts)]


def _stack(*arguments: Any) -> Any:
    *pieces, axis = arguments
    if set(map(type, pieces)) == {float}:  # from a list of Values, where np.stack is ten times slower
        return np.array(pieces)
    return np.stack(pieces, axis, dtype=np.result_type(*pieces))  # so that a number does not widen float32


stack = Variadic("stack", None, _stack, _stack_rule, settings=1)
concatenate = Variadic(
    "concatenate", None, lambda *xs: np.concatenate(xs[:-1], xs[-1]), _concatenate_rule, settings=1
)
