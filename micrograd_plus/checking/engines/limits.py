"""What a right engine may still be unable to do. Such limits are notes: micrograd has most of them too."""

from collections.abc import Iterator

from ...narration.text import number
from ...rules import pointwise as rules
from . import battery
from .engine import Engine
from .expression import agree
from .forms import Form, untested
from .search import Search
from .survey import Survey
from .tracing import Endless, described
from .trial import Trial

_LONG_CHAIN = 3000
_DOUBLINGS = 22


def limits(survey: Survey, search: Search) -> Iterator[str]:
    engine = survey.engine
    for why, sentence in {
        "numbers": f"A plain number must be wrapped in {engine.name}(...): these do not work as they are",
        "exponent": "An exponent must be a plain number, so these were not checked",
        "unwritten": "These raise NotImplementedError, so they were not checked",
    }.items():
        if examples := [form.example for form, reason in survey.absent.items() if reason == why]:
            yield f"{sentence}: {', '.join(examples)}."
    if names := untested(engine):
        yield f"These methods were not checked: {', '.join(names)}."
    if hasattr(engine.kind, "__div__") and not hasattr(engine.kind, "__truediv__"):
        yield "Python never calls __div__. For a / b, name it __truediv__."
    for form, trial in search.refusals.items():
        assert trial.wrong_value and trial.trace.error
        operands = " and ".join(map(number, trial.expression.true[trial.wrong_value].operands))
        yield f"{form.name} refuses {operands} ({described(trial.trace.error)})."
    steady = [form for form in survey.basic if form.operation in (rules.add, rules.multiply)]
    if steady:
        yield from _of_backward(engine, steady[0])


def _of_backward(engine: Engine, form: Form) -> Iterator[str]:
    chain = next(battery.expressions(battery.in_a_chain(form, [form])), None)
    chain = chain or next(battery.expressions(battery.in_a_diamond(form, [form])))
    twice = Trial(engine, chain).run(Trial.forward, Trial.backward, Trial.backward)
    first = chain.leaves[0]
    true = chain.true[first].grad
    if not twice.trace.error and not any(agree(twice.gradients[first], each * true) for each in (1, 2)):
        yield (
            "A second backward() on the same graph counts the first again, since inner nodes keep their "
            "gradients. Build the graph afresh for each pass."
        )

    def go_back_through(steps: int, doubling: bool) -> None:
        node = engine.leaf(1.0)
        for _ in range(steps):
            node = form.call(node, node if doubling else engine.leaf(1.0))
        engine.backward(node)

    (trace := engine.trace()).run(go_back_through, _DOUBLINGS, True)
    if isinstance(trace.error, Endless):
        yield (
            "backward() follows every path separately, so each fork doubles its time. "
            "Visiting each node once, in topological order, cures that."
        )
    (trace := engine.trace()).run(go_back_through, _LONG_CHAIN, False)
    if isinstance(trace.error, RecursionError):
        yield (
            f"A chain of {_LONG_CHAIN:,} operations is past Python's usual recursion limit. "
            "A loop with a stack of its own has no such limit."
        )
