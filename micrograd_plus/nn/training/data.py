"""Turns the data that users bring (lists, arrays, data frames) into arrays with one example in each row."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from ...datasets.sampling import refuse_crossed_rows
from ...engine import Node
from ...engine.support.convert import Array, as_array, holds_nodes
from ...errors import ArgumentError, DataTypeError, ShapeError
from ...rules.checks import QUIET, all_finite

Columns = tuple[str | float, ...] | None


def as_numbers(data: Any, what: str) -> Array:
    """An array of floats or int64, not copied if it already is one. Nodes give their data."""
    if type(data) is np.ndarray and data.dtype.kind == "f" and data.ndim and data.size:
        return data
    if holds_nodes(data):
        data = _data_inside(data)
    elif hasattr(data, "to_numpy"):
        data = data.to_numpy()
    if type(data) is not np.ndarray or data.dtype.kind not in "fiub":
        try:
            floats = as_array(data, what)
        except DataTypeError as error:
            advice = "Fill in or drop what is missing, and number any categories 0, 1, 2, ..."
            raise DataTypeError(f"{error} {advice}") from None
        whole = np.asarray(data)
        data = whole if whole.dtype.kind in "iub" else floats
    if not data.ndim or not data.size:
        raise ShapeError(f"{what} must hold at least one example, but has shape {data.shape}.")
    return data if data.dtype.kind == "f" else data.astype(np.int64, copy=False)  # type: ignore[no-any-return]


def _data_inside(data: Any) -> Any:
    if isinstance(data, Node):
        return data.current()
    return [_data_inside(entry) for entry in data] if holds_nodes(data) else data


def finite(numbers: Array, dtype: Any, what: str, first_row: int = 0) -> Array:
    """The numbers as `dtype`, unless one of them is NaN or infinite."""
    cast: Array = numbers if numbers.dtype == dtype else QUIET.copy().run(numbers.astype, dtype)
    if cast.dtype.kind != "f" or all_finite(cast):
        return cast
    row, *rest = place = np.argwhere(~np.isfinite(cast))[0].tolist()
    number = numbers[tuple(place)]
    found = "NaN" if np.isnan(number) else f"{number:g}"
    where = f"row {first_row + row}" + "".join(f", column {column}" for column in rest[:1])
    raise ArgumentError(
        f"{what} holds {found} at {where} (counting from 0), but a model needs finite {cast.dtype} numbers. "
        "Fill in or drop such rows first."
    )


def as_pairs(X: Any, y: Any, columns: Columns = None, target_columns: Columns = None) -> tuple[Array, Array]:
    """Inputs and their targets. A flat X is one input for each example."""
    refuse_crossed_rows(X, y)
    if len(columns_of(y) or ()) > 1:
        y = in_order(y, target_columns, "y")
    X, y = as_numbers(in_order(X, columns), "X"), as_numbers(y, "y")
    if len(X) != len(y):
        raise ShapeError(
            f"X has {len(X)} examples (shape {X.shape}) but y has {len(y)} (shape {y.shape}). "
            "Each row of X needs its own row of y."
        )
    return X[:, None] if X.ndim == 1 else X, finite(y, y.dtype, "y")


def columns_of(frame: Any) -> Columns:
    """A data frame's column names. Those that a file could not hold, such as a MultiIndex's, become text."""
    return _names(getattr(frame, "columns", ())) or None


def columns_after(earlier: Columns, frame: Any) -> Columns:
    """The columns that a model knows once it is fitted to this frame. Those it knew keep their order."""
    given = columns_of(frame)
    return earlier if given is None or set(given) == set(earlier or ()) else given


def _names(labels: Any) -> tuple[str | float, ...]:
    return tuple(label if type(label) in (int, float) else str(label) for label in labels)


def in_order(frame: Any, columns: Columns, what: str = "X") -> Any:
    """A data frame, or one row of it, with its columns in the order that the model learned them."""
    if columns is None:
        return frame
    if type(frame) is list and frame and _labels(frame[0], columns):
        return [in_order(row, columns, what) for row in frame]
    labels = _labels(frame, columns)
    given = _names(labels)
    if not given or given == columns:
        return frame
    if set(given) == set(columns) and len(given) == len(columns) == len(set(columns)):
        picked = [labels[given.index(name)] for name in columns]
        return [getattr(frame, name) for name in picked] if isinstance(frame, tuple) else frame[picked]
    if not isinstance(frame, tuple) and all(str in map(type, names) for names in (given, columns)):
        raise ShapeError(
            f"The model was fitted on the columns {list(columns)}, but {what} has {list(given)}."
        )
    return frame  # numbers for names often only count the columns of a file with no header


def arguments_in_order(columns: Columns, inputs: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, Any]:
    """The arguments of a call to a model. Its data is the first, or else comes by keyword."""
    if inputs:
        return (in_order(inputs[0], columns), *inputs[1:]), options
    return inputs, {name: in_order(x, columns) for name, x in options.items()}


def matching_columns(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a model's method, so that it gets a frame's columns in the order that `fit` saw."""

    @wraps(method)
    def matched(model: Any, /, *inputs: Any, **options: Any) -> Any:
        if (task := getattr(model, "fitted_task", None)) is not None:
            inputs, options = arguments_in_order(task.columns, inputs, options)
        return method(model, *inputs, **options)

    return matched


def _labels(frame: Any, columns: tuple[Any, ...]) -> list[Any]:
    """The names in a data frame, or in a row of one, which is a series or a named tuple."""
    if len(columns) > 1 and hasattr(frame, "iloc") and frame.ndim == 1:
        return list(frame.index)
    return list(getattr(frame, "_fields" if isinstance(frame, tuple) else "columns", ()))
