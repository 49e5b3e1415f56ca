"""Networks of arrays: a whole layer is one matrix product, on a whole batch of examples at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.convert import Array, as_array, as_number, holds_nodes, whole_number
from ..engine.tensor import as_tensor, leaf_of, make
from ..errors import ArgumentError, DataTypeError, ShapeError
from ..rules.products import affine
from ..watching.calls import Description
from .activations import as_activation
from .modes import is_training, stands_for_plain_data
from .module import Module, NotBuiltError, behaves_as
from .randomness import Random, sow


class Dense(Module, Random):
    """activation(x @ weightᵀ + bias). Row i of `weight` holds the weights of neuron i.

    The weights are drawn when first needed, so that the layer can learn its number of inputs from the layer
    before it or from the data, and its seed from its model.
    """

    weight: Any  # a Tensor of shape (units, input_dim)
    bias: Any  # a Tensor of shape (units,)

    def __init__(
        self, units: int, activation: Any = "linear", input_dim: int | None = None, dtype: Any = np.float32
    ) -> None:
        super().__init__()
        self.units = whole_number(units, "A Dense layer's units")
        self.activation = as_activation(activation)
        self.activation.check_width(self.units)
        self.input_dim = None if input_dim is None else whole_number(input_dim, "input_dim")
        self.dtype = np.dtype(dtype)
        if self.dtype.kind != "f":
            raise DataTypeError(f"A Dense layer holds floats, such as float32 or float64, not {self.dtype}.")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in ("weight", "bias"):
                self.build()
            return object.__getattribute__(self, name)

    def build(self) -> None:
        if "weight" not in vars(self):
            if self.input_dim is None:
                raise NotBuiltError(
                    f"{self!r} has no weights yet, since it does not know how many inputs it has. "
                    "Give it input_dim=..., or call the model on some data first."
                )
            # ReLU silences half of its sums, so it needs more variance (He) than the others do (Glorot).
            halves = self.activation.name in ("relu", "leaky_relu", "softplus")
            limit = math.sqrt(6 / (self.input_dim if halves else self.input_dim + self.units))
            self.weight = self.rng.uniform(-limit, limit, (self.units, self.input_dim))
        if "bias" not in vars(self):
            self.bias = np.zeros(self.units)

    def parameters(self) -> list[Any]:
        self.build()
        is_plain = type(self) is Dense and self.activation.is_built_in  # a user's activation may learn too
        return [self.weight, self.bias] if is_plain else super().parameters()

    def __setattr__(self, name: str, content: Any) -> None:
        """`layer.weight = numbers` sets that parameter's data, and `= tensor` puts a Tensor in its place."""
        super().__setattr__(name, self._as_part(name, content) if name in ("weight", "bias") else content)

    def _as_part(self, name: str, content: Any) -> Any:
        held = vars(self).get(name)
        if isinstance(content, Tensor) and _is_rescaling(content, held):
            content = content.current()
        is_numbers = not isinstance(content, Tensor)
        if is_numbers:
            content = as_array(content, f"A layer's {name}").astype(self.dtype)

        inputs = self.input_dim or content.size // self.units
        shape = (self.units, inputs) if name == "weight" else (self.units,)
        if content.shape != shape:
            raise ShapeError(f"The {name} of {self!r} must have shape {shape}, but got {content.shape}.")
        if name == "weight":
            self.input_dim = inputs

        if is_numbers and held is not None and held.operation is None:  # an optimiser may hold this Tensor
            held.data, held.grad = content, 0
            content = held
        elif is_numbers:
            content = leaf_of(content)
        content.is_parameter = content.operation is None
        return content

    def accept(self, shape: tuple[int, ...]) -> None:
        """Check the shape of an input. The first one tells the layer its number of inputs."""
        if self.input_dim is None and shape:
            self.input_dim = whole_number(shape[-1], "The number of inputs")
        if shape[-1:] != (self.input_dim,):
            raise ShapeError(
                f"The layer of {self.units} {self.activation.name} neuron(s) needs "
                f"{self.input_dim or 'a row of'} numbers for each example, along the last axis, "
                f"but got shape {shape}."
            )

    def forward(self, x: Any) -> Any:
        source = x if isinstance(x, Tensor) else as_tensor(x) if holds_nodes(x) else None
        if source is not None and stands_for_plain_data(x):
            source = source if source.dtype == self.dtype else source.astype(self.dtype)
        if source is None:
            rows = (
                x if type(x) is np.ndarray and x.dtype.kind == "f" else as_array(x, "A Dense layer's input")
            )
            rows = rows.astype(self.dtype)  # a copy, since the caller may edit theirs
        else:
            rows = source.current()
        self.accept(rows.shape)
        weight, bias = self.weight, self.bias
        sums = make(affine, (source, weight, bias), (rows, weight.current(), bias.current()))
        return self.activation.function(sums)

    def _describe(self, inputs: tuple[Any, ...]) -> Description:
        return Description("layer", type(self).__name__, self.activation.caption)

    def __repr__(self) -> str:
        known = "" if self.input_dim is None else f", input_dim={self.input_dim}"
        return f"{type(self).__name__}({self.units}, {self.activation.name!r}{known})"


