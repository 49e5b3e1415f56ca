"""Gradients derived by hand: right ones pass, and each usual slip is named, by both ways of asking."""

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import MicrogradError, Tensor, Value, check_gradients, gradcheck, nn

random = np.random.default_rng(1)
WORDS = np.array([0, 2, 2, 1, 2])
TARGET = random.normal(size=(5, 3))
POINT = {"E": random.normal(size=(4, 3)), "W": random.normal(size=(3, 3)), "b": random.normal(size=3)}


def forward(E, W, b):
    x = E[WORDS]
    z = x @ W + b
    h = np.tanh(z)
    y = h + x
    return x, z, h, y, np.sum((y - TARGET) ** 2) / 5


def loss_of(E, W, b):
    return forward(E, W, b)[-1]


def backward(slip=""):
    x, _, h, y, _ = forward(**POINT)
    W = POINT["W"]
    dy = 2 * (y - TARGET) / (1 if slip == "no mean" else 25 if slip == "mean twice" else 5)
    dy = -dy if slip == "sign" else dy
    dz = dy if slip == "no tanh" else dy * (1 - h**2)
    dW = dz.T @ x if slip == "transposed" else x.T @ dz
    db = {"no sum": dz, "mean": dz.mean(0), "one row": dz[0], "keepdims": dz.sum(0)[None]}.get(
        slip, dz.sum(0)
    )
    dx = dz @ (W if slip == "no .T" else W.T) + (0 if slip == "one path" else dy)
    dE = np.zeros((4, 3))
    if slip == "overwritten":
        dE[WORDS] += dx
    else:
        np.add.at(dE, WORDS, dx)
    if slip == "noise":
        dW = dW + np.eye(3)[1] * 0.37
    return {"y": dy, "z": dz, "W": dW, "b": db, "x": dx, "E": dE}


def graph():
    E, W, b = (Tensor(numbers) for numbers in POINT.values())
    x, z, _, y, loss = forward(E, W, b)
    return loss, {"y": y, "z": z, "W": W, "b": b, "x": x, "E": E}


SLIPS = [
    ("no mean", "y", "5 times too large, and the batch has 5 rows"),
    ("mean twice", "y", "5 times too small"),
    ("sign", "y", "sign"),
    ("no tanh", "z", "local derivative"),
    ("transposed", "W", "is transposed"),
    ("no .T", "x", "not transposed"),
    ("no sum", "b", "axis 0"),
    ("mean", "b", "5 times too small"),
    ("one row", "b", "broadcast"),
    ("keepdims", "b", "reshape"),
    ("one path", "x", "fork"),
    ("overwritten", "E", "repeated"),
    ("noise", "W", "3 of 9"),
]
CAUSES = ["times too", "sign", "local derivative", "transposed", "sum is missing", "fork", "repeated"]


def test_right_gradients_pass_and_nothing_is_touched():
    loss, nodes = graph()
    right = backward()
    report = check_gradients(loss, {nodes[name]: gradient for name, gradient in right.items()})
    assert report.ok and report.node is None and not nodes["W"].grad.any()
    assert check_gradients(loss, {nodes[name]: gradient.astype("f") for name, gradient in right.items()}).ok
    assert gradcheck(loss_of, *POINT.values(), grad=[right[name] for name in POINT]).ok


@pytest.mark.parametrize(("slip", "first", "words"), SLIPS)
def test_the_first_wrong_step_and_its_slip_are_named(slip, first, words):
    loss, nodes = graph()
    report = check_gradients(loss, {nodes[name]: gradient for name, gradient in backward(slip).items()})
    assert not report.ok and report.node is nodes[first]
    assert words in report.message and "too." not in report.message
    assert sum(cause in report.message for cause in CAUSES) == (slip not in ("noise", "keepdims"))


@pytest.mark.parametrize(("slip", "first", "words"), SLIPS)
def test_gradcheck_names_the_slip_in_plain_numpy(slip, first, words):
    report = gradcheck(loss_of, *POINT.values(), grad=[backward(slip)[name] for name in POINT])
    assert not report.ok and words in report.message


def test_a_separate_mistake_is_mentioned():
    a, b = Value(2.0), Value(3.0)
    report = check_gradients(a * b, {a: 1.0, b: 7.0})
    assert report.node is b and "That of a" in report.message and "times" not in report.message


