"""Runs one expression on a learner's engine, and keeps what came of it."""

from collections.abc import Callable, Mapping
from functools import partial
from types import FrameType
from typing import Any

from .engine import Engine
from .expression import Expression, Term, agree

Observer = Callable[["Trial", FrameType, str, Any], None]


class Trial:
    def __init__(self, engine: Engine, expression: Expression) -> None:
        self.engine, self.expression = engine, expression
        self.trace = engine.trace()
        self.nodes: dict[Term, Any] = {}
        self.values: dict[Term, float | None] = {}
        self.gradients: dict[Term, float] = {}
        self.phase = "forward"
        self.wrong_value: Term | None = None  # the term at which the forward pass failed
        self.forward_places: set[tuple[str, int]] = set()
        self.nodes_made = 0  # by the operations

    def run(self, *stages: Callable[["Trial"], object], observer: Observer | None = None) -> "Trial":
        """Go forward and backward, or else through the given stages."""
        if observer:
            self.trace.observer = partial(observer, self)
        for stage in stages or (Trial.forward, Trial.backward):
            if not (self.trace.error or self.wrong_value):
                self.trace.run(stage, self)
            if self.phase == "forward":
                self.forward_places = set(self.trace.places)
        return self

    def forward(self) -> None:
        """Leaves from an earlier pass are used again."""
        self.phase = "forward"
        for term in self.expression.terms:
            self.wrong_value = term  # until it proves right
            if term.form:
                arguments = [self.nodes[each] if isinstance(each, Term) else each for each in term.arguments]
                self.nodes[term] = term.form.call(*arguments)
            elif term not in self.nodes:
                self.nodes[term] = self.engine.leaf(term.number)
            for each in term, *term.inputs:
                self.values[each] = value = self.engine.value(self.nodes[each])
                if value is None or not agree(value, self.expression.true[each].data):
                    return
        self.wrong_value = None
        self.nodes_made = self.trace.nodes_made - len(self.expression.leaves)

    def backward(self) -> None:
        self.phase = "backward"
        returned = self.engine.backward(self.nodes[self.expression.root])
        for term, node in self.nodes.items():
            if isinstance(returned, Mapping):
                self.gradients[term] = self.engine.as_gradient(returned.get(node))
            else:
                self.gradients[term] = self.engine.gradient(node)

    def is_right(self, term: Term) -> bool:
        return agree(self.gradients[term], self.expression.true[term].grad)

    @property
    def ok(self) -> bool:
        """Only the leaves are judged, since a right engine need not keep the other gradients."""
        if self.trace.error or self.wrong_value:
            return False
        return not self.gradients or all(map(self.is_right, self.expression.leaves))
