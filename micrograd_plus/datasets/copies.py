"""Finds the copies of MNIST that other programs leave: folders of IDX files, zip files and Keras's .npz."""

import hashlib
import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .idx import MAX_BYTES, DataFileError, Location, faulty, opened, read_idx

_KERAS_NAMES = {
    "train-images-idx3-ubyte": "x_train.npy",
    "train-labels-idx1-ubyte": "y_train.npy",
    "t10k-images-idx3-ubyte": "x_test.npy",
    "t10k-labels-idx1-ubyte": "y_test.npy",
}
_SUBFOLDERS = ("raw", "MNIST/raw", "MNIST", "mnist/raw", "mnist", "archive", "EMNIST/raw", "gzip")
_ARCHIVES = ("mnist.npz", "mnist.zip", "mnist-dataset.zip", "archive.zip", "gzip.zip")


@dataclass
class Part:
    """A file that, by its name, is one of the four parts of MNIST."""

    name: str
    path: Location

    @cached_property
    def numbers(self) -> NDArray[np.uint8]:
        ndim = 3 if "images" in self.name else 1
        return (_read_npy if self.path.name.endswith(".npy") else read_idx)(self.path, ndim)

    @cached_property
    def fingerprint(self) -> str:
        """The MD5 of its numbers, which is the same however they are packed."""
        return hashlib.md5(self.numbers.data, usedforsecurity=False).hexdigest()

    @cached_property
    def checksum(self) -> str:
        """The MD5 of the file as it is."""
        with opened(self.path) as file:
            return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def parts_in(place: Location) -> list[Part]:
    found = []
    for name, keras_name in _KERAS_NAMES.items():
        spellings = [stem + end for stem in (name, name.replace("-idx", ".idx")) for end in ("", ".gz")]
        # Some tools unpack each file into a folder of the same name.
        paths = [folder / spelling for folder in (place, place / name) for spelling in spellings]
        if isinstance(place, zipfile.Path):
            paths.append(place / keras_name)
        found += [Part(name, path) for path in paths if path.is_file()]
    return found


def places_in(path: Path) -> Iterator[Location]:
    """Each folder that may hold a copy, on the disk or in a zip file. The one that was named comes first."""
    if path.is_file():
        yield from _folders_in_zip(path)
        return
    yield from (folder for name in ("", *_SUBFOLDERS) if (folder := path / name).is_dir())
    for archive in archives_in(path):
        if zipfile.is_zipfile(archive):  # a broken one may have nothing to do with digits
            yield from _folders_in_zip(archive)


def archives_in(folder: Path) -> list[Path]:
    return [path for name in _ARCHIVES if (path := folder / name).is_file()]


def _folders_in_zip(path: Path) -> Iterator[Location]:
    try:
        root = zipfile.Path(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise DataFileError(f"{path} is not a whole .zip or .npz file.") from None
    yield root
    yield from (root / name for name in root.root.namelist() if name.endswith("/"))


def _read_npy(path: Location, ndim: int) -> NDArray[np.uint8]:
    with opened(path) as file:
        try:
            version = np.lib.format.read_magic(file)
            header = (
                np.lib.format.read_array_header_1_0
                if version == (1, 0)
                else np.lib.format.read_array_header_2_0
            )
            shape, _, dtype = header(file)
            if not 0 < math.prod(shape) * dtype.itemsize <= MAX_BYTES:  # before any memory is set aside
                raise ValueError(f"its shape is {shape}, and 1 to {MAX_BYTES:,} bytes can be read")
            file.seek(0)
            array = np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            raise faulty(path, f"is no array that can be read ({error})") from None
    if array.dtype.kind not in "ui" or array.ndim != ndim or array.min() < 0 or array.max() > 255:
        raise DataFileError(
            f"{path} holds {array.dtype} in the shape {array.shape}, where Keras's file has whole numbers "
            f"from 0 to 255 in {ndim} dimensions. Read a file of your own making with np.load."
        )
    return np.ascontiguousarray(array, np.uint8)
