"""A graph holds a copy of each constant array. This notes what it is a copy of, so that it can be named."""

from typing import Any, TypeVar
from weakref import ref

from numpy import ndarray

_Array = TypeVar("_Array")
_FEW = 1000  # notes: too few to be worth clearing out

# By the copy's id: the copy and its original. Ids are soon used again, so most dead notes are written over.
_notes: dict[int, tuple[ref[Any], ref[Any]]] = {}
_limit = _FEW


def noted(copy: _Array, original: Any) -> _Array:
    """Return `copy`, which was just made from `original`. A copy of a copy has the first one's original."""
    if copy is not original and isinstance(original, ndarray):
        earlier = _notes.get(id(original))
        _notes[id(copy)] = ref(copy), earlier[1] if earlier and earlier[0]() is original else ref(original)
        if len(_notes) > _limit:
            _clear_out()
    return copy


def original_of(copy: Any) -> Any:
    """None if it is no copy, or if the original has gone."""
    note = _notes.get(id(copy))
    return note[1]() if note and note[0]() is copy else None


def _clear_out() -> None:
    global _limit
    for key, (copy, original) in _notes.copy().items():
        if copy() is None or original() is None:
            _notes.pop(key, None)
    _limit = _FEW + 2 * len(_notes)
