import numpy as np
from pytest import approx

from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "21.1": ["n_after_a = 1", "n_after_a = 2 / 7"],
    "21.2": edits("21.2", ("+= row", "= row"), ("+= row", "+= 1")),
    "21.3": edits(
        "21.3", ("scores / temperature", "scores * temperature"), (" / temperature)", ") / temperature")
    ),
}


class TestLesson(LessonChecks):
    wrong_answers = WRONG


def test_predictions(lesson):
    assert lesson.answers == [approx(1, abs=0.05), 2]


def test_more_context_beats_counting_which_beats_two_numbers(lesson):
    assert lesson.history.val_loss[-1] < lesson.counting_loss < lesson.learned_loss < np.log(27) - 0.5


def test_one_line_parts_the_vowels_from_the_other_letters(lesson):
    is_vowel = np.array([letter in "aeiou" for letter in lesson.ALPHABET[1:]])
    angles = np.linspace(0, 2 * np.pi, 360)
    along = lesson.places[1:] @ [np.cos(angles), np.sin(angles)]
    assert np.any(along[is_vowel].min(0) > along[~is_vowel].max(0))


def test_the_made_up_words_are_mostly_new_and_can_be_said(lesson):
    assert sum(word in lesson.course.words() for word in lesson.made_up) <= 3
    assert sum(bool(set(word) & set("aeiouy")) for word in lesson.made_up) >= 8
