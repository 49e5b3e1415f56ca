"""The numbers inside a box: one value and its gradient, a table, a pair of grids, or heat maps."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...narration.folding import View
from ...narration.folding.neurons import ends
from ...narration.text import NEARLY_ZERO, mean, number, span
from .fonts import text_width
from .heat import HeatMap
from .shapes import Card, Pen, Rect, Shape, Text
from .theme import NORMAL, SMALL

_NO_GRADIENT = "no grad"
_LINE, _CELL = 22, 20
_TABLE_ROWS, _BRIEF_ROWS, _GRID = 8, 3, (6, 5)


class Reading(NamedTuple):
    """What a box knows of its value, or of its gradient, at one moment."""

    kind: str  # "value" or "grad"
    numbers: Any  # a float, an array, or a list with one float for each neuron. None is not known yet.
    colour: str
    is_partial: bool = False  # more will be added to it
    is_residue: Any = None  # laid out like `numbers`: which of them are only rounding error
    is_absent: bool = False  # it is the gradient of a constant

    @property
    def heading(self) -> str:
        return _NO_GRADIENT if self.is_absent else "grad so far" if self.is_partial else self.kind

    def is_nearly_zero(self, place: Any = ()) -> bool:
        """Whether one element, or else the whole, is nothing but rounding error."""
        if self.is_residue is None:
            return False
        marked = np.asarray(self.is_residue)[place] == 1
        return bool(marked.any() and (marked == (np.abs(self.numbers)[place] > 0)).all())


class Content:
    """Is sized once, for every reading that it will ever show, so that nothing moves between steps."""

    width: float
    height: float

    def paint(self, name: str, readings: Sequence[Reading], area: Rect) -> Iterator[Shape]:
        raise NotImplementedError

    def as_text(self, readings: Sequence[Reading]) -> list[str]:
        """The words that `paint` shows, line by line."""
        shapes = self.paint("", readings, Rect(0, 0, self.width, self.height))
        texts = sorted((each for each in shapes if isinstance(each, Text)), key=lambda text: text.y)
        return [
            "   ".join(text.text for text in line) for _, line in groupby(texts, lambda text: round(text.y))
        ]


def content_for(readings: Sequence[Reading], view: View) -> Content:
    """`readings` starts with the value."""
    shape = np.shape(readings[0].numbers)
    if not shape:
        return Single(readings)
    if view.is_terse:
        return Strip(readings)
    is_brief = view.is_brief
    has_gaps = isinstance(readings[0].numbers, np.ndarray) and np.isnan(readings[0].numbers).any()
    if has_gaps or (is_brief and (len(shape) > 1 or not 0 < shape[0] <= _BRIEF_ROWS)):
        return Heat(readings, is_brief)
    if isinstance(readings[0].numbers, list) or (len(shape) == 1 and 0 < shape[0] <= _TABLE_ROWS):
        return Table(readings)
    if len(shape) == 2 and 0 < shape[0] <= _GRID[0] and 0 < shape[1] <= _GRID[1]:
        return Grids(readings)
    return Heat(readings, is_brief)


class Single(Content):
    def __init__(self, readings: Sequence[Reading]) -> None:
        self.width = max(text_width(text, NORMAL) for text in [_NO_GRADIENT, *map(self.text, readings)])
        self.height = 2 * _LINE

    def text(self, reading: Reading) -> str:
        if reading.is_absent:
            return _NO_GRADIENT
        figure = "?" if reading.numbers is None else number(reading.numbers)
        figure = NEARLY_ZERO if reading.is_nearly_zero() else figure
        return figure if reading.kind == "value" else f"grad {figure}{' + …' * reading.is_partial}"

    def paint(self, name: str, readings: Sequence[Reading], area: Rect) -> Iterator[Shape]:
        for row, reading in enumerate(readings):
            colour = "unknown" if reading.numbers is None else reading.colour
            y = area.y + _LINE * (row + 0.5)
            yield Text(
                reading.kind, area.cx, y, self.text(reading), NORMAL, colour, id=f"{name}-{reading.kind}"
            )


class Table(Content):
    """A vector, or the outputs of a layer: values down the left, gradients down the right."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        first, last = ends(len(readings[0].numbers), _TABLE_ROWS)
        self._places = [*first, None, *last] if last else [*first]
        cell = max(
            _cell_width([r.numbers[i] for r in readings for i in [*first, *last]]), _heading_width(readings)
        )
        self.width, self.height = 2 * cell + 6, _CELL * (len(self._places) + 1)

    def paint(self, name: str, readings: Sequence[Reading], area: Rect) -> Iterator[Shape]:
        width = (area.w - 6) / 2
        for reading, x in zip(readings, (area.x, area.right - width)):
            yield Text("label", x + width / 2, area.y + 9, reading.heading, SMALL, "muted")
            largest = _largest(reading.numbers)
            for row, place in enumerate(self._places, start=1):
                cell = Rect(x, area.y + row * _CELL, width, _CELL)
                if place is None:
                    yield Text("label", cell.cx, cell.cy, "⋮", SMALL, "muted")
                else:
                    yield from _cell(f"{name}-{reading.kind}-{place}", reading, place, largest, cell)


