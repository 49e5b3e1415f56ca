"""Whole training steps of our layers beside PyTorch's own, on one thread: python benchmarks/layers.py [WORD]

Each step is the forward pass, the backward pass and Adam, in float32, from the same weights. WORD picks rows.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys

import numpy as np
import torch
from timing import duration, print_table, race

import micrograd_plus as mp
from micrograd_plus import nn, optim

rng = np.random.default_rng(0)
LETTERS = 27


def conv_net(batch, first, second):
    ours = nn.Sequential([
        nn.Conv2d(first, 5, activation="relu"), nn.MaxPool2d(2),
        nn.Conv2d(second, 5, activation="relu"), nn.MaxPool2d(2),
        nn.Flatten(), nn.Dense(10),
    ])  # fmt: skip
    t = torch.nn
    theirs = t.Sequential(
        t.Conv2d(1, first, 5), t.ReLU(), t.MaxPool2d(2),
        t.Conv2d(first, second, 5), t.ReLU(), t.MaxPool2d(2),
        t.Flatten(), t.Linear(16 * second, 10),
    )  # fmt: skip
    return ours, theirs, rng.random((batch, 1, 28, 28), np.float32), rng.integers(10, size=batch)


class Transformer(nn.Module):
    def __init__(self, time, width):
        self.tokens, self.places = nn.Embedding(LETTERS, width), nn.Embedding(time, width)
        self.attend, self.up, self.down = (
            nn.Attention(4, causal=True),
            nn.Dense(4 * width, "relu"),
            nn.Dense(width),
        )
        self.first, self.second, self.out = nn.LayerNorm(), nn.LayerNorm(), nn.Dense(LETTERS)

    def forward(self, x):
        x = self.tokens(x) + self.places.weight
        x = x + self.attend(self.first(x))
        return self.out(x + self.down(self.up(self.second(x))))


class TheirTransformer(torch.nn.Module):
    def __init__(self, time, width):
        super().__init__()
        self.tokens, self.places = torch.nn.Embedding(LETTERS, width), torch.nn.Embedding(time, width)
        self.block = torch.nn.TransformerEncoderLayer(
            width, 4, 4 * width, 0, batch_first=True, norm_first=True
        )
        self.out, self.future = torch.nn.Linear(width, LETTERS), torch.full((time, time), -np.inf).triu(1)

    def forward(self, x):
        return self.out(self.block(self.tokens(x) + self.places.weight, self.future, is_causal=True))


def transformer(batch, time, width):
    return (
        Transformer(time, width),
        TheirTransformer(time, width),
        *rng.integers(LETTERS, size=(2, batch, time)),
    )


class Hidden(torch.nn.Module):
    def forward(self, outputs_and_state):
        return outputs_and_state[0]


def recurrent(kind, batch, time, width):
    ours = nn.Sequential([nn.Embedding(LETTERS, width), getattr(nn, kind)(width), nn.Dense(LETTERS)])
    t = torch.nn
    middle = getattr(t, kind)(width, width, batch_first=True)
    theirs = t.Sequential(t.Embedding(LETTERS, width), middle, Hidden(), t.Linear(width, LETTERS))
    return ours, theirs, *rng.integers(LETTERS, size=(2, batch, time))


def row(name, ours, theirs, X, y):
    ours(X)
    weights, their_X, their_y = ours.parameters(), torch.tensor(X), torch.tensor(y).flatten()
    for weight, their_weight in zip(weights, theirs.parameters(), strict=True):
        weight.data = their_weight.detach().numpy()
    adam, their_adam = optim.Adam(weights, lr=1e-6), torch.optim.Adam(theirs.parameters(), lr=1e-6)

    def loss(X, y):
        return nn.cross_entropy(ours(X), y)

    def their_loss():
        return torch.nn.functional.cross_entropy(theirs(their_X).flatten(0, -2), their_y)

    def rival(optimizer, backward):
        def step():
            optimizer.zero_grad()
            backward()
            optimizer.step()

        return step

    np.testing.assert_allclose(loss(X, y).item(), their_loss().item(), rtol=1e-5)
    compiled = mp.compile(loss, weights)
    rivals = {
        "eager": rival(adam, lambda: loss(X, y).backward()),
        "compiled": rival(adam, lambda: compiled(X, y)),
        "PyTorch": rival(their_adam, lambda: their_loss().backward()),
    }
    for step in [*rivals.values()] * 3:
        step()
    best = race(rivals, rounds=40, seconds=0.002)
    ratios = (f"{best['PyTorch'] / best[way]:.2f}x" for way in ("eager", "compiled"))
    return name, *map(duration, best.values()), *ratios


def programs():
    for channels in (8, 16), (16, 32):
        for batch in 8, 32, 64:
            yield (
                "conv net, {} and {} channels, batch {}".format(*channels, batch),
                conv_net,
                (batch, *channels),
            )
    for sizes in (1, 16, 16), (16, 16, 32), (32, 32, 64):
        words = "batch {}, length {}, width {}".format(*sizes)
        yield f"transformer, {words}", transformer, sizes
        for kind in "LSTM", "RNN":
            yield f"{kind}, {words}", recurrent, (kind, *sizes)


if __name__ == "__main__":
    torch.set_num_threads(1)
    word = "".join(sys.argv[1:]).lower()
    print_table(
        ["Training step", "Eager", "Compiled", "PyTorch", "Speed-up, eager", "Speed-up, compiled"],
        (row(name, *make(*sizes)) for name, make, sizes in programs() if word in name.lower()),
    )
