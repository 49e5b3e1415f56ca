"""The layers of a graph of Values. A neuron is a sum of weights times inputs; a layer, those equally deep."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engine import Node
from ..rules import pointwise
from ..rules.products import split_weighted_sum, weighted_sum
from .layers import Graph, Layer

Term = tuple[
    Node, Node | None, Any
]  # a parameter, and the node and number that it multiplies. A bias has none.


def scalar_layers(graph: Graph, example: Sequence[float]) -> list[Layer]:
    """`example` holds the inputs, by whose numbers the first layer's links are told apart."""
    sums = _weighted_sums(graph)
    depths: dict[Any, int] = defaultdict(int)
    neurons: dict[int, list[Node]] = defaultdict(list)
    claimed: set[Node] = set()
    for node in graph.nodes:
        depths[node] = max(map(depths.__getitem__, node.inputs), default=0) + (node in sums)
        weights = {weight for weight, _, _ in sums.get(node, ())}
        if not weights <= claimed:  # a neuron that is used again counts once
            neurons[depths[node]].append(node)
            claimed |= weights

    layers: list[Layer] = []
    columns: dict[Any, int] = {number: column for column, number in enumerate(example)}
    for depth in sorted(neurons):
        rows = [sums[node] for node in neurons[depth]]
        bends = [graph.bend(node) for node in neurons[depth]]
        weights_of = [[term for term in row if term[2] is not None] for row in rows]
        flat = [graph.places[weight] for row in weights_of for weight, _, _ in row]
        is_even = len(set(map(len, weights_of))) == 1
        name = Counter(name for name, _ in bends).most_common(1)[0][0]
        layer = Layer(
            "", np.reshape(flat, (len(rows), -1) if is_even else -1), name, [out for _, out in bends]
        )
        keys = [[source if layers else number for _, source, number in row] for row in weights_of]
        if all(key in columns for row in keys for key in row):
            layer.links = np.full((len(rows), max(columns.values()) + 1), -1)
            for links, row, sources in zip(layer.links, weights_of, keys):
                links[[columns[key] for key in sources]] = [graph.places[weight] for weight, _, _ in row]
        biases = [[graph.places[bias] for bias, _, number in row if number is None] for row in rows]
        layer.biases = np.array([each[0] if each else -1 for each in biases])
        layers.append(layer)
        columns = {node: unit for unit, neuron in enumerate(neurons[depth]) for node in graph.chain(neuron)}
    return layers


def _weighted_sums(graph: Graph) -> dict[Node, list[Term]]:
    """Each whole sum of weights times inputs, with its terms, however it was spelt."""
    places = graph.places
    sums: dict[Any, list[Term]] = {}
    for node in graph.nodes:
        operation, inputs = node.operation, node.inputs
        if operation is weighted_sum or operation is pointwise.multiply:
            left, right, rest = split_weighted_sum(tuple(zip(inputs, node.operands)))
            pairs = [(a, b) if a[0] in places else (b, a) for a, b in zip(left, right)]
            terms = [(a[0], *b) for a, b in pairs if a[0] in places and b[0] not in places]
            if terms:
                sums[node] = terms + [(bias, None, None) for bias, _ in rest if bias in places]
        elif operation is pointwise.add or operation is pointwise.subtract:
            partial = [x for x in dict.fromkeys(inputs) if x in sums and len(graph.users[x]) == 1]
            if partial:
                terms = sums.pop(partial[0])
                terms += [term for other in partial[1:] for term in sums.pop(other)]
                sums[node] = terms
                terms += [(bias, None, None) for bias in inputs if bias is not None and bias in places]
    return sums
