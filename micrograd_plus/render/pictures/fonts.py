"""Measures text in the font that matplotlib ships, so that a layout is the same on every machine."""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from ...narration.text import printable

_UNITS_PER_EM = 2048


@cache
def font_file(bold: bool) -> str:
    matplotlib = find_spec("matplotlib")  # found but not imported, which would take longer than drawing
    assert matplotlib and matplotlib.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return str(Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf" / name)


@cache
def _advances(bold: bool) -> dict[str, float]:
    """Measuring needs no font: widths.json lists each run of characters under the code of its first."""
    runs = json.loads(Path(__file__).with_name("widths.json").read_bytes())["bold" if bold else "regular"]
    return {
        chr(code): width / _UNITS_PER_EM
        for first, widths in runs.items()
        for code, width in enumerate(widths, int(first))
    }


def has_glyphs(text: str) -> bool:
    return set(text) <= _advances(False).keys() | {"\n"}


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, bold: bool = False) -> float:
    advances = _advances(bold)
    return size * sum(advances.get(character, 1.1) for character in text)


def shortened(text: str, width: float, size: float, bold: bool = False) -> str:
    """One line, safe in XML, and no wider than `width`. All text that a user chose comes through here."""
    text = printable(text, 300)
    if text_width(text, size, bold) <= width:
        return text
    while text_width(text + "…", size, bold) > width:
        text = text[: len(text) - 1 - len(text) // 40]
    return text.rstrip() + "…"


def wrapped(text: str, width: float, size: float, most: int = 3) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == most or text_width(f"{lines[-1]} {word}", size) <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [shortened(line, width, size) for line in lines]
