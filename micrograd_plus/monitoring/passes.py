"""The backward passes of a few steps, each as a page of the player."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ..engine import Node, ordered
from ..errors import MicrogradError
from ..narration.recording import Recording
from ..nn.losses import LOSSES
from ..nn.modes import training
from ..nn.parts import named_parts
from ..nn.training.snapshots import Snapshot, graph_bytes
from ..render.player import page
from ..watching.tracing import unwatched
from .run import Run

_MOST = 4
_MOST_NODES = 100_000  # in all the passes together, for the time that they take
_LARGEST_GRAPH = 64e6  # bytes
_MOST_WEIGHINGS = 20_000  # of an input by a weight. Past that an MLP's pass is shown by layers, not neurons.


def passes(run: Run, wished: Sequence[int], room: float) -> list[dict[str, Any]]:
    """Those of the first step, the `wished` steps and the last, as far as `room` bytes go."""
    found: list[dict[str, Any]] = []
    nodes = 0
    for step, note, build in _candidates(run, wished):
        with run.replica.borrowed(), unwatched():
            try:
                loss = build()
                nodes += len(ordered(loss))
                if nodes > _MOST_NODES or graph_bytes(loss) > _LARGEST_GRAPH:
                    break
                document = page(Recording(loss, _names(run) | {loss: loss.label or "loss"}), "step=backward")
            except MicrogradError:  # such as the step at which the numbers overflowed
                continue
        room -= 4 / 3 * len(zlib.compress(document.encode(), 1))
        if room < 0:
            break
        found.append({"step": step, "note": note, "page": document})
        if len(found) == _MOST:
            break
    return sorted(found, key=lambda each: each["step"])


def _names(run: Run) -> dict[Node, str]:
    """For a hand-written model's parameters, which a picture would otherwise take for inputs."""
    replica = run.replica
    for leaf in replica.vector.parameters:
        leaf.is_parameter = True  # only while they are borrowed
    named = {} if replica.runner else named_parts(replica.model)
    return {
        leaf: re.sub(r"(?:^|\.)(\d+)\b", r"[\1]", path)
        for path, leaf in named.items()
        if isinstance(leaf, Node) and leaf in replica.places and not leaf.label
    }


def _candidates(run: Run, wished: Sequence[int]) -> Iterator[tuple[int, str, Callable[[], Node]]]:
    """The most wanted first."""
    graphs = run.recorder.graphs()
    batches = {moment.step: moment.snapshot for moment in run.moments if moment.snapshot.batch}
    steps = sorted(graphs or batches)
    if not steps:
        return
    wanted = [steps[-1], steps[0], *wished, steps[len(steps) // 2], *steps[-2:-1] * bool(graphs)]
    for step in dict.fromkeys(min(steps, key=lambda each: abs(each - step)) for step in wanted):
        if graphs:
            yield step, "", partial(graphs.__getitem__, step)
        else:
            batch: Any = batches[step].batch
            note = f"On the first {len(batch.X):,} of its {batch.size:,} examples." * (
                len(batch.X) < batch.size
            )
            yield step, note, partial(taken_again, run, batches[step])


def taken_again(run: Run, snapshot: Snapshot) -> Node:
    """A step of `fit`, with the batch, the weights and the dropout that it had."""
    replica, batch = run.replica, snapshot.batch
    assert replica.runner and batch
    replica.load(snapshot)
    is_small = replica.vector.size * len(batch.X) <= _MOST_WEIGHINGS
    runner = replica.runner
    for layer, state in zip(runner.drawing_layers(), batch.draws):
        layer.rng.bit_generator.state = state
    with training():
        if runner.values and is_small and run.task.loss_name:  # an MLP, neuron by neuron
            parameters = replica.model.parameters()
            rows = [replica.model(example) for example in batch.X.tolist()]
            outputs = [row if isinstance(row, list) else [row] for row in rows]
            loss = LOSSES[run.task.loss_name](outputs, batch.targets, *[True] * run.task.gives_logits)
        else:
            parameters = runner.network.parameters()
            loss = run.task.loss(runner(batch.X), batch.targets)
        for penalty, size in run.recorder.penalties:
            loss = loss + size * penalty(parameters)
    return loss  # type: ignore[no-any-return]
