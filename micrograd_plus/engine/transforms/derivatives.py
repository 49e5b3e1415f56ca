"""Functions of functions: grad, value_and_grad, jacobian, hessian and jvp.

A result that depends on a node from outside, be it an argument or a weight that the function uses, is a node
too, so that it can be differentiated again. Any other is a number or an array. They never touch `.grad`.
Arguments and results may be nested lists, tuples and dicts of arrays (structures.py).
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from ...errors import ArgumentError, DataTypeError, GradientError, ShapeError
from ...rules import Operand, linear, pointwise, shape_of
from ...rules.checks import QUIET, all_finite
from ..backward import depending_on, ordered
from ..functions import concatenate
from ..node import Node, next_serial
from ..support.convert import as_number, holds_nodes
from ..support.host import stands_for_plain_data
from ..support.mode import differentiating, recording
from ..tensor import Tensor, as_tensor
from ..value import Value
from . import batched
from .forward import push_forward
from .graphs import OlderThan, attempt, fault_in, gradients
from .structures import is_structure, leaves, like, mapped

Function: TypeAlias = Callable[..., Any]
Argnums: TypeAlias = int | Sequence[int]


def grad(f: Function, argnums: Argnums = 0) -> Function:
    """The function that gives the gradient of `f`, which must return one number.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """
    both = value_and_grad(f, argnums)
    return lambda *args, **options: both(*args, **options)[1]


def value_and_grad(f: Function, argnums: Argnums = 0) -> Function:
    """Like `grad`, but the function returns f's value too, from the same pass."""

    def value_and_gradient(*args: Any, **options: Any) -> tuple[Any, Any]:
        call = Call(f, args, options, argnums)
        if call.outputs is not None:
            raise ShapeError(
                f"grad needs a function that returns one number, but it returned a "
                f"{type(call.outputs).__name__} of them. Return the loss alone, or use mp.jacobian."
            )
        if np.size(call.root.result) != 1:
            raise ShapeError(
                f"grad needs a function that returns one number, but it returned shape {call.shape}. "
                "Sum the result, or use mp.jacobian."
            )
        return call.value(), call.by_argument(call.pull_back(np.ones(call.shape)))

    return value_and_gradient


def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """The function that gives every slope of `f`, in an array of the output's shape then the input's."""

    def all_slopes(*args: Any, **options: Any) -> Any:
        call = Call(f, args, options, argnums)
        return call.by_output(call.jacobians(), call.by_argument)

    return all_slopes


def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """The function that gives the second derivatives of `f`. Several `argnums` give rows of blocks."""
    if isinstance(argnums, Sequence):
        rows = [jacobian(jacobian(f, argnum), argnums) for argnum in argnums]
        return lambda *args, **options: tuple(row(*args, **options) for row in rows)
    return jacobian(jacobian(f, argnums), argnums)


def jvp(f: Function, x: Any, v: Any) -> tuple[Any, Any]:
    """`f(x)`, and how fast it changes as `x` moves in the direction `v`, by forward mode."""
    call = Call(f, (x,), {}, 0, also_nodes=_is_graph(v))
    seeds: dict[Node, Operand] = {}

    def note(variable: Node, rate: Any) -> None:
        direction = _as_node(rate, "jvp's direction")
        if shape_of(direction) != shape_of(variable):
            raise ShapeError(
                f"jvp got a direction of shape {shape_of(direction)} for x of shape {shape_of(variable)}."
            )
        if not _is_finite(direction):
            raise GradientError("jvp's direction holds a NaN or an infinity.")
        seeds[variable] = direction if holds_nodes(rate) else direction.result

    mapped(note, call.arguments[0], v)
    return call.value(), call.by_output([call.push(seeds)], lambda rates: call.given(rates[0]))


