"""Which operation computed a node's numbers. A node that is cut off from its graph keeps this one fact."""

from functools import lru_cache
from typing import Any, NamedTuple

from ...rules import OPERATIONS, Kind, Operation, einsum, images, linear, pointwise, products, reductions

# These round to exactly 0 or 1 long before their operand runs out of digits, so that is kept as well.
SATURATING = frozenset({pointwise.sigmoid, reductions.softmax})
VIEWS = frozenset({linear.index, linear.reshape, linear.transpose})  # in NumPy these share their memory
MOVES = VIEWS | {linear.element, linear.cast, linear.stack, linear.concatenate, pointwise.hold}
# What a weighted sum may be built from. Picking one of several such sums gives another.
LAYER_SUMS = frozenset({products.weighted_sum, products.affine})
PRODUCTS = LAYER_SUMS | {pointwise.multiply, products.matmul, einsum.einsum, images.conv2d}
SUMS = frozenset({
    *(each for each in OPERATIONS.values() if each.kind is Kind.LINEAR and each not in MOVES | PRODUCTS),
    pointwise.add, pointwise.subtract, pointwise.negative, pointwise.divide, pointwise.identity,
    pointwise.where, reductions.largest, images.max_pool2d,
})  # fmt: skip
_MOST_MOVES = 8  # in a row. Past that the origin is the move itself, so that finding it is always quick.


class Origin(NamedTuple):
    operation: Operation | None  # the last one that did more than move numbers; None if they are a leaf's
    operand: Any = None  # of a saturating operation, moved as its results were


_alone = lru_cache(256)(Origin)  # quicker than making one for each result under no_grad()
_FOLLOWED = MOVES | SATURATING
_BY_HAND = (PRODUCTS | SUMS) - LAYER_SUMS
WEIGHTED = Origin(products.matmul)  # stands for any weighted sum that is written by hand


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
    operation = node.operation
    if operation in _BY_HAND:
        is_product = operation in PRODUCTS
        for source in terms(node) if operation is pointwise.divide else node.inputs:
            if source is not None and is_weight(source, is_product):
                return WEIGHTED
    if operation not in _FOLLOWED and node.origin is None:
        return _alone(operation)
    operation, operand = origin = origin_of(node)
    return origin if operand is None else Origin(operation, getattr(operand, "result", operand))


def terms(node: Any) -> Any:
    """The inputs through which a node could be a weighted sum. `c / (1 + c)` is none, whatever c is."""
    if node.operation is not pointwise.divide:
        return node.inputs
    top, bottom = node.inputs
    return (top,) if bottom is None or (bottom.operation is None and bottom.origin is None) else ()


def is_weight(node: Any, is_factor: bool) -> bool:
    """Whether this is a parameter, a factor that may learn, or a weighted sum with no graph."""
    if node.operation is not None:
        return False
    if node.origin is not None and node.origin.operation is not None:
        return node.origin.operation in LAYER_SUMS or node.origin.operation is WEIGHTED.operation
    return node.is_parameter or (is_factor and node._requires_grad)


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
