"""Whatever is passed to a step is read afresh."""

import math
from collections import namedtuple
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.compiler import EagerWarning
from micrograd_plus.compiler.step import MOST_RECORDINGS
from tests.compiler.harness import Pair, batches, tensor, values

Point = namedtuple("Point", "x y")
NUMBERS = [0.5, -1.25, 2.0, 0.75, -3.0]


@pytest.mark.parametrize(
    ("make", "use"),
    [
        (float, lambda x: x),
        (int, lambda n: n / 2 + n // 2 + n % 3 - 2**n),
        (np.float32, lambda x: x * 1.1),
        (np.float64, lambda x: np.float64(2) * x + np.exp(x) + np.clip(x, 0, 1) + np.abs(x)),
        (float, lambda x: mp.exp(x) + abs(x) + round(x) + (x > 0) + ((x > 0) & (x < 1))),
        (float, lambda x: Value(x, label="x").tanh()),
        (Value, lambda x: x.tanh()),
        (np.array, lambda x: x * 2),
        (lambda x: [x, 1], sum),
        (lambda x: ([x, 1], (2, x)), lambda pair: (pair[0] + [3])[0] * (pair[1] + (4,))[1]),
        (lambda x: [[x], [1, x]], lambda rows: rows[0][0] + rows[1][1]),
        (lambda x: {"x": x, "name": "a"}, lambda entry: entry["x"]),
        (lambda x: Point(x, [x]), lambda point: point.x * point.y[0]),
        (lambda x: np.array([[1, x]]), lambda X: X[0][1] + X[-1, -1] + X.tolist()[0][1] + X.sum()),
        (lambda x: Tensor([1, x]), lambda t: t.exp().sum()),
    ],
)
def test_numbers_in_any_wrapping(make, use):
    (w,) = params = values(1)
    Pair(lambda x: (w * use(x) - 1) ** 2, params).replays([(make(x),) for x in NUMBERS])


@pytest.mark.parametrize(
    "prepare",
    [
        lambda X: (X - X.mean(axis=0)) / np.std(X, axis=0),
        lambda X: np.hstack([X[:, :2], np.ones((len(X), 1))]),
        lambda X: np.log1p(np.abs(X)).astype(np.float32),
        lambda X: np.where((X > 0) & ~(X > 1), X, 0.5) + np.sort(X, axis=0),
        lambda X: (X > 0).astype(int),
        lambda X: X > 0,
        lambda X: -(X.T.T[::-1] ** 2) @ np.eye(3),
        lambda X: X[X[:, 0].argsort()] * X.shape[0] / np.linalg.norm(X),
        lambda X: Tensor(X).tanh(),
        lambda X: X * np.array([X[0, 0], 1.0, X[1, 1]]),
        lambda X: mp.softmax(X) + mp.relu(X),
        lambda X: np.array([[x * x for x in row] for row in X]),
    ],
)
def test_numpy_on_an_argument_is_replayed(prepare):
    w = tensor(3, 2)
    Pair(lambda X: (prepare(X) @ w).tanh().sum(), [w]).replays(batches((4, 3)))


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, lambda X: (X * 3).astype(int), np.float32])
def test_plain_data_does_not_widen_a_float32_model(form):
    model = nn.Sequential([nn.Dense(5, "tanh", input_dim=3), nn.Dense(2)], seed=0)
    pair = Pair(lambda X, y: nn.mse(model(X), y), model.parameters(), tolerance=0)
    pair.replays([(form(X), y) for X, y in batches((4, 3), (4, 2))])


def test_an_array_of_values_meets_an_argument():
    params = values(3)
    weights = np.array(params)
    Pair(lambda X: sum((X @ weights + X[:, 0] * weights[0]) ** 2), params).replays(batches((4, 3)))


@pytest.mark.parametrize("form", [np.array, list, np.uint8])
def test_labels_index_a_tensor(form):
    table = tensor(4, 3)
    calls = [(form([at % 3, 0, (2 * at) % 3, 1]),) for at in range(5)]
    Pair(lambda y: (table[range(4), y] ** 2).sum() + table[y].exp().sum(), [table]).replays(calls)


def test_one_label_indexes_a_tensor():
    table = tensor(4, 3)
    Pair(lambda y: table[y].exp().sum() * table[y - 1, 0], [table]).replays([(y,) for y in range(4)])


