"""One pass through a graph, as it ran. Text, pictures, the player and the quiz all show this record."""

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from math import isclose, isfinite
from typing import Any, Literal

import numpy as np

from ..engine import Edge, ordered
from ..engine.backward import depending_on
from ..engine.custom import Defined
from ..engine.node import Node
from ..engine.support.closures import Closure
from ..engine.support.convert import as_array
from ..engine.transforms.graphs import attempt, fault_in
from ..errors import ArgumentError, DataTypeError, ShapeError, UnsupportedError
from ..rules import Kind
from ..rules.checks import QUIET, all_finite
from ..watching.calls import calls_among
from ..watching.foreign import is_foreign
from ..watching.mirror import Mirror
from ..watching.tree import Span, Tree
from .formulas import GRAD, Formula, Formulas, derivative, node_at, sharing_key, with_names
from .lean_edges import lean_edges
from .naming import Names
from .steps import Steps
from .text import plain, size

Role = Literal["input", "parameter", "operation", "result"]


class Recording:
    """The nodes behind `root`, with their names, values and gradients.

    It reads the numbers that the graph recorded, and runs a backward pass of its own. So it is the same
    before and after `backward()`, and changes nothing. All but the names are worked out on first use.
    """

    def __init__(self, root: Any, names: Mapping[Any, str] | None = None, grad: Any = None) -> None:
        self._mirror = Mirror(root) if is_foreign(root) else None
        self.root = root = self.own(root)
        _check(root, names)
        self.nodes = ordered(root)
        self.leaves = [node for node in self.nodes if node.operation is None]
        self.operations = [node for node in self.nodes if node.operation is not None]
        self.by_key: Mapping[Any, Node] = (
            self._mirror.by_key if self._mirror else {node.serial: node for node in self.nodes}
        )
        self.calls = calls_among(self.nodes)
        tree = Tree(self.nodes, self.calls, self.by_key)
        self.tree = tree.root
        self.is_watched = any(span.statement for span in self.tree.walk() if self.count_operations(span))
        given = {self.own(node): name for node, name in (names or {}).items()}
        self.names = Names(self.nodes, given, self.calls, tree, self.by_key)
        self.seed = _seed(root, grad)
        self.seed_index = len(self.operations)
        # A gradient that was handed in is that of some later result, which needs a name too.
        self.target = self.name(root) if grad is None else self.names.claim("L")
        self._root_value = root.result if root.operation else root.current()
        self._formulas: dict[Any, Formulas] = {}
        self._slopes: dict[Node, dict[int, Any]] = {}

    def __contains__(self, node: object) -> bool:
        return node in self.names.of

    def own(self, node: Any) -> Any:
        """Our copy of another engine's node. Anything else is given back."""
        return self._mirror.copy_of(node) if self._mirror and is_foreign(node) else node

    def count_operations(self, span: Span) -> int:
        return self._operations_before[span.stop] - self._operations_before[span.first]

    @cached_property
    def _operations_before(self) -> list[int]:
        return [0, *accumulate(int(node.operation is not None) for node in self.nodes)]

    @property
    def steps(self) -> Steps:
        return Steps(self)

    # Names and formulas

    def name(self, node: Node) -> str:
        return self.names.of[node]

    def name_of_constant(self, array: Any) -> str:
        return self.names.of_constant(array)

    def is_named(self, node: Node) -> bool:
        """Whether the name is the user's own."""
        return node in self.names.chosen_by_user

    def gradient_name(self, node: Node) -> str:
        return derivative(self.target, self.name(node))

    def slope_name(self, edge: Edge) -> str:
        return derivative(self.name(edge.node), self.name(edge.source))

    def role(self, node: Node) -> Role:
        if node is self.root:
            return "result"
        return "operation" if node.operation else "parameter" if node.is_parameter else "input"

    def formula(self, node: Node, focus: int = 0) -> str:
        return self.spell(self.formulas(node).forward(focus), node) if node.operation else ""

    def formulas(self, node: Node) -> Formulas:
        if node not in self._formulas:
            key = sharing_key(node)
            if key not in self._formulas:
                self._formulas[key] = Formulas(node, self.names.of_constant)
            self._formulas[node] = self._formulas[key]
        return self._formulas[node]

    def spell(self, formula: Formula, node: Node, grad: str = "") -> str:
        """One of the node's formulas, with names in its gaps."""

        def name_of(key: int) -> str:
            if key == GRAD:
                return grad or self.gradient_name(node)
            source = node_at(node, key)
            return self.name_of_constant(node.operands[key]) if source is None else self.name(source)

        return with_names(formula, name_of)

    # The forward pass

    def value(self, node: Node) -> Any:
        return plain(node.result if node.operation else self._leaf_values.get(node, self._root_value))

    def forward_index(self, node: Node) -> int:
        """The step that computes the node, or -1 for a leaf."""
        return self._forward_indices.get(node, -1)

    @cached_property
    def _leaf_values(self) -> dict[Node | None, Any]:
        """A leaf's data may have changed since, but the first operation that read it kept the number."""
        readers = reversed(self.operations)
        return {source: x for node in readers for source, x in zip(node.inputs, node.operands)}

    @cached_property
    def _forward_indices(self) -> dict[Node, int]:
        return {node: index for index, node in enumerate(self.operations)}

    # The backward pass

    @cached_property
    def edges(self) -> list[Edge]:
        """One record for each backward step. If `backward()` would fail, this fails in the same words."""
        if self.seed is None:
            name = self.name(self.root)
            raise ShapeError(
                f"A backward pass starts from one number, but {name} has shape {self._root_value.shape}. "
                "Reduce it first, as in explain(t.sum()), or pass its gradient: explain(t, grad=...)."
            )
        edges: list[Edge] = QUIET.copy().run(
            attempt, self.nodes, self.seed, lean_edges, self.nodes, self.seed
        )
        totals = [self.seed, *[edge.total for edge in {edge.source: edge for edge in edges}.values()]]
        if not all(isfinite(total) if type(total) is float else all_finite(total) for total in totals):
            raise fault_in(self.nodes, self.seed)
        return edges

    @cached_property
    def edges_into(self) -> dict[Node, list[Edge]]:
        """For each node that the backward pass reaches, the edges that add to its gradient, in order."""
        into: dict[Node, list[Edge]] = {}
        for edge in self.edges:
            into.setdefault(edge.source, []).append(edge)
        return into

    @cached_property
    def repeats(self) -> dict[tuple[Node, int], int]:
        """Where a node takes one input several times, as in a + a: which use each position is, from 1."""
        uses: dict[tuple[Node, Node], list[int]] = {}
        for edge in self.edges:
            uses.setdefault((edge.node, edge.source), []).append(edge.position)
        repeated = [(node, positions) for (node, _), positions in uses.items() if len(positions) > 1]
        return {(node, at): use for node, positions in repeated for use, at in enumerate(positions, 1)}

    def total_before(self, index: int) -> Any:
        """The gradient of an edge's source just before that edge. It is 0 for the first."""
        earlier = self._earlier_edges[index]
        return 0.0 if earlier is None else earlier.total

    @cached_property
    def _earlier_edges(self) -> list[Edge | None]:
        latest: dict[Node, Edge] = {}
        earlier = []
        for edge in self.edges:
            earlier.append(latest.get(edge.source))
            latest[edge.source] = edge
        return earlier

    def gradient(self, node: Node) -> Any:
        if node in self.edges_into:
            return plain(self.edges_into[node][-1].total)
        return plain(self.seed if node is self.root else np.zeros_like(self.value(node)))

    @cached_property
    def reported(self) -> dict[Node, Any]:
        """Where another engine's `.grad` is not what its own local derivatives give by the chain rule."""
        theirs = self._mirror.gradients if self._mirror and self.seed is not None else {}
        rounding = 1e-9 * max(map(size, theirs.values()), default=0)
        return {node: grad for node, grad in theirs.items() if differ(grad, self.gradient(node), rounding)}

    def is_constant(self, node: Node) -> bool:
        """Whether it gets no gradient, because it comes only from leaves whose `requires_grad` is False."""
        return node in self._constants

    @cached_property
    def _constants(self) -> set[Node]:
        wanted = [leaf for leaf in self.leaves if leaf.requires_grad]
        if len(wanted) == len(self.leaves):
            return set()
        return set(self.nodes).difference(depending_on(wanted, self.nodes))

    def shown_gradient(self, node: Node) -> Any:
        return self.reported[node] if node in self.reported else self.gradient(node)

    def local(self, edge: Edge) -> Any:
        """The edge's local derivative: the factor by which it scales the gradient.

        On arrays there is one only for an operation that acts element by element or gives one number.
        Any other has a whole Jacobian matrix, which backpropagation never builds; then this is None.
        """
        slope = self.share_of_one(edge)
        if slope is not None and self.breaks_chain_rule(edge) and np.all(edge.upstream):
            return plain(edge.share / edge.upstream)
        return slope

    def breaks_chain_rule(self, edge: Edge) -> bool:
        """A user's rule need not multiply the gradient that it is given: it may clip it, or forget it."""
        node = edge.node
        if not isinstance(node.operation, (Closure, Defined)):
            return False
        if (slope := self.share_of_one(edge)) is not None:
            expected = edge.upstream * slope
        else:
            halves = node.operation.shares(edge.upstream / 2, node.result, node.operands, {edge.position})
            expected = 2 * QUIET.copy().run(dict, halves)[edge.position]
        return size(edge.share - expected) > 1e-4 * size(edge.share)

    def share_of_one(self, edge: Edge) -> Any:
        """What the edge would pass back of a gradient of 1, where there is a local derivative."""
        node = edge.node
        if node not in self._slopes:
            assert node.operation
            is_number = type(node.result) is float
            if not (is_number or node.result.ndim == 0 or node.operation.kind is Kind.POINTWISE):
                return None
            wanted = {position for position, source in enumerate(node.inputs) if source is not None}
            one = 1.0 if is_number else np.ones_like(node.result)
            shares = node.operation.shares(one, node.result, node.operands, wanted)
            self._slopes[node] = QUIET.copy().run(dict, shares)
        return plain(self._slopes[node][edge.position])


