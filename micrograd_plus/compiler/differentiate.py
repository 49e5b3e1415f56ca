"""Stage 3: run the engine's backward pass on nodes, so that each gradient becomes part of the graph."""

from functools import partial
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value, between
from ..engine.custom import Defined
from ..engine.transforms.graphs import gradients
from ..rules import Kind, Operation, linear, no_slope
from .graph import Graph, Verbatim, computed


def differentiate(graph: Graph) -> dict[Node, Any]:
    """The gradient of each parameter, or pack of parameters, that the loss depends on."""
    wanted = set(graph.params)
    leaves = [*graph.params, *[pack for pack, values in graph.packs.items() if values[0] in wanted]]
    path = between(leaves, graph.loss)
    if not path:
        return {}
    for node in path:
        if isinstance(node.operation, Defined):
            node.operation = _with_rules_replayed(node.operation)
    seed = Value(1.0) if isinstance(graph.loss, Value) else Tensor(np.ones_like(graph.loss.result))
    grads = gradients(path, seed, on_nodes=True)
    return {leaf: _fitted(grads[leaf], leaf) for leaf in leaves if grads.get(leaf) is not None}


def _fitted(grad: Any, leaf: Any) -> Any:
    return linear.cast(grad, leaf.dtype) if isinstance(leaf, Tensor) else grad


def _with_rules_replayed(operation: Operation) -> Operation:
    """A user's rule may branch or call NumPy, which a graph would not show. So each replay calls it again."""

    def replayed(rule: Any, *operands: Any) -> Any:
        share = rule(*[x.current() if isinstance(x, Node) else x for x in operands])
        slots = ", ".join(f"{{{position + 1}}}" for position in range(len(operands)))
        return computed(Verbatim(f"{{0}}({slots})"), (rule, *operands), share)

    rules = [rule if rule is no_slope else partial(replayed, rule) for rule in operation.rules]
    return Operation(
        operation.name, operation.on_floats, operation.on_arrays, *rules, kind=Kind.GENERAL, listed=False
    )
