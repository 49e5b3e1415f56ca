"""The calculus: every operation with its derivative rules. Nothing here knows about graphs.

operation.py    what an operation is
pointwise.py    + - * / ** exp tanh relu ...
elementary.py   tan, arcsin, log1p, erf, gelu ...
linear.py       sums, reshaping, indexing, joining
products.py     matrix products and the weighted sum
reductions.py   max, prod, var, softmax ...
einsum.py       any sum of products
matrices.py     solve, inv, det, cholesky
images.py       convolution and pooling
recurrent.py    an LSTM's pass along a sequence
losses.py       cross-entropies, and labels
kernels.py      quicker ways to compute some of these, with no calculus in them (image_kernels.py too)
"""

from . import einsum, elementary, images, linear, losses, matrices, pointwise, products, recurrent, reductions
from .operation import OPERATIONS, Kind, Operand, Operation, Recorder, Variadic, no_slope, shape_of

__all__ = [
    "OPERATIONS",
    "Kind",
    "Operand",
    "Operation",
    "Recorder",
    "Variadic",
    "einsum",
    "elementary",
    "images",
    "linear",
    "losses",
    "matrices",
    "no_slope",
    "pointwise",
    "products",
    "recurrent",
    "reductions",
    "shape_of",
]
