"""Gradient descent and its refinements. They follow the same paths as PyTorch's optimisers of these names."""

from collections.abc import Iterable
from math import sqrt
from typing import Any

import numpy as np

from ..engine.support.convert import Array
from .optimizer import Optimizer, setting


class SGD(Optimizer):
    """Step downhill. With `momentum`, keep that share of the last step's velocity, like a rolling ball."""

    def __init__(
        self, params: Iterable[Any], lr: float = 0.01, momentum: float = 0, weight_decay: float = 0
    ) -> None:
        super().__init__(params, lr)
        self.momentum = setting(momentum, "momentum", below=1)
        self.weight_decay = setting(weight_decay, "weight_decay")
        self.velocity = FadingSum(self.vector.size, self.vector.dtype)

    def update(self, weights: Array, gradient: Array) -> Array:
        if self.weight_decay:
            gradient += self.weight_decay * weights
        direction = self.velocity.add(gradient, self.momentum) if self.momentum else gradient
        weights -= np.multiply(direction, self.lr, out=gradient)
        return weights


class Adam(Optimizer):
    """Step by the recent mean of the gradient over its recent size, so that each weight moves by about lr."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr)
        self.betas = tuple(setting(beta, "Each of Adam's betas", below=1) for beta in betas)
        self.eps = setting(eps, "eps")
        self.weight_decay = setting(weight_decay, "weight_decay")
        self.gradients = FadingSum(self.vector.size, self.vector.dtype)
        self.squares = FadingSum(self.vector.size, self.vector.dtype)

    def decay(self, weights: Array, gradient: Array) -> None:
        gradient += self.weight_decay * weights

    def update(self, weights: Array, gradient: Array) -> Array:
        if self.weight_decay:
            self.decay(weights, gradient)
        # The step is lr · mean / (√(mean square) + eps). It is worked out in place, in `gradient`, with the
        # plain numbers gathered together, because each pass over a large model costs time.
        gradients = self.gradients.add(gradient, self.betas[0])
        squares = self.squares.add(np.square(gradient, out=gradient), self.betas[1])
        root_count = sqrt(self.squares.count)
        step = np.sqrt(squares, out=gradient)
        step += self.eps * root_count
        np.divide(gradients, step, out=step)
        step *= self.lr * root_count / self.gradients.count
        weights -= step
        return weights


class AdamW(Adam):
    """Adam with a weight decay that shrinks the weights directly, and does not pass through the gradient."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def decay(self, weights: Array, gradient: Array) -> None:
        weights *= 1 - self.lr * self.weight_decay


class FadingSum:
    """A sum in which older terms count for less and less. `total / count` is their weighted mean."""

    def __init__(self, size: int, dtype: Any) -> None:
        self.total = np.zeros(size, dtype)
        self.count = 0.0
        self.faded = 1.0

    def add(self, term: Array, keep: float) -> Array:
        self.faded *= keep
        if self.faded < 1e-6:
            # Entries fed only zeros would fade into subnormal floats, which processors handle very slowly.
            self.total *= np.abs(self.total) > 1e8 * np.finfo(self.total.dtype).tiny
            self.faded = 1.0
        self.count = keep * self.count + 1
        self.total *= keep
        self.total += term
        return self.total