def differ(a: Any, b: Any, rounding: float = 1e-12) -> bool:
    if type(a) is type(b) is float:
        return not isclose(a, b, rel_tol=1e-5, abs_tol=rounding)
    return not (np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-4, atol=rounding + 1e-6 * size(b)))


def _seed(root: Node, grad: Any) -> Any:
    like = root.result if root.operation else root.current()
    if grad is None:
        return 1.0 if type(like) is float else np.ones_like(like) if like.size == 1 else None
    seed = as_array(grad, "The gradient to start from")
    if seed.shape != np.shape(like):
        raise ShapeError(f"grad has shape {seed.shape}, but the result has shape {np.shape(like)}.")
    return float(seed) if type(like) is float else seed.astype(like.dtype)


def _check(root: Any, names: Any) -> None:
    if not isinstance(root, Node):
        hint = "Compute it from Values or Tensors, and pass the result itself, not its .data."
        if isinstance(root, (list, tuple)):
            hint = "Pick one of them, or combine them first, as in sum(outputs)."
        raise DataTypeError(
            f"Expected one Value or Tensor to start from, but got {type(root).__name__}. {hint}"
        )
    if root.is_detached:
        raise UnsupportedError(
            "This result was computed under no_grad(), so there is no graph to show. "
            "Compute it outside the `with mp.no_grad():` block."
        )
    are_nodes = isinstance(names, Mapping) and all(isinstance(n, Node) or is_foreign(n) for n in names)
    if names is not None and not are_nodes:
        raise ArgumentError("names must map each node to its name, as in names={x: 'x', w: 'weight'}.")
