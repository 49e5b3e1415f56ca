"""Recognises the nodes of other engines, such as the Value class that a learner wrote."""

from types import CodeType, FrameType
from typing import Any

from ..engine.node import Node, next_serial

_LINKS = ("_prev", "_children")

# They have no serial numbers, so `watch` gives them some, by id. An id is used again after its object has
# gone, so each entry also holds the node's data, which no later node can have.
births: dict[int, tuple[int, Any]] = {}
constructors: dict[int, CodeType] = {}  # the `__init__` of each such class that `watch` has met, by id
born_kinds: set[type] = set()


def is_foreign(thing: Any) -> bool:
    """Whether it has `.data`, `.grad`, and `_prev` or `_children`, and is none of ours."""
    kind = type(thing)
    if kind in born_kinds:
        return True
    if issubclass(kind, (Node, type)):
        return False
    try:  # not hasattr(thing, ...), which would wake a lazy proxy
        own = object.__getattribute__(thing, "__dict__")
    except AttributeError:
        own = ()
    return (
        ("grad" in own or hasattr(kind, "grad"))
        and ("data" in own or hasattr(kind, "data"))
        and ("_prev" in own or "_children" in own or hasattr(kind, "_prev") or hasattr(kind, "_children"))
    )


def children_of(node: Any) -> Any:
    return getattr(node, "_prev", None) or getattr(node, "_children", None) or ()


def is_constructor(code: CodeType) -> bool:
    names = code.co_names
    is_init = code.co_name == "__init__" and code.co_argcount > 0
    return is_init and "data" in names and any(name in names for name in _LINKS)


def note_birth(constructor: FrameType) -> None:
    node = constructor.f_locals.get(constructor.f_code.co_varnames[0])
    if type(node) not in born_kinds:
        if not is_foreign(node):
            return
        born_kinds.add(type(node))
    births[id(node)] = next_serial(), getattr(node, "data", None)


def serial_at_birth(node: Any) -> int | None:
    serial, data = births.get(id(node), (None, None))
    return serial if serial and data is getattr(node, "data", None) else None
