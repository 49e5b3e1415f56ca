import copy
import os
from pathlib import Path

import numpy as np
import pytest

from micrograd_plus import nn, optim
from micrograd_plus.course.blocks import Task
from tests.lessons.harness import LessonChecks, Run

DISGUISE = """
def disguise(model, image, digit):
    for _ in range(100):
        pixels = mp.Tensor(image)
        nn.cross_entropy(model(pixels), {}).backward()
        image = {}
    return image
"""
WRONG = {
    "15.1": ["count = 50816", "count = 858"],
    "15.2": [
        "def careful_answer(p, bar): return p.argmax()",
        "def careful_answer(p, bar): return p if p.max() >= bar else None",
        "def careful_answer(p, bar): return p.max() >= bar and p.argmax()",
        "def careful_answer(p, bar): return p.max() if p.max() >= bar else None",
        "def careful_answer(p, bar): return p.argmax() if p.max() > bar else None",
    ],
    "15.3": [
        DISGUISE.format("digit", "image + 0.02 * pixels.grad"),
        DISGUISE.format("3", "image - 0.02 * pixels.grad"),
        DISGUISE.format("digit", "image - 20 * pixels.grad"),
        DISGUISE.format("8", "image - 0.02 * pixels.grad"),
        "def disguise(model, image, digit): return X[y == digit][0]",
    ],
}
RIGHT = {
    "15.1": ["count = 785 * 64 + 65 * 10"],
    "15.2": ["def careful_answer(p, bar): return None if max(p) < bar else list(p).index(max(p))"],
    "15.3": [
        DISGUISE.format("digit", "pixels.data - 0.02 * pixels.grad"),
        DISGUISE.format("digit", "np.clip(image - 0.02 * pixels.grad, 0, 1)"),
    ],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


@pytest.fixture(scope="module")
def on_mnist():
    if "MNIST_DIR" not in os.environ:
        pytest.skip("MNIST_DIR is not set")
    return Run(15, Path(os.environ["MNIST_DIR"]))


@pytest.fixture(params=["lesson", "on_mnist"])
def either(request):
    """The prose is the same for both kinds of digit, so it must be true of both."""
    return request.getfixturevalue(request.param)


def test_drawn_digits_are_called_so(lesson):
    lesson.says("These digits are not handwriting")
    lesson.says("test accuracy (drawn digits)")
    lesson.says("take this lesson in a notebook or a terminal")  # the book offers no download


def test_mnist_reaches_96_and_98_percent(lesson, on_mnist):
    lesson.says("the same three score about 95%, 96.5% and 98%")
    on_mnist.says("70,000 handwritten digits")
    assert [len(on_mnist.y), len(on_mnist.validation[1]), len(on_mnist.test[1])] == [50_000, 10_000, 10_000]
    lesson.says("with ten times as many examples")
    assert len(on_mnist.y) == 10 * len(lesson.y)
    assert not any("drawn" in passage for passage in on_mnist.passages)
    assert list(on_mnist.marks.values()) == pytest.approx([0.95, 0.965, 0.98], abs=0.01)
    assert on_mnist.marks["modern"] >= 0.96
    assert on_mnist.marks["wide"] >= 0.98
    for task in on_mnist.blocks_of(Task):
        assert task.exercise.attempt(task.exercise.solution, task.namespace).passed


def test_predictions(either):
    either.says("right about one time in ten")
    assert either.answers == [pytest.approx(10, abs=3), "they have shrunk almost to 0", "over 75%"]


def test_the_classic_size(lesson):
    lesson.says("13,002 parameters")
    assert lesson.classic.summary().parameters == lesson.modern.summary().parameters == 13_002


def test_the_gradient_is_the_image(either):
    factors = either.first_gradient[:, either.image.argmax()] / either.image.max()
    assert factors.all()
    assert np.allclose(either.first_gradient, np.outer(factors, either.image), rtol=1e-4, atol=1e-12)


def test_each_change_is_an_improvement(either):
    either.says("Two improvements")
    classic, modern, wide = either.marks.values()
    assert 0.85 < classic < modern - 0.004
    assert modern < wide - 0.01


def test_dead_neurons_are_the_flat_squares(either):
    spread = either.modern[0].weight.data.std(axis=1)
    is_flat = spread < np.median(spread) / 3
    assert np.array_equal(is_flat, either.dead)
    assert any("A flat square is a dead neuron" in passage for passage in either.passages) == is_flat.any()


def test_the_pictured_mistakes_are_mistakes(either):
    assert (either.answers_given[either.worst] != either.labels[either.worst]).all()
    assert either.mix_ups.max() > 3 * either.mix_ups.sum() / 90


def test_it_is_confident_on_noise(either):
    assert either.typical > 0.8
    assert either.typical_of_wide > 0.5


def test_a_bar_helps_on_digits_but_not_on_noise(either):
    sure, right = either.probabilities.max(axis=1) >= 0.9, either.answers_given == either.labels
    assert right[sure].mean() > right[~sure].mean() + 0.15
    assert np.mean(either.confidence >= 0.9) > 0.1


def test_a_disguised_image_still_looks_like_the_old_digit(either):
    exercise, scope = either.blocks_of(Task)[2].exercise, dict(either.transcript.namespace)
    exec(exercise.solution, scope)
    forged = scope["disguise"](copy.deepcopy(either.wide), either.image, 8)
    assert np.allclose(forged, either.forgery, atol=1e-4)
    assert either.wide.predict(forged).argmax() == 8
    assert np.median(abs(forged - either.image)) < 0.1
    assert np.corrcoef(forged, either.image)[0, 1] > 0.9


def test_only_plain_descent_adds_a_copy_of_the_image(lesson):
    def step_of(optimiser):
        model = lesson.network([16, 16], "sigmoid", "sigmoid")
        before = model[0].weight.data.copy()
        optimiser(model.parameters(), lr=1).step(
            lambda: nn.squared_error(model(lesson.image), nn.one_hot(3, classes=10))
        )
        change = np.abs(model[0].weight.data - before)
        return change[change.max(axis=1).argmax()] / change.max()

    assert np.allclose(step_of(optim.SGD), lesson.image / lesson.image.max(), atol=1e-4)
    by_adam = step_of(optim.Adam)
    assert by_adam[lesson.image > 0.05].min() > 0.99
    assert not by_adam[lesson.image == 0].any()


def test_what_erases_the_random_start(either):
    assert either.never_inked[[0, 27, -28, -1]].all()
    undecayed = either.network([16, 16], hidden="relu", output="softmax")
    either.train(undecayed, loss="cross_entropy", epochs=either.MANY, lr=0.02, decay=0)
    weights, start, blank = undecayed[0].weight.data, either.starting_weights, either.never_inked
    assert np.array_equal(weights[:, blank], start[:, blank])
    assert either.kept_share < 0.1
    assert (weights - start).std() > 3 * start.std()  # so they would hide it even with no decay
    assert abs(either.likeness) < 0.05


def test_the_pictured_reading(either):
    assert "it reads a 3" in either.printed
    either.says('No single hidden neuron means "3"')
    first = either.modern[0](either.X)
    for activations in first.data, either.modern[1](first).data:
        on_threes = activations[either.y == 3].sum(axis=0)
        assert (on_threes <= 0.7 * activations.sum(axis=0)).all()
