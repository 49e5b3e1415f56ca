"""Knows which arrays a replay may overwrite, since `a += b` is quicker than making a new array for a + b."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...rules import OPERATIONS, linear, pointwise
from ..ir import VIEWS, HostCall, Instruction, sample_of
from .simplify import add_at, same_form
from .spelling import OPERATORS

_MAY_SHARE_MEMORY = {*VIEWS, linear.cast, linear.broadcast}  # whether they do can vary from call to call
_NEVER_SHARE_MEMORY = {*OPERATORS, pointwise.negative, add_at}


class Memory:
    def __init__(self, lines: Sequence[Instruction], uses: Counter[Instruction]) -> None:
        self._uses_left = dict(uses)
        # An array is private if nothing else can see its memory: it is no view, and has none.
        self._private = {line for line in lines if type(line.sample) is np.ndarray}
        for line in lines:
            if _may_share_memory(line):
                self._private.difference_update([line, *line.sources])

    def read_by(self, line: Instruction) -> None:
        for source in line.sources:
            self._uses_left[source] -= 1

    def is_spare(self, operand: Any, line: Instruction) -> bool:
        """Whether `line` is the last to read this array, and its result would fit there."""
        return (
            type(operand) is Instruction
            and not self._uses_left[operand]
            and operand in self._private
            and same_form(operand.sample, line.sample)
        )

    def spare_position(self, line: Instruction) -> int | None:
        """Which operand of an operator, if either, can take the result."""
        if line.operation not in OPERATORS or type(line.sample) is not np.ndarray:
            return None
        if self.is_spare(line.operands[0], line):
            return 0
        either_way = line.operation in (pointwise.add, pointwise.multiply)
        return 1 if either_way and self.is_spare(line.operands[1], line) else None

    def give_away(self, operand: Any) -> bool:
        """Whether the array can become a `.grad` as it is. Each can do so only once."""
        is_private = type(operand) is Instruction and operand in self._private
        if is_private:
            self._private.remove(operand)
        return is_private


def _may_share_memory(line: Instruction) -> bool:
    operation = line.operation
    if operation in _NEVER_SHARE_MEMORY or isinstance(operation.on_arrays, np.ufunc):
        return False
    if operation in _MAY_SHARE_MEMORY:
        return True
    if type(line.sample) is not np.ndarray:
        return isinstance(operation, HostCall) and isinstance(line.sample, (list, tuple))  # as from np.split
    if OPERATIONS.get(operation.name) is not operation:
        return True
    samples = list(map(sample_of, line.operands))
    result = line.operation(*samples)
    return any(np.may_share_memory(result, x) for x in samples if isinstance(x, np.ndarray))
