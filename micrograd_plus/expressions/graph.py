"""Runs statements on Values, and says in the user's own notation why a value or a slope does not exist."""

import math
from collections import Counter
from collections.abc import Mapping

from ..engine import Value, ordered
from ..engine.node import Node
from ..errors import DivisionByZeroError, DomainError, GradientError, TooLargeError
from ..rules import pointwise as rules
from .functions import FUNCTIONS
from .grammar import Apply, Statement, parse
from .pasted import tidy
from .tokens import MathsError, quote
from .words import key

_TOO_LARGE = "being too large for a computer's numbers, which end near 1e308"


def calculate(text: str, values: Mapping[str, float] | None = None) -> "Calculation":
    """The graph of some maths. Once this returns, every value and every gradient in it is known to exist.

    `values` gives inputs their numbers, in place of any that the text gives them.
    """
    return Calculation(tidy(text), values or {})


def inputs_of(text: str) -> dict[str, float | None]:
    """The variables that the maths starts from, each with its number if it is given one."""
    text = tidy(text)
    statements = parse(text)
    given = {key(each.name): each for each in reversed(statements) if not each.variables}
    inputs: dict[str, float | None] = {}
    known = set()
    for statement in statements:
        for name in statement.variables:
            if key(name) not in known:
                known.add(key(name))
                definition = given.get(key(name))
                inputs[name] = definition and Calculation(f"{definition.text}; {name}", {}).result.data
        if statement.variables:
            known.add(key(statement.name))
    return inputs


class Calculation:
    """A statement with only numbers on its right gives an input. The last of the others gives the result."""

    def __init__(self, text: str, values: Mapping[str, float]) -> None:
        self._text = text
        replaced = set(map(key, values))
        self._statements = [each for each in parse(text) if each.variables or key(each.name) not in replaced]
        self._statements += [Statement(name, [value], name, True) for name, value in values.items()]
        self._spans: dict[Node, slice] = {}
        self._current: dict[str, Value] = {}
        self._made: dict[int, Value] = {}  # by the statement's position
        self._labels: dict[str, str] = {}  # of a name's spellings, the first is the one shown

        last = self._find_result()
        for position in range(len(self._statements)):
            self._run(position)
        self.result = self._made[last]
        self._graph = ordered(self.result)
        self.unused = self._find_unused(last)
        self._check_gradients()

    def node(self, name: str, other_names: Mapping[Node, str] | None = None) -> Node:
        """The first node that was given this name, or else the one that a narration calls so."""
        names = [(node, node.label) for node in [*self._graph, *self._made.values()] if node.label]
        wanted = key(tidy(name).strip())
        for node, known in [*names, *(other_names or {}).items()]:
            if key(known) == wanted:
                return node
        choices = quote(", ".join(dict.fromkeys(known for _, known in names)))
        raise MathsError(f"Nothing is named {quote(name)}; the names are {choices}.")

    def _find_result(self) -> int:
        defined = {key(statement.name) for statement in self._statements}
        used = [name for statement in self._statements for name in statement.variables]
        if missing := list(dict.fromkeys(name for name in used if key(name) not in defined)):
            *others, last = missing[:6]
            subject = f"{', '.join(others)} and {last} have" if others else f"{last} has"
            raise MathsError(f"{subject} no value; give each variable one, as in {missing[0]}=2.")
        if not used:
            raise MathsError('There is no formula with a variable in it to differentiate; try "x^2" x=3.')
        last_formula = max(at for at, statement in enumerate(self._statements) if statement.variables)
        for position, statement in enumerate(self._statements):
            if not statement.name and position != last_formula:
                raise _stands_alone(statement)
        return last_formula

    def _run(self, position: int) -> None:
        if position in self._made:
            return
        statement = self._statements[position]
        stack: list[Value | float] = []
        for step in statement.steps:
            if isinstance(step, Apply):
                stack[-step.arity :] = [self._apply(step, stack[-step.arity :])]
            else:
                stack.append(self._look_up(step) if isinstance(step, str) else step)
        node = stack[0] if isinstance(stack[0], Value) else Value(stack[0])
        if statement.name:
            if node.label:  # y = x: the new name needs a node of its own
                node = rules.identity(node)
            node.label = self._labels.setdefault(key(statement.name), statement.name)
            self._current[key(statement.name)] = node
        self._made[position] = node

    def _look_up(self, name: str) -> Value:
        if key(name) not in self._current:  # its value may come later: "x^2" x=3
            self._labels[key(name)] = name
            for position, statement in enumerate(self._statements):
                if key(statement.name) == key(name) and not statement.variables:
                    self._run(position)
                    break
            else:
                raise MathsError(
                    f"{name} is used before it is defined; define it first, or give it a number."
                )
        return self._current[key(name)]

    def _apply(self, step: Apply, arguments: list[Value | float]) -> Value | float:
        function = step.function
        if function is rules.power and arguments[0] is math.e:
            function, arguments = rules.exp, arguments[1:]
        try:
            result: Value | float = function(*arguments)
        except DomainError as error:
            reason = _why_no_value(error, function, arguments)
            raise MathsError(f"{quote(self._text[step.span])} has no value, because {reason}.") from None
        if isinstance(result, Value):
            self._spans[result] = step.span
        return result

    def _find_unused(self, last: int) -> list[str]:
        """The names that do not lead to the result. Where that is surely a slip, refuse."""
        in_graph = set(self._graph)
        definitions = Counter(key(statement.name) for statement in self._statements)
        unused = {at: s for at, s in enumerate(self._statements) if self._made[at] not in in_graph}
        for statement in unused.values():
            if not statement.variables and definitions[key(statement.name)] > 1:
                raise MathsError(
                    f"{statement.name} is defined more than once, and {quote(statement.text)} would be "
                    "ignored; keep one definition."
                )
        result = self._statements[last]
        if last - 1 in unused and not (result.name or result.is_set_apart):  # y = 2 x, cut by the shell
            raise _stands_alone(result)
        return list(dict.fromkeys(statement.name for statement in unused.values()))

    def _check_gradients(self) -> None:
        try:
            self.result.backward()
        except GradientError:
            for node in reversed(self._graph):
                if node in self._spans and not _has_slopes(node):
                    written = quote(self._text[self._spans[node]])
                    raise MathsError(
                        f"{written} has a value but no slope, because {_why_no_slope(node)}."
                    ) from None
            raise MathsError(f"A gradient overflows, {_TOO_LARGE}.") from None


