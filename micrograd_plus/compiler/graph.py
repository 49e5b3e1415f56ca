"""What the stages hand to one another: a graph of the engine's own nodes, with its ends marked."""

from dataclasses import dataclass, field
from typing import Any

from ..engine import Node, Tensor, Value
from ..engine.node import next_serial
from ..rules import Kind, Operation, linear, no_slope

VIEWS = (linear.reshape, linear.transpose, linear.index)  # they only pick and arrange elements


@dataclass
class Graph:
    loss: Node
    guards: list[Node]  # what must hold again for a replay to take the path that was recorded
    arguments: list[Node]  # the leaves that stand for the call's arguments
    params: list[Node]
    outside: list[Node]  # other nodes that were there before the call, whose data is read afresh too
    order: list[Node]  # all the nodes, oldest first
    packs: dict[Node, list[Node]] = field(default_factory=dict)  # Tensors that each hold many of those Values

    def inputs(self) -> list[Node]:
        return [*self.arguments, *self.params, *self.outside, *self.packs]


class Verbatim(Operation):
    """A piece of Python with no slope, replayed as it stands. `formula` has {0}, {1} ... for its operands."""

    __slots__ = ()

    def __init__(self, formula: str, name: str = "python") -> None:
        super().__init__(name, None, None, no_slope, kind=Kind.GENERAL, formula=formula, listed=False)


class Guard(Verbatim):
    """A test that turns the replay away if it comes out true."""

    __slots__ = ()


def computed(operation: Operation | None, arguments: Any, result: Any, node: Any = None) -> Any:
    """The node for a result that is known already. It is a new Value or Tensor unless `node` is given."""
    if node is None:
        node = object.__new__(Value if type(result) is float else Tensor)
    node.operation = operation
    node.inputs = tuple([x if isinstance(x, Node) else None for x in arguments])
    node.operands = tuple([x._data if isinstance(x, Node) else x for x in arguments])
    node._data = node.result = result
    node._grad = 0 if operation is None and type(result) is float else None
    node.serial = next_serial()
    return node
