"""The model as it was at a snapshot. Nothing that is done to it reaches the user's own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..engine import Node, Tensor
from ..engine.support.convert import Array
from ..engine.support.mode import editing, recording, switched
from ..nn.about import Described
from ..nn.modes import predicting
from ..nn.parts import contents, is_own_leaf, parts
from ..nn.state import owners
from ..nn.training.runner import Runner
from ..nn.training.snapshots import Snapshot, copy_around_leaves, parameters_of
from ..optim.vector import Vector


class Replica:
    """A copy of a model. Only inside `borrowed()` may it be loaded or called."""

    def __init__(self, model: Any) -> None:
        self.model = self.network = copy_around_leaves(model)
        self.vector = vector = Vector(parameters_of(self.model))
        self.places = _places(vector, np.arange(vector.size))
        """Where each parameter's numbers are in a snapshot, in its own shape."""
        self._owners = owners(self.model)
        self._leaves = {*vector.parameters, *filter(is_own_leaf, parts(self.model))}
        self._twin: tuple[Vector, Array] | None = None
        self.runner = Runner(self.model, learning=True) if isinstance(self.model, Described) else None
        if self.runner and self.runner.values:  # an MLP runs far quicker as Dense layers
            self.network = self.runner.network
            twin = Vector(self.network.parameters())
            self._twin = twin, np.array([self.places[value] for value in self.runner.values])
            self.places |= _places(*self._twin)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """The leaves are the user's own, and so is the global randomness. Both are left as they were."""
        kept = [(leaf, leaf._data, leaf._grad, dict(vars(leaf))) for leaf in self._leaves]
        draws = random.getstate(), np.random.get_state()
        try:
            with predicting(), switched(recording, True), switched(editing, False), np.errstate(all="ignore"):
                yield
        finally:
            random.setstate(draws[0])
            np.random.set_state(draws[1])
            for leaf, data, grad, others in kept:
                leaf._data, leaf._grad = data, grad
                vars(leaf).clear()
                vars(leaf).update(others)

    def load(self, snapshot: Snapshot) -> None:
        self.vector.write(snapshot.weights)
        if self._twin:
            self._twin[0].write(snapshot.weights[self._twin[1]])
        for (path, name), array in snapshot.state.items():
            held = getattr(self._owners.get(path), name, None)
            if isinstance(held, Tensor) and held in self._leaves:
                held.replace(array)
            elif path in self._owners and not isinstance(held, Node):
                object.__setattr__(self._owners[path], name, array.copy())


def typed_paths(model: Any) -> dict[int, str]:
    """The way to each part of a model, by its id, as its owner would type it: `layers[0].weights["in"]`."""
    paths = {id(model): ""}
    for holder in parts(model):
        for key, part in () if isinstance(holder, Node) else contents(holder):
            paths.setdefault(id(part), (paths[id(holder)] + _step(holder, key)).removeprefix("."))
    return paths


def _step(holder: Any, key: Any) -> str:
    if isinstance(holder, np.ndarray):
        return "".join(f"[{at}]" for at in np.unravel_index(key, holder.shape))
    if isinstance(key, str) and key.isidentifier():
        return f'["{key}"]' if isinstance(holder, dict) and key in holder else f".{key}"
    return f"[{key}]"


def _places(vector: Vector, positions: Array) -> dict[Any, Any]:
    found = {
        leaf: positions[place].reshape(shape) for leaf, (place, shape) in zip(vector.tensors, vector.places)
    }
    return found | dict(zip(vector.values, positions[vector.values_start :].tolist()))
