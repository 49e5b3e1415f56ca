"""Operations that act on one number at a time. The less common ones are in elementary.py.

Each row gives a name, the function on floats, the function on arrays, then one rule for each input. At a kink
a rule gives the slope of smallest size.
"""

import math
import operator
from typing import Any

import numpy as np

from . import kernels
from .checks import QUIET
from .operation import Function, Operand, Operation, no_slope

# Arithmetic

add = Operation(
    "add", operator.add, np.add,
    lambda grad, out, a, b: grad,
    lambda grad, out, a, b: grad,
    formula="{0:sum} + {1:product}", binds="sum",
)  # fmt: skip
subtract = Operation(
    "subtract", operator.sub, np.subtract,
    lambda grad, out, a, b: grad,
    lambda grad, out, a, b: -grad,
    formula="{0:sum} − {1:product}", binds="sum",
)  # fmt: skip
multiply = Operation(
    "multiply", operator.mul, np.multiply,
    lambda grad, out, a, b: grad * b,
    lambda grad, out, a, b: grad * a,
    formula="{0:product} · {1:power}", binds="product",
)  # fmt: skip
divide = Operation(
    "divide", operator.truediv, np.divide,
    lambda grad, out, a, b: grad / b,
    lambda grad, out, a, b: -grad * out / b,  # −a / b² would underflow for a tiny b
    formula="{0:product} / {1:power}", binds="product",
)  # fmt: skip
negative = Operation(
    "negative", operator.neg, np.negative,
    lambda grad, out, x: -grad,
    formula="−{0:power}", binds="sign",
)  # fmt: skip
power = Operation(
    "power", math.pow, operator.pow,
    lambda grad, out, x, n: grad * n * _raised(_unless_cancelled(x, n), n - 1),
    lambda grad, out, x, n: grad * out * log(_unless_cancelled(x, out)),
    formula="{0:atom}^{1:atom}", binds="power",
    domain="a negative number has only whole powers",
    overflow="scale the numbers down before this step",
    steep=lambda x, n: _why_steep(x),
)  # fmt: skip


def _why_steep(x: Any) -> str:
    """For a power or a square root."""
    if not np.all(x):
        return (
            "Its slope is infinite at 0, and an infinite slope times a gradient of 0 has no value either. "
            "So masking the result is not enough; mask the input too, as in "
            "mp.where(x > 0, mp.sqrt(mp.where(x > 0, x, 1)), 0)."
        )
    if np.any(np.less(x, 0)):
        return "A negative number has no slope with respect to its exponent; make the exponent a constant."
    return ""


def _raised(x: Operand, n: Operand) -> Operand:
    return x if type(n) is float and n == 1 else x**n


def _unless_cancelled(x: Operand, factor: Operand) -> Operand:
    """Keep 0 · 0⁻¹ and 0 · log(0) out of the power rules: both stand for a slope of 0."""
    cannot_be_zero = (type(factor) is float and factor != 0) or (type(x) is float and x != 0)
    return x if cannot_be_zero else lift_zero(x, factor)


lift_zero = Operation(
    "lift_zero",
    lambda x, factor: 1.0 if x == factor == 0 else x,
    lambda x, factor: np.add(x, (x == 0) & (factor == 0), dtype=np.result_type(x, factor)),
    lambda grad, out, x, factor: grad,
    no_slope,
    formula="{0:atom}",
)

# Smooth functions

_MASK_THE_INPUT = "to skip some elements, mask the input and not the result, as in {}(mp.where(x > 0, x, 1))"

exp = Operation(
    "exp", math.exp, np.exp,
    lambda grad, out, x: grad * out,
    overflow="mp.sigmoid, mp.tanh, mp.softplus, mp.softmax and mp.logsumexp never overflow, so use one of "
    "those in place of its formula, or scale the numbers down",
)  # fmt: skip
log: Operation = Operation(
    "log", math.log, np.log,
    lambda grad, out, x: grad / x,
    domain="log needs a number above 0; " + _MASK_THE_INPUT.format("mp.log"),
)  # fmt: skip
sqrt = Operation(
    "sqrt", math.sqrt, np.sqrt,
    lambda grad, out, x: grad / (2.0 * out),
    domain="sqrt needs a number of 0 or more; " + _MASK_THE_INPUT.format("mp.sqrt"),
    steep=_why_steep,
)  # fmt: skip
sin = Operation("sin", math.sin, np.sin, lambda grad, out, x: grad * cos(x))
cos: Operation = Operation("cos", math.cos, np.cos, lambda grad, out, x: -grad * sin(x))
tanh = Operation("tanh", math.tanh, np.tanh, lambda grad, out, x: grad * (1.0 - out * out))
sigmoid = Operation(
    "sigmoid",
    lambda x: 1 / (1 + math.exp(-x)) if x > -700 else math.exp(x),
    lambda x: 1 / (1 + QUIET.copy().run(np.exp, -x)),  # an overflow here gives 1 / inf = 0, which is right
    lambda grad, out, x: grad * out * (1.0 - out),
)
softplus = Operation(
    "softplus",
    lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
    lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    lambda grad, out, x: grad * sigmoid(x),
)

