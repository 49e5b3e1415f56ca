"""Turns a traced graph into instructions. Constants are folded, dead work is left out, and sums are fused."""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Any, TypeAlias

from ...engine import Node, Value
from ...engine.support.closures import Closure
from ...rules import no_slope
from ...rules.pointwise import add, multiply, subtract
from ...rules.products import split_weighted_sum, weighted_sum
from ...rules.reductions import shift
from ..ir import HostCall, Instruction, fused_sum, vector
from ..problems import Untraceable, location

_SHORTEST_RUN = 8  # subtractions; fewer are quicker as they stand than as products with -1

Parts: TypeAlias = tuple[Any, Any, list[Any]]  # of a sum, last first: two lists of factors, terms


def lower(
    roots: Sequence[Node], given: Sequence[Node], start: int
) -> tuple[list[Instruction], dict[Any, Any]]:
    """The instructions that `roots` need, and the instruction or constant for each node.

    The inputs are the `given` leaves, and all nodes from before the serial number `start`.
    """
    search = _Search(roots, start)
    table: dict[Any, Any] = {node: Instruction(None, (), node.current()) for node in given}
    old = {leaf for leaf in search.leaves if leaf.serial < start}
    for leaf in search.leaves:
        if leaf not in table:
            table[leaf] = Instruction(None, (), leaf.current()) if leaf in old else leaf.current()
    instructions: list[Instruction] = []
    vectors: dict[tuple[Any, ...], Instruction] = {}

    def as_vector(factors: list[Any]) -> Instruction:
        key = tuple(factors)
        if (made := vectors.get(key)) is None:
            made = vectors[key] = Instruction(vector, list(map(table.get, key, key))[::-1], None)
            instructions.append(made)
        return made

    for node, parts in reversed(search.results):
        if parts:
            left, right, terms = parts
            if not old.isdisjoint(right):  # weights go on the left, however each product was written
                left, right = zip(
                    *[(b, a) if b in old and a not in old else (a, b) for a, b in zip(left, right)]
                )
            sides = as_vector(left), as_vector(right)
            made = Instruction(fused_sum, [*sides, *[*map(table.get, terms, terms)][::-1]], node.result)
            is_needed = sides[0].sources or sides[1].sources or len(made.sources) > 2
        else:
            operation = node.operation
            made = Instruction(operation, [*map(table.get, node.inputs, node.operands)], node.result)
            is_needed = made.sources or (type(operation) is HostCall and operation.has_effect)
        table[node] = made if is_needed else node.result
        if is_needed:
            instructions.append(made)
    return instructions, table


class _Search:
    """Goes from the newest node to the oldest, so that a node's turn comes when all its uses are known.

    A sum or a product whose only use is as a term of a larger sum becomes a part of that one.
    """

    def __init__(self, roots: Sequence[Node], start: int) -> None:
        self.start = start
        self.results: list[tuple[Any, Parts | None]] = []
        self.leaves: list[Any] = []
        self._needed: set[Any] = {None}  # by themselves, and not just as terms
        self._term_of: dict[Any, list[Parts]] = {}
        self._waiting: list[int] = []  # a heap of serial numbers, negated
        self._nodes: dict[int, Any] = {}
        self._need(roots)
        while self._waiting:
            node = self._nodes.pop(heappop(self._waiting))
            operation, sums = node.operation, self._term_of.pop(node, ())
            owner = sums[0] if len(sums) == 1 and node not in self._needed else None
            is_sum = type(node) is Value and (
                operation is add
                or operation is weighted_sum
                or (operation is subtract and _is_in_a_run(node, owner))
            )
            if owner and (is_sum or (operation is multiply and type(node) is Value)):
                self._split(node, owner)
                continue
            for parts in sums:
                parts[2].append(node)
            own: Parts | None = ([], [], []) if is_sum else None
            self.results.append((node, own))
            if own:
                self._split(node, own)
            elif type(operation) is Closure:
                code = getattr(operation.function, "__code__", None)
                cause = f"the operation {operation.name!r} has a _backward closure"
                raise Untraceable(cause, location(code, None) if code else "", "Use mp.define_operation")
            else:
                self._need(node.inputs)

    def _need(self, nodes: Sequence[Any], parts: Parts | None = None) -> None:
        """With `parts`, the nodes are needed only as terms of that sum."""
        needed = self._needed
        for node in () if not parts and needed.issuperset(nodes) else nodes:
            is_leaf = (
                node is None or type(node) is float or node.operation is None or node.serial < self.start
            )
            if not is_leaf and (turn := -node.serial) not in self._nodes:
                self._nodes[turn] = node
                heappush(self._waiting, turn)
            if parts and not is_leaf:
                self._term_of.setdefault(node, []).append(parts)
                continue
            if parts and (type(node) is not float or node):  # sum() starts from 0
                parts[2].append(node)
            if node not in needed:
                needed.add(node)
                if is_leaf and type(node) is not float:
                    self.leaves.append(node)

    def _split(self, node: Any, parts: Parts) -> None:
        left, right, terms = [], [], []
        # The quick way through `sum(a * b for ...)`, where only the product comes between two additions.
        unused_from = -self._waiting[0] + 1 if self._waiting else self.start
        while node.operation is add and (term := node._right) is not None and term.operation is multiply:
            a, b, before, serial = term._left, term._right, node._left, node.serial - 2
            if a is None or b is None or term.serial <= serial or term.serial < unused_from:
                break
            left.append(a)
            right.append(b)
            if (
                before is None
                or before.serial != serial
                or serial < unused_from
                or before.operation is not add
            ):
                terms = [node._a if before is None else before]
                break
            node = before
        if not terms:
            terms = [x if source is None else source for source, x in zip(node.inputs, node.operands)]
            if node.operation is subtract:
                left, right, terms = [*left, -1.0], [*right, terms[1]], terms[:1]
            elif node.operation is not add:
                factors, partners, terms = split_weighted_sum(terms)  # type: ignore[arg-type,assignment]
                left, right = left + factors[::-1], right + partners[::-1]  # type: ignore[operator]
        for side, listed in (parts[0], left), (parts[1], right):
            side += listed
            self._need(listed)
        self._need(terms[::-1], parts)


def _is_in_a_run(node: Any, parts: Parts | None) -> bool:
    """Whether it is one of many subtractions, as `loss -= log(p)` makes. Such a run is a sum too."""
    if parts and parts[0] and type(parts[0][-1]) is float and parts[0][-1] == -1:
        return True
    for _ in range(_SHORTEST_RUN):
        if type(node) is not Value or node.operation is not subtract:
            return False
        node = node.inputs[0]
    return True


def sloped(instructions: Sequence[Instruction], loss: Any) -> set[Instruction]:
    """The instructions and inputs that a gradient reaches on its way back from the loss."""
    reached = {loss} if type(loss) is Instruction else set()
    for each in reversed(instructions):
        operation = each.operation
        if each in reached and operation is not shift:
            if operation.all_at_once or no_slope not in operation.rules:
                reached.update(each.sources)
            else:
                pairs = zip(each.operands, operation.rules)
                reached.update([x for x, rule in pairs if type(x) is Instruction and rule is not no_slope])
    return reached
