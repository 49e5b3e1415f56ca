"""Says what a failed trial shows. It counts on the simpler trials having passed."""

import inspect
import math
import operator
from collections import Counter
from dataclasses import replace
from itertools import combinations

from ...narration.recording import Recording
from ...narration.steps import BackwardStep, joined
from ...narration.text import number, times
from ...rules import OPERATIONS
from ...watching.variables import attributes
from .blame import Replay
from .engine import place_of
from .expression import Term, agree
from .findings import Arrow, Mistake
from .survey import Survey
from .tracing import MOST_LINES, Endless, Place, described
from .trial import Trial

ORDER_CURE = (
    "List the nodes so that each comes after its inputs, and go through that list in reverse, once each."
)
_CAUSES = {
    "'NoneType' object is not callable": "Store the function itself: `= _backward`, with no brackets.",
    "unhashable type": "A class with __eq__, or a dataclass, has no hash. Compare nodes by identity.",
    "EOFError": "The checker gives it no keyboard.",
}


def diagnose(trial: Trial, survey: Survey, known: Mistake | None = None) -> Mistake:
    """`known` is what a larger expression showed, from which this one was shrunk."""
    if trial.trace.error:
        return _crash(trial)
    if trial.wrong_value:
        return _wrong_value(trial, trial.wrong_value, survey)
    for _ in range(8):  # an engine that walks a set does not fail every time
        replay = Replay(trial.engine, trial.expression)
        if not replay.trial.ok and replay.trial.gradients:
            return _WrongGradient(replay, survey, known).mistake()
    replay.trial, replay.writes = trial, []
    return _WrongGradient(replay, survey, known).mistake()


def _crash(trial: Trial) -> Mistake:
    error, place, term = trial.trace.error, trial.trace.error_place, trial.wrong_value
    assert error
    steps = trial.expression.steps
    form = term.form if term else steps[0].form if len(steps) == 1 else None
    doing = trial.expression.formula(term) if term and form else "backward()"
    if isinstance(error, Endless):
        message = f"{doing} was stopped after {MOST_LINES:,} lines. Look for a loop that cannot end."
        return Mistake("endless", message, place, trial, form=form if term else None)
    if term and form and form.constant_at == 0 and not form.place and isinstance(error, TypeError):
        message = (
            f"{doing} raises TypeError. With a plain number on the left, Python calls {form.name} on the "
            f"right-hand side, and {trial.engine.name} has no {form.name}."
        )
        return Mistake("reflected", message, None, trial, form=form)
    if "unhashable type" in described(error):  # the class is at fault, whichever operation met it first
        form = None
    causes = [cause for sign, cause in _CAUSES.items() if sign in described(error)]
    if isinstance(error, RecursionError):
        return Mistake(
            "endless", f"{doing} calls itself without end (RecursionError).", place, trial, form=form
        )
    if term and form and form.constant_at is not None and isinstance(error, AttributeError):
        causes.append(f"Wrap a plain number in {trial.engine.name}(...) first, as your other operations do.")
    return Mistake(
        "raises", " ".join([f"{doing} raises {described(error)}.", *causes]), place, trial, form=form
    )


def _wrong_value(trial: Trial, term: Term, survey: Survey) -> Mistake:
    expression, form, got = trial.expression, term.form, trial.values[term]
    true = expression.true[term]
    if not form:
        return Mistake(
            "forward", f"{trial.engine.name}({term.number}) does not keep its number.", None, trial
        )
    formula, place = expression.formula(term), form.place
    if got is None:
        result = trial.nodes[term]
        if isinstance(result, trial.engine.kind):
            held = type(getattr(result, trial.engine.value_name, None)).__name__
            message = (
                f"The .{trial.engine.value_name} of {formula} is a {held}, where a plain number belongs."
            )
        elif result is None:
            message = f"{formula} gives None. Does {form.name} lack its `return`?"
        else:
            message = f"{formula} gives a {type(result).__name__}, and not a {trial.engine.name}."
    elif agree(got, true.data) or any(trial.nodes[term] is trial.nodes[each] for each in term.inputs):
        message = f"{formula} changes its own input. It must make a new node, and leave its inputs alone."
    else:
        message = f"{formula} gives {number(got)}, and it should be {number(true.data)}."
        if (
            form.arity == 2
            and all(true.operands)
            and agree(got, form.operation.on_floats(*true.operands[::-1]))
        ):
            message += " That is the result with the two sides swapped."
        replay, own = Replay(trial.engine, expression, got), survey.own_lines(form)
        stacks = [stack for stack, _ in replay.sightings] if got not in (0, *true.operands) else []
        places = [*(each for stack in stacks for each in stack), *replay.last_arithmetic("forward")[::-1]]
        place = next((each for each in places if each in own), place)
    return Mistake("forward", message, place, trial, form=form)


