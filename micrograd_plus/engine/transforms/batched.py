"""Forward mode in many directions at once, so that a whole Jacobian costs a few large products.

Each tangent has one more axis than its node, at the end, with an entry for each direction.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...rules import Kind, linear, shape_of
from ..node import Node

_MOST_NUMBERS = 2**24  # in the tangents of one pass; past it, the directions take turns


def can_carry(order: Sequence[Node]) -> bool:
    operations = {node.operation for node in order if node.operation}
    return all(each.kind is Kind.POINTWISE or each.batched for each in operations)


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
            moving = {at: tangents[source] for at, source in enumerate(node.inputs) if source in tangents}
            if moving and (tangent := _carried(node, moving)) is not None:
                shape = (*shape_of(node.result), directions)
                tangents[node] = tangent if shape_of(tangent) == shape else linear.broadcast(tangent, shape)
        slopes[..., start : start + directions] = tangents.get(root, 0)
    return slopes


def _carried(node: Any, moving: dict[int, Any]) -> Any:
    operation = node.operation
    if operation.batched:
        return operation.batched(moving, *node.operands)
    out, *widened = (x[..., None] if shape_of(x) else x for x in (node.result, *node.operands))
    parts = [
        part for at, tangent in moving.items() for _, part in operation.shares(tangent, out, widened, [at])
    ]
    return sum(parts[1:], parts[0]) if parts else None
