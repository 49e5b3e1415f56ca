"""Tensor: an array in a graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

import numpy as np

from ...errors import DataTypeError, ShapeError, UnsupportedError
from ...rules import Operation, checks, linear, pointwise, products, reductions
from ..backward import backward
from ..node import Method, Node, next_serial
from ..support import numpy_protocol
from ..support.convert import (
    PLAIN,
    REAL,
    Array,
    Axis,
    as_array,
    as_axes,
    as_constant,
    as_dtype,
    as_flag,
    as_number,
    holds_nodes,
    is_numeric,
)
from ..support.copies import noted
from ..support.mode import recording
from ..value import Value
from . import memory
from .arrays import Equality, NoEquality
from .habits import answer_habits, in_numpys_words
from .indexing import split_index
from .storage import ArrayNode

_blank = object.__new__
_ONLY_INT = frozenset({int})


def _operator(operation: Operation) -> tuple[Method, Method]:
    """The two methods behind a sign, as for a Value. The usual operands need no sorting out."""

    def apply(left: Any, right: Any) -> Any:
        if type(left) is Tensor:
            a = left._data if left._editable is None else left.current()
            if type(right) is Tensor:
                b = right._data if right._editable is None else right.current()
                return make(operation, (left, right), (a, b))
            if type(right) in PLAIN:
                return make(operation, (left, None), (a, float(right)))
            if type(right) is np.ndarray and right.dtype.kind == "f":
                return make(operation, (left, None), (a, noted(right.copy("K"), right)))
        return left.combine(operation, left, unambiguous(right, left))

    def reflected(right: Any, left: Any) -> Any:
        if type(left) in PLAIN and type(right) is Tensor:
            return make(operation, (None, right), (float(left), right.current()))
        return right.combine(operation, unambiguous(left, right), right)

    def unambiguous(other: Any, tensor: Any) -> Any:
        if isinstance(other, np.matrix) and operation is pointwise.multiply and tensor.ndim:
            raise DataTypeError(
                "* is a matrix product for an np.matrix, but goes element by element for a Tensor. "
                "Write @ for the product, or np.multiply for the other."
            )
        return other

    return apply, reflected


class Tensor(ArrayNode):
    """An array that remembers how it was computed, with NumPy's names, defaults and broadcasting.

    >>> w = Tensor([1.0, 2.0])
    >>> (w * w).sum().backward()
    >>> w.grad
    array([2., 4.])
    """

    __slots__ = ()

    def __init__(self, data: Any, label: str = "", *, requires_grad: bool = True) -> None:
        self.begin_as_leaf(as_array(data, "A Tensor's data"))
        if isinstance(label, bool):
            raise DataTypeError(f"A Tensor's second argument is a label. Write requires_grad={label}.")
        if label:
            self.label = label
        if requires_grad is not True:
            self.requires_grad = requires_grad

    def record(self, operation: Operation, *arguments: Any) -> Any:
        if len(arguments) == 1 and type(self) is Tensor:
            return make(operation, arguments, (self._data if self._editable is None else self.current(),))
        return make(operation, *gather(operation, arguments))

    __add__, __radd__ = _operator(pointwise.add)
    __sub__, __rsub__ = _operator(pointwise.subtract)
    __mul__, __rmul__ = _operator(pointwise.multiply)
    __truediv__, __rtruediv__ = _operator(pointwise.divide)
    __pow__, __rpow__ = _operator(pointwise.power)
    __matmul__, __rmatmul__ = _operator(products.matmul)

    def combine(self, operation: Operation, left: Any, right: Any) -> Any:
        if type(left) is np.ndarray and left.dtype.kind == "f" and type(right) is Tensor:  # as in X @ W
            return make(operation, (None, right), (noted(left.copy("K"), left), right.current()))
        if numpy_protocol.is_foreign(right if left is self else left):
            return NotImplemented
        return make(operation, *gather(operation, (left, right)))

    def backward(self, grad: Any = None) -> None:
        """Give each node behind this one its gradient. Unless this is one number, pass its own as `grad`."""
        result = self.result
        if grad is not None:
            what = "The gradient given to backward()"
            seed = as_dtype(as_array(grad, what), result.dtype, what)
            if seed.shape != result.shape:
                raise ShapeError(f"backward() got a gradient of shape {seed.shape} for shape {result.shape}.")
        elif result.size == 1:
            seed = np.ones_like(result) if result.ndim else result.dtype.type(1)
        else:
            raise ShapeError(
                f"backward() starts from one number, but this tensor has shape {result.shape}. "
                "Reduce it first, as in t.sum().backward(), or pass its gradient: t.backward(grad)."
            )
        backward(self, seed)

    def item(self) -> float:
        if self.size != 1:
            raise ShapeError(f"item() needs one number, but this tensor has shape {self.shape}. Use .data.")
        return float(self.current().item())

    def tolist(self) -> Any:
        """The plain numbers, in nested lists. `to_values` keeps them in the graph."""
        return self.data.tolist()

    def _new_leaf(self, data: Array) -> Tensor:
        return leaf_of(data)

    def to_values(self) -> Any:
        """The elements as Values in the same graph, nested like `ndarray.tolist()`."""
        values, data = np.empty(self.shape, dtype=object), self.current()
        for position in np.ndindex(self.shape):
            values[position] = make(linear.element, (self, None), (data, position))
        return values.tolist()

    def _apply(self, operation: Operation, *settings: Any) -> Any:
        return make(operation, (self,) + (None,) * len(settings), (self.current(), *settings))

    # Products and reductions

    def dot(self, other: Any) -> Any:
        return np.dot(self, other)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
        return np.diagonal(self, offset, axis1, axis2)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
        return np.trace(self, offset, axis1, axis2)

    def _reduce(self, operation: Operation, axis: Axis, keepdims: bool, *more: Any) -> Any:
        data = self.current()
        axes = as_axes(axis, data.ndim, operation.name)
        if len(axes) > 1 and axis is not None:
            axes = tuple(sorted(axes))
        keepdims = keepdims if type(keepdims) is bool else as_flag(keepdims, f"{operation.name}'s keepdims")
        return make(operation, (self, None, None) + (None,) * len(more), (data, axes, keepdims, *more))

    @in_numpys_words
    def sum(self, axis: Axis = None, keepdims: bool = False) -> Any:
        return self._reduce(linear.total, axis, keepdims)

    @in_numpys_words
    def mean(self, axis: Axis = None, keepdims: bool = False) -> Any:
        return self._reduce(linear.mean, axis, keepdims)

    @in_numpys_words
    def max(self, axis: Axis = None, keepdims: bool = False) -> Any:
        return self._reduce(reductions.largest, axis, keepdims)

    @in_numpys_words
    def min(self, axis: Axis = None, keepdims: bool = False) -> Any:
        return self._reduce(reductions.smallest, axis, keepdims)

    @in_numpys_words
    def prod(self, axis: Axis = None, keepdims: bool = False) -> Any:
        return self._reduce(reductions.product, axis, keepdims)

    @in_numpys_words
    def var(self, axis: Axis = None, *, keepdims: bool = False, ddof: int = 0) -> Any:
        return self._reduce(reductions.variance, axis, keepdims, _as_ddof(ddof))

    @in_numpys_words
    def std(self, axis: Axis = None, *, keepdims: bool = False, ddof: int = 0) -> Any:
        return self._reduce(reductions.deviation, axis, keepdims, _as_ddof(ddof))

    @in_numpys_words
    def cumsum(self, axis: int | None = None) -> Any:
        """The running total along one axis. With none, of all the elements in a row."""
        if axis is None or not self.ndim:
            return self.ravel().cumsum(axis or 0)
        if not isinstance(axis, (int, np.integer)):
            raise ShapeError(f"cumsum runs along one axis, but got axis={axis!r}.")
        return self._apply(linear.running_total, as_axes(axis, self.ndim, "cumsum"))

    @in_numpys_words
    def softmax(self, axis: Axis = -1) -> Any:
        return self._apply(reductions.softmax, tuple(sorted(as_axes(axis, self.ndim, "softmax"))))

    @in_numpys_words
    def log_softmax(self, axis: Axis = -1) -> Any:
        return self._apply(reductions.log_softmax, tuple(sorted(as_axes(axis, self.ndim, "log_softmax"))))

    def clip(self, min: Any = None, max: Any = None) -> Any:
        return np.clip(self, min, max)

    # Shapes and indexing

    def reshape(self, *shape: Any) -> Any:
        return self._apply(linear.reshape, _as_tuple(shape))

    def ravel(self) -> Any:
        return self.reshape(-1)

    def flatten(self, *axes: Any, **named: Any) -> Any:
        if axes or named:
            raise UnsupportedError(
                "flatten makes one row of all the axes, as in NumPy. For PyTorch's t.flatten(1), write "
                "t.reshape(len(t), -1)."
            )
        return self.reshape(-1)

    def copy(self) -> Any:
        """A new node in the same graph, whose data can be edited without touching this one's."""
        return self._apply(pointwise.identity)

    def transpose(self, *axes: Any) -> Any:
        if not axes or axes[0] is None:
            return self._apply(linear.transpose, tuple(range(self.ndim))[::-1])
        order = _as_tuple(axes)
        if sorted(order) != list(range(self.ndim)):
            order = as_axes(order, self.ndim, "transpose")
        if len(axes) == 2 and (self.ndim != 2 or order == (0, 1)):
            raise ShapeError(
                f"transpose takes the new order of all {self.ndim} axes, as in NumPy, and does not swap two "
                f"as in PyTorch. To swap them, write t.swapaxes({axes[0]}, {axes[1]}), or t.mT for the last "
                "two."
            )
        return self._apply(linear.transpose, order)

    def swapaxes(self, axis1: int, axis2: int) -> Any:
        axes = list(range(self.ndim))
        (a,), (b,) = as_axes(axis1, len(axes), "swapaxes"), as_axes(axis2, len(axes), "swapaxes")
        axes[a], axes[b] = b, a
        return self._apply(linear.transpose, tuple(axes))

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        """Each matrix of a batch, transposed."""
        return self.swapaxes(-1, -2)

    @in_numpys_words
    def squeeze(self, axis: Axis = None) -> Any:
        axes = as_axes(axis, self.ndim, "squeeze")
        if axis is not None and any(self.shape[each] != 1 for each in axes):
            raise ShapeError(
                f"squeeze removes only axes of size 1, but got axis={axis} of shape {self.shape}."
            )
        return self.reshape([size for each, size in enumerate(self.shape) if size != 1 or each not in axes])

    def astype(self, dtype: Any) -> Any:
        if np.dtype(dtype).kind != "f":
            raise DataTypeError(
                f"A Tensor holds floats, not {np.dtype(dtype)}. Use .data.astype(...) instead."
            )
        return self._apply(linear.cast, np.dtype(dtype))

    def __getitem__(self, key: Any) -> Any:
        pattern, arrays = split_index(key)
        return record(linear.index, self, pattern, *arrays) if arrays else self._apply(linear.index, pattern)

    def __setitem__(self, key: Any, replacement: Any) -> NoReturn:
        raise UnsupportedError(
            "t[i] = v would rewrite the record of the forward pass. To make a changed copy inside the graph, "
            "write t = mp.where(mask, v, t), or build it with mp.stack or mp.concatenate. "
            "To change the numbers of a leaf, write t.data[i] = v."
        )

    def __len__(self) -> int:
        if not self.ndim:
            raise DataTypeError("A 0-d Tensor is one number and has no length. Use .item().")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        data = self.current()
        return (make(linear.index, (self, None), (data, (row,))) for row in range(len(self)))

    def __contains__(self, number: Any) -> bool:
        return bool(np.any(self == number))

    # Looking at the data

    def compare(self, operation: Operation, left: Any, right: Any) -> Any:
        if not (is_numeric(left) and is_numeric(right)):
            return NotImplemented
        inputs, operands = gather(operation, (left, right))
        for source in inputs:
            if source is not None:
                source.was_compared = True
        return checks.on_arrays(operation, operands)

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, Node):
            return self.compare(pointwise.equal, self, other)
        try:
            mask = self.compare(pointwise.equal, self, other)
        except ShapeError as error:
            return NoEquality(error)
        if mask.ndim:
            mask = mask.view(Equality)
            mask.are_one_node = self is other
        return mask

    def __ne__(self, other: object) -> Any:
        return self.compare(pointwise.unequal, self, other)

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ShapeError(
                f"A tensor of shape {self.shape} is neither true nor false. Use (t != 0).any() or .all()."
            )
        return bool(self != 0)

    @in_numpys_words
    def argmax(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        with numpy_protocol.misfits_named("argmax", self):
            return self.data.argmax(axis, keepdims=keepdims)

    @in_numpys_words
    def argmin(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        with numpy_protocol.misfits_named("argmin", self):
            return self.data.argmin(axis, keepdims=keepdims)

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        if self.size == 1:
            return format(self.current().item(), spec)
        return np.array2string(self.current(), formatter={"all": lambda number: format(number, spec)})

    def __repr__(self) -> str:
        numbers = np.array2string(np.asarray(self.current()), separator=", ", prefix="Tensor(")
        dtype = "" if self.dtype == np.float64 else f", dtype={self.dtype}"
        label = f", label={self.label!r}" if self.label else ""
        return f"Tensor({numbers}{dtype}{label})"

    # NumPy's own functions record or raise

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        if self.has_gradient_to_lose():
            raise UnsupportedError(
                "Turning a Tensor into a NumPy array would drop its gradient. To join tensors, use mp.stack. "
                "For `frame @ t`, write `frame.to_numpy() @ t`. If you want only the numbers, use .data."
            )
        return np.array(self.data, dtype)

    __pandas_priority__ = 10_000  # or a data frame would do `frame * t` itself, on the bare numbers
    __array_ufunc__ = numpy_protocol.call_ufunc
    __array_function__ = numpy_protocol.call_function


answer_habits(Tensor)


def make(operation: Operation, inputs: tuple[Node | None, ...], operands: tuple[Any, ...]) -> Any:
    """Compute an operation on arrays that nobody will edit, and keep the record of it."""
    try:
        result = checks.STRICT.copy().run(operation.on_arrays, *operands)
    except (ArithmeticError, IndexError, ValueError):
        result = None
    if result is None:
        result = checks.on_arrays(operation, operands)
    node: Node
    if type(result) is float:
        node = _blank(Value)
    else:
        node = _blank(Tensor)
        if result.nbytes > memory.room:
            memory.make_room(result.nbytes)
    node._data = node.result = result
    node._grad = None
    node.operation = operation
    node.inputs = inputs
    node.operands = operands
    node.serial = next_serial()
    return node if recording.get() else node._forget_graph()


def record(operation: Operation, *arguments: Any) -> Any:
    return make(operation, *gather(operation, arguments))


def gather(operation: Operation, arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Split arguments into the nodes among them and the numbers of all. Constant arrays are copied."""
    inputs: list[Node | None] = []
    operands: list[Any] = []
    count, dtype = operation.count_inputs(arguments), None
    for argument in arguments:
        source = None
        if isinstance(argument, Node):
            source, argument = argument, argument.current()
        elif len(operands) >= count or type(argument) is float:
            pass
        elif type(argument) is np.ndarray and argument.dtype.kind == "f":
            argument = noted(argument.copy("K"), argument)
        elif isinstance(argument, REAL):
            argument = as_number(argument, "An operand")  # a plain float never widens float32
        elif holds_nodes(argument):
            source = as_tensor(argument)
            argument = source.current()
        else:
            dtype = dtype or dtype_among(arguments)
            argument = as_constant(argument, f"An operand of {operation.name}", dtype)
        inputs.append(source)
        operands.append(argument)
    return tuple(inputs), tuple(operands)


def dtype_among(arguments: Iterable[Any]) -> Any:
    """The type that lists and whole numbers take among these arguments: that of the first Tensor."""
    return next((each.dtype for each in arguments if isinstance(each, Tensor)), np.float64)


def as_tensor(nested: Any) -> Tensor:
    """A Value, or a nested list or object array with nodes in it, as one Tensor in the same graph."""
    if isinstance(nested, np.ndarray):
        nested = nested.tolist()
    if isinstance(nested, Value):
        nested = record(linear.reshape, nested, ())
    return nested if isinstance(nested, Tensor) else record(linear.stack, *nested, 0)


def leaf_of(array: Array) -> Tensor:
    """A Tensor on `array` itself, with no copy. The caller promises that nobody will edit the array."""
    leaf = _blank(Tensor)
    leaf.begin_as_leaf(array)
    return leaf


def _as_ddof(ddof: Any) -> Any:
    return ddof if type(ddof) is int else as_number(ddof, "ddof")


def _as_tuple(sizes: tuple[Any, ...]) -> tuple[int, ...]:
    """NumPy takes both f(2, 3) and f((2, 3))."""
    if len(sizes) == 1 and type(sizes[0]) is not int and np.iterable(sizes[0]):
        sizes = tuple(sizes[0])
    if _ONLY_INT.issuperset(map(type, sizes)):
        return sizes
    if not all(isinstance(size, (int, np.integer)) for size in sizes):
        raise DataTypeError(f"Sizes and axes must be whole numbers, but got {sizes}. Divide with //, not /.")
    return tuple(map(int, sizes))
