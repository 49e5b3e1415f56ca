"""Puts data and the files in web/ together as one HTML document."""

import html
from collections.abc import Sequence
from importlib import resources
from importlib.resources.abc import Traversable
from string import Template
from typing import Any

from ...engine.support.mode import garbage_left
from ...errors import MicrogradError
from ...narration.recording import Recording
from ..pictures.theme import COLOURS
from .packing import packed
from .payload import payload

_SHORT, _TALL, _FEW_NODES = 620, 760, 16  # pixels of a notebook's frame, and the graphs that get the first
_WEB = resources.files(__package__) / "web"
_FOR_ANY_PAGE = ("theme.css", "icons.svg", "lists.js", "dom.js", "text.js", "packing.js", "heat.js")
_STYLES = ("layout", "stage", "panels")
_SCRIPTS = (
    "primitives", "tape", "graph", "script", "program", "figures", "folding", "sources", "view", "slots",
    "layout", "boxes", "links", "camera", "stage", "caption", "quiz", "transcript", "code", "routes",
    "causes", "inspector", "paths", "search", "matrix", "nudge", "descent", "activations", "sliders",
    "chrome", "address", "player", "main",
)  # fmt: skip


@garbage_left()
def page(recording: Recording, address: str = "") -> str:
    """The player for one pass, as a document that needs no other file and no network.

    `address` says where it opens if its link does not, as in "step=backward&tab=steps".
    """
    data = payload(recording) | {"address": address}
    files = ["page.html", *(f"{name}.css" for name in _STYLES), *(f"{name}.js" for name in _SCRIPTS)]
    return document(recording.name(recording.root), "forward and backward", data, _WEB, files)


def document(title: str, subject: str, data: Any, folder: Traversable, names: Sequence[str]) -> str:
    """Any page: the files for all pages, then those `names` in `folder`, and the data for `unpack`."""
    files = [*map(_WEB.joinpath, _FOR_ANY_PAGE), *map(folder.joinpath, names)]

    def joined(suffix: str) -> str:
        return "\n".join(file.read_text(encoding="utf-8") for file in files if file.name.endswith(suffix))

    heading = {"title": html.escape(title), "subject": subject}
    return Template((_WEB / "document.html").read_text(encoding="utf-8")).substitute(
        heading,
        body=Template(joined(".html")).substitute(heading),
        styles=f"{_colours()}\n{joined('.css')}",
        scripts=joined(".js"),
        icons=joined(".svg"),
        data=packed(data),
    )


def embed(recording: Recording) -> str:
    """The player for a notebook."""
    from ..drawing import draw_recording

    try:
        still = draw_recording(recording).html()
    except MicrogradError:  # there is no Graphviz, which the player can do without
        still = ""
    height = _SHORT if len(recording.nodes) <= _FEW_NODES else _TALL
    return framed(page(recording), "Backpropagation, step by step", height, still)


def framed(document: str, title: str, height: int, still: str) -> str:
    """A page inside a frame of its own, so that any number of them can share a notebook.

    Wherever frames or scripts are stripped, the HTML in `still` stays. A frame that works removes it.
    """
    style = f"width:100%;height:{height}px;border:1px solid #8885;border-radius:12px;box-sizing:border-box"
    return (
        f'<div><iframe title="{html.escape(title)}" style="{style}" allowfullscreen '
        f'onload="this.nextElementSibling?.remove()" srcdoc="{html.escape(document)}"></iframe>'
        f"<div>{still}<p>To step through this, trust the notebook or run its cell again.</p></div></div>"
    )


def _colours() -> str:
    """Name each colour of the pictures. web/theme.css has its dark twin."""
    names = [
        f"--{name}: light-dark({light}, var(--dark-{name}, {light}));" for name, light in COLOURS.items()
    ]
    return f":root {{ {' '.join(names)} }}"
