"""An array as a heat map: a strip for a vector, a grid for a matrix, a tile for each channel of an image."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .shapes import Card, Cells, Pen, Rect, Shape

_MOST_CELLS, _MOST_IN_A_STRIP, _MOST_TILES = 32, 96, 8
_SHADES = 8
_STRIP, _TALLEST, _GAP = 13, 64, 5


class HeatMap:
    """Is laid out for one shape and width."""

    def __init__(self, shape: tuple[int, ...], width: float) -> None:
        self._rows, self._columns = (1, 1, *shape)[-2:]
        channels = shape[-3] if len(shape) > 2 else 1
        self._tiles = min(channels, _MOST_TILES)
        self._across = self._tiles if self._tiles <= 4 else math.ceil(self._tiles / 2)
        down = math.ceil(self._tiles / self._across)
        wide = (width - _GAP * (self._across - 1)) / self._across
        tall = min(max(wide * self._rows / self._columns, _STRIP), _STRIP * self._rows, _TALLEST)
        is_image = len(shape) > 2 and min(self._rows, self._columns) > 1  # so its pixels stay square
        self._tile = (min(wide, tall * self._columns / self._rows) if is_image else wide, tall)
        self.height = down * (tall + _GAP) - _GAP
        left_out = [f"{self._tiles} of {channels:,}"] if channels > self._tiles else []
        if math.prod(shape[:-3]) > 1:
            left_out.insert(0, str([0] * len(shape[:-3])))
        self.caption = f"shows {', '.join(left_out)}" if left_out else ""

    def paint(self, array: Any, colour: str, area: Rect) -> Iterator[Shape]:
        """Positive numbers take `colour`. The largest in size is the darkest, and NaN is left blank."""
        wide, tall = self._tile
        left = area.cx - (self._across * (wide + _GAP) - _GAP) / 2
        tiles = None if array is None else np.reshape(array, (-1, self._rows, self._columns))[: self._tiles]
        shades = None if tiles is None else _shades(_shrunk(tiles))
        for at in range(self._tiles):
            row, column = divmod(at, self._across)
            rect = Rect(left + column * (wide + _GAP), area.y + row * (tall + _GAP), wide, tall)
            yield Card("map", rect, 0, Pen("panel" if shades is None else "paper", "faint"))
            for shade in np.unique(shades[at]).tolist() if shades is not None else ():
                if shade and shades is not None:
                    pen = Pen(fill=colour if shade > 0 else "module", opacity=abs(shade) / _SHADES)
                    places = [(row, column) for row, column in np.argwhere(shades[at] == shade).tolist()]
                    yield Cells("heat", rect, shades[at].shape, places, pen)


def _shrunk(tiles: Any) -> Any:
    """Where there are too many numbers, each cell takes the largest in size of its block."""
    tiles = np.where(np.isnan(tiles), 0.0, tiles)
    for axis in 1, 2:
        most = _MOST_IN_A_STRIP if tiles.shape[3 - axis] == 1 else _MOST_CELLS
        starts = np.arange(0, tiles.shape[axis], math.ceil(tiles.shape[axis] / most))
        high, low = np.maximum.reduceat(tiles, starts, axis), np.minimum.reduceat(tiles, starts, axis)
        tiles = np.where(high >= -low, high, low)
    return tiles


def _shades(tiles: Any) -> Any:
    largest = np.abs(tiles[np.isfinite(tiles)]).max(initial=0) or 1
    return np.rint(np.clip(tiles / largest, -1, 1) * _SHADES).astype(int)
