"""`compile`, and the step that it returns: replay if a recording fits, else record, else run eagerly."""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from traceback import walk_stack
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value, ordered
from ..engine.backward import backward
from ..engine.support.host import SWITCHES
from ..engine.support.mode import garbage_left
from ..engine.support.parameters import as_parameters
from ..errors import ArgumentError, DataTypeError, UnsupportedError
from ..rules.checks import STRICT
from . import training
from .codegen import native
from .ir import Guard
from .problems import EagerWarning, Untraceable
from .recording import Recording
from .tracing.allowed import is_ours
from .tracing.arguments import Keywords, call, flatten, parts_of, recogniser
from .tracing.reach import Reach
from .tracing.tracer import Tracer

MOST_RECORDINGS = 32
# A recording that is never replayed is waste. Past the allowance, the step records ever more rarely.
_ALLOWANCE, _NEW_SIGNATURE, _NEW_OUTCOME, _OUTDATED = 16, 1, 2, 4
_SELDOM = 64  # calls between two looks at the accounts
_get = type(SWITCHES[0]).get


def compile(f: Callable[..., Any], params: Any, backend: str | None = None) -> "Step":
    """A function with the effect of `f(*args).backward()` on `params`, which returns the loss as a float.

    `backend` is "numpy" or "numba", for a graph of Values. By default the quicker one is used.

    >>> w = Value(3.0)
    >>> step = compile(lambda x: (w * x) ** 2, [w])
    >>> step(2.0), w.grad
    (36.0, 24.0)
    """
    if not callable(f):
        raise DataTypeError(f"compile needs a function that returns the loss, but got a {type(f).__name__}.")
    if backend not in (None, "numpy", "numba"):
        raise ArgumentError(f'backend is "numpy", "numba" or None, but got {backend!r}.')
    if backend == "numba" and not (native.is_installed() and native.kernel()):
        raise UnsupportedError('backend="numba" needs Numba, which comes with `pip install ".[fast]"`.')
    return Step(f, as_parameters(params), backend)


