"""Reads printed maths as a person would, with NumPy and none of the library's own code."""

import math
import re
import unicodedata

import numpy as np

from tests.rules import textbook


def _softmax(x, axis=None):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def _place(x, index, shape):
    result = np.zeros(shape)
    np.add.at(result, index, x)
    return result


def _extreme(pick):
    return lambda *xs, **axes: (
        pick.reduce(np.broadcast_arrays(*xs)) if xs[1:] else pick.reduce(*xs, **{"axis": None} | axes)
    )


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _pair(size):
    return np.broadcast_to(size, 2).tolist()


def _conv2d(x, weight, stride=1, padding=0):
    return textbook.conv2d(x, weight, _pair(stride), _pair(padding))


def _conv_transpose2d(t, weight, image, **steps):
    shape = (len(t), weight.shape[1], *_pair(image))
    return textbook.transposed(lambda x: _conv2d(x, weight, **steps), t, shape)


def _weighted_patches(t, x, size, **steps):
    return textbook.transposed(lambda w: _conv2d(x, w, **steps), t, (t.shape[1], x.shape[1], *_pair(size)))


def _avg_pool2d(x, size, stride=None):
    return textbook.windows(x, _pair(size), _pair(stride or size)).mean((4, 5))


def _at_winners(t, x, size, stride=None):
    return textbook.at_winners(t, x, _pair(size), _pair(stride or size))


_erf = np.vectorize(math.erf)

FUNCTIONS = {
    "cumsum": np.cumsum,
    "clip": np.clip,
    "where": np.where,
    **{name: getattr(np, name) for name in ("sum", "mean", "prod", "var", "std", "reshape", "transpose")},
    **{name: getattr(np, name) for name in ("stack", "concatenate", "pad", "outer", "inf")},
    **{name: each for name, each in vars(np).items() if isinstance(each, np.ufunc)},
    "π": np.pi,
    **{name: getattr(np, name) for name in ("einsum", "sort", "argsort")},
    **{name: getattr(np.linalg, name) for name in ("solve", "inv", "det", "cholesky")},
    "sort_by": lambda t, keys, axis=-1: np.take_along_axis(t, keys.argsort(axis), axis),
    "cofactors": textbook.cofactors,
    "log_abs_det": lambda a: np.log(abs(textbook.det(a))),
    "sign_of_det": lambda a: np.sign(textbook.det(a)),
    "conv2d": _conv2d,
    "conv_transpose2d": _conv_transpose2d,
    "weighted_patches": _weighted_patches,
    "avg_pool2d": _avg_pool2d,
    "shared_out": lambda t, image, **window: textbook.transposed(
        lambda x: _avg_pool2d(x, **window), t, (*t.shape[:2], *_pair(image))
    ),
    "max_pool2d": lambda x, **window: _at_winners(x, x, **window),
    "at_winners": _at_winners,
    "to_winners": lambda t, x, **window: textbook.transposed(
        lambda u: _at_winners(u, x, **window), t, x.shape
    ),
    "erf": _erf,
    "gelu": lambda x: x * (1 + _erf(x / 2**0.5)) / 2,
    "at": np.s_,
    "T": lambda x: np.swapaxes(x, -1, -2),
    "max": _extreme(np.maximum),
    "min": _extreme(np.minimum),
    "place": _place,
    "broadcast": np.broadcast_to,
    "sigmoid": _sigmoid,
    "softplus": lambda x: np.log(1 + np.exp(x)),
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, slope: np.where(x > 0, x, slope * x),
    "step": lambda x: np.heaviside(x, 1),
    "detach": lambda x: x,
    "signs": lambda x: 1 if x > 0 else -1,
    "one_hot": lambda x, classes: np.eye(classes)[x.astype(int)],
    "binary_cross_entropy": lambda z, t: -t * np.log(_sigmoid(z)) - (1 - t) * np.log(1 - _sigmoid(z)),
    "softmax": _softmax,
    "log_softmax": lambda x, axis=None: np.log(_softmax(x, axis)),
    "logsumexp": lambda x, axis=None: np.log(np.exp(x).sum(axis)),
}

_REWRITES = [
    (r"\(∂\w/∂y\)(?=ᵀ)|∂\w/∂y", "grad"),
    (r"(reshape\(\w+, \([\d, ]+\)\)|inv\(\w\)|\w+?)ᵀ", r"T(\1)"),
    (r"\+ (\(.*\))ᵀ", r"+ T(\1)"),
    (r"at (\[.*\]) of zeros(\(.*?\))", r"at\1, \2"),
    (r"\[([^\[\]]* [>≥=≠] [^\[\]]*)\]", r"(1.0 * (\1))"),
    (r"\|([^|]*)\|", r"abs(\1)"),
    ("[⁻⁰¹²³⁴-⁹]+", lambda match: f"**({unicodedata.normalize('NFKC', match[0])})"),
    (" = ", " == "),
    ("[₀-₉]", lambda match: unicodedata.normalize("NFKC", match[0])),
]
_SIGNS = str.maketrans({"−": "-", "·": "*", "×": "*", "⊙": "*", "^": "**", "≥": ">=", "≠": "!=", "∞": "inf"})


def read(formula, **names):
    for pattern, replacement in _REWRITES:
        formula = re.sub(pattern, replacement, formula)
    names = {unicodedata.normalize("NFKC", name): value for name, value in names.items()}
    return eval(formula.translate(_SIGNS), FUNCTIONS | names)


def sides(equation):
    """The parts of "a = b = c", leaving alone any = inside brackets."""
    parts, depth = [""], 0
    for token in re.split(r"( = |[(\[\])])", equation):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == " = " and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts
