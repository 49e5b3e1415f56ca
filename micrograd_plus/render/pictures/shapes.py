"""The few shapes that pictures are made of, and how each is written in SVG. Colours go by their names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import NamedTuple

from ...narration.text import printable
from .theme import COLOURS, FONT_FAMILY

Point = tuple[float, float]
Stroke = tuple[Point, ...]  # one point draws a line to it; three draw a Bézier curve


class Rect(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @property
    def right(self) -> float:
        return self.x + self.w

    @property
    def bottom(self) -> float:
        return self.y + self.h

    @property
    def cx(self) -> float:
        return self.x + self.w / 2

    @property
    def cy(self) -> float:
        return self.y + self.h / 2

    def moved(self, dx: float, dy: float) -> Rect:
        return Rect(self.x + dx, self.y + dy, self.w, self.h)

    def grown(self, by: float) -> Rect:
        return Rect(self.x - by, self.y - by, self.w + 2 * by, self.h + 2 * by)


class Pen(NamedTuple):
    fill: str = ""
    stroke: str = ""
    width: float = 1
    dashed: bool = False
    opacity: float = 1

    @property
    def svg(self) -> str:
        text = f'fill="{COLOURS.get(self.fill, "none")}"'
        if self.stroke:
            text += f' stroke="{COLOURS[self.stroke]}" stroke-width="{self.width:.3g}"'
        if self.dashed:
            text += f' stroke-dasharray="{DASH[0]} {DASH[1]}"'
        return text if self.opacity == 1 else f'{text} opacity="{self.opacity:.2g}"'


DASH = (6, 4)


class Card(NamedTuple):
    """A rectangle with round corners."""

    kind: str  # its class in SVG
    rect: Rect
    radius: float
    pen: Pen

    @property
    def svg(self) -> str:
        x, y, w, h = self.rect
        place = f'x="{x:.1f}" y="{y:.1f}" width="{w:.1f}" height="{h:.1f}" rx="{self.radius:g}"'
        return f'<rect class="{self.kind}" {place} {self.pen.svg}/>'

    def as_line(self) -> Line:
        x, y, w, h = self.rect
        corners = [(x + w / 2, y), (x + w, y), (x + w, y + h), (x, y + h), (x, y), (x + w / 2, y)]
        return Line(self.kind, corners[0], rounded(corners, self.radius), self.pen)


class Line(NamedTuple):
    kind: str
    start: Point
    strokes: tuple[Stroke, ...]
    pen: Pen

    @property
    def svg(self) -> str:
        path = "M{:.1f} {:.1f}".format(*self.start)
        for stroke in self.strokes:
            path += "LLC"[len(stroke) - 1] + " ".join(f"{x:.1f} {y:.1f}" for x, y in stroke)
        return f'<path class="{self.kind}" d="{path}" {self.pen.svg}/>'


class Cells(NamedTuple):
    """Those cells of a grid that have one shade. One path for them all keeps a heat map small."""

    kind: str
    rect: Rect
    grid: tuple[int, int]  # rows and columns
    places: Sequence[tuple[int, int]]
    pen: Pen

    @property
    def svg(self) -> str:
        (x, y, w, h), (rows, columns) = self.rect, self.grid
        path = "".join([f"M{column} {row}h1v1h-1z" for row, column in self.places])
        place = f"translate({x:.1f} {y:.1f}) scale({w / columns:.4g} {h / rows:.4g})"
        return f'<path class="{self.kind}" transform="{place}" d="{path}" {self.pen.svg}/>'

    def as_cards(self) -> list[Card]:
        (x, y, w, h), (rows, columns) = self.rect, self.grid
        w, h = w / columns, h / rows
        return [Card(self.kind, Rect(x + c * w, y + r * h, w, h), 0, self.pen) for r, c in self.places]


class Text(NamedTuple):
    kind: str
    x: float
    y: float  # of the middle of the line
    text: str
    size: float
    colour: str
    anchor: str = "middle"  # or start, or end
    bold: bool = False
    id: str = ""

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size

    @property
    def svg(self) -> str:
        name = f'id="{self.id}" ' if self.id else ""
        weight = ' font-weight="bold"' if self.bold else ""
        return (
            f'<text {name}class="{self.kind}" x="{self.x:.1f}" y="{self.baseline:.1f}" '
            f'text-anchor="{self.anchor}" font-size="{self.size:g}"{weight} fill="{COLOURS[self.colour]}">'
            f"{escape(self.text, quote=False)}</text>"
        )


Shape = Card | Cells | Line | Text


@dataclass(frozen=True, eq=False)
class Part:
    """The shapes of one box or link. Frames reuse the parts that a step leaves alone, SVG and all."""

    kind: str
    shapes: Sequence[Shape]
    id: str = ""
    tooltip: str = ""
    opacity: float = 1

    def plain_shapes(self) -> Iterator[Card | Line | Text]:
        for shape in self.shapes:
            yield from shape.as_cards() if isinstance(shape, Cells) else [shape]

    @cached_property
    def svg(self) -> str:
        name = f'id="{self.id}" ' if self.id else ""
        opacity = "" if self.opacity == 1 else f' opacity="{self.opacity:g}"'
        title = f"<title>{escape(printable(self.tooltip, 300), quote=False)}</title>" if self.tooltip else ""
        return f'<g {name}class="{self.kind}"{opacity}>{title}{"".join(s.svg for s in self.shapes)}</g>'


class Scene(NamedTuple):
    width: int
    height: int
    parts: Sequence[Part]
    shift: Point = (0, 0)  # of the parts, to make room for what surrounds them
    surround: Sequence[Part] = ()  # is drawn first, and not shifted

    @property
    def svg(self) -> str:
        return self.through(Rect(0, 0, self.width, self.height))

    def through(self, window: Rect) -> str:
        """The SVG of that area, stretched to the scene's width and height."""
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" height="{self.height}" '
                f'viewBox="{" ".join(map(str, window))}" font-family="{FONT_FAMILY}" role="img">',
                *(part.svg for part in self.surround),
                '<g class="graph" transform="translate({:g} {:g})">'.format(*self.shift),
                *(part.svg for part in self.parts),
                "</g>",
                "</svg>\n",
            ]
        )


def rounded(points: Sequence[Point], radius: float) -> tuple[Stroke, ...]:
    """The strokes from the first point through the rest, with each corner rounded."""
    strokes: list[Stroke] = []
    for before, corner, after in zip(points, points[1:], points[2:]):
        enter, leave = _towards(corner, before, radius), _towards(corner, after, radius)
        # 0.45 of the way from the corner makes a Bézier curve all but a quarter circle.
        handles = _towards(corner, before, 0.45 * radius), _towards(corner, after, 0.45 * radius)
        strokes += [(enter,), (*handles, leave)]
    return (*strokes, (points[-1],))


def _towards(start: Point, end: Point, distance: float) -> Point:
    dx, dy = end[0] - start[0], end[1] - start[1]
    share = min(1, distance / (abs(complex(dx, dy)) or 1))
    return start[0] + share * dx, start[1] + share * dy


def swerve(start: Point, end: Point) -> Stroke:
    """An S-curve that leaves and arrives level."""
    middle = (start[0] + end[0]) / 2
    return (middle, start[1]), (middle, end[1]), end


def arrowhead(tip: Point, direction: int, colour: str, size: float = 9) -> Line:
    """Pointing right if `direction` is 1, and left if it is −1."""
    x, y = tip
    back, half = x - direction * size, 0.45 * size
    return Line("arrow", tip, (((back, y - half),), ((back, y + half),), (tip,)), Pen(fill=colour))
