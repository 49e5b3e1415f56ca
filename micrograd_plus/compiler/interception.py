"""Lets the tracer hear of what Python reads from a Value, whose own code knows nothing of tracing."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from ..engine import Value
from ..engine.support.convert import holds_nodes
from ..engine.support.mode import note_read, tracer

_PLAIN = {name: vars(Value)[name] for name in ("__init__", "data", "grad", "backward")}
_one_recording_at_a_time = RLock()


def _init(value: Value, data: Any, *arguments: Any, **options: Any) -> None:
    listener = tracer.get()
    is_wrapping = listener and holds_nodes(data)
    _PLAIN["__init__"](value, 0.0 if is_wrapping else data, *arguments, **options)
    if listener and is_wrapping:
        listener.wrap(value, data)


def _data(value: Value) -> Any:
    listener = tracer.get()
    return listener.read(value, ".data") if listener else value._data


def _grad(value: Value) -> Any:
    note_read(value, ".grad")
    return _PLAIN["grad"].fget(value)


def _backward(value: Value) -> None:
    note_read(value, ".backward()")
    _PLAIN["backward"](value)


_HEARD = {
    "__init__": _init,
    "data": _PLAIN["data"].getter(_data),
    "grad": _PLAIN["grad"].getter(_grad),
    "backward": _backward,
}


@contextmanager
def intercepted() -> Iterator[None]:
    """Other threads have no tracer, so to them a Value behaves as ever."""
    with _one_recording_at_a_time:
        before = {name: vars(Value)[name] for name in _HEARD}
        try:
            for name, member in _HEARD.items():
                setattr(Value, name, member)
            yield
        finally:
            for name, member in before.items():
                setattr(Value, name, member)
