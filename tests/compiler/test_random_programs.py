"""Random programs, compiled against eager, on numbers other than those that were recorded."""

from functools import reduce
from itertools import accumulate
from operator import sub
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import micrograd_plus as mp
from micrograd_plus.compiler.codegen import python
from micrograd_plus.compiler.vectorise import rebuild
from micrograd_plus.rules import OPERATIONS, Kind
from tests.compiler.harness import Pair, batches, tensor, values

# Bounded, and defined everywhere, so that any chain of them has a gradient.
POINTWISE = [
    lambda a, b: mp.sin(a + b),
    lambda a, b: mp.tanh(a * b),
    lambda a, b: (a - b) / 2,
    lambda a, b: a / (1 + b * b),
    lambda a, b: -a * 1 + 0,
    lambda a, b: mp.sigmoid(a) ** mp.cos(b),
    lambda a, b: mp.log(1 + a**2) * mp.exp(-b * b),
    lambda a, b: mp.sqrt(mp.softplus(a)) - 1,
    lambda a, b: mp.relu(a + 0.3) - mp.leaky_relu(b, 0.2),
    lambda a, b: mp.maximum(a, b + 0.01) * 0.5 + mp.minimum(b, 0.2) * 0.5,
    lambda a, b: mp.where(a > b + 0.01, a, b * 0.5),
    lambda a, b: abs(a - 0.01) * mp.step(b + 0.01),
    lambda a, b: mp.clip(a, -0.51, 0.52) + 0.1 * mp.tanh(b) ** 3,
    lambda a, b: 2 ** mp.sin(a) - 0.5 * b,
    lambda a, b: a * (b <= 0.01),
    lambda a, b: a,
]
ON_LISTS = [
    lambda xs, ws: [mp.tanh(sum(w * x for w, x in zip(ws[at:], xs)) + ws[-1 - at]) for at in range(4)],
    lambda xs, ws: [mp.sin(mp.dot(ws[at : at + len(xs)], xs)) for at in range(5)],
    lambda xs, ws: [mp.tanh(x * ws[0] + ws[1] * y + ws[2]) for x, y in zip(xs, xs[1:] + xs[:1])],
    lambda xs, ws: mp.softmax([x * w for x, w in zip(xs, ws)]),
    lambda xs, ws: [x - sum(xs) / len(xs) + 0.1 for x in xs],
    lambda xs, ws: [mp.sin(reduce(sub, [x * w for w in ws], xs[0])) for x in xs],
    lambda xs, ws: list(accumulate(xs, lambda a, b: mp.tanh(a * ws[2] - b))),
    lambda xs, ws: [*xs[::-1][:4], ws[3], 0.25],
    lambda xs, ws: mp.stack([x * ws[0] for x in xs]).tanh().to_values(),
    lambda xs, ws: [x * ws[1].detach() + ws[4] for x in xs],
    *[lambda xs, ws, f=f: [f(x + ws[5], w) for x, w in zip(xs, ws)] for f in POINTWISE],
]


def reversed_square(a, b):
    return a.reshape(-1)[::-1].reshape(3, 3)


ON_SQUARES = [
    *POINTWISE,
    lambda a, b: mp.tanh(a @ b),
    lambda a, b: a.T,
    reversed_square,
    lambda a, b: a - b.mean(0),
    lambda a, b: a * b.max(1, keepdims=True),
    lambda a, b: mp.softmax(a, 0) + mp.log_softmax(b) / 9,
    lambda a, b: a[[2, 0, 2]] * 0.5 + b[1] * 0.5,
    lambda a, b: mp.stack([a[0], b[:, 1], a[0] * b[2]]),
    lambda a, b: mp.concatenate([a[:1], b[1:]]) * mp.logsumexp(b) / 4,
    lambda a, b: mp.pad(a[1:, 1:], (0, 1)) + b.var(axis=1) / 4,
    lambda a, b: a * mp.tanh(mp.tanh(b).prod(0) + b.sum()),
    lambda a, b: mp.sin(a @ b[0] + b[1] @ a + a[0] @ b[0]) * a,
    lambda a, b: mp.tanh(mp.stack([a, b]) @ a).mean(0),
    lambda a, b: a.detach() * mp.cos(b.T[0][1]),
    lambda a, b: (a * b).T + (a * b).reshape(9)[1:4],
    lambda a, b: ((a + b).T.reshape(9) * 0.5).reshape(3, 3) - (a + b).relu(),
    lambda a, b: mp.softmax(mp.stack([a, b.T]) * mp.stack([b, a]).mean(2, keepdims=True)).sum(0),
]
places = st.integers(0, 100)


def programs(steps):
    return st.lists(st.tuples(st.sampled_from(steps), places, places), min_size=1, max_size=10)


def run(program, inputs):
    nodes = list(inputs)
    for step, left, right in program:
        nodes.append(step(nodes[left % len(nodes)], nodes[right % len(nodes)]))
    return sum(nodes[len(inputs) :], inputs[0]) * nodes[-1]


