"""Keeps track of where each number of a scalar graph now lives, and fetches many of them as one array.

An address is one integer that names a buffer and a position in it. Most buffers are Tensors. Constants have a
buffer of their own, and so do the Values that were not worth vectorising.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...engine import Node
from ...engine.support.convert import Array
from ...rules import linear

Scalar = Any  # an Instruction that gives one number, or a float
_SPAN = 2**32  # addresses in one buffer
CONSTANTS, LOOSE = 0, 1


class Buffers:
    def __init__(self) -> None:
        self.address: dict[Scalar, int] = {}  # by the number as the program has it
        self._buffers: list[Any] = [[], []]
        self._elements: dict[int, Node] = {}
        self._flat: dict[int, Node] = {}  # one view of each, in which the gradients of its pieces add up
        self._fetched: dict[Any, Any] = {}

    def add(self, array: Any) -> int:
        """Give an array a buffer, and return the address of its first element."""
        self._buffers.append(array if array.dtype == np.float64 else array.astype(np.float64))
        return (len(self._buffers) - 1) * _SPAN

    def put(self, array: Node, old: Iterable[Scalar]) -> None:
        """Say that the elements of `array`, in order, are those results of the program."""
        start = self.add(array)
        self.address.update(zip(old, range(start, start + _SPAN)))

    def put_one(self, buffer: int, old: Scalar, new: Scalar) -> int:
        address = self.address[old] = buffer * _SPAN + len(self._buffers[buffer])
        self._buffers[buffer].append(new)
        return address

    def addresses(self, rows: Sequence[Sequence[Scalar]]) -> Array:
        known = self.address
        return np.array([[known.get(x) or self._constant(x) for x in row] for row in rows], np.int64)

    def count_loose(self) -> int:
        return len(self._buffers[LOOSE])

    def buffer_of(self, old: Scalar) -> int:
        return self.address.get(old, 0) // _SPAN

    def shape_filled_by(self, addresses: Array) -> tuple[int, ...]:
        """The shape of the Tensor that these addresses cover in order, or else their own."""
        buffer = int(addresses[0]) // _SPAN
        array = self._buffers[buffer]
        if buffer > LOOSE and np.array_equal(addresses - buffer * _SPAN, np.arange(array.size)):
            return array.shape or (1,)
        return addresses.shape

    def one(self, old: Scalar) -> Any:
        """The Value in the new graph for one of the program's numbers."""
        address = self.address[old]
        buffer, position = divmod(address, _SPAN)
        array = self._buffers[buffer]
        if buffer == LOOSE:
            return array[position]
        if address not in self._elements:
            place = tuple(map(int, np.unravel_index(position, array.shape)))
            self._elements[address] = linear.element(array, place)
        return self._elements[address]

    def fetch(self, addresses: Array) -> Any:
        """The numbers at these addresses, in the same shape."""
        key = addresses.shape, addresses.tobytes()
        if key not in self._fetched:  # so that weights used many times add up their gradient as one matrix
            first, last = int(addresses.min()) // _SPAN, int(addresses.max()) // _SPAN
            in_one = (self._flattened(first), addresses % _SPAN) if first == last > LOOSE else None
            self._fetched[key] = _select(*in_one or self.flat(addresses))
        return self._fetched[key]

    def flat(self, addresses: Array) -> tuple[Any, Array]:
        """One flat array that has the numbers at these addresses, and where each is in it."""
        buffers, positions = np.divmod(addresses, _SPAN)
        pieces, start = [], 0
        for buffer in np.unique(buffers).tolist():
            some = positions[inside := buffers == buffer]
            if buffer > LOOSE and some.max() - some.min() < 4 * some.size + 100:
                distinct, places = np.arange(some.min(), some.max() + 1), some - some.min()
            else:
                distinct, places = np.unique(some, return_inverse=True)
            pieces.append(self._some(buffer, distinct))
            positions[inside] = start + places
            start += distinct.size
        return pieces[0] if len(pieces) == 1 else linear.concatenate(*pieces, 0), positions

    def _flattened(self, buffer: int) -> Node:
        if buffer not in self._flat:
            self._flat[buffer] = self._buffers[buffer].reshape(-1)
        return self._flat[buffer]

    def _some(self, buffer: int, positions: Array) -> Any:
        if buffer > LOOSE:
            return _select(self._flattened(buffer), positions)
        numbers = [self._buffers[buffer][position] for position in positions.tolist()]
        return np.array(numbers) if buffer == CONSTANTS else linear.stack(*numbers, 0)

    def fetch_to_broadcast(self, addresses: Array, first_axis: int = 0) -> Any:
        """Like `fetch`, but an axis along which nothing changes is left at size 1."""
        for axis in range(first_axis, addresses.ndim):
            first = addresses.take([0], axis)
            addresses = first if (addresses == first).all() else addresses
        numbers = self.fetch(addresses)
        return numbers.item() if isinstance(numbers, np.ndarray) and numbers.size == 1 else numbers

    def _constant(self, number: float) -> int:
        return self.address[number] if number in self.address else self.put_one(CONSTANTS, number, number)


def _select(array: Any, positions: Array) -> Any:
    """`array[positions]` of a flat array, as a view if the positions are evenly spaced."""
    for transposed in (False, True)[: 1 + (positions.ndim == 2)]:
        wanted = positions.T if transposed else positions
        flat = wanted.ravel()
        start, stride = int(flat[0]), int(flat[1] - flat[0]) if len(flat) > 1 else 1
        if stride > 0 and (np.diff(flat) == stride).all():
            if len(flat) < array.size:
                array = array[start : int(flat[-1]) + 1 : stride if stride > 1 else None]
            array = array.reshape(wanted.shape)
            return array.T if transposed else array
    return array[positions.ravel()].reshape(positions.shape)
