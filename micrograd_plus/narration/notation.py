"""How one operation is written, given how its arguments are. Brackets go only where they are needed."""

import math
import re
import string
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..engine.custom import Defined
from ..engine.support.closures import Closure
from ..rules import Operation, linear
from .text import constant, printable, shape, superscript

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
_BINDS = {"": SUM, "sum": SUM, "product": PRODUCT, "sign": SIGN, "power": POWER, "atom": ATOM}

_WIDEST = 4  # a longer list of terms or arguments is elided


class Term(NamedTuple):
    """Written maths. Among the pieces, a whole number is a gap for that operand's name or value."""

    pieces: tuple[str | int, ...]
    binds: int = ATOM
    value: float | None = None  # set if the term is one constant number
    is_matrix_product: bool = False


class Call(NamedTuple):
    """An operation to write down."""

    operation: Operation
    terms: Sequence[Term]  # one for each argument
    operands: Sequence[Any]
    focus: int = 0  # an argument that must not be elided


def word(text: str) -> Term:
    return Term((text,))


def literal(x: float) -> Term:
    text = constant(x)
    return Term((text,), SIGN if text.startswith("−") else POWER if "e" in text else ATOM, x)


def write(call: Call) -> Term:
    operation = call.operation
    if isinstance(operation, (Closure, Defined)):
        return _users_own(call)
    if operation.name in _SPECIAL:
        return _SPECIAL[operation.name](call)
    return _from_table(call)


def fill(template: str, *terms: Term, binds: int = ATOM) -> Term:
    """Put terms into a template such as "{0:sum} + {1:product}"."""
    is_matrix_product = "@" in template
    pieces: list[str | int] = []
    for text, field, needed in _parsed(template):
        pieces += [text] if text else []
        if field is None:
            continue
        term = terms[field]
        minus_after_sign = text.endswith(("+ ", "− ")) and str(term.pieces[0]).startswith("−")
        # Readers disagree on whether @ or · goes first, so a mix of the two always gets brackets.
        mixed = term.binds == PRODUCT and _is_factor(template, field)
        mixed = mixed and term.is_matrix_product != is_matrix_product
        pieces += (
            ("(", *term.pieces, ")") if term.binds < needed or minus_after_sign or mixed else term.pieces
        )
    return Term(tuple(pieces), binds, None, is_matrix_product)


@cache
def _parsed(template: str) -> list[tuple[str, int | None, int]]:
    fields = string.Formatter().parse(template)
    return [(text, int(field) if field else None, _BINDS[spec or ""]) for text, field, spec, _ in fields]


@cache
def _is_factor(template: str, field: int) -> bool:
    return re.search(rf"\{{{field}:\w+\}} [·⊙/@]", template) is not None


def _from_table(call: Call) -> Term:
    operation = call.operation
    if operation.formula == "{0:atom}":  # it leaves the number alone
        return call.terms[0]
    if operation.formula:
        return fill(operation.formula, *call.terms, binds=_BINDS[operation.binds])
    return _function(operation.name, call.terms, call.focus)


def _function(name: str, arguments: Sequence[Term], focus: int = 0) -> Term:
    return Term((f"{name}(", *_joined(_elided(arguments, focus), ", "), ")"))


def _joined(terms: Sequence[Term], joint: str) -> tuple[str | int, ...]:
    return tuple([piece for term in terms for piece in (joint, *term.pieces)][1:])


def _kept(count: int, focus: int) -> list[int | None]:
    """Which of a long row to show: the first, the last and the one in focus. None stands for a gap."""
    if count <= _WIDEST:
        return list(range(count))
    kept: list[int | None] = [0]
    last = 0
    for position in sorted({min(max(focus, 1), count - 1), count - 1}):
        kept += [None, position] if position > last + 1 else [position]
        last = position
    return kept


def _elided(terms: Sequence[Term], focus: int) -> list[Term]:
    return [word("…") if at is None else terms[at] for at in _kept(len(terms), focus)]


