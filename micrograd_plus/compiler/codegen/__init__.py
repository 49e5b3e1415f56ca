"""The back ends, which turn a Program into a function.

python.py    writes Python and NumPy    (differentiate, simplify, spelling, memory, names)
native.py    runs a graph of Values as machine code, if Numba is installed    (table, arithmetic, kernel)
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Replay(NamedTuple):
    function: Callable[..., Any]  # gives (loss, the weights' slopes, the tensors'), or the Guard that failed
    source: Callable[[], str]
    takes_arrays: bool  # whether it is as quick with the weights in an array as in a list
