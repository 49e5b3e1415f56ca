"""Stage 1: run the function on stand-ins, and keep its graph with a guard for all that Python learnt."""

import sys
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ..engine import Node, Tensor, Value, ordered, tensor
from ..engine.node import next_serial
from ..engine.support.closures import Closure
from ..engine.support.convert import holds_nodes
from ..engine.support.mode import switched, tracer
from ..engine.support.names import describe
from ..rules import Kind, Operation, checks, linear, pointwise
from .arguments import Arguments, call, contents_of, depends_on
from .graph import Graph, Guard, computed
from .interception import intercepted
from .problems import CompileError, Unrecordable
from .stand_ins import LIBRARIES, Numbers, borrowed, stand_in, stands_in

_is_false = Guard("not {0:atom}")
_is_true = Guard("{0}")
_mask_count_has_changed = Guard("np.count_nonzero({0}) != {1}")


class Tracer:
    """Answers the engine's calls while the function runs: see `Tracer` in engine/mode.py."""

    def __init__(self) -> None:
        self.guards: list[Node] = []
        self.stand_ins: list[Node] = []
        self.first_guard_at = ""
        self.objection: Exception | None = None  # kept, since the function may catch what we raise

    stands_in = staticmethod(stands_in)

    def refuse(self, objection: Exception) -> NoReturn:
        self.objection = self.objection or objection
        raise objection

    def failed(self, error: Exception) -> None:
        """Which numbers make an operation fail is not in the graph, so no guard can stand for `except`."""
        caught = Unrecordable(f"it catches the {type(error).__name__} from {_users_line()}. Test with `if`")
        self.objection = self.objection or caught

    def expect(self, guard: Guard, *arguments: Any) -> None:
        self.first_guard_at = self.first_guard_at or _users_line()
        self.guards.append(computed(guard, arguments, 0.0))

    def read(self, node: Node, how: str) -> Any:
        if how in (".grad", ".backward()"):
            message = (
                f"The function uses {how} at {_users_line()}, which cannot be replayed. Let it only compute "
                "the loss: the compiled step runs backward() itself, and you can read .grad afterwards."
            )
            self.refuse(CompileError(message))
        if how not in (".data", ".item()"):
            self.refuse(Unrecordable(f"it uses {how} at {_users_line()}, which the graph does not show"))
        data = node.current()
        if how == ".item()":
            return stand_in(computed(pointwise.hold, [linear.item(node)], float(data.item())), data.item())
        plain = borrowed(data) if isinstance(data, np.ndarray) else getattr(node, "plain", data)
        return stand_in(computed(pointwise.hold, [node], data), plain)

    def wrap(self, leaf: Node, data: Any) -> None:
        if isinstance(leaf, Tensor):
            data = _as_floats(tensor.as_tensor(data), np.float64)
        elif not isinstance(data, Value):
            data = linear.item(data)
        computed(pointwise.hold, [data], data.current(), leaf)

    def operands(self, operation: Operation, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """Convert stand-ins as the engine converts plain data: inputs to floats, indices to integers."""
        dtype = next((x.dtype for x in arguments if type(x) is Tensor), np.float64)
        count = operation.count_inputs(arguments)
        converted = list(arguments)
        for position, argument in enumerate(arguments):
            if position >= count and holds_nodes(argument):
                converted[position] = self._as_index(argument)
            elif isinstance(argument, Numbers) and (count > 1 or operation.kind is Kind.POINTWISE):
                converted[position] = _as_floats(argument, dtype)
            elif isinstance(argument, (list, tuple)) and stands_in(argument):
                converted[position] = _cast(tensor.as_tensor(argument), dtype)
        return tuple(converted)

    def _as_index(self, index: Any) -> Node:
        if not isinstance(index, Tensor):
            first = np.array(index, object).flat[0]
            is_mask = isinstance(getattr(first, "plain", first), (bool, np.bool_))
            index = _cast(tensor.as_tensor(index), bool if is_mask else np.intp)
        if index.dtype == bool:  # how many a mask picks is the shape of the result
            self.expect(_mask_count_has_changed, index, int(np.count_nonzero(index.current())))
        return index  # type: ignore[no-any-return]

    def compare(self, operation: Operation, left: Any, right: Any) -> Any:
        sides: tuple[Any, ...] = left, right
        if all(isinstance(side, (Value, Real, np.bool_)) for side in sides):
            sides = tuple([side if isinstance(side, Value) else float(side) for side in sides])
            result = operation.on_floats(*[side._data if isinstance(side, Value) else side for side in sides])
            return stand_in(computed(operation, sides, result), bool(result))
        if not all(isinstance(side, (Node, Real, np.generic, np.ndarray, list, tuple)) for side in sides):
            return NotImplemented
        inputs, operands = tensor.gather(operation, sides)
        result = checks.on_arrays(operation, operands)
        sides = tuple([x if source is None else source for source, x in zip(inputs, operands)])
        return stand_in(computed(operation, sides, result), result)

    def branch(self, node: Node) -> bool:
        outcome = bool(node.current())
        self.expect(_is_false if outcome else _is_true, node)
        return outcome


def trace(
    f: Callable[..., Any],
    args: tuple[Any, ...],
    params: Sequence[Node],
    arguments: Arguments,
    listener: Tracer,
) -> Graph:
    start = next_serial()
    try:
        with intercepted(), switched(tracer, listener):
            given = arguments.replace(f, args)
            contents = contents_of(given)
            loss = call(f, given)
    finally:
        for node in listener.stand_ins:
            node.__class__ = Value if isinstance(node, Value) else Tensor
    if listener.objection:
        raise listener.objection
    if list(map(id, contents)) != list(map(id, contents_of(given))):
        raise Unrecordable("it edits a list or dict that it is given, which a replay would not do")
    if not isinstance(loss, Node):
        raise TypeError("it returned no Value or Tensor")

    order = ordered(loss, *listener.guards)
    refuse_closures(order)
    new = [node for node in order if node.serial > start]
    used = {loss}.union(*[node.inputs for node in new])
    wanted = frozenset(params)
    outside = [node for node in order if node.serial < start and node in used and node not in wanted]
    for node in outside:
        if depends_on(wanted, node):
            raise CompileError(
                f"The function uses {describe(node)}, which was computed from the parameters before the "
                "call, and so would not follow their updates. Compute it inside the function."
            )
    return Graph(
        loss, listener.guards, list(arguments.leaves), [p for p in params if p in used], outside, order
    )


def refuse_closures(order: Iterable[Node]) -> None:
    for node in order:
        if isinstance(node.operation, Closure):
            raise CompileError(
                f"The operation {node.operation.name!r} has a _backward closure, which acts on the nodes of "
                "one pass and so cannot be replayed. Define it with mp.define_operation to compile it."
            )


def _as_floats(array: Any, dtype: Any) -> Any:
    return array if array.dtype.kind == "f" else _cast(array, dtype)


def _cast(array: Node, dtype: Any) -> Any:
    if array.result.dtype == dtype:
        return array
    return computed(linear.cast, (array, np.dtype(dtype)), np.asarray(array.current(), dtype))


def _users_line() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(LIBRARIES):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}"
