"""The picture of `why`: the paths from the result back to one node, lit on the graph."""

from functools import partial
from typing import Any

import numpy as np

from ...engine.node import Node
from ...narration.folding import Folder
from ...narration.recording import Recording
from ...narration.text import number, show, size, summary
from ...narration.why import Path, Why, many
from .fitting import legible
from .fonts import shortened, text_width
from .picture import Picture
from .shapes import Scene
from .sheet import Caption, Row, Sheet
from .theme import LARGE

_MOST_PATHS = 5  # in the caption, and so in the picture


def paths_scene(recording: Recording, why: Why) -> tuple[Picture, Scene]:
    caption = caption_of(why)
    paths = why.paths[:_MOST_PATHS]
    nodes = {recording.root, *(node for path in paths for node in path.nodes)}
    nodes |= {why.node} if why.node in recording else set()
    notes: list[str] = []
    sheet_of = partial(Sheet, phase="both", captions=[caption], notes=notes)
    picture = legible(recording, sheet_of=sheet_of)
    if any(box.is_folded for box in picture.view.boxes):
        # A fold would hide the derivatives that explain the gradient, so leave out what is off the paths.
        causes = {why.node, *(cause.node for cause in why.causes)}
        folder = Folder(recording, list(nodes), is_wanted=causes.__contains__)
        notes.append(f"Only the nodes on these paths are drawn: {len(nodes):,} of {len(recording.nodes):,}.")
        picture = legible(recording, sheet_of=sheet_of, folder=folder)
    sheet = sheet_of(picture)
    answer = "what it is" if np.ndim(why.total) else f"= {number(why.total)}"
    title = shortened(f"Why is {why.gradient_name} {answer}?", sheet.width - 260, LARGE, bold=True)
    heading = sheet.heading(title, "grad", many(why.count, "path"))
    return picture, sheet.scene(picture.picked_out(_strengths(picture, why, nodes)), heading, caption)


def _strengths(picture: Picture, why: Why, nodes: set[Node]) -> dict[str, float]:
    """A link is as thick as the largest path through it. The node asked about glows, as does any cause."""
    paths = why.paths[:_MOST_PATHS]
    largest = max((size(path.product) for path in paths), default=0) or 1
    through: dict[tuple[Node, int], float] = {}
    for path in paths:  # the largest comes first
        for edge in path.edges:
            through.setdefault((edge.node, edge.position), 2 * size(path.product) / largest)
    glowing = {why.node, *(cause.node for cause in why.causes)}
    strengths = {
        box.id: float(not glowing.isdisjoint(box.nodes))
        for box in picture.view.boxes
        if not nodes.isdisjoint(box.nodes)
    }
    for link in picture.view.links:
        if found := [through[edge] for edge in link.edges if edge in through]:
            strengths[link.id] = max(found)
    return strengths


def caption_of(why: Why) -> Caption:
    paths = why.paths[:_MOST_PATHS]
    lines: list[tuple[str | Row, str]] = [(_row(why, path), "ink") for path in paths]
    if why.count > len(paths):
        rest = why.remainder + sum(path.product for path in why.paths[len(paths) :])
        lines.append((("all the other paths", "", _outcome(rest)), "ink"))
    if paths:
        what = "the sum of the paths" if why.count > 1 else ""
        lines.append(((what, why.gradient_name, _outcome(why.total)), "grad"))
    return lines + [(cause.text, "ink") for cause in why.causes[:2]]


def _row(why: Why, path: Path) -> Row:
    return shortened(why.route(path, 8), 720, LARGE), why.factors(path, 8), _outcome(path.product)


def _outcome(numbers: Any) -> str:
    is_too_long = text_width(show(numbers), LARGE) > 600
    return f"= {summary(numbers) if is_too_long else show(numbers)}"
