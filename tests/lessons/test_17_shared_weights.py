import os
from pathlib import Path

import numpy as np
import pytest

import micrograd_plus as mp
from tests.lessons.harness import LessonChecks, Run

WRONG = {
    "17.1": ["gradient = -5", "gradient = 16", "gradient = 3"],
    "17.2": [
        "window_count = 9\nparameter_count = 136",
        "window_count = 64\nparameter_count = 136",
        "window_count = 81\nparameter_count = 128",
        "window_count = 81\nparameter_count = 136 * 81",
    ],
    "17.3": [
        "def kernel_gradient(image, table, upstream): return image[table].sum(axis=0)",
        "def kernel_gradient(image, table, upstream): return upstream[:, None] * image[table]",
        "def kernel_gradient(image, table, upstream): return upstream @ image[table] / len(table)",
        "def kernel_gradient(image, table, upstream): return upstream @ table",
    ],
}
RIGHT = {
    "17.1": ["gradient = np.dot([2, 7, 7], [2, 0, -1])"],
    "17.2": ["window_count = ((28 - 4) / 3 + 1) ** 2\nparameter_count = 8 * 17"],
    "17.3": ["def kernel_gradient(image, table, up): return [up @ column for column in image[table].T]"],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


@pytest.fixture(scope="module", params=["drawn", "MNIST"])
def either(request, lesson):
    """The prose is the same for both kinds of digit, so it must be true of both."""
    if request.param == "drawn":
        return lesson
    if "MNIST_DIR" not in os.environ:
        pytest.skip("MNIST_DIR is not set")
    return Run(17, Path(os.environ["MNIST_DIR"]))


def test_predictions(either):
    assert either.answers == [10, 4, 416, 2, "only the CNN"]


def test_drawn_digits_are_called_so(lesson):
    lesson.says("These digits are not handwriting")
    lesson.says("test accuracy (drawn digits)")
    lesson.says("take this lesson in a notebook or a terminal")  # the book offers no download


def test_the_kernel_finds_where_the_ink_begins(lesson):
    assert "1.0 5.0 0.0" in lesson.printed
    lesson.says("Three edges leave each weight")
    assert sorted(path.product for path in mp.explain(lesson.total).why(lesson.w1).paths) == [1, 2, 7]


def test_a_pixel_gets_one_for_each_window(lesson):
    assert lesson.tiny.grad.tolist() == [1, 2, 1, 2, 4, 2, 1, 2, 1]


def test_the_two_kernels_find_edges(lesson):
    ink = lesson.image.reshape(28, 28)
    for found, pixels in (lesson.left_edges, ink), (lesson.top_edges.T, ink.T):
        row, column = np.unravel_index(found.argmax(), found.shape)
        assert pixels[row + 1, column] < 0.3 < 0.7 < pixels[row + 1, column + 2]


def test_the_layer_is_a_convolution(lesson):
    lesson.says("there are 12 × 12 windows")
    assert lesson.maps.shape == (16, 12, 12)
    assert lesson.by_hand.any()
    assert "the same: True" in lesson.printed


def test_pooling_sends_the_gradient_to_the_largest(lesson):
    assert lesson.small_map.grad.tolist() == [[0, 1, 0, 0], [0, 0, 1, 0]]
    lesson.says("The layer that does this is `nn.MaxPool2d`")
    assert mp.nn.MaxPool2d(2)(lesson.small_map[None, None]).data.ravel().tolist() == [5, 9]
    lesson.says("one row of 144 numbers")
    assert lesson.pooled.shape == (16, 3, 3)


def test_the_cnn_does_more_with_less(either):
    either.says("fewer mistakes, with a seventh of the parameters")
    assert round(either.sizes["dense"] / either.sizes["CNN"]) == 7
    assert either.scores["CNN"] > max(0.92, either.scores["dense"] + 0.015)
    if either.is_mnist:
        either.says("does worse than in lesson 15")
        assert either.scores["dense"] < 0.95
    assert np.abs(either.cnn[0].weight.data - either.layer.weight.data).mean() > 0.1


def test_the_cnn_bears_a_shift_better(either):
    cnn, dense = np.array(list(either.moved.values()))
    assert (cnn[2:] > dense[2:] + 0.08).all()
    assert cnn[4] < cnn[0] - 0.1


def test_shuffling_hurts_only_the_cnn(either):
    assert either.shuffled["dense"] == pytest.approx(either.scores["dense"], abs=0.025)
    assert either.shuffled["CNN"] < either.scores["CNN"] - 0.06
