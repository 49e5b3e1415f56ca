import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor

X = np.random.default_rng(0).normal(size=(2, 3, 4))


@pytest.mark.parametrize(
    "f",
    [
        lambda x: np.split(x, 2, axis=-1)[1],
        lambda x: np.array_split(x, [1], 1)[1],
        lambda x: np.flip(x, 1),
        lambda x: np.roll(x, -1, axis=2),
        lambda x: np.tile(x, (2, 1)),
        lambda x: np.repeat(x, [2, 0, 1], axis=1),
        lambda x: np.moveaxis(x, 0, -1),
        lambda x: np.take_along_axis(x, X.argsort(), axis=-1),
        lambda x: np.tril(x, -1),
        lambda x: np.triu(x[0, 0]),
        lambda x: np.diff(x, 2, axis=1),
        lambda x: np.cumsum(x, axis=-2),
        lambda x: np.linalg.norm(x),
        lambda x: np.linalg.norm(x, axis=1, keepdims=True),
        lambda x: np.hstack([x[0, 0], x[1, 1, 1], x[0, 1]]),
        lambda x: np.hstack((x[0], x[1])),
        lambda x: np.vstack([x[0, 0], x[1]]),
        lambda x: np.column_stack([x[0, :, 0], x[1]]),
        lambda x: np.dstack([x[0], x[1]]),
        lambda x: np.append(x, x[0]),
        lambda x: np.atleast_2d(x[0, 0]),
        lambda x: np.diag(x[0], 1),
        lambda x: np.diag(x[0, 0], -2),
        lambda x: np.diagonal(x, -1, 2, 0),
        lambda x: x[0].trace() + x[1].diagonal() * np.full_like(x[0, :, 0], 2),
        lambda x: np.trace(x, 1, 1, 2),
        lambda x: np.tensordot(x, x.T, 1),
        lambda x: np.tensordot(x, x, ([0, 2], [0, -1])),
        lambda x: np.tensordot(x[0], x[1], 0),
        lambda x: np.einsum("bij,bkj->bik", np.tile(x, (3, 3, 6)), np.tile(x, (3, 5, 6)))[0, 0],
        lambda x: np.inner(x, x[0]),
        lambda x: np.vdot(x, x),
        lambda x: np.kron(x[0], x[1, 0]),
        lambda x: np.sort(x, 1),
        lambda x: np.median(x, 2, keepdims=True),
        lambda x: np.median(x[0, :, 0]),
        lambda x: np.average(x, 1, x[0, :, 0] ** 2),
        lambda x: np.polyval(x[0, 0], x[1]),
        lambda x: np.take(x, [2, 0], 1),
        lambda x: np.rot90(x),
        lambda x: np.linalg.norm(x, 1, -1) + np.linalg.norm(x[0, 0], np.inf),
        lambda x: np.linalg.matrix_power(x[..., :3], -3),
        lambda x: np.linalg.solve(x[..., :3], x[0, 0, :3]),
        lambda x: np.linalg.slogdet(x[..., :3])[1],
        lambda x: np.linalg.cholesky(x @ x.mT, upper=True),
        lambda x: np.arctan2(x, x[0]) + np.exp2(x) + np.deg2rad(x),
        lambda x: x.clip(min=0.1),
        lambda x: np.clip(x, -0.5, 0.5),
    ],
)
def test_values_types_and_gradients_follow_numpy(f):
    np.testing.assert_allclose(f(Tensor(X)).data, f(X), strict=True)
    assert f(Tensor(X.astype(np.float32))).dtype == np.float32
    assert mp.gradcheck(f, X).ok
    w = Tensor(np.ones_like(X))
    step = mp.compile(lambda x: (f(w * x) ** 2).sum(), [w])
    for _ in range(2):  # one call records and the next checks; only later ones replay
        step(-X)
    assert step(X) == pytest.approx((f(X) ** 2).sum())


def test_the_norm_has_slope_0_at_its_kink():
    slopes = mp.grad(lambda x: np.linalg.norm(x, axis=1).sum())([[0.0, 0.0], [3.0, 4.0]])
    np.testing.assert_allclose(slopes, [[0, 0], [0.6, 0.8]])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda t: np.linalg.eig(t), "np.linalg.eig cannot"),
        (lambda t: np.linalg.norm(t, 1), "ord=1, 2 or inf for vectors"),
        (lambda t: np.roll(t, Tensor(1.0)), "plain whole numbers"),
        (lambda t: np.split(t, 3), "equal division"),
        (lambda t: mp.stack(mp.Value(1.0), mp.Value(2.0)), "one list"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises(mp.MicrogradError, match=words):
        mistake(Tensor(np.eye(2)))
