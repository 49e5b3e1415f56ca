"""Exercises: the blank is in the lesson, and its check, hint and solution are in lessons/solutions/."""

import ast
import inspect
import linecache
import re
import traceback
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import ArgumentError
from ..files import write_file
from . import growing
from .scripts import Lesson, all_lessons, register_source

Namespace = dict[str, Any]
_ANSWER_FILE = "<your answer>"
_MISHAPS = (Exception, SystemExit, KeyboardInterrupt)  # Ctrl-C stops an endless answer, and not the lesson

_UNFINISHED = (
    "Not yet. Your engine still has blanks from exercise {0}. Fill those in first, or copy that exercise's "
    "solution over them."
)


class Verdict(NamedTuple):
    passed: bool
    message: str
    drawing: Any = None  # of the mistake, if the check failed with a report that can draw it


BLANK = Verdict(False, "Not answered yet: replace each `...` with your answer.")


@dataclass(frozen=True)
class Exercise:
    key: str  # "4.2" is the second exercise of lesson 4
    starter: str  # the code with blanks in it
    names: tuple[str, ...]  # what the learner's code must define
    checks: str  # assertions about those names
    hint: str
    solution: str
    reasoning: str  # the prose that goes with the solution
    # For a part of the learner's engine, our solutions to the parts before it, by their keys. Its starter and
    # its solution begin with them.
    earlier: dict[str, str] | None = None

    @property
    def can_be_typed(self) -> bool:
        """Whether it is only `name = ...` lines, which need no editor."""
        return all(re.fullmatch(r"\w+ = \.\.\.\s*(#.*)?|#.*|", line) for line in self.starter.splitlines())

    @property
    def is_filled_in(self) -> bool:
        """Whether the learner has answered in the lesson's own script. The dots of x[..., 0] are no blank."""
        code = ast.unparse(ast.parse(self.starter))  # without its comments
        return "..." not in re.sub(r"\w\[[^]]*\]", "", code)

    @property
    def hint_text(self) -> str:
        return f"**Hint.** {self.hint}"

    @property
    def worked(self) -> str:
        """The solution and its reasoning, as Markdown."""
        return f"```python\n{self.own_part(self.solution)}\n```\n\n{self.reasoning}"

    def own_part(self, code: str) -> str:
        """The starter or the solution, without the parts that earlier lessons added."""
        return code.removeprefix(growing.joined((self.earlier or {}).values())).lstrip("\n")

    def file_in(self, folder: Path) -> Path:
        """The file for the answer, with the blanks in it. A learner's work is never written over."""
        if self.earlier is not None:
            path = folder / growing.FILE
            growing.add_missing(path, [*self.earlier.values(), self.own_part(self.starter)])
        elif not (path := folder / f"exercise_{self.key.replace('.', '_')}.py").exists():
            heading = f"# Exercise {self.key}. The lesson's variables and imports can be used here."
            write_file(path, f"{heading}\n\n{self.starter}\n".encode())
        return path

    def attempt(self, code: str | bytes, namespace: Namespace) -> Verdict:
        """Run a learner's code among the lesson's variables, and judge what it defines."""
        scope = {name: thing for name, thing in namespace.items() if name not in self.names}
        try:
            source = code if isinstance(code, str) else decode_source(code)
            tree = ast.parse(source, _ANSWER_FILE)
            if ast.dump(tree) == ast.dump(ast.parse(self.starter)) and not self.is_filled_in:
                return BLANK
            if self.earlier is not None:  # the engine must run by itself, as it does outside the lesson
                engine = ModuleType("engine")
                scope, namespace = vars(engine), namespace | {"engine": engine, "source": source}
            register_source(source, _ANSWER_FILE)
            exec(compile(tree, _ANSWER_FILE, "exec"), scope)
        except _MISHAPS as error:
            return _crashed(error)
        for key, part in (self.earlier or {}).items():
            if _has_blank([scope.get(name) for name in growing.names_in(part)]):
                return Verdict(False, _UNFINISHED.format(key))
        for name in self.names:
            if name not in scope:
                return Verdict(False, f"Your answer must define `{name}`.")
        return self.judge({name: scope[name] for name in self.names}, namespace)

    def judge(self, answers: Namespace, namespace: Namespace) -> Verdict:
        try:
            exec(compile(self.checks, f"<check {self.key}>", "exec", optimize=0), namespace | answers)
        except _MISHAPS as error:
            if isinstance(error, Exception) and _has_blank(answers):
                return BLANK
            if isinstance(error, AssertionError):
                drawings = (report.draw() for report in error.args if getattr(report, "can_draw", False))
                return Verdict(False, f"Not yet. {error}", next(drawings, None))
            return _crashed(error)
        return Verdict(True, "Right.")