def test_contributions_that_cancel_leave_only_rounding():
    x = Tensor(random.normal(size=50))
    shift = Value(0.3)
    assert check_gradients((x + shift).std(), {shift: 0.0}).ok
    assert not check_gradients((x + shift).std(), {shift: 1e-6}).ok


X, LABELS = random.normal(size=(7, 60)), random.integers(0, 10, 7)


def softmax_loss(W):
    """With loops and edits in place, so that it cannot run on Tensors."""
    scores, total = np.asarray(X.dot(W)), 0.0
    scores -= scores.max(1, keepdims=True)
    for row, label in zip(scores, LABELS):
        total += np.log(np.exp(row).sum()) - row[label]
    W *= 0
    return total / len(X)


def test_a_large_function_that_only_numpy_can_run():
    W = random.normal(size=(60, 10)) * 0.1
    p = np.exp(X @ W) / np.exp(X @ W).sum(1, keepdims=True)
    dW = X.T @ (p - np.eye(10)[LABELS]) / 7
    assert gradcheck(softmax_loss, W, grad=dW).ok and W.any()
    assert "7 times too large, and the batch has 7 rows" in str(gradcheck(softmax_loss, W, grad=7 * dW))
    assert "is transposed" in str(gradcheck(softmax_loss, W, grad=dW.T))
    dW[31, 4] += 1e-3
    assert not gradcheck(softmax_loss, W, grad=dW).ok


@pytest.mark.parametrize(
    ("f", "args", "grad", "wrong"),
    [
        (lambda x: x**3, [2], 12, 11),
        (lambda x: x[0] ** 2, [[3.0]], [6.0], [3.0]),
        (lambda x: np.sum(x**2), [np.array([1, 2])], (np.array([2, 4]),), (np.array([2, 5]),)),
        (lambda x: x.tanh(), [Value(0.0)], 1.0, 0.0),
        (lambda x: np.maximum(x, 0).sum(), [[-1.0, 0.0, 2.0]], [0, 0, 1], [1, 1, 1]),
        (lambda w, rows: w[rows].sum(), [np.ones(2), [1, 1]], ([0, 2], None), ([0, 1], None)),
        (lambda p: p["a"] * p["b"].sum(), [{"a": 2, "b": np.ones(2)}], {"a": 2, "b": [2, 2]}, {"b": [1, 1]}),
        (lambda ws: ws[0] @ ws[1], [[np.ones(2), np.zeros(2)]], [np.zeros(2), np.ones(2)], [np.ones(2)] * 2),
        (np.sin, [0.4], np.cos, np.sin),
        (np.exp, [0.4], np.exp(0.4), np.nan),
    ],
)
def test_other_shapes_of_question(f, args, grad, wrong):
    assert gradcheck(f, *args, grad=grad).ok
    assert not gradcheck(f, *args, grad=wrong).ok


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: gradcheck(lambda a, b: a * b, 1.0, 2.0, grad=2.0), "each of the 2"),
        (lambda: gradcheck(lambda x: (x, x), 1.0, grad=1.0), "loss alone"),
        (lambda: gradcheck(lambda x: x, [1.0, 2.0], grad=[1, 1]), "one number"),
        (lambda: gradcheck(lambda x: x * random.random(), 1.0, grad=1.0), "each call"),
        (lambda: gradcheck(np.float32, 1.0, grad=1.0), "float64"),
        (lambda: gradcheck(np.log, -1.0, grad=1.0), "nan"),
        (lambda: check_gradients(Value(1.0) * 2, {Value(1.0): 2}), "not computed from"),
        (lambda: check_gradients(Value(1.0) * 2, {"x": 2}), "needs nodes"),
        (lambda: check_gradients((t := Tensor([1, 2])) * 2, {t: [2, 2]}), "one number"),
        (lambda: check_gradients((c := Value(1.0, requires_grad=False)) * Value(2), {c: 2}), "constant"),
    ],
)
def test_a_question_with_no_answer_is_refused(ask, words):
    with pytest.raises(MicrogradError, match=words):
        ask()


wrong_square = mp.define_operation("wrong_square", np.square, lambda grad, out, x: grad * x)


