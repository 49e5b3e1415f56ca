"""Where a backward walk adds up the shares that each node receives."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy import ndarray

from ...errors import ShapeError
from ...rules import Operand, linear, shape_of


class Totals(dict[Any, Any]):
    """The gradient so far of each node that takes part, or None until a share has reached it."""

    record_of: Callable[[Any], Any] = attrgetter("result", "operands")  # what a node's rules run on

    def __init__(self, order: Sequence[Any], seed: Operand) -> None:
        super().__init__(dict.fromkeys(order))
        self[order[-1]] = seed

    def add(self, node: Any, position: int, share: Operand) -> Operand:
        """Add what `node` passes to one of its inputs, and return it as that input got it."""
        source, share = node.inputs[position], fitted(share, node, position)
        held = self.get(source)
        self[source] = share if held is None else held + share
        return share

    def add_slice(self, node: Any, grad: Operand) -> bool:
        """Pass back a slice's gradient without its rule, if there is a way, and say whether that was done.

        The rule makes a full array of zeros, so n slices of one array would cost n².
        """
        return False


class InPlaceTotals(Totals):
    """The quick way for plain arrays: one that nothing else shares is added to in place."""

    def __init__(self, order: Sequence[Any], seed: Operand) -> None:
        self.update(dict.fromkeys(order))
        self[order[-1]] = seed
        self.private: set[Any] = set()

    def add(self, node: Any, position: int, share: Operand) -> None:
        source, operand = node.inputs[position], node.operands[position]
        if type(share) is not type(operand) or (type(share) is ndarray and share.shape != operand.shape):
            share = fitted(share, node, position)
        held = self[source]
        if held is not None and source in self.private:
            held += share
            return
        self[source] = share = share if held is None else held + share
        if type(share) is ndarray and share.base is None and share is not self[node]:
            self.private.add(source)

    def add_slice(self, node: Any, grad: Operand) -> bool:
        source, whole = node.inputs[0], node.operands[0]
        if source in self:
            if source not in self.private:
                held = self[source]
                self[source] = np.zeros(whole.shape, whole.dtype) if held is None else np.array(held)
                self.private.add(source)
            linear.add_at(self[source], grad, *node.operands[1:])
        return True

    def store(self, add_to_grads: Callable[..., None]) -> None:
        """Leaves add their gradients to what they hold. Other nodes just keep theirs."""
        values, slopes, tensors, arrays = [], [], [], []
        for node, grad in self.items():
            if node.operation is not None:
                node._grad = grad
            elif grad is None:
                pass
            elif type(node._data) is float:
                values.append(node)
                slopes.append(grad)
            else:
                tensors.append(node)
                arrays.append(grad)
        add_to_grads(values, slopes, tensors, arrays)
        for tensor in tensors:
            if tensor not in self.private:
                tensor.private_grad = None  # so it is copied before a user sees it


def fitted(share: Operand, node: Any, position: int) -> Operand:
    """Make a share the same shape and kind as the input that receives it. All broadcasting is undone here."""
    operand = node.operands[position]
    shape = shape_of(operand)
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
