"""Lays a scalar Program out as the table of whole numbers that the native kernel runs.

Every number has a slot: the weights first, then what each call gives, the constants, and the results. Like
instructions of one depth make one row of the table, and `links` lists their operands' slots in order.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby
from math import isfinite
from operator import itemgetter
from typing import Any

import numpy as np

from ...rules import linear, no_slope, pointwise, reductions
from ..ir import Aspect, Guard, Instruction, Program, Sum, choose
from . import arithmetic

# What a row does. The numbers from 0 up are rows of the table of rules.
SUM, PRODUCT, MAX, TAKE, EQUAL, TRUTH = range(-6, 0)  # a PRODUCT is sums that multiply matrices
_KINDS = {reductions.shift: MAX, choose: TAKE, Aspect.NUMBER: EQUAL, Aspect.TRUTH: TRUTH}
_SHORTEST_DOT = 4


class Table:
    """`prelude` is what Python must compute first. It may read the arguments, but not the weights."""

    def __init__(self, program: Program) -> None:
        self.program = program
        kinds = _KINDS | arithmetic.rows()
        in_python = set[Instruction]()
        native = []
        for each in reversed(program.instructions):
            operation = each.operation
            kind = SUM if type(operation) is Sum else kinds.get(getattr(operation, "aspect", operation))
            is_scalar = kind == SUM or all(type(x.sample) is float for x in (each, *each.sources))
            if kind is None or not is_scalar or each in in_python:
                in_python.update([each, *each.sources])
            else:
                native.append((each, kind))
        self.prelude = [each for each in program.instructions if each in in_python]
        self.is_possible = (
            not program.tensors
            and type(program.loss) is Instruction
            and program.loss not in in_python
            and in_python.isdisjoint(program.weights + program.others)
            and isfinite(sum([each.sample for each, _ in native]))
        )
        self.groups = self._grouped(native[::-1]) if self.is_possible else {}

    def _grouped(self, native: list[tuple[Instruction, int]]) -> dict[Any, list[Instruction]]:
        groups = defaultdict(list)
        depth: dict[Instruction, int] = {}
        moving, sloped = set(self.program.weights), self.program.sloped  # a gradient runs through both
        for each, kind in native:
            operation, operands = each.operation, each.operands
            if operation is pointwise.power and type(operands[1]) is float and operands[1] == 2:
                operation, operands = each.operation, each.operands = pointwise.multiply, [operands[0]] * 2
                kind = arithmetic.rows()[operation]
            depth[each] = turn = 1 + max(map(depth.get, depth.keys() & each.sources), default=0)  # type: ignore[type-var,operator]
            wanted: int = each in sloped and kind != MAX and not moving.isdisjoint(each.sources)
            if wanted and kind >= 0:  # a bit for each operand
                pairs = enumerate(zip(operands, operation.rules))
                wanted = sum([1 << at for at, (x, rule) in pairs if x in moving and rule is not no_slope])
            if wanted:
                moving.add(each)
            groups[turn, kind, len(operands), operation.pairs if kind == SUM else 0, int(wanted)].append(each)
        return dict(sorted(groups.items()))

    def lay_out(self) -> None:
        program = self.program
        members = list(chain.from_iterable(self.groups.values()))
        slots: dict[Any, int] = {each: at for at, each in enumerate(program.weights + program.others)}
        outer = set(chain.from_iterable([each.operands for each in members])).difference(members, slots)
        size = len(slots)
        self.given: list[Any] = []  # numbers and whole arrays, from the arguments or the prelude
        starts: dict[Instruction, int] = {}
        for each in program.arguments + self.prelude:
            if each in outer:
                whole, place = each.operands if each.operation is linear.element else (each, ())
                if whole is not each and whole.sample.size > 8 * len(outer):
                    whole, place = each, ()
                if whole not in starts:
                    starts[whole], size = size, size + np.size(whole.sample)
                    self.given.append(whole)
                shape = np.shape(whole.sample)
                slots[each] = starts[whole] + (
                    int(np.ravel_multi_index(place, shape, "wrap")) if place else 0
                )
        constants = sorted(outer.difference(slots))
        self.constants = np.array(constants, float)
        slots.update(zip(constants + members, range(size, 2**31)))
        self.size, self.loss = size + len(constants) + len(members), slots[program.loss]
        self.guards = {slots[each]: each.operation for each in members if type(each.operation) is Guard}

        links: list[int] = []
        code, slot_of = [], slots.__getitem__
        for (_, kind, width, pairs, wanted), listed in self.groups.items():
            out = slots[listed[0]]
            block = list(map(slot_of, chain.from_iterable([each.operands for each in listed])))
            parts = (
                _with_products(block, width, pairs) if pairs >= _SHORTEST_DOT else [(kind, width, block, 0)]
            )
            for kind, width, block, rows in parts:
                code.append((kind, out, len(block) // width, len(links), width, pairs, wanted, rows))
                links += block
                out += len(block) // width
        self.code = np.array(code, np.int64)
        self.links = np.array(links + [0] * arithmetic.MOST_OPERANDS, np.uint32)


def _with_products(block: list[int], width: int, pairs: int) -> Iterator[tuple[int, int, list[int], int]]:
    """Find the matrix products in a run of sums. Each has its number of rows, and lists only first slots."""
    sums = np.array(block).reshape(-1, width)
    are_dots = (np.diff(sums[:, : 2 * pairs].reshape(-1, 2, pairs)) == 1).all((1, 2))
    for is_dot, run in groupby(range(len(sums)), are_dots.tolist().__getitem__):
        some = sums[list(run)]
        if not is_dot:
            yield SUM, width, some.ravel().tolist(), 0
            continue
        # Neighbours that share a vector make a column. Columns with the same rows make a matrix.
        sides = sorted([0, pairs], key=lambda side: -np.count_nonzero(np.diff(some[:, side])))
        dots = some[:, [*sides, *range(2 * pairs, width)]].tolist()
        columns = [list(column) for _, column in groupby(dots, itemgetter(1))]
        for rows, matrix in groupby(columns, lambda column: [dot[0] for dot in column]):
            yield (
                PRODUCT,
                len(dots[0]),
                [slot for column in matrix for dot in column for slot in dot],
                len(rows),
            )