class _WrongGradient:
    """The first node on the way back whose gradient is wrong. All that use it have theirs right."""

    def __init__(self, replay: Replay, survey: Survey, known: Mistake | None) -> None:
        self.replay, self.survey, self.known = replay, survey, known
        self.trial = trial = replay.trial
        self.expression = expression = trial.expression
        kept = [
            term
            for term in expression.steps[:-1]
            if trial.gradients[term] and not survey.is_composite(term.form)
        ]
        self.term = next(term for term in [*reversed(kept), *expression.leaves] if not trial.is_right(term))
        self.name = expression.names[self.term]
        self.got, self.true = trial.gradients[self.term], expression.true[self.term].grad
        self.arrows = expression.arrows_from(self.term)
        self.writes = replay.writes_to(self.term)
        self.last_line = self.writes[-1].stack[0] if self.writes and self.writes[-1].stack else None

    def mistake(self) -> Mistake:
        in_the_walk = self._merged() or self._visited_twice() or self._too_early()
        return in_the_walk or (self._at_a_fork() if len(self.arrows) > 1 else self._on_one_edge())

    def _found(
        self, kind: str, cause: str, place: Place | None, arrow: Arrow, in_form: bool = True
    ) -> Mistake:
        attribute = f"{self.name}.{self.trial.engine.gradient_name}"
        message = f"{attribute} is {number(self.got)}, and it should be {number(self.true)}. {cause}"
        return Mistake(kind, message, place, self.trial, arrow, arrow.term.form if in_form else None)

    def _in_the_walk(self, kind: str, cause: str, arrow: Arrow) -> Mistake:
        return self._found(kind, cause, self.trial.engine.backward_place, arrow, in_form=False)

    def _merged(self) -> Mistake | None:
        for (first, one), (second, other) in combinations(self.trial.nodes.items(), 2):
            if one is not other and self.trial.trace.run(operator.eq, one, other) is True:
                names = " and ".join(self.expression.names[each] for each in (first, second))
                cause = f"{names} are different nodes, but == calls them equal. Compare nodes by identity."
                place = place_of(self.trial.engine.kind.__eq__)
                return self._found("equal", cause, place, self.arrows[0], in_form=False)
        return None

    def _visited_twice(self) -> Mistake | None:
        additions = max(Counter(write.stack[0] for write in self.writes if write.stack).values(), default=0)
        visits = math.ceil(additions / len(self.arrows))
        if visits < 2 or any(self.survey.is_composite(arrow.term.form) for arrow in self.arrows):
            return None
        arrow = max(self.arrows, key=lambda arrow: len(self.expression.arrows_from(arrow.term)))
        cause = f"{self.expression.names[arrow.term]} passes its gradient on {times(visits)}."
        return self._in_the_walk("twice", f"{cause} {ORDER_CURE}", arrow)

    def _too_early(self) -> Mistake | None:
        in_dict = [write for write in self.replay.writes if write.term is self.term and not write.is_on_node]
        if self.got and in_dict and agree(in_dict[-1].gradient, self.true) and len(self.arrows) > 1:
            cause = f"{self.name} takes its gradient before all that use {self.name} have added to it."
            return self._in_the_walk("order", f"{cause} {ORDER_CURE}", self.arrows[0])
        for arrow in self.arrows:
            gathered = self.replay.writes_to(arrow.term)
            is_early = not (gathered and self.writes) or gathered[-1].moment > self.writes[-1].moment
            if is_early and len(self.expression.arrows_from(arrow.term)) > 1:
                user = self.expression.names[arrow.term]
                cause = f"{user} passes its gradient on before all that use {user} have added to it."
                return self._in_the_walk("order", f"{cause} {ORDER_CURE}", arrow)
        return None

    def _at_a_fork(self) -> Mistake:
        shares = [self.expression.contribution(arrow) for arrow in self.arrows]
        sum_ = " + ".join(f"({number(share)})" if share < 0 else number(share) for share in shares)
        cause = f"{self.name} is used {times(len(shares))}, so its gradient is the sum {sum_}."
        survivor = next((arrow for arrow, share in zip(self.arrows, shares) if agree(share, self.got)), None)
        is_one_user = len({arrow.term for arrow in self.arrows}) == 1
        # Where the contributions are equal, the second leaves no mark, and only the line can tell.
        is_plain = self.last_line and not is_one_user and "+" not in self.last_line.text
        is_known = self.known and (self.known.kind, self.known.place) == ("overwrite", self.last_line)
        if survivor and (len(self.writes) > 1 or is_known or (is_plain and agree(*shares[:2]))):
            cure = "This line overwrites what was there: use += in place of =."
            return self._found("overwrite", f"{cause} {cure}", self.last_line, survivor)
        lost = next(arrow for arrow in reversed(self.arrows) if arrow != survivor)
        assert lost.term.form
        if is_one_user:
            cure = "Each side needs an edge of its own; a set or a dict of inputs keeps only one of them."
            return self._found(
                "repeated", f"{cause} {cure * bool(survivor)}".strip(), lost.term.form.place, lost
            )
        return self._found(
            "fork", f"{cause}{' Only one of them arrives.' * bool(survivor)}", self.last_line, lost
        )

    def _on_one_edge(self) -> Mistake:
        (arrow,) = self.arrows
        expression, user, form = self.expression, arrow.term, arrow.term.form
        assert form
        local, upstream = expression.local(arrow), expression.true[user].grad
        slope = f"∂{expression.names[user]}/∂{self.name}"
        if user is not expression.root and not self.got:
            outer = expression.arrows_from(user)[0]
            assert outer.term.form
            if self._holds_rule_of(user, outer.term):
                cause = (
                    f"{outer.term.form.name} stores its rule on its input {expression.names[user]}, "
                    "whose own rule is then lost. Store it on the result."
                )
                return replace(
                    self._found("nothing", cause, outer.term.form.place, arrow), form=outer.term.form
                )
            cause = (
                f"The walk does not get past {expression.names[user]}. "
                f"Does {outer.term.form.name} record it among the inputs of its result?"
            )
            found = self._found("unlisted", cause, outer.term.form.place, arrow)
            return replace(found, form=outer.term.form)
        if not self.writes and not self.got:
            cause = f"{expression.formula(user)} passes nothing to {self.name}; {slope} is {number(local)}."
            ran = self.survey.own_lines(form).intersection(self.replay.last_arithmetic("backward"))
            place = Place(*ran.pop()) if len(ran) == form.arity == 1 else form.place
            return self._found("nothing", cause, place, arrow)
        place = self._line_of_rule(arrow)
        if not agree(upstream, 1) and agree(self.got, local):
            kind, cause = "upstream", "That is the local derivative alone."
        elif not agree(upstream, 1) and not expression.has_fork and len(expression.steps) == 2:
            kind, cause = "upstream", f"{form.name} is right when the upstream gradient is 1, but not here."
        else:
            return self._wrong_slope(arrow, self.got / (upstream or 1), place)
        cure = (
            f"Multiply {slope} = {number(local)} by the upstream gradient, "
            f"{expression.names[user]}.{self.trial.engine.gradient_name} = {number(upstream)}."
        )
        return self._found(kind, f"{cause} {cure}", place, arrow)

    def _holds_rule_of(self, term: Term, other: Term) -> bool:
        """Whether the node of `term` has a closure that the operation of `other` made."""
        assert term.form and other.form
        lines = self.survey.own_lines(other.form) - self.survey.own_lines(term.form)
        rules = filter(inspect.isfunction, attributes(self.trial.nodes[term]).values())
        return any(
            rule.__closure__ and (rule.__code__.co_filename, rule.__code__.co_firstlineno) in lines
            for rule in rules
        )

    def _wrong_slope(self, arrow: Arrow, used: float, place: Place | None) -> Mistake:
        expression, local = self.expression, self.expression.local(arrow)
        steps = Recording(expression.true[expression.root]).steps
        edge = expression.true[arrow.term], arrow.position
        step = next(
            each for each in steps if isinstance(each, BackwardStep) and (each.node, each.position) == edge
        )
        assert arrow.term.form
        if arrow.term.form.operation in OPERATIONS.values():
            worked = f"{step.premise}{joined(step.slope)}"
        else:
            worked = f"Nudging your own {arrow.term.form.name} shows a slope of {number(local)}"
        cause = f"{worked}, but your rule has {number(used)}."
        if local and agree(used, -local):
            return self._found("sign", f"{cause} The size is right, and the sign is wrong.", place, arrow)
        other = Arrow(arrow.term, 1 - arrow.position)
        if len(arrow.term.inputs) == 2 and agree(used, expression.local(other)):
            cause += " That is the local derivative for the other input."
        return self._found("local", cause, place, arrow)

    def _line_of_rule(self, arrow: Arrow) -> Place | None:
        form, expression = arrow.term.form, self.expression
        assert form
        innocent = [x for node in expression.true.values() for x in (node.data, node.grad, *node.operands)]
        is_slope = arrow.term is expression.root  # or else the local derivative is known to be right
        is_distinctive = is_slope and not any(agree(self.got, x) for x in [0, 1, -1, *innocent])
        replay = Replay(self.trial.engine, expression, self.got)
        own = self.survey.own_lines(form)
        return replay.line_of_rule(self.term, own, is_distinctive) or form.place
