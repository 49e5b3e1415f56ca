"""A step's effect on gradients, its errors, and its source."""

import copy
import os
import subprocess
import sys
import tracemalloc
from functools import reduce

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn, optim
from micrograd_plus.errors import StaleGradientError
from tests.compiler.harness import Pair, batches, tensor, values, zero


def warmed(f, params, *args, backend="numpy"):
    """A step that is past its checks, so that what follows tests the replay."""
    step = mp.compile(f, params, backend)
    for _ in range(3):
        step(*args)
        zero(params)
    return step


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_gradients_add_up_from_the_first_call(kind):
    w, unused = kind(3.0), kind(1.0)
    w.grad = 1.0
    step = mp.compile(lambda x: w * w * x, [w, unused, w])
    assert [(step(2.0), float(w.grad)) for _ in range(4)] == [(18, 13), (18, 25), (18, 37), (18, 49)]
    assert unused.grad == 0


@pytest.mark.parametrize("kind", [Value, Tensor])
@pytest.mark.parametrize("calls", [1, 2, 5])
def test_a_forgotten_zero_grad_gets_the_eager_message(kind, calls):
    w = kind(3.0, label="w")
    step = mp.compile(lambda: w * w, [w])
    for _ in range(calls):
        step()
    w.data -= 1
    step()
    with pytest.raises(StaleGradientError, match=r"'w'.*zero_grad"):
        print(w.grad)
    w.grad = 0
    step()
    assert w.grad == 4


@pytest.mark.parametrize(
    ("loss", "bad"),
    [
        (mp.log, -1.0),
        (mp.sqrt, 0.0),
        (lambda z: 1 / z, 0.0),
        (lambda z: z ** (1 / 3), -8.0),
        (mp.exp, 1000.0),
        (lambda z: z * z, 1e200),
        (lambda z: mp.tanh(z * 1e200), 1e200),
        (lambda z: z / (z * 1e200), 1e200),
        (lambda z: mp.where(z < 9, z * 1e200, z), 1e200),
        (lambda z: mp.where(z > 0, mp.sqrt(z), 0), 0.0),
        (lambda z: z * z, float("nan")),
        (lambda z: mp.where(z == z + 0 * 1.0, 0, z * z) + mp.where(z > 0, z * z, 0), float("nan")),
    ],
)
@pytest.mark.parametrize("kind", ["floats", "vectorised", "tensors", "numba"])
def test_faults_get_the_eager_message_and_leave_gradients_alone(loss, bad, kind):
    params = (
        [Tensor([1.0, 1.0])]
        if kind == "tensors"
        else [Value(1.0) for _ in range(1 + 199 * (kind == "vectorised"))]
    )

    def f(x):
        return loss(params[0] * x).sum() if kind == "tensors" else sum(loss(w * x) for w in params)

    if kind == "numba":
        pytest.importorskip("numba")
    step = warmed(f, params, 1e-100, backend="numba" if kind == "numba" else "numpy")
    params[0].grad = 7.0
    with pytest.raises(mp.MicrogradError) as eager:
        f(bad).backward()
    with pytest.raises(type(eager.value)) as compiled:
        step(bad)
    assert str(compiled.value) == str(eager.value)
    assert compiled.value.__context__ is None or compiled.value.__suppress_context__
    assert np.all(params[0].grad == 7)
    assert step(1e-100) == pytest.approx(f(1e-100).item())


def test_a_label_out_of_range_gets_the_eager_message():
    logits = tensor(2, 3)
    step = warmed(lambda y: nn.cross_entropy(logits, y), [logits], np.array([0, 1]))
    with pytest.raises(mp.MicrogradError, match="from 0 to 2, but got -1"):
        step(np.array([0, -1]))


def test_masks_and_extremes_are_as_quiet_as_in_the_eager_pass():
    w = tensor(3)
    calls = [(np.array(mask),) for mask in ([0, -np.inf, 0], [1000.0, 0, -1000], [-np.inf, 0, 0])]
    Pair(lambda mask: mp.softmax(w + mask)[2] + mp.sigmoid(w + mask).sum(), [w]).replays(calls)


def test_a_step_under_no_grad_is_refused_as_backward_is():
    (w,) = params = values(1)
    step = warmed(lambda: w * w, params)
    with mp.no_grad(), pytest.raises(mp.MicrogradError, match="no_grad"):
        step()


def test_no_two_gradients_share_an_array_and_no_later_call_edits_one():
    a, b, c = params = [tensor(3, seed=seed) for seed in range(3)]
    step = warmed(lambda x: ((a + b) * x).sum() + c.sum(), params, np.ones(3))
    x = np.arange(3.0)
    step(x)
    a.grad += 10
    c.grad += 10
    kept = b.grad
    zero(params)
    step(x * 2)
    assert (kept.tolist(), x.tolist(), c.grad.tolist()) == ([0, 1, 2], [0, 1, 2], [1, 1, 1])


def test_an_operation_that_hands_back_its_input_is_not_overwritten():
    w, targets = tensor(2, 2), np.array([[0.25, 0.75], [1.0, 0.0]])
    Pair(lambda t: nn.cross_entropy(w, t), [w], tolerance=0).replays([(targets,)])
    assert targets.tolist() == [[0.25, 0.75], [1.0, 0.0]]


def test_an_element_is_read_before_its_array_is_reused():
    w = tensor(3)

    def loss(x):
        scaled = w * x
        first = scaled[0]
        return ((scaled + 1).tanh() + first).sum()

    Pair(loss, [w], tolerance=0).replays(batches(3))


