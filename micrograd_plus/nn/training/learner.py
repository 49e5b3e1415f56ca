"""One step of training: a batch goes in, and the parameters move."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from ...engine import Node
from ...engine.support.convert import Array
from ...errors import ArgumentError, DataTypeError
from ...optim import SGD, Adam, AdamW, ConjugateGradient, Optimizer
from ...optim.vector import Selection, Vector
from .. import losses
from ..arguments import choose
from .runner import Runner
from .task import Task

OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "adam": Adam,
    "adamw": AdamW,
    "sgd": SGD,
    "momentum": partial(SGD, momentum=0.9),
    "gd": SGD,  # on the full batch
    "conjugate_gradient": ConjugateGradient,
    "cg": ConjugateGradient,
}


class Learner:
    """Moves the parameters of a model or, for an MLP, those of its twin, which `finish` then copies back."""

    def __init__(
        self, runner: Runner, task: Task, optimizer: Any, l1: float, l2: float, leaves: set[Node]
    ) -> None:
        """`leaves` are those that the loss depends on."""
        self.runner, self.task = runner, task
        self.penalties = [(penalty, size) for penalty, size in [(losses.l1, l1), (losses.l2, l2)] if size]
        self.weights = list(runner.network.parameters())
        self.vector = Vector(self.weights)
        self.values = Vector(runner.values)
        self.drawing = runner.drawing_layers()
        self.backward: Callable[[Array, Array], float] = self._eager_backward
        self.compiled: Any = None
        self.loss: float | None = None  # of the latest batch, before its step
        self.first_loss: Any = None  # `fit` has run the first batch already, to see what the model is
        # A user's loss may read an MLP's own Values, as a penalty does. Then they must keep up with the twin.
        read_values = [value for value in self.values.values if value in leaves]
        self.copies_at_each_step = bool(read_values)
        self.lent_vector: Vector | None = None

        if isinstance(optimizer, str):
            moved = runner.model.parameters() if read_values else self.weights
            self.optimizer: Any = choose(OPTIMIZERS, optimizer, "optimizer")(moved)
        else:
            self.optimizer = _own_optimizer(optimizer, list(runner.model.parameters()))
            if self.values.size and not read_values:
                self._aim_at_twin()
        # The optimiser may hold parameters from outside the model too, such as a loss's own.
        own = {*self.weights, *self.values.values}
        outside = [each for each in getattr(self.optimizer, "params", ()) if each not in own]
        self.parameters = self.weights + read_values + outside
        self.everything = Vector(self.parameters)
        # An optimiser whose step needs an argument wants a closure, to measure the loss by itself.
        arguments = inspect.signature(self.optimizer.step).parameters.values()
        self.searches = any(a.default is a.empty and a.kind is a.POSITIONAL_OR_KEYWORD for a in arguments)

    def _aim_at_twin(self) -> None:
        optimizer = self.optimizer
        places = {value: place for place, value in enumerate(self.values.values)}
        uses_only_its_vector = getattr(type(optimizer), "step", None) in (
            Optimizer.step,
            ConjugateGradient.step,
        )
        if uses_only_its_vector and all(parameter in places for parameter in optimizer.params):
            self.lent_vector = optimizer.vector
            self.selection = Selection(self.vector, [places[each] for each in optimizer.params])
        else:
            self.copies_at_each_step = True

    def start(self) -> None:
        """Borrow the optimiser. `finish` must follow, even after Ctrl-C."""
        if self.lent_vector is not None:
            self.optimizer.vector = self.selection

    def step(self, batch: Array, targets: Array) -> float:
        """Move the parameters, and return the batch's loss from before the move."""
        self.loss = None
        if self.searches:
            # Each measurement on the line must see the same loss, and so the same dropout masks.
            states = [layer.rng.bit_generator.state for layer in self.drawing]
            self.optimizer.step(lambda: self._measure(batch, targets, states))
        else:
            self._measure(batch, targets, [])
            self.optimizer.step()
        if self.copies_at_each_step:
            self.vector.write(self.values.read())
        assert self.loss is not None
        return self.loss

    def train(self, batches: list[Any], after_step: Callable[[float, Any], None]) -> None:
        """`step` on each batch. `after_step` gets its loss, and what `restore` needs to undo the step."""
        is_plain = self.compiled and not (self.penalties or self.searches or self.copies_at_each_step)
        for at, batch in enumerate(batches):
            if is_plain and self.first_loss is None and len(batches) - at > 2:
                from ...compiler.training import Training, is_direct

                if is_plain := is_direct(self.compiled, self.optimizer):
                    Training(self.compiled, self.optimizer, batches[at:], [], after_step).run()
                    return
            before = self.everything.snapshot()
            after_step(self.step(*batch), before)

    def restore(self, before: Any) -> None:
        if isinstance(before, list):
            self.everything.restore(before)
        else:
            self.optimizer.vector.write(before.copy())

    def _measure(self, batch: Array, targets: Array, states: list[Any]) -> float:
        """The loss with its penalties. Its gradient is left in the parameters."""
        for layer, state in zip(self.drawing, states):
            layer.rng.bit_generator.state = state
        if self.copies_at_each_step and self.searches:
            self.vector.write(self.values.read())
        for parameter in self.parameters + (self.values.values if self.copies_at_each_step else []):
            parameter.grad = 0
        loss = (self.backward if self.first_loss is None else self._eager_backward)(batch, targets)
        if self.loss is None:
            self.loss = loss
        for penalty, size in self.penalties:
            cost = size * penalty(self.weights)
            cost.backward()  # leaves add up, so this joins the gradient that they already hold
            loss += cost.item()
        if self.copies_at_each_step:
            for value, slope in zip(self.values.values, self.vector.gradient().tolist()):
                value.grad += slope
        return loss

    def _eager_backward(self, batch: Array, targets: Array) -> float:
        loss, self.first_loss = self.first_loss, None
        if loss is None:
            loss = self.task.loss(self.runner(batch), targets)
        loss.backward()
        return float(loss.item())

    def compile(self) -> None:
        """Replay each pass as plain NumPy, with the same results. Only for a network of pure layers."""
        from ...compiler import compile  # not at the top, so that importing nn stays quick

        task, network = self.task, self.runner.network
        self.compiled = compile(lambda batch, targets: task.loss(network(batch), targets), self.parameters)
        self.compiled.warns = False  # the user has not asked for it
        self.backward = self.compiled

    def finish(self) -> None:
        """Leave the model with its new weights, and with no gradient that a later pass would add to."""
        if self.values.size:
            self.values.write(self.vector.read())
        if self.lent_vector is not None:
            self.optimizer.vector = self.lent_vector
        for parameter in self.parameters + self.values.values:
            parameter.grad = 0


def _own_optimizer(optimizer: Any, parameters: list[Any]) -> Any:
    """An object with a `step` method, or a class or function that makes one from the parameters."""
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        if not callable(optimizer):
            raise DataTypeError(f"An optimizer is a name, or has a step() method, but got {optimizer!r}.")
        rate = inspect.signature(optimizer).parameters.get("lr")
        return (
            optimizer(parameters, lr=0.01) if rate and rate.default is rate.empty else optimizer(parameters)
        )
    if set(parameters).isdisjoint(getattr(optimizer, "params", parameters)):
        raise ArgumentError(
            "This optimizer holds another model's parameters. Make it from model.parameters()."
        )
    return optimizer
