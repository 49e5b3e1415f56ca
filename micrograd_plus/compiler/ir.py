"""The intermediate representation: what tracing makes, and what each back end reads.

A program is a list of instructions in the order of the forward pass. Most apply a row of the table of rules.
The others are a `fused_sum` with its two `vector`s of factors, a `Guard`, or a `HostCall`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from ..engine import Node, Tensor, Value
from ..rules import Kind, Operation, Variadic, no_slope, pointwise


class Instruction:
    """One result. An operand that is not an Instruction is a constant."""

    __slots__ = ("depth", "operands", "operation", "sample", "sources")

    def __init__(self, operation: Any, operands: Sequence[Any], sample: Any) -> None:
        sources, depth = [], 0
        for x in operands:
            if type(x) is Instruction:
                sources.append(x)
                if x.depth > depth:
                    depth = x.depth
        self.operation = operation  # None on an input
        self.operands, self.sources = operands, sources
        self.depth: int = depth if operation is None or operation is vector else depth + 1  # from the inputs
        self.sample = sample  # the result as traced; every replay gives the same type, shape and dtype


@dataclass
class Program:
    """A replay takes the arguments, `others`, the tensors and `weights`. Values come as lists, if any."""

    arguments: list[Instruction]  # the call's numbers and arrays, and other arrays that need no gradient
    tensors: list[Instruction]  # parameters
    weights: list[Instruction]  # parameters that are Values
    others: list[Instruction]  # Values that need no gradient
    instructions: list[Instruction]
    loss: Any
    effects: list[Instruction]  # guards and host calls, which must run though the loss does not need them
    sloped: set[Instruction]  # those that a gradient reaches on its way back from the loss
    names: dict[Instruction, Any]  # what the user calls each input


# Its operands are a vector of left factors, one of as many right factors, and then plain terms. Sums share
# their vectors, as the neurons of a layer share their inputs, so that no stage need look at each product.
fused_sum = Variadic("fused_sum", None, None, listed=False)
vector = Variadic("vector", None, None, listed=False)


def _choose(position: float, *items: float) -> float:
    return items[exactly(int, position)]  # type: ignore[no-any-return]


def _choose_rule(grad: Any, out: Any, position: Any, *items: Any) -> list[Any]:
    position = position + len(items) * pointwise.greater(0.0, position)
    return [0.0, *[grad * pointwise.equal(position, float(at)) for at in range(len(items))]]


choose = Variadic("take", _choose, None, _choose_rule, listed=False)  # a position, and then the Values


def exactly(kind: Any, number: float) -> Any:
    """A whole number that has been kept as a float."""
    if not (abs(number) < 2**53 and number == int(number)):
        raise OverflowError
    return kind(number)


class Aspect(Enum):
    """What Python has learnt about a result, as the expression that reads it again."""

    TRUTH = "bool({})"
    NUMBER = "{}"
    BYTES = "{}.tobytes()"
    SHAPE = "{}.shape"
    DTYPES = "{}.dtype, "  # of all operands but the last
    LENGTH = "len({})"
    COUNT = "np.count_nonzero({})"


class Guard(Operation):
    """Turns a replay away unless an aspect of its first operand equals its second."""

    __slots__ = ("aspect", "cure", "where")

    def __init__(self, aspect: Aspect, where: str, cure: str) -> None:
        super().__init__("guard", None, None, no_slope, kind=Kind.GENERAL, listed=False)
        self.aspect, self.where, self.cure = aspect, where, cure


class Slot(NamedTuple):
    """Where an operand goes among a host call's arguments. Numbers are floats until `kind` converts them."""

    position: int
    kind: Any = None


class HostCall(Operation):
    """A call of Python or NumPy that has no slope. `arguments` nests Slots in lists, tuples and slices."""

    __slots__ = ("arguments", "function", "gives_number", "has_effect", "options")

    def __init__(self, function: Any, arguments: list[Any], options: dict[str, Any]) -> None:
        super().__init__("call", None, None, no_slope, kind=Kind.GENERAL, listed=False)
        self.function, self.arguments, self.options = function, arguments, options
        self.gives_number = self.has_effect = False


def sample_of(operand: Any) -> Any:
    return operand.sample if type(operand) is Instruction else operand


def node_for(operation: Operation | None, arguments: Sequence[Any], result: Any, node: Any = None) -> Any:
    """An engine node for a result that is known already. It is a new one unless `node` is given."""
    if node is None:
        node = object.__new__(Value if type(result) is float else Tensor)
    node.begin_as_leaf(result)
    if operation is not None:
        node.operation, node._grad = operation, None
        node.inputs = tuple([x if isinstance(x, Node) else None for x in arguments])
        node.operands = tuple([x.current() if isinstance(x, Node) else x for x in arguments])
    return node
