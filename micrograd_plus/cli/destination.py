"""A file or folder that a command will write. It is checked before the work starts."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..errors import ArgumentError

DIAGRAMS = (".svg", ".png", ".dot")
WALKTHROUGHS = (".html", ".gif", ".pdf", ".md", ".tex")


class Destination(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # A shell leaves the ~ of --out=~/answers as it is.
        path = Path(os.fsdecode(super().convert(os.path.expanduser(value), param, ctx)))
        # Missing folders will be made, so what counts is the nearest part of the path that exists.
        nearest = next((place for place in (path, *path.parents) if place.exists()), None)
        if nearest is None:
            cause = f"there is no drive or share {path.anchor}"
        elif nearest != path and not nearest.is_dir():
            cause = f"{nearest} is a file, not a folder"
        elif not os.access(nearest, os.W_OK):
            cause = f"you have no permission to write to {nearest.resolve()}"
        else:
            return path
        option = f" with {param.opts[-1]}" if isinstance(param, click.Option) else ""
        raise ArgumentError(f"Cannot write {path}: {cause}. Name another place{option}.")


def _of_known_kinds(ctx: click.Context, param: click.Parameter, files: tuple[Path, ...]) -> tuple[Path, ...]:
    suffixes = DIAGRAMS + WALKTHROUGHS
    for file in files:
        if file.suffix.lower() not in suffixes:
            raise ArgumentError(f"Cannot write {file}: its name must end in one of {' '.join(suffixes)}.")
    return files


files_of_a_pass: Callable[[Callable[..., None]], Callable[..., None]] = click.option(
    "-o",
    "--output",
    "files",
    metavar="FILE",
    multiple=True,
    type=Destination(dir_okay=False, readable=False),
    callback=_of_known_kinds,
    help="Also write a diagram (.svg .png .dot), a player (.html), an animation (.gif), slides (.pdf) "
    "or a worksheet (.md .tex). May be repeated.",
)
