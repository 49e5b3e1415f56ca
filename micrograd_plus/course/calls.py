"""The calls that a lesson makes. Each hands a block to whichever stage the lesson is running on."""

import inspect
import os
import re
import runpy
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..engine import Tensor, Value
from ..errors import ArgumentError
from .blocks import (
    PLOT_STYLE,
    Picture,
    Prediction,
    Prose,
    TrainingRun,
    Walkthrough,
    number_text,
    picture_of_mistake,
)
from .exercises import BLANK, Exercise, exercises_of
from .notebook import notebook_stage
from .scripts import find
from .stage import Stage, running_on


def begin() -> None:
    """Start a lesson. Under `python lessons/NN_name.py` this hands the script to `micrograd-plus lesson`."""
    caller = inspect.stack(0)[1].frame
    script = caller.f_globals
    # A prompt and a notebook are called __main__ too, but the code that they run is no file's.
    if script.get("__name__") == "__main__" and script.get("__file__") == caller.f_code.co_filename:
        sys.argv[1:1] = ["lesson", script["__file__"]]
        runpy.run_module("micrograd_plus", run_name="__main__")  # exits when the lesson is over

    import matplotlib

    matplotlib.rcParams.update(PLOT_STYLE)


def say(markdown: str) -> None:
    """Show prose that holds numbers from this run."""
    current_stage().present(Prose(markdown))


def table(headings: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Show a table. A cell is a number, a Value or Markdown."""
    cells = [[_cell_text(cell) for cell in row] for row in rows]
    alignments = ["---:" if re.match(r"[-−+$]*\d", cell) else ":---" for cell in cells[0]]  # numbers go right
    say("\n".join(f"| {' | '.join(line)} |" for line in [map(_cell_text, headings), alignments, *cells]))


def show(thing: Any, caption: str, main: bool = False, tab: str = "") -> None:
    """Show matplotlib axes or a figure, a graph from `mp.draw`, the steps from `mp.explain`, or a History.

    The one picture with `main` stands for the lesson in the contents. In the book, a player opens on `tab`.
    """
    if hasattr(thing, "findings"):
        current_stage().present(TrainingRun(thing, caption))
        return
    if hasattr(thing, "steps"):
        current_stage().present(Walkthrough(thing, caption, is_quiz=False, tab=tab))
        return
    if not hasattr(thing, "pipe"):
        import matplotlib.pyplot as plt

        thing = np.ravel(thing)[0].figure  # a figure, one Axes or an array of them
        plt.close(thing)  # or a notebook would show it a second time
    current_stage().present(Picture(thing, caption, main))


def quiz(explanation: Any, caption: str) -> None:
    """Go through the steps from `mp.explain`, asking the learner for each number."""
    current_stage().present(Walkthrough(explanation, caption, is_quiz=True))


def predict(
    question: str,
    answer: Any,
    why: str,
    choices: Sequence[str] = (),
    tolerance: float | None = None,
    mistakes: Mapping[Any, str] | None = None,
    unit: str = "",
) -> None:
    """Ask for a guess, then reveal `answer`: a number, a truth value, or one of `choices`.

    A guess at a number is right within `tolerance`, which unless given is 1%, or nothing for an int.
    `mistakes` gives the reason for each usual wrong guess. A guess may end with `unit`, such as "%".
    """
    if isinstance(answer, (bool, np.bool_)):
        answer, choices = "yes" if answer else "no", ["yes", "no"]
    if not choices:
        answer = _plain(answer)
        if tolerance is None and not isinstance(answer, int):
            tolerance = abs(answer) / 100 + 1e-12
    elif answer not in choices:
        raise ArgumentError(f"The answer {answer!r} is not among the choices {list(choices)}.")
    elif any(len(choice) == 1 and choice.isalpha() for choice in choices):
        raise ArgumentError("A choice cannot be one letter, since letters are the keys of a terminal.")
    reasons = {_plain(guess): reason for guess, reason in (mistakes or {}).items()}
    prediction = Prediction(question, answer, list(choices), tolerance or 0.0, why, reasons, unit)
    for guess in reasons:
        if prediction.accepts(guess) or (guess not in choices if choices else isinstance(guess, str)):
            raise ArgumentError(f"The mistake {guess!r} is the right answer, or cannot be guessed.")
    current_stage().present(prediction)


def check(key: str, /, **answers: Any) -> None:
    """Say whether the answers to an exercise are right, and give its hint if they are wrong."""
    exercise, variables = _exercise(key), inspect.stack(0)[1].frame.f_globals
    if exercise.earlier is None:
        verdict = exercise.judge(answers, variables)
    else:
        path = exercise.file_in(Path("lesson-files"))
        print(f"Your engine is in {path}. Edit that file, save it, and run this cell again to check it.")
        verdict = exercise.attempt(path.read_bytes(), variables)
    print(verdict.message)
    if verdict.drawing:
        current_stage().present(picture_of_mistake(verdict.drawing))
    if verdict is BLANK:
        say(f'For help, run `hint("{key}")` or `solution("{key}")` from `micrograd_plus.course`.')
    elif not verdict.passed:
        hint(key)


def hint(key: str) -> None:
    """Show the hint for an exercise, as in hint("4.2")."""
    say(_exercise(key).hint_text)


def solution(key: str) -> None:
    """Show the worked solution of an exercise, as in solution("4.2")."""
    say(_exercise(key).worked)


def mnist(folder: str | os.PathLike[str] | None = None) -> Any:
    """Real MNIST, as `datasets.load_mnist` returns it, if the learner named a folder or accepts the download.

    Otherwise None, and the lesson must do without.
    """
    from ..datasets import load_mnist

    if folder := folder or current_stage().mnist_folder:
        return load_mnist(folder)
    if current_stage().agrees("Use real handwriting (MNIST)? The first time, this downloads 11 MB."):
        return load_mnist(download=True)
    return None


def words() -> list[str]:
    """Some 1,600 words of 3 to 15 letters from these lessons, for a model of letters to learn from."""
    return Path(__file__).with_name("words.txt").read_text(encoding="ascii").split()


def current_stage() -> Stage:
    if stage := running_on.get():
        return stage
    if stage := notebook_stage():
        return stage
    from .terminal import Prompt

    return Prompt.shared()


def _exercise(key: str) -> Exercise:
    key = str(key)
    number = key.partition(".")[0]
    exercises = exercises_of(find(number)) if number.isdecimal() else {}
    if key not in exercises:
        raise ArgumentError(f'There is no exercise {key!r}. The second one of lesson 4 is called "4.2".')
    return exercises[key]


def _plain(thing: Any) -> Any:
    return thing.item() if isinstance(thing, (Value, Tensor, np.generic)) else thing


def _cell_text(thing: Any) -> str:
    thing = _plain(thing)
    return number_text(thing) if type(thing) in (int, float) else str(thing).replace("|", r"\|")
