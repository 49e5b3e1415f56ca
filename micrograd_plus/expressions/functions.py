"""The functions that maths can call. They come from the engine's table, so a new row needs no entry here."""

import inspect
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

from ..engine import functions as public
from ..rules import OPERATIONS, Kind, Operation, losses, no_slope
from ..rules import pointwise as rules

_NOT_FUNCTIONS = ("as_recorded", "hold", "identity", "lift_zero", "where")
_OTHER_NAMES = {
    "abs": "absolute fabs", "clip": "clamp", "divide": "div", "leaky_relu": "leakyrelu", "log": "ln",
    "maximum": "max", "minimum": "min", "multiply": "mul", "negative": "neg", "power": "pow",
    "sigmoid": "sigma expit logistic", "sign": "sgn", "step": "heaviside", "subtract": "sub",
}  # fmt: skip


class Function(NamedTuple):
    apply: Callable[..., Any]
    least: int = 1  # arguments
    most: float = 1

    @property
    def takes(self) -> str:
        least = _in_words(self.least)
        if self.most == self.least:
            return f"{least} number{'s' * (self.least > 1)}"
        return f"{least} {'or more' if self.most == math.inf else f'or {_in_words(int(self.most))}'} numbers"


def _in_words(count: int) -> str:
    return {1: "one", 2: "two", 3: "three"}.get(count, str(count))


def scalar_operations() -> dict[str, Operation]:
    """Each operation from numbers to a number, under every name that it goes by."""
    found: dict[str, Operation] = {}
    for name, operation in OPERATIONS.items():
        is_comparison = len(operation.rules) > 1 and set(operation.rules) == {no_slope}
        is_scalar = operation.kind is Kind.POINTWISE and operation.on_floats
        is_loss = getattr(losses, name, None) is operation and not hasattr(rules, name)
        if is_scalar and not (is_comparison or is_loss or name in _NOT_FUNCTIONS):
            names = [name, *_OTHER_NAMES.get(name, "").split()]
            if name.startswith("arc"):  # arctanh, artanh, atanh
                names += ["a" + name[3:]] + ["ar" + name[3:]] * name.endswith("h")
            found |= dict.fromkeys(names, operation)
    return found


def _function_of(operation: Operation) -> Function:
    """The public function of the same name, if there is one, knows which arguments may be left out."""
    count = len(operation.rules)
    function = getattr(public, operation.name, None)
    if not inspect.isfunction(function):
        return Function(operation, count, count)
    parameters = inspect.signature(function).parameters.values()
    return Function(function, sum(each.default in (each.empty, None) for each in parameters), count)


def _logarithm(x: Any, base: Any = None) -> Any:
    return rules.log(x) if base is None else rules.log(x) / rules.log(base)


def _folded(operation: Operation, *numbers: Any) -> Any:
    return reduce(operation, numbers)


def all_functions() -> dict[str, Function]:
    # NumPy has these two, which need no row of their own.
    functions = {
        "square": Function(lambda x: rules.power(x, 2.0)),
        "reciprocal": Function(lambda x: rules.divide(1.0, x)),
    }
    for name, operation in scalar_operations().items():
        if operation is rules.log:
            functions[name] = Function(_logarithm, 1, 2)
        elif operation in (rules.maximum, rules.minimum):
            functions[name] = Function(partial(_folded, operation), 2, math.inf)
        else:
            functions[name] = _function_of(operation)
    return functions


FUNCTIONS = all_functions()
