"""`take`: indexing that a compiled step can replay with any index."""

from typing import Any

import numpy as np

from ..errors import IndexingError
from .tensor import Tensor


def take(items: Any, index: Any) -> Any:
    """`items[index]`, for a nested list, an array or a Tensor. A list of indices gives an item for each.

    >>> take([[1, 2], [3, 4]], 1)
    [3, 4]
    """
    is_array = isinstance(items, (Tensor, np.ndarray))
    if not is_array and isinstance(index, (list, tuple, range, np.ndarray, Tensor)):
        return [take(items, each) for each in index]
    return item_at(items, index)


def item_at(items: Any, index: Any) -> Any:
    try:
        return _copied(items[index])
    except (IndexError, TypeError):
        count = len(items)
        raise IndexingError(
            f"take needs a whole number from {-count} to {count - 1} for {count} items, but got {index!r}."
        ) from None


def _copied(item: Any) -> Any:
    """A row of its own, so that editing it does not edit the table."""
    return list(map(_copied, item)) if isinstance(item, (list, tuple)) else item
