"""The narration for the page: each sentence with rows of the tape in place of its numbers."""

from collections.abc import Callable, Sequence
from typing import Any

from ...engine import Value
from ...engine.node import Node
from ...narration.quiz import MISTAKES, questions
from ...narration.recording import Recording
from ...narration.steps import Number, Step
from .replay import Replay
from .rows import Rows
from .switches import choices

RowOf = Callable[[Number], int]

_COLOURS = {"value": "value", "local": "slope"}  # all other numbers are gradients


class Script:
    def __init__(self, numbers: Rows) -> None:
        self._numbers = numbers
        self._recording = numbers.recording
        self._variants: dict[Node, list[Recording]] = {}
        self._originals: dict[Node, Node] = {}  # which node of the pass a node of a variant stands for

    def told(self, index: int) -> dict[str, Any]:
        """A step's words and its question, and the same for each activation that it could have had."""
        numbers, step = self._numbers, self._recording.steps[index]

        def row_of(number: Number) -> int:
            if number.role != "value":
                return numbers.of_step(index, number.role)
            if number.node is None or not numbers.recomputes(step.node):
                return numbers.fixed(number.value)
            return numbers.value(self._originals.get(number.node, number.node))

        words = {"phase": step.phase, "brief": _brief(step), "note": step.note, **_wording(step, row_of)}
        if isinstance(numbers, Replay) and step.node in numbers.switches and step.phase != "seed":
            at = 0 if step.phase == "forward" else -1
            words["choice"] = numbers.switches[step.node].choice.row
            words["variants"] = [_wording(each.steps[at], row_of) for each in self._variants_of(step.node)]
        return words

    def _variants_of(self, node: Node) -> list[Recording]:
        """For each activation, a tiny pass with the same names. Only its words are used."""
        if node not in self._variants:
            recording, source = self._recording, node.inputs[0]
            assert source is not None
            self._variants[node] = []
            for operation, settings in choices(node):
                x = Value(1.0)
                out = operation(x, *settings)
                root = out if node is recording.root else -out
                names = {x: recording.name(source), out: recording.name(node), root: recording.target}
                self._originals.update({x: source, out: node})
                self._variants[node].append(Recording(root, names))
        return self._variants[node]


def _brief(step: Step) -> str:
    name = step.recording.name
    if step.source is not None:
        return f"from {name(step.node)} back to {name(step.source)}"
    return f"compute {name(step.node)}" if step.phase == "forward" else f"start from {name(step.node)}"


def _wording(step: Step, row_of: RowOf) -> dict[str, Any]:
    clauses = [_pieces(clause, row_of) for clause in step.clauses]
    if not questions(step):
        return {"clauses": clauses, "question": None}
    asked = questions(step)[-1]

    def row(role: Any) -> int:
        return row_of(Number(role, getattr(step, role), step.node))

    return {
        "clauses": clauses,
        "question": {
            "prompt": _pieces([piece for clause in asked.wording for piece in (*clause, " ")], row_of),
            "answer": row(asked.role),
            "hint": asked.hint,
            "mistakes": [[row(role), sign, hint] for role, sign, hint in MISTAKES[asked.role]],
        },
    }


def _pieces(clause: Sequence[str | Number], row_of: RowOf) -> list[Any]:
    return [
        piece
        if isinstance(piece, str)
        else [row_of(piece), _COLOURS.get(piece.role, "grad"), int(piece.tight), int(piece.is_base)]
        for piece in clause
    ]
