"""Finds the regularity in a scalar program: which instructions are alike, and need none of each other."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from ...rules import OPERATIONS, Kind, pointwise, reductions
from ..ir import Instruction, Program, Sum, choose

Scalar = Any  # an Instruction that gives one number, or a float
_FEWEST_IN_A_PRODUCT = 8  # sums; a matrix product for fewer is not worth its own calls


class Member(NamedTuple):
    instruction: Instruction
    terms: tuple[Scalar, ...]  # the operands; of a sum, those that are not products
    left: tuple[Scalar, ...] = ()  # of a sum: the two factors of each product
    right: tuple[Scalar, ...] = ()

    @property
    def numbers(self) -> tuple[Scalar, ...]:
        return self.left + self.right + self.terms


Table = list[list[Member]]


class Group(NamedTuple):
    members: list[Member]
    kind: str  # "sum", "max", "take", "pointwise" or "other", which is like nothing else
    origins: tuple[int, ...] = ()  # of sums: products with the same number have factors from the same depths
    tables: Sequence[Table] = ()  # of sums that are matrix products


def plan(program: Program) -> list[Group]:
    """The instructions in groups, each after those that it needs."""
    weights = {*program.weights, *program.others}
    members = [_member(each, weights) for each in program.instructions]
    earliest, latest = turns(program.instructions)
    likenesses = [_likeness(member, earliest) for member in members]
    # Waiting lets the outputs of all the steps of a recurrent net be computed together. But where examples
    # join the loss one by one, as in a running mean, each would wait until a different turn.
    schedules = [list(zip(map(turn.get, program.instructions), likenesses)) for turn in (latest, earliest)]
    alike: dict[Any, list[Member]] = defaultdict(list)
    for slot, member in zip(min(schedules, key=lambda slots: len(set(slots))), members):
        alike[slot].append(member)

    groups: list[tuple[int, Group]] = []
    ragged: dict[Any, list[Member]] = defaultdict(list)
    for (turn, (kind, _, origins)), listed in alike.items():
        tables = _tables(listed) if origins else []
        is_large = len(tables) * _FEWEST_IN_A_PRODUCT <= len(listed) and len(origins) > 1
        if kind in ("sum", "max") and not (is_large or (len(tables) == 1 and len(listed) > 1)):
            ragged[turn, kind, bool(origins)] += listed
        else:
            groups.append((turn, Group(listed, kind, origins, tables)))
    groups += [(turn, group) for (turn, kind, _), listed in ragged.items() for group in _padded(listed, kind)]
    return [group for _, group in sorted(groups, key=itemgetter(0))]


def turns(instructions: Sequence[Instruction]) -> tuple[dict[Any, int], dict[Any, int]]:
    """Each one's earliest turn, counted from the inputs, and its latest, counted back from the loss."""
    earliest: dict[Any, int] = {}
    for each in instructions:
        earliest[each] = 1 + max(filter(None, map(earliest.get, each.sources)), default=0)
    latest = dict.fromkeys(earliest, 0)
    for each in reversed(instructions):
        before = latest[each] - 1
        for source in latest.keys() & each.sources:
            if latest[source] > before:
                latest[source] = before
    return earliest, latest


def _member(instruction: Instruction, weights: set[Instruction]) -> Member:
    if type(instruction.operation) is not Sum:
        return Member(instruction, tuple(instruction.operands))
    left, right, terms = map(tuple, instruction.operation.split(instruction.operands))
    if not weights.isdisjoint(right):  # weights go on the left, however each product was written
        left, right = zip(
            *[(b, a) if b in weights and a not in weights else (a, b) for a, b in zip(left, right)]
        )
    return Member(instruction, terms, left, right)


def _likeness(member: Member, depth: dict[Any, int]) -> tuple[str, Any, tuple[int, ...]]:
    """What instructions must have in common to be computed as one array."""
    operation, count = member.instruction.operation, len(member.terms)
    if type(operation) is Sum:
        numbers: dict[Any, int] = {}
        depths = zip(map(depth.get, member.left), map(depth.get, member.right))
        return "sum", count, tuple([numbers.setdefault(pair, len(numbers)) for pair in depths])
    if type(member.instruction.sample) is float:
        if operation in (choose, reductions.shift):
            return "take" if operation is choose else "max", count, ()
        if operation.kind is Kind.POINTWISE and OPERATIONS.get(operation.name) is operation:
            last = member.terms[-1]  # rules are simpler for a constant exponent, so x**2 and x**3 stay apart
            return "pointwise", (operation, operation is pointwise.power and type(last) is float and last), ()
    return "other", member.instruction, ()


def _tables(sums: list[Member]) -> list[Table]:
    """Arrange sums so that each row shares its left factors, and each column its right factors.

    Such a table is a matrix product. In a layer, a row is a neuron and a column is an example.
    """
    rows: dict[Any, list[Member]] = defaultdict(list)
    for member in sums:
        rows[member.left].append(member)
    tables: dict[Any, Table] = defaultdict(list)
    for row in rows.values():
        tables[tuple([member.right for member in row])].append(row)
    return list(tables.values())


def _padded(members: list[Member], kind: str) -> list[Group]:
    """Sums of several lengths, as in causal attention, filled out to one length if that wastes little."""
    pairs, count = (max(len(getattr(member, part)) for member in members) for part in ("left", "terms"))
    if (2 * pairs + count) * len(members) > 2 * sum(len(member.numbers) for member in members) + 100:
        by_shape: dict[Any, list[Member]] = defaultdict(list)
        for member in members:
            by_shape[len(member.left), len(member.terms)].append(member)
        return [Group(listed, kind, (0,) * shape[0]) for shape, listed in by_shape.items()]
    filled = []
    for instruction, terms, left, right in members:
        # A zero factor pads a product, and a repeat a maximum.
        more = pairs - len(left)
        terms += (terms[:1] if kind == "max" else (0.0,)) * (count - len(terms))
        filled.append(Member(instruction, terms, left + (0.0,) * more, right + right[:1] * more))
    return [Group(filled, kind, (0,) * pairs)]