def test_a_model_of_tensors_is_checked_in_float64_and_put_back():
    inputs = X[:, :4].astype(np.float32)
    model = nn.Sequential([nn.Dense(3, "tanh"), nn.Dense(2)])
    assert gradcheck(lambda m: (m(inputs) ** 2).mean(), model).ok
    before = [parameter.data.copy() for parameter in model.parameters()]
    report = gradcheck(lambda m: wrong_square(m(inputs)).mean(), model)
    assert report.operation == "wrong_square" and "parameters()[0]" in report.message
    for parameter, numbers in zip(model.parameters(), before):
        assert parameter.data.tobytes() == numbers.tobytes() and not parameter.grad.any()


def test_a_model_keeps_its_running_statistics():
    model = nn.Sequential([nn.Dense(3), nn.BatchNorm(), nn.Dense(1)], seed=0)
    model(X)
    before = model.predict(X)
    assert gradcheck(lambda m: (m(5 * X[:3]) ** 2).mean(), model).ok
    assert np.array_equal(model.predict(X), before)


def test_nested_arguments_are_checked_by_the_rules():
    point = {"layers": [np.ones((2, 3)), np.ones(3)], "scale": 2.0, "absent": None}

    def loss(p, square=lambda x: x**2):
        return (p["layers"][0] @ square(p["layers"][1])).sum() * p["scale"]

    assert gradcheck(loss, point).ok
    assert "argument 0['layers'][1] at index [0]" in gradcheck(lambda p: loss(p, wrong_square), point).message


@pytest.mark.parametrize("width", [2, 30])
def test_a_model_of_values(width):
    model = nn.MLP(2, [width, 1])
    assert gradcheck(lambda m: m([0.5, -1.0]) ** 2, model).ok
    assert gradcheck(lambda m: wrong_square(m([0.5, -1.0]) + 1), model).operation == "wrong_square"
    with pytest.raises(MicrogradError, match="nothing to check"):
        gradcheck(lambda m: Value(1.0) * 2, model)


def test_a_closure_that_overwrites_is_named():
    def double(x):
        out = Value(2 * x.data, (x,), "double")
        out._backward = lambda: setattr(x, "grad", 2 * out.grad)
        return out

    report = gradcheck(double, 1.5)
    assert (report.ok, report.operation) == (False, "double") and "+=" in report.message


def test_a_factor_is_put_down_to_the_batch_only_if_there_is_one():
    assert "batch" not in str(gradcheck(lambda w: np.sum(w**2), [1.0, 2.0], grad=[1.0, 2.0]))
    assert "batch has 3 rows" in str(gradcheck(lambda w: np.mean(w * np.arange(3.0)), 1.0, grad=3.0))


@pytest.mark.parametrize("size", [4, 500])
def test_a_penalty_that_is_left_out_is_named_even_where_the_function_edits_in_place(size):
    W, data = np.random.default_rng(2).normal(size=(2, size))

    def cost(W):
        products = np.zeros(size)
        products[:] = np.asarray(W, float) * data
        return products.sum() + 0.1 * np.sum(W * W)

    assert gradcheck(cost, W, grad=data + 0.2 * W).ok
    assert "0.2 times the array itself is added" in gradcheck(cost, W, grad=data).message
    assert "0.1 times the array itself is subtracted" in gradcheck(cost, W, grad=data + 0.3 * W).message
    assert "penalty" not in gradcheck(cost, W, grad=data + W * W).message


@pytest.mark.parametrize("factor", [2, 0])
def test_a_function_that_ignores_its_argument_is_refused(factor):
    W = np.ones(3)
    with pytest.raises(MicrogradError, match="does not use argument 0"):
        mp.gradcheck(lambda _: np.sum(W**2), W, grad=factor * W)


def test_a_function_that_is_only_flat_is_checked():
    x = -np.ones(3)
    for f in lambda x: np.maximum(x, 0).sum(), lambda x: np.where(x > 0, x, 0).sum():
        assert mp.gradcheck(f, x, grad=0 * x).ok and not mp.gradcheck(f, x, grad=-x).ok
    assert mp.gradcheck(lambda x, spare: x.sum(), x, x, grad=(-x, 0 * x)).ok


