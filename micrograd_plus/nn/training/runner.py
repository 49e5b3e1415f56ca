"""Runs any model on a batch of examples, whether it is made of Values or of Tensors."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...engine import Tensor, Value, functions, ordered
from ...engine.support.convert import Array, holds_nodes
from ...engine.support.mode import editing, recording, switched
from ...engine.tensor import as_tensor, leaf_of
from ...errors import DomainError, ShapeError
from ...rules.checks import all_finite
from ...rules.products import affine
from ..about import About, Described, about_each
from ..modes import training_mode
from ..randomness import Random
from .data import finite

_CHUNK = 2**21  # numbers to predict from at a time, which bounds the memory needed
_MOST_ROWS = 2048
_MOST_IMAGES = 128  # or sequences; inside a model, each grows to many times its size
_FEW = 2**14
_SAYS_NOTHING = About()


class Runner:
    """A model, ready for batches. An MLP is run through its twin of Dense layers, at matrix speed."""

    def __init__(self, model: Described, learning: bool = False) -> None:
        self.model = model
        self.network: Any
        self.network, self.values = model._twin() or (model, [])
        if learning and self.values and not _are_all_free(self.values, model):
            self.network, self.values = model, []
        self.layers: list[Any] = []
        self.first = _SAYS_NOTHING  # what the first layer says that may change the shape
        self.is_pure, self.takes_one_example, dtype = True, False, None
        for layer, said in reversed(about_each(self.network)):
            self.layers.insert(0, layer)
            self.first = self.first if said.keeps_shape else said
            self.is_pure = self.is_pure and said.is_pure
            dtype = getattr(layer, "dtype", dtype)
        self.dtype = np.dtype(float) if dtype is None else dtype
        if not self.is_pure:
            self._look_inside()
        self.takes_floats = self.takes_one_example or self.first.units > 0

    def _look_inside(self) -> None:
        """A user's model takes what its parts take."""
        modules = self.network.modules()
        kinds = [each.dtype for each in modules if not each._is_users and hasattr(each, "dtype")]
        parameters = [] if kinds else list(self.network.parameters())
        kinds += [each.dtype for each in parameters if isinstance(each, Tensor)]
        self.dtype = np.dtype(kinds[0] if kinds else float)
        has_neurons = any(each._about().takes_one_example for each in modules)
        self.takes_one_example = has_neurons or bool(parameters and not kinds)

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
            outputs = self.network(_given(batch if batch.dtype.kind == "f" else batch.astype(self.dtype)))
        else:
            try:
                outputs = self.network(batch.copy())
            except AttributeError as error:  # as from x.sin(): the model has said that it needs a Tensor
                if not (isinstance(error.obj, np.ndarray) and hasattr(Tensor, error.name or "")):
                    raise
                self.takes_floats = True
                return self(batch)
        if isinstance(outputs, tuple) and holds_nodes(outputs):
            raise ShapeError(
                f"The model returns a tuple of {len(outputs)} outputs, but fit and predict need one, with a "
                "row for each example. Join them with mp.concatenate(outputs, axis=1)."
            )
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
        most = _MOST_ROWS if self.first.units and X.ndim == 2 else _MOST_IMAGES
        rows = min(_CHUNK * len(X) // X.size + 1, most) if self.is_pure else len(X)
        tokens = recording.set(False), editing.set(False), training_mode.set(False)
        try:
            if len(X) <= rows:
                return self._predict(X, 0)
            starts = range(0, len(X), rows)
            return functions.concatenate([self._predict(X[at : at + rows], at) for at in starts])  # type: ignore[no-any-return]
        finally:
            for token in tokens:
                token.var.reset(token)

    def _predict(self, rows: Array, first_row: int) -> Tensor:
        if not (self.is_pure and self.first.units and rows.size > _FEW and rows.dtype == self.dtype):
            return self(self.inputs(rows, first_row))
        with switched(recording, True), suppress(DomainError):
            outputs = self(rows)
            # A NaN or an infinity in X shows in the first sums, which are far fewer to look through.
            first = next((node for node in ordered(outputs) if node.operation), outputs)
            if first.operation is affine and all_finite(first.result):
                return outputs.detach()  # type: ignore[no-any-return]
        return self(self.inputs(rows, first_row))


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
