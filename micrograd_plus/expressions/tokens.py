"""Cuts text into numbers, names and signs, whichever of their many Unicode forms was typed or pasted."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import LimitError, MicrogradError

MAX_NAME = 40
MAX_NESTING = 100
# Brackets that hold a LaTeX fraction or root together. Nobody wrote them, so they enclose no argument.
GROUP, END_GROUP = "⟮⟯"


class MathsError(MicrogradError, ValueError):
    """The maths cannot be read or has no value. The message is one sentence."""


class Token(NamedTuple):
    kind: str  # "number", "name", "method", "superscript", "end", or a sign in its ASCII form
    text: str
    start: int
    gap: str  # what parts it from the token before: "", " " or "\n"

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def _characters(tag: str) -> str:
    """The characters that Unicode files under a tag, such as <super> for ² and ˣ."""
    return "".join(c for c in map(chr, range(0xA0, 0x2C80)) if unicodedata.decomposition(c).startswith(tag))


SUBSCRIPTS = "".join(filter(str.isalnum, _characters("<sub>")))
_SUPERSCRIPTS = "".join(c for c in _characters("<super>") if len(unicodedata.normalize("NFKC", c)) == 1)
_FRACTIONS = "".join(filter(str.isnumeric, _characters("<fraction>")))
MEANINGFUL_FORMS = SUBSCRIPTS + _SUPERSCRIPTS + _FRACTIONS

_MINUSES = "−–—‐‒"
_SIGNS = {
    **{sign: sign for sign in "+-*/^=,;|()[]{}√"},
    **dict.fromkeys(_MINUSES, "-"),
    **dict.fromkeys("×·⋅∙•∗✕⨯", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **{"**": "^", "ˆ": "^", ":=": "=", "≔": "=", "∣": "|", GROUP: "(", END_GROUP: ")"},
}
_LETTER = rf"[^\W\d_{MEANINGFUL_FORMS}ˆ]"
_TOKEN = re.compile(
    rf"""(?P<gap>\s*)(?:
        (?P<number>(?:\d+(?:_\d{{3}})*\.?\d*|\.\d+)(?:[eE][-+{_MINUSES}]?\d+)?|[{_FRACTIONS}])
      | (?P<name>{_LETTER}(?:{_LETTER}|_\{{[^\W_]+\}}|[\d_{SUBSCRIPTS}\u0300-\u036f])*)
      | (?P<method>\.[A-Za-z]\w*(?=\())
      | (?P<superscript>[{_SUPERSCRIPTS}]+)
      | (?P<sign>\*\*|:=|\S)
      | (?P<end>\Z))""",
    re.VERBOSE,
)
_HINTS = {
    **dict.fromkeys('"‘“”', 'put plain double quotes round each formula, as in "x^2"'),
    ".": "write a function as tanh(x) or x.tanh(), and a product with *",
    "'": "type the function itself, and its derivative is found for you",
    "°": "angles are in radians, so write 30° as 30pi/180",
}


def tokenize(text: str, offset: int = 0) -> Iterator[Token]:
    """The tokens of tidy text, the last of which has the kind "end"."""
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        gap = "\n" if re.search("[\n\r\u2028\u2029]", match["gap"]) else " " * bool(match["gap"])
        token = Token(kind, match[kind], offset + match.start(kind), gap)
        if kind == "sign":
            yield token._replace(kind=_sign(token.text))
        elif kind == "superscript":  # an opening bracket of its own kind, the plain exponent, a closing one
            yield token._replace(text="")
            *exponent, end = tokenize(unicodedata.normalize("NFKC", token.text), token.start)
            yield from exponent
            yield end._replace(kind="end of superscript")
        elif kind == "name" and len(token.text) > MAX_NAME:
            raise LimitError(
                f"The name {quote(token.text)} is longer than the limit of {MAX_NAME} characters."
            )
        else:
            yield token
        if kind == "end":
            return


def _sign(text: str) -> str:
    if text in _SIGNS:
        return _SIGNS[text]
    shown = f"The sign {text}" if text.isprintable() else f"The character U+{ord(text):04X}"
    hint = _HINTS.get(text, "use numbers, names, brackets and + - * / ^")
    raise MathsError(f"{shown} has no meaning here; {hint}.")


def number_in(token: Token) -> float:
    if token.text in _FRACTIONS:
        return unicodedata.numeric(token.text)
    number = float(re.sub(f"[{_MINUSES}]", "-", token.text))
    digits = filter(str.isdecimal, token.text.lower().partition("e")[0])
    if math.isinf(number) or (number == 0 and any(map(int, digits))):
        size = "large" if number else "small"
        raise MathsError(f"The number {quote(token.text)} is too {size}: sizes run from 5e-324 to 1e308.")
    return number


def too_deep() -> LimitError:
    return LimitError(f"The maths is nested deeper than the limit of {MAX_NESTING} levels.")


def quote(text: str) -> str:
    """A piece of the user's maths for a message: on one line, and short."""
    text = " ".join(text.split()).replace(GROUP, "(").replace(END_GROUP, ")")
    return f'"{text}"' if len(text) <= 50 else f'"{text[:24]}...{text[-23:]}"'
