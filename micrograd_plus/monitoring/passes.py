"""The backward passes of a few steps, each as a page of the player."""

import sys
import zlib
from collections.abc import Sequence
from typing import Any

from ..engine import Node, ordered
from ..errors import MicrogradError
from ..narration.recording import Recording
from ..nn.losses import LOSSES
from ..nn.modes import training
from ..nn.training.snapshots import Snapshot, graph_bytes
from ..render.player import page
from ..watching.tracing import unwatched
from .replica import typed_paths
from .run import Run

_MOST = 4
_MOST_NODES, _ENOUGH_NODES = 250_000, 80_000  # in one pass, and in all together, for the time that they take
_LARGEST_GRAPH = 64e6  # bytes
_MOST_WEIGHINGS = 20_000  # of an input by a weight. Past that an MLP's pass is shown by layers, not neurons.
_FEWER = 8  # times as many examples, where a whole batch does not fit


def passes(run: Run, wished: Sequence[int], room: float) -> list[dict[str, Any]]:
    """Those of the last step, the first and the `wished` ones, as far as `room` bytes go."""
    graphs = run.recorder.graphs()
    snapshots: dict[int, Any] = {
        moment.step: moment.snapshot for moment in run.moments if moment.snapshot.batch
    }
    steps = sorted(graphs or snapshots)
    wanted = (
        [steps[-1], steps[0], *wished, steps[len(steps) // 2], *steps[-2:-1] * bool(graphs)] if steps else []
    )
    pending = list(dict.fromkeys(min(steps, key=lambda each: abs(each - step)) for step in wanted))
    found: list[dict[str, Any]] = []
    nodes, most_rows = 0, sys.maxsize
    while pending and len(found) < _MOST and nodes < _ENOUGH_NODES:
        step = pending[0]
        rows = 0 if graphs else min(len(snapshots[step].batch.X), most_rows)
        try:
            with run.replica.borrowed(), unwatched():
                loss = graphs[step] if graphs else taken_again(run, snapshots[step], rows)
                document = _page_within(run, loss, room)
        except MicrogradError:  # such as the step at which the numbers overflowed
            del pending[0]
            continue
        if document:
            whole = 0 if graphs else snapshots[step].batch.size
            note = f"On the first {rows:,} of its {whole:,} examples." * (rows < whole)
            found.append({"step": pending.pop(0), "note": note, "page": document})
            nodes, room = nodes + len(ordered(loss)), room - _packed_size(document)
        elif rows > 1 and not found:
            most_rows = max(rows // _FEWER, 1)
        else:
            break
    return sorted(found, key=lambda each: each["step"])


def _page_within(run: Run, loss: Node, room: float) -> str:
    """Empty if the pass is too large."""
    if len(ordered(loss)) > _MOST_NODES or graph_bytes(loss) > _LARGEST_GRAPH:
        return ""
    document = page(Recording(loss, _names(run) | {loss: loss.label or "loss"}), "step=backward")
    return document if _packed_size(document) <= room else ""


def _packed_size(document: str) -> float:
    return 4 / 3 * len(zlib.compress(document.encode(), 1))


def _names(run: Run) -> dict[Node, str]:
    """For a hand-written model's parameters, which a picture would otherwise take for inputs."""
    replica = run.replica
    for leaf in replica.vector.parameters:
        leaf.is_parameter = True  # only while they are borrowed
    paths = {} if replica.runner else typed_paths(replica.model)
    return {leaf: paths[id(leaf)] for leaf in replica.places if id(leaf) in paths and not leaf.label}


def taken_again(run: Run, snapshot: Snapshot, rows: int | None = None) -> Node:
    """A step of `fit`, with the batch, the weights and the dropout that it had."""
    replica, batch = run.replica, snapshot.batch
    assert replica.runner and batch
    replica.load(snapshot)
    X, targets = batch.X[:rows], batch.targets[:rows]
    is_small = replica.vector.size * len(X) <= _MOST_WEIGHINGS
    runner = replica.runner
    for layer, state in zip(runner.drawing_layers(), batch.draws):
        layer.rng.bit_generator.state = state
    with training():
        if runner.values and is_small and run.task.loss_name:  # an MLP, neuron by neuron
            parameters = replica.model.parameters()
            given = [replica.model(example) for example in X.tolist()]
            outputs = [row if isinstance(row, list) else [row] for row in given]
            loss = LOSSES[run.task.loss_name](outputs, targets, *[True] * run.task.gives_logits)
        else:
            parameters = runner.network.parameters()
            loss = run.task.loss(runner(X), targets)
        for penalty, size in run.recorder.penalties:
            loss = loss + size * penalty(parameters)
    return loss  # type: ignore[no-any-return]
