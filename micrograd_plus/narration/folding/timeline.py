"""When each number in a view becomes known, and what each step lights up."""

from functools import cached_property

from ...engine.node import Node
from ..recording import Recording
from .caching import once_per_recording
from .view import Link, View


@once_per_recording
def _backward_steps(recording: Recording) -> tuple[dict[tuple[Node, int], int], dict[Node, list[int]]]:
    """The step of each edge, and the steps that add to each node's gradient."""
    step_of, steps_into = {}, {recording.root: [recording.seed_index]}
    for step, edge in enumerate(recording.edges, start=recording.seed_index + 1):
        step_of[edge.node, edge.position] = step
        steps_into.setdefault(edge.source, []).append(step)
    return step_of, steps_into


class Timeline:
    def __init__(self, recording: Recording, view: View, has_backward: bool = True) -> None:
        self._recording, self._view = recording, view
        has_backward = has_backward and recording.seed is not None
        self._step_of, self._steps_into = _backward_steps(recording) if has_backward else ({}, {})
        self._link_steps = {  # the last step to cross each link
            link: max(crossings)
            for link in view.links
            if (crossings := [self._step_of[pair] for pair in link.edges if pair in self._step_of])
        }
        steps = set(self._link_steps.values())
        for box in view.boxes:
            values = list(map(recording.forward_index, box.shows))
            grads = [step for node in box.shows for step in self.grad_steps(node)[-1:]]
            steps.update([max(values), max(grads, default=-1)] if box.bundle else values + grads)
        self.steps = sorted(steps - {-1})
        """The steps that this view shows: those that finish a number in a box, or a link."""

    @cached_property
    def _holders(self) -> dict[Node, list[str]]:
        found: dict[Node, list[str]] = {}
        for box in self._view.boxes:
            for node in box.nodes:
                found.setdefault(node, []).append(box.id)
        return found

    @cached_property
    def _carriers(self) -> dict[tuple[Node, int], list[Link]]:
        found: dict[tuple[Node, int], list[Link]] = {}
        for link in self._view.links:
            for pair in link.edges:
                found.setdefault(pair, []).append(link)
        return found

    def value_step(self, node: Node) -> int:
        return self._recording.forward_index(node)

    def grad_steps(self, node: Node) -> list[int]:
        return self._steps_into.get(node, [])

    def slope_step(self, link: Link) -> int | None:
        return self._link_steps.get(link)

    def lit(self, step: int) -> set[str]:
        """The ids of the boxes and links at work in a step."""
        recording = self._recording
        if step == recording.seed_index:
            return set(self._holders.get(recording.root, ()))
        if step < recording.seed_index:
            node = recording.operations[step]
            nodes, edges = [node], [(node, position) for position in range(len(node.inputs))]
        else:
            edge = recording.edges[step - recording.seed_index - 1]
            nodes, edges = [edge.node], [(edge.node, edge.position)]
        links = [link for each in edges for link in self._carriers.get(each, ())]
        lit = {name for node in nodes for name in self._holders.get(node, ())} | {link.id for link in links}
        if step > recording.seed_index:
            for link in links:
                panel = link.source.group if link.is_whole else None
                lit.update(box.id for box in (panel.boxes if panel else [link.source]))
        return lit
