"""Networks of single numbers: every weight is a Value, and every neuron shows in the graph."""

from __future__ import annotations

import operator
import random
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from ..engine import Tensor, Value
from ..engine.support.convert import as_number, whole_number
from ..engine.value import make
from ..errors import ArgumentError, DataTypeError, ShapeError, UnsupportedError
from ..rules import OPERATIONS
from ..rules.products import weighted_sum
from ..watching.calls import Description
from .about import About, computes_as_built_in
from .activations import ACTIVATIONS, LINEAR, RELU, SOFTMAX, Activation, as_activation
from .layers.dense import Dense
from .layers.sequential import Sequential
from .module import Module
from .training.data import in_order

_data_of = operator.attrgetter("_data")
# The quick way to the activations that are one operation with no setting.
_BENDS = {id(ACTIVATIONS[name]): OPERATIONS[name] for name in ("relu", "tanh", "sigmoid", "softplus")}


class Example(tuple[Any, ...]):
    """One example's inputs, checked and taken apart once for all the neurons that read them."""

    nodes: tuple[Value | None, ...]
    numbers: tuple[float, ...]


def as_example(x: Any) -> Example:
    if type(x) is Example:
        return x
    example = Example(x if type(x) is list else _as_list(x))
    kinds = set(map(type, example))
    if kinds == {Value}:
        example.nodes, example.numbers = tuple(example), tuple(map(_data_of, example))
    elif kinds == {float}:
        example.nodes, example.numbers = (None,) * len(example), tuple(example)
    else:
        example.nodes = tuple([entry if isinstance(entry, Value) else None for entry in example])
        example.numbers = tuple(map(_number, example))
    return example


def _as_list(x: Any) -> Any:
    if isinstance(x, (Tensor, np.ndarray)):
        x = x.to_values() if isinstance(x, Tensor) else x.tolist()
    if x is None or isinstance(x, (str, bytes, dict, set)):
        raise DataTypeError(f"A neuron's input must be a list of numbers or Values, but got {x!r}.")
    return x if isinstance(x, Iterable) else [x]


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


def weigh(weights: list[Value], example: Example, bias: Any = None) -> Value:
    """w₁x₁ + w₂x₂ + ... + b, as one node."""
    if len(example) != len(weights):
        raise ShapeError(
            f"This neuron has {len(weights)} weights, so it needs {len(weights)} inputs, "
            f"but got {len(example)}."
        )
    try:
        numbers = (*[weight._data for weight in weights], *example.numbers, bias._data)
    except AttributeError:  # there is no bias, or a plain number was put in the place of a parameter
        terms = as_example([*weights, *example] if bias is None else [*weights, *example, bias])
        return make(weighted_sum, terms.nodes, terms.numbers)
    return make(weighted_sum, (*weights, *example.nodes, bias), numbers)


def _chosen(nonlin: Any, activation: Any) -> Activation:
    if activation is None and not isinstance(nonlin, str) and not callable(nonlin):
        return RELU if nonlin else LINEAR
    return as_activation(nonlin if activation is None else activation)


def _as_dense(neurons: list[Neuron], activation: Activation, dtype: Any) -> Dense:
    dense = Dense(len(neurons), activation, len(neurons[0].w), dtype)
    dense.weight = np.array([_numbers(neuron.w) for neuron in neurons])
    dense.bias = np.array(_numbers([neuron.b for neuron in neurons]))
    return dense


def _numbers(parameters: list[Any]) -> list[float]:
    return [getattr(each, "_data", each) for each in parameters]


class ScalarModule(Module):
    """Takes one example at a time."""

    def __call__(self, x: Any) -> Any:
        return super().__call__(self._example(x))

    def _example(self, x: Any) -> Any:
        task = self.fitted_task
        return as_example(x if task is None else in_order(x, task.columns))

    def _twin(self) -> tuple[Sequential, list[Value]] | None:
        try:
            dense = self.to_dense()
        except UnsupportedError:
            return None
        twin = dense if isinstance(dense, Sequential) else Sequential([dense])
        if not all(_works_on_batches(layer.activation) for layer in twin):
            return None
        slots = [slot for layer in self._about().layers or [self] for slot in layer._slots().values()]
        return twin, [value for slot in slots for value in np.array(slot, object).flat]

    def to_dense(self, dtype: Any = np.float64) -> Any:
        raise UnsupportedError(f"A {type(self).__name__} has no form as Dense layers.")


def _works_on_batches(activation: Activation) -> bool:
    """An activation written for one Value may branch on it, or read its data."""
    if activation.is_built_in:
        return True
    sums = [[-1.5, 0.25], [2.0, -0.5]]
    try:
        together = activation(Tensor(sums))
        apart = [[activation(Value(number)).data for number in row] for row in sums]
        return isinstance(together, Tensor) and np.allclose(together.data, apart)
    except Exception:  # whatever the reason, the model can still be run as it was written
        return False


