"""One picture for each step of a pass, and the GIF or PDF that they make."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..engine.support.mode import garbage_left
from ..files import StrPath, write_file
from ..narration.recording import Recording
from ..narration.steps import Step, joined
from .pictures.fitting import legible
from .pictures.picture import Picture
from .pictures.shapes import Scene
from .pictures.sheet import Caption, Sheet

MOST_STEPS = 400  # past this, only the steps that the folded picture shows get a slide
_PAGE = (1280, 720)
_HEADINGS = {
    "forward": ("Forward pass", "value"),
    "seed": ("Backward pass", "grad"),
    "backward": ("Backward pass", "grad"),
}


class Slides:
    @garbage_left()
    def __init__(self, recording: Recording, detail: str = "auto") -> None:
        self._recording = recording
        self._count = len(recording.steps)
        self._caption_of = cache(lambda index: _caption(recording.steps[index]))
        self._picture = legible(recording, detail, "any step", sheet_of=self._sheet_of)
        self._sheet = self._sheet_of(self._picture)
        self.steps = [recording.steps[index] for index in self._shown(self._picture)]

    def _shown(self, picture: Picture) -> Sequence[int]:
        return picture.numbers.timeline.steps if self._count > MOST_STEPS else range(self._count)

    def _sheet_of(self, picture: Picture) -> Sheet:
        shown, notes = self._shown(picture), []
        if len(shown) < self._count:
            notes.append(
                f"Only the {len(shown):,} steps that finish a number or an arrow of this picture get a slide."
            )
        return Sheet(picture, "both", list(map(self._caption_of, shown)), notes)

    def __iter__(self) -> Iterator[Scene]:
        return map(self.scene, range(len(self.steps)))

    def scene(self, position: int) -> Scene:
        step = self.steps[position]
        aside = f"step {step.index + 1:,} of {self._count:,}"
        heading = self._sheet.heading(*_HEADINGS[step.phase], aside, (position + 1) / len(self.steps))
        return self._sheet.scene(self._picture.at(step.index), heading, self._caption_of(step.index))


def _caption(step: Step) -> Caption:
    """The last line of a step is its outcome, and takes the colour of its pass."""
    *reasons, outcome = map(joined, step.clauses)
    lines = [*((reason, "ink") for reason in reasons), (outcome, _HEADINGS[step.phase][1])]
    return [*lines, (step.note, "muted")] if step.note else lines


def save_gif(recording: Recording, path: StrPath, detail: str = "auto") -> Path:
    from .gif import as_gif  # loads Pillow

    slides = Slides(recording, detail)
    seconds = [2.4 if step.phase == "backward" else 1.5 for step in slides.steps[:-1]]
    return write_file(path, as_gif(slides, [*seconds, 5]))


def save_pdf(recording: Recording, path: StrPath, detail: str = "auto") -> Path:
    from .pdf import as_slides  # loads matplotlib

    return write_file(path, as_slides(Slides(recording, detail), _PAGE))
