from collections import deque

import numpy as np
import pytest
from numpy.testing import overrides

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, errors
from micrograd_plus.engine.support.numpy_protocol import WITHOUT_SLOPE


def test_dtypes():
    single = Tensor(np.ones(2, np.float32))
    assert (Tensor([1, 2]).dtype, Tensor([True]).dtype) == (np.float64, np.float64)
    for other in 2, 2.5, np.float64(2), np.arange(2), np.array([True, False]), Value(2), [1, 2], [1.5, 2.5]:
        assert (single * other).dtype == (other * single).dtype == np.float32
    (single * np.ones(2)).sum().backward()
    assert single.grad.dtype == np.float32


@pytest.mark.parametrize("base", [2, 0])
def test_the_gradient_of_an_exponent_stays_float32(base):
    slope = mp.grad(lambda t: (base**t).sum())(Tensor(np.ones(2, np.float32)))
    assert slope.dtype == np.float32


def test_data_and_grad_are_arrays_even_for_one_number():
    total = Tensor([1.0, 2.0]).sum()
    assert (type(total.data), type(total.grad), total.shape, total.grad) == (np.ndarray, np.ndarray, (), 0)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("abc", "the str 'abc'"),
        (None, "None"),
        ([1, None], "None"),
        ([1, "2"], "'2'"),
        ([1j], "complex"),
        ([[1, 2], [3]], "equal length"),
        ([Value(1.0)], r"mp\.stack"),
        (np.ma.masked_equal([1, 2], 1), "mask"),
    ],
)
def test_bad_data_says_what_came(data, message):
    with pytest.raises(mp.MicrogradError, match=message):
        Tensor(data)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_star_beside_a_numpy_matrix_is_ambiguous():
    matrix, t = np.matrix([[1.0, 2.0], [3.0, 4.0]]), Tensor([[1.0, 0.0], [1.0, 1.0]])
    for left, right in (matrix, t), (t, matrix):
        with pytest.raises(errors.DataTypeError, match="@"):
            left * right
    assert (matrix @ t).tolist() == [[3, 2], [7, 4]]
    assert np.multiply(matrix, t).tolist() == [[1, 0], [3, 4]]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_one_number_scales_a_numpy_matrix():
    matrix, scale = np.matrix([[1.0, 2.0], [3.0, 4.0]]), Tensor(2.0)
    assert (scale * matrix).tolist() == (matrix * scale).tolist() == [[2, 4], [6, 8]]
    (scale * matrix).sum().backward()
    assert scale.grad == 10


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a, b: a + b, r"add.*\(2, 3\) and \(4, 5\)"),
        (lambda a, b: a @ b, r"matmul.*\(2, 3\) and \(4, 5\)"),
        (lambda a, b: a @ a, r"matmul.*\(2, 3\) and \(2, 3\)"),
        (lambda a, b: mp.maximum(a, b.data), r"maximum.*\(2, 3\) and \(4, 5\)"),
        (lambda a, b: a < b, r"\(4, 5\) and \(2, 3\)"),
        (lambda a, b: mp.stack([a, b]), r"stack.*\(2, 3\) and \(4, 5\)"),
        (lambda a, b: mp.concatenate([a, b]), r"concatenate.*\(2, 3\) and \(4, 5\)"),
        (lambda a, b: a.reshape(4, 5), r"reshape.*\(2, 3\).*\(4, ?5\)"),
        (lambda a, b: a.sum(2), "sum got axis=2"),
        (lambda a, b: a.squeeze(0), r"squeeze.*\(2, 3\)"),
        (lambda a, b: a[:0].max(), r"max.*\(0, 3\)"),
        (lambda a, b: mp.pad(a, -1), r"pad.*\(2, 3\)"),
        (lambda a, b: setattr(a, "data", b.data), r"\(4, 5\).*\(2, 3\)"),
        (lambda a, b: bool(a), r"\(2, 3\)"),
        (lambda a, b: a.item(), r"\(2, 3\)"),
    ],
)
def test_a_shape_mistake_names_the_operation_and_the_shapes(mistake, message):
    with pytest.raises(errors.ShapeError, match=message):
        mistake(Tensor(np.ones((2, 3))), Tensor(np.ones((4, 5))))


@pytest.mark.parametrize("key", [5, [0, 5], 0.5, slice(0.5), (0, 0), Tensor([0.0]), "a"])
def test_a_bad_index(key):
    with pytest.raises(errors.IndexingError):
        Tensor([1.0, 2.0])[key]


def test_a_mask_on_a_large_array():
    x = Tensor(np.arange(10_000.0).reshape(100, 100))
    mask = x.data % 3 == 0
    (x[mask] ** 2).sum().backward()
    np.testing.assert_array_equal(x.grad, 2 * x.data * mask)
    with pytest.raises(errors.IndexingError):
        x[mask[1:]]


