"""Fetches a file with pooch, which keeps it only once it is whole and its checksum is right."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import MicrogradError

if TYPE_CHECKING:
    from rich.progress import Progress


class DownloadError(MicrogradError, OSError):
    """No mirror gave an intact copy of a file."""


def cache_folder() -> Path:
    """Where this system keeps a user's downloads for programs."""
    import pooch

    return Path(pooch.os_cache("micrograd_plus"))


def fetch(name: str, md5: str, mirrors: Sequence[str], folder: Path) -> Path:
    """Put the file in the folder, from the first mirror that has it intact."""
    import pooch
    from rich.console import Console
    from rich.progress import Progress

    folder.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True)
    failures, last_error, outer = [], None, sys.exception()
    for mirror in mirrors:
        try:
            with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
                downloader = pooch.HTTPDownloader(progressbar=_Bar(progress, name), chunk_size=2**16)
                return Path(pooch.retrieve(mirror + name, f"md5:{md5}", name, folder, downloader=downloader))
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None):  # the system's own, such as a full disk: no mirror will help
                raise
            failures.append(f"{mirror} {_what_happened(error, outer)}")
            last_error = error
    raise DownloadError(
        f"{name} could not be downloaded: {'; '.join(failures)}. "
        f"Try again when that is mended, or put a copy in {folder}."
    ) from last_error


def _what_happened(error: BaseException, outer: BaseException | None) -> str:
    """`outer` is an error that the caller was already handling, and so no cause of this one."""
    if (response := getattr(error, "response", None)) is not None and not response.ok:
        return f"said {response.status_code} {response.reason}"
    if type(error) is ValueError:  # pooch's own
        return "sent a file with the wrong checksum"
    # The libraries wrap a failure several times over. The first one says what it was, such as a certificate.
    while (cause := error.__cause__ or error.__context__) and cause is not outer:
        error = cause
    return f"could not be reached, or broke off ({type(error).__name__}: {error})"


class _Bar:
    """Shows a rich progress bar through the four names that pooch expects of one."""

    total = 0

    def __init__(self, progress: Progress, name: str) -> None:
        self.progress = progress
        self.task = progress.add_task(name, total=None)

    def update(self, received: int) -> None:
        self.progress.update(self.task, total=self.total or None, advance=received)

    def reset(self) -> None:
        self.progress.reset(self.task)

    def close(self) -> None:
        self.progress.stop_task(self.task)
