"""Layers for sequences, which have the shape (batch, time, width). Embedding makes those from tokens."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ...engine.functions import affine, softmax, stack, tanh
from ...engine.layer_functions import check_sequences, lstm
from ...engine.support.convert import Array, as_array, as_flag, holds_nodes, whole_number
from ...engine.tensor import as_tensor
from ...errors import ShapeError
from ...rules import losses
from ..about import About
from ..activations import LINEAR
from .dense import Dense
from .lazy import LazyLayer


class Embedding(LazyLayer):
    """A table with a learned row of `width` numbers for each token. Tokens run from 0 to count − 1."""

    weight: Any  # a Tensor of shape (count, width)

    _WEIGHTS = ("weight",)
    _NOT_STATE = ("input_dim",)
    _TAKES_ROWS = False

    def __init__(self, count: int, width: int, dtype: Any = np.float32) -> None:
        self.count = whole_number(count, "An Embedding's count")
        self.width = whole_number(width, "An Embedding's width")
        super().__init__(self.count, dtype)

    def forward(self, tokens: Any) -> Any:
        return self.weight[self._places(tokens)]

    def _places(self, tokens: Any) -> Any:
        """Checked, since as an index −1 would silently mean the last row."""
        if holds_nodes(tokens):
            tokens = as_tensor(tokens)
        elif type(tokens) is not np.ndarray or tokens.dtype.kind != "i":
            tokens = as_array(tokens, "Tokens")
        return losses.tokens(tokens, self.count)

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        return self.count, self.width

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        return self.rng.normal(size=shape)

    def _about(self) -> About:
        return About(is_pure=True, outputs=self.width)


class _OnSequences(LazyLayer):
    def _sequences(self, x: Any) -> Any:
        x = self._converted(x)
        check_sequences(type(self).__name__, x.shape)
        return self._take(x)


class Attention(_OnSequences):
    """Self-attention: each moment asks a question, and takes a mix of the moments whose keys answer it.

    Each of the `heads` does so with its own part of the width. If `causal`, no moment sees a later one.
    """

    in_proj_weight: Any  # a Tensor of shape (3 · width, width), which makes the queries, keys and values
    in_proj_bias: Any

    _WEIGHTS = ("in_proj_weight", "in_proj_bias")

    def __init__(
        self, heads: int, causal: bool = False, input_dim: int | None = None, dtype: Any = np.float32
    ) -> None:
        super().__init__(input_dim, dtype)
        self.heads = whole_number(heads, "Attention's heads")
        self.causal = as_flag(causal, "Attention's causal")
        self.out_proj = Dense(1, dtype=dtype)  # its size follows the input's
        if self.input_dim:
            self._set_inputs(self.input_dim)

    def forward(self, x: Any) -> Any:
        x = self._sequences(x)
        batch, time, width = x.shape
        all_three = affine(x, self.in_proj_weight, self.in_proj_bias)
        by_head = all_three.reshape(batch, time, 3, self.heads, width // self.heads).transpose(2, 0, 3, 1, 4)
        queries, keys, values = by_head  # each is (batch, heads, time, width / heads)
        scores = queries @ keys.mT / math.sqrt(width // self.heads)
        if self.causal:
            scores = scores + _future(time, scores.dtype)
        mixed = (softmax(scores) @ values).swapaxes(1, 2).reshape(batch, time, width)
        return affine(mixed, self.out_proj.weight, self.out_proj.bias)

    def parameters(self) -> list[Any]:
        return list(dict.fromkeys([*super().parameters(), *self.out_proj.parameters()]))

    def _set_inputs(self, count: int) -> None:
        if count % self.heads:
            raise ShapeError(f"Attention's {self.heads} heads cannot share a width of {count} equally.")
        self.input_dim = self.out_proj.input_dim = self.out_proj.units = count

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        return (3 * inputs, inputs) if name == "in_proj_weight" else (3 * inputs,)

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        return self._draw_for_neurons(shape, LINEAR) if name == "in_proj_weight" else np.zeros(shape)

    def _slots(self) -> dict[str, Any]:
        return super()._slots() | {f"out_proj.{name}": x for name, x in self.out_proj._slots().items()}

    def _about(self) -> About:
        return About(is_pure=True, keeps_shape=True)


@lru_cache(4)
def _future(time: int, dtype: Any) -> Array:
    """−inf wherever a moment would look at a later one, which softmax turns into a share of 0."""
    return np.triu(np.full((time, time), -np.inf, dtype), 1)


class _Recurrent(_OnSequences):
    """The names are PyTorch's: "ih" is from the input to the hidden state, and "l0" is the first layer."""

    weight_ih_l0: Any
    weight_hh_l0: Any
    bias_ih_l0: Any
    bias_hh_l0: Any

    _WEIGHTS = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
    _SUMS = 1  # for each unit

    def __init__(
        self, units: int, last: bool = False, input_dim: int | None = None, dtype: Any = np.float32
    ) -> None:
        super().__init__(input_dim, dtype)
        self.units = whole_number(units, f"An {type(self).__name__}'s units")
        self.last = as_flag(last, f"An {type(self).__name__}'s last")

    def forward(self, x: Any, state: Any = None) -> Any:
        """The hidden state at each moment or, with `last`, at the last one."""
        hidden, _ = self.run(x, state)
        return hidden[:, -1] if self.last else hidden

    def run(self, x: Any, state: Any = None) -> tuple[Any, Any]:
        """The hidden state at each moment, and the state to pass to the next call to go on from there."""
        raise NotImplementedError

    def _shape(self, name: str, inputs: int) -> tuple[int, ...]:
        columns = {"weight_ih_l0": (inputs,), "weight_hh_l0": (self.units,)}
        return (self._SUMS * self.units, *columns.get(name, ()))

    def _draw(self, name: str, shape: tuple[int, ...]) -> Array:
        return self.rng.uniform(-1, 1, shape) / math.sqrt(self.units)

    def _about(self) -> About:
        return About(is_pure=True, outputs=self.units)


class RNN(_Recurrent):
    """One tanh layer, used again at each moment on the input and on its own last output."""

    def run(self, x: Any, state: Any = None) -> tuple[Any, Any]:
        from_inputs = affine(self._sequences(x), self.weight_ih_l0, self.bias_ih_l0)
        h = np.zeros((len(from_inputs), self.units), self.dtype) if state is None else state
        hidden = []
        for t in range(from_inputs.shape[1]):
            h = tanh(from_inputs[:, t] + affine(h, self.weight_hh_l0, self.bias_hh_l0))
            hidden.append(h)
        return stack(hidden, axis=1), h


class LSTM(_Recurrent):
    """An RNN with a memory cell, and gates that learn what to write to it, keep in it and show of it.

    Its state is the pair (h, c). `mp.lstm` gives the equations.
    """

    _SUMS = 4

    def run(self, x: Any, state: Any = None) -> tuple[Any, Any]:
        x = self._sequences(x)
        return lstm(x, self.weight_ih_l0, self.weight_hh_l0, self.bias_ih_l0 + self.bias_hh_l0, state)
