"""A gradient as a sum over paths: multiply the local derivatives along each path, then add.

There can be 2²⁰⁰ paths, so none is ever listed to be counted. One sweep carries to each node the number of
paths that reach it and the few largest of them, which is all that the nodes behind it need.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..engine import Edge
from ..engine.node import Node
from ..engine.support.totals import fitted
from ..errors import ArgumentError, DataTypeError
from ..rules.checks import QUIET
from ..watching.bundles import key_of
from ..watching.variables import callers, reach
from .causes import causes, edges_towards
from .finding import Element, find
from .formulas import derivative
from .ownership import Ownership
from .recording import Recording
from .steps import Number
from .text import abridged, counted, ordinal, plain, printable, show, size, times

_LONGEST = 12  # nodes or factors in a printed path; the middle of a longer one is elided
_WORK, _WORK_OF_A_CALL = 20_000_000, 1000  # to spend on ranking paths through arrays, in numbers handled


class Path(NamedTuple):
    edges: tuple[Edge, ...]  # from the result back
    nodes: tuple[Node, ...]
    slopes: tuple[Any, ...]  # each edge's local derivative
    product: Any  # the part of the gradient that comes along this path


class _Trail(NamedTuple):
    """A path so far. Trails share their beginnings, so extending one copies nothing."""

    product: Any
    edge: Edge | None = None
    earlier: "_Trail | None" = None


class Why:
    """Where one node's gradient comes from: `total` is the products of `paths`, plus `remainder`."""

    def __init__(self, recording: Recording, node: Any, top: int = 10) -> None:
        """`node` may be text, such as "W[3][4]", that reaches a node or one of its numbers."""
        self.element: Element
        node, self.element = find(recording, node) if isinstance(node, str) else (recording.own(node), None)
        if not isinstance(node, Node):
            raise DataTypeError(
                f"why() needs a Value, a Tensor or the name of one, but got {type(node).__name__}. "
                "Pass the node itself, not its .data or .grad."
            )
        if not isinstance(top, (int, np.integer)) or top < 1:
            raise ArgumentError(f"top is how many paths to list, so it must be 1 or more, but got {top!r}.")
        self.recording = recording
        self.node = node
        if node in recording:
            self.name, self.total = recording.name(node), recording.gradient(node)
        else:
            self.name = printable(node.label or _variable(node))
            self.total = plain(np.zeros_like(node.current()))
        if self.element:
            self.name, self.total = f"{self.name}{list(self.element)}", float(self.total[self.element])
        self.gradient_name = derivative(recording.target, self.name)
        edges = edges_towards(recording, node)
        self.count, trails = QUIET.copy().run(_search, recording, edges, node, self.element, top)
        self.paths = [self._path(trail) for trail in trails]
        listed = sum(path.product for path in self.paths)
        self.remainder = self.total - listed if self.count > len(self.paths) else self.total * 0.0
        self.causes = causes(recording, node, edges, self.element)

    def _path(self, trail: _Trail) -> Path:
        product, edges = plain(trail.product), []
        while trail.edge is not None and trail.earlier is not None:
            edges.append(trail.edge)
            trail = trail.earlier
        edges.reverse()
        nodes = (self.recording.root, *[edge.source for edge in edges])
        return Path(tuple(edges), nodes, tuple(map(self.recording.local, edges)), product)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    __repr__ = __str__

    def _lines(self) -> Iterator[str]:
        headline = f"{self.gradient_name} = {show(self.total)}"
        if self.node is self.recording.root:
            yield f"{headline}: this is where the backward pass starts."
            return
        way = f"from {self.recording.name(self.recording.root)} back to {self.name}"
        if self.count == 0:
            yield headline
        elif self.count == 1:
            yield f"{headline}, along the one path {way}:"
        else:
            yield f"{headline}, the sum over {many(self.count, 'path')} {way}:"
        for path in self.paths:
            yield "  " + self.route(path)
            yield "      " + self._working(path)
        if others := self.count - len(self.paths):
            yield f"  {many(others, 'more path')} bring{'s' * (others == 1)} {show(self.remainder)}"
        elif self.count > 1 and isinstance(self.total, float):
            yield f"  in all: {_chain([path.product for path in self.paths], ' + ')} = {show(self.total)}"
        yield from [cause.text for cause in self.causes]
        if self.node in self.recording.reported and not self.element:
            yield f"But your {self.name}.grad holds {show(self.recording.reported[self.node])}."

    def _working(self, path: Path) -> str:
        factors = self.factors(path)
        if not factors:
            return f"brings {show(path.product)}"
        if "×" not in factors:
            return f"local derivative {factors}"
        return f"local derivatives {factors} = {show(path.product)}"

    def route(self, path: Path, most: int = _LONGEST) -> str:
        names = [self.recording.name(node) for node in path.nodes]
        for at, edge in enumerate(path.edges, 1):
            if use := self.recording.repeats.get((edge.node, edge.position)):  # as in a · a
                names[at] = f"{ordinal(use)} {names[at]}"
        if len(names) > most:  # so leave out the running totals of its sums
            is_one = [isinstance(slope, float) and slope == 1 for slope in path.slopes]
            for at in range(1, len(is_one)):
                if is_one[at - 1] and is_one[at] and path.nodes[at] not in self.recording.names.home:
                    names[at] = "…"
            names = [name for name, _ in groupby(names)]
        return " → ".join(abridged(names, most))

    def factors(self, path: Path, most: int = _LONGEST) -> str:
        """What multiplies to give the path's product. "" if the path goes through an array."""
        seed = self.recording.gradient(self.recording.root)
        if not all(isinstance(factor, float) for factor in (seed, *path.slopes)):
            return ""
        factors = path.slopes if seed == 1 else (seed, *path.slopes)
        others = [factor for factor in factors if factor != 1]
        if len(factors) > most and 0 < len(others) < len(factors) - 1:
            return f"{_chain(others, ' × ', most)} × 1 ({times(len(factors) - len(others))})"
        return _chain(factors, " × ", most)