def test_training_takes_the_very_same_path():
    ends = []
    for compiled in False, True:
        model = nn.Sequential([nn.Dense(8, "relu", input_dim=3), nn.Dense(3, "softmax")], seed=0)
        optimizer = optim.Adam(model.parameters(), 0.01)

        def loss(X, y, model=model):
            return nn.cross_entropy(model(X), y)

        step = mp.compile(loss, model) if compiled else lambda X, y, loss=loss: loss(X, y).backward()
        for X, scores in batches((10, 3), (10, 3), count=20) + batches((3, 3), (3, 3)):
            optimizer.zero_grad()
            step(X.astype(np.float32), scores.argmax(1))
            optimizer.step()
        ends.append([param.data.tobytes() for param in model.parameters()])
    assert ends[0] == ends[1]


@pytest.mark.parametrize(
    "loss", [lambda w: w, lambda w: Value(2.0), lambda w: w.detach() * 2, lambda w: w * 0]
)
def test_the_least_that_a_loss_can_be(loss):
    (w,) = params = values(1)
    Pair(lambda: loss(w), params).replays([()])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda w: mp.compile(w * 2, [w]), "needs a function"),
        (lambda w: mp.compile(lambda: w, [w, 2.0]), "item 1 of params is a float"),
        (lambda w: mp.compile(lambda: w, [w * 2]), "result of multiply"),
        (lambda w: mp.compile(lambda: None, [w])(), "returned None"),
        (lambda w: mp.compile(lambda: w.data, [w])(), "returned a float"),
        (lambda w: mp.compile(lambda: (w, 0.5), [w])(), "first of several"),
        (lambda w: mp.compile(lambda: w * Tensor([1, 2]), [w])(), "starts from one number"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(mp.MicrogradError, match=message):
        attempt(Value(1.0))


def test_constants_are_folded_and_dead_and_repeated_work_is_dropped():
    w = Value(0.5, label="w")

    def loss(x):
        (w * x).cos()
        return mp.exp(w * x) * mp.exp(w * x) + w * (Value(2.0) * 3).relu()

    source = warmed(loss, [w], 1.0).source
    assert source.count("exp(") == source.count("w * x") == 1
    assert "w * 6.0" in source
    assert "cos" not in source


def test_slicing_a_tensor_many_times_does_not_cost_an_array_for_each_slice():
    table = tensor(50, 2)
    source = Pair(lambda: sum(row.tanh().sum() for row in table), [table], tolerance=0).replays([()])
    assert source.count("np.zeros") == 1


@pytest.mark.parametrize(
    "label", ["x", "np", "loss", "lambda", "v1", "exp", "ﬁ", "a; raise KeyError", "a\nb", "None"]
)
def test_no_label_or_key_becomes_code(label):
    a, b = params = [Value(0.5, label=label), Value(0.25, label=label)]
    Pair(lambda x, d: mp.exp(a * x) + b * d[label], params).replays([(x, {label: -x}) for x in (1.0, 2.0)])


class Fit:
    def __init__(self):
        self.w = Value(2.0)
        self.step = mp.compile(self.loss, [self.w])

    def loss(self, x):
        return self.w * x


def test_a_copy_of_a_step_acts_on_the_copy_of_its_model():
    original = Fit()
    for _ in range(3):
        original.step(1.0)
    twin = copy.deepcopy(original)
    twin.step(5.0)
    assert (original.w.grad, twin.w.grad) == (3, 8)


def test_the_source_is_the_same_in_every_process():
    program = (
        "import random, numpy as np, micrograd_plus as mp; random.seed(0); model = mp.nn.MLP(3, [9, 9, 1]);"
        "step = mp.compile(lambda X: sum(model(x) ** 2 for x in X), model);"
        "step(np.ones((20, 3))); print(step.source)"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert b".dot(" in first


def test_a_loop_over_many_rows_takes_memory_in_proportion():
    w = tensor(20, 20)
    pair = Pair(lambda X: sum(row.tanh() for row in X @ w).sum(), [w])
    tracemalloc.start()
    pair(np.ones((400, 20)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * (400 * 20 * 8) / 2  # an array of zeros for each row's gradient would be twice this
    pair.replays(batches((400, 20)))


def test_a_gradient_whose_square_would_overflow_is_still_replayed():
    w = tensor(3, dtype=np.float32)
    Pair(lambda x: (w * x).sum(), [w]).replays([(np.full(3, 1e30, np.float32),)])


def test_a_replay_frees_each_array_after_its_last_use():
    w, x = tensor(100, 100), np.ones((100, 100))
    step = warmed(lambda x: (reduce(lambda y, _: np.tanh(y).T, range(30), x) * w).sum(), [w], x)
    tracemalloc.start()
    step(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * x.nbytes


def test_a_block_of_a_transformer_gives_the_same_bits():
    embed, attend, norm, out = nn.Embedding(9, 8), nn.Attention(2, causal=True), nn.LayerNorm(), nn.Dense(9)

    def loss(X, y):
        x = embed(X)
        return nn.cross_entropy(out((x + attend(norm(x))).relu()), y)

    calls = list(map(tuple, np.random.default_rng(0).integers(9, size=(4, 2, 3, 5))))
    loss(*calls[0])
    Pair(loss, [p for layer in (embed, attend, norm, out) for p in layer.parameters()], 0).replays(calls)
