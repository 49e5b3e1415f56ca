"""What our layers share: how they are saved, printed and titled all follows from their constructors."""

import inspect
from functools import lru_cache, partial
from typing import Any, ClassVar

from ...watching.calls import Description
from ..about import About
from ..activations import LINEAR, Activation
from ..module import Module

_description = lru_cache(partial(Description, "layer"))  # one is asked for at every call


class BuiltIn(Module):
    """A layer whose settings are its constructor's arguments, each kept in an attribute of the same name."""

    _ARGUMENTS: ClassVar[dict[str, inspect.Parameter]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not cls._is_users:
            cls._ARGUMENTS = dict(inspect.signature(cls).parameters)
            cls._NOT_STATE = (*cls._NOT_STATE, *cls._ARGUMENTS)

    def _about(self) -> About:
        return About(is_pure=True)

    def _settings(self) -> dict[str, Any]:
        settings = {name.replace("input_dim", "inputs"): getattr(self, name) for name in self._ARGUMENTS}
        return settings | ({"dtype": settings["dtype"].name} if "dtype" in settings else {})

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Any:
        return cls(**{name.replace("inputs", "input_dim"): each for name, each in settings.items()})

    def _describe(self) -> Description:
        return _description(type(self).__name__, getattr(self, "activation", LINEAR).caption)

    def _written(self, *left_out: str) -> str:
        """The call that would make it, less the defaults."""
        words = []
        for name, argument in self._ARGUMENTS.items():
            setting = getattr(self, name)
            setting = setting.name if isinstance(setting, Activation) else setting
            if isinstance(setting, tuple) and len(set(setting)) == 1:
                setting = setting[0]
            if name not in left_out and name != "dtype" and setting != argument.default:
                words.append(repr(setting) if argument.default is argument.empty else f"{name}={setting!r}")
        return f"{type(self).__name__}({', '.join(words)})"

    def __repr__(self) -> str:
        return self._written()
