"""Scalar programs as people write them: each agrees with eager, and becomes a few array operations."""

import random
from itertools import accumulate, pairwise
from operator import sub

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Value, nn
from tests.compiler.harness import Pair, batches, products_in, tensor, values

NEURONS = {
    "sum from the bias": lambda ws, xs, b: sum((w * x for w, x in zip(ws, xs)), b),
    "bias last": lambda ws, xs, b: sum(x * w for w, x in zip(ws, xs)) + b,
    "mixed order": lambda ws, xs, b: (
        b + sum(w * x if i % 2 else x * w for i, (w, x) in enumerate(zip(ws, xs)))
    ),
    "dot": lambda ws, xs, b: mp.dot(ws, xs) + b,
    "object arrays": lambda ws, xs, b: np.array(ws) @ np.array(xs) + b,
}


def length(source):
    return len(source.splitlines())


def network(sizes, neuron):
    layers = [
        [values(inputs + 1, seed=100 * units + unit) for unit in range(units)]
        for inputs, units in pairwise(sizes)
    ]

    def forward(x):
        for layer in layers:
            x = [neuron(row[:-1], x, row[-1]).tanh() for row in layer]
        return x

    return forward, [value for layer in layers for row in layer for value in row]


@pytest.mark.parametrize("neuron", NEURONS)
def test_a_network_by_hand_becomes_matrix_products(neuron):
    forward, params = network([3, 9, 7, 1], NEURONS[neuron])
    pair = Pair(lambda X, y: sum((forward(list(x))[0] - t) ** 2 for x, t in zip(X, y)), params)
    source = pair.replays(batches((30, 3), 30))
    assert products_in(source) == 8  # three forward, three for the weights, two for the hidden layers
    assert length(source) < 70


@pytest.mark.parametrize("data", ["closed over", "arrays", "lists", "Values", "pairs"])
def test_the_moons_loss_compiles_as_it_stands(data):
    random.seed(0)
    model = nn.MLP(2, [8, 8, 1])
    calls = [(X, np.where(y > 0, 1, -1)) for X, y in batches((40, 2), 40)]

    def loss(X, y):
        inputs = X if data == "Values" else [list(map(Value, row)) for row in X]
        scores = list(map(model, inputs))
        losses = [(1 + -label * score).relu() for label, score in zip(y, scores)]
        penalty = 1e-4 * sum(p * p for p in model.parameters())
        right = [(label > 0) == (score.data > 0) for label, score in zip(y, scores)]
        return sum(losses) * (1.0 / len(losses)) + penalty, sum(right) / len(right)

    f = lambda X, y: loss(X, y)[0]  # noqa: E731
    if data == "closed over":
        fixed = calls[0]
        f, calls = lambda: loss(*fixed)[0], [()]
    elif data == "lists":
        calls = [(X.tolist(), y.tolist()) for X, y in calls]
    elif data == "Values":
        calls = [([list(map(Value, row)) for row in X], y) for X, y in calls]
    elif data == "pairs":
        f, calls = (
            lambda pairs: loss(*zip(*pairs))[0],
            [(list(zip(X.tolist(), y.tolist())),) for X, y in calls],
        )
    source = Pair(f, model.parameters()).replays(calls)
    assert 8 <= products_in(source) <= 12
    assert data in ("Values", "pairs") or length(source) < 80


@pytest.mark.parametrize("form", [np.asarray, mp.Tensor])
def test_rows_of_an_argument_are_not_taken_apart(form):
    model = nn.MLP(3, [9, 1], "tanh")
    pair = Pair(lambda X: sum(model(row) ** 2 for row in X[::-1]), model.parameters())
    source = pair.replays([(form(X),) for (X,) in batches((30, 3))])
    assert "concatenate" not in source
    assert length(source) < 50


def test_repeated_examples_do_not_break_the_pattern():
    forward, params = network([2, 12, 1], NEURONS["bias last"])
    X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 8
    source = Pair(lambda: sum(forward(x)[0] ** 2 for x in X), params).replays([()])
    assert products_in(source) == 5


def test_two_networks_side_by_side_stay_two_sets_of_products():
    (first, a), (second, b) = (network([3, 10, 10, 1], NEURONS["dot"]) for _ in range(2))
    pair = Pair(lambda X: sum((first(x)[0] * second(x)[0]).exp() for x in X.tolist()), a + b)
    assert length(pair.replays(batches((30, 3)))) < 110


@pytest.mark.parametrize("pick", ["stack", "cross_entropy", "batched cross_entropy"])
def test_a_classifier_takes_new_labels_without_recording_again(pick):
    random.seed(0)
    model = nn.MLP(4, [10, 3], "tanh")

    def loss(X, labels):
        outputs = [model(x) for x in X]
        if pick == "stack":
            return -mp.stack([mp.log_softmax(each) for each in outputs])[np.arange(len(X)), labels].mean()
        if pick == "cross_entropy":
            return sum(map(nn.cross_entropy, outputs, labels))
        return nn.cross_entropy(outputs, labels)

    calls = [(X, scores.argmax(1)) for X, scores in batches((25, 4), (25, 3))]
    source = Pair(loss, model.parameters()).replays(calls)
    assert pick == "cross_entropy" or length(source) < 90


def test_a_convolution_shares_its_weights_in_one_product():
    kernels = [values(5, seed) for seed in range(4)]

    def loss(signal):
        windows = [signal[at : at + 5] for at in range(len(signal) - 4)]
        return sum(sum(w * x for w, x in zip(kernel, each)).relu() for kernel in kernels for each in windows)

    source = Pair(loss, np.ravel(kernels)).replays([(x.tolist(),) for (x,) in batches(60)])
    assert products_in(source) == 2


