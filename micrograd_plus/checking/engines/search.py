"""Runs the battery, shrinks each failure, and keeps one mistake for each cause."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...narration.text import number
from . import battery
from .blame import Replay
from .diagnosis import ORDER_CURE, diagnose
from .engine import place_of
from .expression import Term, agree
from .findings import Mistake
from .forms import Form
from .survey import Survey
from .tracing import Place
from .trial import Trial

_STAGES: list[battery.Stage] = [
    battery.in_a_chain,
    battery.with_equal_numbers,
    battery.at_a_fork,
    battery.with_one_input_twice,
    battery.in_a_diamond,
]
# For forms that use the same walk as the basic ones, which has been tested by then
_LATER_STAGES = [battery.alone, battery.in_a_chain, battery.at_a_fork, battery.with_one_input_twice]


class Search:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.engine = survey, survey.engine
        self.mistakes: list[Mistake] = []
        self.refusals: dict[Form, Trial] = {}  # of numbers that an operation turns away on purpose
        self.count = 0
        self._broken: set[Form] = set()
        for found in self._rounds():
            self._broken |= {mistake.form for mistake in found if mistake.form}
            for mistake in found:
                if not any(_is_same(mistake, known) for known in self.mistakes):
                    self.mistakes.append(self._shrunk(mistake))
            if any(mistake.form is None for mistake in found):
                break  # a fault in the walk would make every later trial fail

    def _rounds(self) -> Iterator[list[Mistake]]:
        basic = self.survey.basic
        if self.survey.endless:
            yield [diagnose(self.survey.endless, self.survey)]
            return
        for form in self.survey.forms:
            if self._sound([form]):
                yield self._failures(battery.alone(form), forward_only=True)[:1]
        yield self._before_the_walk(self._sound(basic))
        yield self._stage(battery.alone, basic)
        for stage in _STAGES:
            yield self._stage(stage, basic)
            if stage is battery.in_a_chain:
                yield self._second_pass(self._sound(basic))
        for form in self.survey.forms:
            for stage in _LATER_STAGES if form not in basic else []:
                yield self._stage(stage, [form])
        if not self.mistakes:
            yield self._failures(battery.at_random(self.survey.forms), most=1)

    def _sound(self, forms: Sequence[Form]) -> list[Form]:
        def is_sound(form: Form) -> bool:
            causes = () if form in self.survey.basic else self._broken
            return form not in self._broken and not any(self.survey.relies_on(form, each) for each in causes)

        return list(filter(is_sound, forms))

    def _stage(self, stage: battery.Stage, forms: Sequence[Form]) -> list[Mistake]:
        forms, tools = self._sound(forms), self._sound(self.survey.basic)
        found: list[Mistake] = []
        for form in forms:
            mine = self._failures(stage(form, tools))
            self._broken |= {form} if mine else set()
            mine = mine[:1] + [each for each in mine[1:] if each.kind != "nothing"]  # 0 by chance
            # One wrong rule can be a wrong sign at one point and a wrong size at the next.
            found += {(each.form, each.place): each for each in reversed(mine)}.values()
            if in_the_walk := [mistake for mistake in mine if mistake.form is None]:
                return in_the_walk[:1]
        return self._shared_cause(found, forms) or found

    def _failures(self, roots: Iterable[Term], forward_only: bool = False, most: int = 7) -> list[Mistake]:
        found: list[Mistake] = []
        for position, expression in enumerate(battery.expressions(roots)):
            self.count += 1
            trial = Trial(self.engine, expression).run(*[Trial.forward] * forward_only)
            if trial.ok or ((position or not forward_only) and self._is_refusal(trial)):
                continue
            is_composite = any(self.survey.is_composite(term.form) for term in expression.steps)
            if is_composite and any(self.survey.has_run(trial, form) for form in self._broken):
                continue
            if self._follows_from_reflected(trial):
                continue
            found.append(diagnose(trial, self.survey))
            if len(found) == most or found[-1].kind == "endless":
                break
        return found

    def _follows_from_reflected(self, trial: Trial) -> bool:
        """As when tanh computes 2 * self, and the lack of __rmul__ has been named already."""
        signs = [
            each.form.template.split()[1] for each in self.mistakes if each.kind == "reflected" and each.form
        ]
        is_inside = trial.trace.error_place is not None
        return is_inside and any(f"operand type(s) for {sign}:" in str(trial.trace.error) for sign in signs)

    def _is_refusal(self, trial: Trial) -> bool:
        """An `assert` or a `raise` of their own, in an operation that works on other numbers, is a limit."""
        term, place = trial.wrong_value, trial.trace.error_place
        if not (term and term.form and place and re.search(r"(^|: *)(assert|raise)\b", place.text)):
            return False
        self.refusals.setdefault(term.form, trial)
        return True

    def _shrunk(self, mistake: Mistake) -> Mistake:
        """Take out one piece after another, for as long as the same mistake shows."""
        if not mistake.trial or len(mistake.trial.expression.steps) < 2:
            return mistake
        for expression in battery.expressions(battery.smaller(mistake.trial.expression)):
            if mistake.kind != "endless" and battery.is_telling(expression):
                trial = Trial(self.engine, expression).run()
                if not trial.ok and _is_same(simpler := diagnose(trial, self.survey, mistake), mistake):
                    return self._shrunk(simpler)
        return mistake

    def _before_the_walk(self, forms: Sequence[Form]) -> list[Mistake]:
        """Mistakes that spoil every gradient before any rule has run."""
        engine = self.engine
        attribute = engine.gradient_name
        trials = [Trial(engine, next(battery.expressions(battery.alone(form)))).run() for form in forms]
        if any(trial.ok for trial in trials):
            return []
        for trial in filter(lambda trial: trial.gradients, trials):
            expression, root = trial.expression, trial.expression.root
            first, seed = expression.leaves[0], trial.gradients[root]
            arrow, got = expression.arrows_from(first)[0], trial.gradients[first]
            outcome = (
                f"a.{attribute} is {number(got)}, and it should be {number(expression.true[first].grad)}."
            )
            if start := trial.trace.run(lambda: engine.gradient(engine.leaf(2.0))):
                message = (
                    f"{outcome} A new {engine.name} has the gradient {number(start)}. A sum starts at 0."
                )
                return [Mistake("start", message, place_of(engine.kind.__init__), trial, arrow)]  # type: ignore[misc]
            is_scaled = seed != 1 and agree(got, seed * expression.true[first].grad)
            if is_scaled or Trial(engine, expression).run(Trial.forward, _seed_by_hand, Trial.backward).ok:
                message = (
                    f"{outcome} The pass starts from L.{attribute} = {number(seed if is_scaled else 0)}. "
                    "Set it to 1 before the walk, since L changes exactly as fast as itself."
                )
                return [Mistake("seed", message, engine.backward_place, trial, arrow)]
        return []

    def _second_pass(self, forms: Sequence[Form]) -> list[Mistake]:
        """As in training: the same leaves, their gradients put back to 0, and a new graph."""
        names = [*dir(self.engine.kind), *self.engine.namespace]
        if not forms or any(re.search("reset|clear", name) for name in names):
            return []  # it has a step of its own for between passes, and we cannot know how to take it
        expression = next(battery.expressions(battery.alone(forms[0])))
        passes = Trial.forward, Trial.backward
        trial = Trial(self.engine, expression).run(*passes, _zero_leaves, *passes)
        if trial.ok or trial.trace.error:
            return []
        first = next(term for term in expression.leaves if not trial.is_right(term))
        message = (
            "The first pass is right. With the leaves' gradients set to 0 and L computed afresh, the second "
            f"gives {expression.names[first]} {number(trial.gradients[first])}, and it should be "
            f"{number(expression.true[first].grad)}. Something is kept from one call to the next, such as a "
            "default argument of [] or set(), or a global list."
        )
        return [
            Mistake("stale", message, self.engine.backward_place, trial, expression.arrows_from(first)[0])
        ]

    def _shared_cause(self, found: list[Mistake], forms: Sequence[Form]) -> list[Mistake]:
        """If every operation fails in the same way, the cause may be in the code that they share."""
        if len(forms) < 2 or len({each.kind for each in found}) != 1:
            return []
        first, is_general = found[0], {each.form for each in found} >= set(forms)
        if not is_general or not (first.trial and first.arrow):
            return []
        outcome, place = first.message.partition(". ")[0], self.engine.backward_place
        if first.kind == "unlisted":
            user = first.trial.expression.names[first.arrow.term]
            message = f"{outcome}. {user} gets no turn after its own gradient has arrived. {ORDER_CURE}"
            return [replace(first, kind="order", message=message, place=place, form=None)]
        if first.kind == "nothing":
            message = f"{outcome}. No operation passes anything back. Does backward() reach each node's rule?"
            return [replace(first, message=message, place=place, form=None)]
        if first.kind not in ("upstream", "sign", "local"):
            return []
        lines = {self._line_that_adds(mistake) for mistake in found}
        return [replace(first, place=lines.pop(), form=None)] if len(lines) == 1 and None not in lines else []

    def _line_that_adds(self, mistake: Mistake) -> Place | None:
        assert mistake.trial and mistake.arrow
        source = mistake.arrow.term.arguments[mistake.arrow.position]
        assert isinstance(source, Term)
        writes = Replay(self.engine, mistake.trial.expression).writes_to(source)
        return writes[-1].origin if writes else None


def _is_same(a: Mistake, b: Mistake) -> bool:
    return (a.kind, a.place) == (b.kind, b.place) and (a.place is not None or a.form is b.form)


def _seed_by_hand(trial: Trial) -> None:
    setattr(trial.nodes[trial.expression.root], trial.engine.gradient_name, 1.0)


def _zero_leaves(trial: Trial) -> None:
    name = trial.engine.gradient_name
    for term in trial.expression.leaves:
        setattr(trial.nodes[term], name, getattr(trial.engine.leaf(1.0), name))