class Neuron(ScalarModule):
    """activation(w · x + b). Weights start between −1 and 1, drawn by `random`, and the bias at 0."""

    _NOT_STATE = ("w", "b")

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
        total = weigh(self.w, x if type(x) is Example else self._example(x), self.b)
        bend = _BENDS.get(id(self.activation))
        return make(bend, (total,), (total._data,)) if bend else self.activation.function(total)

    def parameters(self) -> list[Any]:
        is_plain = type(self) is Neuron and self.activation.is_built_in  # a user's activation may learn too
        return [*self.w, self.b] if is_plain else super().parameters()

    def to_dense(self, dtype: Any = np.float64) -> Dense:
        """A copy of this neuron as a matrix of one row."""
        if not computes_as_built_in(self):
            raise UnsupportedError(
                "to_dense() needs an ordinary Neuron, but this one computes in its own way."
            )
        return _as_dense([self], self.activation, dtype)

    def _about(self) -> About:
        return About(len(self.w), 1, self.activation, takes_one_example=True)

    def _settings(self) -> dict[str, Any]:
        return {"inputs": len(self.w), "activation": self.activation}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Neuron:
        return cls(settings["inputs"], activation=settings["activation"])

    def _slots(self) -> dict[str, Any]:
        return {"weight": self.w, "bias": self.b}

    def _describe(self) -> Description:
        return Description("neuron", type(self).__name__, self.activation.caption)

    def __repr__(self) -> str:
        name = "ReLU" if self.activation == RELU else self.activation.name.title().replace("_", "")
        return f"{name}Neuron({len(self.w)})"


class Layer(ScalarModule):
    """Neurons side by side, all reading the same inputs. It returns a list, or a bare Value if it has one."""

    softmax = False  # whether the neurons' outputs go through softmax, which no neuron can do alone
    _NOT_STATE = ("softmax",)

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
        for neuron in self.neurons:
            if type(neuron) is not Neuron or (neuron.activation is not each and neuron.activation != each):
                return False
        return True

    def forward(self, x: Any) -> Any:
        x = self._example(x)
        # The note of a call to an ordinary layer stands for its neurons too, which spares them a note each.
        if self._has_plain_neurons():
            outputs = [neuron.forward(x) for neuron in self.neurons]
        else:
            outputs = [neuron(x) for neuron in self.neurons]
        return SOFTMAX(outputs) if self.softmax else outputs[0] if len(outputs) == 1 else outputs

    def _has_plain_neurons(self) -> bool:
        is_plain = type(self) is Layer and Neuron.__call__ is ScalarModule.__call__
        return is_plain and not self.softmax and self.is_uniform

    def _about(self) -> About:
        inputs = len(getattr(self.neurons[0], "w", ())) or None
        return About(inputs, len(self.neurons), self.activation, takes_one_example=True)

    def _settings(self) -> dict[str, Any] | None:
        said = self._about()
        settings = {"inputs": said.inputs, "units": said.units, "activation": said.activation}
        return settings if self.is_uniform else None

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Layer:
        return cls(settings["inputs"], settings["units"], activation=settings["activation"])

    def _slots(self) -> dict[str, Any]:
        if not self.is_uniform:
            return {}
        return {"weight": [each.w for each in self.neurons], "bias": [each.b for each in self.neurons]}

    def _describe(self) -> Description:
        return Description("layer", type(self).__name__, self.activation.caption, self._has_plain_neurons())

    def to_dense(self, dtype: Any = np.float64) -> Dense:
        """A copy of this layer as a matrix, with one row of weights for each neuron."""
        if not (self.is_uniform and all(map(computes_as_built_in, [self, *self.neurons]))):
            raise UnsupportedError("to_dense() needs layers of ordinary Neurons that share one activation.")
        return _as_dense(self.neurons, self.activation, dtype)

    def __repr__(self) -> str:
        return f"{'Softmax' * self.softmax}Layer of [{', '.join(map(repr, self.neurons))}]"


class MLP(ScalarModule):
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
        x = self._example(x)
        for layer in self.layers:
            x = layer(x)
        return x

    def _about(self) -> About:
        return About(layers=self.layers, takes_one_example=True)

    def _settings(self) -> dict[str, Any]:
        return {"layers": self.layers}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> MLP:
        model = cls(1, [1])
        model.layers = settings["layers"]
        return model

    def _describe(self) -> Description:
        return Description("model", type(self).__name__)

    def to_dense(self, dtype: Any = np.float64) -> Sequential:
        """A copy of this network as Dense layers, with equal outputs and gradients."""
        if not computes_as_built_in(self) or not all(isinstance(layer, Layer) for layer in self.layers):
            raise UnsupportedError("to_dense() needs an MLP that only passes its input through Layers.")
        dense = Sequential([layer.to_dense(dtype) for layer in self.layers])
        dense.fitted_task = self.fitted_task
        return dense

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(repr, self.layers))}]"
