import copy
import operator
import pickle
import random
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn, optim

X = np.random.default_rng(0).normal(size=(5, 3))


def test_neurons_start_as_in_micrograd():
    random.seed(1337)
    neuron = nn.Neuron(2)
    assert [p.data for p in neuron.parameters()] == [0.23550571390294128, 0.06653114721000164, 0]
    model = nn.MLP(2, [2, 1])
    assert repr(model) == "MLP of [Layer of [ReLUNeuron(2), ReLUNeuron(2)], Layer of [LinearNeuron(2)]]"
    assert model.parameters() == [p for layer in model.layers for n in layer.neurons for p in (*n.w, n.b)]
    assert type(model([1, 2])) is Value


def test_a_neuron_is_one_weighted_sum_and_its_activation():
    neuron = nn.Neuron(2, activation="tanh")
    neuron.w, neuron.b = [Value(2.0), -1.0], Value(0.5)
    out = neuron([Value(1.0), 3])
    assert out.data == pytest.approx(np.tanh(-0.5))
    assert out.inputs[0].operation.name == "weighted_sum"


@pytest.mark.parametrize("name", [*nn.ACTIVATIONS, lambda z: z * mp.sigmoid(z)])
def test_to_dense_has_equal_outputs_and_gradients(name):
    random.seed(0)
    model = nn.MLP(3, [4, 2], activation=name, output=name)
    dense = model.to_dense()
    outputs = [model(row) for row in X]
    np.testing.assert_allclose([[out.data for out in row] for row in outputs], dense(X).data, atol=1e-14)
    nn.mse(outputs, X[:, :2]).backward()
    nn.mse(dense(X), X[:, :2]).backward()
    for layer, matrix in zip(model.layers, dense):
        slopes = [[w.grad for w in neuron.w] for neuron in layer.neurons]
        np.testing.assert_allclose(slopes, matrix.weight.grad, atol=1e-14)
        np.testing.assert_allclose([neuron.b.grad for neuron in layer.neurons], matrix.bias.grad, atol=1e-14)


def test_parameters_are_found_anywhere_and_once():
    class Net(nn.Module):
        def __init__(self):
            self.first = self.again = nn.Dense(2, input_dim=3)
            self.extras = {"scale": [Value(2.0)], "owner": self}

        def forward(self, x):
            self.given, self.kept = x, self.first(x)
            return self.kept * self.extras["scale"][0]

    model = Net()
    expected = [model.first.weight, model.first.bias, model.extras["scale"][0]]
    for run in model, model.predict:
        run(X)
        assert list(map(id, model.parameters())) == list(map(id, expected))


class Holder(nn.Module):
    def __init__(self, make):
        self.held = make(self)


@dataclass
class Record:
    weight: Tensor


class Foreign:
    def __init__(self, weight):
        self.weight = weight

    def parameters(self):
        return [self.weight]


@pytest.mark.parametrize("hold", [Record, Foreign, lambda w: deque([w]), lambda w: SimpleNamespace(w=w)])
def test_parameters_in_other_holders_are_found_and_saved(hold, tmp_path):
    weight, blank = Tensor([1.0, 2.0]), Tensor([0.0, 0.0])
    model = Holder(lambda self: hold(weight))
    assert list(map(id, model.parameters())) == [id(weight)]
    model.save(tmp_path / "m")
    nn.load(tmp_path / "m", into=Holder(lambda self: hold(blank)))
    assert blank.data.tolist() == [1, 2]


@pytest.mark.parametrize("make", [lambda self: 0.5 * Tensor([4.0]), lambda self: [Value(4.0).sqrt()]])
def test_a_computed_starting_value_is_a_parameter(make):
    (weight,) = Holder(make).parameters()
    (weight * weight).backward()
    optim.SGD([weight], lr=0.25).step()
    assert weight.item() == 1


def test_a_result_of_nodes_that_someone_holds_keeps_its_graph():
    def doubled(self):
        self.weight = Tensor(1.0)
        return 2 * self.weight

    outside = Tensor(1.0)
    tied, derived = Holder(lambda self: 2 * outside), Holder(doubled)
    (tied.held + derived.held).backward()
    assert outside.grad == derived.weight.grad == 2
    assert (len(tied.parameters()), len(derived.parameters())) == (0, 1)


@pytest.mark.parametrize("update", [operator.isub, operator.iadd])
@pytest.mark.parametrize("model", [nn.Neuron(3, nonlin=False), nn.Dense(1, input_dim=3)])
def test_an_update_that_would_leave_the_model_as_it_was_is_refused(model, update):
    model(X[0]).backward()
    for parameter in model.parameters():
        with pytest.raises(mp.MicrogradError, match=r"p\.data [-+]="):
            update(parameter, 0.1 * parameter.grad)


def test_a_sum_may_start_from_a_parameter():
    neuron = nn.Neuron(2, nonlin=False)
    for passes in 1, 2:
        total = neuron.b
        total += neuron.w[0] * 3
        total -= 1
        total.backward()
        assert (neuron.b.grad, neuron.w[0].grad) == (passes, 3 * passes)


def test_a_failed_pass_leaves_a_models_gradients_as_they_were():
    layer = nn.Dense(2, input_dim=3)
    layer(X).sum().backward()
    before = [p.grad.tolist() for p in layer.parameters()]
    with pytest.raises(mp.MicrogradError, match="sqrt"):
        (layer(X).sum() + layer.bias.sqrt().sum()).backward()
    assert [p.grad.tolist() for p in layer.parameters()] == before


