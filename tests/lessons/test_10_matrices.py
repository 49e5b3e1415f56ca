import numpy as np
from pytest import approx

from micrograd_plus import Tensor
from micrograd_plus.course.blocks import Picture, Walkthrough
from tests.lessons.harness import LessonChecks

WRONG = {
    "10.1": ["message = [5, -4, -2]", "message = [-8, 5]", "message = 6"],
    "10.2": [
        "def count_parameters(w): return sum(a * b for a, b in zip(w, w[1:]))",
        "def count_parameters(w): return sum(a * b for a, b in zip(w, w[1:])) + sum(w)",
    ],
    "10.3": [
        "def layer_backward(X, W, D): return D @ W, X.T @ D, D.sum(axis=0)",
        "def layer_backward(X, W, D): return D @ W, D.T @ X, D.mean(axis=0)",
        "def layer_backward(X, W, D): return D @ W, D.T @ X, D",
        "def layer_backward(X, W, D): return D @ W, D.T @ X / len(X), D.sum(axis=0)",
    ],
}
RIGHT = {
    "10.1": ["message = weights.T @ [1, 2]", "message = 6, -2, -5"],
    "10.2": ["def count_parameters(w): return (np.array(w[:-1]) + 1) @ w[1:]"],
    "10.3": ["def layer_backward(X, W, D): return (W.T @ D.T).T, sum(map(np.outer, D, X)), list(sum(D))"],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [-1, -12, 4]
    lesson.says("the first is 8")
    assert lesson.taster @ lesson.cake == (lesson.weights @ lesson.cake)[0] == 8


def test_the_deltas(lesson):
    lesson.says("The outputs miss by 1 and by $-2$")
    assert (lesson.a.data - 6).tolist() == [1, -2]
    assert lesson.delta.tolist() == [2, -4]


def test_the_moves_in_matrix_form(lesson):
    assert lesson.W.grad == approx(np.outer(lesson.delta, lesson.cake))
    assert lesson.x.grad == approx(lesson.weights.T @ lesson.delta)
    lesson.says(r"$2 \cdot 4 - 4 \cdot 1 = 4$")
    assert lesson.x.grad[0] == 4


def test_the_picture_spells_its_rules_as_the_prose_does(lesson):
    (source,) = (picture.drawing.source for picture in lesson.blocks_of(Picture) if picture.is_graph)
    for words in "outer(grad, x)", "⊙", "broadcast", "(2,)":
        lesson.says(words)
        assert words in source


def test_values_and_tensors_agree(lesson):
    neurons = lesson.layer.neurons
    assert [[w.grad for w in neuron.w] for neuron in neurons] == lesson.W.grad.tolist()
    assert [neuron.b.grad for neuron in neurons] == lesson.b.grad.tolist()
    assert [lesson.sugar.grad, lesson.salt.grad, lesson.lemon.grad] == lesson.x.grad.tolist()


def test_a_batch_is_its_examples_one_by_one(lesson):
    lesson.says("the top row is the 7 and 4 from before")
    assert lesson.Z.data[0].tolist() == [7, 4]
    assert lesson.Z.data == approx(np.array([lesson.weights @ row + lesson.biases for row in lesson.X]))


def test_what_is_copied_is_summed(lesson):
    W, b, deltas = Tensor(lesson.weights), Tensor(lesson.biases), np.arange(8.0).reshape(4, 2)
    (lesson.X @ W.T + b).backward(deltas)
    assert W.grad == approx(sum(map(np.outer, deltas, lesson.X)))
    assert b.grad == approx(sum(deltas))


def test_linear_layers_collapse(lesson):
    assert lesson.bent.data.ravel().tolist() == [0, 1, 1, 0]
    assert lesson.straight.data.ravel().tolist() == lesson.merged.data.ravel().tolist() == [2, 1, 1, 0]


def test_the_counts(lesson):
    lesson.says("So 6 Tensors hold all 13,002 parameters")
    lesson.says("has 40,112 neurons")
    lesson.says("only 112 biases")
    lesson.says("1,002,175 weights. Nearly all are in the first matrix")
    assert lesson.network(40_000, 25).summary().weights > 0.99 * lesson.large.weights


def test_the_player_opens_on_the_matrix(lesson):
    (player,) = [block for block in lesson.blocks_of(Walkthrough) if "**Matrix** tab" in block.caption]
    assert player.address == "#tab=matrix"