class Step:
    def __init__(self, f: Callable[..., Any], params: list[Node], backend: str | None = None) -> None:
        self.f, self.params, self.backend = f, params, backend
        self.traces = 0
        """How often the function has been traced."""
        self._wanted = frozenset(params)
        self._recordings: dict[Any, list[Recording]] = {}  # by signature; the last one used comes first
        self._latest: Recording | str = "nothing is recorded until the first call"
        self._usual: Any = None  # the latest signature's recogniser, recordings and key
        self._reach: tuple[Any, Reach] | None = None
        self._obstacle: Untraceable | None = None
        self._unproven: dict[Recording, int] = {}
        self._waste = self._misses = self._next_try = 0
        self._has_failed = self._has_upgraded = False
        self.warns = True

    @property
    def source(self) -> str:
        """The code that ran the last call."""
        if isinstance(self._latest, str):
            return f"# Not compiled, because {ascii(self._latest)[1:-1]}.\nf(*args).backward()\n"
        return str(self._latest.replay.source())

    def __call__(self, /, *args: Any, **keywords: Any) -> float:
        if keywords:
            args += (Keywords(keywords),)
        if not self._recordings and self._misses < self._next_try:
            self._misses += 1
            return self._eagerly(args)
        recordings, leaves, key = self.look_up(args)
        outcome: Any = False
        for recording in recordings:
            if not recording.is_current():
                self._forget(key, recording)
                break
            outcome = STRICT.copy().run(recording.backward, leaves)
            if type(outcome) is float:
                recording.calls += 1
                if recording is not self._latest or recording.calls % _SELDOM == 1:
                    self.note_use(recording)
                return outcome
        return self._miss(args, key, leaves, outcome)

    def train(self, optimizer: Any, batches: Iterable[tuple[Any, ...]], lr: Any = None) -> list[float]:
        """`optimizer.zero_grad(); step(*args); optimizer.step()` for each tuple `args`, and the losses.

        A list of batches is quickest. `lr` is a number, or a schedule such as `optim.cosine_decay(0.01)`.
        After an error or Ctrl-C, the parameters hold the last whole step.
        """
        return training.train(self, optimizer, batches, lr)

    def look_up(self, args: Any) -> tuple[Sequence[Recording], list[Any], Any]:
        """The recordings that may fit these arguments, the arguments' numbers, and their signature's key."""
        if usual := self._usual:
            recognise, recordings, key = usual
            if (leaves := recognise(args)) is not None:
                return recordings, leaves, key
        leaves, seen = [], dict[int, int]()
        key = flatten(args, self._wanted, leaves, seen), tuple(map(_get, SWITCHES))
        recordings = self._recordings.get(key, ())
        if recordings and not recordings[0].reach.identities.isdisjoint(seen):
            self._forget(key, recordings[0])
            recordings = ()
        return recordings, leaves, key

    def note_use(self, recording: Recording) -> None:
        self._latest, key = recording, recording.key
        is_due = recording.calls % _SELDOM == 1
        if is_due and recording.gain > 0:
            self.weigh_numba(0)
        repaid = self._unproven.pop(recording, int(is_due))  # many replays make up for other waste too
        self._waste = max(self._waste - repaid, 0)
        others = [x for x in self._recordings.pop(key, ()) if x is not recording]
        recordings = self._recordings[key] = [recording, *others]
        is_usual = recording.calls and not recording.reach.tests_identity
        self._usual = is_usual and (recogniser(*key), recordings, key)

    def weigh_numba(self, calls_ahead: int) -> None:
        """Go over to Numba once the time lost without it, so far and in calls known to come, would pay."""
        waiting = [x for listed in self._recordings.values() for x in listed if x.gain > 0]
        saving = sum([x.gain * (x.calls + calls_ahead / len(waiting)) - x.price for x in waiting])
        if native.is_repaid_by(saving):
            self._has_upgraded = any([x.upgrade() for x in waiting])  # noqa: C419

    def _forget(self, key: Any, recording: Recording) -> None:
        for (name, where), _ in recording.reach.state.changes():
            cure = "Pass it as an argument"
            self._obstacle = Untraceable(f"{name} keeps changing", where or recording.reach.where, cure)
        if self._unproven.pop(recording, 0):
            self._spend(_OUTDATED)
        self._recordings.pop(key, None)
        self._usual = None

    def _miss(self, args: Any, key: Any, leaves: list[Any], outcome: Any) -> float:
        self._misses += 1
        kept = self._recordings.get(key, [])
        if outcome is None and not any(x.branches for x in kept):
            return self._eagerly(args)  # only these numbers upset the recording, so another would be the same
        if isinstance(outcome, Guard):
            self._obstacle = Untraceable("what Python reads keeps changing", outcome.where, outcome.cure)
        if self._misses <= self._next_try:
            if kept or (self._unproven and self._misses % _ALLOWANCE == 0):  # trying them takes time too
                self._drop_one(key if kept else None)
            return self._fall_back(args, self._obstacle)
        try:
            with garbage_left():
                recording = self._record(args, key)
        except Untraceable as raised:
            obstacle = Untraceable(*raised.parts, raised.may_pass)  # without the graph in its traceback
        else:
            self._keep(recording, _NEW_OUTCOME if outcome is not False else _NEW_SIGNATURE)
            outcome = STRICT.copy().run(recording.backward, leaves)
            return outcome if type(outcome) is float else self._eagerly(args)
        if obstacle.may_pass and not self._has_failed:
            self._has_failed, self._latest = True, str(obstacle)
            return self._eagerly(args)
        loss = self._fall_back(args, obstacle)
        self._spend(_ALLOWANCE)
        return loss

    def _record(self, args: Any, key: Any) -> Recording:
        signature = flatten(args, self._wanted, leaves := list[Any](), seen := dict[int, int]())
        parts = list(parts_of(args, signature))
        objects = [x for x, form in parts if type(form) is tuple and form[0] == "object"]
        numbers = [x for x, form in parts if type(form) is type or form[0] in ("array", "table")]
        has_index = any(np.asarray(x).dtype.kind != "f" for x in numbers)
        wanted = (*map(id, objects), has_index)
        if not self._reach or self._reach[0] != wanted or not self._reach[1].state.unchanged():
            self._reach = wanted, Reach(self.f, objects, has_index)
        reach = self._reach[1]
        self._obstacle = self._obstacle or Untraceable(
            "its arguments keep changing in shape or type",
            reach.where,
            "Pass numbers, lists and arrays, in a few shapes",
        )
        if not reach.identities.isdisjoint(seen):
            raise Untraceable("it closes over one of its arguments", reach.where, "Use only one of the two")
        for pins in False, True:  # a size or an axis must be a true int, so the second try hands those over
            self.traces += 1
            tracer = Tracer(reach)
            try:
                loss = tracer.run(self.f, args, signature, leaves, pins)
                break
            except Untraceable as obstacle:
                if pins or not has_index or obstacle.__cause__ is None:
                    raise
        if type(loss) not in (Value, Tensor):
            raise Untraceable("it returns no Value or Tensor", reach.where, "Return the loss")
        recording = Recording(self.f, tracer, loss, self.params, key)
        recording.choose_back_end(self.backend, self._has_upgraded)
        return recording

    def _keep(self, recording: Recording, price: int) -> None:
        self.note_use(recording)
        self._unproven[recording] = price
        self._has_failed = False
        self._spend(price)
        if sum(map(len, self._recordings.values())) > MOST_RECORDINGS:
            self._drop_one(None)

    def _spend(self, price: int) -> None:
        self._waste = min(self._waste + price, _ALLOWANCE)
        if self._waste == _ALLOWANCE:
            self._next_try = 8 * self._misses + 500

    def _drop_one(self, key: Any) -> None:
        """The recording that has gone unused for longest, among those with this signature if one is given."""
        if self._recordings:
            key = key or next(iter(self._recordings))
            self._unproven.pop(self._recordings[key].pop(), 0)
            if not self._recordings[key]:
                del self._recordings[key]
                self._usual = None

    def _fall_back(self, args: Any, obstacle: Untraceable | None) -> float:
        loss = self._eagerly(args)  # if that raises, the fault is the function's own, and needs no warning
        self._obstacle, self._latest = obstacle, str(obstacle)
        if self.warns:
            self.warns = False
            warnings.warn(f"This step runs at ordinary speed, because {obstacle}.", EagerWarning, _depth())
        return loss

    def _eagerly(self, args: Any) -> float:
        loss = call(self.f, args)
        if not isinstance(loss, (Value, Tensor)):
            raise DataTypeError(
                f"A compiled function must return its loss as one Value or Tensor, but it returned "
                f"{'None' if loss is None else 'a ' + type(loss).__name__}."
                + " To keep the first of several, compile `lambda *args: f(*args)[0]`."
                * isinstance(loss, tuple)
            )
        order, wanted = ordered(loss), self._wanted
        others: list[Any] = [node for node in order if node.operation is None and node not in wanted]
        held = [(leaf, leaf._grad, leaf.measured_at) for leaf in others] if others else ()
        try:
            if isinstance(loss, Tensor) and loss.size != 1:
                loss.backward()  # which says what is wrong
            backward(loss, 1.0 if isinstance(loss, Value) else np.ones_like(loss.result)[()], order)
        finally:  # only the parameters get a gradient
            for leaf, grad, measured_at in held:
                leaf._grad, leaf.measured_at = grad, measured_at
        return float(loss.item())

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.f, self.params, self.backend)  # a copy records for itself


def _depth() -> int:
    """How many calls up the user's own code is, as `warnings.warn` counts."""
    modules = [frame.f_globals.get("__name__") for frame, _ in walk_stack(sys._getframe(1))]
    return next((at for at, module in enumerate(modules, 1) if not is_ours(module)), 1)
