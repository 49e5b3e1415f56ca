"""A model trains all the numbers that its author meant as parameters, and no others."""

from dataclasses import dataclass

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors, nn, optim


class Plain:
    def __init__(self):
        self.w = Tensor([1.0, 2.0])

    def __call__(self, x):
        return x * self.w


@dataclass(slots=True)
class Slotted:
    w: Tensor


@dataclass
class Declared(nn.Module):
    width: int

    def __post_init__(self):
        self.w = 0.5 * Tensor([2.0, 4.0][: self.width])


class Holder(nn.Module):
    def __init__(self, make):
        self.part = make()


@pytest.mark.parametrize(
    "make",
    [Plain, lambda: Slotted(Tensor([1.0, 2.0])), lambda: Declared(2), lambda: 0.5 * Tensor([2.0, 4.0])],
)
def test_parameters_are_found_wherever_they_are_kept(make):
    with mp.no_grad():
        made_quietly = Holder(make)
    for model in Holder(make), made_quietly:
        assert [p.data.tolist() for p in model.parameters()] == [[1, 2]]


def test_a_detached_result_kept_from_a_pass_is_no_parameter():
    class Stateful(nn.Module):
        def __init__(self):
            self.w = (2 * Tensor([1.0])).detach()

        def forward(self, x):
            y = self.w * x
            self.last = y.detach()
            return y

    model = Stateful()
    model(np.ones(3))
    assert [p.shape for p in model.parameters()] == [(1,)]


def test_setting_or_rescaling_a_layers_weights_keeps_them_in_the_optimiser():
    layer = nn.Dense(1, input_dim=2)
    optimizer = optim.SGD(layer.parameters(), lr=1)
    layer.weight = [[2.0, 4.0]]
    with mp.no_grad():
        layer.weight *= 0.5
    layer(np.ones(2)).sum().backward()
    optimizer.step()
    assert layer.weight.data.tolist() == [[0, 1]]


def test_a_learned_starting_state_can_be_added_to():
    start = Value(1.0)
    optimizer = optim.SGD([start], lr=0.5)
    for _ in range(2):
        x = start
        x += 0.25
        optimizer.zero_grad()
        (x * x).backward()
        optimizer.step()
    assert start.data == -0.25


@pytest.mark.parametrize("node", [Value(1.0), Tensor([1.0, 2.0])])
@pytest.mark.parametrize("use", [lambda masked, x: masked * x, lambda masked, x: np.ma.exp(x)])
def test_masked_arrays_do_not_drop_the_gradient(node, use):
    with pytest.raises(errors.UnsupportedError, match="masked array"):
        use(np.ma.array([1.0, 2.0]), node)


class Slope(nn.Module):
    def __init__(self, kind):
        self.slope = kind(0.25)

    def forward(self, x):
        return mp.relu(x) - self.slope * mp.relu(-x)


def test_an_activations_own_parameters_are_trained():
    for model in nn.Dense(1, Slope(Tensor), 1), nn.Neuron(1, Slope(Value)):
        model.fit([-1.0, 1.0], [1.0, 1.0], epochs=3, seed=0)
        assert model.activation.function.slope.item() != 0.25


def test_a_kept_input_is_a_parameter_only_of_the_module_that_made_it():
    class Keeping(nn.Module):
        def __init__(self):
            self.w = Tensor([2.0])

        def forward(self, x):
            self.x = x
            return self.w * x

    inner, start = Keeping(), Tensor([1.0])
    outer = Holder(lambda: [inner, start])
    for x in inner.w, start:
        inner(x)
        assert list(map(id, inner.parameters())) == [id(inner.w)]
    assert list(map(id, outer.parameters())) == [id(inner.w), id(start)]


def test_parameters_may_be_kept_in_slots_and_listed_by_a_generator():
    class Lean(nn.Module):
        __slots__ = ("w",)

        def __init__(self):
            self.w = Tensor([0.0])

        def forward(self, x):
            return x * self.w

        def parameters(self):
            yield from super().parameters()

    model = Lean()
    model.fit([1.0, 2.0], [3.0, 6.0], optimizer="cg", epochs=3)
    assert model.w.item() == pytest.approx(3)
