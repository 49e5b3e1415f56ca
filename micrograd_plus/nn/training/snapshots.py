"""Keeps the weights and gradients of some steps of a run. It never runs the model, so it changes nothing.

monitoring/ works out everything else from these, when the run is saved.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from math import ceil, sqrt
from operator import attrgetter, is_
from typing import Any

import numpy as np

from ...engine import Node, Tensor, edges, ordered
from ...engine.support.convert import Array
from ...errors import DataTypeError
from ...optim.vector import Vector
from ...rules.checks import QUIET
from ..parts import attributes, has_parameters, is_own_leaf, parts
from ..state import owners
from .task import Task

Data = tuple[Array, Array | None]

_MOST, _FEWEST = 64, 8  # snapshots
_MEMORY = 96e6  # bytes, for all the snapshots
_GRAPH_MEMORY = 16e6  # bytes, for each earlier graph that is kept
_NODE_BYTES = 200
_GROWTH = 1.04  # from the number of one step that is kept to that of the next
_SAMPLE_ROWS, _SAMPLE_NUMBERS = 500, 2**19
_BATCH_NUMBERS = 2**17
_STATE_NUMBERS = 4096  # a larger array in an attribute is taken for data, not for a running statistic

_data_of, _grad_of = attrgetter("_data"), attrgetter("_grad")


@dataclass
class Batch:
    """What `fit` needs to take a step's pass again. Of a large batch it holds the first rows."""

    X: Array
    targets: Array
    size: int
    draws: list[Any]  # the state of each dropout layer's generator

    def __post_init__(self) -> None:
        rows = max(_BATCH_NUMBERS // max(self.X[0].size, self.targets[0].size), 1)
        self.X, self.targets = self.X[:rows].copy(), self.targets[:rows].copy()


@dataclass(eq=False)
class Snapshot:
    """The model after `step` updates. The arrays are flat, in the order of a Vector of its parameters."""

    step: int
    weights: Array
    loss: float | None = None
    gradient: Array | None = None
    update: Array | None = None  # the one that followed
    state: dict[tuple[str, str], Any] = field(default_factory=dict)  # by owner's path and attribute
    batch: Batch | None = None


class Recorder:
    """The snapshots of one run. They grow rarer as it goes on, and old ones make way for new."""

    def __init__(self, model: Any, data: Data | None, held_out: Data | None = None) -> None:
        self.model = model
        self.data, self.held_out = _sample(data), _sample(held_out)
        self.input_names: Sequence[Any] = ()
        self.task: Task | None = None  # if `fit` made the run
        self.penalties: list[tuple[Any, float]] = []
        self.steps_an_epoch = 1
        self.has_diverged = False  # so `fit` gave up
        self.kept_step: int | None = None  # whose weights `patience` put back
        self.due = 0  # the next step to keep
        self._kept: list[Snapshot] = []
        self._owners: dict[str, Any] = {}

    def snapshots(self) -> list[Snapshot]:
        return list(self._kept)

    def graphs(self) -> dict[int, Node]:
        """The loss of some steps, as their own passes made it."""
        return {}

    def keep(self, snapshot: Snapshot) -> None:
        kept = self._kept
        if not kept:
            self._owners = owners(self.model)
        snapshot.state = snapshot.state or self.state()
        kept.append(snapshot)
        self.due = max(snapshot.step + 1, ceil(snapshot.step * _GROWTH))
        size = 3 * snapshot.weights.nbytes + (snapshot.batch.X.nbytes if snapshot.batch else 0)
        if len(kept) > min(max(_MEMORY // size, _FEWEST), _MOST):
            # Most happens early, so space them evenly by the square root of the step.
            times = [sqrt(each.step) for each in kept]
            del kept[min(range(1, len(kept) - 1), key=lambda at: times[at + 1] - times[at - 1])]

    def state(self) -> dict[tuple[str, str], Any]:
        """The small arrays that the model keeps beside its parameters, such as a running mean."""
        found = {}
        for path, owner in self._owners.items():
            for name, kept in attributes(owner).items():
                is_constant = isinstance(kept, Tensor) and not kept.requires_grad and not kept.is_parameter
                array = kept.current() if is_constant else kept
                if type(array) is np.ndarray and array.dtype.kind == "f" and array.size <= _STATE_NUMBERS:
                    found[path, name] = array.copy()
        return found

    def end(self, step: int, weights: Array) -> None:
        """Keep the last weights, and the model as it is built now, which its user may go on to change."""
        if not self._kept or self._kept[-1].step < step:
            self.keep(Snapshot(step, weights))
        self.model, self._owners = copy_around_leaves(self.model), {}

    def __deepcopy__(self, memo: Any) -> "Recorder":
        return self  # a model may keep its own history


class LoopRecorder(Recorder):
    """For a user's loop, any step of which may turn out to be the last."""

    def __init__(self, model: Any, data: Data | None) -> None:
        super().__init__(model, data)
        self._vector = Vector([])
        self._latest: tuple[Any, ...] = ()  # in plain lists, which are quicker to make than a Snapshot
        self._unfinished: Snapshot | None = None
        self._graphs: dict[int, Node] = {}
        self._has_small_graphs: bool | None = None

    def record(self, step: int, loss: Any, number: float) -> None:
        tensors, values = self._vector.tensors, self._vector.values
        weights, gradient = [*map(_data_of, values)], [*map(_grad_of, values)]
        if tensors:
            weights[:0] = [tensor.current() for tensor in tensors]
            gradient[:0] = [None if tensor._grad is None else tensor._grad.copy() for tensor in tensors]
        is_due = step >= self.due
        # If nothing has moved, the loop may have put new leaves in the place of the old.
        is_still = not is_due and weights[0] is self._latest[3][0] and all(map(is_, weights, self._latest[3]))
        if (is_due or is_still) and self._has_new_parameters():
            return self.record(step, loss, number)
        self._latest = step, loss, number, weights, gradient
        if self._unfinished:
            self._unfinished.update = QUIET.copy().run(
                np.subtract, self._flat(weights), self._unfinished.weights
            )
            self._unfinished = None
        if is_due:
            self._unfinished = self._snapshot()
            self.keep(self._unfinished)
        if not step & (step - 1) and isinstance(loss, Node):  # 0, 1, 2, 4, 8, ...
            self._keep_graph(step, loss)

    def snapshots(self) -> list[Snapshot]:
        if not self._latest:
            return []
        return [*self._kept] if self._kept[-1].step == self._latest[0] else [*self._kept, self._snapshot()]

    def graphs(self) -> dict[int, Node]:
        step, loss = self._latest[:2]
        return self._graphs | ({step: loss} if isinstance(loss, Node) else {})

    def _has_new_parameters(self) -> bool:
        parameters = parameters_of(self.model)
        if not parameters:
            raise DataTypeError(
                f"History finds no parameters in the model, a {type(self.model).__name__}. Keep its Values "
                "or Tensors in its attributes, or give it a parameters() method."
            )
        if len(parameters) == len(self._vector.parameters) and all(
            map(is_, parameters, self._vector.parameters)
        ):
            return False
        vector = Vector(parameters)
        if (vector.size, vector.places) != (self._vector.size, self._vector.places):
            self._kept, self._unfinished = [], None  # they would not fit the model as it is now
            self.due = 0
        self._vector = vector
        return True

    def _snapshot(self) -> Snapshot:
        step, loss, number, weights, slopes = self._latest
        gradient: Array | None = self._flat(slopes)
        if all(slope is None or type(slope) is int for slope in slopes):  # zero_grad() has already run
            gradient = self._gradient_in(loss) if isinstance(loss, Node) and loss.operation else None
        return Snapshot(step, self._flat(weights), number, gradient, state=self.state())

    def _gradient_in(self, loss: Node) -> Array:
        seed = np.ones_like(loss.result) if isinstance(loss, Tensor) else 1.0
        totals = {edge.source: edge.total for edge in QUIET.copy().run(edges, ordered(loss), seed)}
        return self._flat([totals.get(leaf) for leaf in self._vector.tensors + self._vector.values])

    def _flat(self, numbers: list[Any]) -> Array:
        vector = self._vector
        flat = np.zeros(vector.size, vector.dtype)
        for (place, _), array in zip(vector.places, numbers):
            if array is not None:
                flat[place] = array.ravel()
        flat[vector.values_start :] = [number or 0 for number in numbers[len(vector.places) :]]
        return flat

    def _keep_graph(self, step: int, loss: Node) -> None:
        """Keep the first step's, and two that lie well apart."""
        if self._has_small_graphs is None:
            self._has_small_graphs = graph_bytes(loss) <= _GRAPH_MEMORY
        if self._has_small_graphs and (not step or step.bit_length() % 2):
            self._graphs[step] = loss
            for old in sorted(self._graphs)[1:-2]:
                del self._graphs[old]


def graph_bytes(root: Node) -> int:
    """About how much memory a graph holds, with its gradients."""
    nodes = ordered(root)
    arrays = {id(x): x.nbytes for node in nodes for x in node.operands if type(x) is np.ndarray}
    return _NODE_BYTES * len(nodes) + 2 * sum(arrays.values())


def parameters_of(model: Any) -> list[Any]:
    """What a model lists, or else the leaves that its attributes lead to. A function's variables count."""
    if has_parameters(model):
        listed = model.parameters()
        found = list(listed.values() if isinstance(listed, dict) else listed)
        if not all(issubclass(kind, Node) for kind in set(map(type, found))):
            found = parts(found)
    else:
        found = [part for part in parts(model) if is_own_leaf(part) and part.requires_grad]
    return list(dict.fromkeys(x for x in found if isinstance(x, Node) and x.operation is None))


def copy_around_leaves(model: Any) -> Any:
    """A model whose calls leave this one's attributes alone. It shares the nodes: functions may hold them."""
    held = parts(model)
    shared: dict[int, Any] = {id(part): part for part in held if isinstance(part, Node)}
    is_part = set(map(id, held))
    for owner in owners(model).values():
        for kept in attributes(owner).values():
            if id(kept) not in is_part:
                try:
                    deepcopy(kept, shared)
                except Exception:  # such as an open file
                    shared[id(kept)] = kept
    return deepcopy(model, shared)


def _sample(data: Data | None) -> Data | None:
    """A copy of some rows, in their own order."""
    if data is None:
        return None
    X, y = data
    count = min(len(X), _SAMPLE_ROWS, max(_SAMPLE_NUMBERS // X[0].size, 16))
    rows = np.sort(np.random.default_rng(0).choice(len(X), count, replace=False))
    return X[rows], None if y is None else y[rows]
