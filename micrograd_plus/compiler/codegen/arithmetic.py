"""The table of rules as two functions that Numba can compile: one for results, and one for gradients.

A result comes from the row's own `on_floats`. A rule is run once on nodes, and written out by the Python back
end. So a new row needs no code here.
"""

import builtins
import math
from collections.abc import Callable
from functools import cache
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ...engine import Value, ordered
from ...rules import OPERATIONS, Kind, Operation, no_slope
from .python import Body
from .simplify import simplify

MOST_OPERANDS = 3


@cache
def rows() -> dict[Operation, int]:
    """The rows that are plain arithmetic on floats, numbered."""
    listed = [row for _, row in sorted(OPERATIONS.items()) if _is_plain(row)]
    return {row: number for number, row in enumerate(row for row in listed if _shares(row) is not None)}


def functions(jit: Callable[[Any], Any]) -> tuple[Any, Any, str]:
    """`result(row, a, b, c)` and `share(rule, grad, out, a, b, c)`, and a text that sums them up."""
    body = Body([], [])
    results, shares = ["def result(row, a, b, c):"], ["def share(rule, grad, out, a, b, c):"]
    for row, number in rows().items():
        function = body.names.bound(row.on_floats, row.name)
        results.append(f" if row == {number}: return float({function}({', '.join('abc'[: len(row.rules)])}))")
        for position, share in enumerate(_shares(row) or ()):
            (instructions, _), find = simplify(share[1:], share[:1], 2**62)
            rule = Body(instructions, [find(share[0])])
            rule.names, rule.texts = body.names, dict(zip(map(find, share[1:]), ("grad", "out", *"abc")))
            lines = [*rule.write(instructions, "v"), f"return {rule.text(find(share[0]))}"]
            shares += [f" if rule == {MOST_OPERANDS * number + position}:", *[f"  {line}" for line in lines]]
    source = "\n".join([*results, " return nan", *shares, " return nan"])
    codes: list[Any] = []

    def noted(function: Any) -> Any:
        codes.append((function.__code__.co_code, function.__code__.co_consts, function.__code__.co_names))
        return jit(function)

    scope = {
        name: _translated(x, noted) for name, x in body.names.objects.items() if type(x) is not ModuleType
    }
    exec(source, scope)
    return jit(scope["result"]), jit(scope["share"]), source + repr(codes)


@cache
def _shares(row: Operation) -> list[tuple[Any, ...]] | None:
    """For each input, its share as a graph, and then that graph's leaves. None if a rule is not plain."""
    for number in 0.5, 1.5:  # one of which is inside each domain
        leaves = [Value(number) for _ in range(2 + len(row.rules))]
        try:
            shares = [0.0 if rule is no_slope else rule(*leaves) for rule in row.rules]
        except (ArithmeticError, TypeError):  # the second, for a row with a setting
            continue
        used = {node.operation for node in ordered(*[x for x in shares if isinstance(x, Value)])} - {None}
        return [(share, *leaves) for share in shares] if all(map(_is_plain, used)) else None
    return None


def _is_plain(row: Any) -> bool:
    if row.kind is not Kind.POINTWISE or not row.on_floats or len(row.rules) > MOST_OPERANDS:
        return False
    try:
        _translated(row.on_floats, lambda function: function)
    except LookupError:
        return False
    return True


def _translated(thing: Any, jit: Callable[[Any], Any]) -> Any:
    """A function with all that it calls compiled too. It may use numbers, `math` and other rows."""
    if thing is math or isinstance(thing, (float, int, BuiltinFunctionType)):
        return thing
    if thing is float:
        return np.float64  # Numba's own `float` takes no bool
    if isinstance(thing, Operation):
        holder = ModuleType(thing.name)  # Numba can read a module's attributes
        vars(holder)["on_floats"] = _translated(thing.on_floats, jit)
        return holder
    if not isinstance(thing, FunctionType):
        raise LookupError
    known = vars(builtins) | thing.__globals__
    scope = {name: _translated(known[name], jit) for name in thing.__code__.co_names if name in known}
    cells = [CellType(_translated(cell.cell_contents, jit)) for cell in thing.__closure__ or ()]
    return jit(FunctionType(thing.__code__, scope | {"__name__": __name__}, closure=tuple(cells)))
