"""The back end of the extra `fast`: a Program of Values as a table, which a compiled interpreter runs."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ...rules.products import weighted_sum
from ..ir import Instruction, Program, fused_sum, vector
from .python import Body
from .table import Table

# Times in µs, about
_LOADING = 600_000  # to import Numba and read the kernel from disk
_COMPILING = 8_000_000  # to make the kernel, once on each computer
LAYING_OUT = 4  # for each instruction of a table


@cache
def is_installed() -> bool:
    return find_spec("numba") is not None


@cache
def kernel() -> Any:
    """None if Numba cannot be imported, as when it is older than NumPy."""
    try:
        return import_module(".kernel", __package__)
    except ImportError:
        return None


def is_repaid_by(saving: float) -> bool:
    """Whether saving so many µs is worth the wait for the kernel."""
    if saving < _LOADING or saving > _COMPILING:
        return saving >= _LOADING
    source = Path(__file__).with_name("kernel.py")
    indexes = Path(os.environ.get("NUMBA_CACHE_DIR") or source.parent).glob("*/kernel.*.nbi")
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)


def gain(program: Program) -> float:
    """About how many µs sooner than the Python back end a replay would finish."""
    listed = [each for each in program.instructions if each.operation is not vector]
    count, groups = len(listed), len({(each.depth, each.operation) for each in listed})
    factors = 2 * sum([len(each.operands[0].operands) for each in listed if each.operation is fused_sum])
    in_python = min(0.02 * factors + 0.07 * count, 6 * groups + 0.007 * count + 0.0002 * factors)
    return in_python - (4 + 0.006 * count + 0.0002 * factors)


class Native:
    takes_arrays = True

    def __init__(self, table: Table) -> None:
        self.size, self.count = table.size, len(table.program.weights)
        self.code = table.code, table.links, table.constants, table.loss
        self.guards, self.prelude = table.guards, _prelude(table.program, table)
        self._counts, self._run = (table.count, len(table.code)), kernel().run

    def function(self, *inputs: Any) -> Any:
        given = self.prelude(*inputs)
        if type(given) is not np.ndarray:
            return given
        code, links, constants, loss = self.code
        memory = np.empty(2 * self.size)  # the gradients, and then the slots
        if outcome := self._run(code, links, constants, loss, given, memory):
            return self.guards.get(outcome)
        return memory.item(self.size + loss), memory[: self.count], []

    def source(self) -> str:
        return (
            "# Back end: Numba, which runs {:,} instructions in {:,} groups, forward and backward.\n"
            '# To read them as Python, compile with backend="numpy".\n'
        ).format(*self._counts)


def _prelude(program: Program, table: Table) -> Any:
    """The function from a replay's inputs to the numbers that the kernel is given, or to a failed guard."""
    needed = {*table.given, *program.effects}
    for each in reversed(table.prelude):
        needed.update(each.sources if each in needed else ())
    instructions: list[Instruction] = [x for x in table.prelude if x in needed and x.operation is not vector]
    for each in instructions:
        if each.operation is fused_sum:
            left, right, *terms = each.operands
            operands = [*left.operands, *[1.0] * len(terms), *right.operands, *terms]
            Instruction.__init__(each, weighted_sum, operands, each.sample)
    body = Body(instructions, table.given)
    arguments = [body.name(each, None, "x") for each in program.arguments]
    lists = [body.names.fresh(name, "") for name in ("weights", "others") if getattr(program, name)]
    lines = body.write(instructions, "v")
    parts = ", ".join([*lists, *map(body.text, table.given)])
    return body.define(
        arguments + lists[::-1], {"": [*lines, f"return np.concatenate([{parts}], None, dtype=float)"]}
    )
