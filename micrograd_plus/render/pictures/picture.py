"""A view, laid out once, that can be painted at any step of its pass."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from ...engine.node import Node
from ...narration.folding import Box, Link, View
from ...narration.recording import Recording
from ...narration.text import number
from .boxes import Face
from .contents import content_for
from .fonts import shortened, text_width
from .layout import WEIGHT_PITCH, Layout
from .links import LABEL_HEIGHT, LABEL_PADDING, Wire
from .numbers import TYPICAL, Numbers
from .shapes import Card, Part, Pen, Text
from .slots import HEADING, Size, Slots, is_straight
from .theme import NORMAL, SMALL

_MOST_WEIGHT_LABELS = 20  # into one layer. Past that, the lines alone are easier to read.


class _Moment(NamedTuple):
    step: float
    phase: str
    glow: str = ""  # the colour of what is lit
    fades: bool = False  # whether what is not lit fades

    def opacity(self, strength: float | None) -> float:
        return 0.4 if self.fades and strength is None else 1


class Picture:
    def __init__(
        self,
        recording: Recording,
        view: View,
        room: str = "any number",
        has_backward: bool = True,
        remarks: Mapping[Node, str] | None = None,
    ) -> None:
        """`room` is what the boxes must have room for: the "last step", "any step", or "any number"."""
        self.recording, self.view = recording, view
        self.numbers = Numbers(recording, view, has_backward and recording.seed is not None, remarks)
        self.faces = {box: self._face(box, room) for box in view.boxes}
        self._labels = self._measure_labels(room == "any number")
        arriving = Counter(link.target for link in view.links)
        weighed = {link.target for link in self._labels if is_straight(link)}
        pitch = {box: WEIGHT_PITCH * arriving[box] for box in weighed}
        sizes = {box: face.size for box, face in self.faces.items()}
        for group in view.groups:  # wide enough for its heading
            width, height = sizes[group.boxes[0]]
            sizes[group.boxes[0]] = (max(width, text_width(_heading(group.title), NORMAL)), height)
        self._slots = Slots(view, sizes, self._labels, pitch)
        self._rows = 0
        self.wrap(1)

    def _face(self, box: Box, room: str) -> Face:
        numbers, content = self.numbers, None
        if box.shows:
            content = content_for(
                numbers.every_reading(box, room != "last step", room == "any number"), self.view
            )
        return Face(
            box,
            numbers.role(box),
            content,
            numbers.subtitle(box),
            numbers.footer(box),
            numbers.gauges(box),
            self.view.is_terse,
        )

    def _measure_labels(self, any_number: bool) -> dict[Link, Size]:
        weights = [link for link in self.view.links if link.weight is not None]
        into = Counter(link.target.group or link.target for link in weights)
        texts = {link: [slope] for link in self.view.links if (slope := self.numbers.slope(link))}
        for link in weights:
            if into[link.target.group or link.target] <= _MOST_WEIGHT_LABELS:
                texts[link] = [self.numbers.label(link, "both"), self.numbers.label(link, "backward")]
        least = text_width(f"× {number(TYPICAL)}" if any_number else "× ?", SMALL)
        return {
            link: (max(least, *(text_width(text, SMALL) for text in each)) + LABEL_PADDING, LABEL_HEIGHT)
            for link, each in texts.items()
        }

    def wrap(self, rows: int) -> None:
        """Break a long picture into rows, like lines of text."""
        if rows == self._rows:
            return
        self._rows = rows
        self.layout = Layout(self._slots, self._labels, rows, 0.5 if self.view.detail == "code" else 1)
        self.width, self.height = round(self.layout.width), round(self.layout.height)
        self._painted: dict[Hashable, Part] = {}
        weights = {link: self.numbers.weight(link) for link in self.view.links if link.weight is not None}
        largest = max(map(abs, weights.values()), default=0) or 1
        self.wires = {
            link: Wire(
                link.id,
                self.layout.routes[link.id],
                weights[link] / largest if link in weights else None,
                has_arrow=not is_straight(link),
                is_bundle=any(box.is_crowd for box in (link.source, link.target)),
            )
            for link in sorted(
                self.view.links, key=weights.__contains__
            )  # weights on top of the faint bundles
        }
        self._panels = [
            Part(
                "cluster",
                [
                    Card("panel", rect, 16, Pen("panel", "faint")),
                    Text("heading", rect.cx, rect.y + HEADING / 2, _heading(group.title), NORMAL, "muted"),
                ],
            )
            for group, rect in self.layout.panels.items()
        ]

    def blank(self) -> list[Part]:
        """Before the first step: only the inputs have their numbers, and nothing is lit."""
        return self._parts(_Moment(-1, "both"), {})

    def finished(self, phase: str) -> list[Part]:
        """The end of the forward pass, or of both passes."""
        return self._parts(_Moment(self.numbers.end_of(phase), phase), {})

    def at(self, step: int) -> list[Part]:
        glow = "value" if step < self.recording.seed_index else "grad"
        return self._parts(_Moment(step, "both", glow), dict.fromkeys(self.numbers.timeline.lit(step), 1))

    def picked_out(self, strengths: Mapping[str, float], fades: bool = True) -> list[Part]:
        """The finished pass, with all faded but the boxes and links whose ids are given."""
        return self._parts(_Moment(self.numbers.end_of("both"), "both", "grad", fades), strengths)

    def _parts(self, moment: _Moment, lit: Mapping[str, float]) -> list[Part]:
        links = sorted(self.wires, key=lambda link: lit.get(link.id, -1))  # those at work go on top
        return [
            *self._panels,
            *(self._link(link, moment, lit.get(link.id)) for link in links),
            *(self._box(box, moment, lit.get(box.id)) for box in self.faces),
        ]

    def _box(self, box: Box, moment: _Moment, strength: float | None) -> Part:
        progress = self.numbers.progress(box, moment.step)
        glow, opacity = moment.glow if strength else "", moment.opacity(strength)
        is_done = all(shares < 0 for _, shares in progress) if progress else self.numbers.is_over(moment.step)
        key = (box, progress, is_done, moment.phase, glow, opacity)
        if key not in self._painted:
            face = self.faces[box]
            colour = "muted" if moment.phase == "backward" else "value"
            readings = self.numbers.for_a_still(box, progress, colour) if box.shows else []
            shapes = list(face.paint(self.layout.boxes[box.id], readings, glow, is_done))
            kind = " ".join(dict.fromkeys(["node", box.role, face.role]))
            self._painted[key] = Part(kind, shapes, box.id, _tooltip(box), opacity)
        return self._painted[key]

    def _link(self, link: Link, moment: _Moment, strength: float | None) -> Part:
        is_known = link.weight is not None or moment.step >= (self.numbers.timeline.slope_step(link) or 0)
        glow, opacity = "" if strength is None else moment.glow, moment.opacity(strength)
        key = (link, is_known, moment.phase, glow, strength, opacity)
        if key not in self._painted:
            wire, label = self.wires[link], self.numbers.label(link, moment.phase)
            is_backward = moment.phase == "backward"
            colour = "ink" if link.weight is None else "grad" if is_backward else "parameter_ink"
            if label and not is_known:
                label, colour = "× ?" if label.startswith("×") else "?", "unknown"
            shapes = list(wire.paint(label, colour, glow, is_backward or glow == "grad", strength or 0))
            tooltip = " → ".join(box.title.partition(" = ")[0] for box in (link.source, link.target))
            if link.weight is not None and link not in self._labels:
                tooltip += f": {label}"
            self._painted[key] = Part(wire.kind, shapes, link.id, tooltip, opacity)
        return self._painted[key]


def _tooltip(box: Box) -> str:
    return " ".join(box.span.statement.text.split()) if box.span and box.span.statement else box.title


def _heading(title: str) -> str:
    return shortened(title, 220, NORMAL)
