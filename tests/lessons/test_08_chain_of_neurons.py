import numpy as np
from pytest import approx

import micrograd_plus as mp
from tests.lessons.harness import LessonChecks, edits

CHAIN = """
def weight_gradients(weights, biases, x, target):
    a = [x]
    for w, b in zip(weights, biases):
        a.append(mp.tanh(w * a[-1] + b))
    grads, grad_a = [0] * len(weights), 2 * (a[-1] - target)
    for i in reversed(range(len(weights))):
        delta = grad_a * (1 - {} ** 2)
        grads[i], grad_a = delta * a[i], {}
    return grads
"""
WRONG = {
    "8.1": [
        f"grad_w2, grad_b1, grad_w1 = {row}"
        for row in ("0.2, -0.2, -0.6", "-0.2, 1.25, 3.75", "-0.2, 0.2, 0.2")
    ],
    "8.2": ["gradient = 4", "gradient = 24", "gradient = -72", "gradient = 648"],
    "8.3": [CHAIN.format("a[i]", "delta * weights[i]"), CHAIN.format("a[i + 1]", "delta")],
    "8.4": edits(
        "8.4",
        ("[Number(random.uniform(-1, 1)) for _ in range(count)]", "[Number(random.uniform(-1, 1))] * count"),
        ("random.uniform(-1, 1)", "random.random()"),
        ("self.bias = Number(0)", "self.bias = 0"),
        ("z = self.bias", "z = Number(0)"),
        ("z = self.bias", "z = Number(self.bias.data)"),
        ("weight * x", "weight * Number(x.data)"),
        ("self.activation(z)", "sigmoid(z)"),
        ("[*self.weights, self.bias]", "self.weights"),
    ),
}
RIGHT = {
    "8.4": edits("8.4", ("z = z + weight * x", "z += x * weight")),
    "8.1": ["grad_w2, grad_b1, grad_w1 = -0.25 * 0.8, 1.25 * 0.8 * 0.2, 1.25 * 0.8 * 0.2 * 3"],
    "8.2": ["gradient = ((2 * 1.001) ** 2 - 4) / 0.001"],
    "8.3": [CHAIN.format("a[i + 1]", "delta * weights[i]").replace("return grads", "return np.array(grads)")],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions_match_the_rounded_working(lesson):
    lesson.says(r"1.2 \cdot 0.09 = 0.108")
    lesson.says(r"$\delta^{(2)} = 0.32 \cdot 0.4 \cdot 0.6$, which is nearly 0.08")
    assert lesson.answers[:3] == approx([0.108, 0.108 * 3, 0.32 * 0.4 * 0.6 * 0.8], rel=0.015)
    assert lesson.z2.grad == approx(0.078, abs=5e-4)
    assert lesson.answers[3:] == ["`delta2`", "about a million times"]


def test_the_slip_is_named(lesson):
    assert "local derivative" in lesson.report.message
    assert mp.check_gradients(lesson.C, {lesson.z2: lesson.message * lesson.a[2] * (1 - lesson.a[2])}).ok


def test_the_forward_pass(lesson):
    lesson.says("Its output is 0.4, the gradient of that output is 0.32, and its input is 0.8")
    outputs = [node.data for node in (lesson.a1, lesson.a2, lesson.a3, lesson.C)]
    assert outputs == approx([0.8, 0.4, 0.9, 0.36], abs=0.003)
    assert lesson.end.data == approx(lesson.a3.data)


def test_the_three_terms_follow_their_rules(lesson):
    out = lesson.a3.data
    assert lesson.terms == approx([2 * (out - lesson.y), out * (1 - out), lesson.a2.data])


def test_the_three_moves_give_the_engines_gradients(lesson):
    for place, (_, w, b, z, _) in lesson.neurons.items():
        assert f"neuron {place}:   bias {b.grad:6.3f}   weight {w.grad:6.3f}" in lesson.printed
        assert b.grad == z.grad
    assert lesson.grad_a == approx(lesson.a0.grad)


def test_the_walkthrough(lesson):
    lesson.says("Eleven steps forward")
    assert sum(step.phase == "forward" for step in mp.explain(lesson.C).steps) == 11


def test_a_fork_adds_its_messages(lesson):
    lesson.says(r"$2 \cdot 3 - 1 \cdot 4 = 2$")
    story = mp.explain(lesson.out)
    deltas = [[story.why(neuron.b).total for neuron in layer.neurons] for layer in lesson.diamond.layers]
    assert deltas == [[2], [2, -1], [1]]


def test_sigmoids_make_the_gradient_vanish(lesson):
    assert abs(lesson.z1.grad) < abs(lesson.z2.grad) < abs(lesson.z3.grad)
    lesson.says("each one keeps less than a quarter of the gradient")
    sizes = np.array(lesson.sigmoids)
    assert (sizes[:-1] / sizes[1:] < 0.25).all()
    assert 5e5 < sizes[-1] / sizes[0] < 2e6


def test_larger_weights_saturate_the_sigmoids(lesson):
    lesson.says("Weights of 4 only make matters worse")
    larger = lesson.chains["sigmoid, weights 4"]
    assert larger[0] / larger[-1] < lesson.sigmoids[0] / lesson.sigmoids[-1] / 100
    assert larger[-1] < 0.02


def test_relus_pass_it_on_but_the_weights_still_multiply(lesson):
    lesson.says("Only one of the four chains delivers it whole")
    assert [name for name, sizes in lesson.chains.items() if sizes[0] > sizes[-1] / 100] == [
        "ReLU, weights 1"
    ]
    assert lesson.relus == [1] * 10
    assert lesson.chains["ReLU, weights 0.5"][0] == 0.5**9


def test_a_dead_neuron_blocks_the_chain(lesson):
    shifts = iter([0, 0, 0, 0, -5, 1, 0, 0, 0, 0])
    assert lesson.bias_gradients(lambda z: mp.relu(z + next(shifts)), 1) == [0] * 5 + [1] * 5
