"""Runs any model on a batch of examples, whether it is made of Values or of Tensors."""

from typing import Any

import numpy as np

from ...engine import Tensor, Value, functions
from ...engine.support.convert import Array, holds_nodes
from ...engine.support.mode import editing, note_read, recording
from ...engine.tensor import as_tensor, leaf_of
from ...errors import ShapeError
from ..about import About, Described, about, in_a_row
from ..modes import training_mode
from ..parts import parts
from ..randomness import Random
from .data import finite

_CHUNK = 2**18  # numbers to predict from at a time, which bounds the memory needed
_MOST_ROWS = 2048


class Runner:
    """A model, ready for batches. An MLP is run through its twin of Dense layers, at matrix speed."""

    def __init__(self, model: Described, learning: bool = False) -> None:
        note_read(None, "predict(), classify() or evaluate()")  # their numbers leave the graph
        self.model = model
        self.network: Any
        self.network, self.values = model._twin() or (model, [])
        if learning and self.values and not _are_all_free(self.values, model):
            self.network, self.values = model, []
        self.layers = in_a_row(self.network)
        said = list(map(about, self.layers))
        self.first = next((each for each in said if not each.keeps_shape), About())
        self.is_pure = all(each.is_pure and not each.takes_one_example for each in said)

        held = self.layers if self.is_pure else parts(self.network)
        modules = [part for part in held if isinstance(part, Described)]
        kinds = [each.dtype for each in modules if not each._is_users and hasattr(each, "dtype")]
        parameters = [] if kinds or self.is_pure else list(self.network.parameters())
        kinds += [each.dtype for each in parameters if isinstance(each, Tensor)]
        self.dtype = np.dtype(kinds[0] if kinds else float)
        self.takes_one_example = not self.is_pure and (
            any(each._about().takes_one_example for each in modules) or bool(parameters and not kinds)
        )
        self.takes_floats = self.takes_one_example or self.first.units > 0

    def drawing_layers(self) -> list[Any]:
        """Those that draw random numbers in training."""
        return [
            each for each in self.network.modules() if isinstance(each, Random) and each.draws_in_training
        ]

    def inputs(self, X: Array, first_row: int = 0) -> Array:
        """Checked, as the model's floats. Whole numbers stay so for layers that may index by them."""
        return X if X.dtype.kind == "i" and not self.takes_floats else finite(X, self.dtype, "X", first_row)

    def __call__(self, batch: Array) -> Tensor:
        """The outputs for a batch that nobody will edit, with one row for each example."""
        if self.takes_one_example:
            rows = [
                self.network(_given(example)) for example in (batch.tolist() if batch.ndim == 2 else batch)
            ]
            outputs = functions.stack([[row] if isinstance(row, (Value, float)) else row for row in rows])
        elif batch.dtype.kind == "f" or self.takes_floats:
            outputs = self.network(_given(batch.astype(self.dtype, copy=False)))
        else:
            try:
                outputs = self.network(batch.copy())
            except AttributeError as error:  # as from x.sin(): the model has said that it needs a Tensor
                if not (isinstance(error.obj, np.ndarray) and hasattr(Tensor, error.name or "")):
                    raise
                self.takes_floats = True
                return self(batch)
        if not isinstance(outputs, Tensor):
            outputs = as_tensor(outputs) if holds_nodes(outputs) else Tensor(outputs)
        if outputs.shape[:1] != (len(batch),):
            raise ShapeError(
                f"Given {len(batch)} examples, the model must return {len(batch)} rows of outputs, "
                f"but it returned shape {outputs.shape}."
            )
        return outputs

    def predict(self, X: Array) -> Tensor:
        """The outputs with no dropout and no graph. X is cut up only for layers that say that it may be."""
        rows = min(max(_CHUNK // X[0].size, 1), _MOST_ROWS) if self.is_pure else len(X)
        tokens = recording.set(False), editing.set(False), training_mode.set(False)
        try:
            chunks = [self(self.inputs(X[start : start + rows], start)) for start in range(0, len(X), rows)]
            return chunks[0] if len(chunks) == 1 else functions.concatenate(chunks)
        finally:
            for token in tokens:
                token.var.reset(token)


def _given(numbers: Any) -> Any:
    """Data as constants which, if a module keeps them, are not taken for parts of it."""
    if isinstance(numbers, list):
        return list(map(_given, numbers))
    node = Value(numbers) if isinstance(numbers, float) else leaf_of(numbers)
    node._requires_grad, node.is_detached = False, True
    return node


def _are_all_free(values: list[Any], model: Described) -> bool:
    """False if weights are tied or frozen, which the twin would not know."""
    distinct = set(values)
    return len(distinct) == len(values) and distinct == {p for p in model.parameters() if p.requires_grad}
