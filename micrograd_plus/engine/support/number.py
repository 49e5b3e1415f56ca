"""The part of Value that makes it behave as one number, to Python and to NumPy."""

from typing import Any

import numpy as np

from ...rules import Operation, Recorder
from ...rules import pointwise as rules
from . import numpy_protocol
from .convert import PLAIN, REAL
from .mode import differentiating, editing
from .origin import SEEN_THROUGH, lasting_origin, made_by

_REFLECTED = {np.add: "__radd__", np.subtract: "__rsub__", np.multiply: "__rmul__", np.divide: "__rtruediv__"}


class NumberProtocols:
    __slots__ = ()

    def item(self: Any) -> float:
        return self.data  # type: ignore[no-any-return]

    def _forget_graph(self) -> Any:
        """Become a leaf, by a Value's own slots."""
        node: Any = self
        node.origin = lasting_origin(node) if node.operation in SEEN_THROUGH else made_by(node)
        node.is_detached, node.is_update = True, editing.get()
        node._left = node._a = ()
        node.operation = node._right = node._b = None
        node._grad = 0
        return node

    def combine(self: Any, operation: Operation, left: Any, right: Any) -> Any:
        other = right if left is self else left
        if isinstance(other, np.ndarray) or numpy_protocol.is_foreign(other):
            return NotImplemented  # NumPy then makes an array of Values, element by element
        return self.record(operation, left, right)

    def compare(self, operation: Operation, left: Any, right: Any) -> Any:
        numbers = []
        for side in left, right:
            if isinstance(side, NumberProtocols):
                side.was_compared = True  # type: ignore[attr-defined]
                side = side._data  # type: ignore[attr-defined]
            elif not isinstance(side, REAL):
                return NotImplemented
            numbers.append(side)
        return bool(operation.on_floats(*numbers))

    def __eq__(self, other: object) -> Any:
        return self is other if isinstance(other, NumberProtocols) else self.compare(rules.equal, self, other)

    def __ne__(self, other: object) -> Any:
        is_value = isinstance(other, NumberProtocols)
        return self is not other if is_value else self.compare(rules.unequal, self, other)

    __hash__ = object.__hash__

    def __bool__(self: Any) -> bool:
        return bool(self.compare(rules.unequal, self, 0.0))

    def __format__(self: Any, spec: str) -> str:
        return format(self._data, spec) if spec else str(self)

    def __repr__(self: Any) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._data}, grad={0 if self._grad is None else self._grad}{label})"

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        """NumPy's function of a Value is ours, so that it has the same slopes as on a Tensor."""
        if ufunc in _REFLECTED and method == "__call__" and type(arguments[0]) in PLAIN and not options:
            return getattr(self, _REFLECTED[ufunc])(arguments[0])  # `np.float64(2) * v`, which is common
        if any(_is_tensor(x) or numpy_protocol.is_foreign(x) for x in arguments):
            return NotImplemented
        if method != "__call__" or options:  # as in `array_of_values += v`
            return getattr(ufunc, method)(*map(_boxed, arguments), **options)
        if differentiating.get() and ufunc in numpy_protocol.RECORDING_UFUNCS and _has_plain_array(arguments):
            # Inside `grad`, a number times an array is one Tensor, and not a slow array of Values.
            return self.record(numpy_protocol.RECORDING_UFUNCS[ufunc], *arguments)  # type: ignore[attr-defined]
        if any(map(_is_array, arguments)):
            return _element_by_element(ufunc, arguments)
        return numpy_protocol.call_ufunc(self, ufunc, method, *arguments)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: dict[str, Any]) -> Any:
        if not all(issubclass(kind, (NumberProtocols, np.ndarray)) for kind in types):
            return NotImplemented
        is_choice = function in (np.clip, np.where)
        if is_choice and any(map(_is_array, arguments)) and not options:
            return _element_by_element(function, arguments)
        if is_choice or function in numpy_protocol.WITHOUT_SLOPE:
            return numpy_protocol.call_function(self, function, types, arguments, options)
        # The rest work as they would on any Python object, through its operators.
        return function(*map(_boxed, arguments), **{name: _boxed(x) for name, x in options.items()})


def _has_plain_array(arguments: Any) -> bool:
    """Whether there is an array of plain numbers among these."""
    return any(type(x) is np.ndarray and x.ndim and not x.dtype.hasobject for x in arguments)


def _is_tensor(x: Any) -> bool:
    return isinstance(x, Recorder) and not isinstance(x, NumberProtocols)


def _is_array(x: Any) -> bool:
    return isinstance(x, (np.ndarray, list, tuple)) or hasattr(x, "iloc")


def _boxed(x: Any) -> Any:
    """Each Value in an array of its own, where NumPy does not ask it what to do."""
    if type(x) in (list, tuple):
        return type(x)(np.array(each, object) if isinstance(each, NumberProtocols) else each for each in x)
    return np.array(x, object) if isinstance(x, NumberProtocols) else x


def _element_by_element(function: Any, arguments: Any) -> Any:
    each = np.frompyfunc(function, len(arguments), 1)
    results = each(*[np.array(x, object) if isinstance(x, NumberProtocols) else x for x in arguments])
    is_mask = isinstance(results, np.ndarray) and set(map(type, results.flat)) <= {bool, np.bool_}
    return results.astype(bool) if is_mask and results.size else results
