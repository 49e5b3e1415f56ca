"""What a terminal remembers of a lesson from one sitting to the next: the place, and what was typed."""

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path

from ..files import write_file


class Bookmark:
    """The file is read at each use, so that two terminals keep each other's answers."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._path, self._warn = path, warn

    def __getitem__(self, key: str) -> str:
        return self._read().get(key, "")

    def __setitem__(self, key: str, text: str) -> None:
        notes = self._read()
        if text != notes.get(key, ""):
            write_file(self._path, json.dumps(notes | {key: text}, indent=1, ensure_ascii=False).encode())

    def _read(self) -> dict[str, str]:
        try:
            return {key: str(text) for key, text in json.loads(self._path.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, AttributeError):
            names = (self._path.with_suffix(f".damaged-{number}.txt") for number in count(1))
            kept = self._path.rename(next(name for name in names if not name.exists()))
            self._warn(f"Your saved place and answers cannot be read. What is left of them is now in {kept}")
            return {}
