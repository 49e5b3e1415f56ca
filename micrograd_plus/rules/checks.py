"""Computes an operation, and turns a NaN, an infinity or a misfit into an error that names the cause.

An infinity or NaN that was handed in may pass through (a mask of -inf is useful). Making one is the error.
"""

from __future__ import annotations

import contextvars
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import (
    DivisionByZeroError,
    DomainError,
    IndexingError,
    MicrogradError,
    ShapeError,
    TooLargeError,
)

if TYPE_CHECKING:
    from .operation import Operation

# NumPy keeps its error settings in a context variable. Running in a copy of a ready-made context is ten
# times cheaper than `with np.errstate(...)`, and as safe between threads.
STRICT = contextvars.Context()
STRICT.run(np.seterr, all="raise", under="ignore")
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")

# Sweeps run in QUIET and judge only their final gradients, so the operations in their rules go unchecked.
is_quiet: contextvars.ContextVar[bool] = contextvars.ContextVar("is_quiet", default=False)
QUIET.run(is_quiet.set, True)

_BOTH_BRANCHES = (
    "If this is in the unused branch of a `where`, which computes both, mask its input too, as in "
    "f(mp.where(mask, x, 1))."
)


def on_floats(operation: Operation, operands: Sequence[Any]) -> float:
    try:
        result: float = operation.on_floats(*operands)
    except MicrogradError:
        raise
    except OverflowError:
        raise _no_result(operation, operands, math.inf) from None
    except (ValueError, ZeroDivisionError):
        raise _no_result(operation, operands, math.nan) from None
    if not math.isfinite(result) and _newly_broken(result, operands):
        raise _no_result(operation, operands, result)
    return result


def on_arrays(operation: Operation, operands: Sequence[Any]) -> Any:
    try:
        return STRICT.copy().run(operation.on_arrays, *operands)
    except MicrogradError:
        raise
    except FloatingPointError:
        pass  # judged below by the result, since an overflow on the way can be harmless
    except (IndexError, ValueError) as error:
        raise _misfit(operation, operands, error) from None

    result = QUIET.copy().run(operation.on_arrays, *operands)
    arrays = operands[: operation.count_inputs(operands)]
    if operation.kind.name == "POINTWISE":
        broken = _newly_broken(result, np.broadcast_arrays(*arrays))
        if broken.any():
            index = tuple(np.argwhere(broken)[0].tolist())
            numbers = [float(array[index]) for array in np.broadcast_arrays(*arrays)]
            raise _no_result(operation, numbers, result[index], f" (at index {list(index)})" if index else "")
    elif _newly_broken(result, [np.abs(array).max(initial=0) for array in arrays]).any():
        shapes = " and ".join(str(np.shape(array)) for array in arrays)
        overflowed = not np.isnan(result).any()
        reason = operation.domain or "its numbers are too large for a float"
        raise (TooLargeError if overflowed else DomainError)(
            f"{operation.name} of shape {shapes} has no finite result: {reason}."
        )
    return result


def all_finite(array: Any) -> bool:
    # The sum of squares is one quick pass with no new array. Only if it overflows must we look closer.
    return math.isfinite(np.vdot(array, array)) or bool(np.isfinite(array).all())


def written(operation: Operation, numbers: Sequence[Any]) -> str:
    """The operation on these numbers as it would be typed, for a message: log(-1), 3 / 0."""
    if operation.binds == "atom" or len(numbers) != 2:
        shown = [f"{number:g}" for number in numbers[:6]] + ["..."] * (len(numbers) > 6)
        return f"{operation.name}({', '.join(shown)})"
    left, right = (f"({number:g})" if number < 0 else f"{number:g}" for number in numbers)
    sign = operation.formula.partition("}")[2].partition("{")[0]
    return f"{operation.name}: {left}{sign}{right}"


def _newly_broken(result: Any, operands: Sequence[Any]) -> Any:
    came_from_numbers = ~np.isnan(operands).any(axis=0)
    came_from_finite = np.isfinite(operands).all(axis=0)
    return (np.isnan(result) & came_from_numbers) | (np.isinf(result) & came_from_finite)


def _no_result(operation: Operation, numbers: Sequence[Any], result: float, place: str = "") -> DomainError:
    what = written(operation, numbers) + place
    divisor = {"divide": -1, "power": 0}.get(operation.name)
    if divisor is not None and numbers[divisor] == 0:
        return DivisionByZeroError(f"{what} divides by zero, so it has no value. {_BOTH_BRANCHES}")
    # Where a row has a domain and cannot overflow, an infinity is the edge of that domain, as in log(0).
    if math.isinf(result) and (operation.overflow or not operation.domain):
        cure = operation.overflow or "scale the numbers down before this step"
        return TooLargeError(f"{what} is too large for a float; {cure}. {_BOTH_BRANCHES}")
    return DomainError(
        f"{what} has no finite real value{': ' if operation.domain else ''}{operation.domain}."
    )


def _misfit(operation: Operation, operands: Sequence[Any], error: Exception) -> Exception:
    shapes = [str(np.shape(array)) for array in operands[: operation.count_inputs(operands)]]
    listed = (
        f"shape {shapes[0]}" if len(set(shapes)) == 1 else f"shapes {' and '.join(dict.fromkeys(shapes))}"
    )
    if operation.kind.name == "POINTWISE":
        reason = "counting from the right, sizes must be equal or 1"
    elif operation.name == "matmul":
        listed = f"shapes {' and '.join(shapes)}"
        reason = "in a @ b, each row of a must be as long as each column of b, and batch sizes must match"
    else:
        reason = str(error).strip().rstrip(".")
    kind = IndexingError if isinstance(error, IndexError) else ShapeError
    return kind(f"{operation.name} does not work on {listed}: {reason}.")
