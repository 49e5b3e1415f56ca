"""The data that modules keep beside their parameters, such as a running mean or a list of words."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import chain, repeat
from operator import is_
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.support.convert import Array
from .about import Described
from .parts import (
    FUNCTIONS,
    ROLES,
    SEQUENCES,
    SETS,
    attributes,
    has_parameters,
    is_own_leaf,
    joined,
    keys_in_paths,
    named_parts,
    parts,
)

# How it was to be trained is of no use once loaded, and the task has its own place in a file.
_NEVER_STATE = ("is_seeded", "_is_frozen", "trainable", "fitted_task")
_PLAIN = (bool, int, float, str, np.str_)
_AS_TEXT: dict[str, Any] = {
    kind.__name__: kind for kind in (complex, Decimal, Fraction, Path, datetime, date, time)
}
_COLLECTIONS = {kind.__name__: kind for kind in (*SEQUENCES, *SETS)}
_CODE = {"code": None}  # stands for a parameter, a layer or a function, which the model has of its own

State = dict[str, dict[str, Any]]  # by an object's path, then by attribute; JSON can hold it
Arrays = dict[str, Array]


def owners(model: Any) -> dict[str, Any]:
    """The modules, and the other objects with attributes that they hold, by the path to each."""
    others = (Node, *SEQUENCES, *SETS, *FUNCTIONS, dict, MappingProxyType, np.ndarray)
    # What a function merely refers to, such as a data set, is not the model's unless it is a layer.
    held = set(map(id, parts(model, lambda holder: not isinstance(holder, FUNCTIONS))))
    return {
        path: part
        for path, part in named_parts(model).items()
        if has_parameters(part) or (id(part) in held and not isinstance(part, others))
    }


def read_state(model: Any) -> tuple[State, Arrays]:
    """Each attribute with a number or text somewhere in it, and copies of the arrays that those refer to."""
    state: State = {}
    arrays: Arrays = {}
    for path, owner in owners(model).items():
        covered = (*owner._NOT_STATE, *_NEVER_STATE) if isinstance(owner, Described) else ()
        held = {key: kept for key, kept in attributes(owner).items() if key not in covered}
        data = {
            key: _packed(kept, joined(path, key), arrays) for key, kept in held.items() if _holds_data(kept)
        }
        if getattr(owner, "_is_users", data):  # a new one may start with data where this one has none
            data |= {key: {"blank": _packed(kept, "", {})} for key, kept in held.items() if _is_blank(kept)}
        if data:
            state[path] = data
        for key, role in getattr(owner, ROLES, {}).items():
            if role == "state" and key in vars(owner):
                state.setdefault(path, {})[key] = _packed(vars(owner)[key], joined(path, key), arrays, True)
    return state, arrays


def state_changes(found: dict[str, Any], state: State, arrays: Arrays) -> list[tuple[Any, str, Any]]:
    """The (owner, attribute, content) to set for these owners to have that state. It takes from `arrays`."""
    return [
        (found[path], key, _unpacked(packed, attributes(found[path]).get(key), arrays))
        for path, kept in state.items()
        for key, packed in kept.items()
    ]


def apply(changes: list[tuple[Any, str, Any]]) -> None:
    for owner, key, content in changes:
        if key in getattr(owner, "__dict__", ()):  # where it was read from, past any property
            vars(owner)[key] = content
        else:
            object.__setattr__(owner, key, content)


def state_restorer(model: Any) -> Callable[[], None]:
    """A function to call once, which puts all but the parameters back as they are now."""
    state, arrays = read_state(model)
    constants = {path: leaf.current() for path, leaf in _constants(model).items()}

    def restore() -> None:
        apply(state_changes(owners(model), state, arrays))
        for path, leaf in _constants(model).items():
            if path in constants and np.shape(constants[path]) == np.shape(leaf.current()):
                leaf.data = constants[path]

    return restore


def _constants(model: Any) -> dict[str, Any]:
    return {path: x for path, x in named_parts(model).items() if is_own_leaf(x) and not x.requires_grad}


def _is_container(kept: Any) -> bool:
    return isinstance(kept, (*SEQUENCES, *SETS, dict)) and not callable(kept)  # an Activation is a tuple


def _is_array(kept: Any, kinds: str = "biufcmM") -> bool:
    is_like_one = isinstance(kept, (np.ndarray, np.generic)) or hasattr(type(kept), "to_numpy")
    return is_like_one and np.asarray(kept).dtype.kind in kinds


def _is_array_of_text(kept: Any) -> bool:
    """It may have numbers and gaps too, as a table of words has."""
    if not (_is_array(kept, "UOT") and np.ndim(kept) > 0):
        return False
    return all(x is None or type(x) in _PLAIN for x in np.ravel(kept).tolist())


def _is_blank(kept: Any) -> bool:
    return kept is None or (_is_container(kept) and not kept)


def _holds_data(kept: Any) -> bool:
    if _is_container(kept):
        return any(map(_holds_data, kept.values() if isinstance(kept, dict) else kept))
    is_one_item = type(kept) in (*_PLAIN, bytes, slice, range) or isinstance(kept, (Enum, *_AS_TEXT.values()))
    return is_one_item or _is_array(kept) or _is_array_of_text(kept)


def _packed(kept: Any, path: str, arrays: Arrays, with_nodes: bool = False) -> Any:
    if with_nodes and isinstance(kept, Node):
        arrays[path] = np.array(kept.current())
        return {"number" if kept.is_one_number else "tensor": path}
    if hasattr(kept, "iloc") and (_is_array(kept) or _is_array_of_text(kept)):
        axes = [_packed(np.asarray(axis), f"{path}#{at}", arrays) for at, axis in enumerate(kept.axes)]
        return {"table": _packed(np.asarray(kept), path, arrays), "axes": axes}
    if _is_array(kept, "cmM"):  # safetensors has no such types
        array = np.array(kept)
        return {"raw": _packed(array[..., None].view(np.uint8), path, arrays), "dtype": array.dtype.str}
    if _is_array(kept):
        arrays[path] = np.array(kept)
        return {"scalar" if isinstance(kept, np.generic) else "array": path}
    if _is_array_of_text(kept):
        return {"texts": np.asarray(kept).tolist(), "are_objects": np.asarray(kept).dtype.hasobject}
    if isinstance(kept, Enum):
        return {"member": kept.name}
    if kind := next((name for name, kind in _AS_TEXT.items() if isinstance(kept, kind)), ""):
        return {"text": str(kept), "of": kind}
    if type(kept) in (slice, range):
        return {type(kept).__name__: _packed([kept.start, kept.stop, kept.step], path, arrays)}
    if type(kept) is bytes:
        return {"bytes": kept.hex()}
    if not _is_container(kept):
        return kept if kept is None or type(kept) in _PLAIN else _CODE
    if isinstance(kept, dict):
        places = (joined(path, key) for key in keys_in_paths(kept))
        return {
            "keys": _packed(list(kept), f"{path}#keys", arrays),
            "values": [_packed(each, place, arrays) for each, place in zip(kept.values(), places)],
        }
    kind = next(name for name, kind in _COLLECTIONS.items() if isinstance(kept, kind))
    items = sorted(kept, key=repr) if isinstance(kept, SETS) else kept
    return {
        "kind": kind,
        "items": [_packed(each, joined(path, i), arrays, with_nodes) for i, each in enumerate(items)],
    }


def _unpacked(packed: Any, present: Any, arrays: Arrays) -> Any:
    """`present` is what the model has in that place. It stays if it is equal, and else lends its type."""
    match packed:
        case {"code": _}:
            return present
        case {"blank": blank}:
            return _unpacked(blank, present, arrays) if present is None or _holds_data(present) else present
        case {"slice": bounds} | {"range": bounds}:
            return (slice if "slice" in packed else range)(*_unpacked(bounds, None, arrays))
        case {"number": path} | {"tensor": path}:
            make: Any = Value if "number" in packed else Tensor
            return make(arrays.pop(path), requires_grad=False)
        case {"table": table, "axes": axes}:
            table, *axes = (_unpacked(each, None, arrays) for each in (table, *axes))
            if not hasattr(present, "iloc"):
                return table
            axes = [own if axis is None else axis for axis, own in zip(axes, present.axes)]
            is_same = all(map(np.array_equal, (table, *axes), (present, *present.axes)))
            return present if is_same else type(present)(table, *axes).infer_objects()
        case {"member": name}:
            return type(present).__members__.get(name, present) if isinstance(present, Enum) else present
        case {"text": text, "of": kind}:
            return getattr(_AS_TEXT[kind], "fromisoformat", _AS_TEXT[kind])(text)
        case {"raw": raw, "dtype": dtype}:
            array = _unpacked(raw, None, arrays).view(dtype)[..., 0][()]
            return present if _is_array(present, "cmM") and np.array_equal(present, array) else array
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"texts": texts}:
            is_same = _is_array_of_text(present) and np.asarray(present).tolist() == texts
            is_index = hasattr(present, "get_loc")  # a pandas Index
            array = np.array(texts, object if packed.get("are_objects") else None)
            return present if is_same else type(present)(texts) if is_index else array
        case {"scalar": path}:
            return arrays.pop(path)[()]
        case {"array": path}:
            array = arrays.pop(path)
            is_same = _is_array(present) and np.asarray(present).dtype == array.dtype
            return present if is_same and np.array_equal(present, array) else array
        case {"keys": keys, "values": values}:
            old = present if isinstance(present, dict) else {}
            keys = _unpacked(keys, list(old), arrays)
            values = [_unpacked(each, old.get(key), arrays) for key, each in zip(keys, values)]
            if old is present and _are_same(keys, old) and _are_same(values, old.values()):
                return present
            new = copy(old)
            new.clear()
            new.update(dict(zip(keys, values)))
            return new
        case {"kind": kind, "items": items}:
            earlier: Any = present if isinstance(present, _COLLECTIONS[kind]) else _COLLECTIONS[kind]()
            in_order = sorted(earlier, key=repr) if isinstance(earlier, SETS) else earlier
            items = [_unpacked(each, old, arrays) for each, old in zip(items, _then_none(in_order))]
            if _are_same(items, in_order):
                return earlier
            if isinstance(earlier, deque):
                return deque(items, earlier.maxlen)
            return getattr(earlier, "_make", _COLLECTIONS[kind])(items)  # a named tuple has _make
    return present if type(present) is type(packed) and present == packed else packed


def _then_none(items: Any) -> Iterator[Any]:
    return chain(items, repeat(None))


def _are_same(new: list[Any], old: Any) -> bool:
    return len(new) == len(old) and all(map(is_, new, old))