class Call:
    """One recorded call of a function, with fresh nodes for the arguments to differentiate by."""

    def __init__(
        self,
        f: Function,
        args: Sequence[Any],
        options: dict[str, Any],
        argnums: Argnums,
        also_nodes: bool = False,
    ) -> None:
        positions = _positions(argnums, len(args))
        arguments, start = list(args), next_serial()
        was_recording, was_differentiating = recording.set(True), differentiating.set(True)
        try:
            for position in set(positions):
                arguments[position] = mapped(partial(_as_variable, f"Argument {position}"), args[position])
            result = f(*arguments, **options)
            self.outputs = mapped(_as_result, result) if is_structure(result) else None
            self.root = _as_result(result) if self.outputs is None else _in_one_row(leaves(self.outputs))
        finally:
            recording.reset(was_recording)
            differentiating.reset(was_differentiating)
        self.argnums, self.arguments = argnums, [arguments[position] for position in positions]
        self.variables: list[Node] = [leaf for argument in self.arguments for leaf in leaves(argument)]
        self.shape = shape_of(self.root.result)
        made = ordered(self.root, skip=OlderThan(start))
        self.path = depending_on(self.variables, made)
        expects_nodes = also_nodes or differentiating.get() or any(map(_is_graph, args))
        self.gives_nodes = recording.get() and (expects_nodes or _uses_outside_node(made, start))
        self.on_nodes = self.gives_nodes  # whether the passes build graphs

    def value(self) -> Operand:
        def value_of(node: Node) -> Operand:
            return self.given(node if self.on_nodes else _as_plain(node.current(), node))

        return value_of(self.root) if self.outputs is None else mapped(value_of, self.outputs)

    def by_argument(self, slopes: Iterable[Operand]) -> Any:
        """One for each variable, nested as the arguments are."""
        remaining = map(self.given, slopes)
        nested = [like(argument, remaining) for argument in self.arguments]
        return tuple(nested) if isinstance(self.argnums, Sequence) else nested[0]

    def by_output(self, blocks: list[Operand], finish: Function) -> Any:
        """Cut blocks with a row for each number of a nested result into a set for each of its arrays."""
        if self.outputs is None:
            return finish(blocks)
        starts = accumulate((np.size(output.result) for output in leaves(self.outputs)), initial=0)

        def rows(block: Operand, output: Node, start: int, stop: int) -> Operand:
            part = block[start:stop].reshape(shape_of(output.result) + block.shape[1:])
            return part if part.ndim else linear.item(part)

        cuts = zip(leaves(self.outputs), pairwise(starts))
        return like(self.outputs, (finish([rows(x, output, *cut) for x in blocks]) for output, cut in cuts))

    def given(self, result: Operand) -> Operand:
        """A result as the caller gets it: a node only if they are differentiating it."""
        if self.gives_nodes or not isinstance(result, Node):
            return result
        return result.data if shape_of(result) else result.item()  # type: ignore[attr-defined]

    def pull_back(self, seed: Any) -> list[Operand]:
        """The gradient of each variable, given the result's."""
        seed = _like(seed, self.root)
        grads = self._attempt(seed, gradients, seed) if self.path else {}
        found = [self._finished(grads.get(variable), variable) for variable in self.variables]
        if not all(map(_is_finite, found)):
            raise fault_in(self.path, seed)
        return found

    def _attempt(self, seed: Any, sweep: Function, start: Any) -> Any:
        """Run a sweep from `start`. If it fails, a backward pass from `seed` finds the cause."""
        return QUIET.copy().run(attempt, self.path, seed, sweep, self.path, start, self.on_nodes)

    def push(self, seeds: dict[Node, Operand]) -> Operand:
        """The rate of change of the result, given the variables'."""
        seeds = {node: rate if isinstance(rate, Node) else _like(rate, node) for node, rate in seeds.items()}
        ones = _like(np.ones(self.shape), self.root)
        tangents = self._attempt(ones, push_forward, seeds)
        tangent = self._finished(tangents.get(self.root), self.root)
        if not _is_finite(tangent):
            self.pull_back(ones)  # names the operation, if a slope is at fault
            raise GradientError("The rate of change is too large for a float; scale the direction down.")
        return tangent

    def jacobians(self) -> list[Operand]:
        """A backward pass gives a row of slopes and a forward pass a column. Take the cheaper way."""
        rows = np.size(self.root.result)
        columns = sum(np.size(variable.result) for variable in self.variables)
        shapes = {variable: self.shape + shape_of(variable.result) for variable in self.variables}
        suits_batches = rows > 1 and columns <= 4 * rows and not self.on_nodes
        if suits_batches and self.path and batched.can_carry(self.path):
            with suppress(ArithmeticError):  # the passes below then say what went wrong
                blocks = [QUIET.copy().run(batched.all_slopes, self.path, x) for x in self.variables]
                if all(map(all_finite, blocks)):
                    return [block.reshape(shapes[x]) for x, block in zip(self.variables, blocks)]
        if 4 * columns < rows:
            pushed = [[self.push({x: unit}) for unit in _units(shape_of(x.result))] for x in self.variables]
            return [_joined(parts, len(self.shape), shapes[x]) for x, parts in zip(self.variables, pushed)]
        pulled = [self.pull_back(unit) for unit in _units(self.shape)]
        return [_joined([row[at] for row in pulled], 0, shapes[x]) for at, x in enumerate(self.variables)]

    def _finished(self, slope: Operand, node: Node) -> Operand:
        if slope is None:
            slope = np.zeros(shape_of(node.result))
        if isinstance(slope, Node):
            return slope
        plain = _as_plain(slope, node)
        # A constant slope is still a node here, so that callers can count on its methods.
        return _as_node(plain, "A slope") if self.on_nodes else plain


