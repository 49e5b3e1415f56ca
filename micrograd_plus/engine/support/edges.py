"""The backward walk with a record of each step, for whoever wants to show it or check it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...rules import Operand
from ..backward import depending_on, walk
from ..node import Node
from .operands import as_nodes
from .totals import Totals


class Edge(NamedTuple):
    """One step of a backward pass: `node` passes a share of its gradient to its input `source`."""

    node: Node
    position: int  # which of the node's inputs; a + a has two edges to the same source
    source: Node
    upstream: Operand  # the node's own gradient
    share: Operand  # what the rule returned, before any broadcast is undone
    contribution: Operand
    total: Operand  # the source's gradient so far in this pass


def edges(order: Sequence[Node], seed: Operand, on_nodes: bool = False) -> list[Edge]:
    """Run the backward pass over `order`, whose last node is the result. No `.grad` is touched.

    With `on_nodes`, the rules run on the nodes and not on their numbers, so each gradient is itself a graph.
    """
    leaves = [node for node in order if node.operation is None]
    if not all(leaf._requires_grad for leaf in leaves):
        order = depending_on([leaf for leaf in leaves if leaf._requires_grad], order)
    if not order:
        return []
    totals = _NotedTotals(order, seed)
    if on_nodes:
        totals.record_of = as_nodes
    walk(order, totals)
    return totals.edges


class _NotedTotals(Totals):
    def __init__(self, order: Sequence[Node], seed: Operand) -> None:
        super().__init__(order, seed)
        self.edges: list[Edge] = []

    def add(self, node: Any, position: int, share: Operand) -> None:
        contribution, source = super().add(node, position, share), node.inputs[position]
        self.edges.append(
            Edge(node, position, source, self.grads[node], share, contribution, self.grads[source])
        )
