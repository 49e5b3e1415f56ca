"""Runs a function on proxies, and keeps its graph, with a guard for all that Python learnt on the way."""

import pickle
import random
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from ...engine import Node
from ...engine.node import next_serial
from ..ir import Aspect, Guard, node_for
from ..problems import Untraceable, location
from .allowed import is_library
from .arguments import Arguments, call
from .interception import intercepted
from .proxies import proxy
from .reach import Reach
from .replacements import SHADOWS


class Tracer:
    """One trace. It leaves everything as it found it, so that the call can still be run eagerly."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.start = next_serial()
        self.effects: list[Node] = []  # guards, and the host calls that change something
        self.last_change: Node | None = None
        self.changed: dict[int, tuple[Any, Any]] = {}  # what those calls change, and its state before
        self.lifted: dict[int, Any] = {}  # a proxy for each array that is read afresh, by its id
        self.names: dict[Node, str] = {}
        self.numbers: dict[Any, Any] = {}  # the results of host calls on numbers, so that none is made twice
        self._guarded: set[tuple[Aspect, Node]] = set()
        self._objection: Untraceable | None = None

    def run(self, f: Any, args: Any, signature: Any, leaves: list[Any], pins: bool) -> Any:
        reach, drawn = self.reach, [*self.reach.generators, random, np.random]
        states = list(map(state_of, drawn))
        try:
            with intercepted(self, list(reach.scopes.values())), ExitStack() as undo:
                self.arguments = Arguments(args, signature, leaves, pins)
                self._substitute(undo)
                undo.enter_context(self._stopping_at_hazards())
                loss = call(f, self.arguments.given)
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__)
            cause = f"tracing it fails with {type(error).__name__}: {str(error).partition('. ')[0]}".rstrip(
                "."
            )
            cure = "Work that out outside the function, and pass the result as an argument"
            raise Untraceable(cause, self._where(reversed(list(frames))), cure) from error
        finally:
            restore(self.changed.values())
            has_drawn = [(x, then) for x, then in zip(drawn, states) if not _equal(state_of(x), then)]
            restore(has_drawn)
            changes = [] if reach.state.unchanged() else list(reach.state.changes())
            sources = [source for source, _ in changes] + reach.undo_marks()
            for _, put_back in changes:
                put_back()
        if self._objection:
            raise self._objection
        if sources:
            name, where = next((each for each in sources if each.name[0] == "."), sources[0])
            cure = "Do that outside the function, and pass a state that you carry along as an argument"
            raise Untraceable(
                f"it changes {name}, which a replay would not do", where or reach.where, cure, True
            )
        if has_drawn:
            raise Untraceable("it draws random numbers", reach.where, "Make its layers outside it", True)
        if self.arguments.were_edited():
            raise Untraceable("it edits a list or dict that it is given", reach.where, "Edit a copy of it")
        return loss

    def _substitute(self, undo: ExitStack) -> None:
        """Put proxies in place of closed-over arrays, and the tracer's own `max` and so on in scope."""
        for variable in self.reach.lifted:
            substitute = self._lift(variable.before, variable.source.name)
            undo.callback(lambda v=variable, new=substitute: v.read() is new and v.write(v.before))  # type: ignore[misc]
            variable.write(substitute)
        for scope, name in self.reach.shadows:
            undo.callback(scope.pop, name, None)
            scope[name] = SHADOWS[name]

    def _lift(self, thing: Any, name: str) -> Any:
        if not self.reach.is_lifted(thing):
            return thing
        if isinstance(thing, tuple):
            return getattr(thing, "_make", tuple)([self._lift(part, name) for part in thing])
        if id(thing) not in self.lifted:
            self.lifted[id(thing)] = made = proxy(node_for(None, (), thing), thing)
            self.names[made.node], made.node._requires_grad = name.lstrip("."), False
        return self.lifted[id(thing)]

    @contextmanager
    def _stopping_at_hazards(self) -> Iterator[None]:
        hazards, earlier = self.reach.hazards, sys.gettrace()
        codes = {code for code, _ in hazards}

        def on_line(frame: FrameType, event: str, _: Any) -> Any:
            if event == "line" and (hazard := hazards.get((id(frame.f_code), frame.f_lineno))):
                self._objection = hazard
                raise Untraceable(*hazard.parts)
            return on_line

        try:
            if hazards:
                sys.settrace(lambda frame, *_: on_line if id(frame.f_code) in codes else None)
            yield
        finally:
            if hazards:
                sys.settrace(earlier)

    def will_change(self, things: Iterable[Any]) -> None:
        for thing in things:
            self.changed.setdefault(id(thing), (thing, state_of(thing)))

    def guard(self, aspect: Aspect, node: Node, expected: Any, cure: str) -> None:
        if (aspect, node) not in self._guarded:
            self._guarded.add((aspect, node))
            self.effects.append(node_for(Guard(aspect, self._where(), cure), (node, expected), 0.0))

    def refuse(self, cause: str, cure: str) -> NoReturn:
        self._objection = Untraceable(cause, self._where(), cure)
        raise self._objection

    def _where(self, frames: Iterable[tuple[FrameType, int]] | None = None) -> str:
        for frame, line in frames or traceback.walk_stack(sys._getframe()):
            if frame.f_code is Tracer.run.__code__:
                break
            if not is_library(str(frame.f_globals.get("__name__"))):
                return location(frame.f_code, line)
        return self.reach.where


def state_of(thing: Any) -> Any:
    """Of a leaf or a random generator."""
    if isinstance(thing, np.random.Generator):
        return thing.bit_generator.state
    if isinstance(thing, Node):
        return thing.current()
    if isinstance(thing, random.SystemRandom):
        return None
    return thing.get_state() if hasattr(thing, "get_state") else thing.getstate()


def restore(states: Iterable[tuple[Any, Any]]) -> None:
    for thing, state in states:
        if isinstance(thing, np.random.Generator):
            thing.bit_generator.state = state
        elif isinstance(thing, Node):
            thing.data = state  # type: ignore[attr-defined]
        else:
            (thing.set_state if hasattr(thing, "set_state") else thing.setstate)(state)


def _equal(a: Any, b: Any) -> bool:
    return pickle.dumps(a) == pickle.dumps(b)
