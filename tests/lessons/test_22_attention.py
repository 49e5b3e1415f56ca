import numpy as np
from pytest import approx

from micrograd_plus import Value
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "22.1": ["result = 6\nscore_gradients = [-1.5, 1.5]", "result = 4\nscore_gradients = [0.75, 0.25]"],
    "22.2": ["aimed = [1, 1][:1]", "aimed = [0.5, 0.5]", "aimed = [5, 0]"],
    "22.3": edits("22.3", ("max(i - 1, 0)", "0"), (": i + 1", ": i + 2")),
}
RIGHT = {"22.3": ["short_mask = lambda n: np.where(np.eye(n) + np.eye(n, k=-1), 0, -np.inf)"]}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [7.3, 8, 0, 0.05, 3]


def test_the_two_rules_of_the_way_back(lesson):
    for value, weight, score in zip(lesson.values, lesson.weights, lesson.scores):
        assert (value.grad, score.grad) == approx((weight.data, weight.data * (value.data - lesson.out.data)))


def test_a_long_query_picks_the_best_match(lesson):
    results = [lesson.attend(Value(query), lesson.keys, lesson.values).data for query in (30, -30)]
    assert results == approx([10, 6])


def test_the_reader_learns_where_to_look(lesson):
    assert lesson.share_right == 1 and lesson.share_looked > 0.9
    assert lesson.looks[0] == approx(0.05)
    assert list(lesson.looks[-1].argmax(1)) == list(lesson.unseen[:3].argmin(1))


def test_the_mask_hides_later_tokens(lesson):
    weights = lesson.masked_weights.data
    assert not np.triu(weights, 1).any() and weights.sum(1) == approx(1)


def test_the_layer_is_the_same_function(lesson):
    assert lesson.from_layer.data == approx(lesson.by_hand.data, abs=1e-12)
