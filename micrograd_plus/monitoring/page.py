"""Puts a run and the files in web/ together as one HTML document, with the player's theme and helpers."""

import base64
import math
from importlib.resources import files
from typing import Any

import numpy as np

from ..narration.text import printable
from ..render.player.document import document
from ..render.player.packing import packed, packed_array
from . import behaviour, network
from .findings import diagnose, has_learned_little
from .passes import passes
from .run import Run
from .statistics import Statistics

_SCRIPTS = ("chart", "losses", "behaviour", "network", "layers", "main")
_MOST_POINTS = 400  # of a loss curve
_MOST_LAYERS = 48  # in the table
_TOY_PARAMETERS, _TOY_INPUTS = 20_000, 16
_ROOM_FOR_TOY, _ROOM = 2.7e6, 9.5e6  # bytes


def page(run: Run) -> str:
    data = _plain(payload(run))
    is_toy = run.replica.vector.size <= _TOY_PARAMETERS and (run.X is None or run.X[0].size <= _TOY_INPUTS)
    room = (_ROOM_FOR_TOY if is_toy else _ROOM) - len(packed(data))
    data["passes"] = passes(run, [finding["step"] for finding in data["findings"]], room)
    if not data["passes"] and run.history.unit == "step":
        data["notes"].append(
            "A step's backward pass is too large for this page. Use mp.explain(loss) on a smaller batch."
            if run.recorder.graphs()
            else "To open a step's backward pass here, record the loss itself and not its number."
        )
    names = ["page.html", "page.css", *(f"{name}.js" for name in _SCRIPTS)]
    return document(title(run), "as it learns", data, files(__package__) / "web", names)


def title(run: Run) -> str:
    model = run.recorder.model
    name = getattr(model, "__name__", type(model).__name__)
    return printable(name) if name.isidentifier() and name not in ("list", "dict", "tuple") else "The model"


def payload(run: Run) -> dict[str, Any]:
    """All that the page knows but its passes. Arrays have a row for each moment."""
    recorder, moments = run.recorder, run.moments
    shown = sorted(
        {*range(len(run.layers))[: _MOST_LAYERS // 2], *range(len(run.layers))[-_MOST_LAYERS // 2 :]}
    )
    left_out = len(run.layers) - len(shown)
    series = {name: run.series(name) for name in Statistics._fields}
    return {
        "steps": [moment.step for moment in moments],
        "stepsAnEpoch": recorder.steps_an_epoch if run.history.unit == "epoch" else None,
        "keptStep": recorder.kept_step,
        "losses": np.array([math.nan if m.snapshot.loss is None else m.snapshot.loss for m in moments]),
        "training": np.reshape(run.training.bins(_MOST_POINTS), (-1, 4)).T,
        "validation": np.reshape(run.validation.bins(_MOST_POINTS), (-1, 4)).T,
        "epochLosses": [run.losses_at(moment.step) for moment in moments],
        "accuracy": np.array([moment.outcome.accuracy if moment.outcome else math.nan for moment in moments]),
        "examples": 0 if run.X is None else len(run.X),
        "behaviour": behaviour.behaviour(run),
        "classColours": behaviour.CLASS_COLOURS,
        "strongest": {"class": behaviour.STRONGEST, "cell": network.STRONGEST},
        "network": network.network(run),
        "layers": [
            {"name": run.layers[at].name, "caption": network.caption(run.layers[at])}
            | {name: numbers[:, at] for name, numbers in series.items()}
            for at in shown
        ],
        "findings": [finding._asdict() for finding in diagnose(run)],
        "hasLearnedLittle": has_learned_little(run),
        "notes": run.notes + [f"The table leaves out {left_out} layers in the middle."] * bool(left_out),
    }


def _plain(data: Any) -> Any:
    """As JSON can hold it. `withArrays` in web/main.js undoes this."""
    if isinstance(data, np.ndarray):
        if data.dtype == np.int8:
            return {"shape": data.shape, "whole": True, "data": base64.b64encode(data.tobytes()).decode()}
        return packed_array(data)
    if isinstance(data, dict):
        return {key: _plain(each) for key, each in data.items()}
    if isinstance(data, (list, tuple)):
        return list(map(_plain, data))
    return None if isinstance(data, float) and not math.isfinite(data) else data
