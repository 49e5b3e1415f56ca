"""Who a hook reports to."""

from types import CodeType, FrameType
from typing import Any, Protocol


class Listener(Protocol):
    """Hears of one frame."""

    def line(self, frame: FrameType, line: int) -> None: ...
    def leave(self, frame: FrameType, value: Any, has_failed: bool) -> None: ...


class Watcher(Protocol):
    """Hears of each call in one thread."""

    listeners: dict[FrameType, Listener]

    def enter(self, frame: FrameType) -> Listener | None: ...


ignored: dict[int, CodeType] = {}
"""Code that no watcher wants to hear of again, by id, which is much quicker to look up than code itself."""
