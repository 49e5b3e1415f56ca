"""Names the parts of a network as textbooks do, from the calls that its modules noted.

In layer 2, neuron 1 weighs its third input by w⁽²⁾₁₃ and adds b⁽²⁾₁. That gives z⁽²⁾₁, which its activation
turns into a⁽²⁾₁. If the network ran more than once, a⁽²⁾₁#3 belongs to the third run. What dropout
leaves of a⁽²⁾ is kept⁽²⁾.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_letters
from typing import Any, NamedTuple

from ..engine.node import Node
from ..rules import products
from ..watching.calls import Call, dropouts
from .text import subscript, superscript


class _Unit(NamedTuple):
    """One call of a neuron, or of a whole Dense layer."""

    weighted: Node
    output: Node
    position: int  # in its layer

    @property
    def parts(self) -> Sequence[Sequence[Node | None]]:
        """Its weights, inputs and bias."""
        if self.weighted.operation is products.affine:
            x, weight, bias = self.weighted.inputs
            return [weight], [x], [bias]
        return products.split_weighted_sum(self.weighted.inputs)


def places(nodes: Sequence[Node], modules: Sequence[Call]) -> dict[Node, str]:
    calls = _layer_calls(nodes, modules)
    layers = _layer_numbers(calls)
    runs = Counter(layers)
    runs_so_far: Counter[int] = Counter()
    names: dict[Node, str] = {}
    for units, layer in zip(calls, layers):
        runs_so_far[layer] += 1
        above = superscript(f"({layer})") if len(runs) > 1 else ""
        run = f"#{runs_so_far[layer]}" if runs[layer] > 1 else ""
        for unit in units:
            row = (unit.position + 1,) if len(units) > 1 or unit.position else ()
            for node, name in _unit_names(unit, above, row, run, names):
                names[node] = name
    for node in filter(dropouts(modules).__contains__, nodes):
        if (source := node.inputs[0]) in names:
            names[node] = "kept" + names[source].lstrip(ascii_letters)
    return names


def model_inputs(modules: Sequence[Call]) -> Iterator[Node]:
    """The arrays of data that models were given, such as a batch that `fit` made."""
    for call in modules:
        first = next((node for node in call.nodes if node.operation), None) if call.level == "model" else None
        for x in () if first is None else first.inputs:
            if (
                x is not None
                and x.operation is None
                and not (x.requires_grad or x.is_parameter or x.is_one_number)
            ):
                yield x


def layer_numbers(nodes: Sequence[Node], modules: Sequence[Call]) -> dict[Node, int]:
    """For the weighted sum of each neuron or Dense layer, the number that its layer has in names."""
    calls = _layer_calls(nodes, modules)
    return {unit.weighted: layer for units, layer in zip(calls, _layer_numbers(calls)) for unit in units}


def _unit_names(
    unit: _Unit, above: str, row: tuple[int, ...], run: str, named: dict[Node, str]
) -> Iterator[tuple[Node, str]]:
    weights, inputs, bias = unit.parts
    for column, (weight, x) in enumerate(zip(weights, inputs), 1):
        place = (column,) if len(weights) > 1 else ()
        if weight is not None and weight not in named:
            letter = "W" if unit.weighted.operation is products.affine else "w"
            yield weight, letter + above + _below(*row, *place)
        if x is not None and x not in named and x.operation is None:
            yield x, "x" + _below(*place) + run
    if bias and bias[0] is not None:
        yield bias[0], "b" + above + _below(*row)
    yield unit.weighted, "z" + above + _below(*row) + run
    if unit.output is not unit.weighted:
        yield unit.output, "a" + above + _below(*row) + run


def _below(*indices: int) -> str:
    # Without the comma, w₁₁₂ could be either w₁,₁₂ or w₁₁,₂.
    return subscript(("," if max(indices, default=0) > 9 else "").join(map(str, indices)))


def weighted_sum_in(nodes: Iterable[Node]) -> Node | None:
    return next((node for node in nodes if node.operation is products.weighted_sum), None)


def inputs_of(weighted: Node) -> tuple[Any, ...]:
    """What a weighted sum was given: a node, or else the plain number."""
    sources, numbers = (products.split_weighted_sum(each)[1] for each in (weighted.inputs, weighted.operands))
    return tuple(number if source is None else source for source, number in zip(sources, numbers))


def _layer_calls(nodes: Sequence[Node], modules: Sequence[Call]) -> list[list[_Unit]]:
    calls: dict[Any, list[_Unit]] = {
        node: [_Unit(node, node, 0)]
        for node in nodes
        if node.operation is products.affine and getattr(node.inputs[1], "is_parameter", False)
    }
    for call in modules:
        if call.level == "neuron" and (weighted := weighted_sum_in(call.nodes)) is not None:
            # Neurons in no layer belong together if they share their inputs.
            units = calls.setdefault(call.layer or inputs_of(weighted), [])
            position = call.position if call.layer else len(units)
            units.append(_Unit(weighted, call.outputs.get(0, weighted), position))
        elif call.level == "layer" and len(inside := [node for node in call.nodes if node in calls]) > 1:
            for node in inside:  # as in attention or a recurrent layer, which is no one row of neurons
                del calls[node]
        elif call.activation and call.outputs:
            for node in [node for node in call.nodes if node in calls][-1:]:
                calls[node] = [_Unit(node, call.outputs[min(call.outputs)], 0)]
    return sorted(calls.values(), key=lambda units: units[0].weighted.serial)


def _layer_numbers(calls: list[list[_Unit]]) -> list[int]:
    """Count the layers in the order that they first ran. Calls that share a weight are the same layer."""
    layer_of: dict[Node, int] = {}
    numbers: list[int] = []
    count = 0
    for units in calls:
        weights = [weight for unit in units for weight in unit.parts[0][:1] if weight is not None]
        layer = next((layer_of[weight] for weight in weights if weight in layer_of), count + 1)
        layer_of.update(dict.fromkeys(weights, layer))
        numbers.append(layer)
        count = max(count, layer)
    return numbers
