"""Module: anything with parameters and a forward pass, from one neuron to a whole network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..engine import Node, Tensor
from ..engine.mode import recording
from ..engine.node import next_serial
from ..errors import MicrogradError, UnsupportedError
from ..watching.calls import Description, Level, note_call
from .leaves import leaving_leaves, watched_forward
from .parts import has_parameters, is_own_leaf, is_users, parts

if TYPE_CHECKING:
    from ..engine.convert import Array
    from .files import FilePath
    from .history import History
    from .summary import Summary
    from .task import Task

_ARRAYS = (Tensor, np.ndarray)


class NotBuiltError(MicrogradError, AttributeError, ValueError):
    """A layer's weights were asked for before it knew how many inputs it has."""


class Module:
    """Subclass this, keep Values, Tensors or other modules in attributes, and write `forward`.

    >>> from micrograd_plus import Tensor
    >>> class Scale(Module):
    ...     def __init__(self, width):
    ...         self.factor = Tensor(np.ones(width))
    ...
    ...     def forward(self, x):
    ...         return x * self.factor
    >>> Scale(2).parameters()
    [Tensor([1., 1.])]
    """

    fitted_task: Task | None = None
    _is_users = False

    def forward(self, *inputs: Any, **options: Any) -> Any:
        raise UnsupportedError(f"{type(self).__name__} cannot be called: give it a forward(self, x) method.")

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        """Run `forward`, and note the call so that a picture can fold the call into one box."""
        since = next_serial()
        outputs = (
            watched_forward(self, inputs, options) if self._is_users else self.forward(*inputs, **options)
        )
        if recording.get():
            if type(outputs) is Tensor and len(inputs) == 1 and type(inputs[0]) in _ARRAYS:  # the usual case
                note_call(self._describe(inputs), since, (outputs,), inputs)
            else:
                note_call(self._describe(_flat(*inputs)), since, _flat(outputs), inputs)
        return outputs

    def parameters(self) -> list[Any]:
        """The numbers that training adjusts, each once: every leaf kept in an attribute, however deep."""
        found: list[Any] = []
        for part in parts(self, into=lambda holder: not _lists_its_own(holder)):
            if is_own_leaf(part):
                part.is_parameter = True
                found.append(part)
            elif part is not self and _lists_its_own(part):
                found += part.parameters()
        return list(dict.fromkeys(found))

    def modules(self) -> list[Module]:
        """This module and all those inside it, each once."""
        return [part for part in parts(self) if isinstance(part, Module)]

    def zero_grad(self) -> None:
        try:
            parameters = self.parameters()
        except NotBuiltError:  # a layer that has not been called yet has no gradient to reset
            parameters = [part for part in parts(self) if isinstance(part, Node)]
        for parameter in parameters:
            parameter.grad = 0

    # What follows is done in files that build on this one, so they are imported when needed.

    def fit(
        self,
        X: Any,
        y: Any,
        loss: Any = None,
        optimizer: Any = "adam",
        lr: Any = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        validation: Any = None,
        patience: int | None = None,
        l1: float = 0,
        l2: float = 0,
        seed: int | None = None,
        progress: bool | None = None,
    ) -> History:
        """Train by gradient descent on shuffled batches of the rows of X, towards the targets y.

        loss: a name or a function of (outputs, targets). By default, one that suits the model and y.
        optimizer: "adam", "adamw", "sgd", "momentum", "gd", "conjugate_gradient", or one of your own.
        lr: a number, or a schedule such as `optim.cosine_decay(0.01)`.
        validation: a fraction of the data to hold out, or a pair (X, y).
        patience: stop after this many epochs with no better validation loss, and restore the best weights.
        l1, l2: add this much of the parameters' summed sizes, or summed squares, to the loss.
        seed: fixes the shuffling, the dropout, the validation split, and any weights not yet drawn.
        progress: whether to show a bar. By default it shows on a terminal.
        """
        from .training import Settings, fit

        settings = Settings(
            loss, optimizer, lr, epochs, batch_size, validation, patience, l1, l2, seed, progress
        )
        return fit(self, X, y, settings)

    def predict(self, X: Any) -> Array:
        """The outputs for each row of X, as a plain array."""
        from .prediction import predict

        return predict(self, X)

    def classify(self, X: Any) -> Array:
        """The label for each row of X."""
        from .prediction import classify

        return classify(self, X)

    def evaluate(self, X: Any, y: Any, loss: Any = None) -> dict[str, float]:
        """The "loss" (by default the one that `fit` used) and, for classes, the "accuracy"."""
        from .prediction import evaluate

        return evaluate(self, X, y, loss)

    def summary(self) -> Summary:
        """A table to print, of the neurons, weights and biases in each layer."""
        from .summary import summarize

        return summarize(self)

    def save(self, path: FilePath) -> None:
        """Write a safetensors file that `nn.load` reads back."""
        from .files import save

        save(self, path)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._is_users = is_users(cls)
        for name in "__init__", "__post_init__":
            if name in vars(cls) and cls._is_users:
                setattr(cls, name, leaving_leaves(vars(cls)[name]))

    def _describe(self, inputs: tuple[Any, ...]) -> Description:
        """How a picture shows one call when it folds it into a box."""
        held = _flat(*vars(self).values())
        given = set(map(id, inputs))
        for part in held:
            if is_own_leaf(part) and id(part) not in given:
                part.is_parameter = True  # so that a picture knows, even if nobody asked for parameters()
        level: Level = "model" if any(isinstance(part, Module) for part in held) else "layer"
        return Description(level, type(self).__name__)


def behaves_as(module: Any, kind: type[Module]) -> bool:
    """Whether this is a `kind`, or a subclass that computes just the same."""
    own = type(module)
    return issubclass(own, kind) and own.forward is kind.forward and own.__call__ is kind.__call__


def _lists_its_own(part: Any) -> bool:
    return has_parameters(part) and type(part).parameters is not Module.parameters


def _flat(*things: Any) -> tuple[Any, ...]:
    flat: list[Any] = []
    for thing in things:
        flat += thing if isinstance(thing, (list, tuple)) else [thing]
    return tuple(flat)
