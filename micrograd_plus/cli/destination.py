"""A file or folder that a command will write. It is checked before the work starts."""

import os
from pathlib import Path
from typing import Any

import click

from ..errors import ArgumentError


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
