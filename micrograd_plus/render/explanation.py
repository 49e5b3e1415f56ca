"""`explain`: a pass, step by step, in whichever form is wanted. Each loads its libraries on first use."""

from __future__ import annotations

import html
import shutil
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.support.mode import garbage_left
from ..errors import ArgumentError
from ..files import StrPath, write_file
from ..narration import why
from ..narration.outline import outline
from ..narration.recording import Recording
from ..narration.steps import Steps
from ..narration.transcript import plain_lines
from ..watching.tracing import unwatched
from .worksheet import save_worksheet

if TYPE_CHECKING:
    from .drawing import Drawing

_REPR_LINES = 200


def explain(root: Any, names: Mapping[Any, str] | None = None, grad: Any = None) -> Explanation:
    """Explain how `root` was computed, and how its gradient flows back. No `.grad` is read or changed.

    `names` overrides what nodes are called. `grad` is the gradient to start from, which a `root` of several
    numbers needs, as it does in `backward`.

    >>> from micrograd_plus import Value
    >>> explain(3 * Value(2.0, label="x")).steps[-1].text
    'out = 3 · x, so ∂out/∂x = 3; ∂out/∂x += 1 × 3 = 3 (0 → 3)'
    """
    with garbage_left(), unwatched():
        return Explanation(Recording(root, names, grad))


class Explanation:
    """The forward and backward pass of one result. `str()` narrates it; a notebook shows the player."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        _ = recording.edges  # a pass that cannot go backward should fail here, not when it is first shown

    @property
    def steps(self) -> Steps:
        return self.recording.steps

    def why(self, node: Any, top: int = 10) -> Why:
        """The `top` largest paths that make up a node's gradient and, if it is zero or tiny, the cause.

        `node` may be a name, or an expression of yours that reaches it: "W2[3][4]".
        """
        return Why(self.recording, node, top)

    def outline(self, width: int | None = None) -> str:
        """The program that `watch` saw: each statement once, with its repeats, shape and largest gradient.

        Long statements are cut so that a row fits in `width` characters, by default those of the terminal.
        """
        return outline(self.recording, width or shutil.get_terminal_size((110, 0)).columns)

    def show(self, pause: bool = True) -> bool:
        """Narrate in the terminal, a step on each key press. Return False if the reader quit."""
        from . import terminal

        return terminal.show(self.recording, pause)

    def quiz(self) -> bool:
        """Ask for each number in the terminal before showing it. Return False if the learner quit."""
        from . import terminal

        return terminal.quiz(self.recording)

    @unwatched()
    def save(self, path: StrPath, detail: str = "auto", answers: bool = True) -> Path:
        """Write the player (.html), an animation (.gif), slides (.pdf) or a worksheet (.md, .tex).

        `detail` is how far the pictures of a .gif or .pdf are folded, as in `draw`. With `answers=False`, a
        worksheet has no key.
        """
        suffix = Path(path).suffix.lower()
        if suffix in (".md", ".tex"):
            return save_worksheet(self.recording, path, answers)
        if not answers:
            raise ArgumentError("answers=False is for a worksheet, whose name ends in .md or .tex.")
        if suffix in (".gif", ".pdf"):
            from . import slides

            return (slides.save_gif if suffix == ".gif" else slides.save_pdf)(self.recording, path, detail)
        if suffix == ".html":
            from . import player

            return write_file(path, player.page(self.recording).encode())
        raise ArgumentError(
            f"Cannot save an explanation as {Path(path).name!r}: the name must end in .html (a player), "
            ".gif, .pdf (slides) or .md or .tex (a worksheet). For one picture, use mp.draw(root, path)."
        )

    @unwatched()
    def frames(self, folder: StrPath, format: str = "svg", detail: str = "auto") -> list[Path]:
        """Write one picture for each step, and return their paths. They replace an earlier run's frames."""
        from .frames import save_frames

        return save_frames(self.recording, folder, format, detail)

    def __str__(self) -> str:
        return "\n".join(plain_lines(self.recording))

    def __repr__(self) -> str:
        lines = list(islice(plain_lines(self.recording), _REPR_LINES + 1))
        if len(lines) > _REPR_LINES:
            lines[-1] = f"… print() this to see all {len(self.steps):,} steps."
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from . import player

        return player.embed(self.recording)


class Why(why.Why):
    """Where a gradient comes from. It prints as text, and draws as the graph with its paths lit."""

    def draw(self, path: StrPath | None = None) -> Drawing:
        from .drawing import draw_why

        return draw_why(self.recording, self, path)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>\n{self.draw().html()}"
