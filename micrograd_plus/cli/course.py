"""The course's commands. Each imports the course only when it runs, so that `--help` is quick."""

from contextlib import nullcontext, suppress
from itertools import groupby
from pathlib import Path

import click

from .destination import Destination

_DEFAULT_OUT = Path("lesson-files")

_mnist = click.option(
    "--mnist", type=click.Path(path_type=Path), envvar="MNIST_DIR", show_envvar=True,
    metavar="DIR", help="MNIST's folder, .zip or .npz, for the lessons on digits.",
)  # fmt: skip


@click.command(epilog="To take one: micrograd-plus lesson 1")
def lessons() -> None:
    """List the lessons of the course."""
    from ..course.scripts import all_lessons

    for part, members in groupby(all_lessons(), lambda each: each.part):
        click.secho(part, bold=True)
        for each in members:
            click.echo(f"{each.number:4}  {each.title}")
            click.secho(click.wrap_text(each.question, 79, " " * 6, " " * 6), dim=True)
        click.echo()
    click.echo("Start with: micrograd-plus lesson 1")


@click.command(epilog="For example: micrograd-plus lesson 1")
@click.argument("name", metavar="N")
@click.option("--no-pause", is_flag=True, help="Run to the end without waiting for keys.")
@click.option(
    "--out", type=Destination(file_okay=False), default=_DEFAULT_OUT, show_default=True, metavar="DIR",
    help="The folder for pictures and for your answers.",
)  # fmt: skip
@_mnist
def lesson(name: str, no_pause: bool, out: Path, mnist: Path | None) -> None:
    """Take lesson N in the terminal.

    N is a lesson's number, or the path of your own copy of its script.
    """
    from ..course.scripts import Lesson, find
    from ..course.terminal import Terminal

    is_script = name.lower().endswith(".py")
    chosen = Lesson(Path(name)) if is_script else find(name)
    same_folder = "" if out == _DEFAULT_OUT else f' --out "{out}"'
    if not Terminal(chosen, out, not no_pause, mnist).teach():
        again = f'"{name}"' if is_script else name
        click.echo(f"\nStopped. Come back with: micrograd-plus lesson {again}{same_folder}")
    elif after := chosen.following:
        click.echo(f"Next, {after.title}: micrograd-plus lesson {after.number}{same_folder}")


@click.command(epilog="For example: micrograd-plus book my-book --lesson 1 --lesson 2")
@click.argument("folder", metavar="DIR", type=Destination(file_okay=False))
@click.option(
    "--lesson",
    "numbers",
    type=int,
    multiple=True,
    metavar="N",
    help="Build only lesson N, and keep any others in DIR. May be repeated.",
)
@click.option(
    "--offline",
    is_flag=True,
    help="Bundle Python and the editor, so that code runs with no network. Needs npm.",
)
@click.option("--serve", is_flag=True, help="Serve the book on this computer, building it if DIR has none.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="For --serve.")
@_mnist
def book(
    folder: Path, numbers: tuple[int, ...], offline: bool, serve: bool, port: int, mnist: Path | None
) -> None:
    """Build the course as a website in DIR, where its code runs in the reader's browser."""
    from ..course.book import Book, runtime
    from ..course.book.server import server_for
    from ..course.scripts import all_lessons, find

    lessons = [find(number) for number in sorted(set(numbers))]
    if not lessons and not (serve and (folder / "book.js").exists()):
        lessons = all_lessons()
    # Whatever can fail does so before the lessons are run.
    with server_for(folder, port) if serve else nullcontext() as server:
        if offline:
            click.echo("Bundling Python and the editor.")
            runtime.bundle(folder)
        site = Book(folder, lessons)
        site.write_front()
        for each in site.run_lessons(mnist):
            click.echo(f"{each.number:2}  {each.title}")
        if not server:
            click.echo(f"Open {folder / 'index.html'}")
            return
        click.echo(f"Open http://127.0.0.1:{server.server_port}/ in your browser. Ctrl-C stops serving it.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
