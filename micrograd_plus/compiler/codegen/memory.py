"""Knows when a replay has finished with an array. It can then hold a result, or be freed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.support.origin import VIEWS
from ...rules import OPERATIONS, linear, pointwise, products
from ..ir import HostCall, Instruction, sample_of
from .simplify import add_at, same_form, shift
from .spelling import OPERATORS

_NEVER_SHARE_MEMORY = {*OPERATORS, pointwise.negative, products.matmul, linear.scatter, add_at, shift}


class Memory:
    def __init__(self, lines: Sequence[Instruction], uses: Counter[Instruction]) -> None:
        self._owner: dict[
            Instruction, Instruction
        ] = {}  # of each array's memory: itself, unless it is a view
        shared = set()  # those that something else may see, in ways that are not followed here
        for line in lines:
            if line.operation in VIEWS and len(line.operands) == 2:
                if line.operands[0] in self._owner:
                    self._owner[line] = self._owner[line.operands[0]]
            elif _may_share_memory(line):
                shared.update([self._owner.get(source) for source in line.sources])
            elif type(line.sample) is np.ndarray:
                self._owner[line] = line
        self._uses_left = {
            line: 0 for line, owner in self._owner.items() if line is owner and line not in shared
        }
        for line, owner in self._owner.items():
            if owner in self._uses_left:
                self._uses_left[owner] += uses[line]

    def read_by(self, line: Instruction) -> None:
        for source in line.sources:
            if (owner := self._owner.get(source)) in self._uses_left:
                self._uses_left[owner] -= 1

    def is_spare(self, operand: Any, line: Instruction) -> bool:
        """Whether `line` is the last to read this array's memory, and its result would fit there."""
        return (
            type(operand) is Instruction
            and self._uses_left.get(self._owner.get(operand)) == 0  # type: ignore[arg-type]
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
        """Whether the array can become a `.grad` as it is. Each memory can do so only once."""
        owner = self._owner.get(operand) if type(operand) is Instruction else None
        is_private = owner is not None and self._uses_left.pop(owner, None) is not None
        return is_private and type(operand.sample) is np.ndarray and operand.sample.size == owner.sample.size  # type: ignore[union-attr]


def freeing(statements: list[str], names: set[str]) -> list[str]:
    """The statements, with a `del` after the last mention of each name."""
    if not names:
        return statements
    backwards, names = list[str](), set(names)
    for statement in reversed(statements):
        dead = names.intersection(re.findall(r"\w+", statement))
        names -= dead
        backwards += [f"del {', '.join(sorted(dead))}", statement] if dead and backwards else [statement]
    return backwards[::-1]


def _may_share_memory(line: Instruction) -> bool:
    operation = line.operation
    if type(line.sample) is not np.ndarray:
        return isinstance(operation, HostCall) and isinstance(line.sample, (list, tuple))  # as from np.split
    if operation in _NEVER_SHARE_MEMORY or isinstance(operation.on_arrays, np.ufunc):
        return False
    if operation in (linear.cast, linear.broadcast) or OPERATIONS.get(operation.name) is not operation:
        return True  # whether they do can vary from call to call
    samples = list(map(sample_of, line.operands))
    result = line.operation(*samples)
    return any(np.may_share_memory(result, x) for x in samples if isinstance(x, np.ndarray))
