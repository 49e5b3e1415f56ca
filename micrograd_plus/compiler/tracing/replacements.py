"""What the engine and a few built-in functions do while a function is traced.

Numbers that would leave the graph come back as proxies, and what a replay could not repeat is refused.
"""

import builtins
import operator
from numbers import Real
from typing import Any

import numpy as np

from ...engine import Node, Tensor, Value, value
from ...engine.backward import backward
from ...engine.support import host
from ...engine.support.convert import holds_nodes, is_numeric
from ...engine.support.mode import recording, switched
from ...engine.take import item_at
from ...engine.tensor import tensor
from ...engine.transforms import derivatives
from ...rules import Kind, Operation, checks, linear, pointwise, reductions
from ..ir import Aspect, choose, node_for
from . import allowed, proxies
from .interception import intercept_function, intercept_method, local
from .proxies import SHAPE, Array, Number, Proxy, only_proxies, plain_of, proxy, unwrapped

# Making nodes


def _record(plain: Any, node: Value, operation: Operation, *arguments: Any) -> Any:
    if all(isinstance(x, (Value, Real)) for x in arguments) and operation.on_floats:
        return plain(node, operation, *unwrapped(arguments))
    return plain(node, operation, *arguments)


def _make_value(plain: Any, operation: Operation, inputs: Any, *rest: Any) -> Any:
    return plain(operation, unwrapped(inputs) if type(inputs) is tuple else inputs, *rest)


def _gather(plain: Any, operation: Operation, arguments: tuple[Any, ...]) -> Any:
    """Convert proxies as the engine converts plain data: whole numbers to floats, unless they are labels."""
    dtype = next((x.dtype for x in arguments if type(x) is Tensor), np.float64)
    count, converted = operation.count_inputs(arguments), list(arguments)
    for position, x in enumerate(arguments[:count]):
        if type(x) is Array and x.dtype.kind != "f" and (count > 1 or operation.kind is Kind.POINTWISE):
            converted[position] = _cast(x, dtype)
        elif isinstance(x, (list, tuple)) and only_proxies(x):
            converted[position] = _cast(tensor.as_tensor(x), dtype)
    for position, x in enumerate(arguments[count:], count):
        if holds_nodes(x):
            converted[position] = _as_index(x)
    return plain(operation, unwrapped(tuple(converted)))


def _as_index(index: Any) -> Any:
    if not isinstance(index, Tensor):
        kind = np.asarray(plain_of(np.array(index, object).flat[0])).dtype
        index = _cast(tensor.as_tensor(index), kind if kind.kind in "biu" else np.float64)
    if index.dtype == bool:  # how many a mask picks is the shape of the result
        local.tracer.guard(Aspect.COUNT, *unwrapped([index]), int(np.count_nonzero(index.current())), SHAPE)
    return index


def _getitem(plain: Any, node: Tensor, key: Any) -> Any:
    parts = key if isinstance(key, tuple) else (key,)
    return plain(
        node, tuple([_as_index(x) if not isinstance(x, Node) and holds_nodes(x) else x for x in parts])
    )


def _cast(array: Any, dtype: Any) -> Any:
    if array.dtype == dtype:
        return array
    return node_for(linear.cast, unwrapped((array, np.dtype(dtype))), np.asarray(array.current(), dtype))


def _init(plain: Any, leaf: Any, data: Any, *arguments: Any, **options: Any) -> None:
    if type(data) is float or not only_proxies(data):
        return plain(leaf, data, *arguments, **options)  # type: ignore[no-any-return]
    plain(leaf, 0.0, *arguments, **options)
    if isinstance(leaf, Tensor):
        data = tensor.as_tensor(data)
        data = data if data.dtype.kind == "f" else _cast(data, np.float64)
    elif not isinstance(data, Value):
        data = linear.item(data)
    node_for(pointwise.hold, unwrapped([data]), data.current(), leaf)


def _hold(plain: Any, node: Any) -> Any:
    """Stop the gradient but stay in the graph, since a replay must compute this number afresh."""
    with switched(recording, True):
        held = node.record(pointwise.hold, node)
    held.is_detached = True
    return held


def _differentiate(plain: Any, call: Any, *arguments: Any, **options: Any) -> None:
    plain(call, *arguments, **options)
    call.on_nodes = True  # a replay must compute plain slopes too


# Reading nodes


def _data(plain: Any, node: Any) -> Any:
    return (
        node
        if isinstance(node, Proxy)
        else proxy(node_for(pointwise.hold, [node], node.current()), node.current())
    )


def _item(plain: Any, node: Tensor) -> Any:
    plain(node)
    return _data(plain, linear.item(node))


def _compare(plain: Any, node: Any, operation: Operation, *sides: Any) -> Any:
    if all(isinstance(side, (Value, Real, np.bool_)) for side in sides):
        sides = unwrapped([side if isinstance(side, Value) else float(side) for side in sides])
        result = operation.on_floats(*[side._data if isinstance(side, Value) else side for side in sides])
        return proxy(node_for(operation, sides, result), bool(result))
    if not all(map(is_numeric, sides)):
        return NotImplemented
    inputs, operands = tensor.gather(operation, sides)
    result = checks.on_arrays(operation, operands)
    return proxy(
        node_for(operation, [x if at is None else at for at, x in zip(inputs, operands)], result), result
    )


def _text(plain: Any, node: Any, *spec: str) -> Any:
    _data(plain, node).pinned("Turn it into text outside the function")
    return plain(node, *spec)


