"""What a model is asked to do, worked out from its outputs, its targets and its loss."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from ...engine import Node, Tensor, ordered
from ...engine.support.convert import Array
from ...errors import ArgumentError, DataTypeError, LabelError
from ...rules import Kind
from ...rules.losses import class_numbers, one_hot
from ..activations import Activation, last_activation
from ..arguments import choose
from ..losses import LOSSES
from .data import Columns, finite

Loss = Callable[[Any, Any], Any]
TaskKind = Literal["numbers", "classes", "yes_or_no"]

# The last activations that each loss for classes can work with.
_SUITS = {
    "cross_entropy": ("softmax", "linear", "leaky_relu"),
    "binary_cross_entropy": ("sigmoid", "linear", "leaky_relu"),
    "hinge": ("linear", "tanh", "leaky_relu"),
}


@dataclass(frozen=True)
class Task:
    """`fit` leaves this on the model, so that `classify` and `evaluate` know how to read its outputs."""

    kind: TaskKind
    loss_name: str = ""  # empty for a user's own loss
    no: int = 0  # the label that stands for no: 0 or −1
    threshold: float = 0.0  # an output above this means yes
    input_size: int | None = None
    columns: Columns = None
    target_columns: Columns = None
    own_loss: Loss | None = None
    gives_logits: bool = False  # fit has seen, in the graph, that the outputs are scores
    ending: str = ""  # how the model ended at the time; see `remembered_task`

    def chosen_loss(self) -> str | Loss:
        if loss := self.loss_name or self.own_loss:
            return loss
        raise ArgumentError("This model's own loss was not saved with it. Pass it again as loss=...")

    def labels(self, outputs: Array) -> Array:
        if self.kind == "numbers":
            raise ArgumentError("This model was fitted to numbers, not to classes. Use predict(X).")
        if self.kind == "classes":
            return outputs.argmax(-1)  # type: ignore[no-any-return]
        return _without_column(np.where(outputs > self.threshold, 1, self.no))

    def accuracy(self, outputs: Array, y: Array) -> float:
        labels = self.labels(outputs)
        if self.kind == "classes":
            truth = y.argmax(-1) if y.shape == outputs.shape else y
            return float(np.mean(labels == truth.reshape(labels.shape)))
        return float(np.mean((labels == 1) == (y > (self.no + 1) / 2).reshape(labels.shape)))

    def targets(self, y: Array, outputs: Tensor) -> Array:
        """`y`, checked, in the form that the loss takes. `outputs` are those of the first examples."""
        y = y if y.dtype.kind == "i" else finite(y, outputs.dtype, "y")
        if not self.loss_name:
            return _lined_up(self, y, outputs)
        row = _with_column(outputs).shape[1:]
        if self.kind == "classes" and _squeezed(y.shape[1:]) == _squeezed(row[:-1]):
            labels = y.reshape(len(y), *row[:-1])
            if (
                self.loss_name == "cross_entropy"
            ):  # as rows, the labels of a long text would not fit in memory
                return class_numbers(labels, row[-1])
            y = one_hot.on_arrays(labels, row[-1], outputs.dtype)
        else:
            LOSSES[self.loss_name](np.full((len(y), *row), -1, np.float32), y)  # raises if they don't fit
            y = y.reshape(len(y), *row).astype(outputs.dtype, copy=False)
            if self.kind == "yes_or_no" and not np.isin(y, (-1, 0, 1)).all() and self.loss_name not in _SUITS:
                raise LabelError(f"This model was fitted to the labels {self.no} and 1, but y holds others.")
        return y

    def loss(self, outputs: Tensor, targets: Any) -> Any:
        chosen = self.chosen_loss()
        if self.gives_logits:
            return LOSSES[self.loss_name](_with_column(outputs), targets, True)
        if isinstance(chosen, str):
            return LOSSES[chosen](_with_column(outputs), targets)
        loss = chosen(outputs, targets)
        if not isinstance(loss, Node):
            raise DataTypeError(
                f"A loss must return a Value or a Tensor, but it returned a {type(loss).__name__}, which has "
                "no gradient. Compute it from the outputs themselves, not from their .data."
            )
        return loss.mean() if isinstance(loss, Tensor) and loss.ndim else loss

    def with_loss(self, loss: Any) -> Task:
        loss = loss if callable(loss) else choose(LOSSES, loss, "loss")
        name = next((name for name, known in LOSSES.items() if known is loss), "")
        return replace(self, loss_name=name, own_loss=None if name else loss, gives_logits=False)

    def tried_on(self, outputs: Tensor, targets: Array) -> tuple[Task, Any]:
        """The first batch's loss. A cross-entropy that takes these outputs as scores need not ask again."""
        loss = self.with_loss(self.chosen_loss()).loss(outputs, targets)
        is_plain = self.loss_name.endswith("cross_entropy") and _ending(outputs).endswith("plain")
        return replace(self, gives_logits=is_plain), loss

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "own_loss"}

    @staticmethod
    def from_json(saved: dict[str, Any]) -> Task:
        given: Any = {name: tuple(each) if isinstance(each, list) else each for name, each in saved.items()}
        task = Task(**given)
        if task.kind not in get_args(TaskKind) or task.loss_name not in ("", *LOSSES) or task.own_loss:
            raise ValueError(f"there is no task of kind {task.kind!r} with the loss {task.loss_name!r}")
        return task

    def __getstate__(self) -> dict[str, Any]:
        try:
            pickle.dumps(self.own_loss)
        except (pickle.PicklingError, AttributeError, TypeError):  # a lambda must not stop the model pickling
            return vars(self) | {"own_loss": None}
        return vars(self)

    def __deepcopy__(self, memo: Any) -> Task:
        return self


