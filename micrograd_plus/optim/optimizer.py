"""What all optimisers share."""

from collections.abc import Callable, Iterable
from math import inf
from typing import Any, TypeAlias

import numpy as np

from ..engine import Node
from ..engine.support.convert import Array, as_number
from ..engine.support.parameters import as_parameters
from ..errors import ArgumentError, MicrogradError, ShapeError, UnsupportedError
from ..rules.checks import STRICT, all_finite
from .vector import Vector

Closure: TypeAlias = Callable[[], Any]


class DivergenceError(MicrogradError, FloatingPointError, ValueError, RuntimeError):
    """Training has made numbers too large for a float. `fit` adds the step and the History up to it."""

    step: int | None = None
    history: Any = None


class Optimizer:
    """To make your own, subclass this and write `update`.

    >>> class SignDescent(Optimizer):
    ...     def update(self, weights, gradient):
    ...         return weights - self.lr * np.sign(gradient)
    """

    def __init__(self, params: Iterable[Any], lr: float = 0.01) -> None:
        self.params = as_parameters(params)
        if not self.params:
            raise ArgumentError(
                "There are no parameters to adjust. Keep Values or Tensors in the model's attributes."
            )
        self.lr = setting(lr, "The learning rate")
        self.vector = Vector(self.params)

    def update(self, weights: Array, gradient: Array) -> Array:
        """Return the next weights. Both arguments are flat arrays of all parameters, and yours to edit."""
        raise UnsupportedError(f"{type(self).__name__} needs an update(self, weights, gradient) method.")

    def step(self, closure: Closure | None = None) -> float | None:
        """Move the parameters by the gradients that they hold, or by those of the loss `closure()`."""
        loss = None if closure is None else self.measure(closure)
        weights, gradient, frozen = self.vector.read(), self.vector.gradient(), self.vector.frozen()
        self.vector.write(self.moved(weights, gradient, frozen))
        return loss

    def moved(self, weights: Array, gradient: Array, frozen: Array | None = None) -> Array:
        """What `update` gives, checked. Both arrays may be edited."""
        kept = None if frozen is None else weights[frozen]
        try:
            moved = STRICT.copy().run(self.update, weights, gradient)
        except FloatingPointError:
            moved = np.full_like(weights, np.nan)
        if moved is not weights:
            moved = np.array(moved, weights.dtype)
            if moved.shape != weights.shape:
                raise ShapeError(f"update() must return the new weights, of shape {weights.shape}.")
        if frozen is not None:  # momentum and weight decay would move them even with no gradient
            moved[frozen] = kept
        if not all_finite(moved):
            raise DivergenceError(
                "This step would make a parameter infinite or NaN. Lower the learning rate."
            )
        return moved

    def measure(self, closure: Closure) -> float:
        """The loss, with its gradient left in the parameters. The closure may call `backward()` or not."""
        self.zero_grad()
        loss = closure()
        if not isinstance(loss, Node):
            return as_number(loss, "The loss that the closure returns")
        root: Any = loss
        if not root._grad:
            root.backward()
        return float(root.item())

    def zero_grad(self) -> None:
        for leaf in self.params:  # as `leaf.grad = 0`, which takes three times as long
            if leaf.is_one_number:
                leaf._grad, leaf.measured_at = 0, None
            else:
                leaf._grad = leaf.private_grad = leaf.measured_at = None


def setting(number: Any, what: str, below: float = inf) -> float:
    """Check a learning rate, a momentum or the like."""
    checked = as_number(number, what)
    if not 0 <= checked < below:
        limit = "finite" if below == inf else f"below {below:g}"
        raise ArgumentError(f"{what} must be at least 0 and {limit}, but got {number!r}.")
    return checked
