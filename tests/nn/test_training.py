import os
import random

import numpy as np
import pandas as pd
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, datasets, nn, optim

X, Y = datasets.moons(70, seed=0)


def net(outputs=1, output="sigmoid", dropout=0.0, seed=0):
    return nn.Sequential([nn.Dense(16, "relu", 2), nn.Dropout(dropout), nn.Dense(outputs, output)], seed=seed)


def mlp(**options):
    random.seed(0)
    return nn.MLP(2, [4, 1], **options)


def weights(model):
    return np.concatenate([np.ravel(p.data) for p in model.parameters()])


def test_xor_is_solved_from_nearly_every_seed():
    inputs, labels = datasets.xor()
    models = [net(seed=seed) for seed in range(50)]
    for model in models:
        model.fit(inputs, labels, epochs=200)
    assert sum(model.evaluate(inputs, labels)["accuracy"] == 1 for model in models) >= 49


@pytest.mark.parametrize(
    ("outputs", "output", "loss", "labels"),
    [
        (1, "linear", "binary_cross_entropy", Y),
        (1, "linear", "hinge", 2 * Y - 1),
        (1, "linear", None, Y.astype(bool)),
        (1, "tanh", nn.mse, 2 * Y - 1),
        (2, "softmax", None, Y),
        (2, "sigmoid", "squared_error", Y),
        (2, "linear", lambda out, y: -mp.log_softmax(out)[np.arange(len(y)), y], Y),
    ],
)
def test_classify_answers_in_the_labels_that_fit_saw(outputs, output, loss, labels):
    model = net(outputs, output)
    model.fit(X, labels, loss=loss, epochs=100, lr=0.03)
    assert model.evaluate(X, labels)["accuracy"] == np.mean(model.classify(X) == labels) > 0.9
    assert model.classify(X[0]) == model.classify(X)[0]


@pytest.mark.parametrize("optimizer", ["adam", "AdamW", "sgd", "momentum", "gd", "cg", optim.Adam])
def test_every_optimizer_lowers_the_loss(optimizer):
    losses = net(dropout=0.05).fit(X, Y, optimizer=optimizer, lr=0.1, epochs=25).loss
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("outputs", [(1, "sigmoid"), (2, "softmax"), (1, "linear")])
def test_compiled_and_eager_runs_give_the_same_bits(outputs, monkeypatch):
    runs = []
    for threshold in 0, 10**9:
        monkeypatch.setattr("micrograd_plus.nn.training.fit._WORTH_COMPILING", threshold)
        model = net(*outputs, dropout=0.3)
        history = model.fit(X, Y, epochs=4, batch_size=16, validation=0.2, l1=1e-3, l2=1e-3, seed=3)
        runs.append((history, weights(model).tolist()))
    assert runs[0] == runs[1]


