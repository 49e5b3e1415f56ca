"""Turns what users pass as data into floats and float arrays, or says why it cannot."""

import reprlib
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from ...errors import ArgumentError, DataTypeError, ShapeError, TooLargeError
from ...rules import Recorder
from ...rules.checks import STRICT
from .copies import noted

Array: TypeAlias = NDArray[Any]
Axis: TypeAlias = int | tuple[int, ...] | None

PLAIN = frozenset({float, int, np.float64})  # the usual types of constant, which need no checking
REAL = (float, int, Real, Decimal, np.bool_)  # the first two only because they are quick to test


def as_number(data: Any, what: str) -> float:
    if isinstance(data, float):
        return float(data)
    if isinstance(data, np.ndarray) and data.ndim == 0:
        data = data[()]
    if isinstance(data, REAL):
        try:
            return float(data)
        except OverflowError:
            raise TooLargeError(f"{what} is too large for a float, which ends near 1.8e308.") from None
    if isinstance(data, Recorder):
        hint = " It is already in a graph: use it as it is, or take its number with .item()."
    else:
        hint = " For many numbers, use a Tensor." if isinstance(data, (list, tuple, np.ndarray)) else ""
    raise DataTypeError(f"{what} must be a real number, but got {_shown(data)}.{hint}")


def is_numeric(x: Any) -> bool:
    """Whether this is a number, or anything that NumPy would read as an array."""
    if isinstance(x, (Recorder, *REAL)) or hasattr(type(x), "__array__"):
        return True
    return isinstance(x, Sequence) and not isinstance(x, (str, bytes))


def as_flag(flag: Any, what: str) -> bool:
    if not isinstance(flag, (bool, int, np.bool_, np.integer)) or flag not in (0, 1):
        raise DataTypeError(f"{what} must be True or False, but got {flag!r}.")
    return bool(flag)


def whole_number(number: Any, what: str, least: int = 1) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) < least:
        raise ArgumentError(f"{what} must be a whole number of {least} or more, but got {number!r}.")
    return int(number)


def as_array(data: Any, what: str, dtype: Any = np.float64) -> Array:
    """A private copy of `data`. Floats keep their precision; whole numbers and booleans become `dtype`."""
    if type(data) is np.ndarray and data.dtype.kind == "f":
        return data.copy("K")
    if holds_nodes(data):
        raise DataTypeError(
            f"{what} must be plain numbers, but got Values or Tensors, whose gradients would be lost. "
            "Join them with mp.stack(...), or take their numbers with .data."
        )
    if isinstance(data, np.ndarray) and type(data) is not np.ndarray and np.ma.is_masked(data):
        raise DataTypeError(
            f"{what} is a masked array, whose mask would be lost. Call .filled() on it first."
        )
    try:
        array = np.array(data, order="K")
    except ValueError:
        raise ShapeError(f"{what} must have rows of equal length, but got {_shown(data)}.") from None
    if array.dtype.kind == "f":
        return array
    if array.dtype.kind in "biu":
        return array.astype(dtype)
    strays = [entry for entry in np.array(data, dtype=object).flat if not isinstance(entry, REAL)]
    if strays or array.dtype != object:
        raise DataTypeError(f"{what} must be real numbers, but got {_shown(strays[0] if strays else data)}.")
    return np.array([as_number(entry, what) for entry in array.flat], dtype).reshape(array.shape)


def as_dtype(array: Array, dtype: Any, what: str) -> Array:
    try:
        return STRICT.copy().run(array.astype, dtype, copy=False)
    except FloatingPointError:
        raise TooLargeError(f"{what} is too large for {np.dtype(dtype)}.") from None


def as_constant(data: Any, what: str, dtype: Any) -> Array:
    """Data to go beside a Tensor of type `dtype`. Only an array of floats keeps a type of its own."""
    array = as_array(data, what, dtype)
    return as_dtype(array, dtype, what) if isinstance(data, (list, tuple, float)) else noted(array, data)


def holds_nodes(data: Any) -> bool:
    """Whether `data` is a node, or a list or object array with one inside."""
    if isinstance(data, np.ndarray):
        return data.dtype.hasobject and holds_nodes(data.ravel().tolist())
    if isinstance(data, (list, tuple)):
        return not set(map(type, data)) <= PLAIN and any(map(holds_nodes, data))
    return isinstance(data, Recorder)


def as_axes(axis: Axis, ndim: int, operation: str) -> tuple[int, ...]:
    """Any of NumPy's ways to name axes, as a tuple with none negative."""
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int and -ndim <= axis < ndim:
        return (axis % ndim,)
    try:
        return tuple(normalize_axis_tuple(axis, ndim))
    except (ValueError, TypeError):
        valid = f"axes run from {-ndim} to {ndim - 1}, each named once" if ndim else "there are no axes"
        raise ShapeError(f"{operation} got axis={axis!r}, but in {ndim} dimensions {valid}.") from None


def _shown(data: Any) -> str:
    return "None" if data is None else f"the {type(data).__name__} {reprlib.repr(data)}"
