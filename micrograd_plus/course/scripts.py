"""Finds the lessons and reads their cells. A lesson is a percent-format script named NN_name.py."""

import linecache
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..errors import ArgumentError

_PERCENT = {"extension": ".py", "format_name": "percent", "comment_magics": False}
_LINT_COMMENT = re.compile(r" *# (fmt: \w+|noqa\b.*)$", re.MULTILINE)  # of no use to a learner
_PARTS = [(0, "Slopes and graphs"), (6, "Learning"), (14, "Networks at work"), (20, "Towards a GPT")]
_IN_WHEEL = Path(__file__).parent / "lessons"
FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "lessons"


@dataclass(frozen=True)
class Cell:
    """A cell that opens with `# %% exercise 4.2` has the role "exercise" and the key "4.2"."""

    source: str
    is_prose: bool
    role: str = ""
    key: str = ""


def read_cells(path: Path) -> tuple[Cell, ...]:
    return _parsed(path.read_text(encoding="utf-8-sig"))


@cache
def _parsed(script: str) -> tuple[Cell, ...]:
    import jupytext  # slow to load, and a browser's Python has none

    cells = []
    for cell in jupytext.reads(_LINT_COMMENT.sub("", script), fmt=_PERCENT).cells:
        role, _, key = cell.metadata.get("title", "").partition(" ")
        cells.append(Cell(cell.source.strip("\n"), cell.cell_type == "markdown", role, key))
    return tuple(cells)


def register_source(source: str, name: str) -> None:
    """Put code that has no file where tracebacks, inspect.getsource and `watch` look for its lines."""
    linecache.cache[name] = (len(source), None, (source + "\n").splitlines(keepends=True), name)


@dataclass(frozen=True)
class Lesson:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return read_cells(self.path)

    @cached_property
    def _opening(self) -> tuple[str, ...]:
        opening = re.match(r"# (\d+)\. (.+)\n\n\*([^*]+)\*", self.cells[0].source if self.cells else "")
        if not opening:
            raise ArgumentError(
                f"{self.path} is not a lesson, which opens with `# N. Title` and then its *question*."
            )
        return opening.groups()

    @property
    def number(self) -> int:
        return int(self._opening[0])

    @property
    def title(self) -> str:
        return self._opening[1]

    @property
    def question(self) -> str:
        return " ".join(self._opening[2].split())

    @property
    def part(self) -> str:
        return next(title for first, title in reversed(_PARTS) if self.number >= first)

    @property
    def following(self) -> "Lesson | None":
        return _numbered(self.number + 1)

    @property
    def glossary(self) -> dict[str, str]:
        """The terms of the glossary cell, whose items read `- **term**: meaning`."""
        text = "\n".join(cell.source for cell in self.cells if cell.role == "glossary")
        items = re.findall(r"^- \*\*(.+?)\*\*: (.+(?:\n  .+)*)", text, re.MULTILINE)
        return {term: " ".join(meaning.split()) for term, meaning in items}

    @cached_property
    def solution_cells(self) -> tuple[Cell, ...]:
        beside = self.path.parent / "solutions" / self.path.name
        # A learner's copy of a lesson has no solutions beside it, and uses those of the original.
        return read_cells(beside if beside.exists() else FOLDER / "solutions" / find(self.number).path.name)


def all_lessons() -> list[Lesson]:
    return [Lesson(path) for path in sorted(FOLDER.glob("[0-9][0-9]_*.py"))]


def find(number: int | str) -> Lesson:
    if str(number).isdecimal() and (lesson := _numbered(int(number))):
        return lesson
    raise ArgumentError(
        f"There is no lesson {number}. Give a number from 1 to {all_lessons()[-1].number}; "
        "`micrograd-plus lessons` lists them."
    )


def _numbered(number: int) -> Lesson | None:
    return next(map(Lesson, FOLDER.glob(f"{number:02}_*.py")), None)
