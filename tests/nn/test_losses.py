import contextlib

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn

Z = np.random.default_rng(0).normal(size=(4, 3))
LABELS = np.array([2, 0, 1, 2])
HOT = np.eye(3)[LABELS]
P = 1 / (1 + np.exp(-Z))
SURPRISE = -np.log(np.exp(Z)[range(4), LABELS] / np.exp(Z).sum(1)).mean()
CASES = [
    (nn.mse, HOT, ((Z - HOT) ** 2).mean()),
    (nn.squared_error, HOT, ((Z - HOT) ** 2).sum() / 4),
    (nn.hinge, 2 * HOT - 1, np.maximum(0, 1 - (2 * HOT - 1) * Z).mean()),
    (nn.hinge, HOT, np.maximum(0, 1 - (2 * HOT - 1) * Z).mean()),
    (nn.binary_cross_entropy, HOT, -np.log(np.where(HOT, P, 1 - P)).mean()),
    (nn.cross_entropy, HOT, SURPRISE),
    (nn.cross_entropy, LABELS, SURPRISE),
    (nn.cross_entropy, LABELS[:, None].tolist(), SURPRISE),
]


def values(array):
    return [[Value(number) for number in row] for row in array]


@pytest.mark.parametrize(("loss", "targets", "expected"), CASES)
def test_arrays_tensors_and_values_agree_with_the_textbook(loss, targets, expected):
    tensor, scalars = Tensor(Z), values(Z)
    assert loss(Z, targets) == pytest.approx(expected)
    assert loss(tensor, Tensor(targets)).item() == pytest.approx(expected)
    for outputs, kind in (tensor, Tensor), (scalars, Value):
        result = loss(outputs, targets)
        assert type(result) is kind and result.item() == pytest.approx(expected)
        result.backward()
    np.testing.assert_allclose([[v.grad for v in row] for row in scalars], tensor.grad, atol=1e-14)
    assert mp.gradcheck(lambda z: loss(z, targets), Z).ok
    assert mp.gradcheck(lambda z: (mp.grad(lambda u: loss(u, targets))(z) ** 2).sum(), Z).ok
    assert loss(Tensor(Z.astype(np.float32)), targets).dtype == np.float32


def test_a_flat_list_is_one_example_and_a_column_is_many():
    outputs = [0.1, 0.05, 0.86, 0.02, 0.15, 0.06, 0.1, 0.52, 0.08, 0.2]
    assert nn.squared_error(outputs, nn.one_hot(2, 10)) == pytest.approx(0.3854)
    assert nn.mse(Tensor([[1.0], [2.0]]), [1, 4]).item() == nn.squared_error([1, 2], [[1], [4]]) == 2
    assert nn.mse(Value(3.0), 1).item() == 4
    assert nn.mse(Tensor(np.ones(2, np.float32)), [Value(1.0), Value(3.0)]).dtype == np.float32


def test_extremes_are_exact():
    z = Tensor([[1000.0, -1000.0, -np.inf]])
    loss = nn.cross_entropy(z, [1])
    loss.backward()
    assert loss.item() == 2000 and z.grad.tolist() == [[1, -1, 0]]
    assert nn.binary_cross_entropy([1000, -1000], [0, 0]) == 500
    assert nn.cross_entropy([Value(1000.0), Value(-1000.0)], 1).item() == 2000


@pytest.mark.parametrize("mode", [contextlib.nullcontext, mp.no_grad])
def test_nothing_is_squashed_twice(mode):
    z = 500 * Z
    with mode():
        for squashed in mp.softmax(Tensor(z)), [mp.softmax(row) for row in values(z)]:
            assert nn.cross_entropy(squashed, LABELS).item() == pytest.approx(nn.cross_entropy(z, LABELS))
        expected = nn.binary_cross_entropy(z[:, 0], HOT[:, 0])
        column = [row[0].sigmoid() for row in values(z)]
        for squashed in Tensor(z).sigmoid()[:, :1].squeeze(), column, mp.stack(column):
            assert nn.binary_cross_entropy(squashed, HOT[:, 0]).item() == pytest.approx(expected)


def test_a_detached_output_is_not_squashed_twice():
    for squashed in mp.softmax(Tensor(Z)), mp.softmax(Tensor(Z))[:, None].squeeze():
        assert nn.cross_entropy(squashed.detach(), LABELS).item() == pytest.approx(
            nn.cross_entropy(Z, LABELS)
        )


@pytest.mark.parametrize("mode", [contextlib.nullcontext, mp.no_grad])
def test_whole_softmaxes_may_be_moved_about_but_not_cut_or_crossed(mode):
    with mode():
        shares = mp.softmax(Tensor(Z))
        for moved in mp.softmax(Tensor(Z.T), axis=0).T, mp.concatenate([shares[:1], shares[1:]]):
            assert nn.cross_entropy(moved, LABELS).item() == pytest.approx(SURPRISE)
        for broken in mp.softmax(Tensor(Z), 0), shares[:, :2], [mp.softmax(row)[:2] for row in values(Z)]:
            with pytest.raises(mp.MicrogradError, match="adds up to"):
                nn.cross_entropy(broken, LABELS % 2)


def test_penalties():
    parameters = [Value(-3.0), Tensor([1.0, -2.0])]
    assert (nn.l1(parameters).item(), nn.l2(parameters).item()) == (6, 14)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: nn.mse(Tensor(Z), Z[0]), r"\(4, 3\) .* \(3,\)"),
        (lambda: nn.mse(Tensor(Z), LABELS), "one_hot"),
        (lambda: nn.mse(Tensor([1.0]), [np.nan]), "NaN"),
        (lambda: nn.mse([], []), "at least one"),
        (lambda: nn.cross_entropy(Tensor(Z), LABELS + 1), "0 to 2, but got 3"),
        (lambda: nn.cross_entropy(Tensor(Z), LABELS - 1), "but got -1"),
        (lambda: nn.cross_entropy(values(Z), LABELS / 2), "but got 0.5"),
        (lambda: nn.cross_entropy(Tensor(Z), np.ones((4, 3))), "sum to 1"),
        (lambda: nn.cross_entropy(Tensor(Z[:, :1]), LABELS), "binary_cross_entropy"),
        (lambda: nn.cross_entropy(Tensor(Z).sigmoid(), LABELS), "already been through a sigmoid"),
        (lambda: nn.binary_cross_entropy(Value(2.0), -1), "use hinge"),
        (lambda: nn.hinge(Value(1.0), 2), "but got 2"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises(mp.MicrogradError, match=words):
        mistake()


@pytest.mark.parametrize("make", [lambda: nn.Dense(1, "sigmoid"), lambda: nn.Neuron(3, "sigmoid")])
def test_dropout_after_the_last_sigmoid_is_refused_inside_a_users_forward(make):
    class Garbling(nn.Module):
        def __init__(self):
            self.layer, self.dropout = make(), nn.Dropout(0.2)

        def forward(self, x):
            return self.dropout(self.layer(x))

    with pytest.raises(mp.MicrogradError, match="Dropout after the last sigmoid"):
        Garbling().fit(Z, HOT[:, 0], "mse")
    with pytest.raises(mp.MicrogradError, match="already been through a sigmoid"):
        nn.binary_cross_entropy(Garbling()(Z[0]), 1)


def test_one_hot_of_a_list_compiles():
    z = Tensor(Z)
    step = mp.compile(lambda labels: nn.cross_entropy(z, nn.one_hot(labels, 3)), [z])
    step([0, 0, 0, 0])
    assert step(LABELS.tolist()) == pytest.approx(SURPRISE)