class Grids(Content):
    """A small matrix above its gradient."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._rows, self._columns = readings[0].numbers.shape
        cell = _cell_width([figure for reading in readings for figure in reading.numbers.flat])
        self.width = max(self._columns * cell, _heading_width(readings))
        self.height = (2 * self._rows + 1) * _CELL + 4

    def paint(self, name: str, readings: Sequence[Reading], area: Rect) -> Iterator[Shape]:
        width, tall = area.w / self._columns, self._rows * _CELL
        yield Text("label", area.cx, area.y + tall + 13, readings[1].heading, SMALL, "muted")
        for reading, top in zip(readings, (area.y + 2, area.y + tall + _CELL + 4)):
            largest = _largest(reading.numbers)
            for place, (row, column) in enumerate(np.ndindex(self._rows, self._columns)):
                cell = Rect(area.x + column * width, top + row * _CELL, width, _CELL)
                yield from _cell(f"{name}-{reading.kind}-{place}", reading, (row, column), largest, cell)


class Heat(Content):
    """An array and its gradient as heat maps, each with the range of its numbers."""

    _LEAST_WIDTH, _TEXT = 150, 18

    def __init__(self, readings: Sequence[Reading], is_brief: bool) -> None:
        self._is_brief = is_brief
        shape = np.shape(readings[0].numbers)
        texts = [line for reading in readings for line in self._lines(reading)]
        self.width = max(self._LEAST_WIDTH, *(text_width(text, SMALL) for text in texts))
        # Two squarish maps stand side by side, and long ones each above its own numbers.
        self._is_paired = len(shape) == 2 and shape[0] > 2 and shape[1] < 4 * shape[0]
        width = self.width / 2 - 6 if self._is_paired else self.width
        self._map = HeatMap(tuple(size or 1 for size in shape), width)
        self._words = self._TEXT * (1 if is_brief else 2) + 3
        maps = (self._map.height + 2) * (1 if self._is_paired else 2)
        self.height = maps + 2 * self._words + self._TEXT * bool(self._map.caption)

    def _lines(self, reading: Reading) -> list[str]:
        array, start = reading.numbers, "" if reading.kind == "value" else f"{reading.heading} "
        if array is None:
            return [_NO_GRADIENT if reading.is_absent else start + "?"]
        if reading.is_nearly_zero():
            return [start + NEARLY_ZERO]
        array = np.asarray(array)
        array = array[~np.isnan(array)]
        if self._is_brief or not array.size or array.min() == array.max():
            return [start + span(array)]
        return [f"{start}mean {mean(array)}", span(array)]

    def paint(self, name: str, readings: Sequence[Reading], area: Rect) -> Iterator[Shape]:
        y = area.y + 2
        for at, reading in enumerate(readings):
            array = reading.numbers
            is_blank = array is None or reading.is_nearly_zero() or not np.size(array)
            place = Rect(area.x, y, area.w, 0)
            if self._is_paired:
                place = Rect(area.x + at * area.w / 2, area.y + 2, area.w / 2, 0)
            yield from self._map.paint(None if is_blank else array, reading.colour, place)
            y += 0 if self._is_paired and at else self._map.height + 2
            colour = "unknown" if array is None else reading.colour
            for row, line in enumerate(self._lines(reading)):
                yield Text(
                    f"{reading.kind} summary", area.cx, y + self._TEXT * (row + 0.5), line, SMALL, colour
                )
            y += self._words
        if self._map.caption:
            yield Text("label", area.cx, y + self._TEXT / 2 - 2, self._map.caption, SMALL, "muted")


class Strip(Content):
    """An array in the least room: its gradient as one strip, and the largest of it."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.width = max(
            110, *(text_width(self._line(reading), SMALL) for reading in readings[1:] or readings)
        )
        self._map = HeatMap((np.size(readings[0].numbers) or 1,), self.width)
        self.height = self._map.height + _CELL

    @staticmethod
    def _line(grad: Reading) -> str:
        if grad.is_absent:
            return _NO_GRADIENT
        if grad.numbers is None or grad.is_nearly_zero():
            return f"grad {'?' if grad.numbers is None else NEARLY_ZERO}"
        return f"|grad| ≤ {number(float(np.nanmax(np.abs(grad.numbers), initial=0)))}"

    def paint(self, name: str, readings: Sequence[Reading], area: Rect) -> Iterator[Shape]:
        grad = readings[1]
        is_blank = grad.numbers is None or grad.is_nearly_zero() or not np.size(grad.numbers)
        yield from self._map.paint(None if is_blank else grad.numbers, "grad", area.moved(0, 2))
        colour = "unknown" if grad.numbers is None else "grad"
        yield Text("grad summary", area.cx, area.bottom - 7, self._line(grad), SMALL, colour)


def _heading_width(readings: Sequence[Reading]) -> float:
    return max(text_width(text, SMALL) for text in [_NO_GRADIENT, *(each.heading for each in readings)]) + 6


def _cell_width(figures: Sequence[Any]) -> float:
    return max(30, *(text_width(number(figure), SMALL) + 12 for figure in figures))


def _largest(numbers: Any) -> float:
    known = [] if numbers is None else [x for x in np.ravel(numbers) if x is not None and np.isfinite(x)]
    return max((abs(float(x)) for x in known), default=0) or 1


def _cell(name: str, reading: Reading, place: Any, largest: float, cell: Rect) -> Iterator[Shape]:
    """The larger the number, the stronger the tint behind it."""
    figure = None if reading.numbers is None else reading.numbers[place]
    is_nearly_zero = reading.is_nearly_zero(place)
    strength = 0 if figure is None or is_nearly_zero else min(1, abs(float(figure)) / largest)
    yield Card("cell", cell.grown(-1), 3, Pen(fill=f"{reading.kind}_tint", opacity=0.2 + 0.8 * strength))
    text, colour = (
        ("–" if reading.is_absent else "?", "unknown") if figure is None else (number(figure), reading.colour)
    )
    yield Text(
        reading.kind, cell.cx, cell.cy, NEARLY_ZERO if is_nearly_zero else text, SMALL, colour, id=name
    )
