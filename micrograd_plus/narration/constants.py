"""Finds the variable that an array constant was copied from. Equal numbers would prove nothing."""

from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

import numpy as np

from ..engine.node import Node
from ..engine.support.copies import original_of
from ..rules import Operation, losses, products
from ..watching.calls import Call, dropouts
from ..watching.variables import variables

_PURPOSES: dict[tuple[Operation | None, int], str] = {
    (products.affine, 0): "inputs",
    (losses.negative_log_likelihood, 1): "targets",
    (losses.binary_cross_entropy, 1): "targets",
}


def array_constants(
    nodes: Sequence[Node], calls: Sequence[Call], frames: list[FrameType]
) -> Iterator[tuple[Any, str, str]]:
    """Each with its variable, and with a word for what it is where its place tells. Either may be ""."""
    masked = dropouts(calls)
    held = {id(x): name for name, x in reversed(variables(frames).items()) if isinstance(x, np.ndarray)}
    for node in nodes:
        for position, operand in enumerate(node.operands):
            if type(operand) is np.ndarray and operand.ndim and node.inputs[position] is None:
                purpose = "mask" if node in masked else _PURPOSES.get((node.operation, position), "")
                yield operand, held.get(id(original_of(operand)), ""), purpose
