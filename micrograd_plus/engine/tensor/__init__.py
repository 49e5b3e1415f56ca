"""Arrays in a graph. Read tensor.py first."""

from .tensor import Tensor, as_tensor, dtype_among, gather, leaf_of, make, record

__all__ = ["Tensor", "as_tensor", "dtype_among", "gather", "leaf_of", "make", "record"]
