"""Finds a model's layers in the graph of one call, so that it need not be made of our classes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine import Node
from ..engine.backward import depending_on
from ..engine.support.convert import Array
from ..nn.activations import ACTIVATIONS
from ..rules import OPERATIONS, Kind, linear, pointwise

_RESHAPES = {linear.transpose, linear.reshape, linear.cast}
_BENDS = {*ACTIVATIONS, "gelu"} - {"linear", "softmax"}
_WRITTEN_OUT = ("tanh", "sigmoid", "softplus", "relu")
_TRIALS = (-3.0, -0.4, 0.7, 8.0)  # sums at which those differ, as they need not at a run's first numbers


@dataclass(eq=False)
class Layer:
    """`weights`, `links` and `biases` are positions in a snapshot's flat arrays."""

    kind: str  # its class, or the name of its weights
    weights: Array  # in their own shape, without the biases
    activation: str = ""  # empty if it has none that is known
    outputs: list[Node] = field(default_factory=list)  # one Tensor, or a Value for each neuron
    links: Array | None = None  # (units, inputs), if it reads just the layer before. -1 where there is none.
    biases: Array | None = None
    name: str = ""

    def responses(self, inside: dict[Node, Array]) -> Array | None:
        """What its units gave, with a column for each: a row is an example, or a place in one."""
        if not self.outputs or not all(node in inside for node in self.outputs):
            return None
        if not hasattr(self.outputs[0], "shape"):
            return np.stack([np.ravel(inside[node]) for node in self.outputs], 1)
        array = inside[self.outputs[0]]
        array = np.moveaxis(array, 1, -1) if array.ndim == 4 else array  # an image's units are its channels
        return array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1)


class Graph:
    def __init__(self, nodes: Sequence[Node], places: dict[Any, Any]) -> None:
        self.nodes, self.places = nodes, places
        self.learned = set(depending_on(places, nodes))
        self.users: dict[Any, list[Node]] = defaultdict(list)
        for node in nodes:
            for source in dict.fromkeys(node.inputs):
                self.users[source].append(node)

    def chain(self, sums: Node) -> list[Node]:
        """`sums`, and what is computed from it alone, number by number."""
        found, members = [sums], {sums}
        for node in found:
            for user in self.users[node]:
                operation: Any = user.operation
                is_alone = all(source in members or source not in self.learned for source in user.inputs)
                if (
                    is_alone
                    and user not in members
                    and (operation.kind is Kind.POINTWISE or is_reshape(user))
                ):
                    found.append(user)
                    members.add(user)
        return sorted(found, key=lambda node: node.serial)

    def bend(self, sums: Node) -> tuple[str, Node]:
        """The activation that follows, and its result. One that is written out is known by its numbers."""
        chain, straight = self.chain(sums), {sums}
        for at, node in enumerate(chain[1:], 1):
            is_direct = not straight.isdisjoint(node.inputs)
            if is_direct and is_reshape(node):
                straight.add(node)
            elif any(not set(chain[:at]).isdisjoint(later.inputs) for later in chain[at + 1 :]):
                continue  # the numbers go round it too, as they do round the sigmoid in x · sigmoid(x)
            elif is_direct and bend_name(node):
                return bend_name(node), node
            elif name := _written_out(chain[: at + 1]):
                return name, node
        return "", chain[-1]


def _written_out(chain: Sequence[Node]) -> str:
    """The activation that the last node is of the first, if any."""
    sums, last = chain[0], chain[-1]
    given = np.asarray(sums.result, float)
    if np.shape(last.result) != given.shape:
        return ""
    if given.min() < 0 < given.max() and np.array_equal(last.result, given.clip(0)):
        return "relu"  # it may be a product with a mask, which suits only these numbers
    names: Sequence[str] = _WRITTEN_OUT
    for trial in _TRIALS:
        result = recomputed(chain, {sums: np.full_like(given, trial)})[last]
        names = [name for name in names if np.allclose(result, ACTIVATIONS[name](trial), 1e-5, 1e-7)]
        if not names:
            return ""
    return names[0]


def recomputed(nodes: Sequence[Node], changed: dict[Node, Any]) -> dict[Node, Any]:
    """The numbers of `nodes`, had some of them been others. Where that cannot be known, they stay."""
    found: dict[Any, Any] = {node: node.result for node in nodes} | changed
    for node in nodes:
        if (
            node not in changed
            and (operation := node.operation)
            and OPERATIONS.get(operation.name) is operation
        ):
            with suppress(ArithmeticError, ValueError):
                found[node] = operation.on_arrays(*map(found.get, node.inputs, node.operands))
    return found


def is_reshape(node: Node) -> bool:
    return node.operation in _RESHAPES


def bend_name(node: Node) -> str:
    if node.operation is pointwise.maximum:
        return "relu" if any(np.size(x) == 1 and x == 0 for x in node.operands) else ""
    name = node.operation.name.lower() if node.operation else ""
    return name if name in _BENDS else ""
