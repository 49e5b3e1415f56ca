"""What the model does at each moment, in the form that suits its data. Arrays have a row for each moment."""

import math
from typing import Any

import numpy as np

from ..engine.support.convert import Array
from ..narration.text import number, printable
from .outcomes import true_labels
from .run import Run

CLASS_COLOURS = (
    "value",
    "grad",
    "parameter",
    "module",
    "result",
    "negative",
    "input",
    "muted",
    "positive",
    "ink",
)
STRONGEST = 15  # of the shades of a class in the plane

_IMAGES, _SAMPLES, _MOST_PAIRS, _MOST_CURVES, _IN_A_ROW = 20, 12, 400, 4, 6
_SMALLEST_IMAGE, _LARGEST_IMAGE = 5, 64


def behaviour(run: Run) -> dict[str, Any] | None:
    known = next((moment.outputs for moment in run.moments if moment.outputs is not None), None)
    if known is None:
        return None
    outputs = stacked([moment.outputs for moment in run.moments])
    is_row = known.ndim == 2
    is_comparable = run.y is not None and (run.task.kind != "numbers" or run.y.size == known.size)
    if any(moment.surface is not None for moment in run.moments) and is_row and is_comparable:
        surfaces = stacked([moment.surface for moment in run.moments])
        has_classes = run.task.kind == "classes" and known.shape[1] <= len(CLASS_COLOURS)
        if len(run.axes) == 1:
            return _curve(run, known, surfaces)
        if has_classes or known.shape[1] == 1:
            return _plane(run, outputs, surfaces)
    if is_comparable and run.task.kind == "numbers":
        return _pairs(run, outputs)
    return _samples(run, known, is_comparable)


def stacked(arrays: list[Any]) -> Array:
    """NaN stands in for the moments that have none."""
    shape = next(array.shape for array in arrays if array is not None)
    return np.array([np.full(shape, np.nan) if array is None else array for array in arrays])


def input_names(run: Run, count: int) -> list[str]:
    names = [printable(name, 16) for name in run.recorder.input_names if isinstance(name, str)]
    return (
        names[:count] if len(names) >= count else [f"x{at + 1}" if count > 1 else "x" for at in range(count)]
    )


def image_shape(X: Array | None) -> tuple[int, ...] | None:
    """If the examples are pictures: in a flat square, that shows in each row being like the one above."""
    if X is None or X.ndim > 4:
        return None
    shape = X.shape[1:] if X.ndim > 2 else (math.isqrt(X.shape[1]),) * 2
    if (
        math.prod(shape) != X[0].size
        or not _SMALLEST_IMAGE <= min(shape[-2:]) <= max(shape) <= _LARGEST_IMAGE
    ):
        return None
    if X.ndim == 4:
        return shape
    images = (X - X.mean(0)).reshape(-1, *shape)
    is_smooth = np.mean(images[:, 1:] * images[:, :-1]) > 0.2 * np.mean(images**2)
    return shape if is_smooth else None


def _plane(run: Run, outputs: Array, surfaces: Array) -> dict[str, Any]:
    assert run.X is not None and run.y is not None
    task, side = run.task, len(run.axes[0])
    X, y = _with_held_out(run)
    with np.errstate(all="ignore"):
        if task.kind == "classes":
            top = np.sort(surfaces, -1)[..., -2:]
            labels, margins = surfaces.argmax(-1), top[..., 1] - top[..., 0]
            truth = y.argmax(-1) if y.size > len(y) else y.ravel()
            names = [f"class {label}" for label in range(surfaces.shape[-1])]
            strengths = np.tanh(margins * (1.5 if np.nanmax(margins) <= 1 else 0.4))
        else:
            is_numbers = task.kind == "numbers"
            cut = float(y.min() + y.max()) / 2 if is_numbers else task.threshold
            reach = float(y.max() - cut) if is_numbers or task.no or cut else 3.0  # the last is for logits
            labels, strengths = surfaces[..., 0] > cut, np.abs(surfaces[..., 0] - cut) / (reach or 1)
            truth = y.ravel() > (cut if is_numbers else (task.no + 1) / 2)
            names = [f"{word} {number(cut)}" for word in ("below", "above")]
            names = names if is_numbers else [f"label {number(task.no)}", "label 1"]
        shades = np.rint(np.clip(np.nan_to_num(strengths), 0, 1) * STRONGEST)
    is_wrong = np.zeros(outputs.shape[:2], bool)
    if task.kind != "numbers":
        is_wrong = np.array([task.labels(each) != true_labels(task, each, run.y) for each in outputs])
    return {
        "kind": "plane",
        "title": "The fitted surface" if task.kind == "numbers" else "The decision boundary",
        "inputs": input_names(run, 2),
        "bounds": [axis[[0, -1]].tolist() for axis in run.axes],
        "labels": labels.reshape(-1, side, side).astype(np.int8),
        "shades": shades.reshape(-1, side, side).astype(np.int8),
        "classes": names,
        "points": X.astype(float),
        "truth": truth.astype(np.int8),
        "trained": len(run.X),  # the rest were held out
        "wrong": is_wrong.astype(np.int8),
    }


