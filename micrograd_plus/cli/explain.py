"""The `explain` command: from typed maths to a narrated pass, and to files."""

import re
from pathlib import Path

import click

from ..errors import ArgumentError
from ..narration.text import counted, printable
from .destination import DIAGRAMS, WALKTHROUGHS, Destination, files_of_a_pass


class MathsCommand(click.Command):
    """Takes a word such as -x^2 or -cos(x) as maths, where click would look in it for options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for word in args:
            # -q is an option cut short, unless q is given a value.
            meant = [name for option in self.params for name in option.opts if name[1:3] == word]
            if meant and word != "-o" and not re.search(rf"(?<![^\W\d]|-){word[1]}\s*:?=", " ".join(args)):
                raise click.UsageError(f"There is no option {word}. Did you mean {meant[0]}?")
        return super().parse_args(ctx, [self._as_meant(word) for word in args])

    def _as_meant(self, word: str) -> str:
        # An option with one hyphen, or with the dash that a word processor makes of two.
        long_form = re.sub("^[-–—]", "--", word)
        if long_form == "--help" or any(long_form in option.opts for option in self.params):
            return long_form
        if re.fullmatch(r"--|--[a-z][-a-z]*(=.*)?|-h|-o(.*\.[A-Za-z]+)?", word, re.DOTALL):
            return re.sub("^-o=", "--output=", word)  # or the = would start the file's name
        return f" {word}" if word.startswith("-") else word


@click.command(
    cls=MathsCommand,
    short_help="Narrate and draw the forward and backward pass of some maths.",
    epilog='For example: micrograd-plus explain "a = 3*x; b = a + x" x=2 -o b.svg',
)
@click.argument("maths", nargs=-1)
@files_of_a_pass
@click.option(
    "--frames",
    metavar="DIR",
    type=Destination(file_okay=False),
    help="Also write one SVG picture a step into this folder.",
)
@click.option("--quiz", is_flag=True, help="Ask for each number before showing it.")
@click.option(
    "--why", metavar="NAME", help="In place of the steps, show the paths that make NAME's gradient."
)
@click.option("--no-pause", is_flag=True, help="Print all the steps at once, without waiting for a key.")
def explain(
    maths: tuple[str, ...],
    files: tuple[Path, ...],
    frames: Path | None,
    quiz: bool,
    why: str | None,
    no_pause: bool,
) -> None:
    """Narrate the forward and backward pass of some maths, step by step.

    Give a formula in quotes, or several separated by semicolons, then a value for each variable.
    """
    from ..expressions import calculate
    from ..render import explanation, terminal

    _refuse_file_names(maths)
    calculation = calculate("\n".join(maths))  # like a new line, a new word starts a statement if it can
    story = explanation.explain(calculation.result)
    paths = None if why is None else story.why(calculation.node(why, story.recording.names.of))

    # Files first, so that a failure comes before any narration, and quitting early loses nothing.
    for file in files:
        if file.suffix.lower() in WALKTHROUGHS:
            story.save(file)
        elif paths is not None:
            paths.draw(file)
        else:
            from ..render.drawing import draw_recording

            draw_recording(story.recording, file)
    remarks = [f"Wrote {file}." for file in files]
    if frames:
        remarks.append(f"Wrote {counted(len(story.frames(frames)), 'picture')} to {frames}.")
    if calculation.unused:
        remarks.insert(0, f"Left out, since the result does not use them: {', '.join(calculation.unused)}.")

    if quiz:
        story.quiz()
    elif paths is None:
        story.show(pause=not no_pause)
    console = terminal.console()
    if paths is not None:
        console.print(str(paths), soft_wrap=not console.is_terminal)
    for remark in remarks:
        console.print(printable(remark, limit=1000), soft_wrap=True)


def _refuse_file_names(maths: tuple[str, ...]) -> None:
    for word in maths:
        if word.lower().endswith(DIAGRAMS + WALKTHROUGHS):
            raise ArgumentError(f"{word} is not maths; to write that file, put -o before its name.")
