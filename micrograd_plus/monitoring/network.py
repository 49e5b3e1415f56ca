"""The network at each moment: a column of units for each layer, and pictures of the weights that need one."""

import math
from typing import Any

import numpy as np

from ..engine.support.convert import Array
from .behaviour import image_shape, input_names, stacked
from .layers import Layer
from .run import MOST_UNITS, Run

STRONGEST = 31  # of the shades of a cell, either side of 0

_MOST_COLUMNS = 12
_MOST_IMAGES, _MOST_ROWS = 32, 32
_TILE_CELLS, _PICTURE_CELLS = 0.9e6, 3e6  # in all moments together


def network(run: Run) -> dict[str, Any]:
    weights = np.array([moment.snapshot.weights for moment in run.moments])
    layers = [layer for layer in run.layers if layer.outputs]
    shape = image_shape(run.X)
    first = layers[0].links if layers and shape else None
    images = None if first is None or shape is None else first.reshape(-1, *shape)

    is_drawn = bool(layers) and (bool(run.axes) or all(layer.links is not None for layer in layers))
    drawn = layers[:_MOST_COLUMNS] if is_drawn else []
    columns = [_column(run, layer, weights) for layer in drawn]
    if columns and images is not None:
        columns[0] |= {"links": None, "tiles": _shades(_picked(weights, images[:MOST_UNITS]), 2)}
        if images.ndim == 4:
            columns[0]["tiles"] = None
    elif columns and run.X is not None:
        count = run.X[0].size
        columns.insert(0, {"name": "Input", "count": count, "labels": input_names(run, count)[:MOST_UNITS]})
    cells = sum(column["tiles"].size for column in columns if column.get("tiles") is not None)
    if len(run.axes) == 2 and (stride := math.ceil(math.sqrt(cells / _TILE_CELLS))) > 1:
        for column in columns:
            if column.get("tiles") is not None:
                column["tiles"] = column["tiles"][..., stride // 2 :: stride, stride // 2 :: stride]

    pictured = [layer for layer in run.layers if layer not in drawn or layer.links is None]
    pictures = [] if images is None else [_picture(layers[0], images[:_MOST_IMAGES], weights, len(images))]
    room = _PICTURE_CELLS - sum(each["shades"].size for each in pictures)
    for layer in pictured:
        if (images is None or layer is not layers[0]) and room > 0:
            pictures.append(_picture(layer, _corner(layer.weights), weights))
            room -= 4 * pictures[-1]["shades"].size  # these compress badly, and say less
    return {
        "columns": columns,
        "tiles": "images" if images is not None else ("", "curves", "maps")[len(run.axes)],
        "mostUnits": MOST_UNITS,
        "pictures": pictures,
        "hidden": len(layers) - len(drawn) if drawn else 0,
    }


def caption(layer: Layer) -> str:
    return ", ".join(filter(None, [layer.kind, layer.activation]))


def _column(run: Run, layer: Layer, weights: Array) -> dict[str, Any]:
    at = run.layers.index(layer)
    tiles, idleness = (
        [getattr(moment, name)[at] for moment in run.moments] for name in ("tiles", "idleness")
    )
    links = None if layer.links is None else _picked(weights, layer.links[:MOST_UNITS, :MOST_UNITS])
    count = len(layer.outputs) if len(layer.outputs) > 1 else np.shape(layer.outputs[0].result)[-1:] or (1,)
    count = len(layer.links) if layer.links is not None else int(np.ravel(count)[0])
    maps = stacked(tiles) if any(each is not None for each in tiles) else None
    largest = 1 if layer.activation in ("tanh", "sigmoid", "softmax", "step") else None
    return {
        "name": layer.name,
        "caption": layer.activation,
        "count": count,
        "links": links,
        # One scale for the whole run, so that growing weights are seen to grow.
        "scale": None if links is None else float(np.median(np.nan_to_num(np.abs(links)).max((1, 2)))) or 1,
        "biases": None if layer.biases is None else _picked(weights, layer.biases[:MOST_UNITS]),
        "tiles": None if maps is None else _shades(maps, maps.ndim - 2, largest),
        "idle": (stacked(idleness)[:, :MOST_UNITS] == 1).astype(np.int8)
        if any(each is not None for each in idleness)
        else None,
    }


def _picture(layer: Layer, places: Array, weights: Array, units: int = 0) -> dict[str, Any]:
    """With `units`, each of them is one image."""
    numbers = _picked(weights, places)
    whole = (units, *places.shape[1:]) if units else layer.weights.shape
    return {
        "name": layer.name,
        "caption": caption(layer),
        "areImages": bool(units),
        "whole": whole,
        "largest": np.abs(numbers).reshape(len(numbers), -1).max(1),
        "shades": _shades(numbers, places.ndim),
    }


def _corner(places: Array) -> Array:
    places = np.atleast_1d(places)
    most = {1: (_MOST_ROWS**2,), 2: (_MOST_ROWS,) * 2}.get(places.ndim, (MOST_UNITS, 8, 11, 11))
    return places[tuple(slice(size) for size in most[: places.ndim])]


def _picked(weights: Array, places: Array) -> Array:
    return np.where(places < 0, np.nan, weights[:, places])


def _shades(numbers: Array, axes: int, largest: Any = None) -> Array:
    """Whole numbers, as shares of the largest along the last `axes` axes."""
    with np.errstate(all="ignore"):
        sizes = np.abs(np.nan_to_num(numbers))
        largest = largest or sizes.max(tuple(range(-axes, 0)), keepdims=True)
        return np.rint(np.nan_to_num(numbers / largest).clip(-1, 1) * STRONGEST).astype(np.int8)  # type: ignore[no-any-return]
