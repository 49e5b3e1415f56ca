"""Turns a traced graph into instructions. Constants are folded, dead work is left out, and sums are fused."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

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
    found: list[Any] = list(dict.fromkeys([*roots, *given]))
    needed, fused = set(found), set[Any]()  # a node that is fused into a sum is not computed by itself
    recipes: dict[Any, tuple[Any, Sequence[Any], list[Any]]] = {}
    for node in found:  # the list grows as we go through it
        if node.serial > start and node.operation is not None:
            recipes[node] = recipe = _recipe(node, start, needed, fused)
            sources = recipe[1] if type(recipe[0]) is Sum else node.inputs
            if not needed.issuperset(sources):
                new = [x for x in dict.fromkeys(sources) if x not in needed and isinstance(x, Node)]
                needed.update(new)
                found += new
    for node, (_, _, inner) in recipes.items():
        if not needed.isdisjoint(inner):  # a part of this sum has turned out to be needed by itself
            recipes[node] = _recipe(node, start, needed, set(), 1)

    found.sort(key=attrgetter("serial"))
    table: dict[Any, Any] = {node: Instruction(None, (), node.current()) for node in given}
    instructions = []
    for node in found:
        if node in recipes:
            operation, operands, _ = recipes[node]
            if type(operation) is Sum:
                operands = list(map(table.get, operands, operands))
            else:
                operands = [
                    x if source is None else table[source] for source, x in zip(node.inputs, operands)
                ]
            made = Instruction(operation, operands, node.result)
            is_kept = made.sources or (type(operation) is HostCall and operation.has_effect)
            table[node] = made if is_kept else node.result
            instructions += [made] if is_kept else []
        elif node not in table:
            table[node] = Instruction(None, (), node.current()) if node.serial < start else node.current()
    return instructions, table


def _recipe(
    node: Any, start: int, needed: set[Any], fused: set[Any], run: int = _SHORTEST_RUN
) -> tuple[Any, Sequence[Any], list[Any]]:
    """A node's operation and operands, and the partial sums that are fused into it."""
    operation = node.operation
    if type(operation) is Closure:
        code = getattr(operation.function, "__code__", None)
        cause = f"the operation {operation.name!r} has a _backward closure"
        raise Untraceable(cause, location(code, None) if code else "", "Define it with mp.define_operation")
    if type(node) is not Value or operation not in (add, subtract, weighted_sum):
        return operation, node.operands, []

    left: list[Any] = []
    right: list[Any] = []
    terms, inner, pending = [], [], [node]
    if operation is subtract:  # a long run, as `loss -= log(p)` makes, is a sum too
        x: Any = node
        while type(x) is Value and x.operation is subtract and x.serial > start:
            if x is not node and (x in needed or x in fused):
                break
            inner.append(x)
            x, taken = _sides(x)
            right.append(taken)
        if len(inner) < run:
            return operation, node.operands, []
        left, terms, pending = [-1.0] * len(right), [x], []
    while pending:
        x = pending.pop()
        operation = x.operation if type(x) is Value and x.serial > start else None
        if operation is multiply:
            a, b = x._left, x._right
            if a is None or b is None:
                a, b = _sides(x)
            left.append(a)
            right.append(b)
        elif operation is add and (x is node or (x not in needed and x not in fused)):
            inner.append(x)
            pending += _sides(x) if x._left is None or x._right is None else (x._left, x._right)
        elif operation is weighted_sum and (x is node or (x not in needed and x not in fused)):
            inner.append(x)
            factors, partners, bias = split_weighted_sum(_sides(x))
            left += factors[::-1]
            right += partners[::-1]
            terms += bias
        elif isinstance(x, Node) or x:  # sum() starts from 0
            terms.append(x)
    fused.update(inner)
    return Sum(len(left)), left[::-1] + right[::-1] + terms[::-1], inner[1:]


def _sides(node: Any) -> Any:
    inputs = node.inputs
    return [x if source is None else source for source, x in zip(inputs, node.operands)]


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
