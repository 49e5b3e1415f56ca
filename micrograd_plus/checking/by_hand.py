"""`check_gradients`: finds the first wrong step in a backward pass that was worked by hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..engine import Node, ordered
from ..engine.support.convert import as_array, holds_nodes
from ..engine.tensor import as_tensor
from ..errors import ArgumentError, DataTypeError, ShapeError
from ..narration.recording import Recording
from ..narration.text import counted, shape
from .report import Report
from .slips import evidence, slip_in
from .suspects import counts_behind, suspects, true_gradient


def check_gradients(loss: Node, claimed: Mapping[Node, Any]) -> Report:
    """Compare gradients that were worked out by hand with the true ones. No `.grad` is read or changed.

    The report names the first wrong one on the way back from `loss`, and the slip if it is a usual one.

    >>> from micrograd_plus import Value
    >>> x = Value(3.0)
    >>> print(check_gradients(x * x, {x: -6.0}))
    The gradient of x is wrong. The sign is wrong. You have -6, and it should be 6.
    """
    if not (isinstance(claimed, Mapping) and claimed and all(isinstance(node, Node) for node in claimed)):
        raise DataTypeError("check_gradients needs nodes with their gradients, as in {h: dh, W: dW}.")
    recording = Recording(loss)
    if recording.seed is None:
        raise ShapeError(f"The loss must be one number, but it has shape {shape(np.shape(loss.result))}.")
    for position, node in enumerate(claimed, start=1):
        if node not in recording:
            raise ArgumentError(
                f"The loss was not computed from node {position} of the {len(claimed)} given. "
                "Each key must be the very node that the forward pass used, and not one made again."
            )
        if node is not loss and node not in recording.edges_into and not node.requires_grad:
            raise ArgumentError(f"{recording.name(node)} is a constant, since requires_grad is False.")
    numbers = {node: numbers_of(claimed[node], f"The gradient of {recording.name(node)}") for node in claimed}
    on_the_way_back = [node for node in reversed(recording.nodes) if node in numbers]
    truths = {node: true_gradient(recording, node, numbers[node]) for node in on_the_way_back}
    wrong = [node for node, truth in truths.items() if not truth.matches(numbers[node])]
    if not wrong:
        return Report(
            True,
            "The gradient is right." if len(numbers) == 1 else f"All {len(numbers)} gradients are right.",
        )

    first, truth = wrong[0], truths[wrong[0]]
    following = set(ordered(first)[:-1])
    apart = [node for node in wrong[1:] if node not in following]
    sentences = [
        f"The gradient of {recording.name(first)} is wrong.",
        slip_in(numbers[first], truth, suspects(recording, first), counts_behind(recording)),
        evidence(numbers[first], truth),
    ]
    if count := len(following & numbers.keys()):
        sentences.append(f"Mend it first: {counted(count, 'later gradient')} cannot be judged until then.")
    if apart:
        sentences.append(f"That of {recording.name(apart[0])} does not depend on it, and is wrong too.")
    return Report(False, " ".join(filter(None, sentences)), node=first)


def numbers_of(thing: Any, what: str) -> Any:
    """An array of the numbers in a node, a list of nodes, or anything that NumPy takes."""
    return as_array(as_tensor(thing).current() if holds_nodes(thing) else thing, what)
