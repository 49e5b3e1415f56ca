"""One sentence for each step of a pass, put into words only when someone asks for it.

A sentence is made of text and `Number`s, and its wording never depends on the numbers. So a terminal can
colour them, a quiz can hide one, and the player can put in new ones when a slider moves.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, overload

import numpy as np

from ..engine import Edge
from ..engine.node import Node
from ..engine.support.closures import Closure
from ..errors import IndexingError
from ..rules import shape_of
from .formulas import GRAD, OUT, Formula, Gap, node_at
from .remarks import on_edge, on_operation
from .text import constant, counted, ordinal, plain, shape, show, times

if TYPE_CHECKING:
    from .recording import Recording

Phase = Literal["forward", "seed", "backward"]


class Number(NamedTuple):
    role: Literal["value", "upstream", "local", "contribution", "before", "total"]
    value: Any
    node: Node | None = None  # whose value it is
    tight: bool = False  # a minus sign would be misread here, as in 2 · (−3)
    is_base: bool = False  # so would an exponent, as in (1e−05)²
    is_given: bool = False  # so it keeps the digits that it was typed with

    def __str__(self) -> str:
        text = constant(self.value) if self.is_given and type(self.value) is float else show(self.value)
        is_ambiguous = (self.tight and text[0] == "−") or (self.is_base and "e" in text)
        return f"({text})" if is_ambiguous else text


Clause: TypeAlias = tuple[str | Number, ...]


def joined(pieces: Sequence[str | Number]) -> str:
    return "".join(map(str, pieces))


class Step:
    """One step of a pass. The numbers that only a backward step has are None on the others."""

    phase: Phase
    edge: Edge | None = None
    source: Node | None = None
    position: int | None = None
    upstream: Any = None  # the gradient of `node`
    contribution: Any = None  # what `source` receives: upstream × local
    before: Any = None  # the gradient of `source` until now
    total: Any = None  # and from now on

    def __init__(self, recording: Recording, index: int, node: Node) -> None:
        self.recording = recording
        self.index = index
        self.node = node

    @property
    def clauses(self) -> tuple[Clause, ...]:
        raise NotImplementedError

    @property
    def pieces(self) -> Clause:
        return tuple([piece for clause in self.clauses for piece in ("; ", *clause)][1:])

    @property
    def text(self) -> str:
        return joined(self.pieces)

    @property
    def value(self) -> Any:
        return self.recording.value(self.node)

    @property
    def local(self) -> Any:
        return None

    @property
    def note(self) -> str:
        """A remark on what happens at these particular numbers, such as a kink or a tie."""
        return ""

    @property
    def rule(self) -> str:
        """What a backward step does to the gradient, in a few symbols."""
        return ""

    @property
    def is_scalar(self) -> bool:
        """Whether the step deals only in single numbers."""
        return (
            self.recording.formulas(self.node).is_scalar if self.node.operation else not shape_of(self.node)
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self.recording is other.recording and self.index == other.index

    def __hash__(self) -> int:
        return self.index

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{self.phase} step {self.index + 1}: {self.text}>"

    def _operand(self, key: int) -> Any:
        return self.node.result if key in (OUT, GRAD) else self.node.operands[key]

    def _with_numbers(self, formula: Formula) -> Clause:
        def number_for(gap: Gap) -> Number:
            value = plain(self._operand(gap.key))
            return Number("value", value, node_at(self.node, gap.key), gap.is_tight, gap.is_base)

        return tuple([piece if isinstance(piece, str) else number_for(piece) for piece in formula])

    def _shapes(self, formula: Formula, result: Any) -> Clause:
        """How the shapes fit: in the formula's own form if it is all operators, and otherwise as a list."""
        shapes = {p: shape(np.shape(self._operand(p.key))) for p in formula if isinstance(p, Gap)}
        if all(piece in shapes or re.fullmatch("ᵀ?( [+−·⊙/@] )?", str(piece)) for piece in formula):
            given = "".join([shapes[piece] if isinstance(piece, Gap) else piece for piece in formula])
        else:
            given = " and ".join(dict.fromkeys(shapes.values()))
        made = shape(np.shape(result))
        return (f"shape {made}" if given in ("", made) else f"shapes {given} → {made}",)


class ForwardStep(Step):
    phase = "forward"

    @property
    def note(self) -> str:
        return on_operation(self.recording, self.node)

    @property
    def working(self) -> Clause:
        """The sentence up to its result: "p = w · x = 0.5 · 2"."""
        recording, node = self.recording, self.node
        named = f"{recording.name(node)} = {recording.formula(node)}"
        formula = recording.formulas(node).forward()
        return (
            (f"{named} = ", *self._with_numbers(formula)) if self.is_scalar and len(formula) > 1 else (named,)
        )

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        value = Number("value", self.value, self.node)
        if self.is_scalar:
            return ((*self.working, " = ", value),)
        shapes = self._shapes(self.recording.formulas(self.node).forward(), self.value)
        return self.working, shapes, (f"{self.recording.name(self.node)} = ", value)


