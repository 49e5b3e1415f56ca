"""Chooses how far to fold, and runs the folds in order: modules, the batch, wide layers, then elision."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ...engine.node import Node
from ...errors import ArgumentError, LimitError, MicrogradError
from ...watching.tree import Span
from ..recording import Recording
from . import batches, elision, titles
from .caching import once_per_recording
from .code import HOW_TO_WATCH, CodeFolder, hide_inputs, worth_opening
from .matrices import spread_layers
from .modules import by_module, calls_in
from .neurons import Network
from .partition import Partition
from .view import STILL, Budget, View

DETAILS = ("op", "neuron", "layer", "model")  # from fine to coarse
MOST_BOXES, MOST_LINKS = 1000, 3000  # at detail="op". Laying out more takes minutes, and nobody can read it.


def refuse_if_too_large(root: Node) -> None:
    """For detail="op". The walk stops at the limit, so a refusal is quick whatever the graph's size."""
    found, seen, links = [root], {root}, 0
    for node in found:  # the list grows as we walk it
        sources = [source for source in node.inputs if source is not None]
        links += len(sources)
        found += [source for source in dict.fromkeys(sources) if source not in seen]
        seen.update(sources)
        if len(found) > MOST_BOXES or links > MOST_LINKS:
            raise _too_large()


def _too_large() -> LimitError:
    return LimitError(
        f'detail="op" draws a box for every operation, up to {MOST_BOXES:,} boxes and {MOST_LINKS:,} '
        'arrows, and this graph has more. Use detail="auto" to fold it, or draw a part of it.'
    )


@once_per_recording
def has_gradients(recording: Recording) -> bool:
    """Whether the backward pass can run. Where it cannot, the forward pass can still be drawn."""
    try:
        return recording.edges is not None
    except MicrogradError:
        return False


def _shrinking(large: Budget, small: Budget) -> list[Budget]:
    """A program should lose as few of its statements as it can."""
    return [Budget(columns, small.rows) for columns in range(large.columns - 4, small.columns, -4)]


