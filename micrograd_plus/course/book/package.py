"""Packs the code that is building the book, so that the very same code runs in browsers and in notebooks."""

import base64
import hashlib
import io
import zipfile
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from ... import __version__
from ..scripts import FOLDER, Lesson

_PACKAGE = Path(__file__).parents[2]
_LESSONS = "micrograd_plus/course/lessons"
_LIBRARIES = (
    "click", "graphviz", "latex2mathml", "markdown-it-py", "mdit-py-plugins", "mdurl", "pygments", "rich",
)  # fmt: skip
_LEXERS = ("__init__.py", "_mapping.py", "python.py", "special.py")  # the others are most of Pygments


@cache
def _own_files() -> dict[str, bytes]:
    files = _files_in(_PACKAGE, "micrograd_plus")
    return {name: content for name, content in files.items() if not name.startswith(_LESSONS)}


def edition(lesson: Lesson) -> str:
    """A digest of all the code that a lesson's page is made by."""
    cells = repr((lesson.cells, lesson.solution_cells)).encode()
    return _digest(b"".join([*_own_files().values(), cells]))


@cache
def wheel() -> bytes:
    """An installed package has no build tools beside it, and a wheel is only a zip that lists its files."""
    files = _own_files() | _files_in(FOLDER, _LESSONS)
    about, installed = f"micrograd_plus-{__version__}.dist-info", distribution("micrograd-plus")
    for name in "METADATA", "entry_points.txt":
        files[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    return _zipped(files)


@cache
def libraries() -> bytes:
    """The pure-Python libraries that the package uses in a browser, each with its licence."""
    return _zipped(
        {
            file.as_posix(): file.read_binary()
            for name in _LIBRARIES
            for file in distribution(name).files or ()
            if not {"..", "__pycache__"} & set(file.parts)
            and file.name != "direct_url.json"  # it would tell where on this computer the library came from
            and (file.parent.name != "lexers" or file.name in _LEXERS)
        }
    )


def _files_in(folder: Path, name: str) -> dict[str, bytes]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        f"{name}/{path.as_posix()}": (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__", "lesson-files")) for part in path.parts)
    }


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(
                zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED
            )  # undated, so always the same
    return buffer.getvalue()
