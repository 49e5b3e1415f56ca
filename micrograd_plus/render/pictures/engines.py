"""Runs Graphviz: the copy inside pygraphviz, or else a `dot` program on PATH, or a replacement."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator

import graphviz

from ...errors import MicrogradError

_lock = threading.Lock()  # Graphviz keeps global state, and so does the redirection of stderr

# For a Python that can run neither, as in a browser. It takes the source, the format and the engine.
replacement: Callable[[str, str, str], bytes] | None = None


class GraphvizError(MicrogradError, RuntimeError):
    """Graphviz could not do what was asked."""


class NoGraphvizError(GraphvizError):
    """There is no Graphviz to run."""


def run_graphviz(source: str, format: str, engine: str = "dot") -> bytes:
    if replacement:
        return replacement(source, format, engine)
    try:
        import pygraphviz
    except ImportError:
        return _run_program(source, format, engine)
    with _lock, _quiet():
        try:
            return bytes(pygraphviz.AGraph().from_string(source).draw(format=format, prog=engine))
        except (ValueError, TypeError) as error:
            raise GraphvizError(
                f"Graphviz could not make {format!r} with {engine!r}. Check those, and any edits."
            ) from error


def _run_program(source: str, format: str, engine: str) -> bytes:
    try:
        return bytes(graphviz.pipe(engine, format, source.encode(), quiet=True))
    except graphviz.ExecutableNotFound:
        raise NoGraphvizError(
            "Pictures need Graphviz. The copy in pygraphviz does not load on this machine, and there is no "
            f"`dot` on PATH. Install it with `{_install_command()}`. Text and .dot files work without it."
        ) from None


def _install_command() -> str:
    commands = {"win32": "winget install graphviz", "darwin": "brew install graphviz"}
    return commands.get(sys.platform, "sudo apt install graphviz")


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Graphviz's font library writes warnings straight to file descriptor 2, past sys.stderr."""
    if sys.__stderr__ is None:  # as under IDLE on Windows: nothing to redirect
        yield
        return
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
