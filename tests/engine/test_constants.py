"""requires_grad, and what may leave the graph because it has no gradient to lose."""

import math
import subprocess
import sys

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors, optim


def test_no_rule_runs_for_a_constant(leaf):
    w, c = leaf(2.0), leaf(0.0, requires_grad=False)
    y = w * (c.sqrt() + 3)  # whose slope at 0 would be infinite
    y.backward()
    assert (w.grad, c.grad, y.requires_grad, c.sqrt().requires_grad) == (3, 0, True, False)
    assert mp.explain(y).recording.gradient(w) == 3


@pytest.mark.parametrize("make", [lambda ps: optim.SGD(ps, 1, 0.9, 0.1), optim.Adam, optim.AdamW])
def test_no_optimiser_moves_a_constant(leaf, make):
    w, c = leaf(2.0), leaf(3.0)
    optimizer = make([w, c])
    for step in range(3):
        c.requires_grad, before = step != 1, (w.item(), c.item())
        optimizer.zero_grad()
        (w * c).backward()
        optimizer.step()
        assert w.item() != before[0] and (c.item() == before[1]) == (step == 1)


def test_mistakes_with_requires_grad(leaf):
    with pytest.raises(errors.UnsupportedError, match="only on a leaf"):
        (leaf(1.0) * 2).requires_grad = False
    with pytest.raises(errors.UnsupportedError, match="requires_grad=False"):
        (leaf(1.0, requires_grad=False) * 2).backward()
    with pytest.raises(errors.DataTypeError, match="True or False"):
        leaf(1.0, requires_grad="no")


@pytest.mark.parametrize(
    "derive",
    [
        lambda f: mp.grad(f)(3.0),
        lambda f: mp.value_and_grad(f)(3.0)[1],
        lambda f: mp.jacobian(f)(3.0),
        lambda f: mp.jacobian(f)(np.array([3.0])).sum(),
        lambda f: 3 * mp.hessian(f)(3.0),
        lambda f: mp.jvp(f, 3.0, 1.0)[1],
    ],
)
def test_a_derivative_that_depends_on_an_outside_node_stays_in_the_graph(derive):
    w = Value(2.0)
    ((derive(lambda x: w * x * x) - 1) ** 2 + w).backward()
    assert w.grad == 133
    with mp.no_grad():
        assert derive(lambda x: w * x * x) == 12 and not hasattr(derive(lambda x: w * x * x), "backward")
    w.requires_grad = False
    assert not hasattr(derive(lambda x: w * x * x), "backward")


def test_a_leaf_made_inside_the_function_is_not_outside():
    assert type(mp.grad(lambda x: Value(2.0) * x)(3.0)) is float


def test_whole_numbers_and_truths_have_no_gradient_to_drop():
    v, t = Value(2.26), Tensor([1.0, 2.0, 2.0])
    assert (round(v, 1), round(v), int(v), math.floor(v), math.ceil(v), np.round(v)) == (2.3, 2, 2, 2, 3, 2)
    assert np.allclose(t, t + 1e-12) and np.isclose(v, 2.26) and not np.array_equal(t, -t)
    assert np.histogram(t, 2)[0].tolist() == [1, 2] and np.argsort(-t)[-1] == 0
    with pytest.raises(errors.UnsupportedError):
        np.histogram([1.0, 2.0, 3.0], weights=t)


def test_a_node_with_no_gradient_to_lose_is_plain_data():
    v, t = Value(2.0) * 1, Tensor([1.0, 3.0]) * 1
    for number, array in (
        (v.detach(), t.detach()),
        (Value(2, requires_grad=False), Tensor([1, 3], requires_grad=False)),
    ):
        assert (float(number), np.asarray(array).tolist(), np.median(array)) == (2, [1, 3], 2)
    with mp.no_grad():
        assert (math.exp(v), np.array([t, t]).shape, np.cumprod(t)[-1]) == (math.exp(2), (2, 2), 3)
    assert [float(x * 2) for x in t.detach()] == [2, 6]
    np.asarray(t.detach())[0] = 9
    assert t.data.tolist() == [1, 3]