def _host_call(plain: Any, function: Any, *arguments: Any, changes: Any = ()) -> Any:
    tracer = local.tracer
    tracer.will_change(changes)
    operation, operands, result = proxies.host_call(function, arguments, {})
    operation.has_effect = True
    operands += [tracer.last_change] if changes else []  # which it does not read, but must follow
    made = None if result is None else proxies.traced(operation, operands, result)
    tracer.effects.append(node_for(operation, operands, 0.0) if made is None else made.node)
    tracer.last_change = tracer.effects[-1] if changes else tracer.last_change
    return made


def _item_at(plain: Any, items: Any, index: Any) -> Any:
    if isinstance(items, Tensor) or not only_proxies(index):
        return plain(items, index)
    if isinstance(items, np.ndarray) and not items.dtype.hasobject:
        return proxies.call(operator.getitem, items, index)
    if type(index) is not Number or type(items) not in (list, tuple):
        return plain(items, index)
    plain(items, index.plain)
    kinds = set(map(type, items))
    if kinds == {Value}:
        return node_for(choose, (index.node, *items), items[index.plain]._data)
    if kinds <= {list, tuple} and len(set(map(len, items))) == 1:
        return [_item_at(plain, column, index) for column in zip(*items)]
    if kinds == {Tensor} and len({(item.shape, item.dtype) for item in items}) == 1:
        return tensor.as_tensor(items)[index]
    if kinds in ({float}, {int}, {Number}):
        return proxies.call(operator.getitem, items, index)
    return plain(items, index)  # each index then needs a recording of its own


def _refusing(what: str) -> Any:
    cure = "Let it only compute the loss: the step runs backward(), and you can do the rest outside"
    return lambda *_: local.tracer.refuse(f"it {what}", cure)


def _set_flag(plain: Any, node: Any, flag: Any) -> None:
    (plain if node.serial > local.tracer.start else _refusing("sets requires_grad"))(node, flag)


def _set_grad(plain: Any, node: Any, grad: Any) -> None:
    (plain if node.serial > local.tracer.start else _refusing("sets .grad"))(node, grad)


intercept_method(Value, "record", _record)
intercept_function(value.make, _make_value, at_home=False)  # there it is on the path of each a * b
intercept_function(tensor.make, lambda plain, op, inputs, operands: plain(op, unwrapped(inputs), operands))
intercept_function(tensor.gather, _gather)
intercept_method(Tensor, "__getitem__", _getitem)
intercept_method(Tensor, "__eq__", lambda plain, node, other: node.compare(pointwise.equal, node, other))
intercept_method(Tensor, "item", _item)
intercept_method(derivatives.Call, "__init__", _differentiate)
intercept_function(backward, _refusing("calls backward()"))
intercept_function(item_at, _item_at)
intercept_function(host.host_call, _host_call)
intercept_function(host.stands_for_plain_data, lambda plain, x: only_proxies(x))
for _kind in Value, Tensor:
    intercept_method(_kind, "__init__", _init)
    intercept_method(_kind, "detach", _hold)
    intercept_method(_kind, "_forget_graph", _hold)
    intercept_method(_kind, "compare", _compare)
    intercept_method(_kind, "__format__", _text)
    intercept_method(_kind, "__repr__", _text)
    intercept_method(_kind, "data", _data, _refusing("sets .data"))
    intercept_method(_kind, "grad", _refusing("reads .grad"), _set_grad)
    intercept_method(_kind, "requires_grad", None, _set_flag)

# Built-in functions, which the function finds among its globals


def _extreme(plain: Any, sign: int) -> Any:
    """max and min of plain numbers are one operation, and not a branch for each comparison."""

    def extreme(*arguments: Any, **options: Any) -> Any:
        if options or not local.tracer:
            return plain(*arguments, **options)
        items = list(arguments[0] if len(arguments) == 1 else arguments)
        kinds = set(map(type, items))
        if Number not in kinds or not kinds <= {Number, float, int}:
            return plain(items)
        signed = items if sign > 0 else [-x for x in items]
        node = Value.record(next(x for x in signed if type(x) is Number), reductions.shift, *signed)
        largest = proxy(node, max(map(plain_of, signed)))
        return largest if sign > 0 else -largest

    return extreme


def _by_name(plain: Any) -> Any:
    def by_name(thing: Any, name: str, *default: Any) -> Any:
        if isinstance(thing, Proxy) and (plain is hasattr or not hasattr(thing.plain, name)):
            thing = thing.plain
        elif local.tracer and not _is_followed(thing, name):
            local.tracer.refuse(f"it looks up {name!r} by name", f"Write x.{name}, or pass it as an argument")
        return plain(thing, name, *default)

    return by_name


def _is_followed(thing: Any, name: str) -> bool:
    reach = local.tracer.reach
    if isinstance(thing, Node) and name not in vars(thing):
        return name not in allowed.INTERNALS and any(hasattr(x, name) for x in (Value, Tensor, np.ndarray))
    return name in reach.attributes or not (id(thing) in reach.holders or isinstance(thing, Node))


def _type(*arguments: Any) -> Any:
    kind = builtins.type(*map(plain_of, arguments))
    if local.tracer and id(kind) in local.tracer.reach.holders and not local.tracer.reach.knows(kind):
        local.tracer.refuse(f"it finds the class {kind.__name__} by type()", "Name the class")
    return kind


SHADOWS = {
    "getattr": _by_name(getattr),
    "hasattr": _by_name(hasattr),
    "isinstance": lambda x, kinds: isinstance(plain_of(x), type if kinds is _type else kinds),
    "max": _extreme(max, 1),
    "min": _extreme(min, -1),
    "type": _type,
}
