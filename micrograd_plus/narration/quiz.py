"""Questions on the steps of a pass, and hints for the usual mistakes, for the terminal and the player."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..engine.custom import Defined
from ..engine.node import Node
from .formulas import Gap, node_at
from .steps import BackwardStep, Clause, ForwardStep, Number, Step, joined
from .text import constant, number, ordinal

THREE_DIGITS, NEAR_ENOUGH = 0.005, 0.01  # an answer between these two is right unless it is a known slip
ROUNDING = 0.001  # how far the numbers on the screen may lead from the answer
FEWEST_DIGITS, MOST_DIGITS = 4, 12  # on the screen. A calculator takes no more.
_WRITTEN_OUT = 9  # operands: a longer formula is elided

Role = Literal["value", "local", "total"]
Rounder = Callable[[Any], float]


class Mistake(NamedTuple):
    """A wrong answer that shows a known slip: it equals `sign` times the step's number called `role`."""

    role: str
    sign: int
    hint: str


_SIGN = "The size is right, but check the sign."

MISTAKES = {
    "value": (Mistake("value", -1, _SIGN),),
    "local": (
        Mistake("local", -1, _SIGN),
        Mistake("value", 1, "That is the value. The derivative says how fast the value changes."),
    ),
    "total": (
        Mistake("contribution", 1, "That is this contribution alone. Contributions add up: it is +=, not =."),
        Mistake("local", 1, "That is the local derivative alone. Multiply it by the upstream gradient."),
        Mistake("total", -1, _SIGN),
        Mistake("contribution", -1, "Check the sign, and add to what was there: it is +=, not =."),
        Mistake("upstream", 1, "That is the upstream gradient. Multiply it by the local derivative."),
        Mistake("before", 1, "That is the gradient so far. Add upstream gradient × local derivative to it."),
    ),
}


class Verdict(NamedTuple):
    right: bool
    message: str
    is_number: bool = True  # if not, it should not cost the learner a try


@dataclass(frozen=True)
class Question:
    step: Step
    role: Role  # which of the step's numbers is asked for
    wording: tuple[Clause, ...]
    hint: str  # for a wrong answer that is no known slip

    @property
    def answer(self) -> float:
        return float(getattr(self.step, self.role))

    @cached_property
    def digits(self) -> int:
        """The fewest with which working from the screen gives the answer."""
        for digits in range(FEWEST_DIGITS, MOST_DIGITS):
            if all(_is_near(found, self.answer, ROUNDING) for found in self.worked(digits)):
                return digits
        return MOST_DIGITS

    def worked(self, digits: int) -> list[float]:
        """What a calculator makes of the numbers as they are shown, by each way of working."""

        def shown(x: Any) -> float:
            return float(with_digits(float(x), digits).replace("−", "-").replace("∞", "inf"))

        step = self.step
        if self.role == "total":
            return [shown(step.before) + shown(step.upstream) * shown(step.local)]
        try:
            return list(self._from_operands(shown))
        except Exception:  # rounding has left the domain, and a user's operation may then fail in any way
            return [math.nan]

    def _from_operands(self, shown: Rounder) -> Iterator[float]:
        node, position = self.step.node, self.step.position
        operation = node.operation
        assert operation
        count = operation.count_inputs(node.operands)
        numbers = [
            float(x) if source is None and _is_exact(x) else shown(x)
            for source, x in zip(node.inputs, node.operands[:count])
        ]
        operands = (*numbers, *node.operands[count:])
        value = float(operation(*operands))
        if position is None:
            yield value
            return
        for out in shown(node.result), value:  # the slope of tanh can be had from its result or its input
            yield float(dict(operation.shares(1.0, out, operands, {position}))[position])

    @property
    def constants(self) -> Clause:
        """The formula rounds a constant such as 1/3. This gives it again, for when more digits matter."""
        node = self.step.node
        is_needed = self.role != "total" and len(node.operands) <= _WRITTEN_OUT
        if not (rounded := [Number("value", x) for x in _rounded_constants(node)] if is_needed else []):
            return ()
        pieces = [piece for x in rounded for piece in (", ", f"{constant(x.value)} is ", x)]
        return ("To more digits", *pieces, ".")

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """The wording, with as many digits as the question needs."""
        more = [self.constants] if self.digits > FEWEST_DIGITS and self.constants else []
        return tuple([_to_digits(clause, self.digits) for clause in [*more, *self.wording]])

    @property
    def prompt(self) -> str:
        return " ".join(map(joined, self.clauses))

    def check(self, typed: str) -> Verdict:
        guess = read_number(typed)
        if guess is None:
            advice = "Write decimals with a point" if "," in typed else "Type a number"
            return Verdict(False, f"{advice}, such as -0.25 or 1/3.", is_number=False)
        if any(_is_near(guess, right, THREE_DIGITS) for right in (self.answer, *self.worked(self.digits))):
            return Verdict(True, "Right.")
        for role, sign, hint in MISTAKES[self.role]:
            if _is_near(guess, sign * getattr(self.step, role), THREE_DIGITS):
                return Verdict(False, hint)
        is_near = _is_near(guess, self.answer, NEAR_ENOUGH)
        return Verdict(is_near, "Right." if is_near else self.hint)


