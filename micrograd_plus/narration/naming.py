"""Gives every node a name of its own.

The first of these wins: a name that was passed in, the label, the caller's variable, the place in a network,
the way to it from a variable (`xs[2]`) or the variable that a watched statement gave it to (`h#3`), and last
a made-up name (v₁, v₂, ...).
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from ..engine.node import Node
from ..watching.bundles import Bundle
from ..watching.calls import Call
from ..watching.tree import Tree
from ..watching.variables import callers, reach
from .constants import array_constants
from .ownership import Ownership, Way
from .places import model_inputs, places
from .text import printable, show, subscript

_INLINE = 4  # an array constant of up to this many numbers needs no name
_LONGEST_PATH = 100


class Names:
    """The names in one graph. They depend on the caller's variables, so they are all chosen at once."""

    def __init__(
        self,
        nodes: Sequence[Node],
        given: Mapping[Node, str],
        calls: Sequence[Call],
        tree: Tree,
        by_key: Mapping[Any, Node],
    ) -> None:
        self.of: dict[Node, str] = {}
        self.constants: dict[str, Any] = {}  # the array constants that have a name
        self.bundles: dict[str, Bundle] = {}  # the lists that name their nodes
        self.home: dict[Node, tuple[str, Bundle]] = {}  # the variable or list of each node that has one
        self._taken: set[str] = set()
        self._counters: dict[str, Iterator[int]] = {}
        self._constant_names: dict[int, str] = {}
        frames = callers()
        reaches = [reach(frames), *reversed(tree.reaches)]
        self.objects = {key: path for each in reversed(reaches) for key, path in each.objects.items()}
        owners = [Ownership(each.holdings, by_key, nodes[-1]) for each in reaches]
        ways = [way for owner in owners for way in owner.ways]
        self.ways = {way.path: way.bundle for way in reversed(ways)}
        """Every way to these nodes, whether or not it gave them their names."""

        self._assign_all({node: given[node] for node in nodes if node in given})
        self._assign_all({node: node.label for node in nodes if node.label != "" and node not in self.of})
        for owner in owners:
            self._assign_free(owner.variables)
        self.chosen_by_user = set(self.of)
        self._name_constants(array_constants(nodes, calls, frames))

        in_network = places(nodes, calls)
        self._assign_all({node: name for node, name in in_network.items() if node not in self.of})
        self.has_places = not self.chosen_by_user.issuperset(in_network)
        self._settle(ways, only_leaves=True)
        self._settle_results(tree)
        self._settle(ways, only_leaves=False)
        for owner in owners:
            self._assign_free({node: name for node, name in owner.leftovers.items() if not node.is_parameter})
        self._assign_all({leaf: "inputs" for leaf in model_inputs(calls) if leaf not in self.of})
        for node, name in self.of.items():
            if node not in self.home:
                self.home[node] = name, Bundle((), [node])
        self._assign_free({nodes[-1]: "out"})
        made_up = (name for n in count(1) if (name := "v" + subscript(n)) not in self._taken)
        self.of.update(zip([node for node in nodes if node not in self.of], made_up))
        self._taken.update(self.of.values())

    @staticmethod
    def stem(name: str) -> str:
        """The variable that a name starts with."""
        return re.split(r"[.\[#]", name)[0]

    def _settle(self, ways: Iterable[Way], only_leaves: bool) -> None:
        for way in ways:
            if not (only_leaves and any(node.operation for node in way.bundle.members)):
                self._move_in(printable(way.path, _LONGEST_PATH), "", way.bundle)

    def _settle_results(self, tree: Tree) -> None:
        """A caller's name for a result comes before that of the function that made it."""
        results: list[tuple[str, Bundle]] = []
        met: set[Node] = set(self.home)
        for span in tree.root.walk():
            for name, bundle in span.results.items() if span.kind == "statement" else ():
                if name[:1] not in ("", "[") and not met.issuperset(bundle.members):
                    met.update(bundle.members)
                    results.append((printable(name, _LONGEST_PATH), bundle))
        runs = Counter(name for name, _ in results)
        runs_so_far: Counter[str] = Counter()
        for name, bundle in results:
            runs_so_far[name] += 1
            is_its_own = name in self.ways and self.ways[name].members[0] is bundle.members[0]  # still held
            is_free = runs[name] == 1 and name not in self._taken and name not in self.bundles
            self._move_in(name, "" if is_free or is_its_own else f"#{runs_so_far[name]}", bundle)

    def _move_in(self, name: str, run: str, bundle: Bundle) -> None:
        """Give this home to those of the bundle's nodes that have none, and a name to those that lack one."""
        homeless = [(index, node) for index, node in bundle.places() if node not in self.home]
        if not homeless or name + run in self.bundles or name + run in self.constants:
            return
        if not bundle.shape and name + run in self._taken and self.of.get(homeless[0][1]) != name + run:
            return
        if bundle.shape:
            self.bundles[name + run] = bundle
        for index, node in homeless:
            self.home[node] = name + run, bundle
            if node not in self.of:
                self.of[node] = self.claim(name + index + run)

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

    def _name_constants(self, constants: Iterable[tuple[Any, str, str]]) -> None:
        by_contents: dict[Any, str] = {}
        for array, variable, purpose in constants:
            if not variable and array.size <= _INLINE:
                continue
            contents = (variable, array.shape, array.tobytes())
            if contents not in by_contents:
                name = printable(variable) or purpose
                by_contents[contents] = self.claim(name) if name else self._numbered("C")
                self.constants[by_contents[contents]] = array
            self._constant_names[id(array)] = by_contents[contents]
