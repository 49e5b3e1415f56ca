"""Using a model: its outputs, its labels, and how good they are. Dropout is off throughout."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ...engine import Tensor
from ...engine.support.convert import Array, as_number
from ...engine.support.mode import recording, switched
from ...errors import ArgumentError
from ..about import Described, known_columns
from ..activations import last_activation
from .checks import refuse_unflattened
from .data import as_numbers, as_pairs, in_order
from .runner import Runner
from .task import Task, infer_task, remembered_task, task_of_outputs


def predict(model: Described, X: Any) -> Array:
    outputs, is_one_example = _outputs(model, X)
    numbers = np.array(outputs.current())
    return numbers[0] if is_one_example else numbers


def classify(model: Described, X: Any, threshold: float | None, labels: Sequence[Any] | None) -> Array:
    outputs, is_one_example = _outputs(model, X)
    if labels is not None and (isinstance(labels, str) or np.shape(labels) != (2,)):
        raise ArgumentError(
            f"labels are the two below and above the threshold, as (0, 1), but got {labels!r}."
        )
    task = remembered_task(model.fitted_task, outputs)
    if threshold is not None:
        task = Task("yes_or_no", no=task.no if task else 0, threshold=as_number(threshold, "threshold"))
    task = task or task_of_outputs(outputs, labels)
    found = task.labels(outputs.current())
    if labels is not None:
        if task.kind == "classes":
            raise ArgumentError("labels are for an output that is cut in two, but this model picks a class.")
        found = np.asarray(labels)[(found == 1).astype(int)]
    return found[0] if is_one_example else found


def evaluate(model: Described, X: Any, y: Any, loss: Any) -> dict[str, float]:
    runner, known = Runner(model), model.fitted_task or Task("numbers")
    X, y = as_pairs(X, y, known_columns(model), known.target_columns)
    refuse_unflattened(runner, X, y)
    outputs = runner.predict(X)
    task = remembered_task(model.fitted_task, outputs)
    if task is None:
        task = infer_task(outputs, y, loss)
        if loss is None and task.kind == "yes_or_no" and last_activation(outputs).name == "linear":
            if not task.no:
                raise ArgumentError(
                    "fit() has not trained this model, so its one linear output may be a score, cut at 0, or "
                    "the label itself, cut at 0.5. Say which loss trained it: "
                    'evaluate(X, y, loss="binary_cross_entropy"), "hinge" or "mse".'
                )
            task = infer_task(outputs, y, "hinge")
    elif loss is not None:
        asked = infer_task(outputs, y, loss)
        task = replace(task, loss_name=asked.loss_name, own_loss=asked.own_loss, gives_logits=False)
    return measure(task, outputs, y)


def measure(task: Task, outputs: Tensor, y: Array) -> dict[str, float]:
    """The loss over all examples and, for classes, the share that is labelled right."""
    with switched(recording, True):
        targets = task.targets(y, outputs)
        loss = task.loss(outputs, targets).item()
    if task.kind == "numbers":
        return {"loss": loss}
    return {"loss": loss, "accuracy": task.accuracy(outputs.current(), targets)}


def _outputs(model: Described, X: Any) -> tuple[Tensor, bool]:
    """And whether X is one example. A bare number is. So is a flat X, unless the model takes one input."""
    runner, task = Runner(model), model.fitted_task
    if type(X) is not np.ndarray and isinstance(X, Real):
        return runner.predict(as_numbers([[X]], "X")), True
    rows = as_numbers(X if type(X) is np.ndarray else in_order(X, known_columns(model)), "X")
    if rows.ndim > 1:
        return runner.predict(rows), False
    is_one_example = (runner.first.inputs or (task and task.input_size) or len(rows)) > 1
    if is_one_example:
        return runner.predict(rows[None]), True
    outputs = runner.predict(rows[:, None])
    has_our_axis = outputs.ndim > 2 and outputs.shape[1] == 1  # an Embedding keeps it, as a time of 1
    return outputs[:, 0] if has_our_axis else outputs, False
