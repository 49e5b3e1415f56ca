"""What a figure shows, in words that are read from the figure itself, for a reader who cannot see it."""

import re
from html import unescape
from typing import Any

_LONGEST = 700  # characters


def describe_graph(svg: str) -> str:
    words = [unescape(text) for text in re.findall(r"<text\b[^>]*>([^<]+)</text>", svg)]
    return _cut(f"A graph of a computation, which reads: {'; '.join(words)}.")


def describe_plot(figure: Any) -> str:
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    parts = list(dict.fromkeys(filter(None, map(_describe_panel, panels))))
    parts += [_key(legend) for legend in figure.legends]
    return _cut(" ".join([f"A figure of {len(panels)} panels."] * (len(panels) > 1) + parts))


def _describe_panel(axes: Any) -> str:
    across, up, title = axes.get_xlabel(), axes.get_ylabel(), axes.get_title() or axes.get_title("left")
    kind = "An image" if axes.images else "A plot" if axes.axison else "A diagram"
    if axes.images and not (title or across or up):
        kind += ", {} pixels high and {} wide".format(*axes.images[0].get_size())
    labels = [text.get_text() for text in axes.texts if text.get_text()]
    words = [
        kind,
        f" titled “{title}”" if title else "",
        f", with {across} across" if across else "",
        f"{' and' if across else ', with'} {up} up the side" if up else "",
        f", labelled {'; '.join(labels)}" if labels else "",
        f". {_key(axes.get_legend())}" if axes.get_legend() else ".",
    ]
    return "".join(words)


def _key(legend: Any) -> str:
    return f"Its key lists: {'; '.join(text.get_text() for text in legend.get_texts())}."


def _cut(text: str) -> str:
    text = " ".join(re.sub(r"[$\\{}]", "", text).split())  # matplotlib's own way to write maths
    return text if len(text) <= _LONGEST else text[:_LONGEST].rpartition(" ")[0] + " …"
