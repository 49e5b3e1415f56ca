"""`fit`: the one training loop, for scalar and matrix models alike."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil, inf
from numbers import Real
from typing import Any

import numpy as np

from ...datasets import split
from ...engine.node import next_serial
from ...engine.support.convert import Array, as_flag, whole_number
from ...errors import ArgumentError, DomainError, GradientError, TooLargeError
from ...optim import Adam, DivergenceError, cosine_decay
from ...optim.optimizer import setting
from ...optim.schedules import Schedule
from ...optim.vector import Selection, Vector
from ...rules.checks import QUIET
from ..about import Described, NotBuiltError, known_columns
from ..architecture import describe
from ..modes import training
from ..randomness import Random, seed_layers
from ..state import state_restorer
from . import checks
from .data import as_pairs, columns_after
from .history import Callback, History, asks_to_stop, attach, checked_callback, progress_bar
from .learner import Learner
from .predict import measure
from .runner import Runner
from .snapshots import Batch, Recorder, Snapshot, parameters_of
from .task import Task, task_to_fit

Data = tuple[Array, Array]

_WORTH_COMPILING = 200  # steps
_STRETCH_BYTES = 2**22
_HOPELESS_GROWTH = 1e12  # a loss this many times the first will not come back, even if it is still finite


@dataclass
class Settings:
    """The arguments of `Module.fit`, which describes them."""

    loss: Any
    optimizer: Any
    lr: Any
    epochs: int | None
    batch_size: int | None
    validation: Any
    patience: int | None
    l1: float
    l2: float
    seed: int | None
    progress: bool | None
    callback: Callback | None
    record: bool

    def __post_init__(self) -> None:
        self.callback, self.record = checked_callback(self.callback), as_flag(self.record, "record")
        for name, least in ("epochs", 1), ("batch_size", 1), ("patience", 1), ("seed", 0):
            if getattr(self, name) is not None:
                setattr(self, name, whole_number(getattr(self, name), name, least))
        self.l1, self.l2 = setting(self.l1 or 0, "l1"), setting(self.l2 or 0, "l2")
        if self.lr is not None and not callable(self.lr):
            self.lr = setting(self.lr, "The learning rate")
        if isinstance(self.validation, Real) and self.validation == 0:
            self.validation = None
        if self.patience and self.validation is None:
            raise ArgumentError(
                "patience watches the loss on held-out data, so also pass, say, validation=0.2."
            )


@training()
def fit(model: Described, X: Any, y: Any, settings: Settings) -> History:
    earlier = model.fitted_task or Task("numbers")
    known = known_columns(model)
    columns, target_columns = columns_after(known, X), columns_after(earlier.target_columns, y)
    X, all_y = as_pairs(X, y, known, target_columns)
    if settings.seed is not None:
        seed_layers(model.modules(), [settings.seed])
    runner = Runner(model, learning=True)
    checks.refuse_unflattened(runner, X, all_y)
    (X, y), held_out = _hold_out(runner.inputs(X), all_y, settings, columns, target_columns)
    if runner.is_pure:
        runner.predict(X[:1])  # which draws any weights that are still missing
    batches = Batches(len(X), settings, _generator(runner, settings.seed))

    # The first batch shows what kind of model this is. It is the first step's too, so no pass is extra.
    first_draws = _draws(runner.drawing_layers()) if settings.record else []
    since, rows = next_serial(), batches.order[: batches.size]
    outputs = runner(X.take(rows, 0))
    checks.refuse_strays(runner, outputs, since, getattr(settings.optimizer, "params", ()))
    checks.refuse_untrainable(runner, outputs)
    checks.refuse_unpaired(runner, outputs, all_y, settings.loss)
    task = task_to_fit(model.fitted_task, outputs, all_y, settings.loss)
    task = replace(task, input_size=X[0].size, columns=columns, target_columns=target_columns)
    targets = task.targets(y, outputs)
    task, loss = task.tried_on(outputs, targets.take(rows, 0))
    leaves = checks.leaves_of_loss(loss, runner.network.parameters())
    if held_out and (runner.is_pure or held_out[0].shape[1:] == X.shape[1:]):  # refuse bad data now
        task.targets(
            held_out[1], runner.predict(runner.inputs(held_out[0])[:8]) if runner.is_pure else outputs
        )

    learner = Learner(runner, task, settings.optimizer, settings.l1, settings.l2, leaves)
    if learner.searches:
        batches.size = min(settings.batch_size or len(X), len(X))
    else:
        learner.first_loss = loss
    del outputs, loss
    try:
        learner.start()
        run = Run(learner, settings, batches, (X, targets), held_out)
        if settings.record:
            run.start_recording(Recorder(model, (X, y), held_out), first_draws)
        vars(model)["fitted_task"] = task  # the model may be a frozen dataclass
        with progress_bar(run.history, run.epochs, settings.progress) as show:
            run.train(show)
    finally:
        learner.finish()
    return run.history


def _draws(layers: list[Any]) -> list[Any]:
    return [layer.rng.bit_generator.state for layer in layers]


def _hold_out(X: Array, y: Array, settings: Settings, *columns: Any) -> tuple[Data, Data | None]:
    validation = settings.validation
    if validation is None:
        return (X, y), None
    if isinstance(validation, Real):
        # With no seed the split is still fixed, so that a second fit does not train on what was held out.
        return split(X, y, float(validation), settings.seed or 0)
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise ArgumentError("validation is a fraction of the data, such as 0.2, or a pair (X, y).")
    return (X, y), as_pairs(validation[0], validation[1], *columns)


def _generator(runner: Runner, seed: int | None) -> np.random.Generator:
    """With no seed, the randomness follows from the weights: the same start gives the same run."""
    if seed is None:
        try:
            seed = zlib.crc32(Vector(runner.network.parameters()).read().tobytes())
        except (NotBuiltError, ValueError):  # the weights will follow from the layers' own generators
            layers = [each for each in runner.network.modules() if isinstance(each, Random)]
            seed = zlib.crc32(repr([layer.rng.bit_generator.state for layer in layers]).encode())
    rng, drawing = np.random.default_rng(seed), runner.drawing_layers()
    for layer, own in zip(drawing, rng.spawn(len(drawing))):
        layer.rng = own
    return rng


class Batches:
    """Which rows go into each step."""

    def __init__(self, count: int, settings: Settings, rng: np.random.Generator) -> None:
        usual = count if str(settings.optimizer).lower() == "gd" else 32 if count < 10_000 else 100
        self.count, self.size, self.rng = count, min(settings.batch_size or usual, count), rng
        self.order = rng.permutation(count) if self.size < count else np.arange(count)

    def epoch(self) -> list[Array]:
        order = self.order if self.size < self.count else np.arange(self.count)
        self.order = self.rng.permutation(self.count) if self.size < self.count else order
        return [order[start : start + self.size] for start in range(0, self.count, self.size)]


class Run:
    """One call of `fit`, from its first step to its last."""

    def __init__(
        self, learner: Learner, settings: Settings, batches: Batches, data: Data, held_out: Data | None
    ) -> None:
        self.learner, self.batches, self.held_out, self.patience = (
            learner,
            batches,
            held_out,
            settings.patience,
        )
        self.data = tuple(map(np.ascontiguousarray, data))  # or taking each batch would copy all the rows
        self.history, self.callback = History(), settings.callback
        self.recorder: Recorder | None = None
        self.steps_done = 0
        self.hopeless = inf
        self.last_finite: Any = learner.everything.snapshot()  # the latest weights to give a finite loss

        per_epoch = ceil(batches.count / batches.size)
        least = 8 if data[0].ndim == 4 else 20  # a filter learns from every patch of an image
        self.epochs = settings.epochs or (
            200 if learner.searches else min(max(ceil(3000 / per_epoch), least), 1000)
        )
        self.steps = self.epochs * per_epoch
        self.schedule = _schedule(learner, settings)
        batch_bytes = sum(part[: batches.size].nbytes for part in self.data)
        self.stretch = min(max(_STRETCH_BYTES // batch_bytes, 4), 256)  # steps that are handed over at once
        if learner.runner.is_pure and learner.task.loss_name and self.steps >= _WORTH_COMPILING:
            learner.compile()

    def start_recording(self, recorder: Recorder, first_draws: list[Any]) -> None:
        learner = self.learner
        self.recorder = self.history.recorder = recorder
        recorder.task, recorder.penalties = learner.task, learner.penalties
        recorder.input_names, recorder.steps_an_epoch = learner.task.columns or (), self.steps // self.epochs
        self.first_draws = first_draws
        self.recorded = learner.vector
        if learner.values.size:  # snapshots are in the model's order, not in its twin's
            places = {value: place for place, value in enumerate(learner.values.values)}
            self.recorded = Selection(
                learner.vector, [places[each] for each in parameters_of(recorder.model)]
            )

    def train(self, show: Callable[[float], None]) -> None:
        learner, vector, history = self.learner, self.learner.everything, self.history
        own_rate = learner.optimizer.lr if self.schedule else None
        best, is_in_callback = None, False
        try:
            together = 1 if self.held_out or self.callback else ceil(self.stretch * self.epochs / self.steps)
            for epoch in range(0, self.epochs, together):
                self._epochs(min(together, self.epochs - epoch), show)
                if self.held_out:
                    self._validate(*self.held_out)
                show(self.steps_done / self.steps)
                if self.patience and history.best_epoch == epoch:
                    best, best_epoch = vector.snapshot(), epoch
                    restore_state = state_restorer(learner.runner.model)
                if self.callback:
                    is_in_callback = True
                    is_stopped = self._call_back(self.callback)
                    is_in_callback = False
                    if is_stopped:
                        break
                if self.patience and epoch - best_epoch >= self.patience:
                    break
            if learner.runner.is_pure:  # no later step has tried the final weights
                X, targets = (part[: self.batches.size] for part in self.data)
                learner.task.loss(learner.runner.predict(X), targets)
        except BaseException as error:
            if not is_in_callback:
                learner.restore(self.last_finite)
                self._end_recording(max(self.steps_done - 1, 0))
                blew_up = isinstance(error, (DomainError, GradientError)) and self.steps_done
                if blew_up or isinstance(error, DivergenceError):
                    raise self._divergence(error) from None
            else:
                self._end_recording(self.steps_done)
            attach(history, error)
            raise
        finally:
            if self.schedule:  # or a user's optimiser would be left at the end of its decay, near 0
                learner.optimizer.lr = own_rate
        self._end_recording(self.steps_done)
        if best is not None:
            vector.restore(best)
            restore_state()
            if self.recorder:
                self.recorder.kept_step = (best_epoch + 1) * self.recorder.steps_an_epoch

    def _call_back(self, callback: Callback) -> bool:
        """Whether to stop. The callback sees an MLP with its twin's weights, and may change them."""
        twin, values, model = self.learner.vector, self.learner.values, self.learner.runner.model
        if not values.size:
            return asks_to_stop(callback, self.history)
        values.write(twin.read())
        before = _form(model)
        try:
            is_stopped = asks_to_stop(callback, self.history)
        finally:
            twin.write(values.read())
        if not is_stopped and _form(model) != before:
            raise ArgumentError(
                "fit trains this network as a copy made of matrices, so a callback may change its numbers, "
                "but not freeze or replace its parts. Return True from the callback, and call fit again."
            )
        return is_stopped

    def _recorded_step(self, rows: Array) -> float:
        """`learner.step`, with a snapshot of the weights before it and of what it does to them."""
        assert self.recorder
        X, targets = (part.take(rows, 0) for part in self.data)
        draws = _draws(self.learner.drawing) if self.steps_done else self.first_draws
        snapshot = Snapshot(self.steps_done, self.recorded.read(), batch=Batch(X, targets, len(rows), draws))
        self.recorder.keep(snapshot)  # first, in case this is the step that diverges
        snapshot.loss = loss = self.learner.step(X, targets)
        snapshot.gradient = self.recorded.gradient()
        snapshot.update = QUIET.copy().run(np.subtract, self.recorded.read(), snapshot.weights)
        return loss

    def _end_recording(self, step: int) -> None:
        if self.recorder:
            self.recorder.end(step, self.recorded.read())

    def _epochs(self, count: int, show: Callable[[float], None]) -> None:
        (X, targets), learner, first = self.data, self.learner, self.steps_done
        waiting = [rows for _ in range(count) for rows in self.batches.epoch()]
        per_epoch, mean = len(waiting) // count, 0.0

        def after_step(loss: float, before: Any) -> None:
            nonlocal mean
            if not self.steps_done:
                self.hopeless = _HOPELESS_GROWTH * max(abs(loss), 1)
            if not loss < self.hopeless:
                raise DivergenceError(f"the loss reached {loss:.3g}.")
            mean += loss * (len(waiting[self.steps_done - first]) / len(X))
            self.last_finite, self.steps_done = before, self.steps_done + 1
            if self.steps_done % per_epoch == 0:
                self.history.loss.append(mean)
                mean = 0.0
            show((self.steps_done - 1) / self.steps)
            if self.schedule and self.steps_done < end:
                learner.optimizer.lr = self.schedule(self.steps_done / self.steps)

        while (at := self.steps_done) < first + len(waiting):
            room = min(self.recorder.due - at if self.recorder else self.stretch, self.stretch)
            stretch = waiting[at - first : at - first + max(ceil(room), 1)]
            end = at + len(stretch)
            if self.schedule:
                learner.optimizer.lr = self.schedule(at / self.steps)
            if room > 0:
                learner.train([(X.take(rows, 0), targets.take(rows, 0)) for rows in stretch], after_step)
            else:
                before = learner.everything.snapshot()
                after_step(self._recorded_step(stretch[0]), before)

    def _validate(self, X: Array, y: Array) -> None:
        scores = measure(self.learner.task, self.learner.runner.predict(X), y)
        self.history.val_loss.append(scores["loss"])
        if "accuracy" in scores:
            self.history.val_accuracy.append(scores["accuracy"])

    def _divergence(self, cause: BaseException) -> DivergenceError:
        step = min(self.steps_done + 1, self.steps)
        rate = getattr(self.learner.optimizer, "lr", None)
        smaller = f", say lr={rate / 10:.2g} in place of {rate:.3g}" if isinstance(rate, float) else ""
        reason = "a number grew too large for a float." if isinstance(cause, TooLargeError) else cause
        error = DivergenceError(
            f"Training diverged at step {step} of {self.steps}. Try a smaller learning rate{smaller}, and "
            f"scale the data to about −1 to 1. The model holds its last finite weights. The cause: {reason}"
        )
        error.step = step
        attach(self.history, error)
        if self.recorder:
            self.recorder.has_diverged = True
        return error


def _form(model: Described) -> tuple[Any, list[Any]]:
    """All that a twin takes from its model, besides the numbers."""
    return describe(model), [each for each in model.parameters() if each._requires_grad]


def _schedule(learner: Learner, settings: Settings) -> Schedule | None:
    """The learning rate at each moment, or None to leave it to the optimiser."""
    rate = settings.lr
    if rate is None:
        if not isinstance(settings.optimizer, str):
            return None
        if isinstance(learner.optimizer, Adam):
            # Adam moves every weight by about lr, so the more there are, the smaller it should be.
            return cosine_decay(min(0.03, 0.1 / learner.vector.size**0.25), warmup=0.1)
        return cosine_decay(0.1)
    if not hasattr(learner.optimizer, "lr"):
        raise ArgumentError(
            "fit sets the learning rate through the optimizer's `lr` attribute, but it has none."
        )
    if callable(rate):
        return lambda done: setting(rate(done), "The learning rate that the schedule gives")
    return lambda done: rate
