"""A one-layer GPT on letters, written in lists of Values, beside the same model by hand in NumPy.

python gpt.py [step] [run] [eager]
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import gc
import math
import random
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
from timing import duration, print_table, race

import micrograd_plus as mp
from micrograd_plus import Value, optim
from micrograd_plus.compiler import EagerWarning

warnings.simplefilter("error", EagerWarning)
LETTERS, PLACES, RATE = 27, 16, 0.01


class Writer:
    """Guesses each next letter of a word. Letter 0 marks both of its ends."""

    def __init__(self, width, heads, number=Value):
        rng = random.Random(0)
        shapes = {"letter": (LETTERS, width), "place": (PLACES, width)}
        shapes |= dict.fromkeys(["query", "key", "value", "mix"], (width, width))
        shapes |= {"grow": (4 * width, width), "shrink": (width, 4 * width), "guess": (LETTERS, width)}
        self.tables = {
            name: [[number(rng.gauss(0, 0.08)) for _ in range(columns)] for _ in range(rows)]
            for name, (rows, columns) in shapes.items()
        }
        self.params = [each for table in self.tables.values() for row in table for each in row]
        self.heads = [range(at, at + width // heads) for at in range(0, width, width // heads)]

    def through(self, name, vector):
        return [sum(a * b for a, b in zip(row, vector)) for row in self.tables[name]]

    def attend(self, query, keys, values):
        mixed = []
        for head in self.heads:
            shares = softmax([sum(query[i] * key[i] for i in head) / len(head) ** 0.5 for key in keys])
            mixed += [sum(share * value[i] for share, value in zip(shares, values)) for i in head]
        return mixed

    def loss(self, word):
        keys, values, surprises = [], [], []
        for place, (letter, following) in enumerate(pairwise(word)):
            stream = added(mp.take(self.tables["letter"], letter), self.tables["place"][place])
            seen = levelled(stream)
            keys.append(self.through("key", seen))
            values.append(self.through("value", seen))
            stream = added(
                stream, self.through("mix", self.attend(self.through("query", seen), keys, values))
            )
            hidden = [each.relu() for each in self.through("grow", levelled(stream))]
            stream = added(stream, self.through("shrink", hidden))
            surprises.append(-mp.take(softmax(self.through("guess", stream)), following).log())
        return sum(surprises) / len(surprises)


def added(a, b):
    return [x + y for x, y in zip(a, b)]


def levelled(vector):
    factor = (sum(x * x for x in vector) / len(vector) + 1e-5) ** -0.5
    return [x * factor for x in vector]


def softmax(scores):
    top = max(score.data for score in scores)
    raised = [(score - top).exp() for score in scores]
    whole = sum(raised)
    return [each / whole for each in raised]


class ByHand:
    """The whole step with Adam, with every gradient worked out on paper."""

    def __init__(self, model):
        self.flat, self.heads = np.array([each.data for each in model.params]), len(model.heads)
        self.gradient, self.mean, self.square = np.zeros((3, len(self.flat)))
        shapes = [np.shape(np.array(table, object)) for table in model.tables.values()]
        shapes[2:5] = [(3 * shapes[2][0], shapes[2][1])]  # queries, keys and values in one product
        cuts = np.cumsum([math.prod(shape) for shape in shapes])[:-1]
        self.weights, self.grads = (
            [part.reshape(shape) for part, shape in zip(np.split(whole, cuts), shapes)]
            for whole in (self.flat, self.gradient)
        )
        self.future, self.steps = np.triu(np.full((PLACES, PLACES), -np.inf), 1), 0

    def __call__(self, word):
        letter, place, qkv, mix, grow, shrink, guess = self.weights
        d_letter, d_place, d_qkv, d_mix, d_grow, d_shrink, d_guess = self.grads
        word, n, width = np.array(word), len(word) - 1, letter.shape[1]
        given, wanted, size = word[:-1], (np.arange(n), word[1:]), width // self.heads

        def level(x):
            factor = ((x * x).sum(1, keepdims=True) / width + 1e-5) ** -0.5
            return x * factor, factor

        def unlevel(grad, out, factor):
            return factor * (grad - out * ((grad * out).sum(1, keepdims=True) / width))

        def shares_of(scores):
            raised = np.exp(scores - scores.max(-1, keepdims=True))
            return raised / raised.sum(-1, keepdims=True)

        first = letter[given] + place[:n]
        seen, factor = level(first)
        q, k, v = seen.dot(qkv.T).reshape(n, 3, self.heads, size).transpose(1, 2, 0, 3)
        shares = shares_of(q @ k.mT / size**0.5 + self.future[:n, :n])
        mixed = (shares @ v).transpose(1, 0, 2).reshape(n, width)
        second = first + mixed.dot(mix.T)
        seen_again, factor_again = level(second)
        hidden = np.maximum(seen_again.dot(grow.T), 0)
        third = second + hidden.dot(shrink.T)
        grad = shares_of(third.dot(guess.T))
        loss = -np.log(grad[wanted]).sum() / n

        grad[wanted] -= 1
        grad /= n
        grad.T.dot(third, d_guess)
        grad = grad.dot(guess)
        grad.T.dot(hidden, d_shrink)
        d_hidden = grad.dot(shrink) * (hidden > 0)
        d_hidden.T.dot(seen_again, d_grow)
        grad += unlevel(d_hidden.dot(grow), seen_again, factor_again)
        grad.T.dot(mixed, d_mix)
        d_mixed = grad.dot(mix).reshape(n, self.heads, size).transpose(1, 0, 2)
        d_shares = d_mixed @ v.mT
        d_scores = shares * (d_shares - (d_shares * shares).sum(-1, keepdims=True)) / size**0.5
        parts = (
            np.array([d_scores @ k, d_scores.mT @ q, shares.mT @ d_mixed])
            .transpose(2, 0, 1, 3)
            .reshape(n, -1)
        )
        parts.T.dot(seen, d_qkv)
        grad += unlevel(parts.dot(qkv), seen, factor)
        d_letter[:], d_place[n:], d_place[:n] = 0, 0, grad
        np.add.at(d_letter, given, grad)

        self.steps += 1
        self.mean += 0.1 * (self.gradient - self.mean)
        self.square += 0.001 * (self.gradient**2 - self.square)
        root = math.sqrt(1 - 0.999**self.steps)
        self.flat -= RATE * root / (1 - 0.9**self.steps) * self.mean / (np.sqrt(self.square) + 1e-8 * root)
        return loss


def words(count, shortest, longest):
    rng = random.Random(1)
    return [
        ([0, *rng.choices(range(1, LETTERS), k=rng.randint(shortest, longest)), 0],) for _ in range(count)
    ]


def whole_steps():
    for width, heads, letters in (16, 4, 6), (64, 4, 6), (24, 3, 9), (10, 2, 4):
        batches, rivals = words(400, letters, letters), {}
        by_hand = ByHand(Writer(width, heads))
        expected = [by_hand(*each) for each in batches[:5]]
        rivals["hand"] = lambda by_hand=by_hand, batches=batches: [by_hand(*each) for each in batches]
        for backend in "numba", "numpy":
            model = Writer(width, heads)
            step, optimizer = mp.compile(model.loss, model.params, backend), optim.Adam(model.params, RATE)
            np.testing.assert_allclose(step.train(optimizer, batches[:5]), expected, 1e-6)
            rivals[backend] = lambda step=step, optimizer=optimizer, batches=batches: step.train(
                optimizer, batches
            )
        best = {name: seconds / len(batches) for name, seconds in race(rivals, rounds=4).items()}
        speeds = [f"{best['hand'] / best[backend]:.2f}x" for backend in ("numba", "numpy")]
        yield f"width {width}, {letters + 1} places", *map(duration, best.values()), *speeds


def whole_run():
    """The eager time is that of 40 of the steps, spread evenly over the lengths, times 25."""
    batches, model = words(1000, 3, 15), Writer(16, 4)
    optimizer, start = optim.Adam(model.params, RATE), time.process_time()
    for (word,) in sorted(batches, key=lambda each: len(each[0]))[12::25]:
        optimizer.zero_grad()
        model.loss(word).backward()
        optimizer.step()
    eager = 25 * (time.process_time() - start)
    with tempfile.TemporaryDirectory() as empty:
        for name, backend, settings in [
            ("default settings", None, {}),
            ("default settings, where Numba has never run", None, {"NUMBA_CACHE_DIR": empty}),
            ('backend="numba"', "numba", {}),
        ]:
            command = [sys.executable, "-c", f"import gpt; gpt.compiled_run({backend!r})"]
            output = subprocess.check_output(command, cwd=Path(__file__).parent, env=os.environ | settings)
            seconds, back_end = output.decode().split()
            yield name, back_end, *map(duration, (float(seconds), eager)), f"{eager / float(seconds):.1f}x"


def compiled_run(backend):
    """In a process of its own, so that the time includes all that has to be loaded."""
    batches, model, start = words(1000, 3, 15), Writer(16, 4), time.process_time()
    step = mp.compile(model.loss, model.params, backend)
    step.train(optim.Adam(model.params, RATE), batches)
    print(time.process_time() - start, "Numba" if "Back end: Numba" in step.source else "NumPy")


class Least:
    """As little as a Value can be: its number, its inputs, and its slope towards each."""

    __slots__ = ("data", "grad", "inputs", "slopes")

    def __init__(self, data, inputs=(), slopes=()):
        self.data, self.grad, self.inputs, self.slopes = data, 0, inputs, slopes

    def __add__(self, other):
        other = other if isinstance(other, Least) else Least(other)
        return Least(self.data + other.data, (self, other), (1, 1))

    def __mul__(self, other):
        other = other if isinstance(other, Least) else Least(other)
        return Least(self.data * other.data, (self, other), (other.data, self.data))

    def __pow__(self, n):
        return Least(self.data**n, (self,), (n * self.data ** (n - 1),))

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __truediv__(self, other):
        return self * other**-1

    __radd__ = __add__

    def exp(self):
        raised = math.exp(self.data)
        return Least(raised, (self,), (raised,))

    def log(self):
        return Least(math.log(self.data), (self,), (1 / self.data,))

    def relu(self):
        return Least(max(self.data, 0), (self,), (float(self.data > 0),))

    def backward(self):
        order, seen = [], set()

        def enter(node):
            if node not in seen:
                seen.add(node)
                for source in node.inputs:
                    enter(source)
                order.append(node)

        enter(self)
        self.grad = 1
        for node in reversed(order):
            for source, slope in zip(node.inputs, node.slopes):
                source.grad += slope * node.grad


def eager_steps():
    sys.setrecursionlimit(10_000)
    for width, heads, letters in (16, 4, 6), (10, 2, 4), (24, 3, 9):
        ((word,),), models = (
            words(1, letters, letters),
            [Writer(width, heads, kind) for kind in (Value, Least)],
        )

        def one_pass(model, word=word):
            """The mean of several in a row, so that each pays for collecting its own garbage."""
            gc.collect()
            start = time.process_time()
            for _ in range(8):
                for each in model.params:
                    each.grad = 0
                model.loss(word).backward()
            return (time.process_time() - start) / 8

        best = np.min([list(map(one_pass, models)) for _ in range(3)], axis=0)
        np.testing.assert_allclose(*[[each.grad for each in model.params] for model in models], atol=1e-12)
        yield (
            f"width {width}, {letters + 1} places",
            *map(duration, best),
            f"{best[1] / best[0]:.2f}x",
        )


TABLES = {
    "run": ("1,000 steps, recording included|ran on|compiled|eager|speed", whole_run),
    "step": ("Step with Adam|NumPy by hand|Numba|without Numba|speed, Numba|speed, without", whole_steps),
    "eager": ("Eager pass|Value|a minimal Value|speed", eager_steps),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        header, rows = TABLES[name]
        print_table(header.split("|"), rows())
