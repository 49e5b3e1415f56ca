"""Everything that the page knows about a pass, as plain data."""

from typing import Any

from ...narration import quiz
from ...narration.causes import TINY
from ...narration.recording import Recording
from ...narration.remarks import SATURATED
from ...narration.transcript import key_to_notation
from ..pictures.theme import weight_width
from .controls import controls
from .graph import graph
from .levels import choose_levels, levels
from .matrices import layers
from .program import program
from .replay import Replay
from .routes import routes
from .script import script


def payload(recording: Recording) -> dict[str, Any]:
    replay, views = Replay(recording), choose_levels(recording)
    return {
        "graph": graph(replay),
        "script": script(replay),
        "notation": list(key_to_notation(recording)),
        "program": program(replay),
        "levels": levels(replay, views),
        "layers": layers(replay),
        "routes": routes(replay, [view for view in views.values() if view]),
        "sliders": controls(replay),
        "quiz": {
            "threeDigits": quiz.THREE_DIGITS,
            "nearEnough": quiz.NEAR_ENOUGH,
            "rounding": quiz.ROUNDING,
            "digits": [quiz.FEWEST_DIGITS, quiz.MOST_DIGITS],
            "mistakes": quiz.MISTAKES,
        },
        "causes": {"tiny": TINY, "saturated": SATURATED},
        "weightWidths": [weight_width(0), weight_width(1)],
        "tape": {**replay.tape.data(), "backwardStart": replay.backward_start},  # last: the others add rows
    }
