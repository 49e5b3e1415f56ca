"""Files of format version 1 have no checksum, and hold only what was searched for at the time."""

from enum import Enum
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...engine import Node
from ..about import is_users
from ..parts import SEQUENCES, is_called_or_record
from ..state import State


@cache
def was_searched(kind: type) -> bool:
    """That search entered any library's callable objects, but no set, function or plain object."""
    if issubclass(kind, (Node, *SEQUENCES, dict, np.ndarray, SimpleNamespace)):
        return True
    is_layer = callable(getattr(kind, "parameters", None))
    return is_layer or (is_users(kind) and is_called_or_record(kind) and not issubclass(kind, type))


def without_enums(state: State, owners: dict[str, Any]) -> State:
    """It took a member of an Enum for such an object, and wrote out the insides of its class."""
    members = tuple(f"{path}." for path, owner in owners.items() if isinstance(owner, Enum))
    return {path: kept for path, kept in state.items() if not f"{path}.".startswith(members)}
