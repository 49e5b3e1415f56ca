"""Practice in the terminal. Single numbers are asked for by the quiz; this file asks for arrays."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..checking.slips import Truth, slip_in
from ..narration.quiz import read_number
from ..narration.recording import Recording
from ..narration.steps import Step, joined
from ..narration.text import counted, show
from ..narration.transcript import heading_before, opening
from ..render import terminal
from ..render.terminal import Score
from ..render.worksheet.content import BLANK, exercise

_CLOSE = 0.005


def practise(problems: Iterable[tuple[str, Recording]]) -> None:
    """Each problem comes after its title."""
    scores: list[Score] = []
    for title, recording in problems:
        _say("\n" * bool(scores) + title, "bold")
        _say(
            "; ".join(f"{recording.name(node)} = {recording.formula(node)}" for node in recording.operations)
        )
        if all(step.is_scalar for step in recording.steps):
            scores.append(terminal.scored_quiz(recording, instructions=not scores))
        else:
            scores.append(_quiz_on_arrays(recording))
        if not scores[-1].is_finished:
            break
    if len(scores) > 1:
        right, asked = sum(score.right for score in scores), sum(score.asked for score in scores)
        _say(f"\nIn all: {right} of {counted(asked, 'question')} right at the first try.", "bold")


def _say(text: str, style: str = "") -> None:
    terminal.console().print(text, style=style)


def _quiz_on_arrays(recording: Recording) -> Score:
    _say("\nType an array row by row, as in 1 2; 3 4. Enter alone skips to the answer, and q quits.\n", "dim")
    for line in opening(recording):
        _say(joined(line.pieces) if line.kind == "heading" else f"  {joined(line.pieces)}")
    marks: list[bool] = []
    is_finished = True
    for step in recording.steps:
        for line in heading_before(step):
            _say(f"\n{joined(line.pieces)}", "bold" if line.kind == "heading" else "dim")
        if step.phase == "seed":
            _say(f"  {step.text}")
        elif (mark := _ask(step)) is None:
            is_finished = False
            break
        else:
            marks.append(mark)
    if marks:
        _say(f"\n{sum(marks)} of {counted(len(marks), 'question')} right at the first try.", "bold")
    return Score(sum(marks), len(marks), is_finished)


def _ask(step: Step) -> bool | None:
    """Whether the first answer was right, or None if the learner quit."""
    answer = step.value if step.phase == "forward" else step.total
    _say("".join(f"\n  {line.replace(BLANK, '?')}" for line in exercise(step).lines))
    wrong, is_right = 0, False
    while wrong < terminal.TRIES and not is_right:
        try:
            typed = terminal.read_line("  > ")
        except (EOFError, KeyboardInterrupt):
            typed = "q"
        if typed.lower() in ("q", "quit", "exit"):
            return None
        if not typed:
            break
        guess = read_array(typed, np.shape(answer))
        if guess is None:
            _say(f"  Type {counted(np.size(answer), 'number')}{', row by row' * (np.ndim(answer) > 1)}.")
        elif guess.shape == np.shape(answer) and np.allclose(guess, answer, atol=_CLOSE):
            is_right = True
        else:
            _say(f"  Not quite. {slip_in(guess, Truth.of(answer)) or _where_wrong(guess, answer)}")
            wrong += 1
    _say("  Right." if is_right else f"  It is {show(answer)}.", "bold")
    return is_right and not wrong


def _where_wrong(guess: Any, answer: Any) -> str:
    places = np.argwhere(~np.isclose(guess, answer, atol=_CLOSE)) + 1
    if not places.size:
        return "Work through the formula with the numbers shown."
    first = ("row {}, column {}" if guess.ndim == 2 else "number {}").format(*places[0])
    return f"It differs in {len(places)} of {guess.size} places. Look again at {first}."


def read_array(typed: str, shape: tuple[int, ...]) -> Any:
    """From `1 2; 3 4`, `[[1, 2], [3, 4]]` or `1 2 3 4`. None if it is no array, or of another size."""
    rows = [re.findall(r"[^\s,\[\]()]+", row) for row in re.split(r"[;\]]", typed)]
    numbers = [list(map(read_number, row)) for row in rows if row]
    if len(set(map(len, numbers))) != 1 or any(None in row for row in numbers):
        return None
    array = np.array(numbers)
    if len(shape) == 2 and len(array) > 1:
        return array
    return array.reshape(shape) if array.size == np.prod(shape) else None
