"""How each operation is written in Python. Any not listed here calls its own function from the table.

Every expression has brackets round it. `ast.unparse` takes the needless ones out when the source is shown.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ...rules import Operation, linear, pointwise, products
from ..ir import HostCall, Instruction, Slot, exactly, sample_of
from .names import Names

_LONGEST_SUM = 100  # Python's own compiler recurses once for each term
_shared_zeros = lru_cache(64)(np.zeros)

OPERATORS = {pointwise.add: "+", pointwise.subtract: "-", pointwise.multiply: "*", pointwise.divide: "/"}
_COMPARISONS = {
    pointwise.greater: ">",
    pointwise.at_least: ">=",
    pointwise.equal: "==",
    pointwise.unequal: "!=",
}
_ON_BOTH = {**{row: f"({{0}} {sign} {{1}})" for row, sign in OPERATORS.items()}, pointwise.negative: "(-{0})"}
_ON_FLOATS = {
    **_ON_BOTH,
    **{row: f"(1.0 if {{0}} {sign} {{1}} else 0.0)" for row, sign in _COMPARISONS.items()},
    pointwise.relu: "(0.0 if {0} <= 0.0 else {0})",
    pointwise.where: "({1} if {0} else {2})",
}
_ON_ARRAYS = {
    **_ON_BOTH,
    **{row: f"({{0}} {sign} {{1}})" for row, sign in _COMPARISONS.items()},
    pointwise.power: "({0} ** {1})",
    products.matmul: "({0} @ {1})",
    linear.cast: "np.asarray({0}, {1})",
}


def spell(instruction: Instruction, texts: list[str], names: Names) -> str:
    """The expression for an instruction, given those of its operands."""
    operation = instruction.operation
    if type(operation) is HostCall:
        parts = [_filled(x, texts, names) for x in operation.arguments]
        parts += [f"{name}={_filled(x, texts, names)}" for name, x in operation.options.items()]
        text = f"{names.constant(operation.function)}({', '.join(parts)})"
        return f"float({text})" if operation.gives_number else text
    samples = list(map(sample_of, instruction.operands))
    if operation.on_floats and all(type(sample) is float for sample in samples):
        return _on_floats(operation, texts, names)
    if isinstance(samples[0], np.ndarray) and (method := _as_method(operation, samples, texts, names)):
        return texts[0] + method
    if operation in _COMPARISONS and type(instruction.operands[1]) is float and instruction.operands[1] == 0:
        texts = [texts[0], _zeros((), samples[0].dtype, names)]
    if operation in _ON_ARRAYS:
        return _ON_ARRAYS[operation].format(*texts)
    if operation is pointwise.relu and samples[0].flags.c_contiguous:
        return f"np.maximum({texts[0]}, {_zeros(samples[0].shape, samples[0].dtype, names)})"
    if operation is linear.stack and all(type(sample) is float for sample in samples[:-1]):
        return f"np.array([{', '.join(texts[:-1])}])"
    return _call(operation.on_arrays, operation, texts, names)


def subscript(pattern: tuple[Any, ...], arrays: list[str], names: Names) -> str:
    remaining, parts = iter(arrays), []
    for part in pattern:
        if isinstance(part, slice):
            parts.append(
                ":".join("" if bound is None else str(bound) for bound in (part.start, part.stop, part.step))
            )
        else:
            parts.append(next(remaining) if part == linear.ARRAY else names.constant(part))
    return f"[{', '.join(parts) or '()'}]"


def _filled(argument: Any, texts: list[str], names: Names) -> str:
    if type(argument) is Slot:
        text, kind = texts[argument.position], argument.kind
        if kind in (None, float):
            return text
        is_whole = issubclass(kind, (int, np.integer)) and kind is not bool
        return (
            f"{names.bound(exactly)}({names.constant(kind)}, {text})"
            if is_whole
            else f"{names.constant(kind)}({text})"
        )
    parts = (argument.start, argument.stop, argument.step) if type(argument) is slice else argument
    listed = "".join(f"{_filled(part, texts, names)}, " for part in parts)
    return {list: "[{}]", tuple: "({})", slice: "slice({})"}[type(argument)].format(listed)


def _on_floats(operation: Operation, texts: list[str], names: Names) -> str:
    if operation in _ON_FLOATS:
        return _ON_FLOATS[operation].format(*texts)
    if operation is products.weighted_sum and 2 <= len(texts) <= 2 * _LONGEST_SUM:
        weights, inputs, bias = products.split_weighted_sum(tuple(texts))
        return f"({' + '.join([*bias, *map('{} * {}'.format, weights, inputs)])})"
    return _call(operation.on_floats, operation, texts, names)


def _as_method(operation: Operation, samples: list[Any], texts: list[str], names: Names) -> str | None:
    """What follows an array to apply `operation` to it, where there is such a way to write it."""
    if operation is linear.index:
        return subscript(samples[1], texts[2:], names)
    if operation is linear.element:
        return f".item({', '.join(map(str, samples[1]))})" if samples[0].dtype.kind == "f" else None
    if operation is linear.reshape:
        return f".reshape({texts[1]})"
    if operation is linear.transpose:
        return ".T" if samples[1] == (1, 0) else f".transpose({texts[1]})"
    if operation is products.matmul and max(map(np.ndim, samples)) == 2:
        return f".dot({texts[1]})"  # the same product as @, with half the overhead
    return None


def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any], names: Names) -> str:
    """NumPy is quicker with zeros of an array's own type than with Python's 0.0."""
    return (
        names.bound(_shared_zeros(shape, dtype), "zeros" if shape else "zero") if dtype.kind == "f" else "0.0"
    )


def _call(function: Any, operation: Operation, texts: list[str], names: Names) -> str:
    home = "numpy" if isinstance(function, np.ufunc) else getattr(function, "__module__", None)
    if home in ("numpy", math.__name__, "builtins"):
        return f"{names.constant(function)}({', '.join(texts)})"
    name = names.bound(function, "total" if operation is linear.total else operation.name)
    return f"{name}({', '.join(texts)})"
