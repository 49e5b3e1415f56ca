import numpy as np

from micrograd_plus import Value
from tests.lessons.harness import LessonChecks

WRONG = {
    "1.1": ["output = 8", "output = 9", "output = 31"],
    "1.2": ["bias = 10", "bias = -9.9999", "bias = -9", "bias = -11"],
    "1.3": [
        "def neuron(inputs, weights, bias): return mp.relu(sum(w * x for w, x in zip(weights, inputs)))",
        "def neuron(inputs, weights, bias): return sum(w * x for w, x in zip(weights, inputs)) + bias",
        "def neuron(xs, ws, bias): return mp.relu(sum(w * x + bias for w, x in zip(ws, xs)))",
        "def neuron(inputs, weights, bias): return mp.relu(mp.relu(np.dot(inputs, weights)) + bias)",
    ],
}
RIGHT = {
    "1.1": ["output = 7.0", "output = (sweetness(Value(5), 2) - 1).relu()"],
    "1.2": ["bias = Value(-10)"],
    "1.3": [
        "def neuron(inputs, weights, bias): return max(np.dot(inputs, weights) + bias, 0)",
        "def neuron(xs, ws, b): return sum((w * x for w, x in zip(ws, xs)), Value(b)).relu()",
    ],
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == [6, 0, "no", -6]
    lesson.says(r"$4 \cdot 3 = 12$")
    assert lesson.y.data == 12


def test_salt_matters_more(lesson):
    assert -lesson.sweetness(0, 1) > lesson.sweetness(1, 0) > 0


def test_the_three_tasters(lesson):
    lesson.says("The last cake has a sweetness of $-6$")
    assert lesson.sums[-1].data == -6
    assert "linear -6   step 0   ReLU 0\nlinear  6   step 1   ReLU 6" in lesson.printed


def test_the_bias_asks_for_one_gram(lesson):
    lesson.says("at 0 the judge says yes")
    assert "no bias: 1.0\nbias -1: 0.0" in lesson.printed
    assert [lesson.judge(Value(grams / 4), 0, -1).data for grams in (0.99, 1)] == [0, 1]


def test_a_lower_bias_is_harder_to_please(lesson):
    passed = [lesson.judge(lesson.sugars, lesson.salts, bias).sum() for bias in (0, -1, -9)]
    assert passed[0] > passed[1] > passed[2]


def test_the_bias_slides_the_line(lesson):
    lines = [panel.lines[0].get_data() for panel in lesson.panels]
    slopes, heights = np.transpose([np.polyfit(*line, 1) for line in lines])
    assert np.allclose(slopes, slopes[0])
    assert np.allclose(heights, [0, -1 / 6, -9 / 6])


def test_the_whole_neuron(lesson):
    assert [node.data for node in (lesson.sweet, lesson.salty, lesson.z, lesson.a)] == [12, -6, 5, 5]
