import numpy as np
from pytest import approx

from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "23.1": ["attention_weights = 2048", "attention_weights = 1024"],
    "23.2": edits("23.2", ("(token, keys, values)", "(token, [], [])"), ("[:-1]", "")),
    "23.3": edits("23.3", ("(len(word) + 1)", "len(word)"), (".data", "")),
}


class TestLesson(LessonChecks):
    wrong_answers = WRONG


def test_predictions(lesson):
    assert lesson.answers == [6, "near 2"]
    assert 7 < np.exp(np.mean(lesson.losses[-300:])) < 9


def test_the_layers_give_the_same_loss_and_gradients(lesson):
    assert lesson.twin_loss.item() == approx(lesson.loss.data, abs=1e-12)
    assert lesson.twin.letters.weight.grad == approx(lesson.by_values, abs=1e-12) and lesson.by_values.any()


def test_it_learns_and_is_compiled(lesson):
    assert lesson.unseen_loss < 2.4 and np.mean(lesson.losses[-300:]) < np.mean(lesson.losses[:100]) - 0.5
    assert "Not compiled" not in lesson.step.source


def test_it_writes_words_of_about_the_right_length(lesson):
    assert sum(3 <= len(word) <= 7 for word in lesson.made_up) >= 10
