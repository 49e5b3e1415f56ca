"""A whole layer of neurons as one matrix product, on a whole batch of examples at once."""

import math
from typing import Any

import numpy as np

from ...engine import Tensor
from ...engine.support.convert import Array, whole_number
from ...engine.tensor import make
from ...errors import ShapeError
from ...rules.products import affine
from ...watching.calls import Description
from ..about import About
from ..activations import as_activation
from .lazy import LazyLayer


class Dense(LazyLayer):
    """activation(x @ weightᵀ + bias). Row i of `weight` holds the weights of neuron i."""

    weight: Any  # a Tensor of shape (units, input_dim)
    bias: Any  # a Tensor of shape (units,)

    _WEIGHTS = ("weight", "bias")
    _NOT_STATE = ("units", "input_dim")

    def __init__(
        self, units: int, activation: Any = "linear", input_dim: int | None = None, dtype: Any = np.float32
    ) -> None:
        super().__init__(input_dim, dtype)
        self.units = whole_number(units, "A Dense layer's units")
        self.activation = as_activation(activation)
        self.activation.check_width(self.units)

    def forward(self, x: Any) -> Any:
        x = self._take(x)
        source, rows = (x, x.current()) if isinstance(x, Tensor) else (None, x)
        if rows.shape[-1:] != (self.input_dim,):
            self._meet(rows.shape)
        weight, bias = self.weight, self.bias
        sums = make(affine, (source, weight, bias), (rows, weight.current(), bias.current()))
        return self.activation.function(sums)

    def _meet(self, shape: tuple[int, ...]) -> None:
        """The first input tells the layer its number of inputs. After that, each must have as many."""
        if self.input_dim is not None or not shape:
            raise ShapeError(
                f"The layer of {self.units} {self.activation.name} neuron(s) needs "
                f"{self.input_dim or 'a row of'} numbers for each example, along the last axis, "
                f"but got shape {shape}."
            )
        self.input_dim = whole_number(shape[-1], "The number of inputs")

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        return (self.units, inputs) if name == "weight" else (self.units,)

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        if name == "bias":
            return np.zeros(shape)
        # ReLU silences half of its sums, so it needs more variance (He) than the others do (Glorot).
        halves = self.activation.name in ("relu", "leaky_relu", "softplus")
        limit = math.sqrt(6 / (shape[1] if halves else sum(shape)))
        return self.rng.uniform(-limit, limit, shape)

    def _about(self) -> About:
        return About(self.input_dim, self.units, self.activation, None, self.activation.is_built_in)

    def _settings(self) -> dict[str, Any]:
        sizes = {"inputs": self.input_dim, "units": self.units}
        return {**sizes, "dtype": self.dtype.name, "activation": self.activation}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> "Dense":
        return cls(input_dim=settings.pop("inputs"), **settings)

    def _describe(self) -> Description:
        return Description("layer", type(self).__name__, self.activation.caption)

    def __repr__(self) -> str:
        known = "" if self.input_dim is None else f", input_dim={self.input_dim}"
        return f"{type(self).__name__}({self.units}, {self.activation.name!r}{known})"
