"""A view is what a picture shows: boxes that hold the graph's nodes, and links that stand for its edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...engine.node import Node
from ...watching.bundles import Bundle
from ...watching.calls import Call
from ...watching.tree import Span

Role = Literal[
    "input",
    "parameter",
    "data",  # a plain number given to a network: no node, and so no gradient
    "operation",
    "sum",  # a run of additions
    "statement",
    "call",  # of one of the user's functions, or a statement that makes one
    "neuron",
    "layer",
    "model",
    "more",  # stands for what was left out
    "outside",  # in the view of a box's inside: something that feeds it
]


class Budget(NamedTuple):
    """How many boxes a view may have across and down."""

    columns: int
    rows: int


STILL = Budget(10, 8)
ROAMING = Budget(30, 18)  # for a picture that pans and zooms


@dataclass(eq=False, slots=True)
class Box:
    role: Role
    nodes: list[Node]
    shows: tuple[Node, ...] = ()  # the nodes whose value and gradient it prints
    title: str = ""
    subtitle: str = ""
    call: Call | None = None  # the call of a module that it folds
    span: Span | None = None  # the statement or call of a watched program that it folds
    code: str = ""  # what that computes, as it was typed
    bundle: Bundle | None = None  # how the nodes that it shows make one array
    runs: Sequence[Sequence[Node]] = ()  # the results of each turn that it leaves out
    group: Group | None = None
    element: tuple[int, ...] | None = None  # which number of an array, for one neuron of a matrix layer
    bias: Node | None = None
    number: float | None = None  # the plain number of a "data" box
    is_crowd: bool = False  # a "more" box that stands for the rest of its column
    column: int = 0
    id: str = ""

    def show(self, bundle: Bundle) -> None:
        self.shows, self.bundle = tuple(bundle.members), bundle if bundle.shape else None

    @property
    def is_folded(self) -> bool:
        return (len(self.nodes) > 1 and not self.is_leaf) or (self.role == "more" and bool(self.nodes))

    def shows_only(self, node: Node | None) -> bool:
        """Whether its value is that of `node`, whole."""
        return len(self.shows) == 1 and self.shows[0] is node and self.element is None and not self.bundle

    @property
    def is_leaf(self) -> bool:
        return self.role in ("input", "parameter", "data", "outside")


@dataclass(eq=False, slots=True)
class Group:
    """Boxes that stand in one column, in order: the neurons of a layer, or a network's inputs."""

    title: str
    boxes: list[Box] = field(default_factory=list)

    def add(self, box: Box) -> Box:
        box.group = self
        self.boxes.append(box)
        return box


@dataclass(eq=False, slots=True)
class Link:
    source: Box
    target: Box
    edges: list[tuple[Node, int]] = field(default_factory=list)  # (a node, which of its inputs)
    weight: Node | None = None
    element: tuple[int, ...] | None = None  # which number of `weight`, or else of the edge, if an array
    is_whole: bool = False  # it carries a whole array, so it meets a group's panel and not one box in it
    id: str = ""

    @property
    def has_slope(self) -> bool:
        """Whether one local derivative leads from the number in the target to the number in the source."""
        if self.element is not None:
            return self.weight is None
        if len(self.edges) != 1 or self.target.role not in ("operation", "sum"):
            return False
        node, position = self.edges[0]
        return self.is_whole or self.source.shows_only(node.inputs[position])


@dataclass(eq=False, slots=True)
class View:
    detail: str
    boxes: list[Box]  # each after the boxes that feed it
    links: list[Link]
    notes: list[str]  # what was folded or left out
    is_brief: bool = False  # arrays are small heat maps, with no digits in their cells
    is_terse: bool = False  # a box has only its name, the start of its code and its gradient

    @property
    def groups(self) -> list[Group]:
        return list(dict.fromkeys(box.group for box in self.boxes if box.group))
