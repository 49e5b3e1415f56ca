"""The edges into an array that is used very many times, as `t` is in `sum(t[i].sum() for i in range(n))`.

Each share is as large as the array, so keeping them all would take n² memory. These edges work theirs out
again when they are asked.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..engine import Edge, Node, edges
from ..engine.backward import depending_on, walk
from ..engine.support.totals import InPlaceTotals, Totals, fitted
from ..rules.checks import QUIET

_MANY_USES, _MANY_NUMBERS = 16, 100_000
_REMEMBERED = 4  # running totals, so that going through the steps in order adds each share once


def lean_edges(order: Sequence[Node], seed: Any) -> list[Edge]:
    """What `engine.edges` gives, in memory that grows only as the graph does."""
    arrays = {node for node in order if type(node.result) is not float}
    uses = Counter(source for node in (order if arrays else ()) for source in node.inputs if source in arrays)
    crowded = {
        node
        for node, n in uses.items()
        if node is not None and n > _MANY_USES and n * node.result.size > _MANY_NUMBERS
    }
    order_with_gradients = crowded and depending_on(
        [n for n in order if not n.operation and n.requires_grad], order
    )
    if not order_with_gradients:
        return edges(order, seed)
    totals = _LeanTotals(order_with_gradients, seed, crowded)
    walk(order_with_gradients, totals)
    for source, running in totals.running.items():
        running.final = totals.grads[source]
    return totals.edges


class _RunningTotal:
    def __init__(self) -> None:
        self.edges: list[Edge] = []
        self.final: Any = None
        self._known: dict[int, Any] = {}

    def after(self, index: int) -> Any:
        if index == len(self.edges) - 1:
            return self.final
        start = max((at for at in self._known if at <= index), default=-1)
        total = self._known.pop(start, 0.0)
        if start >= 0:
            self._known[start] = total  # now the most recent
        for edge in self.edges[start + 1 : index + 1]:
            total = total + edge.contribution
        self._known = dict([*self._known.items(), (index, total)][-_REMEMBERED:])
        return total


class _LeanEdge(Edge):
    running: _RunningTotal
    place: int

    @property
    def share(self) -> Any:
        node = self.node
        assert node.operation
        shares = node.operation.shares(self.upstream, node.result, node.operands, [self.position])
        return QUIET.copy().run(dict, shares)[self.position]

    @property
    def contribution(self) -> Any:
        return fitted(self.share, self.node, self.position)

    @property
    def total(self) -> Any:
        return self.running.after(self.place)


class _LeanTotals(InPlaceTotals):
    def __init__(self, order: Sequence[Node], seed: Any, crowded: set[Node]) -> None:
        super().__init__(order, seed)
        self.edges: list[Edge] = []
        self.running = {source: _RunningTotal() for source in crowded if source in self.grads}

    def add(self, node: Any, position: int, share: Any) -> None:
        source = node.inputs[position]
        if source in self.running:
            super().add(node, position, share)
            self._note(node, position)
        else:
            contribution = Totals.add(self, node, position, share)
            self.edges.append(
                Edge(node, position, source, self.grads[node], share, contribution, self.grads[source])
            )

    def add_slice(self, node: Any, grad: Any) -> bool:
        if node.inputs[0] not in self.running:
            return False
        self._note(node, 0)
        return super().add_slice(node, grad)

    def _note(self, node: Any, position: int) -> None:
        edge = _LeanEdge(node, position, node.inputs[position], self.grads[node], None, None, None)
        edge.running = self.running[edge.source]
        edge.place = len(edge.running.edges)
        edge.running.edges.append(edge)
        self.edges.append(edge)
