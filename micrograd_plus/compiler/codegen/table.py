"""Lays a scalar Program out as the table of whole numbers that the native kernel runs.

Every number has a slot: the weights first, then what each call gives, the constants, and the results. Like
instructions of one turn make one row of the table, and `links` lists their operands' slots in order.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain, groupby
from math import isfinite
from operator import itemgetter, ne
from typing import Any

import numpy as np

from ...rules import linear, no_slope, pointwise, reductions
from ..ir import Aspect, Guard, Instruction, Program, choose, fused_sum, vector
from ..vectorise.plan import schedule
from . import arithmetic

# What a row does. The numbers from 0 up are rows of the table of rules.
SUM, PRODUCT, MAX, TAKE, EQUAL, TRUTH = range(-6, 0)  # a PRODUCT is sums that multiply matrices
_KINDS = {fused_sum: SUM, reductions.shift: MAX, choose: TAKE, Aspect.NUMBER: EQUAL, Aspect.TRUTH: TRUTH}
_SHORTEST_DOT = 4


class Table:
    """`prelude` is what Python must compute first. It may read the arguments, but not the weights."""

    def __init__(self, program: Program) -> None:
        self.program = program
        kinds = _KINDS | arithmetic.rows()
        in_python = set[Instruction]()
        native: list[tuple[Instruction, Any]] = []
        for each in reversed(program.instructions):
            operation = each.operation
            kind = kinds.get(operation.aspect if type(operation) is Guard else operation)
            # An operation on an array gives an array, but a guard on one does not.
            is_scalar = type((each.operands[0] if type(operation) is Guard else each).sample) is float
            if operation is vector or (kind is not None and is_scalar and each not in in_python):
                native.append((each, kind))
            else:
                in_python.add(each)
            if each in in_python:
                in_python.update(each.sources)
        self.prelude = [each for each in program.instructions if each in in_python]
        self.is_possible = (
            type(program.loss) is Instruction
            and program.loss not in in_python
            and in_python.isdisjoint(program.weights + program.others)
            and isfinite(sum([each.sample or 0.0 for each, _ in native]))
        )
        if self.is_possible:
            self._lay_out(self._grouped(native[::-1]))

    def _grouped(self, native: list[tuple[Instruction, Any]]) -> dict[Any, list[Instruction]]:
        listed, likenesses = [], []
        moving, sloped = set(self.program.weights), self.program.sloped  # a gradient runs through both
        for each, kind in native:
            operation, operands = each.operation, each.operands
            if operation is pointwise.power and type(operands[1]) is float and operands[1] == 2:
                operation, operands = each.operation, each.operands = pointwise.multiply, [operands[0]] * 2
                kind = arithmetic.rows()[operation]
            wanted: int = each in sloped and kind != MAX and not moving.isdisjoint(each.sources)
            if wanted:
                moving.add(each)
            if operation is vector:
                continue
            if wanted and kind >= 0:  # a bit for each operand
                wanted = 0
                for at, rule in enumerate(operation.rules):
                    wanted |= (operands[at] in moving and rule is not no_slope) << at
            pairs = len(operands[0].operands) if kind == SUM else 0
            listed.append(each)
            likenesses.append((kind, len(operands), pairs, int(wanted)))
        return dict(sorted(schedule(self.program, listed, likenesses).items()))

    def _lay_out(self, groups: dict[Any, list[Instruction]]) -> None:
        program = self.program
        members = list(chain.from_iterable(groups.values()))
        slots: dict[Any, int] = {each: at for at, each in enumerate(program.weights + program.others)}
        read = set(chain.from_iterable([each.operands for each in members]))
        vectors = [each for each in program.instructions if each.operation is vector and each in read]
        outer = read.union(*[each.operands for each in vectors]).difference(members, slots, vectors)
        size = self._place_given(outer, slots)
        constants = sorted(outer.difference(slots))
        self.constants = np.array(constants, float)
        slots.update(zip(constants + members, range(size, 2**31)))
        self.size, self.loss = size + len(constants) + len(members), slots[program.loss]
        self.guards = {slots[each]: each.operation for each in members if type(each.operation) is Guard}
        self.count = len(members)

        links: list[int] = []
        code, slot_of = [], slots.__getitem__
        for (_, (kind, _, pairs, wanted)), listed in groups.items():
            out, rows = slots[listed[0]], [each.operands for each in listed]
            for row_kind, block, height in (
                _sums(rows, pairs, slot_of) if kind == SUM else [(kind, [map(slot_of, x) for x in rows], 0)]
            ):
                start = len(links)
                links += chain.from_iterable(block)
                width = (len(links) - start) // len(block)
                code.append((row_kind, out, len(block), start, width, pairs, wanted, height))
                out += len(block)
        self.code = np.array(code, np.int32)
        self.links = np.array(links + [0] * arithmetic.MOST_OPERANDS, np.uint32)

    def _place_given(self, outer: set[Any], slots: dict[Any, int]) -> int:
        """Find the numbers and whole arrays that come from Python. Return the first slot after them."""
        size, starts = len(slots), dict[Instruction, int]()
        for each in self.program.arguments + self.prelude:
            if each in outer:
                whole, place = each.operands if each.operation is linear.element else (each, ())
                if whole is not each and whole.sample.size > 8 * len(outer):
                    whole, place = each, ()
                if whole not in starts:
                    starts[whole], size = size, size + np.size(whole.sample)
                offset = np.ravel_multi_index(place, whole.sample.shape, "wrap") if place else 0
                slots[each] = starts[whole] + int(offset)
        self.given = list(starts)
        return size


def _sums(sums: list[Any], pairs: int, slot_of: Any) -> Iterator[tuple[int, list[Any], int]]:
    """Find the matrix products in a run of sums. Each has its number of rows, and lists only first slots."""
    slots = cache(lambda side: list(map(slot_of, side.operands)))
    in_line = cache(lambda side: slots(side) == list(range(slots(side)[0], slots(side)[0] + pairs)))
    for are_dots, run in groupby(sums, lambda x: pairs >= _SHORTEST_DOT and in_line(x[0]) and in_line(x[1])):
        if not are_dots:
            yield SUM, [[*slots(a), *slots(b), *map(slot_of, terms)] for a, b, *terms in run], 0
            continue
        # Neighbours that share a vector make a column. Columns with the same rows make a matrix.
        dots = [[slots(a)[0], slots(b)[0], *map(slot_of, terms)] for a, b, *terms in run]
        left, right, *_ = zip(*dots)
        if sum(map(ne, right, right[1:])) > sum(map(ne, left, left[1:])):
            dots = [[b, a, *terms] for a, b, *terms in dots]
        columns = [list(column) for _, column in groupby(dots, itemgetter(1))]
        for rows, matrix in groupby(columns, lambda column: [dot[0] for dot in column]):
            yield PRODUCT, list(chain.from_iterable(matrix)), len(rows)
