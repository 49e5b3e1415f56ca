"""Convolution and pooling, on images of shape (batch, channels, height, width).

The rows come in families. The rules of each are other members of its family, so they go on to any order.
"""

from . import image_kernels as kernels
from .operation import Kind, Operation, no_slope

# Each of these sums the products of two of the three: the images, the filters, and the result's gradient.

conv2d: Operation = Operation(
    "conv2d", None, kernels.convolve,
    lambda grad, out, x, weight, *steps: conv_transpose2d(grad, weight, x.shape[2:], *steps),
    lambda grad, out, x, weight, *steps: weighted_patches(grad, x, weight.shape[2:], *steps),
    kind=Kind.LINEAR,
)  # fmt: skip
conv_transpose2d: Operation = Operation(  # each number of t stamps its filter on the patch that it came from
    "conv_transpose2d", None, kernels.convolve_back,
    lambda grad, out, t, weight, image, *steps: conv2d(grad, weight, *steps),
    lambda grad, out, t, weight, image, *steps: weighted_patches(t, grad, weight.shape[2:], *steps),
    kind=Kind.LINEAR,
)  # fmt: skip
weighted_patches: Operation = Operation(  # the sum of all the patches of x, each times its own number in t
    "weighted_patches", None, kernels.match_patches,
    lambda grad, out, t, x, size, *steps: conv2d(x, grad, *steps),
    lambda grad, out, t, x, size, *steps: conv_transpose2d(t, grad, x.shape[2:], *steps),
    kind=Kind.LINEAR,
)  # fmt: skip

# The winner of a window is its largest number in x. In a tie it is the first of them, as in PyTorch.

max_pool2d = Operation(
    "max_pool2d", None, kernels.max_pool,
    lambda grad, out, x, *window: to_winners(grad, x, *window),
    kind=Kind.GENERAL,
)  # fmt: skip
to_winners: Operation = Operation(
    "to_winners", None, kernels.to_winners,
    lambda grad, out, t, x, *window: at_winners(grad, x, *window),
    no_slope,
    kind=Kind.LINEAR,
)  # fmt: skip
at_winners: Operation = Operation(
    "at_winners", None, kernels.at_winners,
    lambda grad, out, t, x, *window: to_winners(grad, x, *window),
    no_slope,
    kind=Kind.LINEAR,
)  # fmt: skip

avg_pool2d: Operation = Operation(
    "avg_pool2d", None, kernels.mean_pool,
    lambda grad, out, x, *window: shared_out(grad, x.shape[2:], *window),
    kind=Kind.LINEAR,
)  # fmt: skip
shared_out: Operation = Operation(  # each number of t, in equal parts, over its window
    "shared_out", None, kernels.share_out,
    lambda grad, out, t, image, *window: avg_pool2d(grad, *window),
    kind=Kind.LINEAR,
)  # fmt: skip
