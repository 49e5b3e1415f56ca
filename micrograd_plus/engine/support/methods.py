"""The less common functions, as methods. On an array of Values, `np.tan` calls each one's `.tan()`."""

from collections.abc import Callable
from typing import Any

from ...rules import Operation, elementary, pointwise


def _method(operation: Operation) -> Callable[..., Any]:
    def of_one(self: Any) -> Any:
        return self.record(operation, self)

    def of_two(self: Any, other: Any) -> Any:
        return self.record(operation, self, other)

    return of_one if len(operation.rules) == 1 else of_two


class MoreMethods:
    __slots__ = ()

    abs = _method(pointwise.absolute)
    tan = _method(elementary.tan)
    arcsin = _method(elementary.arcsin)
    arccos = _method(elementary.arccos)
    arctan = _method(elementary.arctan)
    sinh = _method(elementary.sinh)
    cosh = _method(elementary.cosh)
    arcsinh = _method(elementary.arcsinh)
    arccosh = _method(elementary.arccosh)
    arctanh = _method(elementary.arctanh)
    log2 = _method(elementary.log2)
    log10 = _method(elementary.log10)
    log1p = _method(elementary.log1p)
    expm1 = _method(elementary.expm1)
    erf = _method(elementary.erf)
    gelu = _method(elementary.gelu)
    arctan2 = _method(elementary.arctan2)
    hypot = _method(elementary.hypot)
    logaddexp = _method(elementary.logaddexp)

    def conjugate(self) -> Any:
        """A real number is its own. `np.var` and `np.vdot` ask each Value in an array for it."""
        return self
