"""What is inside a layer: its activation and its weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..engine import Tensor
from ..engine.transforms import jvp
from ..errors import ArgumentError, ShapeError
from ..nn.activations import as_activation
from ..nn.layers.lazy import LazyLayer
from ..nn.parts import has_parameters, is_own_leaf, own_parts
from .inputs import numbers
from .style import COLORS, FAINT, add_legend, as_label, new_axes, panels_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Function = str | Callable[[Any], Any]


def activation(function: Function, ax: Axes | None = None, span: float = 5) -> Axes:
    """An activation, by name or as a function, from −span to span, with the slope that the engine finds."""
    chosen = as_activation(function)
    if not 0 < span < math.inf:
        raise ArgumentError(f"span is how far to draw on each side of 0, and must be above 0, but is {span}.")
    x = np.linspace(-span, span, 800)  # an even count steps over 0, where the kinks are
    title = as_label(chosen.name)
    if chosen.name == "softmax":  # alone, any score would get all the probability
        title = "softmax, against a score of 0"
        y, slope = (
            part[:, 0] for part in jvp(chosen.function, np.outer(x, [1, 0]), np.tile([1.0, 0.0], (len(x), 1)))
        )
    else:
        try:
            y, slope = jvp(chosen.function, x, np.ones_like(x))
        except ValueError:  # it branches on its input, as a function written for one Value may
            y, slope = np.transpose([jvp(chosen.function, at, 1.0) for at in x.tolist()])

    ax = ax or new_axes(4.8, 3.6)
    ax.axhline(0, color=FAINT, lw=0.8)
    ax.axvline(0, color=FAINT, lw=0.8)
    ax.plot(x, _broken_at_jumps(y), color=COLORS[0], lw=2.6, label="value")
    ax.plot(x, _broken_at_jumps(slope), color=COLORS[1], lw=2, ls="--", label="slope")
    ax.set(xlabel="input", xlim=(-span, span))
    ax.set_title(title, parse_math=False)
    add_legend(ax, loc="upper right" if y[0] > y[-1] else "upper left")
    return ax


def _broken_at_jumps(curve: NDArray[Any]) -> NDArray[Any]:
    """Leave a gap where a curve jumps, since a line across would claim values that it never takes."""
    rise = np.abs(np.diff(curve, prepend=curve[0]))
    jumps = rise > 1e-9 + 50 * (np.roll(rise, 1) + np.roll(rise, -1))
    return np.where(jumps, np.nan, curve)


def activations(
    functions: Sequence[Function] = ("step", "sigmoid", "tanh", "relu"),
    ax: Sequence[Axes] | None = None,
    span: float = 5,
) -> NDArray[Any]:
    """Several activations side by side. It takes and returns one axes for each."""
    functions = [functions] if isinstance(functions, str) or callable(functions) else list(functions)
    if not functions:
        raise ArgumentError('activations needs at least one activation to draw, as in ["relu"].')
    panels = panels_for(len(functions), ax, 2.9, 3)
    for function, panel in zip(functions, panels):
        activation(function, panel, span)
    for panel in panels[1:]:
        panel.get_legend().remove()
    return panels


def weights_by_layer(model: Any, field: str) -> list[NDArray[Any]]:
    """The "data" or "grad" of each layer's weights, a row for each unit. Layers with none are left out."""
    if hasattr(model, "layers"):
        return [weights for layer in model.layers for weights in weights_by_layer(layer, field)]
    if not hasattr(model, "parameters") or not (parameters := model.parameters()):
        return []
    if isinstance(getattr(model, "weight", None), Tensor):
        rows = getattr(model.weight, field)
    elif isinstance(model, LazyLayer):
        slots = model._slots().items()
        rows = np.concatenate([np.ravel(getattr(x, field)) for name, x in slots if "weight" in name])
    elif hasattr(model, "neurons") or isinstance(getattr(model, "w", None), list):
        rows = [[getattr(w, field) for w in neuron.w] for neuron in getattr(model, "neurons", [model])]
    elif inner := list(filter(has_parameters, kept := own_parts(model))):
        own = [np.ravel(getattr(part, field)) for part in kept if is_own_leaf(part)]
        layers = [weights for layer in inner for weights in weights_by_layer(layer, field)]
        return [*layers, np.concatenate(own)] if own else layers
    else:  # a user's own layer, whose weights we cannot tell from its biases
        rows = np.concatenate([np.ravel(getattr(parameter, field)) for parameter in parameters])
    return [numbers(rows, "A layer's weights")]


def weight_images(weights: Any, ax: Axes | None = None, shape: tuple[int, int] | None = None) -> Axes:
    """Each unit's weights, laid out like the image that it looks at: light excites it, dark inhibits it.

    `weights` is a layer, a model (for its first layer) or an array with a row for each unit. Filters with
    several channels get a row of images each, with one for each channel.
    """
    if hasattr(weights, "parameters"):
        weights = next(iter(weights_by_layer(weights, "data")), [])
    weights = numbers(weights, "The weights")
    filters, channels = weights.shape[:2] if weights.ndim == 4 else (0, 1)
    images = _as_images(
        weights.reshape(filters * channels, *weights.shape[2:]) if filters else weights, shape
    )
    count, height, width = images.shape
    gap = max(1, width // 10)
    columns = min(count, math.ceil(math.sqrt(1.5 * count * (height + gap) / (width + gap))))
    columns = next((n for n in (columns, columns - 1, columns + 1) if n and count % n == 0), columns)
    columns = channels if channels > 1 else columns
    rows = math.ceil(count / columns)

    tiles = np.full((rows * columns, height + gap, width + gap), np.nan)
    tiles[:count, :height, :width] = images
    sheet = np.block([list(row) for row in tiles.reshape(rows, columns, *tiles.shape[1:])])[:-gap, :-gap]
    largest = np.abs(images[np.isfinite(images)]).max(initial=0) or 1

    ax = ax or new_axes(7, float(np.clip(5.9 * sheet.shape[0] / sheet.shape[1], 2.2, 7)))
    # This colour map lightens steadily, so the sign can be read in grey too.
    image = ax.imshow(sheet, cmap="cividis", vmin=-largest, vmax=largest, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="weight", shrink=0.8).outline.set_visible(False)
    if channels == 1:
        ax.set_axis_off()
    else:
        ax.set(xlabel="input channel", ylabel="filter", xticks=[], yticks=[], frame_on=False)
    return ax


def _as_images(weights: NDArray[Any], shape: tuple[int, int] | None) -> NDArray[Any]:
    if not weights.size or weights.ndim > 3:
        raise ShapeError(f"The weights must have a row for each unit, but have shape {weights.shape}.")
    if weights.ndim == 3 and shape is None:
        return weights
    inputs = np.atleast_2d(weights)[0].size
    side = math.isqrt(inputs)
    shape = shape or ((side, side) if side * side == inputs else (1, inputs))
    if np.shape(shape) != (2,) or min(shape) < 1 or math.prod(shape) != inputs:
        raise ShapeError(f"Each unit has {inputs} weights, which do not make an image of shape {shape}.")
    return weights.reshape(-1, *shape)
