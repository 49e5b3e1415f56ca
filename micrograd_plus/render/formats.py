"""Turns scenes into the bytes of SVG, PNG and PDF files."""

from .pictures.fonts import font_file, has_glyphs
from .pictures.shapes import Scene

_MOST_PIXELS = 40e6  # in one PNG


def as_svg(scene: Scene) -> bytes:
    return scene.svg.encode()


def as_png(scene: Scene, zoom: float = 2) -> bytes:
    """Twice the size by default, to be sharp on a dense screen."""
    return rasterised(scene.svg, min(zoom, (_MOST_PIXELS / (scene.width * scene.height)) ** 0.5))


def rasterised(svg: str, zoom: float = 1) -> bytes:
    import resvg_py

    return bytes(
        resvg_py.svg_to_bytes(
            svg_string=svg,
            zoom=zoom,
            dpi=96,
            font_files=[font_file(False), font_file(True)],
            skip_system_fonts=has_glyphs(svg),  # they are slow to load, but a label in Chinese needs them
        )
    )


def as_pdf(scene: Scene) -> bytes:
    from .pdf import as_slides

    return as_slides([scene], (scene.width, scene.height))


WRITERS = {"svg": as_svg, "png": as_png, "pdf": as_pdf}
