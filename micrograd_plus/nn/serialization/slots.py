"""Gives each of a model's parameters its name in a file, and moves the numbers out and in."""

from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value
from ...engine.support.convert import Array
from ..about import Described, in_a_row
from ..parts import is_own_leaf, joined, named_parts


def slots_of(model: Described) -> dict[str, Any]:
    """Every leaf by its name: a Tensor, or an array of Values laid out as in Dense."""
    slots: dict[str, Any] = {}
    placed: set[int] = set()

    def place(name: str, nodes: Any) -> None:
        slot = _as_slot(nodes)
        members = {id(member) for member in _members(slot) if isinstance(member, Node)}
        if not members or not placed.issuperset(members):
            slots[name] = slot
            placed.update(members)

    parameters, held = list(model.parameters()), named_parts(model)
    rows: set[int] = set()  # the neurons that their layer has placed
    for path, part in held.items():
        if isinstance(part, Described) and id(part) not in rows and _names_its_slots(part):
            own = part._slots()
            for key, nodes in own.items():
                place(joined(path, key), nodes)
            rows.update(map(id, getattr(part, "neurons", ()) if own else ()))
    # Constants, and what a model's own parameters() leaves out, are still needed to run it.
    for path, part in held.items():
        if is_own_leaf(part):
            place(path, part)
    for position, parameter in enumerate(parameters):
        if isinstance(parameter, Node):
            place(f"parameters.{position}", parameter)
    return slots


def _names_its_slots(module: Described) -> bool:
    """A user's kind of neuron may keep anything in `w`, so its leaves go by their paths."""
    said = module._about()
    return not (module._is_users and said.takes_one_example and not hasattr(module, "neurons"))


def _as_slot(nodes: Any) -> Any:
    return nodes if isinstance(nodes, Tensor) else np.array(nodes, dtype=object)


def _members(slot: Any) -> list[Any]:
    return [slot] if isinstance(slot, Tensor) else list(slot.flat)


def numbers_in(slot: Any) -> Array:
    if isinstance(slot, Tensor):
        return np.asarray(slot.current())
    numbers = [each.data if isinstance(each, Value) else each for each in slot.flat]
    return np.array(numbers, float).reshape(slot.shape)


def new_data(slots: dict[str, Any], arrays: dict[str, Array]) -> dict[Any, Any]:
    """What each parameter's data is to be. A ValueError says why the arrays do not fit."""
    data: dict[Any, Any] = {}
    for key in sorted(slots.keys() | arrays.keys()):
        found, needed = (held[key].shape if key in held else "nothing" for held in (arrays, slots))
        if found != needed:
            raise ValueError(f"for {key!r} it has {found}, and the model {needed}")
        if isinstance(slot := slots[key], Tensor):
            data[slot] = arrays[key]
            continue
        for weight, number in zip(slot.flat, arrays[key].ravel().tolist()):
            held = data.setdefault(weight, number) if isinstance(weight, Value) else weight
            if held is not number and held != number:
                raise ValueError(f"the model ties or fixes weights in {key!r} that differ in the file")
    return data


def shares_weights(model: Described) -> bool:
    slots = [
        slot for layer in in_a_row(model) if isinstance(layer, Described) for slot in layer._slots().values()
    ]
    held = [id(each) for slot in slots for each in _members(_as_slot(slot)) if isinstance(each, Node)]
    return len(set(held)) < len(held)
