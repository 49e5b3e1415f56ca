"""Where the data sets get their randomness, and how they are dealt into two parts."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.support.convert import whole_number
from ..errors import ArgumentError, ShapeError

Dataset = tuple[NDArray[Any], NDArray[Any]]
Seed = int | np.random.Generator | None


def generator(seed: Seed) -> np.random.Generator:
    """With no seed, draw one from NumPy's global state, so that `np.random.seed` fixes the data too."""
    if seed is None:
        seed = int(np.random.randint(2**31))
    elif not isinstance(seed, np.random.Generator):
        seed = whole_number(seed, "seed", least=0)
    return np.random.default_rng(seed)


def split(X: Any, y: Any, fraction: float = 0.3, seed: Seed = None) -> tuple[Dataset, Dataset]:
    """Shuffle the examples and hold out a fraction: `(X_train, y_train), (X_test, y_test)`.

    Data frames stay data frames, so that a model can still match their columns by name.
    """
    refuse_crossed_rows(X, y)
    try:
        X, y = (part if hasattr(part, "iloc") else np.asanyarray(part) for part in (X, y))
    except ValueError:
        raise ShapeError(
            "split needs all rows of X to have the same length, and all rows of y too."
        ) from None
    if not X.ndim or not y.ndim or len(X) != len(y):
        raise ShapeError(
            f"split needs one row of X and one of y for each example, but X has shape {X.shape} "
            f"and y has shape {y.shape}."
        )
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise ArgumentError(
            f"fraction is the share of examples to hold out, between 0 and 1, but it is {fraction!r}. "
            "For a 70/30 split, pass 0.3."
        )
    held_out = round(len(X) * fraction)
    if not 0 < held_out < len(X):
        raise ArgumentError(
            f"Holding out {fraction:g} of {len(X)} examples would leave one part empty. "
            "Use more examples, or a fraction nearer to 0.5."
        )
    test, train = np.split(generator(seed).permutation(len(X)), [held_out])
    return (X.take(train, 0), y.take(train, 0)), (X.take(test, 0), y.take(test, 0))


def refuse_crossed_rows(X: Any, y: Any) -> None:
    """Sorting or shuffling only one of two data frames would pair each example with another's target."""
    are_frames = hasattr(X, "iloc") and hasattr(y, "iloc") and len(X) == len(y)
    if are_frames and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise ArgumentError(
            "X and y have the same row labels, but in different orders. "
            "Pass y.loc[X.index] to pair them by label, or y.to_numpy() to pair them by position."
        )
