"""The terminal stages: formatted prose, pictures saved in one folder, and a pause before each step."""

import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import TextIO, cast

from rich.rule import Rule
from rich.text import Text

from ..files import write_file
from ..render.player import page
from ..render.spelling import Spelling
from .blocks import Block, Code, Picture, Prediction, Prose, Task, TrainingRun, Walkthrough
from .bookmark import Bookmark
from .clock import Clock
from .descriptions import describe_plot
from .exercises import Namespace
from .questions import ask_prediction, try_python, work_on
from .screen import Quit, Screen
from .scripts import Lesson
from .stage import Stage, is_yes, run
from .viewing import graph_as_text, inline_image, open_in_viewer

_MOST_STEPS = 32  # that anyone would go through with a key press for each


class Prompt(Stage):
    """Presents blocks as they come, as when a lesson's cells are pasted at Python's own prompt."""

    def __init__(self, folder: Path, number: int, pause: bool, mnist_folder: Path | None) -> None:
        self.folder = folder
        self.number = number
        self.mnist_folder = mnist_folder
        self.screen = Screen(pause, when_full=self._pause)
        self.bookmark = Bookmark(
            folder / f"bookmark_{number}.json", partial(self.screen.note, style="yellow")
        )
        self._figures = 0
        self._unseen: list[Path] = []  # the pictures since the last pause

    @staticmethod
    @cache
    def shared() -> "Prompt":
        mnist_folder = os.environ.get("MNIST_DIR")
        return Prompt(Path("lesson-files"), 0, True, Path(mnist_folder) if mnist_folder else None)

    def present(self, block: Block) -> None:
        match block:
            case Prose(markdown):
                self.screen.prose(markdown)
            case Code(source):
                self.screen.code(source)
            case Picture():
                self._show_picture(block)
            case Walkthrough():
                self._walk_through(block)
            case TrainingRun(history, caption):
                write_file(self._new_figure(caption, ".html"), block.page().encode())
                self.screen.note("Open that page in a browser to play the run.", "dim")
                for finding in history.findings():
                    self.screen.note(f"It reports: {finding.title}. {finding.evidence}", "dim")
            case Prediction():
                if self._unseen:
                    self._pause()
                ask_prediction(self.screen, block, self.bookmark)
            case Task():
                work_on(self.screen, block, self.folder, self.bookmark, self._show_picture)

    def agrees(self, question: str) -> bool:
        return self.screen.is_attended and is_yes(self.screen.line(f"\n{question} [y/N] "))

    def _pause(self, onward: str = "go on") -> None:
        """Python's prompt waits by itself."""

    def _new_figure(self, caption: str, suffix: str) -> Path:
        self._figures += 1
        path = self.folder / f"figure_{self.number}_{self._figures}{suffix}"
        self.screen.prose(f"**Figure {self.number}.{self._figures}.** {caption}")
        self.screen.path(path)
        self._unseen.append(path)
        return path

    def _show_picture(self, picture: Picture) -> None:
        png, console = picture.image(), self.screen.console
        write_file(self._new_figure(picture.caption, ".png"), png)
        if console.is_terminal and (codes := inline_image(png, console.width)):
            console.file.write(codes + "\n")
            self.screen.unread_lines += console.height // 2
        elif not picture.is_graph:
            self.screen.note(describe_plot(picture.drawing), "dim")
        elif table := graph_as_text(picture.drawing):
            self.screen.write(table)

    def _walk_through(self, block: Walkthrough) -> None:
        document = page(block.explanation.recording, block.address.lstrip("#"))
        write_file(self._new_figure(block.caption, ".html"), document.encode())
        if block.tab in ("sliders", "matrix"):  # the steps as text are no stand-in for these
            self.screen.note(f"Open that page in a browser, for its {block.tab}.", "dim")
            return
        if len(block.explanation.steps) > _MOST_STEPS and not block.is_quiz:
            self.screen.note(f"Its {len(block.explanation.steps):,} steps are on that page.", "dim")
            if block.explanation.recording.is_watched:
                self.screen.write(Text(block.explanation.outline(self.screen.console.width)))
            return
        self.screen.console.print()
        self._pause("start the quiz" if block.is_quiz else "step through")
        if not self.screen.is_attended:
            block.explanation.show(pause=False)
        elif not (block.explanation.quiz() if block.is_quiz else block.explanation.show()):
            raise Quit
        self.screen.unread_lines = self.screen.console.height  # the steps have filled the screen


class _Back(BaseException):
    """The lesson must run again from its top, to reach an earlier section with the variables it had then."""


