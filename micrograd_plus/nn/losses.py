"""Losses: one number for how wrong a model's outputs are, averaged over the examples.

Each takes Tensors, arrays, Values or (nested) lists of Values. Values give a graph of Values, small enough to
draw. To share the code, they are held in a NumPy array of objects, which has a shape as a Tensor does.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..engine import Node, Tensor, functions
from ..engine.support.convert import as_array, as_flag, whole_number
from ..engine.support.host import stands_for_plain_data
from ..engine.tensor import as_tensor, make
from ..errors import DomainError
from ..rules import Operand, pointwise, reductions
from ..rules import losses as rules
from .logits import read
from .loss_inputs import as_distributions, as_rows_of_classes, cast_to, elements, is_scalar_graph, paired


def mse(outputs: Operand, targets: Operand) -> Operand:
    """The mean of (output − target)² over all examples and outputs."""
    outputs, targets = paired(outputs, targets, "mse")
    return _sum_over(_squared_difference, outputs, targets, outputs.size)


def squared_error(outputs: Operand, targets: Operand) -> Operand:
    """(output − target)², summed over each example's outputs. A flat list of outputs is one example."""
    outputs, targets = paired(outputs, targets, "squared_error")
    return _sum_over(_squared_difference, outputs, targets, outputs.shape[0] if outputs.ndim > 1 else 1)


def hinge(scores: Operand, labels: Operand) -> Operand:
    """The mean of max(0, 1 − label · score), for labels −1 and 1. A label of 0 counts as −1."""
    scores, labels = paired(scores, labels, "hinge")
    return _sum_over(_short_of_margin, scores, labels, scores.size)


def binary_cross_entropy(logits: Operand, targets: Operand, from_logits: bool | None = None) -> Operand:
    """The mean of −log(the probability given to the right answer), where sigmoid(logit) is that of a 1.

    `from_logits` says whether the first argument is scores (True) or probabilities (False). It may be left
    out where that is certain, as it is for a weighted sum and for what a sigmoid has just made.
    """
    outputs, targets = paired(logits, targets, "binary_cross_entropy")
    outputs, are_logits = read(outputs, pointwise.sigmoid, _as_choice(from_logits))
    return _sum_over(_surprise if are_logits else _surprise_at_probability, outputs, targets, outputs.size)


def cross_entropy(logits: Operand, targets: Operand, from_logits: bool | None = None) -> Operand:
    """The mean of −log(the probability that softmax gives the right class), with classes on the last axis.

    Targets are class numbers, or rows of probabilities such as one-hot rows. `from_logits` is as for
    `binary_cross_entropy`.
    """
    outputs = as_rows_of_classes(logits)
    targets, last_axis = as_distributions(targets, outputs), (outputs.ndim - 1,)
    outputs, are_logits = read(outputs, reductions.softmax, _as_choice(from_logits))
    if are_logits and type(outputs) is Tensor and not isinstance(targets, Node):
        # The usual case, made quick: `targets` is ours alone, so it needs no checking or copying.
        log_p = make(reductions.log_softmax, (outputs, None), (outputs.current(), last_axis))
        return make(rules.negative_log_likelihood, (log_p, None), (log_p.result, targets))
    if not is_scalar_graph(outputs):
        log_p = reductions.log_softmax(outputs, last_axis) if are_logits else _log(outputs, targets)
        return rules.negative_log_likelihood(log_p, targets)
    rows = zip(*(elements(each.reshape(-1, outputs.shape[-1])) for each in (outputs, targets)))
    costs = [
        -_weighted(functions.log_softmax(row) if are_logits else list(map(_log, row, target)), target)
        for row, target in rows
    ]
    return _divided_sum(costs, len(costs))


LOSSES: dict[str, Callable[..., Operand]] = {
    loss.__name__: loss for loss in (mse, squared_error, cross_entropy, binary_cross_entropy, hinge)
}


def l1(parameters: Iterable[Operand]) -> Operand:
    """The sum of the parameters' sizes. As a penalty it drives small weights to 0."""
    return _penalty(abs, parameters)


def l2(parameters: Iterable[Operand]) -> Operand:
    """The sum of the parameters' squares. As a penalty it keeps every weight small."""
    return _penalty(lambda parameter: parameter**2, parameters)


def one_hot(labels: Any, classes: int) -> Operand:
    """Each class number as a row with a 1 in that place and 0 in the others.

    The rows are float32, which holds 0 and 1 exactly and widens no model.
    """
    labels = as_tensor(labels) if stands_for_plain_data(labels) else labels
    labels = labels if isinstance(labels, Node) else as_array(labels, "Class numbers")
    return rules.one_hot(labels, whole_number(classes, "classes"), np.dtype(np.float32))


# The cost of one output. Each works alike on single numbers and on arrays.


def _squared_difference(output: Operand, target: Operand) -> Operand:
    return (output - target) ** 2


def _short_of_margin(score: Operand, label: Operand) -> Operand:
    return functions.relu(1 - rules.signs(label) * score)


def _surprise(logit: Operand, target: Operand) -> Operand:
    return rules.binary_cross_entropy(logit, rules.probabilities(target))


def _surprise_at_probability(p: Operand, target: Operand) -> Operand:
    target = rules.probabilities(target)
    return -target * _log(p, target) - (1 - target) * _log(1 - p, 1 - target)


def _log(p: Operand, weight: Operand) -> Operand:
    """log(p), to be multiplied by `weight`. A probability of 0 costs nothing where that weight is 0."""
    try:
        return pointwise.log(pointwise.lift_zero(p, weight))
    except DomainError:
        raise DomainError(
            "The probability of a right answer is 0, so the cross-entropy is infinite. If it was only "
            "rounded to 0, pass the scores from before the sigmoid or softmax, which give the exact loss."
        ) from None


def _as_choice(from_logits: Any) -> bool | None:
    return None if from_logits is None else as_flag(from_logits, "from_logits")


# Adding up


def _sum_over(cost: Callable[..., Operand], outputs: Any, targets: Any, count: int) -> Operand:
    if isinstance(outputs, Tensor) and is_scalar_graph(targets):
        targets = as_tensor(targets)
    if is_scalar_graph(outputs) or is_scalar_graph(targets):
        pairs = (elements(each.reshape(-1)) for each in (outputs, targets))
        return _divided_sum(list(map(cost, *pairs)), count)
    costs = cost(outputs, cast_to(targets, outputs.dtype))
    return costs.mean() if count == costs.size else _divided_sum([costs.sum()], count)


def _divided_sum(terms: list[Operand], count: int) -> Operand:
    total = sum(terms[1:], terms[0])
    return total if count == 1 else total / count


def _weighted(terms: list[Operand], weights: list[Operand]) -> Operand:
    used = [(term, weight) for term, weight in zip(terms, weights) if isinstance(weight, Node) or weight]
    return _divided_sum([t if type(w) is float and w == 1 else w * t for t, w in used], 1)


def _penalty(cost: Callable[[Operand], Operand], parameters: Any) -> Operand:
    parameters = parameters.parameters() if hasattr(parameters, "parameters") else parameters
    costs = map(cost, [parameters] if isinstance(parameters, Node) else parameters)
    return _divided_sum([each.sum() if getattr(each, "ndim", 0) else each for each in costs] or [0.0], 1)
