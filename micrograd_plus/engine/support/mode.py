"""Switches that change what operations record. Each thread has its own."""

import gc
import itertools
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar, Token
from functools import wraps
from inspect import iscoroutinefunction, isgeneratorfunction
from typing import Any, TypeVar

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


class Mode:
    """Sets some switches inside a `with` block or, as a decorator, whenever a function's own code runs."""

    def __init__(self) -> None:
        self._tokens: list[list[Token[Any]]] = []

    def _set(self) -> list[Token[Any]]:
        raise NotImplementedError

    def __enter__(self) -> None:
        self._tokens.append(self._set())

    def __exit__(self, *_: object) -> None:
        for token in self._tokens.pop():
            token.var.reset(token)

    def __call__(self, function: Callable[..., Any]) -> Any:
        mode = type(self)

        def called(*arguments: Any, **options: Any) -> Any:
            with mode():
                return function(*arguments, **options)

        def resumed(*arguments: Any, **options: Any) -> Any:  # the caller's code runs between the items
            with closing(function(*arguments, **options)) as generator:
                sent = None
                while True:
                    try:
                        with mode():
                            item = generator.send(sent)
                    except StopIteration as end:
                        return end.value
                    sent = yield item

        async def awaited(*arguments: Any, **options: Any) -> Any:
            with mode():
                return await function(*arguments, **options)

        if isgeneratorfunction(function):
            return wraps(function)(resumed)
        return wraps(function)(awaited if iscoroutinefunction(function) else called)


class no_grad(Mode):
    """Compute without recording: results have no graph behind them, and `p -= step` edits a leaf."""

    def _set(self) -> list[Token[Any]]:
        return [recording.set(False), editing.set(True), no_grad_since.set(next_serial())]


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
