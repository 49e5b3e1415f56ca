"""Splits a call's arguments into a signature, which chooses the recording, and the numbers that it reads."""

from collections.abc import Callable, Iterator
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value, ordered
from ...engine.support.host import SWITCHES
from ...engine.support.origin import SATURATING, Origin, origin_of
from ...errors import LimitError
from ..ir import node_for
from .proxies import INDEX, SCALARS, element, proxy

_DEEPEST = 32
_SETTINGS = (bool, str, bytes, range, Enum, type(None))
_SEQUENCES = frozenset({list, tuple})
_NUMBERS = frozenset(
    {float, int, bool, *[kind for kind in np.sctypeDict.values() if issubclass(kind, SCALARS)]}
)
_FLOATS = frozenset({float, *[kind for kind in _NUMBERS if issubclass(kind, np.floating)]})
_EXACT = 2**53  # floats hold whole numbers up to here


class Keywords(dict[str, Any]):
    """A call's keyword arguments, which travel as its last argument."""


def call(f: Callable[..., Any], args: Any) -> Any:
    return f(*args[:-1], **args[-1]) if args and type(args[-1]) is Keywords else f(*args)


def flatten(things: Any, params: Any, leaves: list[Any], seen: dict[int, int], depth: int = 0) -> Any:
    """The signature of `things`. Their numbers go into `leaves`, and the ids of the rest into `seen`."""
    signature: list[Any] = []
    for x in things:
        kind = type(x)
        if kind is float:
            leaves.append(x)
            signature.append(float)
        elif id(x) in seen:
            signature.append(("again", seen[id(x)]))
        elif kind is np.ndarray and x.dtype.kind in "biuf":
            seen[id(x)] = len(seen)
            leaves.append(x)
            signature.append(("array", x.shape, x.dtype))
        elif kind in _NUMBERS and kind is not bool and (kind in _FLOATS or abs(x) < _EXACT):
            leaves.append(float(x))
            signature.append(kind)
        elif isinstance(x, (*_SETTINGS, int, np.integer)):
            signature.append(("setting", kind, x))
        else:
            if kind not in (tuple, slice):  # Python may or may not share equal ones
                seen[id(x)] = len(seen)
            signature.append(_compound(x, params, leaves, seen, depth))
    return tuple(signature)


@lru_cache(64)
def recogniser(signature: Any, switches: tuple[bool, ...]) -> Callable[[Any], Any]:
    """A quicker way to the leaves, for arguments that are plain numbers and arrays with this signature.

    It gives None for other arguments, and while the `SWITCHES` stand otherwise.
    """
    scope: dict[str, Any] = {"ndarray": np.ndarray, "forms": signature}
    scope |= {f"switch{at}": each.get for at, each in enumerate(SWITCHES)}
    tests, leaves = [f"switch{at}() is {bool(setting)}" for at, setting in enumerate(switches)], []
    for at, form in enumerate(signature):
        if isinstance(form, type):
            tests.append(
                f"type(x{at}) is forms[{at}]" + f" and abs(x{at}) < {_EXACT}" * (form not in _FLOATS)
            )
        elif form[0] == "array" and len(signature) < 10:
            tests.append(f"type(x{at}) is ndarray and ('array', x{at}.shape, x{at}.dtype) == forms[{at}]")
            tests += [f"x{at} is not x{earlier}" for earlier in range(at)]
        else:
            return lambda _: None
        leaves.append(f"float(x{at})" if isinstance(form, type) and form is not float else f"x{at}")
    exec(
        f"def recognise(args):\n if len(args) == {len(leaves)}:\n"
        f"  [{', '.join(f'x{at}' for at in range(len(leaves)))}] = args\n"
        f"  if {' and '.join(tests)}: return [{', '.join(leaves)}]",
        scope,
    )
    return scope["recognise"]  # type: ignore[no-any-return]


def _compound(x: Any, params: Any, leaves: list[Any], seen: dict[int, int], depth: int) -> Any:
    kind = type(x)
    if depth > _DEEPEST:
        raise LimitError(f"An argument of a compiled step is nested more than {_DEEPEST} deep.")
    if kind in _SEQUENCES and (table := _table(x, leaves)):
        return table
    if kind in _SEQUENCES or (isinstance(x, tuple) and hasattr(x, "_make")):
        return "sequence", kind, flatten(x, params, leaves, seen, depth + 1)
    if kind is slice:
        return "slice", kind, flatten(_contents(x), params, leaves, seen, depth + 1)
    if kind is dict or kind is Keywords:
        return (
            "dict",
            kind,
            flatten(x.values(), params, leaves, seen, depth + 1),
            tuple(x),
            tuple(map(type, x)),
        )
    if (kind is Value or kind is Tensor) and x not in params:
        maker = origin_of(x).operation  # a cross-entropy looks behind a softmax
        if maker not in SATURATING and (x.operation is None or params.isdisjoint(ordered(x))):
            leaves.append(data := x.current())
            form = kind is Tensor and (data.shape, data.dtype)
            return "node", form, maker, x._requires_grad, x.is_detached, str(x.label)
    return "object", id(x)


