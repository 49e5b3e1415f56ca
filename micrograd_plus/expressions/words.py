"""What a run of letters means: a variable, a constant, a function, or several of them run together."""

import math
import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache

from .functions import FUNCTIONS
from .tokens import SUBSCRIPTS, MathsError, Token, quote

CONSTANTS = {"pi": math.pi, "Pi": math.pi, "PI": math.pi, "e": math.e}
JOINING_WORDS = ("and", "at", "for", "when", "where", "with")  # as in "x^2 at x = 3"

# Functions that the engine may lack. With a and h about, asec and sech must not pass for a·sec and sec h.
OTHER_FUNCTIONS = re.compile(r"(a|ar|arc)?(sin|cos|tan|sec|csc|cot)h?|sinc|atan2|erf|expm1|log1p")
_LOGARITHM = re.compile(rf"log(?:_\{{?([^\W_]+)\}}?|([{SUBSCRIPTS}]+))")


@cache
def key(name: str) -> str:
    """The one spelling of a name, so that x₁, x_1 and x1 are the same variable, as are θ and theta."""
    name = re.sub(f"[{SUBSCRIPTS}]+", lambda run: "_" + unicodedata.normalize("NFKC", run[0]), name)
    name = re.sub(r"(?<!\d)_(?=\d)", "", re.sub("[{}]", "", name))  # but w_1_12 is not w_11_2
    return re.sub("[Α-Ωα-ω]", lambda letter: _spelled_out(letter[0]), name)


def _spelled_out(greek: str) -> str:
    name = unicodedata.name(greek).split()[-1].replace("LAMDA", "LAMBDA")
    return name.title() if greek.isupper() else name.lower()


GREEK = {_spelled_out(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΦΨΩ"}


def base_of(word: str) -> str:
    """The 3 of log_3 or log₃, and the b of log_b. Empty for any other word."""
    found = _LOGARITHM.fullmatch(word)
    return unicodedata.normalize("NFKC", found[1] or found[2]) if found else ""


def classify(token: Token, following: Token, defined: Container[str]) -> Iterator[Token]:
    """Give a name its meaning as its kind. A word with none, such as wx or sin2x, is cut up."""
    if (
        token.text[-1].isdecimal()
        and following.kind == "number"
        and following.text[0] == "."
        and not following.gap
    ):
        written = quote(token.text + following.text)  # log2.5 is not log2 of .5
        raise MathsError(f"In {written}, a space or a sign is missing between the name and the number.")
    base = base_of(token.text)
    has_base = base.isdecimal() or _kind(base, defined) in ("variable", "constant")
    if kind := _kind(token.text, defined) or ("function" if has_base else None):
        yield token._replace(kind=kind)
        return
    readings = [] if OTHER_FUNCTIONS.fullmatch(token.text.lower()) else _readings(token, defined)
    # An e inside a word is Euler's number only as the base of a power: xe^x, but not eps or err.
    base_at = token.end - 1 if following.kind in ("^", "superscript") else None
    readings = [way for way in readings if all(p.start == base_at for p in way if p[:2] == ("constant", "e"))]
    if len(readings) > 1:
        first, second = (" ".join(piece.text for piece in reading) for reading in readings)
        raise MathsError(f'{quote(token.text)} could mean "{first}" or "{second}"; add * or brackets.')
    yield from readings[0] if readings else [token._replace(kind="unknown")]


def _kind(word: str, defined: Container[str]) -> str | None:
    name = key(word)
    if name in defined:
        return "variable"
    if name in CONSTANTS:
        return "constant"
    return "function" if name.lower() in FUNCTIONS else None


def _readings(token: Token, defined: Container[str]) -> list[list[Token]]:
    """Up to two ways to cut a word into known ones."""
    word = token.text
    ways_to: list[list[list[Token]]] = [[[]], *([] for _ in word)]  # by the length of the word's start
    for start, ways in enumerate(ways_to):
        for way in ways[:2]:
            after_function = bool(way) and way[-1].kind == "function"
            for end in range(start + 1, len(word) + 1):
                piece = word[start:end]
                kind = "number" if after_function and piece.isdecimal() else _kind(piece, defined)
                if kind and not (kind == "number" and word[end : end + 1].isdecimal()):
                    ways_to[end].append(
                        [*way, Token(kind, piece, token.start + start, "" if way else token.gap)]
                    )
    return ways_to[-1][:2]
