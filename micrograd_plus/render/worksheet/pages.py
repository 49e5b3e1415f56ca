"""Sets a worksheet on pages of A4, so that a PDF needs no LaTeX."""

from collections.abc import Iterator
from typing import NamedTuple

from ..pdf import as_slides
from ..pictures.fonts import text_width, wrapped
from ..pictures.shapes import Line, Part, Scene, Text
from .content import BLANK, Block, Diagram, Facts, Heading, Item, Numbered, Prose
from .diagram import ROOM

_PAGE = (794, 1123)
_LEFT, _TOP, _BOTTOM = (_PAGE[0] - ROOM[0]) / 2, 50, 1040  # letter paper ends at 1056
_BODY, _INDENT = 13, 32

Shape = Line | Text


class _Strip(NamedTuple):
    """What must stay together on a page. Its shapes are placed from its own top left corner."""

    shapes: list[Shape]
    height: float
    keeps_next: bool = False  # as a heading does


def as_pdf(blocks: list[Block]) -> bytes:
    strips = [strip for block in blocks for strip in _strips(block)]
    pages: list[list[Shape]] = [[]]
    y: float = _TOP
    for at, strip in enumerate(strips):
        end = next((end for end in range(at, len(strips)) if not strips[end].keeps_next), at)
        if pages[-1] and y + sum(each.height for each in strips[at : end + 1]) > _BOTTOM:
            pages.append([])
            y = _TOP
        pages[-1] += [_placed(shape, _LEFT, y) for shape in strip.shapes]
        y += strip.height
    return as_slides([Scene(*_PAGE, [Part("page", shapes)]) for shapes in pages], _PAGE, font_type=3)


def _strips(block: Block) -> Iterator[_Strip]:
    match block:
        case Heading(level, text, maths):
            yield _Strip([], 12, keeps_next=True)
            yield _lines([text + maths], size=20 if level == 1 else _BODY, bold=True)._replace(
                keeps_next=True
            )
        case Prose(text):
            yield _lines([text])._replace(keeps_next=True)
        case Facts(lines):
            yield from map(_in_a_row, _rows(lines))
        case Numbered(items):
            yield from map(_item, items)
        case Diagram(scene, scale):
            left = (ROOM[0] - scene.width * scale) / 2
            shapes = [_placed(shape, left, 0, scale) for shape in block.strokes_and_texts]
            yield _Strip(shapes, scene.height * scale)
        case _:
            yield _Strip([], _PAGE[1])


def _lines(texts: list[str], left: float = 0, size: float = _BODY, bold: bool = False) -> _Strip:
    width = (ROOM[0] - left) / (1.15 if bold else 1)
    lines = [line for text in texts for line in wrapped(text, width, size, most=12)]
    pitch = size * (2 if any(BLANK in text for text in texts) else 1.55)  # a blank needs room for a pen
    shapes = [
        Text("", left, pitch * (row + 0.5), line, size, "ink", "start", bold)
        for row, line in enumerate(lines)
    ]
    return _Strip([*shapes], pitch * len(lines) + 3)


def _item(item: Item) -> _Strip:
    strip = _lines([*item.lines, item.note], _INDENT)
    first = strip.shapes[0]
    assert isinstance(first, Text)
    number = first._replace(x=_INDENT - 8, text=f"{item.number}.", colour="muted", anchor="end")
    return strip._replace(shapes=[number, *strip.shapes])


def _rows(facts: list[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    for fact in facts:
        if not rows or sum(map(_width, [*rows[-1], fact])) > ROOM[0]:
            rows.append([])
        rows[-1].append(fact)
    return rows


def _width(fact: str) -> float:
    return text_width(fact, _BODY) + _INDENT


def _in_a_row(facts: list[str]) -> _Strip:
    strips = [_lines([fact], sum(map(_width, facts[:at]))) for at, fact in enumerate(facts)]
    return _Strip(
        [shape for strip in strips for shape in strip.shapes], max(strip.height for strip in strips)
    )


def _placed(shape: Shape, left: float, top: float, scale: float = 1) -> Shape:
    def moved(point: tuple[float, float]) -> tuple[float, float]:
        return left + scale * point[0], top + scale * point[1]

    if isinstance(shape, Text):
        x, y = moved((shape.x, shape.y))
        return shape._replace(x=x, y=y, size=scale * shape.size)
    strokes = tuple(tuple(map(moved, stroke)) for stroke in shape.strokes)
    return shape._replace(
        start=moved(shape.start), strokes=strokes, pen=shape.pen._replace(width=scale * shape.pen.width)
    )
