"""Reads from a recording what each box and link of a view says, at any step."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...engine.node import Node
from ...narration.folding import Box, Link, View
from ...narration.folding.timeline import Timeline
from ...narration.recording import Recording
from ...narration.rounding import is_residue
from ...narration.text import NEARLY_ZERO, counted, number, shape, show, size
from ...rules import shape_of
from .contents import Reading
from .fonts import shortened
from .theme import SMALL

TYPICAL, _WIDEST = -0.8888, -8.888e-88  # to measure, where the real numbers are unknown or too many
_MOST_DECADES = 8  # that a gauge spans
# For each node shown: whether its value is known, and how many shares its gradient has had (−1 for all).
Progress = tuple[tuple[bool, int], ...]


class Numbers:
    def __init__(
        self, recording: Recording, view: View, has_backward: bool, remarks: Mapping[Node, str] | None = None
    ) -> None:
        """`remarks` are lines to put at the foot of some nodes' boxes."""
        self._recording, self._view = recording, view
        differing = recording.reported if has_backward else ()
        self._remarks = remarks or {
            node: f"chain rule: {shortened(show(recording.gradient(node)), 200, SMALL)}" for node in differing
        }
        self.has_backward = has_backward
        self.timeline = Timeline(recording, view, has_backward)

    def end_of(self, phase: str) -> float:
        return self._recording.seed_index - 1 if phase == "forward" else math.inf

    def is_over(self, step: float) -> bool:
        return self.has_backward and step >= len(self._recording.steps) - 1

    def role(self, box: Box) -> str:
        is_result = box.shows_only(self._recording.root) and not box.is_leaf
        return "result" if is_result else box.role

    def progress(self, box: Box, step: float) -> Progress:
        """Two steps with equal progress show the same numbers."""
        timeline = self.timeline
        found = []
        for node in box.shows:
            steps = timeline.grad_steps(node)
            is_final = self.has_backward and step >= (steps[-1] if steps else len(self._recording.steps) - 1)
            found.append((timeline.value_step(node) <= step, -1 if is_final else bisect_right(steps, step)))
        if box.bundle:  # it is one array, known all at once
            is_whole = all(shares < 0 for _, shares in found)
            return ((all(known for known, _ in found), -1 if is_whole else 0),)
        return tuple(found)

    def readings(self, box: Box, progress: Progress, value_colour: str = "value") -> list[Reading]:
        if bundle := box.bundle:
            known, shares = progress[0]
            return [
                Reading("value", bundle.array(self._recording.value) if known else None, value_colour),
                Reading("grad", bundle.array(self._recording.shown_gradient) if shares else None, "grad"),
            ]
        pairs = list(zip(box.shows, progress))
        values = [self._recording.value(node) if known else None for node, (known, _) in pairs]
        grads = [self._gradient(node, shares) for node, (_, shares) in pairs]
        is_partial = any(shares > 0 for _, shares in progress)
        return [
            Reading("value", _gathered(box, values), value_colour),
            Reading("grad", _gathered(box, grads), "grad", is_partial),
        ]

    def for_a_still(self, box: Box, progress: Progress, value_colour: str = "value") -> list[Reading]:
        """With no sentence beside it to show the sum, rounding error would pass for a tiny gradient."""
        value, grad = self.readings(box, progress, value_colour)
        if all(map(self._recording.is_constant, box.shows)):
            return [value, Reading("grad", None, "grad", is_absent=True)]
        if any(shares >= 0 for _, shares in progress):
            return [value, grad]
        if box.bundle:
            return [value, grad._replace(is_residue=box.bundle.array(self._is_residue))]
        marks = list(map(self._is_residue, box.shows))
        return [value, grad._replace(is_residue=_gathered(box, marks))]

    def _is_residue(self, node: Node) -> Any:
        return is_residue(self._recording, node) & (node not in self._recording.reported)

    def _gradient(self, node: Node, shares: int) -> Any:
        if shares <= 0:
            return self._recording.shown_gradient(node) if shares else None
        step = self.timeline.grad_steps(node)[shares - 1]
        return self._recording.steps[step].total

    def every_reading(self, box: Box, any_step: bool, any_number: bool) -> list[Reading]:
        """The readings that a box needs room for, starting with its value."""
        final = self.readings(box, tuple((True, -1 if self.has_backward else 0) for _ in box.shows))
        found = final if self.has_backward else final[:1]
        shares = (
            max(len(self.timeline.grad_steps(node)) for node in box.shows)
            if any_step and not box.bundle
            else 0
        )
        stand_ins = [TYPICAL] * any_number
        if len(box.shows) == 1 and shares <= 8:
            found += [self.readings(box, ((True, count),))[1] for count in range(1, shares)]
        elif shares > 1:
            stand_ins = [_WIDEST]
        sizes = np.shape(final[0].numbers)
        return found + [Reading("grad", np.broadcast_to(x, sizes)[()], "grad", shares > 1) for x in stand_ins]

    def subtitle(self, box: Box) -> str:
        if self._view.is_terse and box.role != "more":
            return ""
        about = ""
        if bundle := box.bundle:
            sizes, used = bundle.array_shape, len(box.shows)
            about = counted(math.prod(sizes), "number") if bundle.is_heap else f"shape {shape(sizes)}"
            about += f", {used:,} used" * (used < len(bundle.nodes))
        elif len(box.shows) == 1 and box.element is None and shape_of(box.shows[0].result):
            about = f"shape {shape(box.shows[0].result.shape)}"
        return " · ".join(filter(None, [box.subtitle, about]))

    def gauges(self, box: Box) -> list[float]:
        """How large its gradient is, or that of each turn in it, from 0 to 1 on one scale for the picture."""
        return self._gauges.get(box, [])

    @cached_property
    def _gauges(self) -> dict[Box, list[float]]:
        if self._view.detail != "code" or not self.has_backward:
            return {}

        def largest(nodes: Sequence[Node]) -> float:
            return max((size(self._recording.shown_gradient(node)) for node in nodes), default=0)

        sizes = {box: list(map(largest, box.runs or [box.shows])) for box in self._view.boxes}
        sizes = {box: each for box, each in sizes.items() if box.runs or box.shows}
        powers = [math.log10(x) for each in sizes.values() for x in each if 0 < x < math.inf] or [0]
        top = max(powers)
        reach = min(max(top - min(powers), 1), _MOST_DECADES) * 1.1
        return {
            box: [min(1, max(0.03, 1 + (math.log10(x) - top) / reach)) if x > 0 else 0 for x in each]
            for box, each in sizes.items()
        }

    def footer(self, box: Box) -> str:
        if len(box.shows) == 1 and (node := box.shows[0]) in self._remarks:
            return self._remarks[node]
        if box.number is not None:
            return number(box.number)
        if box.bias is None:
            return ""
        bias = self._recording.value(box.bias)
        if box.element is not None:
            bias = np.broadcast_to(bias, box.shows[0].result.shape)[box.element]
        return f"bias {number(bias)}"

    def weight(self, link: Link) -> float:
        assert link.weight is not None
        return float(_element(self._recording.value(link.weight), link.element))

    def label(self, link: Link, phase: str) -> str:
        if link.weight is None:
            return "" if phase == "forward" else self.slope(link)
        if phase != "backward" or not self.has_backward:
            return number(self.weight(link))
        if _element(is_residue(self._recording, link.weight), link.element):
            return NEARLY_ZERO
        return number(float(_element(self._recording.gradient(link.weight), link.element)))

    def slope(self, link: Link) -> str:
        """The local derivative, or for arrays the rule that stands in for it. "" where none passes."""
        step = self.timeline.slope_step(link) if link.has_slope else None
        if step is None:
            return ""
        found = self._recording.steps[step]
        if link.element is not None or np.ndim(found.upstream) == np.ndim(found.total) == 0:
            return f"× {number(_element(found.local, link.element))}"
        return shortened(found.rule, 440, SMALL)


def _element(numbers: Any, element: tuple[int, ...] | None) -> Any:
    return numbers if element is None or numbers is None else numbers[element]


def _gathered(box: Box, numbers: Sequence[Any]) -> Any:
    """What one box shows: a layer's numbers as a list, and of several arrays the first."""
    if len(numbers) > 1 and not any(hasattr(node, "shape") for node in box.shows):
        return list(numbers)
    return _element(numbers[0], box.element)
