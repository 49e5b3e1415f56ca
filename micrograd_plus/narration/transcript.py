"""The whole story of a pass: what was given, the steps, and the gradients that came out."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from ..engine.node import Node
from ..rules import products, shape_of
from .recording import Recording
from .steps import Clause, Number, Step, joined
from .text import shape, show

LISTED = 16  # inputs or gradients; any more are only counted

FORWARD = "Forward pass: work out each value from the ones before it"
BACKWARD = "Backward pass: add upstream gradient × local derivative to each input's gradient"


class Line(NamedTuple):
    """A line that is no step."""

    kind: Literal["heading", "fact", "aside"]
    pieces: Clause


def opening(recording: Recording, most: int = LISTED) -> list[Line]:
    leaves, constants = _inputs_first(recording), recording.names.constants
    facts = [
        _fact(recording.name(leaf), Number("value", recording.value(leaf), leaf, is_given=True))
        for leaf in leaves[:most]
    ]
    facts += [
        _fact(name, Number("value", array), "constant ") for name, array in islice(constants.items(), most)
    ]
    lines = [Line("heading", ("Given",)), *facts, *_rest(len(leaves) + len(constants) - len(facts))]
    return lines + [Line("aside", (sentence,)) for sentence in key_to_notation(recording)]


def closing(recording: Recording, most: int = LISTED) -> list[Line]:
    leaves = [leaf for leaf in _inputs_first(recording) if not recording.is_constant(leaf)]
    heading = Line("heading", (f"Gradients: how fast {recording.target} changes as each input grows",))
    facts = [
        _fact(recording.gradient_name(leaf), Number("total", recording.gradient(leaf)))
        for leaf in leaves[:most]
    ]
    differing = [
        Line("aside", (f"Your {recording.name(leaf)}.grad holds {show(recording.reported[leaf])}.",))
        for leaf in leaves[:most]
        if leaf in recording.reported
    ]
    return [heading, *facts, *_rest(len(leaves) - len(facts)), *differing]


def heading_before(step: Step) -> list[Line]:
    if step.phase == "seed":
        return [Line("heading", (BACKWARD,)), *_key_to_gradients(step.recording)]
    return [Line("heading", (FORWARD,))] if step.index == 0 else []


def story(recording: Recording) -> Iterator[Line | Step]:
    yield from opening(recording)
    for step in recording.steps:
        yield from heading_before(step)
        yield step
    yield from closing(recording)


def rows(part: Line | Step, width: int) -> Sequence[tuple[str, str, Clause]]:
    """Lay out one part as rows of (kind, margin, pieces). `width` is that of the largest step number."""
    if isinstance(part, Line):
        return [(part.kind, "" if part.kind == "heading" else "  ", part.pieces)]
    margin = f"  {part.index + 1:>{width}}. "
    first, *rest = [part.pieces] if part.is_scalar else part.clauses
    laid_out = [("step", margin, first), *[("step", " " * len(margin), clause) for clause in rest]]
    return [*laid_out, ("aside", " " * len(margin), (note,))] if (note := part.note) else laid_out


def plain_lines(recording: Recording) -> Iterator[str]:
    width = len(str(len(recording.steps)))
    for count, part in enumerate(story(recording)):
        for kind, margin, pieces in rows(part, width):
            if kind == "heading" and count:
                yield ""
            yield margin + joined(pieces)


def _inputs_first(recording: Recording) -> list[Node]:
    """The leaves, with those that the user named ahead of the rest."""
    return sorted(recording.leaves, key=lambda leaf: not recording.is_named(leaf))


def _fact(name: str, number: Number, kind: str = "") -> Line:
    sizes = np.shape(number.value)
    return Line("fact", (f"{name} = ", number, *([f", {kind}of shape {shape(sizes)}"] if sizes else [])))


def _rest(count: int) -> list[Line]:
    return [Line("aside", (f"… and {count:,} more",))] if count else []


def _key_to_gradients(recording: Recording) -> list[Line]:
    leaf = min(_inputs_first(recording), key=recording.is_constant)
    if leaf is recording.root:
        return []
    name, sign = recording.name(leaf), recording.gradient_name(leaf)
    meaning = f"is how fast {recording.target} changes as {name} grows"
    return [Line("aside", (f"{sign}, the gradient of {name}, {meaning}. It starts at 0.",))]


def key_to_notation(recording: Recording) -> Iterator[str]:
    if recording.names.has_places:
        made_up = "".join([recording.name(node) for node in recording.nodes if not recording.is_named(node)])
        yield "In the network, weights (w) and a bias (b) make a weighted sum (z). Its activation is a."
        marks = [
            "a raised number is the layer" * ("⁽" in made_up),
            "w₁₂ is neuron 1's weight for input 2" * bool(re.search("w(⁽.⁾)?[₀-₉]{2}", made_up)),
            "#2 marks the network's second run" * ("#" in made_up),
        ]
        if any(marks):
            yield f"In names, {'; '.join(filter(None, marks))}."
    on_arrays = {node.operation for node in recording.operations if shape_of(node.result)}
    if on_arrays & {products.matmul, products.affine}:
        yield "@ is the matrix product, Wᵀ is W transposed, and ⊙ multiplies element by element."
    elif on_arrays:
        yield "⊙ multiplies element by element."