@pytest.mark.parametrize(
    "pick",
    [
        lambda ws, y: ws[y],
        lambda ws, y: {0: ws[0], 1: ws[1]}.get(y, ws[2]),
        lambda ws, y: ws[0] if y in {1, 2} else ws[1],
        lambda ws, y: ws[0] if y == 2 else ws[1],
        lambda ws, y: sum(ws[at] for at in range(y + 1)),
        lambda ws, y: mp.stack(ws)[: y + 1].sum(),
        lambda ws, y: mp.stack(ws) @ np.eye(3)[y],
        lambda ws, y: ws[0] * math.exp(y),
        lambda ws, y: ws[0] * len(f"{y * 7}") + len(str(y * 7)),
    ],
)
def test_a_label_that_python_looks_at_gets_a_recording_for_each_value(pick):
    params = values(3)
    Pair(lambda y: pick(params, y) ** 2, params).replays([(0,), (1,), (2,)], recordings=3)


def test_settings_choose_their_own_recordings():
    (w,) = params = values(1)

    def loss(x, how="tanh", scale=None, *, squared=False):
        out = getattr(w * x, how)() if isinstance(how, str) else how(w * x)
        return (out * out if squared else out) * (1 if scale is None else scale)

    pair = Pair(loss, params)
    for x in NUMBERS:
        pair(x)
        pair(x, "sin")
        pair(x, mp.exp, x)
        pair(x, scale=x, squared=True)
        pair(x, scale=x, squared=False)
    assert pair.runs() == 5


def test_an_object_passed_as_an_argument_is_watched():
    @dataclass
    class Settings:
        rate: float

    (w,) = params = values(1)
    pair, settings = Pair(lambda settings: w * settings.rate, params), Settings(1.0)
    for settings.rate in 1.0, 1.0, 1.0, 2.0, 2.0, 2.0:
        pair(settings)
    pair(Settings(5.0))


def test_a_data_frame_edited_in_place_is_seen():
    w, frame = tensor(2), pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0], "name": ["x", "y"]})
    pair = Pair(lambda frame: (frame[["a", "b"]].to_numpy() @ w).sum(), [w])
    with pytest.warns(EagerWarning, match="DataFrame"):
        for number in 1.0, 1.0, 1.0, 7.0:
            frame.loc[0, "a"] = number
            pair(frame)


def test_a_parameter_passed_as_an_argument_gets_its_gradient():
    a, b = params = values(2)
    pair = Pair(lambda x: x * x * a, params)
    for x in Value(2.0), Value(3.0), Value(4.0), a, a, a, b, Value(5.0), Value(5.0) * 2:
        pair(x)
    assert pair.runs() == 4
    with pytest.warns(EagerWarning, match="result of the parameters"):
        pair(a * b)


def test_each_shape_and_dtype_has_its_own_recording():
    w = tensor(3, dtype=np.float32)
    calls = [
        (np.ones((rows, 3), dtype) * rows,) for rows in (1, 4) for dtype in (np.float32, np.float64, int)
    ]
    Pair(lambda X: (X @ w).tanh().mean(), [w], tolerance=0).replays(calls, recordings=6)


def test_the_cache_is_bounded():
    w = tensor(1)
    step = mp.compile(lambda x: (w * x).sum(), [w])
    for size in range(1, 2 * MOST_RECORDINGS):
        for _ in range(40):
            assert step(np.ones(size)) == pytest.approx(size * w.item())
    assert len(step._recordings) == MOST_RECORDINGS


@pytest.mark.parametrize(
    "loss",
    [
        lambda w, x: w[x > 0].mean(),
        lambda w, x: (w * x)[w * x > 0].mean(),
        lambda w, x: w.sum() / len(x[x > 0]),
        lambda w, x: w[np.flatnonzero(x > 0)].mean(),
    ],
)
def test_a_mask_that_changes_a_shape_records_again(loss):
    w = Tensor([1.0, 2.0, 3.0])
    rows = [[1, -1, -1], [-1, 1, -1], [1, 1, -1], [-1, 1, 1], [1, 1, 1]]
    Pair(lambda x: loss(w, x), [w]).replays([(np.array(row, float),) for row in rows], recordings=3)


