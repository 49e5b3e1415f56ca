"""Linear operations, which only add elements up or move them about. Each one's rule is another of them."""

from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from . import kernels
from .kernels import add_up, without_half_precision
from .operation import Axes, Function, Kind, Operand, Operation, Shape, Variadic, shape_of

Pattern: TypeAlias = tuple[Any, ...]  # an index, with ARRAY where each index array goes

ARRAY = "array"

_MOST_IN_FLOAT16 = 2048  # past this it skips whole numbers


def linear_operation(
    name: str, on_arrays: Function, rule: Function, batched: Function | None = None, **details: Any
) -> Operation:
    """A row with one input. `batched(t, *settings)` is for when an extra last axis changes the settings."""
    carry = batched or on_arrays
    return Operation(
        name, None, on_arrays, rule,
        kind=Kind.LINEAR, batched=lambda tangents, x, *settings: carry(tangents[0], *settings), **details,
    )  # fmt: skip


# Shapes

reshape: Operation = linear_operation(
    "reshape",
    lambda x, shape: np.asarray(x).reshape(shape),
    lambda grad, out, x, shape: reshape(grad, shape_of(x)),
    batched=lambda t, shape: t.reshape(*np.empty(t.shape[:-1], bool).reshape(shape).shape, t.shape[-1]),
)
transpose: Operation = linear_operation(
    "transpose",
    lambda x, axes: np.asarray(x).transpose(axes),
    lambda grad, out, x, axes: transpose(grad, tuple(map(axes.index, range(len(axes))))),
    batched=lambda t, axes: t.transpose(*axes, len(axes)),
)
cast = linear_operation(
    "astype", lambda x, dtype: np.asarray(x, dtype), lambda grad, out, x, dtype: grad, formula="{0:atom}"
)
item = linear_operation(
    "item",
    lambda x: float(np.asarray(x).item()),
    lambda grad, out, x: grad,
    batched=np.ravel,
    formula="{0:atom}",
)

# Sums, and their mirror image: copying one number to many places


def count(x: Operand, axes: Axes) -> int:
    return kernels.reduction(x.shape, axes)[0]


def shared_among(x: Operand, n: float) -> Operand:
    """x / n, for a count that x's own type might not hold."""
    if n > _MOST_IN_FLOAT16 and getattr(x, "dtype", None) == np.float16:
        return cast(cast(x, np.dtype(np.float32)) / n, x.dtype)
    return x / n


def with_axes_kept(reduced: Operand, x: Operand, axes: Axes) -> Operand:
    """Put back, at size 1, the axes that a reduction of `x` took out, so that the two broadcast."""
    if not axes or axes[-1] == len(axes) - 1:
        return reduced  # broadcasting supplies leading axes by itself
    kept = kernels.reduction(x.shape, axes)[1]
    return reduced if reduced.shape == kept else reduced.reshape(kept)


def unbroadcast(grad: Operand, shape: Shape) -> Operand:
    """An input that was broadcast was used many times, so its gradient is the sum over those uses."""
    given = shape_of(grad)
    extra = len(given) - len(shape)
    if extra > 0:
        grad, given = total(grad, tuple(range(extra)), False), given[extra:]
    if given == shape:
        return grad
    stretched = tuple([axis for axis, size in enumerate(shape) if extra >= 0 and size == 1 != given[axis]])
    grad = total(grad, stretched, True) if stretched else grad
    return grad if shape_of(grad) == shape else broadcast(grad, shape)  # a user's rule may return less


broadcast = linear_operation(
    "broadcast", kernels.broadcast, lambda grad, out, x, shape: grad, batched=lambda t, shape: t
)
total = linear_operation(
    "sum",
    add_up,
    lambda grad, out, x, axes, keepdims: broadcast(with_axes_kept(grad, x, axes), shape_of(x)),
)
mean = linear_operation(
    "mean",
    without_half_precision(lambda x, axes, keepdims: add_up(x, axes, keepdims) / count(x, axes)),
    lambda grad, out, x, axes, keepdims: broadcast(
        shared_among(with_axes_kept(grad, x, axes), count(x, axes)), shape_of(x)
    ),
    domain="a mean needs at least one number, and a sum that fits in a float",
)


def _running_total_rule(grad: Operand, out: Operand, x: Operand, axes: Axes) -> Operand:
    """An element counts in every total from its own on, so its gradient is a running total from the end."""
    backwards = _along(axes[0], slice(None, None, -1))
    return index(running_total(index(grad, backwards), axes), backwards)


running_total: Operation = linear_operation(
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


def add_at(target: Any, x: Any, pattern: Pattern, *arrays: Any) -> Any:
    """Add `x` into the chosen places of `target`. A place that is chosen twice receives twice."""
    if arrays:
        kernels.add_at(target, filled_in(pattern, arrays), x)
    else:
        target[pattern] += x
    return target


def _scatter(x: Any, shape: Shape, pattern: Pattern, *arrays: Any) -> Any:
    return add_at(np.zeros(shape, np.result_type(x)), x, pattern, *arrays)


def _index_rule(grad: Operand, out: Operand, x: Operand, *choice: Any) -> Operand:
    return scatter(grad, shape_of(x), *choice)


def _index(x: Any, pattern: Pattern, *arrays: Any) -> Any:
    return x[kernels.quickest_index(x, filled_in(pattern, arrays)) if arrays else pattern]


index = linear_operation(
    "index", _index, _index_rule,
    batched=lambda t, pattern, *arrays: _index(t, (*pattern, slice(None)), *arrays),
)  # fmt: skip
element = linear_operation(  # gives a plain number
    "element", lambda x, pattern: float(x[pattern]), _index_rule, batched=_index
)
scatter = linear_operation(
    "scatter",
    _scatter,
    lambda grad, out, x, shape, *choice: index(grad, *choice),
    batched=lambda t, shape, pattern, *arrays: _scatter(
        t, (*shape, t.shape[-1]), (*pattern, slice(None)), *arrays
    ),
)
SLICES = frozenset({index, element})


def _interior(x: Operand, widths: tuple[tuple[int, int], ...]) -> Pattern:
    return tuple([slice(before, before + size) for size, (before, _) in zip(shape_of(x), widths)])


pad = linear_operation(
    "pad",
    lambda x, widths: _scatter(x, tuple(map(sum, zip(x.shape, *zip(*widths)))), _interior(x, widths)),
    lambda grad, out, x, widths: index(grad, _interior(x, widths)),
    batched=lambda t, widths: np.pad(t, (*widths, (0, 0))),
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


def _concatenate(*arguments: Any) -> Any:
    return np.concatenate(arguments[:-1], arguments[-1])


def _joining(name: str, join: Function, rule: Function) -> Variadic:
    def batched(tangents: dict[int, Any], *arguments: Any) -> Any:
        *pieces, axis = arguments
        some = next(iter(tangents.values()))
        parts = [
            tangents[at] if at in tangents else np.zeros((*shape_of(piece), some.shape[-1]), some.dtype)
            for at, piece in enumerate(pieces)
        ]
        return join(*parts, axis)

    return Variadic(name, None, join, rule, settings=1, batched=batched)


stack = _joining("stack", _stack, _stack_rule)
concatenate = _joining("concatenate", _concatenate, _concatenate_rule)