@pytest.mark.parametrize("shape", [(3, 2), (40, 5), (5, 40), (20_000, 3), (2, 3000), (9, 8, 7, 3)])
@pytest.mark.parametrize("axis", [0, 1, -1, (0, 1), (-2, -1)])
def test_each_size_has_its_own_way_to_the_same_reductions(shape, axis):
    data = np.random.default_rng(0).normal(size=shape) + 1000
    x = Tensor(data)
    (x.sum(axis) ** 2).sum().backward()
    np.testing.assert_allclose(x.grad, 2 * data.sum(axis, keepdims=True) + 0 * data)
    weights = np.exp(data - 1000)
    np.testing.assert_allclose(mp.softmax(x, axis).data, weights / weights.sum(axis, keepdims=True))


def test_the_mean_of_nothing_is_an_error_not_a_nan():
    with pytest.raises(errors.DomainError, match="at least one number"):
        Tensor([]).mean()


def test_assigning_to_an_element_explains_what_to_write():
    with pytest.raises(errors.UnsupportedError, match=r"mp\.where.*t\.data\[i\] = v"):
        Tensor([1.0])[0] = 2


def test_augmented_assignment_makes_a_new_node():
    x = y = Tensor([1.0])
    y += 1
    assert (x.item(), y.item()) == (1, 2)


def test_comparisons_give_masks():
    x = Tensor([1.0, 2.0, 3.0])
    masks = [x > 2, x <= Value(2), np.full(3, 2) == x, x != x, np.array([2, 2, 2]) < x, Value(2) < x]
    assert [mask.tolist() for mask in masks] == [
        [0, 0, 1],
        [1, 1, 0],
        [0, 1, 0],
        [0, 0, 0],
        [0, 0, 1],
        [0, 0, 1],
    ]
    assert {mask.dtype for mask in masks} == {np.dtype(bool)}
    assert x in {x}


@pytest.mark.parametrize("kind", ["series", "index", "range", "deque"])
def test_any_array_can_be_compared_with_a_tensor(kind):
    pd = pytest.importorskip("pandas")
    make = {"series": pd.Series, "index": pd.Index, "range": lambda x: x, "deque": deque}[kind]
    x, other = Tensor([0.0, 1.0, 4.0]), make(range(3))
    masks = [x == other, other == x, x != other, x > other, other >= x]
    assert [mask.tolist() for mask in masks] == [[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert (x == "012") is False


@pytest.mark.parametrize("function", [np.var, np.std, lambda x: np.dot(np.conjugate(x), x)])
def test_numpys_statistics_of_a_list_of_values_have_gradients(function):
    numbers = np.array([1.0, 2.0, 4.0])
    values = [Value(number) for number in numbers]
    function(values).backward()
    slopes = [(function(numbers + h) - function(numbers - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    assert [v.grad for v in values] == pytest.approx(slopes)


def test_values_and_tensors_meet_in_one_graph():
    a, b, t = Value(2.0), Value(3.0), Tensor([[1.0, 10.0]])
    ((first, second),) = (mp.stack([a, b]) * t + a).to_values()
    (first * second).backward()
    assert (a.grad, b.grad, t.grad.tolist()) == (68, 40, [[64, 12]])
    assert {type(a.grad), type(first.grad)} == {float}


def test_numpy_functions_record():
    t = Tensor([1.0, 2.0])
    (np.sum(np.exp(t)) + np.mean(np.eye(2) @ t) + np.square(np.array([1.0, 1.0]) - t).sum()).backward()
    np.testing.assert_allclose(t.grad, np.exp([1, 2]) + 0.5 + [0, 2])


@pytest.mark.parametrize(
    "drop",
    [
        np.asarray,
        np.cumprod,
        np.unique,
        np.add.reduce,
        lambda t: np.array([t, t]),
        lambda t: np.sum(t, 0, np.float32),
        lambda t: np.exp(t, where=True),
        lambda t: np.ones(2).__iadd__(t),
        lambda t: np.ones(2).dot(t),
        lambda t: np.ones(2).__setitem__(slice(None), t),
        lambda t: float(t[0]),
    ],
)
def test_what_cannot_record_raises(drop):
    with pytest.raises(errors.UnsupportedError, match=r"\.data"):
        drop(Tensor([1.0, 2.0]))


def test_no_numpy_function_silently_drops_a_gradient():
    without_gradient = {np.shape, np.ndim, np.size, np.zeros_like, np.ones_like, np.argmax, np.argmin}
    without_gradient |= WITHOUT_SLOPE
    everything = overrides.get_overridable_numpy_array_functions() | overrides.get_overridable_numpy_ufuncs()
    t, recorded = Tensor([[1.0, 2.0], [3.0, 4.0]]), 0
    for function in everything - without_gradient:
        for arguments in (t,), (t, t):
            try:
                if isinstance(function, np.ufunc):
                    result = function(*arguments)
                else:
                    result = t.__array_function__(function, (Tensor,), arguments, {})
            except (TypeError, mp.MicrogradError):
                continue
            result = result.logabsdet if function is np.linalg.slogdet else result
            assert isinstance(result, Tensor) or result.dtype == bool, function
            recorded += 1
    assert recorded > 40


def test_text():
    assert repr(Tensor([1, 2], label="x")) == "Tensor([1., 2.], label='x')"
    assert f"{Tensor(2):.1f} {Tensor([1, 2]):.1f}" == "2.0 [1.0 2.0]"
