"""Reads the IDX format, in which MNIST comes.

A file is two zero bytes, a byte for the type of its numbers, a byte for the number of dimensions, the size of
each dimension as four big-endian bytes, and then the numbers, row by row.
"""

import gzip
import math
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import MicrogradError

Location = Path | zipfile.Path  # on the disk, or inside a zip file

MAX_BYTES = 256 * 2**20  # unpacked; MNIST's largest file has 45 MiB

_GZIP_MAGIC = b"\x1f\x8b"
_UNSIGNED_BYTES = b"\0\0\x08"
_CONTENTS = {1: "labels", 3: "images"}


class DataFileError(MicrogradError, ValueError):
    """A data file is cut short, damaged, or not what its name says."""


def read_idx(path: Location, ndim: int) -> NDArray[np.uint8]:
    """The labels (`ndim` 1) or images (`ndim` 3) in a file, packed with gzip or not."""
    with opened(path) as file:
        # The name can't tell us: some browsers unpack a download and leave the .gz on it.
        packed = file.peek(2).startswith(_GZIP_MAGIC)
        return _read_array(gzip.GzipFile(fileobj=file) if packed else file, path, ndim)


@contextmanager
def opened(path: Location) -> Iterator[Any]:
    """The file's bytes. Damage that is met while they are unpacked becomes an error that names the file."""
    try:
        with path.open("rb") as file:
            yield file
    except EOFError:
        raise faulty(path, "is cut short") from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise faulty(path, f"is damaged and cannot be unpacked ({error})") from None
    except RuntimeError as error:  # what zipfile raises for a password, or for a way of packing that it lacks
        raise DataFileError(f"{path} cannot be unpacked ({error}). Unpack it yourself first.") from None


def _read_array(stream: BufferedIOBase, path: Location, ndim: int) -> NDArray[np.uint8]:
    magic = _read_exactly(stream, 4)
    if magic[:3] != _UNSIGNED_BYTES or magic[3] not in _CONTENTS:
        raise faulty(path, f"is not an IDX file of {_CONTENTS[ndim]}: it starts with {magic!r}")
    if magic[3] != ndim:
        raise faulty(path, f"holds {_CONTENTS[magic[3]]}, though its name promises {_CONTENTS[ndim]}")

    shape = struct.unpack(f">{ndim}I", _read_exactly(stream, 4 * ndim))
    size = math.prod(shape)
    if not 0 < size <= MAX_BYTES:
        raise faulty(path, f"claims to hold {size:,} bytes, where 1 to {MAX_BYTES:,} can be read")
    numbers = stream.read(size + 1)  # and no more, however far a packed file would swell
    if len(numbers) < size:
        raise faulty(path, f"is cut short: it has {len(numbers):,} of its {size:,} bytes of data")
    if len(numbers) > size:
        raise faulty(path, f"goes on past the {size:,} bytes of data that its header announces")
    return np.frombuffer(numbers, np.uint8).reshape(shape)


def _read_exactly(stream: BufferedIOBase, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def faulty(path: Location, problem: str) -> DataFileError:
    return DataFileError(f"{path} {problem}. Delete it, and download or copy it again.")
