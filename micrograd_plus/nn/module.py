"""Module: anything with parameters and a forward pass, from one neuron to a whole network."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from functools import cache
from types import FunctionType
from typing import Any

from ..engine import Node, Tensor
from ..engine.node import next_serial
from ..engine.support.convert import Array, as_flag
from ..engine.support.mode import editing, recording
from ..engine.tensor import habits
from ..errors import UnsupportedError
from ..files import StrPath
from ..watching.calls import Description, note_call
from .about import Described, NotBuiltError, is_users
from .architecture import KINDS
from .holding import adopt_updates, declaring_parameters, note_assignment, refuse_replaced, running
from .parts import LOGS, Filter, Logs, is_own_leaf, is_weight, parts
from .serialization import files
from .summary import Summary, summarize
from .training import predict
from .training.data import arguments_in_order, matching_columns
from .training.fit import Settings, fit
from .training.history import Callback, History

_being_asked: ContextVar[frozenset[int]] = ContextVar("being_asked", default=frozenset())


class Module(Described):
    """Subclass this, keep Values, Tensors or other modules in attributes, and write `forward`.

    >>> import numpy as np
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

    _is_frozen = False

    def forward(self, *inputs: Any, **options: Any) -> Any:
        raise UnsupportedError(f"{type(self).__name__} cannot be called: give it a forward(self, x) method.")

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        """Run `forward`, and note the call so that a picture can fold it into one box."""
        since = next_serial()
        if self.fitted_task is not None:
            inputs, options = arguments_in_order(self.fitted_task.columns, inputs, options)
        outputs = self._run_users(inputs, options) if self._is_users else self.forward(*inputs, **options)
        if recording.get():
            is_one = type(outputs) is Tensor or not isinstance(outputs, (list, tuple))
            note_call(self._describe(), since, (outputs,) if is_one else outputs, inputs)
        return outputs

    def _run_users(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        # A no_grad() round the call must not turn a `+=` in `forward` into an edit.
        was_running, was_editing = running.set((*inputs, *options.values())), editing.set(False)
        try:
            return self.forward(*inputs, **options)
        finally:
            running.reset(was_running)
            editing.reset(was_editing)

    def parameters(self) -> list[Any]:
        """The numbers that training adjusts, each once: every leaf that an attribute leads to."""
        found: list[Any] = []
        results = []
        held, has_adopted = self._parts(_is_searched), False
        for part in held[1:]:
            if isinstance(part, Node):
                if part.is_update and part.is_detached and not has_adopted:
                    adopt_updates(each for each in held if isinstance(each, Module))
                    has_adopted = True
                if part.operation is not None:
                    results.append(part)
                elif is_weight(part):
                    part.is_parameter = True
                    found.append(part)
            elif not _is_searched(part):
                found += _listed_by(part, self)
        refuse_replaced(results, found)
        return list(dict.fromkeys(found))

    def modules(self) -> list[Any]:
        """This module and all those inside it, each once."""
        return [part for part in self._parts() if isinstance(part, Module)]

    def zero_grad(self) -> None:
        for parameter in self._parameters_so_far():
            parameter.grad = 0

    @property
    def trainable(self) -> bool:
        """Set this to False to freeze all the parameters, as `requires_grad = False` does for one."""
        parameters = self._parameters_so_far()
        return any(each.requires_grad for each in parameters) if parameters else not self._is_frozen

    @trainable.setter
    def trainable(self, is_wanted: bool) -> None:
        is_wanted = as_flag(is_wanted, "trainable")
        for module in Module.modules(self):  # a user's module may keep a list by that name
            module._is_frozen = not is_wanted  # for the weights that it has yet to make
        for parameter in self._parameters_so_far():
            parameter.is_parameter, parameter.requires_grad = True, is_wanted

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
        callback: Callback | None = None,
        record: bool = False,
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
        callback: is called with the History after each epoch. If it returns True, training stops.
        record: keep snapshots, so that `history.save("run.html")` can show the run.
        """
        settings = Settings(
            loss, optimizer, lr, epochs, batch_size, validation, patience, l1, l2, seed, progress,
            callback, record,
        )  # fmt: skip
        return fit(self, X, y, settings)

    def predict(self, X: Any) -> Array:
        """The outputs for each row of X, as a plain array."""
        return predict.predict(self, X)

    def classify(self, X: Any, threshold: float | None = None, labels: Sequence[Any] | None = None) -> Array:
        """The label for each row of X. One output is cut at `threshold`, into the two `labels`."""
        return predict.classify(self, X, threshold, labels)

    def evaluate(self, X: Any, y: Any, loss: Any = None) -> dict[str, float]:
        """The "loss" (by default the one that `fit` used) and, for classes, the "accuracy"."""
        return predict.evaluate(self, X, y, loss)

    def summary(self) -> Summary:
        """A table to print, of the neurons, weights and biases in each layer."""
        return summarize(self)

    def save(self, path: StrPath) -> None:
        """Write a safetensors file that `nn.load` reads back."""
        files.save(self, path)

    def __setattr__(self, name: str, content: Any) -> None:
        if name == "requires_grad" and not content:
            raise UnsupportedError(
                "requires_grad is for one leaf. To freeze a module, set trainable = False."
            )
        if name == "training" and not self._is_users:  # a user's module may read its own flag
            habits.refuse("Module", "eval", f"{type(self).__name__}.training")
        if name == "trainable" and type(getattr(type(self), name)) is bool:  # a default hides the property
            vars(Module)[name].fset(self, content)
        note_assignment(self, name, content)
        super().__setattr__(name, content)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._is_users = is_users(cls)
        if type(is_wanted := vars(cls).get("trainable")) is bool:
            cls._is_frozen = not is_wanted
        if not cls._is_users:
            KINDS[cls.__name__] = cls
        for name in "__init__", "__post_init__":
            if name in vars(cls) and cls._is_users:
                setattr(cls, name, declaring_parameters(vars(cls)[name]))
        for name in "forward", "__call__":  # either may run without Module.__call__
            if type(vars(cls).get(name)) is FunctionType and cls._is_users:
                setattr(cls, name, matching_columns(vars(cls)[name]))

    def _describe(self) -> Description:
        """How a picture shows one call when it folds it into a box."""
        held = (
            x for part in vars(self).values() for x in (part[:8] if type(part) in (list, tuple) else [part])
        )
        return Description(
            "model" if any(isinstance(x, Module) for x in held) else "layer", type(self).__name__
        )

    def _parts(self, into: Filter | None = None) -> list[Any]:
        logs = Logs(vars(self).get(LOGS))
        found = parts(self, into, logs.contents)
        if logs.known or LOGS in vars(self):
            vars(self)[LOGS] = logs
        return found

    def _parameters_so_far(self) -> list[Any]:
        try:
            return list(self.parameters())
        except NotBuiltError:  # a layer that has not been called yet has none
            return [part for part in self._parts() if is_own_leaf(part) and part.is_parameter]


def _is_searched(holder: Any) -> bool:
    """False for a layer that lists its own parameters."""
    return _lacks_own_list(holder.__class__)


@cache
def _lacks_own_list(kind: Any) -> bool:
    method = getattr(kind, "parameters", None)
    return method is Module.parameters or not callable(method)


def _listed_by(layer: Any, holder: Module) -> Iterable[Any]:
    """Nothing if this layer is being asked already, as when two modules hold each other."""
    if isinstance(layer, Module) and not layer._is_users:
        return layer.parameters()
    asked = _being_asked.get()
    if id(layer) in asked:
        return []
    token = _being_asked.set(asked | {id(holder), id(layer)})
    try:
        return list(layer.parameters())
    finally:
        _being_asked.reset(token)
