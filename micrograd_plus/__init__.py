"""Backpropagation you can watch: record a computation, differentiate it, and see every step."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .engine import Tensor, Value, no_grad
from .engine.custom import define_operation
from .engine.functions import (
    affine,
    clip,
    concatenate,
    cos,
    dot,
    erf,
    exp,
    gelu,
    leaky_relu,
    log,
    log_softmax,
    logsumexp,
    maximum,
    minimum,
    pad,
    relu,
    sigmoid,
    sin,
    softmax,
    softplus,
    sqrt,
    stack,
    step,
    tanh,
    where,
)
from .engine.layer_functions import avg_pool2d, conv2d, lstm, max_pool2d
from .engine.take import take
from .engine.tensor import habits as _habits
from .engine.tensor.linear_algebra import einsum
from .engine.transforms import grad, hessian, jacobian, jvp, value_and_grad
from .errors import MicrogradError

if TYPE_CHECKING:
    from . import datasets, nn, optim, plots
    from .checking import check_gradients, gradcheck
    from .compiler import compile
    from .render.drawing import draw
    from .render.explanation import Explanation, explain
    from .watching.tracing import watch

__version__ = "0.2.0"

# These load on first use, so that importing the engine stays quick.
_LAZY_MODULES = ("datasets", "nn", "optim", "plots")
_LAZY_NAMES = {
    "check_gradients": ".checking",
    "gradcheck": ".checking",
    "compile": ".compiler",
    "draw": ".render.drawing",
    "explain": ".render.explanation",
    "Explanation": ".render.explanation",
    "watch": ".watching.tracing",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f".{name}", __name__)
    if name in _LAZY_NAMES:
        return getattr(import_module(_LAZY_NAMES[name], __name__), name)
    _habits.refuse(__name__, name)


def __dir__() -> list[str]:
    return list(__all__)


__all__ = [
    "Explanation",
    "MicrogradError",
    "Tensor",
    "Value",
    "affine",
    "avg_pool2d",
    "check_gradients",
    "clip",
    "compile",
    "concatenate",
    "conv2d",
    "cos",
    "datasets",
    "define_operation",
    "dot",
    "draw",
    "einsum",
    "erf",
    "exp",
    "explain",
    "gelu",
    "grad",
    "gradcheck",
    "hessian",
    "jacobian",
    "jvp",
    "leaky_relu",
    "log",
    "log_softmax",
    "logsumexp",
    "lstm",
    "max_pool2d",
    "maximum",
    "minimum",
    "nn",
    "no_grad",
    "optim",
    "pad",
    "plots",
    "relu",
    "sigmoid",
    "sin",
    "softmax",
    "softplus",
    "sqrt",
    "stack",
    "step",
    "take",
    "tanh",
    "value_and_grad",
    "watch",
    "where",
]
