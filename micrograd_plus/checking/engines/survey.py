"""A first run of each form, to learn which are built from others, and which lines belong to which."""

from itertools import islice

from ...rules import pointwise as rules
from . import battery
from .engine import Engine
from .expression import Expression, leaf
from .forms import Form, forms_of
from .tracing import Endless
from .trial import Trial


class Survey:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._shared = Trial(engine, Expression(leaf(1))).run().trace.places
        self._trials: dict[Form, Trial] = {}
        self.endless: Trial | None = None
        for form in forms_of(engine):
            for expression in islice(battery.expressions(battery.alone(form)), 1):
                self._trials[form] = Trial(engine, expression).run()
                if isinstance(self._trials[form].trace.error, Endless):
                    self.endless = self._trials[form]
            if self.endless:
                break  # each further form might take as long
        working = {form: trial for form, trial in self._trials.items() if not trial.wrong_value}
        operators = [
            trial for form, trial in working.items() if form.name.startswith("__") and form.arity == 2
        ]
        least = min((trial.nodes_made for trial in operators), default=1)
        self._composite = {
            form
            for form, trial in self._trials.items()
            if (form in working and not least <= trial.nodes_made <= least + (form.constant_at is not None))
            or any(
                self.relies_on(form, each) and not self.relies_on(each, form)
                for each in self._trials
                if each.name != form.name
            )
        }
        self.absent = {form: why for form in self._trials if (why := self._why_absent(form))}
        # An operation comes after those that it calls, and a form with a plain number after that with none.
        self.forms = sorted(
            (form for form in self._trials if form not in self.absent),
            key=lambda form: (
                bool(form.place),
                not self.is_basic(form),
                len(self._trials[form].forward_places),
            ),
        )
        self.basic = battery.plainest_first(list(filter(self.is_basic, self.forms)))

    def is_composite(self, form: Form | None) -> bool:
        """As a - b is when it is made of a + (-b)."""
        return form in self._composite

    def is_basic(self, form: Form) -> bool:
        is_usual = form.constant_at == (1 if form.operation is rules.power else None)
        return is_usual and not self.is_composite(form)

    def has_run(self, trial: Trial, form: Form) -> bool:
        """Whether the trial's forward pass went through that form's own method."""
        return bool(form.place) and trial.forward_places >= self._trials[form].forward_places

    def relies_on(self, form: Form, other: Form) -> bool:
        is_sibling = form.place == other.place and form.operation is not other.operation  # from one factory
        return not is_sibling and self.has_run(self._trials[form], other)

    def own_lines(self, form: Form) -> set[tuple[str, int]]:
        """Those that it runs and no other operation does."""
        others = [
            each
            for each in self.forms
            if each.name != form.name
            and not self.relies_on(each, form)
            and (self.is_basic(each) or self.relies_on(form, each))
        ]
        return self._trials[form].trace.places.difference(
            self._shared, *(self._trials[each].trace.places for each in others)
        )

    def _why_absent(self, form: Form) -> str:
        """A small engine need not have every form. Empty for one that it has, or should have."""
        trial = self._trials[form]
        if not trial.wrong_value or trial.values.get(trial.wrong_value) is not None:
            return ""
        if isinstance(trial.trace.error, NotImplementedError):
            return "unwritten"
        if form.operation is rules.power:
            others = [each for each in self._trials if each.name == form.name and each is not form]
            if form.constant_at == 0:
                return "" if form.place else "exponent"
            if form.constant_at is None:
                return "exponent"
            return "numbers" if any(not self._trials[each].wrong_value for each in others) else ""
        takes_numbers = any(
            each.constant_at is not None and each.operation is not rules.power and not other.wrong_value
            for each, other in self._trials.items()
        )
        is_unmeant = form.constant_at == 1 or (form.constant_at == 0 and not form.place)
        return "numbers" if is_unmeant and not takes_numbers else ""
