import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import nn
from tests.lessons.harness import LessonChecks

WRONG = {
    "11.1": ["gradient = [0.8, -0.7, -0.1]", "gradient = [-0.8, 0, 0]", "gradient = -0.8"],
    "11.2": ["activation = softmax", "activation = 'linear'", "activation = 5"],
    "11.3": [
        "def cross_entropy(z, k): return -(z.exp() / z.exp().sum())[k].log()",
        "def cross_entropy(z, k): return mp.log_softmax(z)[k]",
        "def cross_entropy(z, k): return -mp.log_softmax(z)",
        "def cross_entropy(z, k): return (z - z[0]).exp().sum().log() - (z - z[0])[k]",
        "def cross_entropy(z, k):\n s = z - z.max()\n return s.exp().sum().log() - s.data[k]",
        "def cross_entropy(z, k): return Tensor(-mp.log_softmax(z.data)[k])",
        "def cross_entropy(z, k): return -mp.log_softmax(z.data)[k]",
    ],
}
RIGHT = {
    "11.1": ["gradient = np.array([0.2, 0.7, 0.1]) - [1, 0, 0]", "gradient = -0.8, 0.7, 0.1"],
    "11.2": ["activation = sigmoid", "activation = mp.sigmoid", "activation = 'Sigmoid'"],
    "11.3": [
        "def cross_entropy(z, k): return -mp.softmax(z - z.max())[k].log()",
        "def cross_entropy(z, k):\n s = z - z.data.max()\n return s.exp().sum().log() - s[k]",
        "def cross_entropy(z, k):\n e = np.exp(z - np.max(z))\n return -np.log(e[k] / np.sum(e))",
    ],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [7, "the weight on 0.9", 4, "both"]


def test_the_loss_of_ten_outputs(lesson):
    assert lesson.squares.sum().item() == pytest.approx(0.3854)
    assert "loss 0.3854" in lesson.printed


def test_the_two_loses_to_the_three(lesson):
    lesson.says("it calls the 2 a 3")
    assert list(np.argsort(lesson.outputs.data)[-2:]) == [2, 3]


def test_the_wishes_for_the_outputs(lesson):
    lesson.says("Output 2 should rise and output 3 should fall")
    wishes = -lesson.outputs.grad
    assert np.allclose(wishes, 2 * (np.eye(4)[2] - lesson.outputs.data))
    assert min(wishes[2], -wishes[3]) > 2 * np.abs(wishes[:2]).max()


def test_weights_are_wished_in_proportion_to_their_inputs(lesson):
    assert np.allclose(lesson.bias_wishes, -lesson.z.grad)
    assert np.allclose(lesson.weight_wishes, np.outer(-lesson.z.grad, lesson.a.data))
    assert lesson.weight_wishes.max() == lesson.weight_wishes[2, lesson.a.argmax()]
    lesson.says("nine times as strong")
    assert lesson.weight_wishes[2, 0] / lesson.weight_wishes[2, 1] == pytest.approx(9)


def test_the_pulls_on_a_hidden_neuron_add(lesson):
    lesson.says("holds output 2 down and props output 3 up, so both want it quieter")
    assert lesson.W.data[2, 0] < 0 < lesson.W.data[3, 0]
    assert (lesson.pulls[2:] < 0).all()
    assert lesson.pulls.sum() == pytest.approx(-lesson.a.grad[0])
    assert np.abs(lesson.a.grad).argmax() == 0


def test_every_example_must_vote(lesson):
    assert "[2 2 2 2]" in lesson.printed
    assert "[0 1 2 3]" in lesson.printed
    assert np.allclose(lesson.votes[:, :4].mean(axis=1), lesson.votes[:, 4])
    lesson.says("one example pulls up and three pull down")
    assert np.array_equal(np.sign(lesson.votes[:, :4]), 2 * np.eye(4) - 1)
    lesson.says("even the bias of output 2 goes down at first")
    assert lesson.votes[2, 4] < 0


def test_squared_error_whispers_when_it_is_most_wrong(lesson):
    lesson.says("If its sum is $-6$, it says 0.002")
    assert round(mp.sigmoid(-6), 3) == 0.002
    assert "-6 0.005 0.998" in " ".join(lesson.printed.split())
    lesson.says("200 times as strong")
    assert lesson.second.grad / lesson.first.grad == pytest.approx(200, rel=0.02)
    lesson.says("multiplies the gradient by about 400, and the flat sigmoid divides it by about 400")
    assert mp.grad(mp.log)(lesson.chance.data) == pytest.approx(400, rel=0.02)
    assert 1 / mp.grad(mp.sigmoid)(-6.0) == pytest.approx(400, rel=0.02)
    squared, entropy = lesson.loudness["squared error"], lesson.loudness["cross-entropy"]
    assert squared[0] < squared.max() / 100
    assert (np.diff(entropy) < 0).all()


def test_the_gradient_of_softmax_and_cross_entropy(lesson):
    assert np.allclose(lesson.logits.grad, lesson.p.data - np.eye(4)[2])
    assert nn.cross_entropy(lesson.logits, 2).item() == pytest.approx(lesson.surprise.item())
    lesson.says("some 750 behind the leader, its probability rounds to 0")
    assert np.exp(-750) == 0 < np.exp(-740)
    assert nn.cross_entropy(mp.softmax(lesson.logits), 2).item() == pytest.approx(lesson.surprise.item())


@pytest.mark.parametrize(
    ("loss", "activation", "target"),
    [
        (nn.squared_error, "linear", [2.5, -1, 0]),
        (nn.cross_entropy, "softmax", [0, 1, 0]),
        (nn.binary_cross_entropy, "sigmoid", [1, 1, 0]),
    ],
)
def test_each_pair_gives_output_minus_target(loss, activation, target):
    sums = np.array([-4.0, 0.5, 2.0])
    ratios = mp.grad(lambda z: loss(z, np.array(target)))(sums) / (nn.ACTIVATIONS[activation](sums) - target)
    assert ratios[0] > 0
    assert np.allclose(ratios, ratios[0])


def test_the_sliders_do_what_the_tasks_say(lesson):
    def outputs(weights, a):
        return mp.sigmoid(weights @ a)

    def loss(weights):
        return ((outputs(weights, lesson.a.data) - np.array([1, 0])) ** 2).sum()

    start = lesson.W.data[2:]
    assert lesson.pair_loss.data == pytest.approx(loss(start))
    lesson.says("Output 2 rises and output 3 falls, both at once")
    assert np.sign(outputs(start, [0.5, 0.1, 0.5]) - outputs(start, lesson.two)).tolist() == [1, -1]
    assert loss(start + np.eye(6)[0].reshape(2, 3)) < loss(start + np.eye(6)[1].reshape(2, 3)) < loss(start)
    lesson.says("the other stays between $-1$ and 0")
    assert all(-1 < mp.grad(lambda z: -mp.log(mp.sigmoid(z)))(z) < 0 for z in np.linspace(-6, 4, 11))
