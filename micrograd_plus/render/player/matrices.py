"""Finds each layer's weighted sums in the graph, so that the page can show them as W x + b = z."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from ...engine.node import Node
from ...rules import products
from .replay import Replay

_FIRST_FEW, _LAST_FEW = 6, 2  # together, MOST_IN_A_ROW in web/matrix.js


def layers(replay: Replay) -> list[list[dict[str, Any]]]:
    """The calls of each layer. Calls that share a weight are one layer, however they were reached."""
    found: list[list[dict[str, Any]]] = []
    layer_of: dict[Node | None, list[dict[str, Any]]] = {}
    for sums in _calls(replay):
        first = sums[0]
        call: dict[str, Any] = {"sums": [replay.index[node] for node in sums]}
        if first.operation is products.affine and first.inputs[0] is None:
            call["given"] = replay.tape.cell(_ends(first.operands[0]))
        weights = [_first_weight(node) for node in sums]
        layer = next((layer_of[weight] for weight in weights if weight in layer_of), None)
        if layer is None:
            found.append(layer := [])
        layer.append(call)
        layer_of.update(dict.fromkeys(weights, layer))
    return found


def _ends(rows: Any) -> Any:
    """The columns that the page can show. No box holds a layer's plain input, so the rest are never seen."""
    return np.delete(rows, np.s_[_FIRST_FEW:-_LAST_FEW], axis=-1)


def _calls(replay: Replay) -> Iterator[list[Node]]:
    """A Dense layer's one product, or the sums of neurons that ran one after another on the same inputs."""
    sums: list[Node] = []
    weights: set[Node] = set()
    reading: Hashable = None
    for node in replay.recording.operations:
        if (weight := _first_weight(node)) is None:
            continue
        if sums and (_inputs(node) != reading or weight in weights):
            yield sums
            sums, weights = [], set()
        sums.append(node)
        weights.add(weight)
        reading = _inputs(node)
    if sums:
        yield sums


def _first_weight(node: Node) -> Node | None:
    weight = None
    if node.operation is products.affine and node.result.size:
        weight = node.inputs[1]
    elif node.operation is products.weighted_sum and type(node.result) is float:
        weights, inputs, _ = products.split_weighted_sum(node.inputs)
        weight = weights[0] if weights and weights[0] is not inputs[0] else None  # w · w is a penalty
    return weight if weight is not None and weight.is_parameter else None


def _inputs(node: Node) -> Hashable:
    if node.operation is products.affine:
        return node.serial
    sources, numbers = (products.split_weighted_sum(each)[1] for each in (node.inputs, node.operands))
    return tuple([(x,) if source is None else source.serial for source, x in zip(sources, numbers)])
