"""The part of Node that is not about computing a gradient: declaring, detaching, comparing and copying."""

from __future__ import annotations

import math
import operator
from typing import Any, NoReturn, Self

import numpy as np

from ...errors import UnsupportedError
from ...rules import Operation, Recorder
from ...rules import pointwise as rules
from ..backward import ordered
from . import pickling
from .convert import as_flag
from .in_place import in_place
from .methods import MoreMethods
from .mode import editing, recording
from .origin import VIEWS, Origin, is_view_of_leaf, lasting_origin

flags_set = [0]  # how often requires_grad has been set, so that nobody need ask every leaf at every step
thawed = [0]  # likewise, how often a constant has been made to require one


class NodeProtocols(MoreMethods, Recorder):
    __slots__ = ()

    grad: Any

    # Facts, each noted when it happens. Most nodes never set them, and so pay nothing for them.
    _requires_grad = True
    is_parameter = False  # a module or an optimiser has taken this leaf as one of its own
    is_detached = False  # no_grad() or detach() cut it off from its graph
    origin: Origin | None = None  # what made its numbers, where the graph does not show that
    meaning: int | None = None  # of a result, once a loss has asked; see origin.py
    was_view_of_leaf = False
    was_replaced = False  # in its module, by a result computed under no_grad()
    is_update = False  # made under the user's own no_grad(), and not in a module's forward pass
    was_compared = False  # Python may have branched on it

    # Declaring

    @property
    def requires_grad(self: Any) -> bool:
        """False on a constant: no rule runs for it, and no optimiser moves it."""
        if self.operation is None:
            return self._requires_grad  # type: ignore[no-any-return]
        return any(node.operation is None and node._requires_grad for node in ordered(self))

    @requires_grad.setter
    def requires_grad(self: Any, is_wanted: bool) -> None:
        is_wanted = as_flag(is_wanted, "requires_grad")
        if self.operation is None:
            thawed[0] += is_wanted and not self._requires_grad
            self._requires_grad, self.is_detached, self.origin = is_wanted, False, None
            flags_set[0] += 1
            if not is_wanted:
                self.grad = 0
        elif is_wanted != self.requires_grad:
            raise UnsupportedError(
                f"requires_grad can be set only on a leaf, but this is the result of {self.operation.name}. "
                "Set it on the leaves behind it, or cut it off from them with .detach()."
            )

    trainable = requires_grad  # as on a module

    def declare_parameter(self: Any) -> None:
        self.is_parameter, self.is_detached, self.was_view_of_leaf, self.origin = True, False, False, None

    # Cutting a node off from its graph

    def detach(self: Any) -> Any:
        """The same data as a new leaf: no gradient flows back through it."""
        leaf = self._new_leaf(self.current())
        leaf.is_detached = True
        if self.current() is self.result and (self.operation is not None or self.origin is not None):
            leaf.origin = lasting_origin(self)
        return leaf

    def _forget_graph(self: Any) -> Any:
        if self.operation in VIEWS:
            self.was_view_of_leaf = is_view_of_leaf(self)
        self.origin, self.is_detached, self.is_update = lasting_origin(self), True, editing.get()
        node: Any = self
        node.operation, node.inputs, node.operands = None, (), ()
        return node

    def _new_leaf(self, data: Any) -> Any:
        raise NotImplementedError

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        """Apply an operator to any two operands, one of which is this node."""
        raise NotImplementedError

    def __pos__(self) -> Self:
        return self

    __iadd__ = in_place(operator.add, "+")
    __isub__ = in_place(operator.sub, "-")
    __imul__ = in_place(operator.mul, "*")
    __itruediv__ = in_place(operator.truediv, "/")
    __ipow__ = in_place(operator.pow, "**")

    # Comparisons and whole numbers have no slope, so they look at the data and record nothing.

    def compare(self, operation: Operation, left: Any, right: Any) -> Any:
        raise NotImplementedError

    def __gt__(self, other: Any) -> Any:
        return self.compare(rules.greater, self, other)

    def __lt__(self, other: Any) -> Any:
        return self.compare(rules.greater, other, self)

    def __ge__(self, other: Any) -> Any:
        return self.compare(rules.at_least, self, other)

    def __le__(self, other: Any) -> Any:
        return self.compare(rules.at_least, other, self)

    def __round__(self: Any, digits: int | None = None) -> Any:
        return round(self.item(), digits) if np.size(self.result) == 1 else np.round(self, digits or 0)

    def __int__(self: Any) -> int:
        return int(self.item())

    __trunc__ = __int__

    def __floor__(self: Any) -> Any:
        return math.floor(self.item())

    def __ceil__(self: Any) -> Any:
        return math.ceil(self.item())

    # Leaving the graph

    def has_gradient_to_lose(self: Any) -> bool:
        """Whether a gradient would be dropped if the caller went on with this node's plain numbers."""
        leaves = (node for node in ordered(self) if node.operation is None) if recording.get() else ()
        return any(leaf._requires_grad and not leaf.is_detached for leaf in leaves)

    def __float__(self: Any) -> float:
        if self.has_gradient_to_lose():
            raise UnsupportedError(
                f"Turning a {type(self).__name__} into a plain number would drop its gradient. For maths, "
                "use x.exp() or mp.exp(x) in place of math.exp(x). If you want only the number, use .item() "
                "or .data."
            )
        return float(self.item())

    @property
    def _mask(self) -> NoReturn:
        """`np.ma` asks any operand for this, and would then compute with the bare `_data`."""
        raise UnsupportedError("A masked array would drop the gradient. Use mp.where(mask, ...) instead.")

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return pickling.reduce(self)

    def __setstate__(self: Any, state: tuple[Any, ...]) -> None:
        pickling.restore(self, state)
