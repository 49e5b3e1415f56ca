"""A pass as a Markdown worksheet: the steps with blanks to fill in, then the answers."""

import re
from collections.abc import Iterable, Iterator

from ..errors import LimitError
from ..narration.quiz import questions
from ..narration.recording import Recording
from ..narration.steps import BackwardStep, Clause, Step, joined
from ..narration.text import SMALL_ARRAY
from ..narration.transcript import BACKWARD, FORWARD, Line, closing, opening

MOST_STEPS = 2000
BLANK = "______"


def worksheet(recording: Recording) -> str:
    steps = recording.steps
    if len(steps) > MOST_STEPS:
        raise LimitError(
            f"This pass has {len(steps):,} steps, and a worksheet holds at most {MOST_STEPS:,}. "
            "Use a smaller network or one example, or save the player (.html), which folds large graphs."
        )
    everything = len(recording.nodes) + len(recording.names.constants)
    given, gradients = opening(recording, everything), closing(recording, everything)
    forward, backward = steps[: recording.seed_index], steps[recording.seed_index :]
    blocks = [
        f"# Worksheet: the gradients of {_code(recording.target)}",
        "Fill in the blanks, to about three digits. The answers are at the end.",
        *_section("##", given),
        *([f"## {FORWARD}", _numbered(map(_exercise, forward))] if forward else []),
        f"## {BACKWARD}",
        "Every gradient starts at 0. In brackets goes the gradient before and after the step.",
        _numbered(map(_exercise, backward)),
        *_section("##", [line._replace(pieces=_blanked(line.pieces)) for line in gradients]),
        "---",
        "## Answers",
        _numbered(map(_answer, steps)),
        *_section("###", gradients),
    ]
    return "\n\n".join(blocks) + "\n"


def _exercise(step: Step) -> tuple[int, list[str]]:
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
    return step.index, [_code(joined(clause)) for clause in clauses]


def _answer(step: Step) -> tuple[int, list[str]]:
    return step.index, [_code(joined(clause)) for clause in step.clauses] + [_escaped(step.note)] * bool(
        step.note
    )


def _blanked(pieces: Clause) -> Clause:
    """Hide the numbers, except for the summary of an array too large to work out by hand."""
    return tuple(
        [p if isinstance(p, str) or getattr(p.value, "size", 1) > SMALL_ARRAY else BLANK for p in pieces]
    )


def _numbered(items: Iterable[tuple[int, list[str]]]) -> str:
    entries = []
    for index, lines in items:
        marker = f"{index + 1}. "
        entries.append(marker + f"  \n{' ' * len(marker)}".join(lines))  # two spaces end a line
    return "\n".join(entries)


def _section(level: str, lines: list[Line]) -> Iterator[str]:
    heading, *rest = lines
    yield f"{level} {_escaped(joined(heading.pieces))}"
    yield "\n".join(f"- {_code(joined(line.pieces))}" for line in rest if line.kind == "fact")
    yield from (_escaped(joined(line.pieces)) for line in rest if line.kind == "aside")


def _code(text: str) -> str:
    """A code span, in which nothing is markup. Its fence is longer than any run of backticks inside."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, pad = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{pad}{text}{pad}{fence}"


def _escaped(text: str) -> str:
    """Prose that may hold a user's label, which could even start the line."""
    text = re.sub(r"[\\`*_\[\]<>|&#$~!]|^[-+=]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", text)
