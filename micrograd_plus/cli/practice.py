"""The `practice` and `homework` commands."""

import random
import sys
from itertools import cycle, islice
from pathlib import Path

import click

from ..narration.text import counted, printable
from .destination import Destination
from .explain import MathsCommand

TOPICS = ("chain", "fork", "neuron", "network", "matrices")  # listed here too, so that --help loads nothing
MOST_VARIANTS = 500

_topic = click.option("--topic", type=click.Choice(TOPICS, case_sensitive=False), help="The kind of graph.")


@click.command(
    short_help="Work out generated graphs in the terminal.",
    epilog="For example: micrograd-plus practice --topic fork",
)
@_topic
@click.option("--seed", type=int, help="The same seed gives the same questions.")
@click.option("--graphs", type=click.IntRange(1), default=5, show_default=True, help="How many to work out.")
def practice(topic: str | None, seed: int | None, graphs: int) -> None:
    """Work out the values and gradients of generated graphs, with numbers that need no calculator.

    Without --topic, the topics take turns, from the easiest up.
    """
    from ..practice.session import practise
    from ..practice.topics import problems

    seed = random.randrange(10_000) if seed is None else seed
    sources = [(name, problems(name, seed)) for name in ([topic] if topic else TOPICS)]
    practise(
        (f"Graph {number} of {graphs}: {name} (seed {seed})", next(source))
        for number, (name, source) in enumerate(islice(cycle(sources), graphs), start=1)
    )


@click.command(
    cls=MathsCommand,
    short_help="Write variants of an exercise, with their keys.",
    epilog='For example: micrograd-plus homework week3 --variants 30 "L = (w*x + b - y)^2"',
)
@click.argument("folder", metavar="DIR", type=Destination(file_okay=False))
@click.argument("maths", nargs=-1)
@click.option(
    "--variants", type=click.IntRange(1, MOST_VARIANTS), required=True, metavar="N", help="How many sheets."
)
@_topic
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same sheets.")
@click.option(
    "--format",
    type=click.Choice(["pdf", "tex", "md"], case_sensitive=False),
    default="pdf",
    show_default=True,
)
@click.option(
    "--keep", metavar="NAME", multiple=True, help="An input of MATHS that keeps its value. May be repeated."
)
def homework(
    folder: Path,
    maths: tuple[str, ...],
    variants: int,
    topic: str | None,
    seed: int,
    format: str,
    keep: tuple[str, ...],
) -> None:
    """Write sheets into DIR/sheets, and their keys into DIR/keys.

    The exercise is a topic (neuron by default), or your own MATHS with other numbers for its inputs.
    """
    from ..practice.homework import write_homework
    from ..practice.topics import problems
    from ..practice.variants import variants_of

    if maths and topic:
        raise click.UsageError("Give either --topic or some maths, but not both.")
    if keep and not maths:
        raise click.UsageError("--keep names an input of your own maths, and there is none.")
    if maths:
        subject, recordings = "formula", variants_of("\n".join(maths), variants, seed, keep)
    else:
        subject = topic or "neuron"
        recordings = list(islice(problems(subject, seed), variants))
    with click.progressbar(recordings, show_pos=True, hidden=not sys.stdout.isatty()) as in_turn:
        have_diagrams = write_homework(folder, in_turn, variants, subject, seed, format)
    if not have_diagrams:
        click.echo("The sheets have no diagram: the graph is too large for a page, or Graphviz is missing.")
    sheets, keys = (printable(folder / name, 1000) for name in ("sheets", "keys"))
    click.echo(f"Wrote {counted(variants, 'sheet')} to {sheets}, and {counted(variants, 'key')} to {keys}.")
