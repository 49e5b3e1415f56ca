"""What computed a node's numbers. A node that is cut off from its graph keeps this one fact."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from ...rules import OPERATIONS, Kind, Operation, einsum, images, linear, pointwise, products, reductions

# These round to exactly 0 or 1 long before their operand runs out of digits, so that is kept as well.
SATURATING = frozenset({pointwise.sigmoid, reductions.softmax})
VIEWS = frozenset({linear.index, linear.reshape, linear.transpose})  # in NumPy these share their memory
MOVES = VIEWS | {linear.element, linear.cast, linear.stack, linear.concatenate, pointwise.hold}
LAYER_SUMS = frozenset({products.weighted_sum, products.affine})
_PRODUCTS = {pointwise.multiply, products.matmul, einsum.einsum, images.conv2d}
_BOUNDS = {pointwise.clip, pointwise.maximum, pointwise.minimum}
# What a weighted sum may be built from. Picking one of several such sums gives another.
_PASSED_THROUGH = MOVES | _PRODUCTS | _BOUNDS | {
    *(each for each in OPERATIONS.values() if each.kind is Kind.LINEAR),
    pointwise.add, pointwise.subtract, pointwise.negative, pointwise.divide, pointwise.identity,
    pointwise.where, pointwise.leaky_relu, reductions.largest, images.max_pool2d,
}  # fmt: skip
_MOST_MOVES = 8  # in a row. Past that the origin is the move itself, so that finding it is always quick.

# What numbers are known to be. Each is one bit, so that `|` gathers those of an operation's inputs.
WEIGHTS = 1  # a leaf that may learn
SCORES = 2  # a weighted sum
SQUASHED = 4  # made by a sigmoid or a softmax, and not weighted since
MIXED = 8  # scores added to squashed numbers, or a ratio: these may well be probabilities
TERM = 16  # one weight times a squashed number, which is no weighted sum until something is added
_ALWAYS: dict[Any, int] = dict.fromkeys(LAYER_SUMS, SCORES) | dict.fromkeys(SATURATING, SQUASHED)


class Origin(NamedTuple):
    operation: Operation | None  # the last one that did more than move numbers; None if they are a leaf's
    operand: Any = None  # of a saturating operation, moved as its results were
    meaning: int = 0


SEEN_THROUGH = MOVES | SATURATING  # by a loss, on its way to the scores


def origin_of(node: Any, found: dict[Any, Origin] | None = None, moves: int = _MOST_MOVES) -> Origin:
    """`found` holds the origins that earlier calls have worked out."""
    operation = node.operation
    if operation is None or node.origin is not None:
        return node.origin or Origin(None)
    if operation in SATURATING:
        return Origin(operation, node.operands[0] if node.inputs[0] is None else node.inputs[0])
    if operation not in MOVES or not moves:
        return Origin(operation)
    found = {} if found is None else found
    if node not in found:
        count = operation.count_inputs(node.operands)
        parts = [Origin(None) if x is None else origin_of(x, found, moves - 1) for x in node.inputs[:count]]
        first, *others = {part.operation for part in parts}
        if others or first not in SATURATING:
            found[node] = Origin(operation if others else first)
        else:
            settings = [x if source is None else source for source, x in zip(node.inputs, node.operands)]
            found[node] = Origin(first, operation(*[part.operand for part in parts], *settings[count:]))
    return found[node]


def lasting_origin(node: Any) -> Origin:
    """The origin with plain numbers in it, which keep no graph alive."""
    made = made_by(node)
    if node.operation not in SEEN_THROUGH and node.origin is None:
        return made
    operation, operand, meaning = origin_of(node)
    return Origin(operation, getattr(operand, "result", operand), meaning if node.origin else made.meaning)


def meanings(nodes: Sequence[Any]) -> int:
    """All that these nodes are known to be, going back through their sums as far as the weights."""
    unknown = set()
    pending = list(nodes)
    for node in pending:  # the list grows as we go through it
        is_new = node is not None and node.origin is None and node.meaning is None and node not in unknown
        if is_new and node.operation in _PASSED_THROUGH:
            unknown.add(node)
            if not (node.operation in _PRODUCTS and made_by(node).meaning == SCORES):
                pending += node.inputs
    for node in sorted(unknown, key=attrgetter("serial")):
        node.meaning = made_by(node).meaning  # kept, or a loss at each step of a long sum would cost n²
    return _gathered(nodes)


def made_by(node: Any) -> Origin:
    """A result's own operation, and what that makes of its inputs."""
    operation = node.operation
    if operation not in _PASSED_THROUGH:
        return _made_from(operation, 0)
    inputs = node.inputs if node._b is None else (node._left, node._right)
    if operation is pointwise.divide and (bottom := inputs[1]) is not None:
        if bottom.operation or bottom.origin:  # as in c / (1 + c)
            return _made_from(operation, MIXED)
        inputs = inputs[:1]
    return _made_from(operation, _gathered(inputs))


def _gathered(nodes: Sequence[Any]) -> int:
    found = 0
    for node in nodes:
        if node is None:
            pass
        elif origin := node.origin:
            found |= origin.meaning or _ALWAYS.get(origin.operation, 0)
        elif node.operation is None:
            found |= WEIGHTS if node._requires_grad else 0
        else:
            found |= node.meaning or _ALWAYS.get(node.operation, 0)
    return found


@lru_cache(1024)
def _made_from(operation: Operation, inputs: int) -> Origin:
    if operation not in _PASSED_THROUGH:
        meaning = _ALWAYS.get(operation, 0)
    elif operation in _BOUNDS:
        meaning = inputs & (SQUASHED | MIXED)
    elif operation is pointwise.multiply and inputs == WEIGHTS | SQUASHED:
        meaning = TERM
    elif operation in _PRODUCTS and inputs & (WEIGHTS | SCORES):
        meaning = SCORES
    elif inputs & MIXED or (inputs & (SCORES | TERM) and inputs & SQUASHED):
        meaning = MIXED
    elif operation in MOVES:
        meaning = inputs
    else:
        meaning = SCORES if inputs & TERM else inputs & ~WEIGHTS
    return Origin(operation, None, meaning)


def is_view_of_leaf(node: Any) -> bool:
    """Whether this is `w[0]`, `w.T` or the like, where NumPy would let an edit reach `w`."""
    if node.operation is None:
        return node.was_view_of_leaf  # type: ignore[no-any-return]
    for _ in range(_MOST_MOVES):
        if node.operation not in VIEWS or node.inputs[0] is None:
            return False
        node = node.inputs[0]
        if node.operation is None:
            return node.origin is None or node.was_view_of_leaf
    return False
