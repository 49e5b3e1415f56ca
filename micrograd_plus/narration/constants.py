"""Finds the variable that an array constant came from.

The graph holds a copy, and equal numbers alone prove nothing: two masks of ones are not the same mask.
"""

import re
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

import numpy as np

from ..engine.node import Node
from ..rules import Operation, losses, products
from ..watching.calls import Call, dropouts
from ..watching.source import unread_variables
from ..watching.tree import Span
from ..watching.variables import earlier_cells, variables

_PURPOSES: dict[tuple[Operation | None, int], str] = {
    (products.affine, 0): "inputs",
    (losses.negative_log_likelihood, 1): "targets",
    (losses.binary_cross_entropy, 1): "targets",
}


def array_constants(
    nodes: Sequence[Node], calls: Sequence[Call], tree: Span, frames: list[FrameType]
) -> Iterator[tuple[Any, str, str]]:
    """Each with its variable, and with a word for what it is where its place tells. Either may be ""."""
    masked = dropouts(calls)
    arrays = {name: x for name, x in variables(frames).items() if type(x) is np.ndarray}
    equals: dict[Any, list[str]] = {}
    for at, node in enumerate(nodes):
        for position, operand in enumerate(node.operands):
            if type(operand) is np.ndarray and operand.ndim and node.inputs[position] is None:
                contents = operand.shape, hash(operand.tobytes())
                if contents not in equals:
                    equals[contents] = [name for name, x in arrays.items() if _is_copy(operand, x)]
                variable = equals[contents] and _among(
                    equals[contents], operand, tree.statements_at(at), frames
                )
                yield (
                    operand,
                    variable or "",
                    "mask" if node in masked else _PURPOSES.get((node.operation, position), ""),
                )


def _among(names: list[str], array: Any, statements: list[Span], frames: list[FrameType]) -> str:
    """If it was watched, the one that its statement mentions. If not, one that can hardly be chance."""
    for span in reversed(statements):
        assert span.statement
        if mentioned := set(re.findall(r"(?<![\w.])\w+", span.statement.value)).intersection(names):
            return mentioned.pop() if len(mentioned) == 1 else ""
    if statements or len(names) > 1 or not array.size or array.min() == array.max():
        return ""
    is_unread = any(names[0] in unread_variables(frame.f_code) for frame in frames)
    return "" if is_unread and not earlier_cells(frames) else names[0]


def _is_copy(array: Any, original: Any) -> bool:
    if array.shape != original.shape or original.dtype.kind not in "biuf":
        return False
    with np.errstate(all="ignore"):  # a layer rounds its input to its own type of float
        return np.array_equal(array, original.astype(array.dtype) if array.dtype.kind == "f" else original)
