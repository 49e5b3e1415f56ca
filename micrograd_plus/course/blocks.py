"""What a running lesson puts before the learner. Each stage presents these blocks in its own way."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..plots import COLORS
from .exercises import Exercise, Namespace

if TYPE_CHECKING:
    from ..monitoring import Run
    from ..nn import History
    from ..render.explanation import Explanation

PLOT_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLORS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.figsize": (6.4, 3.8),
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "legend.frameon": False,
    "lines.linewidth": 2,
}


@dataclass
class Prose:
    markdown: str
    opens_step: bool = False  # a cell of the script, before which a terminal waits


@dataclass
class Code:
    source: str


@dataclass
class Output:
    text: str


@dataclass
class Picture:
    drawing: Any  # a matplotlib Figure, or a graph from mp.draw
    caption: str
    is_main: bool

    @property
    def is_graph(self) -> bool:
        return hasattr(self.drawing, "pipe")

    def image(self, kind: str = "png") -> bytes:
        if self.is_graph:
            return bytes(self.drawing.pipe(format=kind))
        import matplotlib

        buffer = io.BytesIO()
        with matplotlib.rc_context(PLOT_STYLE):  # a colour such as "C1" is looked up only now
            self.drawing.savefig(buffer, format=kind, dpi=130, bbox_inches="tight")
        return buffer.getvalue()


def picture_of_mistake(drawing: Any) -> Picture:
    return Picture(drawing, "Your engine's numbers, beside the true ones.", is_main=False)


@dataclass
class Walkthrough:
    explanation: Explanation
    caption: str
    is_quiz: bool
    tab: str = ""  # the one that its player opens on in the book

    @property
    def address(self) -> str:
        """What follows the player's file name in a link."""
        return "#quiz=1" if self.is_quiz else f"#tab={self.tab}" if self.tab else ""


@dataclass
class TrainingRun:
    history: History  # one that was recorded
    caption: str = ""

    @cached_property
    def _run(self) -> Run:
        from ..monitoring import Run

        return Run(self.history, with_grid=True)

    def page(self) -> str:
        from ..monitoring.page import page

        return page(self._run)

    def still(self) -> str:
        """How the run ended, as SVG."""
        from ..monitoring.animation import Frames

        return Frames(self._run).scene(len(self._run.moments) - 1).svg


@dataclass
class Prediction:
    question: str
    answer: float | str  # a number, or one of the choices
    choices: list[str]
    tolerance: float
    why: str
    mistakes: dict[float | str, str] = field(default_factory=dict)  # usual wrong guesses, with reasons
    unit: str = ""  # such as "%", which a guess may end with

    def accepts(self, guess: float | str) -> bool:
        return self._is_near(guess, self.answer)

    def reason_for(self, guess: float | str) -> str:
        return next((reason for wrong, reason in self.mistakes.items() if self._is_near(guess, wrong)), "")

    def _is_near(self, guess: float | str, target: float | str) -> bool:
        if isinstance(guess, str) or isinstance(target, str):
            return guess == target
        return abs(guess - target) <= self.tolerance

    @property
    def reveal(self) -> str:
        answer = self.answer if isinstance(self.answer, str) else number_text(self.answer)
        return f"The answer: **{answer}{self.unit}**. {self.why}"


@dataclass
class Task:
    exercise: Exercise
    namespace: Namespace


Block = Prose | Code | Output | Picture | Walkthrough | TrainingRun | Prediction | Task


def number_text(number: float) -> str:
    text = f"{number:,}" if isinstance(number, int) else f"{number + 0:.6g}"  # adding 0 turns −0.0 into 0.0
    return text.replace("-", "−")