def test_a_data_frame_on_the_left_keeps_the_gradient():
    weights = Tensor([1.0, 1.0, 1.0])
    ((pd.DataFrame(X) * weights).sum() + (pd.Series(X[0]) - weights).sum()).backward()
    np.testing.assert_allclose(weights.grad, X.sum(0) - 1)


def test_dense_learns_its_inputs_and_stays_float32():
    model = nn.Sequential([nn.Dense(4, "relu"), nn.Dropout(0.5), nn.Dense(2)])
    model.zero_grad()
    with pytest.raises(mp.MicrogradError, match="input_dim"):
        model.parameters()
    assert model(X).dtype == np.float32
    assert [p.shape for p in model.parameters()] == [(4, 3), (4,), (2, 4), (2,)]


def test_dense_records_its_input_as_it_was():
    layer, x = nn.Dense(1, input_dim=2), np.ones((1, 2), np.float32)
    out = layer(x)
    x[:] = 9
    out.backward()
    assert layer.weight.grad.tolist() == [[1, 1]]


def test_weights_can_be_assigned_as_plain_numbers():
    layer = nn.Dense(1)
    layer.weight, layer.bias = [[3, 2]], [-4]
    assert layer([1, 1]).data.tolist() == [1] and layer.weight.is_parameter
    with pytest.raises(mp.MicrogradError, match=r"shape \(1, 2\)"):
        layer.weight = [[3], [2]]


def test_initialisation_suits_the_activation():
    model = nn.Sequential([nn.Dense(300, "relu", 200), nn.Dense(100, "tanh")], seed=0)
    assert model[0].weight.data.var() == pytest.approx(2 / 200, rel=0.05)
    assert model[1].weight.data.var() == pytest.approx(2 / 400, rel=0.05)


def test_a_seed_fixes_weights_and_copies_keep_them():
    def make(seed):
        return nn.Sequential([nn.Dense(3, input_dim=3), nn.Dense(3)], seed=seed)

    assert np.array_equal(make(1).predict(X), make(1).predict(X))
    assert not np.array_equal(make(1).predict(X), make(2).predict(X))
    model = make(None)
    for twin in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(twin.predict(X), model.predict(X))


def test_dropout_keeps_the_mean_and_is_off_when_predicting():
    model, ones = nn.Sequential([nn.Dropout(0.25)], seed=0), np.ones((100, 100))
    dropped = model(Tensor(ones)).data
    assert set(dropped.flat) == {0, 1 / 0.75} and dropped.mean() == pytest.approx(1, abs=0.02)
    assert np.array_equal(model.predict(ones), ones)
    assert {out.data for out in model([Value(3.0)] * 50)} == {0, 4}


def test_summary_counts():
    big = nn.Sequential([nn.Dense(25, input_dim=40000), nn.Dense(25), nn.Dense(62)]).summary()
    assert (big.neurons, big.weights, big.biases) == (40112, 1002175, 112) and "1,002,175" in big
    assert nn.MLP(2, [16, 1]).summary().parameters == 65
    assert "not yet known" in nn.Sequential([nn.Dense(3), mp.relu]).summary()


def test_the_perceptron_learns_and_but_not_xor():
    inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert nn.Perceptron([3, 2], threshold=5).classify(inputs).tolist() == [0, 0, 0, 1]
    assert nn.Perceptron([3, 2], threshold=3).classify(inputs).tolist() == [0, 0, 1, 1]
    model = nn.Perceptron(2)
    assert model.fit(inputs, [-1, -1, -1, 1]).loss[-1] == 0
    assert model.classify(inputs).tolist() == [-1, -1, -1, 1]
    assert model.evaluate(inputs, [-1, -1, -1, 1])["accuracy"] == 1
    assert min(nn.Perceptron(2).fit(inputs, [0, 1, 1, 0]).loss) > 0


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: nn.MLP(2, [1])([1, 2, 3]), "needs 2 inputs, but got 3"),
        (lambda: nn.MLP(3, [1])(X), "one example"),
        (lambda: nn.Neuron(2)([1, None]), "None"),
        (lambda: nn.Neuron(2)("12"), "list of numbers"),
        (lambda: nn.MLP(2, 3), "list of layer sizes"),
        (lambda: nn.Dense(2, input_dim=4)(X), r"needs 4 .* \(5, 3\)"),
        (lambda: nn.Dense(2, "rellu"), "Choose from"),
        (lambda: nn.Dense(1, "softmax"), "always 1"),
        (lambda: nn.Dense(0), "whole number"),
        (lambda: nn.Dropout(1), "below 1"),
        (lambda: nn.Sequential(nn.Dense(1), nn.Dense(1)), "one list"),
        (lambda: nn.Sequential([nn.Dense(2), nn.Dense(1, input_dim=3)]), "cannot follow"),
        (lambda: nn.Perceptron(3).fit(X, [0, 1, 0, 1, 1], optimizer="sgd"), "own rule"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises(mp.MicrogradError, match=words):
        mistake()


def test_a_frozen_dataclass_is_fitted_saved_and_loaded(tmp_path):
    @dataclass(frozen=True)
    class Line(nn.Module):
        slope: Tensor

        def forward(self, x):
            return x @ self.slope

    X = np.linspace(-1, 1, 8)[:, None]
    model = Line(Tensor([[0.0]]))
    model.fit(X, 3 * X, optimizer="sgd", lr=0.5, epochs=40)
    model.save(tmp_path / "line.safetensors")
    again = nn.load(tmp_path / "line.safetensors", into=Line(Tensor([[0.0]])))
    assert again.predict(X) == pytest.approx(3 * X, abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_layers_outside_a_list_are_told_to_go_in_one(count):
    with pytest.raises(mp.MicrogradError, match="one list"):
        nn.Sequential(*(nn.Dense(2) for _ in range(count)))
