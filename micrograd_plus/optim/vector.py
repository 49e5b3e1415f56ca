"""All of a model's parameters as one flat array, so that an optimiser is plain arithmetic on vectors."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from operator import is_
from struct import pack
from typing import Any

import numpy as np

from ..engine import Tensor, Value
from ..engine.support.convert import Array
from ..engine.support.protocols import flags_set
from ..engine.support.stale import Stale
from ..errors import UnsupportedError


class Vector:
    """Reads and writes parameters in a fixed order: the elements of the Tensors, then the Values."""

    _all_free_at = -1

    def __init__(self, parameters: Iterable[Any]) -> None:
        self.parameters = parameters = list(parameters)
        self.tensors = [each for each in parameters if isinstance(each, Tensor)]
        self.values = [each for each in parameters if isinstance(each, Value)]
        cuts = list(accumulate([tensor.size for tensor in self.tensors], initial=0))
        self.places = [(slice(*ends), tensor.shape) for tensor, ends in zip(self.tensors, pairwise(cuts))]
        self.values_start = cuts[-1]
        self.size = cuts[-1] + len(self.values)
        self.dtype = np.result_type(float if self.values else np.float32, *{t.dtype for t in self.tensors})
        self.is_mixed = any(tensor.dtype != self.dtype for tensor in self.tensors)
        self._written: Array | None = None  # the latest flat array, of which `_pieces` are views
        self._pieces: list[Array] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_all_free_at": -1}  # another process has its own count

    def read(self) -> Array:
        """A new array of the parameters' data."""
        arrays = [tensor.current() for tensor in self.tensors]
        if self._written is not None and all(map(is_, arrays, self._pieces)):
            return self._written.copy()  # nothing has changed since, and this is quicker than joining
        return self._joined(arrays, [value._data for value in self.values])

    def gradient(self) -> Array:
        """A new array of the parameters' gradients."""
        for leaf in self.parameters:
            if type(leaf.measured_at) is Stale:
                raise leaf.measured_at.error(leaf)
        arrays = [np.zeros(t.size, t.dtype) if t._grad is None else t._grad for t in self.tensors]
        return self._joined(arrays, [value._grad for value in self.values])

    def frozen(self) -> Array | None:
        """A mask of the numbers whose leaves have requires_grad=False, or None if there is none."""
        if self._all_free_at == flags_set[0]:
            return None
        if any(leaf.was_replaced for leaf in self.parameters):
            raise UnsupportedError(
                "This optimiser holds a parameter that its module has since replaced, so the new one would "
                "never be trained. For `m.w = 0.5 * m.w` write `m.w *= 0.5`, or make the optimiser later."
            )
        if all(leaf._requires_grad for leaf in self.parameters):
            self._all_free_at = flags_set[0]
            return None
        leaves = self.tensors + self.values
        return np.repeat(
            [not leaf.requires_grad for leaf in leaves], [np.size(leaf.result) for leaf in leaves]
        )

    def _joined(self, arrays: list[Any], numbers: list[float]) -> Array:
        if not arrays and numbers:
            return np.frombuffer(bytearray(pack(f"{len(numbers)}d", *numbers)))  # twice as quick as np.array
        return np.concatenate([*arrays, numbers] if numbers else arrays, axis=None, dtype=self.dtype)

    def snapshot(self) -> list[Any]:
        """The data as it is now. Nothing is copied, since a node's array is replaced and never edited."""
        return [parameter.current() for parameter in self.tensors + self.values]

    def restore(self, snapshot: list[Any]) -> None:
        for tensor, array in zip(self.tensors, snapshot):
            tensor.replace(array)
        for value, number in zip(self.values, snapshot[len(self.tensors) :]):
            value._data = number

    def pieces(self, flat: Array) -> list[Array]:
        """A view of `flat` for each Tensor."""
        return [
            flat[place] if len(shape) == 1 else flat[place].reshape(shape) for place, shape in self.places
        ]

    def write(self, flat: Array) -> None:
        """Set the parameters' data. The Tensors keep views of `flat`, so nobody may edit it afterwards."""
        self._pieces = self.pieces(flat)
        self._written = None if self.values or self.is_mixed else flat
        for tensor, piece in zip(self.tensors, self._pieces):
            tensor.replace(piece.astype(tensor.dtype) if self.is_mixed else piece)
        if self.values:
            for value, number in zip(self.values, flat[self.values_start :].tolist()):
                value._data = number


class Selection(Vector):
    """Some of another vector's numbers, in any order."""

    def __init__(self, whole: Vector, positions: list[int]) -> None:
        self.whole, self.positions = whole, np.array(positions)
        self.size, self.dtype, self.parameters = len(positions), whole.dtype, []

    def read(self) -> Array:
        return self.whole.read().take(self.positions)

    def gradient(self) -> Array:
        return self.whole.gradient().take(self.positions)

    def write(self, flat: Array) -> None:
        numbers = self.whole.read()
        numbers[self.positions] = flat
        self.whole.write(numbers)
