"""The one way in which the tracer hears from the engine: it wraps some of its functions while it runs.

The engine has no hook for this. Only the thread that traces gets the replacements.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import compress, repeat
from typing import Any

from .allowed import PACKAGE


class _Local(threading.local):
    tracer: Any = None


local = _Local()
_one_trace_at_a_time = threading.RLock()
_members: list[tuple[type, str, Any, Any]] = []  # the class, the name, its own member, and the wrapper
_functions: dict[str, list[tuple[Any, Any, bool]]] = {}  # by name


def _wrapper(plain: Any, replacement: Callable[..., Any]) -> Any:
    def wrapper(*arguments: Any, **options: Any) -> Any:
        if local.tracer is None:
            return plain(*arguments, **options)
        return replacement(plain, *arguments, **options)

    return wrapper


def intercept_method(kind: type, name: str, replacement: Any, setter: Any = None) -> None:
    """`replacement` gets the plain method, and then its arguments. For a property it may be None."""
    plain = getattr(kind, name)
    if isinstance(plain, property):
        wrapper = plain.setter(_wrapper(plain.fset, setter))
        wrapper = wrapper.getter(_wrapper(plain.fget, replacement)) if replacement else wrapper
    else:
        wrapper = _wrapper(plain, replacement)
    _members.append((kind, name, vars(kind).get(name), wrapper))


def intercept_function(plain: Any, replacement: Any, at_home: bool = True) -> None:
    """The same for a function, in each module that has imported it."""
    _functions.setdefault(plain.__name__, []).append((plain, _wrapper(plain, replacement), at_home))


@contextmanager
def heard_by(tracer: Any) -> Iterator[None]:
    """With None, the engine is itself again for a moment."""
    before, local.tracer = local.tracer, tracer
    try:
        yield
    finally:
        local.tracer = before


@contextmanager
def intercepted(tracer: Any, scopes: list[dict[str, Any]]) -> Iterator[None]:
    """`scopes` are the globals of the user's own functions."""
    with _one_trace_at_a_time, heard_by(tracer), ExitStack() as undo:
        for kind, name, own, wrapper in _members:
            undo.callback(partial(delattr, kind, name) if own is None else partial(setattr, kind, name, own))
            setattr(kind, name, wrapper)
        modules = sys.modules.copy()
        ours = compress(modules.values(), map(str.startswith, modules, repeat(PACKAGE)))
        for scope in [*map(vars, ours), *scopes]:
            for name in _functions.keys() & scope.keys():
                for plain, wrapper, at_home in _functions[name]:
                    if scope[name] is plain and (at_home or scope is not plain.__globals__):
                        undo.callback(scope.__setitem__, name, plain)
                        scope[name] = wrapper
        yield
