"""The familiar picture of a network: inputs and layers as columns, and a link for each weight."""

from collections.abc import Sequence

from ...engine.node import Node
from ...rules import products
from ...watching.calls import Call
from ..places import inputs_of, weighted_sum_in
from ..text import subscript
from .modules import Calls
from .partition import Partition
from .view import Box, Group, Link

WIDE_LAYERS = "Wide layers show their first and last neurons."


def ends(count: int, rows: int) -> tuple[range, range]:
    """Which of a layer's `count` places to show: all, or the first few and the last."""
    if count <= rows:
        return range(count), range(0)
    last = 2 if rows >= 8 else 1
    return range(rows - 1 - last), range(count - last, count)


class Network:
    """Arranges the neuron boxes of a partition."""

    def __init__(self, partition: Partition, calls: Calls, rows: int) -> None:
        self._partition = partition
        self._inputs: dict[Call, Sequence[Box]] = {}
        layers: dict[Call, list[Box]] = {}
        for box in partition.boxes:
            if box.role == "neuron" and box.call:
                layers.setdefault(calls.made_by["layer"].get(box.nodes[0], box.call), []).append(box)
        groups = []
        for layer, neurons in layers.items():
            groups += self._gather_inputs(neurons)
            if layer.level == "layer":
                # The neurons of a softmax layer are linear: the softmax gets a box of its own.
                group = Group(calls.heading(layer).removesuffix(" · softmax"))
                for box in neurons:
                    group.add(box)
                groups.append(group)
        self._thin_out(groups, rows)

    def _gather_inputs(self, neurons: Sequence[Box]) -> list[Group]:
        """Where a layer reads only leaves and plain numbers, line them up in the order that it reads them."""
        partition = self._partition
        sums = {box: node for box in neurons if (node := weighted_sum_in(box.nodes)) is not None}
        given = [inputs_of(node) for node in sums.values()]
        if not given or any(other != given[0] for other in given[1:]):
            return []
        boxes = [
            partition.owner[x] if isinstance(x, Node) else Box("data", [], title=f"x{subscript(i)}", number=x)
            for i, x in enumerate(given[0], start=1)
        ]
        for box in boxes:
            if box.role == "data":
                partition.boxes.append(box)
                partition.sources[box] = []
                for neuron in sums:
                    partition.sources[neuron].append(box)
        self._inputs.update({box.call: boxes for box in sums if box.call})
        if not all(box.is_leaf and not box.group for box in boxes):
            return []
        group = Group("inputs")
        for box in dict.fromkeys(boxes):
            group.add(box)
        return [group]

    def _thin_out(self, groups: Sequence[Group], rows: int) -> None:
        merges = []
        for group in groups:
            first, last = ends(len(group.boxes), rows)
            if last:
                middle = slice(first.stop, last.start)
                hidden = group.boxes[middle]
                box = Box("more", [], (), f"{len(hidden):,} more", group=group, is_crowd=True)
                merges.append((hidden, box))
                group.boxes[middle] = [box]
        self._partition.merge(merges)
        if merges:
            self._partition.notes.append(WIDE_LAYERS)

    def weigh(self, links: Sequence[Link]) -> None:
        """Tell each link into a neuron which weight it is, and each neuron its bias."""
        between = {(link.source, link.target): link for link in links}
        for box in self._partition.boxes:
            node = weighted_sum_in(box.nodes) if box.role == "neuron" else None
            if node is None or box.call not in self._inputs:
                continue
            weights, _, bias = products.split_weighted_sum(node.inputs)
            box.bias = bias[0] if bias else None
            sources = [self._partition.now(source) for source in self._inputs[box.call]]
            for position, source in enumerate(sources):
                link = between.get((source, box))
                if link and weights[position] in self._partition.absorbed:
                    link.edges.append((node, position))
                    if source.role != "more" and sources.count(source) == 1:
                        link.weight = weights[position]
