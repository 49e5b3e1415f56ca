"""Networks of single numbers: every weight is a Value, and every neuron shows in the graph."""

from __future__ import annotations

import random
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from ..engine import Tensor, Value
from ..engine.convert import as_number, whole_number
from ..engine.mode import note_read
from ..engine.node import next_serial
from ..engine.value import make
from ..errors import ArgumentError, DataTypeError, ShapeError, UnsupportedError
from ..rules import OPERATIONS
from ..rules.products import weighted_sum
from ..watching.calls import Description, note_call
from .activations import LINEAR, RELU, SOFTMAX, Activation, as_activation
from .dense import Dense, Sequential
from .module import Module, behaves_as

_data_of = attrgetter("_data")
_activation_of = attrgetter("activation")
_BENDS = {name: OPERATIONS[name] for name in ("relu", "tanh", "sigmoid", "softplus")}  # they take no setting


class Example(tuple[Any, ...]):
    """One example's inputs, checked and taken apart once for all the neurons that read them."""

    nodes: tuple[Value | None, ...]
    numbers: tuple[float, ...]


def as_example(x: Any) -> Example:
    if type(x) is Example:
        return x
    if isinstance(x, (Tensor, np.ndarray)):
        x = x.to_values() if isinstance(x, Tensor) else x.tolist()
    if x is None or isinstance(x, (str, bytes, dict, set)):
        raise DataTypeError(f"A neuron's input must be a list of numbers or Values, but got {x!r}.")
    example = Example(x if isinstance(x, Iterable) else [x])
    if set(map(type, example)) == {Value}:
        example.nodes, example.numbers = tuple(example), tuple(map(_data_of, example))
    else:
        example.nodes = tuple([entry if isinstance(entry, Value) else None for entry in example])
        example.numbers = tuple(map(_number, example))
    return example


def _number(entry: Any) -> float:
    if isinstance(entry, (list, tuple)) or getattr(entry, "shape", ()) != ():
        raise ShapeError(
            "A network of neurons takes one example, a flat list of numbers, but got rows of them. For many "
            "examples, write [model(x) for x in X] or model.predict(X), or use model.to_dense()."
        )
    return entry.current() if isinstance(entry, Value) else as_number(entry, "A neuron's input")


def parameter(number: float) -> Value:
    value = Value(number)
    value.is_parameter = True
    return value


def weigh(weights: list[Value], example: Example, *bias: Value) -> Value:
    """w₁x₁ + w₂x₂ + ... + b, as one node."""
    if len(example) != len(weights):
        raise ShapeError(
            f"This neuron has {len(weights)} weights, so it needs {len(weights)} inputs, "
            f"but got {len(example)}."
        )
    try:
        numbers = tuple([weight._data for weight in weights]) + example.numbers
        numbers += (bias[0]._data,) if bias else ()
    except AttributeError:  # a plain number was put in the place of a parameter
        terms = as_example([*weights, *example, *bias])
        return make(weighted_sum, terms.nodes, terms.numbers)
    return make(weighted_sum, tuple(weights) + example.nodes + bias, numbers)


def _chosen(nonlin: Any, activation: Any) -> Activation:
    if activation is None and not isinstance(nonlin, str) and not callable(nonlin):
        return RELU if nonlin else LINEAR
    return as_activation(nonlin if activation is None else activation)


def _as_dense(neurons: list[Neuron], activation: Activation, dtype: Any) -> Dense:
    note_read(None, "to_dense()")  # the copy is made outside the graph
    dense = Dense(len(neurons), activation, len(neurons[0].w), dtype)
    dense.weight = np.array([_numbers(neuron.w) for neuron in neurons])
    dense.bias = np.array(_numbers([neuron.b for neuron in neurons]))
    return dense


def _numbers(parameters: list[Any]) -> list[float]:
    return [getattr(each, "_data", each) for each in parameters]


class Neuron(Module):
    """activation(w · x + b). Weights start between −1 and 1, drawn by `random`, and the bias at 0."""

    def __init__(self, nin: int, nonlin: Any = True, activation: Any = None) -> None:
        self.activation = _chosen(nonlin, activation)
        if self.activation == SOFTMAX:
            raise ArgumentError("softmax compares several neurons, so it belongs on a Layer of two or more.")
        self.w = [parameter(random.uniform(-1, 1)) for _ in range(whole_number(nin, "A neuron's nin"))]
        self.b = parameter(0.0)

    @property
    def nonlin(self) -> bool:
        return self.activation != LINEAR

    @nonlin.setter
    def nonlin(self, nonlin: Any) -> None:
        self.activation = _chosen(nonlin, None)

    def forward(self, x: Any) -> Any:
        return self.activation.function(weigh(self.w, as_example(x), self.b))

    def __call__(self, x: Any) -> Any:
        # What Module does for any call, cut down because this runs once for every neuron and example.
        since, x = next_serial(), as_example(x)
        output = self.forward(x)
        note_call(Description("neuron", type(self).__name__, self.activation.caption), since, (output,))
        return output

    def parameters(self) -> list[Any]:
        is_plain = type(self) is Neuron and self.activation.is_built_in  # a user's activation may learn too
        return [*self.w, self.b] if is_plain else super().parameters()

    def to_dense(self, dtype: Any = np.float64) -> Dense:
        """A copy of this neuron as a matrix of one row."""
        if not behaves_as(self, Neuron):
            raise UnsupportedError(
                "to_dense() needs an ordinary Neuron, but this one computes in its own way."
            )
        return _as_dense([self], self.activation, dtype)

    def __repr__(self) -> str:
        name = "ReLU" if self.activation == RELU else self.activation.name.title().replace("_", "")
        return f"{name}Neuron({len(self.w)})"


