import random

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, datasets, nn, optim
from micrograd_plus.errors import ArgumentError, DataTypeError, ShapeError
from micrograd_plus.optim.vector import Vector

X, y = datasets.moons(60, seed=0)


def scalar():
    random.seed(0)
    return nn.MLP(2, [4, 1], "tanh", "sigmoid")


def dense():
    return nn.Sequential([nn.Dense(6, "relu", input_dim=2), nn.Dense(2)], seed=0)


def dropping():
    return nn.Sequential([nn.Dense(6, "relu", input_dim=2), nn.Dropout(0.3), nn.Dense(2)], seed=0)


def weights(model):
    return Vector(model.parameters()).read()


@pytest.mark.parametrize("build", [scalar, dense, dropping])
@pytest.mark.parametrize("options", [{"epochs": 120}, {"epochs": 6, "optimizer": "cg", "l2": 0.01}])
def test_recording_and_a_callback_change_no_number(build, options):
    plain, watched = build(), build()
    expected = plain.fit(X, y, validation=0.2, **options)
    history = watched.fit(X, y, validation=0.2, record=True, callback=lambda _: watched(X[0]), **options)
    assert history == expected and history.loss == expected.loss
    assert weights(watched).tolist() == weights(plain).tolist()
    assert history.recorder.snapshots()[-1].weights.tolist() == weights(plain).tolist()


def test_recording_runs_no_extra_forward():
    class Counting(nn.Module):
        def __init__(self):
            self.w, self.calls = Tensor([[0.5], [-0.5]]), 0

        def forward(self, x):
            self.calls += 1
            return x @ self.w

    model = Counting()
    model.fit(X, y, epochs=5, batch_size=30, record=True)
    assert model.calls == 10


@pytest.mark.parametrize("build", [scalar, dense])
def test_a_callback_sees_each_epoch_and_only_true_stops(build):
    model, seen = build(), []

    def look(history):
        seen.append((len(history.loss), model.evaluate(X, y)["loss"]))
        return np.True_ if len(seen) == 3 else "anything else"

    history = model.fit(X, y, epochs=50, validation=(X, y), callback=look)
    assert seen == list(zip([1, 2, 3], history.val_loss))


def test_a_callback_may_change_the_weights():
    model = scalar()

    def clip(_):
        for p in model.parameters():
            p.data = min(p.data, 0.25)

    model.fit(X, y, epochs=5, callback=clip)
    assert weights(model).max() == 0.25


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: setattr(layer, "trainable", False),
        lambda layer: setattr(layer.neurons[1], "nonlin", "relu"),
        lambda layer: setattr(layer.neurons[1], "b", Value(0.0)),
    ],
)
def test_a_callback_that_changes_the_form_of_an_mlp_must_stop_the_run(change):
    model = scalar()
    with pytest.raises(ArgumentError, match="Return True"):
        model.fit(X, y, epochs=5, callback=lambda _: change(model.layers[0]))
    model = scalar()
    assert len(model.fit(X, y, epochs=5, callback=lambda _: not change(model.layers[0])).loss) == 1


def test_a_callbacks_error_is_not_taken_for_divergence():
    model, seen = dense(), []

    def fail(_):
        seen.append(weights(model))
        Value(0.0).log()

    with pytest.raises(mp.errors.DomainError) as caught:
        model.fit(X, y, callback=fail)
    assert len(caught.value.history.loss) == 1
    assert weights(model).tolist() == seen[0].tolist()


def test_a_perceptron_takes_both():
    model = nn.Perceptron(2)
    history = model.fit(*datasets.xor(), record=True, callback=lambda history: len(history.loss) == 2)
    assert [each.step for each in history.recorder.snapshots()] == list(range(9))


@pytest.mark.parametrize("build", [scalar, dense])
def test_snapshots_of_fit_hold_the_steps_own_numbers(build):
    model, twin = build(), build()
    first, second = model.fit(X, y, optimizer="gd", lr=0.5, epochs=2, record=True).recorder.snapshots()[:2]
    loss = nn.cross_entropy(twin(X), y) if build is dense else nn.binary_cross_entropy(list(map(twin, X)), y)
    loss.backward()
    assert first.loss == pytest.approx(loss.item())
    assert first.gradient == pytest.approx(Vector(twin.parameters()).gradient(), abs=1e-6)
    assert first.update == pytest.approx(-0.5 * first.gradient, abs=1e-6)
    assert second.weights == pytest.approx(first.weights + first.update)


class Line:
    def __init__(self):
        self.a, self.b = Value(0.0), Tensor(0.0)

    def __call__(self, x):
        return self.a * x + self.b


@pytest.mark.parametrize("when", ["before the update", "after zero_grad", "new leaves"])
def test_a_loop_is_recorded_however_it_is_written(when):
    model = Line()
    history = nn.History(model, [1.0], [2.0])
    for _ in range(100):
        loss = (model(1.0) - 2) ** 2
        loss.backward()
        if when != "after zero_grad":
            history.record(loss)
        if when == "new leaves":
            model.a, model.b = (type(p)(p.data - 0.0025 * p.grad) for p in (model.a, model.b))
        else:
            optim.SGD([model.a, model.b], lr=0.0025).step()
            model.a.grad = model.b.grad = 0
        if when == "after zero_grad":
            history.record(loss)
    assert history.loss == pytest.approx([4 * 0.99 ** (2 * step) for step in range(100)])
    snapshots = history.recorder.snapshots()
    assert snapshots[-1].step == 99
    for each in snapshots:
        assert each.gradient == pytest.approx([-4 * 0.99**each.step] * 2)


def test_snapshots_thin_out_and_cover_the_whole_run():
    w = Value(1.0)
    history = nn.History([w])
    for step in range(20_000):
        loss = w * w
        w.data = float(step)
        history.record(loss)
    steps = [each.step for each in history.recorder.snapshots()]
    assert 50 < len(steps) <= 65 and (steps[0], steps[-1]) == (0, 19_999)
    assert max(np.diff(steps)) < 1500
    assert list(history.recorder.graphs()) == [0, 4096, 16384, 19_999]


def test_a_large_model_keeps_fewer_snapshots():
    w = Tensor(np.zeros(400_000))
    history = nn.History([w])
    for _ in range(14):
        history.record(1.0)
    assert len(history.recorder.snapshots()) == 10


def test_mistakes_are_named():
    with pytest.raises(ArgumentError, match=r"History\(model"):
        nn.History().record(1.0)
    with pytest.raises(DataTypeError, match="no parameters"):
        nn.History(np.tanh, X, y).record(1.0)
    with pytest.raises(ShapeError, match="one number"):
        nn.History(dense(), X, y).record(Tensor([1.0, 2.0]))
    with pytest.raises(DataTypeError, match="leave them out"):
        nn.History(dense(), ["emma", "ava"])
    with pytest.raises(DataTypeError, match="callback"):
        dense().fit(X, y, callback=[print])
