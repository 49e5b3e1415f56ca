"""The back end of the extra `fast`: a Program of Values as a table, which a compiled interpreter runs."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from ...rules.products import weighted_sum
from ..ir import Instruction, Program, Sum
from .python import Body
from .table import Table

LOAD_TIME = 500_000  # µs, about, to import Numba and read the kernel from disk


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


def gain(table: Table) -> float:
    """About how many µs sooner than the Python back end a replay would finish."""
    count = sum(map(len, table.groups.values()))
    operands = sum(width * len(listed) for (_, _, width, _, _), listed in table.groups.items())
    in_python = min(0.04 * operands + 0.05 * count, 7 * len(table.groups) + 0.005 * count + 0.0002 * operands)
    return in_python - (4 + 0.006 * count + 0.0002 * operands) if table.is_possible else 0.0


class Native:
    takes_arrays = True

    def __init__(self, table: Table) -> None:
        table.lay_out()
        self.size, self.count = table.size, len(table.program.weights)
        self.code = table.code, table.links, table.constants, table.loss
        self.guards, self.has_others = table.guards, bool(table.program.others)
        self.prelude = _prelude(table.program, table)
        self._counts = sum(map(len, table.groups.values())), len(table.code)

    def function(self, *inputs: Any) -> Any:
        given = self.prelude(*inputs)
        if type(given) is not np.ndarray:
            return given
        slots, grads = np.empty(self.size), np.empty(self.size)
        if self.count:
            slots[: self.count] = inputs[-1 - self.has_others]
        outcome = kernel().run(*self.code, given, slots, grads)
        if outcome == kernel().DONE:
            return slots.item(self.code[3]), grads[: self.count], []
        return self.guards.get(outcome)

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
    instructions: list[Instruction] = [each for each in table.prelude if each in needed]
    for each in instructions:
        if type(each.operation) is Sum:
            left, right, terms = each.operation.split(each.operands)
            each.operation, each.operands = weighted_sum, [*left, *[1.0] * len(terms), *right, *terms]
    body = Body(instructions, table.given)
    signature = [body.name(each, None, "x") for each in program.arguments]
    signature += [body.names.fresh(name, "") for name in ("weights", "others") if getattr(program, name)]
    lines = body.write(instructions, "v")
    parts = signature[-1:] * bool(program.others) + list(map(body.text, table.given))
    joined = f"np.concatenate([{', '.join(parts)}], None, dtype=float)" if parts else "np.empty(0)"
    return body.define(signature, {"": [*lines, f"return {joined}"]})
