"""Notes what each node is to a module, at the moment that the module is given it."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from ..engine import Node, ordered
from ..engine.node import next_serial
from ..errors import UnsupportedError
from .parts import NOT_PARTS, is_own_leaf, own_parts, parts

running: ContextVar[tuple[Any, ...] | None] = ContextVar("running", default=None)
"""The inputs of the user's `forward` that is running, if one is."""

_being_made: ContextVar[tuple[Any, ...]] = ContextVar("being_made", default=())


def declaring_parameters(init: Callable[..., None]) -> Any:
    """Wrap a constructor: the leaves that it leaves behind are parameters, `0.1 * Tensor(array)` included."""

    @wraps(init)
    def construct(module: Any, *arguments: Any, **options: Any) -> None:
        since, token = next_serial(), _being_made.set((*_being_made.get(), module))
        try:
            init(module, *arguments, **options)
        finally:
            _being_made.reset(token)
        nodes = [part for part in own_parts(module) if isinstance(part, Node)]
        held = {id(part) for part in parts(module)} if any(node.operation for node in nodes) else set()
        for node in nodes:
            # Only if no gradient is lost: nobody else has the nodes that it was computed from.
            if node.operation and all(x.serial > since and id(x) not in held for x in ordered(node)[:-1]):
                is_wanted = node.requires_grad
                node.begin_as_leaf(node.current())
                node.requires_grad = is_wanted
            if node.operation is None and node.requires_grad:
                node.declare_parameter()
        if module._is_frozen:
            module.trainable = False

    return construct


def note_assignment(module: Any, name: str, content: Any) -> None:
    """`module.name = content` is about to happen."""
    kept, inputs = getattr(module, "__dict__", {}), running.get()
    held = kept.get(name)
    if content is held:
        return
    is_input = inputs is not None and isinstance(content, (Node, list, tuple)) and _is_among(content, inputs)
    if is_input or (content is not module and _is_among(content, _being_made.get())):  # its parent
        kept[NOT_PARTS] = kept.get(NOT_PARTS, frozenset()) | {name}
    elif name in kept.get(NOT_PARTS, ()):
        kept[NOT_PARTS] -= {name}
    elif isinstance(content, Node) and is_own_leaf(held):
        _take_place(held, content, name, is_in_forward=inputs is not None)


def _take_place(held: Any, content: Node, name: str, is_in_forward: bool) -> None:
    """New numbers for a parameter are a parameter. In `forward` they are state: saved, but not trained."""
    operation = content.operation
    if content.is_detached or (operation and not held.requires_grad and not content.requires_grad):
        if operation:
            content.begin_as_leaf(content.current())
        content.requires_grad = held.requires_grad and not is_in_forward
        content.is_parameter = held.is_parameter and not is_in_forward
    elif operation and held.is_parameter and not is_in_forward:
        leaves = [node for node in ordered(content) if node.operation is None]
        if len(leaves) == 1 and leaves[0] is held:
            raise UnsupportedError(
                f"This would put the result of {operation.name} in the place of the parameter {name!r}, "
                "which would then be neither trained nor saved. Assign to its data, as in "
                f"model.{name}.data = ..., or work under `with mp.no_grad():`."
            )


def _is_among(thing: Any, things: tuple[Any, ...]) -> bool:
    return any(thing is each for each in things)
