"""Only what is known to be safe is replayed. Each program runs twice over, eagerly and compiled."""

import math
import os
import random
import re
import sys
import threading
import time
import tracemalloc
from collections import UserDict, defaultdict, deque, namedtuple
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, reduce
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.compiler import EagerWarning
from micrograd_plus.engine.support.host import host_call
from tests.compiler.harness import Pair, batches, tensor, values, zero

LINES = Path(__file__).read_text(encoding="utf-8").splitlines()
UNSAFE, SAFE = {}, {}
CALLS = 0


def listed(table):
    return lambda program: table.setdefault(program.__name__, program)


def history(program, compiled, folder):
    """A program gives its function, and what happens between calls, which returns what there is to see."""
    random.seed(0)
    np.random.seed(0)
    w = Value(0.5)
    f, between = program(w, folder)
    step = mp.compile(f, [w])
    seen = []
    for call in range(8):
        w.grad, x = 0, 1.0 + call
        if compiled:
            loss = step(x)
        else:
            (node := f(x)).backward()
            loss = node.item()
        seen.append((pytest.approx(loss), pytest.approx(w.grad), between(call)))
        w.data += 0.1
    return seen, step


def nothing(call):
    return None


# The line that the warning must name is marked "cause".


@listed(UNSAFE)
def kept_node(w, folder):
    keep = {"p": None}

    def f(x):
        keep["p"] = w * x  # cause
        return keep["p"] ** 2

    return f, lambda call: keep["p"].data


@listed(UNSAFE)
def counter(w, folder):
    count = 0

    def f(x):
        nonlocal count
        count += 1  # cause
        return w * x

    return f, lambda call: count


@listed(UNSAFE)
def global_counter(w, folder):
    globals()["CALLS"] = 0

    def f(x):
        global CALLS
        CALLS += 1  # cause
        return w * x * (CALLS > 5)

    return f, lambda call: CALLS


@listed(UNSAFE)
def hidden_state(w, folder):
    class Cell:
        def __call__(self, x):
            h = (w * x + self.h).tanh()
            self.h = h.detach()  # cause
            return h

    cell = Cell()
    cell.h = Value(0.0)
    return cell, lambda call: cell.h.data


@listed(UNSAFE)
def new_attribute(w, folder):
    notes = SimpleNamespace()

    def f(x):
        notes.last = x  # cause
        return w * x

    return f, lambda call: (type(notes.last), notes.last)


@listed(UNSAFE)
def log(w, folder):
    calls = deque()
    return (
        lambda x: calls.append(x) or w * x,  # cause
        lambda call: [(type(x), x) for x in calls],
    )


@listed(UNSAFE)
def mark_on_a_node(w, folder):
    def f(x):
        w.last_input = x  # cause
        return w * x

    return f, lambda call: w.last_input


