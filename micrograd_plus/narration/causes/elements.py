"""Follows a nudge of some of an array's numbers forward, to see which operation stops it.

What stops other numbers of the same array is beside the point, however many of them it stops.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...engine import Edge, Node
from ...engine.support.totals import fitted
from ...engine.transforms.forward import push_forward
from ...errors import MicrogradError
from ...rules import Kind, pointwise
from ...rules.checks import QUIET
from ..recording import Recording
from ..remarks import SATURATED
from ..text import SMALL_ARRAY, counted, size
from .cause import CANCELLED, PRODUCTS, Cause, equation


def nudged(node: Node, chosen: Any, edges: Sequence[Edge]) -> dict[Node, Any]:
    """How each node on `edges` moves when the `chosen` numbers of `node` do."""
    order = list(dict.fromkeys(edge.node for edge in reversed(edges)))
    seed = chosen * _uneven(np.shape(chosen)) if np.ndim(chosen) else 1.0
    try:
        return QUIET.copy().run(push_forward, order, {node: seed}, False)
    except MicrogradError:  # a _backward closure has no forward mode
        return {}


def only(element: Any, shape: tuple[int, ...]) -> Any:
    chosen = np.zeros(shape, bool)
    chosen[element] = True
    return chosen


def stoppages(recording: Recording, node: Node, chosen: Any, edges: Sequence[Edge]) -> list[Cause]:
    """What shuts off the `chosen` numbers of an array, whose gradient is 0."""
    found = []
    unread: dict[Node, Any] = {}  # the numbers that none of a node's other users reads
    for edge, stopped in _stops(edges, nudged(node, chosen, edges)):
        operation = edge.node.operation
        assert operation
        is_product = operation in PRODUCTS or (operation.kind is Kind.LINEAR and len(operation.rules) == 2)
        if operation.kind is not Kind.POINTWISE and not is_product:
            unread[edge.source] = stopped & unread.get(edge.source, True)
            continue
        unread[edge.source] = False
        if np.any(stopped):
            where, those = equation(recording, edge), _those(recording, edge.source, stopped)
            if operation is pointwise.relu:
                found.append(
                    Cause(
                        "inactive relu",
                        edge.node,
                        f"{where} is inactive {those}, and passes nothing back there.",
                    )
                )
            elif is_product:
                other = edge.node.inputs[1 - min(edge.position, 1)]
                factor = "the constant" if other is None else recording.name(other)
                if other is None and np.ndim(array := edge.node.operands[1 - min(edge.position, 1)]):
                    factor = recording.names.of_constant(array)
                found.append(
                    Cause(
                        "zero factor",
                        edge.node,
                        f"{where} has a zero factor {those}: all that it meets there in {factor} is 0.",
                    )
                )
            else:
                found.append(
                    Cause("flat", edge.node, f"{where} is flat {those}, and passes nothing back there.")
                )
    for source, stopped in unread.items():
        if np.any(stopped):
            text = f"No path leads on {_those(recording, source, stopped)}: nothing picks or chooses it."
            found.append(Cause("no path", source, text))
    return found


def weakenings(recording: Recording, node: Node, chosen: Any, edges: Sequence[Edge]) -> Iterator[Cause]:
    """What makes the gradient of one number of an array tiny."""
    moves = nudged(node, chosen, edges)
    terms: dict[Node, tuple[float, float]] = {}
    for edge in edges:
        move = moves.get(edge.source, 0.0)
        flow = move * edge.share
        up, down = terms.get(edge.source, (0.0, 0.0))
        terms[edge.source] = up + float(np.maximum(flow, 0).sum()), down + float(np.minimum(flow, 0).sum())
        is_squashing = edge.node.operation in (pointwise.sigmoid, pointwise.tanh)
        if is_squashing and size(flow) < SATURATED * size(move * edge.upstream):
            those = _those(recording, edge.source, np.not_equal(move, 0))
            yield Cause("saturated", edge.node, f"{equation(recording, edge)} is saturated {those}.")
    for source, (up, down) in terms.items():
        if abs(up + down) < CANCELLED * up:
            yield Cause(
                "cancel",
                source,
                f"Its paths cancel at {recording.name(source)}: some add, and as many take away.",
            )
            return


def _stops(edges: Sequence[Edge], moves: dict[Node, Any]) -> Iterator[tuple[Edge, Any]]:
    """Each edge whose source moves, with which of the moving numbers its node does not depend on."""
    for edge in edges:
        if edge.source in moves and np.any(moves[edge.source]):
            node = edge.node
            assert node.operation
            probe = _uneven(np.shape(node.result)) if type(node.result) is not float else 1.0
            shares = node.operation.shares(probe, node.result, node.operands, [edge.position])
            share = fitted(QUIET.copy().run(dict, shares)[edge.position], node, edge.position)
            yield edge, np.not_equal(moves[edge.source], 0) & np.equal(share, 0)


def _uneven(shape: tuple[int, ...]) -> Any:
    """Numbers that will not cancel by chance."""
    return np.random.default_rng(0).uniform(1, 2, shape)


def _those(recording: Recording, node: Node, marked: Any) -> str:
    name, count = recording.name(node), np.count_nonzero(marked)
    if np.size(marked) == 1:
        return f"at {name}"
    is_one_of_many = count == 1 and np.size(marked) > SMALL_ARRAY
    if is_one_of_many:
        return f"at {name}{np.argwhere(marked)[0].tolist()}"
    return f"in {count:,} of {counted(np.size(marked), 'element')} of {name}"
