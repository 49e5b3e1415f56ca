"""Has Python report calls and lines, without getting in the way of a debugger or of coverage.

From 3.12 on, `sys.monitoring` serves several tools at once, and lets library code run at full speed. 3.11 has
one trace function for each thread, so ours passes every event on to the one that it replaced.
"""

import dis
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Protocol

from ..errors import UnsupportedError


class Listener(Protocol):
    """Hears of one frame."""

    wants_lines: bool

    def line(self, frame: FrameType, line: int) -> None: ...
    def leave(self, frame: FrameType, value: Any, has_failed: bool) -> None: ...


class Watcher(Protocol):
    """Hears of each call in one thread."""

    listeners: dict[FrameType, Listener]

    def enter(self, frame: FrameType) -> Listener | None: ...


ignored: dict[int, CodeType] = {}
"""Code that no watcher wants to hear of again, by id, which is much quicker to look up than code itself."""


if sys.version_info >= (3, 12):
    _monitoring, _events = sys.monitoring, sys.monitoring.events
    _watchers: dict[int, Watcher] = {}  # by thread
    _followed: dict[int, CodeType] = {}
    _switching = threading.Lock()
    _tool = 0

    class Hook:
        def __init__(self, watcher: Watcher) -> None:
            global _tool
            with _switching:
                if not _watchers:
                    free = [tool for tool in (4, 3, 5, 2) if _monitoring.get_tool(tool) is None]
                    if not free:
                        raise UnsupportedError(
                            "watch() needs sys.monitoring, but other tools have all of it."
                        )
                    _tool = free[0]
                    _monitoring.use_tool_id(_tool, "micrograd_plus")
                    for event, callback in _CALLBACKS.items():
                        _monitoring.register_callback(_tool, event, callback)
                self._thread = threading.get_ident()
                _watchers[self._thread] = watcher
                for frame, listener in watcher.listeners.items():
                    _follow(frame.f_code, listener)
                _monitoring.set_events(_tool, _events.PY_START | _events.PY_RESUME | _events.PY_UNWIND)

        def remove(self) -> None:
            with _switching:
                del _watchers[self._thread]
                if not _watchers:
                    _monitoring.set_events(_tool, 0)
                    while _followed:
                        _monitoring.set_local_events(_tool, _followed.popitem()[1], 0)
                    _monitoring.free_tool_id(_tool)

    def _follow(code: CodeType, listener: Listener) -> None:
        if id(code) not in _followed:
            _followed[id(code)] = code
            lines = _events.LINE if listener.wants_lines else 0
            _monitoring.set_local_events(_tool, code, lines | _events.PY_RETURN | _events.PY_YIELD)

    def _on_start(code: CodeType, _: int) -> Any:
        if id(code) in ignored:
            return _monitoring.DISABLE
        if (watcher := _watchers.get(threading.get_ident())) and (
            listener := watcher.enter(sys._getframe(1))
        ):
            _follow(code, listener)
        return None

    def _on_line(_: CodeType, line: int) -> None:
        watcher, frame = _watchers.get(threading.get_ident()), sys._getframe(1)
        if watcher and (listener := watcher.listeners.get(frame)):
            listener.line(frame, line)

    def _on_leaving(has_failed: bool) -> Callable[[CodeType, int, Any], None]:
        def callback(_: CodeType, __: int, value: Any) -> None:
            watcher, frame = _watchers.get(threading.get_ident()), sys._getframe(1)
            if watcher and (listener := watcher.listeners.get(frame)):
                listener.leave(frame, None if has_failed else value, has_failed)

        return callback

    _CALLBACKS: dict[int, Callable[..., Any]] = {
        _events.PY_START: _on_start,
        _events.PY_RESUME: _on_start,
        _events.LINE: _on_line,
        _events.PY_RETURN: _on_leaving(False),
        _events.PY_YIELD: _on_leaving(False),
        _events.PY_UNWIND: _on_leaving(True),
    }

else:
    _RETURNS = (dis.opmap["RETURN_VALUE"], dis.opmap["YIELD_VALUE"])
    _this_thread = threading.local()
    _switching = threading.Lock()
    _hooks: set["Hook"] = set()
    _settrace = sys.settrace

    class Hook:
        def __init__(self, watcher: Watcher) -> None:
            global _settrace
            self._watcher = watcher
            with _switching:
                if not _hooks:  # a debugger that starts inside the block must not take our place
                    _settrace, sys.settrace = sys.settrace, _settrace_beside_ours
                _hooks.add(self)
            _this_thread.hook = self
            self.stand_before(sys.gettrace())

        def stand_before(self, theirs: Any) -> None:
            enter = self._watcher.enter

            def alone(frame: FrameType, event: str, _: Any) -> Any:
                if id(frame.f_code) not in ignored and (listener := enter(frame)):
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
