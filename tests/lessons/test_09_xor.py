import random

import numpy as np
from pytest import approx

from micrograd_plus import Value, nn
from micrograd_plus.course.blocks import TrainingRun
from tests.lessons.harness import LessonChecks, edits

NETWORK = """
def run_layer(layer, inputs):
    return [{}(np.dot(weights, inputs) + bias) for weights, bias in layer]
def run_network(network, inputs):
    for layer in network:
        result = {}run_layer(layer, inputs)
    return result
"""
WRONG = {
    "9.1": ["answer, gradient = 1, 0", "answer, gradient = 0.5, -1", "answer, gradient = 0.5, 2"],
    "9.2": [
        NETWORK.format("float", "inputs = "),
        NETWORK.format("mp.relu", ""),
        NETWORK.format("mp.relu", "inputs = ").replace("return result", "return result[0]"),
        NETWORK.format("mp.relu", "inputs = ").replace("in network", "in network[:2]"),
        NETWORK.format("float", "inputs = ").replace("return result", "return np.maximum(result, 0)"),
    ],
    "9.3": edits(
        "9.3",
        ("[Neuron(count, tanh) for _ in range(width)]", "[Neuron(count, tanh)] * width"),
        ("Neuron(count, tanh)", "Neuron(count, lambda z: z)"),
        ("[*self.hidden, self.output]", "[self.output]"),
        ("[neuron(inputs) for", "[Number(neuron(inputs).data) for"),
        ("times=300", "times=5"),
        ("return [network(case).data for case in cases]", "return [0, 1, 1, 0]"),
    ),
}
WITH_ARRAYS = """
def run_network(network, x):
    for layer in network:
        W, b = zip(*layer)
        x = np.maximum(np.array(W) @ x + b, 0)
    return {}
"""
RIGHT = {
    "9.3": edits("9.3", ("rate=2, times=300", "3, 150")),
    "9.1": ["answer, gradient = by_hand([1, 0.5]), 1.0"],
    "9.2": [WITH_ARRAYS.format(result) for result in ("x", "tuple(x)", "[Value(each) for each in x]")],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [-2, 65, "fewer than half"]


def test_the_network_built_by_hand(lesson):
    lesson.says("it stays at 0 unless *both* are on")
    assert lesson.helped == [[0, 0], [1, 0], [1, 0], [2, 1]]
    assert "[0.0, 1.0, 1.0, 0.0]" in lesson.printed
    assert [unit.data for unit in lesson.hidden([1, 1])] == lesson.helped[-1]
    lesson.says("its gradient is $1 - 2$")
    inputs = [Value(1), Value(1)]
    lesson.by_hand(inputs).backward()
    assert [x.grad for x in inputs] == [-1, -1]


def test_how_a_network_starts(lesson):
    lesson.says("The biases start at 0, and the weights start as *random* numbers between $-1$ and 1")
    random.seed(0)
    units = [unit for layer in nn.MLP(2, [16, 1]).layers for unit in layer.neurons]
    weights = [w.data for unit in units for w in unit.w]
    assert {unit.b.data for unit in units} == {0}
    assert -1 <= min(weights) < -0.8 and 0.8 < max(weights) <= 1


def test_the_count_of_parameters(lesson):
    lesson.says("which makes 48")
    assert [len(layer.parameters()) for layer in lesson.model.layers] == [48, 17]


def test_equal_units_stay_equal(lesson):
    twins = nn.MLP(2, [3, 1], output="sigmoid")
    for p in twins.parameters():
        p.data = 0.5
    for _ in range(20):
        lesson.one_epoch(twins)
    (shared,) = {tuple(p.data for p in unit.parameters()) for unit in twins.layers[0].neurons}
    assert shared != (0.5, 0.5, 0.5)


def test_the_wide_network_learns_xor(lesson):
    outputs = lesson.model.predict(lesson.CASES)
    assert outputs.ravel() == approx(lesson.XOR, abs=0.25)
    assert lesson.replay.predict(lesson.CASES) == approx(outputs)


def test_fit_is_the_same_loop(lesson):
    assert lesson.wide[0][:20] == approx(lesson.costs[:20])


def test_what_lies_between_the_corners_depends_on_the_start(lesson):
    between = np.random.default_rng(0).uniform(size=(500, 2))
    random.seed(1)
    other = nn.MLP(2, [16, 1], output="sigmoid")
    for _ in range(100):
        lesson.one_epoch(other)
    assert other.classify(lesson.CASES).tolist() == lesson.XOR
    assert np.mean(other.classify(between) != lesson.model.classify(between)) > 0.02


def test_spare_units_make_training_easier(lesson):
    assert 3 <= lesson.solved[2] <= 20
    assert lesson.solved[16] >= 48


def test_stuck_runs_stay_stuck(lesson):
    ends = {seed: run[-1] for seed, run in enumerate(lesson.narrow) if run[-1] >= 0.05}
    near = [min(abs(end - height) for height in (1 / 8, 1 / 6, 1 / 4)) < 0.015 for end in ends.values()]
    assert np.mean(near) > 0.9

    by_height = sorted(ends, key=ends.get)
    for seed in by_height[0], by_height[len(ends) // 2], by_height[-1]:
        random.seed(seed)
        net = nn.MLP(2, [2, 1], output="sigmoid")
        assert min(lesson.one_epoch(net) for _ in range(400)) > 0.12

    lesson.says("says 0.5 to everything")
    assert net.predict(lesson.CASES).ravel() == approx([0.5] * 4, abs=0.02)


def test_stuck_runs_include_dead_units(lesson):

    def has_a_dead_unit(seed):
        random.seed(seed)
        net = nn.MLP(2, [2, 1], output="sigmoid")
        for _ in range(100):
            lesson.one_epoch(net)
        return not net.layers[0].predict(lesson.CASES).any(axis=0).all()

    assert any(has_a_dead_unit(seed) for seed, run in enumerate(lesson.narrow) if run[-1] >= 0.05)


def test_the_pages_tell_a_good_run_from_a_stuck_one(lesson):
    assert [block.history for block in lesson.blocks_of(TrainingRun)] == [lesson.history, lesson.stuck]
    assert lesson.history.loss == lesson.costs and not lesson.history.findings()
    assert lesson.stuck.loss == approx(lesson.narrow[lesson.unlucky])
    assert [finding.kind for finding in lesson.stuck.findings()] == ["dead relus"]