# Functions with kinks


def _leak(x: Operand, slope: Operand) -> Operand:
    """At the kink any slope from `slope` to 1 fits. The smallest is `slope` itself, if it is from 0 to 1."""
    if type(slope) is float and 0 <= slope <= 1:
        return slope
    return where(equal(x, 0.0), clip(slope, 0.0, 1.0), slope)


relu = Operation(
    "relu", lambda x: 0.0 if x <= 0 else x, kernels.relu,
    lambda grad, out, x: grad * greater(x, 0.0),
)  # fmt: skip
leaky_relu = Operation(
    "leaky_relu",
    lambda x, slope: x if x > 0 else slope * x,
    lambda x, slope: np.where(x > 0, x, slope * x),
    lambda grad, out, x, slope: where(greater(x, 0.0), grad, grad * _leak(x, slope)),
    lambda grad, out, x, slope: grad * minimum(x, 0.0),
)
absolute = Operation("abs", abs, np.abs, lambda grad, out, x: grad * sign(x), formula="|{0}|")
step = Operation(
    "step",
    lambda x, at_zero: 1.0 if x > 0 else 0.0 if x < 0 else at_zero if x == 0 else x,
    np.heaviside,
    lambda grad, out, x, at_zero: grad * 0.0,
    lambda grad, out, x, at_zero: grad * equal(x, 0.0),
    formula="step({0})",
)
maximum = Operation(
    "maximum", lambda a, b: b if b > a or b != b else a, np.maximum,
    lambda grad, out, a, b: grad * beats(a, b),
    lambda grad, out, a, b: grad * beats(b, a),
    formula="max({0}, {1})",
)  # fmt: skip
minimum: Operation = Operation(
    "minimum", lambda a, b: b if b < a or b != b else a, np.minimum,
    lambda grad, out, a, b: grad * beats(b, a),
    lambda grad, out, a, b: grad * beats(a, b),
    formula="min({0}, {1})",
)  # fmt: skip
clip = Operation(
    "clip", lambda x, low, high: minimum.on_floats(maximum.on_floats(x, low), high), np.clip,
    lambda grad, out, x, low, high: grad * greater(x, low) * greater(high, x),
    lambda grad, out, x, low, high: grad * at_least(low, x) * greater(high, low),
    lambda grad, out, x, low, high: grad * equal(out, high),
)  # fmt: skip
where: Operation = Operation(
    "where", lambda condition, a, b: a if condition else b, np.where,
    no_slope,
    lambda grad, out, condition, a, b: where(condition, grad, 0.0),
    lambda grad, out, condition, a, b: where(condition, 0.0, grad),
)  # fmt: skip

# Switches, worth 1 or 0. Rules use these in place of `if`, so a recorded gradient holds for any input.


def _comparison(name: str, compare: Function, symbol: str) -> Operation:
    formula = f"[{{0}} {symbol} {{1}}]"
    return Operation(name, lambda a, b: float(compare(a, b)), compare, no_slope, no_slope, formula=formula)


def _beats_on_arrays(a: Any, b: Any) -> Any:
    wins = np.greater(a, b).astype(np.result_type(a, b))
    ties = np.equal(a, b)
    return np.where(ties, 0.5, wins) if ties.any() else wins


greater: Operation = _comparison("greater", operator.gt, ">")
at_least: Operation = _comparison("at_least", operator.ge, "≥")
equal: Operation = _comparison("equal", operator.eq, "=")
unequal = _comparison("unequal", operator.ne, "≠")
beats: Operation = Operation(  # like `greater`, but a tie is worth a half
    "beats", lambda a, b: 0.5 if a == b else float(a > b), _beats_on_arrays,
    no_slope, no_slope,
    formula="[{0} > {1}]",
)  # fmt: skip
sign: Operation = Operation("sign", lambda x: float((x > 0) - (x < 0)), np.sign, no_slope)

# Operations that leave the number alone

identity = Operation("identity", lambda x: x, lambda x: x, lambda grad, out, x: grad, formula="{0:atom}")
hold = Operation("hold", lambda x: x, lambda x: x, no_slope)  # the value goes on, the gradient stops
