"""Records computations as graphs and applies the chain rule to them.

To follow `a * b` to its gradient, read node.py, value.py, order.py and sweep.py, in that order. Its rule is
in rules/pointwise.py. The other files can wait:

backward, fast_sweeps, faults, names    backward(): its loops, its checks and its messages
tensor, storage, indexing, numpy_*      arrays
functions, custom                       mp.exp and its kin, and define_operation
transforms, tangents, lanes, gradcheck  grad, jacobian, forward mode, and checking them
closures                                programs written for micrograd
convert, mode, packing, pickling        users' data, no_grad, and how a node is stored and copied
squashing                               what a node remembers for losses
"""

from . import numpy_functions
from .mode import no_grad
from .node import Node
from .tensor import Tensor
from .value import Value

__all__ = ["Node", "Tensor", "Value", "no_grad", "numpy_functions"]
