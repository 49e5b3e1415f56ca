"""The activations, shared by scalar and matrix layers."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from ..engine import Node, functions
from ..engine.support.origin import origin_of
from ..errors import ArgumentError
from ..rules import Operand
from .arguments import choose


class Activation(NamedTuple):
    """A function that bends a layer's weighted sums, and the range of what it gives."""

    name: str
    function: Callable[[Operand], Operand]
    low: float = -inf
    high: float = inf

    def __call__(self, sums: Operand) -> Operand:
        return self.function(sums)

    @property
    def is_built_in(self) -> bool:
        known = ACTIVATIONS.get(self.name)
        return known is self or known == self

    @property
    def caption(self) -> str:
        """Its name in a picture, where a linear activation goes without saying."""
        return "" if self.function is linear else self.name

    def check_width(self, outputs: int) -> None:
        if self == SOFTMAX and outputs == 1:
            raise ArgumentError(
                "softmax over one output is always 1, so it could learn nothing. "
                "Use sigmoid for a yes or no, or give the layer one output for each class."
            )

    def __repr__(self) -> str:
        return self.name


def linear(sums: Operand) -> Operand:
    return sums


ACTIVATIONS = {
    activation.name: activation
    for activation in [
        Activation("linear", linear),
        Activation("step", functions.step, 0, 1),
        Activation("sigmoid", functions.sigmoid, 0, 1),
        Activation("tanh", functions.tanh, -1, 1),
        Activation("relu", functions.relu, 0),
        Activation("leaky_relu", functions.leaky_relu),
        Activation("softplus", functions.softplus, 0),
        Activation("gelu", functions.gelu, -0.17),
        Activation("softmax", functions.softmax, 0, 1),
    ]
}
LINEAR, RELU, SOFTMAX = ACTIVATIONS["linear"], ACTIVATIONS["relu"], ACTIVATIONS["softmax"]


def as_activation(choice: Any) -> Activation:
    """An activation from its name or from a function. `mp.tanh`, `np.tanh` and `Value.tanh` mean "tanh"."""
    if isinstance(choice, Activation):
        return choice
    if not callable(choice):
        return LINEAR if choice is None else choose(ACTIVATIONS, choice, "activation")
    for name, known in ACTIVATIONS.items():
        if any(
            choice is each for each in (known.function, getattr(Node, name, None), getattr(np, name, None))
        ):
            return known
    name = getattr(choice, "__name__", type(choice).__name__)
    return Activation("custom" if name == "<lambda>" else name, choice)


def last_activation(outputs: Node) -> Activation:
    """The activation that made all of these outputs, or the linear one."""
    operation = origin_of(outputs).operation
    return LINEAR if operation is None else ACTIVATIONS.get(operation.name, LINEAR)
