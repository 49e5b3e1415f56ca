"""A terminal's text and keys. Nothing here waits unless a person is at both ends."""

from collections.abc import Callable
from pathlib import Path

from rich.console import Group, RenderableType
from rich.control import Control
from rich.padding import Padding
from rich.segment import ControlType
from rich.syntax import Syntax
from rich.text import Text

from ..narration.text import printable
from ..render.terminal import console, is_interactive, read_key, read_line
from .markup import HARD_SPACE, as_rich, unbroken

_WIDEST = 100  # longer lines of prose are tiring to read
_PROMPT_ROOM = 4  # lines
_MARGIN = 4  # columns, before code


class Quit(BaseException):
    """The learner is leaving. This is no Exception, so that no lesson or answer can swallow it."""


class Screen:
    def __init__(self, pause: bool, when_full: Callable[[], None]) -> None:
        self.is_attended = pause and is_interactive()
        self.console = console()
        self.console.width = min(self.console.width, _WIDEST)
        self.unread_lines = 0  # since the learner last pressed a key
        self._when_full = when_full

    def write(self, thing: RenderableType) -> None:
        """Print after a blank line. If that would scroll unread text away, let the learner read first."""
        lines = self._lines(thing)
        if self.unread_lines + len(lines) + _PROMPT_ROOM > self.console.height:
            self._when_full()
        self._print(lines)

    def _lines(self, thing: RenderableType) -> list[Text]:
        lines = [Text()]
        for segments in self.console.render_lines(thing, pad=False):
            line = Text.assemble(
                *[(text.replace(HARD_SPACE, " "), style or "") for text, style, _ in segments]
            )
            line.rstrip()
            if line or lines[-1]:
                lines.append(line)
        return lines if lines[-1] else lines[:-1]

    def _print(self, lines: list[Text]) -> None:
        self.console.print(Text("\n").join(lines), soft_wrap=True)
        self.unread_lines += len(lines)

    def prose(self, markdown: str) -> None:
        self.write(as_rich(markdown))

    def code(self, source: str) -> None:
        """A line that is too long goes on further in, where it cannot be taken for a new statement."""
        rows: list[RenderableType] = []
        for line in Syntax("", "python", theme="ansi_dark").highlight(source).split():
            first = line.wrap(self.console, self.console.width - _MARGIN)[0]
            rows.append(first)
            if rest := line.plain[len(first) :].lstrip():
                depth = len(line) - len(line.plain.lstrip())
                rows.append(Padding.indent(line[-len(rest) :], depth + 2 * _MARGIN))
        self.write(Padding.indent(Group(*rows), _MARGIN))
        self._print([Text()])  # to set off whatever the code prints

    def note(self, text: str, style: str = "") -> None:
        """Print plain text, which may hold the learner's own words."""
        indented = Padding.indent(Text(printable(text, limit=2000), style), len(text) - len(text.lstrip(" ")))
        self._print(self._lines(indented)[1:])

    def path(self, path: Path, lead: str = "") -> None:
        """Print a path on one line however long it is, so that it can be copied."""
        self._print([Text.assemble(lead, (printable(path, limit=2000), "underline"))])

    def key(self, onward: str, **choices: str) -> str:
        """Offer some keys, and return the one pressed, or "next" for Enter or Space."""
        offers = {"Enter": onward} | choices | {"q": "quit"}
        labels = [unbroken(f"[{key}] {meaning}") for key, meaning in offers.items()]
        prompt = self._lines(Text("  ".join(labels), "cyan"))
        self._print(prompt)
        self.unread_lines = 0
        key = ""
        while key not in ("next", "quit", *choices):
            key = read_key().replace("back", "b")
        rub_out_line = (ControlType.CURSOR_UP, 1), (ControlType.ERASE_IN_LINE, 2)
        self.console.control(Control(*rub_out_line * len(prompt)))  # so that the page reads on
        if key == "quit":
            raise Quit
        return key

    def line(self, prompt: str) -> str:
        self.unread_lines = 0
        try:
            typed = read_line(prompt)
        except EOFError:
            raise Quit from None
        if typed.lower() in ("q", "quit"):
            raise Quit
        return typed