def _why_no_value(error: DomainError, function: object, arguments: list[Value | float]) -> str:
    first = arguments[0]
    if isinstance(error, DivisionByZeroError):
        return "it divides by zero"
    if isinstance(error, TooLargeError):
        return f"it overflows, {_TOO_LARGE}"
    if function is rules.power:
        return f"the negative number {first:g} has only whole powers"
    if function in (rules.sqrt, FUNCTIONS["sqrt"].apply):
        return f"sqrt needs a number of 0 or more, and gets {first:g}"
    given = " and ".join(f"{argument:g}" for argument in arguments)
    if function in [FUNCTIONS[name].apply for name in ("log", "ln", "log2", "log10")]:
        return f"log needs a number above 0, and gets {given}"
    return f"the function is not defined at {given}"


def _why_no_slope(node: Node) -> str:
    first = node.operands[0]
    if node.operation is rules.power and first < 0 and node.inputs[1] is not None:
        return f"the negative number {first:g} has only whole powers, so the exponent cannot be nudged"
    if node.operation in (rules.power, rules.sqrt) and first == 0:
        return "it is infinitely steep at 0"
    if 0.5 <= abs(first) <= 2 and len(node.operands) == 1:  # too near 1 to overflow, as with arcsin(1)
        return f"it is infinitely steep at {first:g}"
    return f"its gradient overflows, {_TOO_LARGE}"


def _has_slopes(node: Node) -> bool:
    assert node.operation
    wanted = [position for position, source in enumerate(node.inputs) if source is not None]
    try:
        return all(
            math.isfinite(slope)
            for _, slope in node.operation.shares(1.0, node.result, node.operands, wanted)
        )
    except ArithmeticError:
        return False


def _stands_alone(statement: Statement) -> MathsError:
    return MathsError(
        f"{quote(statement.text)} stands alone with no name; put a whole formula on one line in quotes, "
        "and name each earlier step, as in a = 3x."
    )
