"""The record of a training run, and the progress bar that shows it as it grows."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


@dataclass
class History:
    """One entry for each epoch. The losses leave out any l1 or l2 penalty, so that they can be compared."""

    loss: list[float] = field(default_factory=list)  # the mean over the epoch's batches, as they were met
    val_loss: list[float] = field(default_factory=list)  # empty without validation data
    val_accuracy: list[float] = field(default_factory=list)  # likewise, and empty unless there are classes

    @property
    def best_epoch(self) -> int | None:
        """The index of the lowest validation loss."""
        return self.val_loss.index(min(self.val_loss)) if self.val_loss else None

    def plot(self, ax: Any = None) -> Any:
        """Draw the loss curves, and return the axes."""
        from ...plots import loss_curves

        return loss_curves(self, ax)

    def latest(self) -> str:
        return ", ".join(f"{name} {values[-1]:.4g}" for name, values in vars(self).items() if values)

    def __repr__(self) -> str:
        epochs = len(self.loss)
        return f"<History of {epochs} epoch{'s' * (epochs != 1)}{': ' * bool(epochs)}{self.latest()}>"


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