def exercises_of(lesson: Lesson) -> dict[str, Exercise]:
    return {
        cell.key: _read(lesson, cell.key, cell.source) for cell in lesson.cells if cell.role == "exercise"
    }


def _read(lesson: Lesson, key: str, source: str) -> Exercise:
    def text_of(role: str, is_prose: bool) -> str:
        for cell in lesson.solution_cells:
            if (cell.role, cell.key, cell.is_prose) == (role, key, is_prose):
                return cell.source
        opening = f"# %% {role} {key}" + " [markdown]" * is_prose
        raise ArgumentError(f"The solutions of {lesson.name} need a cell that opens with `{opening}`.")

    match ast.parse(source).body[-1]:
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(said)], [])) if said == key:
            starter, earlier = text_of("starter", is_prose=False), _parts_before(lesson)
            return Exercise(
                key,
                starter=growing.joined([*earlier.values(), starter]),
                names=growing.names_in(starter),
                checks=text_of("check", is_prose=False),
                hint=text_of("hint", is_prose=True),
                solution=growing.joined([*earlier.values(), text_of("solution", is_prose=False)]),
                reasoning=text_of("solution", is_prose=True),
                earlier=earlier,
            )
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(said)], answers)) as last if said == key:
            return Exercise(
                key,
                starter="\n".join(source.splitlines()[: last.lineno - 1]).strip(),
                names=tuple(str(answer.arg) for answer in answers),
                checks=text_of("check", is_prose=False),
                hint=text_of("hint", is_prose=True),
                solution=text_of("solution", is_prose=False),
                reasoning=text_of("solution", is_prose=True),
            )
    raise ArgumentError(f'Exercise {key} must end with `check("{key}", name=name)`.')


def _parts_before(lesson: Lesson) -> dict[str, str]:
    before = [other for other in all_lessons() if other.number < lesson.number]
    cells = [cell for other in before for cell in other.solution_cells if not cell.is_prose]
    keys = {cell.key for cell in cells if cell.role == "starter"}
    return {cell.key: cell.source for cell in cells if cell.role == "solution" and cell.key in keys}


def _has_blank(answer: Any) -> bool:
    if inspect.isclass(answer):
        return any(_has_blank(part) for part in vars(answer).values() if inspect.isfunction(part))
    if inspect.isfunction(answer):  # a module's methods are wrapped
        return ... in answer.__code__.co_consts or _has_blank(getattr(answer, "__wrapped__", None))
    if isinstance(answer, (list, tuple, dict)):
        return any(map(_has_blank, answer.values() if isinstance(answer, dict) else answer))
    return answer is ...


def _crashed(error: BaseException) -> Verdict:
    if isinstance(error, SyntaxError):
        where = f"line {error.lineno} of your answer" if error.lineno else "your answer"
        return Verdict(False, f"Python cannot read {where}: {error.msg.rstrip('.')}.")
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == _ANSWER_FILE]
    if isinstance(error, KeyboardInterrupt):
        where = f" at line {lines[-1]}" if lines else ""
        return Verdict(False, f"You stopped your answer{where}. Does it have a loop that never ends?")
    cause = f"{type(error).__name__}: {error}" + ". Is a `return` missing?" * ("NoneType" in str(error))
    if lines:
        # The mistake is as often in the line that made the call as in the one that failed.
        quoted = [
            f"\n  {at} | {linecache.getline(_ANSWER_FILE, at).strip()}" for at in [*dict.fromkeys(lines)][-4:]
        ]
        return Verdict(False, f"Line {lines[-1]} of your answer raised {cause}{''.join(quoted)}")
    return Verdict(False, f"Your answer runs, but the check cannot use what it gives. It met {cause}")
