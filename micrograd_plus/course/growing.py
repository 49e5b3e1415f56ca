"""The learner's own engine: one file, to which each of several lessons adds a part."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from ..files import write_file

FILE = "engine.py"


def joined(parts: Iterable[str]) -> str:
    return "\n\n\n".join(parts)


def names_in(part: str) -> tuple[str, ...]:
    """The functions and classes that it defines."""
    return tuple(
        each.name for each in ast.parse(part).body if isinstance(each, (ast.FunctionDef, ast.ClassDef))
    )


def add_missing(path: Path, parts: Iterable[str]) -> None:
    """Put each part that the file lacks at its end. What the learner wrote stays as it is."""
    written = path.read_bytes() if path.exists() else b""
    defined = {name.decode() for name in re.findall(rb"\b(?:def|class) +(\w+)", written)}
    if missing := [part for part in parts if defined.isdisjoint(names_in(part))]:
        addition = "\n\n" * bool(written) + joined(missing) + "\n"
        write_file(path, written + addition.replace("\n", "\r\n" if b"\r\n" in written else "\n").encode())
