"""Notes what each node is to a module, at the moment that the module is given it."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from ..engine import Node, ordered
from ..engine.node import next_serial
from ..engine.support.names import describe
from ..errors import UnsupportedError
from .parts import ROLES, is_own_leaf, own_parts, parts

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
        for name, content in list(vars(module).items()):
            if name != ROLES and any(node.is_parameter for node in _nodes_inside(content)):
                vars(module)[ROLES] = vars(module).get(ROLES, {}) | {name: "weights"}
        if module._is_frozen:
            module.trainable = False

    return construct


def note_assignment(module: Any, name: str, content: Any) -> None:
    """`module.name = content` is about to happen."""
    kept, inputs = vars(module), running.get()
    if content is kept.get(name):  # as after `self.losses += [loss]`
        return
    old, new, role = _nodes_in(kept.get(name)), _nodes_in(content), kept.get(ROLES, {}).get(name)
    if content is not module and _is_among(content, _being_made.get()):
        role = "parent"
    elif inputs is not None and new and _is_among(content, inputs):
        role = "input"
    elif not new or any(map(is_own_leaf, new)):
        role = role if role == "weights" else None
        if module._is_frozen:  # it makes its weights later than it was frozen
            for leaf in filter(is_own_leaf, new):
                if leaf.requires_grad and not leaf.is_parameter:
                    leaf.is_parameter, leaf.requires_grad = True, False
    elif role in (None, "weights") and any(map(is_own_leaf, old)):  # results take the place of leaves
        if inputs is not None or not any(leaf.is_parameter for leaf in old):
            role = "state"
        else:
            for leaf, successor in zip(old, new):
                if successor.is_detached:
                    successor.requires_grad, successor.is_parameter = leaf.requires_grad, True
    if role or ROLES in kept:
        kept[ROLES] = kept.get(ROLES, {}) | {name: role}


def adopt_updates(modules: Iterable[Any]) -> None:
    """After `weights[k] = weights[k] - step` under no_grad(), that result is the parameter."""
    for module in modules:
        for name, role in vars(module).get(ROLES, {}).items():
            for node in _nodes_inside(vars(module).get(name)) if role == "weights" else ():
                if node.is_update and node.is_detached:
                    node.declare_parameter()
                    node.requires_grad = not module._is_frozen


def refuse_replaced(results: list[Node], parameters: list[Any]) -> None:
    """A result that was computed from one parameter alone, which is now gone, has taken its place."""
    for result in results:
        node: Any = result
        while len(sources := [source for source in node.inputs if source is not None]) == 1:
            node = sources[0]
        if node.is_parameter and not _is_among(node, parameters):
            raise UnsupportedError(
                f"{describe(result)} was a parameter, but is now a result computed from it, which would be "
                "neither trained nor saved. To change a parameter p, assign to p.data, or use an in-place "
                "operator under `with mp.no_grad():`."
            )


def _nodes_inside(content: Any) -> list[Any]:
    """Those in a list or a dict, or in the lists and dicts inside it."""
    found = parts(content, lambda x: type(x) in (list, dict)) if type(content) in (list, dict) else ()
    return [part for part in found if isinstance(part, Node)]


def _nodes_in(content: Any) -> Any:
    if isinstance(content, Node):
        return [content]
    is_list = isinstance(content, (list, tuple)) and content and isinstance(content[0], Node)
    return [entry for entry in content if isinstance(entry, Node)] if is_list else []


def _is_among(thing: Any, things: Iterable[Any]) -> bool:
    return any(thing is each for each in things)
