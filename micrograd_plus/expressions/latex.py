r"""Rewrites LaTeX as plain maths: \frac{a}{\sqrt{b}} becomes ⟮(a)/(⟮sqrt(b)⟯)⟯."""

import re

from .functions import FUNCTIONS
from .tokens import END_GROUP, GROUP, MAX_NESTING, MathsError, quote, too_deep
from .words import GREEK, OTHER_FUNCTIONS

_PIECE = re.compile(r"\\[A-Za-z]+|\\?.", re.DOTALL)
_LAYOUT = re.compile(
    r"\\(?:begin|end|label|tag|hspace)\*?\{[^{}]*\}|\\(?:left|right)\.|\\[][()]|&"
    r"|\\(?:left|right|[bB]igg?[lr]?|nonumber|notag|limits)(?![A-Za-z])"
)
_DERIVATIVE = re.compile(r"\\(?:partial|nabla)|\\[dt]?frac\s*\{\s*d\w?\s*\}\s*\{\s*d")
_MIXED_NUMBER = re.compile(r"(?<![\w^.])\d+\s*\\[dt]?frac\s*(?:\{\d+\}\s*\{\d+\}|\d\d)")
_SIGNS = {
    **dict.fromkeys([",", ";", ":", "!", " ", "\n", "quad", "qquad"], " "),
    **dict.fromkeys(["displaystyle", "textstyle", "rm"], " "),
    **dict.fromkeys(["cdot", "times", "ast", "odot"], "*"),
    **dict.fromkeys(["|", "vert", "lvert", "rvert", "mid"], "|"),
    **{"div": "/", "coloneqq": "=", "\\": "\n", "_": "_", "{": "{", "}": "}", "lbrace": "{", "rbrace": "}"},
}
_LETTERS = {**GREEK, "ell": "l"}
_ACCENTS = {"hat": "\u0302", "widehat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "overline": "\u0304"}
_FONTS = re.compile(r"math(rm|bf|it|cal|sf|tt|scr)|text(rm|bf|it)?|operatorname|boldsymbol|bm|vec")


def from_latex(text: str) -> str:
    if _DERIVATIVE.search(text):
        raise MathsError("The maths has a derivative in it; type the function, and that is found for you.")
    if mixed := _MIXED_NUMBER.search(text):
        raise MathsError(f"{quote(mixed[0])} can be a sum or a product; put + or * before the fraction.")
    return _Translator(_LAYOUT.sub("", text).replace("~", " ")).rest()


class _Translator:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.depth = 0

    def rest(self, closer: str = "") -> str:
        """Up to the closing bracket, which is dropped, or else to the end."""
        parts = []
        while self.at < len(self.text):
            if closer and self.skip(re.escape(closer)):
                break
            parts.append(self.piece())
        else:
            if closer:
                raise MathsError(f"A closing {closer} is missing from {quote(self.text)}.")
        return "".join(parts)

    def skip(self, pattern: str) -> bool:
        found = re.compile(pattern).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return bool(found)

    def piece(self) -> str:
        """One character, one group in braces, or one command with its arguments."""
        if self.depth > MAX_NESTING:
            raise too_deep()
        self.depth += 1
        found = _PIECE.match(self.text, self.at)
        assert found
        plain, self.at = found[0], found.end()
        if plain == "{":  # Wikipedia wraps a whole equation in {\displaystyle ...}
            plain = self.rest("}") if self.skip(r"\\displaystyle") else f"{{{self.rest('}')}}}"
        elif plain.startswith("\\"):
            plain = self.command(plain[1:])
        self.depth -= 1
        return plain

    def argument(self, command: str) -> str:
        self.skip(r"\s*")
        if self.at == len(self.text) or self.text[self.at] == "}":
            raise MathsError(f"\\{command} lacks an argument; put each one in braces.")
        return self.rest("}") if self.skip(r"\{") else self.piece()

    def command(self, name: str) -> str:
        if name in _SIGNS:
            return _SIGNS[name]
        if letter := _LETTERS.get(name.removeprefix("var")):
            self.skip(r" +(?=[A-Za-z](?![A-Za-z]|[\w{}]* *=))")  # the space of \pi x only ends the command
            return letter
        if name in ("frac", "dfrac", "tfrac", "cfrac"):
            return f" {GROUP}({self.argument(name)})/({self.argument(name)}){END_GROUP}"
        if name == "sqrt" and self.skip(r"\s*\["):
            degree = self.rest("]")
            return f" {GROUP}({self.argument(name)})^(1/({degree})){END_GROUP}"
        if name == "sqrt":
            return f" {GROUP}sqrt({self.argument(name)}){END_GROUP}"
        if name in _ACCENTS:
            marked = self.argument(name).strip()
            return marked[:1] + _ACCENTS[name] + marked[1:]
        if _FONTS.fullmatch(name):
            return self.argument(name)
        if name.lower() in FUNCTIONS or OTHER_FUNCTIONS.fullmatch(name):
            return f" {name}"
        shown = quote("\\" + name) if name.isprintable() else "\\"
        raise MathsError(f"The LaTeX {shown} has no meaning here; write it out with + - * / ^ and functions.")
