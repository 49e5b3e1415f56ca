"""Model files: safetensors, with the architecture as JSON in the metadata. They hold no code."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...engine import Node, Tensor
from ...engine.support.convert import Array
from ...engine.support.mode import switched
from ...errors import DataTypeError, MicrogradError
from ...files import StrPath, write_file
from ..about import Described, is_users
from ..architecture import OwnPartError, describe, rebuild
from ..parts import attributes, earlier_search
from ..state import State, apply, owners, read_state, state_changes
from ..training.task import Task
from . import version_1
from .slots import new_data, numbers_in, shares_weights, slots_of

FORMAT, VERSION = "micrograd_plus", 2


class ModelFileError(MicrogradError, ValueError):
    """A file is not a whole model file, or does not fit the model that it is loaded into."""


class FileAccessError(MicrogradError, OSError):
    """A model file cannot be opened or written."""


class ModelNotFoundError(FileAccessError, FileNotFoundError):
    """There is no such file, or no such folder to save into."""


def save(model: Described, path: StrPath) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save as to_bytes

    state, arrays = read_state(model)
    arrays |= {name: numbers_in(slot) for name, slot in slots_of(model).items()}
    metadata = {"format": FORMAT, "version": str(VERSION), "architecture": json.dumps(describe(model))}
    if shares_weights(model):
        metadata["shares_weights"] = "true"
    if model.fitted_task:
        metadata["task"] = json.dumps(model.fitted_task.as_json())
    if state:
        metadata["state"] = json.dumps(state)
    # safetensors writes an array's memory as it lies, so a transposed one must be put in order first.
    arrays = {name: np.asarray(x, x.dtype.newbyteorder("<"), order="C") for name, x in arrays.items()}
    metadata["checksum"] = _checksum(arrays, metadata)
    try:
        content = to_bytes(arrays, metadata)
    except SafetensorError as error:
        raise ModelFileError(f"A safetensors file cannot hold this model: {error}") from None
    try:
        write_file(path, _in_fixed_order(content), make_folders=False)
    except OSError as error:
        raise _no_access("save the model as", Path(path), error) from None


def _in_fixed_order(content: bytes) -> bytes:
    """safetensors shuffles the metadata. Sort it, so that a model always gives the same bytes."""
    size = int.from_bytes(content[:8], "little")
    header = json.dumps(json.loads(content[8 : 8 + size]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + content[8 + size :]


def _checksum(arrays: dict[str, Array], metadata: dict[str, str]) -> str:
    """Of all that the file holds but the checksum itself."""
    forms = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    total = zlib.crc32(json.dumps([forms, metadata | {"checksum": ""}], sort_keys=True).encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), total)
    return f"{total:08x}"


def _no_access(action: str, path: Path, error: OSError) -> FileAccessError:
    kind = ModelNotFoundError if isinstance(error, FileNotFoundError) else FileAccessError
    return kind(f"Cannot {action} {str(path)!r}: {error.strerror}.")


def load(path: StrPath, into: Described | None = None) -> Any:
    """Read a model that `save` wrote. If it has parts that you wrote, make it again and pass it as `into`."""
    if into is not None and not isinstance(into, Described):
        raise DataTypeError(f"`into` is a model that you have made, as in into=MyModel(), but got {into!r}.")
    path = Path(path).expanduser()
    name = repr(str(path))
    arrays, metadata = _read(path)
    is_version_1 = metadata["version"] == "1" and "checksum" not in metadata
    if not is_version_1 and metadata.get("checksum") != _checksum(arrays, metadata):
        raise ModelFileError(f"{name} is damaged: what it holds does not match its checksum.")
    with switched(earlier_search, version_1.was_searched if is_version_1 else None):
        return _model_in(name, arrays, metadata, into)


def _model_in(name: str, arrays: dict[str, Array], metadata: dict[str, str], into: Described | None) -> Any:
    try:
        architecture = json.loads(metadata["architecture"])
        if into is None and "shares_weights" in metadata:
            raise OwnPartError("layers that share weights")
        model = rebuild(architecture, sum(map(np.size, arrays.values()))) if into is None else into
        task = Task.from_json(json.loads(metadata["task"])) if "task" in metadata else None
        state = json.loads(metadata.get("state", "{}"))
    except OwnPartError as error:
        raise ModelFileError(
            f"{name} holds a model with {error}, which only your code can make. "
            "Make the model again, and load the numbers into it: nn.load(path, into=model)."
        ) from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ModelFileError(
            f"{name} is damaged: its description of the model makes no sense ({error!r})."
        ) from None
    if _unsized(describe(model)) != _unsized(architecture):
        raise ModelFileError(
            f"{name} holds another kind of model than this one: {json.dumps(architecture):.500}"
        )
    try:
        _fill(model, state, arrays)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        reason = f"one of the two lacks {error}" if isinstance(error, KeyError) else error
        raise ModelFileError(f"{name} does not fit the model: {reason}.") from None
    vars(model)["fitted_task"] = task
    return model


def _unsized(architecture: Any) -> Any:
    """Without the number of inputs, which a layer to be loaded into may not know yet."""
    return json.loads(json.dumps(architecture), object_hook=lambda d: {k: d[k] for k in d if k != "inputs"})


def _read(path: Path) -> tuple[dict[str, Array], dict[str, str]]:
    from safetensors import SafetensorError, safe_open

    name = repr(str(path))
    try:
        path.open("rb").close()
    except OSError as error:
        raise _no_access("load a model from", path, error) from None
    try:
        with safe_open(path, "numpy") as file:  # type: ignore[no-untyped-call,unused-ignore]
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise ModelFileError(f"{name} is a safetensors file, but micrograd_plus did not write it.")
            if metadata.get("version") not in [str(known + 1) for known in range(VERSION)]:
                raise ModelFileError(
                    f"{name} has format version {metadata.get('version')!r}, but this micrograd_plus reads "
                    f"up to version {VERSION}. Upgrade it to load the file."
                )
            return {key: file.get_tensor(key) for key in file.keys()}, metadata  # noqa: SIM118
    except (SafetensorError, TypeError) as error:
        raise ModelFileError(
            f"{name} is not a whole safetensors file: it was cut short, or is of another kind ({error})."
        ) from None


def _fill(model: Described, state: State, arrays: dict[str, Array]) -> None:
    """Check everything first, so that a file that does not fit leaves the model's numbers as they were."""
    by_path = owners(model)
    in_file = set(arrays)
    changes = state_changes(by_path, version_1.without_enums(state, by_path), arrays)
    as_state = in_file - arrays.keys()
    shapes: dict[str, dict[str, tuple[int, ...]]] = {}
    for name, array in arrays.items():
        path, _, key = name.rpartition(".")
        shapes.setdefault(path, {})[key] = array.shape
    for path, part in by_path.items():
        if isinstance(part, Described):
            part._expect(shapes.get(path, {}))
    slots = {name: slot for name, slot in slots_of(model).items() if name not in as_state}
    for name in sorted(arrays.keys() - slots.keys()):  # a user's module may make a Tensor at its first call
        path, _, key = name.rpartition(".")
        owner = by_path.get(path)
        if owner is not None and is_users(type(owner)) and not isinstance(attributes(owner).get(key), Node):
            changes.append((owner, key, Tensor(arrays.pop(name))))
    for parameter, data in new_data(slots, arrays).items():
        parameter.data, parameter.grad = data, 0
    apply(changes)