def _users_own(call: Call) -> Term:
    name = printable(call.operation.name)
    if call.operation.formula:
        # Nothing says how tightly a user's formula binds, so brackets go wherever they might matter.
        template = re.sub(r"(?<!\{)\{(\d+)[^{}]*\}", r"{\1:atom}", printable(call.operation.formula, 1000))
        return fill(template, *call.terms, binds=SUM)
    if len(call.terms) == 2 and name in ("+", "-", "*", "/", "**"):
        return fill(f"{{0:atom}} {name} {{1:atom}}", *call.terms, binds=SUM)
    if len(call.terms) == 1 and name.startswith("**"):
        return Term((*call.terms[0].pieces, name), POWER)
    return _function(name, call.terms, call.focus)


# Operations that the table's own formula does not cover


def _multiply(call: Call) -> Term:
    # Between two arrays a dot would read as the dot product.
    are_arrays = all(np.ndim(x) and term.value is None for x, term in zip(call.operands, call.terms))
    sign = "⊙" if are_arrays else "·"
    return fill(call.operation.formula.replace("·", sign), *call.terms, binds=PRODUCT)


def _power(call: Call) -> Term:
    base, exponent = call.terms
    if exponent.value is not None and exponent.value.is_integer() and abs(exponent.value) < 1000:
        return fill("{0:atom}" + superscript(int(exponent.value)), base, binds=POWER)
    return _from_table(call)


def _where(call: Call) -> Term:
    condition, *branches = call.terms
    if condition.value is not None:
        condition = word(str(bool(condition.value)))
    elif condition.pieces[0] == "[" and condition.pieces.count("]") == 1 and condition.pieces[-1] == "]":
        condition = Term(condition.pieces[1:-1])
    return _function("where", [condition, *branches])


def _weighted_sum(call: Call) -> Term:
    n = len(call.terms) // 2
    product = "{0:product} · {1:power}"
    parts = [
        word("…") if at is None else fill(product, call.terms[at], call.terms[n + at], binds=PRODUCT)
        for at in _kept(n, call.focus % n if call.focus < 2 * n else 0)
    ]
    whole = parts[0]
    for part in [*parts[1:], *call.terms[2 * n :]]:
        whole = fill("{0:sum} + {1:product}", whole, part, binds=SUM)
    return whole


def _transpose(call: Call) -> Term:
    axes = call.operands[1]
    last = len(axes) - 1
    if list(axes) == [*range(last - 1), last, last - 1]:
        return fill("{0:atom}ᵀ", call.terms[0], binds=POWER)
    return _function("transpose", [call.terms[0], word(shape(axes))])


def _along_axes(call: Call) -> Term:
    """NumPy's own spelling, with the defaults left out."""
    x, axes, *settings = call.operands
    words = [] if len(axes) == np.ndim(x) else [f"axis={axes[0] if len(axes) == 1 else shape(axes)}"]
    words += [f"{name}={setting}" for name, setting in zip(("keepdims", "ddof"), settings) if setting]
    return _function(call.operation.name, [call.terms[0], *map(word, words)])


def _centre(call: Call) -> Term:
    x, axes = call.operands
    mean = _along_axes(Call(linear.mean, call.terms, (x, axes, len(axes) < np.ndim(x))))
    return fill("{0:sum} − {1}", call.terms[0], mean, binds=SUM)


def _subscripts(pattern: Sequence[Any], arrays: Sequence[Term]) -> Term:
    remaining = iter(arrays)
    parts = [next(remaining) if part == linear.ARRAY else word(_index_part(part)) for part in pattern]
    return Term(("[", *(_joined(parts, ", ") or ["()"]), "]"))


def _index_part(part: Any) -> str:
    if isinstance(part, slice):
        bounds = ["" if bound is None else str(bound) for bound in (part.start, part.stop, part.step)]
        return ":".join(bounds if bounds[2] else bounds[:2])
    return "..." if part is Ellipsis else str(part)


