"""A pass in the terminal: coloured, a step on each key press. Piped, it is plain text and never waits."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, TextIO, cast

import click
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from ..narration.quiz import Question, questions
from ..narration.recording import Recording
from ..narration.steps import Clause, Step
from ..narration.text import counted
from ..narration.transcript import Line, closing, heading_before, opening, plain_lines, rows, story
from .spelling import Spelling, spelled

TRIES = 3  # at one question, before its answer is shown

# Blue, yellow and magenta stay apart for colour-blind readers. The words carry the meaning in any case.
_STYLES = {
    "heading": "bold", "aside": "dim", "value": "bright_blue", "local": "magenta",
    "upstream": "yellow", "contribution": "yellow", "before": "yellow", "total": "bold yellow",
}  # fmt: skip
_KEYS = {
    "next": ("\r", "\n", " ", "n", "\x1b[C", "\x1b[B", "\x1bOC", "\x1bOB", "\xe0M", "\xe0P"),
    "back": ("b", "\x7f", "\x08", "\x1b[D", "\x1b[A", "\x1bOD", "\x1bOA", "\xe0K", "\xe0H"),
    "all": ("a",),
    "quit": ("q", "\x1b"),
}


def console() -> Console:
    """A console on today's stdout, which treats all that it is given as text."""
    return Console(file=cast("TextIO", Spelling(sys.stdout)), markup=False, emoji=False, highlight=False)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def read_line(prompt: str) -> str:
    with suppress(ImportError):  # Windows has none, and edits a line without it
        import readline  # noqa: F401  (once it is loaded, the arrow keys work in `input`)

    return input(prompt).strip()


def read_key() -> str:
    """Wait for a key. Return "next", "back", "all" or "quit", or else the character itself."""
    try:
        key = click.getchar()
    except (EOFError, KeyboardInterrupt):
        return "quit"
    # A key that is held down or typed ahead arrives several times in one read.
    meanings = {each: meaning for meaning, keys in _KEYS.items() for each in keys}
    key = key.replace("\x00", "\xe0")  # on Windows, either can come before an arrow
    first = key[:3] if key.startswith("\x1b") else key[:2] if key.startswith("\xe0") else key[:1].lower()
    return meanings.get(first, first) if key else "quit"


def show(recording: Recording, pause: bool = True) -> bool:
    """Narrate the pass. Return False if the reader quit."""
    if not sys.stdout.isatty():
        Spelling(sys.stdout).writelines(line + "\n" for line in plain_lines(recording))
        return True
    screen = _Screen(recording)
    if pause and is_interactive():
        return _step_through(screen)
    screen.print(story(recording))
    return True


def _step_through(screen: "_Screen") -> bool:
    steps = screen.recording.steps
    screen.print(opening(screen.recording))
    heights: list[int] = []  # of each step on the screen, so that going back can rub it out
    while (key := screen.ask_for_key(f"step {len(heights)} of {len(steps)}")) != "quit":
        if key == "all" or (key == "next" and len(heights) == len(steps)):
            for step in steps[len(heights) :]:
                screen.print_step(step)
            screen.print(closing(screen.recording))
            return True
        if key == "next":
            heights.append(screen.print_step(steps[len(heights)]))
        elif key == "back" and heights:
            screen.erase(heights.pop())
            if heights:  # print the step before afresh, since it may have scrolled out of sight
                screen.erase(heights[-1])
                screen.print_step(steps[len(heights) - 1])
    return False


class Score(NamedTuple):
    right: int  # at the first try
    asked: int  # those that were skipped included
    is_finished: bool  # or else the learner quit


def quiz(recording: Recording) -> bool:
    """Ask for each number before showing it. Return False if the learner quit."""
    return scored_quiz(recording).is_finished


