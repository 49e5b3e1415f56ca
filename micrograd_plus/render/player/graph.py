"""The nodes and edges of a pass, as columns of numbers. web/graph.js reads them."""

from typing import Any

from .packing import differences
from .replay import Replay


def graph(replay: Replay) -> dict[str, Any]:
    recording, index = replay.recording, replay.index
    nodes, edges = recording.nodes, recording.edges
    return {
        "names": list(map(recording.name, nodes)),
        "target": recording.target,
        "values": differences(map(replay.value, nodes)),
        "parameters": differences(index[leaf] for leaf in recording.leaves if leaf.is_parameter),
        "constants": differences(at for at, node in enumerate(nodes) if recording.is_constant(node)),
        "inputCounts": [len(node.inputs) for node in nodes],
        # How far back each input is. A plain number has 0.
        "inputs": [
            0 if source is None else at - index[source]
            for at, node in enumerate(nodes)
            for source in node.inputs
        ],
        "seed": replay.seed.row,
        "zero": replay.tape.constant(0.0),
        "edgeNodes": differences(index[edge.node] for edge in edges),
        "positions": [edge.position for edge in edges],
        "locals": differences(rows.local for rows in replay.edges),
        "contributions": differences(rows.contribution for rows in replay.edges),
        "totals": differences(rows.total for rows in replay.edges),
        "reported": {index[node]: replay.tape.cell(grad) for node, grad in recording.reported.items()},
        "hasArrays": replay.has_arrays,
    }
