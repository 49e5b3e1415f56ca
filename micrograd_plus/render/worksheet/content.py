"""What a worksheet says, as blocks that each format writes in its own way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import LimitError
from ...narration.quiz import questions
from ...narration.recording import Recording
from ...narration.steps import BackwardStep, Clause, Step, joined
from ...narration.text import SMALL_ARRAY
from ...narration.transcript import BACKWARD, FORWARD, Line, closing, opening
from ..pictures import shapes

MOST_STEPS = 2000
BLANK = "______"


class Heading(NamedTuple):
    level: int
    text: str
    maths: str = ""  # follows the text


class Prose(NamedTuple):
    text: str


class Facts(NamedTuple):
    """Short statements, such as x = 2."""

    lines: list[str]


class Item(NamedTuple):
    number: int
    lines: list[str]  # of maths
    note: str = ""


class Numbered(NamedTuple):
    items: list[Item]


class Diagram(NamedTuple):
    scene: shapes.Scene
    scale: float  # at which it fits the page

    @property
    def strokes_and_texts(self) -> Iterator[shapes.Line | shapes.Text]:
        for shape in (shape for part in self.scene.parts for shape in part.shapes):
            for each in shape.as_cards() if isinstance(shape, shapes.Cells) else [shape]:
                yield each.as_line() if isinstance(each, shapes.Card) else each


@dataclass(frozen=True)
class Break:
    """What follows belongs on another page."""


Block = Heading | Prose | Facts | Numbered | Diagram | Break


def exercises(recording: Recording, title: str, remark: str = "") -> list[Block]:
    """The first two blocks are the heading and the instructions."""
    steps = recording.steps
    if len(steps) > MOST_STEPS:
        raise LimitError(
            f"This pass has {len(steps):,} steps, and a worksheet holds at most {MOST_STEPS:,}. "
            "Use a smaller network or one example, or save the player (.html), which folds large graphs."
        )
    forward, backward = steps[: recording.seed_index], steps[recording.seed_index :]
    forward_part: list[Block] = [Heading(2, FORWARD), Numbered(list(map(exercise, forward)))]
    gradients = closing(recording, _count_facts(recording))
    return [
        Heading(1, f"{title}: the gradients of ", recording.target),
        Prose(f"Fill in the blanks, to about three digits.{remark}"),
        *given(recording),
        *(forward_part if forward else []),
        Heading(2, BACKWARD),
        Prose("Every gradient starts at 0. In brackets goes the gradient before and after the step."),
        Numbered(list(map(exercise, backward))),
        *_section(2, [line._replace(pieces=_blanked(line.pieces)) for line in gradients]),
    ]


def given(recording: Recording) -> list[Block]:
    return _section(2, opening(recording, _count_facts(recording)))


def answer_key(recording: Recording) -> list[Block]:
    items = [Item(step.index + 1, list(map(joined, step.clauses)), step.note) for step in recording.steps]
    return [Numbered(items), *_section(3, closing(recording, _count_facts(recording)))]


def _count_facts(recording: Recording) -> int:
    return len(recording.nodes) + len(recording.names.constants)


def exercise(step: Step) -> Item:
    if isinstance(step, BackwardStep) and step.is_scalar:
        slope = f"{step.premise}{step.recording.slope_name(step.edge)} = {BLANK}"
        # Nobody can work out the slope of an operation that has no formula.
        has_formula = step.position in step.recording.formulas(step.node).slopes
        clauses = [(slope,) if has_formula else step.clauses[0], _blanked(step.clauses[1])]
    elif step.phase == "forward" and step.is_scalar:
        name, formula = step.recording.name(step.node), step.recording.formula(step.node)
        clauses = [(f"{name} = {formula} = {BLANK}",) if questions(step) else step.pieces]
    elif step.phase == "seed":
        clauses = [step.pieces]
    else:
        clauses = list(map(_blanked, step.clauses))
    return Item(step.index + 1, list(map(joined, clauses)))


def _blanked(pieces: Clause) -> Clause:
    """Hide the numbers, except for the summary of an array too large to work out by hand."""
    return tuple(
        [p if isinstance(p, str) or getattr(p.value, "size", 1) > SMALL_ARRAY else BLANK for p in pieces]
    )


def _section(level: int, lines: list[Line]) -> list[Block]:
    heading, *rest = lines
    return [
        Heading(level, joined(heading.pieces)),
        Facts([joined(line.pieces) for line in rest if line.kind == "fact"]),
        *(Prose(joined(line.pieces)) for line in rest if line.kind == "aside"),
    ]
