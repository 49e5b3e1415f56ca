"""Numbers, arrays and users' labels as text. Every output uses these, so a number looks the same in all."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

SMALL_ARRAY = 12  # an array of up to this many elements is written out in full
NEARLY_ZERO = "≈ 0"  # in place of rounding error

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789-()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁽⁾")


def plain(x: Any) -> Any:
    """An array with no axes is one number, and is narrated as one."""
    return x if type(x) is float or np.ndim(x) else float(x)


def size(x: Any) -> float:
    """Of a number, or of an array's largest element."""
    return abs(x) if type(x) is float else float(np.abs(x).max(initial=0))


def rounding_error(like: Any, largest_term: float) -> float:
    """The most that rounding leaves in a sum of a few terms, with the type of float that `like` has."""
    last_place = math.ulp(1.0) if type(like) is float else float(np.finfo(np.result_type(like, 1.0)).eps)
    return 8 * last_place * largest_term


def number(x: float) -> str:
    """Four significant digits, but no exponent for thousands and millions.

    >>> number(-0.123456), number(13002.0)
    ('−0.1235', '13002')
    """
    text = f"{x:.0f}" if 1000 <= abs(x) < 1e7 else f"{x + 0.0:.4g}"  # adding 0 turns -0 into 0
    return text.replace("-", "−").replace("inf", "∞")


def constant(x: float) -> str:
    """A constant keeps the digits that it was typed with: 1.00001 · x must not read 1 · x."""
    text = f"{x + 0.0:.8g}"
    return text.replace("-", "−").replace("inf", "∞") if float(text) == x else number(x)


def shape(sizes: tuple[int, ...]) -> str:
    return str(tuple(map(int, sizes)))


def span(array: Any) -> str:
    if array.size == 0:
        return "empty"
    low, high = number(float(array.min())), number(float(array.max()))
    return "all " * (array.size > 1) + low if low == high else f"{low} to {high}"


def mean(array: Any) -> str:
    with np.errstate(all="ignore"):  # a mask of infinities has no finite mean
        found = float(array.mean(dtype=float))
    return NEARLY_ZERO if 0 < abs(found) < rounding_error(array, size(array)) else number(found)


def summary(array: Any) -> str:
    ends = span(array)
    return f"[{array.size:,} numbers, {f'from {ends}, mean {mean(array)}' if ' to ' in ends else ends}]"


def show(x: Any) -> str:
    """A number, a small array in full, or a summary of a large one."""
    if type(x) is float or np.ndim(x) == 0:
        return number(float(x))
    if x.size > SMALL_ARRAY:
        return summary(x)
    return f"[{', '.join(map(show, x))}]" if x.size else "[]"


def printable(text: object, limit: int = 40) -> str:
    """A user's text on one line, with control characters spelt out so that no terminal obeys them."""
    visible = str(text).strip()[: limit + 1]
    if not visible.isprintable():
        visible = "".join([c if c.isprintable() else ascii(c)[1:-1] for c in visible])
    return visible if len(visible) <= limit else visible[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def abridged(words: Sequence[Any], most: int) -> Sequence[Any]:
    """Both ends of a row that is longer than `most`."""
    kept = most // 2 - 1
    return (
        words
        if len(words) <= most
        else [*words[:kept], f"… {len(words) - 2 * kept:,} more …", *words[-kept:]]
    )


def times(count: int) -> str:
    return "twice" if count == 2 else counted(count, "time")


def ordinal(n: int) -> str:
    if n <= 3:
        return ("first", "second", "third")[n - 1]
    return f"{n}{'th' if 10 < n % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"


def subscript(digits: object) -> str:
    return str(digits).translate(_SUBSCRIPTS)


def superscript(digits: object) -> str:
    return str(digits).translate(_SUPERSCRIPTS)
