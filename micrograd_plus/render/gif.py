"""Scenes of one size as an animation. Each frame draws only what has changed since the last."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from PIL import Image

from .formats import rasterised
from .pictures.shapes import Line, Part, Point, Rect, Scene, Shape, Text
from .pictures.theme import COLOURS

_WIDTH = 1200  # a narrower picture is enlarged towards this
_BLEED = 8  # pixels that a stroke may reach past its points


def as_gif(scenes: Iterable[Scene], seconds: Sequence[float]) -> bytes:
    frames, file = _frames(scenes), io.BytesIO()
    durations = [round(1000 * each) for each in seconds]
    next(frames).save(
        file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=True
    )
    return file.getvalue()


def _frames(scenes: Iterable[Scene]) -> Iterator[Image.Image]:
    # One palette for all frames, so that colours do not flicker and only what changes is stored.
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for colour in _colours() for level in colour])
    frame = None
    before: dict[object, Rect] = {}
    areas_of = cache(_areas)
    for scene in scenes:
        zoom = min(max(_WIDTH / scene.width, 1), 1.5)
        areas = {part: areas_of(part, (0, 0)) for part in scene.surround}
        areas |= {part: areas_of(part, scene.shift) for part in scene.parts}
        now = {shape: area for each in areas.values() for shape, area in each.items()}
        changed = [now.get(shape) or before[shape] for shape in now.keys() ^ before.keys()]
        frame = frame.copy() if frame else palette.resize((int(scene.width * zoom), int(scene.height * zoom)))
        for band in _bands(changed):
            left, top = (max(0, math.floor(edge * zoom)) for edge in (band.x, band.y))
            width, height = math.ceil(band.right * zoom) - left, math.ceil(band.bottom * zoom) - top
            window = Rect(left / zoom, top / zoom, width / zoom, height / zoom)
            seen = {part for part in areas if any(_meet(window, area) for area in areas[part].values())}
            parts, surround = ([p for p in some if p in seen] for some in (scene.parts, scene.surround))
            svg = scene._replace(width=width, height=height, parts=parts, surround=surround).through(window)
            patch = Image.open(io.BytesIO(rasterised(svg))).convert("RGB")
            frame.paste(patch.quantize(palette=palette, dither=Image.Dither.NONE), (left, top))
        before = now
        yield frame


def _areas(part: Part, shift: Point) -> dict[object, Rect]:
    """Where each of its shapes may put ink, by how that shape looks."""
    return {
        (shape.svg, part.opacity, shift): _area(shape).moved(*shift).grown(_BLEED) for shape in part.shapes
    }


def _area(shape: Shape) -> Rect:
    if isinstance(shape, Line):
        return _round([shape.start, *(point for stroke in shape.strokes for point in stroke)])
    if isinstance(shape, Text):
        reach = shape.size * len(shape.text) / (1.6 if shape.anchor == "middle" else 0.8)  # in any font
        return Rect(shape.x - reach, shape.y - shape.size / 2, 2 * reach, shape.size)
    return shape.rect


def _round(points: Iterable[Point]) -> Rect:
    xs, ys = zip(*points)
    return Rect(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def _bands(areas: Iterable[Rect]) -> list[Rect]:
    """Areas that are level with each other are joined."""
    bands: list[Rect] = []
    for area in sorted(areas, key=lambda area: area.y):
        joined = [area, bands.pop()] if bands and area.y <= bands[-1].bottom else [area]
        bands.append(_round(corner for each in joined for corner in (each[:2], (each.right, each.bottom))))
    return bands


def _meet(a: Rect, b: Rect) -> bool:
    return a.x < b.right and b.x < a.right and a.y < b.bottom and b.y < a.bottom


def _colours() -> list[tuple[int, ...]]:
    """The theme's colours, and for smooth edges the shades between each and white."""
    colours = [tuple(bytes.fromhex(colour[1:])) for colour in COLOURS.values()]
    shades = [
        tuple(level + (255 - level) * step // 12 for level in colour)
        for colour in colours
        for step in range(1, 12)
    ]
    return colours + [shade for shade in shades if min(shade) < 225]  # a paler one might pass for the paper
