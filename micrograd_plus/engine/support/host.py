"""What a layer declares, so that its graph can be run again on other numbers without running the layer."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from ...rules import Recorder
from .mode import differentiating, editing, recording

SWITCHES: list[ContextVar[bool]] = [recording, editing, differentiating]
"""The modes that may change which graph a function makes."""


def host_call(function: Callable[..., Any], *arguments: Any, changes: Sequence[Any] = ()) -> Any:
    """Call `function` outside the graph, with each node among the arguments as its numbers.

    This is for work that must be done anew in every pass, such as drawing a mask. `changes` lists the random
    generators that it draws from and the leaves whose data it sets. It returns a number, an array or None.
    """
    return function(*[x.current() if isinstance(x, Recorder) else x for x in arguments])  # type: ignore[attr-defined]


def stands_for_plain_data(x: object) -> bool:
    """Whether `x` holds nodes only in the place of a caller's numbers or arrays. Ordinarily, never."""
    return False
