"""What a terminal remembers of a lesson from one sitting to the next: the place, and what was typed."""

import json
from pathlib import Path

from ..files import write_file


class Bookmark:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._notes = {key: str(text) for key, text in json.loads(path.read_bytes()).items()}
        except (FileNotFoundError, ValueError, AttributeError):  # only a convenience, so no cause to stop
            self._notes = {}

    def __getitem__(self, key: str) -> str:
        return self._notes.get(key, "")

    def __setitem__(self, key: str, text: str) -> None:
        if text != self[key]:
            self._notes[key] = text
            write_file(self._path, json.dumps(self._notes, indent=1, ensure_ascii=False).encode())
