"""Predictions and exercises in a terminal."""

import ast
import re
from pathlib import Path

import click

from ..narration.quiz import read_number
from .blocks import Prediction, Task
from .exercises import BLANK, Verdict
from .screen import Screen

_LETTERS = "abcdefgh"
_HOW_TO_TYPE = "Type a number such as 3, -0.5 or 1/4, with a point for decimals."
_AS_PYTHON = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "^": "**"})


def ask_prediction(screen: Screen, prediction: Prediction) -> None:
    is_yes_or_no = prediction.choices == ["yes", "no"]
    options = dict(zip("yn" if is_yes_or_no else _LETTERS, prediction.choices))
    listed = "".join(f"- **{letter}**: {choice}\n" for letter, choice in options.items())
    screen.prose(f"> **Predict.** {prediction.question}\n\n{listed}")
    while screen.is_attended and (typed := screen.line("\nYour guess (Enter to pass, q to quit): ")):
        if options:
            named = {choice.lower(): choice for choice in prediction.choices}
            guess: float | str | None = (named | options).get(typed.lower().strip("(). "))
        else:
            guess = read_number(typed.removesuffix(prediction.unit))
        if guess is None:
            screen.note(f"Type one of these letters: {', '.join(options)}." if options else _HOW_TO_TYPE)
            continue
        is_right = prediction.accepts(guess)
        screen.note("Right." if is_right else "Not this time.", "bold green" if is_right else "bold yellow")
        if not is_right and (reason := prediction.reason_for(guess)):
            screen.prose(reason)
        break
    screen.prose(prediction.reveal)


def work_on(screen: Screen, task: Task, folder: Path) -> None:
    screen.code(task.exercise.starter)
    if task.exercise.is_filled_in:
        if not _report(screen, task, task.exercise.attempt(task.exercise.starter, task.namespace)):
            screen.prose(task.exercise.hint_text)
    elif not task.exercise.can_be_typed:
        _work_in_file(screen, task, folder / f"exercise_{task.exercise.key.replace('.', '_')}.py")
    elif screen.is_attended:
        _work_at_prompt(screen, task)
    else:
        screen.note("Run this lesson in a terminal, with its pauses, to answer and be checked.", "dim")


def _work_at_prompt(screen: Screen, task: Task) -> None:
    screen.note("Type a number or some Python. Or: h hint, s solution, Enter skip, q quit.", "cyan")
    while True:
        lines = []
        for name in task.exercise.names:
            typed = _typed_answer(screen, task, name)
            if typed is None:
                return
            lines.append(f"{name} = {typed}")
        if _report(screen, task, task.exercise.attempt("\n".join(lines), task.namespace)):
            return


def _typed_answer(screen: Screen, task: Task, name: str) -> str | None:
    """One answer as Python, or None if the learner moves on."""
    while typed := re.sub(rf"^{name}\s*=\s*", "", screen.line(f"\n{name} = ")):
        number = read_number(typed)
        if typed.lower() in ("h", "hint"):
            screen.prose(task.exercise.hint_text)
        elif typed.lower() in ("s", "solution"):
            screen.prose(task.exercise.worked)
            break
        elif number is not None:
            return repr(number).removesuffix(".0")
        elif re.fullmatch(r"[-−]?\d+,\d+", typed):
            screen.note(_HOW_TO_TYPE)
        else:
            try:
                return ast.unparse(ast.parse(typed.translate(_AS_PYTHON), mode="eval"))
            except SyntaxError:
                screen.note("Python cannot read that. Type a bare number, or a sum such as 2 * (3 - 1).")
    return None


def _work_in_file(screen: Screen, task: Task, path: Path) -> None:
    exercise = task.exercise
    if not path.exists():  # a learner's work is never written over
        heading = f"# Exercise {exercise.key}. The lesson's variables and imports can be used here."
        path.write_text(f"{heading}\n\n{exercise.starter}\n", encoding="utf-8")
    screen.path(path, "Write your answer in ")
    screen.note("Open it in any editor, and save it. If a check never ends, Ctrl-C stops it.", "dim")

    def verdict() -> Verdict:
        try:
            return exercise.attempt(path.read_bytes(), task.namespace)
        except OSError as error:
            return Verdict(False, f"{path} cannot be read: {error.strerror}.")

    if (earlier := verdict()) is not BLANK and _report(screen, task, earlier):
        return
    while screen.is_attended:
        key = screen.key("check the file", e="edit it", h="hint", s="solution", x="skip")
        if key == "x":
            return
        if key == "h":
            screen.prose(exercise.hint_text)
        elif key == "s":
            screen.prose(exercise.worked)
        elif (key != "e" or _edit(screen, path)) and _report(screen, task, verdict()):
            return


def _edit(screen: Screen, path: Path) -> bool:
    try:
        click.edit(filename=str(path))
    except click.ClickException:
        screen.note("Your editor did not run. Open the file yourself, save it, and press Enter here.")
        return False
    return True


def _report(screen: Screen, task: Task, verdict: Verdict) -> bool:
    screen.note(verdict.message, "bold green" if verdict.passed else "yellow")
    if verdict.passed:
        screen.prose(task.exercise.reasoning)
    return verdict.passed
