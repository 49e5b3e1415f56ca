"""Where layers get their random numbers."""

from collections.abc import Iterable, Sequence

import numpy as np


class Random:
    """A layer with random numbers of its own. Until it is given a seed, they follow `np.random.seed`."""

    draws_in_training = False  # as Dropout does; other layers draw only their first weights

    def __init__(self) -> None:
        self.rng = np.random.default_rng(np.random.randint(2**31, size=4))
        self.is_seeded = False


def seed_layers(modules: Iterable[object], seed: Sequence[int]) -> None:
    """Give each layer that has no seed yet a stream of its own, made from `seed`."""
    for position, module in enumerate(modules):
        if isinstance(module, Random) and not module.is_seeded:
            module.rng = np.random.default_rng([*seed, position])
            module.is_seeded = True
