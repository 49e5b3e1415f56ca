"""An eager training step beside PyTorch, and fit and predict beside scikit-learn. float32, one thread."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import warnings
from itertools import pairwise

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from timing import duration, print_table, race

from micrograd_plus import nn, optim

STEPS = [
    ((2, 16, 16, 2), 10),
    ((2, 16, 16, 2), 100),
    ((784, 16, 16, 10), 10),
    ((784, 16, 16, 10), 100),
    ((30, 32, 3), 32),
    ((8, 24, 24, 24, 5), 64),
    ((784, 256, 256, 10), 128),
]
FITS = [((2, 16, 16, 2), 1000, 10, 10), ((2, 16, 16, 2), 1000, 100, 50), ((784, 16, 16, 10), 2000, 10, 3)]
FITS += [((784, 16, 16, 10), 5000, 100, 6), ((784, 256, 256, 10), 2000, 100, 2)]


def examples(sizes, count):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, sizes[0])).astype(np.float32), rng.integers(sizes[-1], size=count)


def network(sizes, output="linear"):
    hidden = [nn.Dense(units, "relu", inputs) for inputs, units in pairwise(sizes[:-1])]
    return nn.Sequential([*hidden, nn.Dense(sizes[-1], output)], seed=0)


def stepper(model, optimizer, loss, X, y):
    def step():
        optimizer.zero_grad()
        loss(model(X), y).backward()
        optimizer.step()

    return step


def step_row(sizes, batch, method):
    X, y = examples(sizes, batch)
    ours = network(sizes)
    layers = [part for size in pairwise(sizes) for part in (torch.nn.Linear(*size), torch.nn.ReLU())]
    theirs = torch.nn.Sequential(*layers[:-1])
    our_optimizer = getattr(optim, method)(ours.parameters(), lr=1e-4)
    their_optimizer = getattr(torch.optim, method)(theirs.parameters(), lr=1e-4)
    times = race(
        {
            "ours": stepper(ours, our_optimizer, nn.cross_entropy, X, y),
            "theirs": stepper(
                theirs, their_optimizer, torch.nn.functional.cross_entropy, *map(torch.tensor, (X, y))
            ),
        }
    )
    return name(sizes), batch, method, *compared(times)


def fit_rows(sizes, count, batch, epochs):
    X, y = examples(sizes, count)
    theirs = MLPClassifier(sizes[1:-1], alpha=0, batch_size=batch, max_iter=epochs, n_iter_no_change=epochs)
    ours = network(sizes, "softmax")
    fits = {
        "ours": lambda: network(sizes).fit(X, y, lr=1e-3, epochs=epochs, batch_size=batch, progress=False),
        "theirs": lambda: theirs.fit(X, y),
    }
    yield name(sizes), f"fit, {count} rows, batch {batch}, {epochs} epochs", *compared(race(fits, rounds=3))
    for rows in X[:batch], X:
        predictions = {
            "ours": lambda r=rows: ours.predict(r),
            "theirs": lambda r=rows: theirs.predict_proba(r),
        }
        yield name(sizes), f"predict, {len(rows)} rows", *compared(race(predictions, rounds=7))


def name(sizes):
    return "-".join(map(str, sizes))


def compared(times):
    return duration(times["ours"]), duration(times["theirs"]), f"{times['theirs'] / times['ours']:.1f}x"


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_table(
        ["Network", "Batch", "Optimiser", "micrograd_plus", "PyTorch", "Speed-up"],
        (step_row(*case, method) for method in ("SGD", "Adam") for case in STEPS),
    )
    print_table(
        ["Network", "Call", "micrograd_plus", "MLPClassifier", "Speed-up"],
        (row for case in FITS for row in fit_rows(*case)),
    )
