"""Serves a book to browsers on this computer alone."""

import errno
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ...errors import ArgumentError


class _Handler(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript", ".css": "text/css"}  # noqa: RUF012  (Windows may say otherwise)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # so that a rebuilt book shows at once
        super().end_headers()

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def server_for(folder: Path, port: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, directory=str(folder)))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        # No other port is tried, because a browser keeps the reader's work by the port that it came from.
        raise ArgumentError(
            f"Port {port} is in use. Stop what uses it, or name another with --port."
        ) from None