@pytest.mark.parametrize("seed", range(6))
def test_small_weights_among_many_kinks(seed):
    draw = np.random.default_rng(seed).normal
    X, W, up = 100 * draw(size=(30, 40)), 1e-4 * draw(size=(40, 30)), draw(size=(30, 30))
    right = X.T @ ((X @ W > 0) * up)

    def loss(W):
        return np.sum(np.maximum(0, X @ W) * up)

    assert mp.gradcheck(loss, W).ok
    assert mp.gradcheck(loss, W, grad=right).ok
    assert not mp.gradcheck(loss, W, grad=1.01 * right).ok


def test_a_sharp_bend_excuses_no_mistake():
    assert mp.gradcheck(np.log, 2e-6, grad=5e5).ok
    assert "should be 500000" in mp.gradcheck(np.log, 2e-6, grad=6e5).message


def test_a_function_that_rounds_to_float32_inside_is_not_blamed_on_the_gradient():
    W = np.linspace(0.1, 1, 12)
    with pytest.raises(mp.MicrogradError, match="less than float64"):
        mp.gradcheck(lambda W: float(np.tanh(W.astype(np.float32)).mean()), W, grad=1 / np.cosh(W) ** 2 / 12)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rounded", [np.float32, lambda x: np.round(x, 8), lambda x: (x + 1e8) - 1e8])
def test_rounding_inside_never_makes_a_right_gradient_wrong(rounded, seed):
    rng = np.random.default_rng(seed)
    A, b, w = rng.normal(size=(20, 4)), rng.normal(size=20), rng.normal(size=4) * 0.1 ** (seed % 4)
    right = 2 * A.T @ (A @ w - b) / 20 + 2 * w
    try:
        assert gradcheck(lambda w: np.mean((rounded(A @ w) - b) ** 2) + w @ w, w, grad=right).ok
    except MicrogradError as error:
        assert "less than float64" in str(error)


def test_a_slope_that_is_tiny_beside_the_loss_is_still_checked():
    def loss(w):
        return 10 + 1e-8 * np.sum(w**2)

    w = np.array([0.5, -1.0, 2.0])
    assert gradcheck(loss, w, grad=2e-8 * w).ok
    assert not gradcheck(loss, w, grad=1e-8 * w).ok


@pytest.mark.parametrize("height", [0, 1, 100, 1e4, 1e9])
def test_a_wide_nudge_is_not_misled_where_the_curve_bends_both_ways(height):
    assert gradcheck(lambda x: height + x**3, 0.0, grad=0.0).ok
    assert gradcheck(lambda x: height + np.sin(100 * x), 0.0, grad=100.0).ok


def test_a_pass_says_when_nudging_could_not_have_seen_a_mistake():
    assert "only to within" in gradcheck(lambda x: 1e9 + 1e-4 * x, 1.0, grad=2e-4).message
    assert "only to within" not in gradcheck(lambda x: 1 + 1e-4 * x, 1.0, grad=1e-4).message


def test_a_wide_nudge_does_not_trip_the_functions_own_check():
    def surprise(p):
        assert (p > 0).all()
        return -np.log(p).sum()

    p = np.array([0.0005, 0.4])
    assert gradcheck(surprise, p, grad=-1 / p).ok
    assert "sign" in gradcheck(surprise, p, grad=1 / p).message


def test_a_small_penalty_is_named_and_not_taken_for_rounding():
    W = np.array([1.0, -2.0, 3.0])
    report = mp.gradcheck(lambda W: 1000 * W.sum() + 0.1 * np.sum(W**2), W, grad=1000 + 0.1 * W)
    assert "0.1 times the array itself is added" in report.message


def test_rounding_where_contributions_cancel_is_neither_a_mistake_nor_a_factor():
    shift = mp.Tensor(np.zeros((2, 1)))
    loss = ((shift + np.ones((2, 3))) * np.array([0.1, 0.2, -0.3])).sum()
    assert mp.check_gradients(loss, {shift: np.full((2, 1), 1e-8, np.float32)}).ok
    message = mp.check_gradients(loss, {shift: np.full((2, 1), 0.5)}).message
    assert "times too" not in message and message.endswith("it should be 0.")