def test_a_recurrent_net_is_vectorised_across_its_units_and_sequences():
    rows = [values(10, seed) for seed in range(8)]

    def loss(sequences):
        total = 0
        for sequence in sequences:
            state = [0.0] * 8
            for x in sequence:
                state = [mp.tanh(mp.dot(row[:8], state) + row[8] * x + row[9]) for row in rows]
            total += sum(state) ** 2
        return total

    assert length(Pair(loss, np.ravel(rows)).replays(batches((12, 5)))) < 200


def test_a_simulation_on_a_grid_needs_a_few_lines_for_each_time_step():
    rate, *start = params = values(101)

    def loss():
        u = start
        for _ in range(5):
            u = [0.0, *[b + 0.1 * rate * (a - 2 * b + c) for a, b, c in zip(u, u[1:], u[2:])], 0.0]
        return sum(x**2 for x in u)

    assert length(Pair(loss, params).replays([()])) < 250


def test_values_and_tensors_mix():
    weight, scales = tensor(6, 6, dtype=np.float32), values(6)

    def loss(X):
        rows = (X @ weight).to_values()
        return mp.stack([[(x * s).tanh() for x, s in zip(row, scales)] for row in rows]).var()

    source = Pair(loss, [weight, *scales], 1e-5).replays(batches((40, 6)))
    assert length(source) < 70


def test_a_deep_chain_stays_float_code_and_needs_no_recursion():
    a, b = params = values(2)

    def loss(y):
        total = 0
        for _ in range(3000):
            y = y + 0.01 * mp.tanh(a * y + b)
            total += y
        return total

    assert "np." not in Pair(loss, params).replays([(0.5,), (-0.5,)])


def test_a_fault_on_the_wrong_side_of_a_branch_does_not_stop_the_other_being_recorded():
    params = values(200)

    def loss(x):
        z = sum((w * x).exp() * x for w in params)
        return z.log().tanh().exp() if z > 0 else z

    assert "np.exp" in Pair(loss, params).replays([(1.0,), (-1.0,)], recordings=2)


def test_the_outputs_of_all_time_steps_are_computed_together():
    rows, readout = [values(17, seed) for seed in range(16)], values(16, seed=99)

    def loss(sequence):
        state, total = [0.0] * 16, 0
        for x in sequence:
            state = [mp.tanh(mp.dot(row[:16], state) + row[16] * x) for row in rows]
            total += (mp.dot(readout, state) - x) ** 2
        return total

    assert Pair(loss, [*np.ravel(rows), *readout]).replays(batches(20)).count(".item(") == 1


def test_a_branch_inside_a_vectorised_graph_is_still_guarded():
    forward, params = network([3, 9, 1], NEURONS["dot"])

    def loss(X, limit):
        total = sum(forward(x)[0] ** 2 for x in X.tolist())
        return total if total > limit else total * total

    calls = [(X, limit) for (X,) in batches((30, 3)) for limit in (0.0, 1000.0)]
    assert ".dot(" in Pair(loss, params).replays(calls, recordings=2)


TOTALS = {
    "taken away": lambda total, cost, count: total - cost,
    "running mean": lambda total, cost, count: total + (cost - total) / count,
    "worst": lambda total, cost, count: mp.maximum(total, cost),
    "as Tensors": lambda total, cost, count: total + mp.stack([cost, cost * 2])[1],
}


@pytest.mark.parametrize("way", TOTALS)
def test_the_network_is_vectorised_however_its_examples_join_the_loss(way):
    forward, params = network([3, 9, 7, 1], NEURONS["dot"])

    def loss(X):
        total = 0
        for count, x in enumerate(X, 1):
            total = TOTALS[way](total, forward(list(x))[0] ** 2, count)
        return total

    source = Pair(loss, params).replays(batches((40, 3)))
    assert source.count("tanh(") == 3
    assert way != "taken away" or length(source) < 70


@pytest.mark.parametrize("taken", [lambda w, x: w * x, lambda w, x: 0.5, lambda w, x: x, lambda w, x: w])
def test_many_runs_of_subtractions(taken):
    params = values(10)

    def loss(X):
        runs = [list(accumulate(map(taken, params, x), sub, initial=params[0] * x[0])) for x in X]
        return sum(run[-1].tanh() for run in runs) + runs[0][4] + runs[1][9]

    Pair(loss, params).replays(batches((30, 10)))


@pytest.mark.parametrize("loss", [nn.mse, nn.hinge, nn.binary_cross_entropy])
def test_a_list_of_targets_for_a_column_of_outputs_stays_one_array(loss):
    w = tensor(3, 1)
    calls = [(X, (y > 0).astype(int).tolist()) for X, y in batches((50, 3), 50)]
    assert length(Pair(lambda X, y: loss(X @ w, y), [w]).replays(calls)) < 45


def test_causal_attention_takes_no_more_lines_for_more_places():
    rows = [values(4, seed) for seed in range(8)]

    def loss(X):
        seen = [[mp.dot(row, x) for row in rows] for x in X.tolist()]
        scores = [mp.dot(seen[at][:4], key[4:]) for at in range(len(seen)) for key in seen[: at + 1]]
        return sum(score.tanh() for score in scores)

    assert max(length(Pair(loss, np.ravel(rows)).replays(batches((n, 4)))) for n in (12, 24)) < 60
