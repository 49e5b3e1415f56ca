"""Pictures for a terminal: drawn in it where it can do that, and otherwise as text, or in a viewer."""

import base64
import json
import os
import subprocess
import sys
from html import unescape
from pathlib import Path
from typing import Any

import click
from rich.table import Table
from rich.text import Text

_MOST_BOXES = 24  # a larger graph is no easier to take in as text
_MOST_ON_A_LINE = 3  # a value, a gradient and a bias. The rows of an array keep their own lines.
_CHUNK = 4096  # the most that kitty's protocol takes at once
_PIXELS_PER_COLUMN = 14


def inline_image(png: bytes, most_columns: int) -> str:
    """The escape codes that draw the picture, or "" where the terminal is not known to understand them.

    These variables come through SSH. tmux and screen pass no pictures on.
    """
    name = os.environ.get("TERM", "")
    if "TMUX" in os.environ or name.startswith(("tmux", "screen")):
        return ""
    data = base64.b64encode(png).decode()
    columns = min(most_columns, int.from_bytes(png[16:20], "big") // _PIXELS_PER_COLUMN + 1)
    if name in ("xterm-kitty", "xterm-ghostty"):
        return "".join(
            f"\x1b_G{f'a=T,f=100,q=2,c={columns},' * (at == 0)}m={int(at + _CHUNK < len(data))};"
            f"{data[at : at + _CHUNK]}\x1b\\"
            for at in range(0, len(data), _CHUNK)
        )
    if {os.environ.get("LC_TERMINAL"), os.environ.get("TERM_PROGRAM")} & {"iTerm2", "iTerm.app", "WezTerm"}:
        return f"\x1b]1337;File=inline=1;size={len(png)};width={columns}:{data}\a"
    return ""


def graph_as_text(drawing: Any) -> Table | None:
    """A row for each box, with the edges that lead into it. None if the graph is too large."""
    graph = json.loads(drawing.pipe(format="dot_json"))
    boxes = {box["_gvid"]: _lines(box) for box in graph["objects"] if box.get("shape") == "box"}
    if len(boxes) > _MOST_BOXES:
        return None
    table = Table(box=None, padding=(0, 0, 0, 3), header_style="dim")
    for heading in "box", "holds", "made from (and what the edge says)":
        table.add_column(heading, overflow="fold")
    for number, (title, *contents) in boxes.items():
        sources = [
            boxes[edge["tail"]][0].partition(" = ")[0]
            + f" ({' '.join(_lines(edge))})" * bool(edge.get("label"))
            for edge in graph.get("edges", ())
            if edge["head"] == number and edge["tail"] in boxes and edge.get("style") != "invis"
        ]
        held = ("\n" if len(contents) > _MOST_ON_A_LINE else ", ").join(contents)
        table.add_row(Text(title, "bold"), Text(held), Text(", ".join(sources)))
    return table


def _lines(part: dict[str, str]) -> list[str]:
    return unescape(part.get("label", "")).split("\\n")


def open_in_viewer(path: Path) -> bool:
    if sys.platform != "linux":
        return click.launch(str(path)) == 0
    try:  # click would let xdg-open list on the screen each viewer that it fails to find
        viewer = subprocess.Popen(["xdg-open", path], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return viewer.wait(timeout=1) == 0
    except subprocess.TimeoutExpired:  # it is showing the picture
        return True
    except OSError:
        return False
