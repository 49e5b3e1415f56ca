"""What an operation is: a way to compute a result, and for each input a rule for its gradient.

A rule is ordinary arithmetic: `rule(grad, out, *operands)` turns the gradient of the result into the share
that one input receives. It uses only operators and other operations, and never branches on a value that could
be a node. So the same rule runs on floats, on arrays, and on nodes, where it records a graph of the gradient.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from . import checks

Operand: TypeAlias = Any  # a float, an array or a node: a rule cannot tell which
Function: TypeAlias = Callable[..., Any]
Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = tuple[int, ...]  # sorted, and none negative

_NEVER_NODES = frozenset(
    {np.ndarray, np.float64, np.float32, tuple, bool}
)  # quicker to rule out than by isinstance

OPERATIONS: dict[str, Operation] = {}
"""The table. Each operation enters it on being made, so tests and pickles can find it by name."""


class Kind(Enum):
    """The structure from which an operation's forward mode follows, with no second rule."""

    POINTWISE = "each element of the result depends on the same element of each input"
    LINEAR = "linear in each input, with the others held still"
    GENERAL = "anything else"


class Recorder:
    """An operand that wants operations on it recorded. The engine's nodes are the only ones."""

    __slots__ = ()

    def record(self, operation: Operation, *arguments: Any) -> Any:
        raise NotImplementedError


def no_slope(*_: Operand) -> float:
    """The rule for an input that steers the result but passes no gradient, such as a condition."""
    return 0.0


def shape_of(operand: Operand) -> Shape:
    return getattr(operand, "shape", ())


class Operation:
    """One row of the table. Arguments past the last rule are settings, such as an axis.

    `formula` says how the operation is written. `{0:product}` asks for brackets round the first operand
    unless it binds at least as tightly as a product, and `binds` says how tightly the whole binds. From
    loose to tight: sum, product, sign, power, atom.
    `domain` ends the error message when there is no result, and `overflow` when the result is too large.
    `steep(*operands)` says why the slope is not finite there, or gives "" if it knows no reason.
    `batched(tangents, *operands)` is forward mode in many directions at once. `tangents` holds, by position,
    an array for each input that moves, with the directions on an extra last axis. A pointwise row needs none.
    """

    __slots__ = (
        "all_at_once",
        "batched",
        "binds",
        "domain",
        "formula",
        "kind",
        "name",
        "on_arrays",
        "on_floats",
        "overflow",
        "rules",
        "steep",
    )

    def __init__(
        self,
        name: str,
        on_floats: Function | None,
        on_arrays: Function | None,
        *rules: Function,
        kind: Kind = Kind.POINTWISE,
        batched: Function | None = None,
        formula: str = "",
        binds: str = "atom",
        domain: str = "",
        overflow: str = "",
        steep: Callable[..., str] = lambda *operands: "",
        listed: bool = True,
    ) -> None:
        self.name = name
        self.on_floats: Any = on_floats
        self.on_arrays: Any = on_arrays
        self.rules = rules
        self.all_at_once = False  # whether one rule gives the shares of all inputs
        self.kind = kind
        self.batched = batched
        self.formula = formula
        self.binds = binds
        self.domain = domain
        self.overflow = overflow
        self.steep = steep
        if listed:
            OPERATIONS[name] = self

    def __call__(self, *arguments: Operand) -> Operand:
        """Record the operation if any argument is a node; otherwise just compute it."""
        plain = self.on_floats is not None
        for argument in arguments:
            kind = type(argument)
            if kind is not float and kind is not int:
                if kind not in _NEVER_NODES and isinstance(argument, Recorder):
                    return argument.record(self, *arguments)
                plain = False
        if plain:
            return checks.on_floats(self, arguments)
        return self.on_arrays(*arguments) if checks.is_quiet.get() else checks.on_arrays(self, arguments)

    def count_inputs(self, arguments: Sequence[Any]) -> int:
        """How many of the arguments are numbers or arrays; the rest are settings."""
        return len(self.rules)

    def shares(
        self, grad: Operand, out: Operand, operands: Sequence[Operand], wanted: Container[int]
    ) -> Iterator[tuple[int, Operand]]:
        """Yield the position of each wanted input, and its share of the gradient."""
        for position, rule in enumerate(self.rules):
            if position in wanted and rule is not no_slope:
                yield position, rule(grad, out, *operands)

    def __repr__(self) -> str:
        return f"<operation {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _look_up, (self.name,)


class Variadic(Operation):
    """An operation on any number of inputs, followed by `settings` settings.

    Its one rule returns the shares of all inputs at once, which keeps n inputs at a cost of n, not n².
    """

    __slots__ = ("settings",)

    def __init__(self, *row: Any, settings: int = 0, kind: Kind = Kind.GENERAL, **details: Any) -> None:
        super().__init__(*row, kind=kind, **details)
        self.all_at_once = True
        self.settings = settings

    def count_inputs(self, arguments: Sequence[Any]) -> int:
        return len(arguments) - self.settings

    def shares(
        self, grad: Operand, out: Operand, operands: Sequence[Operand], wanted: Container[int]
    ) -> Iterator[tuple[int, Operand]]:
        for position, share in enumerate(self.rules[0](grad, out, *operands)):
            if position in wanted:
                yield position, share


def _look_up(name: str) -> Operation:
    return OPERATIONS[name]
