"""`gradcheck(f, *args, grad=...)`: checks the gradients that somebody derived for a plain NumPy function."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..engine import Node, Tensor, Value
from ..engine.transforms.structures import is_structure
from ..errors import ArgumentError, DataTypeError, DomainError, ShapeError
from ..narration.recording import Recording
from ..narration.text import number, printable, shape
from .by_hand import numbers_of
from .nudging import FINER, directions, nudges, slope
from .report import Report
from .slips import Truth, counts_in, evidence, slip_in
from .suspects import counts_behind, suspects

_ONE_BY_ONE = 400
_SHARP, _BLUNT, _ROUGH = 1e-5, 0.01, 0.2  # shares of the largest slope
Path = tuple[Any, ...]  # the position of an argument, then keys and indices into it


def check_claims(f: Callable[..., Any], args: tuple[Any, ...], grad: Any) -> Report:
    function = _Function(f, args, grad(*args) if callable(grad) else grad)
    here = function.value(function.point)
    if function.value(function.point) != here:
        raise ArgumentError(
            "The function gives another result on each call. Fix its seed or its dropout mask."
        )
    messages, doubts = [], []
    for position, claimed in enumerate(function.claims):
        truth = _true_gradient(function, here, position)
        if not truth.numbers.any() and (claimed.any() or len(function.claims) == 1):
            function.refuse_if_unused(position)
        if not truth.matches(claimed):
            messages.append(
                f"The gradient for {function.names[position]} is wrong. {_cause(function, position, truth)}"
            )
        elif 0 < np.abs(truth.view(claimed)).max(initial=0) * _BLUNT < np.max(truth.slack, initial=0):
            doubts.append(
                f"But for {function.names[position]} it can measure only to within "
                f"{number(np.max(truth.slack))}, so a smaller mistake would not show."
            )
    if messages:
        return Report(False, "\n".join(messages))
    verdict = f"The gradient agrees with nudging, for {', '.join(function.names)}."
    return Report(True, " ".join([verdict, *doubts]))


def unused(what: str) -> ArgumentError:
    return ArgumentError(
        f"The function does not use {what}, so there is nothing to check. gradcheck nudges a copy, and "
        "passes that in: write gradcheck(lambda w: f(w), w), and not gradcheck(lambda _: f(w), w)."
    )


class _Function:
    """`f`, as a function of just the arrays that have a claimed gradient."""

    def __init__(self, f: Callable[..., Any], args: tuple[Any, ...], grad: Any) -> None:
        self.f, self.args = f, args
        if len(args) == 1 and not _is_wrapped(grad, args[0]):
            grad = [grad]
        if not isinstance(grad, (list, tuple)) or len(grad) != len(args):
            raise ArgumentError(
                f"grad needs one gradient for each of the {len(args)} arguments, as in grad=(dW, db). "
                "Put None for an argument that is not to be checked."
            )
        parameters = _parameter_names(f, len(args))
        found = [pair for at, each in enumerate(grad) for pair in arrays_in((at,), args[at], each)]
        if not found:
            raise ArgumentError("Every gradient is None, so there is nothing to check.")
        self.paths = [path for path, _, _ in found]
        self.names = [printable(parameters[at] + subscripts(keys), 80) for at, *keys in self.paths]
        self.point = [numbers_of(x, name).astype(np.float64) for name, (_, x, _) in zip(self.names, found)]
        self.claims = [
            numbers_of(g, f"The gradient for {name}") for name, (_, _, g) in zip(self.names, found)
        ]
        self._are_values = [isinstance(x, Value) for _, x, _ in found]
        # A function that is given nodes is written for nodes.
        self._takes_nodes = any(isinstance(x, Node) for _, x, _ in found)

    def __call__(self, leaves: list[Any]) -> Any:
        return self.f(*rebuilt(self.args, (), dict(zip(self.paths, leaves))))

    def as_nodes(self, point: list[Any]) -> list[Node]:
        """A plain number becomes a Tensor, which unlike a Value keeps the arrays that it meets whole."""
        return [
            Value(float(x), label=name) if is_value else Tensor(x, label=name)
            for x, name, is_value in zip(point, self.names, self._are_values)
        ]

    def refuse_if_unused(self, position: int) -> None:
        """A function that runs with no number there is not merely flat: it never looks at that argument."""
        leaves = self.as_nodes(self.point) if self._takes_nodes else [x.copy() for x in self.point]
        try:
            self([*leaves[:position], object(), *leaves[position + 1 :]])
        except Exception:
            return
        raise unused(self.names[position])

    def value(self, point: list[Any]) -> float:
        if self._takes_nodes:
            result = self(self.as_nodes(point))
        else:
            with np.errstate(all="ignore"):  # copies, since such functions often edit what they are given
                result = self([x.copy() if x.ndim else x[()] for x in point])
        if isinstance(result, tuple):
            raise DataTypeError(
                "The function must return the loss alone, as in lambda W: loss_and_grad(W)[0]."
            )
        loss = numbers_of(result, "The function's result")
        if loss.size != 1:
            raise ShapeError(
                f"The function must return one number, but it returns shape {shape(loss.shape)}."
            )
        if loss.dtype != np.float64:
            raise ArgumentError("The function runs in less than float64, too coarse to show a nudge.")
        if not np.isfinite(loss):
            raise DomainError(
                f"The function gives {loss.item()} at or beside this point, so it has no slope."
            )
        return float(loss.item())


def _is_wrapped(grad: Any, arg: Any) -> bool:
    """Whether the gradient for a lone argument comes in a tuple of one, as those for several do."""
    if not (isinstance(grad, (list, tuple)) and len(grad) == 1):
        return False
    if is_structure(arg):
        return is_structure(grad[0])
    return np.ndim(grad[0]) >= np.ndim(arg)


def arrays_in(path: Path, arg: Any, grad: Any) -> Iterator[tuple[Path, Any, Any]]:
    """Each array of a nested argument that has a gradient, between its path and that gradient."""
    if grad is None:
        return
    if not is_structure(arg):
        yield path, arg, grad
    elif isinstance(arg, Mapping) and isinstance(grad, Mapping) and grad.keys() <= arg.keys():
        for key in grad:
            yield from arrays_in((*path, key), arg[key], grad[key])
    elif not isinstance(arg, Mapping) and isinstance(grad, (list, tuple)) and len(grad) == len(arg):
        for at, pair in enumerate(zip(arg, grad)):
            yield from arrays_in((*path, at), *pair)
    else:
        raise ArgumentError(
            f"The gradient for argument {path[0]} must have the same keys or length as it has."
        )


def rebuilt(thing: Any, path: Path, leaves: Mapping[Path, Any]) -> Any:
    if path in leaves:
        return leaves[path]
    if not any(each[: len(path)] == path for each in leaves):
        return thing
    if isinstance(thing, Mapping):
        return {key: rebuilt(part, (*path, key), leaves) for key, part in thing.items()}
    parts = [rebuilt(part, (*path, at), leaves) for at, part in enumerate(thing)]
    return getattr(type(thing), "_make", type(thing))(parts)


def subscripts(keys: Sequence[Any]) -> str:
    return "".join(f"[{key!r}]" for key in keys)


def _parameter_names(f: Callable[..., Any], count: int) -> list[str]:
    names = []
    with suppress(ValueError):  # a built-in may have no signature
        names = [p.name for p in inspect.signature(f).parameters.values() if p.kind < p.VAR_POSITIONAL]
    return [names[at] if at < len(names) and names[at] != "_" else f"argument {at}" for at in range(count)]


def _true_gradient(function: _Function, here: float, position: int) -> Truth:
    """One measurement is enough if it is sharp and bears the claim out. If not, other nudges test it."""
    claimed, usual = function.claims[position], _measured(function, here, position, 1)
    largest, is_borne_out = np.abs(usual.numbers).max(initial=0), usual.matches(claimed)
    if is_borne_out and np.all(usual.slack <= _SHARP * largest):
        return usual
    fine, wide = _measured(function, here, position, FINER), usual
    with suppress(Exception):  # it may leave the function's domain, which users guard in their own ways
        full, half = (_measured(function, here, position, share / FINER) for share in (1, 0.5))
        wide = replace(full, slack=full.slack + np.abs(full.numbers - half.numbers))  # a cubic bends unseen
    is_lost = usual.numbers.any() and not fine.numbers.any()  # rounding has swallowed the finer nudge
    is_rough = is_lost or _differ(usual, fine, _ROUGH * largest)
    truth = usual if is_rough else _sharpened(usual, fine)
    if truth.matches(claimed):
        return truth if _differ(truth, wide, 0) else _sharpened(truth, wide)
    if is_rough or _sides_with(wide, claimed, truth):
        raise ArgumentError(
            f"Two sizes of nudge give {function.names[position]} different slopes. The function is too steep "
            "here, or part of it runs in less than float64, too coarse to show a nudge."
        )
    return truth


def _differ(one: Truth, other: Truth, allowed: float) -> bool:
    return bool(np.any(np.abs(one.numbers - other.numbers) > one.slack + other.slack + allowed))


def _sharpened(truth: Truth, other: Truth) -> Truth:
    """A finer nudge is sharper near a kink, and a wider one where the slope is tiny beside the loss."""
    margin = 10 * other.slack.max(initial=0)  # rounding can make one element's slack small by chance
    numbers = np.where(margin < truth.slack, other.numbers, truth.numbers)
    return replace(truth, numbers=numbers, slack=np.minimum(margin, truth.slack))


def _sides_with(wide: Truth, claimed: Any, truth: Truth) -> bool:
    """Rounding inside the function can mislead every small nudge alike."""
    if claimed.size != np.prod(wide.shape):
        return False
    to_claim, to_truth = (np.linalg.norm(wide.numbers - x) for x in (wide.view(claimed), truth.numbers))
    return bool(to_claim < to_truth / 3)


def _measured(function: _Function, here: float, position: int, share: float) -> Truth:
    """With that share of the usual nudge."""
    point = function.point[position]
    grain = np.spacing(np.abs(point).max(initial=0))  # the nudge and the sums are rounded to this
    found, random_directions = [], []
    for index, direction in directions(point.shape, np.random.default_rng(0), _ONE_BY_ONE):
        *_, (values, size) = nudges(function.value, function.point, here, position, share * direction)
        measured, doubt = slope(values, 1.0, share * size)
        found.append((measured, doubt + (1e-9 + (1 + abs(measured)) * grain / size) / share))
        random_directions += [direction.ravel()] * (index is None)
    slopes, slack = np.reshape(found, (-1, 2)).T
    if not random_directions:
        return Truth(point.shape, slopes, slack)
    # Each direction crosses many kinks, whose bends may cancel in one of them, but not in all.
    return Truth(point.shape, slopes, np.full_like(slack, slack.max()), np.array(random_directions))


def _cause(function: _Function, position: int, truth: Truth) -> str:
    claimed, argument = function.claims[position], function.point[position]
    if not truth.numbers.any() and claimed.any():
        return "It should be 0, since nudging it does not change the result at this point."
    if graph := _graph(function, position, truth):
        recording, node = graph
        true = recording.gradient(node)
        truth = Truth.of(true, 1e-9 * np.abs(true).max(initial=0))
        slip = slip_in(claimed, truth, suspects(recording, node), counts_behind(recording), argument)
    else:
        slip = slip_in(claimed, truth, (), counts_in(_data_shapes(function)), argument)
    return " ".join(filter(None, [slip, evidence(claimed, truth)]))


def _graph(function: _Function, position: int, truth: Truth) -> tuple[Recording, Node] | None:
    """Much NumPy code runs on Tensors as it is. Its graph is used only if it agrees with nudging."""
    nodes = function.as_nodes(function.point)
    with suppress(Exception):
        recording = Recording(function(nodes))
        if truth.matches(np.asarray(recording.gradient(nodes[position]))):
            return recording, nodes[position]
    return None


def _data_shapes(function: _Function) -> list[tuple[int, ...]]:
    """Of the arrays that `f` uses and that have no gradient."""
    things = [each for at, each in enumerate(function.args) if (at,) not in function.paths]
    with suppress(TypeError, ValueError):
        seen = inspect.getclosurevars(function.f)
        things += [*seen.nonlocals.values(), *seen.globals.values()]
    shapes = [each.shape for each in things if isinstance(each, np.ndarray) and each.ndim]
    rows = Counter(each[0] for each in shapes)  # the inputs and the labels both have a row for each example
    return sorted(shapes, key=lambda each: -rows[each[0]])
