"""Dropout keeps a network from leaning on any one neuron."""

from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value
from ...engine.support.convert import Array, as_array, as_number, holds_nodes
from ...engine.support.host import host_call
from ...errors import ArgumentError
from ..about import About
from ..modes import is_training
from ..randomness import Random
from .built_in import BuiltIn


class Dropout(BuiltIn, Random):
    """In training, silences a share `rate` of its inputs at random, and scales the rest up to make up."""

    draws_in_training = True

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = as_number(rate, "Dropout's rate")
        if not 0 <= self.rate < 1:
            raise ArgumentError(f"Dropout's rate must be at least 0 and below 1, but got {rate!r}.")

    def mask(self, shape: tuple[int, ...], dtype: Any) -> Array:
        kept = self.rng.random(shape, np.float32) >= self.rate
        return np.multiply(kept, 1 / (1 - self.rate), dtype=dtype)

    def forward(self, x: Any) -> Any:
        if not self.rate or not is_training():
            return x
        if isinstance(x, Value):
            return x * host_call(lambda: self.mask((1,), float).item(), changes=[self.rng])
        if not isinstance(x, Node) and holds_nodes(x):
            return [self.forward(entry) for entry in x]
        x = x if isinstance(x, Tensor) else as_array(x, "Dropout's input")
        return x * host_call(self.mask, x.shape, x.dtype, changes=[self.rng])

    def _about(self) -> About:
        return About(is_pure=True, keeps_shape=True)
