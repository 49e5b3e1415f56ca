"""What layers with weights share: they draw them when they are first needed.

So a layer can learn its number of inputs from the data or the layer before it, and its seed from its model.
"""

import math
from typing import Any

import numpy as np

from ...engine import Tensor
from ...engine.support.convert import Array, as_array, holds_nodes, whole_number
from ...engine.support.copies import noted
from ...engine.support.host import stands_for_plain_data
from ...engine.tensor import as_tensor, leaf_of
from ...errors import DataTypeError, ShapeError
from ..about import NotBuiltError
from ..activations import LINEAR, Activation
from ..holding import sole_source
from ..randomness import Random
from ..training.data import matching_columns
from .built_in import BuiltIn


class _Undrawn:
    """Stands on the class for a weight, until the layer has its own by that name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, layer: Any, kind: type) -> Any:
        if layer is None:
            return self
        layer.build()
        return vars(layer)[self.name]


class LazyLayer(BuiltIn, Random):
    """A subclass names its weights in `_WEIGHTS`, and writes `_shape` and `_draw`."""

    _WEIGHTS: tuple[str, ...] = ()
    _STATISTICS: tuple[str, ...] = ()  # those of the weights that are measured, and not trained
    _TAKES_ROWS = True  # so `input_dim` is the length of its input's last axis
    _INPUT_AXIS = 1  # of the first weight: the one that is as long as an input

    def __init__(self, input_dim: int | None, dtype: Any) -> None:
        super().__init__()
        self.input_dim = None if input_dim is None else whole_number(input_dim, "input_dim")
        self.dtype = np.dtype(dtype)
        if self.dtype.kind != "f":
            raise DataTypeError(f"A layer holds floats, such as float32 or float64, not {self.dtype}.")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in vars(cls).get("_WEIGHTS", ()):
            setattr(cls, name, _Undrawn(name))

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        raise NotImplementedError

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        raise NotImplementedError

    def _draw_for_neurons(self, shape: tuple[int, ...], activation: Activation) -> Array:
        """Weights of a size that keeps the signal from growing or fading from layer to layer."""
        # ReLU silences half of its sums, so it needs more variance (He) than the others do (Glorot).
        halves = activation.name in ("relu", "leaky_relu", "softplus", "gelu")
        limit = math.sqrt(6 / ((shape[1] if halves else shape[0] + shape[1]) * math.prod(shape[2:])))
        return self.rng.uniform(-limit, limit, shape)

    def build(self) -> None:
        for name in self._WEIGHTS:
            if name not in vars(self):
                if self.input_dim is None:
                    raise NotBuiltError(
                        f"{self!r} has no weights yet, since it does not know how many inputs it has. "
                        "Call the model on some data first. If the model never calls this layer, give it "
                        "input_dim=..., or remove it."
                    )
                setattr(self, name, self._draw(name, self._shape(name, self.input_dim)))

    def parameters(self) -> list[Any]:
        weights = [
            getattr(self, name) for name in self._WEIGHTS if name not in self._STATISTICS
        ]  # draws them
        # A user's own activation may learn too.
        is_plain = not self._is_users and getattr(self, "activation", LINEAR).is_built_in
        return weights if is_plain else super().parameters()

    def _slots(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._WEIGHTS}

    def _expect(self, shapes: dict[str, tuple[int, ...]]) -> None:
        shape = shapes.get(self._WEIGHTS[0], ())
        if self.input_dim is None and len(shape) > self._INPUT_AXIS:
            self._set_inputs(shape[self._INPUT_AXIS])

    def _take(self, x: Any, axis: int = -1) -> Any:
        """An input as a Tensor or an array of floats. The first tells the layer its size along `axis`."""
        if type(x) is Tensor:
            shape = x._data.shape
        else:
            x = x if type(x) is np.ndarray and x.dtype.kind == "f" else self._converted(x)
            shape = x.shape
        if not shape or len(shape) == axis or shape[axis] != self.input_dim:
            self._check_axes(shape)
            if self.input_dim is not None or not shape:
                raise ShapeError(self._misfit(shape, axis))
            self._set_inputs(whole_number(shape[axis], "The number of inputs"))
        return x

    @matching_columns
    def _converted(self, x: Any) -> Any:
        if not isinstance(x, Tensor) and not holds_nodes(x):
            return noted(as_array(x, f"The input of a {type(self).__name__} layer").astype(self.dtype), x)
        tensor = x if isinstance(x, Tensor) else as_tensor(x)
        is_other_data = stands_for_plain_data(x) and tensor.dtype != self.dtype
        return tensor.astype(self.dtype) if is_other_data else tensor

    def _check_axes(self, shape: tuple[int, ...]) -> None:
        """Refuse an input of the wrong kind, before its size is taken for the layer's."""

    def _set_inputs(self, count: int) -> None:
        self.input_dim = count

    def _misfit(self, shape: tuple[int, ...], axis: int) -> str:
        what = "numbers along the last axis" if axis == -1 else "channels along the second axis"
        return f"{self!r} needs {self.input_dim or 'some'} {what}, but got shape {shape}."

    def __setattr__(self, name: str, content: Any) -> None:
        """`layer.weight = numbers` sets that parameter's data, and `= tensor` puts a Tensor in its place."""
        super().__setattr__(name, self._as_weight(name, content) if name in self._WEIGHTS else content)

    def _as_weight(self, name: str, content: Any) -> Any:
        held = vars(self).get(name)
        if isinstance(content, Tensor) and held is not None and content is not held:
            is_update = (content.is_update and content.is_detached) or sole_source(content) is held
            content = content.current() if is_update else content  # as in `weight = 0.1 * weight`
        is_numbers = not isinstance(content, Tensor)
        if is_numbers:
            content = as_array(content, f"A layer's {name}").astype(self.dtype)
        is_first = name == self._WEIGHTS[0] and content.ndim > self._INPUT_AXIS
        inputs = self.input_dim or (content.shape[self._INPUT_AXIS] if is_first else None)
        if content.shape != (shape := self._shape(name, inputs or content.size)):
            raise ShapeError(f"The {name} of {self!r} must have shape {shape}, but got {content.shape}.")
        if inputs:
            self._set_inputs(inputs)

        if is_numbers and held is not None and held.operation is None:  # an optimiser may hold this Tensor
            held.data, held.grad = content, 0
            return held
        if name in self._STATISTICS:
            content = leaf_of(content if is_numbers else content.current())
            content.requires_grad = False
            return content
        if is_numbers:
            content = leaf_of(content)
            content.requires_grad = not self._is_frozen
        if content.operation is None and content is not held:
            content.declare_parameter()
        return content
