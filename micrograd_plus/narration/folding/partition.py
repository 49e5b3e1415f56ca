"""A graph split into boxes, and the one move that all folding is made of: merging boxes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from ...engine.node import Node
from .view import Box, Group, Link


class Partition:
    """Every node is in exactly one box. Folding only regroups nodes, so it cannot change a number."""

    def __init__(self, boxes: Iterable[Box], absorbed: Iterable[Node] = ()) -> None:
        self.boxes = list(boxes)
        self.notes: list[str] = []
        self._merged_into: dict[Box, Box] = {}
        self.owner = {node: box for box in self.boxes for node in box.nodes}
        # A parameter inside a neuron's box gets no link to its other users, such as the other examples.
        self.absorbed = set(absorbed)
        self.sources = {box: self._feeding(box) for box in self.boxes}

    def _feeding(self, box: Box) -> list[Box]:
        if box.role == "outside":
            return []
        inputs = (source for node in box.nodes for source in node.inputs if source not in self.absorbed)
        owners = dict.fromkeys(map(self.owner.get, inputs))  # type: ignore[arg-type]
        return [owner for owner in owners if owner is not None and owner is not box]

    def users(self) -> dict[Box, list[Box]]:
        found: dict[Box, list[Box]] = {box: [] for box in self.boxes}
        for box, sources in self.sources.items():
            for source in sources:
                found[source].append(box)
        return found

    def merge(self, merges: Sequence[tuple[Sequence[Box], Box]]) -> None:
        """Replace each list of boxes by the one new box beside it."""
        if not merges:
            return
        successor = {old: new for olds, new in merges for old in olds}
        self._merged_into |= successor
        for olds, new in merges:
            new.nodes = [node for old in olds for node in old.nodes]
            self.owner.update(dict.fromkeys(new.nodes, new))
        sources: dict[Box, dict[Box, None]] = {}
        for box in self.boxes:
            feeding = sources.setdefault(successor.get(box, box), {})
            for source in self.sources[box]:
                feeding[successor.get(source, source)] = None
        self.boxes = list(sources)
        self.sources = {box: [s for s in feeding if s is not box] for box, feeding in sources.items()}

    def now(self, box: Box) -> Box:
        """The box itself, or the one that it has since been merged into."""
        while box in self._merged_into:
            box = self._merged_into[box]
        return box

    def reach(self, starts: Iterable[Box], neighbours: Callable[[Box], Iterable[Box]]) -> set[Box]:
        found = list(starts)
        seen = set(found)
        for box in found:  # the list grows as we walk it
            for neighbour in neighbours(box):
                if neighbour not in seen:
                    seen.add(neighbour)
                    found.append(neighbour)
        return seen

    def columns(self) -> list[list[Box]]:
        """Put each box as far right as it can go, so that a parameter stands beside its first use."""
        needs: dict[Box | Group, list[Box | Group]] = {}
        for box, sources in self.sources.items():
            unit = box.group or box
            needs.setdefault(unit, []).extend([s.group or s for s in sources if s.group is not unit])
        depth = dict.fromkeys(needs, 0)
        unplaced_users = Counter(chain.from_iterable(needs.values()))
        placed = [unit for unit in needs if unit not in unplaced_users]
        for unit in placed:  # the list grows as we walk it
            for source in needs[unit]:
                depth[source] = max(depth[source], depth[unit] + 1)
                unplaced_users[source] -= 1
                if not unplaced_users[source]:
                    placed.append(source)
        assert len(placed) == len(needs), "Folding made a cycle."
        columns: list[list[Box]] = [[] for _ in range(max(depth.values()) + 1)]
        for box in self.boxes:
            box.column = len(columns) - 1 - depth[box.group or box]
            columns[box.column].append(box)
        return columns

    def links(self) -> list[Link]:
        """One link for each pair of boxes that touch, except that a + a gets two."""
        links = []
        for box, sources in self.sources.items():
            edges: dict[Box | None, list[tuple[Node, int]]] = {source: [] for source in sources}
            for node in box.nodes if sources else ():
                for position, source in enumerate(node.inputs):
                    if source is not None and source not in self.absorbed and self.owner.get(source) in edges:
                        edges[self.owner[source]].append((node, position))
            for feeder in sources:
                apart = box.role == "operation" and len(feeder.shows) == 1 and 1 < len(edges[feeder]) <= 3
                links += (
                    [Link(feeder, box, [edge]) for edge in edges[feeder]]
                    if apart
                    else [Link(feeder, box, edges[feeder])]
                )
        return links

    def outlet(self, boxes: Iterable[Box]) -> tuple[Node, ...]:
        """The one node through which `boxes` feed the rest of the graph, if there is just one."""
        inner = set(boxes)
        outlets = {s for box, sources in self.sources.items() if box not in inner for s in sources} & inner
        shown = [node for box in outlets for node in box.shows]
        return tuple(shown) if len(shown) == len(outlets) == 1 else ()


def count_operations(boxes: Iterable[Box]) -> int:
    return sum(node.operation is not None for box in boxes for node in box.nodes)
