"""Says why a backward pass has failed, and what to do about it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...errors import GradientError, UnsupportedError
from ...rules import Kind, Operand
from ...rules.checks import QUIET, all_finite, written
from .names import describe
from .totals import Totals, not_finite


def no_graph(root: Any) -> UnsupportedError:
    if root.is_detached:
        return UnsupportedError(
            "This result was computed under no_grad() or cut off by detach(), so there is no graph to go "
            "back through. Compute it outside the `with mp.no_grad():` block, and don't detach it."
        )
    return UnsupportedError(
        "Every leaf behind this result has requires_grad=False, so there is no gradient to compute. "
        "Set requires_grad = True on a leaf, or trainable = True on a module."
    )


def first_fault(walk: Callable[..., Any], order: Sequence[Any], seed: Any) -> GradientError:
    """Walk the graph again, to find the operation that first makes a NaN or an infinity."""
    if not all_finite(seed):
        return GradientError("The gradient given to backward() holds a NaN or an infinity.")
    totals = _CheckedTotals(order, seed)
    try:
        QUIET.copy().run(walk, order, totals)
    except ArithmeticError:
        return _fault(totals.node, totals.broken)
    return not_finite()


class _CheckedTotals(Totals):
    node: Any = None  # whose rules are running
    broken: Any = None

    def record_of(self, node: Any) -> Any:
        self.node = node
        return node.result, node.operands

    def add(self, node: Any, position: int, share: Operand) -> None:
        super().add(node, position, share)
        if not all_finite(total := self.grads[node.inputs[position]]):
            self.broken = total
            raise FloatingPointError


def _fault(node: Any, broken: Any) -> GradientError:
    operands = node.operands[: node.operation.count_inputs(node.operands)]
    name = node.operation.name
    what = f"{name} of shape {np.shape(operands[0])}"
    if all(np.ndim(operand) == 0 for operand in operands):
        what = written(node.operation, operands)
    elif node.operation.kind is Kind.POINTWISE and np.shape(broken) == np.shape(node.result):
        index = tuple(np.argwhere(~np.isfinite(broken))[0].tolist())
        numbers = [array[index] for array in np.broadcast_arrays(*operands)]
        what = f"{written(node.operation, numbers)} (at index {list(index)})"

    if not all(map(all_finite, operands)):
        advice = f"It was handed a NaN or an infinity, which came from {_origin(node)}."
    else:
        advice = node.operation.steep(*operands) or (
            "The gradient has grown too large for a float; scale the numbers or the learning rate down."
        )
    return GradientError(f"Going back through {what} gives a gradient that is NaN or infinite. {advice}")


def _origin(node: Any) -> str:
    """Follow a NaN or an infinity among the operands of `node` back to where it entered the graph."""
    while node.operation:
        pairs = list(zip(node.inputs, node.operands))[: node.operation.count_inputs(node.operands)]
        sources = [source for source, operand in pairs if not all_finite(operand)]
        if not sources:
            break  # it was assigned to this node's .data
        if sources[0] is None:
            return f"a constant given to {node.operation.name}"
        node = sources[0]
    return f"the data of {describe(node)}"
