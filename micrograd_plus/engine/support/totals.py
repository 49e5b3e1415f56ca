"""Where a backward walk adds up the shares that each node receives."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy import ndarray

from ...errors import GradientError, ShapeError
from ...rules import Operand, linear, shape_of
from ...rules.checks import all_finite
from ...rules.kernels import add_up
from .stale import changed_among


class Totals:
    """Holds the gradient so far of each node that takes part, or None until a share has reached it."""

    record_of: Callable[[Any], Any] = attrgetter("result", "operands")  # what a node's rules run on

    def __init__(self, order: Sequence[Any], seed: Operand) -> None:
        self.grads: dict[Any, Any] = dict.fromkeys(order)
        self.grads[order[-1]] = seed
        self.private: set[Any] = set()  # the nodes whose array nothing else shares

    def add(self, node: Any, position: int, share: Operand) -> Operand:
        """Add what `node` passes to one of its inputs, and return it as that input got it."""
        source, share = node.inputs[position], fitted(share, node, position)
        held = self.grads.get(source)
        self.grads[source] = share if held is None else held + share
        return share

    def add_slice(self, node: Any, grad: Operand) -> bool:
        """Pass back a slice's gradient without its rule, if there is a way, and say whether that was done.

        The rule makes a full array of zeros, so n slices of one array would cost n².
        """
        return False


class InPlaceTotals(Totals):
    """The quick way for plain arrays: one that nothing else shares is added to in place."""

    def add(self, node: Any, position: int, share: Operand) -> None:
        grads, source, operand = self.grads, node.inputs[position], node.operands[position]
        kind = type(share)
        if kind is not type(operand) or (kind is ndarray and share.shape != operand.shape):
            share = fitted(share, node, position)
        held = grads[source]
        if held is not None and source in self.private:
            held += share
            return
        grads[source] = share = share if held is None else held + share
        if type(share) is ndarray and share.base is None and share is not grads[node]:
            self.private.add(source)

    def add_slice(self, node: Any, grad: Operand) -> bool:
        grads, source, whole = self.grads, node.inputs[0], node.operands[0]
        if source in grads:
            if source not in self.private:
                held = grads[source]
                grads[source] = np.zeros(whole.shape, whole.dtype) if held is None else np.array(held)
                self.private.add(source)
            linear.add_at(grads[source], grad, *node.operands[1:])
        return True

    def store(self, add_to_grads: Callable[..., None]) -> None:
        """Leaves add their gradients to what they hold. Other nodes just keep theirs."""
        values, slopes, tensors, arrays = [], [], [], []
        for node, grad in self.grads.items():
            if node.operation is not None:
                node._grad = grad
            elif grad is None:
                pass
            elif node.is_one_number:
                values.append(node)
                slopes.append(grad)
            else:
                tensors.append(node)
                arrays.append(grad)
        add_to_grads(values, slopes, tensors, arrays)
        for tensor in tensors:
            if tensor not in self.private:
                tensor.private_grad = None  # so it is copied before a user sees it


def add_to_tensors(tensors: Sequence[Any], arrays: Sequence[Any]) -> list[Any]:
    """Add each array to its Tensor's gradient, or raise and add none. Return those that mix old and new."""
    sums, mixed, size = [], [], 0
    for tensor, array in zip(tensors, arrays):
        if tensor._grad is not None:
            if changed_among([tensor]) and tensor._grad.any():
                mixed.append(tensor)
            array = tensor._grad + array
        data = tensor._data if tensor._editable is None else tensor.current()
        if array.dtype is not data.dtype:
            array = array.astype(data.dtype, copy=False)
        sums.append(array)
        size += array.size
    # Small arrays are joined, since each call of NumPy costs more than a pass over them.
    for array in [np.concatenate(sums, None)] if len(sums) > 1 and size < 4096 else sums:
        if not all_finite(array.ravel("K")):
            raise not_finite()
    for tensor, array in zip(tensors, sums):
        tensor._grad = tensor.private_grad = array
        tensor.measured_at = tensor._data
    return mixed


def not_finite() -> GradientError:
    return GradientError(
        "A gradient would be too large for its leaf's type of float, or the leaf already holds a NaN or an "
        "infinity. Call zero_grad(), or scale the loss down."
    )


def fitted(share: Operand, node: Any, position: int) -> Operand:
    """Make a share the same shape and kind as the input that receives it. All broadcasting is undone here."""
    operand = node.operands[position]
    shape = shape_of(operand)
    if type(share) is type(operand) is ndarray and share.shape[1:] == shape != ():
        return add_up(share, (0,), False)  # the commonest case, a bias added to each row of a batch
    if shape_of(share) != shape:
        try:
            share = linear.unbroadcast(share, shape)
        except ValueError:
            raise ShapeError(
                f"The rule of {node.operation.name} gave a gradient of shape {shape_of(share)} "
                f"for an input of shape {shape}."
            ) from None
    if type(operand) is float:
        return linear.item(share) if hasattr(share, "shape") else share
    return share if hasattr(share, "shape") else linear.cast(share, operand.dtype)
