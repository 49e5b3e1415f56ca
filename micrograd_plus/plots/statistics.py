"""What each layer did during a recorded run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..monitoring import Run
from .style import COLORS, add_legend, count_along_x, panels_for, series_style
from .training import drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LAYERS = len(COLORS)


def layer_statistics(history: Any, ax: Sequence[Axes] | None = None) -> NDArray[Any]:
    """Each layer's activations, gradients, dead or saturated share, and updates, step by step.

    `history` is from `fit(record=True)` or `nn.History(model, X, y)`. This takes and returns four axes.
    """
    run = Run(history)
    panels = panels_for(4, ax, 3.3, 3.4)
    steps = [moment.step for moment in run.moments]
    activations, gradients = run.series("activations"), run.series("gradients")
    plotted = [
        ("activations (middle 90%)", activations[..., 1], activations, "linear"),
        ("gradient (root mean square)", run.series("gradient"), gradients, "log"),
        ("share dead or saturated", np.fmax(run.series("dead"), run.series("saturated")), None, "linear"),
        ("update ÷ weights", run.series("update"), None, "log"),
    ]
    # Of a deep network, some layers evenly apart.
    shown = np.linspace(0, len(run.layers) - 1, min(len(run.layers), _MOST_LAYERS)).round().astype(int)
    for panel, (title, lines, bands, scale) in zip(panels, plotted):
        lines = drawable(np.where(lines > 0, lines, np.nan) if scale == "log" else lines)
        for index, at in enumerate(shown):
            style = series_style(index, 5)
            panel.plot(
                steps, lines[:, at], lw=1.8, markevery=(index % 3, 8), label=run.layers[at].name, **style
            )
        if np.isfinite(lines).any():
            panel.set_yscale(scale)
        if scale == "log":  # a band may reach 0, and must not take the axis with it
            panel.set_ylim(panel.get_ylim())
        for index, at in enumerate(shown if bands is not None else ()):
            low, _, high = drawable(bands[:, at]).T  # type: ignore[index]
            panel.fill_between(steps, low, high, color=COLORS[index], alpha=0.12, lw=0)
        panel.set_title(title, fontsize="medium")
        count_along_x(panel, "step")
        panel.locator_params("x", nbins=4)
    panels[2].set_ylim(-0.04, 1.04)
    add_legend(panels[3], loc="upper left", bbox_to_anchor=(1, 1))
    return panels