def test_tensors_can_be_looked_up_in_a_list():
    a, b, c = Tensor([1.0, 2.0]), Tensor([1.0, 3.0]), Tensor([1.0, 2.0, 3.0])
    assert b in [c, Value(5.0), a, b] and c not in [a, b] and [a, c, b].index(b) == 2
    assert (a == b).tolist() == [True, False] and (a == b).mean() == 0.5
    with pytest.raises(errors.UnsupportedError, match="b is t"):
        assert a in [Tensor([1.0, 2.0])]
    with pytest.raises(errors.ShapeError):
        (a == c).all()


def test_an_unknown_array_type_gets_its_turn(leaf):
    class Theirs:
        def __array_ufunc__(self, *arguments, **options):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

        def __radd__(self, other):
            return "operator"

    x = leaf(1.0)
    assert (np.add(x, Theirs()), np.stack([x, Theirs()]), x + Theirs()) == ("ufunc", "function", "operator")


@pytest.mark.parametrize(
    ("f", "at"),
    [
        (lambda x: np.maximum(x, 0), -2.0),
        (lambda x: np.maximum(x, 0), 0.0),
        (lambda x: np.minimum(0, x), 0.0),
        (lambda x: np.clip(x, 0, 1), 1.0),
        (lambda x: np.clip(x, 0, 1), 2.0),
        (lambda x: np.where(x > 0, x, 0), -1.0),
        (lambda x: np.maximum(x, np.array([0.0, -1.0])).sum(), 0.0),
        (np.abs, 0.0),
        (np.sign, 2.0),
        (lambda x: np.heaviside(x, 0.5), 0.0),
        (lambda x: np.square(x) + np.float32(2) * x, 3.0),
    ],
)
def test_numpy_treats_a_value_as_it_does_a_tensor(f, at):
    v, t = Value(at), Tensor(at)
    on_value, on_tensor = f(v), f(t)
    on_value.backward()
    on_tensor.backward()
    assert type(on_value) is Value and (on_value.data, v.grad) == (on_tensor.item(), t.grad)


def test_numpy_arrays_of_values_still_work():
    v = Value(2.0)
    row = np.array([1.0, 2.0]) * v
    row += v
    (np.dot(row, np.stack([v, v])) + np.sum([v, v])).backward()
    assert v.grad == 22 and (np.array([1.0, 3.0]) < v).tolist() == [True, False]


def test_pytorchs_meaning_of_an_argument_is_not_silently_lost():
    t = Tensor(np.ones((2, 3)))
    with pytest.raises(errors.DataTypeError, match="keepdims"):
        t.sum(0, np.float32)
    with pytest.raises(TypeError):
        t.std(0, True)
    for axes in (-2, -1), (0, 1):
        with pytest.raises(errors.ShapeError, match="swapaxes"):
            t.transpose(*axes)
    assert t.transpose(1, 0).shape == t.transpose(-1, -2).shape == (3, 2) and t.transpose((0, 1)).shape == (
        2,
        3,
    )


@pytest.mark.parametrize(
    ("f", "cure"),
    [
        (lambda x: 1 / (1 + (-x).exp()), r"mp\.sigmoid"),
        (lambda x: mp.where(x > 0, (-x).exp(), x), r"mp\.where"),
        (lambda x: mp.where(x > 0, 1 / (x + 1000), x), r"mp\.where"),
    ],
)
def test_an_overflow_shows_its_cure(leaf, f, cure):
    with pytest.raises(errors.DomainError, match=cure):
        f(leaf(-1000.0))


HELD = """
import micrograd_plus as mp, numpy as np
(mp.Tensor([1.0]) * mp.Value(2.0)).backward()
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4096 >> 20
before = resident()
arrays = [np.ones(1 << 20) for _ in range(20)]
del arrays[:-1]
print(resident() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_small_graphs_leave_the_allocator_alone():
    assert int(subprocess.run([sys.executable, "-c", HELD], capture_output=True, check=True).stdout) < 40
