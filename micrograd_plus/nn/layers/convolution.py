"""Layers for images, which have the shape (batch, channels, height, width)."""

import math
from functools import wraps
from typing import Any, cast

import numpy as np

from ...engine.functions import as_arrays
from ...engine.layer_functions import (
    Sizes,
    as_padding,
    as_pair,
    avg_pool2d,
    check_windows,
    conv2d,
    max_pool2d,
)
from ...engine.support.convert import Array, whole_number
from ...engine.tensor.habits import F
from ...errors import ArgumentError, ShapeError
from ..about import About
from ..activations import SOFTMAX, as_activation
from .built_in import BuiltIn
from .lazy import LazyLayer


def _not_as_in_pytorch(init: F) -> F:
    """`Conv2d(3, 16, 3)` would run, as 3 filters of 16 × 16 with a stride of 3."""

    @wraps(init)
    def checked(layer: Any, *sizes: Any, **options: Any) -> None:
        are_three = len(sizes) > 2 and all(type(size) is int for size in sizes[:3])
        if (are_three and sizes[0] in (1, 3) and sizes[1] > 5) or {"kernel_size", "in_channels"} & set(
            options
        ):
            raise ArgumentError(
                "Conv2d takes (channels, size, stride), and learns its input's channels from the data. For "
                "PyTorch's Conv2d(3, 16, 5), write Conv2d(16, 5). If you mean a stride, name it: stride=..."
            )
        init(layer, *sizes, **options)

    return cast(F, checked)


class Conv2d(LazyLayer):
    """A few small neurons, the filters, which each look at every patch of the image and make a channel."""

    weight: Any  # a Tensor of shape (channels, input_dim, *size), where input_dim is the input's channels
    bias: Any  # a Tensor of shape (channels,)

    _WEIGHTS = ("weight", "bias")
    _TAKES_ROWS = False

    @_not_as_in_pytorch
    def __init__(
        self,
        channels: int,
        size: Sizes,
        stride: Sizes = 1,
        padding: Any = 0,
        activation: Any = "linear",
        input_dim: int | None = None,
        dtype: Any = np.float32,
    ) -> None:
        super().__init__(input_dim, dtype)
        self.channels = whole_number(channels, "Conv2d's channels")
        if isinstance(stride, str):
            raise ArgumentError(f"Conv2d's third argument is the stride. Write activation={stride!r}.")
        self.size, self.stride = as_pair(size, "Conv2d's size"), as_pair(stride, "Conv2d's stride")
        self.padding = as_padding(padding, self.size, self.stride)
        self.activation = as_activation(activation)
        if self.activation == SOFTMAX:
            raise ArgumentError(
                "softmax would run along each row of pixels. Use mp.softmax(x, axis=1) after it."
            )

    def forward(self, x: Any) -> Any:
        sums = conv2d(self._take(x, axis=1), self.weight, self.bias, self.stride, self.padding)
        return self.activation.function(sums)

    def _check_axes(self, shape: tuple[int, ...]) -> None:
        if self.input_dim is None and len(shape) == 4 and self._may_have_channels_last(*shape[1:]):
            raise ShapeError(
                f"Conv2d reads shape {shape} as {shape[1]} channels of {shape[2]} × {shape[3]}. If the "
                "channels come last, as in Keras, move them with X.transpose(0, 3, 1, 2). If not, say so "
                f"with input_dim={shape[1]}."
            )
        check_windows("Conv2d", shape, self.size, self.padding)

    def _may_have_channels_last(self, channels: int, height: int, width: int) -> bool:
        return width in (1, 3) and min(channels, height) >= 8 and self.size[1] > 1

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        return (self.channels, inputs, *self.size) if name == "weight" else (self.channels,)

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        return np.zeros(shape) if name == "bias" else self._draw_for_neurons(shape, self.activation)

    def _about(self) -> About:
        return About(activation=self.activation, is_pure=self.activation.is_built_in)


class _Pool(BuiltIn):
    def __init__(self, size: Sizes, stride: Sizes | None = None) -> None:
        self.size = as_pair(size, "A pooling layer's size")
        self.stride = None if stride is None else as_pair(stride, "A pooling layer's stride")


class MaxPool2d(_Pool):
    """Shrinks each channel, keeping the largest number in each window."""

    def forward(self, x: Any) -> Any:
        return max_pool2d(x, self.size, self.stride)


class AvgPool2d(_Pool):
    """Shrinks each channel, keeping the mean of each window."""

    def forward(self, x: Any) -> Any:
        return avg_pool2d(x, self.size, self.stride)


class Flatten(BuiltIn):
    """Makes each example one row, as a Dense layer needs."""

    def forward(self, x: Any) -> Any:
        (x,) = as_arrays([x])
        if x.ndim < 2:
            raise ShapeError(f"Flatten needs a batch of examples, but got shape {x.shape}.")
        return x.reshape(len(x), math.prod(x.shape[1:]))