def questions(step: Step) -> list[Question]:
    """What to ask about a step: its value, or its local derivative and then the gradient that it leaves."""
    if isinstance(step, ForwardStep) and _can_be_worked_out(step):
        hint = "Not quite. Work through the formula with the numbers shown."
        return [Question(step, "value", ((*step.working, " = ?"),), hint)]
    if isinstance(step, BackwardStep) and step.is_scalar:
        return [*_on_slope(step), _on_gradient(step)]
    return []


def _can_be_worked_out(step: ForwardStep) -> bool:
    operation = step.node.operation
    assert operation
    is_hidden = operation.on_floats is None or (isinstance(operation, Defined) and not operation.formula)
    return (
        step.is_scalar and math.isfinite(step.value) and not is_hidden and "…" not in joined(step.working[1:])
    )


def _on_slope(step: BackwardStep) -> Iterator[Question]:
    """Nobody can work out the slope of an operation that has no formula."""
    recording, node = step.recording, step.node
    formulas = recording.formulas(node)
    slope = formulas.slopes.get(step.position)
    is_hidden = isinstance(node.operation, Defined) and not node.operation.formula
    if slope is None or is_hidden or recording.breaks_chain_rule(step.edge):
        return
    keys = [piece.key for piece in (*formulas.forward(step.position), *slope) if isinstance(piece, Gap)]
    given = {
        at: node.result if key < 0 else node.operands[key]
        for key in keys
        if (at := node_at(node, key)) is not None
    }
    facts = [(", ", f"{recording.name(at)} = ", Number("value", float(x), at)) for at, x in given.items()]
    name, formula = recording.slope_name(step.edge), recording.spell(slope, node)
    use = recording.repeats.get((node, step.position))
    which = f" through the {ordinal(use)} {recording.name(step.source)}" if use else ""
    equation = f"{recording.name(node)} = {recording.formula(node, step.position)}"
    wording = (
        (f"{equation}. Here ", *[piece for fact in facts for piece in fact][1:], "."),
        (f"What is the local derivative {name}{which}?",),
    )
    has_working = any(isinstance(piece, Gap) for piece in slope)
    advice = f"{name} = {formula}." if has_working else "Let the input grow by 1: how does the result change?"
    yield Question(step, "local", wording, f"Not quite. {advice}")


def _on_gradient(step: BackwardStep) -> Question:
    recording = step.recording
    gradient, slope = recording.gradient_name(step.source), f"{recording.slope_name(step.edge)} ="
    if step.node is recording.root:  # there the two may have one name
        slope = "the local derivative is"
    wording = (
        (
            f"The upstream gradient is {recording.gradient_name(step.node)} = ",
            Number("upstream", step.upstream),
            f", and {slope} ",
            Number("local", step.local),
            ".",
        ),
        (f"So far {gradient} = ", Number("before", step.before), ". What is it after this step?"),
    )
    hint = "Not quite. Multiply the upstream gradient by the local derivative, then add."
    return Question(step, "total", wording, hint)


def _is_near(guess: float, wanted: float, share: float) -> bool:
    return abs(guess - wanted) <= share * abs(wanted)


def _is_exact(x: Any) -> bool:
    """Whether a formula shows all the digits of this constant."""
    return read_number(constant(float(x))) in (float(x), None)


def _rounded_constants(node: Node) -> list[float]:
    assert node.operation
    pairs = zip(node.inputs, node.operands[: node.operation.count_inputs(node.operands)])
    return [float(x) for source, x in pairs if source is None and not _is_exact(x)]


def with_digits(x: float, digits: int) -> str:
    """As `number` writes it, if that shows as much.

    >>> with_digits(1.000012345, 6), with_digits(13002.0, 6)
    ('1.00001', '13002')
    """
    usual, longer = number(x), f"{x:.{digits}g}".replace("-", "−")
    has_as_many = digits == FEWEST_DIGITS or (1000 <= abs(x) < 1e7 and abs(x) >= 10 ** (digits - 1))
    return usual if has_as_many or read_number(usual) in (read_number(longer), None) else longer


def _to_digits(clause: Sequence[str | Number], digits: int) -> Clause:
    """A number that needs more digits than usual becomes text."""

    def written(piece: Number) -> str | Number:
        text = with_digits(float(piece.value), digits)
        is_ambiguous = (piece.tight and text[0] == "−") or (piece.is_base and "e" in text)
        return piece if text == number(piece.value) else f"({text})" if is_ambiguous else text

    return tuple([piece if isinstance(piece, str) else written(piece) for piece in clause])


def read_number(typed: str) -> float | None:
    """A number as people type it: -0.25, −1/4, 13,002. None if it is no number."""
    text = typed.replace("−", "-").replace("–", "-").strip("= \t")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?", text):
        text = re.sub("[, ]", "", text)
    top, slash, bottom = text.partition("/")
    try:
        guess = float(top.replace("- ", "-")) / (float(bottom) if slash else 1)
    except (ValueError, ZeroDivisionError):
        return None
    return guess if math.isfinite(guess) else None
