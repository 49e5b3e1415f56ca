"""Reads statements by recursive descent. Where two readings are both in common use, it asks for brackets.

statement = [head "="] sum
sum       = product {("+" | "-") product}
product   = signed {("*" | "/") signed | power}        a power with no sign before it: 3x
signed    = ("+" | "-") signed | power
power     = atom {".name(" [sum {"," sum}] ")"} {superscript} ["^" signed]
atom      = number | name | "(" sum ")" | "|" sum "|" | "√" signed | function argument
"""

import difflib
from collections.abc import Callable
from typing import Any, NamedTuple

from ..rules import pointwise as rules
from . import words
from .functions import FUNCTIONS
from .reader import OPERAND_STARTS, WORDS, Reader
from .tokens import GROUP, MAX_NESTING, MathsError, number_in, quote, too_deep

_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|", "superscript": "end of superscript"}
_OPERATORS = {"+": rules.add, "-": rules.subtract, "*": rules.multiply, "/": rules.divide}


class Apply(NamedTuple):
    """Replace the last `arity` results by this function of them."""

    function: Callable[..., Any]
    arity: int
    span: slice  # where it stands in the text


class Statement(NamedTuple):
    name: str  # empty for a bare expression
    steps: list[float | str | Apply]  # numbers, variables and functions, each function after its arguments
    text: str
    is_set_apart: bool  # by more than a line break, which a shell puts wherever there was a space

    @property
    def variables(self) -> list[str]:
        return [step for step in self.steps if isinstance(step, str)]


def parse(text: str) -> list[Statement]:
    return _Parser(text).statements()


def _nearest_function(name: str) -> str:
    nearest = difflib.get_close_matches(name.lower(), FUNCTIONS) or ["exp", "log", "sqrt", "tanh", "max"]
    return f", such as {', '.join(nearest)}"


