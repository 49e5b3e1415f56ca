"""Puts the recording and the files in web/ together as one HTML document."""

import base64
import html
import json
import zlib
from importlib.resources import files
from string import Template
from typing import Any

from ...engine.support.mode import garbage_left
from ...narration.recording import Recording
from ..pictures.theme import COLOURS, LEGIBLE, SMALL
from .payload import payload

_SHORTEST, _TALLEST, _CONTROLS = 600, 800, 300  # pixels: of a notebook's frame, and of all but the picture
_READABLE = LEGIBLE / SMALL
_WEB = files(__package__) / "web"
_STYLES = ("theme", "layout", "stage", "panels")
_SCRIPTS = (
    "dom", "text", "primitives", "tape", "camera", "activations", "stage", "caption", "quiz", "transcript",
    "routes", "paths", "matrix", "nudge", "descent", "sliders", "chrome", "address", "player", "main",
)  # fmt: skip


@garbage_left()
def page(recording: Recording) -> str:
    """The player for one pass, as a document that needs no other file and no network."""
    return _document(payload(recording))


@garbage_left()
def embed(recording: Recording) -> str:
    """The page inside a frame of its own, so that any number of them can share a notebook."""
    data = payload(recording)
    height = round(min(max(_CONTROLS + _READABLE * data["views"][0]["height"], _SHORTEST), _TALLEST))
    style = f"width:100%;height:{height}px;border:1px solid #8885;border-radius:12px;box-sizing:border-box"
    title, document = "Backpropagation, step by step", html.escape(_document(data))
    return f'<iframe title="{title}" style="{style}" allowfullscreen srcdoc="{document}"></iframe>'


def _document(data: dict[str, Any]) -> str:
    packed = zlib.compress(json.dumps(data, separators=(",", ":"), allow_nan=False).encode())
    return Template(_read("page.html")).substitute(
        title=html.escape(data["result"]["name"]),
        styles="\n".join([_colours(), *(_read(f"{name}.css") for name in _STYLES)]),
        scripts="\n".join(_read(f"{name}.js") for name in _SCRIPTS),
        recording=base64.b64encode(packed).decode(),
    )


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _colours() -> str:
    """Name each colour of the pictures, and repaint it by that name, so that the dark theme reaches it."""
    rules = [
        f":root {{ --{name}: light-dark({light}, var(--dark-{name}, {light})); }} "
        f'[fill="{light}"] {{ fill: var(--{name}); }} '
        f'[stroke="{light}"] {{ stroke: var(--{name}); }}'
        for name, light in COLOURS.items()
    ]
    return "\n".join(rules)
