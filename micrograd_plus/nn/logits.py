"""Tells a cross-entropy whether it was given scores (logits) or probabilities, where that is certain.

What a sigmoid or softmax has just made is probabilities. A weighted sum is scores, and so are numbers that
could not be probabilities. Anything else may be either, and the user is asked.
"""

from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.support.host import host_call
from ..engine.support.origin import LAYER_SUMS, MIXED, SCORES, SQUASHED, Origin, meanings, origin_of
from ..engine.tensor import as_tensor
from ..errors import ArgumentError
from ..rules import Operation, pointwise, reductions

_AS_TYPED = 0.02  # how far probabilities may stray, as when a third is typed as 0.33


def read(outputs: Any, squash: Operation, from_logits: bool | None) -> tuple[Any, bool]:
    """The outputs to compute the loss from, and whether they are logits.

    `outputs` is a Tensor, an array of floats or an array of Values. `squash` is sigmoid or softmax.
    """
    if from_logits or (from_logits is None and getattr(outputs, "operation", None) in LAYER_SUMS):
        return outputs, True
    nodes = (
        [outputs] if isinstance(outputs, Tensor) else list(outputs.flat) if outputs.dtype.hasobject else []
    )
    found: dict[Any, Origin] = {}
    origins = [origin_of(node, found) if isinstance(node, Node) else Origin(None) for node in nodes]
    makers = {origin.operation for origin in origins}
    is_squashed = makers == {squash}
    if not is_squashed and from_logits is None:
        meaning = meanings([node for node in nodes if isinstance(node, Node)])
        if not (meaning == SCORES and (squash is pointwise.sigmoid or makers <= LAYER_SUMS)):
            host_call(_refuse_if_unclear, _joined(outputs), squash, meaning)
        return outputs, True
    is_whole_softmax = getattr(outputs, "operation", None) is squash and outputs.operands[1:] == (
        (outputs.ndim - 1,),
    )
    if not (is_whole_softmax or (is_squashed and squash is pointwise.sigmoid)):
        host_call(_refuse_if_not_probabilities, _joined(outputs), squash, is_squashed)
    if not is_squashed:
        return outputs, False
    # A probability may have rounded to 0 or 1. The scores behind it give the exact loss and gradient.
    scores = [_as_node(origin.operand, node) for origin, node in zip(origins, nodes)]
    return (
        scores[0] if isinstance(outputs, Tensor) else np.array(scores, object).reshape(outputs.shape)
    ), True


def _refuse_if_not_probabilities(numbers: Any, squash: Operation, is_squashed: bool) -> None:
    if problem := _why_not_probabilities(numbers, squash, _AS_TYPED):
        cure = "Take the softmax over the last axis and keep all its classes, or pass the scores."
        raise ArgumentError(
            f"A cross-entropy was given probabilities, but {problem}. "
            + (cure if is_squashed else "If they are scores, pass from_logits=True.")
        )


def _refuse_if_unclear(numbers: Any, squash: Operation, meaning: int) -> None:
    # Weighted sums may add up to about 1 by chance, but not to the last digits.
    tolerance = 8 * np.finfo(numbers.dtype).eps if meaning == SCORES else _AS_TYPED
    if meaning & SQUASHED:
        reason = "have already been through a sigmoid or softmax"
    elif not _why_not_probabilities(numbers, squash, tolerance, may_fall_short=bool(meaning & MIXED)):
        reason = "could be either"
    else:
        return
    loss = "cross_entropy" if squash is reductions.softmax else "binary_cross_entropy"
    raise ArgumentError(
        f"{loss}(outputs, targets) applies {squash.name} to scores but not to probabilities, and these "
        f"outputs {reason}. Say which they are: from_logits=True for scores, or from_logits=False for "
        "probabilities. If they are the targets, swap the arguments."
    )


def _why_not_probabilities(
    numbers: Any, squash: Operation, tolerance: float, may_fall_short: bool = False
) -> str:
    """A row falls short of 1 if its softmax was written with a guard, as in e / (e.sum() + 0.1)."""
    for extreme in numbers.min(), numbers.max():
        if not -1e-6 <= extreme <= 1.001:
            return f"one is {extreme:.3g}"
    if squash is reductions.softmax:
        sums = np.ravel(numbers.sum(-1))
        if (strays := sums[(sums - 1 if may_fall_short else abs(sums - 1)) > tolerance]).size:
            return f"a row of them adds up to {strays[0]:.3g} and not to 1"
    return ""


def _joined(outputs: Any) -> Any:
    return as_tensor(outputs) if outputs.dtype.hasobject else outputs


def _as_node(scores: Any, like: Node) -> Node:
    if isinstance(scores, Node):
        return scores
    leaf = (Tensor if isinstance(like, Tensor) else Value)(scores)
    leaf.is_detached = True
    return leaf
