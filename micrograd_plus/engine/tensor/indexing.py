"""Takes a NumPy index apart into a fixed pattern and private copies of its arrays."""

import operator
from typing import Any

import numpy as np

from ...errors import IndexingError
from ...rules.linear import ARRAY, Pattern
from ..node import Node


def split_index(key: Any) -> tuple[Pattern, list[Any]]:
    pattern: list[Any] = []
    arrays: list[Any] = []
    for part in key if isinstance(key, tuple) else (key,):
        if type(part) is int or part is None or part is Ellipsis:
            pattern.append(part)
        elif isinstance(part, slice):
            pattern.append(slice(_bound(part.start), _bound(part.stop), _bound(part.step)))
        elif isinstance(part, np.integer):
            pattern.append(int(part))
        else:
            pattern.append(ARRAY)
            arrays.append(part if isinstance(part, Node) else _index_array(part))
    return tuple(pattern), arrays


def _bound(bound: Any) -> int | None:
    try:
        return None if bound is None else operator.index(bound)
    except TypeError:
        raise IndexingError(
            f"A slice needs whole numbers, but got {bound!r}. Divide with //, not /."
        ) from None


def _index_array(part: Any) -> Any:
    try:
        array = np.array(part)
    except ValueError:
        raise IndexingError("A nested list of indices must have rows of equal length.") from None
    return array.astype(np.intp) if array.size == 0 and array.dtype != bool else array
