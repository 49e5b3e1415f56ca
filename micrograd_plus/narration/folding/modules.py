"""Folds each call of a neuron, a layer or a model into one box, by the note that the call left."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...engine.node import Node
from ...rules import products
from ...watching.calls import Call, Level
from ..places import inputs_of, layer_numbers, weighted_sum_in
from ..recording import Recording
from .caching import once_per_recording
from .partition import Partition
from .view import Box

# Where a node is in no call of the level asked for, the next best will do.
_STAND_INS: dict[str, tuple[Level, ...]] = {
    "op": (),
    "neuron": ("neuron", "layer"),
    "layer": ("layer", "neuron"),
    "model": ("model", "layer", "neuron"),
}


class Calls:
    """The module calls in a graph, and which nodes each one made."""

    def __init__(self, nodes: Sequence[Node], calls: Sequence[Call]) -> None:
        self._nodes, self._calls = nodes, calls
        self.made_by = {
            level: _owners(call for call in reversed(calls) if call.level == level)
            for level in _STAND_INS["model"]
        }
        self.blocks = self._find_blocks(calls)
        if self.blocks:
            layers = (call for call in reversed(calls) if call.level == "layer" or call in self.blocks)
            self.made_by["layer"] = _owners(layers)
        self._add_unnoted_layers(calls)
        self.returned = {node for call in calls for node in call.outputs.values()}

    def _find_blocks(self, calls: Sequence[Call]) -> set[Call]:
        """Parts of a model that hold layers and do work of their own, like attention. Each is one layer."""
        if self.made_by["neuron"]:  # scalar neurons go into columns by their own layers
            return set()
        innermost = _owners(call for call in calls if call.level == "model")
        return {
            call
            for node, call in innermost.items()
            if node not in self.made_by["layer"] and self.made_by["model"].get(node) is not call
        }

    def _add_unnoted_layers(self, calls: Sequence[Call]) -> None:
        """Neurons that share their inputs are a layer, and so is a Dense whose `forward` was called."""
        layer_of = self.made_by["layer"]
        alike: dict[tuple[object, ...], list[Call]] = {}
        for call in calls:
            weighted = weighted_sum_in(call.nodes) if call.level == "neuron" else None
            if weighted is not None and weighted not in layer_of:
                alike.setdefault(inputs_of(weighted), []).append(call)
        has_layers = bool(layer_of)
        for neurons in alike.values():
            if len(neurons) > 1 or has_layers:
                activations = {neuron.activation for neuron in neurons}
                layer = Call(
                    "layer",
                    "Layer",
                    activations.pop() if len(activations) == 1 else "",
                    [node for neuron in neurons for node in neuron.nodes],
                    dict(enumerate(self.results(neuron)[0] for neuron in neurons)),
                )
                layer_of.update(_owners([layer]))
        for node in self._nodes:
            is_dense = node.operation is products.affine and any(map(is_parameter, node.inputs[1:]))
            if is_dense and node not in layer_of:
                layer_of[node] = Call("layer", "Dense", "", [node], {0: node})

    def call_of(self, node: Node, detail: str) -> Call | None:
        for level in _STAND_INS[detail]:
            if node in self.made_by[level]:
                return self.made_by[level][node]
        return None

    def results(self, call: Call) -> tuple[Node, ...]:
        """Its outputs. If a loss went behind them for the logits, then the last nodes that it has here."""
        if call.outputs:
            return tuple(call.outputs.values())
        used = {source for node in call.nodes for source in node.inputs}
        return tuple(node for node in call.nodes if node.operation and node not in used)

    def heading(self, layer: Call) -> str:
        is_numbered = layer in self._numbers and layer not in self.blocks
        name = f"layer {self._numbers[layer]}" if is_numbered else layer.title
        return f"{name} · {layer.activation}" if layer.activation else name

    @cached_property
    def _numbers(self) -> dict[Call, int]:
        layer_of = self.made_by["layer"]
        return {
            layer_of[node]: number
            for node, number in layer_numbers(self._nodes, self._calls).items()
            if node in layer_of
        }


def _owners(calls: Iterable[Call]) -> dict[Node, Call]:
    """Where calls nest, the last has the operation."""
    return {node: call for call in calls for node in call.nodes if node.operation}


@once_per_recording
def calls_in(recording: Recording) -> Calls:
    return Calls(recording.nodes, recording.calls)


def is_parameter(source: Node | None) -> bool:
    return source is not None and source.is_parameter


def parameters_of(boxes: Iterable[Box]) -> set[Node]:
    inputs = {source for box in boxes for node in box.nodes for source in node.inputs}
    return {source for source in inputs if source is not None and source.is_parameter}


def _weights_of(node: Node) -> Sequence[Node | None]:
    """A neuron's input is none of its own parameters, even if it is learned."""
    if node.operation is products.weighted_sum:
        weights, _, bias = products.split_weighted_sum(node.inputs)
        return [*weights, *bias]
    return node.inputs


def by_module(nodes: Sequence[Node], calls: Calls, detail: str, outside: Sequence[Node]) -> Partition:
    """One box for each call at this level of detail, with its parameters, and one for each other node."""
    boxes: dict[Node | Call, Box] = {node: Box("outside", [node], (node,)) for node in outside}
    members = set(nodes)
    absorbed: set[Node] = set()
    for node in nodes:
        call = calls.call_of(node, detail)
        if call is None:
            role = "operation" if node.operation else "parameter" if node.is_parameter else "input"
            boxes[node] = Box(role, [node], (node,))  # type: ignore[arg-type]
            continue
        if call not in boxes:
            shows = tuple(result for result in calls.results(call) if result in members)
            boxes[call] = Box("layer" if call in calls.blocks else call.level, [], shows, call=call)
        boxes[call].nodes.append(node)
        for source in _weights_of(node):
            if source is None or not source.is_parameter or source in absorbed:
                continue
            if source.serial not in call.given:
                absorbed.add(source)
                boxes.pop(source, None)
                if source in members:
                    boxes[call].nodes.append(source)
    return Partition(boxes.values(), absorbed)
