"""Runs a model, however it was written, and reads its outputs and the numbers inside it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value, ordered
from ..engine.support.convert import Array
from ..errors import DataTypeError, ShapeError
from ..nn.parts import parts
from ..nn.training.snapshots import Snapshot
from ..rules import OPERATIONS, Kind, Operation
from ..rules.checks import QUIET
from ..rules.products import weighted_sum
from .replica import Replica

Call = Callable[[Array], Any]
Reading = tuple[Array, dict[Node, Array]]  # the outputs, and the numbers of some nodes, with a row an example

# Rough costs in seconds. A clock would make the page differ from one save to the next.
_VALUE, _TENSOR, _ELEMENT, _PRODUCT = 2e-6, 2e-5, 2e-9, 1e-10


class Probe:
    """Holds the graph of one call. `read` gives what its nodes would be for other examples and weights."""

    example: Sequence[float] = ()  # the inputs of that call, if their numbers tell them apart
    seconds: float  # an example

    def __init__(self, call: Call, given: Array) -> None:
        self.call, self.given = call, given
        self.outputs, self.nodes = _graph(call(given))

    def read(self, X: Array, wanted: Sequence[Node]) -> Reading:
        raise NotImplementedError

    def branches(self, X: Array) -> bool:
        """Whether the graph differs between these examples, so that one call shows only part of the model."""
        return False

    def _twins(self, nodes: list[Node], wanted: Sequence[Node]) -> dict[Node, Any]:
        """The numbers in the same places of another call's graph, unless that call went another way."""
        if not wanted or list(map(_name, nodes)) != list(map(_name, self.nodes)):
            return {}
        twins = dict(zip(self.nodes, nodes))
        return {node: twins[node].result for node in wanted}


class BatchProbe(Probe):
    def __init__(self, call: Call, given: Array) -> None:
        super().__init__(call, given)
        if np.shape(_numbers(self.outputs))[:1] != (len(given),):
            raise ShapeError(f"Given {len(given)} examples, the model did not return {len(given)} rows.")
        elements = sum(np.size(node.result) for node in self.nodes if node.operation) / len(given)
        weights = sum(np.size(node.result) for node in self.nodes if not node.operation)
        values = sum(isinstance(node, Value) and bool(node.operation) for node in self.nodes) / len(given)
        self.seconds = 5 * _ELEMENT * elements + _PRODUCT * weights + _VALUE * values

    def read(self, X: Array, wanted: Sequence[Node]) -> Reading:
        outputs, nodes = _graph(self.call(X))
        inside = {node: np.asarray(array) for node, array in self._twins(nodes, wanted).items()}
        for node, array in inside.items():
            if array.ndim == 2 and array.shape[0] != len(X) == array.shape[1]:  # as from W @ X.T
                inside[node] = array.T
        return _numbers(outputs), inside


class ExampleProbe(Probe):
    """One call an example."""

    def __init__(self, call: Call, given: Array) -> None:
        super().__init__(call, given)
        _numbers(self.outputs)
        self.example = given.ravel().tolist() if np.unique(given).size == given.size else ()
        self.seconds = sum(_VALUE if isinstance(node, Value) else _TENSOR for node in self.nodes)

    def branches(self, X: Array) -> bool:
        return not all(self._twins(_graph(self.call(example))[1], self.nodes[-1:]) for example in X)

    def read(self, X: Array, wanted: Sequence[Node]) -> Reading:
        rows, found = [], []
        for example in X:
            outputs, nodes = _graph(self.call(example), with_nodes=bool(wanted))
            rows.append(_numbers(outputs))
            found.append(self._twins(nodes, wanted))
        inside = {node: np.array([each[node] for each in found]) for node in wanted if all(found)}
        return np.array(rows), inside


class ReplayProbe(ExampleProbe):
    """Runs the operations of one call on whole columns of examples, hundreds of times quicker."""

    def __init__(self, call: Call, given: Array) -> None:
        super().__init__(call, given)
        self.call_seconds = self.seconds
        self.seconds = _ELEMENT * sum(len(node.inputs) for node in self.nodes)

    def is_faithful(self, X: Array) -> bool:
        """False if the model branches on these examples, or does some of its arithmetic on plain numbers."""
        operations = {node.operation for node in self.nodes if node.operation}
        is_listed = all(OPERATIONS.get(operation.name) is operation for operation in operations)
        if not is_listed or not all(isinstance(node, Value) for node in self.nodes):
            return False
        return np.allclose(self.read(X, ())[0], super().read(X, ())[0], rtol=1e-9, atol=1e-12)

    def read(self, X: Array, wanted: Sequence[Node]) -> Reading:
        columns = dict(zip(self.example, np.ascontiguousarray(X.reshape(len(X), -1).T, float)))
        found: dict[Any, Any] = {}

        def replay() -> None:
            for node in self.nodes:
                if (operation := node.operation) is None:
                    found[node] = columns.get(node.current(), node.current())
                    continue
                operands = [
                    columns.get(number, number) if source is None else found[source]
                    for source, number in zip(node.inputs, node.operands)
                ]
                found[node] = _on_columns(operation)(*operands)

        def column(output: Any) -> Array:
            if isinstance(output, (list, tuple, np.ndarray)):
                return np.stack(list(map(column, output)), 1)
            return np.broadcast_to(found[output] if isinstance(output, Node) else output, len(X))

        QUIET.copy().run(replay)
        return column(self.outputs), {node: column(node) for node in wanted}


