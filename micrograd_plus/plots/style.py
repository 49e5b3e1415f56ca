"""The look that the plots share. Each series differs in its marker as well as in its colour.

Here and in the other plots, matplotlib is imported on first use, since it is slow to load.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ShapeError
from ..narration.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">")
INK = "#222831"
FAINT = "#9AA3AE"

_CLEARANCE = 0.04  # between a legend and a curve, as a share of the axes


def new_axes(width: float = 6.4, height: float = 4.2, columns: int = 1) -> Any:
    """The axes of a new figure, sized in inches; with several columns, an array of them."""
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(1, columns, figsize=(width, height), layout="constrained")
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(FAINT)
        ax.tick_params(color=FAINT)
        ax.set_axisbelow(True)
    return axes


def panels_for(count: int, ax: Sequence[Axes] | None, width: float, height: float) -> NDArray[Any]:
    """An array of the axes that were given, or of new ones side by side, each so many inches wide."""
    panels = np.ravel(np.array(new_axes(width * count, height, count) if ax is None else ax, object))
    if len(panels) != count:
        raise ShapeError(f"This plot needs {count} axes, but ax holds {len(panels)}.")
    return panels


def series_style(index: int, size: float = 6.5, rim: str = "white") -> dict[str, Any]:
    return {
        "color": COLORS[index % len(COLORS)],
        "marker": MARKERS[index % len(MARKERS)],
        "markeredgecolor": rim,
        "markeredgewidth": 0.7,
        "markersize": size,
    }


def as_label(name: object) -> str:
    """A user's name for something. Show it with parse_math=False, or $x$ would be typeset."""
    return printable(str(name), limit=60)


def add_legend(ax: Axes, handles: Sequence[Any] = (), names: Sequence[object] = (), **place: Any) -> None:
    """A legend of these handles, or else of every named line on the axes, earlier plots' included."""
    if not handles:
        handles = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
        names = [line.get_label() for line in handles]
    if handles:
        legend = ax.legend(handles, list(map(as_label, names)), edgecolor="none", framealpha=0.85, **place)
        for text in legend.get_texts():
            text.set_parse_math(False)


def add_clear_legend(ax: Axes) -> None:
    """A legend at the upper right, with the y axis stretched so that the curves pass below it."""
    add_legend(ax, loc="upper right")
    if ax.get_legend() is None:
        return
    box = _legend_box(ax)
    if box.x0 < 0.25 or box.y0 < 0.6:  # a small panel
        add_legend(ax, loc="upper right", fontsize="x-small", labelspacing=0.25)
        box = _legend_box(ax)
    if box.x0 < 0 or box.y0 < 0.4:  # too wide or too tall for the panel: go above it, or beside it
        corner = "lower right" if box.x0 < 0 else "upper left"
        add_legend(ax, loc=corner, bbox_to_anchor=(1, 1), fontsize="x-small", labelspacing=0.25)
        return
    to_shares = ax.transData + ax.transAxes.inverted()
    highest = 0.0
    for line in ax.lines:
        if line.get_transform() is ax.transData:
            x, y = to_shares.transform(line.get_xydata()).T
            reaches = np.append(x[1:], x[-1:]) > box.x0 - _CLEARANCE  # the stretch to the next point does
            highest = np.nanmax(y[reaches], initial=highest)
    if (top := highest / (box.y0 - _CLEARANCE)) > 1:
        ax.update_datalim([to_shares.inverted().transform((0.5, top))])
        ax.autoscale_view(scalex=False)


def _legend_box(ax: Any) -> Any:
    """Where the legend lies once the figure is laid out, in shares of the axes."""
    ax.get_legend().set_in_layout(False)
    ax.figure.canvas.figure.draw_without_rendering()  # ax.figure may be a subfigure
    return ax.get_legend().get_window_extent().transformed(ax.transAxes.inverted())


def count_along_x(ax: Axes, label: str) -> None:
    """Dress the axes for a curve over whole numbers."""
    from matplotlib.ticker import MaxNLocator

    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.set_xlabel(label)
    ax.grid(axis="y", color=FAINT, alpha=0.25)
