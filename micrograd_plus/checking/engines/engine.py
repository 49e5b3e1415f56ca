"""A learner's class, whatever it calls things: how to make a leaf, go backward, and read the numbers."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from .findings import Unusable
from .tracing import Place, Trace, described

BACKWARD_NAMES = ("backward", "backwards", "backprop", "back_prop", "backpropagate", "backpropagation",
                  "backward_pass", "back", "get_gradients", "compute_gradients", "gradients")  # fmt: skip
_VALUE_NAMES = ("data", "value", "val")
_GRADIENT_NAMES = ("grad", "gradient", "derivative", "adjoint", "_grad")
_PROBE = 0.625  # exact in any float type


class Engine:
    def __init__(
        self, kind: type, namespace: Mapping[str, Any], backward: Callable[..., Any] | None = None
    ) -> None:
        """`namespace` holds the functions that stand beside the class."""
        self.kind, self.name, self.namespace = kind, kind.__name__, namespace
        self._backward = backward or self._find_backward()
        self.backward_place = place_of(self._backward)
        self._seed = [1.0] * (len(required(self._backward)) - 1)
        self._settings = _settings(kind)
        members = [getattr(kind, name, None) for name in dir(kind)]
        places = filter(None, map(place_of, [*members, self._backward]))
        self.files = {place.file for place in places if not _is_standard(place.file)}
        self.files |= {namespace["__file__"]} if "__file__" in namespace else set()

        trace = self.trace()
        attributes = trace.run(lambda: dict(_attributes(self.leaf(_PROBE))))
        if trace.error:
            raise Unusable(
                f"{self.name}({_PROBE}) raises {described(trace.error)}.", trace.error_place, "raises"
            )
        holders = [name for name, held in attributes.items() if as_float(held) == _PROBE]
        if not holders:
            raise Unusable(f"{self.name}({_PROBE}) does not keep its number.", place_of(kind.__init__))  # type: ignore[misc]
        self.value_name = next((name for name in _VALUE_NAMES if name in holders), holders[0])
        self.gradient_name = self._find_gradient(attributes)

    def trace(self) -> Trace:
        return Trace(self.files, getattr(self.kind.__init__, "__code__", None))  # type: ignore[misc]

    def leaf(self, number: float) -> Any:
        return self.kind(number, **self._settings)

    def backward(self, root: Any) -> Any:
        return self._backward(root, *self._seed)

    def value(self, node: Any) -> float | None:
        return as_float(getattr(node, self.value_name, None)) if isinstance(node, self.kind) else None

    def gradient(self, node: Any) -> float:
        return self.as_gradient(getattr(node, self.gradient_name, None))

    def as_gradient(self, held: Any) -> float:
        """None stands for 0. An engine with higher derivatives holds a node."""
        number = self.value(held) if isinstance(held, self.kind) else as_float(held)
        return number if number is not None else 0.0 if held is None else np.nan

    def _find_backward(self) -> Callable[..., Any]:
        for scope in {name: getattr(self.kind, name, None) for name in BACKWARD_NAMES}, self.namespace:
            for name in BACKWARD_NAMES:
                if inspect.isfunction(function := scope.get(name)):
                    return function
        raise Unusable(
            f"{self.name} has no backward() method, and no function of that name stands beside it."
        )

    def _find_gradient(self, attributes: dict[str, Any]) -> str:
        """By its name, or else as the one number that a backward pass from a lone leaf makes 1."""
        if named := [name for name in _GRADIENT_NAMES if name in attributes]:
            return named[0]

        def after_backward() -> dict[str, Any]:
            self.backward(leaf := self.leaf(_PROBE))
            return dict(_attributes(leaf))

        after = self.trace().run(after_backward) or {}
        zeros = [name for name, held in attributes.items() if as_float(held) == 0]
        seeded = [name for name in after if as_float(after[name]) == 1 != as_float(attributes.get(name))]
        return next(iter(seeded + zeros), "grad")


def as_float(thing: Any) -> float | None:
    if isinstance(thing, np.ndarray) and thing.size == 1:
        thing = thing.item()
    return float(thing) if isinstance(thing, Real) and not isinstance(thing, bool) else None


def required(function: Callable[..., Any]) -> list[str]:
    """The parameters that a call must fill."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]


def place_of(function: Any) -> Place | None:
    code = getattr(inspect.unwrap(function), "__code__", None) if inspect.isfunction(function) else None
    is_written = code and not code.co_qualname.startswith("__create_fn__")  # and not made by @dataclass
    return Place(code.co_filename, code.co_firstlineno) if code and is_written else None


def _is_standard(file: str) -> bool:
    return file.startswith(os.path.dirname(inspect.__file__)) and "site-packages" not in file


def _settings(kind: type) -> dict[str, Any]:
    """What the constructor needs, beyond a number, to make a leaf that gets a gradient."""
    settings: dict[str, Any] = {name: "" if name in ("label", "name") else () for name in required(kind)[1:]}
    constructor = kind.__init__  # type: ignore[misc]
    if inspect.isfunction(constructor) and "requires_grad" in inspect.signature(constructor).parameters:
        settings["requires_grad"] = True
    return settings


def _attributes(node: Any) -> Iterator[tuple[str, Any]]:
    """With the public ones first."""
    for name in sorted(dir(node), key=lambda name: name.startswith("_")):
        try:
            if not name.startswith("__") and not callable(held := getattr(node, name)):
                yield name, held
        except Exception:  # an empty slot, or a property that does not suit a leaf
            continue
