"""Stage 2: rebuild the forward graph with one array operation for each large group of like Values.

Only the forward pass needs this. The engine's rules for arrays then give a backward pass that is as short.
"""

from collections import Counter
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value, ordered
from ..engine.support.convert import Array
from ..rules import linear
from .graph import VIEWS, Graph, computed
from .plan import Group, Scalar, plan
from .shelves import CONSTANTS, LOOSE, Shelves
from .together import compute_together

# Costs, in units of one operand of float arithmetic, forward and backward.
_POINTWISE_COST = 80  # of the NumPy calls for one group
_PRODUCT_COST = 300  # the same for sums of products, which take more calls
_CROSSING_COST = 6  # of moving one number into or out of an array


def vectorise(graph: Graph) -> Graph:
    if not any(isinstance(node, Value) and node.operation for node in graph.order):
        return graph
    groups = plan(graph)
    restacks = any(_restacks(group.members[0].node) for group in groups)
    if not restacks and all(_work(group) < _cost(group) for group in groups):
        return graph
    builder = _Builder(graph, groups)
    for group in groups:
        builder.add(group)
    if not restacks and not builder.found_arrays:
        return graph
    loss, *guards = map(builder.new, [graph.loss, *graph.guards])
    return replace(graph, loss=loss, guards=guards, order=ordered(loss, *guards), packs=builder.packs)


def _restacks(node: Node) -> bool:
    """Whether this puts elements of arrays back into an array, as when a list argument meets a Tensor."""
    pieces = node.inputs[:-1] if node.operation is linear.stack else ()
    return bool(pieces) and all(x is not None and x.operation is linear.element for x in pieces)


def _work(group: Group) -> int:
    return len(group.members) * len(group.members[0].numbers) * (group.kind != "other")


def _cost(group: Group) -> int:
    return _PRODUCT_COST if len(group.origins) > 1 else _POINTWISE_COST


def _operands(group: Group) -> dict[Scalar, None]:
    return dict.fromkeys(chain(*[member.numbers for member in group.members]))


class _Builder:
    def __init__(self, graph: Graph, groups: list[Group]) -> None:
        self.shelves = Shelves()
        self.packs: dict[Node, list[Node]] = {}
        self.found_arrays = False
        # The new Tensor for each of the old.
        self._arrays: dict[Node, Node] = {node: node for node in graph.inputs() if isinstance(node, Tensor)}
        self._addresses: dict[Node, Array] = {}  # a stack of Values is only this until it is needed
        scalar_groups = [group for group in groups if group.kind != "other"]
        self._readers = Counter(chain(*map(_operands, scalar_groups)))  # how many groups use each number
        for label, nodes in ("weights", graph.params), ("others", graph.outside):
            if values := [node for node in nodes if isinstance(node, Value)]:
                pack = Tensor([value.current() for value in values], label)
                self.packs[pack] = list(values)
                self.shelves.put(pack, values)
        for node in graph.arguments:
            if isinstance(node, Value):
                self.shelves.put_one(LOOSE, node, node)

    def new(self, old: Any) -> Any:
        """What stands for `old` in the new graph. Constants stand for themselves."""
        if old in self.shelves.address:
            return self.shelves.one(old)
        if old in self._addresses and old not in self._arrays:
            self._arrays[old] = self.shelves.fetch(self._addresses[old])
        return self._arrays.get(old, old)

    def add(self, group: Group) -> None:
        if group.kind == "other":
            self._add_other(group.members[0].node)
        elif not self._is_worth_it(group):
            for member in group.members:
                for node in *sorted(member.inner, key=attrgetter("serial")), member.node:
                    self._copy(node)
        else:
            self.found_arrays = True
            compute_together(group, self.shelves)

    def _is_worth_it(self, group: Group) -> bool:
        if _work(group) * (1 + _CROSSING_COST) < _cost(group):
            return False
        crossings_saved = 0.0
        for x in _operands(group):
            if (shelf := self.shelves.shelf_of(x)) != CONSTANTS:
                crossings_saved += -1 if shelf == LOOSE else 1 / self._readers[x]
        return _work(group) + _CROSSING_COST * crossings_saved >= _cost(group)

    def _varies(self, old: Node | None) -> bool:
        return old in self.shelves.address or old in self._arrays or old in self._addresses

    def _copy(self, old: Node) -> None:
        pairs = zip(old.inputs, old.operands)
        arguments = [self.new(source) if self._varies(source) else x for source, x in pairs]
        new = computed(old.operation, arguments, old.result)
        if isinstance(old, Value):
            self.shelves.put_one(LOOSE, old, new)
        else:
            self._arrays[old] = new

    def _add_other(self, node: Node) -> None:
        if node.operation is linear.element:
            self.shelves.address[node] = int(self._addresses_in(node.inputs[0])[node.operands[1]])
        elif node.operation is linear.stack and (pieces := self._addresses_of_pieces(node)):
            self._addresses[node] = np.stack(pieces, node.operands[-1])
        else:
            self._copy(node)

    def _addresses_in(self, old: Any) -> Array:
        """The address of each element of a Tensor. Those of a row or a reshaping lie in the whole."""
        views = []
        while old not in self._addresses and self._is_view(old):
            views.append(old)
            old = old.inputs[0]
        if old not in self._addresses:
            self._addresses[old] = self.shelves.shelve(self.new(old)) + np.arange(old.size).reshape(old.shape)
        for view in reversed(views):
            self._addresses[view] = view.operation.on_arrays(self._addresses[old], *view.operands[1:])
            old = view
        return self._addresses[old]

    def _is_view(self, old: Any) -> bool:
        if old.operation not in VIEWS or self._arrays.get(old) is old:  # an input is read as it stands
            return False
        return len(old.inputs) == 2 and old.inputs[0] in self._arrays  # more inputs would be index arrays

    def _addresses_of_pieces(self, stack: Node) -> list[Any] | None:
        pieces = []
        for source, x in zip(stack.inputs[:-1], stack.operands):
            if type(x) is float:
                pieces.append(self.shelves.addresses([[source if self._varies(source) else x]]).item())
            elif source in self._addresses:
                pieces.append(self._addresses[source])
            else:
                return None
        return pieces
