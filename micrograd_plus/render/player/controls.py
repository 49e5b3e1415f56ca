"""The sliders and switches of a page, and where each of them stops being honest."""

from typing import Any

from ...engine.node import Node
from ...narration.folding.modules import calls_in
from ...narration.recording import Recording
from .replay import Replay, feeding
from .switches import ACTIVATIONS, Switch


def controls(replay: Replay) -> dict[str, Any]:
    if replay.why_not_live:
        return {"reason": replay.why_not_live, "switches": []}
    recording, index = replay.recording, replay.index
    compared = {node: recording.name(node) for node in recording.nodes if node.was_compared}
    uses: dict[Switch, list[int]] = {}
    for node, switch in replay.switches.items():
        uses.setdefault(switch, []).append(index[node])

    def of_leaves(reasons: dict[Node, str]) -> dict[int, str]:
        return {index[node]: reason for node, reason in reasons.items() if node.operation is None}

    return {
        "locks": of_leaves(replay.locks),
        "branches": of_leaves(feeding(recording, compared)),
        "compared": [index[node] for node in compared],
        "learners": [index[leaf] for leaf in _declared_learners(recording)],
        "switches": [
            {"nodes": nodes, "layer": _layer_of(recording, switch.node), "row": switch.choice.row}
            for switch, nodes in uses.items()
        ],
        "activations": list(ACTIVATIONS),
    }


def _declared_learners(recording: Recording) -> list[Node]:
    """Nothing in a graph tells a weight from an input or a label. Unless the program does, the page asks."""
    free = [leaf for leaf in recording.leaves if leaf.requires_grad]
    if parameters := [leaf for leaf in free if leaf.is_parameter]:
        return parameters
    return free if len(free) == 1 or len(free) < len(recording.leaves) else []


def _layer_of(recording: Recording, node: Node) -> str | None:
    calls = calls_in(recording)
    layer = calls.made_by["layer"].get(node)
    return calls.heading(layer).partition(" · ")[0] if layer else None
