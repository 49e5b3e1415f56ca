"""The user's code that runs without being named in the compiled function. Each program reads RATE there."""

import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import partialmethod, singledispatchmethod

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.compiler import EagerWarning
from micrograd_plus.engine import Node
from tests.compiler.harness import Pair

RATE = 1.0


def scaled(_, x):
    return x * RATE


def module(**members):
    return type("Own", (nn.Module,), {"__module__": __name__, **members})()


def assigned_forward(patch):
    model = module()
    model.forward = lambda x: x * RATE
    return model


def module_made_inside(patch):
    class Own(nn.Module):
        def __init__(self):
            self.rate = RATE

        def forward(self, x):
            return x * self.rate

    return lambda x: Own()(x)


def dataclass_made_inside(patch):
    @dataclass
    class Settings:
        rate: float = 0

        def __post_init__(self):
            self.rate = RATE

    return lambda x: x * Settings().rate


def forward_called_directly(patch):
    model = module(forward=scaled)
    return lambda x: model.forward(x)


def own_call(patch):
    return module(__call__=scaled)


def method_added_to_value(patch):
    patch(Value, "swish", lambda self: self * RATE)
    return lambda x: x.swish()


def operator_added_to_tensor(patch):
    patch(Tensor, "__xor__", lambda self, _: self * RATE)
    return lambda x: mp.stack([x]) ^ 1


def forward_of_our_layer_replaced(patch):
    patch(nn.Flatten, "forward", scaled)
    return nn.Flatten()


def method_of_an_enumeration(patch):
    class Kind(IntEnum):
        ONLY = 1
        apply = scaled

    return lambda x: Kind.ONLY.apply(x)


def member_of_an_enumeration(patch):
    class Kind(Enum):
        ONLY = 1
        __call__ = scaled

    return Kind.ONLY


def method_that_numpy_calls(patch):
    class Own:
        def exp(self):
            return RATE

    own = Own()
    return lambda x: x * np.exp(own)


def with_and_finally(patch):
    @contextmanager
    def rate():
        try:
            yield RATE
        finally:
            len([])

    def f(x):
        with rate() as now:
            return x * now

    return f


def agree_as_the_rate_changes(f, monkeypatch):
    w = Value(0.5)
    pair = Pair(lambda x: f(w * x), [w])
    for call in range(9):
        monkeypatch.setattr(sys.modules[__name__], "RATE", 1.0 + call // 3)
        pair(1.0 + call)
    return pair


@pytest.mark.parametrize(
    "program",
    [
        assigned_forward,
        module_made_inside,
        dataclass_made_inside,
        forward_called_directly,
        own_call,
        method_added_to_value,
        operator_added_to_tensor,
        forward_of_our_layer_replaced,
        method_of_an_enumeration,
        member_of_an_enumeration,
        method_that_numpy_calls,
        with_and_finally,
    ],
)
def test_it_is_followed_and_replayed(program, monkeypatch):
    f = program(lambda *patch: monkeypatch.setattr(*patch, raising=False))
    assert agree_as_the_rate_changes(f, monkeypatch).runs() == 3


def test_what_is_assigned_to_our_classes_after_the_recording_is_seen(monkeypatch):
    monkeypatch.setattr(Value, "RATE", 1.0, raising=False)
    w = Value(0.5)
    pair = Pair(lambda x: (w * x).tanh() * Value.RATE, [w])
    assert pair(1.0) == pair(1.0) == np.tanh(0.5)
    monkeypatch.setattr(Value, "RATE", 3.0)
    assert pair(1.0) == pair(1.0) == 3 * np.tanh(0.5)
    monkeypatch.setattr(Node, "tanh", lambda self: self)
    assert pair(1.0) == 1.5


def test_a_leaf_that_is_only_asked_whether_it_learns_is_watched():
    w, other = Value(0.5), Value(2.0, requires_grad=False)
    pair = Pair(lambda: sum(p * p for p in (w, other) if p.requires_grad), [w])
    assert pair() == pair() == 0.25
    other.requires_grad = True
    assert pair() == 4.25


@pytest.mark.parametrize("wrap", [np.errstate(all="ignore"), singledispatchmethod, partialmethod])
def test_a_forward_inside_another_librarys_wrapper_runs_eagerly(wrap, monkeypatch):
    with pytest.warns(EagerWarning, match="forward is wrapped"):
        agree_as_the_rate_changes(module(forward=wrap(scaled)), monkeypatch)


def test_a_class_with_a_metaclass_runs_eagerly(monkeypatch):
    class Meta(type):
        rate = property(lambda kind: RATE)

    class Settings(metaclass=Meta):
        pass

    with pytest.warns(EagerWarning, match="metaclass"):
        agree_as_the_rate_changes(lambda x: x * Settings.rate, monkeypatch)


def is_positive_by_except(x):
    try:
        x.log()
    except ValueError:
        return False
    return True


def is_positive_by_bare_except(x):
    try:
        with mp.no_grad():
            x.log()
    except:  # noqa: E722
        return False
    return True


def is_positive_by_suppress(x):
    with suppress(ValueError):
        x.log()
        return True


class Ignoring:
    def __enter__(self):
        pass

    def __exit__(self, *error):
        return True


def is_positive_by_exit(x):
    with Ignoring():
        x.log()
        return True


@pytest.mark.parametrize(
    "is_positive",
    [is_positive_by_except, is_positive_by_bare_except, is_positive_by_suppress, is_positive_by_exit],
)
def test_work_that_is_done_only_to_see_whether_it_fails_is_not_dropped(is_positive):
    w = Value(2.0)
    pair = Pair(lambda x: w * w if is_positive(w * x) else w * x, [w])
    with pytest.warns(EagerWarning):
        assert [pair(x) for x in (1.0, 2.0, 3.0, -1.0)] == [4, 4, 4, -2]
