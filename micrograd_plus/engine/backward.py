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
from .support.totals import InPlaceTotals, Totals

if TYPE_CHECKING:
    from .node import Node

_one_pass_at_a_time = RLock()  # or two threads that add to one leaf would lose a share


def ordered(*roots: Node, skip: Container[Node] = ()) -> list[Node]:
    """The roots and all that they were computed from, oldest first. The search does not enter `skip`."""
    found: list[Any] = list(dict.fromkeys(roots))
    seen = {None, *found}
    for node in found:  # the list grows as we go through it, so nothing recurses
        inputs = node.inputs
        if len(inputs) > 2 and seen.issuperset(inputs):
            continue  # as with most neurons, whose weights and inputs other neurons have used
        for source in inputs:
            if source not in seen and source not in skip:
                seen.add(source)
                found.append(source)
    found.sort(key=attrgetter("serial"))
    return found


def depending_on(sources: Iterable[Node], order: Iterable[Node]) -> list[Node]:
    """The sources in `order`, and the nodes that were computed from them."""
    reached = set(sources)
    for node in order:
        if not reached.isdisjoint(node.inputs):
            reached.add(node)
    return [node for node in order if node in reached]


def walk(order: Sequence[Any], totals: Totals) -> Totals:
    """Fill in each node's gradient. `totals` starts with that of the last node, and adds up the shares."""
    for node in reversed(order):
        operation, grad = node.operation, totals[node]
        if operation is None or grad is None or (operation in SLICES and totals.add_slice(node, grad)):
            continue
        out, operands = totals.record_of(node)
        if operation.all_at_once:  # one rule gives the shares of all inputs
            for position, share in enumerate(operation.rules[0](grad, out, *operands)):
                if node.inputs[position] in totals:
                    totals.add(node, position, share)
        else:
            for position, rule in enumerate(operation.rules):
                if node.inputs[position] in totals and rule is not no_slope:
                    totals.add(node, position, rule(grad, out, *operands))
    return totals


def walk_floats(order: Sequence[Any], leaves: Sequence[Node]) -> list[float]:
    """The same walk for a graph of Values, which add up their own shares. It returns those of the leaves."""
    held = [leaf._grad for leaf in leaves]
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
        return [leaf._grad for leaf in leaves]
    finally:
        for leaf, grad in zip(leaves, held):
            leaf._grad = grad


def backward(root: Node, seed: Any) -> None:
    """Give each node behind `root` its gradient. If that fails, the leaves keep what they had."""
    order = ordered(root)
    with _one_pass_at_a_time:
        old = [node for node in order if node.operation is None or node._grad is not None]
        leaves = [node for node in old if node.operation is None]
        wanted = [leaf for leaf in leaves if leaf._requires_grad]
        if root.is_detached or not wanted:
            raise faults.no_graph(root)
        builds_on_old_results = len(old) > len(leaves) and root._grad is None
        has_constants = len(wanted) < len(leaves)
        if has_constants:
            order = depending_on(wanted, order)
        try:
            if has_constants or any(hasattr(kind, "shape") for kind in set(map(type, order))):
                totals = InPlaceTotals(order, seed)
                QUIET.copy().run(walk, order, totals)
                QUIET.copy().run(totals.store, add_to_grads)
            else:
                add_to_grads(leaves, walk_floats(order, leaves))
        except ArithmeticError:  # walk again, slowly, to name the operation
            raise faults.first_fault(walk, order, seed) from None
        if builds_on_old_results:
            stale.mark_outdated(old)


def add_to_grads(
    values: Sequence[Any] = (),
    slopes: Sequence[float] = (),
    tensors: Sequence[Any] = (),
    arrays: Sequence[Any] = (),
) -> None:
    """Add `slopes` to the gradients of the Values, and `arrays` to those of the Tensors: all or none."""
    with _one_pass_at_a_time:
        mixed = []
        holders = [leaf for leaf in values if leaf._grad]
        if holders:
            mixed = stale.changed_among(holders)
            slopes = [value._grad + slope for value, slope in zip(values, slopes)]
        if not isfinite(sum(slopes)) and not all(map(isfinite, slopes)):
            raise faults.not_finite()
        sums = [tensor.grad_plus(array, mixed) for tensor, array in zip(tensors, arrays)]

        for value, slope in zip(values, slopes):
            value._grad, value.measured_at = slope + 0.0, value._data  # adding 0.0 turns -0.0 into 0.0
        for tensor, array in zip(tensors, sums):
            tensor._grad = tensor.private_grad = array
            tensor.measured_at = tensor._data
        for leaf in mixed:
            leaf.measured_at = stale.NOT_ZEROED