def test_the_seed_of_fit_covers_weights_not_yet_drawn():
    runs = [net(dropout=0.2, seed=None).fit(X, Y, epochs=2, seed=seed).loss for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert net().fit(X, Y, epochs=2).loss == net().fit(X, Y, epochs=2).loss


def test_a_squashed_last_layer_trains_exactly_as_its_logits_do():
    histories = [
        net(2, output).fit(300 * X, Y, "cross_entropy", epochs=3) for output in ("softmax", "linear")
    ]
    assert histories[0] == histories[1]


class PlainDescent:
    def __init__(self, params):
        self.params = params

    def step(self):
        for parameter in self.params:
            parameter.data -= 0.1 * parameter.grad


@pytest.mark.parametrize("activation", ["tanh", lambda v: v if v > 0 else 0.1 * v])
@pytest.mark.parametrize(
    "options",
    [
        lambda model: {"optimizer": "gd", "lr": 0.1},
        lambda model: {"optimizer": optim.SGD(model.parameters(), 0.1)},
        lambda model: {"optimizer": PlainDescent(model.parameters())},
    ],
)
def test_an_mlp_fits_as_a_loop_over_values_would(options, activation):
    fitted, looped = mlp(activation=activation), mlp(activation=activation)
    fitted.fit(X[:9], Y[:9], "mse", epochs=3, l2=0.01, **options(fitted))
    for _ in range(3):
        looped.zero_grad()
        (nn.mse([looped(x) for x in X[:9]], Y[:9]) + 0.01 * nn.l2(looped.parameters())).backward()
        PlainDescent(looped.parameters()).step()
    np.testing.assert_allclose(weights(fitted), weights(looped), atol=1e-12)


def test_weights_left_out_of_the_optimizer_stay_put():
    model = mlp()
    before = weights(model)
    model.fit(X, Y, optimizer=optim.Adam(model.layers[1].parameters()), epochs=2)
    assert (weights(model) != before).tolist() == [False] * 12 + [True] * 5


@pytest.mark.parametrize("optimizer", ["adam", "cg", optim.SGD])
def test_a_loss_may_read_an_mlps_own_values(optimizer):
    own, ours = mlp(activation="tanh"), mlp(activation="tanh")
    options = {"optimizer": optimizer, "lr": 0.05, "epochs": 3, "seed": 0}
    own.fit(X, Y, lambda out, y: nn.mse(out, y) + 0.5 * nn.l2(own.parameters()), **options)
    ours.fit(X, Y, "mse", l2=0.5, **options)
    np.testing.assert_allclose(weights(own), weights(ours), atol=1e-9)


@pytest.mark.parametrize("kind", [Value, Tensor])
@pytest.mark.parametrize("make", [net, mlp])
def test_the_optimizers_parameters_outside_the_model_are_trained(make, kind):
    model, level = make(), kind(0.0)
    optimizer = optim.SGD([*model.parameters(), level], lr=0.25)
    model.fit(X, Y, lambda out, y: nn.mse(out, y) + (level - 1) ** 2, optimizer, epochs=3, batch_size=70)
    assert level.item() == 1 - 0.5**3 and level.grad == 0


def test_an_optimizer_keeps_its_own_rate_after_a_schedule():
    model = net()
    optimizer = optim.Adam(model.parameters(), lr=0.02)
    model.fit(X, Y, optimizer=optimizer, lr=optim.cosine_decay(0.1), epochs=2)
    assert optimizer.lr == 0.02


@pytest.mark.parametrize("mode", [nn.predicting, mp.no_grad])
@pytest.mark.parametrize("loss", ["mse", lambda out, y: (out - y) ** 2])
def test_fit_trains_the_same_inside_any_mode(mode, loss):
    with mode():
        inside = net(dropout=0.5).fit(X, Y, loss, epochs=2)
    assert inside == net(dropout=0.5).fit(X, Y, loss, epochs=2)


def test_a_new_last_layer_is_read_afresh():
    model = net(2, "softmax")
    model.fit(X, Y, epochs=2)
    model.layers[-1] = nn.Dense(1, "sigmoid")
    model[-1].weight = np.linspace(-1, 1, 16)[None]
    assert np.array_equal(model.classify(X), model.predict(X)[:, 0] > 0.5)
    model.fit(X, Y, epochs=2, seed=0)
    assert model.evaluate(X, Y) == model.evaluate(X, Y, "binary_cross_entropy")


@pytest.mark.parametrize("make", [lambda: net(1, "tanh"), lambda: nn.Perceptron(2)])
def test_a_second_fit_on_one_class_keeps_the_labels_and_the_columns(make):
    model, frame = make(), pd.DataFrame(X, columns=["a", "b"])
    model.fit(frame, 2 * Y - 1, epochs=20)
    before = model.classify(X)
    model.fit(frame[["b", "a"]][Y == 1], Y[Y == 1], lr=0, epochs=1)
    assert set(before) == {-1, 1} and np.array_equal(model.classify(frame), before)


def test_whole_numbers_reach_a_formula_as_floats_would():
    class Wave(nn.Module):
        def __init__(self):
            self.height = Tensor(1.0)

        def forward(self, x):
            return self.height * x.sin() * x**-1

    whole, floats = Wave(), Wave()
    assert whole.fit([1, 2, 3], [2, 1, 0], epochs=5) == floats.fit([1.0, 2.0, 3.0], [2, 1, 0], epochs=5)
    assert whole.predict(2).tolist() == floats.predict([2.0, 3.0])[0].tolist()


def test_users_models_fit():
    class Line(nn.Module):
        def __init__(self):
            self.w, self.b = Value(0.0), Value(0.0)

        def __call__(self, x):
            return self.w * x[0] + self.b

        def parameters(self):
            return [self.w, self.b]

    class Table(nn.Module):
        def __init__(self):
            self.rows = Tensor(np.zeros(3))

        def forward(self, x):
            return self.rows[x[:, 0]]

    for model in Line(), Table():
        model.fit([0, 1, 2], [1, 3, 5], optimizer="cg", epochs=5)
        np.testing.assert_allclose(model.predict([2, 0]).ravel(), [5, 1], atol=1e-6)


@pytest.mark.parametrize("loss", [lambda out, y: (out - y) ** 2, lambda out, y: (out[:, 0] - y) ** 2])
@pytest.mark.parametrize("y", [X[:, 0], X[:, :1]])
def test_a_users_loss_is_paired_row_by_row(loss, y):
    own, ours = (net(1, "linear").fit(X, y, each, epochs=2).loss for each in (loss, "mse"))
    assert own == pytest.approx(ours, rel=1e-5)


def test_a_users_loss_may_use_other_arrays_as_long_as_the_batch():
    shares, targets = np.linspace(0, 2, len(X)), X[:, 0]
    model = net(1, "linear")
    expected = np.mean(shares * (model.predict(X)[:, 0] - targets) ** 2)
    history = model.fit(X, targets, lambda out, y: (shares[:, None] * (out - y) ** 2).mean(), "gd", epochs=1)
    assert history.loss[0] == pytest.approx(expected, rel=1e-5)


def test_a_users_loss_may_read_what_the_model_kept_for_each_example():
    class Sparse(nn.Module):
        def __init__(self):
            self.dense = nn.Dense(1)

        def forward(self, x):
            outputs = self.dense(x)
            self.cost = outputs * outputs
            return outputs

    model, held_out = Sparse(), (X[:3], X[:3, 0])
    history = model.fit(
        X, X[:, 0], lambda out, y: ((out - y) ** 2 + model.cost).mean(), epochs=2, validation=held_out
    )
    outputs = model.predict(X[:3])[:, 0]
    assert history.val_loss[-1] == pytest.approx(np.mean((outputs - X[:3, 0]) ** 2 + outputs**2), rel=1e-5)


def test_early_stopping_restores_the_best_weights():
    model, noise = net(), np.random.default_rng(0).integers(2, size=70)
    held_out = X[40:], noise[40:]
    history = model.fit(X[:40], noise[:40], lr=0.05, epochs=500, validation=held_out, patience=5)
    assert len(history.loss) == len(history.val_loss) == history.best_epoch + 6
    assert model.evaluate(*held_out)["loss"] == min(history.val_loss)
    assert len(history.plot().lines) >= 2


def test_early_stopping_restores_a_running_mean_too():
    class Centre(nn.Module):
        def __init__(self):
            self.mean = np.zeros(4)

        def forward(self, x):
            if nn.is_training():
                self.mean += 0.5 * (x.data.mean(0) - self.mean)
            return x - self.mean

    model, held_out = nn.Sequential([nn.Dense(4), Centre(), nn.Dense(1)], seed=0), (X[40:], 1 - Y[40:])
    history = model.fit(X[:40], Y[:40], lr=0.1, validation=held_out, patience=5)
    assert model.evaluate(*held_out)["loss"] == min(history.val_loss) < history.val_loss[-1]


def test_lists_and_data_frames_give_the_same_and_columns_go_by_name():
    frame, model = pd.DataFrame(X, columns=["a", "b"]), net()
    assert model.fit(frame, pd.Series(Y), epochs=2) == net().fit(X.tolist(), Y.tolist(), epochs=2)
    assert np.array_equal(model.predict(frame[["b", "a"]]), model.predict(frame))
    assert model.predict(frame.iloc[3][["b", "a"]]) == model.predict(X[3])
    renamed = frame.rename(columns={"a": "c"})
    for mistake in renamed, renamed.iloc[0]:
        with pytest.raises(mp.MicrogradError, match=r"X has \['c', 'b'\]"):
            model.predict(mistake)


@pytest.mark.parametrize("epochs", [3, 600])
@pytest.mark.parametrize("make", [lambda: net(1, "linear"), lambda: mlp(activation="linear")])
def test_divergence_leaves_finite_weights(make, epochs):
    model = make()
    with pytest.raises(nn.DivergenceError, match=r"step \d+ .* learning rate"):
        model.fit(X, 100 * X[:, 0], optimizer="sgd", lr=50, epochs=epochs)
    assert np.isfinite(model.predict(X)).all()


def test_ctrl_c_keeps_what_was_learned():
    def rate(done):
        if done >= 0.5:
            raise KeyboardInterrupt
        return 0.1

    stopped, finished = mlp(), mlp()
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(X, Y, optimizer="gd", lr=rate, epochs=10)
    finished.fit(X, Y, optimizer="gd", lr=0.1, epochs=4)
    assert np.array_equal(weights(stopped), weights(finished))


def test_progress_shows_only_when_asked_off_a_terminal(capsys):
    net().fit(X, Y, epochs=2)
    assert capsys.readouterr() == ("", "")
    net().fit(X, Y, epochs=2, progress=True)
    assert "2/2" in capsys.readouterr().err


class Scaled(nn.Module):
    def __init__(self, start):
        self.w = 0.1 * start

    def forward(self, x):
        return x @ self.w


@pytest.mark.parametrize(
    ("model", "arguments", "words"),
    [
        (net(), {"loss": "cross_entropy"}, "single output"),
        (net(), {"loss": "hinge"}, "does not suit"),
        (net(2, "softmax"), {"loss": "binary_cross_entropy"}, "does not suit"),
        (net(), {"loss": "mse", "y": 2 * Y - 1}, "between 0 and 1"),
        (net(), {"y": Y + 1}, "but got 2"),
        (net(2, "softmax"), {"y": Y + 1}, "0 to 1, but got 2"),
        (net(), {"X": np.where(X[5, 1] == X, np.nan, X)}, "NaN at row 5, column 1"),
        (net(), {"y": ["cat"] * 70}, "'cat'"),
        (net(), {"y": Y[1:]}, "70 examples"),
        (net(), {"X": np.ones((70, 3))}, "needs 2"),
        (net(), {"X": np.ones((70, 2, 2))}, "Flatten"),
        (net(), {"patience": 3}, "validation"),
        (net(), {"epochs": 0}, "epochs"),
        (net(), {"optimizer": optim.Adam(net().parameters())}, "another model"),
        (net(), {"X": np.ones((70, 2, 2)), "y": np.ones((70, 1))}, "Flatten"),
        (net(), {"X": pd.DataFrame(X)[::-1], "y": pd.Series(Y)}, "different orders"),
        (net(), {"loss": lambda out, y: (out.detach() - y) ** 2}, "does not depend"),
        (net(), {"lr": lambda done: -0.1}, "that the schedule gives"),
        (net().add(nn.Dropout(0.1)), {}, "Dropout after the last sigmoid"),
        (net(2, "softmax").add(mp.softmax), {}, "softmax and then softmax"),
        (net(1, "step"), {}, "slope of 0"),
        (mlp(activation="step"), {}, "slope of 0"),
        (Scaled(Tensor([1.0, 1.0])), {}, "w', which is the result of multiply"),
    ],
)
def test_mistakes_are_refused_before_any_step(model, arguments, words):
    before = [np.copy(p.data) for p in model.parameters()]
    with pytest.raises(mp.MicrogradError, match=words):
        model.fit(**{"X": X, "y": Y} | arguments)
    assert all(np.array_equal(p.data, old) for p, old in zip(model.parameters(), before))


@pytest.mark.skipif("MNIST_DIR" not in os.environ, reason="needs the MNIST files: set MNIST_DIR")
def test_real_digits():
    train, held_out = datasets.split(*datasets.load_mnist(os.environ["MNIST_DIR"])[0], seed=0)
    model = nn.Sequential([nn.Dense(16, "relu"), nn.Dense(16, "relu"), nn.Dense(10, "softmax")], seed=0)
    assert model.fit(*train, epochs=5, validation=held_out).val_accuracy[-1] > 0.93


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("broken", [np.nan, np.inf])
def test_predict_names_a_number_that_is_not_finite(broken, dtype):
    rows = np.ones((3000, 2), dtype)
    rows[2500, 1] = broken
    with pytest.raises(mp.MicrogradError, match="row 2500, column 1"):
        net().predict(rows)
