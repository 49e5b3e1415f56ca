"""Writes a worksheet as Markdown."""

import re
from pathlib import Path
from urllib.parse import quote

from ...files import write_file
from .content import Block, Diagram, Facts, Heading, Item, Numbered, Prose


def as_markdown(blocks: list[Block], path: Path) -> str:
    """A diagram is written beside `path`, as an SVG file of the same name."""
    return "\n\n".join(_block(block, path) for block in blocks) + "\n"


def _block(block: Block, path: Path) -> str:
    match block:
        case Heading(level, text, maths):
            return f"{'#' * level} {_escaped(text)}{maths and _code(maths)}"
        case Prose(text):
            return _escaped(text)
        case Facts(lines):
            return "\n".join(f"- {_code(line)}" for line in lines)
        case Numbered(items):
            return "\n".join(map(_item, items))
        case Diagram(scene):
            picture = write_file(path.with_suffix(".svg"), scene.svg.encode())
            return f"![The graph]({quote(picture.name)})"
    return "---"


def _item(item: Item) -> str:
    marker = f"{item.number}. "
    lines = [*map(_code, item.lines), *([_escaped(item.note)] if item.note else [])]
    return marker + f"  \n{' ' * len(marker)}".join(lines)  # two spaces end a line


def _code(text: str) -> str:
    """A code span, in which nothing is markup. Its fence is longer than any run of backticks inside."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, pad = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{pad}{text}{pad}{fence}"


def _escaped(text: str) -> str:
    """Prose that may hold a user's label, which could even start the line."""
    text = re.sub(r"[\\`*_\[\]<>|&#$~!]|^[-+=]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", text)