def scored_quiz(recording: Recording, instructions: bool = True) -> Score:
    screen = _Screen(recording)
    if instructions:
        screen.say(
            "Type each number, to three digits. Enter alone skips to the answer, and q quits.", "aside"
        )
    screen.print(opening(recording))
    marks: list[bool] = []
    finished = all(_quiz_on(screen, step, marks) for step in recording.steps)
    if finished:
        screen.print(closing(recording))
    if marks:
        left = "" if finished else " You stopped before the end."
        screen.say(
            f"{sum(marks)} of {counted(len(marks), 'question')} right at the first try.{left}", "heading"
        )
    elif finished:
        screen.say("There was nothing to ask: questions come only from steps on single numbers.", "aside")
    return Score(sum(marks), len(marks), finished)


def _quiz_on(screen: "_Screen", step: Step, marks: list[bool]) -> bool:
    """Ask a step's questions, add their marks, and show the step. Return False if the learner quit."""
    screen.print(heading_before(step))
    for asked in questions(step):
        mark = _ask(screen, asked)
        if mark is None:
            return False
        marks.append(mark)
    screen.print([step])
    return True


def _ask(screen: "_Screen", asked: Question) -> bool | None:
    """Whether the first answer was right, or None if the learner quit."""
    screen.console.line()
    for clause in asked.clauses:
        screen.row("step", "  ", clause)
    wrong = 0
    while wrong < TRIES:
        typed = screen.ask_for_line()
        if typed.lower() in ("q", "quit", "exit"):
            return None
        if not typed:
            break
        verdict = asked.check(typed)
        screen.row("heading" if verdict.right else "step", "  ", (verdict.message,))
        if verdict.right:
            return wrong == 0
        wrong += verdict.is_number
    return False


class _Screen:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.console = console()
        self._number_width = len(str(len(recording.steps)))

    def print(self, parts: Iterable[Line | Step]) -> int:
        """Return how many lines of the screen it took."""
        height = 0
        for part in parts:
            for kind, margin, pieces in rows(part, self._number_width):
                if kind == "heading":
                    self.console.line()
                    height += 1
                height += self.row(kind, margin, pieces)
        return height

    def print_step(self, step: Step) -> int:
        return self.print([*heading_before(step), step])

    def say(self, text: str, kind: str) -> None:
        self.console.line()
        self.row(kind, "", (text,))

    def row(self, kind: str, margin: str, pieces: Clause) -> int:
        """Print with a hanging indent. A sentence too long for one line breaks at its semicolon first."""
        text = Text(style=_STYLES.get(kind, ""))
        for piece in pieces:
            style = "" if isinstance(piece, str) else _STYLES[piece.role]
            text.append(spelled(str(piece), self.console.encoding), style)
        room = max(self.console.width - len(margin), 10)
        clauses = text.split("; ", include_separator=True) if text.cell_len > room else [text]
        lines = [line for clause in clauses for line in clause.wrap(self.console, room)]
        for count, line in enumerate(lines):
            line.rstrip()
            self.console.print(
                Text.assemble((" " * len(margin) if count else margin, "dim"), line), soft_wrap=True
            )
        return len(lines)

    def erase(self, height: int) -> None:
        up_and_clear = [(ControlType.CURSOR_UP, 1), (ControlType.ERASE_IN_LINE, 2)]
        self.console.control(Control(*up_and_clear * height))

    def ask_for_key(self, progress: str) -> str:
        wide = f"[{progress}]  Enter: next   b: back   a: all   q: quit"
        prompt = wide if len(wide) < self.console.width else "Enter next, b back, a all, q quit"
        self.console.print(prompt[: self.console.width - 1], style="dim", end="")
        key = read_key()
        self.console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
        return key

    def ask_for_line(self) -> str:
        try:
            typed = read_line("  > ")
        except (EOFError, KeyboardInterrupt):
            typed = "q"
            self.console.line()
        else:
            if not sys.stdin.isatty():  # nothing echoed the answer's newline
                self.console.line()
        return typed
