"""Lets `gradcheck` nudge a model's parameters as it nudges arguments. They are put back afterwards."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..engine import Node, between, edges
from ..engine.support.mode import recording, switched
from ..errors import ArgumentError, DataTypeError
from ..narration.recording import Recording
from ..nn.state import state_restorer
from ..rules import shape_of
from .nudging import where


class Parameters:
    """`point` has each Tensor's numbers in float64, and then those of all the Values as one vector."""

    def __init__(self, f: Callable[[Any], Any], model: Any) -> None:
        self._f, self._model = f, model
        first = self._result()  # a layer makes its parameters when it first runs
        if not np.array_equal(first.result, self._result().result, equal_nan=True):
            raise ArgumentError("The function gives another result on each call, so a nudge would not show.")
        self.nodes = [node for node in model.parameters() if node.requires_grad]
        if not between(self.nodes, first):
            raise ArgumentError("The result depends on no trainable parameter, so there is nothing to check.")
        self._tensors = [node for node in self.nodes if hasattr(node, "shape")]
        self._values = [node for node in self.nodes if not hasattr(node, "shape")]
        self._before = [node.current() for node in self._tensors], [node.current() for node in self._values]
        self.point = [np.array(each, np.float64) for each in (*self._before[0], self._before[1])]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._set(*self._before)

    def _set(self, arrays: list[Any], numbers: Any) -> None:
        for tensor, array in zip(self._tensors, arrays):
            tensor.replace(np.asarray(array))
        for value, number in zip(self._values, numbers):
            value.data = float(number)

    def _result(self) -> Node:
        restore = state_restorer(self._model)  # a pass may change a running mean, or a hidden state
        try:
            with switched(recording, True):
                result = self._f(self._model)
        finally:
            restore()
        if not isinstance(result, Node):
            raise DataTypeError(
                f"The function must return a Value or a Tensor, but gave {type(result).__name__}."
            )
        return result

    def run(self, point: list[Any]) -> "_Run":
        self._set(point[:-1], point[-1])
        return _Run(self._result(), self._tensors, self._values)

    def name(self, position: int, index: tuple[int, ...] | None) -> str:
        if position < len(self._tensors):
            node = self._tensors[position]
        elif index:
            node, index = self._values[index[0]], ()
        else:
            return f"the parameters{where(index)}"
        at = next(at for at, each in enumerate(self._model.parameters()) if each is node)
        return f"parameters()[{at}] ({Recording(self._result()).names.of.get(node, 'unused')}){where(index)}"


class _Run:
    """What `gradcheck` needs of a recorded call."""

    def __init__(self, root: Node, tensors: list[Node], values: list[Node]) -> None:
        self.root, self.shape = root, shape_of(root.result)
        self._tensors, self._values = tensors, values
        self.variables = [*tensors, *values]

    @property
    def path(self) -> list[Node]:
        return between(self.variables, self.root)

    def pull_back(self, seed: Any) -> list[Any]:
        steps = edges(self.path, float(seed) if type(self.root.result) is float else seed)
        totals = {edge.source: edge.total for edge in steps}
        return [
            *(totals.get(node, 0.0) for node in self._tensors),
            [totals.get(node, 0.0) for node in self._values],
        ]
