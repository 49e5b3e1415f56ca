"""How a node answers NumPy's functions. Those in the tables record; the rest run if no gradient is lost."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from ...errors import MicrogradError, ShapeError, UnsupportedError
from ...rules import Operation, Recorder
from .convert import REAL

# tensor/numpy_functions.py fills these in, since its entries are built on Tensor.
RECORDING_UFUNCS: dict[Any, Operation] = {}
OTHER_UFUNCS: dict[Any, Callable[..., Any]] = {}  # each takes the node that NumPy asked, then the arguments
FUNCTIONS: dict[Any, Callable[..., Any]] = {}
WITHOUT_SLOPE: set[Any] = set()  # these give counts, places, steps or truths, and so run on the plain numbers

_signature = cache(inspect.signature)


def is_foreign(x: Any) -> bool:
    """Whether this is another library's number or array, which may know how to compute with a node."""
    kind: Any = type(x)
    return _is_foreign_kind(kind)


@cache
def _is_foreign_kind(kind: type) -> bool:
    if issubclass(kind, (Recorder, np.ndarray, np.generic, complex, *REAL)):
        return False
    if hasattr(kind, "__pandas_priority__"):  # a data frame is a constant
        return False
    return hasattr(kind, "__array_ufunc__") or (hasattr(kind, "__radd__") and not hasattr(kind, "__array__"))


def call_ufunc(asked: Any, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
    for argument in arguments:
        if argument is not asked and type(argument) is not np.ndarray and is_foreign(argument):
            return NotImplemented
    if method == "__call__" and not options:
        if operation := RECORDING_UFUNCS.get(ufunc) or RECORDING_UFUNCS.get(ufunc.__name__):
            record = asked.combine if len(arguments) == 2 else asked.record
            return record(operation, *arguments)
        if ufunc in OTHER_UFUNCS:
            return OTHER_UFUNCS[ufunc](asked, *arguments)
    if ufunc in WITHOUT_SLOPE or not _would_lose_gradient(arguments, options):
        return _on_plain_numbers(getattr(ufunc, method), arguments, options)
    if "out" in options:
        raise UnsupportedError(
            f"np.{ufunc.__name__} cannot write a Tensor into an array, which would drop its gradient. "
            "Write `a = a + t` in place of `a += t`, or use t.data if you want only the numbers."
        )
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    raise _cannot_record(name + (f" with {', '.join(options)}=" if options else ""))


def call_function(asked: Any, function: Any, types: Any, arguments: Any, options: dict[str, Any]) -> Any:
    if not all(issubclass(kind, (Recorder, np.ndarray)) for kind in types):
        return NotImplemented
    what = _name(function)
    if ours := FUNCTIONS.get(function):
        try:
            return ours(*arguments, **options)
        except (ValueError, IndexError):
            with misfits_named(f"np.{what}", asked):
                raise
        except TypeError:
            if _accepts(ours, arguments, options):
                raise
        what += f" with arguments other than {', '.join(_signature(ours).parameters)}"
    if (function in WITHOUT_SLOPE and "weights" not in options) or not _would_lose_gradient(
        arguments, options
    ):
        return _on_plain_numbers(function, arguments, options)
    raise _cannot_record(what)


@contextmanager
def misfits_named(name: str, node: Any) -> Iterator[None]:
    """Turn NumPy's complaint about a shape or an axis into ours."""
    try:
        yield
    except MicrogradError:
        raise
    except (ValueError, IndexError) as error:
        shape = np.shape(node.result if isinstance(node, Recorder) else node)  # type: ignore[attr-defined]
        raise ShapeError(f"{name} does not work on shape {shape}: {str(error).rstrip('.')}.") from None


def _would_lose_gradient(arguments: Any, options: dict[str, Any]) -> bool:
    def would_lose(x: Any) -> bool:
        if isinstance(x, (list, tuple)):
            return any(map(would_lose, x))
        return isinstance(x, Recorder) and x.has_gradient_to_lose()  # type: ignore[attr-defined]

    return would_lose([*arguments, *options.values()])


def _on_plain_numbers(function: Any, arguments: Any, options: dict[str, Any]) -> Any:
    def plain(x: Any) -> Any:
        if isinstance(x, (list, tuple)):
            return list(map(plain, x)) if isinstance(x, list) else tuple(map(plain, x))
        return x.data if isinstance(x, Recorder) else x  # type: ignore[attr-defined]

    return function(*map(plain, arguments), **{name: plain(x) for name, x in options.items()})


def _name(function: Any) -> str:
    return f"{function.__module__}.{function.__name__}".removeprefix("numpy.")


def _accepts(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> bool:
    try:
        _signature(function).bind(*arguments, **options)
    except TypeError:
        return False
    return True


def _cannot_record(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"np.{what} cannot be recorded, so it would drop the gradient. Build it from operations that can, "
        "add it with mp.define_operation, or pass t.data if you want only the numbers."
    )
