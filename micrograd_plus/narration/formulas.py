"""Derivatives as formulas. No derivative is written down here: each is found by running its rule.

Run on fresh nodes, a rule records a small graph. Writing that graph down, less the steps that change nothing
(1 · x, x¹), gives the formula.
"""

import math
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..engine import ordered
from ..engine.node import Node
from ..engine.support.closures import Closure
from ..engine.support.totals import fitted
from ..engine.tensor import leaf_of
from ..engine.value import Value
from ..rules import OPERATIONS, pointwise, recurrent, reductions, shape_of
from ..rules.checks import QUIET
from .notation import PRODUCT, Call, Term, fill, literal, word, write

OUT, GRAD = -1, -2  # gaps for the result and its gradient; the operands' gaps count from 0

_LONGEST = 120  # pieces; nobody would read a longer formula
_KNOWN = {  # constants that rules use, which would mean nothing as digits
    math.log(2): "log(2)",
    math.log(10): "log(10)",
    math.sqrt(2): "sqrt(2)",
    math.sqrt(math.pi): "sqrt(π)",
    math.sqrt(2 * math.pi): "sqrt(2 · π)",
}


class Gap(NamedTuple):
    """Where a name or a number goes in a formula."""

    key: int  # an operand's position, OUT or GRAD
    is_alone: bool  # nothing beside it could split it, as in f(_)
    is_tight: bool  # a minus sign would be misread here, as in 2 · _ and _²
    is_base: bool  # as in _² and _[0]


Formula: TypeAlias = tuple[str | Gap, ...]


class Formulas:
    """The formulas of one node. They hold no names, so nodes that do the same thing can share them."""

    def __init__(self, node: Node, name_constant: Callable[[Any], str]) -> None:
        assert node.operation
        self._node = node
        self._operation = node.operation
        self._name_constant = name_constant
        self._forward: dict[int, Formula] = {}
        inputs = node.operands[: node.operation.count_inputs(node.operands)]
        self.is_scalar = not any(map(shape_of, (node.result, *inputs)))

    def forward(self, focus: int = 0) -> Formula:
        """The operation itself. If that is too wide to show whole, the operand at `focus` is kept."""
        if focus not in self._forward:
            call = Call(self._operation, self._arguments, self._node.operands, focus)
            self._forward[focus] = _finished(write(call))
        return self._forward[focus]

    @cached_property
    def slopes(self) -> dict[int, Formula]:
        """For an operation on single numbers: each input's local derivative, if it has a formula."""
        return QUIET.copy().run(self._derive, 1.0, literal(1.0))

    @cached_property
    def shares(self) -> dict[int, Formula]:
        """For an operation on arrays: what each input receives, in terms of the result's gradient."""
        result = self._node.result
        return QUIET.copy().run(
            self._derive, 1.0 if type(result) is float else np.ones_like(result), _gap(GRAD)
        )

    @cached_property
    def _arguments(self) -> list[Term]:
        pairs = enumerate(zip(self._node.inputs, self._node.operands))
        return [
            self._constant(x) if source is None and not shape_of(x) else _gap(at) for at, (source, x) in pairs
        ]

    def _constant(self, x: Any) -> Term:
        if isinstance(x, np.ndarray) and x.ndim:
            return word(self._name_constant(x))
        return (
            literal(float(x))
            if isinstance(x, (float, int, np.number, np.bool_, np.ndarray))
            else word(str(x))
        )

    def _in_rule(self, x: Any) -> Term:
        return word(_KNOWN[x]) if type(x) is float and x in _KNOWN else self._constant(x)

    def _derive(self, seed: Any, seed_term: Term) -> dict[int, Formula]:
        node, operation = self._node, self._operation
        if isinstance(operation, Closure):
            return {}
        if operation is reductions.product:  # its rule is a tree of pairwise products, unreadable in symbols
            return {0: _finished(fill("{0} · (the product of the others in {1})", seed_term, _gap(0)))}
        if operation is recurrent.lstm:  # and this one's is a loop
            words = "{0} passed back through the gates, from the last moment to the first"
            return dict.fromkeys(range(len(node.inputs)), _finished(fill(words, seed_term)))

        count = operation.count_inputs(node.operands)
        grad, out, *inputs = map(_fresh, (seed, node.result, *node.operands[:count]))
        terms = {grad: seed_term, out: _gap(OUT), **dict(zip(inputs, self._arguments))}
        wanted = {position for position, source in enumerate(node.inputs) if source is not None}
        try:
            shares = operation.shares(grad, out, (*inputs, *node.operands[count:]), wanted)
            written = {at: self._written(fitted(share, node, at), terms) for at, share in shares}
        except Exception:  # the rule has already run on numbers, but a user's may fail on nodes in any way
            return {}
        return {at: _finished(term) for at, term in written.items() if len(term.pieces) <= _LONGEST}

    def _written(self, share: Any, terms: dict[Node, Term]) -> Term:
        if not isinstance(share, Node):
            return self._constant(share)
        for node in ordered(share, skip=terms):
            if node in terms:
                continue
            if node.operation is None:  # a node from outside, which a user's rule mentions
                terms[node] = self._constant(node.current())
                continue
            if self._operation is reductions.deviation and node.operation is pointwise.equal:
                terms[node] = literal(0.0)  # only a guard against 0 / 0
                continue
            pairs = zip(node.inputs, node.operands)
            arguments = [self._in_rule(x) if source is None else terms[source] for source, x in pairs]
            term = _simplified(Call(node.operation, arguments, node.operands), node.result)
            terms[node] = term._replace(pieces=term.pieces[: _LONGEST + 1])  # or sharing could double it
        return terms[share]


