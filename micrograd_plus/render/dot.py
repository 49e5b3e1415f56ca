"""Writes a view in the DOT language, for people who want to restyle it or run their own Graphviz."""

from collections.abc import Iterator
from itertools import pairwise

import graphviz

from ..narration.folding import Box, View
from ..narration.text import printable
from .pictures.boxes import LOOKS
from .pictures.contents import content_for
from .pictures.numbers import Numbers
from .pictures.theme import COLOURS, FONT_FAMILY, NORMAL, SMALL


def write_dot(graph: graphviz.Digraph, view: View, numbers: Numbers, phase: str, caption: list[str]) -> None:
    font = {"fontname": FONT_FAMILY.partition(",")[0], "fontcolor": COLOURS["ink"]}
    graph.attr(rankdir="LR", label=_label([*caption, *view.notes]), fontsize=str(SMALL), **font)
    graph.attr("node", shape="box", fontsize=str(NORMAL), **font)
    graph.attr(
        "edge",
        color=COLOURS["line"],
        fontsize=str(SMALL),
        dir="back" if phase == "backward" else "forward",
        **font,
    )
    for box in view.boxes:
        role = numbers.role(box)
        look = LOOKS[role]
        style = ["filled", *["rounded"] * (role != "parameter"), *["dashed"] * look.dashed]
        graph.node(
            box.id,
            _label(list(_lines(box, numbers, phase, view))),
            id=box.id,
            style=",".join(style),
            color=COLOURS[look.colour],
            fillcolor=COLOURS[f"{look.colour}_tint"],
            penwidth=str(look.border),
        )
    for position, group in enumerate(view.groups):
        # Unseen edges keep the neurons in order. Graphviz would ignore them inside a cluster.
        with graph.subgraph(graph_attr={"rank": "same"}, edge_attr={"style": "invis"}) as column:
            column.node(f"g{position}", _label([group.title]), shape="plain", fontcolor=COLOURS["muted"])
            column.edges(pairwise([f"g{position}", *(box.id for box in group.boxes)]))
    for link in view.links:
        is_negative = link.weight is not None and numbers.weight(link) < 0
        label = _label([numbers.label(link, phase)]) or None
        graph.edge(link.source.id, link.target.id, label, id=link.id, style="dashed" if is_negative else None)


def _lines(box: Box, numbers: Numbers, phase: str, view: View) -> Iterator[str]:
    yield from (box.title, " ".join(box.code.split()), numbers.subtitle(box))
    if box.shows:
        content = content_for(numbers.every_reading(box, any_step=False, any_number=False), view)
        yield from content.as_text(numbers.for_a_still(box, numbers.progress(box, numbers.end_of(phase))))
    if phase != "forward" or box.bias is not None or not box.shows:
        yield numbers.footer(box)


def _label(lines: list[str]) -> str:
    """Graphviz decodes entities and backslashes even in a plain label, so escape both."""
    escaped = (graphviz.escape(printable(line, 400).replace("&", "&amp;")) for line in lines if line)
    label: str = graphviz.nohtml("\\n".join(escaped))
    return label
