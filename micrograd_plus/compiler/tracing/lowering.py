"""Turns a traced graph into instructions. Constants are folded, dead work is left out, and sums are fused."""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import filterfalse
from typing import Any, NamedTuple

from ...engine import Node, Value
from ...engine.support.closures import Closure
from ...rules import Operation, no_slope
from ...rules.pointwise import add, multiply, subtract
from ...rules.products import split_weighted_sum, weighted_sum
from ...rules.reductions import shift
from ..ir import HostCall, Instruction, Sum
from ..problems import Untraceable, location

_SHORTEST_RUN = 8  # subtractions; fewer are quicker as they stand than as products with -1


def lower(
    roots: Sequence[Node], given: Sequence[Node], start: int
) -> tuple[list[Instruction], dict[Any, Any]]:
    """The instructions that `roots` need, and the instruction or constant for each node.

    The inputs are the `given` leaves, and all nodes from before the serial number `start`.
    """
    search = _Search(roots, start)
    table: dict[Any, Any] = {node: Instruction(None, (), node.current()) for node in given}
    for leaf in search.leaves:
        if leaf not in table:
            table[leaf] = Instruction(None, (), leaf.current()) if leaf.serial < start else leaf.current()
    instructions = []
    operation: Any
    for node, parts in reversed(search.results):
        if parts:
            operation, numbers = (
                Sum(len(parts.left)),
                parts.left[::-1] + parts.right[::-1] + parts.terms[::-1],
            )
            operands = list(map(table.get, numbers, numbers))
        else:
            operation = node.operation
            operands = [
                x if source is None else table[source] for source, x in zip(node.inputs, node.operands)
            ]
        made = Instruction(operation, operands, node.result)
        if made.sources or (type(operation) is HostCall and operation.has_effect):
            instructions.append(made)
            table[node] = made
        else:
            table[node] = node.result
    return instructions, table


class _Parts(NamedTuple):
    """Of a sum, last first: the two factors of each product, and the other terms."""

    left: list[Any]
    right: list[Any]
    terms: list[Any]


class _Search:
    """Goes from the newest node to the oldest, so that a node's turn comes when all its uses are known.

    A sum or a product whose only use is as a term of a larger sum becomes a part of that one.
    """

    def __init__(self, roots: Sequence[Node], start: int) -> None:
        self.start = start
        self.results: list[tuple[Any, _Parts | None]] = []
        self.leaves: list[Any] = []
        self._needed: set[Any] = {None}  # by themselves, and not just as terms
        self._term_of: dict[Any, list[_Parts]] = {}
        self._waiting: list[tuple[int, Any]] = []
        self._need(roots)
        while self._waiting:
            self._visit(heappop(self._waiting)[1])

    def _need(self, nodes: Sequence[Any]) -> None:
        for node in filterfalse(self._needed.__contains__, nodes):
            self._needed.add(node)
            if type(node) is float or node in self._term_of:
                continue
            if node.serial < self.start or node.operation is None:
                self.leaves.append(node)
            else:
                heappush(self._waiting, (-node.serial, node))

    def _add_term(self, parts: _Parts, term: Any) -> None:
        if type(term) is float or term.serial < self.start or term.operation is None:
            parts.terms.extend([term] if type(term) is not float or term else [])  # sum() starts from 0
            self._need([term])
            return
        if term not in self._term_of and term not in self._needed:
            heappush(self._waiting, (-term.serial, term))
        self._term_of.setdefault(term, []).append(parts)

    def _visit(self, node: Any) -> None:
        operation, sums = node.operation, self._term_of.pop(node, [])
        is_part = len(sums) == 1 and node not in self._needed
        is_sum = type(node) is Value and (
            operation is add
            or operation is weighted_sum
            or (operation is subtract and _is_in_a_run(node, sums[0] if is_part else None))
        )
        if is_part and (is_sum or (operation is multiply and type(node) is Value)):
            self._split(node, sums[0])
            return
        for parts in sums:
            parts.terms.append(node)
        self._needed.add(node)
        self.results.append((node, own := _Parts([], [], []) if is_sum else None))
        if own:
            self._split(node, own)
        elif type(operation) is Closure:
            code = getattr(operation.function, "__code__", None)
            cause = f"the operation {operation.name!r} has a _backward closure"
            raise Untraceable(cause, location(code, None) if code else "", "Use mp.define_operation")
        else:
            self._need(node.inputs)

    def _split(self, node: Any, parts: _Parts) -> None:
        left, right = [], []
        needed, term_of = self._needed, self._term_of
        # The quick way through `sum(a * b for ...)`, where only the product comes between two additions.
        while node.operation is add:
            before, term = node._left, node._right
            if (
                term is None
                or before is None
                or node.serial - before.serial != 2
                or before.operation is not add
            ):
                break
            a, b = term._left, term._right
            if term.operation is not multiply or a is None or b is None or term.serial < before.serial:
                break
            if before in needed or before in term_of or before.serial < self.start:
                break
            left.append(a)
            right.append(b)
            node = before
        operation = node.operation
        sides = [x if source is None else source for source, x in zip(node.inputs, node.operands)]
        if operation is add:
            factors, partners, terms = [], [], sides
        elif operation is subtract:
            factors, partners, terms = [-1.0], sides[1:], sides[:1]
        else:
            factors, partners, terms = split_weighted_sum(sides)  # type: ignore[arg-type,assignment]
        for side, listed in (parts.left, left + factors[::-1]), (parts.right, right + partners[::-1]):
            side.extend(listed)
            self._need(listed)
        for term in terms[::-1]:
            self._add_term(parts, term)


def _is_in_a_run(node: Any, parts: _Parts | None) -> bool:
    """Whether it is one of many subtractions, as `loss -= log(p)` makes. Such a run is a sum too."""
    if parts and parts.left and type(parts.left[-1]) is float and parts.left[-1] == -1:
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
            if isinstance(operation, Operation) and not operation.all_at_once:
                pairs = zip(each.operands, operation.rules)
                reached.update([x for x, rule in pairs if type(x) is Instruction and rule is not no_slope])
            else:
                reached.update(each.sources)
    return reached
