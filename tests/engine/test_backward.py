"""What backward() promises, for both kinds of node."""

import math

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors


def slopes(f, *leaves):
    f(*leaves).backward()
    return [np.ravel(each.grad)[0] for each in leaves]


def test_leaves_add_up_and_inner_nodes_show_the_latest_pass(leaf):
    x = leaf(3.0)
    inner = 2 * x
    y = inner * x
    y.backward()
    assert (x.grad, inner.grad, y.grad) == (12, 3, 1)
    y.backward()
    assert (x.grad, inner.grad, y.grad) == (24, 3, 1)
    (inner * 10).backward()
    assert (x.grad, inner.grad) == (44, 10)


def test_a_leaf_can_be_the_result(leaf):
    x = leaf(3.0)
    x.backward()
    x.backward()
    assert x.grad == 2


@pytest.mark.parametrize(
    ("f", "x", "kind", "message"),
    [
        (mp.log, 0, ValueError, r"log\(0\)"),
        (mp.log, -1, ValueError, r"log\(-1\)"),
        (mp.sqrt, -1, ValueError, r"sqrt\(-1\).*mask the input"),
        (lambda x: x / 0, 3, ZeroDivisionError, "3 / 0"),
        (lambda x: 0 / x, 0, ZeroDivisionError, "0 / 0"),
        (lambda x: x**-1, 0, ZeroDivisionError, "power"),
        (lambda x: x ** (1 / 3), -8, ValueError, r"power.*-8"),
        (mp.exp, 1000, OverflowError, r"exp\(1000\)"),
        (lambda x: x * x, 1e200, OverflowError, r"multiply.*1e\+200"),
        (lambda x: x - x, math.inf, ValueError, "subtract"),
    ],
)
def test_an_operation_with_no_result_raises_at_once(leaf, f, x, kind, message):
    with pytest.raises(kind, match=message) as caught:
        f(leaf(x))
    assert isinstance(caught.value, errors.DomainError)


@pytest.mark.parametrize("x", [0, np.zeros(2), [1, 0]])
def test_plain_numbers_are_checked_too(x):
    with pytest.raises(errors.DomainError, match=r"log\(0\)"):
        mp.log(x)


@pytest.mark.parametrize(
    ("f", "x", "message"),
    [
        (lambda x: mp.where(x > 0, mp.sqrt(x), 0), 0, r"sqrt\(0\).*mp.sqrt\(mp.where\(x > 0, x, 1\)\)"),
        (lambda x: 0 * x**0.5, 0, "power"),
        (lambda x: (-2.0) ** x, 2, "negative number"),
        (lambda x: 1 / x, 1e-200, "divide.*too large"),
        (lambda x: x * 0 + x * 1e200 * 1e200, 0, "multiply.*too large"),
        (lambda x: (x + 1) * math.nan, 1, "multiply.*constant"),
        (lambda x: x.tanh() + 1, math.nan, "tanh.*the data of 'broken'"),
    ],
)
def test_a_broken_gradient_is_named_and_changes_no_leaf(leaf, f, x, message):
    broken, bystander = leaf(x, label="broken"), leaf(1.0)
    bystander.grad = 7
    with pytest.raises(errors.GradientError, match=message):
        (f(broken) + bystander).backward()
    assert (broken.grad, bystander.grad) == (0, 7)


def test_the_advised_mask_works():
    x = Tensor([-1.0, 0.0, 4.0])
    mp.where(x > 0, mp.sqrt(mp.where(x > 0, x, 1)), 0).sum().backward()
    assert x.grad.tolist() == [0, 0, 0.25]


