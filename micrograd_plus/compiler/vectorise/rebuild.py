"""Rebuilds a program as a graph, with a few array operations for each large group of like instructions.

Only the forward pass needs this. The engine's rules for arrays then give a backward pass that is as short.
"""

import operator
from collections import Counter
from functools import cached_property, reduce
from itertools import chain
from typing import Any

import numpy as np

from ...engine.support.convert import Array
from ...engine.support.origin import VIEWS
from ...rules import linear, products
from ..ir import Guard, Instruction, Program, fused_sum, node_for, sample_of, vector
from .buffers import CONSTANTS, LOOSE, Buffers, Scalar
from .groups import compute
from .plan import Group, plan

# Costs, in units of one operand of float arithmetic, forward and backward.
_POINTWISE_COST = 80  # of the NumPy calls for one group
_PRODUCT_COST = 300  # the same for sums of products, which take more calls
_CROSSING_COST = 12  # of moving one number into or out of an array, and its gradient back


def rebuild(program: Program) -> "Graph":
    has_scalars = any(
        type(each.sample) is float and type(each.operation) is not Guard for each in program.instructions
    )
    groups = plan(program) if has_scalars else []
    restacks = any(map(_restacks, program.instructions))
    if restacks or any(_work(group) >= _cost(group) for group in groups):
        graph = Graph(program, groups)
        if restacks or graph.found_arrays:
            return graph
    return Graph(program, None)


def _restacks(each: Instruction) -> bool:
    """Whether this puts elements of arrays back into an array, as when a list argument meets a Tensor."""
    pieces = each.operands[:-1] if each.operation is linear.stack else ()
    return bool(pieces) and all(type(x) is Instruction and x.operation is linear.element for x in pieces)


def _work(group: Group) -> int:
    weight, width = {"other": 0, "take": 4}.get(group.kind, 1), len(group.members[-1].operands)
    return len(group.members) * (width + (2 * len(group.origins) - 2) * (group.kind == "sum")) * weight


def _cost(group: Group) -> int:
    return _PRODUCT_COST if len(group.origins) > 1 else _POINTWISE_COST


def _operands(group: Group) -> set[Scalar]:
    found = set(chain(*[member.operands for member in group.members]))
    vectors = (
        {side for member in group.members for side in member.operands[:2]} if group.kind == "sum" else ()
    )
    return found.difference(vectors).union(*[side.operands for side in vectors])


class Graph:
    """With groups, the weights are one Tensor and so are the other Values. Without, it is a plain copy."""

    def __init__(self, program: Program, groups: list[Group] | None) -> None:
        self.buffers = Buffers()
        self.found_arrays = False
        self.packs: dict[Instruction, Any] = {}  # by the first Value in each
        self._nodes: dict[Instruction, Any] = {}
        self._addresses: dict[Instruction, Array] = {}  # a stack of Values is only this until it is needed
        self._groups = groups or []
        loose = program.arguments + program.tensors
        for values in filter(None, (program.weights, program.others)):
            if groups is None:
                loose = loose + values
            else:
                self.packs[values[0]] = node_for(None, (), np.array([value.sample for value in values]))
                self.buffers.put(self.packs[values[0]], values)
        for each in loose:
            self._keep(each, node_for(None, (), each.sample))
        for each in program.instructions if groups is None else ():
            if each.operation is not vector:
                self._copy(each)
        for group in groups or ():
            if group.kind == "other":
                self._add_other(group.members[0])
            elif self._is_worth_it(group):
                self.found_arrays = True
                compute(group, self.buffers)
            else:
                for member in group.members:
                    self._copy(member)

    def node(self, old: Any) -> Any:
        """The node for an instruction. Constants stand for themselves."""
        if type(old) is not Instruction:
            return old
        if old not in self._nodes:
            is_stack = old in self._addresses
            self._nodes[old] = self.buffers.fetch(self._addresses[old]) if is_stack else self.buffers.one(old)
        return self._nodes[old]

    def inputs(self, values: list[Instruction]) -> list[Any]:
        """The leaves for the program's `weights` or `others`."""
        return [self.packs[values[0]]] if values and self.packs else list(map(self.node, values))

    def _keep(self, old: Instruction, node: Any) -> None:
        self._nodes[old] = node
        if type(old.sample) is float:
            self.buffers.put_one(LOOSE, old, node)

    def _copy(self, old: Instruction) -> None:
        if old.operation is not fused_sum:
            self._keep(old, node_for(old.operation, list(map(self.node, old.operands)), old.sample))
            return
        parts = old.operands[0].operands, old.operands[1].operands, old.operands[2:]
        left, right, terms = (list(map(self.node, part)) for part in parts)
        if len(left) > 2:
            terms = [products.weighted_sum(*left, *right), *terms]
        else:
            terms = [*map(operator.mul, left, right), *terms]
        self._keep(old, reduce(operator.add, terms))

    @cached_property
    def _readers(self) -> Counter[Scalar]:
        """How many groups read each number."""
        return Counter(chain(*[_operands(group) for group in self._groups if group.kind != "other"]))

    def _is_worth_it(self, group: Group) -> bool:
        spare: float = _work(group) - _cost(group)
        if spare + _CROSSING_COST * _work(group) < 0:
            return False
        if spare >= _CROSSING_COST * self.buffers.count_loose():
            return True
        for x in _operands(group):
            if (buffer := self.buffers.buffer_of(x)) != CONSTANTS:
                spare += _CROSSING_COST * (-1 if buffer == LOOSE else 1 / self._readers[x])
        return spare >= 0

    def _add_other(self, old: Instruction) -> None:
        if old.operation is linear.element:
            self.buffers.address[old] = int(self._addresses_in(old.operands[0])[old.operands[1]])
        elif old.operation is linear.stack and all(
            type(sample_of(x)) is float or (type(x) is Instruction and x in self._addresses)
            for x in old.operands[:-1]
        ):
            pieces = [self._addresses.get(x) for x in old.operands[:-1]]
            if pieces[0] is None:
                pieces = list(self.buffers.addresses([old.operands[:-1]])[0])
            self._addresses[old] = np.stack(pieces, old.operands[-1])  # type: ignore[arg-type]
        else:
            self._copy(old)

    def _addresses_in(self, old: Any) -> Array:
        """The address of each element of an array. Those of a row or a reshaping lie in the whole."""
        views = []
        while old not in self._addresses and old.operation in VIEWS and len(old.operands) == 2:
            views.append(old)
            old = old.operands[0]
        if old not in self._addresses:
            start = self.buffers.add(self.node(old))
            self._addresses[old] = start + np.arange(old.sample.size, dtype=np.int64).reshape(
                old.sample.shape
            )
        for view in reversed(views):
            self._addresses[view] = view.operation.on_arrays(self._addresses[old], *view.operands[1:])
            old = view
        return self._addresses[old]
