import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors


@pytest.mark.parametrize(
    "two", [2, 2.0, np.float64(2), np.float32(2), np.int64(2), Fraction(2), np.array(2.0)]
)
def test_operators_take_any_real_number_on_either_side(two):
    x = Value(4)
    results = [x + two, two + x, x - two, two - x, x * two, two * x, x / two, two / x, x**two, two**x]
    assert [result.data for result in results] == [6, 6, 2, -2, 8, 8, 2, 0.5, 16, 16]
    assert {(type(result), type(result.data)) for result in results} == {(Value, float)}


@pytest.mark.parametrize("name", "exp log sqrt sin cos tanh sigmoid relu leaky_relu softplus step".split())  # noqa: SIM905
def test_each_method_is_also_a_function_of_anything(name):
    function, expected = getattr(mp, name), getattr(Value(2), name)().data
    assert type(function(2)) is float
    found = [function(2), function([2])[0], function(Value(2)).data, getattr(Tensor(2), name)().item()]
    assert found == pytest.approx([expected] * 4)


@pytest.mark.parametrize("data", ["3", None, 1j, [1.0], Value(1.0), np.ones(2)])
def test_only_a_real_number_is_data(data):
    with pytest.raises(errors.DataTypeError, match="must be a real number, but got"):
        Value(data)
    with pytest.raises(errors.DataTypeError):
        Value(1.0).data = data


@pytest.mark.parametrize("other", ["3", None, 1j])
def test_only_a_real_number_is_an_operand(other):
    with pytest.raises(errors.DataTypeError, match=r"real numbers, but got .*(None|'3'|1j)"):
        Value(1.0) * other


def test_a_label_in_second_place_is_pointed_out():
    with pytest.raises(errors.DataTypeError, match="label="):
        Value(2.0, "x")


@pytest.mark.parametrize("convert", [float, math.exp, lambda v: np.array([v], dtype=float)])
def test_conversions_that_would_drop_the_gradient_raise(convert):
    with pytest.raises(TypeError, match=r"\.exp\(\).*\.item\(\)"):
        convert(Value(1.0))


def test_comparisons_look_at_the_data_but_equality_of_values_is_identity():
    a, b, twin = Value(1), Value(2), Value(1)
    assert [a < b, a <= 1, b > a, b >= 3, a > 0, a == 1, a != 1, a == twin, a == a] == [
        1,
        1,
        1,
        0,
        1,
        1,
        0,
        0,
        1,
    ]
    assert (bool(a), bool(Value(0)), max(a, b), len({a, twin})) == (True, False, b, 2)


def test_text():
    assert repr(Value(2.0)) == "Value(data=2.0, grad=0)"
    assert f"{Value(math.pi):.2f} {Value(1, label='x')}" == "3.14 Value(data=1.0, grad=0, label='x')"


def test_dot_is_one_node():
    w, x = [Value(2), Value(3)], [Value(5), 7]
    y = mp.dot(w, x)
    y.backward()
    assert (y.data, w[0].grad, w[1].grad, x[0].grad, y._prev[:3]) == (31, 5, 7, 2, (*w, x[0]))
    with pytest.raises(errors.ShapeError, match="2 and 3"):
        mp.dot(w, [1, 2, 3])


def test_importing_loads_nothing_heavy():
    script = (
        "import sys; from micrograd_plus import nn, optim, datasets, plots;"
        "print(*{'graphviz', 'matplotlib', 'rich', 'pooch', 'safetensors'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
