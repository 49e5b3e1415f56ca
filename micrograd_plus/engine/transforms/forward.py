"""Forward mode: carries a nudge of the inputs forward through a graph, using the backward rules."""

from collections.abc import Sequence

import numpy as np

from ...rules import Kind, Operand, linear, no_slope, pointwise, shape_of
from ..node import Node
from ..support.mode import recording, switched
from ..support.operands import as_nodes
from ..support.totals import fitted
from ..tensor import Tensor
from .graphs import between, gradients


def push_forward(order: Sequence[Node], seeds: dict[Node, Operand], on_nodes: bool) -> dict[Node, Operand]:
    """How fast each node moves when the nodes in `seeds` move at the given rates."""
    tangents = dict(seeds)
    for node in order:
        moving = {
            position: tangents[source] for position, source in enumerate(node.inputs) if source in tangents
        }
        if moving and node not in seeds:
            out, operands = as_nodes(node) if on_nodes else (node.result, node.operands)
            parts = _parts(node, moving, out, operands, on_nodes)
            if parts:
                tangent = sum(parts[1:], parts[0])
                shape = shape_of(node.result)
                tangents[node] = tangent if shape_of(tangent) == shape else linear.broadcast(tangent, shape)
    return tangents


def _parts(
    node: Node, moving: dict[int, Operand], out: Operand, operands: Sequence[Operand], on_nodes: bool
) -> list[Operand]:
    operation = node.operation
    assert operation
    if operation.kind is Kind.POINTWISE:
        # The slope is a plain factor, so it multiplies a tangent just as it would a gradient.
        return [
            part
            for at, tangent in moving.items()
            for _, part in operation.shares(tangent, out, operands, [at])
        ]
    if operation.kind is Kind.LINEAR:
        count, rules = operation.count_inputs(operands), operation.rules
        inputs = [at for at in moving if at < count and (operation.all_at_once or rules[at] is not no_slope)]
        return [operation(*operands[:at], moving[at], *operands[at + 1 :]) for at in inputs]
    if all(type(number) is float for number in (node.result, *node.operands)):
        return [slope * moving[at] for at, slope in operation.shares(1.0, out, operands, moving)]

    # A rule is linear in `grad`, and forward mode is its transpose: ∂(share · tangent)/∂grad.
    with switched(recording, True):
        grad = pointwise.identity(Tensor(np.zeros_like(node.result)))
        products = [
            linear.total(product, tuple(range(len(shape_of(product)))), False)
            for at, share in operation.shares(grad, out, operands, moving)
            if isinstance(product := fitted(share, node, at) * moving[at], Node)
        ]
        whole = sum(products[1:], products[0]) if products else grad.detach()
    path = between([grad], whole)
    reached = gradients(path, np.ones_like(whole.result), on_nodes) if path else {}
    return [] if reached.get(grad) is None else [reached[grad]]
