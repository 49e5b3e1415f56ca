"""Switches that change what operations record. Each thread has its own."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from ...rules.checks import QUIET

T = TypeVar("T")

recording: ContextVar[bool] = ContextVar("recording", default=True)

editing: ContextVar[bool] = ContextVar("editing", default=False)
"""True inside the user's own `no_grad()`, where `p -= step` edits the leaf `p`."""

differentiating: ContextVar[bool] = ContextVar("differentiating", default=False)
"""True inside a function given to `grad` or its kin, where a derivative must itself be a graph."""


class Tracer(Protocol):
    """Hears of everything that Python learns about a node, none of which the graph would show."""

    def read(self, node: Any, how: str) -> Any:
        """Return what `.data` or `.item()` should give, or refuse `.grad` and `.backward()`."""

    def wrap(self, leaf: Any, data: Any) -> None:
        """Fill in `leaf`, which is being made from something that `read` returned or from an argument."""

    def operands(self, operation: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """Return the arguments that an operation on arrays should record."""

    def compare(self, operation: Any, left: Any, right: Any) -> Any:
        """Return what a comparison with a node should give."""

    def branch(self, node: Any) -> bool:
        """Return `bool(node)`."""

    def stands_in(self, thing: Any) -> bool:
        """Whether `thing` would be plain numbers in an ordinary call."""

    def failed(self, error: Exception) -> None:
        """An operation is about to raise `error`, which the function may catch."""


tracer: ContextVar[Tracer | None] = ContextVar("tracer", default=None)
"""Set while the compiler records a function that it means to replay on other numbers."""


def note_read(node: Any, how: str) -> None:
    if listener := tracer.get():
        listener.read(node, how)


def checked(check: Callable[..., T], *arguments: Any) -> T:
    """Compute an operation the slow way, which says what went wrong. A tracer hears of that too."""
    try:
        return check(*arguments)
    except Exception as error:
        if listener := tracer.get():
            listener.failed(error)
        raise


def quietly(sweep: Callable[..., T], *arguments: Any) -> T:
    """Run a sweep with NumPy's checks off. A tracer still hears of what the rules learn."""
    context = QUIET.copy()
    if listener := tracer.get():
        context.run(tracer.set, listener)
    return context.run(sweep, *arguments)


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
    with switched(recording, False), switched(editing, True):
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
