"""`step.train` against the loop that it stands for, and `mp.take`, on each back end."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn, optim
from micrograd_plus.compiler import EagerWarning
from micrograd_plus.compiler.codegen import native
from micrograd_plus.compiler.training import Training
from tests.compiler.harness import Pair, batches, tensor, values


class Squashed(optim.Optimizer):
    def update(self, weights, gradient):
        return weights - self.lr * np.tanh(gradient)


OPTIMIZERS = {
    "sgd": optim.SGD,
    "momentum": partial(optim.SGD, momentum=0.9, weight_decay=0.1),
    "adam": partial(optim.Adam, weight_decay=0.1),
    "adamw": optim.AdamW,
    "own": Squashed,
    "in another order": lambda params: optim.Adam(params[::-1]),
    "some": lambda params: optim.SGD(params[1:]),
}


def guesser():
    """Attention over the letters so far, on words of several lengths, with a branch."""
    params = values(4 * 9 + 2)
    table = [params[at : at + 9] for at in range(0, 36, 9)]

    def loss(word, limit):
        total, seen = 0, []
        for letter, following in zip(word, word[1:]):  # noqa: RUF007
            seen.append(mp.take(table, letter))
            scores = [sum(a * b for a, b in zip(seen[-1], each)) for each in seen]
            top = max(score.data for score in scores)
            shares = [(score - top).exp() for score in scores]
            mixed = [sum(s * each[i] for s, each in zip(shares, seen)) / sum(shares) for i in range(4)]
            total -= mp.take(mp.softmax(mixed), following).log()
        return total * params[-1] ** 2 if limit > 0 else total

    rng = np.random.default_rng(0)
    words = [(rng.integers(-4, 4, rng.integers(3, 6)).tolist(), float(at % 7)) for at in range(20)]
    return loss, params, words + words[-1:] * 5


def layers():
    model = nn.Sequential([nn.Dense(5, "relu", input_dim=3), nn.Dropout(0.3), nn.Dense(2)], seed=0)
    return lambda X, y: nn.mse(model(X), y), model.parameters(), batches((4, 3), (4, 2), count=9)


def mixed():
    w, scale, unused = params = [tensor(3), Value(0.5), tensor(2)]
    return lambda x: (w * x).sum() ** 2 * scale + 0 * unused.data.sum(), params, batches(3, count=9)


def by_hand(f, optimizer, calls, schedule=None):
    losses = []
    for at, args in enumerate(calls):
        optimizer.lr = schedule(at / len(calls)) if schedule else optimizer.lr
        optimizer.zero_grad()
        (loss := f(*args)).backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def numbers(params, part="data"):
    return np.concatenate([getattr(each, part) for each in params], axis=None)


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize("program", [guesser, layers, mixed])
def test_train_has_the_effect_of_the_loop(program, name, backend):
    (f, params, calls), (g, twins, _) = program(), program()
    ours, theirs, schedule = OPTIMIZERS[name](params), OPTIMIZERS[name](twins), optim.cosine_decay(0.05)
    if name == "some":
        params[0].requires_grad = twins[0].requires_grad = False
    step, rate = mp.compile(f, params, backend), ours.lr
    found = step.train(ours, calls) + step.train(ours, iter(calls), schedule)
    np.testing.assert_allclose(found, by_hand(g, theirs, calls) + by_hand(g, theirs, calls, schedule), 1e-7)
    for part in "data", "grad":
        np.testing.assert_allclose(numbers(params, part), numbers(twins, part), 1e-6, 1e-9)
    assert (ours.lr, set(map(type, found))) == (rate, {float})
    assert step.traces <= 6
    assert ("Numba" in step.source) == (backend == "numba" and program is guesser)


@pytest.mark.parametrize("bad", [-1.0, 0.0, 1e308])
def test_after_an_error_the_parameters_hold_the_last_whole_step(bad, backend):
    ends = []
    for compiled in False, True:
        a, b = params = [Value(1.0), Value(2.0)]
        optimizer, calls = optim.Adam(params, 0.1), [(x,) for x in (1.0, 2.0, 3.0, bad, 1.0, 1.0)]

        def f(x, a=a, b=b):
            return mp.sqrt(a * x) * b + b * b * x

        with pytest.raises(mp.MicrogradError) as error:
            mp.compile(f, params, backend).train(optimizer, calls) if compiled else by_hand(
                f, optimizer, calls
            )
        ends.append((type(error.value), pytest.approx([a.data, b.data, optimizer.gradients.count])))
    assert ends[0][0] is ends[1][0]
    assert ends[0][1].expected == ends[1][1]


@pytest.mark.parametrize("program", [guesser, mixed])
def test_after_ctrl_c_at_any_line_the_parameters_hold_a_whole_step(program, backend, monkeypatch):
    monkeypatch.setattr("micrograd_plus.compiler.training._NATIVE_SLOTS", 0)
    f, params, calls = program()
    calls, start = [calls[0], tuple(list(calls[0]))] * 2, [np.copy(each.data) for each in params]  # noqa: C414
    step, wholes = mp.compile(f, params, backend), [numbers(params)]
    for args in calls:
        step.train(optim.SGD(params), [args])
        wholes.append(numbers(params))
    reached = set()
    for moment in range(0, 10_000, 7):
        for each, data in zip(params, start):
            each.data = data
        lines = iter(range(moment, -1, -1))

        def interrupt(frame, event, _, lines=lines):
            if event == "line" and next(lines, 1) == 0:
                raise KeyboardInterrupt
            return interrupt if frame.f_code.co_filename.endswith(("training.py", "vector.py")) else None

        training, earlier = Training(step, optim.SGD(params), calls, []), sys.gettrace()
        try:
            sys.settrace(interrupt)
            training.run()
            break
        except KeyboardInterrupt:
            (whole,) = [at for at, each in enumerate(wholes) if np.allclose(numbers(params), each, 1e-12, 0)]
            reached.add(whole)
        finally:
            sys.settrace(earlier)
    assert reached >= {0, 1, 2, 3}


def test_a_step_that_cannot_be_replayed_still_trains():
    w, log = Value(1.0), []
    step = mp.compile(lambda x: log.append(x) or w * x, [w])
    with pytest.warns(EagerWarning) as caught:
        assert step.train(optim.SGD([w]), [(1.0,)] * 4, lr=0.25) == [1, 0.75, 0.5, 0.25]
    assert (log, caught[0].filename) == ([1.0] * 4, __file__)


def test_bad_input_is_named_before_any_step():
    w = Value(1.0)
    step, optimizer = mp.compile(lambda x: w * x, [w]), optim.SGD([w])
    assert step.train(optimizer, []) == []
    with pytest.raises(mp.MicrogradError, match=r"tuple.*\(x,\)"):
        step.train(optimizer, [(1.0,), [2.0]])
    with pytest.raises(mp.MicrogradError, match="schedule"):
        step.train(optimizer, [(1.0,)] * 4, lambda done: 0.5 - done)
    with pytest.raises(mp.MicrogradError, match="backend"):
        mp.compile(lambda: w, [w], "cuda")
    assert w.data == 1


def chain_step(length):
    params = values(2)

    def chain(y):
        for _ in range(length):
            y = mp.tanh(params[0] * y + params[1])
        return y

    return mp.compile(chain, params), optim.SGD(params)


def test_numba_is_used_by_itself_once_that_repays_loading_it(monkeypatch, tmp_path):
    pytest.importorskip("numba")
    native.kernel()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(native, "_LOADING", 10_000)

    def is_native(steps, in_train=True):
        step, optimizer = chain_step(200)
        step.train(optimizer, [(1.0,)] * steps) if in_train else [step(1.0) for _ in range(steps)]
        return "Numba" in step.source

    assert not is_native(1000)  # since it would have to be compiled first
    (tmp_path / "codegen").mkdir()
    (tmp_path / "codegen" / "kernel.run.nbi").touch()
    assert [is_native(steps, in_train) for steps in (20, 1000) for in_train in (True, False)] == [0, 0, 1, 1]
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setattr(native, "_COMPILING", 20_000)
    assert is_native(1000)


def test_numba_is_not_used_where_numpy_is_quicker(monkeypatch):
    monkeypatch.setattr(native, "is_repaid_by", lambda saving: saving > 0)
    model = nn.MLP(2, [16, 16, 1])
    wide = mp.compile(lambda X: sum(model(x) ** 2 for x in X), model)
    wide.train(optim.SGD(model.parameters(), 0), [(np.ones((300, 2)),)] * 300)
    assert "Numba" not in wide.source


def test_everything_works_without_numba():
    program = """
