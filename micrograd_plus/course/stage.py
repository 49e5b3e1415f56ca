"""Runs a lesson's cells on a stage: a terminal, or a transcript from which the book is made."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path

from .blocks import Block, Code, Output, Picture, Prose, Task
from .exercises import Namespace, exercises_of
from .scripts import Cell, Lesson, register_source


class Stage:
    mnist_folder: Path | None = None
    way_to_mnist = (
        "accept the download when the lesson offers it, or name a folder that holds MNIST's four files, with "
        "`--mnist DIR` or the environment variable `MNIST_DIR`"
    )

    def enter(self, position: int, namespace: Namespace) -> None:
        """The lesson has reached `lesson.cells[position]`, with these variables."""

    def present(self, block: Block) -> None:
        raise NotImplementedError

    def agrees(self, question: str) -> bool:
        """Ask the learner for a yes. Where nobody can answer, it is a no."""
        return False


def is_yes(reply: str) -> bool:
    return reply.strip().lower() in ("y", "yes")


running_on: ContextVar[Stage | None] = ContextVar("running_on", default=None)


def run(lesson: Lesson, stage: Stage) -> Namespace:
    """Present each cell and run its code. Returns the lesson's variables."""
    namespace: Namespace = {"__name__": lesson.name, "__file__": str(lesson.path)}
    exercises = exercises_of(lesson)
    with _on(stage):
        for position, cell in enumerate(lesson.cells):
            stage.enter(position, namespace)
            if cell.is_prose:
                stage.present(Prose(cell.source, opens_step=True))
            elif cell.role == "exercise":
                stage.present(Task(exercises[cell.key], namespace))
            else:
                if cell.role != "hidden":
                    stage.present(Code(cell.source))
                _execute(cell, f"{lesson.path.name}, cell {position + 1}", namespace)
    return namespace


def _execute(cell: Cell, name: str, namespace: Namespace) -> None:
    register_source(cell.source, name)
    exec(compile(cell.source, name, "exec"), namespace)


@contextmanager
def _on(stage: Stage) -> Iterator[None]:
    import matplotlib.pyplot as plt

    def use_own_backend() -> None:
        with suppress(ImportError):  # one for windows, where there is no screen
            plt.switch_backend(backend)

    token, backend = running_on.set(stage), plt.get_backend()
    use_own_backend()  # a notebook's backend connects itself as it loads, and only if it is the one in use
    try:
        plt.switch_backend("agg")  # pictures go to files, so no window may open
        with plt.rc_context():
            yield
    finally:
        running_on.reset(token)
        use_own_backend()


class Transcript(Stage):
    """A whole run of a lesson with nobody watching: its blocks in order, and its variables."""

    way_to_mnist = "take this lesson in a notebook or a terminal, where it offers the download"

    def __init__(self, lesson: Lesson, mnist_folder: Path | None = None) -> None:
        self.lesson = lesson
        self.mnist_folder = mnist_folder
        self.blocks: list[Block] = []
        self._starts: list[int] = []  # of each cell's blocks
        self._printed = io.StringIO()
        with redirect_stdout(self._printed):
            self.namespace = run(lesson, self)
        self._keep_printed()

    def enter(self, position: int, namespace: Namespace) -> None:
        self._keep_printed()
        self._starts.append(len(self.blocks))

    def present(self, block: Block) -> None:
        self._keep_printed()
        self.blocks.append(block)

    @property
    def blocks_by_cell(self) -> list[list[Block]]:
        return [self.blocks[start:end] for start, end in pairwise([*self._starts, len(self.blocks)])]

    @property
    def main_picture(self) -> Picture:
        return next(block for block in self.blocks if isinstance(block, Picture) and block.is_main)

    def _keep_printed(self) -> None:
        if text := self._printed.getvalue().strip("\n"):
            self.blocks.append(Output(text))
        self._printed.seek(0)
        self._printed.truncate()
