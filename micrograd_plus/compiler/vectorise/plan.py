"""Finds the regularity in a scalar program: which instructions are alike, and need none of each other."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from ...rules import OPERATIONS, Kind, pointwise, reductions
from ..ir import Instruction, Program, choose, fused_sum, vector

Table = list[list[Instruction]]  # sums. Each row shares its left factors, and each column its right factors.

_FEWEST_IN_A_TABLE = 200  # products; a matrix product for fewer is not worth its own calls
_depth_of = attrgetter("depth")


class Group(NamedTuple):
    members: list[Instruction]
    kind: str  # "sum", "max", "take", "pointwise" or "other", which is like nothing else
    origins: tuple[int, ...] = ()  # of sums: products with the same number have factors from the same depths
    tables: Sequence[Table] = ()  # of sums that are matrix products


def plan(program: Program) -> list[Group]:
    """The instructions in groups, each after those that it needs."""
    listed = [each for each in program.instructions if each.operation is not vector]
    depths = cache(lambda side: _numbered([getattr(x, "depth", 0) for x in side.operands]))
    alike = schedule(program, listed, [_likeness(each, depths) for each in listed])
    groups: list[tuple[int, Group]] = []
    ragged: dict[Any, list[Instruction]] = defaultdict(list)
    for (turn, (kind, _, origins)), members in alike.items():
        tables = _tables(members) if origins else []
        if kind in ("sum", "max") and not _are_worth_it(tables, len(members), len(origins)):
            ragged[turn, kind, bool(origins)] += members
        else:
            groups.append((turn, Group(members, kind, origins, tables)))
    groups += [
        (turn, group) for (turn, kind, _), members in ragged.items() for group in _padded(members, kind)
    ]
    return [group for _, group in sorted(groups, key=itemgetter(0))]


def schedule(
    program: Program, listed: list[Instruction], likenesses: list[Any]
) -> dict[Any, list[Instruction]]:
    """The listed instructions by their turn and likeness. Each needs only those of earlier turns."""
    # Waiting lets the outputs of all the steps of a recurrent net be computed together. But where examples
    # join the loss one by one, as in a running mean, each would wait until a different turn.
    turns, numbers = (_latest_turns(program.instructions).__getitem__, _depth_of), _numbered(likenesses)
    schedules = [list(zip(map(turn, listed), numbers)) for turn in turns]
    alike: dict[Any, list[Instruction]] = defaultdict(list)
    for slot, each in zip(min(schedules, key=lambda slots: len(set(slots))), listed):
        alike[slot].append(each)
    likeness = dict(zip(numbers, likenesses))
    return {(turn, likeness[number]): members for (turn, number), members in alike.items()}


def _numbered(things: Any) -> tuple[int, ...]:
    """0 for the first thing and all that equal it, 1 for the next, and so on."""
    numbers = {thing: number for number, thing in enumerate(dict.fromkeys(things))}
    return tuple(map(numbers.__getitem__, things))


def _latest_turns(instructions: Sequence[Instruction]) -> dict[Any, int]:
    """Counted back from the loss."""
    latest: dict[Any, int] = defaultdict(int)
    for each in reversed(instructions):
        before = latest[each] - (each.operation is not vector)
        for source in each.sources:
            if latest[source] > before:
                latest[source] = before
    return latest


def _likeness(each: Instruction, depths: Any) -> tuple[str, Any, tuple[int, ...]]:
    """What instructions must have in common to be computed as one array."""
    operation, operands = each.operation, each.operands
    if operation is fused_sum:
        return "sum", len(operands), _origins(depths(operands[0]), depths(operands[1]))
    if type(each.sample) is float:
        if operation is choose or operation is reductions.shift:
            return "take" if operation is choose else "max", len(operands), ()
        if operation.kind is Kind.POINTWISE and OPERATIONS.get(operation.name) is operation:
            last = operands[-1]  # rules are simpler for a constant exponent, so x**2 and x**3 stay apart
            return "pointwise", (operation, operation is pointwise.power and type(last) is float and last), ()
    return "other", each, ()


@lru_cache(64)
def _origins(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    return _numbered(list(zip(left, right)))


def _tables(sums: list[Instruction]) -> list[Table]:
    """Each is a matrix product. In a layer, a row is a neuron and a column is an example."""
    rows: dict[Any, list[Instruction]] = defaultdict(list)
    for each in sums:
        rows[each.operands[0]].append(each)
    tables: dict[Any, Table] = defaultdict(list)
    for row in rows.values():
        tables[tuple([each.operands[1] for each in row])].append(row)
    return list(tables.values())


def _are_worth_it(tables: list[Table], sums: int, pairs: int) -> bool:
    if len(tables) == 1:
        return sums > 1
    return pairs > 1 and len(tables) * max(_FEWEST_IN_A_TABLE, 8 * pairs) <= sums * pairs


def _padded(members: list[Instruction], kind: str) -> list[Group]:
    """Sums of several lengths, as in causal attention, make one group if filling them out wastes little."""
    by_shape: dict[tuple[int, int], list[Instruction]] = defaultdict(list)
    for each in members:
        by_shape[len(each.operands[0].operands) if kind == "sum" else 0, len(each.operands)].append(each)
    pairs, count = map(max, zip(*by_shape))
    needed = sum((2 * shape[0] + shape[1]) * len(listed) for shape, listed in by_shape.items())
    if (2 * pairs + count) * len(members) > 2 * needed + 100:
        return [Group(listed, kind, (0,) * shape[0]) for shape, listed in by_shape.items()]
    return [Group(members, kind, (0,) * pairs)]