@listed(UNSAFE)
def scaler(w, folder):
    fitted = pytest.importorskip("sklearn.preprocessing").StandardScaler().fit([[0.0], [2.0]])
    return (
        lambda x: w * x * fitted.transform([[3.0]])[0, 0],  # cause
        lambda call: fitted.fit([[0.0], [2.0 + call // 4]]) and None,
    )


@listed(UNSAFE)
def user_dict(w, folder):
    settings = UserDict(rate=1.0)
    return (
        lambda x: w * x * settings["rate"],  # cause
        lambda call: settings.update(rate=1.0 + call // 4),
    )


@listed(UNSAFE)
def file(w, folder):
    (path := folder / "rate").write_text("1")
    return (
        lambda x: w * x * float(path.read_text()),  # cause
        lambda call: path.write_text(str(1 + call // 4)),
    )


@listed(UNSAFE)
def written_file(w, folder):
    (folder / "log").write_text("")
    name = str(folder / "log")

    def f(x):
        with suppress(Exception), open(name, "a") as out:  # cause
            out.write(f"{x} ")
        return w * x

    return f, lambda call: (folder / "log").read_text()


@listed(UNSAFE)
def environment(w, folder):
    os.environ.pop("A_RATE", None)
    return (
        lambda x: w * x * float(os.getenv("A_RATE", "1")),  # cause
        lambda call: os.environ.update(A_RATE="2") if call == 4 else None,
    )


@listed(UNSAFE)
def fresh_generator(w, folder):
    return lambda x: w * x * (1 + (np.random.default_rng().random() < 1e-12)), nothing  # cause


@listed(UNSAFE)
def imported_inside(w, folder):
    def f(x):
        import random

        return w * x * random.random()  # cause

    return f, nothing


@listed(UNSAFE)
def generator_in_a_list(w, folder):
    draws = [np.random.default_rng(0).normal]
    return lambda x: w * x * draws[0](), nothing  # cause


@listed(UNSAFE)
def clock(w, folder):
    return lambda x: w * x * (time.time() > 0), nothing  # cause


@listed(UNSAFE)
def iterator(w, folder):
    numbers = map(float, range(99))
    return lambda x: w * x * next(numbers), nothing  # cause


@listed(UNSAFE)
def name_put_together(w, folder):
    settings, layer = SimpleNamespace(rate1=1.0), 1
    return (
        lambda x: w * x * getattr(settings, f"rate{layer}"),  # cause
        lambda call: setattr(settings, "rate1", call // 4),
    )


@listed(UNSAFE)
def type_by_another_name(w, folder):
    return lambda x, kind=type: w * (x if kind(x) is float else 0), nothing  # cause


@listed(UNSAFE)
def pattern(w, folder):
    def f(x):
        match x:
            case float():  # cause
                return w * x
        return w

    return f, nothing


@listed(UNSAFE)
def inner_number(w, folder):
    return lambda x: w * x * w._data, nothing  # cause


@listed(UNSAFE)
def gradient(w, folder):
    return lambda x: w * (x + w.grad), nothing  # cause


@listed(UNSAFE)
def clamped_weight(w, folder):
    def f(x):
        w.data = min(w.data, 0.8)  # cause
        return w * x

    return f, lambda call: w.data


@listed(UNSAFE)
def own_backward(w, folder):
    def f(x):
        (w * w).backward()  # cause
        return w * x

    return f, nothing


@pytest.mark.parametrize("program", UNSAFE)
def test_what_a_replay_could_miss_runs_eagerly_and_its_line_is_named(program, tmp_path, monkeypatch):
    monkeypatch.setenv("A_RATE", "1")  # so that it is put back
    with pytest.warns(EagerWarning) as caught:
        seen, step = history(UNSAFE[program], True, tmp_path)
    assert seen == history(UNSAFE[program], False, tmp_path)[0]
    (warning,) = caught
    (line,) = re.findall(r"test_safety.py, line (\d+)", str(warning.message))
    assert LINES[int(line) - 1].endswith("# cause")
    assert f"line {line}" in step.source


# Correct programs of other shapes


@listed(SAFE)
def attribute_added_later(w, folder):
    settings = SimpleNamespace()
    return (
        lambda x: w * x * getattr(settings, "rate", 1),
        lambda call: call == 4 and setattr(settings, "rate", 3),
    )


@listed(SAFE)
def instance_hides_its_class(w, folder):
    class Settings:
        rate = 1.0

    settings = Settings()
    return lambda x: w * x * settings.rate, lambda call: call == 4 and setattr(settings, "rate", 3)


@listed(SAFE)
def attribute_of_a_node(w, folder):
    w.decay = 1.0
    return lambda x: w * x * w.decay, lambda call: call == 4 and setattr(w, "decay", 3)


@listed(SAFE)
def types(w, folder):
    def f(x):
        wrapped = x if isinstance(x, Value) else Value(x) * 2
        return w * wrapped * (3 if type(x) is float and not hasattr(x, "grad") else 0)

    return f, nothing


@listed(SAFE)
def print_that_is_switched_off(w, folder):
    def f(x, verbose=False):
        if verbose:
            print(x, time.time())
        if x < 0:
            raise ValueError(f"{x} is negative")
        return w * x

    return f, nothing


@listed(SAFE)
def model_that_draws_only_when_it_is_made(w, folder):
    class Base:
        def predict(self, x):
            return self.scale * x

    class Model(Base):
        def __init__(self):
            self.rng = random.Random(0)
            self.scale, self.history = self.rng.random(), []

        def predict(self, x):
            return w * super().predict(x)

    model = Model()
    return model.predict, lambda call: model.history.append(call)


@listed(SAFE)
def local_objects(w, folder):
    Way = Enum("Way", "UP DOWN")
    Point = namedtuple("Point", "x y")

    @dataclass
    class Cache:
        inputs: list = field(default_factory=list)
        way: Way = Way.UP

    def f(x):
        import math

        cache, totals = Cache(), defaultdict(float)
        cache.inputs.append(Point(x, math.pi))
        totals[cache.way] += w * cache.inputs[0].x * cache.inputs[0].y
        return reduce(lambda a, b: a + b, totals.values())

    return f, nothing


@listed(SAFE)
def cache_filled_by_the_first_call(w, folder):
    class Model:
        @cached_property
        def table(self):
            return [math.sin(at) for at in range(3)]

    model = Model()
    return lambda x: w * x * model.table[2], nothing


@listed(SAFE)
def largest_of_plain_numbers(w, folder):
    def f(x):
        scores = [(w * x * at).sin() for at in range(5)]
        return sum(scores) * max(score.data for score in scores) * min(scores[1].data, x, 0.3)

    return f, nothing


@pytest.mark.parametrize("program", SAFE)
def test_ordinary_programs_are_replayed(program, tmp_path):
    seen, step = history(SAFE[program], True, tmp_path)
    assert seen == history(SAFE[program], False, tmp_path)[0]
    assert step._misses <= 2
    assert "Back end" in step.source


def test_a_sparse_argument_that_is_edited():
    matrix, w = pytest.importorskip("scipy.sparse").csr_array(np.eye(2)), tensor(2)
    pair = Pair(lambda A: (A.toarray() @ w).sum(), [w])
    with pytest.warns(EagerWarning, match=r"csr_array.*test_safety.py, line"):
        for matrix.data[0] in 1.0, 1.0, 1.0, 5.0:
            pair(matrix)


@pytest.mark.parametrize("make", [Value, Tensor, np.array, lambda x: [x]])
def test_one_argument_passed_twice(make):
    w = tensor(1)
    pair = Pair(lambda a, b: (w * a * (2 if a is b else 3)).sum(), [w])
    a, b = make(1.0), make(1.0)
    pair.replays([(a, b), (a, a), (b, a), (b, b)], recordings=2)


def test_an_argument_that_the_function_also_closes_over():
    w, special = Value(2.0), Value(1.0)
    pair = Pair(lambda x: w * x * (2 if x is special else 3), [w])
    pair.replays([(Value(1.0),)])
    with pytest.warns(EagerWarning, match="closes over one of its arguments"):
        assert pair(special) == 2 * w.data


def test_the_text_of_a_node_is_guarded():
    w = Value(2.0)
    pair = Pair(lambda x: w * len(f"{w * x:.0f}"), [w])
    assert [pair(x) for x in (1.0, 1.0, 100.0)] == [2, 2, 6]


def test_whole_numbers_too_large_for_a_float_stay_exact():
    w = Value(1.0)
    pair = Pair(lambda n: w * ((n * 1103515245 + 12345) % 7), [w])
    for n in 1, 2, 2**40 + 1, 2**70 + 1:
        pair(n)


Data = namedtuple("Data", "X y")


@pytest.mark.parametrize("held_in", ["variable", "attribute", "dict", "tuple", "default"])
def test_rows_of_a_large_closed_over_array_are_replayed_without_a_copy(held_in):
    X, y = np.random.default_rng(0).random((4000, 200), np.float32), np.arange(4000) % 3
    model, data = nn.Sequential([nn.Dense(3, input_dim=200)]), Data(X, y)
    holder, table = SimpleNamespace(X=X), {"X": X}
    f = {
        "variable": lambda at: nn.cross_entropy(model(X[at : at + 8]), y[at : at + 8]),
        "attribute": lambda at: model(holder.X[np.arange(8) + at]).sum(),
        "dict": lambda at: model(table["X"][at]).sum(),
        "tuple": lambda at: nn.cross_entropy(model(data.X[at : at + 8]), data.y[at : at + 8]),
        "default": lambda at, rows=X: model(rows[at]).sum(),
    }[held_in]
    pair = Pair(f, model.parameters(), 1e-6)
    tracemalloc.start()
    for at in range(0, 80, 8):
        pair(at)
        X[at + 8] += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (pair.runs(), peak < X.nbytes / 2) == (1, True)
    assert type(holder.X) is type(table["X"]) is type(data.X) is np.ndarray


def test_data_that_is_slower_to_check_than_to_use_is_not_checked():
    w, rows = Value(2.0), [[float(at)] for at in range(20_000)]
    with pytest.warns(EagerWarning, match="longer than the step"):
        Pair(lambda: w * rows[3][0], [w])()


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_requires_grad_may_change_between_calls(kind):
    a, b = kind(2.0), kind(0.0)
    step = mp.compile(lambda: a * a + mp.sqrt(b * b) * 2, [a, b])
    for b.data, b.requires_grad, slope in (0.0, False, 0), (3.0, True, 2), (3.0, False, 0), (3.0, True, 2):
        for _ in range(2):
            zero([a, b])
            step()
            assert (a.grad, b.grad) == (4, slope)
    a.requires_grad = b.requires_grad = False
    with pytest.raises(mp.MicrogradError, match="requires_grad=False"):
        step()


@pytest.mark.parametrize("form", [lambda t: t, Tensor.to_values])
def test_a_replay_reads_a_cross_entropys_input_as_the_eager_pass_does(form):
    w = Tensor([[0.0, 0.0]])
    unclear = Pair(lambda x: nn.cross_entropy(form((w + x).exp()), [0]), [w])
    stated = Pair(lambda x: nn.cross_entropy(form((w + x).exp()), [0], from_logits=False), [w])
    scores, shares = np.array([1.0, 2.0]), np.log([0.25, 0.75])
    for pair, good, bad, message in (unclear, scores, shares, "either"), (stated, shares, scores, "one is"):
        pair(good), pair(good)
        with pytest.raises(mp.MicrogradError, match=message):
            pair.step(bad)
        assert pair.step.traces == 1


class Noisy(nn.Module):
    """Draws twice and keeps a running mean, as Dropout and BatchNorm do."""

    def __init__(self):
        self.w, self.mean = tensor(3), Tensor(np.zeros(3), requires_grad=False)
        self.first, self.second = nn.Dropout(0.5), nn.Dropout(0.25)
        self.first.rng = self.second.rng = np.random.default_rng(0)

    def track(self, numbers):
        self.mean.data = 0.5 * self.mean.data + numbers

    def forward(self, x):
        scaled = self.w * x
        if not nn.is_training():
            return (scaled - self.mean).sum() ** 2
        total = self.first(scaled).sum() + sum(self.second(scaled.to_values()))
        host_call(self.track, scaled, changes=[self.mean])
        return total if x[0] > 0 else total * mp.log(-x[1])


def test_host_calls_happen_once_in_each_call_even_if_a_replay_is_abandoned():
    runs = []
    for compiled in False, True:
        model = Noisy()
        step = mp.compile(model, [model.w]) if compiled else lambda x, model=model: model(x).backward()
        seen = []
        for (x,) in batches(3, count=12):
            model.w.grad = 0
            with suppress(mp.MicrogradError):
                step(x)
            with nn.predicting():
                step(x)
            seen.append([*model.w.grad, *model.mean.data])
        runs.append(seen)
    np.testing.assert_allclose(*runs)
    assert step.traces < 8


def test_tracing_leaves_no_trace():
    (w,), before = values(1), (dict(vars(Value)), dict(vars(Tensor)), set(globals()), sys.gettrace())
    with pytest.warns(EagerWarning):
        mp.compile(lambda x: w * max(x, 0) * random.random(), [w])(1.0)
    assert (dict(vars(Value)), dict(vars(Tensor)), set(globals()), sys.gettrace()) == before


def test_another_thread_sees_ordinary_nodes_during_a_trace():
    (w,), seen = values(1), []

    def look():
        thread = threading.Thread(target=lambda: seen.append((type(w.data), w.grad, type(w > 0))))
        thread.start()
        thread.join()

    peek = mp.define_operation("peek", lambda x: look() or x, lambda grad, out, x: grad)
    with suppress(EagerWarning):
        mp.compile(lambda: peek(w), [w])()
    assert seen[0] == (float, 0, bool)
