"""The calculus: every operation with its derivative rules. Nothing here knows about graphs.

operation.py    what an operation is
pointwise.py    + - * / ** exp tanh relu ...
elementary.py   tan, arcsin, log1p, erf, gelu ...
linear.py       sums, reshaping, indexing, joining
products.py     matrix products and the weighted sum
reductions.py   max, prod, var, softmax ...
losses.py       cross-entropies, and labels
kernels.py      quicker ways to compute some of these, with no calculus in them
"""

from . import elementary, linear, losses, pointwise, products, reductions
from .operation import OPERATIONS, Kind, Operand, Operation, Recorder, Variadic, no_slope, shape_of

__all__ = [
    "OPERATIONS",
    "Kind",
    "Operand",
    "Operation",
    "Recorder",
    "Variadic",
    "elementary",
    "linear",
    "losses",
    "no_slope",
    "pointwise",
    "products",
    "reductions",
    "shape_of",
]
