"""One lesson in the book: its figures, and a record from which its page can be made without running it."""

import hashlib
import io
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from ...files import write_file
from ...render.drawing import draw_recording
from ..blocks import Block, Output, Picture, Prediction, Prose, Task, TrainingRun, Walkthrough
from ..descriptions import describe_graph, describe_plot
from ..exercises import Exercise
from ..growing import joined
from ..markup import as_html, as_inline_html
from ..notebook import notebook_text
from ..scripts import find
from ..stage import Transcript
from .links import Anchors, plain
from .pages import part


class Figure(NamedTuple):
    number: str  # such as 4.1
    address: str  # of the picture, or of the still that is printed in a player's place
    size: tuple[float, float]
    description: str
    player: str = ""


@dataclass
class Record:
    """What the other pages need to know of a lesson. It is saved as JSON."""

    edition: str = ""  # of the code that made it
    # A stretch is the id of the prediction that holds it back, or "", and its HTML.
    stretches: list[list[str]] = field(default_factory=lambda: [["", ""]])
    sections: list[tuple[str, str]] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)
    passages: list[dict[str, str]] = field(default_factory=list)  # to search
    predictions: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)  # to the predictions, for the end of a handout
    exercises: list[str] = field(default_factory=list)
    cover: str = ""  # a picture that comes before any prediction, and so gives none away
    main_picture: str = ""


class Chapter:
    """Making one writes the lesson's figures and notebook into its folder in the book."""

    def __init__(self, transcript: Transcript, book: Path) -> None:
        self.record = Record()
        self.cells: list[dict[str, Any]] = []  # the code, for the browser's Python
        self.exercises: dict[str, dict[str, Any]] = {}
        self._lesson, self._book = transcript.lesson, book
        self._anchors = Anchors(list(self._lesson.glossary))
        self._figures = 0
        self._ids: set[str] = set()
        self._heading = ""

        self.notebook = notebook_text(self._lesson)
        self._save(f"{self._lesson.name}.ipynb", self.notebook.encode())
        for position, (cell, blocks) in enumerate(zip(self._lesson.cells, transcript.blocks_by_cell)):
            if cell.is_prose or cell.role == "exercise":
                self._add(blocks, None)
                continue
            self.cells.append(
                {"position": position, "source": cell.source, "is_hidden": cell.role == "hidden"}
            )
            if cell.role == "hidden":
                self._add(blocks, position)
            else:
                self._add_code(cell.source, position, blocks[1:])
        self.record.sections, self.record.terms = self._anchors.sections, self._anchors.terms
        for term, meaning in self._lesson.glossary.items():
            self._heading = plain(as_inline_html(term))
            self.record.terms.setdefault(
                term, self.record.sections[-1][0]
            )  # or else at the list of new words
            self._index(self.record.terms[term], plain(as_inline_html(meaning)))

    def _add_code(self, source: str, position: int, outputs: list[Block]) -> None:
        name = self._id("code", source)
        self._append(part("code", name, position, source))
        self._index(name, source)
        self._add(outputs, position)

    def _add(self, blocks: list[Block], position: int | None) -> None:
        """`position` is that of the cell that made the blocks, if running it can make them anew."""
        for block in blocks:
            match block:
                case Prose(markdown):
                    self._add_prose(markdown, position)
                case Output(text):
                    self._append(part("output", text, position))
                case Picture() | Walkthrough() | TrainingRun():
                    figure = self._figure(block)
                    self._append(part("figure", figure, block, position))
                    self._index(f"figure-{figure.number}", plain(as_inline_html(block.caption)))
                case Prediction():
                    self._add_prediction(block)
                case Task(exercise):
                    self._append(part("exercise", exercise, self._lesson, _earlier_parts(exercise)))
                    self.record.exercises.append(f"exercise-{exercise.key}")
                    self.exercises[f"exercise-{exercise.key}"] = {
                        "exercise": asdict(exercise),
                        "reasoning": as_html(exercise.reasoning),
                    }

    def _add_prose(self, markdown: str, position: int | None) -> None:
        if markdown.startswith("## Exercises"):
            self.record.stretches.append(["", ""])
        name, html = self._id("text", markdown), self._anchors.add_to(as_html(markdown))
        self._append(part("prose", name, html, position))
        if markdown.startswith("## New words"):  # each term is indexed by itself
            return
        for passage in re.split(r"(?=<h[123])", html):
            if heading := re.match(r'<h\d(?: id="([^"]+)")?>(.*?)</h\d>', passage):
                name, self._heading, passage = heading[1] or name, plain(heading[2]), passage[heading.end() :]
            self._index(name, plain(passage))

    def _add_prediction(self, prediction: Prediction) -> None:
        name = self._id("predict", prediction.question)
        self.record.predictions.append(name)
        self.record.answers.append(as_html(prediction.reveal))
        self._append(part("prediction", name, len(self.record.predictions), prediction))
        self._index(name, plain(as_html(prediction.question)))
        self.record.stretches.append([name, ""])

    def _figure(self, block: Picture | Walkthrough | TrainingRun) -> Figure:
        self._figures += 1
        stem, number = f"figure_{self._figures}", f"{self._lesson.number}.{self._figures}"
        if isinstance(block, Walkthrough):
            block.explanation.save(self._book / self._lesson.name / f"{stem}.html")
            still = draw_recording(block.explanation.recording, phase="forward" if block.is_quiz else "both")
            player = f"{self._lesson.name}/{stem}.html{block.address}"
            return self._graph(number, stem, still.svg())._replace(player=player)
        if isinstance(block, TrainingRun):
            player = self._save(f"{stem}.html", block.page().encode())
            still_figure = self._graph(number, stem, block.still())
            return still_figure._replace(player=player, description="A training run, at its last step.")
        if block.is_graph:
            figure = self._graph(number, stem, block.image("svg").decode())
        else:
            png = block.image()
            size = Image.open(io.BytesIO(png)).size
            figure = Figure(number, self._save(f"{stem}.png", png), size, describe_plot(block.drawing))
        if block.is_main:
            self.record.main_picture = figure.address
        if not self.record.predictions:
            self.record.cover = figure.address
        return figure

    def _graph(self, number: str, stem: str, svg: str) -> Figure:
        width, height = map(float, re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg)[0])
        return Figure(number, self._save(f"{stem}.svg", svg.encode()), (width, height), describe_graph(svg))

    def _save(self, name: str, content: bytes) -> str:
        write_file(self._book / self._lesson.name / name, content)
        return f"{self._lesson.name}/{name}"

    def _append(self, html: str) -> None:
        self.record.stretches[-1][1] += html

    def _index(self, name: str, text: str) -> None:
        if text:
            held_by = self.record.stretches[-1][0]
            self.record.passages.append(
                {"id": name, "heading": self._heading, "text": text, "heldBy": held_by}
            )

    def _id(self, kind: str, content: str) -> str:
        """The reader's work is saved under these, so they stay the same when other cells come and go."""
        name = f"{kind}-{hashlib.sha256(content.encode()).hexdigest()[:6]}"
        while name in self._ids:
            name += "-again"
        self._ids.add(name)
        return name


def _earlier_parts(exercise: Exercise) -> list[tuple[str, int]]:
    """For each, the key under which the reader's answer is kept, and the line on which ours ends."""
    parts = exercise.earlier or {}
    return [
        (
            f"{find(key.partition('.')[0]).name}/exercise-{key}",
            joined([*parts.values()][:count]).count("\n") + 1,
        )
        for count, key in enumerate(parts, 1)
    ]
