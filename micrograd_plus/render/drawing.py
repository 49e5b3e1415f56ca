"""`draw`: a picture of a graph, as a file or as a `graphviz.Digraph` that needs no Graphviz installed."""

import base64
import re
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import graphviz

from ..engine.node import Node
from ..engine.support.mode import garbage_left
from ..errors import ArgumentError
from ..files import StrPath, write_file
from ..narration.folding import Folder, has_gradients, refuse_if_too_large
from ..narration.folding.code import find_call
from ..narration.recording import Recording, differ
from ..narration.text import show
from ..narration.why import Why
from ..watching.tracing import unwatched
from .dot import write_dot
from .formats import WRITERS
from .pictures.boxes import WRONG
from .pictures.engines import NoGraphvizError, run_graphviz
from .pictures.fitting import legible
from .pictures.fonts import shortened
from .pictures.numbers import Numbers
from .pictures.paths import caption_of, paths_scene
from .pictures.shapes import Scene
from .pictures.sheet import Sheet
from .pictures.theme import LARGE

PHASES = ("forward", "backward", "both")
_DIFFERING = (
    "Each grad is your engine's. Where the chain rule gives another, look for a mistake in backward(), "
    "a .grad that was not reset, or .data that has changed since."
)
_SUFFIXES = (".svg", ".png", ".pdf", ".dot")


def draw(
    root: Any,
    path: StrPath | None = None,
    phase: str = "both",
    detail: str = "auto",
    inside: str | None = None,
    turn: int | Sequence[int] = (),
) -> "Drawing":
    """Draw the graph that computed `root`, with values, gradients and local derivatives. No `.grad` changes.

    `path` ends in .svg, .png, .pdf or .dot. `phase` is "forward", "backward" or "both". `detail` is "op",
    "code", "neuron", "layer" or "model"; "auto" picks the finest of those that is legible on a screen.

    For a graph made under `watch`, "code" gives each statement a box. `inside` names a function or a class,
    to draw its largest call ("attend#2" is its second). `turn` picks a loop's turn, or one for each loop.
    """
    if detail == "op" and isinstance(root, Node) and inside is None:
        refuse_if_too_large(root)
    turns = tuple(turn) if isinstance(turn, (list, tuple)) else (turn,)
    if not all(isinstance(each, Integral) for each in turns):
        raise ArgumentError(f"turn counts from 1, as in turn=3 or turn=(3, 1), but got {turn!r}.")
    with garbage_left(), unwatched():  # not as decorators, whose variables would be taken for the caller's
        recording = Recording(root)
        span = None if inside is None else find_call(recording, inside)
        return draw_recording(recording, path, phase, detail, Folder(recording, span=span, turns=turns))


@garbage_left()
def draw_recording(
    recording: Recording,
    path: StrPath | None = None,
    phase: str = "both",
    detail: str = "auto",
    folder: Folder | None = None,
) -> "Drawing":
    if phase not in PHASES:
        raise ArgumentError(f"phase must be forward, backward or both, but got {phase!r}.")
    _check_suffix(path)
    notes = []
    if recording.seed is None and phase != "forward":
        phase = "forward"
        notes.append("The result is an array, so it has no one gradient. To see gradients, draw its sum().")
    # A forward picture leaves room for the gradients, so that all phases share one layout.
    has_backward = phase != "forward" or has_gradients(recording)
    if has_backward and recording.reported:
        notes.append(_DIFFERING)
    drawing = Drawing()
    try:
        picture = legible(recording, detail, has_backward=has_backward, folder=folder)
    except NoGraphvizError:  # DOT needs no layout. Any other format will say what to install.
        view = (folder or Folder(recording)).view(detail)
        write_dot(drawing, view, Numbers(recording, view, has_backward), phase, notes)
    else:
        write_dot(drawing, picture.view, picture.numbers, phase, notes)
        drawing.show_as(Sheet(picture, phase, notes=notes).scene(picture.finished(phase)))
    if path is not None:
        drawing.write(path)
    return drawing


@garbage_left()
def draw_why(recording: Recording, why: Why, path: StrPath | None = None) -> "Drawing":
    """Draw the paths along which a node gets its gradient."""
    _check_suffix(path)
    picture, scene = paths_scene(recording, why)
    drawing = Drawing()
    lines = [text if isinstance(text, str) else "  ".join(text) for text, _ in caption_of(why)]
    write_dot(drawing, picture.view, picture.numbers, "backward", lines)
    drawing.show_as(scene)
    if path is not None:
        drawing.write(path)
    return drawing