def remembered_task(fitted: Task | None, outputs: Tensor) -> Task | None:
    """What `fit` left on a model, unless the model has since been given another kind of last layer."""
    return fitted if fitted and fitted.ending in ("", _ending(outputs)) else None


def _ending(outputs: Tensor) -> str:
    last = last_activation(outputs).name
    squash = last if last in ("sigmoid", "softmax") else "plain"
    return f"{'several' if _width(outputs) > 1 else 'one'} {squash}"


def task_to_fit(fitted: Task | None, outputs: Tensor, y: Array, loss: Any) -> Task:
    """A second `fit` keeps the loss of the first, and its labels too if `y` shows only some of them."""
    earlier = remembered_task(fitted, outputs)
    if earlier is None:
        return infer_task(outputs, y, loss)
    task = infer_task(outputs, y, earlier.chosen_loss() if loss is None else loss)
    has_same_labels = (
        earlier.kind == "yes_or_no" and _has_one_per_output(y, outputs) and np.isin(y, (earlier.no, 1)).all()
    )
    if has_same_labels and task.loss_name == earlier.loss_name:
        return replace(earlier, own_loss=task.own_loss)
    return task


def task_of_outputs(outputs: Tensor, labels: Any) -> Task:
    """How to read the outputs of a model that `fit` has not seen, where that is certain."""
    if _width(outputs) > 1:
        return Task("classes")
    if last_activation(outputs).name in ("sigmoid", "step"):
        return Task("yes_or_no", threshold=0.5)
    if labels is not None and tuple(labels) == (-1, 1):
        return Task("yes_or_no", no=-1)
    raise ArgumentError(
        "fit() has not trained this model, so it does not know where to cut its one output. Say where: "
        "classify(X, threshold=0.5) if it learned to give 0 or 1, as with mse; threshold=0 if it gives "
        "scores, as for binary_cross_entropy; or labels=(-1, 1) if those are its labels."
    )


