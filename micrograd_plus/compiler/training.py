"""`step.train`: many steps, with the weights in one flat array from the first to the last."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import DataTypeError
from ..optim import SGD, Adam, AdamW
from ..optim.optimizer import setting
from ..optim.vector import Vector
from ..rules.checks import STRICT, all_finite
from .codegen import native
from .recording import Recording

if TYPE_CHECKING:
    from .step import Step

_NATIVE_SLOTS = 2**22  # worked through in one call of the kernel, which Ctrl-C cannot interrupt
_PLAIN_ITERATORS = {zip, *[type(iter(each)) for each in ([0], (0,), range(1), np.empty(1))]}


def train(step: Step, optimizer: Any, batches: Iterable[Any], lr: Any) -> list[float]:
    batches, rates = list(batches) if _is_ready_made(batches) else batches, []
    if callable(lr):
        if not isinstance(batches, Sized):
            raise DataTypeError("A schedule must know how many steps there are. Pass the batches as a list.")
        what = "The learning rate that the schedule gives"
        rates = [setting(lr(at / len(batches)), what) for at in range(len(batches))]
    own_rate = getattr(optimizer, "lr", None)
    try:
        if lr is not None and not callable(lr):
            optimizer.lr = setting(lr, "The learning rate")
        if isinstance(batches, list):
            _check_tuples(batches)
            return Training(step, optimizer, batches, rates).run()
        # A generator's own code runs between the steps. It may read the parameters, or shuffle an array of
        # which the last batch was a view, so each step is taken before the next batch is asked for.
        training = Training(step, optimizer, [], rates)
        for batch in batches:
            _check_tuples([batch])
            training.take_step(batch)
        return training.losses
    finally:
        if lr is not None:
            optimizer.lr = own_rate


def _is_ready_made(things: Any) -> bool:
    """Whether going through them is known to run none of the user's code."""
    if type(things) in _PLAIN_ITERATORS:
        return all(map(_is_ready_made, things.__reduce__()[1]))
    return isinstance(things, (list, tuple, range, np.ndarray))


def _check_tuples(batches: Iterable[Any]) -> None:
    if strays := [each for each in set(map(type, batches)) if not issubclass(each, tuple)]:
        raise DataTypeError(
            f"Each batch must be a tuple of the function's arguments, but one is a {strays[0].__name__}. "
            "For one argument, write [(x,) for x in batches]."
        )


