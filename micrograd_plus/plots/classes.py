"""What a classifier decides, and where it is wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ArgumentError, DataTypeError, LimitError, ShapeError
from ..nn import Module
from ..nn.training.data import columns_of, in_order
from .inputs import class_labels, numbers
from .style import COLORS, INK, add_legend, as_label, new_axes, series_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLASSES = 100

_GRID = 300
_STRIDE = 4
_HATCHES = ("//", "\\\\", "..", "||", "--", "xx", "++", "oo")
_MOST_WITH_COUNTS = 30  # with more classes, the cells are too small to hold a number


def decision_boundary(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """The class that a model gives each point of the plane, under the examples. Its mistakes are ringed.

    `model` has a `classify` method, or is a function from rows of two numbers to their classes.
    """
    from matplotlib import colors, patches

    X = in_order(X, getattr(getattr(model, "fitted_task", None), "columns", None))
    input_names = [name for name in columns_of(X) or () if isinstance(name, str)]
    X, y = numbers(X, "X"), class_labels(y, "y")
    if X.shape != (len(y), 2):
        raise ShapeError(
            f"A boundary needs X of shape ({len(y)}, 2), two inputs for each label, but got {X.shape}."
        )
    if not np.isfinite(X).all():
        raise ArgumentError("X holds a NaN or an infinity, which has no place on a plot.")
    margins = [0.12 * size or 1 for size in np.ptp(X, axis=0)]
    across, up = np.linspace(X.min(axis=0) - margins, X.max(axis=0) + margins, _GRID).T
    decided = _decisions(model, X, y)
    regions = _regions(
        lambda points: _decisions(model, points, y), np.stack(np.meshgrid(across, up), axis=-1)
    )
    wrong, classes = decided != y, _classes(y, np.append(decided, regions))

    ax = ax or new_axes(6.8, 4.6)
    size = float(np.clip(22 / len(y) ** 0.25, 3, 12))  # the more examples, the smaller their markers
    handles: list[Any] = []
    for index, label in enumerate(classes):
        style, hatch = series_style(index, size), _HATCHES[index % len(_HATCHES)]
        tint = colors.to_rgba(style["color"], 0.17)
        inside = (regions == label).astype(float)
        if inside.any():
            ax.contourf(across, up, inside, [0.5, 1.5], colors=[tint], hatches=[hatch]).set(
                edgecolor="white", linewidth=0
            )
        if inside.any() and not inside.all():
            ax.contour(across, up, inside, [0.5], colors=INK, linewidths=1)
        (examples,) = ax.plot(*X[y == label].T, ls="", **style)
        handles.append((patches.Patch(facecolor=tint, hatch=hatch, edgecolor="white"), examples))
    names = [label if isinstance(label, str) else f"class {label}" for label in classes.tolist()]
    if wrong.any():
        handles += ax.plot(*X[wrong].T, "o", mfc="none", mec=INK, markersize=size + 6)
        names.append(f"wrong ({wrong.sum()})")
    ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
    for axis, name in zip((ax.xaxis, ax.yaxis), input_names if len(input_names) == 2 else ["x₁", "x₂"]):
        axis.set_label_text(as_label(name), parse_math=False)
    # Beside the axes, since anywhere inside would hide examples.
    add_legend(ax, handles, names, loc="upper left", bbox_to_anchor=(1, 1), handleheight=1.6)
    return ax


def _regions(decide: Callable[[NDArray[Any]], NDArray[Any]], grid: NDArray[Any]) -> NDArray[Any]:
    """The class of each grid point. Scalar models are slow, so ask coarsely, then only along the borders."""
    asked = np.zeros((_GRID, _GRID), bool)
    asked[::_STRIDE, ::_STRIDE] = True
    regions = decide(grid[asked]).reshape(_GRID // _STRIDE, -1).repeat(_STRIDE, 0).repeat(_STRIDE, 1)
    while True:
        padded = np.pad(regions, 1, "edge")
        neighbours = (padded[i : i + _GRID, j : j + _GRID] for i in range(3) for j in range(3))
        in_doubt = np.any([regions != neighbour for neighbour in neighbours], axis=0) & ~asked
        if not in_doubt.any():
            return regions
        answers = decide(grid[in_doubt])
        regions = regions.astype(np.result_type(regions, answers))  # a longer name may have turned up
        regions[in_doubt] = answers
        asked |= in_doubt


def _decisions(model: Any, points: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    classify = getattr(model, "classify", model)
    if not callable(classify):
        raise DataTypeError(f"The model must have a classify method or be a function, but is {model!r:.60}.")
    if isinstance(model, Module):
        classify = partial(_classify, model, y)
    decided = class_labels(classify(points), "The model's answer")
    if len(decided) != len(points):
        raise ShapeError(
            f"The model must give one class a row, but gave {len(decided)} for {len(points)} rows."
        )
    # A function, or a model that fit has not trained, was never told whether "no" is written 0 or −1.
    for no in 0, -1:
        if set(y.tolist()) == {no, 1} and set(np.unique(decided).tolist()) <= {-1 - no, 1}:
            return np.where(decided == 1, 1, no)
    return decided


def _classify(model: Module, y: NDArray[Any], points: NDArray[Any]) -> Any:
    """Labels of −1 and 1 tell a model from a user's own loop where to cut its one output."""
    is_signed = set(y.tolist()) == {-1, 1} and np.size(model.predict(points[:1])) == 1
    try:
        return model.classify(points, labels=(-1, 1) if is_signed else None)
    except ArgumentError as error:
        error.add_note("To plot it, pass a function: lambda X: model.classify(X, threshold=0.5).")
        raise