import sys; sys.modules["numba"] = None
import functools, micrograd_plus as mp
w = mp.Value(0.5)
step = mp.compile(lambda x: functools.reduce(lambda y, _: (w * y + x).tanh(), range(1500), x), [w])
step.train(mp.optim.Adam([w]), [(0.1,)] * 3)
step.weigh_numba(10**9)
print(step.source.splitlines()[0], w.data < 0.5)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip().endswith("NumPy True")


def test_take_is_indexing():
    rows = [values(2, seed) for seed in range(3)]
    assert mp.take(rows, -1) == rows[2]
    assert mp.take(rows, np.array([[2], [0]])) == [[rows[2]], [rows[0]]]
    assert mp.take(Tensor([1, 2, 3]), [2, 0]).data.tolist() == [3, 1]
    for index in 3, 0.5, None:
        with pytest.raises(mp.MicrogradError, match="from -3 to 2"):
            mp.take(rows, index)


@pytest.mark.parametrize(
    "pick",
    [
        lambda ws, i: mp.take(ws, i),
        lambda ws, i: sum(mp.take([ws[:2], ws[1:], ws[::2]], i)) ** 2,
        lambda ws, i: sum(mp.take(ws, [i, 0, -1 - i])) ** 2,
        lambda ws, i: mp.take(mp.stack(ws), i),
        lambda ws, i: mp.take([mp.stack(ws) * k for k in range(3)], i).sum(),
        lambda ws, i: ws[0] * mp.take([0.5, 1.5, 2.5], i) * mp.take(ws, mp.take([2, 0, 1], i)),
        lambda ws, i: mp.take(np.eye(3), i) @ np.array(ws),
        lambda ws, i: sum(mp.take([w * k for w in ws], i if k else (i + 3) % 3) for k in range(60)),
    ],
)
def test_take_needs_one_recording_for_every_index(pick, backend):
    params = values(3)
    pair = Pair(lambda i: pick(params, i), params, backend=backend)
    pair.replays([(0,), (2,), (-1,), (1,)])
    with pytest.raises((IndexError, mp.MicrogradError)):
        pair.step(3)


