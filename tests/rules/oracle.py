"""An oracle that shares nothing with the library: textbook definitions in mpmath, nudged at 120 digits."""

import mpmath
import numpy as np

mpmath.mp.dps = 120
NUDGE = mpmath.mpf(10) ** -25

POINTWISE = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "negative": lambda x: -x,
    "power": lambda x, n: x**n,
    "exp": mpmath.exp,
    "log": mpmath.log,
    "sqrt": mpmath.sqrt,
    "sin": mpmath.sin,
    "cos": mpmath.cos,
    "tanh": mpmath.tanh,
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "softplus": lambda x: mpmath.log(1 + mpmath.exp(x)),
    "binary_cross_entropy": lambda z, t: mpmath.log(1 + mpmath.exp(z)) - t * z,
    "tan": mpmath.tan,
    "arcsin": mpmath.asin,
    "arccos": mpmath.acos,
    "arctan": mpmath.atan,
    "arctan2": mpmath.atan2,
    "hypot": mpmath.hypot,
    "sinh": mpmath.sinh,
    "cosh": mpmath.cosh,
    "arcsinh": mpmath.asinh,
    "arccosh": mpmath.acosh,
    "arctanh": mpmath.atanh,
    "log10": mpmath.log10,
    "log1p": mpmath.log1p,
    "expm1": mpmath.expm1,
    "erf": mpmath.erf,
    "log2": lambda x: mpmath.log(x, 2),
    "logaddexp": lambda a, b: mpmath.log(mpmath.exp(a) + mpmath.exp(b)),
    "gelu": lambda x: x * mpmath.ncdf(x),
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x, slope: x if x > 0 else slope * x,
    "abs": abs,
    "step": lambda x, at_zero: int(x > 0),
    "maximum": max,
    "minimum": min,
    "clip": lambda x, low, high: min(max(x, low), high),
    "where": lambda condition, a, b: a if condition else b,
    "greater": lambda a, b: int(a > b),
    "at_least": lambda a, b: int(a >= b),
    "beats": lambda a, b: int(a > b),
    "equal": lambda a, b: int(a == b),
    "unequal": lambda a, b: int(a != b),
    "sign": mpmath.sign,
    "identity": lambda x: x,
    "lift_zero": lambda x, factor: x,
}
# These bring a first argument from −2 to 2 into the function's domain.
INTO_DOMAIN = {
    **dict.fromkeys(["log", "log2", "log10", "sqrt", "power"], abs),
    **dict.fromkeys(["arcsin", "arccos", "arctanh", "log1p", "tan"], lambda x: x / 4),
    "arccosh": lambda x: abs(x) + 1,
}


def elementwise(function):
    return np.vectorize(function, otypes=[object])


def derivative(f, arrays, *directions):
    """The derivative of `f` along each direction in turn. A direction has one array for each argument."""

    def nudged(point, remaining):
        if not remaining:
            return np.asarray(f(*[np.asarray(x, dtype=object) for x in point]), dtype=object)
        ends = [
            nudged([x + exact(v) * size for x, v in zip(point, remaining[0])], remaining[1:])
            for size in (NUDGE, -NUDGE)
        ]
        return (ends[0] - ends[1]) / (2 * NUDGE)

    return np.array(nudged([exact(array) for array in arrays], directions), dtype=float)


def exact(array):
    return elementwise(mpmath.mpf)(np.asarray(array, dtype=float))