def sharing_key(node: Node) -> Any:
    """Equal for nodes with the same formulas. Those of our rules depend only on shapes and settings."""
    operation = node.operation
    if operation is None or OPERATIONS.get(operation.name) is not operation:
        return node
    count = operation.count_inputs(node.operands)
    inputs = [
        (type(x), shape_of(x)) if source is not None or shape_of(x) else float(x)
        for source, x in zip(node.inputs, node.operands[:count])
    ]
    key: Any = (operation, *inputs, *[source is None for source in node.inputs], *node.operands[count:])
    try:
        hash(key)
    except TypeError:  # a setting is an array, such as a list of labels
        return node
    return key


def node_at(node: Node, key: int) -> Node | None:
    """The node that a gap in one of `node`'s formulas stands for. None means a constant array."""
    return node if key < 0 else node.inputs[key]


def _fresh(x: Any) -> Node:
    return Value(x) if type(x) is float else leaf_of(np.asarray(x))


def _gap(key: int) -> Term:
    return Term((key,))


def is_short(x: float) -> bool:
    """Whether a formula gives this result in place of its working: 3 − 1 becomes 2, but log(2) stays."""
    return math.isclose(float(f"{x:.4g}"), x, rel_tol=1e-12)


def _simplified(call: Call, result: Any) -> Term:
    operation, terms = call.operation, call.terms
    values = [term.value for term in terms[: operation.count_inputs(call.operands)]]
    if None not in values and np.ndim(result) == 0 and is_short(float(result)):
        return literal(float(f"{float(result):.4g}"))
    if operation is pointwise.multiply:
        return _simplified_product(call)
    if operation in (pointwise.divide, pointwise.power) and values[1] == 1:
        return terms[0]
    if operation is pointwise.power and values[1] == 0:
        return literal(1.0)
    if operation is pointwise.add and values[1] == 0:
        return terms[0]
    if operation is pointwise.where and terms[1] == terms[2]:
        return terms[1]
    if operation is pointwise.greater and (values[0] == math.inf or values[1] == -math.inf):
        return literal(1.0)  # the open end of a clip
    return write(call)


def _simplified_product(call: Call) -> Term:
    left, right = call.terms
    if outer := _outer_product(call):
        return outer
    for factor, other in (left, right), (right, left):
        if factor.value == 0:
            return factor
        if factor.value == 1:
            return other
        if factor.value == -1:
            return write(Call(pointwise.negative, [other], call.operands[:1]))
    if left == right:
        return write(Call(pointwise.power, [left, literal(2.0)], call.operands))
    if right.value is not None:  # 2 · x reads better than x · 2
        left, right = right, left
    product = write(call._replace(terms=(left, right)))
    if right.binds == PRODUCT and not right.is_matrix_product and not str(right.pieces[0]).startswith("−"):
        # a · (b / c) is a · b / c
        return product._replace(pieces=product.pieces[: -len(right.pieces) - 2] + right.pieces)
    return product


_AS_COLUMN, _AS_ROW = ("[", "...", ", ", "None", "]"), ("[", "...", ", ", "None", ", ", ":", "]")


def _outer_product(call: Call) -> Term | None:
    """Where a vector is stood on end to multiply another, as in the rule for W in W @ x."""
    (left, right), (left_axes, right_axes) = (term.pieces for term in call.terms), map(np.ndim, call.operands)
    if right_axes == 2 and right[1:] == _AS_ROW:
        right, right_axes = right[:1], 1
    if (left_axes, right_axes) == (2, 1) and left[1:] == _AS_COLUMN:
        return fill("outer({0}, {1})", Term(left[:1]), Term(right))
    return None


_OPENS = re.compile(r"(^|[(\[|]|[,>≥=≠] )$")
_CLOSES = re.compile(r"$|[)\]|,]| [>≥=≠]")


def _finished(term: Term) -> Formula:
    """Join up the text, and note for each gap what its neighbours ask of it."""
    texts, keys = [""], []
    for piece in term.pieces:
        if isinstance(piece, str):
            texts[-1] += piece
        else:
            keys.append(piece)
            texts.append("")
    formula: list[str | Gap] = [texts[0]]
    for key, before, after in zip(keys, texts, texts[1:]):
        opens, closes = bool(_OPENS.search(before)), bool(_CLOSES.match(after))
        is_base = not closes and not after.startswith((" ", "ᵀ"))
        formula += [Gap(key, opens and closes, is_base or not opens, is_base), after]
    return tuple([piece for piece in formula if piece != ""])


_ONE_WORD = re.compile(r"(?!\d)[\w′'#.⁽⁾]+(,[₀-₉]+(#\d+)?)?(\[[^\[\]]*\][\w.]*)*")


@lru_cache(4096)
def enclosed(name: str) -> str:
    """A label such as "x*w" needs brackets to act as one thing in a formula."""
    return name if _ONE_WORD.fullmatch(name) else f"({name})"


def derivative(of: str, by: str) -> str:
    return f"∂{enclosed(of)}/∂{enclosed(by)}"


def with_names(formula: Formula, name_of: Callable[[int], str]) -> str:
    """The formula with `name_of(key)` in each gap."""
    parts = []
    for piece, after in zip(formula, [*formula[1:], ""]):
        if isinstance(piece, str):
            parts.append(piece)
            continue
        name = name_of(piece.key)
        if name.startswith("∂") and (piece.is_base or str(after).startswith(("ᵀ", " / "))):
            name = f"({name})"  # ∂L/∂zᵀ and ∂L/∂z[0] would mean something else
        elif piece.is_base and (name.endswith("⁾") or "#" in name):
            name = f"({name})"  # z⁽²⁾² is hard to read
        elif not (piece.is_alone or piece.key == GRAD or name.startswith("[")):
            name = enclosed(name)
        parts.append(name)
    return "".join(parts)
