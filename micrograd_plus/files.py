"""Every file that the package writes is written here, whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
from pathlib import Path

StrPath = str | os.PathLike[str]


def write_file(path: StrPath, content: bytes, make_folders: bool = True) -> Path:
    """If this fails, as on a full disk, it raises OSError, and a file that was there is still whole."""
    file = Path(path).expanduser()
    if make_folders:
        file.parent.mkdir(parents=True, exist_ok=True)
    try:
        _replace(Path(os.path.realpath(file)), content)  # a link stays a link
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None  # the user knows of no draft
    return file


def _replace(file: Path, content: bytes) -> None:
    """Write a draft beside the file and rename it, which the system does in one step."""
    # Renaming over a device or a read-only file would succeed, where writing to it should not.
    if file.exists() and not (file.is_file() and os.access(file, os.W_OK)):
        raise OSError(errno.EACCES, "It is read-only, or is a folder or a device")
    draft = file.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb") as stream:
            if file.exists():
                with contextlib.suppress(PermissionError):  # a memory stick may have no modes to set
                    shutil.copymode(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        if draft.exists():
            draft.unlink()
