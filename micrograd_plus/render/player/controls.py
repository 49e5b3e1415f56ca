"""The sliders and switches of a page, and where each of them stops being honest."""

from typing import Any

from ...engine.node import Node
from ...narration.folding.modules import calls_in
from ...narration.recording import Recording
from .replay import Replay, feeding
from .switches import ACTIVATIONS, without_activation


def controls(replay: Replay, index: dict[Node, int]) -> dict[str, Any]:
    recording = replay.recording
    compared = {node: recording.name(node) for node in recording.nodes if node.was_compared}
    branches = feeding(recording, compared)
    leaves = [
        {
            "node": index[leaf],
            "name": recording.name(leaf),
            "row": replay.value(leaf),
            "gradient": replay.gradient(leaf),
            "isParameter": leaf.is_parameter,
            "lock": replay.locks.get(leaf),
            "branch": branches.get(leaf),
        }
        for leaf in recording.leaves
    ]
    switches = dict.fromkeys(replay.switches.values())
    return {
        "leaves": leaves,
        "branches": [{"name": name, "row": replay.value(node)} for node, name in compared.items()],
        "switches": [
            {"name": recording.name(s.node), "layer": _layer_of(recording, s.node), "row": s.choice.row}
            for s in switches
        ],
        "activations": list(ACTIVATIONS),
        "backwardStart": replay.backward_start,
    }


def _layer_of(recording: Recording, node: Node) -> str | None:
    calls = calls_in(recording)
    layer = calls.made_by["layer"].get(node)
    return without_activation(calls.heading(layer)) if layer else None