def probe_for(replica: Replica, X: Array, snapshots: Sequence[Snapshot]) -> Probe:
    """Try each usual way to call a model. If none works, raise the error of the likeliest."""
    errors: list[Exception] = []
    slow: Probe | None = None
    for kind, call in _ways_to_call(replica, X):
        try:
            replica.load(snapshots[0])
            if kind is BatchProbe:
                # Seven is seldom the width of a layer, so a model of one example will refuse these.
                return slow or BatchProbe(call, np.resize(X[:: max(len(X) // 7, 1)], (7, *X.shape[1:])))
            probe = ExampleProbe(call, max(X[:20], key=lambda x: np.unique(x).size))
            slow = slow or probe
            return _replaying(replica, call, X, snapshots)
        except Exception as error:  # the user's code may raise anything
            errors.append(error)
    if slow is None:
        raise errors[0]
    return slow


def _replaying(replica: Replica, call: Call, X: Array, snapshots: Sequence[Snapshot]) -> Probe:
    rng = np.random.default_rng(0)
    probe = ReplayProbe(call, X[0] + 1e-3 * rng.random(X.shape[1:]))
    count = int(np.clip(0.05 / probe.call_seconds, 2, 40))
    for snapshot in snapshots[len(snapshots) // 2], snapshots[0]:
        replica.load(snapshot)
        around = rng.uniform(X.min(0), X.max(0), (count, *X.shape[1:]))
        if not probe.is_faithful(np.concatenate([X[rng.permutation(len(X))[:count]], around])):
            raise DataTypeError("Its operations differ from one example to the next.")
    return probe


def _ways_to_call(replica: Replica, X: Array) -> Iterator[tuple[type[Probe], Call]]:
    runner, network = replica.runner, replica.network
    model = network if callable(network) else getattr(network, "forward", None)
    if model is None:
        raise DataTypeError(f"A {type(network).__name__} cannot be called, and has no forward method.")
    tensor = partial(_constant, dtype=replica.vector.dtype)
    batches: list[Call] = [lambda X: model(tensor(X)), lambda X: model(X.copy())]
    if runner and not runner.takes_one_example:
        batches.insert(0, lambda X: runner(runner.inputs(X)))
    examples: list[Call] = [lambda x: model(_values(x.tolist())), lambda x: model(x.tolist())]
    if X[0].size <= 4:  # as in model(x) for a bare number, or model(x1, x2)
        spread: list[Call] = [lambda x: model(*_values(x.tolist())), lambda x: model(*x.tolist())]
        examples = examples + spread
    arrays: list[Call] = [lambda x: model(tensor(x)), lambda x: model(x.copy())]
    if replica.vector.tensors or network is not replica.model:
        yield from [(BatchProbe, call) for call in batches] + [
            (ExampleProbe, call) for call in arrays + examples
        ]
    else:
        yield from [(ExampleProbe, call) for call in examples + arrays] + [
            (BatchProbe, call) for call in batches
        ]


def _constant(array: Array, dtype: Any) -> Tensor:
    return Tensor(array.astype(dtype), requires_grad=False)


def _values(numbers: Any) -> Any:
    return list(map(_values, numbers)) if isinstance(numbers, list) else Value(numbers, requires_grad=False)


def _graph(outputs: Any, with_nodes: bool = True) -> tuple[Any, list[Node]]:
    if isinstance(outputs, tuple) and isinstance(outputs[0], Tensor):  # such as (logits, state)
        outputs = outputs[0]
    roots = [part for part in parts([outputs]) if isinstance(part, Node)] if with_nodes else []
    return outputs, ordered(*roots)


def _numbers(outputs: Any) -> Array:
    if isinstance(outputs, (list, tuple)) or getattr(outputs, "dtype", None) == np.dtype(object):
        return np.array(list(map(_numbers, outputs)))
    if outputs is None:
        raise DataTypeError("The model returned None.")
    return np.asarray(outputs.current() if isinstance(outputs, Node) else outputs, float)


def _name(node: Node) -> str:
    return node.operation.name if node.operation else ""


def _on_columns(operation: Operation) -> Any:
    is_elementwise = operation.kind is Kind.POINTWISE or operation is weighted_sum
    return operation.on_arrays if is_elementwise else np.vectorize(operation.on_floats)
