"""Who a hook reports to."""

from types import CodeType, FrameType
from typing import Any, Protocol


class Listener(Protocol):
    """Hears of one frame."""

    wants_lines: bool

    def line(self, frame: FrameType, line: int) -> None: ...
    def leave(self, frame: FrameType, value: Any, has_failed: bool) -> None: ...


class Watcher(Protocol):
    """Hears of each call in one thread."""

    listeners: dict[FrameType, Listener]
    block: FrameType | None  # the frame of the `with` statement
    start: int  # the offset of its instruction
    wants_library: bool  # whether any call inside this package matters to it

    def enter(self, frame: FrameType) -> Listener | None: ...


ignored: dict[int, CodeType] = {}
"""Code that no watcher wants to hear of again, by id, which is much quicker to look up than code itself."""
