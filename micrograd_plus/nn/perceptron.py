"""The perceptron: the oldest neuron, which learns by a rule of its own and needs no gradient."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..datasets.sampling import generator
from ..engine.support.convert import as_flag, as_number, whole_number
from ..errors import ArgumentError, LabelError, ShapeError
from ..optim.optimizer import setting
from ..optim.vector import Vector
from ..watching.calls import Description
from .about import About
from .activations import ACTIVATIONS
from .scalar import ScalarModule, as_example, parameter, weigh
from .training.data import as_pairs, columns_after, finite
from .training.history import Callback, History, asks_to_stop, attach, checked_callback, progress_bar
from .training.snapshots import Recorder, Snapshot
from .training.task import Task


class Perceptron(ScalarModule):
    """Gives 1 when w · x reaches the threshold, and 0 otherwise.

    Give it a number of inputs, for weights of 0, or its weights: `Perceptron([3, 2], threshold=4)`.
    """

    _NOT_STATE = ("w", "threshold")

    def __init__(self, nin: int | Iterable[float], threshold: float = 0.0) -> None:
        weights = nin if isinstance(nin, Iterable) else [0.0] * whole_number(nin, "A Perceptron's nin")
        self.w = list(map(parameter, weights))
        if not self.w:
            raise ShapeError("A Perceptron needs one weight for each input, but got none.")
        self.threshold = parameter(threshold)

    def forward(self, x: Any) -> Any:
        return (weigh(self.w, as_example(x)) - self.threshold).step()

    def _about(self) -> About:
        return About(len(self.w), 1, ACTIVATIONS["step"], takes_one_example=True)

    def _settings(self) -> dict[str, Any]:
        return {"inputs": len(self.w)}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> "Perceptron":
        return cls(settings["inputs"])

    def _slots(self) -> dict[str, Any]:
        return {"weight": self.w, "threshold": self.threshold}

    def _describe(self) -> Description:
        return Description("neuron", type(self).__name__, "step")

    def learn(self, x: Any, target: float, lr: float = 1.0) -> bool:
        """Apply the learning rule to one example, and say whether the perceptron had it wrong.

        If it should have fired, the weights move towards the input and the threshold falls; if it should not
        have, the reverse.
        """
        target, x = as_number(target, "The target"), as_example(x)
        if target not in (-1, 0, 1):
            raise LabelError(f"A perceptron's labels are 0 and 1 (or −1 and 1), but got {target:g}.")
        error = max(target, 0) - self(x).data
        nudge = setting(lr, "The learning rate") * error
        for weight, number in zip(self.w, finite(np.array(x.numbers), float, "The example")):
            weight.data += nudge * number * weight.requires_grad
        self.threshold.data -= nudge * self.threshold.requires_grad
        return bool(error)

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        *,
        lr: float = 1.0,
        epochs: int = 100,
        seed: int | None = None,
        progress: bool | None = None,
        callback: Callback | None = None,
        record: bool = False,
        **descent: Any,
    ) -> History:
        """Apply the rule to each example, in order or shuffled by `seed`, until an epoch has no mistake.

        The history's loss is the share of mistakes in each epoch.
        """
        if descent:
            raise ArgumentError(
                f"A Perceptron's fit takes no {' or '.join(descent)}: its step has no slope for gradient "
                "descent to follow, so it learns by its own rule. For descent, use "
                "Neuron(nin, activation='sigmoid')."
            )
        earlier = self.fitted_task or Task("yes_or_no")
        columns = columns_after(earlier.columns, X)
        X, y = as_pairs(X, y, earlier.columns)
        no = earlier.no if y.min() == 1 else -1 if y.min() == -1 else 0
        if y.size != len(X) or not np.isin(y, (no, 1)).all():
            raise LabelError("A perceptron needs one label for each example: 0 or 1, or else −1 or 1.")
        examples = list(zip(finite(X, float, "X").tolist(), y.ravel().tolist()))
        rng = None if seed is None else generator(seed)
        history, vector, callback = History(), Vector(self.parameters()), checked_callback(callback)
        epochs, lr = whole_number(epochs, "epochs"), setting(lr, "The learning rate")
        self.fitted_task = Task("yes_or_no", "mse", no, 0.5, len(self.w), columns)
        recorder = history.recorder = Recorder(self, (X, y)) if as_flag(record, "record") else None
        if recorder:
            recorder.task, recorder.input_names = self.fitted_task, columns or ()
            recorder.steps_an_epoch = len(X)
        try:
            with progress_bar(history, epochs, progress) as show:
                while len(history.loss) < epochs and history.loss[-1:] != [0]:
                    mistakes = 0
                    order = range(len(X)) if rng is None else rng.permutation(len(X))
                    for step, row in enumerate(order, len(history.loss) * len(X)):
                        if recorder and step >= recorder.due:
                            recorder.keep(Snapshot(step, vector.read()))
                        mistakes += self.learn(*examples[row], lr)
                    history.loss.append(mistakes / len(X))
                    show(len(history.loss) / epochs)
                    if callback and asks_to_stop(callback, history):
                        break
        except BaseException as error:
            attach(history, error)
            raise
        finally:
            if recorder:
                recorder.end(len(history.loss) * len(X), vector.read())
        return history

    def __repr__(self) -> str:
        return f"Perceptron([{', '.join(f'{w:g}' for w in self.w)}], threshold={self.threshold:g})"
