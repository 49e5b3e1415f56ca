"""A run's losses against its steps."""

from typing import NamedTuple

import numpy as np

from ..engine.support.convert import Array
from ..nn import History


class Curve(NamedTuple):
    steps: Array
    values: Array

    def bins(self, most: int) -> list[tuple[float, float, float, float]]:
        """The middle step and the mean, least and greatest value of each of at most `most` stretches."""
        count = min(most, len(self.steps))
        stretches = zip(*(np.array_split(each, count) for each in self)) if count else ()
        with np.errstate(all="ignore"):
            return [(steps.mean(), values.mean(), values.min(), values.max()) for steps, values in stretches]

    def smoothed(self, most: int) -> "Curve":
        return Curve(*np.reshape(self.bins(most), (-1, 4)).T[:2])


def curves(history: History, steps_an_epoch: int) -> tuple[Curve, Curve]:
    """Training and validation. An epoch's mean stands at its middle, and its validation loss at its end."""
    training = np.arange(len(history.loss)) * steps_an_epoch + (steps_an_epoch - 1) / 2
    held_out = history.val_entries or np.arange(1, len(history.val_loss) + 1) * steps_an_epoch
    return Curve(training, np.array(history.loss)), Curve(np.array(held_out), np.array(history.val_loss))
