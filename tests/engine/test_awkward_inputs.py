"""Honest inputs at the edges of what floats, shapes and types allow."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors, nn
from micrograd_plus.engine.support import origin
from micrograd_plus.rules import products


class OnOtherThreads(np.ndarray):
    """Multiplies as BLAS does on threads of its own, where NumPy sees no overflow."""

    def __array_ufunc__(self, ufunc, method, *arrays):
        with np.errstate(over="ignore"):
            return getattr(ufunc, method)(*map(np.asarray, arrays))

    def dot(self, other):
        return np.matmul(self, other)


@pytest.mark.parametrize("shapes", [[(30, 30), (30, 30)], [(9000,), (9000,)], [(99, 1), (1, 99)]])
def test_a_product_that_overflows_unseen_raises(shapes):
    a, b = (np.full(shape, 1e200) for shape in shapes)
    with pytest.raises(errors.TooLargeError, match="matmul"):
        products.matmul(a.view(OnOtherThreads), b)


def test_a_layer_that_overflows_unseen_raises():
    x = np.full((30, 30), 1e200)
    with pytest.raises(errors.TooLargeError, match="affine"):
        products.affine(x.view(OnOtherThreads), x, np.zeros(30))


@pytest.mark.parametrize("number", [np.inf, 1e200])
def test_a_large_product_lets_through_what_it_did_not_break(number):
    assert ((Tensor(np.full((30, 30), number)) @ np.ones((30, 30))).data >= number).all()


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x.mean(),
        lambda x: x.mean(0),
        lambda x: x.var(0),
        lambda x: x.std(),
        lambda x: x[:5000].sum(0),
        lambda x: x[:5000].cumsum(0)[-1],
        lambda x: mp.softmax(x, 0)[0] * 1000,
        lambda x: mp.logsumexp(x, 0),
        lambda x: nn.cross_entropy(x, np.zeros(len(x), int)),
    ],
)
def test_float16_does_not_saturate_in_a_long_reduction(f):
    numbers = np.random.default_rng(0).uniform(0, 2, (140_000, 2)).astype(np.float16)
    half, double = Tensor(numbers), Tensor(numbers.astype(float))
    found, expected = f(half), f(double)
    assert found.dtype == np.float16
    np.testing.assert_allclose(found.data, expected.data, rtol=0.02)
    (found + expected).sum().backward()
    np.testing.assert_allclose(half.grad, double.grad, rtol=0.02, atol=2e-7)


def test_a_float16_bias_hears_from_every_row():
    bias = Tensor(np.zeros(2, np.float16))
    (np.zeros((5000, 2), np.float16) + bias).sum().backward()
    assert bias.grad.tolist() == [5000, 5000]


@pytest.mark.parametrize("other", [[1.5, 2.5], (1, 2), np.arange(2)])
@pytest.mark.parametrize(
    "f",
    [
        mp.dot,
        np.outer,
        lambda a, b: mp.stack([a, b]),
        lambda a, b: mp.concatenate([b, a]),
        lambda a, b: mp.concatenate([a, b], None),
        lambda a, b: mp.stack([a[0], b[0], Value(1.0)]),
        lambda a, b: mp.dot(a, 2.5),
    ],
)
def test_float32_stays_float32_beside_lists_and_integers(f, other):
    assert f(Tensor(np.ones(2, np.float32)), other).dtype == np.float32


@pytest.mark.parametrize(
    "narrow",
    [
        lambda t: t + [1e39, 1],  # noqa: RUF005
        lambda t: t.backward([1e39, 1]),
        lambda t: setattr(t, "data", [1e39, 1]),
        lambda t: setattr(t, "data", 1e39),
        lambda t: setattr(t, "grad", [1e39, 1]),
    ],
)
def test_a_number_too_large_for_float32_does_not_become_infinite(narrow):
    with pytest.raises(errors.TooLargeError, match="float32"):
        narrow(Tensor(np.ones(2, np.float32)))


def test_a_product_of_factors_that_cancel_has_a_gradient():
    factors = np.tile(np.float32([2, 0.5]), 256)
    assert np.array_equal(mp.grad(np.prod)(factors), 1 / factors)


@pytest.mark.parametrize("one", [np.True_, Decimal(1), np.float32(1)])
def test_a_value_beside_any_kind_of_number_stays_a_value(one):
    x = Value(2.0)
    for result in x * one, mp.where(one, x, 0), mp.dot([x], [one]), mp.dot([x, x], range(2)):
        assert (type(result), result.data) == (Value, 2)
    assert (x > one) is True


def test_a_list_of_values_has_the_softmax_of_an_array_in_odd_cases_too():
    masked = [Value(-np.inf), Value(-np.inf)]
    assert mp.logsumexp(masked).data == -np.inf
    assert [total.data for total in mp.logsumexp([Value(3.0)], keepdims=True)] == [3]
    with pytest.raises(errors.DomainError, match="one finite score"):
        mp.softmax(masked)
    with pytest.raises(errors.ShapeError, match="axis=1"):
        mp.log_softmax([Value(1.0)], axis=1)


def test_clip_does_not_ignore_a_nan_bound():
    assert np.isnan(mp.clip(Value(1.0), np.nan, 2).data)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x.dot(x.T),
        lambda x: x.clip(1, 4),
        lambda x: x.clip(max=2),
        lambda x: x.cumsum(),
        lambda x: x.argmax(1, keepdims=True),
        lambda x: [2 in x, 2.5 in x],
    ],
)
def test_methods_follow_numpy(f):
    array = np.arange(6.0).reshape(2, 3)
    found = f(Tensor(array))
    np.testing.assert_array_equal(found.data if isinstance(found, Tensor) else found, f(array), strict=True)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda t: t.argmax(5), r"argmax.*\(2, 2\)"),
        (lambda t: np.argmin(t[:0]), "argmin.*empty"),
        (lambda t: np.expand_dims(t, 9), r"expand_dims.*\(2, 2\)"),
        (lambda t: t.cumsum((0, 1)), "one axis"),
        (lambda t: t.var(ddof="1"), "ddof"),
        (lambda t: t[[[0], [0, 1]]], "equal length"),
        (lambda t: mp.pad(t[:0], 1, "edge"), "pad.*empty axis"),
        (lambda t: mp.pad(t, 1, constant_values=[1, 2, 3]), "constant_values"),
        (lambda t: mp.stack(3), "one list"),
        (lambda t: mp.jvp(mp.exp, 1.0, np.nan), "direction holds a NaN"),
        (lambda t: mp.jvp(lambda x: 1e200 * x, 1.0, 1e200), "scale the direction"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises(mp.MicrogradError, match=words):
        mistake(Tensor(np.eye(2)))


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_a_nan_is_traced_to_the_leaf_that_an_update_broke(kind):
    w = kind(1.0, label="w")
    w.data = np.nan
    with pytest.raises(errors.GradientError, match="the data of 'w'"):
        ((w + 1) ** 2).backward()


def peak_bytes(f):
    tracemalloc.start()
    try:
        f()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "f",
    [
        lambda t: [t[at] for at in range(len(t)) if t.data[at] > 0],
        mp.grad(lambda t: sum(x * x for x in t)),
        mp.grad(lambda t: sum(x * x for x in t.to_values())),
    ],
)
def test_a_loop_over_elements_takes_linear_memory(f):
    small, large = (peak_bytes(lambda n=n: f(Tensor(np.ones(n)))) for n in (250, 1000))
    assert large < 6 * small


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_many_slices_of_one_array_have_second_derivatives(dtype):
    def in_a_loop(x):
        cubes = sum((x[at : at + 2] ** 3).sum() + x[[at, at], 0].sum() for at in range(19))
        return cubes + sum(first * second for first, second in x.to_values()) + x.sum()

    def at_once(x):
        return (x[:-1] ** 3 + x[1:] ** 3).sum() + 2 * x[:-1, 0].sum() + x[:, 0] @ x[:, 1] + x.sum()

    x = np.random.default_rng(0).uniform(1, 2, (20, 2)).astype(dtype)
    for derive in (
        lambda f: mp.grad(f)(Tensor(x)).data,
        lambda f: mp.hessian(f)(x),
        lambda f: mp.grad(lambda x: (mp.grad(f)(x) ** 2).sum())(x),
    ):
        np.testing.assert_allclose(derive(in_a_loop), derive(at_once), rtol=1e-5, strict=True)


def test_detaching_a_link_of_a_chain_looks_only_a_little_way_back(monkeypatch):
    looked_at, origin_of = [], origin.origin_of
    monkeypatch.setattr(origin, "origin_of", lambda *args: looked_at.append(1) or origin_of(*args))
    window = Tensor(np.ones(3))
    for _ in range(500):
        window = window[::-1]
    window.detach()
    assert 0 < len(looked_at) < 20


@pytest.mark.parametrize("order", "CF")
def test_the_smallest_edit_is_taken_in(order):
    t = Tensor(np.array([[np.nan, 0.0], [1.0, 0.0]], order=order))
    before = t * 1
    t.data[1, 1] = -0.0
    assert np.signbit((t * 1).data).tolist() == [[False, False], [False, True]]
    assert not np.signbit(before.data).any()


@pytest.mark.parametrize(("dtype", "scale"), [(np.float64, 1e-200), (np.float32, 1e-30)])
def test_std_of_numbers_whose_squares_underflow(dtype, scale):
    x = Tensor(np.array([[scale, 3 * scale], [5, 5], [7, 1]], dtype))
    spreads = x.std(1)
    spreads.sum().backward()
    np.testing.assert_allclose(spreads.data, [scale, 0, 3], rtol=1e-6)
    np.testing.assert_allclose(x.grad, [[-0.5, 0.5], [0, 0], [0.5, -0.5]], rtol=1e-6)
    assert spreads.dtype == dtype
