"""A model's structure as plain data, and a model made again from that."""

import random
from typing import Any

from .about import Described
from .activations import Activation, as_activation
from .parts import named_parts

KINDS: dict[str, Any] = {}  # each of our own modules enters this on being defined
_OWN = "own"  # the type of a part that a user wrote


class OwnPartError(Exception):
    """The description names a part that only the user's code can make."""


def describe(part: Any) -> dict[str, Any]:
    is_ours = isinstance(part, Described) and not (part._is_users or "forward" in vars(part))
    settings = part._settings() if is_ours else None
    if settings is None:
        if callable(part) and as_activation(part).is_built_in:
            return {"type": "Activation", "activation": as_activation(part).name}
        name = getattr(part, "__name__", type(part).__name__)
        return {"type": _OWN, "name": name, "activations": _activations_inside(part)}
    if "layers" in settings:
        settings["layers"] = [describe(layer) for layer in settings["layers"]]
    if isinstance(activation := settings.get("activation"), Activation):
        settings["activation"] = activation.name if activation.is_built_in else {"name": activation.name}
    return {"type": type(part).__name__, **settings}


def _activations_inside(part: Any) -> dict[str, str]:
    """Weights of the right shape would load into a layer with another activation, and give wrong answers."""
    found = named_parts(part, lambda holder: not _is_one_table(holder))
    layers = {path: each for path, each in found.items() if isinstance(each, Described)}
    return {
        path: getattr(layer.activation, "name", "")
        for path, layer in layers.items()
        if layer._about().activation is not None and hasattr(layer, "activation")
    }


def _is_one_table(part: Any) -> bool:
    """Whether this is a layer whose neurons are saved together, as rows."""
    return isinstance(part, Described) and part._about().takes_one_example and bool(part._slots())


def rebuild(description: dict[str, Any], numbers: int) -> Any:
    """A model of that structure. `numbers` is how many the file holds, which no layer can exceed."""
    state = random.getstate()  # making neurons draws weights, which must not disturb the user's stream
    try:
        return _rebuilt(description, numbers)
    finally:
        random.setstate(state)


def _rebuilt(description: dict[str, Any], numbers: int) -> Any:
    settings = dict(description)
    kind, activation = settings.pop("type"), settings.get("activation")
    if kind == _OWN:
        raise OwnPartError(f"the user-written part {settings['name']!r}")
    if isinstance(activation, dict):
        raise OwnPartError(f"the user-written activation {activation['name']!r}")
    if kind == "Activation":
        return as_activation(activation).function
    if kind not in KINDS:
        raise ValueError(f"there is no layer of type {kind!r}")
    if int(settings.get("inputs") or 0) * int(settings.get("units") or 1) > numbers:
        raise ValueError("a layer has more weights than the file holds")
    if "layers" in settings:
        settings["layers"] = [_rebuilt(layer, numbers) for layer in settings["layers"]]
    return KINDS[kind]._from_settings(settings)
