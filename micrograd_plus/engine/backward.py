"""The backward pass: the chain rule, applied to each edge of a graph.

Visit the nodes from the result back to the leaves. By the time a node's turn comes, everything that used it
has added its share, so its gradient is complete and its rules can pass it on to its inputs.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from math import isfinite
from operator import attrgetter
from threading import RLock
from typing import TYPE_CHECKING, Any

from ..rules import no_slope
from ..rules.checks import QUIET
from ..rules.linear import SLICES
from ..rules.products import weighted_sum
from .support import faults, stale
from .support.totals import InPlaceTotals, Totals, add_to_tensors, not_finite

if TYPE_CHECKING:
    from .node import Node

_grad_of, _serial_of, _is_one_number = map(attrgetter, ("_grad", "serial", "is_one_number"))
_one_pass_at_a_time = RLock()  # or two threads that add to one leaf would lose a share


def ordered(*roots: Node, skip: Container[Node] = ()) -> list[Node]:
    """The roots and all that they were computed from, oldest first. The search does not enter `skip`."""
    found: list[Node] = []
    seen: set[Node | None] = {None}
    pending: list[Any] = list(roots)  # a stack of our own, since a graph may be too deep for recursion
    while pending:
        node = pending.pop()
        if node in seen or (node in skip and node not in set(roots)):
            continue
        seen.add(node)
        found.append(node)
        if node._b is not None:  # an operator on Values, the commonest kind
            pending += node._left, node._right
        elif not seen.issuperset(inputs := node.inputs):
            pending += inputs
    found.sort(key=_serial_of)
    return found


def depending_on(sources: Iterable[Node], order: Iterable[Node]) -> list[Node]:
    """The sources in `order`, and the nodes that were computed from them."""
    reached = set(sources)
    for node in order:
        if not reached.isdisjoint(node.inputs):
            reached.add(node)
    return [node for node in order if node in reached]


def walk(order: Sequence[Any], totals: Totals) -> None:
    """Fill in each node's gradient. `totals` starts with that of the last node, and adds up the shares."""
    grads, add, record_of = totals.grads, totals.add, totals.record_of
    for node in reversed(order):
        operation, grad = node.operation, grads[node]
        if operation is None or grad is None or (operation in SLICES and totals.add_slice(node, grad)):
            continue
        inputs, (out, operands) = node.inputs, record_of(node)
        if operation.all_at_once:  # one rule gives the shares of all inputs
            for position, share in enumerate(operation.rules[0](grad, out, *operands)):
                if inputs[position] in grads:
                    add(node, position, share)
        else:
            for position, rule in enumerate(operation.rules):
                if inputs[position] in grads and rule is not no_slope:
                    add(node, position, rule(grad, out, *operands))


def walk_floats(order: Sequence[Any], leaves: Sequence[Node]) -> list[float]:
    """The same walk for a graph of Values, which add up their own shares. It returns those of the leaves."""
    held = list(map(_grad_of, leaves))
    try:
        for node in order:
            node._grad = 0.0
        order[-1]._grad = 1.0
        for node in reversed(order):
            operation = node.operation
            if operation is None:
                continue
            grad, out, rules = node._grad, node.result, operation.rules
            left, a, b = node._left, node._a, node._b
            if b is not None:  # an operator, such as a * b
                if left is not None:
                    left._grad += rules[0](grad, out, a, b)
                if node._right is not None:
                    node._right._grad += rules[1](grad, out, a, b)
            elif grad == 0 and operation is weighted_sum and isfinite(out):
                pass  # a neuron that is switched off has only zeros to pass on
            elif operation.all_at_once:
                for source, share in zip(left, rules[0](grad, out, *a)):
                    if source is not None:
                        source._grad += share
            else:
                for source, rule in zip(left, rules):
                    if source is not None:
                        source._grad += rule(grad, out, *a)
        return list(map(_grad_of, leaves))
    finally:
        for leaf, grad in zip(leaves, held):
            leaf._grad = grad


def backward(root: Node, seed: Any, order: Sequence[Node] = ()) -> None:
    """Give each node behind `root` its gradient. If that fails, the leaves keep what they had."""
    order = order or ordered(root)
    with _one_pass_at_a_time:
        leaves: list[Node] = []
        constants: list[Node] = []
        old_results = []
        for node in order:
            if node.operation is None:
                (leaves if node._requires_grad else constants).append(node)
            elif node._grad is not None and root._grad is None:  # an earlier pass has been through it
                old_results.append(node)
        if root.is_detached or not leaves:
            raise faults.no_graph(root)
        if constants:
            order = depending_on(leaves, order)
        try:
            if type(seed) is float and not constants and all(map(_is_one_number, set(map(type, order)))):
                add_to_grads(leaves, walk_floats(order, leaves))
            else:
                QUIET.copy().run(_backward_over_arrays, order, seed)  # only the final gradients are judged
        except ArithmeticError:  # walk again, slowly, to name the operation
            raise faults.first_fault(walk, order, seed) from None
        if old_results:
            stale.mark_outdated(old_results)


def _backward_over_arrays(order: Sequence[Node], seed: Any) -> None:
    totals = InPlaceTotals(order, seed)
    walk(order, totals)
    totals.store(add_to_grads)


def add_to_grads(
    values: Sequence[Any] = (), slopes: Sequence[float] = (), tensors: Sequence[Any] = (), arrays: Any = ()
) -> None:
    """Add `slopes` to the gradients of the Values, and `arrays` to those of the Tensors: all or none."""
    with _one_pass_at_a_time:
        mixed = []  # the leaves that hold a gradient from before their data changed
        if values:
            if holders := [value for value in values if value._grad]:
                mixed = stale.changed_among(holders)
                slopes = [value._grad + slope for value, slope in zip(values, slopes)]
            if not isfinite(sum(slopes)) and not all(map(isfinite, slopes)):
                raise not_finite()
        if tensors:
            mixed += add_to_tensors(tensors, arrays)
        if values:
            for value, slope in zip(values, slopes):
                value._grad = slope + 0.0  # which turns -0.0 into 0.0
                value.measured_at = value._data
        for leaf in mixed:
            leaf.measured_at = stale.NOT_ZEROED
