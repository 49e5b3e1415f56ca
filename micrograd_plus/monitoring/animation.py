"""A run as pictures for slides: the losses, what the model does and the network, at each moment."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..engine.support.convert import Array
from ..narration.text import number
from ..render.pictures.fonts import shortened
from ..render.pictures.shapes import Card, Cells, Line, Part, Pen, Point, Rect, Scene, Shape, Text
from ..render.pictures.theme import LARGE, NORMAL, SMALL, weight_width
from . import behaviour, network
from .losses import Curve
from .run import MOST_UNITS, Run

Scale = Callable[[Any], Any]

_HEIGHT, _TOP, _SIDE, _GAP = 470, 96, 320, 84
_SECONDS, _PAUSE = 0.15, 2.5  # a frame, and the last
_MOST_FRAMES = 40
_SHADES = 5
_LOG_SPAN = 100  # past this ratio of highest loss to lowest, a linear axis hides the end of the run


class _Wash(Pen):
    """Sets the opacity of its paint. That of a whole shape takes the rasteriser many times as long."""

    @property
    def svg(self) -> str:
        return f'{Pen(*self[:-1]).svg} fill-opacity="{self.opacity:.2g}" stroke-opacity="{self.opacity:.2g}"'


def as_animation(run: Run) -> bytes:
    from ..render.gif import as_gif  # loads Pillow

    frames = Frames(run)
    moments = np.linspace(0, len(run.moments) - 1, min(len(run.moments), _MOST_FRAMES)).round().astype(int)
    return as_gif(map(frames.scene, moments), [_SECONDS] * (len(moments) - 1) + [_PAUSE])


class Frames:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.behaviour: Any = behaviour.behaviour(run)
        self.network = network.network(run)
        self.panels = [("Loss", self._losses)]
        if self.behaviour:
            self.panels.append((self.behaviour["title"], getattr(self, f"_{self.behaviour['kind']}")))
        if self.network["tiles"] == "images" or not self.network["columns"]:
            self.panels.append((f"{self.network['pictures'][0]['name']}: weights", self._weights))
        else:
            self.panels.append(("The network", self._units))

    def scene(self, at: int) -> Scene:
        moment, width = self.run.moments[at], len(self.panels) * (_SIDE + _GAP) + 24
        facts = [f"step {moment.step:,}"]
        losses = self.run.losses_at(moment.step)
        if (loss := losses.get("training", moment.snapshot.loss)) is not None:
            facts.append(f"loss {number(loss)}")
        if "validation" in losses:
            facts.append(f"validation {number(losses['validation'])}")
        if moment.outcome and moment.outcome.accuracy >= 0:
            facts.append(f"{moment.outcome.accuracy:.0%} right")
        shapes: list[Shape] = [
            Card("paper", Rect(0, 0, width, _HEIGHT), 0, Pen("paper")),
            Text("facts", _GAP, 30, "     ".join(facts).replace(" ", "\xa0"), LARGE, "ink", "start", True),
        ]
        for place, (title, paint) in enumerate(self.panels):
            area = Rect(_GAP + place * (_SIDE + _GAP), _TOP, _SIDE, _SIDE)
            shapes += [Text("title", area.x, _TOP - 20, title, NORMAL, "muted", "start"), *paint(at, area)]
        return Scene(width, _HEIGHT, [Part("run", shapes)])

    def _losses(self, at: int, area: Rect) -> Iterator[Shape]:
        run = self.run
        batches = [(each.step, each.snapshot.loss) for each in run.moments if each.snapshot.loss is not None]
        # A few epochs' means make a poor curve.
        training = Curve(*np.array(batches).T) if len(batches) > 3 * len(run.training.steps) else run.training
        curves = [each.smoothed(_SIDE // 2) for each in (training, run.validation)]
        values = np.concatenate([each.values for each in curves])
        values = values[np.abs(values) < 1e100]
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        is_log = 0 < low < high / _LOG_SPAN
        x, y = yield from _axes(
            area, (0, run.last.step), (low if is_log else min(low, 0), high), "step", is_log
        )
        for (steps, losses), colour in zip(curves, ("value", "grad")):
            is_shown = np.abs(losses) < 1e100
            for chosen, pen in (is_shown, "faint"), (is_shown & (steps <= run.moments[at].step), colour):
                yield from _line(x(steps[chosen]), y(losses[chosen]), Pen(stroke=pen, width=2.5))
        yield from _line([x(run.moments[at].step)] * 2, [area.y, area.bottom], Pen(stroke="line"))
        if run.validation.steps.size:
            yield Text("key", area.right, area.y - 20, "validation", SMALL, "grad", "end")
            yield Text("key", area.right - 86, area.y - 20, "training", SMALL, "value", "end")

    def _plane(self, at: int, area: Rect) -> Iterator[Shape]:
        data = self.behaviour
        labels, shades = data["labels"][at, ::-1], data["shades"][at, ::-1].astype(int)
        for label, colour in enumerate(behaviour.CLASS_COLOURS):
            levels = np.where(labels == label, 1 + shades * (_SHADES - 2) // behaviour.STRONGEST, 0)
            yield from _cells(area, levels, colour, 1 / 12)
        x, y = yield from _axes(area, data["bounds"][0], data["bounds"][1], data["inputs"][0])
        points = data["points"][: data["trained"]]
        for (across, up), label, is_wrong in zip(points, data["truth"], data["wrong"][at]):
            pen = Pen(behaviour.CLASS_COLOURS[label], "ink" if is_wrong else "paper", 2 if is_wrong else 1)
            yield _dot((x(across), y(up)), 7 if len(points) < 30 else 4, pen, is_round=not label % 2)

    def _curve(self, at: int, area: Rect) -> Iterator[Shape]:
        data = self.behaviour
        low, high = _padded(data["targets"])
        x, y = yield from _axes(area, data["across"][[0, -1]], (low, high), data["inputs"][0])
        for targets, curve, colour in zip(data["targets"], data["curves"][at], behaviour.CLASS_COLOURS):
            for across, up in zip(data["points"][: data["trained"]], targets):
                yield _dot((x(across), y(up)), 3.5, Pen("line"))
            if np.isfinite(curve).all():
                yield from _line(x(data["across"]), y(curve.clip(low, high)), Pen(stroke=colour, width=3))

    def _pairs(self, at: int, area: Rect) -> Iterator[Shape]:
        data = self.behaviour
        ends = _padded(data["targets"])
        x, y = yield from _axes(area, ends, ends, "target")
        yield from _line(x(np.array(ends)), y(np.array(ends)), Pen(stroke="line", dashed=True))
        for target, prediction in zip(data["targets"], data["predictions"][at]):
            if ends[0] <= prediction <= ends[1]:
                yield _dot((x(target), y(prediction)), 3, Pen("value"))

    def _samples(self, at: int, area: Rect) -> Iterator[Shape]:
        data = self.behaviour
        for row, answer in enumerate(data["answers"][at][: 10 if data["images"] is None else 16]):
            colour = "grad" if data["wrong"][at, row] else "parameter_ink"
            answer += " ✗" * int(data["wrong"][at, row])
            if data["images"] is None:
                up, half = area.y + 14 + 32 * row, area.w / 2
                yield Text(
                    "input", area.x, up, shortened(data["inputs"][row], half, SMALL), SMALL, "muted", "start"
                )
                yield Text(
                    "answer", area.cx + 8, up, shortened(f"→ {answer}", half, SMALL), SMALL, colour, "start"
                )
            else:
                tile = Rect(area.x + 84 * (row % 4), area.y + 84 * (row // 4), 60, 60)
                yield from _cells(tile, data["images"][row].astype(int) * _SHADES // 127, "ink")
                yield Text(
                    "answer",
                    tile.cx,
                    tile.bottom + 11,
                    shortened(answer, 80, SMALL),
                    SMALL,
                    colour,
                    bold=True,
                )

    def _weights(self, at: int, area: Rect) -> Iterator[Shape]:
        shades = np.atleast_2d(self.network["pictures"][0]["shades"][at])
        tiles = shades.reshape(-1, *shades.shape[-2:])[:MOST_UNITS]
        across = math.ceil(math.sqrt(len(tiles)))
        pitch = (area.w + 6) / across
        for place, tile in enumerate(tiles):
            row, column = divmod(place, across)
            yield from _heat(Rect(area.x + pitch * column, area.y + pitch * row, pitch - 6, pitch - 6), tile)

    def _units(self, at: int, area: Rect) -> Iterator[Shape]:
        columns = self.network["columns"]
        counts = [min(column["count"], MOST_UNITS) for column in columns]
        size = min(44, area.h / max(counts) - 3, 0.55 * area.w / len(columns))
        pitch = min(area.h / max(counts), 1.6 * size)
        across = np.linspace(area.x + size / 2, area.right - size / 2, len(columns))
        places = [
            [(x, area.cy + pitch * (row - (n - 1) / 2)) for row in range(n)] for x, n in zip(across, counts)
        ]
        for column, sources, units in zip(columns[1:], places, places[1:]):
            for (unit, source), weight in np.ndenumerate(
                () if column["links"] is None else column["links"][at]
            ):
                if not math.isnan(weight):
                    share = min(abs(weight) / column["scale"], 1)
                    pen = _Wash(
                        "",
                        "negative" if weight < 0 else "positive",
                        weight_width(share),
                        opacity=0.2 + 0.8 * share,
                    )
                    yield Line("link", sources[source], ((units[unit],),), pen)
        for column, units in zip(columns, places):
            for unit, (x, y) in enumerate(units):
                tile = Rect(x - size / 2, y - size / 2, size, size)
                has_map = self.network["tiles"] == "maps" and column.get("tiles") is not None
                yield Card("unit", tile, 0 if has_map else size / 2, Pen("paper", "line"))
                if has_map:
                    every = 1 + (size < 30)
                    yield from _heat(tile, column["tiles"][at, unit, ::-every, ::every])
                if column.get("idle") is not None and column["idle"][at, unit]:
                    yield Text("idle", x, y, "✗", min(size, LARGE), "grad")


def _axes(area: Rect, across: Any, up: Any, label: str, is_log: bool = False) -> Any:
    """Yield a frame with the numbers at its ends, and return the two scales."""
    yield Card("frame", area, 0, Pen(stroke="faint"))
    for ends, texts in zip(
        zip(across, up), [(area.x, "start", area.bottom - 6), (area.right, "end", area.y + 6)]
    ):
        x_text, y_text = (number(end if end % 1 == 0 else float(f"{end:.2g}")) for end in ends)
        yield Text("tick", texts[0], area.bottom + 16, x_text, SMALL, "muted", texts[1])
        yield Text("tick", area.x - 6, texts[2], y_text, SMALL, "muted", "end")
    yield Text("label", area.cx, area.bottom + 16, label, SMALL, "muted")
    if is_log:
        yield Text("label", area.x - 6, area.cy, "log scale", SMALL, "muted", "end")
    return _scale(across, area.x, area.right, False), _scale(up, area.bottom, area.y, is_log)


def _scale(ends: Any, start: float, stop: float, is_log: bool) -> Scale:
    warp: Any = np.log if is_log else np.asarray
    low, high = warp(ends)
    return lambda numbers: start + (stop - start) * (warp(numbers) - low) / (high - low or 1)


def _padded(numbers: Array) -> tuple[float, float]:
    margin = 0.15 * np.ptp(numbers) or 1
    return numbers.min() - margin, numbers.max() + margin


def _line(across: Any, up: Any, pen: Pen) -> Iterator[Shape]:
    points = list(zip(across, up))
    if points:
        yield Line("curve", points[0], tuple((point,) for point in points[1:]), pen)


def _dot(centre: Point, radius: float, pen: Pen, is_round: bool = True) -> Shape:
    return Card("dot", Rect(*centre, 0, 0).grown(radius), radius * is_round, pen)


def _cells(area: Rect, levels: Array, colour: str, each: float = 1 / _SHADES) -> Iterator[Shape]:
    for level in np.unique(levels[levels > 0]).tolist():
        places = [(row, column) for row, column in np.argwhere(levels == level).tolist()]
        yield Cells("cells", area, levels.shape, places, _Wash(colour, opacity=level * each))


def _heat(area: Rect, shades: Array) -> Iterator[Shape]:
    levels = np.rint(shades * (_SHADES / network.STRONGEST)).astype(int)
    yield from _cells(area, levels, "value")
    yield from _cells(area, -levels, "negative")
