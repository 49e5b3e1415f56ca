"""`watch`: notes the interval of serial numbers that each statement and call of the user's code makes."""

from __future__ import annotations

import ast
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType
from typing import Any

from ..engine.node import next_serial
from . import foreign, log
from .bundles import is_row, key_of, snapshot
from .hooks import Hook, Listener, ignored
from .log import Function, Results, Turns
from .source import Statement, is_users, statements_by_line
from .variables import first_argument, follow, reach, snapshot_of_parts

_PART_OF_A_STATEMENT = ("<listcomp>", "<genexpr>", "<dictcomp>", "<setcomp>", "<lambda>")
_WRITTEN_BY_DATACLASS = "__create_fn__."
_MOST_CODES = 5000  # to remember: a notebook makes new ones for ever

_followed: dict[int, tuple[CodeType, dict[int, Statement]]] = {}  # by the code's id
_engine_classes: set[tuple[str, str]] = set()
_this_thread = threading.local()


class watch:
    """Note which statement of your code makes each node, so that `draw` and `explain` can show the program.

    >>> import micrograd_plus as mp
    >>> with mp.watch():
    ...     xs = [mp.Value(x) for x in (1.0, 2.0)]
    ...     squares = [x * x for x in xs]
    ...     total = sum(squares)
    >>> "squares" in mp.explain(total).outline()
    True
    """

    def __init__(self) -> None:
        self._watchers: list[Watcher | None] = []

    def __enter__(self) -> None:
        is_nested = getattr(_this_thread, "watcher", None) is not None
        self._watchers.append(None if is_nested else Watcher(sys._getframe(1)))

    def __exit__(self, *_: object) -> None:
        if watcher := self._watchers.pop():
            watcher.stop()


class Watcher:
    """One `watch` block. `after_backward` is given the result of each backward pass, of any engine."""

    def __init__(self, frame: FrameType | None, after_backward: Callable[[Any], None] | None = None) -> None:
        if len(_followed) + len(ignored) > _MOST_CODES:
            _followed.clear()
            ignored.clear()
        self.after_backward = after_backward
        self.listeners: dict[FrameType, Listener] = {}
        self.thread = threading.get_ident()
        self.ticks = 0  # serial numbers that we took to read the counter, and no node has
        self.block, self._since = frame, next_serial()
        if frame:
            self.listeners[frame] = _Follower(self, _lines_of(frame), None)
            self.listeners[frame].line(frame, frame.f_lineno)
        _this_thread.watcher = self
        self.hook: Hook | None = Hook(self)

    def stop(self) -> None:
        if self.hook:
            self.hook.remove()
        _this_thread.watcher = self.hook = None
        for frame, listener in reversed(list(self.listeners.items())):
            listener.leave(frame, None, True)
        if (block := self.block) and (block.f_code.co_flags & CO_OPTIMIZED or not _is_main(block)):
            found = reach([block])  # these variables may be out of reach by the time of the picture
            log.add((self._since, next_serial(), self.thread, found, (), ()), 100 + len(found.holdings))
        self.block = None

    def enter(self, frame: FrameType) -> Listener | None:
        code = frame.f_code
        listener: Listener
        if id(code) in _followed:
            listener = _Follower(self, _followed[id(code)][1], _function(frame))
        elif foreign.is_constructor(code):
            foreign.constructors[id(code)] = code
            return _Birth()
        elif code.co_name == "backward":
            is_inner = any(each.f_code.co_name == "backward" for each in self.listeners)
            if not self.after_backward or is_inner or key_of(first_argument(frame)) is None:
                return None
            listener = _Backward(self, self.after_backward, first_argument(frame))
        elif _is_followed(frame):
            listener = _Follower(self, _lines_of(frame), _function(frame))
        else:
            ignored[id(code)] = code
            return None
        self.listeners[frame] = listener
        return listener


@contextmanager
def unwatched() -> Iterator[None]:
    """Our own work need not be watched, and is quicker without."""
    watcher: Watcher | None = getattr(_this_thread, "watcher", None)
    if watcher is None or watcher.hook is None:
        yield
        return
    watcher.hook.remove()
    watcher.hook = None
    for frame, listener in reversed(watcher.listeners.items()):
        if isinstance(listener, _Follower):
            listener.note_so_far(frame)
    try:
        yield
    finally:
        watcher.hook = Hook(watcher)


def _lines_of(frame: FrameType) -> dict[int, Statement]:
    code = frame.f_code
    if id(code) not in _followed:
        _followed[id(code)] = code, statements_by_line(code, frame.f_globals)
    return _followed[id(code)][1]


def _is_main(frame: FrameType) -> bool:
    return frame.f_globals is getattr(sys.modules.get("__main__"), "__dict__", None)


def _is_followed(frame: FrameType) -> bool:
    """The methods of another engine's Value are operations, as ours are, even in the user's own file."""
    code = frame.f_code
    if code.co_name in _PART_OF_A_STATEMENT or code.co_qualname.startswith(_WRITTEN_BY_DATACLASS):
        return False
    if not is_users(code.co_filename):  # the layers of an installed engine, such as micrograd's, fold too
        is_ours = frame.f_globals.get("__name__", "").startswith(__name__.partition(".")[0])
        return (
            code.co_name == "__call__" and not is_ours and hasattr(type(first_argument(frame)), "parameters")
        )
    owner = code.co_qualname.rpartition(".")[0]
    if foreign.is_foreign(argument := first_argument(frame)):
        _engine_classes.update((code.co_filename, kind.__qualname__) for kind in type(argument).__mro__)
    outer = owner.removesuffix(".<locals>").rpartition(".")[0] if owner.endswith("<locals>") else owner
    return (code.co_filename, outer) not in _engine_classes