class Training:
    """`after_step` is called with each loss, and the flat weights that gave it."""

    def __init__(
        self, step: Step, optimizer: Any, batches: list[Any], rates: list[float],
        after_step: Callable[[float, Any], None] | None = None,
    ) -> None:  # fmt: skip
        self.step, self.optimizer, self.batches, self.rates = step, optimizer, batches, rates
        self.after_step = after_step
        self.losses: list[float] = []
        self.is_direct = is_direct(step, optimizer)
        self.vector: Vector = (
            optimizer.vector if self.is_direct else Vector(getattr(optimizer, "params", step.params))
        )
        self._current: set[Recording] = set()

    @cached_property
    def _all_rates(self) -> tuple[Any, float]:
        """One for each step, and the largest."""
        rates = self.rates or [self.optimizer.lr] * len(self.batches)
        return np.array(rates, float), max(rates)

    def run(self) -> list[float]:
        while len(self.losses) < len(self.batches):
            self._current.clear()  # the function may have run since they were checked
            if self.is_direct and (found := self._find(len(self.losses))):
                (self._natively if self._is_native(*found[0]) else self._on_arrays)()
            # One that must record or has a fault, or the last, whose gradients stay.
            self.take_step(self.batches[len(self.losses)])
        return self.losses

    def take_step(self, batch: tuple[Any, ...]) -> None:
        """In the ordinary way, on the parameters themselves."""
        optimizer, at = self.optimizer, len(self.losses)
        before, flat = self.vector.snapshot(), self.after_step and self.vector.read()
        try:
            if self.rates:
                optimizer.lr = self.rates[at]
            optimizer.zero_grad()
            loss = self.step(*batch)
            optimizer.step()
        except BaseException:
            self.vector.restore(before)
            raise
        self.losses.append(loss)
        if self.after_step:
            self.after_step(loss, flat)

    def _find(self, at: int) -> tuple[Sequence[Recording], list[Any]] | None:
        """The recordings to try for a step, and its arguments. The last step gets none."""
        if at >= len(self.batches) - 1:
            return None
        recordings, leaves, _ = self.step.look_up(self.batches[at])
        for recording in recordings:
            if recording not in self._current:
                unmoved = recording.others + recording.constants  # which are not read from the flat array
                if not (recording.is_current() and set(self.vector.parameters).isdisjoint(unmoved)):
                    return None
                self._current.add(recording)
                if recording.gain > 0:
                    self.step.weigh_numba(len(self.batches) - at)
        return (recordings, leaves) if recordings else None

    def _count(self, recording: Recording, steps: int) -> None:
        recording.calls += steps
        if steps and recording.calls == steps:
            self.step.note_use(recording)

    @contextmanager
    def _written_back(self, weights: Callable[[], Any]) -> Any:
        try:
            yield
            self.vector.write(weights().copy())
        except BaseException:  # even if it came in the middle of that write
            self.vector.write(weights().copy())
            raise

    def _on_arrays(self) -> None:
        vector, optimizer, losses, strictly = self.vector, self.optimizer, self.losses, STRICT.copy().run
        # Each step writes the next of three arrays, so that the last two stay whole whatever happens.
        ring = [vector.read() for _ in range(3)]
        gradient, now = np.empty_like(ring[0]), 0
        layouts: dict[Recording, Any] = {}
        with self._written_back(lambda: ring[now]):
            while found := self._find(len(losses)):
                for recording in found[0]:
                    if recording not in layouts:
                        if self._is_native(*found[0]):
                            return
                        layouts[recording] = self._layout(recording, ring, gradient)
                    tensors, targets, places, is_whole = layouts[recording]
                    inputs = recording.inputs(found[1]) + tensors[now]
                    if recording.values:
                        numbers = ring[now][places]
                        inputs.append(numbers if recording.replay.takes_arrays else numbers.tolist())
                    if type(outcome := strictly(recording.run, inputs)) is tuple:
                        break
                else:
                    return
                loss, slopes, arrays = outcome
                if not is_whole:
                    gradient.fill(0)
                for target, array in zip(targets, arrays):
                    target[...] = array
                if recording.values:
                    gradient[places] = slopes
                if not all_finite(gradient):
                    break
                if self.rates:
                    optimizer.lr = self.rates[len(losses)]
                before, after = ring[now], ring[now - 2]
                after[...] = before
                optimizer.moved(after, gradient)
                now = (now + 1) % 3
                self._count(recording, 1)
                losses.append(loss)
                if self.after_step:
                    self.after_step(loss, before)

    def _layout(self, recording: Recording, ring: list[Any], gradient: Any) -> Any:
        """Where a recording's parameters lie in the optimiser's vector."""
        vector = self.vector
        order = {id(tensor): at for at, tensor in enumerate(vector.tensors)}
        *tensors, targets = (
            [pieces[order[id(tensor)]] for tensor in recording.tensors]
            for pieces in map(vector.pieces, [*ring, gradient])
        )
        places: Any = slice(vector.values_start, None)
        if recording.values != vector.values:
            position = {value: at for at, value in enumerate(vector.values, vector.values_start)}
            places = np.array([position[value] for value in recording.values], np.intp)
        return tensors, targets, places, len(recording.tensors + recording.values) == len(vector.parameters)

    def _is_native(self, recording: Recording, *other_branches: Recording) -> bool:
        """Whether the kernel can take whole steps. It does not look for an overflow in the update."""
        optimizer = self.optimizer
        is_tame = self._all_rates[1] * (1 + optimizer.weight_decay) < 1e100
        return (
            type(recording.replay) is native.Native
            and not (other_branches or self.after_step or self.vector.tensors or recording.has_effects)
            and recording.values == self.vector.values
            and is_tame
            and getattr(optimizer, "eps", 1) > 0
        )

    def _natively(self) -> None:
        optimizer, count, last = self.optimizer, self.vector.size, len(self.batches) - 1
        if type(optimizer) is SGD:
            sums, arrays = [optimizer.velocity], [optimizer.velocity.total, np.empty(0)]
            numbers = [optimizer.momentum, 0, 0, optimizer.weight_decay, 0, optimizer.velocity.count, 0]
        else:
            sums = [optimizer.gradients, optimizer.squares]
            arrays = [each.total for each in sums]
            decays = (0, optimizer.weight_decay) if type(optimizer) is AdamW else (optimizer.weight_decay, 0)
            numbers = [*optimizer.betas, optimizer.eps, *decays, *[each.count for each in sums]]
        settings, run = np.array(numbers, float), native.kernel().train
        slots, grads, losses, rates = self.vector.read(), np.empty(0), np.empty(last), self._all_rates[0]
        start = at = len(self.losses)
        try:
            with self._written_back(lambda: slots[:count]):
                for recording, given in self._native_runs(start):
                    replay = recording.replay
                    if replay.size > len(slots):
                        slots, grads = np.resize(slots, 2 * replay.size), np.empty(2 * replay.size)
                    done = run(
                        *replay.code, np.array(given), slots, grads, settings, *arrays, rates, losses, at
                    )
                    at += done
                    self._count(recording, done)
                    if done < len(given):
                        return
        finally:
            self.losses += losses[start:at].tolist()
            for each, total in zip(sums, settings[5:].tolist()):
                each.count = total

    def _native_runs(self, start: int) -> Iterator[tuple[Recording, list[Any]]]:
        """The steps that the kernel can take, in runs with one recording, and the numbers of each step."""
        recording: Any = None
        run, batch, given = list[Any](), None, None
        strictly, is_native, no_weights = STRICT.copy().run, cache(self._is_native), np.empty(0)
        for at in range(start, len(self.batches) - 1):
            if batch is not (batch := self.batches[at]):  # one that is given many times is looked at once
                if not ((found := self._find(at)) and is_native(*found[0])):
                    break
                if found[0][0] is not recording and run:
                    yield recording, run
                    run = []
                (recording,), leaves = found
                given = strictly(_attempt, recording.replay.prelude, [*recording.inputs(leaves), no_weights])
                if type(given) is not np.ndarray:
                    break
            run.append(given)
            # The runs grow, so that little is prepared in vain if a guard turns a step away.
            if len(run) > min((at - start) // 2, _NATIVE_SLOTS // recording.replay.size):
                yield recording, run
                run = []
        if run:
            yield recording, run


def _attempt(function: Callable[..., Any], inputs: list[Any]) -> Any:
    try:
        return function(*inputs)
    except Exception:  # an ordinary step will meet the same fault, and explain it
        return None


def is_direct(step: Step, optimizer: Any) -> bool:
    """Whether the optimiser is known to do nothing but arithmetic on just the step's parameters."""
    return (
        type(optimizer) in (SGD, Adam, AdamW)
        and type(optimizer.vector) is Vector
        and not vars(optimizer).keys() & {"step", "update", "zero_grad"}
        and set(optimizer.params) == set(step.params)
        and not optimizer.vector.is_mixed
        and optimizer.vector.frozen() is None
    )