class _Skip(BaseException):
    """The rest of the block that is being presented is not wanted."""


class Terminal(Prompt):
    """Runs a whole lesson."""

    def __init__(self, lesson: Lesson, folder: Path, pause: bool, mnist_folder: Path | None) -> None:
        super().__init__(folder, lesson.number, pause, mnist_folder)
        self.lesson = lesson
        self._sections = {  # the first heading of each, by its position
            position: cell.source.partition("\n")[0].lstrip("# ")
            for position, cell in enumerate(lesson.cells)
            if cell.is_prose and cell.source.startswith("#")
        }
        self._exercises = next((at for at, name in self._sections.items() if name == "Exercises"), 0)
        self._position = 0
        self._pauses = 0  # since the section began
        self._section = 0  # the last one that was shown
        self._wanted = 0  # cells before this position run, but show nothing
        self._namespace: Namespace = {}
        self._clock = Clock(sys.stdout)
        self._agreed: dict[str, bool] = {}

    def teach(self) -> bool:
        """Run the lesson. Return False if the learner quit."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._offer_to_continue()
            while not self._run_through():
                pass
        except (Quit, KeyboardInterrupt):
            if not self.screen.is_attended:
                raise  # an unattended run that was cut short must not look like a success
            return False
        if self.screen.is_attended:
            self.bookmark["place"] = ""
        self.screen.is_attended = False
        self.screen.write(Rule(style="dim"))
        self.screen.path(self.folder, "This lesson's figures are in ")
        return True

    def _offer_to_continue(self) -> None:
        last = self.bookmark["place"]
        place = next((at for at, name in self._sections.items() if name == last), 0)
        if place and self.screen.is_attended:
            self.screen.note(f"Last time you stopped in “{self._sections[place]}”.")
            self._wanted = 0 if self.screen.key("continue there", r="restart") == "r" else place

    def _run_through(self) -> bool:
        self._figures = 0
        printed = Spelling(cast("TextIO", self._clock))
        try:
            with (
                redirect_stdout(printed),
                redirect_stderr(printed if self.screen.is_attended else sys.stderr),
            ):
                run(self.lesson, self)
        except _Back:
            return False
        finally:
            self._clock.stop()
        return True

    def enter(self, position: int, namespace: Namespace) -> None:
        self._position, self._namespace = position, namespace
        self._clock.is_muted = position < self._wanted
        self._start_clock()

    def present(self, block: Block) -> None:
        number = self._figures + isinstance(block, Picture | Walkthrough | TrainingRun)
        if not self._clock.is_muted:
            self._clock.stop()
            try:
                self._open_step(block)
                super().present(block)
            except _Skip:
                self._wanted, self._clock.is_muted = self._exercises, True
            self._start_clock()
        self._figures = number

    def _open_step(self, block: Block) -> None:
        if isinstance(block, Prose) and block.opens_step:
            self._pause()
            if self._position in self._sections:
                self._section, self._pauses = self._position, 0
                if self.screen.is_attended:
                    self.bookmark["place"] = self._sections[self._position]

    def agrees(self, question: str) -> bool:
        if question not in self._agreed:
            self._clock.stop()
            was_muted, self._clock.is_muted = self._clock.is_muted, False  # or the question would not show
            self._agreed[question] = super().agrees(question)
            self._clock.is_muted = was_muted
            self._start_clock()
        return self._agreed[question]

    def _start_clock(self) -> None:
        if self.screen.is_attended:
            self._clock.start()

    def _pause(self, onward: str = "go on") -> None:
        pictures, self._unseen = self._unseen, []
        if not (self.screen.is_attended and self.screen.unread_lines):
            return
        self._pauses += 1
        offers = {"o": "open the figure" + "s" * (len(pictures) > 1)} if pictures else {}
        offers |= {"p": "Python", "b": "back"}
        if self._position < self._exercises:
            offers["x"] = "skip to exercises"
        while (key := self.screen.key(onward, **offers)) in ("o", "p"):
            if key == "p":
                try_python(self.screen, self._namespace)
                continue
            for path in pictures:
                if not open_in_viewer(path):
                    self.screen.path(path, "No viewer opened. Open this file yourself: ")
        if key == "x":
            raise _Skip
        if key == "b":
            self._go_back()

    def _go_back(self) -> None:
        """To the start of this section. From its first pause, to the start of the one before."""
        before = max((at for at in self._sections if at < self._section), default=0)
        self._wanted = self._section if self._pauses > 1 else before
        self.screen.note("Going back.", "dim")
        self.screen.unread_lines = 0
        raise _Back
