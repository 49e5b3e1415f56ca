"""mp.compile beside CasADi, jax.jit, micrograd and hand-written NumPy. Needs casadi, jax and micrograd.

A step in `train` includes the update, which CasADi's time does not.
Every rival's loss and gradient are compared with ours before it is timed. Our time includes zeroing the
gradients, and everything that a step checks. Name tables to run only those: python compiling.py scalar dense
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1")

if hasattr(os, "sched_setaffinity"):  # jax has threads that no flag turns off, so everyone gets one core
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import random
import sys
import time
import warnings
from itertools import pairwise
from operator import mul

import casadi
import jax
import jax.numpy as jnp
import micrograd.engine
import numpy as np
from timing import duration, print_table, race

import micrograd_plus as mp
from micrograd_plus import Value, nn, optim
from micrograd_plus.compiler import EagerWarning

warnings.simplefilter("error", EagerWarning)
sys.setrecursionlimit(100_000)  # for micrograd
rng = np.random.default_rng(0)
STEPS = 1000

# Each scalar program is written once, and takes its functions from one of these.
OURS = {"relu": lambda x: x.relu(), "tanh": mp.tanh, "sigmoid": mp.sigmoid, "exp": mp.exp, "sin": mp.sin}
CASADI = {
    "relu": lambda x: casadi.fmax(x, 0),
    "tanh": casadi.tanh,
    "sigmoid": lambda x: 1 / (1 + casadi.exp(-x)),
    "exp": casadi.exp,
    "sin": casadi.sin,
}
JAX = {"tanh": jnp.tanh, "exp": jnp.exp, "sin": jnp.sin}


def once(run):
    start = time.perf_counter()
    result = run()
    return result, time.perf_counter() - start


def times(slow, fast):
    return f"{slow / fast:,.{0 if slow > 50 * fast else 2}f}x"


def with_zeroing(run, params, *args):
    zero_grad = optim.SGD(params).zero_grad

    def call():
        zero_grad()
        return run(*args)

    return call


def compiled(f, params, *args):
    """The call to time, and how long its first call took."""
    call = with_zeroing(mp.compile(f, params), params, *args)
    _, first = once(call)
    return call, first


def in_train(f, params, *args):
    """A call that takes STEPS steps of SGD natively. The rate is 0, so that the weights stay as they are."""
    step, optimizer = mp.compile(f, params, "numba"), optim.SGD(params, 0.0)
    return lambda: step.train(optimizer, [args] * STEPS)


class CasadiStep:
    """An SX function for the loss and gradient of `program(functions, weights, *lists)`."""

    def __init__(self, program, params, *arrays):
        self.numbers = [np.array([param.data for param in params]), *[array.ravel() for array in arrays]]
        symbols = [casadi.SX.sym("x", len(each)) for each in self.numbers]
        weights, *rest = (np.array(casadi.vertsplit(each), object).reshape(-1) for each in symbols)
        loss = program(CASADI, list(weights), *[x.reshape(a.shape).tolist() for x, a in zip(rest, arrays)])
        self.function = casadi.Function(
            "step", symbols, [loss, casadi.densify(casadi.gradient(loss, symbols[0]))]
        )
        self.results = np.zeros(1), np.zeros(len(params))
        self.buffer, self.through_buffer = self.function.buffer()  # its quickest way in, with no conversions
        for position, array in enumerate(self.numbers):
            self.buffer.set_arg(position, memoryview(array))
        for position, array in enumerate(self.results):
            self.buffer.set_res(position, memoryview(array))

    def __call__(self):
        return self.function(*self.numbers)

    def check(self, ours, params):
        self.through_buffer()
        np.testing.assert_allclose(ours(), self.results[0], 1e-8)
        np.testing.assert_allclose([param.grad for param in params], self.results[1], 1e-6, 1e-9)


def handwritten_mlp(sizes, activation):
    def loss(functions, weights, points, labels):
        total = 0
        for x, label in zip(points, labels):
            remaining = iter(weights)
            for layer, units in enumerate(sizes[1:], 2):
                x = [sum(xi * next(remaining) for xi in x) + next(remaining) for _ in range(units)]
                x = x if layer == len(sizes) else list(map(functions[activation], x))
            total += (x[0] - label) ** 2
        return total / len(labels)

    return loss


def scalar_networks():
    for sizes, activation, count in [
        ([2, 16, 16, 1], "relu", 100),
        ([2, 16, 16, 1], "tanh", 100),
        ([5, 24, 12, 1], "sigmoid", 60),
        ([10, 40, 1], "tanh", 100),
        ([2, 8, 8, 1], "relu", 100),
    ]:
        random.seed(0)
        model = nn.MLP(sizes[0], sizes[1:], activation)
        params, program = model.parameters(), handwritten_mlp(sizes, activation)
        X, y = rng.normal(size=(count, sizes[0])), rng.normal(size=count)
        rival, build = once(lambda: CasadiStep(program, params, X, y))  # noqa: B023

        def through_mlp(X, y, model=model):
            return sum((model(x) - label) ** 2 for x, label in zip(X, y)) / len(y)

        def by_hand(X, y, program=program, params=params):
            return program(OURS, params, X.tolist(), y.tolist())

        steps = {"MLP": compiled(through_mlp, params, X, y), "by hand": compiled(by_hand, params, X, y)}
        for call, _ in steps.values():
            rival.check(call, params)
        best = race({"casadi": rival.through_buffer} | {how: call for how, (call, _) in steps.items()})
        original = activation == "relu" and once(lambda: in_micrograd(program, params, X, y))[1]  # noqa: B023
        for how, (_, first) in steps.items():
            yield (
                f"{'-'.join(map(str, sizes))} {activation}, {count} points, {how}",
                *map(duration, (best[how], best["casadi"])),
                times(best["casadi"], best[how]),
                times(original, best[how]) if original else "",
                *map(duration, (first, build)),
            )


def in_micrograd(program, params, X, y):
    program(OURS, [micrograd.engine.Value(param.data) for param in params], X.tolist(), y.tolist()).backward()


def expression(functions, weights, x):
    """Thirty operations on three parameters and one argument."""
    (a, b, c), (x,) = weights, x
    tanh, exp, sin = functions["tanh"], functions["exp"], functions["sin"]
    p = tanh(a * x + b) * c - sin(b * c) / (1 + a * a)
    q = exp(-(p * p)) + (a - c) ** 2 * 0.5
    r = (p + q * x) / (2 + sin(q)) - b * p
    return r * r + 0.1 * tanh(r)


def small_expression():
    params = [Value(0.3), Value(-0.7), Value(1.1)]
    ours, first = compiled(lambda x: expression(OURS, params, [x]), params, 0.4)
    rival, build = once(lambda: CasadiStep(expression, params, np.array([0.4])))
    rival.check(ours, params)
    with jax.enable_x64():
        jitted = jax.jit(jax.value_and_grad(lambda weights, x: expression(JAX, weights, [x])))
        weights, x = jnp.array([param.data for param in params]), jnp.array(0.4)
        (_, gradient), jit = once(lambda: jitted(weights, x))
        np.testing.assert_allclose([param.grad for param in params], gradient)
        best = race({
            "mp.compile": ours,
            "jax.jit": lambda: jitted(weights, x)[1].block_until_ready(),
            "CasADi, called as a function": rival,
            "CasADi, through a raw buffer": rival.through_buffer,
            "eager": with_zeroing(lambda: expression(OURS, params, [0.4]).backward(), params),
        })  # fmt: skip
    for (name, seconds), setup in zip(best.items(), (first, jit, build, build, 0)):
        yield name, duration(seconds), times(seconds, best["mp.compile"]), duration(setup) if setup else ""


def numpy_step(layers, X, y, lr):
    outputs = [X]
    for position, (weight, bias) in enumerate(layers, 1):
        sums = outputs[-1] @ weight.T + bias
        outputs.append(np.maximum(sums, 0) if position < len(layers) else sums)
    logits, rows = outputs.pop(), np.arange(len(y))
    logits -= logits.max(axis=1, keepdims=True)
    grad = np.exp(logits)
    totals = grad.sum(axis=1, keepdims=True)
    loss = (np.log(totals).sum() - logits[rows, y].sum()) / len(y)
    grad /= totals
    grad[rows, y] -= 1
    grad /= len(y)
    for weight, bias in reversed(layers):
        inputs = outputs.pop()
        weight_grad, bias_grad = grad.T @ inputs, grad.sum(axis=0)
        if outputs:
            grad = (grad @ weight) * (inputs > 0)
        weight -= lr * weight_grad
        bias -= lr * bias_grad
    return float(loss)


def jax_step(layers, X, y, lr):
    def loss_of(layers):
        x = X
        for weight, bias in layers[:-1]:
            x = jax.nn.relu(x @ weight.T + bias)
        logits = x @ layers[-1][0].T + layers[-1][1]
        return -jax.nn.log_softmax(logits)[jnp.arange(len(y)), y].mean()

    loss, grads = jax.value_and_grad(loss_of)(layers)
    return loss, jax.tree.map(lambda weights, grad: weights - lr * grad, layers, grads)


def dense_network(sizes, count, lr=0.001):
    activations = ["relu"] * (len(sizes) - 2) + ["linear"]
    dense = [nn.Dense(units, each, inputs) for (inputs, units), each in zip(pairwise(sizes), activations)]
    model = nn.Sequential(dense, seed=0)
    X, y = rng.random((count, sizes[0]), np.float32), rng.integers(0, sizes[-1], count)
    layers = [(layer.weight.data.copy(), layer.bias.data.copy()) for layer in dense]
    state, jitted = [jax.tree.map(jnp.array, layers)], jax.jit(jax_step, static_argnums=3)
    step = mp.compile(lambda X, y: nn.cross_entropy(model(X), y), model.parameters())
    optimizer = optim.SGD(model.parameters(), lr)

    def ours():
        optimizer.zero_grad()
        loss = step(X, y)
        optimizer.step()
        return loss

    def with_jax():
        loss, state[0] = jitted(state[0], X, y, lr)
        return float(loss)

    rivals = {"ours": ours, "numpy": lambda: numpy_step(layers, X, y, lr), "jax": with_jax}
    first = {name: once(run)[1] for name, run in rivals.items()}
    for _ in range(3):
        loss, *others = (run() for run in rivals.values())
        np.testing.assert_allclose(others, loss, 1e-5)
    steps = 300 if sizes[1] < 256 else 20
    best = race({"train": lambda: step.train(optimizer, [(X, y)] * steps)} | rivals, rounds=6)
    best["train"] /= steps
    return (
        f"{'-'.join(map(str, sizes))}, batch {count}",
        *map(duration, (best["train"], best["ours"], best["jax"], best["numpy"])),
        times(best["jax"], best["train"]),
        times(best["jax"], best["ours"]),
        *map(duration, (first["ours"], first["jax"])),
    )


def dense_networks():
    for sizes in [2, 16, 16, 2], [20, 32, 5], [7, 48, 24, 3], [784, 16, 16, 10]:
        yield dense_network(sizes, 10)
        yield dense_network(sizes, 100)
    yield dense_network([784, 256, 256, 10], 128)


def recurrent_net(size):
    def loss(functions, weights, sequences):
        rows = [weights[start : start + size + 2] for start in range(0, size * (size + 2), size + 2)]
        total = 0
        for sequence in sequences:
            state = [0.0] * size
            for x, following in pairwise(sequence):
                state = [functions["tanh"](sum(map(mul, row, state)) + row[-2] * x + row[-1]) for row in rows]
                total += (sum(map(mul, weights[-size:], state)) - following) ** 2
        return total

    return loss, size * (size + 3)


def chain(length):
    def loss(functions, weights, x):
        (a, b), (y,) = weights, x
        for _ in range(length):
            y = y + 0.01 * functions["tanh"](a * y + b)
        return y

    return loss, 2


def tiny_network(sizes):
    program, count = handwritten_mlp(sizes, "tanh"), sum((a + 1) * b for a, b in pairwise(sizes))
    return lambda functions, weights, rows: program(
        functions, weights, [r[1:] for r in rows], [r[0] for r in rows]
    ), count


def narrow_graphs():
    for name, (program, count), data in [
        ("3-4-4-1 tanh, 4 points", tiny_network([3, 4, 4, 1]), rng.normal(size=(4, 4))),
        ("2-6-5-1 tanh, 7 points", tiny_network([2, 6, 5, 1]), rng.normal(size=(7, 3))),
        ("recurrent, 4 units, 50 steps", recurrent_net(4), rng.normal(size=(1, 51))),
        ("recurrent, 11 units, 30 steps", recurrent_net(11), rng.normal(size=(1, 31))),
        ("recurrent, 16 units, 50 steps", recurrent_net(16), rng.normal(size=(1, 51))),
        ("recurrent, 16 units, 10 steps, 16 sequences", recurrent_net(16), rng.normal(size=(16, 11))),
        ("chain of 10,000 operations", chain(2000), np.array([0.5])),
    ]:
        params = [Value(number) for number in rng.uniform(-0.3, 0.3, count)]

        def f(data, program=program, params=params):
            return program(OURS, params, data.tolist())

        calls = [with_zeroing(mp.compile(f, params, each), params, data) for each in ("numba", "numpy")]
        first = once(calls[0])[1]
        rival, build = once(lambda: CasadiStep(program, params, data))  # noqa: B023
        for call in calls:
            rival.check(call, params)
        rivals = {
            "train": in_train(f, params, data),
            **dict(enumerate(calls)),
            "casadi": rival.through_buffer,
        }
        best = race(rivals, rounds=4)
        best["train"] /= STEPS
        speeds = [times(best["casadi"], best[how]) for how in ("train", 0)]
        yield name, *map(duration, best.values()), *speeds, *map(duration, (first, build))


def never_slower():
    """Steps that are hard to replay, 2,000 calls each, with all their recording."""
    X, y = rng.random((60_000, 784), np.float32), rng.integers(0, 10, 60_000)
    model = nn.Sequential([nn.Dense(16, "relu", 784), nn.Dense(10)], seed=0)
    params, ws, log = model.parameters(), [Value(0.1 * at) for at in range(40)], []

    def loss(rows):
        return nn.cross_entropy(model(X[rows]), y[rows])

    for name, f, leaves in [
        ("a slice of closed-over MNIST", lambda at: loss(slice(at, at + 32)), params),
        ("random rows of it, drawn inside", lambda at: loss(rng.integers(0, 60_000, 32)), params),
        ("a log of losses", lambda at: log.append(at) or loss(slice(at, at + 32)), params),
        ("a number that Python reads", lambda at: loss(slice(int(at), int(at) + 32)), params),
        ("Values, picked by a list index", lambda at: sum(w * ws[at % 40] for w in ws).tanh(), ws),
        ("Values, with a counter", lambda at: log.append(at) or sum(w * at for w in ws).tanh(), ws),
    ]:

        def run(step, leaves=leaves):
            zero_grad = optim.SGD(leaves).zero_grad
            for at in range(2000):
                zero_grad()
                step(at)

        with warnings.catch_warnings(action="ignore", category=EagerWarning):
            best = race({
                "compiled": lambda: run(mp.compile(f, leaves)),  # noqa: B023
                "eager": lambda: run(lambda at: f(at).backward()),  # noqa: B023
            }, rounds=2)  # fmt: skip
        yield name, *[duration(each / 2000) for each in best.values()], times(best["compiled"], best["eager"])


TABLES = {
    "fallback": ("Hard to replay|compiled|eager|time against eager", never_slower),
    "scalar": (
        "Scalar network, loss and gradient|compiled|CasADi|speed against CasADi|against micrograd"
        "|first call|CasADi's build",
        scalar_networks,
    ),
    "expression": (
        "30 operations, loss and gradient|time|time against ours|first call or build",
        small_expression,
    ),
    "dense": (
        "Dense network, whole step|in train|in a loop|jax.jit|NumPy|train against jax|loop against jax"
        "|first call|jax's first call",
        dense_networks,
    ),
    "narrow": (
        "Small or narrow|in train|one call|one call, without Numba|CasADi|speed in train|speed of one call"
        "|first call|CasADi's build",
        narrow_graphs,
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        header, rows = TABLES[name]
        print_table(header.split("|"), rows())
