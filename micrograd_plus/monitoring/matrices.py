"""The layers of a graph of Tensors. Each use of new weights begins one. What is only added is a bias."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine import Node
from ..engine.backward import depending_on
from ..engine.support.convert import Array
from ..nn.about import Described
from ..nn.parts import own_parts, parts
from ..rules import pointwise, reductions
from ..rules.products import affine
from ..watching.calls import calls_among
from .layers import Graph, Layer, bend_name, is_reshape, recomputed
from .replica import typed_paths


@dataclass
class _Group:
    module: Any  # one of ours, or None
    first: Node
    last: Node  # of the nodes that are the first to use one of its parameters
    weights: list[Node] = field(default_factory=list)
    biases: list[Node] = field(default_factory=list)


def matrix_layers(graph: Graph, network: Any, given: Array, count: int) -> list[Layer]:
    """`given` is what the graph was computed from: `count` examples."""
    paths = typed_paths(network)
    groups = _groups(graph, [x for x in parts(network) if isinstance(x, Described) and not x._is_users])
    calls = [call for call in calls_among(graph.nodes) if call.outputs]
    numbers = recomputed(graph.nodes, _shaken([node for node in graph.nodes if node in graph.places]))
    layers = []
    before: Any = given
    for group, following in zip(groups, [*groups[1:], None]):
        sums = group.last
        around = [call for call in calls if call.interval[0] < sums.serial < call.interval[1]]
        result = next(iter(around[-1].outputs.values())) if group.module is not None and around else sums
        if result not in set(graph.chain(sums)):  # an LSTM's gates, say, are not what it gives
            sums = result
        name, output = (bend_name(sums), sums) if bend_name(sums) else graph.bend(sums)
        if output is sums and not name:  # as where pooling comes before the activation
            until = following.first.serial if following else np.inf
            later = [node for node in depending_on([sums], graph.nodes) if node.serial < until]
            name, output = next(((bend_name(x), x) for x in later if bend_name(x)), ("", sums))
        name = name or "softmax" * (output.operation is reductions.softmax)
        own = [np.asarray(graph.places[leaf]) for leaf in group.weights or group.biases]
        kind = paths.get(id((group.weights or group.biases)[0]), "")
        layer = Layer(
            kind if group.module is None else type(group.module).__name__,
            own[0] if len(own) == 1 else np.concatenate(own, axis=None),
            name,
            [output],
        )
        if len(group.weights) == 1 and own[0].ndim in (1, 2):
            _link(layer, group, graph, numbers, _rows(before, count), _rows(numbers[group.last], count))
        layers.append(layer)
        before = numbers[output]
    return layers


def _shaken(leaves: list[Node]) -> dict[Node, Array]:
    """Weights that start at 0, or as the identity, would fit their sums either way round."""
    rng = np.random.default_rng(0)
    return {x: x.result + rng.random(np.shape(x.result)) / np.size(x.result) ** 0.5 for x in leaves}


def _groups(graph: Graph, modules: list[Any]) -> list[_Group]:
    module_of = {part: module for module in modules for part in own_parts(module) if isinstance(part, Node)}
    unused: dict[Any, Node] = {node: node for node in graph.nodes if node in graph.places}
    seen: set[Node] = set()
    groups: list[_Group] = []
    for node in graph.nodes:
        if is_reshape(node) and node.inputs[0] in unused:
            unused[node] = unused[node.inputs[0]]
            continue
        for position, leaf in enumerate(map(unused.get, node.inputs)):
            if leaf is None or leaf in seen:
                continue
            seen.add(leaf)
            module, latest = module_of.get(leaf), groups[-1] if groups else None
            is_bias = node.operation in (pointwise.add, pointwise.subtract) or (node.operation, position) == (
                affine,
                2,
            )
            if latest and np.ndim(leaf.result) == 1 and latest.last is node and latest.weights:
                is_bias = True  # it came along with the weights, as a convolution's does
            if not latest or module is not latest.module or (module is None and not is_bias):
                groups.append(latest := _Group(module, node, node))
            (latest.biases if is_bias else latest.weights).append(leaf)
            latest.last = node
    return groups


def _rows(numbers: Any, count: int) -> Array | None:
    array: Array = np.asarray(numbers, float)
    if array.ndim == 2 and array.shape[0] != count == array.shape[1]:
        return array.T
    return array.reshape(count, -1) if count == 1 or array.shape[:1] == (count,) else None


def _link(
    layer: Layer,
    group: _Group,
    graph: Graph,
    numbers: dict[Node, Any],
    inputs: Array | None,
    sums: Array | None,
) -> None:
    """If the sums are the inputs times these weights, one way round or the other, note that."""
    if inputs is None or sums is None or len(group.biases) > 1:
        return
    bias = np.ravel(numbers[group.biases[0]]) if group.biases else np.zeros(1)
    weights, places = np.atleast_2d(numbers[group.weights[0]], layer.weights)
    for matrix, links in (weights, places), (weights.T, places.T):
        fits = matrix.shape == (sums.shape[1], inputs.shape[1]) and bias.size in (1, len(matrix))
        if fits and np.allclose(inputs @ matrix.T + bias, sums, atol=1e-4 * np.abs(sums).max(), rtol=0):
            layer.links = links
            if group.biases:
                layer.biases = np.broadcast_to(np.ravel(graph.places[group.biases[0]]), len(matrix))
            return
