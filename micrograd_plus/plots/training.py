"""How training went: the loss over time, and how much gradient reaches each layer."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ArgumentError
from .inputs import named, series
from .layers import weights_by_layer
from .style import FAINT, add_clear_legend, add_legend, count_along_x, new_axes, series_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOG_SPAN = 100  # past this ratio of highest loss to lowest, a linear axis hides the end of the run
_LARGEST_SHOWN = 1e100  # a diverging run goes on to numbers that overflow matplotlib's axes


def loss_curves(history: Any, ax: Axes | None = None) -> Axes:
    """The loss by epoch, from a History or a list of losses. A dict or a list of those compares runs."""
    given = named(history)
    runs = {name: _losses(run) for name, run in given.items()}
    units = {getattr(run, "unit", "epoch") for run in given.values()}
    unit = "step" if units == {"step"} else "epoch"
    ax = ax or new_axes()
    first = len({line.get_color() for line in ax.lines if line.get_marker() != "None"})
    for index, (name, (training, validation)) in enumerate(runs.items(), first):
        style = series_style(index)
        if validation is None:
            _curve(ax, training, name, style)
            continue
        twin = style if name else series_style(index + 1)
        hollow = {
            "ls": "--",
            "markerfacecolor": "white",
            "markeredgecolor": twin["color"],
            "markeredgewidth": 1.3,
        }
        prefix = f"{name}, " if name else ""
        _curve(ax, training, f"{prefix}training", style)
        entries = np.array(getattr(given[name], "val_entries", None) or range(len(validation)))
        _curve(ax, validation, f"{prefix}validation", twin | hollow, entries)
        if not name and not np.isnan(validation).all():
            best = int(entries[np.nanargmin(validation)]) + 1
            ax.axvline(best, color=FAINT, ls=":", label=f"lowest validation loss ({unit} {best})")

    shown = np.concatenate([[], *(curve for run in runs.values() for curve in run if curve is not None)])
    shown = shown[~np.isnan(shown)]
    if shown.size and 0 < shown.min() < shown.max() / _LOG_SPAN:
        ax.set_yscale("log")
    ax.set_ylabel("loss")
    count_along_x(ax, unit)
    add_clear_legend(ax)
    return ax


def drawable(values: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.abs(values) <= _LARGEST_SHOWN, values, np.nan)


def _losses(run: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
    training, validation = getattr(run, "loss", run), getattr(run, "val_loss", ())
    return (
        drawable(series(training, "A run's losses")),
        drawable(series(validation, "A run's losses")) if len(validation) else None,
    )


def _curve(ax: Axes, values: NDArray[Any], name: str, style: dict[str, Any], entries: Any = None) -> None:
    across = 1 + (np.arange(len(values)) if entries is None else entries)
    ax.plot(across, values, lw=2, markevery=math.ceil(len(values) / 12), label=name or None, **style)


def gradient_sizes(model: Any, ax: Axes | None = None) -> Axes:
    """The root mean square of each layer's weight gradients, as they are after `backward()`.

    In place of a model, give a list of sizes. A dict or a list of either compares them.
    """
    runs = {name: _sizes(run) for name, run in named(model).items()}
    if not any(sizes.any() for sizes in runs.values()):
        raise ArgumentError("Every gradient is 0. Compute a loss and call loss.backward() before plotting.")
    ax = ax or new_axes()
    for index, (name, sizes) in enumerate(runs.items()):
        style, layers = series_style(index), np.arange(1, len(sizes) + 1)
        ax.plot(layers, np.where(sizes > 0, sizes, np.nan), lw=2, label=name or None, **style)
        for layer in layers[sizes == 0]:  # a log axis has no place for 0
            place = ax.get_xaxis_transform()
            ax.text(
                layer,
                0.02 + 0.05 * index,
                "0",
                color=style["color"],
                ha="center",
                weight="bold",
                transform=place,
            )
    ax.set(yscale="log", ylabel="size of the gradient", xlim=(0.5, max(map(len, runs.values())) + 0.5))
    low, high = ax.get_ylim()
    if high < 10 * low:  # or sizes that are nearly equal would look like a cliff
        ax.update_datalim([(1, low / 3), (1, high * 3)])
        ax.autoscale_view(scalex=False)
    count_along_x(ax, "layer (1 is next to the input)")
    add_legend(ax)
    return ax


def _sizes(run: Any) -> NDArray[Any]:
    if hasattr(run, "parameters"):
        # hypot adds up squares with no underflow, and vanishing gradients are what this plot is for.
        run = [np.hypot.reduce(g.ravel()) / math.sqrt(g.size) for g in weights_by_layer(run, "grad")]
    return np.abs(series(run, "The gradient sizes"))
