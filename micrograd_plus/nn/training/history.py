"""The record of a training run, and the progress bar that shows it as it grows."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...engine import Node
from ...engine.support.convert import as_number
from ...errors import ArgumentError, DataTypeError, ShapeError
from ...files import StrPath
from ..modes import predicting
from .data import as_numbers, as_pairs, columns_of
from .snapshots import LoopRecorder, Recorder

Callback = Callable[["History"], Any]


class History:
    """How a run went. `fit` returns one with an entry for each epoch, which leaves out any l1 or l2 penalty.

    For a loop of your own, make one from the model and its data, and call `record` at each step:

    >>> from micrograd_plus import nn
    >>> model = nn.Neuron(1, activation="linear")
    >>> history = nn.History(model, X=[0.0], y=[3.0])
    >>> loss = (model([0.0]) - 3.0) ** 2
    >>> loss.backward()
    >>> history.record(loss)
    >>> history
    <History of 1 step: loss 9>
    """

    def __init__(self, model: Any = None, X: Any = None, y: Any = None) -> None:
        self.loss: list[float] = []  # from `fit`, the mean over the epoch's batches, as they were met
        self.val_loss: list[float] = []  # empty without validation data
        self.val_accuracy: list[float] = []  # likewise, and empty unless there are classes
        self.val_entries: list[int] = []  # in your own loop, the index in `loss` of each validation loss
        self.recorder: Recorder | None = None
        if model is not None:
            self.recorder = LoopRecorder(model, _examples(X, y))
            self.recorder.input_names = columns_of(X) or ()

    def record(self, loss: Any, val_loss: Any = None) -> None:
        """Note one step of your own loop. Call it after `loss.backward()`, and best before the update."""
        recorder = self.recorder
        if type(recorder) is not LoopRecorder:
            raise ArgumentError("To record a loop of your own, start with history = nn.History(model, X, y).")
        number, step = _number(loss, "The loss"), len(self.loss)
        held_out = None if val_loss is None else _number(val_loss, "val_loss")
        recorder.record(step, loss, number)
        self.loss.append(number)
        if held_out is not None:
            self.val_loss.append(held_out)
            self.val_entries.append(step)

    def save(self, path: StrPath) -> Path:
        """Write the run as a page (.html) or an animation (.gif)."""
        from ...monitoring import save

        return save(self, path)

    def findings(self) -> list[Any]:
        """What went wrong in a recorded run. Each has a `.kind`, `.title`, `.evidence` and `.cure`."""
        from ...monitoring import Run, diagnose

        return diagnose(Run(self))

    @property
    def best_epoch(self) -> int | None:
        """The index of the lowest validation loss."""
        return self.val_loss.index(min(self.val_loss)) if self.val_loss else None

    def plot(self, ax: Any = None) -> Any:
        """Draw the loss curves, and return the axes."""
        from ...plots import loss_curves

        return loss_curves(self, ax)

    @property
    def unit(self) -> str:
        """What one entry of `loss` stands for."""
        return "step" if type(self.recorder) is LoopRecorder else "epoch"

    def latest(self) -> str:
        return ", ".join(f"{name} {values[-1]:.4g}" for name, values in self._lists().items() if values)

    def _lists(self) -> dict[str, list[float]]:
        return {name: getattr(self, name) for name in ("loss", "val_loss", "val_accuracy")}

    def __eq__(self, other: object) -> bool:
        return self._lists() == other._lists() if isinstance(other, History) else NotImplemented

    def __repr__(self) -> str:
        count = len(self.loss)
        return f"<History of {count} {self.unit}{'s' * (count != 1)}{': ' * bool(count)}{self.latest()}>"

    def _repr_html_(self) -> str | None:
        if self.recorder is None or not self.recorder.snapshots():
            return None
        from ...monitoring import embed

        return embed(self)


def _examples(X: Any, y: Any) -> tuple[Any, Any] | None:
    if X is None:
        return None
    try:
        return (as_numbers(X, "X"), None) if y is None else as_pairs(X, y)
    except DataTypeError as error:
        raise DataTypeError(
            f"{error} If the examples are not rows of numbers, leave them out: nn.History(model)."
        ) from None


def _number(loss: Any, what: str) -> float:
    number = loss.current() if isinstance(loss, Node) else loss
    if type(number) is float:
        return number
    if np.size(number) != 1:
        raise ShapeError(f"{what} must be one number, but has shape {np.shape(number)}. Record its mean.")
    return as_number(np.ravel(number)[0] if np.ndim(number) else number, what)


def checked_callback(callback: Any) -> Callback | None:
    if callback is not None and not callable(callback):
        raise DataTypeError(f"callback must be a function that takes the History, but got {callback!r}.")
    return callback  # type: ignore[no-any-return]


def asks_to_stop(callback: Callback, history: History) -> bool:
    """Only True stops, so that a callback may end in a call that returns something, as `save` does."""
    with predicting():  # or a look at the model would use up dropout's random numbers
        answer = callback(history)
    return isinstance(answer, (bool, np.bool_)) and bool(answer)


def attach(history: History, error: BaseException) -> None:
    """Keep a run that `error` cuts short within its user's reach."""
    error.history = history  # type: ignore[attr-defined]
    if history.recorder is not None:
        error.add_note(
            "The run so far is this error's .history. At a prompt or in a notebook: "
            'import sys; sys.last_value.history.save("run.html")'
        )


@contextmanager
def progress_bar(history: History, epochs: int, wanted: bool | None) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the share done. By default the bar shows only on a terminal."""
    if not (sys.stderr is not None and sys.stderr.isatty() if wanted is None else wanted):
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = [
        TextColumn("epoch {task.fields[epoch]}"),
        BarColumn(bar_width=20),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.description}"),
    ]
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        line = bar.add_task("", total=1, epoch=f"0/{epochs}")
        yield lambda done: bar.update(
            line, completed=done, epoch=f"{len(history.loss)}/{epochs}", description=history.latest()
        )