def vectorising_everything():
    return mock.patch.multiple(rebuild, _POINTWISE_COST=0, _PRODUCT_COST=0)


@given(programs(POINTWISE), st.booleans())
def test_scalar_programs(program, as_arrays):
    params = values(3)
    pair = Pair(lambda x, y: run(program, [*params, x, mp.Value(y)]), params)
    calls = np.random.default_rng(0).normal(size=(5, 2)).tolist()
    if as_arrays:
        with vectorising_everything():
            pair.replays(calls)
    else:
        assert "np." not in pair.replays(calls)


@given(st.lists(st.sampled_from(ON_LISTS), min_size=1, max_size=4), st.integers(1, 9), st.sampled_from("alc"))
def test_scalar_programs_over_a_batch(layers, count, data_as):
    params = values(12)
    calls = batches((count, 4))

    def loss(rows=calls[0][0]):
        total = 0
        for row in rows:
            xs = [x + params[-1] for x in row] if count % 2 else list(map(mp.Value, row))
            for layer in layers:
                xs = layer(xs, params)
            total += sum(x * x for x in xs) + xs[0] * params[6]
        return total

    given_as = {"a": calls, "l": [(rows.tolist(),) for (rows,) in calls], "c": [()]}
    with vectorising_everything():
        Pair(loss, params).replays(given_as[data_as])
    Pair(loss, params).replays(given_as[data_as])


@given(programs(ON_SQUARES), st.sampled_from([np.float32, np.float64]))
def test_tensor_programs_give_the_same_bits(program, dtype):
    params = [tensor(3, 3, seed=seed, dtype=dtype) for seed in range(2)]
    calls = [(x.astype(dtype),) for (x,) in batches((3, 3))]
    untouched = [x.copy() for (x,) in calls]
    # On a reversed view, NumPy's @ and .dot add up in different orders.
    tolerance = np.finfo(dtype).eps ** 0.5 * any(step is reversed_square for step, _, _ in program)
    with mock.patch.object(python, "_WORTH_FREEING", 1):
        Pair(lambda x: run(program, [*params, mp.Tensor(x)]).sum(), params, tolerance).replays(calls)
    np.testing.assert_array_equal([x for (x,) in calls], untouched)


POINTWISE_ROWS = [
    operation
    for name, operation in OPERATIONS.items()
    if operation.kind is Kind.POINTWISE and operation.on_floats and name not in ("as_recorded", "signs")
]


@pytest.mark.parametrize("operation", POINTWISE_ROWS, ids=lambda operation: operation.name)
@pytest.mark.parametrize("kind", ["floats", "vectorised", "tensors"])
def test_every_pointwise_row_of_the_table(operation, kind):
    count = operation.count_inputs([0, 0])
    if operation.name == "arccosh":  # the one row that takes nothing from 0 to 1
        operation = lambda x: np.arccosh(1 + x)  # noqa: E731
    if kind == "tensors":
        params = [tensor(4, seed=seed) for seed in range(count)]
        Pair(lambda: (params[0] * operation(*map(mp.sigmoid, params))).sum(), params, 0).replays([()])
        return
    rows = [values(count, seed) for seed in range(200 if kind == "vectorised" else 1)]
    pair = Pair(lambda: sum(row[0] * operation(*map(mp.sigmoid, row)) for row in rows), np.ravel(rows))
    assert ("np.asarray(weights)" in pair.replays([()])) == (kind == "vectorised")


# The native back end


def natively(f, params, calls):
    pytest.importorskip("numba")
    return "Numba" in Pair(f, params, backend="numba").replays(calls)


@settings(deadline=None)
@given(programs(POINTWISE))
def test_native_scalar_programs(program):
    params, calls = values(3), np.random.default_rng(0).normal(size=(5, 2)).tolist()
    assert natively(lambda x, y: run(program, [*params, x, mp.Value(y)]), params, calls)


@settings(deadline=None)
@given(st.lists(st.sampled_from(ON_LISTS[:8] + ON_LISTS[9:]), min_size=1, max_size=4), st.integers(1, 11))
def test_native_programs_over_a_batch(layers, width):
    params, frozen = values(24), values(2)

    def loss(rows):
        total = 0
        for row in np.tanh(rows):
            xs = [x + params[-1] * frozen[1] for x in row]
            for layer in layers:
                xs = layer(xs, params)
            total += sum(x * x for x in xs) + mp.dot(params[:width], params[3 : 3 + width])
        return total

    assert natively(loss, params, batches((2, width)))


@pytest.mark.parametrize("operation", POINTWISE_ROWS, ids=lambda operation: operation.name)
def test_every_pointwise_row_of_the_table_natively(operation):
    params, shift = values(operation.count_inputs([0, 0])), operation.name == "arccosh"
    is_native = natively(
        lambda: params[0] * operation(*[mp.sigmoid(w) + shift for w in params]), params, [()]
    )
    assert is_native == (operation.name != "probabilities")  # which checks its labels with NumPy
