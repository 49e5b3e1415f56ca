"""The hook from Python 3.12 on. `sys.monitoring` serves several tools, and does not slow libraries."""

import sys
import threading
from collections.abc import Callable
from types import CodeType
from typing import Any

from ...errors import UnsupportedError
from ..foreign import constructors, note_birth
from .listening import Watcher, ignored

assert sys.version_info >= (3, 12)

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
                    raise UnsupportedError("watch() needs sys.monitoring, but other tools have all of it.")
                _tool = free[0]
                _monitoring.use_tool_id(_tool, "micrograd_plus")
                for event, callback in _CALLBACKS.items():
                    _monitoring.register_callback(_tool, event, callback)
            self._thread = threading.get_ident()
            _watchers[self._thread] = watcher
            for code in [*constructors.values(), *(frame.f_code for frame in watcher.listeners)]:
                _follow(code)
            _monitoring.set_events(_tool, _events.PY_START | _events.PY_RESUME | _events.PY_UNWIND)

    def remove(self) -> None:
        with _switching:
            del _watchers[self._thread]
            if not _watchers:
                _monitoring.set_events(_tool, 0)
                while _followed:
                    _monitoring.set_local_events(_tool, _followed.popitem()[1], 0)
                _monitoring.free_tool_id(_tool)


def _follow(code: CodeType) -> None:
    if id(code) not in _followed:
        _followed[id(code)] = code
        lines = 0 if id(code) in constructors else _events.LINE
        _monitoring.set_local_events(_tool, code, lines | _events.PY_RETURN | _events.PY_YIELD)


def _on_start(code: CodeType, _: int) -> Any:
    if id(code) in ignored:
        return _monitoring.DISABLE
    if (watcher := _watchers.get(threading.get_ident())) and watcher.enter(sys._getframe(1)):
        _follow(code)
    return _monitoring.DISABLE if id(code) in constructors else None  # only its return matters


def _on_line(_: CodeType, line: int) -> None:
    watcher, frame = _watchers.get(threading.get_ident()), sys._getframe(1)
    if watcher and (listener := watcher.listeners.get(frame)):
        listener.line(frame, line)


def _on_leaving(has_failed: bool) -> Callable[[CodeType, int, Any], None]:
    def callback(code: CodeType, _: int, value: Any) -> None:
        frame = sys._getframe(1)
        if id(code) in constructors:
            note_birth(frame)
        elif (watcher := _watchers.get(threading.get_ident())) and (listener := watcher.listeners.get(frame)):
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
