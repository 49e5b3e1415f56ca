"""grad and its kin on nested lists, tuples and dicts of arrays."""

from collections import OrderedDict, namedtuple

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, errors

W, B, X = np.array([[1.0, 2.0], [3.0, -1.0]]), np.array([0.5, -2.0]), np.array([2.0, 1.0])
Pair = namedtuple("Pair", "w b")


def test_a_gradient_is_nested_as_its_argument_is():
    params = {"layers": [(W, B), Pair(np.float32(W), 3.0)], "unused": OrderedDict(a=B), "absent": None}

    def f(params):
        (w, b), second = params["layers"]
        return (w @ X + b).sum() * second.b + second.w.sum()

    value, slopes = mp.value_and_grad(f)(params)
    assert value == 3 * 7.5 + 5
    (for_w, for_b), second = slopes["layers"]
    np.testing.assert_array_equal(for_w, [3 * X, 3 * X])
    np.testing.assert_array_equal(for_b, [3, 3])
    assert (type(slopes["layers"][0]), second.b, second.w.dtype) == (tuple, 7.5, np.float32)
    assert type(slopes["unused"]) is OrderedDict and not slopes["unused"]["a"].any()
    assert slopes["absent"] is None


def test_arrays_of_one_shape_stay_apart_and_lists_of_numbers_are_one_array():
    assert type(mp.grad(lambda p: p[0] @ p[1])([B, X])) is list
    assert mp.grad(lambda p: p.sum())([[1, 2], [3, 4]]).shape == (2, 2)
    first, rest = mp.grad(lambda p: p[0] * p[1].sum())([2, [3, 4]])
    assert (first, rest.tolist()) == (7, [2, 2])


def test_one_array_in_two_places_is_two_variables():
    t = Tensor(B)
    slopes = mp.grad(lambda p: (p[0] * 2 + p[1] ** 2).sum())([t, t])
    assert slopes[0].tolist() == [2, 2]
    slopes[1].sum().backward()
    assert t.grad.tolist() == [2, 2]


def test_jacobians_and_hessians_are_blocks_by_output_then_input():
    def f(p):
        return {"y": p["w"] @ X * p["s"], "total": p["w"].sum()}

    blocks = mp.jacobian(f)({"w": W, "s": 2.0})
    np.testing.assert_array_equal(blocks["y"]["w"], np.einsum("ij,k->ijk", np.eye(2), 2 * X))
    np.testing.assert_array_equal(blocks["y"]["s"], W @ X)
    assert blocks["total"]["s"] == 0 and blocks["total"]["w"].tolist() == [[1, 1], [1, 1]]
    second = mp.hessian(lambda p: p["s"] ** 2 * (p["b"] @ p["b"]))({"b": B, "s": 3.0})
    np.testing.assert_array_equal(second["b"]["b"], 18 * np.eye(2))
    np.testing.assert_array_equal([second["b"]["s"], second["s"]["b"]], [12 * B, 12 * B])
    assert second["s"]["s"] == 2 * B @ B


def test_a_hessian_times_a_vector():
    slope = mp.grad(lambda p: p["s"] ** 2 * (p["b"] @ p["b"]))
    value, rate = mp.jvp(slope, {"b": B, "s": 3.0}, {"s": 1.0, "b": X})
    np.testing.assert_array_equal(value["b"], 18 * B)
    np.testing.assert_array_equal(rate["b"], 18 * X + 12 * B)
    assert rate["s"] == 12 * B @ X + 2 * B @ B


def test_a_gradient_of_a_step_of_descent():
    def loss(p):
        return (p["b"] ** 2).sum()

    def after_a_step(p, lr):
        return loss({"b": p["b"] - lr * mp.grad(loss)(p)["b"]})

    slopes, by_rate = mp.grad(after_a_step, (0, 1))({"b": B}, 0.25)
    np.testing.assert_allclose(slopes["b"], B / 2)
    assert by_rate == -2 * B @ B


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: mp.grad(lambda p: (p.sum(), p))(B), "returned a tuple"),
        (lambda: mp.grad(lambda p: p["b"].sum())({"b": B, "name": "first"}), "the str 'first'"),
        (lambda: mp.jvp(lambda p: p["b"], {"b": B}, {"c": B}), "nested as x is"),
        (lambda: mp.jvp(lambda p: p[0], [B, W], [B, B]), "direction of shape"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises(errors.MicrogradError, match=words):
        mistake()


def test_inside_grad_a_number_times_an_array_is_a_tensor():
    assert mp.grad(lambda a: np.linalg.slogdet(a * W)[1])(4.0) == pytest.approx(0.5)
    assert mp.grad(lambda p: np.linalg.det(W * p["a"] + np.eye(2) / p["b"]))({"a": 0.0, "b": 1.0})["b"] == -2
    assert mp.grad(lambda p: np.array([p["a"], p["a"] ** 2]) @ X)({"a": 3.0}) == {"a": 8}
    assert (mp.Value(2.0) * W).dtype == object  # and outside it, as in micrograd
