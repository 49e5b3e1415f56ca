"""A mistake, as the report gives it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .tracing import Place

if TYPE_CHECKING:
    from .expression import Term
    from .forms import Form
    from .trial import Trial

TITLES = {
    "unusable": "The engine cannot be run",
    "raises": "An error",
    "endless": "It never returns",
    "forward": "A wrong forward value",
    "reflected": "A missing reflected operator",
    "start": "Gradients do not start at 0",
    "seed": "The seed is never set to 1",
    "nothing": "No gradient is passed back",
    "local": "A wrong local derivative",
    "sign": "A wrong sign",
    "upstream": "The upstream gradient is missing",
    "unlisted": "An input is missing from the graph",
    "overwrite": "= where += is needed",
    "fork": "A fork's contributions are not added up",
    "repeated": "An input used twice, as in a + a, is miscounted",
    "equal": "Nodes with equal numbers are taken for one",
    "order": "The nodes are not visited in topological order",
    "twice": "A node is visited twice",
    "stale": "One backward pass leaks into the next",
}


class Arrow(NamedTuple):
    """An edge of an expression: from one of a term's inputs to the term."""

    term: Term
    position: int


@dataclass(frozen=True)
class Mistake:
    kind: str  # a key of TITLES
    message: str
    place: Place | None = None
    trial: Trial | None = None  # the smallest that shows it
    arrow: Arrow | None = None  # the first wrong one on the way back
    form: Form | None = None  # the operation at fault, unless the fault is in the walk

    @property
    def title(self) -> str:
        return TITLES[self.kind]

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None


class Unusable(Exception):
    """There is no engine here to test."""

    def __init__(self, message: str, place: Place | None = None, kind: str = "unusable") -> None:
        self.mistake = Mistake(kind, message, place)
