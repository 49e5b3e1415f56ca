"""Finds the line. A trial is run again, and after each of their lines we look at what has changed."""

import gc
import re
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from .engine import Engine, as_float
from .expression import Expression, Term, agree
from .tracing import Place, stack_of
from .trial import Trial

_MOST_EVENTS = 20_000  # looking is slow, and an engine that needs more is lost in a loop
_NO_ARITHMETIC = re.compile(r"(if|elif|else|case|match|def|for)\b.*:\s*(#.*)?$|return( \w+)?$|[\w.]+ = \w+$")


class Write(NamedTuple):
    """A gradient changed: on its node, or in a dict of gradients."""

    term: Term
    gradient: float
    stack: list[Place]  # innermost first
    is_on_node: bool
    moment: int  # how many lines had run

    @property
    def origin(self) -> Place | None:
        """A line such as `self.grad += share` only stores what its caller worked out."""
        computing = (place for place in self.stack if not re.search(r"= *\w+$", place.text))
        return next(computing, self.stack[0] if self.stack else None)


class Replay:
    def __init__(self, engine: Engine, expression: Expression, sought: float | None = None) -> None:
        """`sought` is a number whose first appearances are wanted."""
        self.writes: list[Write] = []
        self.lines: list[tuple[str, Place]] = []  # each with its phase
        self.sightings: list[tuple[list[Place], bool]] = []  # and whether it was inside a tuple or list
        self._sought = sought
        self._stack: list[Place] = []  # as it was at the event before, when the change was made
        self._seen: dict[tuple[Term, bool], float] = {}
        self._events = 0
        self.trial = Trial(engine, expression).run(observer=self._look)

    def writes_to(self, term: Term) -> list[Write]:
        """Where the engine sums in a dict and copies to the nodes afterwards, those to the dict."""
        found = [write for write in self.writes if write.term is term]
        in_dict = [write for write in found if not write.is_on_node]
        return (
            in_dict
            if in_dict and agree(in_dict[-1].gradient, self.trial.gradients.get(term, 0))
            else [write for write in found if write.is_on_node]
        )

    def _look(self, trial: Trial, frame: FrameType, event: str, returned: Any) -> None:
        self._events += 1
        if self._events > _MOST_EVENTS:
            return
        variables = [*frame.f_locals.values(), returned]
        if trial.phase == "backward":
            for term, gradient, is_on_node in _gradients(trial, variables):
                if gradient != self._seen.get((term, is_on_node), 0.0):
                    self._seen[term, is_on_node] = gradient
                    self.writes.append(Write(term, gradient, self._stack, is_on_node, len(self.lines)))
        if self._sought is not None:
            for number, is_listed in _numbers(variables, trial.engine.kind):
                if agree(number, self._sought):
                    self.sightings.append((self._stack, is_listed))
        self._stack = stack_of(frame.f_back if event == "return" else frame, trial.engine.files)
        if event == "line":
            self.lines.append((trial.phase, self._stack[0]))

    def line_of_rule(self, source: Term, own: set[tuple[str, int]], is_distinctive: bool) -> Place | None:
        """Where the number that reached `source` was worked out, among the operation's `own` lines.

        A number that is not distinctive, such as 1 or an input's value, turns up in innocent places too.
        """
        stacks = [stack for stack, _ in self.sightings] if is_distinctive else []
        for write in self.writes_to(source)[-1:]:
            stacks += [write.stack, self.last_arithmetic("backward", write.moment)]
        stacks += [stack for stack, is_listed in self.sightings if is_listed]
        stacks += [self.last_arithmetic("forward")]
        return next((place for stack in stacks for place in stack if place in own), None)

    def last_arithmetic(self, phase: str, before: int | None = None) -> list[Place]:
        """The lines that could have worked out a number, latest first."""
        lines = [place for when, place in reversed(self.lines[:before]) if when == phase]
        return [place for place in lines if not _NO_ARITHMETIC.match(place.text)]


def _gradients(trial: Trial, variables: list[Any]) -> Iterator[tuple[Term, float, bool]]:
    terms = {id(node): term for term, node in trial.nodes.items()}
    for term, node in trial.nodes.items():
        yield term, trial.engine.gradient(node), True
    for table in variables:
        for key, held in table.items() if isinstance(table, dict) else ():
            owner = terms.get(key if type(key) is int else id(key))
            if owner and type(held) is not int and (gradient := as_float(held)) is not None:
                yield owner, gradient, False


def _numbers(
    things: Any, kind: type, is_listed: bool = False, depth: int = 4
) -> Iterator[tuple[float, bool]]:
    for thing in things:
        if (number := as_float(thing)) is not None:
            yield number, is_listed
        elif depth and isinstance(thing, (tuple, list, dict, kind)):
            inside = gc.get_referents(thing)[:12]
            yield from _numbers(inside, kind, isinstance(thing, (tuple, list)), depth - 1)