class Folder:
    """Folds one graph, or a part of one, to any number of budgets."""

    def __init__(
        self,
        recording: Recording,
        part: Sequence[Node] | None = None,
        is_wanted: Callable[[Node], bool] | None = None,
        span: Span | None = None,
        turns: Sequence[int] = (),
    ) -> None:
        """Where something must be left out, `is_wanted` says what to keep: by default, what has a name.

        `span` is a call to show the inside of, and `turns` picks a turn of each of its loops.
        """
        outside: list[Node] = []
        if span:
            part = [node for node in recording.nodes[span.first : span.stop] if node.operation]
            members = set(part)
            read = dict.fromkeys(source for node in part for source in node.inputs)
            given = [source for source in read if source is not None and source not in members]
            part += [source for source in given if source.operation is None]
            outside = [source for source in given if source.operation]
        self._span, self._turns, self._is_whole = span, turns, part is None
        self._recording = recording
        self._calls = calls_in(recording)
        self._is_wanted = is_wanted or recording.is_named
        self._nodes = recording.nodes if part is None else sorted(part, key=lambda node: node.serial)
        self._outside = outside

    @cached_property
    def _levels(self) -> list[str]:
        """The levels of detail at which this graph has something to fold."""
        if not (self._is_whole or self._span):
            return []  # any other part is drawn for the sake of its operations
        made_by = self._calls.made_by
        has = {level for level in made_by if not made_by[level].keys().isdisjoint(self._nodes)}
        has |= {"neuron"} if "layer" in has else set()
        return [detail for detail in DETAILS if detail in has]

    @property
    def has_modules(self) -> bool:
        return bool(self._levels)

    def view(self, detail: str, budget: Budget = STILL) -> View:
        return next(self.views(detail, budget, [budget]))

    def views(self, detail: str, unfolded: Budget, budgets: Sequence[Budget]) -> Iterator[View]:
        """Views from the finest to the coarsest, for a caller that takes the first that is small enough."""
        if detail not in ("auto", "code", *DETAILS):
            raise ArgumentError(f"detail must be auto, op, code, neuron, layer or model, but got {detail!r}.")
        is_watched = self._recording.is_watched
        if (detail == "code" or self._turns) and not is_watched:
            raise ArgumentError(f"Nothing says which statements made this graph. {HOW_TO_WATCH}")
        if self._turns and detail not in ("auto", "code"):
            raise ArgumentError(
                f'turn picks a turn of a loop, and only detail="code" has loops, not {detail!r}.'
            )
        if detail == "code" or (detail == "auto" and (self._turns or (self._span and self._span.function))):
            yield from self._by_code(detail, unfolded, budgets)
            return
        if detail == "op":
            if self._span is None:
                refuse_if_too_large(self._recording.root)
            elif len(self._nodes) > MOST_BOXES:
                raise _too_large()
            yield self._whole(self._partition("op"))
            return
        if detail == "auto" and len(self._nodes) + len(self._outside) <= unfolded.columns * unfolded.rows:
            partition = self._partition("op")
            if elision.fits(partition, unfolded):
                yield self._whole(partition)
        if is_watched and self._is_whole and (detail == "auto" or not self.has_modules):
            yield from self._by_code(detail, unfolded, budgets)
            return
        levels = (self._levels if detail == "auto" else [detail]) if self.has_modules else ["op"]
        coarsest = levels[0]
        for level in levels if len(levels) > 1 else ():
            for budget in budgets:
                view, has_every_module = self._folded(level, budget)
                # A deep model with its middle left out says more than one box for all of it.
                if level == "model" and sum(box.call is not None for box in view.boxes) == 1:
                    break
                coarsest = level
                if not has_every_module:
                    break
                yield view
        for budget in budgets:
            yield self._folded(coarsest, budget)[0]

    def _by_code(self, detail: str, unfolded: Budget, budgets: Sequence[Budget]) -> Iterator[View]:
        """The boxes of inputs go before any statement does, since the statements' code names them."""
        span, to_operations = self._span or self._recording.tree, detail != "code" or bool(self._span)
        opened = worth_opening(self._recording, span) if detail == "auto" else []
        for at, budget in enumerate([unfolded, unfolded, *_shrinking(unfolded, budgets[0]), *budgets]):
            partition = CodeFolder(self._recording, span, self._turns, to_operations, opened).partition()
            if at:
                hide_inputs(partition)
            elision.fold_sums(partition, self._is_wanted)
            elision.shorten(partition, budget, self._is_wanted)
            elision.narrow(partition, budget, self._is_wanted)
            partition.columns()
            view = View("code", partition.boxes, partition.links(), partition.notes, is_brief=True)
            self._finish(view)
            yield view

    def _partition(self, detail: str) -> Partition:
        return by_module(self._nodes, self._calls, detail, self._outside)

    def _whole(self, partition: Partition) -> View:
        partition.columns()
        view = View("op", partition.boxes, partition.links(), [])
        self._finish(view)
        return view

    def _folded(self, detail: str, budget: Budget) -> tuple[View, bool]:
        """A view within the budget, and whether every layer of the network is in it."""
        partition = self._partition(detail)
        is_batch = batches.fold_other_examples(partition, self._calls, self._has_gradient)
        if partition.absorbed:
            batches.fold_penalty(partition)
        network = Network(partition, self._calls, budget.rows)
        if partition.notes or not elision.fits(partition, budget):
            elision.fold_sums(partition, self._is_wanted)
            if detail == "op":
                batches.fold_other_terms(partition, budget)
        lost_a_module = elision.shorten(partition, budget, self._is_wanted)
        elision.narrow(partition, budget, self._is_wanted)
        partition.columns()
        links = partition.links()
        network.weigh(links)
        for box in partition.boxes:
            if box.role in ("layer", "model"):
                titles.name_module(box, self._calls)
        folded_to = [f"Folded to {detail}s."] if any(box.call for box in partition.boxes) else []
        view = View(detail, partition.boxes, links, folded_to + partition.notes)
        is_cut = any(box.role == "more" for box in view.boxes)
        if is_cut and self._is_whole and not folded_to and not self._recording.is_watched:
            view.notes.append(HOW_TO_WATCH)
        if detail == "neuron":
            spread_layers(self._recording, view, budget.rows)
        self._finish(view)
        if is_batch:
            titles.drop_run_number(view, self._recording)
        return view, not lost_a_module

    def _has_gradient(self, node: Node) -> bool:
        return has_gradients(self._recording) and bool(np.any(self._recording.gradient(node)))

    def _finish(self, view: View) -> None:
        first = min(box.column for box in view.boxes)
        view.boxes.sort(key=lambda box: (box.column, box.group.boxes.index(box) if box.group else 0))
        for position, box in enumerate(view.boxes):
            box.id, box.column = f"n{position}", box.column - first
            titles.name(box, self._recording)
        view.notes += titles.constant_notes(view, self._recording)
        for position, link in enumerate(view.links):
            link.id = f"e{position}"
