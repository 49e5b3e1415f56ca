"""Runs the engine's backward pass on nodes, so that each gradient becomes part of the graph."""

from functools import partial
from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value, between
from ...engine.custom import Defined
from ...engine.transforms.graphs import gradients
from ...rules import Kind, Operation, linear, no_slope
from ..ir import node_for
from ..tracing.proxies import host_call


def differentiate(loss: Any, leaves: list[Any]) -> list[Any]:
    """The gradient of each leaf, as a node or a constant."""
    path = between(leaves, loss) if isinstance(loss, Node) and leaves else []
    for node in path:
        if isinstance(node.operation, Defined):
            node.operation = _with_rules_replayed(node.operation)
    grads = {}
    if path:
        grads = gradients(path, Value(1.0) if loss.is_one_number else Tensor(np.ones_like(loss.result)), True)
    found = [grads.get(leaf) for leaf in leaves]
    return [_fitted(leaf.result * 0.0 if grad is None else grad, leaf) for grad, leaf in zip(found, leaves)]


def _fitted(grad: Any, leaf: Any) -> Any:
    return linear.cast(grad, leaf.dtype) if isinstance(leaf, Tensor) else grad


def _with_rules_replayed(operation: Operation) -> Operation:
    """A user's rule may branch or call NumPy, which a graph would not show. So each replay calls it again."""
    rules = [
        rule if rule is no_slope else partial(lambda rule, *xs: node_for(*host_call(rule, xs, {})), rule)
        for rule in operation.rules
    ]
    return Operation(
        operation.name, operation.on_floats, operation.on_arrays, *rules, kind=Kind.GENERAL, listed=False
    )
