"""Functions of functions.

derivatives.py    grad, value_and_grad, jacobian, hessian and jvp
structures.py     nested lists and dicts of arrays
graphs.py         the backward pass on nodes, so that a gradient can be differentiated again
forward.py        forward mode; batched.py runs it in many directions at once
"""

from .derivatives import Call, grad, hessian, jacobian, jvp, value_and_grad

__all__ = ["Call", "grad", "hessian", "jacobian", "jvp", "value_and_grad"]
