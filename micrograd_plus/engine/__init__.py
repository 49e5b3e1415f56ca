"""Records computations as graphs and applies the chain rule to them.

To follow `a * b` to its gradient, read node.py, value.py and backward.py, in that order. Its rule is in
rules/pointwise.py. The rest can wait:

functions.py, custom.py    mp.exp and its kin, and define_operation
tensor/                    the same for arrays, and NumPy's functions
transforms/                grad, jacobian and forward mode
support/                   checks, messages, no_grad, and what Python expects of a number
"""

from .backward import ordered
from .node import Node
from .support.edges import Edge, edges
from .support.mode import no_grad
from .tensor import Tensor, numpy_functions
from .transforms.graphs import between
from .value import Value

__all__ = ["Edge", "Node", "Tensor", "Value", "between", "edges", "no_grad", "numpy_functions", "ordered"]
