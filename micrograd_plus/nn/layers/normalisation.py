"""Layers that bring numbers to a mean of 0 and a spread of 1, and then learn a better mean and spread."""

import math
from typing import Any

import numpy as np

from ...engine.functions import beside_weights, sqrt
from ...engine.support.convert import Array, as_number
from ...engine.support.host import host_call
from ...errors import ArgumentError
from ..about import About
from ..modes import is_training
from .lazy import LazyLayer


class _Norm(LazyLayer):
    weight: Any  # a Tensor of shape (input_dim,), as are all the others
    bias: Any

    _WEIGHTS: tuple[str, ...] = ("weight", "bias")
    _INPUT_AXIS = 0

    def __init__(self, input_dim: int | None = None, eps: float = 1e-5, dtype: Any = np.float32) -> None:
        super().__init__(input_dim, dtype)
        self.eps = as_number(eps, "eps")
        if not 0 < self.eps < math.inf:
            raise ArgumentError(f"eps keeps a spread of 0 from dividing, so it must be above 0, not {eps!r}.")

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        return (inputs,)

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        return np.ones(shape) if name in ("weight", "running_var") else np.zeros(shape)

    def _about(self) -> About:
        return About(is_pure=True, keeps_shape=True)


class LayerNorm(_Norm):
    """Normalises along the last axis: each example, or each moment of a sequence, by itself."""

    def forward(self, x: Any) -> Any:
        x, weight = beside_weights(self._take(x), self.weight)
        centred = x - x.mean(-1, keepdims=True)
        spread = sqrt((centred * centred).mean(-1, keepdims=True) + self.eps)
        return centred * (1 / spread) * weight + self.bias  # one division for each row, not each number


class BatchNorm(_Norm):
    """Normalises each feature across the batch. Those are the channels of images, or else the last axis.

    In predicting, and when frozen, it uses the running mean and variance. In training those move by
    `momentum` towards each batch's.
    """

    running_mean: Any
    running_var: Any

    _STATISTICS = ("running_mean", "running_var")
    _WEIGHTS = ("weight", "bias", *_STATISTICS)

    def __init__(
        self, input_dim: int | None = None, eps: float = 1e-5, momentum: float = 0.1, dtype: Any = np.float32
    ) -> None:
        super().__init__(input_dim, eps, dtype)
        self.momentum = as_number(momentum, "BatchNorm's momentum")
        if not 0 <= self.momentum <= 1:
            raise ArgumentError(f"BatchNorm's momentum must be from 0 to 1, but got {momentum!r}.")

    def forward(self, x: Any) -> Any:
        x, axes, shape = self._features(x)
        count = x.size // self.weight.size
        # One number has no spread, and a last batch may be that small.
        if is_training() and count > 1 and not self._is_frozen:
            mean = x.mean(axes, keepdims=True)
            centred = x - mean
            variance = (centred * centred).mean(axes, keepdims=True)
            host_call(self._track, mean, variance, count, changes=[self.running_mean, self.running_var])
        else:
            centred, variance = x - self.running_mean.reshape(shape), self.running_var.reshape(shape)
        return centred * (self.weight.reshape(shape) / sqrt(variance + self.eps)) + self.bias.reshape(shape)

    def _features(self, x: Any) -> tuple[Any, tuple[int, ...], list[int]]:
        """The input, the axes to average over, and the shape of one number for each feature."""
        x = self._converted(x)
        axis = 1 if x.ndim == 4 else -1
        x, _ = beside_weights(self._take(x, axis), self.weight)
        axes = tuple([each for each in range(x.ndim) if each != axis % x.ndim])
        return x, axes, [1 if each in axes else -1 for each in range(x.ndim)]

    def _track(self, mean: Array, variance: Array, count: int) -> None:
        unbiased = variance * (count / (count - 1))
        for running, latest in (self.running_mean, mean), (self.running_var, unbiased):
            earlier = running.current()
            running.data = (earlier + self.momentum * (latest.ravel() - earlier)).astype(self.dtype)
