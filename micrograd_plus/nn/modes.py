"""Whether a model is training or predicting, which matters to Dropout, or is being compiled."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from ..engine.support.mode import recording, switched, tracer

training_mode: ContextVar[bool] = ContextVar("training", default=True)


def is_training() -> bool:
    """False inside `predict`, `classify`, `evaluate` and `with predicting():`, and True elsewhere."""
    return training_mode.get()


def predicting() -> AbstractContextManager[None]:
    """Turn dropout off inside a `with` block. Graphs are still recorded."""
    return switched(training_mode, False)


@contextmanager
def training() -> Iterator[None]:
    """Turn dropout and recording on, whatever block the caller is in."""
    with switched(training_mode, True), switched(recording, True):
        yield


def stands_for_plain_data(x: object) -> bool:
    """While the compiler records, arrays and numbers arrive as nodes, but must be treated as plain data."""
    if not tracer.get():
        return False
    from ..compiler import stands_in  # not at the top, so that importing nn stays quick

    return stands_in(x)
