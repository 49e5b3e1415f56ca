"""Predictions and exercises in a terminal."""

import ast
import code
import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from ..narration.quiz import read_number
from .blocks import Picture, Prediction, Task, picture_of_mistake
from .bookmark import Bookmark
from .exercises import BLANK, Namespace, Verdict
from .screen import Screen

_LETTERS = "abcdefgh"
_HOW_TO_TYPE = "Type a number such as 3, -0.5 or 1/4, with a point for decimals."
_AT_THE_PROMPT = "Type a number or some Python. Or: h hint, s solution, python, skip, q quit."
_AS_PYTHON = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "^": "**"})
_CALCULATOR = {name: getattr(math, name) for name in ("sqrt", "exp", "log", "tanh", "pi")}


def ask_prediction(screen: Screen, prediction: Prediction, bookmark: Bookmark) -> None:
    is_yes_or_no = prediction.choices == ["yes", "no"]
    options = dict(zip("yn" if is_yes_or_no else _LETTERS, prediction.choices))
    listed = "".join(f"- **{letter}**: {choice}\n" for letter, choice in options.items())
    screen.prose(f"> **Predict.** {prediction.question}\n\n{listed}")
    while screen.is_attended:
        typed = _line(screen, "Your guess (s shows the answer, q quits): ", bookmark[prediction.question])
        if typed.lower() == "s":
            break
        if options:
            named = {choice.lower(): choice for choice in prediction.choices}
            guess: float | str | None = (named | options).get(typed.lower().strip("(). "))
        else:
            guess = _amount(typed.removesuffix(prediction.unit))
        if guess is None:
            screen.note(f"Type one of these letters: {', '.join(options)}." if options else _HOW_TO_TYPE)
            continue
        bookmark[prediction.question] = typed
        is_right = prediction.accepts(guess)
        screen.note("Right." if is_right else "Not this time.", "bold green" if is_right else "bold yellow")
        if not is_right and (reason := prediction.reason_for(guess)):
            screen.prose(reason)
        break
    screen.prose(prediction.reveal)


def work_on(
    screen: Screen, task: Task, folder: Path, bookmark: Bookmark, show: Callable[[Picture], None]
) -> None:
    screen.code(task.exercise.own_part(task.exercise.starter))
    if task.exercise.is_filled_in:
        if not _report(screen, task, task.exercise.attempt(task.exercise.starter, task.namespace)):
            screen.prose(task.exercise.hint_text)
    elif not task.exercise.can_be_typed:
        _work_in_file(screen, task, task.exercise.file_in(folder), show)
    elif screen.is_attended:
        _work_at_prompt(screen, task, bookmark)
    else:
        screen.note("Run this lesson in a terminal, with its pauses, to answer and be checked.", "dim")


def try_python(screen: Screen, namespace: Namespace) -> None:
    screen.note("Try any Python, with the lesson's variables. To return to the lesson, type: back", "cyan")
    with suppress(SystemExit):
        _Python(dict(namespace)).interact(banner="", exitmsg="")  # a copy, so that the lesson keeps its names
    screen.note("")


class _Python(code.InteractiveConsole):
    def raw_input(self, prompt: str = "") -> str:
        with suppress(ImportError):
            import readline  # noqa: F401  (for the arrow keys)
        line = input(prompt)
        if line in ("back", "exit", "exit()", "quit", "quit()"):  # the real exit() would close the keyboard
            raise EOFError
        return line


def _amount(typed: str) -> float | None:
    """A number, or a share such as 5%."""
    number = read_number(typed.removesuffix("%"))
    return number / 100 if number and typed.endswith("%") else number


def _line(screen: Screen, prompt: str, earlier: str) -> str:
    """Enter alone keeps what was typed before. It never gives up, since it is also the key that goes on."""
    if earlier:
        screen.note(f"Enter keeps your earlier answer: {earlier}", "dim")
    return screen.line("\n" * (not earlier) + prompt) or earlier


def _work_at_prompt(screen: Screen, task: Task, bookmark: Bookmark) -> None:
    screen.note(_AT_THE_PROMPT, "cyan")
    while True:
        lines = []
        for name in task.exercise.names:
            key = f"exercise {task.exercise.key}, {name}"
            typed = _typed_answer(screen, task, name, bookmark[key])
            if typed is None:
                return
            bookmark[key] = typed
            lines.append(f"{name} = {_as_python(typed)}")
        if _report(screen, task, task.exercise.attempt("\n".join(lines), _CALCULATOR | task.namespace)):
            return


def _typed_answer(screen: Screen, task: Task, name: str, earlier: str) -> str | None:
    """One answer that can be read, or None if the learner moves on."""
    while (typed := re.sub(rf"^{name}\s*=\s*", "", _line(screen, f"{name} = ", earlier))).lower() != "skip":
        if not typed:
            screen.note(_AT_THE_PROMPT, "cyan")
        elif typed.lower() == "python":
            try_python(screen, task.namespace)
        elif typed.lower() in ("h", "hint"):
            screen.prose(task.exercise.hint_text)
        elif typed.lower() in ("s", "solution"):
            screen.prose(task.exercise.worked)
            break
        elif _amount(typed) is None and re.fullmatch(r"[-−]?\d+,\d+", typed):
            screen.note(_HOW_TO_TYPE)
        elif _as_python(typed):
            return typed
        else:
            screen.note("Type a bare number, a sum such as 2 * (3 - 1), or a list such as [1, 2].")
    return None


def _as_python(typed: str) -> str:
    """Empty if Python cannot read it."""
    if (number := _amount(typed)) is not None:
        return repr(number).removesuffix(".0")
    try:
        return ast.unparse(ast.parse(typed.translate(_AS_PYTHON), mode="eval"))
    except SyntaxError:
        return ""


def _work_in_file(screen: Screen, task: Task, path: Path, show: Callable[[Picture], None]) -> None:
    exercise = task.exercise
    screen.path(path, "Write your answer in ")
    screen.note("Open it in any editor, and save it. If a check never ends, Ctrl-C stops it.", "dim")

    def verdict() -> Verdict:
        try:
            return exercise.attempt(path.read_bytes(), task.namespace)
        except OSError as error:
            return Verdict(False, f"{path} cannot be read: {error.strerror}.")

    def passes(verdict: Verdict) -> bool:
        if verdict.drawing:
            show(picture_of_mistake(verdict.drawing))
        return _report(screen, task, verdict)

    if (earlier := verdict()) is not BLANK and passes(earlier):
        return
    while screen.is_attended:
        key = screen.key("check the file", e="edit it", h="hint", s="solution", p="Python", x="skip")
        if key == "x":
            return
        if key == "h":
            screen.prose(exercise.hint_text)
        elif key == "p":
            try_python(screen, task.namespace)
        elif key == "s":
            screen.prose(exercise.worked)
        elif (key != "e" or _edit(screen, path)) and passes(verdict()):
            return


def _edit(screen: Screen, path: Path) -> bool:
    try:
        click.edit(filename=str(path))
    except click.ClickException:
        screen.note("Your editor did not run. Open the file yourself, save it, and press Enter here.")
        return False
    return True


def _report(screen: Screen, task: Task, verdict: Verdict) -> bool:
    for line in verdict.message.split("\n"):
        screen.note(line, "bold green" if verdict.passed else "yellow")
    if verdict.passed:
        screen.prose(task.exercise.reasoning)
    return verdict.passed
