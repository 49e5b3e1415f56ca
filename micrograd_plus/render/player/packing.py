"""Makes lists and arrays small enough for a page. web/packing.js undoes it."""

import base64
import json
import math
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_EXACT = 1024  # numbers. A larger array keeps seven digits of each.
_FIRST, _LAST = 16, 2  # the neurons of a wide layer that are drawn


def packed(data: Any) -> str:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, ensure_ascii=False, check_circular=False)
    return base64.b64encode(zlib.compress(text.encode(errors="replace"))).decode()


def differences(numbers: Iterable[int]) -> list[int]:
    """Differences between neighbours repeat where the numbers would not, so they compress far better."""
    found: list[int] = np.diff(np.fromiter(numbers, np.int64), prepend=0).tolist()
    return found


def packed_array(array: Any, most: int | None = None) -> dict[str, Any]:
    """The first `most` numbers. A large array is scaled, so that 1e-60 survives as a float32."""
    numbers, scale = np.ravel(array)[:most].astype("<f8"), 1.0
    if numbers.size > _EXACT:
        largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
        scale = math.ldexp(0.5, math.frexp(largest)[1])
        numbers = (numbers / scale).astype("<f4")
    data = base64.b64encode(numbers.tobytes()).decode()
    whole = {"shape": np.shape(array), "bytes": numbers.itemsize, "scale": scale, "data": data}
    return whole if numbers.size == np.size(array) else {**whole, "rest": _landmarks(array)}


def _landmarks(array: Any) -> dict[str, Any]:
    """What is shown of a cut array beyond its first numbers: its extremes, and the corners of its matrix."""
    height, width = (1, *array.shape)[-2:]
    rows, columns = (np.r_[: min(size, _FIRST), max(size - _LAST, 0) : size] for size in (height, width))
    flat = np.ravel(array)
    extremes = [flat.argmin(), flat.argmax()]
    if not np.isfinite(flat[extremes]).all():
        is_finite = np.isfinite(flat)
        extremes = [np.where(is_finite, flat, np.inf).argmin(), np.where(is_finite, flat, -np.inf).argmax()]
    places = np.union1d(np.add.outer(rows * width, columns), extremes)
    return {"places": differences(places), "numbers": packed_array(flat[places])}


def fair_share(sizes: Sequence[int], budget: int) -> int | None:
    """The most that each may keep, if the small ones stay whole. None if all fit."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := budget // (len(sizes) - done)):
            return share
        budget -= size
    return None
