import math
import re

import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value
from micrograd_plus.narration.quiz import questions, read_number


@pytest.fixture
def asked():
    """Upstream is 5, the local derivative is −3, and the gradient so far is 1: the answer is −14."""
    x = Value(2)
    a = -3 * x
    y = 5 * a + x
    return questions(mp.explain(y).steps[-1])[-1]


def numbers_in(text):
    return [read_number(each) for each in re.findall(r"−?\d+(?:\.\d+)?(?:e[−+]\d+)?", text)]


def test_the_local_derivative_is_asked_before_it_is_given():
    z = Value(0.5)
    y = 5 * z.tanh()
    slope, gradient = questions(mp.explain(y).steps[-1])
    assert numbers_in(slope.prompt) == [0.5, 0.4621]
    assert slope.check("0.786").right and not slope.check("0.4621").right
    assert "²" in slope.check("9").message
    assert numbers_in(gradient.prompt) == [5, 0.7864, 0]
    assert gradient.check("3.93").right


@pytest.mark.parametrize("typed", ["-14", " −14.0 ", "-28/2", "= -14", "- 14", "-1.4e1", "-14.1"])
def test_right_answers_as_people_type_them(asked, typed):
    assert asked.check(typed).right


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("-3", "local derivative alone"),
        ("-15", "+=, not ="),
        ("14", "sign"),
        ("5", "upstream gradient"),
        ("99", "Not quite"),
    ],
)
def test_known_mistakes_get_their_hints(asked, typed, hint):
    verdict = asked.check(typed)
    assert not verdict.right
    assert hint in verdict.message


@pytest.mark.parametrize("typed", ["x", "1/0", "nan", "inf", "1e999999999", "-14,0", ""])
def test_what_is_no_number_is_not_marked(asked, typed):
    assert not asked.check(typed).is_number


def test_thousands_may_be_grouped():
    assert [read_number(typed) for typed in ("13,002", "1 002 175.5", "0,125")] == [13002, 1002175.5, None]


@pytest.mark.parametrize(
    ("function", "by_hand", "inputs"),
    [
        (lambda a, b: a - b, lambda a, b: a - b, (2000, 1999)),
        (lambda a, b: a - b, lambda a, b: a - b, (1.23449, 1.2301)),
        (lambda a, b: a + b, lambda a, b: a + b, (123456.789, -123456.7)),
        (lambda a, b: a * b, lambda a, b: a * b, (1e-7, 3e-8)),
        (mp.log, math.log, (0.9975274,)),
        (mp.log, math.log, (0.99999971,)),
        (mp.exp, math.exp, (123.456789,)),
        (mp.sin, math.sin, (3.14159,)),
    ],
)
def test_working_from_the_screen_gives_the_answer_and_guessing_does_not(function, by_hand, inputs):
    (asked,) = questions(mp.explain(function(*map(Value, inputs))).steps[0])
    found = by_hand(*numbers_in(asked.prompt))
    assert found == pytest.approx(by_hand(*inputs), rel=1e-3, abs=0)
    assert asked.check(f"{found:.3g}").right
    assert not any(asked.check(str(guess)).right for guess in (0, -found, 3 * found, 1.02 * found))


def test_a_saturated_slope_and_a_rounded_constant_get_their_digits():
    z = Value(6.0)
    slope = questions(mp.explain(z.tanh()).steps[-1])[0]
    assert 1 - numbers_in(slope.prompt)[1] ** 2 == pytest.approx(slope.answer, rel=1e-3)
    x = Value(0.3334)
    (asked,) = questions(mp.explain(x - 1 / 3).steps[0])
    assert 0.3334 - numbers_in(asked.prompt)[1] == pytest.approx(asked.answer, rel=1e-3)


def test_zero_is_right_where_the_answer_is_only_rounding_error():
    a, b = Value(0.1 + 0.2), Value(0.3)
    (asked,) = questions(mp.explain(a - b).steps[0])
    assert numbers_in(asked.prompt) == [0.3, 0.3]
    assert asked.check("0").right


def test_a_slip_is_wrong_though_it_is_within_one_percent():
    x = Value(1.0)
    asked = questions(mp.explain(2 * (0.992 * x)).steps[-1])[-1]
    assert asked.check("1.98").right and not asked.check("2").right


def test_nothing_is_asked_that_cannot_be_worked_out():
    wide = mp.dot([Value(1) for _ in range(9)], [2] * 9)
    assert questions(mp.explain(wide).steps[0]) == []
    assert not any(map(questions, mp.explain(Tensor([1.0, 2.0]).sum()).steps))
    secret = mp.define_operation("secret", lambda x: x**3, lambda grad, out, x: grad * 3 * x * x)
    assert [asked.role for asked in questions(mp.explain(secret(Value(2))).steps[-1])] == ["total"]
