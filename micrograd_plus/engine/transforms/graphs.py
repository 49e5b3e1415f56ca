"""The backward pass over a part of a graph, with gradients that are numbers or are graphs themselves."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...rules import Operand, linear
from ..backward import depending_on, ordered, walk
from ..node import Node
from ..support.faults import first_fault
from ..support.operands import as_nodes
from ..support.totals import InPlaceTotals, Totals

_FEW_SLICES = 16


def between(sources: Sequence[Node], root: Node) -> list[Node]:
    """The nodes on some path from one of `sources` to `root`, oldest first."""
    oldest = min((source.serial for source in sources), default=root.serial)
    return depending_on(sources, ordered(root, skip=OlderThan(oldest)))


class OlderThan:
    """Nodes made before a source cannot depend on it. So a long history behind it costs no time."""

    def __init__(self, serial: int) -> None:
        self.serial = serial

    def __contains__(self, node: Any) -> bool:
        return node.serial < self.serial  # type: ignore[no-any-return]


def gradients(order: Sequence[Node], seed: Operand, on_nodes: bool) -> dict[Node, Operand]:
    """The gradient of each node, or None where none reached it."""
    totals = _GraphTotals(order, seed) if on_nodes else InPlaceTotals(order, seed)
    walk(order, totals)
    return totals.grads


def attempt(order: Sequence[Node], seed: Any, sweep: Callable[..., Any], *arguments: Any) -> Any:
    """Run a pass over `order`. If a rule has no result, say which."""
    try:
        return sweep(*arguments)
    except ArithmeticError:
        raise fault_in(order, seed) from None


def fault_in(order: Sequence[Node], seed: Any) -> Exception:
    """The error for a backward pass that is known to make a NaN or an infinity."""
    return first_fault(walk, order, seed)


class _GraphTotals(Totals):
    record_of = staticmethod(as_nodes)

    def __init__(self, order: Sequence[Node], seed: Operand) -> None:
        super().__init__(order, seed)
        self.slice_counts = Counter(node.inputs[0] for node in order if _is_fixed_slice(node))
        self.grads = grads = _WithSlicesWaiting(self.grads)
        self.waiting = grads.waiting = {}

    def add_slice(self, node: Any, grad: Operand) -> bool:
        if not _is_fixed_slice(node) or self.slice_counts[node.inputs[0]] <= _FEW_SLICES:
            return False
        self.waiting.setdefault(node.inputs[0], {})[node] = grad
        return True


class _WithSlicesWaiting(dict[Node, Operand]):
    waiting: dict[Any, dict[Node, Operand]]  # for a much-sliced array, each slice's gradient

    def __getitem__(self, node: Any) -> Operand:
        """A node's turn has come, so all its slices have had theirs."""
        if node in self.waiting:
            held, share = self.get(node), _scattered_at_once(self.waiting.pop(node))
            self[node] = share if held is None else held + share
        return self.get(node)


def _is_fixed_slice(node: Node) -> bool:
    return node.operation in linear.SLICES and all(x is None for x in node.inputs[1:])


def _scattered_at_once(grads: dict[Node, Operand]) -> Operand:
    """What all the slices of one array pass back to it, in one array of zeros and not one for each."""
    whole = next(iter(grads)).operands[0]
    numbered = np.arange(whole.size).reshape(whole.shape)
    places = np.concatenate([linear.index.on_arrays(numbered, *node.operands[1:]) for node in grads], None)
    joined = linear.concatenate(*[linear.reshape(grad, (-1,)) for grad in grads.values()], 0)
    flat = linear.scatter(linear.cast(joined, whole.dtype), (whole.size,), (linear.ARRAY,), places)
    return linear.reshape(flat, whole.shape)
