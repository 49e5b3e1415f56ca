"""MNIST: handwritten digits, by Yann LeCun, Corinna Cortes and Christopher Burges, from NIST's data."""

import os
import zipfile
from pathlib import Path

import numpy as np

from ..errors import MicrogradError
from .copies import Part, archives_in, parts_in, places_in
from .download import cache_folder, fetch
from .idx import DataFileError, Location
from .sampling import Dataset

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
CHECKSUMS = {  # the MD5 of each published .gz
    "train-images-idx3-ubyte": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte": "ec29112dd5afa0611ce80d1b7f02629c",
}
_FINGERPRINTS = {  # the MD5 of each one's numbers
    "train-images-idx3-ubyte": "6510e85a72c3e9475c492d559d3770d2",
    "train-labels-idx1-ubyte": "e86ee40d66677c011a9abda399ec8c4d",
    "t10k-images-idx3-ubyte": "240610fa99e73bfa49df8e7fc24d3206",
    "t10k-labels-idx1-ubyte": "073c3904dfbd3e141ff8aa01cfde6b15",
}
_LOOKALIKES = {  # by a word in the names of their files
    "emnist-": "EMNIST, which is another data set: most of it is letters, and its images are stored "
    "transposed. load_mnist does not read it, but torchvision.datasets.EMNIST does",
    "train.csv": "a table in CSV, which load_mnist does not read. np.loadtxt or pandas.read_csv does",
}

Copy = dict[str, Part]  # by name


class DataNotFoundError(MicrogradError, FileNotFoundError):
    """A data set's files are not in the folder."""


def load_mnist(
    folder: str | os.PathLike[str] | None = None, download: bool = False
) -> tuple[Dataset, Dataset]:
    """`(X_train, y_train), (X_test, y_test)`, with each image as a row of float32 from 0 (paper) to 1 (ink).

    `folder` may also be a .zip or Keras's .npz, and defaults to the user's cache. Only with `download=True`
    are missing files fetched into it.
    """
    folder = cache_folder() / "mnist" if folder is None else Path(folder).expanduser()
    if folder.is_file() and folder.suffix.lower() not in (".zip", ".npz") and not zipfile.is_zipfile(folder):
        raise DataNotFoundError(
            f"{folder} is a file. Name the folder that holds MNIST's four files, their .zip, or mnist.npz."
        )
    parts = _complete(folder, download)
    train_images, train_labels, test_images, test_labels = (parts[name] for name in CHECKSUMS)
    train, test = _examples(train_images, train_labels), _examples(test_images, test_labels)
    if train[0].shape[1] != test[0].shape[1]:
        raise _mismatch(
            f"the images in {train_images.path} have {train[0].shape[1]} pixels, "
            f"and those in {test_images.path} have {test[0].shape[1]}"
        )
    return train, test


def _complete(folder: Path, download: bool) -> Copy:
    """Four parts that belong together: all from one place, or else all proved to be MNIST's own.

    Other sets, such as Fashion-MNIST, use the same file names, so a name alone proves nothing.
    """
    places = [(place, parts) for place in places_in(folder) if (parts := parts_in(place))]
    if places and places[0][0] == folder and _is_whole(_first_of_each(places[0][1])):
        del places[1:]  # the user named this very copy
    found = [part for _, parts in places for part in parts]
    if len(places) == 1 and len(found) == len(CHECKSUMS) and _is_whole(only := _first_of_each(found)):
        return only  # nothing to choose between, so no checksum is needed

    proved = _first_of_each(found, only_mnist=True)
    if _is_whole(proved):
        return proved
    whole = [(place, copy) for place, parts in places if _is_whole(copy := _first_of_each(parts))]
    contents = {tuple(part.fingerprint for part in copy.values()) for _, copy in whole}
    if len(contents) == 1 and all(part.fingerprint in next(iter(contents)) for part in proved.values()):
        return whole[0][1]
    if whole:
        raise DataFileError(
            f"{folder} holds different data under MNIST's file names, and no whole copy of MNIST itself. "
            f"Name the one that you mean: {', '.join(str(place) for place, _ in places)}."
        )

    can_download = not folder.is_file() and all(part.name in proved for part in found)
    if not (download and can_download):
        raise _not_found(folder, places, can_download)
    return {
        name: proved.get(name) or Part(name, fetch(f"{name}.gz", md5, MIRRORS, folder))
        for name, md5 in CHECKSUMS.items()
    }


def _first_of_each(parts: list[Part], only_mnist: bool = False) -> Copy:
    copy: Copy = {}
    for part in parts:
        if part.name not in copy and (not only_mnist or _is_mnist(part)):
            copy[part.name] = part
    return copy


def _is_whole(copy: Copy) -> bool:
    return copy.keys() == CHECKSUMS.keys()


def _is_mnist(part: Part) -> bool:
    try:
        return part.checksum == CHECKSUMS[part.name] or part.fingerprint == _FINGERPRINTS[part.name]
    except DataFileError:
        return False


def _not_found(
    folder: Path, places: list[tuple[Location, list[Part]]], can_download: bool
) -> DataNotFoundError:
    if not places:
        names = [entry.name.lower() for place in places_in(folder) for entry in place.iterdir()]
        for word, what in _LOOKALIKES.items():
            if any(word in name for name in names):
                return DataNotFoundError(f"MNIST was not found: {folder} holds {what}.")
    place, parts = max(places, key=lambda each: len(_first_of_each(each[1])), default=(folder, []))
    missing = ", ".join(name for name in CHECKSUMS if name not in _first_of_each(parts))
    problem = (
        f"{place} lacks {missing} (packed as .gz or not)" if folder.exists() else f"{folder} does not exist"
    )
    for archive in archives_in(folder):
        problem += f", and {archive.name} is not a whole archive" * (not zipfile.is_zipfile(archive))
    if can_download:
        cure = "Name the folder that holds the four files, or pass download=True to fetch them (11 MB)."
    elif others := [str(part.path) for _, parts in places for part in parts if not _is_mnist(part)]:
        cure = (
            f"A download would not match {others[0]}, which is damaged or is of another set, such as "
            "Fashion-MNIST. Get the rest where you got that, or name an empty folder for MNIST."
        )
    else:
        cure = "Name a folder or an archive that holds all four."
    return DataNotFoundError(f"MNIST was not found: {problem}. {cure}")


def _examples(images: Part, labels: Part) -> Dataset:
    X, y = images.numbers, labels.numbers
    if len(X) != len(y):
        raise _mismatch(f"{images.path} has {len(X):,} images, and {labels.path} has {len(y):,} labels")
    if y.max() > 9:
        raise _mismatch(f"{labels.path} has the label {y.max()}, which is not a digit")
    return np.divide(X.reshape(len(X), -1), 255, dtype=np.float32), y.astype(np.int64)


def _mismatch(problem: str) -> DataFileError:
    return DataFileError(f"MNIST's files do not match: {problem}. Take all four from the same source.")
