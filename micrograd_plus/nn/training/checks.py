"""Refuses a model that gradient descent would silently leave as it is, or could never teach."""

import math
from collections.abc import Iterable
from typing import Any

from ...engine import Node, Tensor, ordered
from ...engine.support.convert import Array
from ...engine.support.names import describe
from ...engine.support.origin import MOVES, SATURATING, origin_of
from ...errors import ArgumentError, ShapeError
from ...rules import pointwise
from ...watching.calls import calls_among, dropouts
from ..about import about
from ..parts import parts
from .runner import Runner


def refuse_unflattened(runner: Runner, X: Array, y: Array) -> None:
    is_all_dense = runner.is_pure and all(
        each.units or each.keeps_shape for each in map(about, runner.layers)
    )
    if is_all_dense and runner.first.units and y.shape[: X.ndim - 1] != X.shape[:-1]:
        raise ShapeError(
            f"Dense layers take each example as one flat row, but X has shape {X.shape}. "
            "Flatten it first, with X.reshape(len(X), -1) or a first layer nn.Flatten()."
        )


def refuse_untrainable(runner: Runner, outputs: Tensor) -> None:
    graph = ordered(outputs)
    used = {each for each in runner.network.parameters() if each.requires_grad}.intersection(graph)
    if not used:
        raise ArgumentError(
            "The outputs depend on no parameter that is trainable, so there is nothing to train. Keep Values "
            "or Tensors in the model's attributes, and compute with them and not with their .data."
        )
    _refuse_garbled(outputs, dropouts(calls_among(graph)))
    steps = {node for node in graph if node.operation is pointwise.step}
    if steps and (outputs in steps or not used.issubset(ordered(outputs, skip=steps))):
        raise ArgumentError(
            "The step activation has a slope of 0 everywhere, so no gradient would reach its weights. "
            "Use sigmoid, which is a smooth step, or a Perceptron, which learns by its own rule."
        )


def refuse_strays(runner: Runner, outputs: Tensor, since: int, others: Iterable[Any]) -> None:
    """What the outputs use from before serial number `since` must be the model's, or a constant."""
    used = {source for node in ordered(outputs) if node.serial > since for source in node.inputs}
    old = [node for node in used if node is not None and node.serial < since and not node.is_detached]
    held = set(map(id, [*parts(runner.network), *runner.network.parameters(), *others]))
    for node in sorted(old, key=lambda node: node.serial) + _made_as_weights(runner, used, since, held):
        if node.operation is not None and node.requires_grad:
            raise ArgumentError(
                f"The model uses {describe(node)}, which is the result of {node.operation.name} and not a "
                "leaf, so it would never be trained. Do the arithmetic on plain numbers first: Tensor(0.1 * "
                "array), not 0.1 * Tensor(array). If it is a constant or a state, use its .detach()."
            )
        if node.requires_grad and id(node) not in held:
            raise ArgumentError(
                f"The model uses {describe(node)} but does not hold it, so it would be neither trained nor "
                "saved. Keep it in an attribute of the model or, if it is a constant, give it "
                "requires_grad=False."
            )


def _made_as_weights(runner: Runner, used: set[Any], since: int, held: set[int]) -> list[Node]:
    """Results that the model made in this pass and kept, from nothing but leaves that nobody holds."""
    kept = [x for x in parts(runner.network) if isinstance(x, Node) and x.operation and x in used]
    return [
        result
        for result in kept
        if all(x.serial > since and id(x) not in held and not x.is_detached for x in ordered(result)[:-1])
    ]


def refuse_unpaired(runner: Runner, outputs: Tensor, y: Array, loss: Any) -> None:
    """A Dense layer after images or sequences acts on each of their rows, and leaves their axes in place."""
    rows = math.prod(outputs.shape[1:-1])
    if runner.is_pure and not callable(loss) and y[0].size % max(rows, 1):
        raise ShapeError(
            f"The model gives outputs of shape {outputs.shape[1:]} for each example, but y has shape "
            f"{y.shape}. For one answer an example, put nn.Flatten() before the Dense layers, or give an RNN "
            "or LSTM last=True."
        )


def leaves_of_loss(loss: Node, parameters: list[Any]) -> set[Node]:
    """The leaves that a loss depends on, of which some must be these parameters."""
    leaves = {node for node in ordered(loss) if node.operation is None}
    if leaves.isdisjoint(parameters):
        raise ArgumentError(
            "The loss does not depend on the model's parameters, so there is nothing to train. Compute it "
            "from the outputs themselves, not from their .data or .detach()."
        )
    return leaves


def _refuse_garbled(outputs: Tensor, dropped: set[Node]) -> None:
    last, scores, _ = origin_of(outputs)
    first = origin_of(scores).operation if isinstance(scores, Node) else None
    if last and first and first in SATURATING:
        raise ArgumentError(
            f"The model ends in {first.name} and then {last.name}, so it could never be sure of an answer. "
            "Keep only one of them."
        )
    pending: list[Any] = [outputs] if dropped else []
    seen = {None}
    for node in pending:
        squash = origin_of(node.inputs[0]).operation if node in dropped else None
        if squash and squash in SATURATING:
            raise ArgumentError(
                f"Dropout after the last {squash.name} would garble the probabilities that the loss judges. "
                "Put it before the last layer."
            )
        if node in dropped or node.operation in MOVES:
            sources = set(node.inputs) - seen
            pending += sources
            seen |= sources
