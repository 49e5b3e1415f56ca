"""The ordinary pass, which a replay is checked against and falls back on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..engine import Node, Tensor, Value, ordered
from ..engine.backward import add_to_grads
from ..engine.support.names import describe
from ..engine.support.stale import same_data
from ..errors import DataTypeError
from ..rules.checks import QUIET
from .arguments import call
from .problems import CompileError
from .trace import refuse_closures


class Outcome(NamedTuple):
    """What one call comes to, before any `.grad` is touched."""

    loss: float
    grads: dict[Node, Any]

    def deliver(self) -> float:
        values = {leaf: grad for leaf, grad in self.grads.items() if isinstance(leaf, Value)}
        tensors = {leaf: grad for leaf, grad in self.grads.items() if isinstance(leaf, Tensor)}
        lists = map(list, (values, values.values(), tensors, tensors.values()))
        QUIET.copy().run(add_to_grads, *lists)
        return self.loss

    def agrees_with(self, other: "Outcome", exactly: bool = False) -> bool:
        """Unless `exactly`, allow for the rounding of sums that are added up in another order."""
        leaves = self.grads | other.grads
        ours, theirs = (each._numbers(leaves) for each in (self, other))
        if exactly:
            return same_data(ours, theirs)
        epsilon = max([np.finfo(np.result_type(leaf.result)).eps for leaf in leaves], default=1e-7)
        tolerance = float(epsilon) ** 0.6
        slack = tolerance * np.abs(ours[1:]).max(initial=1e-3)
        return np.allclose(ours, theirs, tolerance, slack, equal_nan=True)

    def _numbers(self, leaves: dict[Node, Any]) -> Any:
        grads = [self.grads[leaf] if leaf in self.grads else np.zeros_like(leaves[leaf]) for leaf in leaves]
        return np.concatenate([self.loss, *grads], axis=None)


def eager_pass(f: Callable[..., Any], args: tuple[Any, ...], params: Sequence[Node]) -> Outcome:
    with _set_aside(params):
        before = [param.current() for param in params]
        for param, data in zip(params, before):
            param.measured_at = data  # zero_grad() clears this, and so shows
        loss = call(f, args)
        for param, data in zip(params, before):
            if param.measured_at is None or not same_data(param.current(), data):
                raise CompileError(
                    f"The function changes the .grad or .data of {describe(param)}, which a replay would "
                    "not do. Let it only compute the loss, and call zero_grad() and the update outside it."
                )
    if not isinstance(loss, (Value, Tensor)):
        raise DataTypeError(
            f"A compiled function must return its loss as one Value or Tensor, but it returned "
            f"{'None' if loss is None else 'a ' + type(loss).__name__}."
            + " To keep the first of several, compile `lambda *args: f(*args)[0]`."
            * isinstance(loss, tuple)
        )
    order = ordered(loss)
    refuse_closures(order)
    with _set_aside(list({*params, *[node for node in order if node.operation is None]})):
        loss.backward()
        return _outcome(loss.item(), params)


def trial(replay: Callable[..., Any], args: tuple[Any, ...], params: Sequence[Node]) -> Outcome | None:
    """What a replay comes to, or None if it does not fit the call."""
    with _set_aside(params):
        loss = replay(*args)
        return None if loss is None else _outcome(loss, params)


def _outcome(loss: float, params: Sequence[Any]) -> Outcome:
    return Outcome(loss, {param: param.grad for param in params if param.measured_at is not None})


@contextmanager
def _set_aside(leaves: Sequence[Any]) -> Iterator[None]:
    """Inside the block the leaves have no gradient. Afterwards they have what they had before."""
    held = [(leaf._grad, leaf.measured_at, getattr(leaf, "private_grad", None)) for leaf in leaves]
    try:
        for leaf in leaves:
            leaf.grad = 0
        yield
    finally:
        for leaf, (grad, measured_at, private) in zip(leaves, held):
            leaf._grad, leaf.measured_at = grad, measured_at
            if isinstance(leaf, Tensor):
                leaf.private_grad = private
