"""Keeps the C library from returning a graph's memory to the system between passes.

A graph's arrays are freed all at once. glibc gives that memory back, and the next pass takes twice as long to
fault it in again, unless glibc has once seen a block of about that size freed (`man mallopt`). So we free
one, in step with the largest array that a graph has held.
"""

import numpy as np

_ARRAYS_IN_A_GRAPH = 128
_LARGEST_BLOCK = 31 << 20  # bytes; glibc learns nothing from a larger one

room = 2048  # bytes; for arrays up to this size, nothing more is needed


def make_room(size: int) -> None:
    global room
    block = min(_ARRAYS_IN_A_GRAPH * size, _LARGEST_BLOCK)
    np.empty(block, np.uint8)
    room = 2 * size if block < _LARGEST_BLOCK else 2**62
