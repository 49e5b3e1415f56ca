"""What each layer is doing at one moment."""

from typing import NamedTuple

import numpy as np

from ..engine.support.convert import Array
from ..nn.training.snapshots import Snapshot
from .layers import Layer

PERCENTILES = (5, 50, 95)
_FLAT = {"tanh": (0, 0.97), "sigmoid": (0.5, 0.485)}  # from its middle. Beyond, 6% of the slope is left.
_MOST_SORTED = 20_000  # numbers. The percentiles of more are those of an even selection.
_UNKNOWN = (np.nan,) * len(PERCENTILES)


class Statistics(NamedTuple):
    """NaN stands for what is not known, or does not apply."""

    activations: tuple[float, ...]  # the PERCENTILES
    gradients: tuple[float, ...]  # those of the sizes of its weights' gradients
    gradient: float  # their root mean square
    update: float  # the length of the step that its weights took, over their own length
    dead: float  # the share of its ReLUs that give 0 for every example
    saturated: float  # the share of its outputs that are on the flat ends of a tanh or a sigmoid


def measure(layer: Layer, snapshot: Snapshot, responses: Array | None) -> Statistics:
    places = layer.weights.ravel()
    gradient = None if snapshot.gradient is None else np.abs(snapshot.gradient[places])
    size = _root_mean_square(snapshot.weights[places])
    update = (
        np.nan if snapshot.update is None or not size else _root_mean_square(snapshot.update[places]) / size
    )
    idle = idleness(layer, responses)
    return Statistics(
        _percentiles(responses),
        _percentiles(gradient),
        np.nan if gradient is None else _root_mean_square(gradient),
        update,
        float(np.mean(idle == 1)) if idle is not None and layer.activation == "relu" else np.nan,
        float(idle.mean()) if idle is not None and layer.activation in _FLAT else np.nan,
    )


def idleness(layer: Layer, responses: Array | None) -> Array | None:
    """For each unit, the share of the examples for which it passes next to no gradient back."""
    if responses is None or layer.activation not in ("relu", *_FLAT):
        return None
    if layer.activation == "relu":
        return np.mean(responses == 0, axis=0)  # type: ignore[no-any-return]
    middle, reach = _FLAT[layer.activation]
    return np.mean(np.abs(responses - middle) > reach, axis=0)  # type: ignore[no-any-return]


def _percentiles(numbers: Array | None) -> tuple[float, ...]:
    if numbers is None:
        return _UNKNOWN
    flat = numbers.ravel()
    if flat.size > _MOST_SORTED:  # a stride could meet the same unit in every row
        flat = flat[np.arange(_MOST_SORTED) * 1_000_003 % flat.size]
    return tuple(np.percentile(flat, PERCENTILES).tolist())


def _root_mean_square(numbers: Array) -> float:
    """Scaled first, since the squares of vanishing or exploding numbers do not fit in a float."""
    largest = float(np.abs(numbers).max())
    return largest * float(np.sqrt(np.mean((numbers / largest) ** 2))) if 0 < largest < np.inf else largest
