"""Layers in a row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from reprlib import recursive_repr
from typing import Any

from ...engine.support.convert import whole_number
from ...errors import ArgumentError, DataTypeError, ShapeError
from ...watching.calls import Description
from ..about import About, about, computes_as_built_in, first_shaping, in_a_row
from ..module import Module
from ..randomness import seed_layers
from ..training.data import matching_columns
from .lazy import LazyLayer


class Sequential(Module):
    """Layers in a row, each fed by the one before. `seed` fixes their starting weights and their dropout."""

    _NOT_STATE = ("seed",)

    def __init__(
        self, layers: Iterable[Callable[..., Any]] = (), seed: int | None = None, *more: Any
    ) -> None:
        if not isinstance(layers, Iterable) or callable(seed) or more:
            raise ArgumentError("Sequential takes its layers in one list: Sequential([Dense(4), Dense(1)]).")
        self.seed = None if seed is None else whole_number(seed, "seed", least=0)
        self.layers: list[Any] = []
        for layer in layers:
            self.add(layer)

    def add(self, layer: Callable[..., Any]) -> Sequential:
        """Put a layer at the end: a module, or any function of one argument."""
        if not callable(layer) or isinstance(layer, type):
            raise DataTypeError(f"A layer is a module, such as Dense(4), or a function, but got {layer!r}.")
        last = first_shaping(each for part in reversed(self.layers) for each in reversed(in_a_row(part)))
        if isinstance(last, LazyLayer) and computes_as_built_in(last) and about(last).outputs:
            _tell_inputs(in_a_row(layer), last)
        self.layers.append(layer)
        if self.seed is not None and isinstance(layer, Module):
            seed_layers(layer.modules(), [self.seed, len(self.layers)])
        return self

    @matching_columns
    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def _about(self) -> About:
        return About(layers=self.layers)

    def _settings(self) -> dict[str, Any]:
        return {"layers": self.layers}

    def _describe(self) -> Description:
        return Description("model", type(self).__name__)

    def __getitem__(self, position: int | slice) -> Any:
        chosen = self.layers[position]
        return Sequential(chosen) if isinstance(position, slice) else chosen

    def __iter__(self) -> Iterator[Any]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layers!r})"


def _tell_inputs(layers: list[Any], last: LazyLayer) -> None:
    """Pass on how many outputs `last` has, so that the next layers have their weights before any call."""
    count = about(last).outputs
    for layer in layers:
        said = about(layer)
        if isinstance(layer, LazyLayer) and computes_as_built_in(layer) and layer._TAKES_ROWS:
            if layer.input_dim not in (None, count):
                raise ShapeError(f"{layer!r} cannot follow {last!r}, which has {count} outputs.")
            layer._set_inputs(count)
        if not said.keeps_shape:
            return
