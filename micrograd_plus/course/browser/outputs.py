"""The stage in a browser: whatever the reader's code prints, shows, saves or raises becomes a message."""

import ast
import base64
import io
import mimetypes
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from ...errors import MicrogradError
from ...nn import History
from ...render.drawing import Drawing
from ...render.explanation import Explanation, Why
from ...render.player import page
from ..blocks import Block, Picture, Prose, TrainingRun, Walkthrough
from ..exercises import Namespace
from ..scripts import register_source
from ..stage import Stage, Transcript

Message = dict[str, Any]

_MOST_TEXT = 20_000  # characters from one run, so that an endless loop of prints cannot swamp the page
_PACKAGE = str(Path(__file__).parents[2])


class Outputs(Stage):
    way_to_mnist = Transcript.way_to_mnist

    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._cell: int | None = None
        self._is_muted = False
        self._room = _MOST_TEXT
        self.has_failed = False
        self.missing_module = ""

    def tell(self, kind: str, **content: Any) -> None:
        """Send a message, even from a cell that is muted."""
        self._send({"kind": kind, "cell": self._cell} | content)

    def present(self, block: Block) -> None:
        if self._is_muted:
            return
        match block:
            case Prose(markdown):
                from ..markup import as_html

                self.tell("prose", html=as_html(markdown))
            case Picture() if block.is_graph:
                self._image(block.image("svg"), "image/svg+xml")
            case Walkthrough(explanation):
                self.tell("page", html=page(explanation.recording, block.address.lstrip("#")))
            case TrainingRun():
                self.tell("page", html=block.page())

    def display(self, thing: Any) -> None:
        """Show the value of a last line, as a notebook does."""
        if thing is None or self._is_muted:
            return
        if isinstance(thing, Explanation):
            self.present(Walkthrough(thing, "", is_quiz=False))
        elif isinstance(thing, History) and thing.recorder:
            self.present(TrainingRun(thing))
        elif isinstance(thing, Drawing):
            self.present(Picture(thing, "", is_main=False))
        else:
            self.print(f"{thing!r}\n")
            if isinstance(thing, Why):
                self.display(thing.draw())

    def print(self, text: str) -> None:
        if text and self._room > 0 and not self._is_muted:
            cut = "\n… The rest of the text is left out.\n" * (len(text) >= self._room)
            self.tell("text", text=text[: self._room] + cut)
            self._room -= len(text)

    def run(self, source: str, name: str, namespace: Namespace) -> Any:
        """Run code, and return the value of its last line, if that has one."""
        register_source(source, name)
        tree = ast.parse(source, name)
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, name, "exec"), namespace)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), name, "eval"), namespace)
        return None

    @contextmanager
    def capturing(self, cell: int | None = None, muted: bool = False) -> Iterator[None]:
        """Send what the code inside prints, saves or plots. If it raises, send that, and go on."""
        self._cell, self._is_muted = cell, muted
        files, stream = _files(), _Stream(self.print)
        try:
            with redirect_stdout(stream), redirect_stderr(stream):
                yield
        except BaseException as error:
            if not (isinstance(error, SystemExit) and not error.code):
                self.has_failed = True
                self._report(error)
        self._show_plots()
        if not muted:
            for path, _ in sorted(_files() - files):
                self._show_file(path)

    def _report(self, error: BaseException) -> None:
        """Send a traceback with only the reader's own lines in it."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith((_PACKAGE, "/lib/", "<frozen"))]
        lines = traceback.format_list(own[-5:]) + traceback.format_exception_only(error)
        if isinstance(error, ModuleNotFoundError):
            self.missing_module = name = str(error.name).partition(".")[0]
            lines[len(own[-5:]) :] = [
                f"This page's Python has no {name}. If that is spelt right, use a notebook."
            ]
        elif isinstance(error, MicrogradError) and not own:
            lines = [str(error)]
        self.tell("error", text="".join(lines)[-_MOST_TEXT:].rstrip())

    def _show_plots(self) -> None:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in () if self._is_muted else pyplot.get_fignums():
                self._image(Picture(pyplot.figure(number), "", is_main=False).image(), "image/png")
            pyplot.close("all")

    def _show_file(self, path: Path) -> None:
        content, media_type = path.read_bytes(), mimetypes.guess_type(path)[0] or ""
        if media_type == "text/html":
            self.tell("page", html=content.decode(errors="replace"))
            return
        if media_type.startswith("image/"):
            self._image(content, media_type)
        self.tell("file", name=path.name, content=base64.b64encode(content).decode())

    def _image(self, content: bytes, media_type: str) -> None:
        self.tell("image", type=media_type, content=base64.b64encode(content).decode())


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write

    def write(self, text: str) -> int:
        self._write(text)
        return len(text)


def _files() -> set[tuple[Path, int]]:
    return {(path, path.stat().st_mtime_ns) for path in Path().glob("*") if path.is_file()}
