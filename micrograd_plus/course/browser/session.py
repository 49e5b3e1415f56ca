"""A lesson's variables in the browser.

Whatever order the reader presses Run in, a cell runs after each cell above it has run exactly once. So its
output is what the lesson, with their edits, would give from the top, and no gradient is added twice.
"""

import ast
from contextlib import suppress
from typing import Any, TypedDict

from ..exercises import Exercise, Namespace
from ..scripts import register_source
from .outputs import Outputs


class Cell(TypedDict):
    position: int
    source: str
    is_hidden: bool


class Session:
    def __init__(self) -> None:
        self._namespace: Namespace = {}
        self._ran: list[Cell] | None = None  # what made the variables, or None if that is unknown

    def run(self, outputs: Outputs, above: list[Cell], cell: Cell, below: list[Cell]) -> None:
        """Run `cell`, and then the hidden cells `below`, which draw their figures from it."""
        self._catch_up(outputs, above)
        for each in cell, *below:
            self._run(outputs, each, muted=False)

    def check(self, outputs: Outputs, above: list[Cell], exercise: dict[str, Any], code: str) -> None:
        self._catch_up(outputs, above)
        if not outputs.has_failed:
            outputs.tell("reached", cell=None)
            with outputs.capturing():
                verdict = Exercise(**exercise).attempt(code, self._namespace)
                outputs.tell("verdict", passed=verdict.passed, text=verdict.message)
                outputs.display(verdict.drawing)

    def _catch_up(self, outputs: Outputs, above: list[Cell]) -> None:
        if self._ran is None or self._ran != above[: len(self._ran)]:
            self._namespace, self._ran = {"__name__": "lesson"}, []
        for cell in above[len(self._ran) :]:
            self._run(outputs, cell, muted=True)

    def _run(self, outputs: Outputs, cell: Cell, muted: bool) -> None:
        if outputs.has_failed or self._ran is None:
            return
        outputs.tell("reached", cell=cell["position"])
        name = f"cell {cell['position']}"
        with outputs.capturing(cell["position"], muted):
            if cell["is_hidden"]:
                _run_what_can(cell["source"], name, self._namespace)
            else:
                outputs.display(outputs.run(cell["source"], name, self._namespace))
        self._ran = None if outputs.has_failed else [*self._ran, cell]


def _run_what_can(source: str, name: str, namespace: Namespace) -> None:
    """Skip each statement that fails: it needs matplotlib, or the reader has changed what it relied on."""
    register_source(source, name)
    for statement in ast.parse(source).body:
        with suppress(Exception):
            exec(compile(ast.Module([statement], []), name, "exec"), namespace)
