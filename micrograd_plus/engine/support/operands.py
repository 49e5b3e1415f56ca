"""Lets a rule run on nodes in place of numbers, so that the gradient which it computes is a graph too."""

from typing import Any

from ...rules import Operand, Operation
from ..node import Node
from .stale import same_data

# Stands for a node whose .data was edited after an operation read it.
as_recorded = Operation(
    "as_recorded",
    lambda x, then: then,
    lambda x, then: then,
    lambda grad, out, x, then: grad,
    formula="{0:atom}",
)


def as_nodes(node: Node) -> tuple[Operand, list[Operand]]:
    """The `out` and `operands` for a rule, as nodes that hold the numbers of the recorded pass."""
    operands = [_holding(source, operand) for source, operand in zip(node.inputs, node.operands)]
    return _holding(node, node.result), operands


def _holding(node: Node | None, recorded: Any) -> Operand:
    if node is None:
        return recorded
    return node if same_data(node.current(), recorded) else as_recorded(node, recorded)