def _table(nested: Any, leaves: list[Any]) -> Any:
    """The signature of a list of numbers, or of equal lists of them, which is read as one array."""
    level, kinds, layout = nested, set(map(type, nested)), [(type(nested), len(nested))]
    while (
        len(kinds) == 1 and kinds <= _SEQUENCES and len(set(map(len, level))) == 1 and len(layout) < _DEEPEST
    ):
        layout.append((type(level[0]), len(level[0])))
        level = list(chain.from_iterable(level))
        kinds = set(map(type, level))
    if (
        not kinds
        or not kinds <= _NUMBERS
        or (int in kinds and not -_EXACT < min(level) <= max(level) < _EXACT)
    ):
        return None
    table = np.array(level)
    leaves.append(table if len(layout) == 1 else table.reshape([size for _, size in layout]))
    return "table", tuple(layout), kinds.pop() if len(kinds) == 1 else tuple(map(type, level))


class Arguments:
    """The arguments again, with proxies for their numbers.

    A size or an axis must be a true int. With `pins`, those are handed over as they are, each with a guard.
    """

    def __init__(self, args: Any, signature: Any, leaves: list[Any], pins: bool) -> None:
        self.leaves = [node_for(None, (), data) for data in leaves]
        self.names: list[int | None] = []  # of each leaf that is a whole argument, its position
        self._pins, self._remaining = pins, iter(self.leaves)
        self._made: dict[int, Any] = {}
        self._containers: list[tuple[Any, list[Any]]] = []
        self.given = []
        for position, (x, form) in enumerate(zip(args, signature)):
            count = len(self.names)
            self.given.append(self._rebuilt(x, form))
            if len(self.names) == count + 1:
                self.names[count] = position

    def were_edited(self) -> bool:
        return any(list(map(id, _contents(x))) != list(map(id, before)) for x, before in self._containers)

    def _leaf(self) -> Any:
        self.names.append(None)
        leaf = next(self._remaining)
        leaf._requires_grad = False
        return leaf

    def _rebuilt(self, x: Any, form: Any) -> Any:
        if isinstance(form, type):
            return self._number(proxy(self._leaf(), x), True)
        what = form[0]
        if what == "again":
            return self._made[id(x)]
        made = x
        if what == "array":
            made = proxy(self._leaf(), x)
        elif what == "table":
            made = self._rows(x, self._leaf(), ())
        elif what == "node":
            made = self._leaf()
            made.origin = form[2] and Origin(form[2])
            made._requires_grad, made.is_detached, made.label = form[3:]
        elif what == "sequence":
            made = self._noted(getattr(x, "_make", type(x))(map(self._rebuilt, x, form[2])))
        elif what == "slice":
            made = slice(*map(self._rebuilt, _contents(x), form[2]))
        elif what == "dict":
            made = self._noted(type(x)(zip(x, map(self._rebuilt, x.values(), form[2]))))
        self._made[id(x)] = made
        return made

    def _rows(self, x: Any, table: Node, position: tuple[int, ...]) -> Any:
        if type(x[0]) in _SEQUENCES:
            return self._noted(type(x)([self._rows(row, table, (*position, at)) for at, row in enumerate(x)]))
        numbers = [element(table, (*position, at), number) for at, number in enumerate(x)]
        return self._noted(type(x)([self._number(number, type(x) is tuple) for number in numbers]))

    def _number(self, number: Any, may_be_a_size: bool) -> Any:
        is_pinned = self._pins and may_be_a_size and isinstance(number.plain, (int, np.integer))
        return (
            number.pinned(f"A size or an axis needs a recording for each value. {INDEX}")
            if is_pinned
            else number
        )

    def _noted(self, container: Any) -> Any:
        self._containers.append((container, _contents(container)))
        return container


def parts_of(things: Any, signature: Any) -> Iterator[tuple[Any, Any]]:
    """Each argument that holds no others, with its part of the signature."""
    for x, form in zip(things, signature):
        if type(form) is tuple and form[0] in ("sequence", "slice", "dict"):
            yield from parts_of(x.values() if form[0] == "dict" else _contents(x), form[2])
        else:
            yield x, form


def _contents(container: Any) -> list[Any]:
    if type(container) is slice:
        return [container.start, container.stop, container.step]
    return [*container, *container.values()] if isinstance(container, dict) else list(container)