def infer_task(outputs: Tensor, y: Array, loss: Any) -> Task:
    """`outputs` are those of the first few examples. With no `loss`, pick the one that suits."""
    last, width = last_activation(outputs), _width(outputs)
    is_whole = bool(np.all(y == np.round(y)))
    is_class_numbers = width > 1 and is_whole and y.size // len(y) * width == outputs.size // len(outputs)
    no = -1 if y.min() == -1 else 0
    is_binary = bool(np.all((y == no) | (y == 1)))
    is_one_hot = width > 1 and is_binary and y.ndim > 1 and bool(np.all((y == 1).sum(-1) == 1))
    if loss is None:
        loss = _default_loss(last, is_class_numbers or (is_one_hot and no == 0))
    task = Task("numbers", ending=_ending(outputs)).with_loss(loss)
    name = task.loss_name
    _refuse_unsuited(name, last, width, None if is_class_numbers else y)

    if not name:  # a user's loss may give its outputs any meaning, so only labels that plainly fit count
        is_class_numbers = is_class_numbers and y.dtype.kind == "i" and y.min() >= 0 and y.max() < width
        is_binary = is_binary and _has_one_per_output(y, outputs)
    if name == "cross_entropy" or is_class_numbers or is_one_hot:
        return replace(task, kind="classes")
    if name in _SUITS or is_binary:
        are_scores = name in _SUITS and last.name != "sigmoid"
        return replace(task, kind="yes_or_no", no=no, threshold=0.0 if are_scores else (no + 1) / 2)
    return task


def _default_loss(last: Activation, are_classes: bool) -> str:
    if last.name == "sigmoid":
        return "binary_cross_entropy"
    if last.name == "softmax" or (are_classes and last.name == "linear"):
        return "cross_entropy"
    return "mse"


def _refuse_unsuited(loss: str, last: Activation, width: int, y: Array | None) -> None:
    if loss == "cross_entropy" and width == 1:
        raise ArgumentError(
            "cross_entropy needs one output for each class, but this model has a single output. "
            "Use binary_cross_entropy, or give the last layer one unit for each class."
        )
    if loss in _SUITS and last.name not in _SUITS[loss]:
        others = [name for name, activations in _SUITS.items() if last.name in activations] or ["mse"]
        raise ArgumentError(
            f"{loss} does not suit a model that ends in {last.name}, which has already squashed its scores. "
            f"End the model with {' or '.join(_SUITS[loss][:2])}, or use the loss {others[0]}."
        )
    if loss and loss not in _SUITS and y is not None:
        # Noise may carry a target a little way out of reach.
        for target in y.min(), y.max():
            if not last.low - 0.5 <= target <= last.high + 0.5:
                raise LabelError(
                    f"y holds {target:g}, but the model ends in {last.name}, whose outputs stay between "
                    f"{last.low:g} and {last.high:g}. Rescale y, or end the model with no activation."
                )


def _lined_up(task: Task, y: Array, outputs: Tensor) -> Array:
    """`y` flat or as a column: whichever a user's loss pairs with the outputs row by row."""
    other = _without_column(y) if y.ndim > 1 else y[:, None]

    def chosen_on(rows: int) -> Array:
        def crosses(targets: Array) -> bool:
            return _crosses(task.loss(outputs[:rows], targets.take(range(rows), 0, mode="wrap")), rows)

        return other if crosses(y) and not crosses(other) else y

    try:
        return chosen_on(min(len(outputs), 7))  # few, since a square of all pairs could be vast
    except (ValueError, IndexError):  # it may use other arrays that are as long as the batch
        return chosen_on(len(outputs))


def _crosses(loss: Node, rows: int) -> bool:
    """Whether a column met a flat list, which NumPy's broadcasting turns into a square of all pairs."""
    return any(
        {(rows,), (rows, 1)} <= set(map(np.shape, node.operands))
        for node in ordered(loss)
        if node.operation is not None and node.operation.kind is Kind.POINTWISE
    )


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def _has_one_per_output(y: Array, outputs: Tensor) -> bool:
    return y.size // len(y) == outputs.size // len(outputs)


def _width(outputs: Tensor) -> int:
    return outputs.shape[-1] if outputs.ndim > 1 else 1


def _with_column(outputs: Any) -> Any:
    return outputs if outputs.ndim > 1 else outputs.reshape(-1, 1)


def _without_column(array: Array) -> Array:
    return array[..., 0] if array.ndim > 1 and array.shape[-1] == 1 else array
