"""Shows that a slow cell is still at work, on a line that is rubbed out before anything else is printed."""

import threading
import time
from typing import Any, TextIO

_PATIENCE = 1.0  # seconds of silence before the line shows, and between its changes


class Clock:
    """Stands in for a stream, so that it knows when something else is printed."""

    def __init__(self, stream: TextIO) -> None:
        self.is_muted = False  # then what is written is dropped, and only the clock shows
        self._stream = stream
        self._lock = threading.Lock()
        self._finished: threading.Event | None = None
        self._shown = ""
        self._is_line_empty = True

    def start(self) -> None:
        if not self._finished:
            self._finished = threading.Event()
            threading.Thread(target=self._tick, args=(self._finished,), daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            if self._finished:
                self._finished.set()
            self._finished = None
            self._show("")

    def write(self, text: str) -> int:
        if self.is_muted:
            return len(text)
        with self._lock:
            self._show("")
            self._is_line_empty = text.endswith("\n") if text else self._is_line_empty
            return self._stream.write(text)

    def _tick(self, finished: threading.Event) -> None:
        start = time.monotonic()
        while not finished.wait(_PATIENCE):
            with self._lock:
                if self._is_line_empty and not finished.is_set():
                    self._show(f"Working, {time.monotonic() - start:.0f} s so far. Ctrl-C quits.")

    def _show(self, line: str) -> None:
        if line or self._shown:
            self._stream.write(f"\r{' ' * len(self._shown)}\r{line}")
            self._stream.flush()
        self._shown = line

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