class Layer(Module):
    """Neurons side by side, all reading the same inputs. It returns a list, or a bare Value if it has one."""

    softmax = False  # whether the neurons' outputs go through softmax, which no neuron can do alone

    def __init__(self, nin: int, nout: int, nonlin: Any = True, activation: Any = None) -> None:
        chosen = _chosen(nonlin, activation)
        nout = whole_number(nout, "A layer's nout")
        chosen.check_width(nout)
        self.softmax = chosen == SOFTMAX
        self.neurons = [Neuron(nin, activation=LINEAR if self.softmax else chosen) for _ in range(nout)]

    @property
    def activation(self) -> Activation:
        return SOFTMAX if self.softmax else getattr(self.neurons[0], "activation", LINEAR)

    @property
    def is_uniform(self) -> bool:
        """Whether all the neurons are ordinary ones with the layer's activation."""
        each = LINEAR if self.softmax else self.activation
        kinds, activations = map(type, self.neurons), map(_activation_of, self.neurons)
        return set(kinds) == {Neuron} and list(activations).count(each) == len(self.neurons)

    def forward(self, x: Any) -> Any:
        x = as_example(x)
        return self._together([neuron(x) for neuron in self.neurons])

    def _together(self, outputs: list[Any]) -> Any:
        return SOFTMAX(outputs) if self.softmax else outputs[0] if len(outputs) == 1 else outputs

    def __call__(self, x: Any) -> Any:
        x, activation = as_example(x), self.activation
        if type(self) is not Layer or self.softmax or not activation.is_built_in or not self.is_uniform:
            return super().__call__(x)
        # The usual case, made quick: the layer's note stands for its neurons' notes too.
        since = next_serial()
        # Lazily, so that each neuron's activation is recorded, and so narrated, right after its sum.
        totals = (weigh(neuron.w, x, neuron.b) for neuron in self.neurons)
        if activation.name in _BENDS:
            bend = _BENDS[activation.name]
            outputs = [make(bend, (total,), (total.result,)) for total in totals]
        else:
            outputs = list(map(activation.function, totals))
        note_call(Description("layer", "Layer", activation.caption, has_plain_neurons=True), since, outputs)
        return self._together(outputs)

    def _describe(self, inputs: tuple[Any, ...]) -> Description:
        return Description("layer", type(self).__name__, self.activation.caption)

    def to_dense(self, dtype: Any = np.float64) -> Dense:
        """A copy of this layer as a matrix, with one row of weights for each neuron."""
        if not behaves_as(self, Layer) or not self.is_uniform:
            raise UnsupportedError("to_dense() needs layers of ordinary Neurons that share one activation.")
        return _as_dense(self.neurons, self.activation, dtype)

    def __repr__(self) -> str:
        return f"{'Softmax' * self.softmax}Layer of [{', '.join(map(repr, self.neurons))}]"


class MLP(Module):
    """A multilayer perceptron: `MLP(2, [16, 16, 1])` has 2 inputs, two hidden layers of 16, and 1 output."""

    def __init__(
        self, nin: int, nouts: Iterable[int], activation: Any = "relu", output: Any = "linear"
    ) -> None:
        sizes = [nin, *nouts] if isinstance(nouts, Iterable) else []
        if len(sizes) < 2:
            raise ArgumentError(f"MLP needs a list of layer sizes, as in MLP(2, [16, 1]), but got {nouts!r}.")
        activations = [as_activation(activation)] * (len(sizes) - 2) + [as_activation(output)]
        self.layers = [Layer(*size, activation=each) for size, each in zip(pairwise(sizes), activations)]

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def __call__(self, x: Any) -> Any:
        return super().__call__(as_example(x))

    def _describe(self, inputs: tuple[Any, ...]) -> Description:
        return Description("model", type(self).__name__)

    def to_dense(self, dtype: Any = np.float64) -> Sequential:
        """A copy of this network as Dense layers, with equal outputs and gradients."""
        if not behaves_as(self, MLP) or not all(isinstance(layer, Layer) for layer in self.layers):
            raise UnsupportedError("to_dense() needs an MLP that only passes its input through Layers.")
        dense = Sequential([layer.to_dense(dtype) for layer in self.layers])
        dense.fitted_task = self.fitted_task
        return dense

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(repr, self.layers))}]"
