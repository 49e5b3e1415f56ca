"""Runs a learner's code with an eye on it: which lines ran, and whether it will ever stop."""

import contextlib
import dis
import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable, Container
from functools import lru_cache
from itertools import takewhile
from types import CodeType, FrameType
from typing import Any, NamedTuple

MOST_LINES = 250_000  # in one run. An engine needs about a hundred for the expressions that it is given.


class Place(NamedTuple):
    file: str
    line: int

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()


class Endless(BaseException):
    """Stops a run. It is no Exception, so that an `except Exception` in the loop lets it through."""


class Trace:
    def __init__(self, files: Container[str], constructor: CodeType | None = None) -> None:
        self.files = files
        self.places: set[tuple[str, int]] = set()
        self.nodes_made = 0
        self.lines_left = MOST_LINES
        self.observer: Callable[[FrameType, str, Any], None] | None = None
        self.error: BaseException | None = None
        self._constructor = constructor

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call it with nothing to print to or to read from. What it raises goes into `error`."""
        tracer, keyboard, depth = sys.gettrace(), sys.stdin, sys.getrecursionlimit()
        unseen = io.TextIOWrapper(io.BytesIO(), "utf-8")
        with (
            contextlib.redirect_stdout(unseen),
            contextlib.redirect_stderr(unseen),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            sys.stdin = io.StringIO()
            sys.settrace(self._on_call)
            try:
                return function(*arguments)
            except (Exception, SystemExit, Endless) as error:
                self.error = error
                return None
            finally:
                sys.settrace(tracer)
                sys.stdin = keyboard
                sys.setrecursionlimit(depth)

    @property
    def error_place(self) -> Place | None:
        """The innermost of their lines that was running, or for endless recursion the one that recurs."""
        frames = traceback.walk_tb(self.error.__traceback__ if self.error else None)
        places = [Place(frame.f_code.co_filename, line) for frame, line in frames]
        theirs = [place for place in reversed(places) if place.file in self.files]
        if isinstance(self.error, RecursionError):
            return max(theirs[:50], key=theirs.count, default=None)
        return theirs[0] if theirs else None

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        self.nodes_made += frame.f_code is self._constructor
        if frame.f_code.co_filename not in self.files:
            return None
        frame.f_trace_opcodes = _jumps_on_the_spot(frame.f_code)
        return self._on_event(frame, event, None)

    def _on_event(self, frame: FrameType, event: str, returned: Any) -> Any:
        if event in ("line", "opcode"):
            self.places.add((frame.f_code.co_filename, frame.f_lineno))
            self.lines_left -= 1
            if self.lines_left < 0:
                raise Endless
        if self.observer:
            self.observer(frame, event, returned if event == "return" else None)
        return self._on_event


@lru_cache(256)
def _jumps_on_the_spot(code: CodeType) -> bool:
    """As `while True: pass` does, which Python 3.11 runs without ever announcing a line."""
    return any(op.opcode in dis.hasjrel and op.argval == op.offset for op in dis.get_instructions(code))


def stack_of(frame: FrameType | None, files: Container[str]) -> list[Place]:
    """Their lines that are running, innermost first. The one that called the checker is not among them."""
    stack = takewhile(lambda each: each[0].f_code is not Trace.run.__code__, traceback.walk_stack(frame))
    places = [Place(each.f_code.co_filename, line) for each, line in stack]
    return [place for place in places if place.file in files] if frame else []


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": .")
