"""Files of format version 1 have no checksum, and hold only what was searched for at the time."""

from collections.abc import Iterable
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import parts
from ..about import is_users


def contents(holder: Any) -> Iterable[tuple[Any, Any]]:
    """That search left out sets, functions, class attributes, and objects that are not callable."""
    if isinstance(holder, (*parts.SEQUENCES, dict, np.ndarray)):
        return parts.contents(holder)
    if isinstance(holder, parts.FUNCTIONS):
        return ()
    is_layer = parts.has_parameters(holder) or (is_users(type(holder)) and callable(holder))
    is_record = is_dataclass(holder) or isinstance(holder, SimpleNamespace)
    return parts.attributes(holder).items() if is_layer or is_record else ()
