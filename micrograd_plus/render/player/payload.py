"""Everything that the page knows about a pass, as plain data."""

from typing import Any

from ...narration import quiz
from ...narration.recording import Recording
from ...narration.transcript import key_to_notation
from ..pictures.theme import weight_width
from .controls import controls
from .replay import Replay, why_not_live
from .routes import Routes
from .rows import Rows
from .script import Script
from .states import States
from .views import Shown, choose_views, coarseness

_CUT_SHORT = "Parts with no + stay folded, to keep the page small."


def payload(recording: Recording) -> dict[str, Any]:
    reason = why_not_live(recording)
    numbers = Rows(recording) if reason else Replay(recording)
    routes = Routes(numbers)
    shown = choose_views(recording, "any step" if reason else "any number")
    views = [_view(each, numbers, routes) for each in shown]
    steps = sorted({step for view in views for step in view["steps"]})
    root, script = recording.root, Script(numbers)
    return {
        "result": {
            "name": recording.name(root),
            "node": routes.index[root],
            "row": numbers.value(root),
            "gradient": numbers.gradient(root),
        },
        "notation": list(key_to_notation(recording)),
        "seedStep": recording.seed_index,
        "stepCount": len(recording.steps),
        "steps": {step: script.told(step) for step in steps},
        "views": views,
        "graph": routes.graph(),
        "sliders": controls(numbers, routes.index) if isinstance(numbers, Replay) else {"reason": reason},
        "quiz": {"relative": quiz.NEAR_ENOUGH},
        "weightWidths": [weight_width(0), weight_width(1)],
        "tape": numbers.tape.data(),
    }


def _view(shown: Shown, numbers: Rows, routes: Routes) -> dict[str, Any]:
    view = States(shown.picture, numbers, routes).data()
    for box, data in zip(shown.picture.view.boxes, view["boxes"]):
        if box in shown.opens:
            data["opens"] = shown.opens[box]
    if shown.is_cut_short:
        view["notes"].append(_CUT_SHORT)
    return {**view, "name": shown.name, "parent": shown.parent, "coarseness": coarseness(shown)}
