"""A recording: one traced call as a Program, with all that must hold for it to be replayed."""

import inspect
from collections.abc import Callable, Sequence
from itertools import compress
from math import inf
from operator import attrgetter
from struct import Struct
from typing import Any

import numpy as np

from ..engine import Node, ordered
from ..engine.backward import add_to_grads
from ..engine.node import next_serial
from ..engine.support.names import describe
from ..engine.support.protocols import flags_set
from .codegen import native, python
from .codegen.table import Table
from .ir import Aspect, Guard, Instruction, Program
from .problems import CompileError, Untraceable
from .tracing.lowering import lower, sloped
from .tracing.reach import Reach
from .tracing.tracer import Tracer, restore, state_of

_WRITING = 300  # Writing a program as Python takes about as long as so many calls of it.
_flag_of = attrgetter("_requires_grad")


class Recording:
    def __init__(self, f: Any, tracer: Tracer, loss: Any, params: Sequence[Any], key: Any) -> None:
        self.key = key
        self.reach: Reach = tracer.reach
        self.calls = 0
        self._changed = [thing for thing, _ in tracer.changed.values()]
        self._saving = 1.5 * (next_serial() - tracer.start)  # µs of an eager pass's bookkeeping
        given = tracer.arguments.leaves + [each.node for each in tracer.lifted.values()]
        instructions, table = lower([loss, *tracer.effects], given, tracer.start)
        old = [node for node in table if node.serial < tracer.start]
        self._refuse_if_unsound(loss, old, params)

        # The parameters that get a gradient. If that is most of the Values, the replay takes them all.
        reached = sloped(instructions, table[loss])
        wanted = [p for p in params if p._requires_grad]
        self.tensors = [p for p in wanted if not p.is_one_number and table.get(p) in reached]
        values = [p for p in wanted if p.is_one_number]
        self.receivers = [p for p in values if table.get(p) in reached]
        self.values = values if 2 * len(self.receivers) > len(values) else self.receivers
        self._receives = None if self.values == self.receivers else [table.get(p) in reached for p in values]
        self._pack = Struct(f"{len(self.values)}d").pack  # the quickest way from floats to an array
        taken = {*self.values, *self.tensors}
        self.others = [x for x in old if x.is_one_number and x not in taken]
        self.constants = [x for x in old if not x.is_one_number and x not in taken]
        self._lifted = [each.node.result for each in tracer.lifted.values()]
        asked = self.reach.nodes if "requires_grad" in self.reach.attributes else []
        self._flagged = list(dict.fromkeys(old + self.values + asked))
        self._flags, self._flags_set = list(map(_flag_of, self._flagged)), flags_set[0]

        arguments, tensors, weights, others = (
            [table.get(x) or Instruction(None, (), x.current()) for x in nodes]
            for nodes in (given + self.constants, self.tensors, self.values, self.others)
        )
        dtype = Guard(Aspect.DTYPES, self.reach.where, "Keep each Tensor in one dtype")
        arrays = [table[x] for x in self.tensors + self.constants]
        guards = [Instruction(dtype, (*arrays, tuple([x.sample.dtype for x in arrays])), 0.0)] * bool(arrays)
        effects = guards + [table[x] for x in tracer.effects if type(table[x]) is Instruction]
        names = {table[x]: x.label for x in old if x.label} | {table[x]: n for x, n in tracer.names.items()}
        names |= {x: _parameter_name(f, at) for x, at in zip(arguments, tracer.arguments.names)}
        self.program: Any = Program(
            arguments, tensors, weights, others, guards + instructions, table[loss], effects, reached, names
        )
        self.branches = any(type(each.operation) is Guard for each in effects[len(guards) :])
        self._refuse_if_slower()
        self.has_effects = bool(self._changed)

    def choose_back_end(self, backend: str | None, has_upgraded: bool) -> None:
        """By default it starts in Python. `upgrade` would take `price` µs, and save `gain` µs a call."""
        self.gain = self.price = 0.0
        if backend != "numpy" and self.values and not self.tensors and native.is_installed():
            self.gain = inf if backend else native.gain(self.program)
            self.price = native.LAYING_OUT * len(self.program.instructions)
        is_native = backend or has_upgraded or native.is_repaid_by(_WRITING * self.gain - self.price)
        if not (is_native and self.upgrade()):
            try:
                self.replay: Any = python.generate(self.program)
            except ArithmeticError as error:
                cause = f"writing it out fails with {type(error).__name__}: {error}".rstrip(".")
                raise Untraceable(cause, self.reach.where, "Try it on other numbers", True) from None
        if self.gain <= 0:
            self.program = None

    def upgrade(self) -> bool:
        """Go over to the native back end, if that gains and is possible."""
        program, gain, self.gain = self.program, self.gain, 0.0
        if gain > 0 and native.kernel() and (table := Table(program)).is_possible:
            self.replay, self.program = native.Native(table), None
            return True
        return False

    def _refuse_if_unsound(self, loss: Any, old: list[Any], params: Sequence[Node]) -> None:
        where, wanted = self.reach.where, frozenset(params)
        for node in old:
            if node.operation is not None and not wanted.isdisjoint(ordered(node)):
                if any(node is each for each in self.reach.given):
                    raise Untraceable(
                        "it is given a result of the parameters", where, "Compute that inside it"
                    )
                raise CompileError(
                    f"The function uses {describe(node)}, which was computed from the parameters before the "
                    "call, and so would not follow their updates. Compute it inside the function."
                )
        if any(node is each for each in self._changed for node in old):
            raise Untraceable("it reads statistics that it also updates", where, "Use two steps")
        has_slope = any(node.operation is None and node._requires_grad for node in old) or loss.requires_grad
        if loss.is_detached or not has_slope or np.size(loss.result) != 1:
            raise Untraceable("its result has no gradient", where, "Return one number that has")

    def _refuse_if_slower(self) -> None:
        """A replay that has much to compare would lose to the eager pass."""
        listed = self.program.instructions
        pinned = [
            each for each in self.program.effects if getattr(each.operation, "aspect", 0) is Aspect.BYTES
        ]
        cost = self.reach.cost + sum(len(each.operands[1]) for each in pinned) / 8000
        if cost > 10 + self._saving + sum(getattr(each.sample, "nbytes", 0) for each in listed) / 8000:
            where = pinned[0].operation.where if pinned else self.reach.where
            cause = "checking the data that it closes over would take longer than the step"
            raise Untraceable(cause, where, "Pass the rows that it needs as an argument")

    def is_current(self) -> bool:
        if self._flags_set != flags_set[0]:
            if list(map(_flag_of, self._flagged)) != self._flags:
                return False
            self._flags_set = flags_set[0]
        return self.reach.state.unchanged()

    def inputs(self, leaves: list[Any]) -> list[Any]:
        """A new list of what a replay takes before the parameters."""
        inputs = leaves + self._lifted
        for tensor in self.constants:
            inputs.append(tensor.current())
        if self.others:
            inputs.append([value._data for value in self.others])
        return inputs

    def run(self, inputs: list[Any]) -> Any:
        """The loss and the gradients; or the guard that turned the replay away; or None after a fault."""
        states = self._changed and [(thing, state_of(thing)) for thing in self._changed]
        outcome = None
        try:
            outcome = self.replay.function(*inputs)
        except Exception:  # the eager pass will meet the same fault, and explain it
            pass
        finally:
            if states and type(outcome) is not tuple:
                restore(states)
        return outcome

    def backward(self, leaves: list[Any]) -> Any:
        """Like `run`, but it reads the parameters and stores their gradients, and gives only the loss."""
        inputs = self.inputs(leaves)
        for tensor in self.tensors:
            inputs.append(tensor._data if tensor._editable is None else tensor.current())
        if self.values:
            numbers = [value._data for value in self.values]
            inputs.append(np.frombuffer(self._pack(*numbers)) if self.replay.takes_arrays else numbers)
        outcome = self.run(inputs)
        if type(outcome) is not tuple:
            return outcome
        loss, slopes, arrays = outcome
        if type(slopes) is not list:
            slopes = slopes.tolist()
        if self._receives:
            slopes = list(compress(slopes, self._receives))
        try:
            add_to_grads(self.receivers, slopes, self.tensors, arrays)
        except ArithmeticError:
            return None
        return loss


def _parameter_name(f: Callable[..., Any], position: int | None) -> str | None:
    try:
        listed = list(inspect.signature(f).parameters.values())
    except (TypeError, ValueError):
        return None
    return next(
        (x.name for at, x in enumerate(listed) if at == position and x.kind <= x.POSITIONAL_OR_KEYWORD), None
    )