@pytest.mark.parametrize(
    ("f", "point", "expected"),
    [
        (mp.relu, [0], [0]),
        (abs, [0], [0]),
        (mp.leaky_relu, [0], [0.01]),
        (lambda x: mp.leaky_relu(x, -0.5), [0], [0]),
        (lambda x: mp.leaky_relu(x, 3), [0], [1]),
        (mp.step, [0], [0]),
        (lambda x: mp.clip(x, 0, 1), [0], [0]),
        (lambda x: mp.clip(x, 0, 1), [1], [0]),
        (mp.maximum, [2, 2], [0.5, 0.5]),
        (mp.minimum, [2, 2], [0.5, 0.5]),
        (lambda x: x**0, [0], [0]),
        (lambda x: x**0, [1e-300], [0]),
        (lambda x: x**1, [0], [1]),
        (lambda x: x**2, [-3], [-6]),
        (lambda y: 0**y, [2], [0]),
        (lambda y: 0**y, [0.5], [0]),
        (lambda x, y: x**y, [0, 2], [0, 0]),
        (lambda x: 1e-200 / x, [1e-200], [-1e200]),
    ],
)
def test_kinks_and_corners(leaf, f, point, expected):
    assert slopes(f, *map(leaf, point)) == expected


@pytest.mark.parametrize(
    ("f", "at_ends", "slopes_at_ends"),
    [(mp.sigmoid, [0, 1], [0, 0]), (mp.tanh, [-1, 1], [0, 0]), (mp.softplus, [0, 1000], [0, 1])],
)
def test_extremes_are_exact_and_quiet(leaf, f, at_ends, slopes_at_ends):
    assert [f(leaf(x)).item() for x in (-1000, 1000)] == at_ends
    assert [slopes(f, leaf(x))[0] for x in (-1000, 1000)] == slopes_at_ends


@pytest.mark.parametrize("wrap", [Tensor, lambda xs: list(map(Value, xs))], ids=["Tensor", "Values"])
def test_softmax_at_extremes_and_with_masks(wrap):
    scores = wrap([1000.0, 1000.0, -1000.0, -math.inf])
    assert [p.item() for p in mp.softmax(scores)] == [0.5, 0.5, 0, 0]
    assert mp.log_softmax(scores)[2].item() == pytest.approx(-2000 - math.log(2))
    (mp.logsumexp(scores) + mp.softmax(scores)[0] + mp.log_softmax(scores)[1]).backward()
    grads = scores.grad.tolist() if isinstance(scores, Tensor) else [score.grad for score in scores]
    assert grads == [0.25, 0.75, 0, 0]
    with pytest.raises(errors.DomainError):
        mp.softmax(wrap([-math.inf, -math.inf]))


@pytest.mark.parametrize(
    ("f", "data", "expected"),
    [
        (np.max, [1, 3, 3], [0, 0.5, 0.5]),
        (np.min, [1, 1, 1, 1], [0.25] * 4),
        (np.std, [0.1] * 3, [0] * 3),
        (np.std, [0.7] * 7, [0] * 7),
        (np.prod, [2, 0, 3], [0, 6, 0]),
        (np.prod, [0, 5, 0], [0, 0, 0]),
        (lambda x: x[[0, 0, 2]].sum(), [1, 2, 3], [2, 0, 1]),
    ],
)
def test_reductions_at_their_kinks(f, data, expected):
    x = Tensor(data)
    f(x).backward()
    assert x.grad.tolist() == expected


def test_no_grad_records_nothing(leaf):
    x = leaf(2.0)
    with mp.no_grad():
        y = x * 3
    assert y.item() == 6
    with pytest.raises(errors.UnsupportedError, match="no_grad"):
        y.backward()
    assert slopes(lambda x: x * y + x * x.detach(), x) == [8]


def test_a_seed_is_needed_for_many_numbers():
    x = Tensor([1.0, 2.0])
    with pytest.raises(errors.ShapeError, match=r"\(2,\).*sum\(\)"):
        (x * x).backward()
    with pytest.raises(errors.ShapeError, match=r"\(3,\).*\(2,\)"):
        (x * x).backward([1, 1, 1])
    with pytest.raises(errors.GradientError, match="given to backward"):
        (x * x).backward([1, math.nan])
    (x * x).backward([1, 10])
    assert x.grad.tolist() == [2, 40]


def test_a_switched_off_sum_does_not_hide_an_infinite_input():
    w = Value(1.0)
    with pytest.raises(errors.GradientError):
        mp.dot([w], [Value(-math.inf)]).relu().backward()
