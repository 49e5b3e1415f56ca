"""Works out what a model was doing at each snapshot, by running a copy of it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..engine import Value
from ..engine.support.convert import Array
from ..engine.support.mode import garbage_left
from ..errors import ArgumentError
from ..narration.text import printable
from ..nn import History
from ..nn.training.snapshots import Snapshot
from ..nn.training.task import Task
from ..watching.tracing import unwatched
from .layers import Graph, Layer
from .losses import curves
from .matrices import matrix_layers
from .neurons import scalar_layers
from .outcomes import Outcome, task_of_loop
from .probes import BatchProbe, Probe, probe_for
from .replica import Replica, typed_paths
from .statistics import Statistics, idleness, measure

MOST_UNITS = 16  # of a layer, that are drawn

_SECONDS = 2.0  # to spend on running the model, roughly
_FEWEST_MOMENTS, _FEWEST_ROWS, _COARSEST, _FINEST, _TILE = 12, 24, 12, 96, 24
_MARGIN = 0.12


@dataclass(eq=False)
class Moment:
    snapshot: Snapshot
    statistics: list[Statistics] = field(default_factory=list)  # for each layer, as are the next two
    idleness: list[Array | None] = field(default_factory=list)
    tiles: list[Array | None] = field(default_factory=list)  # what its first units give over the grid
    silent: list[float] = field(default_factory=list)  # the share of examples for which all its units give 0
    outputs: Array | None = None  # for the examples
    outcome: Outcome | None = None
    surface: Array | None = None  # the outputs over the grid

    @property
    def step(self) -> int:
        return self.snapshot.step


class Run:
    """A recorded run, with all that its page, its plots and its findings show."""

    def __init__(self, history: History, with_grid: bool = False) -> None:
        recorder = getattr(history, "recorder", None)
        snapshots = recorder.snapshots() if recorder else []
        if recorder is None or not snapshots:
            raise ArgumentError(
                "This History has no snapshots of the run. Train with fit(..., record=True) or, in your own "
                "loop, make history = nn.History(model, X, y) and call history.record(loss) after backward()."
            )
        self.history, self.recorder = history, recorder
        self.training, self.validation = curves(history, recorder.steps_an_epoch)
        self.replica = Replica(recorder.model)
        if self.replica.vector.size != snapshots[0].weights.size:
            raise ArgumentError(
                "The model has other parameters now than it had in this run. Save a run first."
            )
        self.notes: list[str] = []
        self.task = recorder.task or Task("numbers")
        self.X: Any = recorder.data and recorder.data[0]  # the examples that are shown, or None
        self.y: Any = recorder.data and recorder.data[1]
        self.axes: list[Array] = []  # of the grid, if the model has one or two inputs
        self.layers: list[Layer] = []
        self._probe: Probe | None = None
        self._grid: Array | None = None
        with self.replica.borrowed(), garbage_left(), unwatched():
            if self.X is None:
                self.notes.append("To see what the model does, give it examples: nn.History(model, X, y).")
            else:
                snapshots = self._prepare(self.X, snapshots, with_grid)
            self._name_layers()
            self.moments = list(map(self._moment, snapshots))
            self._judge()
        self.last = self.moments[-1]

    def series(self, name: str) -> Array:
        """One of the Statistics, with a row for each moment and a column for each layer."""
        return np.array([[getattr(each, name) for each in moment.statistics] for moment in self.moments])

    def losses_at(self, step: int) -> dict[str, float]:
        """The mean loss of the epoch that a step is in, and the latest validation loss by then."""
        found, history = {}, self.history
        if history.unit == "epoch" and history.loss:
            epoch = step // self.recorder.steps_an_epoch
            if epoch < len(history.loss) + (not step % self.recorder.steps_an_epoch):
                found["training"] = history.loss[min(epoch, len(history.loss) - 1)]
        if known := int(np.searchsorted(self.validation.steps, step, "right")):
            found["validation"] = history.val_loss[known - 1]
        return found

    def _prepare(self, X: Array, snapshots: list[Snapshot], with_grid: bool) -> list[Snapshot]:
        """Find the layers, and choose how many moments, examples and grid points there is time for."""
        try:
            self._probe = probe = probe_for(self.replica, X, snapshots)
        except Exception as error:  # the user's code may raise anything
            self.notes.append(
                "The model could not be run on the rows of X, so its outputs are not shown. "
                f"{type(error).__name__}: {printable(error, 300)}"
            )
            return snapshots
        self.replica.load(snapshots[0])
        graph = Graph(probe.nodes, self.replica.places)
        if probe.branches(X[:: max(len(X) // 4, 1)]):
            self.notes.append(
                "The model's graph differs from one example to the next, so its neurons cannot be followed. "
                "If it branches to make a ReLU, write x.relu() to see them."
            )
        elif all(isinstance(node, Value) for node in probe.nodes if node in graph.places):
            self.layers = scalar_layers(graph, probe.example)
        else:
            count = len(probe.given) if isinstance(probe, BatchProbe) else 1
            self.layers = matrix_layers(graph, self.replica.network, probe.given, count)

        affordable = _SECONDS / max(probe.seconds, 1e-9)
        snapshots = _evenly(snapshots, max(affordable / (_FEWEST_ROWS + _COARSEST**2), _FEWEST_MOMENTS))
        each = affordable / len(snapshots)
        rows = np.array(_evenly(list(range(len(X))), max(each / 2, _FEWEST_ROWS)))
        self.X, self.y = X[rows], None if self.y is None else self.y[rows]
        if with_grid and X.shape[1:] in ((1,), (2,)):
            self._lay_grid(probe, X, int(np.clip(each ** (1 / X.shape[1]), _COARSEST, _FINEST)))
        return snapshots

    def _lay_grid(self, probe: Probe, X: Array, side: int) -> None:
        everything = (
            np.concatenate([X, self.recorder.held_out[0].reshape(-1, X.shape[1])])
            if self.recorder.held_out
            else X
        )
        low, high = everything.min(0), everything.max(0)
        for margin in (
            np.where(high > low, _MARGIN * (high - low), 1),
            0,
        ):  # a log may be undefined further out
            axes = list(np.linspace(low - margin, high + margin, side).T)
            grid = np.stack(np.meshgrid(*axes), -1).reshape(-1, len(axes))
            try:
                probe.read(grid[[0, 1, len(grid) // 3, -1]], ())
            except Exception:  # as where the inputs are the numbers of words, and so must be whole
                continue
            self.axes, self._grid = axes, grid
            return

    def _name_layers(self) -> None:
        """Parameters that are in no layer of the graph are grouped by what holds them."""
        is_placed = np.zeros(self.replica.vector.size + 1, bool)  # the last is for -1
        for number, layer in enumerate(self.layers, 1):
            layer.name = f"Layer {number}"
            is_placed[layer.weights] = is_placed[-1 if layer.biases is None else layer.biases] = True
        leftovers = [
            leaf
            for leaf in self.replica.vector.parameters
            if not self.layers or (isinstance(leaf, Value) and not is_placed[self.replica.places[leaf]])
        ]
        paths = typed_paths(self.replica.model) if leftovers else {}
        groups: dict[str, list[Any]] = defaultdict(list)
        for leaf in leftovers:
            groups[_holder(paths.get(id(leaf), ""), isinstance(leaf, Value))].append(
                self.replica.places[leaf]
            )
        for name, places in groups.items():
            weights = np.asarray(places[0]) if len(places) == 1 else np.hstack(list(map(np.ravel, places)))
            self.layers.append(Layer("", weights, name=printable(name) or "Parameters"))

    def _moment(self, snapshot: Snapshot) -> Moment:
        moment, wanted = Moment(snapshot), [node for layer in self.layers for node in layer.outputs]
        self.replica.load(snapshot)
        moment.outputs, inside = self._read(self.X, wanted)
        moment.surface, over_grid = self._read(self._grid, wanted)
        for layer in self.layers:
            responses, tiles = layer.responses(inside), layer.responses(over_grid)
            moment.statistics.append(measure(layer, snapshot, responses))
            moment.idleness.append(idleness(layer, responses))
            moment.silent.append(np.nan if responses is None else float(np.mean(~responses.any(axis=1))))
            moment.tiles.append(self._tiles(tiles))
        return moment

    def _judge(self) -> None:
        """Read each moment's outputs against the targets."""
        outputs = {moment: moment.outputs for moment in self.moments if moment.outputs is not None}
        if not outputs or self.y is None:
            return
        if is_loop := self.recorder.task is None:
            loss = next(iter(self.recorder.graphs().values()), None)
            self.task = task_of_loop(list(outputs.values()), self.y, loss, self.replica.places)
        outcomes = [Outcome(self.task, each, self.y) for each in outputs.values()]
        if is_loop and self.task.kind == "numbers" and outcomes[0].error > 0:
            first, last = self.training.values[:4].min(), self.training.smoothed(6).values[-1]
            closing = outcomes[-1].error / outcomes[0].error
            if last < first and (last <= 0 or closing * closing > last / first):
                return  # the loss fell far more than the gap did: they are logs, or in other units
        for moment, outcome in zip(outputs, outcomes):
            moment.outcome = outcome

    def _read(self, X: Array | None, wanted: list[Any]) -> tuple[Array | None, dict[Any, Array]]:
        if self._probe is None or X is None:
            return None, {}
        try:
            outputs, inside = self._probe.read(X, wanted)
        except (ArithmeticError, ValueError):  # the weights of a run that diverged may overflow
            return None, {}
        return _as_rows(outputs), inside

    def _tiles(self, responses: Array | None) -> Array | None:
        if responses is None or self._grid is None or len(responses) != len(self._grid):
            return None
        side = len(self.axes[0])
        picked = np.linspace(0, side - 1, min(side, _TILE)).round().astype(int)
        tiles = responses[:, :MOST_UNITS].T.reshape(-1, *[side] * len(self.axes))
        return tiles[:, picked][..., picked] if len(self.axes) == 2 else tiles[:, picked]


def _holder(path: str, is_value: bool) -> str:
    """A Tensor stands alone. Values go together up to the first index, as in `layers[0]`, or list of them."""
    found = re.fullmatch(r"(.*?)(\[\d+\])(?:\[\d+\])*(.*)", path)
    return found[1] + found[2] * bool(found[3]) if found and is_value else path


def _as_rows(outputs: Array) -> Array:
    return outputs[:, None] if outputs.ndim == 1 else outputs


def _evenly(items: list[Any], most: float) -> list[Any]:
    count = int(min(most, len(items)))
    return [items[at] for at in np.linspace(0, len(items) - 1, count).round().astype(int)]
