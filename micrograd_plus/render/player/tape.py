"""The tape: every number on the page, as a list of rows that the page evaluates from top to bottom.

A row is a constant, an array's text, or a primitive function of earlier rows. All else in the page refers to
a number by its row, so a slider changes one constant and everything follows.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

from ...narration.text import plain, show
from ...rules import Operand, Operation
from ...rules.operation import Recorder
from .packing import fair_share, packed_array

MOST_CELLS = 150_000  # of all arrays together, which take 0.7 MB at most


class Tape:
    def __init__(self) -> None:
        self.rows: list[Any] = []
        self._functions: dict[str, int] = {}
        self._constants: dict[float | str, int] = {}
        self._arrays: dict[int, Any] = {}

    def cell(self, number: Any) -> int:
        """A row of its own, for a number that the page may change, or for an array with all its numbers."""
        number = plain(number)
        if type(number) is float:
            self.rows.append(number if math.isfinite(number) else {"spelled": json.dumps(number)})
        else:
            self._arrays[len(self.rows)] = number
            self.rows.append(show(number))
        return len(self.rows) - 1

    def constant(self, number: Any) -> int:
        """A row to share. Of an array, it holds only the text."""
        number = plain(number)
        if type(number) is not float:
            return self.text(show(number))
        if number not in self._constants:
            self._constants[number] = self.cell(number)
        return self._constants[number]

    def text(self, text: str) -> int:
        if text not in self._constants:
            self._constants[text] = len(self.rows)
            self.rows.append(text)
        return self._constants[text]

    def row_of(self, operand: Operand) -> int:
        return operand.row if type(operand) is Symbol else self.constant(operand)

    def call(self, function: str, *arguments: Operand) -> Symbol:
        sources = [x.row if type(x) is Symbol else self.constant(x) for x in arguments]
        row = len(self.rows)
        # Distances repeat where row numbers would not, so the page compresses many times better.
        code = self._functions.setdefault(function, len(self._functions))
        self.rows.append([code, *[row - source for source in sources]])
        return Symbol(self, row)

    def data(self) -> dict[str, Any]:
        most = fair_share([array.size for array in self._arrays.values()], MOST_CELLS)
        arrays = {row: packed_array(array, most) for row, array in self._arrays.items()}
        return {"functions": list(self._functions), "rows": self.rows, "arrays": arrays}


def _operator(function: str, is_reflected: bool = False) -> Callable[[Symbol, Operand], Symbol]:
    def apply(self: Symbol, other: Operand) -> Symbol:
        if function == "multiply" and type(other) is float and other == 1:
            return self  # a local slope is a rule run on a gradient of 1
        return (
            self.tape.call(function, other, self) if is_reflected else self.tape.call(function, self, other)
        )

    return apply


class Symbol(Recorder):
    """A number that is not known yet. Arithmetic on it adds rows, so a rule run on it writes itself down."""

    __slots__ = ("row", "tape")

    def __init__(self, tape: Tape, row: int) -> None:
        self.tape = tape
        self.row = row

    def record(self, operation: Operation, *arguments: Any) -> Any:
        return self.tape.call(operation.name, *arguments)

    def __neg__(self) -> Symbol:
        return self.tape.call("negative", self)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