def _variable(node: Node) -> str:
    """What the caller calls a node that is not in the graph."""
    ways = Ownership(reach(callers()).holdings, {key_of(node): node}, node).ways
    return ways[0].path + next(ways[0].bundle.places())[0] if ways else "node"


def _search(
    recording: Recording, edges: Sequence[Edge], goal: Node, element: Element, top: int
) -> tuple[int, list[_Trail]]:
    """The number of paths to `goal`, and the `top` largest."""
    kept = max(top, _affordable(edges))
    counts = {recording.root: 1}
    trails = {recording.root: [_Trail(recording.seed)]}
    # Grouped by id, since == between Tensors compares their numbers.
    for _, group in groupby(edges, key=lambda edge: id(edge.node)):
        outgoing = {edge.position: edge for edge in group}
        node = next(iter(outgoing.values())).node
        count = counts.pop(node)
        for edge in outgoing.values():
            counts[edge.source] = counts.get(edge.source, 0) + count
        for trail in _largest(trails.pop(node), kept):
            for edge, product in passed_on(recording, outgoing, trail.product):
                arrived = trails.setdefault(edge.source, [])
                arrived.append(
                    _Trail(product[element] if element and edge.source is goal else product, edge, trail)
                )
                if len(arrived) > 2 * kept:
                    arrived[:] = _largest(arrived, kept)
    return counts.get(goal, 0), _largest(trails.get(goal, []), top)


def _affordable(edges: Sequence[Edge]) -> int:
    """How many paths can be carried through arrays.

    Among single numbers, what is ahead scales all paths alike, so the largest so far stay the largest. Among
    arrays, what is ahead may pick out just the elements where a small path is strong.
    """
    if all(type(edge.upstream) is type(edge.source.result) is float for edge in edges):
        return 0
    return _WORK // sum(
        _WORK_OF_A_CALL + np.size(edge.upstream) + np.size(edge.source.result) for edge in edges
    )


def passed_on(recording: Recording, outgoing: dict[int, Edge], grad: Any) -> list[tuple[Edge, Any]]:
    """What each of one node's edges makes of `grad`."""
    node = next(iter(outgoing.values())).node
    assert node.operation
    if type(grad) is float and all(type(edge.source.result) is float for edge in outgoing.values()):
        return [(edge, grad * recording.local(edge)) for edge in outgoing.values()]
    if any(map(recording.breaks_chain_rule, outgoing.values())):
        # Such a rule cannot be run on a part of the gradient, so split what it made of the whole.
        whole = next(iter(outgoing.values())).upstream
        part = float(np.vdot(grad, whole) / np.vdot(whole, whole)) if np.any(whole) else 0.0
        return [(edge, part * edge.contribution) for edge in outgoing.values()]
    shares = node.operation.shares(grad, node.result, node.operands, outgoing)
    return [(outgoing[position], fitted(share, node, position)) for position, share in shares]


def _largest(trails: list[_Trail], top: int) -> list[_Trail]:
    return sorted(trails, key=lambda trail: -size(trail.product))[:top] if len(trails) > 1 else trails


def _chain(numbers: Sequence[float], sign: str, most: int = _LONGEST) -> str:
    kept = enumerate(abridged(numbers, most))
    return sign.join([x if isinstance(x, str) else str(Number("local", x, tight=at > 0)) for at, x in kept])


def many(count: int, noun: str) -> str:
    return counted(count, noun) if count < 10**12 else f"about {Decimal(count):.3e} {noun}s"