def draw_comparison(
    recording: Recording,
    theirs: Mapping[Node, float],
    edge: tuple[Node, int] | None,
    title: str,
    caption: str,
    path: StrPath | None = None,
    of: str = "grad",
) -> "Drawing":
    """Draw someone's gradients, or with `of="value"` their values, under the true ones.

    `edge` is a node and the position of one of its inputs. It is lit, or else the boxes that differ are.
    """
    _check_suffix(path)
    true = recording.gradient if of == "grad" else recording.value
    wrong = {node for node, figure in theirs.items() if differ(figure, true(node))}
    remarks = {node: f"{WRONG * (node in wrong)} yours {show(x)}".strip() for node, x in theirs.items()}
    lines = [(line, "ink") for line in re.split(r"\n|(?<=\.) (?=[A-Z])", caption) if line]
    sheet_of = partial(Sheet, phase="both", captions=[[*lines, (title, "ink")]])
    picture = legible(recording, sheet_of=sheet_of, remarks=remarks)
    lit = {edge[0].inputs[edge[1]]} if edge else wrong
    strengths = {box.id: float(not lit.isdisjoint(box.nodes)) for box in picture.view.boxes}
    strengths |= {link.id: 2.0 for link in picture.view.links if edge in link.edges}
    sheet = sheet_of(picture)
    heading = sheet.heading(shortened(title, sheet.width - 60, LARGE, bold=True), "grad")
    drawing = Drawing()
    write_dot(drawing, picture.view, picture.numbers, "both", [title, caption])
    drawing.show_as(sheet.scene(picture.picked_out(strengths, fades=False), heading, lines))
    if path is not None:
        drawing.write(path)
    return drawing


def _check_suffix(path: StrPath | None) -> None:
    if path is not None and Path(path).suffix.lower() not in _SUFFIXES:
        raise ArgumentError(
            f"A drawing is saved as .svg, .png, .pdf or .dot, but the path is {str(path)!r}. "
            "For .html, .gif or .md, use explain(root).save(path)."
        )


class Drawing(graphviz.Digraph):  # type: ignore[misc]
    """A Digraph whose `render`, `pipe` and notebook display give our picture.

    Once it is edited, or given another engine, they give Graphviz's own picture of the edited source.
    """

    _scene: Scene | None = None
    _scene_source = ""

    def show_as(self, scene: Scene) -> None:
        self._scene, self._scene_source = scene, self.source

    def _made(self, format: str, engine: str | None = None) -> bytes:
        engine = engine or self.engine
        if self._scene and format in WRITERS and engine == "dot" and self.source == self._scene_source:
            return WRITERS[format](self._scene)
        return run_graphviz(self.source, format, engine)

    def svg(self) -> str:
        return self._made("svg").decode()

    def html(self) -> str:
        """The picture as an image that shrinks to fit its column, which a notebook's bare SVG does not."""
        source = f"data:image/svg+xml;base64,{base64.b64encode(self._made('svg')).decode()}"
        return f'<img alt="The graph of a computation" style="max-width:100%" src="{source}">'

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return {**super()._repr_mimebundle_(*arguments, **options), "text/html": self.html()}

    def write(self, path: StrPath) -> None:
        """Save the picture in the format that the path's ending names."""
        _check_suffix(path)
        format = Path(path).suffix.lower()[1:]
        write_file(path, self.source.encode() if format == "dot" else self._made(format))

    def save(
        self,
        filename: StrPath | None = None,
        directory: StrPath | None = None,
        *,
        skip_existing: bool = False,
    ) -> str:
        """Digraph's own, but a failed write leaves the old file whole."""
        if filename is not None:
            self.filename = filename
        if directory is not None:
            self.directory = directory
        if not (skip_existing and Path(self.filepath).exists()):
            write_file(self.filepath, self.source.encode(self.encoding))
        return str(self.filepath)

    # These three are all that graphviz.Digraph calls to run Graphviz.

    def _pipe_lines(self, engine: str, format: str, lines: Any, **_: Any) -> bytes:
        return self._made(format, engine)

    def _pipe_lines_string(self, engine: str, format: str, lines: Any, encoding: str, **_: Any) -> str:
        return self._made(format, engine).decode()

    def _render(
        self, engine: str, format: str, filepath: str, outfile: StrPath | None = None, **_: Any
    ) -> str:
        return str(write_file(outfile or f"{filepath}.{format}", self._made(format, engine)))

    def copy(self) -> "Drawing":
        twin: Drawing = super().copy()
        twin._scene, twin._scene_source = self._scene, self._scene_source
        return twin
