"""A node can often be reached in several ways. Chooses the one that its owner would type.

A weight belongs to the matrix that it was made for, and not to the list that gathers all the weights, nor to
the variable that a loop over them left behind.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..engine.node import Node
from ..watching.bundles import Bundle, bundles
from ..watching.variables import Holding


class Way(NamedTuple):
    variable: str
    path: str
    bundle: Bundle
    is_looped: bool


class Ownership:
    def __init__(self, holdings: Iterable[Holding], by_key: Mapping[Any, Node], root: Node) -> None:
        ways = [
            Way(holding.variable, path, bundle, holding.is_looped)
            for holding in holdings
            for path, bundle in bundles(holding.path, holding.keys, by_key)
        ]
        plain = [way for way in ways if way.path == way.variable and not way.bundle.shape]
        behind = _left_behind(ways, plain, root)
        self.variables: dict[Node, str] = {}
        self.leftovers: dict[Node, str] = {}
        for way in plain:
            (self.leftovers if way in behind else self.variables).setdefault(way.bundle.members[0], way.path)
        ways = [way for way in ways if way not in behind]
        gatherings = _gatherings([way for way in ways if not way.is_looped])
        self.ways = sorted(ways, key=lambda way: (way.is_looped, way in gatherings))
        """The best first."""


def _left_behind(ways: list[Way], plain: list[Way], root: Node) -> set[Way]:
    """After `for p in params`, p holds one node of the many that `params` has in this graph.

    Where the loop's code has gone, as at the >>> prompt, it shows in that p came later and holds the last.
    """
    held = {way.bundle.members[0] for way in plain}
    contents: dict[str, dict[Node, None]] = {}
    for way in ways:
        if not way.is_looped:
            contents.setdefault(way.variable, {}).update(dict.fromkeys(way.bundle.members))
    order = {variable: at for at, variable in enumerate(dict.fromkeys(way.variable for way in ways))}
    groups = {variable: nodes for variable, nodes in contents.items() if len(nodes) > 1}
    found = set()
    for way in plain:
        (node,) = way.bundle.members
        if node is root:
            continue
        if way.is_looped and node.is_parameter:
            found.add(way)
        for variable, nodes in groups.items():
            is_last = next(reversed(nodes)) is node and order[variable] < order[way.variable]
            if node in nodes and (way.is_looped or (is_last and len(held.intersection(nodes)) == 1)):
                found.add(way)
    return found


def _gatherings(ways: list[Way]) -> set[Way]:
    """The lists whose every node is also in a smaller one, or in one with more axes."""
    smallest: dict[Node, int] = {}
    axes: Counter[Node] = Counter()
    for way in ways:
        for node in way.bundle.members:
            smallest[node] = min(smallest.get(node, len(way.bundle.nodes)), len(way.bundle.nodes))
            axes[node] = max(axes[node], len(way.bundle.shape))
    return {
        way
        for way in ways
        if way.bundle.shape
        and all(
            smallest[node] < len(way.bundle.nodes) or axes[node] > len(way.bundle.shape)
            for node in way.bundle.members
        )
    }
