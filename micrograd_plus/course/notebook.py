"""Lessons in Jupyter, Colab and marimo: the stage that their cells present on, and the .ipynb file."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from .. import __version__
from .blocks import Block, Picture, Prediction, Prose, TrainingRun, Walkthrough
from .scripts import Cell, Lesson
from .stage import Stage, is_yes

WHEEL = f"micrograd_plus-{__version__}-py3-none-any.whl"  # the book has one

# The book's Notebook link puts its own address in place of the "..".
_INSTALL = f"""\
# This installs micrograd_plus from the book, unless you have it already. If the book is out of reach, as your
# own disk is from Colab, first upload the .whl file from the book's folder, beside this notebook.
import importlib.util
import os

book = ".."
wheel = "{WHEEL}"
if not importlib.util.find_spec("micrograd_plus"):
    source = wheel if os.path.exists(wheel) else f"{{book}}/{{wheel}}"
    %pip install --quiet "{{source}}"\
"""


class Notebook(Stage):
    def __init__(self) -> None:
        if folder := os.environ.get("MNIST_DIR"):
            self.mnist_folder = Path(folder)

    def present(self, block: Block) -> None:
        match block:
            case Prose(markdown):
                self.display({"text/markdown": markdown})
            case Picture(drawing, caption):
                self.display(drawing if block.is_graph else {"image/png": block.image()})
                self.present(Prose(caption))
            case Walkthrough(explanation, caption, is_quiz, tab):
                caption += " Turn on **Quiz** in the player." * is_quiz
                self.present(Prose(caption + f" Open the player's **{tab.title()}** tab." * bool(tab)))
                self.display(explanation)
            case TrainingRun(history, caption):
                self.present(Prose(caption))
                self.display({"text/html": history._repr_html_()})
            case Prediction(question, choices=choices):
                options = "".join(f"- {choice}\n" for choice in choices)
                self.fold(f"**Predict.** {question}\n\n{options}", "Decide, then open this.", block.reveal)

    def fold(self, shown: str, label: str, hidden: str) -> None:
        self.present(Prose(f"{shown}\n<details><summary>{label}</summary>\n\n{hidden}\n\n</details>"))

    def agrees(self, question: str) -> bool:
        try:
            return is_yes(input(f"{question} [y/N] "))
        except NotImplementedError:  # the notebook is being run by a program, with no keyboard
            return False

    def display(self, thing: Any) -> None:
        """Show an object, or a dict of its content by media type."""
        from IPython.display import display

        display(thing, raw=isinstance(thing, dict))


class Marimo(Notebook):
    def fold(self, shown: str, label: str, hidden: str) -> None:
        marimo = sys.modules["marimo"]
        self.present(Prose(shown))
        marimo.output.append(marimo.accordion({label: hidden}))

    def display(self, thing: Any) -> None:
        marimo = sys.modules["marimo"]
        match thing:
            case {"text/markdown": markdown}:
                thing = marimo.md(markdown)
            case {"image/png": image}:
                thing = marimo.image(image)
            case {"text/html": html}:
                thing = marimo.Html(html)
            case object(recording=_):
                from ..render.player import page

                thing = marimo.iframe(page(thing.recording), height="640px")
            case _:
                thing = marimo.Html(thing.html())
        marimo.output.append(thing)


def notebook_stage() -> Notebook | None:
    """The stage of the notebook that is running this code, if one is."""
    if "marimo" in sys.modules and sys.modules["marimo"].running_in_notebook():
        return Marimo()
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return Notebook() if hasattr(shell, "kernel") else None


def notebook_text(lesson: Lesson) -> str:
    """The lesson as an .ipynb file that has not been run, so that no prediction is given away."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    opening, *rest = lesson.cells
    cells = [opening, Cell(_INSTALL, is_prose=False), *rest]
    as_json = [{"id": f"cell-{position}"} | _as_json(cell) for position, cell in enumerate(cells)]
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": as_json}
    return json.dumps(notebook, indent=1, ensure_ascii=False)


def _as_json(cell: Cell) -> dict[str, Any]:
    if cell.is_prose:
        return {"cell_type": "markdown", "metadata": {}, "source": cell.source}
    code: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
    if cell.role != "hidden":
        return code | {"metadata": {}, "source": cell.source}
    # Jupyter and Colab each have their own way to fold a cell. Both leave its first line in sight.
    folded = {"jupyter": {"source_hidden": True}, "cellView": "form"}
    return code | {
        "metadata": folded,
        "source": f"# @title Run this cell. Its code may hold answers.\n{cell.source}",
    }
