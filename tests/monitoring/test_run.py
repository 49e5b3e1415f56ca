"""What is worked out from the snapshots, against the same numbers found by hand."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, datasets, nn, optim, plots
from micrograd_plus.errors import ArgumentError
from micrograd_plus.monitoring import Run, passes
from micrograd_plus.monitoring.behaviour import behaviour
from micrograd_plus.monitoring.findings import has_learned_little
from micrograd_plus.optim.vector import Vector
from tests.monitoring.programs import Brain, Stack, bars, by_batch, by_example, descend, wave

X, y = datasets.moons(12, seed=0)


def shapes(run):
    return [(layer.links.shape, layer.activation) for layer in run.layers]


@pytest.mark.parametrize(
    "squash, name",
    [
        (Value.relu, "relu"),
        (lambda z: mp.maximum(z, 0), "relu"),
        (lambda z: 1 / (1 + (-z).exp()), "sigmoid"),
        (lambda z: ((2 * z).exp() - 1) / ((2 * z).exp() + 1), "tanh"),
        (lambda z: z * z.sigmoid(), ""),
    ],
)
def test_hand_written_neurons_are_found_and_read(squash, name):
    model = Brain([2, 3, 2, 1], squash)
    run = Run(by_example(model, X, y, lr=0, steps=2), with_grid=True)
    assert shapes(run) == [((3, 2), name), ((2, 3), name), ((1, 2), "")]
    for layer, row in zip(run.layers, model.rows):
        weights = run.last.snapshot.weights
        assert weights[layer.links].tolist() == [[gain.data for gain in cell.gains] for cell in row]
    hidden = [[cell.fire(x).data for cell in model.rows[0]] for x in X.tolist()]
    assert run.last.statistics[0].activations == pytest.approx(np.percentile(hidden, [5, 50, 95]))
    corner = [run.axes[0][-1], run.axes[1][0]]
    assert run.last.surface[len(run.axes[0]) - 1, 0] == pytest.approx(model(corner).data)


@pytest.mark.parametrize("start", [0.0, 1e-9, 40.0])
@pytest.mark.parametrize(
    "squash, name",
    [
        (lambda z: 1 / (1 + (-z).exp()), "sigmoid"),
        (lambda z: (z.exp() - (-z).exp()) / (z.exp() + (-z).exp()), "tanh"),
        (lambda z: (1 + z.exp()).log(), "softplus"),
        (lambda z: (z + abs(z)) / 2, "relu"),
        (lambda z: z / 50, ""),
        (lambda z: z * 1, ""),
    ],
)
def test_an_activation_is_known_whatever_the_first_weights(squash, name, start):
    w = Value(start)
    history = descend(lambda x: squash(w * x), [1.0, 2.0], [0.5, 0.7], lambda: w * w, 0, 1, [w])
    assert [layer.activation for layer in Run(history).layers] == [name]


def test_a_product_with_a_mask_is_a_relu():
    run = Run(by_batch(Stack([2, 5, 1], lambda z: z * (z.data > 0)), X, y, steps=1))
    assert shapes(run) == [((5, 2), "relu"), ((1, 5), "")]


def test_logistic_regression_from_zeros_is_cut_at_a_half():
    model = Brain([2, 1], last=lambda z: 1 / (1 + (-z).exp()))
    for parameter in model.parameters():
        parameter.data = 0.0
    run = Run(by_example(model, X, y, lr=2))
    assert run.last.outcome.accuracy == np.mean([(model(x).data > 0.5) == t for x, t in zip(X, y)]) > 0.7


@pytest.mark.parametrize("start", [np.zeros((2, 2)), np.eye(2)])
@pytest.mark.parametrize("is_turned", [False, True])
def test_square_weights_are_linked_the_right_way_round(start, is_turned):
    A, B = Tensor(start), Tensor(start)

    def model(x):
        return (x @ A.T).tanh() @ B.T if is_turned else (x @ A).tanh() @ B

    run = Run(descend(model, X, y, lambda: nn.cross_entropy(model(X), y), 0, 1, [A, B]))
    for layer, weights in zip(run.layers, (A, B), strict=True):
        places = run.replica.places[weights]
        assert layer.links.tolist() == (places if is_turned else places.T).tolist()


def test_weights_are_named_as_they_are_typed():
    weights = {"in": Tensor(np.ones((2, 3))), "rest": [Tensor(np.ones((3, 1)))]}

    def model(x):
        return (x @ weights["in"]).tanh() @ weights["rest"][0]

    run = Run(descend(model, X, y, lambda: model(X).sum(), 0, 1, [weights["in"]]))
    assert [layer.kind for layer in run.layers] == ['weights["in"]', 'weights["rest"][0]']
    grid = np.array([[Value(1.0), Value(2.0)], [Value(3.0), Value(4.0)]])
    run = Run(descend(lambda: grid, None, None, grid.sum, 0, 1, [grid[0, 0]]))
    assert [layer.name for layer in run.layers] == ["grid"]
    with run.replica.borrowed():
        assert passes._names(run)[grid[1, 0]] == "grid[1][0]"


def test_a_model_that_branches_is_run_for_each_point():
    model = Brain([2, 3, 1], lambda z: max(z, 0))
    run = Run(by_example(model, X, y, lr=0, steps=1))
    assert run.last.outputs[:, 0] == pytest.approx([model(x).data for x in X.tolist()])
    assert [layer.weights.size for layer in run.layers] == [9, 4]


@pytest.mark.parametrize(
    "spell",
    [
        lambda a, b: lambda x: a * x + b,
        lambda a, b: lambda x: a * x[0] + b,
        lambda a, b: lambda x: [a * Value(x[0]) + b],
        lambda a, b: lambda X: [a * x + b for x in X[:, 0]],
    ],
)
def test_any_usual_way_of_calling_works(spell):
    a, b = Value(2.0), Value(1.0)
    inputs, targets = wave(6)
    run = Run(descend(spell(a, b), inputs, targets, lambda: a * b, 0, 1, [a, b]))
    assert run.last.outputs == pytest.approx(2 * inputs + 1)


def test_statistics_are_those_of_the_step():
    model = Stack([2, 5, 1], mp.relu)
    model.b[0].data[0, :2] = -50
    W = model.W[0].data.copy()
    hidden = np.maximum(X @ W + model.b[0].data, 0)
    loss = nn.mse(model.forward(X), y)
    loss.backward()
    gradient = model.W[0].grad.copy()
    run = Run(by_batch(model, X, y, lr=0.1, steps=2))
    first = run.moments[0].statistics[0]
    assert shapes(run) == [((5, 2), "relu"), ((1, 5), "")]
    assert first.activations == pytest.approx(np.percentile(hidden, [5, 50, 95]))
    assert first.gradients == pytest.approx(np.percentile(abs(gradient), [5, 50, 95]))
    assert first.gradient == pytest.approx(np.sqrt(np.mean(gradient**2)))
    assert first.update == pytest.approx(0.1 * np.linalg.norm(gradient) / np.linalg.norm(W))
    assert first.dead == 0.4


@pytest.mark.parametrize(
    "labels, loss, cut",
    [
        (y, nn.mse, 0.5),
        (y, nn.binary_cross_entropy, 0),
        (y, lambda outputs, t: nn.mse(outputs.sigmoid(), t), 0),
        (2 * y - 1, nn.mse, 0),
    ],
)
def test_a_loops_loss_says_where_its_output_is_cut(labels, loss, cut):
    task = Run(by_batch(Stack([2, 3, 1], mp.relu), X, labels, steps=1, loss=loss)).task
    assert (task.kind, task.threshold) == ("yes_or_no", cut)


@pytest.mark.parametrize(
    "chance",
    [lambda z: z.softmax()[:, 1], lambda z: (z[:, 0].tanh() + 1) / 2, lambda z: (2 * z[:, 0]).sigmoid()],
)
def test_chances_are_cut_at_a_half_however_they_are_made(chance):
    stack = Stack([2, 3, 2])

    def model(x):
        return chance(stack.forward(x))

    def cost():
        return -(y * model(X).log() + (1 - y) * (1 - model(X)).log()).mean()

    history = descend(model, X, y, cost, 0.2, 100, stack.parameters())
    run = Run(history)
    assert run.last.outcome.accuracy == np.mean((run.last.outputs[:, 0] > 0.5) == y) > 0.7


def test_logits_that_grow_as_the_loss_falls_are_no_fault():
    inputs, labels = datasets.moons(80, seed=0)
    model = Stack([2, 16, 1], mp.relu)
    history = nn.History(model, inputs, labels)
    for step in range(600):
        loss = nn.binary_cross_entropy(model.forward(inputs), labels)
        loss.backward()
        if not step % 20:
            history.record(loss.item())
        for p in model.parameters():
            p.data, p.grad = p.data - 0.5 * p.grad, None
    assert history.loss[-1] < 0.2 * history.loss[0]
    assert history.findings() == [] and not has_learned_little(Run(history))


def test_the_view_suits_the_data():
    def view(inputs, targets, outputs, loss=nn.mse):
        history = by_batch(Stack([inputs.shape[1], 3, outputs]), inputs, targets, steps=1, loss=loss)
        found = behaviour(Run(history, with_grid=True))
        return found["kind"], found.get("images") is not None

    table = np.random.default_rng(0).normal(size=(30, 64))
    assert view(X, y, 1) == ("plane", False)
    assert view(*wave(), 1) == ("curve", False)
    assert view(table, table[:, 0], 1) == ("pairs", False)
    assert view(table, np.arange(30) % 3, 3, nn.cross_entropy) == ("samples", False)
    assert view(*bars(), 3, nn.cross_entropy) == ("samples", True)


def test_saving_touches_nothing_of_the_users(tmp_path):
    model = Brain([2, 2, 1], lambda z: z.tanh() + 0 * random.random())
    history = by_example(model, X, y, steps=3)
    with open(__file__) as model.log:

        def state():
            return (
                model.calls,
                random.getstate(),
                [(p.data, p.grad, vars(p).copy()) for p in model.parameters()],
            )

        before = state()
        history.save(tmp_path / "run.html")
        assert state() == before


def test_saving_from_a_callback_changes_no_number(tmp_path):
    def fitted(callback):
        model = nn.Sequential([nn.Dense(4, "tanh"), nn.Dropout(0.5), nn.Dense(2)], seed=0)
        model.fit(X, y, epochs=3, record=True, callback=callback)
        return Vector(model.parameters()).read().tolist()

    assert fitted(lambda history: history.save(tmp_path / "run.html")) == fitted(None)


class Centred(nn.Module):
    def __init__(self):
        self.w, self.mean = Tensor([[1.0], [2.0]]), np.zeros(2)

    def forward(self, x):
        if nn.is_training():
            self.mean = 0.5 * self.mean + 0.5 * x.data.mean(0)
        return (x - self.mean) @ self.w


def test_each_moment_has_the_state_of_its_time():
    model, seen = Centred(), []
    history = model.fit(X, y, epochs=4, record=True, callback=lambda _: seen.append(model.predict(X)))
    assert np.array([moment.outputs for moment in Run(history).moments[1:]]) == pytest.approx(np.array(seen))


def test_a_run_outlives_changes_to_its_model():
    model = nn.Sequential([nn.Dense(4, "tanh"), nn.Dense(1)], seed=0)
    history = model.fit(X, y, epochs=3, record=True)
    expected = model.predict(X)
    model.add(nn.Dense(3)).fit(X, y, epochs=2)
    for kept in history, pickle.loads(pickle.dumps(history)):
        assert Run(kept).last.outputs == pytest.approx(expected)


@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.Sequential([nn.Dense(4, "tanh"), nn.Dropout(0.5), nn.Dense(2)], seed=0),
        lambda: nn.MLP(2, [3, 2]),
        lambda: nn.MLP(2, [3, 1], output="sigmoid"),
    ],
)
def test_a_step_of_fit_is_taken_again_exactly(build):
    run = Run(build().fit(X, y, epochs=3, batch_size=5, l2=0.01, record=True))
    for snapshot in (moment.snapshot for moment in run.moments[:-1]):
        with run.replica.borrowed():
            loss = passes.taken_again(run, snapshot)
            loss.backward()
            assert loss.item() == pytest.approx(snapshot.loss + 0.01 * np.sum(snapshot.weights**2), rel=1e-5)
            assert run.replica.vector.gradient() == pytest.approx(snapshot.gradient, abs=1e-6)


@pytest.mark.parametrize("suffix", [".html", ".gif"])
def test_a_run_that_was_cut_short_is_saved(suffix, tmp_path):
    def interrupting(outputs, targets):
        if next(steps) == 4:
            raise KeyboardInterrupt
        return nn.mse(outputs, targets)

    steps = iter(range(99))
    with pytest.raises(KeyboardInterrupt) as interrupted:
        nn.MLP(1, [2, 1]).fit(*wave(8), loss=interrupting, record=True)
    steps = iter(range(5, 99))
    with pytest.raises(nn.DivergenceError) as diverged:
        nn.Sequential([nn.Dense(1)]).fit(*wave(), optimizer="sgd", lr=1e30, record=True)
    for caught in interrupted, diverged:
        assert caught.value.history.save(tmp_path / f"run{suffix}").stat().st_size > 5000


def test_the_animation_has_a_frame_for_each_moment(tmp_path):
    with Image.open(by_batch(Stack([2, 2, 1]), X, y, steps=3).save(tmp_path / "run.gif")) as animation:
        assert animation.n_frames == 3


def test_the_page_needs_no_compiled_library_but_numpy(tmp_path):
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "PIL", "resvg_py", "pygraphviz", "safetensors"]))
from micrograd_plus import datasets, nn
nn.MLP(2, [2, 1]).fit(*datasets.xor(), epochs=3, record=True).save({str(tmp_path / "run.html")!r})
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_long_run_of_a_deep_toy_stays_small(tmp_path):
    history = by_batch(Stack([2, *[16] * 6, 1]), X, y, steps=150, lr=0.01)
    assert history.save(tmp_path / "run.html").stat().st_size < 3e6


def test_the_plot_shows_each_layers_statistics():
    history = by_batch(Stack([2, 3, 1]), X, y, steps=5)
    panels, run = plots.layer_statistics(history), Run(history)
    for panel, name in (panels[1], "gradient"), (panels[2], "saturated"), (panels[3], "update"):
        np.testing.assert_array_equal([line.get_ydata() for line in panel.lines], run.series(name).T)
    assert history.plot().get_xlabel() == "step"


def test_what_cannot_be_saved_says_why(tmp_path):
    model = nn.MLP(2, [2, 1])
    unrecorded = model.fit(X, y, epochs=1)
    assert unrecorded._repr_html_() is None
    with pytest.raises(ArgumentError, match="record=True"):
        unrecorded.save(tmp_path / "run.html")
    with pytest.raises(ArgumentError, match=r"\.html"):
        model.fit(X, y, epochs=1, record=True).save(tmp_path / "run.png")
    assert not list(tmp_path.iterdir())


def test_a_pass_too_large_for_the_page_is_shown_on_fewer_examples():
    images, labels = bars(64)
    model = nn.Sequential([nn.Conv2d(4, 3), nn.BatchNorm(), mp.relu, nn.Flatten(), nn.Dense(3)], seed=0)
    run = Run(model.fit(images.reshape(-1, 1, 8, 8), labels, epochs=2, batch_size=64, record=True))
    assert [(layer.kind, layer.activation) for layer in run.layers] == [
        ("Conv2d", ""),
        ("BatchNorm", "relu"),
        ("Dense", ""),
    ]
    assert run.last.outputs == pytest.approx(model.predict(images.reshape(-1, 1, 8, 8)), abs=1e-5)
    assert [each["note"] for each in passes.passes(run, [], room=9e6)] == ["", ""]
    assert "8 of its 64" in passes.passes(run, [], room=4e5)[0]["note"]


def test_a_sequence_model_shows_what_it_says_comes_next():
    words = np.random.default_rng(0).integers(5, size=(6, 4))
    model = nn.Sequential([nn.Embedding(5, 3), nn.LSTM(4), nn.Dense(5)], seed=0)
    run = Run(model.fit(words[:, :2], words[:, 2:], epochs=2, record=True), with_grid=True)
    assert [layer.kind for layer in run.layers] == ["Embedding", "LSTM", "Dense"]
    assert behaviour(run)["answers"][-1] == list(map(str, model.classify(words[:, :2])[:, -1]))


def test_a_loop_with_labels_of_minus_one_needs_no_threshold_for_its_boundary():
    model = nn.Sequential([nn.Dense(1, input_dim=2)], seed=0)
    assert plots.decision_boundary(model, X, 2 * y - 1).get_legend() is not None
    with pytest.raises(ArgumentError, match="lambda X"):
        plots.decision_boundary(model, X, y)


@pytest.mark.parametrize(("way", "is_compared"), [("plain", True), ("scaled", False), ("poisson", False)])
def test_outputs_are_compared_with_the_targets_only_if_the_loss_draws_them_together(way, is_compared):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 1))
    y = rng.poisson(np.exp(1.5 + 0.8 * X)).astype(float)
    model = nn.Sequential([nn.Dense(1, input_dim=1)], seed=0)
    history, optimizer = nn.History(model, X, y), optim.Adam(model.parameters(), lr=0.1)
    targets = (y - y.mean()) / y.std() if way == "scaled" else y
    for _ in range(200):
        optimizer.zero_grad()
        outputs = model(X)
        loss = (outputs.exp() - y * outputs).mean() if way == "poisson" else nn.mse(outputs, targets)
        loss.backward()
        history.record(loss)
        optimizer.step()
    run = Run(history)
    assert (run.last.outcome is not None) == is_compared
    assert not has_learned_little(run) and not history.findings()
