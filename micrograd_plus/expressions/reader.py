"""A place in the tokens: what comes next, where a statement stops, and what to say when nothing fits."""

from . import words
from .tokens import MathsError, Token, quote, tokenize

WORDS = ("variable", "constant", "function", "unknown")
OPERAND_STARTS = (*WORDS, "number", "√", "(", "[", "{", "|")


def _head_length(tokens: list[Token], at: int) -> int:
    """The number of tokens in the `y =` or `f(x, y) =` that starts here, or 0 if none does."""
    end = at + 1
    if tokens[at].kind not in ("name", "variable"):
        return 0
    if tokens[end].kind == "(":
        while tokens[end].kind in ("(", ",") and tokens[end + 1].kind in ("name", *WORDS):
            end += 2
        if tokens[end].kind != ")":
            return 0
        end += 1
    return end + 1 - at if tokens[end].kind == "=" else 0


class Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        tokens = list(tokenize(text))
        # Each defined name, with the tokens of the "(x, y)" that follows it, if any.
        self.defined = {
            words.key(token.text): [part.text for part in tokens[at + 1 : at + length - 1]]
            for at, token in enumerate(tokens)
            if (length := _head_length(tokens, at))
        }
        self.tokens = [
            piece
            for token, following in zip(tokens, tokens[1:] + tokens[-1:])
            for piece in (words.classify(token, following, self.defined) if token.kind == "name" else [token])
        ]
        self.at = self.statement_at = 0
        self.brackets: list[Token] = []  # those that are open

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    @property
    def last(self) -> Token:
        return self.tokens[self.at - 1]

    def take(self) -> Token:
        self.at += 1
        return self.last

    def span_from(self, start: int) -> slice:
        return slice(self.tokens[start].start, self.last.end)

    def head_length(self, ahead: int = 0) -> int:
        return _head_length(self.tokens, self.at + ahead)

    def at_joint(self) -> bool:
        """Is this the comma of `x=1, y=2`, or the word in `x^2 at x=3`?"""
        if self.next.kind != "," and not (
            self.next.kind == "unknown" and self.next.text in words.JOINING_WORDS
        ):
            return False
        after = self.tokens[self.at + 1]
        return after.kind == "end" or after.text in words.JOINING_WORDS or self.head_length(ahead=1) > 0

    def at_new_definition(self) -> bool:
        """A space is enough in `a = 3x b = a^2` and in `x^2 x=3`, but `x^2 + 2 x = 0` is an equation."""
        if not self.next.gap or not (length := self.head_length()):
            return False
        is_tight = not self.tokens[self.at + length - 1].gap
        return self.next.gap == "\n" or is_tight or _head_length(self.tokens, self.statement_at) > 0

    def at_statement_end(self) -> bool:
        """After a whole operand: does the statement stop here?"""
        token = self.next
        if token.kind in ("end", ";") or self.at_new_definition():
            return True
        if self.brackets:
            return False
        is_prefix = token.kind in ("+", "-") and not self.tokens[self.at + 1].gap
        return self.at_joint() or (token.gap == "\n" and (is_prefix or token.kind in OPERAND_STARTS))

    def at_factor(self) -> bool:
        """After a whole operand: does another follow, with no sign between them?"""
        closes_bar = self.next.kind == "|" and bool(self.brackets) and self.brackets[-1].kind == "|"
        if self.next.kind not in OPERAND_STARTS or closes_bar or self.at_statement_end():
            return False
        if self.next.kind == "number":
            pair = quote(self.text[self.last.start : self.next.end])
            raise MathsError(f"In {pair}, a sign such as * or ^ is missing before {quote(self.next.text)}.")
        return True

    # Saying what is wrong

    def ambiguous(self, start: int, readings: str) -> MathsError:
        end = self.tokens[self.at + (self.next.kind in ("/", "(", "function"))].end
        written = quote(self.text[self.tokens[start].start : end])
        return MathsError(f"{written} can be read in two ways; add brackets, as in {readings}.")

    def out_of_place(self, wanted_operand: bool = False) -> MathsError:
        token = self.next
        before = quote(self.text[self.span_from(self.statement_at)])
        if token.kind == "=" and self.last.kind in ("+", "-", "*", "/", "^"):
            sign = self.last.text
            return MathsError(f"Write {sign}= out in full, as in s = s {sign} x.")
        if token.kind == "=" and self.brackets:
            return MathsError("Brackets cannot hold an =; give arguments by position, as in clip(x, 0, 1).")
        if token.kind == "=":
            return MathsError("To the left of = there must be one name and nothing else, as in y = 3x.")
        if self.at == self.statement_at:
            return MathsError(f"A statement cannot start with {quote(token.text or 'a power')}.")
        if wanted_operand:
            return MathsError(f"A number or a name is missing after {before}.")
        if token.kind == ",":
            after = self.tokens[self.at + 1]
            if self.last.kind == after.kind == "number":
                written = quote(self.text[self.last.start : after.end])
                return MathsError(f"{written} has a comma; write decimals as 2.5, and thousands as 1000.")
            return MathsError(f"The comma after {before} is out of place; separate statements with ;.")
        if token.kind == "end of superscript" or (self.brackets and self.at_statement_end()):
            return MathsError(f"The bracket {self.brackets[-1].kind} in {before} is never closed.")
        return MathsError(f"The bracket {token.kind} after {before} has no opening bracket to match it.")
