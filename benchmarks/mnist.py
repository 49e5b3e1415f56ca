"""Accuracy on real handwritten digits: python benchmarks/mnist.py FOLDER [--tune] [--conv]

With --tune, candidates are scored on 10,000 images held out of the training set, and not on the test set.
Without it, the settings chosen that way are trained on all 60,000 images and scored once on the test set.
With --conv, the network is a convolutional one, with default settings.
"""

import argparse
import statistics
import time

from timing import duration, print_table

from micrograd_plus import datasets, nn, optim

SMALL, WIDE, CONV = (16, 16), (256,), "convolutions of 16 and 32 channels, each pooled"
# Settings are the peak learning rate, the epochs and the weight decay. None leaves everything to `fit`.
CANDIDATES = {
    SMALL: [None, (0.01, 40, 0.1), (0.01, 40, 0.25), (0.02, 40, 0.1)],
    WIDE: [None, (0.005, 12, 0.1)],
}
CHOSEN = {SMALL: [None, (0.02, 40, 0.1)], WIDE: [None]}  # for the wide network, the defaults did best


def network(hidden, seed):
    if hidden == CONV:
        layers = [each for n in (16, 32) for each in (nn.Conv2d(n, 5, activation="relu"), nn.MaxPool2d(2))]
        layers.append(nn.Flatten())
    else:
        layers = [nn.Dense(units, "relu") for units in hidden]
    return nn.Sequential([*layers, nn.Dense(10, "softmax")], seed=seed)


def accuracy(hidden, settings, seed, train, test):
    model = network(hidden, seed)
    options = {}
    if settings:
        rate, epochs, decay = settings
        options = {
            "optimizer": lambda parameters: optim.AdamW(parameters, weight_decay=decay),
            "lr": optim.cosine_decay(rate, warmup=0.1),
            "epochs": epochs,
        }
    model.fit(*train, seed=seed, progress=False, **options)
    return model.evaluate(*test)["accuracy"]


def row(hidden, settings, seeds, train, test):
    start, cpu_start = time.perf_counter(), time.process_time()
    scores = [accuracy(hidden, settings, seed, train, test) for seed in seeds]
    return (
        CONV if hidden == CONV else "-".join(map(str, (784, *hidden, 10))),
        "AdamW, warm-up to {} then cosine, {} epochs, weight decay {}".format(*settings)
        if settings
        else "defaults",
        f"{statistics.median(scores):.2%}",
        ", ".join(f"{score:.2%}" for score in scores),
        duration((time.perf_counter() - start) / len(seeds)),
        duration((time.process_time() - cpu_start) / len(seeds)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="where the four MNIST files are")
    parser.add_argument("--tune", action="store_true", help="score the candidates on a validation split")
    parser.add_argument("--conv", action="store_true", help="train the convolutional network")
    arguments = parser.parse_args()
    train, test = datasets.load_mnist(arguments.folder)
    runs, seeds = CHOSEN, range(3)
    if arguments.tune:
        train, test = datasets.split(*train, fraction=1 / 6, seed=0)
        runs, seeds = CANDIDATES, range(1)
    if arguments.conv:
        train, test = ((X.reshape(-1, 1, 28, 28), y) for X, y in (train, test))
        runs = {CONV: [None]}
    print_table(
        [
            "Network",
            "Settings",
            "Validation" if arguments.tune else "Test, median",
            "By seed",
            "Time a run",
            "CPU time",
        ],
        (row(hidden, settings, seeds, train, test) for hidden in runs for settings in runs[hidden]),
    )


if __name__ == "__main__":
    main()