def _classes(true: NDArray[Any], predicted: NDArray[Any]) -> NDArray[Any]:
    if (true.dtype.kind in "iu") != (predicted.dtype.kind in "iu"):
        raise DataTypeError("The true and the predicted classes must both be numbers, or both be names.")
    classes = np.union1d(true, predicted)
    if len(classes) > MAX_CLASSES:
        raise LimitError(f"There are {len(classes)} classes, and a plot can show {MAX_CLASSES} at most.")
    return classes


def confusion_matrix(
    y_true: Any, y_predicted: Any, ax: Axes | None = None, names: Sequence[object] | None = None
) -> Axes:
    """How often each class was taken for each other. `names[k]` is the name of class number k."""
    from matplotlib import colors, patches

    true, predicted = class_labels(y_true, "y_true"), class_labels(y_predicted, "y_predicted")
    if len(true) != len(predicted):
        raise ShapeError(f"There are {len(true)} true classes but {len(predicted)} predicted ones.")
    classes = _classes(true, predicted)
    shown = list(map(as_label, classes if names is None else _names_of(classes, list(names))))
    size = len(classes)
    counts = np.zeros((size, size), int)
    np.add.at(counts, (np.searchsorted(classes, true), np.searchsorted(classes, predicted)), 1)

    # Mistakes have a colour scale of their own, or a good model's would all be white.
    right = np.eye(size, dtype=bool)
    strength = (
        0.5 * counts / np.maximum(1, np.where(right, counts[right].max(), counts[~right].max(initial=0)))
    )
    ink = np.where(right[..., None], colors.to_rgb(COLORS[0]), colors.to_rgb(COLORS[1]))
    side = float(np.clip(2.2 + 0.38 * size, 3.8, 14))
    ax = ax or new_axes(side, side + 0.2)
    ax.imshow(1 - strength[..., None] * (1 - ink), interpolation="nearest")
    for k in range(size):
        ax.add_patch(patches.Rectangle((k - 0.5, k - 0.5), 1, 1, fill=False, ec=INK, lw=0.8, clip_on=False))
    for row, column in np.argwhere(counts) if size <= _MOST_WITH_COUNTS else ():
        weight = "bold" if row == column else "normal"
        ax.text(
            column, row, str(counts[row, column]), ha="center", va="center", color=INK, size=9, weight=weight
        )

    ax.set_xticks(range(size), shown, parse_math=False)
    if size * max(map(len, shown)) > 30:
        for label in ax.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(size), shown, parse_math=False)
    ax.tick_params(length=0)
    ax.set(xlabel="predicted class", ylabel="true class", title=f"{counts.trace():,} of {len(true):,} right")
    return ax


def _names_of(classes: NDArray[Any], names: list[object]) -> list[object]:
    if classes.dtype.kind in "iu" and classes.min() >= 0 and classes.max() < len(names):
        return [names[k] for k in classes]
    if len(names) != len(classes):
        raise ShapeError(f"There are {len(names)} names, which do not fit the classes {classes.tolist()}.")
    return names
