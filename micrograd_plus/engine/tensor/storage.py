"""Keeps a Tensor's arrays safe from later edits, without copying them at every operation.

Graphs share `_data`, so it is never edited, only replaced. `.data` hands out a copy that users may edit, and
the next operation takes their edits in. `.grad` is likewise copied when first read, if anything shares it.
"""

import weakref
from operator import matmul
from typing import Any

import numpy as np

from ...errors import ShapeError
from ..node import Node
from ..support import stale
from ..support.convert import Array, as_array, as_dtype
from ..support.in_place import edit_of_view, in_place
from ..support.origin import is_view_of_leaf
from .arrays import ViewData


class ArrayNode(Node):
    __slots__ = ("inputs", "operands")

    _editable: Array | None = None
    private_grad: Array | None = None  # is `_grad` when nothing else shares that array

    __imatmul__ = in_place(matmul, "@")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._data.shape  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return self._data.ndim  # type: ignore[no-any-return]

    @property
    def size(self) -> int:
        return self._data.size  # type: ignore[no-any-return]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._data.dtype  # type: ignore[no-any-return]

    @property
    def data(self) -> Array:
        editable = self._editable
        if editable is None:
            if is_view_of_leaf(self):
                view = np.asarray(self._data).view(ViewData)
                view.flags.writeable = False
                return view
            editable = self._editable = np.array(self._data)
        return editable

    @data.setter
    def data(self, data: Any) -> None:
        if is_view_of_leaf(self):
            raise edit_of_view()
        if data is not self._editable or data is None:  # `t.data -= step` assigns that array itself
            array = self._fitting(data, ".data")
            self.replace(
                array if isinstance(data, np.ndarray) else as_dtype(array, self.dtype, "A Tensor's .data")
            )

    def replace(self, array: Array) -> None:
        """Set the data with no copy and no check. The caller promises that nobody will edit the array."""
        self._data = array
        self._editable = None

    def current(self) -> Any:
        editable = self._editable
        if editable is not None:
            if _differ(editable, self._data):  # a copy for every mere look would stay in the graph
                self._data = editable.copy("K")
            held_by_user = weakref.ref(editable)
            self._editable = editable = None
            self._editable = held_by_user()  # alive only if they still hold it, and so might edit it again
        return self._data

    @property
    def grad(self) -> Array:
        """How fast the result of the backward pass changes as each element grows."""
        if type(self.measured_at) is stale.Stale:
            raise self.measured_at.error(self)
        if self._grad is None:
            self._grad = self.private_grad = np.zeros(self.shape, self.dtype)
        elif self._grad is not self.private_grad or type(self._grad) is not np.ndarray:
            self._grad = self.private_grad = np.array(self._grad, self.dtype)
        return self._grad

    @grad.setter
    def grad(self, grad: Any) -> None:
        if grad is None or (type(grad) in (int, float) and grad == 0):
            self._grad = self.private_grad = self.measured_at = None
            return
        if grad is not self.private_grad or grad is not self._grad:
            array = as_dtype(self._fitting(grad, ".grad"), self.dtype, "A Tensor's .grad")
            self._grad = self.private_grad = array
        self.measured_at = self.current()

    def _fitting(self, numbers: Any, what: str) -> Array:
        array = as_array(numbers, f"A Tensor's {what}", self.dtype)
        if array.ndim == 0:
            return np.full(self.shape, as_dtype(array, self.dtype, f"A Tensor's {what}"))
        if array.shape != self.shape:
            raise ShapeError(
                f"Cannot assign shape {array.shape} to the {what} of a Tensor of shape {self.shape}."
            )
        return array


def _differ(a: Array, b: Array) -> bool:
    """Compare the bits, so that a NaN is itself. After a training step the first element settles it."""
    if a.flags.fnc:  # stored column by column
        a, b = a.T, b.T
    return a.flat[:1].tobytes() != b.flat[:1].tobytes() or a.tobytes() != b.tobytes()
