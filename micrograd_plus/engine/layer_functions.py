"""The public functions that layers are made of, on whole batches of images and sequences."""

from typing import Any

import numpy as np

from ..errors import ArgumentError, ShapeError
from ..rules import Operand, images, recurrent
from ..rules.image_kernels import Pair
from .functions import apply, as_arrays, beside_weights
from .support.convert import whole_number

Sizes = int | Pair


def conv2d(x: Operand, weight: Operand, bias: Operand = None, stride: Sizes = 1, padding: Any = 0) -> Operand:
    """Slide each filter over each image, and sum the products at each place.

    `x` is (batch, channels, height, width), and `weight` is (filters, channels, height, width). `padding` is
    a border of zeros; "same" keeps the images' size.
    """
    x, weight = beside_weights(x, weight)
    if weight.ndim != 4 or not weight.size:
        raise ShapeError(
            f"conv2d needs weights of shape (filters, channels, height, width), not {weight.shape}."
        )
    size, stride = weight.shape[2:], as_pair(stride, "stride")
    padding = as_padding(padding, size, stride)
    check_windows("conv2d", x.shape, size, padding)
    if x.shape[1] != weight.shape[1]:
        raise ShapeError(
            f"conv2d got filters for {weight.shape[1]} channel(s), but images of shape {x.shape}. "
            "Channels are the second axis; if yours are the last, use X.transpose(0, 3, 1, 2)."
        )
    sums = apply(images.conv2d, x, weight, stride, padding)
    if bias is None:
        return sums
    bias = beside_weights(bias, weight)[0]
    if bias.shape != weight.shape[:1]:
        raise ShapeError(
            f"conv2d needs a bias for each of {len(weight)} filters, but got shape {bias.shape}."
        )
    return sums + bias.reshape(1, -1, 1, 1)


def max_pool2d(x: Operand, size: Sizes, stride: Sizes | None = None) -> Operand:
    """The largest number in each window of each image. By default the windows lie side by side."""
    return _pool(images.max_pool2d, x, size, stride)


def avg_pool2d(x: Operand, size: Sizes, stride: Sizes | None = None) -> Operand:
    """The mean of each window of each image. By default the windows lie side by side."""
    return _pool(images.avg_pool2d, x, size, stride)


def lstm(
    x: Operand, weight_ih: Operand, weight_hh: Operand, bias: Operand, state: Any = None
) -> tuple[Operand, tuple[Operand, Operand]]:
    """Each moment's h, and the last (h, c), for x of shape (batch, time, width). At each moment:

        write, keep, new, show = the four quarters of x @ weight_ihᵀ + h @ weight_hhᵀ + bias
        c = sigmoid(keep) · c + sigmoid(write) · tanh(new)
        h = sigmoid(show) · tanh(c)

    `state` is the (h, c) to start from, which is otherwise zeros.
    """
    x, weight_ih = beside_weights(x, weight_ih)
    check_sequences("lstm", x.shape)
    _, weight_hh, bias = as_arrays([weight_ih, weight_hh, bias])
    (batch, _, width), units = x.shape, bias.size // 4
    if state is None:
        state = [np.zeros((batch, units), weight_ih.dtype)] * 2
    elif not isinstance(state, (tuple, list)) or len(state) != 2:
        raise ArgumentError("An LSTM's state is a pair (h, c), as it returns it.")
    h, c = (beside_weights(part, weight_ih)[0] for part in state)
    given = [each.shape for each in (weight_ih, weight_hh, bias, h, c)]
    needed = [(4 * units, width), (4 * units, units), (4 * units,), (batch, units), (batch, units)]
    if given != needed:
        raise ShapeError(
            f"For x of shape {x.shape}, an LSTM of {units} units needs weight_ih, weight_hh, bias, h and c "
            f"of shapes {needed}, but got {given}."
        )
    out = apply(recurrent.lstm, x.transpose(1, 2, 0), h.T, c.T, weight_ih, weight_hh, bias)
    last = out[-1, recurrent.HIDDEN].T, out[-1, recurrent.CELL].T
    return out[:, recurrent.HIDDEN].transpose(2, 0, 1), last


def as_pair(sizes: Any, what: str, least: int = 1) -> Pair:
    """One number for both ways, or one for down and one for across."""
    down, across = sizes if isinstance(sizes, (tuple, list)) and len(sizes) == 2 else (sizes, sizes)
    return whole_number(down, what, least), whole_number(across, what, least)


def as_padding(padding: Any, size: Pair, stride: Pair) -> Pair:
    if padding == "same":
        if stride != (1, 1) or not (size[0] % 2 and size[1] % 2):
            raise ArgumentError('padding="same" needs a stride of 1, and filters of odd height and width.')
        return size[0] // 2, size[1] // 2
    return as_pair(0 if padding == "valid" else padding, "padding", least=0)


def check_sequences(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 3 or not shape[1]:
        raise ShapeError(
            f"{name} needs sequences of shape (batch, time, width), with a time of 1 or more, but got shape "
            f"{shape}. Put tokens through an Embedding first; for one number a moment, use X[..., None]."
        )


def check_windows(name: str, shape: tuple[int, ...], size: Pair, padding: Pair = (0, 0)) -> None:
    if len(shape) != 4:
        cure = "X[:, None] gives grey images their one channel, and x[None] makes a batch of one image"
        raise ShapeError(
            f"{name} needs images of shape (batch, channels, height, width), but got shape {shape}. "
            f"{cure if len(shape) > 2 else 'Give flat rows their shape, as in X.reshape(-1, 1, 28, 28)'}."
        )
    if size[0] > shape[2] + 2 * padding[0] or size[1] > shape[3] + 2 * padding[1]:
        raise ShapeError(
            f"{name}'s window of {size[0]} × {size[1]} does not fit in images of {shape[2]} × {shape[3]}. "
            f"Their shape, {shape}, is read as (batch, channels, height, width)."
        )


def _pool(operation: Any, x: Operand, size: Sizes, stride: Sizes | None) -> Operand:
    (x,), size = as_arrays([x]), as_pair(size, "size")
    check_windows(operation.name, x.shape, size)
    return apply(operation, x, size, size if stride is None else as_pair(stride, "stride"))
