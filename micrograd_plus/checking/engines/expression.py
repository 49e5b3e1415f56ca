"""A small expression to try on an engine, and the same in our Values, which hold what is true."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ...engine import Value
from .findings import Arrow
from .forms import Form

_TOLERANCE = 1e-3  # a right engine may work in float32, or guard a log with a small number


@dataclass(frozen=True, eq=False)
class Term:
    """A leaf with its number, or a form applied to other terms and to plain numbers."""

    form: Form | None = None
    arguments: tuple[Term | float, ...] = ()
    number: float = 0.0

    @property
    def inputs(self) -> list[Term]:
        return [argument for argument in self.arguments if isinstance(argument, Term)]

    def replacing(self, old: Term, new: Term) -> Term:
        copies = {old: new}
        for term in in_order(self):
            arguments = tuple(copies[each] if isinstance(each, Term) else each for each in term.arguments)
            copies.setdefault(term, Term(term.form, arguments) if term.form else term)
        return copies[self]


def leaf(number: float) -> Term:
    return Term(number=float(number))


def in_order(root: Term) -> list[Term]:
    """Each term once, after its inputs."""
    found: dict[Term, None] = {}
    waiting = [root]
    while waiting:
        if missing := [term for term in waiting[-1].inputs if term not in found]:
            waiting.append(missing[0])
        else:
            found[waiting.pop()] = None
    return list(found)


def agree(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=_TOLERANCE, abs_tol=1e-5)


class Expression:
    """Raises one of our errors if it has no value or no gradient."""

    def __init__(self, root: Term) -> None:
        self.root, self.terms = root, in_order(root)
        self.leaves = [term for term in self.terms if not term.form]
        self.steps = [term for term in self.terms if term.form]
        self.names = dict(zip(self.leaves, _names("abcd"))) | dict(zip(self.steps, _names("tuvw")))
        self.names[root] = "L"
        self.true: dict[Term, Value] = {}
        for term in self.terms:
            operands = [self.true[each] if isinstance(each, Term) else float(each) for each in term.arguments]
            self.true[term] = term.form.operation(*operands) if term.form else Value(term.number)
            self.true[term].label = self.names[term]
        self.true[root].backward()

    def arrows_from(self, source: Term) -> list[Arrow]:
        return [
            Arrow(term, at) for term in self.steps for at, each in enumerate(term.arguments) if each is source
        ]

    @property
    def has_fork(self) -> bool:
        return any(len(self.arrows_from(term)) > 1 for term in self.terms)

    def local(self, arrow: Arrow) -> float:
        node = self.true[arrow.term]
        assert node.operation
        return float(
            dict(node.operation.shares(1.0, node.result, node.operands, {arrow.position}))[arrow.position]
        )

    def contribution(self, arrow: Arrow) -> float:
        return self.local(arrow) * self.true[arrow.term].grad

    def formula(self, term: Term) -> str:
        assert term.form
        written = [self.names[each] if isinstance(each, Term) else f"{each:g}" for each in term.arguments]
        return term.form.template.format(*written)

    def as_python(self, class_name: str) -> list[str]:
        made = [f"{self.names[term]} = {class_name}({term.number})" for term in self.leaves]
        return ["; ".join(made), *(f"{self.names[term]} = {self.formula(term)}" for term in self.steps)]


def _names(letters: str) -> Iterator[str]:
    yield from letters
    yield from (f"{letters[0]}{count}" for count in range(1, 100_000))
