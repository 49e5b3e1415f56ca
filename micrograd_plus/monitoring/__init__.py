"""Shows a recorded training run. `History.save` starts here.

run.py         what the model was doing at each snapshot, found by running a copy of it:
    replica.py     the copy                        probes.py      how to call it, quickly
    layers.py      what a layer is                 neurons.py and matrices.py find them in a graph
    statistics.py  each layer's numbers            outcomes.py    how right the outputs are
    losses.py      the losses against the steps
findings.py    what went wrong, with the evidence
page.py        the HTML file, whose own code is in web/. It holds:
    behaviour.py   the boundary, curve or samples  network.py     the units and their weights
    passes.py      a few steps in the player
animation.py   the GIF, and the still picture of a notebook
"""

from pathlib import Path

from ..errors import ArgumentError
from ..files import StrPath, write_file
from ..nn import History
from .findings import Finding, diagnose
from .run import Run

__all__ = ["Finding", "Run", "diagnose", "embed", "save"]

_NOTEBOOK_HEIGHT = 760  # pixels


def save(history: History, path: StrPath) -> Path:
    from .animation import as_animation
    from .page import page

    suffix = Path(path).suffix.lower()
    if suffix not in (".html", ".gif"):
        raise ArgumentError(
            f"Cannot save a run as {Path(path).name!r}: the name must end in .html (a page) or .gif (an "
            "animation). For the loss curves alone, use history.plot()."
        )
    run = Run(history, with_grid=True)
    return write_file(path, page(run).encode() if suffix == ".html" else as_animation(run))


def embed(history: History) -> str:
    """The page for a notebook."""
    from ..render.player.document import framed
    from .animation import Frames
    from .page import page

    run = Run(history, with_grid=True)
    still = Frames(run).scene(len(run.moments) - 1).svg
    return framed(page(run), "A training run", _NOTEBOOK_HEIGHT, f'<div style="overflow:auto">{still}</div>')