class SeedStep(Step):
    phase = "seed"

    def __init__(self, recording: Recording, index: int) -> None:
        super().__init__(recording, index, recording.root)
        self.total = recording.gradient(recording.root)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        name = self.recording.name(self.node)
        reason = (
            f"since {name} changes exactly as fast as itself" if name == self.recording.target else "as given"
        )
        start = f"Start from {self.recording.gradient_name(self.node)} = "
        return ((start, Number("total", self.total), f", {reason}"),)


class BackwardStep(Step):
    phase = "backward"
    edge: Edge
    source: Node
    position: int

    def __init__(self, recording: Recording, index: int, edge: Edge, before: Any) -> None:
        super().__init__(recording, index, edge.node)
        self.edge, self.source, self.position = edge, edge.source, edge.position
        self.upstream, self.contribution = plain(edge.upstream), plain(edge.contribution)
        self.before, self.total = plain(before), plain(edge.total)

    @property
    def local(self) -> Any:
        """How fast `node` changes with `source`. See `Recording.local` for arrays."""
        return self.recording.local(self.edge)

    @property
    def note(self) -> str:
        return on_edge(self.recording, self.edge)

    @property
    def rule(self) -> str:
        return self._share("grad")

    @property
    def premise(self) -> str:
        """The start of the sentence: "p = w · x, so "."""
        recording, node = self.recording, self.node
        start = f"{recording.name(node)} = {recording.formula(node, self.position)}, so "
        use = recording.repeats.get((node, self.position))
        return f"{start}through the {ordinal(use)} {recording.name(self.source)}, " if use else start

    @property
    def slope(self) -> Clause:
        """The local derivative of a scalar step, worked out: "∂t/∂z = 1 − t² = 1 − 0.5² = 0.75"."""
        start, local = f"{self.recording.slope_name(self.edge)} = ", Number("local", self.local)
        formula = self.recording.formulas(self.node).slopes.get(self.position)
        if formula is None:
            how = (
                "measured by running its _backward"
                if isinstance(self.node.operation, Closure)
                else "by its rule"
            )
            return start, local, f" ({how})"
        named = self.recording.spell(formula, self.node)
        if re.fullmatch(r"[−\d.e+]+", named):
            return start, local
        if len(formula) == 1:
            return f"{start}{named} = ", local
        return f"{start}{named} = ", *self._with_numbers(formula), " = ", local

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        return self._scalar_clauses() if self.is_scalar else self._array_clauses()

    def _scalar_clauses(self) -> tuple[Clause, ...]:
        chain_rule = (
            f"{self.recording.gradient_name(self.source)} += ",
            Number("upstream", self.upstream), " × ", Number("local", self.local, tight=True),
            " = ", Number("contribution", self.contribution),
            " (", Number("before", self.before), " → ", Number("total", self.total), ")",
        )  # fmt: skip
        return (self.premise, *self.slope), chain_rule

    def _array_clauses(self) -> tuple[Clause, ...]:
        gradient = self.recording.gradient_name(self.source)
        is_only_share = len(self.recording.edges_into[self.source]) == 1
        formula = self.recording.formulas(self.node).shares.get(self.position, (_WHOLE_GRADIENT,))
        clauses: list[Clause] = [
            (f"{self.premise}{gradient} {'=' if is_only_share else '+='} {self._share()}",),
            *self._broadcast(),
            self._shapes(formula, self.contribution),
        ]
        total = Number("total", self.total)
        if is_only_share:
            return (*clauses, (f"{gradient} = ", total))
        added = Number("contribution", self.contribution)
        return (*clauses, ("that adds ", added), (f"{gradient} is now ", total))

    def _share(self, grad: str = "") -> str:
        formula = self.recording.formulas(self.node).shares.get(self.position)
        return self.recording.spell(formula or ("its rule, applied to ", _WHOLE_GRADIENT), self.node, grad)

    def _broadcast(self) -> list[Clause]:
        """The rule's result is larger than the input only if the input was broadcast."""
        stretched, own = np.shape(self.edge.share), np.shape(self.contribution)
        if not 0 < prod(own) < prod(stretched):
            return []
        uses = prod(stretched) // prod(own)
        to = f" to shape {shape(stretched)}" if stretched == np.shape(self.upstream) else ""
        used = f"{'each of its numbers' if own else 'it'} was used {times(uses)}"
        name = self.recording.name(self.source)
        return [(f"{name} was broadcast{to}, so {used} and gets the sum of {uses:,} contributions",)]


_WHOLE_GRADIENT = Gap(GRAD, is_alone=True, is_tight=False, is_base=False)


class Steps(Sequence[Step]):
    """Every step in order: one for each operation, the seed, then one for each edge."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def __len__(self) -> int:
        return self._recording.seed_index + 1 + len(self._recording.edges)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        recording = self._recording
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if 0 <= index < recording.seed_index:
            return ForwardStep(recording, index, recording.operations[index])
        if not -len(self) <= index < len(self):
            raise IndexingError(f"There is no steps[{index}]: this pass has {counted(len(self), 'step')}.")
        if index < 0:
            return self[index + len(self)]
        if index == recording.seed_index:
            return SeedStep(recording, index)
        at = index - recording.seed_index - 1
        return BackwardStep(recording, index, recording.edges[at], recording.total_before(at))

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'step')}>"