def test_an_argument_edited_in_place_is_read_afresh_and_never_written_to():
    w, x = tensor(3), np.ones(3)
    pair = Pair(lambda x: (w * x + x).sum(), [w])
    for number in range(5):
        x[0] = number
        pair(x)
        w.grad += 1
        assert x.tolist() == [number, 1, 1]


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda x: x.sum() if x.__class__ is np.ndarray else 0.0, "__class__"),
        (lambda x: (copy := x.copy()).fill(x[0]) or copy.sum(), "tracing it fails"),
    ],
)
def test_what_cannot_be_recorded_runs_eagerly_and_says_so(use, reason):
    (w,) = params = values(1)
    pair = Pair(lambda x: w * use(x), params)
    with pytest.warns(EagerWarning, match=reason) as caught:
        for (x,) in batches(3):
            pair(x)
    assert [warning.filename.rpartition("/")[2] for warning in caught] == ["harness.py"]
    assert reason in pair.step.source


def test_an_iterator_is_read_once():
    w = Value(2.0)
    step = mp.compile(lambda pairs: sum((w * a * b for a, b in pairs), w), [w])
    with pytest.warns(EagerWarning, match="it is given a zip"):
        assert [step(zip([1, 2], [3, last])) for last in (4, 5)] == [24, 28]


def test_a_list_that_meets_a_tensor_is_one_array():
    w = tensor(30)
    source = Pair(lambda X: (X @ w).sum(), [w], tolerance=0).replays(
        [(X.tolist(),) for (X,) in batches((9, 30))]
    )
    assert ".item(0" not in source


def test_recording_gets_rarer_for_as_long_as_it_does_not_help():
    w = tensor(3)
    pair = Pair(lambda rows: (w * math.exp(rows[0] / 999)).sum(), [w])
    with pytest.warns(EagerWarning, match="np.exp"):
        for row in range(1000):
            pair(np.array([row, 0]))
    assert pair.step.traces <= 12


def test_an_argument_that_is_nested_too_deep_is_refused():
    (w,) = params = values(1)
    loop = [1.0]
    for _ in range(40):
        loop = [1.0, loop]
    with pytest.raises(mp.MicrogradError, match="nested more than 32"):
        mp.compile(lambda x: w * x[0], params)(loop)


MOVES = {
    "split": lambda a: np.split(a, 2)[1] * np.array_split(a, 3)[0],
    "flip and roll": lambda a: np.roll(np.flip(a, 0), 1, 1),
    "tile and repeat": lambda a: np.tile(a, (2, 1)) * np.repeat(a, 2, 0),
    "triangles": lambda a: np.tril(a) * np.moveaxis(np.triu(a, -1), 0, 1),
    "diff and norm": lambda a: np.diff(a, axis=0) / np.linalg.norm(a, axis=0),
    "flat": lambda a: a.ravel() * a.T.flatten(),
    "largest in each row": lambda a: np.take_along_axis(a, a.argmax(1)[:, None], 1),
}


@pytest.mark.parametrize("move", MOVES)
def test_numpy_functions_on_a_node_an_argument_and_data(move):
    w, f = tensor(4, 4), MOVES[move]
    Pair(lambda x: (f(w * x) * f(x) * f((w + x).data)).sum(), [w]).replays(batches((4, 4)))


def test_the_pieces_of_an_array_are_not_overwritten_with_it():
    w = tensor(4)

    def loss(x):
        doubled = Tensor(x) * 2
        first, _ = np.split(doubled.data, 2)
        return ((doubled + 1) * w).sum() * (first * w[:2]).sum()

    Pair(loss, [w]).replays(batches(4))


@pytest.mark.parametrize("use", [lambda n: sum(divmod(n, 3)), lambda n: n >> 1, lambda n: math.ceil(n / 3)])
def test_arithmetic_on_whole_numbers_needs_one_recording(use):
    (w,) = params = values(1)
    Pair(lambda n: w * use(n), params).replays([(n,) for n in range(-4, 9)])


@pytest.mark.parametrize(
    ("use", "settings"),
    [
        (lambda w, rows: w.reshape(rows, -1)[0], [2, 4]),
        (lambda w, shape: w.reshape(shape)[0], [(2, 8), (4, 4)]),
        (lambda w, k: np.tril(w, k), [0, 1]),
        (lambda w, shift: np.roll(w, shift)[0], [1, 2]),
        (lambda w, ddof: w.var(ddof=ddof), [0, 1]),
    ],
)
def test_an_argument_that_is_a_size_gets_a_recording_for_each_value(use, settings):
    w = tensor(4, 4)
    calls = [(x, setting) for (x,) in batches((4, 4)) for setting in settings]
    Pair(lambda x, setting: (use(w * x, setting) ** 2).sum(), [w]).replays(calls, recordings=3)


