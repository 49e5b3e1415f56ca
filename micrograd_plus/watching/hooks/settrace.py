"""The hook for Python 3.11. A thread has one trace function, so ours passes each event on to any other."""

import dis
import sys
import threading
from functools import partial
from inspect import isfunction, isgeneratorfunction
from traceback import walk_stack
from types import FrameType
from typing import Any

from ...engine import Tensor, Value
from ...errors import MicrogradError
from ..foreign import constructors, note_birth
from .listening import Listener, Watcher, ignored

_OPERATIONS = {  # by the id of their code
    id(method.__code__)
    for kind in (*Value.__mro__, *Tensor.__mro__)
    for name, method in vars(kind).items()
    if isfunction(method) and not isgeneratorfunction(method) and name != "backward"
}
_RETURNS = (dis.opmap["RETURN_VALUE"], dis.opmap["YIELD_VALUE"])
_this_thread = threading.local()
_switching = threading.Lock()
_hooks: set["Hook"] = set()
_settrace = sys.settrace


class Hook:
    def __init__(self, watcher: Watcher) -> None:
        global _settrace
        self._watcher = watcher
        self._pause: Any = type("Pause", (_Pause,), {"__slots__": ()})
        with _switching:
            if not _hooks:  # a debugger that starts inside the block must not take our place
                _settrace, sys.settrace = sys.settrace, _settrace_beside_ours
                MicrogradError.__init__ = _end_pause  # type: ignore[method-assign,assignment]
            _hooks.add(self)
        _this_thread.hook = self
        self.stand_before(sys.gettrace())

    def stand_before(self, theirs: Any) -> None:
        enter, pause = self._watcher.enter, self._pause

        def alone(frame: FrameType, event: str, _: Any) -> Any:
            code = id(frame.f_code)
            if code in _OPERATIONS:
                _settrace(None)
                return pause()
            if code in ignored:
                return None
            if code in constructors:
                frame.f_trace_lines = False
                return _in_constructor
            listener = enter(frame)
            return listener and _Relay(self, listener, None).trace

        def beside_theirs(frame: FrameType, event: str, argument: Any) -> Any:
            local = theirs(frame, event, argument)
            self.reinstate()  # coverage puts itself back whenever it hears of a call
            listener = None if id(frame.f_code) in ignored else enter(frame)
            return _Relay(self, listener, local).trace if listener else local

        self._theirs, self._ours = theirs, beside_theirs if theirs else alone
        pause.__del__ = staticmethod(partial(_settrace, self._ours))  # twice as quick as a method
        self.reinstate(frames_too=True)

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
                del MicrogradError.__init__
        _this_thread.hook = None
        del self._pause.__del__
        for frame in self._watcher.listeners:
            if relay := _relay_of(frame):
                frame.f_trace = relay.theirs
        _settrace(self._theirs)


class _Pause:
    """Any trace function makes our operations three times slower, so there is none while one runs.

    This stands as the trace function of the operation's frame, so it goes when that returns. Its `__del__`
    then turns tracing on again.
    """

    __slots__ = ()

    def __call__(self, *_: Any) -> None:
        """Only a debugger that starts meanwhile brings events here."""


def _end_pause(error: MicrogradError, *arguments: Any) -> None:
    """An error keeps its frames alive, and the pause with them, for as long as someone holds it."""
    super(MicrogradError, error).__init__(*arguments)
    for frame, _ in walk_stack(sys._getframe()):
        if isinstance(frame.f_trace, _Pause):
            frame.f_trace = None


def _in_constructor(frame: FrameType, event: str, _: Any) -> None:
    if event == "return":
        note_birth(frame)


class _Relay:
    """One frame's trace function."""

    __slots__ = ("hook", "listener", "theirs")

    def __init__(self, hook: Hook, listener: Listener, theirs: Any) -> None:
        self.hook, self.listener, self.theirs = hook, listener, theirs

    def trace(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            self.listener.line(frame, frame.f_lineno)
        elif event == "return":
            has_failed = argument is None and frame.f_code.co_code[frame.f_lasti] not in _RETURNS
            self.listener.leave(frame, argument, has_failed)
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
