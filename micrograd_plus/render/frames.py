"""Saves slides as numbered files, in place of an earlier run's.

Each frame is sealed with a checksum of its name and contents. Only a file whose seal still holds is ever
replaced or deleted, so a frame that was edited or renamed is as safe as any other file in the folder.
"""

import os
import zlib
from pathlib import Path

from ..errors import ArgumentError
from ..files import StrPath, write_file
from ..narration.recording import Recording
from .formats import WRITERS
from .slides import Slides

_SEAL_GOES_BEFORE = {".svg": b"</svg>", ".png": b"IEND", ".pdf": b"startxref"}


def save_frames(recording: Recording, folder: StrPath, format: str, detail: str) -> list[Path]:
    format = format.lower().removeprefix(".")
    if format not in WRITERS:
        raise ArgumentError(f"Frames are saved as svg, png or pdf, but got format={format!r}.")
    slides = Slides(recording, detail)
    folder = Path(folder).expanduser()
    digits = max(3, len(str(len(recording.steps))))
    paths = [folder / f"step_{step.index + 1:0{digits}}.{format}" for step in slides.steps]
    earlier = set(filter(_is_sealed, folder.glob(f"step_*.{format}")))
    for path in paths:
        if path not in earlier and path.exists():
            raise ArgumentError(
                f"{path} is in the way: it was edited, or is not a frame that was saved here. "
                "Move it, or choose another folder. Nothing was written."
            )
    for path, scene in zip(paths, slides):
        write_file(path, _sealed(path, WRITERS[format](scene)))
    for path in earlier.difference(paths):
        path.unlink()
    return paths


def _sealed(path: Path, content: bytes) -> bytes:
    at = _place_of_seal(path, content)
    return content[:at] + _seal(path, content) + content[at:]


def _is_sealed(path: Path) -> bool:
    if not path.is_file():
        return False
    content = path.read_bytes()
    end = _place_of_seal(path, content)
    start = end - len(_seal(path, b""))
    return start > 0 and content[start:end] == _seal(path, content[:start] + content[end:])


def _place_of_seal(path: Path, content: bytes) -> int:
    at = content.rfind(_SEAL_GOES_BEFORE[path.suffix.lower()])
    return at - 4 if path.suffix == ".png" else at  # a chunk's length comes before its name


def _seal(path: Path, content: bytes) -> bytes:
    """A comment, as the file's format writes one."""
    text = b"micrograd_plus frame %08x" % zlib.crc32(content, zlib.crc32(os.fsencode(path.name)))
    if path.suffix == ".png":
        chunk = b"tEXtComment\0" + text
        return (len(chunk) - 4).to_bytes(4, "big") + chunk + zlib.crc32(chunk).to_bytes(4, "big")
    return b"<!-- %b -->\n" % text if path.suffix == ".svg" else b"%% %b\n" % text
