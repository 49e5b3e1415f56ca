"""`check_engine`, and the report that it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...engine import Node
from ...errors import ArgumentError, DataTypeError
from ...files import StrPath
from ...narration.recording import Recording
from ...narration.text import counted, number, printable
from .engine import Engine
from .expression import Term
from .findings import Mistake, Unusable
from .limits import limits
from .loading import loaded
from .search import Search
from .survey import Survey
from .trial import Trial

if TYPE_CHECKING:
    from ...render.drawing import Drawing

_ONE_CURE = ("overwrite", "upstream", "reflected", "repeated")


def check_engine(
    engine: str | type,
    *,
    backward: Callable[..., Any] | None = None,
    name: str | None = None,
    file: str = "<engine>",
) -> EngineReport:
    """Test a class like micrograd's Value, or the source text of a file that defines one.

    `backward` is the function that runs the backward pass, if that is no method. For source text, `name` is
    that of the class if it is not Value, and `file` is what the report calls the text.
    """
    if not isinstance(engine, (str, type)):
        raise DataTypeError(f"check_engine takes a class or source text, but got {type(engine).__name__}.")
    try:
        if isinstance(engine, type):
            return _checked(engine, {}, backward, [])
        with loaded(engine, file, name) as module:
            return _checked(module.kind, module.namespace, backward, module.notes)
    except Unusable as problem:
        return EngineReport([problem.mistake])


def _checked(
    kind: type, namespace: Mapping[str, Any], backward: Callable[..., Any] | None, notes: list[str]
) -> EngineReport:
    survey = Survey(Engine(kind, namespace, backward))
    if not survey.forms:
        raise Unusable(f"{kind.__name__} has no operation to check yet. Begin with __add__ and __mul__.")
    search = Search(survey)
    operations = [form.example for form in sorted(survey.forms, key=lambda form: (-form.arity, form.name))]
    if not search.mistakes:  # or else its limits would only distract
        notes = [*notes, *limits(survey, search)]
    return EngineReport(search.mistakes, notes, operations, search.count, kind.__name__)


@dataclass(frozen=True, repr=False)
class EngineReport:
    mistakes: list[Mistake]
    notes: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)  # those that were found, as in "a * b"
    trials: int = 0
    name: str = ""  # of the class

    @property
    def ok(self) -> bool:
        return not self.mistakes

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return "\n".join(text for _, text in self.lines())

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line with its kind: heading, text, code or aside. What came from their code is made safe."""
        return (
            (kind, " " * (len(text) - len(text.lstrip())) + printable(text, 600))
            for kind, text in self._lines()
        )

    def _lines(self) -> Iterator[tuple[str, str]]:
        if self.ok:
            yield (
                "heading",
                f"{self.name} is right: all {counted(self.trials, 'expression')} gave the true numbers.",
            )
            yield "aside", f"Checked: {', '.join(self.operations)}."
        shown: set[str] = set()
        for mistake in self.mistakes:
            if shown:
                yield "text", ""
            yield "heading", mistake.title + _whereabouts(mistake)
            if mistake.place and mistake.place.text:
                yield "code", f"  {mistake.place.line} | {mistake.place.text}"
            cure = mistake.kind if mistake.kind in _ONE_CURE else mistake.message
            if cure in shown:
                continue  # the cure is the same as for the first
            if mistake.trial:
                yield "aside", "  The smallest expression that shows it:"
                yield from (("code", f"    {line}") for line in _program(mistake.trial))
            yield "text", f"  {mistake.message}"
            if mistake.trial and mistake.trial.gradients and not shown:
                yield from (("code", f"    {line}") for line in _table(mistake.trial))
            shown.add(cure)
        if self.mistakes and self.trials:
            yield "text", ""
            yield "aside", "One mistake can hide another, so check again once you have mended it."
        yield from (("aside", f"Note: {note}") for note in self.notes)

    @property
    def _drawable(self) -> Mistake | None:
        return next(
            (
                each
                for each in self.mistakes
                if each.trial and each.kind not in ("raises", "endless", "reflected")
            ),
            None,
        )

    @property
    def can_draw(self) -> bool:
        return self._drawable is not None

    def draw(self, path: StrPath | None = None) -> Drawing:
        """The first mistake's graph, with their gradients beside the true ones and the wrong edge lit."""
        from ...render.drawing import draw_comparison

        mistake = self._drawable
        if not mistake or not mistake.trial:
            raise ArgumentError("There is no wrong number to draw.")
        trial, true = mistake.trial, mistake.trial.expression.true
        recording = Recording(true[trial.expression.root])
        edge = (true[mistake.arrow.term], mistake.arrow.position) if mistake.arrow else None
        numbers = _kept_gradients(trial) if mistake.arrow else trial.values
        theirs: dict[Node, float] = {true[term]: x for term, x in numbers.items() if x is not None}
        title = mistake.title + (f", on line {mistake.line}" if mistake.place else "")
        of = "grad" if mistake.arrow else "value"
        return draw_comparison(recording, theirs, edge, title, mistake.message, path, of)


def _whereabouts(mistake: Mistake) -> str:
    inside = (
        f" in {mistake.form.name}"
        if mistake.form and mistake.form.place and mistake.kind != "overwrite"
        else ""
    )
    if mistake.kind == "reflected" and mistake.form:
        inside = f": {mistake.form.name}"
    if not mistake.place:
        return inside
    file = "" if mistake.place.file.startswith("<") else f"{mistake.place.file}, "
    return f"{inside} ({file}line {mistake.line})"


def _program(trial: Trial) -> list[str]:
    return trial.expression.as_python(trial.engine.name) + ["L.backward()"] * (trial.phase == "backward")


def _kept_gradients(trial: Trial) -> dict[Term, float]:
    """Some engines keep only the gradients of leaves, and the zeros of the rest are no mistake."""
    keeps_all = any(trial.gradients.get(term) for term in trial.expression.steps) or not any(
        trial.gradients.values()
    )
    return {term: gradient for term, gradient in trial.gradients.items() if keeps_all or not term.form}


def _table(trial: Trial) -> Iterator[str]:
    yield f"{'gradient of':<11} {'yours':>10} {'true':>10}"
    for term, gradient in reversed(_kept_gradients(trial).items()):
        name, true = trial.expression.names[term], trial.expression.true[term].grad
        verdict = "" if trial.is_right(term) else "  wrong"
        yield f"{name:<11} {number(gradient):>10} {number(true):>10}{verdict}"
