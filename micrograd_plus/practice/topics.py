"""Graphs to practise on. Each topic draws numbers at random until they are easy and nothing comes out 0."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.functions import dot
from ..errors import ArgumentError, MicrogradError
from ..narration.recording import Recording
from ..narration.text import subscript

_LARGEST = 100
_SMALL = (-4, -3, -2, -1, 1, 2, 3, 4)
_PATIENCE = 200  # repeats in a row, after which a topic may give a graph for the second time


def _named(name: str, node: Any) -> Any:
    node.label = name
    return node


def _inputs(chance: random.Random, *names: str, among: tuple[int, ...] = _SMALL) -> list[Value]:
    return [Value(float(chance.choice(among)), label=name) for name in names]


def _one_step(chance: random.Random, kind: str, x: Value) -> Any:
    k = chance.randint(2, 5)
    forms = {
        "scale": [lambda: k * x, lambda: -k * x, lambda: x / 2],
        "shift": [lambda: x + k, lambda: x - k, lambda: k - x],
        "bend": [lambda: x**2, lambda: x**2, lambda: x**3, lambda: 4 * k / x],
    }
    return chance.choice(forms[kind])()


def chain(chance: random.Random) -> Node:
    (node,) = _inputs(chance, "x")
    for name, kind in zip("uvL", chance.sample(["scale", "shift", "bend"], 3)):
        node = _named(name, _one_step(chance, kind, node))
    return node


def fork(chance: random.Random) -> Any:
    x, y = _inputs(chance, "x", "y")
    u = _named("u", chance.choice([x * y, x + y, x - y]))
    v = _named("v", _one_step(chance, chance.choice(["scale", "bend"]), chance.choice([u, x])))
    other = chance.choice([u, x, y]) if u in v.inputs else u
    return _named("L", chance.choice([v * other, v * other, v + other, v - other]))


def _squared_error(output: Any, target: Any) -> Any:
    return _named("e", output - target) ** 2


def neuron(chance: random.Random) -> Any:
    w, x, b, y = _inputs(chance, "w", "x", "b", "y")
    z = _named("z", _named("p", w * x) + b)
    if z.data == 0:  # the one place where a sigmoid needs no calculator
        return _named("L", _squared_error(_named("a", z.sigmoid()), Value(float(y.data > 0), label="y")))
    return _named("L", _squared_error(_named("a", z.relu()), y))


def network(chance: random.Random) -> Any:
    def row(letter: str) -> list[Value]:
        return _inputs(chance, letter + subscript(1), letter + subscript(2), among=(-2, -1, 1, 2, 3))

    x, hidden = row("x"), []
    for unit in map(subscript, (1, 2)):
        hidden.append(_named("h" + unit, _named("z" + unit, dot(row("w" + unit), x)).relu()))
    return _named("L", _squared_error(_named("a", dot(row("v"), hidden)), *_inputs(chance, "y")))


def matrices(chance: random.Random) -> Any:
    def array(name: str, *shape: int) -> Any:
        numbers = chance.choices((-2.0, -1.0, 1.0, 2.0, 3.0), k=int(np.prod(shape)))
        return _named(name, Tensor(np.reshape(numbers, shape)))

    if chance.random() < 0.5:  # one example, as a column
        z = _named("z", _named("p", array("W", 2, 3) @ array("x", 3)) + array("b", 2))
    else:  # a batch of two, over which the bias is broadcast
        z = _named("Z", _named("P", array("X", 2, 3) @ array("W", 3, 2)) + array("b", 2))
    return _named("L", _named("S" if z.ndim > 1 else "s", z**2).sum())


TOPICS: dict[str, Callable[[random.Random], Node]] = {
    each.__name__: each for each in (chain, fork, neuron, network, matrices)
}


def problems(topic: str, seed: int) -> Iterator[Recording]:
    """Without end, and the same ones for the same seed."""
    if topic not in TOPICS:
        raise ArgumentError(f"There is no topic {topic!r}. The topics are {', '.join(TOPICS)}.")
    chance = random.Random(f"{topic} {seed}")
    seen: set[str] = set()
    repeats = 0
    while True:
        try:
            recording = Recording(TOPICS[topic](chance))
            if zeros_in(recording) or not is_easy(recording):
                continue
        except MicrogradError:  # a division by 0
            continue
        text = str([(recording.formula(node), recording.value(node)) for node in recording.nodes])
        repeats = repeats + 1 if text in seen else 0
        if repeats == _PATIENCE:
            seen.clear()
        if text not in seen:
            seen.add(text)
            yield recording


def zeros_in(recording: Recording, within: float = 0) -> int:
    """How many gradients and contributions are 0."""
    numbers = [*map(recording.gradient, recording.nodes), *(edge.contribution for edge in recording.edges)]
    return int(np.count_nonzero(np.abs(_flat(numbers)) <= within))


def is_easy(recording: Recording) -> bool:
    """Every number of the pass is small, and a whole number of quarters."""
    numbers = [*map(recording.value, recording.nodes)]
    for edge in recording.edges:
        local = recording.local(edge)
        numbers += [edge.contribution, edge.total, 0 if local is None else local]
    flat = _flat(numbers)
    return bool(np.all(np.abs(flat) <= _LARGEST) and np.all(flat * 4 % 1 == 0))


def _flat(numbers: list[Any]) -> Any:
    return np.concatenate(numbers, axis=None)
