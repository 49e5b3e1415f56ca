"""One small graph for each operation in the table. The tests fail if an operation has none."""

import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from micrograd_plus.engine.support.operands import as_recorded
from micrograd_plus.rules import OPERATIONS, Kind, images, linear, losses, products, reductions

NUMBERS = [(0.7, -1.3, 2.1), (-0.6, 2.0, 3.0), (1.5, 0.4, 0.9), (-2.0, -3.0, -0.5), (2.5, 1.0, 0.3)]
POINTWISE = [
    name
    for name, operation in OPERATIONS.items()
    if operation.kind is Kind.POINTWISE and name not in ("as_recorded", "signs", "probabilities")
]


def array(*shape, label="", low=-2.0):
    seed = [*shape, *map(ord, label)]
    return Tensor(np.random.default_rng(seed).uniform(low, 2, shape), label=label)


def x():
    return array(2, 3, label="x")


def square():
    return array(2, 2, label="x")


def image():
    return array(1, 1, 4, 4, label="x")


def values():
    return [Value(number, label=name) for number, name in zip((0.5, -1.5, 2.0, -0.25, 3.0), "abcde")]


def edited():
    a = Value(2.0, label="a")
    return as_recorded(a, 2.0)


STEPS, WINDOW = ((1, 1), (0, 0)), ((2, 2), (2, 2))
ROWS, MASK = np.array([1, 0, 1]), np.array([[True, False, True], [False, False, True]])

ON_ARRAYS = {
    "sum": lambda: x().sum(),
    "sum of rows": lambda: x().sum(1),
    "sum, axes kept": lambda: array(2, 3, 2, label="x").sum((0, 2), keepdims=True),
    "cumsum": lambda: x().cumsum(1),
    "mean": lambda: x().mean(0),
    "max": lambda: x().max(1),
    "min": lambda: x().min(),
    "prod": lambda: x().prod(1),
    "var": lambda: x().var(1, ddof=1),
    "std": lambda: x().std(),
    "centre": lambda: reductions.centre(x(), (1,)),
    "softmax": lambda: mp.softmax(x()),
    "log_softmax": lambda: mp.log_softmax(x()),
    "logsumexp": lambda: mp.logsumexp(x(), 1),
    "reshape": lambda: x().reshape(3, -1),
    "transpose": lambda: x().T,
    "transpose in three axes": lambda: array(2, 3, 2, label="x").transpose(1, 2, 0),
    "astype": lambda: x().astype(np.float32),
    "broadcast": lambda: linear.broadcast(x(), (2, 2, 3)),
    "item": lambda: linear.item(array(1, label="x")),
    "element": lambda: x().to_values()[1][2],
    "slice": lambda: x()[1, ::2],
    "new axis": lambda: x()[..., None],
    "rows": lambda: x()[ROWS],
    "mask": lambda: x()[MASK],
    "scatter": lambda: linear.scatter(x(), (3, 3), (slice(2),)),
    "pad": lambda: mp.pad(array(2, label="x"), 1),
    "stack": lambda: mp.stack([x(), array(2, 3, label="w")], 1),
    "stack of Values": lambda: mp.stack(values()[:3]),
    "concatenate": lambda: mp.concatenate([x(), array(1, 3, label="w")]),
    "matrix @ matrix": lambda: x() @ array(3, 2, label="w"),
    "matrix @ vector": lambda: x() @ array(3, label="w"),
    "vector @ matrix": lambda: array(2, label="w") @ x(),
    "vector @ vector": lambda: array(2, label="w") @ array(2, label="x"),
    "batch @ matrix": lambda: array(2, 2, 3, label="x") @ array(3, 2, label="w"),
    "batch @ vector": lambda: array(2, 2, 3, label="x") @ array(3, label="w"),
    "vector @ batch": lambda: array(2, label="w") @ array(2, 2, 3, label="x"),
    "constant @ matrix": lambda: np.arange(6.0).reshape(3, 2) @ x(),
    "affine": lambda: products.affine(x(), array(4, 3, label="w"), array(4, label="b")),
    "negative_log_likelihood": lambda: losses.negative_log_likelihood(x(), array(2, 3, label="w")),
    "distributions": lambda: losses.distributions(Tensor([[0.25, 0.75]], label="x")),
    "one_hot": lambda: losses.one_hot(Tensor([1, 0], label="x"), 3, np.float64),
    "tokens": lambda: array(3, 2, label="w")[losses.tokens(Tensor([2, 0], label="x"), 3)],
    "affine with no bias": lambda: mp.affine(x(), array(4, 3, label="w")),
    "einsum": lambda: mp.einsum("ij,kj->ik", x(), array(4, 3, label="w")),
    "einsum of a diagonal": lambda: mp.einsum("ii,jk->j", square(), array(2, 3, label="w")),
    "sort": lambda: np.sort(x(), 0),
    "sort_by": lambda: reductions.sort_by(array(2, 3, label="w"), reductions.argsort(x(), (1,)), (1,)),
    "solve": lambda: np.linalg.solve(square(), array(2, label="b")),
    "solve for a matrix": lambda: np.linalg.solve(square(), array(2, 3, label="b")),
    "inv": lambda: np.linalg.inv(square()),
    "det": lambda: np.linalg.det(square()),
    "cofactors": lambda: OPERATIONS["cofactors"](square()),
    "slogdet": lambda: np.linalg.slogdet(square()).logabsdet,
    "sign_of_det": lambda: np.linalg.slogdet(square()).sign,
    "cholesky": lambda: np.linalg.cholesky(Tensor([[2.0, 0.5], [0.5, 1.0]], label="x")),
    "conv2d": lambda: mp.conv2d(image(), array(2, 1, 2, 2, label="w")),
    "conv2d with settings": lambda: mp.conv2d(
        image(), array(2, 1, 2, 3, label="w"), stride=(2, 1), padding=1
    ),
    "conv_transpose2d": lambda: images.conv_transpose2d(
        image(), array(1, 1, 2, 2, label="w"), (5, 5), *STEPS
    ),
    "weighted_patches": lambda: images.weighted_patches(
        array(1, 1, 3, 3, label="w"), image(), (2, 2), *STEPS
    ),
    "max_pool2d": lambda: mp.max_pool2d(image(), 2),
    "avg_pool2d": lambda: mp.avg_pool2d(image(), 2, 1),
    "to_winners": lambda: images.to_winners(array(1, 1, 2, 2, label="w"), image(), *WINDOW),
    "at_winners": lambda: images.at_winners(array(1, 1, 4, 4, label="w"), image(), *WINDOW),
    "shared_out": lambda: images.shared_out(image(), (8, 8), *WINDOW),
    "lstm": lambda: OPERATIONS["lstm"](
        *[
            array(*shape, label=name)
            for name, shape in zip("xhcuvb", [(2, 3, 1), (1, 1), (1, 1), (4, 3), (4, 1), (4,)])
        ]
    ),
    "Value times array": lambda: Value(2.0, label="a") * x(),
    "where": lambda: mp.where(MASK, x(), array(3, label="w")),
}

ON_VALUES = {
    "weighted_sum": lambda: products.weighted_sum(*values()),
    "dot with constants": lambda: mp.dot(values()[:3], [2, -3, 1]),
    "shift": lambda: reductions.shift(*values()[:3]),
    "as_recorded": edited,
    "signs": lambda: losses.signs(Value(0.0, label="a")),
    "probabilities": lambda: losses.probabilities(Value(0.3, label="a")),
}