def test_indexing_a_list_warns_with_its_line_and_the_replacement():
    params = values(50)
    step = mp.compile(lambda i: params[i] * 2, params)
    with pytest.warns(EagerWarning, match=r"test_train.py, line \d+.*mp.take"):
        step.train(optim.SGD(params), [(i,) for i in range(50)])


def test_fit_replays_dropout_with_the_eager_results(monkeypatch):
    ((X, y),) = batches((40, 3), 40, count=1)
    ends, run, trainings = [], Training.run, []
    monkeypatch.setattr(Training, "run", lambda self: trainings.append(self) or run(self))
    for least in 10**9, 1:
        monkeypatch.setattr(sys.modules["micrograd_plus.nn.training.fit"], "_WORTH_COMPILING", least)
        model = nn.Sequential([nn.Dense(6, "tanh"), nn.Dropout(0.5), nn.Dense(1)], seed=0)
        ends.append((model.fit(X, y, epochs=9, batch_size=16).loss, numbers(model.parameters()).tolist()))
    assert ends[0] == ends[1]
    assert [each.step._misses for each in trainings] == [2]  # one for each size of batch


def test_batch_norm_keeps_the_same_statistics_when_it_is_replayed():
    ends = []
    for compiled in False, True:
        model = nn.Sequential(
            [nn.Dense(4, input_dim=3), nn.BatchNorm(), nn.Dropout(0.2), nn.Dense(2)], seed=0
        )
        calls = batches((6, 3), (6, 2), count=6)
        model.predict(calls[0][0])
        optimizer = optim.SGD(model.parameters())

        def f(X, y, model=model):
            return nn.mse(model(X), y)

        step = mp.compile(f, model)
        run = step.train if compiled else partial(by_hand, f)
        ends.append([])
        for _ in range(2):
            ends[-1] += run(optimizer, calls)
            with nn.predicting():
                ends[-1] += run(optimizer, calls[:2])
    assert ends[0] == ends[1]
    assert step.traces == 2


def test_train_reads_values_that_are_not_parameters(backend):
    ends = []
    for compiled in False, True:
        params, fixed = values(3), values(2, seed=1)

        def f(xs, params=params, fixed=fixed):
            return sum((w * x + fixed[0]).tanh() * fixed[1] for w, x in zip(params, xs))

        calls, optimizer = [([0.1 * at] * (2 + at // 3 % 2),) for at in range(12)], optim.SGD(params, 0.1)
        run = mp.compile(f, params, backend).train if compiled else partial(by_hand, f)
        ends.append(run(optimizer, calls))
        fixed[1].data = 2.0
        ends[-1] += run(optimizer, calls)
    np.testing.assert_allclose(*ends, 1e-12)


def test_a_generator_that_shuffles_in_place_and_reads_the_weights_sees_what_it_would_in_a_loop():
    ends = []
    for compiled in False, True:
        w, X, rng = Value(0.5), np.arange(12.0) / 10, np.random.default_rng(0)

        def epochs(w=w, X=X, rng=rng):
            for _ in range(3):
                rng.shuffle(X)
                yield from ((X[at : at + 4], w.data) for at in (0, 4, 8))

        def f(xs, target, w=w):
            return sum((w * x - target) ** 2 for x in xs)

        run = mp.compile(f, [w]).train if compiled else partial(by_hand, f)
        ends.append([*run(optim.SGD([w], 0.1), epochs()), w.data])
    np.testing.assert_allclose(*ends, 1e-12)
    with pytest.raises(mp.MicrogradError, match="list"):
        run(optim.SGD([w]), epochs(), optim.cosine_decay(0.1))
    assert len(run(optim.SGD([w]), zip(X.reshape(3, 4), range(3)), optim.cosine_decay(0.1))) == 3


def test_train_follows_a_branch_that_goes_either_way(backend):
    ends = []
    for compiled in False, True:
        a, b = params = values(2)

        def huber(x, y, a=a, b=b):
            error = a * x + b - y
            return error * error / 2 if abs(error.data) < 1 else abs(error) - 0.5

        step, calls = mp.compile(huber, params, backend), np.random.default_rng(0).normal(size=(60, 2))
        run = step.train if compiled else partial(by_hand, huber)
        ends.append([*run(optim.Adam(params, 0.05), list(map(tuple, calls))), *numbers(params)])
    np.testing.assert_allclose(*ends, 1e-9)
    assert step.traces == 2
