"""Forward mode in many directions at once, so that a whole Jacobian costs a few large products.

Each tangent has one more axis than its node, at the end, with an entry for each direction.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...rules import Kind, Operation, linear, products, reductions, shape_of
from ..node import Node

_MOST_NUMBERS = 2**24  # in the tangents of one pass; past it, the directions take turns

# For each linear operation: the same operation on a tangent `t`, given the node's own settings.
_BATCHED: dict[Operation, Callable[..., Any]] = {
    linear.total: linear.total,
    linear.mean: linear.mean,
    linear.running_total: linear.running_total,
    reductions.centre: reductions.centre,
    linear.cast: linear.cast,
    linear.item: lambda t: t.reshape(-1),
    linear.reshape: lambda t, shape: t.reshape(
        *np.empty(t.shape[:-1], bool).reshape(shape).shape, t.shape[-1]
    ),
    linear.transpose: lambda t, axes: t.transpose(*axes, len(axes)),
    linear.broadcast: lambda t, shape: t,
    linear.element: lambda t, pattern: t[pattern],
    linear.index: lambda t, pattern, *arrays: linear.index(t, (*pattern, slice(None)), *arrays),
    linear.scatter: lambda t, shape, pattern, *arrays: linear.scatter(
        t, (*shape, t.shape[-1]), (*pattern, slice(None)), *arrays
    ),
}
_JOINS = (linear.stack, linear.concatenate)
_CARRIED = {*_BATCHED, *_JOINS, products.matmul}


def can_carry(order: Sequence[Node]) -> bool:
    operations = {node.operation for node in order if node.operation}
    return all(each.kind is Kind.POINTWISE or each in _CARRIED for each in operations)


def all_slopes(order: Sequence[Node], variable: Node) -> Any:
    """The Jacobian of the last node in `order` by `variable`, with the variable's axes flattened."""
    root, size = order[-1], np.size(variable.result)
    width = max(1, _MOST_NUMBERS // max(1, sum(np.size(node.result) for node in order)))
    slopes = np.zeros((*shape_of(root.result), size), np.result_type(variable.result))
    for start in range(0, size, width):
        directions = min(width, size - start)
        tangents = {
            variable: np.eye(size, directions, -start, slopes.dtype).reshape(
                *shape_of(variable.result), directions
            )
        }
        for node in order:
            if node.operation in _JOINS:
                tangents[node] = _joined(node, tangents, directions)
            elif parts := list(_parts(node, tangents)):
                tangent, shape = sum(parts[1:], parts[0]), (*shape_of(node.result), directions)
                tangents[node] = tangent if shape_of(tangent) == shape else linear.broadcast(tangent, shape)
        slopes[..., start : start + directions] = tangents.get(root, 0)
    return slopes


def _joined(node: Any, tangents: dict[Node, Any], directions: int) -> Any:
    *pieces, axis = node.operands
    parts = [
        tangents[source]
        if source in tangents
        else np.zeros((*shape_of(piece), directions), node.result.dtype)
        for source, piece in zip(node.inputs, pieces)
    ]
    return node.operation(*parts, axis)


def _parts(node: Node, tangents: dict[Node, Any]) -> Iterator[Any]:
    operation, operands = node.operation, node.operands
    for position, source in enumerate(node.inputs):
        if operation is None or source not in tangents or position >= len(operation.rules):
            continue
        tangent = tangents[source]
        if operation is products.matmul:
            yield _matmul(tangent, position, *operands)
        elif operation.kind is Kind.POINTWISE:
            out, *widened = (x[..., None] if shape_of(x) else x for x in (node.result, *operands))
            yield from (part for _, part in operation.shares(tangent, out, widened, [position]))
        else:
            yield _BATCHED[operation](tangent, *operands[1:])


def _matmul(tangent: Any, position: int, a: Any, b: Any) -> Any:
    if tangent.ndim == 2:  # the directions of a vector are the columns of a matrix
        return a @ tangent if position else (b.mT if b.ndim > 1 else b) @ tangent
    padding = (None,) * max(0, max(a.ndim, b.ndim) - tangent.ndim + 1)
    batch = np.moveaxis(tangent, -1, 0)[:, *padding]
    return np.moveaxis(a @ batch if position else batch @ b, 0, -1)
