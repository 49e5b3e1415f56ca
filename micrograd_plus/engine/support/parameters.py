"""Checks a list of parameters, as an optimiser or a compiled step is given it."""

from collections.abc import Iterable
from typing import Any

from ...errors import ArgumentError, DataTypeError
from ..node import Node


def as_parameters(params: Any) -> list[Any]:
    """A model, one leaf or many, as a list that has each leaf once."""
    params = params.parameters() if hasattr(params, "parameters") else params
    listed = list(params) if isinstance(params, Iterable) and not isinstance(params, Node) else [params]
    for position, parameter in enumerate(listed):
        if not isinstance(parameter, Node):
            raise DataTypeError(
                "The parameters must be one flat list of Values and Tensors, such as model.parameters(), "
                f"but item {position} of params is a {type(parameter).__name__}."
            )
        if parameter.operation is not None:
            raise ArgumentError(
                f"A parameter must be a leaf, but item {position} is the result of "
                f"{parameter.operation.name}. Do the arithmetic on plain numbers first: Tensor(0.1 * array), "
                "not 0.1 * Tensor(array)."
            )
    for parameter in listed:
        if parameter.requires_grad:
            parameter.declare_parameter()
    return list(dict.fromkeys(listed))
