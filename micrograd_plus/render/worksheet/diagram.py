"""A worksheet's picture of the graph: once with room to write in, and once filled in."""

from collections.abc import Sequence
from dataclasses import replace

from ...narration.recording import Recording
from ..pictures.engines import NoGraphvizError
from ..pictures.fitting import legible
from ..pictures.shapes import Card, Part, Pen, Rect, Scene, Shape, Text
from .content import Block, Diagram

ROOM = (680, 640)  # in pixels, on A4 or letter paper
_MOST_NODES = 40
_LARGEST, _SMALLEST = 0.85, 0.4  # of the scales at which a pen can still fill it in


def diagrams(recording: Recording) -> tuple[list[Block], list[Block]]:
    """The blank diagram and the finished one. Each list is empty if the graph is too large for a page."""
    if len(recording.nodes) > _MOST_NODES:
        return [], []
    try:
        picture = legible(recording, "op", room="any number")
    except NoGraphvizError:
        return [], []

    def scale_in(rows: int) -> float:
        picture.wrap(rows)
        return min(ROOM[0] / picture.width, ROOM[1] / picture.height, _LARGEST)

    # One more row makes the graph harder to follow, so it must earn its place.
    scale = scale_in(max(range(1, 5), key=lambda rows: scale_in(rows) - 0.16 * rows))
    if scale < _SMALLEST:
        return [], []

    def diagram(parts: Sequence[Part]) -> list[Block]:
        paper = Card("paper", Rect(0, 0, picture.width, picture.height), 0, Pen(fill="paper"))
        return [Diagram(Scene(picture.width, picture.height, [Part("paper", [paper]), *parts]), scale)]

    blank = [replace(part, shapes=list(map(_emptied, part.shapes)), tooltip="") for part in picture.blank()]
    return diagram(blank), diagram(picture.finished("both"))


def _emptied(shape: Shape) -> Shape:
    """On a screen an unknown number is a question mark. On paper it is a line to write on."""
    if isinstance(shape, Text) and shape.colour == "unknown":
        return shape._replace(text=shape.text.replace("?", "____" if shape.text == "?" else "______"))
    return shape
