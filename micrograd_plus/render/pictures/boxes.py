"""How a box looks: a card with a titled band, whose colour and corners tell what kind of box it is."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...narration.folding import Box
from .contents import Content, Heat, Reading, Strip
from .fonts import shortened, text_width
from .shapes import Card, Line, Pen, Rect, Shape, Text, rounded
from .theme import NORMAL, SMALL

_BAND, _LINE, _PADDING = 28, 19, 11
_WIDEST_TITLE, _WIDEST_CODE = 360, 210
_GAUGE, _BARS, _MOST_BARS = 12, 44, 48
_BY_TURN = "grad of each"
WRONG = "✗"  # starts a footer that points out a mistake


class Look(NamedTuple):
    colour: str
    radius: float
    border: float = 1.3
    dashed: bool = False


LOOKS = {
    "input": Look("input", 17),
    "data": Look("input", 17),
    "parameter": Look("parameter", 1.5),
    "operation": Look("operation", 7),
    "sum": Look("operation", 7),
    "statement": Look("operation", 7),
    "call": Look("module", 11),
    "neuron": Look("module", 11),
    "layer": Look("module", 11),
    "model": Look("module", 11),
    "result": Look("result", 7, border=2.8),
    "more": Look("operation", 7, dashed=True),
    "outside": Look("input", 17, dashed=True),
}


class Face:
    """A box's size, and its shapes at any moment."""

    def __init__(
        self,
        box: Box,
        role: str,
        content: Content | None,
        subtitle: str,
        footer: str,
        gauges: Sequence[float] = (),
        is_terse: bool = False,
    ) -> None:
        self._gauges, self.has_heat_map = gauges, isinstance(content, (Heat, Strip))
        self.role = role
        self._box, self._content, self._footer = box, content, footer
        colour = "muted" if box.role == "more" else "ink"
        self._header = [
            Text("title", 0, 0, line, NORMAL, colour, bold=True) for line in _title_lines(box.title)
        ]
        self._header += [Text("code", 0, 0, line, SMALL, "ink") for line in _code_lines(box.code, is_terse)]
        self._header += [Text("subtitle", 0, 0, line, SMALL, "muted") for line in _subtitle_lines(subtitle)]
        self._band = _BAND + _LINE * (len(self._header) - 1)
        widths = [text_width(line.text, line.size, line.bold) for line in self._header]
        widths += [
            text_width(footer, NORMAL if box.role == "data" else SMALL, footer.startswith(WRONG)),
            content.width if content else 0,
        ]
        body = content.height + 10 + _LINE * bool(footer) if content else _BAND if footer else 2
        body += (_BARS + _LINE if box.runs else _GAUGE) if gauges else 0
        widths += [text_width(_BY_TURN, SMALL)] * bool(box.runs and gauges)
        self.size = (max(60, *widths) + 2 * _PADDING, self._band + body)

    def paint(
        self, rect: Rect, readings: Sequence[Reading], glow: str = "", is_done: bool = False
    ) -> Iterator[Shape]:
        """`glow` is the colour of a box at work. `is_done` says that its gradients are complete."""
        box, look = self._box, LOOKS[self.role]
        if glow:
            yield Card("glow", rect.grown(5), look.radius + 5, Pen(fill=glow, opacity=0.2))
        if box.role == "more" and box.group:  # the gap in a wide layer
            yield Card("frame", rect, look.radius, Pen(fill="panel"))
            yield Text("title", rect.cx, rect.cy, f"⋮ {box.title}", SMALL, "muted")
            return
        if box.is_folded and box.role != "neuron" and box.element is None:
            yield Card("stack", rect.moved(4, 4), look.radius, Pen("panel", "faint"))
        yield Card("body", rect, look.radius, Pen(fill="paper"))
        if self.role != "more":
            yield _band(rect, self._band, look)
        border = max(look.border, 2.4) if glow else look.border
        yield Card("frame", rect, look.radius, Pen("", glow or look.colour, border, look.dashed))
        for row, line in enumerate(self._header):
            yield line._replace(x=rect.cx, y=rect.y + _BAND / 2 + 1 + row * _LINE)
        if self._content:
            area = Rect(
                rect.x + _PADDING, rect.y + self._band + 4, rect.w - 2 * _PADDING, self._content.height
            )
            yield from self._content.paint(box.id, readings, area)
        bottom = rect.bottom
        if self._gauges:
            yield from self._paint_gauges(rect, is_done)
            bottom -= _GAUGE
        is_remark = self._content is not None and box.bias is None  # on a gradient, so it waits for that
        if self._footer and (is_done or not is_remark):
            kind, size, colour = ("value", NORMAL, "value")
            if self._content:
                kind, size, colour = ("bias", SMALL, "ink" if is_remark else "parameter_ink")
            is_wrong = self._footer.startswith(WRONG)
            yield Text(
                kind, rect.cx, bottom - 15, self._footer, size, colour, bold=is_wrong, id=f"{box.id}-{kind}"
            )

    def _paint_gauges(self, rect: Rect, is_done: bool) -> Iterator[Shape]:
        left, width, floor = rect.x + _PADDING, rect.w - 2 * _PADDING, rect.bottom - 9
        if not self._box.runs:
            yield Card("track", Rect(left, floor - 7, width, 7), 2, Pen(fill="grad_tint"))
            if is_done and self._gauges[0]:
                yield Card("gauge", Rect(left, floor - 7, width * self._gauges[0], 7), 2, Pen(fill="grad"))
            return
        floor -= _LINE
        yield Card("axis", Rect(left, floor, width, 1), 0, Pen(fill="faint"))
        yield Text("label", rect.cx, floor + 13, _BY_TURN, SMALL, "muted")
        each = -(-len(self._gauges) // _MOST_BARS)
        bars = [max(self._gauges[at : at + each]) for at in range(0, len(self._gauges), each)]
        pitch = width / len(bars)
        for at, share in enumerate(bars if is_done else ()):
            tall = share * (_BARS - 8)
            bar = Rect(
                left + (at + 0.5) * pitch - min(0.4 * pitch, 8), floor - tall, min(0.8 * pitch, 16), tall
            )
            yield Card("gauge", bar, 1, Pen(fill="grad"))


def _code_lines(code: str, is_terse: bool) -> list[str]:
    """Code may break at a space, or else after a bracket."""
    width, most = (_WIDEST_CODE * 3 / 4, 2) if is_terse else (_WIDEST_CODE, 3)
    lines: list[str] = []
    for piece in re.findall(r"[^ (]+\(? ?|\(", " ".join(code.split())):
        if lines and (len(lines) == most or text_width(lines[-1] + piece.rstrip(), SMALL) <= width):
            lines[-1] += piece
        else:
            lines.append(piece)
    return [shortened(line, width, SMALL) for line in lines]


def _title_lines(title: str) -> list[str]:
    """A long title takes two lines of about equal length."""
    spaces = [at for at, character in enumerate(title) if character == " "]
    lines = [title]
    if spaces and text_width(title, NORMAL, bold=True) > _WIDEST_TITLE:
        middle = min(spaces, key=lambda at: abs(at - min(len(title) / 2, 34)))
        lines = [title[:middle], title[middle + 1 :]]
    return [shortened(line, _WIDEST_TITLE, NORMAL, bold=True) for line in lines]


def _subtitle_lines(subtitle: str) -> list[str]:
    first, _, rest = subtitle.partition(" · ")
    lines = [first, rest] if text_width(subtitle, SMALL) > _WIDEST_TITLE / 2 else [subtitle]
    return [shortened(line, _WIDEST_TITLE, SMALL) for line in lines if line]


def _band(rect: Rect, height: float, look: Look) -> Line:
    corners = [
        (rect.x, rect.y + height),
        (rect.x, rect.y),
        (rect.right, rect.y),
        (rect.right, rect.y + height),
    ]
    return Line("band", corners[0], rounded(corners, look.radius), Pen(fill=f"{look.colour}_tint"))