def _function(frame: FrameType) -> Function:
    code, scope = frame.f_code, frame.f_locals
    names = code.co_varnames[: code.co_argcount]
    arguments = []
    owner = scope.get(names[0]) if names else None
    is_method = names[:1] == ("self",) or ("." in code.co_qualname and hasattr(type(owner), code.co_name))
    for name in names[is_method:]:
        thing: Any = scope.get(name)
        while is_row(thing) and len(thing) and thing[0] is not thing:
            thing = thing[0]
        if (key := key_of(thing)) is not None:
            arguments.append((name, key))
    if not is_method:
        return Function(code.co_name, "", 0, tuple(arguments))
    return Function(code.co_name, type(owner).__name__, id(owner), tuple(arguments), names[0])


class _Follower:
    """Follows one call of the user's code from statement to statement."""

    __slots__ = ("began", "function", "lines", "made", "since", "statement", "turns", "watcher")

    def __init__(self, watcher: Watcher, lines: dict[int, Statement], function: Function | None) -> None:
        self.watcher, self.lines, self.function = watcher, lines, function
        self.statement: Statement | None = None
        self.turns: Turns = ()
        watcher.ticks += 1
        self.since = next_serial()
        self.made = self.since - watcher.ticks  # it grows only when a node is made
        self.began = self.since, self.made

    def line(self, frame: FrameType, line: int) -> None:
        statement = self.lines.get(line)
        if statement is self.statement:
            return
        watcher = self.watcher
        watcher.ticks += 1
        now = next_serial()
        made = now - watcher.ticks
        if made != self.made:
            self._note_statement(frame, now, made, None)
        self.statement, self.since, self.made = statement, now, made
        if statement is None:  # what a `class` or a `def` makes is no part of the statement before it
            return
        turns, depth = self.turns, statement.depth
        if statement.is_loop:
            turn = turns[depth] if len(turns) > depth else None
            turn = (statement, turn[1], turn[2] + 1) if turn and turn[0] is statement else (statement, now, 1)
            self.turns = (*turns[:depth], turn)
        elif len(turns) != depth:  # it has left a loop, or else began inside one, as a generator does
            self.turns = turns[:depth] + (None,) * (depth - len(turns))

    def leave(self, frame: FrameType, value: Any, has_failed: bool) -> None:
        self.note_so_far(frame, value)
        self.watcher.listeners.pop(frame, None)

    def note_so_far(self, frame: FrameType, value: Any = None) -> None:
        """A later note with the same start will replace these."""
        watcher = self.watcher
        watcher.ticks += 1
        now = next_serial()
        made = now - watcher.ticks
        since, made_before = self.began
        if made == made_before:
            return
        returned = snapshot(value, _most(made - made_before))
        if type(value) is tuple and type(returned) is tuple and returned.count(None) == len(returned) - 1:
            returned = next(filter(None, returned))  # `return loss, accuracy` gives no vector
        results = () if returned is None else (("", returned),)
        if made != self.made:
            self._note_statement(frame, now, made, results)
        if self.function:
            log.add((since, now, watcher.thread, self.function, (), results))

    def _note_statement(self, frame: FrameType, now: int, made: int, returned: Results | None) -> None:
        if (statement := self.statement) is None:
            return
        results: Results = ()
        scope = frame.f_locals if statement.targets else {}
        for target in statement.targets:
            if type(target) is ast.Name and (key := key_of(scope.get(target.id))):  # the usual case
                results += ((target.id, key),)
                continue
            try:
                name, thing = follow(target, (scope, frame.f_globals))
            except LookupError:  # the statement failed, or only the user's own code can read its target
                name, thing = "", None
            most = _most(made - self.made)
            results += ((name, snapshot(thing, most) or snapshot_of_parts(thing, most)),)
        if returned and statement.is_return:
            results += returned
        note = (self.since, now, self.watcher.thread, statement, self.turns, results)
        log.add(note, (made - self.made) >> 4)


def _most(made: int) -> int:
    """How much of a result to look at. A list that grows each turn must not be read whole each turn."""
    return 64 + 4 * made


class _Birth:
    """Another engine's `__init__`. Once they know its code, the hooks have a quicker way."""

    def line(self, frame: FrameType, line: int) -> None: ...

    def leave(self, frame: FrameType, value: Any, has_failed: bool) -> None:
        foreign.note_birth(frame)


class _Backward:
    """Hands the result of a backward pass to `action`, when that returns."""

    def __init__(self, watcher: Watcher, action: Callable[[Any], None], argument: Any) -> None:
        self.watcher, self.action, self.argument = watcher, action, argument

    def line(self, frame: FrameType, line: int) -> None: ...

    def leave(self, frame: FrameType, value: Any, has_failed: bool) -> None:
        self.watcher.listeners.pop(frame, None)
        if not has_failed:
            self.action(self.argument)
