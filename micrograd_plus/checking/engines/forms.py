"""Finds the operations that a class has, and pairs each with the row of our table that says what is true."""

import inspect
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from types import WrapperDescriptorType
from typing import Any

from ...expressions.functions import FUNCTIONS, scalar_operations
from ...rules import Operation, no_slope
from ...rules import pointwise as rules
from .engine import BACKWARD_NAMES, Engine, place_of, required
from .tracing import Place

_OPERATORS = {
    "add": ("+", rules.add), "mul": ("*", rules.multiply), "sub": ("-", rules.subtract),
    "truediv": ("/", rules.divide), "pow": ("**", rules.power),
}  # fmt: skip
_NO_ONE_DEFINITION = ("gelu", "leaky_relu")  # which slope, or which approximation, is the writer's choice
_NUDGE = 2.0**-9  # wide enough for an engine that works in float32


@dataclass(frozen=True, eq=False)
class Form:
    """One way to write an operation. a * b, a * 2 and 2 * a are three."""

    name: str  # of the method or function
    template: str
    call: Callable[..., Any]
    operation: Operation
    place: Place | None  # of its definition, if it has one
    constant_at: int | None = None  # which argument is a plain number

    @property
    def arity(self) -> int:
        return len(self.operation.rules)

    @property
    def node_positions(self) -> list[int]:
        return [position for position in range(self.arity) if position != self.constant_at]

    @property
    def example(self) -> str:
        names = iter("abc")
        return self.template.format(
            *["2" if at == self.constant_at else next(names) for at in range(self.arity)]
        )


def forms_of(engine: Engine) -> list[Form]:
    return [*_operators(engine.kind), *_named(engine)]


def _operators(kind: type) -> Iterator[Form]:
    for name, (sign, operation) in _OPERATORS.items():
        if method := _own(kind, f"__{name}__"):
            form = partial(
                Form, template=f"{{}} {sign} {{}}", call=getattr(operator, name), operation=operation
            )
            yield form(f"__{name}__", place=place_of(method), constant_at=1)
            yield form(f"__{name}__", place=place_of(method))
            yield form(f"__r{name}__", place=place_of(getattr(kind, f"__r{name}__", None)), constant_at=0)
    for name, template, operation in ("neg", "-{}", rules.negative), ("abs", "abs({})", rules.absolute):
        if method := _own(kind, f"__{name}__"):
            yield Form(f"__{name}__", template, getattr(operator, name), operation, place_of(method))


def _own(kind: type, name: str) -> Any:
    """A subclass of float inherits operators that its writer never meant as operations."""
    method = getattr(kind, name, None)
    return None if isinstance(method, WrapperDescriptorType) else method


def untested(engine: Engine) -> list[str]:
    """The methods that make a node, but have no form: clip(low, high), for one."""
    tested = {form.name for form in forms_of(engine)}
    return [
        name
        for name, method in inspect.getmembers_static(engine.kind, inspect.isfunction)
        if not (name.startswith("_") or name in tested or name in BACKWARD_NAMES)
        and _makes_a_node(method, engine.name)
    ]


def _named(engine: Engine) -> Iterator[Form]:
    table = scalar_operations()
    methods = {name: getattr(engine.kind, name, None) for name in dir(engine.kind)}
    beside = {name: engine.namespace[name] for name in table if name in engine.namespace}
    for scope in methods, beside:
        for name, function in scope.items():
            if not inspect.isfunction(function) or name.startswith("_") or name.lower() == "step":
                continue
            operation, count = table.get(name.lower()), len(required(function))
            if operation and function.__code__.co_flags & inspect.CO_VARARGS:
                count = len(operation.rules)
            if operation is None or operation.name in _NO_ONE_DEFINITION:
                is_likely = operation or name in FUNCTIONS or _makes_a_node(function, engine.name)
                operation = _measured(name, function, engine) if is_likely and count == 1 else None
            if not operation or count != len(operation.rules) or count > 2 or no_slope in operation.rules:
                continue
            is_method = scope is methods and inspect.isfunction(inspect.getattr_static(engine.kind, name))
            if is_method or _takes_nodes(function, engine):  # and is no helper on plain numbers
                gaps = ["{}"] * count
                template = (
                    f"{{}}.{name}({', '.join(gaps[1:])})" if is_method else f"{name}({', '.join(gaps)})"
                )
                if operation is rules.power:
                    yield Form(name, template, function, operation, place_of(function), constant_at=1)
                yield Form(name, template, function, operation, place_of(function))


def _makes_a_node(function: Callable[..., Any], class_name: str) -> bool:
    """Judged from the source, since a method such as save() or draw() must not be tried to find out."""
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        return False
    return bool(re.search(rf"(=|return)\s*({class_name}|type\(\w+\)|\w+\.__class__)\(", source))


def _takes_nodes(function: Callable[..., Any], engine: Engine) -> bool:
    """One that fails on a node, but is written to make one, is an operation with a mistake in it."""
    result = engine.trace().run(lambda: function(*[engine.leaf(0.5) for _ in required(function)]))
    return isinstance(result, engine.kind) or _makes_a_node(function, engine.name)


def _measured(name: str, function: Callable[..., Any], engine: Engine) -> Operation | None:
    """A row for a function that we do not know. Its slope is found by nudging their own forward pass."""

    @cache
    def forward(x: float) -> float:
        value = engine.trace().run(lambda: engine.value(function(engine.leaf(x))))
        if value is None:
            raise ValueError(f"{name} has no value at {x}")
        return float(value)

    def rule(grad: float, out: float, x: float) -> float:
        step = _NUDGE * min(1, abs(x) or 1)
        return grad * (forward(x + step) - forward(x - step)) / (2 * step)

    try:
        samples = [(x, forward(x), rule(1, 0, x)) for x in (0.3, 0.7)]
    except ValueError:
        return None
    is_copy = (
        all(x == y for x, y, _ in samples) and name.lower() not in FUNCTIONS and "elu" not in name.lower()
    )
    is_flat = not any(slope for _, _, slope in samples)
    # Methods such as detach() and round() choose their slope on purpose.
    return None if is_copy or is_flat else Operation(name, forward, None, rule, listed=False)
