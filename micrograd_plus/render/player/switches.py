"""Lets the page switch a neuron's activation: the tape holds every choice, and a `choose` row picks one."""

import re
from collections.abc import Callable, Container, Iterator

from ...engine.node import Node
from ...narration.folding.modules import calls_in
from ...narration.recording import Recording
from ...rules import Operand, Operation, pointwise, products
from .tape import Symbol, Tape

MAX_ACTIVATIONS = 4_000  # a switch costs about 30 rows for each use
_LONGEST_SUM = 2_000  # terms looked at to tell one neuron from another

# Each with the settings that it takes after its input.
ACTIVATIONS: dict[str, tuple[Operation, tuple[float, ...]]] = {
    "linear": (pointwise.identity, ()),
    "step": (pointwise.step, (1.0,)),
    "sigmoid": (pointwise.sigmoid, ()),
    "tanh": (pointwise.tanh, ()),
    "relu": (pointwise.relu, ()),
    "leaky_relu": (pointwise.leaky_relu, (0.01,)),
    "softplus": (pointwise.softplus, ()),
}
_NONLINEAR = {operation for operation, _ in ACTIVATIONS.values()} - {pointwise.identity}


def _is_activation(node: Node) -> bool:
    if node.operation not in _NONLINEAR:
        return False
    return node.inputs[0] is not None and all(setting is None for setting in node.inputs[1:])


def switches_in(recording: Recording, locked: Container[Node], tape: Tape) -> dict[Node, "Switch"]:
    """The switch of each activation. All the calls of one neuron share theirs."""
    activations = [node for node in recording.operations if _is_activation(node)]
    # In a network, the relu of a hinge loss is no neuron's activation.
    returned = calls_in(recording).returned if activations else set()
    activations = [node for node in activations if node in returned] or activations
    if len(activations) > MAX_ACTIVATIONS:
        return {}
    found = {}
    for calls in _neurons(activations, recording):
        if not any(node in locked for node in calls):
            first = calls[0]
            assert first.operation
            choice = Symbol(tape, tape.cell(float(list(ACTIVATIONS).index(first.operation.name))))
            found.update(dict.fromkeys(calls, Switch(first, choice)))
    return found


def _neurons(activations: list[Node], recording: Recording) -> list[list[Node]]:
    """Activations of one kind that share a weight or a bias are calls of one neuron."""
    neurons: list[list[Node]] = []
    owner: dict[tuple[object, ...], list[Node]] = {}
    for node in activations:
        own = _own_leaves(node, recording) or _weights_after(node, recording)
        keys = [(leaf.serial, node.operation, node.operands[1:]) for leaf in own]
        calls = next((owner[key] for key in keys if key in owner), None)
        if calls is None:
            neurons.append(calls := [])
        calls.append(node)
        owner.update(dict.fromkeys(keys, calls))
    return neurons


def _own_leaves(activation: Node, recording: Recording) -> list[Node]:
    """The leaves of its sum that cannot be inputs shared with other neurons.

    Those are the parameters, if any are declared. Otherwise each is the only leaf of its term, or the only
    one with a gradient, or the only one that an object holds. The order in w * x says nothing.
    """
    terms = list(_terms(activation))
    leaves = [[x for x in factors if x is not None and x.operation is None] for factors in terms]
    declared = [each[0] for each in ([x for x in some if x.is_parameter] for some in leaves) if each]

    def alone(passes: Callable[[Node], bool]) -> list[Node]:
        return [each[0] for each in (list(filter(passes, some)) for some in leaves) if len(each) == 1]

    def is_attribute(leaf: Node) -> bool:
        return leaf in recording.names.home and "." in re.sub(r"\[.*?\]", "", recording.names.home[leaf][0])

    return declared or alone(lambda leaf: leaf.requires_grad) or alone(is_attribute)


def _weights_after(activation: Node, recording: Recording) -> list[Node]:
    """The next layer weighs each call of a neuron with the same leaves."""
    users = [edge.node for edge in recording.edges_into.get(activation, ())]
    factors = [x for user in users if user.operation is pointwise.multiply for x in user.inputs]
    return [x for x in factors if x is not None and x.operation is None and x.requires_grad]


def _terms(activation: Node) -> Iterator[tuple[Node | None, ...]]:
    """The factors of each term of the sum that goes into an activation, however the sum was written."""
    waiting, budget = [activation.inputs[0]], _LONGEST_SUM
    while waiting and (budget := budget - 1):
        node = waiting.pop()
        if node is None:
            continue
        if node.operation in (pointwise.add, pointwise.subtract, pointwise.negative):
            waiting += node.inputs
        elif node.operation is products.weighted_sum:
            weights, inputs, bias = products.split_weighted_sum(node.inputs)
            waiting += bias
            yield from zip(weights, inputs)
        elif node.operation is pointwise.multiply:
            yield node.inputs
        elif node is not activation.inputs[0]:  # tanh(x) has no weight or bias
            yield (node,)


def choices(activation: Node) -> list[tuple[Operation, tuple[float, ...]]]:
    """What this node could have been. Its own activation keeps its own settings."""
    return [
        (operation, activation.operands[1:] if operation is activation.operation else settings)
        for operation, settings in ACTIVATIONS.values()
    ]


class Switch:
    """One neuron's choice of activation, which holds for all the examples that it saw."""

    def __init__(self, activation: Node, choice: Symbol) -> None:
        self.node = activation
        self.choice = choice
        self.choices = choices(activation)
        self.operation = Operation("switch", None, None, self._rule, listed=False)

    def apply(self, x: Symbol) -> Symbol:
        return self._choose([operation(x, *settings) for operation, settings in self.choices])

    def _rule(self, grad: Operand, out: Symbol, x: Symbol) -> Symbol:
        return self._choose(
            [operation.rules[0](grad, out, x, *settings) for operation, settings in self.choices]
        )

    def _choose(self, options: list[Operand]) -> Symbol:
        return self.choice.tape.call("choose", self.choice, *options)
