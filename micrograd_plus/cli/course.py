"""The course's commands. Each imports the course only when it runs, so that `--help` is quick."""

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

    is_script = name.endswith(".py")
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
    "--lesson", "numbers", type=int, multiple=True, metavar="N", help="Only lesson N; may be repeated."
)
@_mnist
def book(folder: Path, numbers: tuple[int, ...], mnist: Path | None) -> None:
    """Build the course as a website in DIR that works offline."""
    from ..course.book import Book
    from ..course.scripts import all_lessons, find
    from ..course.stage import Transcript

    site = Book(folder, [find(number) for number in sorted(set(numbers))] or all_lessons())
    site.write_front()
    for each in site.lessons:
        click.echo(f"{each.number:2}  {each.title}")
        site.write_lesson(Transcript(each, mnist))
    click.echo(f"Open {folder / 'index.html'}")
