"""Digits for the lessons: MNIST if the learner has it, and otherwise a stand-in that is drawn on the spot."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .calls import current_stage, mnist, say

Examples = tuple[NDArray[Any], NDArray[Any]]

_SIDE = 28
_DOTS = 48  # along each stroke: close enough to merge into a line

# Two ways to write each digit without lifting the pen. A point is two figures: across, then down, from 0 to
# 9.
_STROKES = (
    ("50 21 14 17 49 78 85 81 50 31", "60 32 26 39 68 75 72 50"),
    ("50 53 56 59", "33 50 50 55 59"),
    ("12 30 60 73 46 19 19 59 89", "21 50 72 66 39 17 36 68 99"),
    ("21 50 72 54 34 34 65 77 59 18", "10 70 70 44 44 75 77 49 18"),
    ("30 15 15 85 85 65 65 61 61 69", "86 16 16 60 60 69"),
    ("80 30 30 24 24 54 76 68 39 18", "90 41 33 55 67 49 17"),
    ("60 32 26 39 68 76 55 27", "50 23 17 49 87 75 56 48"),
    ("10 80 80 54 39", "13 21 71 71 65 59"),
    ("71 40 21 34 66 68 49 28 36 63 71", "80 63 36 29 58 56 32 40 71"),
    ("71 40 22 24 54 71 71 65 69", "72 50 21 23 44 72 72 76 59 28"),
)


class Digits(NamedTuple):
    train: Examples
    test: Examples
    is_mnist: bool


def load_digits() -> Digits:
    """The images that a lesson will use. It tells the learner which kind they are."""
    if real := mnist():
        say(
            "**This run uses MNIST**: real handwriting, collected by NIST and prepared by Yann LeCun, "
            "Corinna Cortes and Christopher Burges."
        )
        return Digits(real[0], real[1], is_mnist=True)
    say(
        "**These digits are not handwriting.** A program drew them a moment ago, by bending and tilting a "
        "few pen strokes at random. Every accuracy below is for these drawings, and is not an accuracy on "
        f"MNIST. For the real thing, {current_stage().way_to_mnist}."
    )
    return Digits(draw_digits(6000, seed=0), draw_digits(2000, seed=1), is_mnist=False)


def draw_digits(count: int, seed: int) -> Examples:
    """Images and labels in MNIST's form: rows of 28 × 28 float32 pixels, from 0 (paper) to 1 (ink)."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(count) % 10
    strokes = np.array([[_dots_along(stroke) for stroke in ways] for ways in _STROKES])
    dots = _distorted(strokes[labels, rng.integers(2, size=count)], rng)
    return _inked(dots, pen=rng.uniform(1.3, 2.4, count)), labels


def _dots_along(stroke: str) -> NDArray[Any]:
    """Evenly spaced dots on a smooth curve, in pixels. Writing a point twice keeps its corner sharp."""
    points = np.array([[int(figure) for figure in point] for point in stroke.split()], float)
    for _ in range(2):  # Chaikin's method: cut off every corner
        cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
        points = np.vstack([points[0], *cuts, points[-1]])
    travelled = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    stops = np.linspace(0, travelled[-1], _DOTS)
    return 2 * np.column_stack([np.interp(stops, travelled, axis) for axis in points.T])


def _distorted(dots: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Ripple the paper under each stroke, slant and stretch it, and put it near the middle of the image."""
    count = len(dots)
    ripples = np.sin(dots @ rng.normal(0, 0.16, (count, 2, 4)) + rng.uniform(0, 2 * np.pi, (count, 1, 4)))
    dots = dots + ripples @ rng.normal(0, 1.2, (count, 4, 2))
    dots = dots @ (np.eye(2) + rng.normal(0, [[0.14, 0.1], [0.22, 0.05]], (count, 2, 2)))
    dots -= dots.mean(axis=1, keepdims=True)
    dots *= np.minimum(1, 11 / np.abs(dots).max(axis=(1, 2), keepdims=True))
    return np.asarray(dots + (_SIDE - 1) / 2 + rng.uniform(-1, 1, (count, 1, 2)), np.float32)


def _inked(dots: NDArray[Any], pen: NDArray[Any]) -> NDArray[Any]:
    """A dot's ink is a bump across times a bump down, so one matrix product adds up all the dots."""
    pixels = np.arange(_SIDE, dtype=np.float32)
    images = np.empty((len(dots), _SIDE * _SIDE), np.float32)
    for image, centres, width in zip(images, dots, pen.tolist()):
        across, down = np.maximum(0, 1 - ((pixels - centres.T[..., None]) / width) ** 2) ** 2
        image[:] = np.minimum(1, 0.7 * down.T @ across).ravel()
    return images