def _positions(argnums: Argnums, count: int) -> list[int]:
    wanted = list(argnums) if isinstance(argnums, Sequence) else [argnums]
    if not all(isinstance(argnum, (int, np.integer)) and -count <= argnum < count for argnum in wanted):
        raise ArgumentError(
            f"argnums is {argnums!r}, but the call has {count} positional argument{'s' * (count != 1)}."
        )
    return [argnum % count for argnum in wanted]


def _uses_outside_node(made: list[Node], start: int) -> bool:
    """Whether a gradient could go on from the call's own nodes, which are those from `start` on."""
    sources = {source for node in made for source in node.inputs}.union(made)
    return any(
        node is not None
        and (node.serial < start or node.is_parameter)
        and _is_graph(node)
        and node._requires_grad
        for node in sources
    )


def _is_graph(x: Any) -> bool:
    if is_structure(x):
        return any(map(_is_graph, leaves(x)))
    return holds_nodes(x) and not stands_for_plain_data(x)


def _as_variable(what: str, x: Any) -> Node:
    # A node of its own keeps this variable apart from the same one seen through a closure.
    return pointwise.identity(x) if isinstance(x, Node) else _as_node(x, what)


def _as_result(x: Any) -> Node:
    return _as_node(x, "The function's result")


def _in_one_row(outputs: list[Node]) -> Node:
    return concatenate([as_tensor(output).ravel() for output in outputs])  # type: ignore[no-any-return]


def _as_node(x: Any, what: str) -> Node:
    if isinstance(x, Node):
        return x
    if holds_nodes(x):
        return as_tensor(x)
    if x is None or isinstance(x, dict):
        raise DataTypeError(
            f"{what} must be a number or an array, but got {'None' if x is None else 'a dict'}."
        )
    return Value(as_number(x, what)) if np.isscalar(x) else Tensor(x)


def _like(numbers: Any, node: Node) -> Any:
    return float(numbers) if isinstance(node, Value) else np.asarray(numbers, node.result.dtype)


def _as_plain(numbers: Any, node: Node) -> Any:
    return np.array(numbers, node.result.dtype) if shape_of(node.result) else float(numbers)


def _is_finite(slope: Operand) -> bool:
    return all_finite(slope.result if isinstance(slope, Node) else slope)


def _units(shape: tuple[int, ...]) -> Any:
    """Each array of this shape with a single 1 in it."""
    for position in np.ndindex(shape):
        unit = np.zeros(shape)
        unit[position] = 1
        yield unit


def _joined(parts: list[Operand], axis: int, shape: tuple[int, ...]) -> Operand:
    if not parts:
        return np.zeros(shape)
    return parts[0] if shape_of(parts[0]) == shape else linear.reshape(linear.stack(*parts, axis), shape)
