"""Notes what each node is to a module, at the moment that the module is given it."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from ..engine import Node, ordered
from ..engine.node import next_serial
from ..engine.support.names import describe
from ..errors import UnsupportedError
from .parts import ROLES, has_parameters, is_own_leaf, named_parts, own_parts, parts

running: ContextVar[tuple[Any, ...] | None] = ContextVar("running", default=None)
"""The inputs of the user's `forward` that is running, if one is."""

_PLACES = "__places__"  # among the roles: the paths at which its constructor left parameters in containers
_being_made: ContextVar[tuple[Any, ...]] = ContextVar("being_made", default=())


def declaring_parameters(init: Callable[..., None]) -> Any:
    """Wrap a constructor: the leaves that it leaves behind are parameters, `0.1 * Tensor(array)` included."""

    @wraps(init)
    def construct(module: Any, *arguments: Any, **options: Any) -> None:
        since, token = next_serial(), _being_made.set((*_being_made.get(), module))
        was_running = running.set(None)  # a forward pass may make a layer
        try:
            init(module, *arguments, **options)
        finally:
            running.reset(was_running)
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
        if places := {path for path, node in _in_containers(module) if node.is_parameter}:
            vars(module)[ROLES] = vars(module).get(ROLES, {}) | {_PLACES: places}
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
    elif not new or any(map(is_own_leaf, new)) or (inputs is None and _is_among(module, _being_made.get())):
        role = None
        for leaf in new:
            vars(leaf).pop("was_replaced", None)  # it may have been put back
        if module._is_frozen:  # it makes its weights later than it was frozen
            for leaf in filter(is_own_leaf, new):
                if leaf.requires_grad and not leaf.is_parameter:
                    leaf.is_parameter, leaf.requires_grad = True, False
    elif role is None and any(map(is_own_leaf, old)):  # results take the place of leaves
        if inputs is not None or not any(leaf.is_parameter for leaf in old):
            role = "state"
        else:
            for leaf, successor in zip(old, new):
                if successor.is_detached:
                    successor.requires_grad, successor.is_parameter = leaf.requires_grad, True
                    leaf.was_replaced = leaf is not successor
    if role or ROLES in kept:
        kept[ROLES] = kept.get(ROLES, {}) | {name: role}


def adopt_updates(modules: Iterable[Any]) -> None:
    """After `weights[k] = weights[k] - step` under no_grad(), that result is the parameter."""
    for module in modules:
        if places := vars(module).get(ROLES, {}).get(_PLACES):
            for path, node in _in_containers(module):
                if node.is_update and node.is_detached and path in places:
                    node.declare_parameter()
                    node.requires_grad = not module._is_frozen


def sole_source(result: Any) -> Any:
    """The node that this was computed from with only plain numbers beside it, or else the node itself."""
    while len(sources := [source for source in result.inputs if source is not None]) == 1:
        result = sources[0]
    return result


def refuse_replaced(results: list[Node], parameters: list[Any]) -> None:
    """A result that was computed from one parameter alone, which is now gone, has taken its place."""
    for result in results:
        node = sole_source(result)
        if node.is_parameter and not _is_among(node, parameters):
            raise UnsupportedError(
                f"{describe(result)} was a parameter, but is now a result computed from it, which would be "
                "neither trained nor saved. To change a parameter p, assign to p.data, or use an in-place "
                "operator under `with mp.no_grad():`."
            )


def _in_containers(module: Any) -> list[tuple[str, Any]]:
    """The nodes, by path, that can be replaced without an assignment to the module."""
    held = named_parts(module, lambda x: not (callable(x) or has_parameters(x)))
    return [(path, part) for path, part in held.items() if isinstance(part, Node) and "." in path]


def _nodes_in(content: Any) -> Any:
    if isinstance(content, Node):
        return [content]
    is_list = isinstance(content, (list, tuple)) and content and isinstance(content[0], Node)
    return [entry for entry in content if isinstance(entry, Node)] if is_list else []


def _is_among(thing: Any, things: Iterable[Any]) -> bool:
    return any(thing is each for each in things)