def _is_rescaling(content: Tensor, held: Any) -> bool:
    """As in `layer.weight *= 0.1`, where the result would otherwise take the parameter's place."""
    sources = [source for source in content.inputs if source is not None]
    return len(sources) == 1 and sources[0] is held and content.shape == sources[0].result.shape


class Dropout(Module, Random):
    """In training, silences a share `rate` of its inputs at random, and scales the rest up to make up."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = as_number(rate, "Dropout's rate")
        if not 0 <= self.rate < 1:
            raise ArgumentError(f"Dropout's rate must be at least 0 and below 1, but got {rate!r}.")

    def mask(self, shape: tuple[int, ...], dtype: Any) -> Array:
        kept = self.rng.random(shape, np.float32) >= self.rate
        return np.multiply(kept, 1 / (1 - self.rate), dtype=dtype)

    def forward(self, x: Any) -> Any:
        if not self.rate or not is_training():
            return x
        if isinstance(x, Value):
            return x * self.mask((1,), float).item()
        if not isinstance(x, Node) and holds_nodes(x):
            return [self.forward(entry) for entry in x]
        x = x if isinstance(x, Tensor) else as_array(x, "Dropout's input")
        return x * self.mask(x.shape, x.dtype)

    def __repr__(self) -> str:
        return f"Dropout({self.rate})"


class Sequential(Module):
    """Layers in a row, each fed by the one before. `seed` fixes their starting weights and their dropout."""

    def __init__(self, layers: Iterable[Callable[..., Any]] = (), seed: int | None = None) -> None:
        if not isinstance(layers, Iterable) or callable(seed):
            raise ArgumentError("Sequential takes its layers in one list: Sequential([Dense(4), Dense(1)]).")
        self.seed = None if seed is None else whole_number(seed, "seed", least=0)
        self.layers: list[Any] = []
        for layer in layers:
            self.add(layer)

    def add(self, layer: Callable[..., Any]) -> Sequential:
        """Put a layer at the end: a module, or any function of one argument."""
        if not callable(layer) or isinstance(layer, type):
            raise DataTypeError(f"A layer is a module, such as Dense(4), or a function, but got {layer!r}.")
        earlier = (each for part in reversed(self.layers) for each in reversed(in_a_row(part)))
        last = next((each for each in earlier if type(each) is not Dropout), None)
        first = next((each for each in in_a_row(layer) if type(each) is not Dropout), None)
        if last is not None and first is not None and behaves_as(last, Dense) and behaves_as(first, Dense):
            if first.input_dim not in (None, last.units):
                raise ShapeError(f"{first!r} cannot follow {last!r}, which has {last.units} outputs.")
            first.input_dim = last.units
        self.layers.append(layer)
        if self.seed is not None and isinstance(layer, Module):
            sow(layer.modules(), [self.seed, len(self.layers)])
        return self

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def _describe(self, inputs: tuple[Any, ...]) -> Description:
        return Description("model", type(self).__name__)

    def __getitem__(self, position: int | slice) -> Any:
        chosen = self.layers[position]
        return Sequential(chosen) if isinstance(position, slice) else chosen

    def __iter__(self) -> Iterator[Any]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layers!r})"


def in_a_row(model: Any) -> list[Any]:
    """The layers that the input passes through, with any Sequential opened up."""
    return [each for layer in model for each in in_a_row(layer)] if behaves_as(model, Sequential) else [model]
