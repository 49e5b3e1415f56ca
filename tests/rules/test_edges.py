"""Singular matrices, ties and the far ends of the floats."""

import math

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, errors

ONE_TO_NINE = np.arange(1.0, 10).reshape(3, 3)
NEED_AN_INVERSE = [np.linalg.inv, np.linalg.slogdet, lambda a: np.linalg.solve(a, np.ones(a.shape[-1]))]


@pytest.mark.parametrize("f", NEED_AN_INVERSE)
@pytest.mark.parametrize(
    "a",
    [
        np.zeros((2, 2)),
        ONE_TO_NINE,
        ONE_TO_NINE / 10,
        np.float32(ONE_TO_NINE / 7),
        np.stack([np.eye(3), ONE_TO_NINE / 3]),
    ],
)
def test_a_singular_matrix_is_refused_even_if_rounding_hides_it(f, a):
    with pytest.raises(errors.DomainError, match="singular"):
        f(Tensor(a))


@pytest.mark.parametrize("f", NEED_AN_INVERSE)
@pytest.mark.parametrize(
    "a",
    [
        np.diag([1e-30, 1e30]),
        np.array([[1e-20, 2e-20], [3, 4]]),
        1 / (np.arange(9) + np.arange(1, 10)[:, None]),
    ],
)
def test_a_matrix_that_is_only_badly_scaled_or_conditioned_is_not(f, a):
    np.testing.assert_allclose(mp.stack(f(Tensor(a))).data, f(a))


def test_the_determinant_has_a_gradient_at_a_singular_matrix():
    np.testing.assert_allclose(mp.grad(np.linalg.det)([[1.0, 2.0], [2.0, 4.0]]), [[4, -2], [-2, 1]])
    with pytest.raises(errors.MicrogradError):  # and not a second derivative made of rounding error
        mp.hessian(np.linalg.det)(ONE_TO_NINE / 10)


@pytest.mark.parametrize(
    ("a", "words"), [([[1, 2], [2, 1]], "positive definite"), ([[2, 0], [1, 2]], "symmetric")]
)
def test_cholesky_says_what_it_needs(a, words):
    with pytest.raises(errors.DomainError, match=words):
        np.linalg.cholesky(Tensor(a))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_erf_is_right_to_its_last_digits(dtype):
    x = np.concatenate(
        [np.linspace(-7, 7, 5001), np.geomspace(1e-4, 1, 500), [np.inf, -np.inf, np.nan]]
    ).astype(dtype)
    np.testing.assert_allclose(mp.erf(x), list(map(math.erf, x)), rtol=2 * np.finfo(dtype).eps)
    assert mp.erf(x).dtype == dtype


@pytest.mark.parametrize(
    ("f", "x", "slope"),
    [
        (np.arcsinh, 1e200, 1e-200),
        (np.arccosh, 1e200, 1e-200),
        (np.expm1, -50.0, math.exp(-50)),
        (lambda y: np.arctan2(y, 1e-200), 1e-200, 5e199),
        (lambda a: np.logaddexp(a, -np.inf), 1000.0, 1),
        (lambda a: np.hypot(a, 0.0), 0.0, 0),
        (mp.gelu, 1e200, 1),
    ],
)
def test_slopes_at_extremes(f, x, slope):
    assert mp.grad(f)(x) == pytest.approx(slope, rel=1e-12, abs=0)
    assert mp.grad(lambda t: f(t).sum())([x])[0] == pytest.approx(slope, rel=1e-12, abs=0)


def test_equal_numbers_keep_their_order_in_a_sort():
    assert mp.grad(lambda x: np.sort(x) @ np.array([1.0, 2, 3]))([5.0, 5.0, 0.0]).tolist() == [2, 3, 1]


@pytest.mark.parametrize(
    "f",
    [
        lambda t: mp.einsum("i,i", t, t),
        lambda t: mp.conv2d(t.reshape(1, 1, 1, 2), t.reshape(1, 1, 1, 2)),
        lambda t: np.linalg.det(np.diag(t)),
        lambda t: np.linalg.solve(np.diag(1 / t), t),
    ],
)
def test_an_overflow_raises(f):
    with pytest.raises(errors.DomainError):
        f(Tensor([1e200, 1e200]))


@pytest.mark.parametrize("subscripts", ["ij,j->k", "i,j,k", "ijk,j", "ij,j->ii", "i1,j", "ji,j", "...j,j->"])
def test_einsum_refuses_what_does_not_fit(subscripts):
    with pytest.raises(errors.MicrogradError, match="einsum"):
        mp.einsum(subscripts, Tensor(np.ones((2, 3))), np.ones(3))


def test_an_infinite_slope_at_the_edge_of_a_domain_is_called_so():
    with pytest.raises(errors.GradientError, match="infinite at ±1"):
        np.arccos(Tensor([0.5, -1.0])).sum().backward()


def test_scipys_erf_records():
    special = pytest.importorskip("scipy.special")
    assert mp.grad(lambda x: special.erf(x) + special.expit(x))(0.0) == pytest.approx(2 / math.pi**0.5 + 0.25)
