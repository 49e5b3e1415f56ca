"""Switches that change what operations record. Each thread has its own."""

import gc
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

next_serial = itertools.count().__next__

recording: ContextVar[bool] = ContextVar("recording", default=True)

editing: ContextVar[bool] = ContextVar("editing", default=False)
"""True inside the user's own `no_grad()`, where `p -= step` edits the leaf `p`."""

no_grad_since: ContextVar[int] = ContextVar("no_grad_since", default=0)
"""The serial number at which that block began."""

differentiating: ContextVar[bool] = ContextVar("differentiating", default=False)
"""True inside a function given to `grad` or its kin, where a derivative must itself be a graph."""


@contextmanager
def switched(switch: ContextVar[T], setting: T) -> Iterator[None]:
    token = switch.set(setting)
    try:
        yield
    finally:
        switch.reset(token)


@contextmanager
def no_grad() -> Iterator[None]:
    """Compute without recording: results have no graph behind them, and `p -= step` edits a leaf."""
    with switched(recording, False), switched(editing, True), switched(no_grad_since, next_serial()):
        yield


@contextmanager
def garbage_left() -> Iterator[None]:
    """Pause the collector while we make a great many objects: graphs have no cycles for it to find."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