class _Parser(Reader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = 0
        self.steps: list[float | str | Apply] = []
        self.formulas: set[str] = set()  # the names that have been given one so far

    def statements(self) -> list[Statement]:
        statements = []
        while self.next.kind != "end":
            if self.next.kind == ";" or self.at_joint():
                self.take()
                continue
            self.statement_at, self.steps = self.at, []
            is_set_apart = self.last.kind in (";", ",")
            head = self.head_length()
            name = self.next.text if head else ""
            self.at += head
            self.sum()
            if not self.at_statement_end():
                raise self.out_of_place()
            text = self.text[self.span_from(self.statement_at)]
            statements.append(Statement(name, self.steps, text, is_set_apart))
            if statements[-1].variables:
                self.formulas.add(words.key(name))
        return statements

    def sum(self) -> None:
        start = self.at
        self.product()
        while self.next.kind in ("+", "-") and not self.at_statement_end():
            operator = _OPERATORS[self.take().kind]
            self.product()
            self.apply(operator, 2, start)

    def product(self) -> None:
        start, sign = self.at, "*"
        self.signed()
        while self.next.kind in ("*", "/") or self.at_factor():
            if self.next.kind in ("*", "/"):
                sign = self.take().kind
            elif sign == "/":
                raise self.ambiguous(start, "(1/2)x or 1/(2x)")
            self.signed()
            self.apply(_OPERATORS[sign], 2, start)

    def signed(self) -> None:
        if self.depth > MAX_NESTING:  # every way of nesting comes through here
            raise too_deep()
        self.depth += 1
        start = self.at
        if self.next.kind in ("+", "-"):
            negated = self.take().kind == "-"
            self.signed()
            if negated:
                self.apply(rules.negative, 1, start)
        else:
            self.atom()
            while self.next.kind == "method":
                self.method(start)
            self.exponents(start)
        self.depth -= 1

    def exponents(self, start: int) -> None:
        while self.next.kind == "superscript":
            self.bracketed()
            self.apply(rules.power, 2, start)
        if self.next.kind != "^":
            return
        base = self.last
        self.take()
        exponent = self.at
        self.signed()
        if self.next.kind == "/":
            self.check_division_after(exponent, start)
        # Everyone reads x^2y as x²·y, but many mean e^(2x) by e^2x.
        is_monomial = base.kind not in ("number", "constant") and self.last.kind == "number"
        if self.at_factor() and not (self.next.gap or is_monomial or self.last.kind in _CLOSERS.values()):
            raise self.ambiguous(start, "e^(2x) or (e^2)x")
        self.apply(rules.power, 2, start)

    def check_division_after(self, exponent: int, start: int) -> None:
        """x^2/3 and e^x/(1+x) divide a power, but many mean the exponent by x^1/2, e^-x^2/2 or e^-t/T."""
        parts = self.tokens[exponent : self.at]
        is_negated = parts[0].kind == "-"
        if [part.text for part in parts[is_negated:]] == ["1"]:
            raise self.ambiguous(start, "x^(1/2) or (x^1)/2")
        is_open = parts[is_negated].kind not in _CLOSERS or is_negated
        if is_open and not self.next.gap and any(part.kind == "variable" for part in parts):
            divisor = self.tokens[self.at + 1].kind
            if divisor == "number" or (is_negated and divisor == "variable"):
                raise self.ambiguous(start, "e^(-x/2) or e^(-x)/2")

    def atom(self) -> None:
        start, token = self.at, self.next
        if token.kind not in OPERAND_STARTS or (token.gap == "\n" and self.head_length()):
            raise self.out_of_place(wanted_operand=True)
        if token.kind == "number":
            self.steps.append(number_in(self.take()))
        elif token.kind == "constant":
            self.steps.append(words.CONSTANTS[words.key(self.take().text)])
        elif token.kind in ("variable", "unknown"):
            self.variable()
        elif token.kind == "function":
            self.call()
        elif token.kind == "√":
            self.take()
            self.signed()
            if self.at_factor() and not self.next.gap and self.last.kind != ")" and self.next.kind != "√":
                raise self.ambiguous(start, "√(2x) or (√2)x")
            self.apply(rules.sqrt, 1, start)
        else:
            self.bracketed()
            if token.kind == "|":
                self.apply(rules.absolute, 1, start)

    def variable(self) -> None:
        name = self.take()
        self.steps.append(name.text)
        if self.next.kind == "[" and not self.next.gap:
            raise MathsError(f"{name.text}[...] looks like an index; name each number, as in x1 and x2.")
        has_brackets = self.next.text == "(" and not self.at_statement_end()
        key = words.key(name.text)
        if name.kind == "unknown" and (words.OTHER_FUNCTIONS.fullmatch(key) or (has_brackets and key[1:])):
            raise MathsError(f"{name.text} has no value and is not a function{_nearest_function(key)}.")
        if not has_brackets:
            return
        if arguments := self.defined.get(key):
            if [token.text for token in self.tokens[self.at : self.at + len(arguments)]] != arguments:
                raise MathsError(
                    f"{name.text}{''.join(arguments)} names one number, and cannot be applied to others; "
                    "give each of its variables a value, as in x=2."
                )
            self.at += len(arguments)
        elif not self.next.gap and self.looks_like_call(key):
            raise MathsError(
                f"{name.text} names one number here, but {name.text}(...) looks like a function; "
                f"write {name.text}*(...) for a product, or {name.text} alone for its value."
            )

    def looks_like_call(self, key: str) -> bool:
        """After `y = x^2`, y(1 - y) is a product, but y(3) and f(x + 1) were hardly meant as one."""
        has_one_token = [token.kind for token in self.tokens[self.at + 2 : self.at + 3]] == [")"]
        return key in FUNCTIONS or (key in self.formulas and (has_one_token or key in ("f", "g")))

    def call(self) -> None:
        start, word = self.at, self.take().text
        name = words.key(word).lower()
        exponent = self.exponent_of_function()
        count = 1
        if self.next.kind in ("(", "[", "{") and self.next.text != GROUP:
            count = self.arguments(may_be_list=name in ("max", "min"))
        elif name == "sigma":  # as often a standard deviation, as in μ + σz
            raise MathsError(f"{word} has no value; give it one, as in {word}=2, or write {word}(x).")
        else:
            self.bare_argument(start)
        if name not in FUNCTIONS:  # log_3
            base = words.base_of(word)
            is_constant = base in words.CONSTANTS and base not in self.defined
            self.steps.append(
                words.CONSTANTS[base] if is_constant else float(base) if base.isdecimal() else base
            )
            name, count = "log", count + 1
        self.apply_function(name, count, start)
        if exponent:
            self.steps.append(exponent)
            self.apply(rules.power, 2, start)

    def method(self, start: int) -> None:
        """x.pow(2) is pow(x, 2)."""
        written = self.take().text
        name = written[1:].lower()
        if name not in FUNCTIONS:
            raise MathsError(f"{quote(written + '()')} is not a function{_nearest_function(name)}.")
        is_empty = self.tokens[self.at + 1].kind == ")"
        self.at += 2 * is_empty
        self.apply_function(name, 1 if is_empty else 1 + self.arguments(), start)

    def arguments(self, may_be_list: bool = False) -> int:
        """Read what stands in a function's brackets, and count it. Python has max([a, b]) too."""
        if not (may_be_list and self.at_list()):
            return self.bracketed(is_call=True)
        self.take()
        count = self.bracketed(is_call=True)
        self.take()
        return count

    def at_list(self) -> bool:
        """Do these round brackets hold one pair of square ones, and nothing else?"""
        if (self.next.kind, self.tokens[self.at + 1].kind) != ("(", "["):
            return False
        depth = 0
        for at in range(self.at + 1, len(self.tokens)):
            depth += {"[": 1, "]": -1}.get(self.tokens[at].kind, 0)
            if not depth:
                return self.tokens[at + 1].kind == ")"
        return False

    def apply_function(self, name: str, count: int, start: int) -> None:
        function = FUNCTIONS[name]
        if not function.least <= count <= function.most:
            written = quote(self.text[self.span_from(start)])
            raise MathsError(f"{name} takes {function.takes}, but {written} has {count}.")
        self.apply(function.apply, count, start)

    def exponent_of_function(self) -> float | None:
        """The 2 of sin²x, sin^2 x or sin^{2} x."""
        if self.next.kind not in ("^", "superscript"):
            return None
        name, opener = self.last.text, self.take()
        if self.next.kind == "{":
            opener = self.take()
        exponent = number_in(self.take()) if self.next.kind == "number" else None
        if not exponent or (opener.kind in _CLOSERS and self.take().kind != _CLOSERS[opener.kind]):
            raise MathsError(f"A power of {name} itself is unclear; put it after the brackets: {name}(x)^n.")
        return exponent

    def bare_argument(self, start: int) -> None:
        """The 2x of sin 2x: what is written together, up to the next function."""
        argument = self.at
        self.signed()
        while self.at_factor() and self.next.kind != "function":
            if self.next.gap or self.next.kind not in WORDS:
                raise self.ambiguous(start, "sin(x*y) or sin(x)*y")
            self.signed()
            self.apply(rules.multiply, 2, argument)
        if self.next.kind == "/" and self.tokens[self.at + 1].kind == "number":
            raise self.ambiguous(start, "sin(x/2) or sin(x)/2")

    def bracketed(self, is_call: bool = False) -> int:
        """Read from a bracket to its partner, and count the arguments between them."""
        opener, count = self.take(), 1
        self.brackets.append(opener)
        self.sum()
        while is_call and self.next.kind == ",":
            self.take()
            self.sum()
            count += 1
        if self.next.kind != _CLOSERS[opener.kind]:
            raise self.out_of_place()
        self.brackets.pop()
        self.take()
        return count

    def apply(self, function: Callable[..., Any], arity: int, start: int) -> None:
        self.steps.append(Apply(function, arity, self.span_from(start)))
