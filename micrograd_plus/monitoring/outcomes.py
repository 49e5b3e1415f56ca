"""Reads a model's outputs against its targets: as classes, as a yes or no, or as numbers."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from ..engine import Node, Tensor, ordered
from ..engine.support.convert import Array
from ..engine.support.origin import MOVES
from ..errors import MicrogradError
from ..nn.training.task import Task, infer_task
from ..rules import linear
from ..rules import pointwise as rules

_OF_A_DISTANCE = {
    rules.add, rules.subtract, rules.multiply, rules.divide, rules.negative, rules.power, rules.absolute,
    rules.sqrt, rules.tanh, linear.total, linear.mean, linear.item, *MOVES,
}  # fmt: skip
_UNDECIDED = 0.02  # from the threshold. A network that has given up says 0.5 to everything, or very nearly.


def task_of_loop(outputs: Sequence[Array], y: Array, loss: Node | None, parameters: Container[Node]) -> Task:
    """`outputs` are those of each moment. Unless they are chances, the loss says whether they are scores."""
    is_whole = bool(np.all(y == np.round(y)))
    try:
        task = infer_task(
            Tensor(outputs[0]), y.astype(int) if is_whole else y, lambda outputs, targets: outputs
        )
    except MicrogradError:
        return Task("numbers")
    are_chances = not any(np.any((each < 0) | (each > 1)) for each in outputs)
    if task.kind != "yes_or_no" or task.no or are_chances:
        return task
    if loss is None:
        return Task("numbers")
    weighing = {node for node in ordered(loss) if any(source in parameters for source in node.inputs)}
    tail = {node.operation for node in ordered(loss, skip=weighing) if node.operation}
    return task if tail <= _OF_A_DISTANCE else replace(task, threshold=0.0)


class Outcome:
    """How a model did on some examples."""

    def __init__(self, task: Task, outputs: Array, y: Array) -> None:
        self.accuracy = np.nan
        self.error = np.nan
        """As a share of the error of giving one answer to everything: 0 is perfect, and 1 is useless."""
        if task.kind != "numbers":
            labels, truth = task.labels(outputs), true_labels(task, outputs, y)
            is_right = labels == truth
            self.accuracy = float(is_right.mean())
            if task.kind == "yes_or_no":
                is_right &= np.abs(outputs - task.threshold).reshape(truth.shape) > _UNDECIDED
            commonest = np.unique(truth, return_counts=True)[1].max() / truth.size
            right = float(is_right.mean())
            # Among many classes, as with the next letter of a name, a good model is still mostly wrong.
            self.error = min((1 - right) / max(1 - commonest, 1 / truth.size), commonest / max(right, 1e-9))
        elif outputs.size == y.size and (spread := y.var(axis=0).mean()):
            self.error = float(np.mean((outputs.reshape(y.shape) - y) ** 2) / spread)


def true_labels(task: Task, outputs: Array, y: Array) -> Array:
    """`y` in the form of `task.labels(outputs)`."""
    if task.kind == "classes":
        return (y.argmax(-1) if y.shape == outputs.shape else y).reshape(outputs.shape[:-1]).astype(int)
    return np.where(y > (task.no + 1) / 2, 1, task.no).reshape(task.labels(outputs).shape)
