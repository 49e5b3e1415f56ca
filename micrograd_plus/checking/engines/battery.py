"""The expressions to try. Each stage adds one difficulty to those before it, so a failure has one cause."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product

from ...errors import MicrogradError
from ...rules import Operation
from ...rules import pointwise as rules
from .expression import Expression, Term, agree, leaf
from .forms import Form

Stage = Callable[[Form, Sequence[Form]], Iterable[Term]]  # from the form to test, and those to build with

# The first that suits is the one shown. No two slopes agree there by accident, as 2x and x² do at 2.
_ONE = [(0.7,), (-1.3,), (2.5,), (-0.4,), (1.6,)]
_TWO = [(3, 4), (-2, 5), (1.5, -2.5), (-0.5, -3)]
_POINTS: dict[Operation, list[tuple[float, ...]]] = {
    rules.multiply: [*_TWO, (0, 3), (3, 0)],
    rules.divide: [*_TWO, (0, 3)],
    rules.power: [(5, 2), (2, 3), (1.5, -1), (2.5, 0.5), (-3, 2), (-2, 3), (0, 2), (1.5, 1)],
}
_RANDOM_EXPRESSIONS = 60
_MOST_CANDIDATES = 16
_ARITHMETIC = (rules.multiply, rules.add, rules.subtract, rules.divide)


_expression_of = lru_cache(8)(Expression)  # one that has just been chosen is about to be tried


def expressions(roots: Iterable[Term]) -> Iterator[Expression]:
    """Those that have a value and a gradient."""
    for root in roots:
        try:
            yield _expression_of(root)
        except (MicrogradError, ValueError):
            continue


def _points(form: Form) -> list[tuple[float, ...]]:
    points: list[tuple[float, ...]] = _POINTS.get(form.operation, [*(_ONE if form.arity == 1 else _TWO)])
    return [
        point
        for point in points
        if form.operation is not rules.power or form.constant_at == 1 or point[0] > 0
    ]


def _applied(form: Form, point: Sequence[float], *placed: tuple[int, Term]) -> Term:
    """The form at a point, with the given terms in place of some of its leaves."""
    arguments = [
        x if at == form.constant_at else dict(placed).get(at) or leaf(x) for at, x in enumerate(point)
    ]
    return Term(form, tuple(arguments))


def _around(form: Form, inner: Term, position: int | None = None) -> Iterator[Term]:
    at = form.node_positions[0] if position is None else position
    return (_applied(form, point, (at, inner)) for point in _points(form))


def is_telling(expression: Expression) -> bool:
    """No number is huge, and none is so near 0 as to hide a mistake or to sit on a kink."""
    for term, node in expression.true.items():
        operands = node.operands if len(set(term.inputs)) == 2 else ()
        is_tie = node.operation in (rules.maximum, rules.minimum) and operands and agree(*operands)
        may_overflow = node.operation not in _ARITHMETIC and any(abs(x) > 20 for x in node.operands)
        if is_tie or may_overflow or not 0.02 < abs(node.data) < 2000 or abs(node.grad) > 5000:
            return False
    return True


def _first(roots: Iterable[Term], wanted: Callable[[Expression], bool] = lambda _: True) -> list[Term]:
    """The first that is telling, and in which every edge carries some gradient."""
    for each in expressions(islice(roots, _MOST_CANDIDATES)):
        if is_telling(each) and all(abs(node.grad) > 0.02 for node in each.true.values()) and wanted(each):
            return [each.root]
    return []


def plainest_first(forms: Sequence[Form]) -> list[Form]:
    """The order in which to reach for them, to build an expression round the form under test."""
    return sorted(forms, key=lambda form: (*_ARITHMETIC, form.operation).index(form.operation))


def _joins(tools: Sequence[Form]) -> list[Form]:
    return [form for form in tools if len(form.node_positions) == 2]


def alone(form: Form, tools: Sequence[Form] = ()) -> list[Term]:
    return [_applied(form, point) for point in _points(form)]


def in_a_chain(form: Form, tools: Sequence[Form]) -> Iterator[Term]:
    """Over another operation. Then under one, so that the upstream gradient is not 1."""
    for position in form.node_positions:
        inners = (inner for tool in tools for inner in alone(tool))
        yield from _first((root for inner in inners for root in _around(form, inner, position)), _is_clear)
    for inner in alone(form)[:4]:
        chains = (root for tool in tools for root in _around(tool, inner))
        yield from _first(
            chains, lambda each: _is_clear(each) and not agree(each.true[each.steps[0]].grad, 1)
        )
    for inner in alone(form)[:1]:
        chains = (root for tool in tools for root in _around(tool, inner))
        yield from _first(chains, lambda each: each.true[each.steps[0]].grad < 0)


def _is_clear(expression: Expression) -> bool:
    """No two leaves are equal, so a reader can tell a local derivative from the upstream gradient."""
    return len({each.number for each in expression.leaves}) == len(expression.leaves)


def with_equal_numbers(form: Form, tools: Sequence[Form]) -> Iterator[Term]:
    twins = zip(alone(form), alone(form))
    yield from _first(Term(join, pair) for pair, join in product(twins, _joins(tools)))


def at_a_fork(form: Form, tools: Sequence[Form]) -> Iterator[Term]:
    """A leaf that is used twice. Unequal contributions show best which of them was lost."""

    def forks(point: Sequence[float], position: int) -> Iterator[Term]:
        shared = position, leaf(point[position])
        for join, other in product(_joins(tools), _points(form)[1::-1]):
            first, second = _applied(form, point, shared), _applied(form, other, shared)
            yield Term(join, (first, second))
            yield from (
                Term(join, (first, outer)) for tool in tools[:2] for outer in islice(_around(tool, second), 1)
            )

    def are_unequal(each: Expression) -> bool:
        fork = next(arrows for term in each.leaves if len(arrows := each.arrows_from(term)) > 1)
        return not agree(*map(each.contribution, fork))

    for position in form.node_positions:
        for point in _points(form)[: 3 - form.arity]:  # on each side of any kink
            yield from _first(forks(point, position), are_unequal) or _first(forks(point, position))


def with_one_input_twice(form: Form, tools: Sequence[Form]) -> Iterator[Term]:
    if len(form.node_positions) == 2:
        yield Term(form, (leaf(3),) * 2)


def in_a_diamond(form: Form, tools: Sequence[Form]) -> Iterator[Term]:
    """A result that is used twice, by paths of different lengths. Any wrong order fails on one of these."""

    def lengthened(term: Term, steps: int) -> Iterator[Term]:
        if not steps:
            yield term
        for tool in tools if steps else ():
            for outer in _around(tool, term):
                yield from lengthened(outer, steps - 1)

    for lengths in (0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0):
        yield from _first(
            Term(join, (left, right))
            for fork, join in product(alone(form)[:1], _joins(tools)[:2])
            for left in islice(lengthened(fork, lengths[0]), 5)
            for right in islice(lengthened(fork, lengths[1]), 5)
        )


def at_random(forms: Sequence[Form]) -> Iterator[Term]:
    """Larger graphs, for whatever the stages did not foresee."""
    chance = random.Random(0)
    for _ in range(_RANDOM_EXPRESSIONS if forms else 0):
        terms = [leaf(chance.choice([-2, -1.5, -0.5, 0.5, 1.5, 2, 3])) for _ in range(3)]
        for form in chance.choices(forms, k=10):
            placed = [(at, chance.choice(terms[-4:])) for at in form.node_positions]
            root = _applied(form, chance.choice(_points(form)[:2]), *placed)
            terms += [each.root for each in expressions([root]) if is_telling(each)]
        yield terms[-1]


def smaller(expression: Expression) -> Iterator[Term]:
    """Each way to take one piece out."""
    root = expression.root
    yield from expression.steps[:-1]
    for term in expression.steps[:-1]:
        yield root.replacing(term, leaf(round(expression.true[term].data, 1)))
        yield from (root.replacing(term, source) for source in term.inputs)
