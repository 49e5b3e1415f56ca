"""Keeps a cross-entropy from squashing twice: given probabilities, it takes their logits, or refuses."""

from operator import is_
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..engine import Node, Tensor
from ..engine.convert import Array
from ..engine.squashing import MOVES, region
from ..errors import ArgumentError
from ..rules import pointwise, reductions
from ..watching.calls import calls_among, dropouts
from .logits import SQUASHES, before_activation, last_activation

_LOSS_AFTER = {"sigmoid": "binary_cross_entropy", "softmax": "cross_entropy"}
_KEEP_PROBABILITIES = MOVES | {pointwise.clip, pointwise.maximum, pointwise.minimum}
_EPSILON = 1e-3  # the most that people add to a probability to keep its logarithm finite
_ROUNDING = 2e-6  # in the sum of a softmax in float32
_TELLING_COUNT = 4  # fewer logits than this are too often all between 0 and 1 by chance

_known_logits: WeakValueDictionary[int, Array] = WeakValueDictionary()


def unsquashed(outputs: Any, squashing: str) -> Any:
    """The logits behind outputs that `squashing` made. Other outputs are logits as they are."""
    if type(outputs) is np.ndarray and outputs.dtype.hasobject:
        entries = [unsquashed(entry, squashing) for entry in outputs.flat]
        unchanged = all(map(is_, entries, outputs.flat))
        return outputs if unchanged else np.array(entries, dtype=object).reshape(outputs.shape)
    if not isinstance(outputs, Node):
        return outputs
    last, loss = last_activation(outputs).name, _LOSS_AFTER[squashing]
    if last == squashing:
        return before_activation(outputs)
    if last in SQUASHES:
        raise ArgumentError(
            f"{loss} applies {squashing} to its logits, but these have already been through {last}. "
            f"Use {_LOSS_AFTER[last]}, or end the model with {squashing} or with no activation."
        )
    if _are_probabilities(outputs, squashing):
        raise ArgumentError(
            f"{loss} applies {squashing} to its logits, but these are probabilities already. Pass the "
            f"logits, or what mp.{squashing} returns as it is: the loss is exact, and needs no clipping."
        )
    refuse_dropped_probabilities(outputs)
    return outputs


def refuse_dropped_probabilities(outputs: Any) -> None:
    if outputs.operation is not pointwise.multiply and outputs.operation not in MOVES:
        return
    last_nodes = region(outputs)
    for node in dropouts(calls_among(last_nodes)).intersection(last_nodes):
        if (last := last_activation(node.inputs[0]).name) in SQUASHES:
            raise ArgumentError(
                f"Dropout after the last {last} would garble the probabilities that the loss judges. "
                "Put it before the last layer."
            )
        refuse_dropped_probabilities(node.inputs[0])


def refuse_partial_softmax(outputs: Any) -> None:
    """The logits stand for these probabilities only if each row is one whole softmax."""
    if isinstance(outputs, Tensor):
        if outputs.operation is reductions.softmax and outputs.operands[1] == (outputs.ndim - 1,):
            return
        numbers = outputs.result
    else:
        numbers = np.reshape([getattr(entry, "result", entry) for entry in outputs.flat], outputs.shape)
    sums = np.ravel(numbers.sum(-1))
    strays = sums[abs(sums - 1) > 0.002]
    if strays.size:
        raise ArgumentError(
            f"cross_entropy got the outputs of a softmax, but a row of them adds up to {strays[0]:.3g} and "
            "not to 1. Take the softmax over the last axis and keep all its classes, or pass the logits."
        )


def vouch_for_logits(outputs: Array) -> None:
    """Remember an array that came from a linear layer, whose numbers may lie between 0 and 1 by chance."""
    _known_logits[id(outputs)] = outputs


def refuse_array_of_probabilities(outputs: Array, squashing: str) -> None:
    """A plain array has no graph, and so only its numbers to go by."""
    is_known = id(outputs) in _known_logits or id(outputs.base) in _known_logits
    if not is_known and outputs.size >= _TELLING_COUNT and _look_like_probabilities(outputs, squashing):
        raise ArgumentError(
            f"A cross-entropy applies {squashing} to its logits, but this array looks like the outputs of "
            "one. For what `predict` gives, use model.evaluate(X, y). For logits, pass Tensor(array)."
        )


def _look_like_probabilities(numbers: Any, squashing: str) -> bool:
    if not np.ndim(numbers) or numbers.min() < 0 or numbers.max() > 1 or np.isin(numbers, (0, 1)).all():
        return False
    return squashing == "sigmoid" or bool(np.all(abs(numbers.sum(-1) - 1) < _ROUNDING))


def _are_probabilities(outputs: Any, squashing: str) -> bool:
    """Whether these have been squashed in a way that cannot be undone exactly."""
    if outputs.operation is None:  # perhaps a softmax written out under no_grad
        is_suspect = outputs.was_unrecorded and squashing == "softmax"
        return is_suspect and _look_like_probabilities(outputs.result, squashing)
    node = outputs
    while (source := _trimmed_from(node)) is not None:
        node = source
    if node is not outputs and last_activation(node).name == squashing:
        return True
    return squashing == "sigmoid" and _is_sigmoid(node)


def _trimmed_from(node: Any) -> Any:
    """The p in clip(p, 1e-7, 1), p + 1e-9, 1 − p and the like, which keep a probability a probability."""
    if node.operation in (pointwise.add, pointwise.subtract):
        side = int(node.inputs[0] is not None)  # of the constant
        if node.inputs[side] is not None:
            return None
        neutral = 1 if node.operation is pointwise.subtract and side == 0 else 0
        return node.inputs[1 - side] if np.all(abs(node.operands[side] - neutral) <= _EPSILON) else None
    if node.operation not in _KEEP_PROBABILITIES:
        return None
    sources = [source for source in node.inputs if source is not None]
    return sources[0] if len(sources) == 1 else None


def _is_sigmoid(node: Any) -> bool:
    """Whether this is 1 / (1 + exp(u)), (1 + exp(u))⁻¹ or exp(u) / (1 + exp(u))."""
    if node.operation is pointwise.power and _has_constant(node, -1):
        return _exp_plus_one(node.inputs[0]) is not None
    if node.operation is not pointwise.divide or (exp := _exp_plus_one(node.inputs[1])) is None:
        return False
    return _has_constant(node, 1) or np.array_equal(node.operands[0], exp.result)


def _exp_plus_one(node: Any) -> Any:
    """The exp(u) of a node that is 1 + exp(u), or None."""
    if node is None or node.operation is not pointwise.add or not _has_constant(node, 1):
        return None
    return next((each for each in node.inputs if each is not None and each.operation is pointwise.exp), None)


def _has_constant(node: Any, number: float) -> bool:
    pairs = zip(node.inputs, node.operands)
    return any(source is None and type(x) is float and x == number for source, x in pairs)
