"""Draws scenes on the pages of a PDF, as lines and real text that can be searched and copied."""

import io
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from .pictures.fonts import font_file, text_width
from .pictures.shapes import DASH, Card, Line, Part, Scene, Text
from .pictures.theme import COLOURS

_POINTS_PER_PIXEL = 0.75
_SHARE_LEFT_OF_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}


def as_slides(scenes: Iterable[Scene], page: tuple[float, float], font_type: int = 42) -> bytes:
    """One page of `page` pixels for each scene, which is fitted to it. Fonts of type 3 embed more quickly."""
    file = io.BytesIO()
    settings: Any = {"pdf.fonttype": font_type, "pdf.use14corefonts": False, "savefig.bbox": None}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page shows the gap plainly enough
        with PdfPages(file, metadata={"CreationDate": None}) as pages:
            for scene in scenes:
                figure = Figure(figsize=(page[0] / 96, page[1] / 96))
                figure.add_artist(_Slide(scene, page))
                pages.savefig(figure, facecolor=COLOURS["paper"])
    return file.getvalue()


class _Slide(Artist):
    """One artist for the whole scene: an artist for each shape would take several times as long."""

    def __init__(self, scene: Scene, page: tuple[float, float]) -> None:
        super().__init__()
        self.scene = scene
        self.scale = _POINTS_PER_PIXEL * min(page[0] / scene.width, page[1] / scene.height)
        self.surround_to_page = (
            Affine2D()
            .translate(-scene.width / 2, -scene.height / 2)
            .scale(self.scale, -self.scale)
            .translate(_POINTS_PER_PIXEL * page[0] / 2, _POINTS_PER_PIXEL * page[1] / 2)
        )

    def draw(self, renderer: Any) -> None:
        self.to_page: Transform = self.surround_to_page
        self._paint(renderer, self.scene.surround)
        self.to_page = Affine2D().translate(*self.scene.shift) + self.surround_to_page
        self._paint(renderer, self.scene.parts)

    def _paint(self, renderer: Any, parts: Iterable[Part]) -> None:
        for part in parts:
            for shape in part.plain_shapes():
                context = renderer.new_gc()
                if isinstance(shape, Text):
                    context.set_foreground(to_rgba(COLOURS[shape.colour], part.opacity))
                    self._write(renderer, context, shape)
                else:
                    self._trace(
                        renderer, context, shape.as_line() if isinstance(shape, Card) else shape, part.opacity
                    )
                context.restore()

    def _write(self, renderer: Any, context: Any, shape: Text) -> None:
        text = shape.text
        left = shape.x - _SHARE_LEFT_OF_ANCHOR[shape.anchor] * text_width(text, shape.size, shape.bold)
        x, y = self.to_page.transform((left, shape.baseline))
        font = FontProperties(fname=font_file(shape.bold), size=shape.size * self.scale)
        renderer.draw_text(context, x, y, text, font, 0)

    def _trace(self, renderer: Any, context: Any, line: Line, opacity: float) -> None:
        pen = line.pen
        opacity *= pen.opacity
        points, codes = [line.start], [Path.MOVETO]
        for stroke in line.strokes:
            points += stroke
            codes += [Path.LINETO] if len(stroke) == 1 else [Path.CURVE4] * 3
        context.set_linewidth(pen.width * self.scale if pen.stroke else 0)
        context.set_foreground(to_rgba(COLOURS[pen.stroke or "ink"], opacity))
        if pen.dashed:
            context.set_dashes(0, [length * self.scale for length in DASH])
        fill = to_rgba(COLOURS[pen.fill], opacity) if pen.fill else None
        renderer.draw_path(context, Path(points, codes), self.to_page, fill)
