"""A list of nodes is one vector, and a list of lists one matrix.

A snapshot says which nodes a variable held, without keeping them alive: it is a node's key, or None for
anything else, or a tuple of snapshots. That of an object is a dict of snapshots, as in {".x": 4, ".y": 5}.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from ..engine import Node, Tensor, Value
from ..rules import shape_of
from .calls import serial_of
from .foreign import born_kinds, is_foreign, serial_at_birth

Snapshot: TypeAlias = "int | tuple[Snapshot, ...] | dict[str, Snapshot] | None"

_OURS = {Value, Tensor}
PLAIN = {float, int, bool, str, bytes, type(None), np.float64, np.float32, np.int64}
_MOST_AXES = 4


@dataclass(eq=False, slots=True)
class Bundle:
    """One node, or Values that the user's code keeps together."""

    shape: tuple[int, ...]
    nodes: list[Node | None]  # row by row. None where the number is not in this graph.
    is_heap: bool = False  # we gathered them, so their order and shape are not the user's

    @classmethod
    def heap(cls, nodes: Sequence[Node]) -> "Bundle":
        return cls((len(nodes),), list(nodes), is_heap=True) if len(nodes) != 1 else cls((), list(nodes))

    @property
    def members(self) -> list[Node]:
        return [node for node in self.nodes if node is not None]

    @property
    def array_shape(self) -> tuple[int, ...]:
        """Its shape as one array. Tensors of unequal shapes make one long vector."""
        shapes = self._shapes()
        if len(shapes) == 1:
            return self.shape + shapes.pop()
        return (sum(np.size(node.result) for node in self.members),)

    def array(self, numbers: Callable[[Node], Any]) -> Any:
        """The numbers of its nodes as that array, with NaN where there is no node."""
        shapes = self._shapes()
        if len(shapes) > 1:
            return np.concatenate([np.ravel(numbers(node)) for node in self.members])
        blank = np.full(shapes.pop(), np.nan)
        return np.reshape([blank if node is None else numbers(node) for node in self.nodes], self.array_shape)

    def _shapes(self) -> set[tuple[int, ...]]:
        return {shape_of(node.result) for node in self.members}

    def places(self) -> Iterator[tuple[str, Node]]:
        """Each node, after its indices as they are typed: [4][0]."""
        indices = product(*[[f"[{at}]" for at in range(size)] for size in self.shape])
        return (("".join(index), node) for index, node in zip(indices, self.nodes) if node is not None)


def key_of(thing: Any) -> int | None:
    """A node's serial number. Another engine's node may have none, and then its id serves, negated."""
    kind = type(thing)  # isinstance would wake a lazy proxy
    if kind in _OURS:
        return thing.serial  # type: ignore[no-any-return]
    if kind in born_kinds:
        return serial_at_birth(thing) or -id(thing)
    if issubclass(kind, Node):
        return serial_of(thing)  # type: ignore[no-any-return]
    return -id(thing) if kind not in PLAIN and is_foreign(thing) else None


def is_row(thing: Any) -> bool:
    kind = type(thing)
    if kind is np.ndarray:
        return bool(thing.dtype == object and thing.ndim)
    return issubclass(kind, (list, tuple, deque))


def snapshot(thing: Any, most: int, axes: int = _MOST_AXES) -> Snapshot:
    """It looks at about `most` things, and gives None for a list that holds more."""
    if type(thing) in _OURS or not is_row(thing):
        return key_of(thing)
    if not axes or not 0 < len(thing) <= most:
        return None
    kinds = set(map(type, thing))
    if kinds <= _OURS:
        return tuple(map(serial_of, thing))
    if kinds <= born_kinds:
        return tuple(map(key_of, thing))
    if kinds <= PLAIN:
        return None
    parts = tuple([snapshot(part, most // len(thing), axes - 1) for part in thing])
    return None if parts.count(None) == len(parts) else parts


def flattened(taken: Snapshot) -> tuple[tuple[int, ...], list[int | None]]:
    """Its shape, and its keys row by row. Rows of unequal length make one long vector."""
    if isinstance(taken, dict):
        taken = tuple(taken.values())
    if not isinstance(taken, tuple):
        return (), [taken]
    if tuple not in set(map(type, taken)):
        return (len(taken),), list(taken)  # type: ignore[arg-type]
    shapes, rows = zip(*map(flattened, taken))
    keys = [key for row in rows for key in row]
    return ((len(rows), *shapes[0]) if len(set(shapes)) == 1 else (len(keys),)), keys


def is_regular(taken: Snapshot) -> bool:
    """Whether all its rows have one length, so that a key's place in `flattened` is its index."""
    if not isinstance(taken, tuple) or tuple not in set(map(type, taken)):
        return True
    return len({flattened(row)[0] for row in taken}) == 1 and all(map(is_regular, taken))


def bundles(name: str, taken: Snapshot, by_key: Mapping[Any, Node]) -> Iterator[tuple[str, Bundle]]:
    """The parts of a snapshot that are in one graph, each with its name. Uneven rows stand apart."""
    if isinstance(taken, dict):
        for step, part in taken.items():
            yield from bundles(name + step, part, by_key)
    elif is_regular(taken):
        shape, keys = flattened(taken)
        if not by_key.keys().isdisjoint(keys):
            yield name, Bundle(shape, list(map(by_key.get, keys)))
    else:
        assert isinstance(taken, tuple)
        for position, row in enumerate(taken):
            yield from bundles(f"{name}[{position}]", row, by_key)
