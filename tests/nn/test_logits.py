"""A cross-entropy reads its input as scores or as probabilities where that is certain, and otherwise asks."""

import contextlib

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors, nn
from micrograd_plus.engine.support import origin

Z = np.random.default_rng(0).normal(size=(4, 3))
LABELS = np.array([2, 0, 1, 2])
HOT = np.eye(3)[LABELS]
MODES = pytest.mark.parametrize("mode", [contextlib.nullcontext, mp.no_grad])

SOFTMAXES = [
    lambda z: z.exp() / z.exp().sum(1)[:, None],
    lambda z: z.exp() / z.exp().sum(1, keepdims=True),
    lambda z: z.exp() * z.exp().sum(1, keepdims=True) ** -1,
    lambda z: (z.exp().T / z.exp().sum(1)).T,
    lambda z: z.exp() / (z.exp() @ np.ones((3, 1))),
    lambda z: (z - mp.logsumexp(z, 1, True)).exp(),
    lambda z: mp.log_softmax(z).exp(),
    lambda z: (mp.softmax(z) + mp.softmax(z)) / 2,
    lambda z: mp.stack([mp.softmax(z), mp.softmax(z)]).mean(0),
    lambda z: Tensor(0.25) * mp.softmax(z) + 0.75 * mp.softmax(z),
    lambda z: mp.clip(mp.softmax(z), 1e-12, 1),
    lambda z: mp.softmax(z) + 1e-12,
    lambda z: [[x.exp() / sum(y.exp() for y in row) for x in row] for row in z.to_values()],
    lambda z: mp.softmax(z).data,
    lambda z: mp.softmax(z).data.tolist(),
    lambda z: Tensor(mp.softmax(z).data),
]
SIGMOIDS = [
    lambda z: 1 / (1 + (-z).exp()),
    lambda z: z.exp() / (z.exp() + 1),
    lambda z: 0.5 + 0.5 * (z / 2).tanh(),
    lambda z: (-(-z).softplus()).exp(),
    lambda z: 1 - (-z).sigmoid(),
    lambda z: 0.5 * z.sigmoid() + 0.5 * z.sigmoid(),
    lambda z: mp.clip(z.sigmoid(), 1e-7, 1 - 1e-7),
    lambda z: [[(1 + (-x).exp()) ** -1 for x in row] for row in z.to_values()],
    lambda z: z.sigmoid().data.tolist(),
]
SPELLINGS = [(nn.cross_entropy, each) for each in SOFTMAXES] + [
    (nn.binary_cross_entropy, f) for f in SIGMOIDS
]


@MODES
@pytest.mark.parametrize(("loss", "squash"), SPELLINGS)
def test_probabilities_made_any_other_way_are_asked_about(loss, squash, mode):
    with mode(), pytest.raises(errors.ArgumentError, match="from_logits=False"):
        loss(squash(Tensor(Z)), HOT)


@pytest.mark.parametrize(("loss", "squash"), SPELLINGS)
def test_declared_probabilities_give_the_loss_and_gradient_of_their_scores(loss, squash):
    z, reference = Tensor(Z), Tensor(Z)
    expected = loss(reference, HOT)
    expected.backward()
    found = loss(squash(z), HOT, from_logits=False)
    assert found.item() == pytest.approx(expected.item())
    if isinstance(found, (Value, Tensor)):
        found.backward()
        assert not z.grad.any() or z.grad == pytest.approx(reference.grad)  # `.data` cuts the graph


def test_one_predicted_row_is_asked_about():
    model = nn.Sequential([nn.Dense(2, "softmax", input_dim=3)], seed=0)
    row = model.predict(Z[0])
    with pytest.raises(errors.ArgumentError, match="from_logits"):
        nn.cross_entropy(row, 1)
    assert nn.cross_entropy(row, 1, from_logits=False) == pytest.approx(-np.log(row[1]))


@pytest.mark.parametrize(
    "swapped",
    [
        lambda z: nn.cross_entropy(HOT, mp.softmax(z)),
        lambda z: nn.cross_entropy(Tensor(HOT), mp.softmax(z)),
        lambda z: nn.cross_entropy(LABELS, z),
        lambda z: nn.binary_cross_entropy(HOT, z.sigmoid()),
        lambda z: nn.binary_cross_entropy([0], z.sigmoid()[0, :1]),
        lambda z: nn.binary_cross_entropy(HOT, z.sigmoid(), from_logits=False),
        lambda z: nn.hinge(2 * HOT - 1, z),
    ],
)
def test_swapped_arguments_are_refused(swapped):
    with pytest.raises(mp.MicrogradError):
        swapped(Tensor(Z))


def small_scores():
    """Weighted sums, as people write them, that all come to 0.3."""
    w, b, W = Value(0.1), Value(0.2), Tensor([[0.1]])
    neuron, layer = nn.Neuron(1, nonlin=False), nn.Dense(1, input_dim=1, dtype=float)
    neuron.w[0].data, layer.weight = 0.3, [[0.3]]
    hidden = Tensor([0.0]).sigmoid()
    return [
        w * 1 + b,
        sum((each * x for each, x in zip([w], [Value(1.0)])), b),
        mp.dot([w], [3.0]),
        neuron([1.0]),
        layer([1.0]),
        layer([[1.0]]).reshape(-1),
        np.ones((1, 1)) @ W.T + 0.2,
        (hidden * W[0]).sum() + 0.25,
    ]


@pytest.mark.parametrize("position", range(8))
def test_a_weighted_sum_between_0_and_1_is_a_score(position):
    score = small_scores()[position]
    loss = nn.binary_cross_entropy(score, np.ones(getattr(score, "shape", ())))
    assert loss.item() == pytest.approx(np.log1p(np.exp(-0.3)))


