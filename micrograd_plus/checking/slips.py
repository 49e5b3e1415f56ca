"""Recognises the usual slips in a gradient worked by hand. A slip is named only if it gives those numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..narration.text import counted, number, shape

_TOLERANCE = 1e-5
_ROUNDED = 0.01

Suspect = tuple[str, Any]  # a slip in words, and the gradient that it would give


@dataclass(frozen=True)
class Truth:
    """A true gradient: each of its elements, or where those are too many, its sums along some directions."""

    shape: tuple[int, ...]
    numbers: Any  # flat
    slack: Any = 0.0  # how far out they may be
    directions: Any = None

    @classmethod
    def of(cls, gradient: Any, slack: Any = 0.0) -> "Truth":
        return cls(np.shape(gradient), np.ravel(gradient).astype(float), slack)

    @property
    def certain(self) -> Any:
        """`numbers`, with 0 for any that may be nothing but rounding."""
        return np.where(np.abs(self.numbers) > self.slack, self.numbers, 0.0)

    def view(self, gradient: Any) -> Any:
        """Another gradient, laid out as `numbers` is."""
        flat = np.ravel(gradient).astype(float)
        return flat if self.directions is None else self.directions @ flat

    def misses(self, gradient: Any, tolerance: float = _TOLERANCE) -> Any:
        error = np.abs(self.view(gradient) - self.numbers)
        # One worked in float32 is only that exact, beside its largest element.
        coarse = 30 * np.finfo(kind).eps if (kind := np.result_type(gradient)).kind == "f" else 0
        floor = coarse * np.abs(self.numbers).max(initial=0)
        return ~(error <= self.slack + floor + tolerance * np.abs(self.numbers))

    def matches(self, gradient: Any, tolerance: float = _TOLERANCE) -> bool:
        is_one_number = np.size(gradient) == np.prod(self.shape) == 1
        return (is_one_number or np.shape(gradient) == self.shape) and not self.misses(
            gradient, tolerance
        ).any()


def slip_in(
    claimed: Any,
    truth: Truth,
    suspects: Iterable[Suspect] = (),
    counts: Mapping[int, str] | None = None,
    argument: Any = (),
) -> str:
    """What the numbers show of how `claimed` went wrong, or nothing.

    `counts` says what there are 5 of. `argument` is the array that `claimed` is the gradient of.
    """
    if not np.isfinite(claimed).all():
        return "It holds a NaN or an infinity."
    if claimed.shape != truth.shape and not claimed.size == np.prod(truth.shape) == 1:
        shapes = f"It has shape {shape(claimed.shape)}, and not {shape(truth.shape)}."
        return f"{shapes} {_misshapen(claimed, truth)}".strip()
    if truth.matches(-claimed):
        return "The sign is wrong."
    penalty = _penalty(claimed, truth, argument)
    if truth.matches(claimed, _ROUNDED / 5):
        return penalty or "It is right to about three digits, so it has been rounded, or lacks a small term."
    found = [words for words, outcome in suspects if Truth.of(outcome, _noise(outcome)).matches(claimed)]
    found += ["It is transposed."] * (claimed.ndim > 1 and truth.matches(claimed.swapaxes(-1, -2)))
    found = list(dict.fromkeys([*found, *_factor(claimed, truth, counts or {})]))[:3]
    if not found and not claimed.any():
        return "It is 0 throughout."
    return " ".join(["More than one slip would give these numbers."] * (len(found) > 1) + found) or penalty


def _penalty(claimed: Any, truth: Truth, argument: Any) -> str:
    """An error that is a multiple of the argument itself is what a penalty on its squares leaves."""
    if (
        np.size(argument) < 3
        or not claimed.shape == np.shape(argument) == truth.shape
        or not np.ptp(argument)
    ):
        return ""
    along = truth.view(argument)
    factor = float(along @ (truth.numbers - truth.view(claimed)) / (along @ along))
    if not truth.matches(claimed + factor * argument):
        return ""
    cure = f"{number(abs(factor))} times the array itself is {'added' if factor > 0 else 'subtracted'}"
    return f"It is right once {cure}. Look at the gradient of any penalty on its squares."


def _noise(gradient: Any) -> float:
    return float(_TOLERANCE * np.abs(gradient).max(initial=0))


def _misshapen(claimed: Any, truth: Truth) -> str:
    if truth.matches(claimed.swapaxes(-1, -2) if claimed.ndim > 1 else claimed):
        return "It is transposed."
    if claimed.squeeze().shape == np.empty(truth.shape, []).squeeze().shape and truth.matches(
        claimed.reshape(truth.shape)
    ):
        return "Its numbers are right, so reshape it."
    for count in range(1, claimed.ndim + 1):
        for axes in combinations(range(claimed.ndim), count):
            for remark, total in (
                ("", claimed.sum(axes)),
                (" and divided by their number", claimed.mean(axes)),
            ):
                if total.size == np.prod(truth.shape) and truth.matches(total.reshape(truth.shape)):
                    which = f"axis {axes[0]}" if count == 1 else f"axes {axes}"
                    return (
                        f"A sum is missing: it is right once its parts along {which} are added up{remark}. "
                        "What is broadcast gets the sum over all its copies."
                    )
    return "That is the shape of its transpose." if claimed.shape[::-1] == truth.shape else ""


def _factor(claimed: Any, truth: Truth, counts: Mapping[int, str]) -> Iterator[str]:
    seen = truth.view(claimed)
    if not (seen.any() and truth.certain.any()):
        return
    at = np.abs(truth.certain).argmax()
    ratio = seen[at] / truth.numbers[at]
    if not ratio or not truth.matches(claimed / ratio):
        return
    size = max(abs(ratio), 1 / abs(ratio))
    is_whole = abs(size - round(size)) < 1e-3 and size < 1e5
    if is_whole or np.count_nonzero(truth.certain) > 1:  # one number is always some multiple of another
        direction = "large" if abs(ratio) > 1 else "small"
        words = f"It is {round(size) if is_whole else number(size)} times too {direction}"
        words += f", and {counts[round(size)]}" if is_whole and round(size) in counts else ""
        yield f"{words}.{' The sign is wrong too.' if ratio < 0 else ''}"


def counts_in(shapes: Sequence[tuple[int, ...]], is_averaged: bool = False) -> dict[int, str]:
    """What a constant factor may have come from, given the shapes of the arrays, the batch's first."""
    matrices = [each for each in shapes if len(each) > 1]
    counts = {int(np.prod(each)): f"an array of shape {shape(each)} has that many numbers" for each in shapes}
    counts |= {each[-1]: f"an array of shape {shape(each)} has that many columns" for each in matrices}
    # A lone vector that is only summed may as well be weights.
    if shapes and (is_averaged or any(each[0] == shapes[0][0] for each in matrices)):
        counts[shapes[0][0]] = f"the batch has {counted(shapes[0][0], 'row')}"
    return counts


def evidence(claimed: Any, truth: Truth) -> str:
    """The numbers themselves, where they differ most."""
    if claimed.size != np.prod(truth.shape) or (claimed.size > 1 and claimed.shape != truth.shape):
        return ""
    seen, wrong = truth.view(claimed), truth.misses(claimed)
    at = int(np.where(wrong, np.nan_to_num(np.abs(seen - truth.numbers), nan=np.inf), -1).argmax())
    pair = f"you have {seen[at]:.6g}, and it should be {truth.certain[at]:.6g}."
    if truth.directions is not None:
        return f"Summed along a random direction, {pair}"
    if claimed.size == 1:
        return pair.capitalize()
    place = list(map(int, np.unravel_index(at, truth.shape)))
    return f"It differs in {wrong.sum():,} of {claimed.size:,} places; at {place} {pair}"