def _with_held_out(run: Run) -> list[Array]:
    """The examples' inputs and targets as rows, followed by any held-out ones of the same form."""
    sets: list[Any] = [(run.X, run.y), run.recorder.held_out]
    rows = [[part.reshape(len(part), -1) for part in each] for each in sets if each]
    return [
        np.concatenate(part)
        for part in zip(*(each for each in rows if each[1].shape[1] == rows[0][1].shape[1]))
    ]


def _curve(run: Run, known: Array, surfaces: Array) -> dict[str, Any]:
    assert run.X is not None
    task = run.task
    X, y = _with_held_out(run)
    if task.kind == "classes" or (task.kind == "yes_or_no" and not task.threshold and not task.no):
        # Scores are not on the scale of the labels.
        surfaces = np.array([task.labels(each).reshape(len(each), -1) for each in surfaces], float)
        y = y.argmax(-1)[:, None] if task.kind == "classes" and y.shape[1] == known.shape[1] else y
    return {
        "kind": "curve",
        "title": "The fitted curve",
        "inputs": input_names(run, 1),
        "across": run.axes[0],
        "curves": surfaces[..., :_MOST_CURVES].swapaxes(1, 2),
        "points": X.ravel().astype(float),
        "targets": y[:, :_MOST_CURVES].T.astype(float),
        "trained": len(run.X),
    }


def _pairs(run: Run, outputs: Array) -> dict[str, Any]:
    assert run.y is not None
    picked = np.sort(np.random.default_rng(0).permutation(run.y.size)[:_MOST_PAIRS])
    return {
        "kind": "pairs",
        "title": "Predictions against targets",
        "targets": run.y.ravel()[picked].astype(float),
        "predictions": outputs.reshape(len(outputs), -1)[:, picked],
    }


def _samples(run: Run, known: Array, has_labels: bool) -> dict[str, Any]:
    assert run.X is not None
    shape = image_shape(run.X)
    rows = np.sort(np.random.default_rng(0).permutation(len(run.X))[: _IMAGES if shape else _SAMPLES])
    is_sequence = has_labels and run.task.kind == "classes" and known.ndim == 3
    picked: Any = (rows, -1) if is_sequence else rows  # what it says comes next after all of the example
    truth = true_labels(run.task, known, run.y)[picked] if has_labels else None
    answers = [
        None if each is None else (run.task.labels(each) if has_labels else each)[picked]
        for each in (moment.outputs for moment in run.moments)
    ]
    images = run.X[rows].reshape(-1, *(shape or (1,))[-3:]).astype(float)
    images = images.mean(1) if images.ndim == 4 else images
    return {
        "kind": "samples",
        "title": "Sample predictions",
        "images": np.rint(127 * (images - images.min()) / (np.ptp(images) or 1)).astype(np.int8)
        if shape
        else None,
        "inputs": [
            "… " * (x.size > _IN_A_ROW) + _spelt(x[-_IN_A_ROW:]) if is_sequence else _spelt(x)
            for x in run.X[rows]
        ],
        "truth": None if truth is None else list(map(_spelt, truth)),
        "answers": [["?"] * len(rows) if each is None else list(map(_spelt, each)) for each in answers],
        "wrong": np.array(
            [
                [
                    truth is not None and (each is None or np.any(each[at] != truth[at]))
                    for at in range(len(rows))
                ]
                for each in answers
            ],
            np.int8,
        ),
    }


def _spelt(numbers: Any) -> str:
    flat = np.ravel(numbers).tolist()
    return " ".join(number(float(f"{x:.3g}") if x % 1 else x) for x in flat[:_IN_A_ROW]) + " …" * (
        len(flat) > _IN_A_ROW
    )
