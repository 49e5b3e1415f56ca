"""The `watch` command: runs a learner's script as it is, and shows the pass that it makes."""

import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import MicrogradError
from ..narration.text import counted, printable
from .destination import WALKTHROUGHS, files_of_a_pass

if TYPE_CHECKING:
    from ..render.explanation import Explanation


class ScriptError(MicrogradError):
    """The script did not get as far as the pass that was asked for."""


class _Reached(BaseException):
    """Stops the script. It is no Exception, so the script's own handlers let it by."""


@click.command(
    short_help="Run a script up to its backward(), and show its pass as its code is written.",
    epilog="For example: micrograd-plus watch train.py -o train.html",
)
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", metavar="[-- ARGS]", nargs=-1)
@files_of_a_pass
@click.option("--inside", metavar="NAME", help="Draw one call of this function or class in the diagrams.")
@click.option(
    "--turn",
    "turns",
    metavar="N",
    type=click.IntRange(min=1),
    multiple=True,
    help="Draw this turn of a diagram's first loop. Repeat it for the next loop.",
)
@click.option(
    "--pass",
    "wanted",
    metavar="N",
    type=click.IntRange(min=1),
    default=1,
    help="Show the script's Nth backward pass, and not its first.",
)
def watch(
    script: Path,
    arguments: tuple[str, ...],
    files: tuple[Path, ...],
    inside: str | None,
    turns: tuple[int, ...],
    wanted: int,
) -> None:
    """Run SCRIPT up to its first backward(), and print each statement with its shape and gradient.

    The script needs no edit, and may have a Value class of its own. ARGS are passed on to it.
    """
    from ..narration.folding import Folder
    from ..narration.folding.code import find_call
    from ..render.drawing import draw_recording
    from ..render.spelling import spelled

    story = _run(script, arguments, wanted)
    span = None if inside is None else find_call(story.recording, inside)
    click.echo(spelled(story.outline(), sys.stdout.encoding))
    for file in files:
        if file.suffix.lower() in WALKTHROUGHS:
            story.save(file)
        else:
            draw_recording(story.recording, file, folder=Folder(story.recording, span=span, turns=turns))
        click.echo(printable(f"Wrote {file}.", limit=1000))


def _run(script: Path, arguments: Sequence[str], wanted: int) -> "Explanation":
    from ..render.explanation import explain
    from ..watching.tracing import Watcher

    passes = 0
    outcome: list[Explanation | MicrogradError] = []

    def after_backward(root: Any) -> None:
        nonlocal passes
        passes += 1
        if passes == wanted:  # explained here, while the script's variables are there to give names
            try:
                outcome.append(explain(root))
            except MicrogradError as error:
                outcome.append(error)
        if outcome:
            raise _Reached

    with _as_main(script, arguments):
        watcher = Watcher(None, after_backward)
        try:
            runpy.run_path(str(script.resolve()), run_name="__main__")
        except _Reached:
            pass
        except SystemExit as error:
            if error.code and not outcome:
                raise ScriptError(f"{script} exited before its pass: {error.code}") from None
        except Exception as error:
            if not outcome:
                raise ScriptError(_failure(script, error)) from None
        finally:
            watcher.stop()
    if not passes:
        raise ScriptError(
            f"{script} ended without calling backward() on a node, so there is no pass to show."
        )
    if not outcome:
        raise ScriptError(
            f"{script} made {counted(passes, 'call')} of backward(), so it has no pass {wanted}."
        )
    if isinstance(outcome[0], MicrogradError):
        raise outcome[0]
    return outcome[0]


@contextmanager
def _as_main(script: Path, arguments: Sequence[str]) -> Iterator[None]:
    """What `python script.py` would set up. Whatever the script does to these is undone."""
    folder, saved = Path.cwd(), (sys.argv, sys.path[:], sys.stdout)
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        with chdir(folder):
            yield
    finally:
        sys.argv, sys.path[:], sys.stdout = saved


def _failure(script: Path, error: Exception) -> str:
    from ..watching.source import is_users

    places = [(step.filename, step.lineno) for step in traceback.extract_tb(error.__traceback__)]
    reason = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, reason = [(error.filename, error.lineno)], error.msg
    where = [
        f" at line {line}" + f" of {Path(file).name}" * (Path(file).resolve() != script.resolve())
        for file, line in places
        if line and is_users(file)
    ]
    return f"{script} failed{''.join(where[-1:])}, before its pass. {type(error).__name__}: {reason}"