@MODES
def test_scores_that_start_at_0_or_add_up_to_about_1_are_taken(mode):
    layer = nn.Dense(2, input_dim=1)
    layer.weight = [[0.25], [0.75]]
    with mode():
        assert nn.cross_entropy(Tensor(np.zeros((4, 3))), LABELS).item() == pytest.approx(np.log(3))
        assert nn.cross_entropy(layer([1.0]), 0).item() == pytest.approx(np.log1p(np.exp(0.5)))
        assert nn.binary_cross_entropy(layer([0.0]), [0, 1]).item() == pytest.approx(np.log(2))
    by_hand = [Value(0.25) * 1 + 0.001, Value(0.75) * 1]
    assert nn.cross_entropy(by_hand, 0).item() == pytest.approx(np.log1p(np.exp(0.499)))


def test_declared_scores_are_taken_as_they_are():
    assert nn.cross_entropy([0.2, 0.8], 0, from_logits=True) == pytest.approx(np.log1p(np.exp(0.6)))
    assert nn.binary_cross_entropy(Value(0.0), 1, from_logits=True).item() == pytest.approx(np.log(2))


def test_a_probability_of_0_costs_nothing_unless_it_is_the_answer():
    assert nn.cross_entropy([0.0, 1.0], 1, from_logits=False) == 0
    assert nn.binary_cross_entropy([0.0, 1.0], [0, 1], from_logits=False) == 0
    with pytest.raises(errors.DomainError, match="probability of a right answer is 0"):
        nn.cross_entropy(Tensor([0.0, 1.0]), 0, from_logits=False)


@pytest.mark.parametrize("outputs", [[0.2, 0.3], [1.5, -0.5]])
def test_declared_probabilities_must_be_probabilities(outputs):
    with pytest.raises(errors.ArgumentError, match="from_logits=True"):
        nn.cross_entropy(outputs, 0, from_logits=False)


ROWS, YES = np.array([[0.0, 1], [1, 1]]), np.array([1, 0])
SMALL_SCORES = [
    lambda w: ROWS @ w + 0.1,
    lambda w: (ROWS * w).sum(1) / 2,
    lambda w: (ROWS @ w[:, None] - 0.1).ravel(),
    lambda w: mp.einsum("ij,j->i", ROWS, w),
    lambda w: mp.conv2d(ROWS.reshape(2, 1, 1, 2), w.reshape(1, 1, 1, 2)).ravel(),
    lambda w: (ROWS * w).max(1),
    lambda w: (ROWS @ w).sigmoid() * (ROWS @ w),
    lambda w: mp.softmax(ROWS * w) @ w.T / 2,
    lambda w: [sum(a * b for a, b in zip(w.to_values(), row)) for row in ROWS.tolist()],
]


@MODES
@pytest.mark.parametrize("scores", SMALL_SCORES)
def test_a_weighted_sum_by_hand_is_scores_even_when_it_is_small(scores, mode):
    with mode():
        z = scores(Tensor([0.2, 0.3]))
        assert nn.binary_cross_entropy(z, YES).item() == nn.binary_cross_entropy(z, YES, True).item()


@MODES
@pytest.mark.parametrize(
    "probabilities",
    [
        lambda z: z * z / (1 + z * z),
        lambda z: 0.5 + 0.5 * z / (1 + abs(z)),
        lambda z: z.sigmoid() * Tensor([1.0, 0.5], requires_grad=False),
        lambda z: (share := Tensor(0.3)) * z.sigmoid() + (1 - share) * (2 * z).sigmoid(),
        lambda z: z.sigmoid() + Tensor(0.01) * z,
        lambda z: Tensor(0.9) * z.sigmoid(),
    ],
)
def test_a_ratio_a_mixture_or_a_masked_probability_is_no_weighted_sum(probabilities, mode):
    with mode(), pytest.raises(errors.ArgumentError, match="from_logits"):
        nn.binary_cross_entropy(probabilities(ROWS @ Tensor([0.2, 0.3])), YES)


@MODES
@pytest.mark.parametrize("guard", [1e-8, 0.1, 1])
def test_a_softmax_with_a_guard_in_its_sum_is_asked_about(guard, mode):
    with mode(), pytest.raises(errors.ArgumentError, match="from_logits"):
        raised = Tensor(Z).exp()
        nn.cross_entropy(raised / (raised.sum(1, keepdims=True) + guard), LABELS)


@MODES
def test_scores_that_are_divided_by_their_length_are_scores(mode):
    with mode():
        z = Tensor(np.abs(Z))
        cosines = z / np.linalg.norm(z, axis=1, keepdims=True)
        assert nn.cross_entropy(cosines, LABELS).item() == nn.cross_entropy(cosines, LABELS, True).item()


@MODES
@pytest.mark.parametrize("bound", [lambda p: np.clip(p, 0.3, 1), lambda p: np.maximum(p, 0.3)])
def test_probabilities_are_no_scores_for_being_bounded(bound, mode):
    with mode(), pytest.raises(errors.ArgumentError, match="from_logits"):
        nn.cross_entropy(bound(mp.softmax(Tensor(Z))), LABELS)


def test_a_loss_at_each_step_of_a_long_sum_looks_at_each_node_once(monkeypatch):
    looks, made_by = [], origin.made_by
    monkeypatch.setattr(origin, "made_by", lambda node: looks.append(node) or made_by(node))
    total, step = Tensor([0.0, 0.0]), Tensor([1.0, 2.0])
    for _ in range(100):
        total = 0.9 * total + step
        nn.cross_entropy(total + 1, 0)
    assert 300 <= len(looks) <= 600
