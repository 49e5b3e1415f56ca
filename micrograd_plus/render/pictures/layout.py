"""Turns slots into coordinates: a rectangle for each box and label, and a curve for each link."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...narration.folding import Box, Link
from .shapes import Point, Rect, Stroke, rounded, swerve
from .slots import HEADING, PADDING, Size, Slot, Slots, is_straight

MARGIN = 24
WEIGHT_PITCH = 19  # between the labels of the weights into one neuron
_WEB = 112  # the width of the web of weights between two layers
_LANE = 12  # between cables that go round to the next row

Turn = tuple[float, float]  # a cable's height before it turns, and after


class Route(NamedTuple):
    start: Point
    strokes: tuple[Stroke, ...]
    label: Rect | None

    @property
    def end(self) -> Point:
        return self.strokes[-1][-1]


class Layout:
    """`rows` wraps a long picture like lines of text."""

    def __init__(self, slots: Slots, labels: dict[Link, Size], rows: int = 1, spacing: float = 1) -> None:
        self._spacing = spacing
        self._slots, self._labels = slots, labels
        count = max(slot.stage for slot in slots.all) + 1
        self._widths = [0.0] * count
        for slot in slots.all:
            self._widths[slot.stage] = max(self._widths[slot.stage], slot.width)
        self._weights = [0.0] * count  # the width of the weights that stand just before each stage
        for link in filter(is_straight, labels):
            stage = 2 * link.target.column
            self._weights[stage] = max(self._weights[stage], labels[link][0])
        self._gaps = self._measure_gaps()
        self._cables = self._cables_at_cuts(rows)
        self._place_rows()
        self.panels = {group: self._panel(slot) for group, slot in slots.of_group.items()}
        self.boxes = {
            box.id: slot.members[box].moved(*self._rect(slot)[:2]) for box, slot in slots.of_box.items()
        }
        self._exits = self._spread_exits()
        arriving: dict[Box, list[Link]] = {}
        for link in slots.between:
            arriving.setdefault(link.target, []).append(link)
        self.routes: dict[str, Route] = {}
        for links in arriving.values():
            self._route_into_one_box(links)

    def _heights(self, link: Link) -> list[float]:
        """How high a link is at each stop before its target, as if the picture were one row."""
        return [self._slots.height_of(link.source, link), *(slot.y for slot in self._slots.between[link])]

    def _measure_gaps(self) -> list[float]:
        """The room before each stage. A steep curve needs more."""
        gaps = [0.0] * len(self._widths)
        for link in self._slots.between:
            stage = 2 * link.source.column + 1
            if is_straight(link):
                gaps[stage] = max(gaps[stage], _WEB if link in self._labels else 1.6 * _WEB)
                continue
            heights = [*self._heights(link), self._slots.height_of(link.target, link)]
            for at, (before, after) in enumerate(pairwise(heights), start=stage):
                gaps[at] = max(gaps[at], self._spacing * min(96, 22 + 0.3 * abs(after - before)))
        # An arrowhead takes some of the room at either end.
        return [0, *(gap + 8 + self._weights[stage] for stage, gap in enumerate(gaps) if stage)]

    def _cables_at_cuts(self, rows: int) -> dict[int, dict[Box, Turn]]:
        """Choose the stages that start new rows. For each, list the cables that cross, from the top."""
        if rows == 1:
            return {}
        crossing: dict[int, dict[Box, Turn]] = {stage: {} for stage in range(1, len(self._widths), 2)}
        for link in self._slots.between:
            heights = self._heights(link)
            for stage, (before, after) in enumerate(pairwise(heights), start=2 * link.source.column + 1):
                if stage in crossing:
                    crossing[stage].setdefault(link.source, (before, after))
            if is_straight(link):
                crossing.pop(2 * link.source.column + 1, None)
        ends = list(accumulate(map(sum, zip(self._gaps, self._widths))))
        cuts = {
            min(
                crossing,
                key=lambda stage: abs(ends[stage - 1] - ends[-1] * row / rows) + 70 * len(crossing[stage]),
            )
            for row in range(1, rows if crossing else 0)
        }
        return {cut: dict(sorted(crossing[cut].items(), key=lambda pair: pair[1])) for cut in sorted(cuts)}

    def _place_rows(self) -> None:
        self._left: list[float] = []  # of each stage
        self._shift: list[float] = []  # from a slot's own height to its place in the picture
        self._lanes: dict[int, float] = {}  # where the cables at each cut start to run back
        top = float(MARGIN)
        self.width = 0.0
        for start, stop in pairwise([0, *self._cables, len(self._widths)]):
            cables = self._cables.get(start, {})
            spans = [
                (s.y - s.height / 2, s.y + s.height / 2) for s in self._slots.all if start <= s.stage < stop
            ]
            heights = [*(after for _, after in cables.values()), *(edge for span in spans for edge in span)]
            if start:
                self._lanes[start] = top + 22
                top += 44 + _LANE * len(cables)
            x = MARGIN + (_LANE * (len(cables) + 1) if start else 0.0)
            for stage in range(start, stop):
                self._left.append(x + self._gaps[stage])
                self._shift.append(top - min(heights))
                x = self._right(stage)
            turning = len(self._cables.get(stop, ()))
            self.width = max(self.width, x + MARGIN + _LANE * (turning + bool(turning)))
            top += max(heights) - min(heights)
        self.height = top + MARGIN

    def _right(self, stage: int) -> float:
        return self._left[stage] + self._widths[stage]

    def _rect(self, slot: Slot) -> Rect:
        x = self._left[slot.stage] + (self._widths[slot.stage] - slot.width) / 2
        return Rect(x, slot.y + self._shift[slot.stage] - slot.height / 2, slot.width, slot.height)

    def _panel(self, slot: Slot) -> Rect:
        return self._rect(slot)._replace(h=slot.height - HEADING + PADDING)

    def _spread_exits(self) -> dict[tuple[Box, Slot], float]:
        """The height at which a box's links leave it, for each first stop. Into a turn they leave as one."""
        stops: dict[Box, dict[Slot, None]] = {}
        for link, between in self._slots.between.items():
            stops.setdefault(link.source, {}).update(dict.fromkeys(between[:1]))
        exits = {}
        for box, slots in stops.items():
            rect, turns = self.boxes[box.id], 2 * box.column + 1 in self._cables
            for slot, y in zip(sorted(slots, key=lambda slot: slot.y), _side_by_side(rect, len(slots))):
                exits[box, slot] = rect.cy if turns else y
        return exits

    def _route_into_one_box(self, links: Sequence[Link]) -> None:
        """Links arrive side by side, in the order of where they come from, so that none cross at the end."""
        target = self.boxes[links[0].target.id]
        links = sorted(links, key=lambda link: self._heights(link)[-1])
        pitch = None
        if any(is_straight(link) for link in links):
            pitch = WEIGHT_PITCH if any(link in self._labels for link in links) else 0
        for link, y in zip(links, _side_by_side(target, len(links), pitch)):
            self.routes[link.id] = self._straight(link, y) if is_straight(link) else self._curved(link, y)

    def _straight(self, link: Link, y: float) -> Route:
        source, target = self.boxes[link.source.id], self.boxes[link.target.id]
        stage = 2 * link.target.column
        start = (source.right, source.cy)
        if not self._weights[stage] or (link not in self._labels and y == target.cy):
            return Route(start, (((target.x, y),),), None)
        width, height = self._weights[stage], WEIGHT_PITCH - 2
        left = self._left[stage] - 8 - width
        label = Rect(left, y - height / 2, width, height) if link in self._labels else None
        end = (target.x, min(max(y, target.y + 10), target.bottom - 10))
        return Route(start, (((left, y),), ((left + width, y),), swerve((left + width, y), end)), label)

    def _curved(self, link: Link, y: float) -> Route:
        source, target = self.boxes[link.source.id], self.boxes[link.target.id]
        between, last = self._slots.between[link], 2 * link.target.column
        start = (source.right, self._exits[link.source, between[0]] if between else source.cy)
        if link.is_whole and link.source.group:
            source = self._rect(self._slots.of_box[link.source])
            start = (source.right, source.cy)
        if link.is_whole and link.target.group:
            target = self._rect(self._slots.of_box[link.target])
            y = target.cy
        here = (self._right(2 * link.source.column) + 8, start[1])
        strokes: list[Stroke] = [(here,)]
        for slot in between:
            if slot.stage in self._cables:
                strokes += self._turn(link.source, slot.stage, here)
                here = strokes[-1][-1]
            if self._widths[slot.stage]:
                height = slot.y + self._shift[slot.stage]
                leave = (self._right(slot.stage), height)
                if abs(height - here[1]) < 0.05 and len(strokes[-1]) == 1:
                    strokes[-1] = (leave,)  # a long level cable is one stroke
                else:
                    strokes += [swerve(here, (self._left[slot.stage], height)), (leave,)]
                here = leave
        strokes += [swerve(here, (self._left[last] - self._weights[last] - 9, y)), ((target.x, y),)]
        label = self._rect(between[-1]) if link in self._labels else None
        return Route(start, tuple(strokes), label)

    def _turn(self, source: Box, cut: int, here: Point) -> tuple[Stroke, ...]:
        """Round the end of one row and back to the start of the next. The cables nest, and do not cross."""
        cables = self._cables[cut]
        outward = len(cables) - list(cables).index(source)
        right, left = self._right(cut - 1) + _LANE * (outward + 1), MARGIN + _LANE * (outward - 1)
        lane, height = self._lanes[cut] + _LANE * (outward - 1), cables[source][1] + self._shift[cut]
        arrival = (self._left[cut] - self._gaps[cut], height)
        return rounded([here, (right, here[1]), (right, lane), (left, lane), (left, height), arrival], 11)


def _side_by_side(rect: Rect, count: int, pitch: float | None = None) -> list[float]:
    """Heights for `count` links on one side of a box."""
    pitch = min(16, (rect.h - 24) / max(count, 1)) if pitch is None else pitch
    return [rect.cy + pitch * (place - (count - 1) / 2) for place in range(count)]
