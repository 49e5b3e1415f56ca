"""Keeps track of where each number of a scalar graph now lives, and fetches many of them as one array.

An address is one integer that names a shelf and a position on it. Most shelves are Tensors. Constants have a
shelf of their own, and so do the Values that were not worth vectorising.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..engine import Node
from ..engine.support.convert import Array
from ..rules import linear
from .plan import Scalar

_SHELF = 2**32  # addresses on one shelf
CONSTANTS, LOOSE = 0, 1


class Shelves:
    def __init__(self) -> None:
        self.address: dict[Scalar, int] = {}  # by the number as the old graph has it
        self._shelves: list[Any] = [[], []]
        self._elements: dict[int, Node] = {}
        self._fetched: dict[Any, Any] = {}

    def shelve(self, array: Any) -> int:
        """Give an array a shelf, and return the address of its first element."""
        self._shelves.append(array if array.dtype == np.float64 else array.astype(np.float64))
        return (len(self._shelves) - 1) * _SHELF

    def put(self, array: Node, old: Iterable[Node]) -> None:
        """Say that the elements of `array`, in order, are those nodes of the old graph."""
        start = self.shelve(array)
        self.address.update(zip(old, range(start, start + _SHELF)))

    def put_one(self, shelf: int, old: Scalar, new: Scalar) -> int:
        address = self.address[old] = shelf * _SHELF + len(self._shelves[shelf])
        self._shelves[shelf].append(new)
        return address

    def addresses(self, rows: Sequence[Sequence[Scalar]]) -> Array:
        known = self.address
        return np.array([[known.get(x) or self._constant(x) for x in row] for row in rows], np.int64)

    def shelf_of(self, old: Scalar) -> int:
        return self.address.get(old, 0) // _SHELF

    def shape_filled_by(self, addresses: Array) -> tuple[int, ...]:
        """The shape of the Tensor that these addresses cover in order, or else their own."""
        shelf = int(addresses[0]) // _SHELF
        array = self._shelves[shelf]
        if shelf > LOOSE and np.array_equal(addresses - shelf * _SHELF, np.arange(array.size)):
            return array.shape or (1,)
        return addresses.shape

    def one(self, old: Node) -> Any:
        """The Value in the new graph for one of the old."""
        address = self.address[old]
        shelf, position = divmod(address, _SHELF)
        array = self._shelves[shelf]
        if shelf == LOOSE:
            return array[position]
        if address not in self._elements:
            place = tuple(map(int, np.unravel_index(position, array.shape)))
            self._elements[address] = linear.element(array, place)
        return self._elements[address]

    def fetch(self, addresses: Array) -> Any:
        """The numbers at these addresses, in the same shape."""
        key = addresses.shape, addresses.tobytes()
        if key not in self._fetched:  # so that weights used many times add up their gradient as one matrix
            self._fetched[key] = self._gathered(addresses)
        return self._fetched[key]

    def _gathered(self, addresses: Array) -> Any:
        shelves, positions = np.divmod(addresses, _SHELF)
        if shelves.min() == shelves.max():
            return self._from_shelf(int(shelves.flat[0]), positions)
        order = np.argsort(addresses, axis=None, kind="stable")
        cuts = np.flatnonzero(np.diff(shelves.ravel()[order])) + 1
        pieces = [self.fetch(part) for part in np.split(addresses.ravel()[order], cuts)]
        return _select(linear.concatenate(*pieces, 0), np.argsort(order).reshape(addresses.shape))

    def fetch_to_broadcast(self, addresses: Array, first_axis: int = 0) -> Any:
        """Like `fetch`, but an axis along which nothing changes is left at size 1."""
        for axis in range(first_axis, addresses.ndim):
            first = addresses.take([0], axis)
            addresses = first if (addresses == first).all() else addresses
        numbers = self.fetch(addresses)
        return numbers.item() if isinstance(numbers, np.ndarray) and numbers.size == 1 else numbers

    def _constant(self, number: float) -> int:
        return self.address[number] if number in self.address else self.put_one(CONSTANTS, number, number)

    def _from_shelf(self, shelf: int, positions: Array) -> Any:
        held = self._shelves[shelf]
        if shelf > LOOSE:
            return _select(held, positions)
        distinct, places = np.unique(positions, return_inverse=True)
        numbers = [held[position] for position in distinct.tolist()]
        return _select(np.array(numbers) if shelf == CONSTANTS else linear.stack(*numbers, 0), places)


def _select(array: Any, positions: Array) -> Any:
    """`array.ravel()[positions]`, as a view if the positions are evenly spaced."""
    for transposed in (False, True)[: 1 + (positions.ndim == 2)]:
        wanted = positions.T if transposed else positions
        flat = wanted.ravel()
        start, stride = int(flat[0]), int(flat[1] - flat[0]) if len(flat) > 1 else 1
        if stride > 0 and (np.diff(flat) == stride).all():
            if len(flat) < array.size:
                array = array.reshape(-1)[start : int(flat[-1]) + 1 : stride if stride > 1 else None]
            array = array.reshape(wanted.shape)
            return array.T if transposed else array
    return array.reshape(-1)[positions.ravel()].reshape(positions.shape)
