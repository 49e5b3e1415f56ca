"""Whether a model is training or predicting, which matters to Dropout."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import Any

from ..engine.support.host import SWITCHES
from ..engine.support.mode import Mode, recording, switched

training_mode: ContextVar[bool] = ContextVar("training", default=True)
SWITCHES.append(training_mode)


def is_training() -> bool:
    """False inside `predict`, `classify`, `evaluate` and `with predicting():`, and True elsewhere."""
    return training_mode.get()


class predicting(Mode):
    """Turn dropout off inside a `with` block. Graphs are still recorded."""

    def _set(self) -> list[Token[Any]]:
        return [training_mode.set(False)]


@contextmanager
def training() -> Iterator[None]:
    """Turn dropout and recording on, whatever block the caller is in."""
    with switched(training_mode, True), switched(recording, True):
        yield
