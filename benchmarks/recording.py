"""What recording costs: CPU time with and without it, and the size of the page.

python benchmarks/recording.py [SECONDS_A_RUN] [MNIST_FOLDER]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from micrograd_plus import Value, datasets, nn, optim

X, y = datasets.moons(100, seed=0)


def toy_fit(size, record):
    random.seed(0)
    return nn.MLP(2, [16, 16, 1]).fit(X, y, epochs=size, record=record)


def loop(model, cost, size, record):
    optimizer, history = optim.SGD(model.parameters(), lr=0.01), nn.History(model, X, y)
    for step in range(size):
        optimizer.zero_grad()
        loss = cost(step % len(X))
        loss.backward()
        if record:
            history.record(loss)
        optimizer.step()
    return history


def values_loop(size, record):
    random.seed(0)
    model, rows, labels = nn.MLP(2, [16, 16, 1]), X.tolist(), y.tolist()
    return loop(model, lambda row: (model(rows[row]) - labels[row]) ** 2, size, record)


def tensors_loop(size, record):
    model = nn.Sequential([nn.Dense(16, "relu", 2), nn.Dense(16, "relu"), nn.Dense(2)], seed=0)
    return loop(model, lambda _: nn.cross_entropy(model(X), y), size, record)


def two_weights_loop(size, record):
    """The worst case: a step does next to nothing."""
    a, b = Value(0.0), Value(0.0)
    history, rows = nn.History(lambda x: a * x + b, X[:, 0], y), list(zip(X[:, 0].tolist(), y.tolist()))
    for step in range(size):
        x, target = rows[step % len(rows)]
        loss = (a * x + b - target) ** 2
        a.grad = b.grad = 0
        loss.backward()
        if record:
            history.record(loss)
        a.data -= 0.01 * a.grad
        b.data -= 0.01 * b.grad
    return history


def digit_reader(folder):
    images, labels = datasets.load_mnist(folder)[0]

    def digits_fit(size, record):
        model = nn.Sequential([nn.Dense(128, "relu"), nn.Dense(10)], seed=0)
        return model.fit(images, labels, epochs=size, record=record)

    return digits_fit


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def main(seconds="10", folder=None):
    cases = [(toy_fit, 1000), (values_loop, 500), (tensors_loop, 2000), (two_weights_loop, 20_000)]
    print(f"{'':18} {'plain':>8} {'recorded':>9} {'more':>6} {'save':>7} {'page':>8}")
    for train, trial in cases + ([(digit_reader(folder), 1)] if folder else []):
        size = max(round(trial * float(seconds) / min(timed(train, trial, False)[0] for _ in range(2))), 1)
        rounds = [(timed(train, size, False), timed(train, size, True)) for _ in range(2)]
        plain, recorded = (min(each[side][0] for each in rounds) for side in range(2))
        with tempfile.TemporaryDirectory() as place:
            saving, file = timed(rounds[0][1][1].save, Path(place) / "run.html")
            print(
                f"{train.__name__:18} {plain:6.2f} s {recorded:7.2f} s {recorded / plain - 1:6.0%} "
                f"{saving:5.1f} s {file.stat().st_size / 1e6:5.2f} MB"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