def _index(call: Call) -> Term:
    return fill("{0:atom}{1}", call.terms[0], _subscripts(call.operands[1], call.terms[2:]))


def _scatter(call: Call) -> Term:
    places = _subscripts(call.operands[2], call.terms[3:])
    return fill("place({0}, at {1} of zeros{2})", call.terms[0], places, word(shape(call.operands[1])))


def _join(call: Call) -> Term:
    axis = call.operands[-1]
    listed = _joined(_elided(call.terms[:-1], call.focus), ", ")
    return Term((f"{call.operation.name}([", *listed, f"], axis={axis})" if axis else "])"))


def _affine(call: Call) -> Term:
    if call.terms[2].value == 0:  # a layer with no bias
        return fill("{0:product} @ {1:atom}ᵀ", *call.terms, binds=PRODUCT)
    return _from_table(call)


def _einsum(call: Call) -> Term:
    return Term(
        (f'einsum("{call.operands[-1]}", ', *_joined(_elided(call.terms[:-1], call.focus), ", "), ")")
    )


def _with_settings(*names: str) -> Callable[[Call], Term]:
    """For the operations on images, whose settings are pairs. Those at their defaults are left out."""

    def written(call: Call) -> Term:
        count = len(call.operands) - len(names)
        settings = dict(zip(names, call.operands[count:]))
        usual = {"stride": (1, 1) if "padding" in names else settings["size"], "padding": (0, 0)}
        words = [
            word(f"{name}={pair[0] if pair[0] == pair[1] else shape(pair)}")
            for name, pair in settings.items()
            if pair != usual.get(name)
        ]
        return Term((f"{call.operation.name}(", *_joined([*call.terms[:count], *words], ", "), ")"))

    return written


def _sorting(call: Call) -> Term:
    (axis,) = call.operands[-1]
    words = [] if axis == np.ndim(call.operands[0]) - 1 else [word(f"axis={axis}")]
    return _function(call.operation.name, [*call.terms[:-1], *words])


def _likelihood(call: Call) -> Term:
    rows = math.prod(np.shape(call.operands[0])[:-1])
    total = fill("−sum({1:product} ⊙ {0:power})", *call.terms, binds=SIGN)
    return total if rows == 1 else fill("{0} / {1}", total, literal(float(rows)), binds=PRODUCT)


_REDUCTIONS = ("sum", "mean", "max", "min", "prod", "var", "std", "softmax", "log_softmax", "logsumexp")
_SPECIAL: dict[str, Callable[[Call], Term]] = {
    "multiply": _multiply,
    "power": _power,
    "where": _where,
    "weighted_sum": _weighted_sum,
    "transpose": _transpose,
    "centre": _centre,
    "cumsum": _along_axes,
    "index": _index,
    "element": _index,
    "scatter": _scatter,
    "stack": _join,
    "concatenate": _join,
    "affine": _affine,
    "einsum": _einsum,
    "conv2d": _with_settings("stride", "padding"),
    "conv_transpose2d": _with_settings("image", "stride", "padding"),
    "weighted_patches": _with_settings("size", "stride", "padding"),
    "shared_out": _with_settings("image", "size", "stride"),
    **dict.fromkeys(
        ("max_pool2d", "avg_pool2d", "to_winners", "at_winners"), _with_settings("size", "stride")
    ),
    **dict.fromkeys(("sort", "argsort", "sort_by"), _sorting),
    "lstm": lambda call: Term(("lstm(", *_joined(call.terms, ", "), ")")),
    "shift": lambda call: _function("max", call.terms, call.focus),
    "negative_log_likelihood": _likelihood,
    "one_hot": lambda call: _function("one_hot", call.terms[:2]),
    "hold": lambda call: _function("detach", call.terms),
    **dict.fromkeys(_REDUCTIONS, _along_axes),
}
