"""The `check` command: tests the engine in a learner's file."""

import os
import sys
import threading
import tokenize
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from ..errors import ArgumentError
from ..narration.text import printable
from .destination import Destination

_PICTURES = (".svg", ".png", ".pdf", ".dot")
_STYLES = {"heading": "bold", "aside": "dim", "code": "bright_blue"}
SECONDS = 30  # for the whole check, which usually takes about one


@click.command(
    short_help="Find the mistakes in an engine that you wrote.",
    epilog="For example: micrograd-plus check engine.py -o mistake.svg",
)
@click.argument("file", metavar="ENGINE.py", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o", "--output", "pictures", metavar="FILE", multiple=True,
    type=Destination(dir_okay=False, readable=False),
    help="Also draw the first mistake (.svg .png .pdf .dot). May be repeated.",
)  # fmt: skip
@click.option("--class", "name", metavar="NAME", help="The class to test, if it is not called Value.")
def check(file: Path, pictures: tuple[Path, ...], name: str | None) -> None:
    """Test the Value class in ENGINE.py, and name each mistake with its line.

    The exit status is 0 if the engine is right, and 1 if it is not.
    """
    from ..checking import check_engine
    from ..render import terminal

    for picture in pictures:
        if picture.suffix.lower() not in _PICTURES:
            raise ArgumentError(f"Cannot write {picture}: its name must end in one of {' '.join(_PICTURES)}.")
    source = _read(file)
    with _imports_from(file.parent), _time_limit(str(file), sys.stdout):
        report = check_engine(source, name=name, file=str(file))
    console = terminal.console()
    for kind, line in report.lines():
        console.print(line, style=_STYLES.get(kind), soft_wrap=True)
    for picture in pictures:
        if report.can_draw:
            report.draw(picture)
        outcome = (
            f"Wrote {picture}." if report.can_draw else f"There is no wrong number to draw in {picture}."
        )
        console.print(printable(outcome, 1000), soft_wrap=True)
    sys.exit(0 if report.ok else 1)


def _read(file: Path) -> str:
    if file.suffix.lower() == ".ipynb":
        raise ArgumentError(
            f"{file} is a notebook. Save it as a .py file, or call check_engine(Value) in it."
        )
    try:
        with tokenize.open(file) as text:  # as Python itself would read it
            return text.read()
    except (SyntaxError, UnicodeError):
        raise ArgumentError(f"Python cannot read {file} as text. Save it as UTF-8.") from None


@contextmanager
def _imports_from(folder: Path) -> Iterator[None]:
    """As when the file is run: its neighbours can be imported."""
    before = list(sys.path)
    sys.path.insert(0, str(folder.resolve()))
    try:
        yield
    finally:
        sys.path[:] = before


@contextmanager
def _time_limit(file: str, screen: TextIO) -> Iterator[None]:
    """The checker stops a loop by counting its lines. This is for code that sleeps, or catches everything."""
    checking = threading.get_ident()

    def give_up() -> None:
        stack = traceback.walk_stack(sys._current_frames()[checking])
        lines = [line for frame, line in stack if frame.f_code.co_filename == file]
        where = f" ({printable(file, 300)}, line {lines[0]})" if lines else ""
        print(
            f"It takes too long{where}\n  The check was stopped after {SECONDS} seconds.",
            file=screen,
            flush=True,
        )
        os._exit(1)  # no exception can get past a bare `except`

    timer = threading.Timer(SECONDS, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