def test_an_array_of_the_functions_own_may_be_updated_in_place():
    w = tensor(3)

    def loss(x):
        centred = x - x.mean()
        centred /= 2
        return (w * centred).sum()

    Pair(loss, [w]).replays(batches(3))


def test_an_argument_that_is_edited_in_place_is_edited_once_in_each_call():
    w = Tensor([1.0, 1.0])

    def loss(x):
        x /= 2
        return (w * x).sum()

    step, x = mp.compile(loss, [w]), np.array([8.0, 16.0])
    with pytest.warns(EagerWarning, match="in place"):
        assert [step(x) for _ in range(3)] == [12, 6, 3]


def test_a_dict_that_the_function_fills_in_is_filled_in_at_each_call():
    w, report = Value(2.0), {"loss": 0.0}

    def loss(x, report):
        report["loss"] = (w * x).item()
        return w * x

    step = mp.compile(loss, [w])
    with pytest.warns(EagerWarning, match="edits a list or dict"):
        for x in NUMBERS:
            assert step(x, report) == report["loss"] == 2 * x


def test_a_cross_entropy_still_looks_behind_an_argument_that_a_softmax_made():
    w = tensor(2, 3)
    pair = Pair(lambda outputs: nn.cross_entropy(outputs, mp.softmax(w)), [w])
    pair.replays([(tensor(2, 3, seed=seed),) for seed in range(4)])
    pair(mp.softmax(tensor(2, 3)))


@pytest.mark.parametrize(
    ("make", "kind"), [(float, float), (int, int), (float, Real), (np.atleast_1d, np.ndarray)]
)
def test_isinstance_answers_as_it_would_for_plain_data(make, kind):
    w = tensor(1)
    pair = Pair(lambda x: (w * (abs(x) if isinstance(x, kind) else x)).sum(), [w])
    pair.replays([(make(x),) for x in (1.0, 2.0, 3.0, -4.0)])


ROW = np.arange(3.0)


@pytest.mark.parametrize(
    "other",
    [
        (ROW + 0.5, ROW + 1, 2.5), (ROW, ROW + 1, 2**60 + 1), (ROW, ROW + 1, True), (ROW[:1], ROW + 1, 2),
        (ROW.astype(np.int8), ROW + 1, 100), (ROW, ROW, 2), (ROW.tolist(), ROW + 1, 2), (ROW, ROW + 1),
    ],
)  # fmt: skip
def test_the_usual_arguments_are_told_from_others(other):
    w = tensor(3)
    pair = Pair(lambda x, y, n=3: (w * y).sum() * np.sum(x * n) * (n % 2 + 0.5), [w])
    pair.replays([(ROW, ROW + 1, 2)])
    pair(*other)
    assert pair.runs() == 2
    pair(ROW, ROW + 1, 5)
    assert pair.runs() == 2


def test_an_index_that_is_used_many_times_is_worked_out_and_checked_once():
    params = values(5)
    source = Pair(lambda at: sum(w * params[at % 5] for w in params), params).replays([(1,), (6,)])
    assert source.count("mod(") == source.count("return guard") == 1


@pytest.mark.parametrize("form", [np.asarray, mp.Tensor])
def test_a_slice_as_an_argument_is_read_afresh(form):
    w, ((X,),) = tensor(3), batches((40, 3), count=1)
    pair = Pair(lambda X, rows: (X[rows] @ w).tanh().sum(), [w])
    count = 1 if form is np.asarray else 4  # a Tensor's slice is a setting of its operation
    pair.replays([(form(X), slice(at, at + 4)) for at in range(0, 16, 4)], recordings=count)
    pair(form(X), slice(38, 42))
    pair(form(X), slice(None, 8, 2))


@pytest.mark.parametrize("kind", [nn.RNN, nn.LSTM])
def test_a_recurrent_layer_is_replayed_from_a_state_that_is_passed_in(kind):
    layer, calls = kind(4), []
    for (x,) in batches((2, 5, 3)):
        with mp.no_grad():
            calls.append((x, layer.run(x)[1]))
    Pair(lambda x, state: layer.run(x, state)[0].sum(), layer.parameters(), 1e-6).replays(calls)


def test_with_too_many_shapes_the_recorded_ones_are_still_replayed():
    w = tensor(1)
    step = mp.compile(lambda x: (w * x).sum(), [w])
    with pytest.warns(EagerWarning, match="shape"):
        for size in [*range(1, 25)] * 10:
            assert step(np.ones(size)) == pytest.approx(size * w.item())
    assert step._misses < 120
