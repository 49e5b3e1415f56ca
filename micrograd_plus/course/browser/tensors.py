"""What this package and its lessons call of the safetensors library, which has no wheel for browsers on PyPI.

A file is the length of a JSON header in eight bytes, that header, and then the arrays' bytes.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from ...engine.support.convert import Array
from ...files import StrPath, write_file

_TYPES = {"BOOL": np.dtype(bool)} | {
    f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in {"f": (2, 4, 8), "i": (1, 2, 4, 8), "u": (1, 2, 4, 8)}.items()
    for size in sizes
}


class SafetensorError(Exception):
    """The arrays or the file do not fit the format."""


def save(arrays: dict[str, Array], metadata: dict[str, str] | None = None) -> bytes:
    header: dict[str, object] = {"__metadata__": metadata} if metadata else {}
    codes, data = {dtype: code for code, dtype in _TYPES.items()}, bytearray()
    for name, array in arrays.items():
        if array.dtype not in codes:
            raise SafetensorError(f"{name} holds {array.dtype}")
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": codes[array.dtype], "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def save_file(arrays: dict[str, Array], path: StrPath, metadata: dict[str, str] | None = None) -> None:
    write_file(path, save(arrays, metadata))


def load(content: bytes) -> dict[str, Array]:
    return _read(content)[0]


def load_file(path: StrPath) -> dict[str, Array]:
    return load(Path(path).read_bytes())


@contextmanager
def safe_open(path: StrPath, framework: str) -> Iterator[SimpleNamespace]:
    arrays, metadata = _read(Path(path).read_bytes())
    yield SimpleNamespace(keys=lambda: list(arrays), get_tensor=arrays.__getitem__, metadata=lambda: metadata)


def _read(content: bytes) -> tuple[dict[str, Array], dict[str, str] | None]:
    start = 8 + int.from_bytes(content[:8], "little")
    try:
        header, data, arrays = json.loads(content[8:start]), content[start:], {}
        metadata = header.pop("__metadata__", None)
        for name, entry in header.items():
            numbers = np.frombuffer(data[slice(*entry["data_offsets"])], _TYPES[entry["dtype"]])
            arrays[name] = numbers.reshape(entry["shape"]).copy()
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise SafetensorError(repr(error)) from None
    return arrays, metadata
