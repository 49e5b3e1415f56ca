"""`define_operation`: the one call by which a user adds a row to the table."""

import string
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import ArgumentError, DataTypeError, MicrogradError, UnsupportedError
from ..rules import Kind, Operand, Operation
from .functions import apply
from .node import Node
from .support.convert import as_array

_DEFINED: dict[str, "Defined"] = {}  # apart from the built-in table, so that no name can replace one of ours


class Defined(Operation):
    """A user's operation. Its functions see read-only arrays, so they cannot rewrite the record."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        if _DEFINED[self.name] is not self:
            raise UnsupportedError(
                f"This graph uses an earlier definition of {self.name!r}; compute it again."
            )
        return _look_up, (self.name,)

    def __deepcopy__(self, memo: Any) -> "Defined":
        return self


def define_operation(
    name: str, forward: Callable[..., Any], *rules: Callable[..., Any], formula: str = ""
) -> Callable[..., Any]:
    """Add an operation, and return the function that applies it to numbers, arrays, Values and Tensors.

    `forward(*inputs)` computes the result with NumPy. Each input has a rule, `rule(grad, out, *inputs)`, that
    returns its share of the gradient, written with operators and `mp` functions. `formula` is how pictures
    write the operation, with {0} and {1} for the inputs.

    >>> cube = define_operation("cube", lambda x: x**3, lambda grad, out, x: grad * 3 * x**2)
    >>> cube(2.0)
    8.0
    """
    if not isinstance(name, str) or not rules or not all(map(callable, (forward, *rules))):
        raise ArgumentError("define_operation takes a name, a forward function, and one rule for each input.")
    _check_formula(formula, len(rules))

    def on_arrays(*operands: Any) -> Any:
        try:
            result = forward(*map(_read_only, operands))
        except TypeError as error:
            raise DataTypeError(
                f"The forward function of {name!r} failed on arrays ({error}). "
                "Write it with NumPy, or wrap it in np.vectorize."
            ) from error
        return as_array(result, f"The result of {name!r}")

    def on_floats(*operands: float) -> float:
        with np.errstate(all="ignore"):
            result = forward(*map(np.float64, operands))  # these have an array's methods
        number = as_array(result, f"The result of {name!r}")
        if number.size != 1:
            raise DataTypeError(f"{name!r} gives shape {number.shape}, so it needs a Tensor and not a Value.")
        return float(number.item())

    guarded = [_guarded(name, rule) for rule in rules]
    operation = Defined(
        name, on_floats, on_arrays, *guarded, kind=Kind.GENERAL, formula=formula, listed=False
    )
    _DEFINED[name] = operation

    def function(*arguments: Operand) -> Operand:
        if len(arguments) != len(rules):
            raise ArgumentError(
                f"{name} takes one input for each of its rules, so {len(rules)}, but got {len(arguments)}."
            )
        return apply(operation, *arguments)

    function.__name__ = name
    return function


def _guarded(name: str, rule: Callable[..., Any]) -> Callable[..., Any]:
    def guarded(*operands: Operand) -> Operand:
        try:
            share = rule(*map(_read_only, operands))
        except TypeError as error:
            hint = "" if isinstance(error, MicrogradError) else " It is called as rule(grad, out, *inputs)."
            raise UnsupportedError(f"The rule of {name!r} failed: {str(error).rstrip('.')}.{hint}") from error
        except ValueError as error:
            if "truth value" not in str(error):
                raise
            raise UnsupportedError(
                f"The rule of {name!r} branches on a whole array. Use mp.where(x > 0, a, b) and not `if`."
            ) from error
        if isinstance(share, Node):
            return share
        array = as_array(share, f"The share returned by the rule of {name!r}")
        return array if array.ndim else array.item()

    return guarded


def _read_only(operand: Operand) -> Operand:
    if isinstance(operand, np.ndarray):
        operand = operand.view()
        operand.flags.writeable = False
    return operand


def _check_formula(formula: str, count: int) -> None:
    try:
        fields = {field for _, field, _, _ in string.Formatter().parse(formula) if field is not None}
    except ValueError:
        fields = {"unbalanced"}
    if not fields <= set(map(str, range(count))):
        raise ArgumentError(f"The formula {formula!r} may use only {{0}} to {{{count - 1}}} for the inputs.")


def _look_up(name: str) -> Defined:
    if name not in _DEFINED:
        raise UnsupportedError(f"This graph uses the operation {name!r}. Define it before loading the graph.")
    return _DEFINED[name]
