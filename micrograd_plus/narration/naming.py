"""Gives every node a name of its own.

The first of these wins: a name that was passed in, the label, the caller's variable, the place in a network,
the way to it from a variable (`xs[2]`), and last a made-up name (v₁, v₂, ...).
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np

from ..engine.names import variable_names, variables
from ..engine.node import Node
from ..rules import Operation, losses, products
from ..watching.calls import calls_among, dropouts
from .places import places
from .text import printable, show, subscript

_Variables: TypeAlias = list[tuple[str, Any]]

_INLINE = 4  # an array constant of up to this many numbers needs no name
_PURPOSES: dict[tuple[Operation | None, int], str] = {
    (products.affine, 0): "inputs",
    (losses.negative_log_likelihood, 1): "targets",
    (losses.binary_cross_entropy, 1): "targets",
}


class Names:
    """The names in one graph. They depend on the caller's variables, so they are all chosen at once."""

    def __init__(self, nodes: Sequence[Node], given: Mapping[Node, str]) -> None:
        self.of: dict[Node, str] = {}
        self.constants: dict[str, Any] = {}  # the array constants that have a name
        self._taken: set[str] = set()
        self._counters: dict[str, Iterator[int]] = {}
        self._constant_names: dict[int, str] = {}
        in_reach = list(variables())

        self._assign_all({node: given[node] for node in nodes if node in given})
        self._assign_all({node: node.label for node in nodes if node.label != "" and node not in self.of})
        held = variable_names(nodes, depth=0)
        leftovers = _leftovers(nodes, held, in_reach)
        self._assign_free({node: name for node, name in held.items() if node not in leftovers})
        self.chosen_by_user = set(self.of)
        self._name_constants(nodes, in_reach)

        in_network = places(nodes)
        self._assign_all({node: name for node, name in in_network.items() if node not in self.of})
        self.has_places = not self.chosen_by_user.issuperset(in_network)
        self._assign_free(leftovers)
        self._assign_free(variable_names([node for node in nodes if node not in self.of], depth=2))
        self._assign_free({nodes[-1]: "out"})
        for node in nodes:
            if node not in self.of:
                self.of[node] = self._numbered("v")

    def of_constant(self, array: Any) -> str:
        return self._constant_names.get(id(array)) or show(array)

    def claim(self, name: str) -> str:
        """Take `name`, or a numbered form of it if it is in use."""
        if name in self._taken:
            return self._numbered(name)
        self._taken.add(name)
        return name

    def _numbered(self, stem: str) -> str:
        joint = "′" if stem[-1].isdigit() else ""  # w₁ and 2 must not make w₁₂
        names = (stem + joint + subscript(n) for n in self._counters.setdefault(stem, count(1)))
        return self.claim(next(name for name in names if name not in self._taken))

    def _assign_all(self, wishes: Mapping[Node, object]) -> None:
        """Nodes that wish for the same name are numbered, after the others have had theirs."""
        names = {
            node: name for node, wish in wishes.items() if wish is not None and (name := printable(wish))
        }
        rivals = Counter(names.values())
        self._assign_free({node: name for node, name in names.items() if rivals[name] == 1})
        self.of.update({node: self._numbered(name) for node, name in names.items() if node not in self.of})

    def _assign_free(self, wishes: Mapping[Node, str]) -> None:
        for node, wish in wishes.items():
            if node not in self.of and (name := printable(wish)) not in self._taken:
                self.of[node] = self.claim(name)

    def _name_constants(self, nodes: Sequence[Node], in_reach: _Variables) -> None:
        """The graph holds a copy of each array constant, so its variable is known only by equal contents."""
        arrays = [(name, x) for name, x in in_reach if type(x) is np.ndarray and x.dtype.kind in "biuf"]
        by_contents: dict[Any, str] = {}
        for array, purpose in _array_constants(nodes):
            contents = (array.shape, array.tobytes())
            if contents not in by_contents:
                name = next((name for name, other in arrays if _is_copy(array, other)), "")
                if not name and array.size <= _INLINE:
                    continue
                name = printable(name) or purpose
                by_contents[contents] = self.claim(name) if name else self._numbered("C")
                self.constants[by_contents[contents]] = array
            self._constant_names[id(array)] = by_contents[contents]


def _leftovers(nodes: Sequence[Node], held: Mapping[Node, str], in_reach: _Variables) -> dict[Node, str]:
    """The nodes whose variable is only what a loop left behind, each with its best other name.

    After `for x in xs`, x holds the last of xs, and after `for p in model.parameters()`, p holds the last
    parameter. Either is a leftover if it is the only one of its kind with a variable.
    """
    members = set(nodes)
    defined_at = {name: at for at, (name, _) in reversed(list(enumerate(in_reach)))}
    parameters = [node for node in nodes if node.is_parameter]
    leftovers = {}
    for at, (name, group) in enumerate([("", parameters), *in_reach], -1):
        if type(group) in (list, tuple) and all(issubclass(type(each), Node) for each in group) and group[1:]:
            *others, last = group
            came_later = last in held and last is not nodes[-1] and defined_at[held[last]] > at
            if came_later and others[-1] in members and held.keys().isdisjoint(others):
                leftovers[last] = f"{name}[{len(others)}]" if name else held[last]
    return leftovers


def _array_constants(nodes: Sequence[Node]) -> Iterator[tuple[Any, str]]:
    """Each with a word for what it is, where its place tells."""
    masked = dropouts(calls_among(nodes))
    for node in nodes:
        for position, (source, operand) in enumerate(zip(node.inputs, node.operands)):
            if source is None and type(operand) is np.ndarray and operand.ndim:
                yield operand, "mask" if node in masked else _PURPOSES.get((node.operation, position), "")


def _is_copy(array: Any, original: Any) -> bool:
    if array.shape != original.shape:
        return False
    with np.errstate(all="ignore"):  # a layer rounds its input to its own type of float
        return np.array_equal(array, original.astype(array.dtype) if array.dtype.kind == "f" else original)
