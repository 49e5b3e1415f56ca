"""A model's layers as a table, with their neurons, weights and biases."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .about import Described, NotBuiltError, about, first_shaping
from .parts import is_own_leaf, named_parts, own_parts

_BIAS = re.compile(r"(^|\.)(b|threshold|(\w+_)?bias(_\w+)?)$")


class Row(NamedTuple):
    layer: str
    activation: str = ""
    neurons: int = 0
    weights: int = 0
    biases: int = 0


class Summary(str):
    """The table as text, with its totals. `neurons` counts the inputs too."""

    neurons: int
    weights: int
    biases: int
    parameters: int

    def __repr__(self) -> str:
        return str(self)


def summarize(model: Described) -> Summary:
    layers = list(_layers(model, ()))
    inputs = about(first_shaping(layers)).inputs
    counted: set[Any] = set()
    rows = [Row("Input", neurons=inputs)] if inputs else []
    rows += [_row(layer, counted) for layer in layers]
    total = Row("Total", "", *(sum(row[column] for row in rows) for column in (2, 3, 4)))  # type: ignore[misc]

    cells = [[*map(str.title, Row._fields), "Parameters"]]
    for row in *rows, total:
        counts = (*row[2:], row.weights + row.biases)
        cells.append(
            [_printable(row.layer), _printable(row.activation), *(f"{n:,}" if n else "-" for n in counts)]
        )
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>>>", widths))
        for row in cells
    ]
    rule = "-" * len(lines[0])
    summary = Summary("\n".join([lines[0], rule, *lines[1:-1], rule, lines[-1]]))
    summary.neurons, summary.weights, summary.biases = total[2:]
    summary.parameters = total.weights + total.biases
    return summary


def _layers(model: Any, around: tuple[int, ...]) -> Iterator[Any]:
    """The innermost layers, and after them any module that holds them, for the parameters of its own."""
    if not isinstance(model, Described) or model._about().units or _is_one_layer(model):
        yield model
        return
    own = own_parts(model)
    listed = model._about().layers or [part for part in own if isinstance(part, Described)]
    inside = [part for part in listed if id(part) not in around]
    for part in inside:
        yield from _layers(part, (*around, id(model)))
    if not inside or any(map(is_own_leaf, own)):
        yield model


def _is_one_layer(module: Described) -> bool:
    """True of our own layers, even one that holds another, as Attention does."""
    return hasattr(module, "_written") and not module._is_users


def _row(layer: Any, counted: set[Any]) -> Row:
    """A parameter that layers share is counted at the first."""
    if not isinstance(layer, Described):
        return Row(getattr(layer, "__name__", getattr(layer, "name", type(layer).__name__)))
    said = layer._about()
    shows_settings = _is_one_layer(layer) and not said.units
    name = layer._written("activation", "input_dim") if shows_settings else type(layer).__name__  # type: ignore[attr-defined]
    activation, neurons = (
        getattr(said.activation or getattr(layer, "activation", None), "name", ""),
        said.units or (getattr(layer, "units", 0) if shows_settings else 0),
    )
    try:
        parameters = [each for each in layer.parameters() if each not in counted]
    except NotBuiltError:
        return Row(f"{name} (inputs not yet known)", activation, neurons)
    counted.update(parameters)
    biases = {id(part) for path, part in named_parts(layer).items() if _BIAS.search(path)}
    sizes = [
        [getattr(p, "size", 1) for p in parameters if (id(p) in biases) == is_bias]
        for is_bias in (False, True)
    ]
    return Row(name, activation, neurons, *map(sum, sizes))


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
