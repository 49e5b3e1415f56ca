"""What goes round a picture: a heading above, and below it a caption, notes and a legend."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from .boxes import LOOKS
from .fonts import text_width, wrapped
from .layout import MARGIN
from .picture import Picture
from .shapes import Card, Line, Part, Pen, Rect, Scene, Shape, Text
from .theme import LARGE, NORMAL, SMALL

_LEAST_WIDTH, _WIDEST_CAPTION = 520, 1100
_HEADING, _CAPTION_LINE, _SMALL_LINE = 58, 27, 24
_ROLE_NAMES = {"data": "input", "sum": "operation", "more": "left out", "outside": "from outside"}

Row = tuple[str, str, str]  # of a table: what, how it is worked out, and the outcome
Caption = Sequence[tuple[str | Row, str]]  # each line with its colour


class Key(NamedTuple):
    """One entry of the legend."""

    text: str
    swatch: Callable[[Rect], Iterator[Shape]]
    width: float = 26  # of the swatch


class Sheet:
    """Is sized once, for the longest of its captions, so that the picture stays put from step to step."""

    def __init__(
        self, picture: Picture, phase: str, captions: Sequence[Caption] = (), notes: Sequence[str] = ()
    ) -> None:
        keys = list(_legend(picture, phase))
        texts = [text for caption in captions for text, _ in caption]
        longest = max((text_width(text, LARGE) for text in texts if isinstance(text, str)), default=0)
        table = [text for text in texts if not isinstance(text, str)]
        self._columns = [max(text_width(cell, LARGE) for cell in column) + 36 for column in zip(*table)]
        wish = (
            max(min(longest, _WIDEST_CAPTION), sum(self._columns), min(sum(map(_width, keys)), 760))
            + 2 * MARGIN
            + 32
        )
        self.width = round(max(picture.width, _LEAST_WIDTH, wish))
        self._inner = self.width - 2 * MARGIN
        self._top = _HEADING if captions else 0
        self._shift = ((self.width - picture.width) / 2, self._top)
        lines = max((len(self._lines(caption)) for caption in captions), default=0)
        self._caption = Rect(MARGIN, self._top + picture.height, self._inner, lines * _CAPTION_LINE + 20)
        y = self._caption.bottom + 14 if lines else self._caption.y
        shapes: list[Shape] = (
            [] if lines else [Card("rule", Rect(MARGIN, y, self._inner, 1), 0, Pen(fill="faint"))]
        )
        y += 0 if lines else 12
        for row in _flowed(keys, self._inner):
            x = (self.width - sum(map(_width, row))) / 2 + 11
            for key in row:
                shapes += key.swatch(Rect(x, y + 4, key.width, 16))
                shapes.append(Text("key", x + key.width + 7, y + 12, key.text, SMALL, "muted", "start"))
                x += _width(key)
            y += _SMALL_LINE
        for line in wrapped(" ".join([*picture.view.notes, *notes]), self._inner, SMALL, most=8):
            shapes.append(Text("note", self.width / 2, y + 13, line, SMALL, "ink"))
            y += _SMALL_LINE
        self.height = round(y + 14)
        self._paper = Part(
            "paper", [Card("paper", Rect(0, 0, self.width, self.height), 0, Pen(fill="paper"))]
        )
        self._footer = Part("legend", shapes)

    def _lines(self, caption: Caption) -> Caption:
        return [
            (line, colour)
            for text, colour in caption
            for line in (wrapped(text, self._inner - 32, LARGE) if isinstance(text, str) else [text])
        ]

    def scene(self, parts: Sequence[Part], above: Sequence[Shape] = (), caption: Caption = ()) -> Scene:
        shapes = list(above)
        if caption:
            lines = self._lines(caption)
            top = self._caption.cy - _CAPTION_LINE * (len(lines) - 1) / 2
            shapes.append(Card("panel", self._caption, 10, Pen("panel", "faint")))
            for row, (line, colour) in enumerate(lines):
                y = top + row * _CAPTION_LINE
                if isinstance(line, str):
                    shapes.append(Text("caption", self.width / 2, y, line, LARGE, colour))
                else:
                    shapes += self._table_row(line, y, colour)
        words = [Part("narration", shapes)] if shapes else []
        return Scene(self.width, self.height, parts, self._shift, [self._paper, *words, self._footer])

    def _table_row(self, row: Row, y: float, colour: str) -> list[Shape]:
        left = (self.width - sum(self._columns)) / 2 + 18
        equals = left + sum(self._columns[:2])
        cells = [
            Text("caption", left, y, row[0], LARGE, colour, "start"),
            Text("caption", equals - 8, y, row[1], LARGE, colour, "end"),
            Text("caption", equals, y, row[2], LARGE, colour, "start"),
        ]
        return [cell for cell in cells if cell.text]

    def heading(self, title: str, colour: str, aside: str = "", progress: float | None = None) -> list[Shape]:
        shapes: list[Shape] = [Text("heading", MARGIN, 28, title, LARGE, colour, "start", bold=True)]
        if aside:
            shapes.append(Text("aside", self.width - MARGIN, 28, aside, NORMAL, "muted", "end"))
        shapes.append(Card("rule", Rect(MARGIN, 47, self._inner, 3), 1.5, Pen(fill="faint")))
        if progress is not None:
            shapes.append(
                Card("progress", Rect(MARGIN, 47, self._inner * progress, 3), 1.5, Pen(fill=colour))
            )
        return shapes


def _legend(picture: Picture, phase: str) -> Iterator[Key]:
    """Only what this picture uses."""
    roles = {face.role for box, face in picture.faces.items() if not (box.role == "more" and box.group)}
    for name, role in {_ROLE_NAMES.get(role, role): role for role in LOOKS if role in roles}.items():
        yield Key(name, partial(_box_swatch, role))
    yield _word("1.5", "muted" if phase == "backward" else "value", "value")
    if phase == "forward" or not picture.numbers.has_backward:
        yield _word("?", "unknown", "not known yet")
    else:
        yield _word("grad", "grad", f"∂{picture.recording.name(picture.recording.root)}/∂(this box)")
        if any(map(picture.numbers.gauges, picture.faces)):
            yield Key("its largest gradient, on a log scale", _gauge_swatch)
    if any(face.has_heat_map for face in picture.faces.values()):
        yield Key("negative, zero, positive", _heat_swatch, 42)
    links = picture.view.links
    labels = [picture.numbers.label(link, phase) for link in links if link.weight is None]
    if any(label.startswith("×") for label in labels):
        yield _word("× 2", "ink", "local derivative")
    if any(label and not label.startswith("×") for label in labels):
        yield _word("grad @ W", "ink", "what an arrow passes back")
    if any(link.weight is not None for link in links):
        yield Key("positive weight", partial(_line_swatch, False))
        yield Key("negative (thicker is larger)", partial(_line_swatch, True))
        if phase == "backward":
            yield _word("0.5", "grad", "a weight's gradient")


def _box_swatch(role: str, rect: Rect) -> Iterator[Shape]:
    look = LOOKS[role]
    fill = "paper" if role == "more" else f"{look.colour}_tint"
    yield Card("swatch", rect, look.radius / 2.2, Pen(fill, look.colour, look.border * 0.85, look.dashed))


def _gauge_swatch(rect: Rect) -> Iterator[Shape]:
    yield Card("swatch", Rect(rect.x, rect.cy - 3.5, rect.w, 7), 2, Pen(fill="grad_tint"))
    yield Card("swatch", Rect(rect.x, rect.cy - 3.5, 0.6 * rect.w, 7), 2, Pen(fill="grad"))


def _heat_swatch(rect: Rect) -> Iterator[Shape]:
    third = rect.w / 3
    yield Card("swatch", rect._replace(w=third), 0, Pen(fill="module"))
    for row, colour in enumerate(("value", "grad")):
        yield Card(
            "swatch", Rect(rect.right - third, rect.y + row * rect.h / 2, third, rect.h / 2), 0, Pen(colour)
        )
    yield Card("swatch", rect, 0, Pen("", "faint"))


def _line_swatch(dashed: bool, rect: Rect) -> Iterator[Shape]:
    yield Line(
        "swatch",
        (rect.x, rect.cy),
        (((rect.right, rect.cy),),),
        Pen("", "negative" if dashed else "positive", 2.4, dashed),
    )


def _word(sample: str, colour: str, text: str) -> Key:
    def swatch(rect: Rect) -> Iterator[Shape]:
        yield Text("swatch", rect.cx, rect.cy, sample, SMALL, colour, bold=True)

    return Key(text, swatch, text_width(sample, SMALL, bold=True))


def _width(key: Key) -> float:
    return key.width + 7 + text_width(key.text, SMALL) + 22


def _flowed(keys: Sequence[Key], width: float) -> list[list[Key]]:
    """Break the legend into the fewest rows that fit, of about equal length."""
    for count in range(1, len(keys)):
        each = -(-len(keys) // count)
        rows = [list(keys[start : start + each]) for start in range(0, len(keys), each)]
        if all(sum(map(_width, row)) <= width for row in rows):
            return rows
    return [[key] for key in keys]
