"""Lays a scalar Program out as the table of whole numbers that the native kernel runs.

Every number has a slot: the weights first, then what each call gives, the constants, and the results. Like
instructions of one depth make one row of the table, and `links` lists their operands' slots in order.
"""

from collections import defaultdict
from itertools import chain, groupby
from math import isfinite
from typing import Any

import numpy as np

from ...rules import linear, no_slope, pointwise, reductions
from ..ir import Aspect, Guard, Instruction, Program, Sum, choose
from . import arithmetic

# What a row does. The numbers from 0 up are rows of the table of rules.
SUM, DOT, MAX, TAKE, EQUAL, TRUTH = range(-6, 0)  # a DOT is a SUM whose factors lie side by side
_KINDS = {reductions.shift: MAX, choose: TAKE, Aspect.NUMBER: EQUAL, Aspect.TRUTH: TRUTH}
_SHORTEST_DOT = 8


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
            parts = _with_dots(block, width, pairs) if pairs >= _SHORTEST_DOT else [(kind, width, block)]
            for kind, width, block in parts:
                code.append((kind, out, len(block) // width, len(links), width, pairs, wanted))
                links += block
                out += len(block) // width
        self.code = np.array(code, np.int64)
        self.links = np.array(links + [0] * arithmetic.MOST_OPERANDS, np.uint32)


def _with_dots(block: list[int], width: int, pairs: int) -> list[tuple[int, int, list[int]]]:
    """Cut a run of sums into SUMs and DOTs. A DOT needs only the first slot of each list of factors."""
    sums = np.array(block).reshape(-1, width)
    factors = sums[:, : 2 * pairs].reshape(-1, 2, pairs)
    parts, start = [], 0
    for is_dot, run in groupby((np.diff(factors) == 1).all((1, 2)).tolist()):
        some = sums[start : (start := start + len(list(run)))]
        some = some[:, [0, pairs, *range(2 * pairs, width)]] if is_dot else some
        parts.append((DOT if is_dot else SUM, some.shape[1], some.ravel().tolist()))
    return parts
