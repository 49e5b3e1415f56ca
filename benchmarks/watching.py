"""What `mp.watch()` costs, and how quickly a watched program is drawn.

Run it from the top of the repository: python benchmarks/watching.py
"""

import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path

from timing import duration, print_table, race

import micrograd_plus as mp

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "watching" / "programs"))


def watched(forward):
    with mp.watch():
        return forward()


def best(run):
    times = []
    for _ in range(3):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def measure(name):
    forward = import_module(name).forward
    seconds = race({"plain": forward, "watched": partial(watched, forward)}, rounds=9)
    root = watched(forward)
    return (
        name,
        f"{len(mp.explain(root).recording.nodes):,}",
        duration(seconds["plain"]),
        duration(seconds["watched"]),
        f"{seconds['watched'] / seconds['plain']:.1f}x",
        duration(best(lambda: mp.draw(root).svg())),
    )


if __name__ == "__main__":
    print(f"Python {sys.version.split()[0]}")
    header = ("Program", "Nodes", "Forward pass", "Under watch", "Ratio", "Picture")
    print_table(header, map(measure, ("gpt", "recurrent", "transformer", "cannon", "own_engine")))
