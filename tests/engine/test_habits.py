import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn

X = np.array([[1.0, -2.0], [0.0, 3.0]])


@pytest.mark.parametrize(
    ("habit", "ours"),
    [
        (lambda t: t.view(-1), "reshape"),
        (lambda t: t.clone(), "copy"),
        (lambda t: t.masked_fill(X > 0, 0), "mp.where"),
        (lambda t: t.sum(dim=1, keepdim=True), "axis= for dim= and keepdims= for keepdim="),
        (lambda t: t.std(0, keepdim=True), "ddof=1"),
        (lambda t: t.max(dim=0), "argmax"),
        (lambda t: t.flatten(1), r"reshape\(len"),
        (lambda t: mp.softmax(t, dim=1), "axis="),
        (lambda t: nn.Dense(2).eval(), "predicting"),
        (lambda t: nn.Linear(2, 3), "Dense"),
    ],
)
def test_a_pytorch_habit_gets_our_spelling(habit, ours):
    with pytest.raises(mp.MicrogradError, match=ours):
        habit(Tensor(X))


def test_the_names_stay_free_for_users():
    class Trainer(nn.Module):
        def __init__(self):
            self.train = [1, 2]

        def eval(self):
            return 3

    t = Tensor(X)
    assert not hasattr(t, "view") and not hasattr(nn, "Linear") and not hasattr(nn.Dense(1), "train")
    t.dim = 2
    assert (t.dim, Trainer().train, Trainer().eval()) == (2, [1, 2], 3)
    with pytest.raises(TypeError, match="unexpected keyword"):
        t.sum(axes=1)


def test_the_plain_methods():
    t = Tensor(X)
    assert t.abs().tolist() == abs(X).tolist() and Value(-2).abs().data == 2
    np.testing.assert_array_equal(t.softmax(0).data, mp.softmax(X, 0))
    np.testing.assert_array_equal(t.log_softmax().data, mp.log_softmax(X))
    twin = t.copy()
    twin.sum().backward()
    twin.data[0] = 9
    assert t.tolist() == X.tolist() and t.grad.tolist() == [[1, 1], [1, 1]]


def test_numpys_functions_reach_each_value_of_an_array():
    values = np.array([Value(0.5), Value(2.0)])
    (np.log1p(values) + np.arctan2(values, 1.0)).sum().backward()
    assert [each.grad for each in values] == pytest.approx([1 / 1.5 + 1 / 1.25, 1 / 3 + 1 / 5])
