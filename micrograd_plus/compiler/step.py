"""`compile`, and the step that it returns: replay if a recording fits, else record, else run eagerly."""

import warnings
from collections.abc import Callable
from typing import Any

from ..engine import Node
from ..engine.support import mode
from ..engine.support.parameters import as_parameters
from ..errors import DataTypeError
from ..rules.checks import STRICT
from .arguments import Keywords
from .budget import Budget
from .checks import checked_recording, first_fitting, passes_second_check
from .eager import Outcome, eager_pass
from .problems import EagerWarning, Unrecordable
from .recording import Recording
from .snapshot import Snapshot
from .surroundings import Surroundings

MOST_RECORDINGS = 16
_SMALL = 5_000  # nodes; for a graph up to this size, a second check costs little


def compile(f: Callable[..., Any], params: Any) -> "Step":
    """A function with the effect of `f(*args).backward()` on `params`, which returns the loss as a float.

    >>> w = Value(3.0)
    >>> step = compile(lambda x: (w * x) ** 2, [w])
    >>> step(2.0), w.grad
    (36.0, 24.0)
    """
    if not callable(f):
        raise DataTypeError(f"compile needs a function that returns the loss, but got a {type(f).__name__}.")
    return Step(f, as_parameters(params))


class Step:
    """A compiled function. A recording is made on one call, checked on the next, and replayed after that."""

    def __init__(self, f: Callable[..., Any], params: list[Node]) -> None:
        self.f = f
        self.params = params
        self.source = "# Nothing is recorded until the first call.\n"
        """The Python that replays the last call."""
        self._recordings: list[Recording] = []  # the last one used comes first
        self._on_trial: list[Recording] = []  # these await their second check
        self._surroundings = Snapshot([], {})
        self._budget = Budget()
        self._obstacle = ""  # why the recordings so far were not enough
        self._has_warned = False

    def __call__(self, /, *args: Any, **keywords: Any) -> float:
        if keywords:
            args += (Keywords(keywords),)
        self._budget.calls += 1
        faulted = False
        if self._recordings and self._surroundings.unchanged() and mode.recording.get():
            for recording in self._recordings:
                if recording.count != len(args):
                    continue
                try:
                    loss = STRICT.copy().run(recording.function, *args)
                except Exception:
                    # The eager pass will meet the same fault and explain it, unless it takes another branch.
                    faulted = faulted or not recording.first_guard_at
                    continue
                if loss is not None:
                    if recording.source is not self.source:
                        self._put_first(recording)
                    return loss
        with mode.garbage_left():
            return self._call_slowly(args, faulted)

    def _call_slowly(self, args: tuple[Any, ...], faulted: bool) -> float:
        """Run `f` eagerly, and use the result to check a recording on trial or to make a new one."""
        fitting = first_fitting(self._on_trial, args, self.params)
        # Comparing a large data set takes time, so don't where nothing would come of it.
        matters = self._recordings or fitting or self._budget.allows_recording()
        if matters and (changes := self._surroundings.changes()):
            self._recordings, self._on_trial, fitting, faulted = [], [], None, False
            self._obstacle = f"{changes[0][0].name} keeps changing. Pass it as an argument"
        elif kept := self._on_trial + self._recordings:
            self._obstacle = kept[0].why_not_fitting()

        eager = eager_pass(self.f, args, self.params)
        if fitting and passes_second_check(fitting.outcome, eager):
            self._on_trial.remove(fitting.recording)
            self._put_first(fitting.recording)
            self._watch()
        elif faulted:
            pass  # a recording fits, and only these numbers upset it, so another would be the same
        elif not (self._budget.allows_recording() and self._record(args, eager)):
            self._report_obstacle()
        return eager.deliver()

    def _report_obstacle(self) -> None:
        self.source = f"# Not compiled, because {ascii(self._obstacle)[1:-1]}.\nf(*args).backward()\n"
        self._budget.was_short = True
        if not self._has_warned:
            self._has_warned = True
            message = f"This step runs at ordinary speed, because {self._obstacle}."
            warnings.warn(message, EagerWarning, stacklevel=4)

    def _record(self, args: tuple[Any, ...], eager: Outcome) -> bool:
        try:
            recording = checked_recording(self.f, args, self.params, eager)
        except Unrecordable as reason:
            self._budget.pay(wasted=True)
            self._obstacle = str(reason)
            return False
        self._budget.pay()
        if recording.size <= _SMALL:
            self._on_trial = [recording, *self._on_trial][:MOST_RECORDINGS]
            self.source = recording.source
        else:
            self._put_first(recording)
        self._watch()
        return True

    def _put_first(self, recording: Recording) -> None:
        others = [each for each in self._recordings if each is not recording]
        self._recordings = [recording, *others][:MOST_RECORDINGS]
        self.source = recording.source

    def _watch(self) -> None:
        objects = [thing for each in self._recordings + self._on_trial for thing in each.objects]
        self._surroundings = Surroundings(self.f, objects).snapshot()

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.f, self.params)  # a copy records for itself
