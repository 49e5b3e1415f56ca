import numpy as np
import pytest
from pytest import approx

import micrograd_plus as mp
from micrograd_plus import nn
from micrograd_plus.course.blocks import Task
from tests.lessons.harness import LessonChecks, edits

WRONG = {
    "24.1": edits(
        "24.1",
        ("B.T", "B"),
        ("A.T @ d_C", "d_C @ A.T"),
        ("A.T @ d_C", "d_C.T @ A"),
        ("d_C @ B.T", "d_C * B"),
        ("return d_A, d_B", "return d_A"),
    ),
    "24.2": edits(
        "24.2",
        ("d_Y * gain", "d_Y"),
        ("(d_Y * X).sum(axis=0)", "d_Y * X"),
        ("(d_Y * X).sum", "d_Y.sum"),
        ("sum(axis=0)", "sum(axis=1)"),
        ("sum(axis=0)", "mean(axis=0)"),
        (", keepdims=True", ""),
    ),
    "24.3": edits(
        "24.3",
        (" / len(labels)", ""),
        ("p - y", "y - p"),
        ("len(labels)", "y.shape[1]"),
        ("len(labels)", "5"),
    ),
    "24.4": edits(
        "24.4",
        ("-centred", "centred"),
        ("(2 * std)", "std"),
        (" + d_variance / n * 2 * centred", ""),
        ("d_variance / n", "d_variance / len(x)"),
        ("-d_centred.sum", "d_centred.sum"),
        (" + d_mean / n", ""),
        ("d_mean / n", "d_mean"),
    ),
}
RIGHT = {
    "24.1": edits("24.1", ("A.T @ d_C", "np.einsum('ik,ij->kj', A, d_C)")),
    "24.2": edits("24.2", ("d_Y.sum(axis=1, keepdims=True)", "[[sum(row)] for row in d_Y]")),
    "24.3": edits("24.3", ("return (p - y)", "p[range(len(p)), labels] -= 1\n    return p")),
    "24.4": edits("24.4", ("d_mean / n", "-d_centred.mean(axis=1)[:, None]")),
}


class TestLesson(LessonChecks):
    wrong_answers, right_answers = WRONG, RIGHT


def test_predictions(lesson):
    assert lesson.answers == approx([19, 9, 3 / 8, -1 / 2, 0])


def test_the_marker_stops_at_the_first_slip(lesson):
    assert lesson.first_try.node is lesson.z
    assert mp.check_gradients(lesson.loss, {lesson.z: lesson.d_z}).ok
    assert lesson.verdict.node is lesson.centred


@pytest.mark.parametrize(
    ("attempt", "name"), list(zip(WRONG["24.4"], ["std", "variance", "centred", "centred", "mean", "x", "x"]))
)
def test_an_exercise_names_the_line_at_fault(lesson, attempt, name):
    task = lesson.blocks_of(Task)[3]
    assert f"gradient of {name} is wrong" in task.exercise.attempt(attempt, task.namespace).message


def test_the_stand_in_loss_sends_back_what_we_chose(lesson):
    assert np.array_equal(lesson.C.grad, lesson.d_C)
    assert lesson.A.grad.tolist() == [[up @ row for row in lesson.B.data] for up in lesson.d_C]


def test_a_broadcast_is_summed(lesson):
    assert np.array_equal(lesson.d_copies.sum(axis=0), lesson.gain.grad)


def test_the_short_form_is_the_cross_entropy(lesson):
    lesson.says(r"= \log(t) - z_2")
    logits = [lesson.z0, lesson.z1, lesson.z2]
    assert lesson.surprise.data == approx(nn.cross_entropy(logits, 2, from_logits=True).item())
    assert [z.grad for z in logits] == approx(np.array([1, 3, 4]) / 8 - [0, 0, 1])
    lesson.says("it does not matter if one rounds to 0")
    assert mp.grad(lambda z: nn.cross_entropy(z, 1))(np.array([1000.0, -1000])).tolist() == [1, -1]


def test_normalise_is_the_library_s(lesson):
    assert np.allclose(nn.LayerNorm()(lesson.x).data, lesson.out.data, atol=1e-6)


def test_the_two_new_local_derivatives(lesson):
    lesson.says("it has $-c / s^2$")
    assert mp.grad(lambda c, s: c / s, argnums=(0, 1))(3.0, 2.0) == approx((1 / 2, -3 / 4))
    lesson.says("has the derivative $1 / (2s)$")
    assert mp.grad(mp.sqrt)(9.0) == approx(1 / 6)


def test_normalisation_can_be_checked_a_line_at_a_time(lesson, capsys):
    task = lesson.blocks_of(Task)[3]
    for sign, said in ("-", "is right"), ("", "sign is wrong"):
        line = f"d_std = {sign}(d_out * centred / std**2).sum(axis=1, keepdims=True)"
        assert not task.exercise.attempt(
            task.exercise.starter.replace("d_std = ...", line), task.namespace
        ).passed
        assert said in capsys.readouterr().out
