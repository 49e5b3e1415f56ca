"""A whole layer of neurons as one matrix product, on a whole batch of examples at once."""

from typing import Any

import numpy as np

from ...engine.functions import affine
from ...engine.support.convert import Array, as_flag, whole_number
from ..about import About
from ..activations import as_activation
from .lazy import LazyLayer


class Dense(LazyLayer):
    """activation(x @ weightᵀ + bias). Row i of `weight` holds the weights of neuron i."""

    weight: Any  # a Tensor of shape (units, input_dim)
    bias: Any  # a Tensor of shape (units,), or None

    _WEIGHTS: tuple[str, ...] = ("weight", "bias")
    _NOT_STATE = ("_WEIGHTS",)

    def __init__(
        self,
        units: int,
        activation: Any = "linear",
        input_dim: int | None = None,
        dtype: Any = np.float32,
        bias: bool = True,
    ) -> None:
        super().__init__(input_dim, dtype)
        self.units = whole_number(units, "A Dense layer's units")
        self.activation = as_activation(activation)
        self.activation.check_width(self.units)
        if not as_flag(bias, "A Dense layer's bias"):
            self._WEIGHTS = ("weight",)
            self.bias = None

    def forward(self, x: Any) -> Any:
        sums = affine(self._take(x), self.weight, self.bias)
        return self.activation.function(sums)

    def _misfit(self, shape: tuple[int, ...], axis: int) -> str:
        return (
            f"The layer of {self.units} {self.activation.name} neuron(s) needs "
            f"{self.input_dim or 'a row of'} numbers for each example, along the last axis, "
            f"but got shape {shape}."
        )

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        return (self.units, inputs) if name == "weight" else (self.units,)

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        return np.zeros(shape) if name == "bias" else self._draw_for_neurons(shape, self.activation)

    def _about(self) -> About:
        activation, units = self.activation, self.units
        return About(self.input_dim, units, activation, None, activation.is_built_in, False, False, units)

    def _settings(self) -> dict[str, Any]:
        sizes = {"inputs": self.input_dim, "units": self.units}
        settings = {**sizes, "dtype": self.dtype.name, "activation": self.activation}
        return settings if "bias" in self._WEIGHTS else settings | {"bias": False}

    def __repr__(self) -> str:
        known = "" if self.input_dim is None else f", input_dim={self.input_dim}"
        bias = "" if "bias" in self._WEIGHTS else ", bias=False"
        return f"{type(self).__name__}({self.units}, {self.activation.name!r}{known}{bias})"
