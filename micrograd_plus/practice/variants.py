"""A teacher's formula with other numbers for its inputs, the easiest first."""

import math
import random
import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from ..errors import ArgumentError
from ..expressions import MathsError, calculate, inputs_of
from ..expressions.functions import FUNCTIONS
from ..expressions.tokens import SUBSCRIPTS
from ..expressions.words import GREEK, key
from ..narration.recording import Recording
from ..narration.text import counted
from .topics import is_easy, zeros_in

_DRAWS = 250  # from each grid
_TINY = 1e-3  # a sheet's digits would not tell a smaller gradient from 0
_SUBSCRIPTED = re.compile(rf"([^\W\d_{SUBSCRIPTS}]+)(?:_[^\W\d_]+|_\{{\w+\}})?[\d_{SUBSCRIPTS}]*")
# The leading digits that an input may have, from those that suit mental arithmetic to those that are many.
_GRIDS = [
    range(100, 600, 100),
    range(100, 1000, 100),
    range(50, 1000, 50),
    range(10, 1000, 10),
    range(10, 1000),
]


class _Variant(NamedTuple):
    zeros: int
    awkwardness: tuple[int, bool]  # how many numbers are tiny, and whether any needs a calculator
    recording: Recording


def variants_of(maths: str, count: int, seed: int, keep: Collection[str] = ()) -> list[Recording]:
    """An input with a value keeps its sign and its order of magnitude. Those in `keep` stay as they are."""
    varied = _varied(maths, keep)
    chance = random.Random(seed)
    found: dict[tuple[float, ...], _Variant | None] = {}
    failure = None
    for grid in _GRIDS:
        for _ in range(_DRAWS):
            numbers = tuple(_near(given, chance.choice(grid) / 100, chance) for given in varied.values())
            if numbers not in found:
                try:
                    recording = Recording(calculate(maths, dict(zip(varied, numbers))).result)
                    awkwardness = zeros_in(recording, within=_TINY), not is_easy(recording)
                    found[numbers] = _Variant(zeros_in(recording), awkwardness, recording)
                except MathsError as error:
                    found[numbers], failure = None, failure or error
        # Some formulas always have a gradient of 0, as the smaller side of max(a, b) has.
        fewest = min((each.zeros for each in found.values() if each), default=0)
        best = [each for each in found.values() if each and each.zeros == fewest]
        best.sort(key=lambda each: each.awkwardness)
        if len(best) >= count and (grid is not _GRIDS[0] or not best[count - 1].awkwardness[0]):
            break
    if not best:
        raise MathsError(
            f"{failure} No other numbers that were tried work either; give the inputs some that do."
        )
    if len(best) < count:
        raise ArgumentError(
            f"Only {counted(len(best), 'variant')} of this formula could be found; ask for no more."
        )
    return [each.recording for each in best[:count]]


def _varied(maths: str, keep: Collection[str]) -> dict[str, float | None]:
    inputs = inputs_of(maths)
    if not inputs:
        calculate(maths)  # says what is missing
    for name, value in inputs.items():
        if value is None and not _is_one_name(name):
            raise MathsError(f"{name} may be one name or several; give it a value, or put * between them.")
    with_values = {key(name) for name, value in inputs.items() if value is not None}
    for name in keep:
        if key(name) not in with_values:
            raise MathsError(f"Only an input with a value can be kept, and {name} is none; add {name}=1.")
    varied = {name: value for name, value in inputs.items() if key(name) not in map(key, keep)}
    if not varied:
        raise MathsError("Every input is kept, so there is nothing to vary.")
    return varied


def _is_one_name(name: str) -> bool:
    """A letter or a word, with a subscript at most. Nothing says where to cut wx, w_1x_1 or sinx."""
    letters = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    if not (found := _SUBSCRIPTED.fullmatch(letters)):
        return False
    stem = found[1]
    return (
        len(stem) == 1 or stem in GREEK or (len(stem) > 3 and stem.isascii() and stem[:-1] not in FUNCTIONS)
    )


def _near(given: float | None, digits: float, chance: random.Random) -> float:
    if not given:
        return chance.choice([-digits, digits])
    return float(f"{math.copysign(digits, given)}e{math.floor(math.log10(abs(given)))}")
