"""Folding: turns a graph of any size into a view of a few boxes. Data only; `render` draws it."""

from .levels import Folder, has_gradients, refuse_if_too_large
from .view import ROAMING, STILL, Box, Budget, Group, Link, View

__all__ = [
    "ROAMING",
    "STILL",
    "Box",
    "Budget",
    "Folder",
    "Group",
    "Link",
    "View",
    "has_gradients",
    "refuse_if_too_large",
]
