"""The group of commands, and the one place where a failure becomes a line on stderr."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from .. import __version__
from ..errors import MicrogradError
from ..narration.text import printable
from ..render.spelling import spelled
from .check import check
from .course import book, lesson, lessons
from .explain import explain
from .practice import homework, practice
from .watch import watch


class Failure(click.ClickException):
    """Shown as one line, with no traceback and no usage text."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(spelled(printable(" ".join(message.split()), limit=1000), sys.stderr.encoding))
        self.exit_code = exit_code  # type: ignore[misc]


@contextmanager
def _failures_as_sentences(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        example = main.commands.get(ctx.invoked_subcommand or "", main).epilog
        raise Failure(f"{_sentence(error.format_message())} {example}", error.exit_code) from None
    except MicrogradError as error:
        raise Failure(str(error)) from None
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise  # the reader has gone, as after `| head`, and click leaves quietly
        place = f"Cannot use {error.filename}: " if error.filename else ""
        raise Failure(_sentence(f"{place}{error.strerror or error}")) from None


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "?)")) else text + "."


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows click would take the maths x*y for a pattern, and put file names in its place.
        options.setdefault("windows_expand_args", False)
        return super().main(*arguments, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failures_as_sentences(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failures_as_sentences(ctx):
            result = super().invoke(ctx)
            sys.stdout.flush()  # here, so that a closed pipe or a full disk is met inside the guard
            return result


@click.group(
    cls=_Commands,
    commands=[explain, watch, check, practice, homework, lessons, lesson, book],
    epilog='To start: micrograd-plus lesson 1, or micrograd-plus explain "x^2" x=3',
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="micrograd-plus %(version)s")
def main() -> None:
    """Backpropagation you can watch."""
    if sys.stdout is None:
        raise Failure("There is nowhere to print, because standard output is closed.")
    for stream in sys.stdin, sys.stdout:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a sign that the terminal lacks is no reason to stop
