"""What PyTorch calls things, and what to write here. Each habit is refused with its line of the table."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

from ...errors import UnsupportedError

F = TypeVar("F", bound=Callable[..., Any])

_BY_N = "NumPy divides by n, where PyTorch divides by n − 1; for that, pass ddof=1"

HABITS = {
    "Tensor": {
        "view": "t.reshape(...)",
        "permute": "t.transpose(...), with the new order of all the axes",
        "t": "t.T",
        "unsqueeze": "np.expand_dims(t, axis), or t[:, None]",
        "expand": "np.broadcast_to(t, shape)",
        "repeat": "np.tile(t, counts); np.repeat is PyTorch's repeat_interleave",
        "chunk split": "np.split(t, pieces, axis), which takes the number of pieces and not their size",
        "gather": "np.take_along_axis(t, places, axis)",
        "clone": "t.copy(), which stays in the graph; t.detach() leaves it",
        "masked_fill masked_fill_": "t = mp.where(mask, number, t)",
        "clamp": "t.clip(min, max)",
        "pow": "t ** n",
        "mm bmm matmul": "a @ b",
        "norm": "np.linalg.norm(t)",
        "numel": "t.size, with no brackets",
        "dim": "t.ndim, with no brackets",
        "numpy": "t.data",
        "float double": "t.astype(np.float32) or t.astype(np.float64)",
        "long": "t.data.astype(int); a Tensor holds only floats, and labels and tokens are plain arrays",
        "contiguous cpu cuda to retain_grad": "nothing in its place",
        "requires_grad_": "t.requires_grad = True, which is the default",
        "zero_ fill_ copy_": "t.data[...] = numbers",
        "add_ sub_ mul_ div_": "t.data += numbers, or the like",
    },
    "Module": {
        "eval": "model.predict(X), or `with nn.predicting():`; a model has no mode of its own to switch",
        "train": "nothing in its place: a model is training, except in predict and `with nn.predicting():`",
        "state_dict load_state_dict": "model.save(path) and nn.load(path)",
        "register_buffer": "self.name = an array, or a Tensor with requires_grad=False",
        "cpu cuda to": "nothing in its place",
    },
    "nn": {
        "Linear": "nn.Dense(units), which learns its number of inputs from the data",
        "ReLU GELU Tanh Sigmoid": 'mp.relu or the like as a layer, or nn.Dense(units, "relu")',
        "BatchNorm1d BatchNorm2d": "nn.BatchNorm(); in a sequence its features are the last axis",
        "MultiheadAttention": "nn.Attention(heads, causal=False)",
        "Parameter": "a Tensor, kept in an attribute",
        "ModuleList": "a list",
        "CrossEntropyLoss": "nn.cross_entropy(scores, labels), with the classes on the last axis",
        "MSELoss": "nn.mse(outputs, targets)",
    },
    "micrograd_plus": {
        "tensor from_numpy": "mp.Tensor(data)",
        "zeros ones randn rand arange": "mp.Tensor(array), with the array from NumPy",
        "cat": "mp.concatenate(tensors, axis)",
        "manual_seed": "np.random.seed(n), or seed=n in Sequential and fit",
    },
    "keyword": {"dim": "axis=", "keepdim": "keepdims=", "unbiased correction": "ddof="},
}
_DIFFERENCES = {
    "std": _BY_N,
    "var": _BY_N,
    "max": "it gives only the values; argmax gives their places",
    "min": "it gives only the values; argmin gives their places",
}


class HabitError(UnsupportedError, AttributeError):
    """One of PyTorch's names. It is an AttributeError, so `hasattr` still says no."""


def advice(kind: str, name: str) -> str | None:
    return next((ours for theirs, ours in HABITS[kind].items() if name in theirs.split()), None)


def refuse(kind: str, name: str, written: str = "") -> NoReturn:
    if (ours := advice(kind, name)) is None:
        raise AttributeError(f"{kind} has no attribute {name!r}")
    raise HabitError(f"{written or kind + '.' + name} is PyTorch's. Here, write {ours}.")


class _Habit:
    """With `__getattr__` in place of these, Python would look up every attribute of a node more slowly."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind, self.name = kind, name

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else refuse(self.kind, self.name)


def answer_habits(kind: type) -> None:
    for names in HABITS[kind.__name__]:
        for name in names.split():
            setattr(kind, name, _Habit(kind.__name__, name))


def in_numpys_words(function: F) -> F:
    """Answer `dim=` and its kin."""
    name = function.__name__

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except TypeError:
            if not (theirs := [key for key in options if advice("keyword", key)]):
                raise
        cures = " and ".join(f"{advice('keyword', key)} for {key}=" for key in theirs)
        difference = f" Note that {_DIFFERENCES[name]}." if name in _DIFFERENCES else ""
        raise UnsupportedError(f"{name} takes NumPy's names, not PyTorch's: write {cures}.{difference}")

    return cast(F, checked)
