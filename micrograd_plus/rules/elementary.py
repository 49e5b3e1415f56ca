"""More functions of one number at a time, under NumPy's names. The rows read as in pointwise.py."""

import math
from typing import Any

import numpy as np

from . import kernels
from .operation import Operation
from .pointwise import cos, exp, lift_zero, log, sigmoid, sqrt

# Angles

_NEEDS_A_SINE = "it needs a number from −1 to 1"


def _why_steep(x: Any) -> str:
    is_at_edge = np.any(np.abs(x) == 1)
    return "Its slope is infinite at ±1, so keep its input off that, with mp.clip." if is_at_edge else ""


tan = Operation("tan", math.tan, np.tan, lambda grad, out, x: grad / cos(x) ** 2)
arcsin = Operation(
    "arcsin", math.asin, np.arcsin,
    lambda grad, out, x: grad / sqrt((1 - x) * (1 + x)),  # 1 − x² would lose its digits near 1
    domain=_NEEDS_A_SINE, steep=_why_steep,
)  # fmt: skip
arccos = Operation(
    "arccos", math.acos, np.arccos,
    lambda grad, out, x: -grad / sqrt((1 - x) * (1 + x)),
    domain=_NEEDS_A_SINE, steep=_why_steep,
)  # fmt: skip
arctan = Operation("arctan", math.atan, np.arctan, lambda grad, out, x: grad / (1 + x * x))
arctan2 = Operation(
    "arctan2", math.atan2, np.arctan2,
    lambda grad, out, y, x: grad * x / hypot(y, x) / hypot(y, x),  # x² + y² could overflow, or round to 0
    lambda grad, out, y, x: -grad * y / hypot(y, x) / hypot(y, x),
)  # fmt: skip
hypot: Operation = Operation(
    "hypot", math.hypot, np.hypot,
    lambda grad, out, a, b: grad * a / lift_zero(out, a),  # the kink at (0, 0) has slope 0
    lambda grad, out, a, b: grad * b / lift_zero(out, b),
)  # fmt: skip

# Hyperbolic functions

sinh = Operation("sinh", math.sinh, np.sinh, lambda grad, out, x: grad * cosh(x))
cosh: Operation = Operation("cosh", math.cosh, np.cosh, lambda grad, out, x: grad * sinh(x))
arcsinh = Operation("arcsinh", math.asinh, np.arcsinh, lambda grad, out, x: grad / hypot(x, 1.0))
arccosh = Operation(
    "arccosh", math.acosh, np.arccosh,
    lambda grad, out, x: grad / (sqrt(x - 1) * sqrt(x + 1)),
    domain="it needs a number of 1 or more", steep=_why_steep,
)  # fmt: skip
arctanh = Operation(
    "arctanh", math.atanh, np.arctanh,
    lambda grad, out, x: grad / ((1 - x) * (1 + x)),
    domain="it needs a number between −1 and 1",
)  # fmt: skip

# Logarithms

log2 = Operation(
    "log2", math.log2, np.log2,
    lambda grad, out, x: grad / x / math.log(2),
    domain=log.domain,
)  # fmt: skip
log10 = Operation(
    "log10", math.log10, np.log10,
    lambda grad, out, x: grad / x / math.log(10),
    domain=log.domain,
)  # fmt: skip
log1p = Operation(
    "log1p", math.log1p, np.log1p,
    lambda grad, out, x: grad / (1 + x),
    domain="it needs a number above −1",
)  # fmt: skip
expm1 = Operation("expm1", math.expm1, np.expm1, lambda grad, out, x: grad * exp(x))
logaddexp = Operation(
    "logaddexp",
    lambda a, b: a + math.log(2) if a == b else max(a, b) + math.log1p(math.exp(-abs(a - b))),
    np.logaddexp,
    lambda grad, out, a, b: grad * sigmoid(a - b),
    lambda grad, out, a, b: grad * sigmoid(b - a),
)

# The bell curve

_ROOT_2, _ROOT_2_PI = math.sqrt(2), math.sqrt(2 * math.pi)


def _gelu(x: Any) -> Any:
    result = kernels.erf(x / _ROOT_2)
    result += 1
    result *= 0.5
    result *= x
    return result


erf = Operation(
    "erf", math.erf, kernels.erf, lambda grad, out, x: grad * 2 * exp(-(x * x)) / math.sqrt(math.pi)
)
gelu = Operation(  # x times the chance that a standard normal number is below x
    "gelu", lambda x: (1 + math.erf(x / _ROOT_2)) / 2 * x, _gelu,
    lambda grad, out, x: grad * ((1 + erf(x / _ROOT_2)) / 2 + x * exp(-0.5 * (x * x)) / _ROOT_2_PI),
)  # fmt: skip

IN_NUMPY = (
    tan, arcsin, arccos, arctan, arctan2, hypot, sinh, cosh, arcsinh, arccosh, arctanh,
    log2, log10, log1p, expm1, logaddexp,
)  # fmt: skip
