"""Takes in a loss's arguments, each as a Tensor, an array of floats, or an array of Values."""

from typing import Any

import numpy as np

from ..engine import Tensor
from ..engine.support.convert import as_array, holds_nodes
from ..engine.support.copies import noted
from ..engine.tensor import as_tensor
from ..errors import LabelError, ShapeError
from ..rules import linear
from ..rules import losses as rules
from ..rules.checks import all_finite


def paired(outputs: Any, targets: Any, loss: str) -> tuple[Any, Any]:
    """Both with one shape. A column pairs with a flat list row by row, and nothing is ever broadcast."""
    outputs, targets = _shaped(outputs), _shaped(targets)
    if outputs.shape == targets.shape:
        return outputs, targets
    if outputs.shape == (*targets.shape, 1):
        return outputs, noted(targets.reshape(outputs.shape), targets)
    if targets.shape == (*outputs.shape, 1):
        return outputs.reshape(targets.shape), targets
    classes = outputs.shape[:-1] == targets.shape
    hint = f" If these are class numbers, pass nn.one_hot(targets, {outputs.shape[-1]})." if classes else ""
    raise ShapeError(
        f"{loss} needs one target for each output, but got outputs of shape {outputs.shape} "
        f"and targets of shape {targets.shape}.{hint}"
    )


def as_rows_of_classes(outputs: Any) -> Any:
    shaped = _shaped(outputs)
    if shaped.shape[-1:] in [(), (1,)]:
        raise ShapeError(
            f"cross_entropy needs one output for each class, two or more, but got shape {shaped.shape}. "
            "For one yes-or-no output, use binary_cross_entropy."
        )
    return shaped


def as_distributions(targets: Any, logits: Any) -> Any:
    """A row of probabilities for each row of logits, from such rows or from class numbers."""
    if type(targets) is not np.ndarray or targets.dtype.kind != "i":  # those need no checking or copying
        targets = _shaped(targets)
        targets = as_tensor(targets) if is_scalar_graph(targets) else targets
    shape, dtype = logits.shape, np.dtype(float) if is_scalar_graph(logits) else logits.dtype
    if targets.shape == shape:
        return rules.distributions(cast_to(targets, dtype))
    if targets.shape in (shape[:-1], (*shape[:-1], 1)):
        labels = targets if targets.ndim < len(shape) else targets.reshape(shape[:-1])
        return rules.one_hot(labels, shape[-1], dtype)
    raise ShapeError(
        f"cross_entropy got logits of shape {shape} and targets of shape {targets.shape}. It needs "
        f"class numbers of shape {shape[:-1]}, or one-hot rows of shape {shape}."
    )


def _shaped(numbers: Any) -> Any:
    """A Tensor, an array of finite floats, or an array of Values."""
    if isinstance(numbers, Tensor):
        shaped: Any = numbers
    elif not holds_nodes(numbers):
        shaped = noted(as_array(numbers, "What a loss is given"), numbers)
        if not all_finite(shaped) and np.isnan(shaped).any():
            raise LabelError(f"A loss was given NaN, at index {np.argwhere(np.isnan(shaped))[0].tolist()}.")
    elif _holds_tensors(numbers):
        shaped = as_tensor(numbers)
    else:
        shaped = np.array(numbers, dtype=object)
        if any(isinstance(entry, (list, tuple, np.ndarray)) for entry in shaped.flat):
            raise ShapeError("A loss needs the same number of outputs for every example.")
    if not shaped.size:
        raise ShapeError(f"A loss needs at least one example, but got shape {shaped.shape}.")
    return shaped


def _holds_tensors(numbers: Any) -> bool:
    is_list = isinstance(numbers, (list, tuple))
    return any(map(_holds_tensors, numbers)) if is_list else isinstance(numbers, Tensor)


def is_scalar_graph(shaped: Any) -> bool:
    return type(shaped) is np.ndarray and shaped.dtype.hasobject


def elements(shaped: Any) -> Any:
    return shaped.to_values() if isinstance(shaped, Tensor) else shaped.tolist()


def cast_to(targets: Any, dtype: Any) -> Any:
    return targets if targets.dtype == dtype else noted(linear.cast(targets, np.dtype(dtype)), targets)
