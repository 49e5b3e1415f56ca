"""The hook for Python 3.11. A thread has one trace function, so ours passes each event on to any other."""

import dis
import sys
import threading
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from ...engine import Node
from .listening import Listener, Watcher, ignored

_PACKAGE = __name__.partition(".")[0]
_ENGINE = frozenset(
    name for name in sys.modules if name.startswith((f"{_PACKAGE}.engine", f"{_PACKAGE}.rules"))
)
_RETURNS = (dis.opmap["RETURN_VALUE"], dis.opmap["YIELD_VALUE"])
_this_thread = threading.local()
_switching = threading.Lock()
_hooks: set["Hook"] = set()
_settrace = sys.settrace


class Hook:
    def __init__(self, watcher: Watcher) -> None:
        global _settrace
        self._watcher = watcher
        self._heard = 0  # calls
        self._is_arithmetic: dict[CodeType, bool] = {}  # of each list comprehension
        with _switching:
            if not _hooks:  # a debugger that starts inside the block must not take our place
                _settrace, sys.settrace = sys.settrace, _settrace_beside_ours
            _hooks.add(self)
        _this_thread.hook = self
        self.stand_before(sys.gettrace())

    def stand_before(self, theirs: Any) -> None:
        enter = self._watcher.enter
        skipped = frozenset() if self._watcher.wants_library else _ENGINE

        def alone(frame: FrameType, event: str, _: Any) -> Any:
            try:
                if frame.f_globals["__name__"] in skipped:  # the quickest test there is, for the usual case
                    return None
            except KeyError:
                pass
            code = frame.f_code
            if code.co_name == "<listcomp>":
                return self._in_comprehension(frame)
            if id(code) not in ignored and (listener := enter(frame)):
                self._heard += 1
                frame.f_trace_lines = listener.wants_lines
                return _Relay(self, listener, None).trace
            return None

        def beside_theirs(frame: FrameType, event: str, argument: Any) -> Any:
            local = theirs(frame, event, argument)
            self.reinstate()  # coverage puts itself back whenever it hears of a call
            listener = None if id(frame.f_code) in ignored else enter(frame)
            return _Relay(self, listener, local).trace if listener else local

        self._theirs, self._ours = theirs, beside_theirs if theirs else alone
        self.reinstate(frames_too=True)

    def _in_comprehension(self, frame: FrameType) -> Any:
        """Any trace function makes our operations three times slower, so have none while only they run.

        That is so in a list comprehension that names no function, and that called none of the user's before.
        """
        code, heard = frame.f_code, self._heard
        if code in self._is_arithmetic:
            return _Pause(self) if self._is_arithmetic[code] and self._would_end_block(frame) else None

        def learn(frame: FrameType, event: str, made: Any) -> None:
            if event == "return" and made and isinstance(made[0], Node):
                self._is_arithmetic[code] = heard == self._heard and not _names_a_function(frame)

        frame.f_trace_lines = False
        return learn

    def _would_end_block(self, frame: Any) -> bool:
        """Whether an error here would. One that was caught could keep its frame, and so the pause, alive."""
        block, start = self._watcher.block, self._watcher.start
        while frame and frame is not block:
            if frame.f_code.co_exceptiontable and _handler(frame.f_code, frame.f_lasti):
                return False
            frame = frame.f_back
        return bool(frame) and _handler(frame.f_code, frame.f_lasti) == _handler(frame.f_code, start + 2)

    def reinstate(self, frames_too: bool = False) -> None:
        if self not in _hooks:
            return
        for frame, listener in self._watcher.listeners.items() if frames_too else ():
            if not _relay_of(frame):
                frame.f_trace = _Relay(self, listener, frame.f_trace).trace
        if sys.gettrace() is not self._ours:
            _settrace(self._ours)  # last, or a debugger would stop in the lines above

    def remove(self) -> None:
        with _switching:
            _hooks.remove(self)
            if not _hooks:
                sys.settrace = _settrace
        _this_thread.hook = None
        for frame in self._watcher.listeners:
            if relay := _relay_of(frame):
                frame.f_trace = relay.theirs
        _settrace(self._theirs)


class _Pause:
    """Turns tracing off until it goes, which it does with the frame whose trace function it is."""

    def __init__(self, hook: Hook) -> None:
        self._hook, self._thread = hook, threading.get_ident()
        _settrace(None)

    def __call__(self, *_: Any) -> None:
        """Only a debugger that starts meanwhile brings events here."""

    def __del__(self) -> None:
        if threading.get_ident() == self._thread:
            self._hook.reinstate()


@lru_cache(256)
def _handler(code: CodeType, offset: int) -> int:
    """Where an error at this instruction is caught, or 0."""
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return next((entry.target for entry in entries if entry.start <= offset < entry.end), 0)


def _names_a_function(frame: FrameType) -> bool:
    """Python's own, such as sum and zip, do not count."""
    codes = [frame.f_code]
    for code in codes:  # the list grows as we walk it
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    named = [frame.f_globals.get(name) for code in codes for name in code.co_names]
    return any(map(callable, [*named, *frame.f_locals.values()]))


class _Relay:
    """One frame's trace function."""

    __slots__ = ("hook", "listener", "theirs")

    def __init__(self, hook: Hook, listener: Listener, theirs: Any) -> None:
        self.hook, self.listener, self.theirs = hook, listener, theirs

    def trace(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            self.listener.line(frame, frame.f_lineno)
        elif event == "return":
            self.listener.leave(frame, argument, frame.f_code.co_code[frame.f_lasti] not in _RETURNS)
        if self.theirs:
            self.theirs = self.theirs(frame, event, argument) or self.theirs
            self.hook.reinstate(frames_too=True)  # a debugger clears them on "continue"


def _relay_of(frame: FrameType) -> _Relay | None:
    relay = getattr(frame.f_trace, "__self__", None)
    return relay if isinstance(relay, _Relay) else None


def _settrace_beside_ours(function: Any) -> None:
    hook = getattr(_this_thread, "hook", None)
    if hook is None:
        _settrace(function)
    else:  # a tool that saved the trace function and now puts it back is handing us our own
        is_ours = getattr(function, "__module__", None) == __name__
        hook.stand_before(None if is_ours else function)
