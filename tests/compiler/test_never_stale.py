"""Everything that could make a replay differ from the function: each is seen, or refused with its cause."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn
from micrograd_plus.compiler import CompileError, EagerWarning
from tests.compiler.harness import Pair, batches, tensor, values

SIGNS = [(x,) for x in (1.0, -2.0, 3.0, -0.5, 0.0)]
RATE = 1.0


def with_rate(x):
    return x * RATE


# Branches and reads


@pytest.mark.parametrize(
    "loss",
    [
        lambda z: z * z if z > 0 else -z,
        lambda z: z * z if z.data > 0 else -z,
        lambda z: z * z if z.item() <= 0 else -z,
        lambda z: z * z if z else z + 1,
        lambda z: z * z if z == 0 else z + 1,
        lambda z: max(z, z * 0.5),
        lambda z: sorted([z, -z], key=lambda each: each.data)[0],
    ],
)
@pytest.mark.parametrize("kind", [Value, Tensor])
def test_a_branch_gets_a_recording_for_each_way(loss, kind):
    w = kind(2.0)
    Pair(lambda x: loss(w * x), [w]).replays(SIGNS, recordings=2)


@pytest.mark.parametrize(
    "loss",
    [
        lambda z: mp.where(z > 0, z * z, -z),
        lambda z: mp.where(z != 0, z * z, z),
        lambda z: mp.where((z > 0) & (z < 3), z * z, z),
        lambda z: mp.maximum(z, 0.5 * z),
        lambda z: z * z.data + z.item(),
        lambda z: z * z.detach(),
        lambda z: z * type(z)(z.data),
        lambda z: z * np.exp(z.data),
        lambda z: z * mp.no_grad()(lambda: z * z)(),
    ],
)
@pytest.mark.parametrize("kind", [Value, Tensor])
def test_switches_and_reads_of_data_need_only_one_recording(loss, kind):
    w = kind(2.0)
    Pair(lambda x: loss(w * x), [w]).replays(SIGNS)


def test_reads_of_an_array_are_replayed():
    w = tensor(3, 4)

    def loss(X):
        scores = X @ w
        shifted = scores - scores.data.max(axis=1, keepdims=True)
        return shifted.exp()[np.arange(5), scores.argmin(1)].sum()

    Pair(loss, [w], tolerance=0).replays(batches((5, 3)))


def test_a_loop_that_runs_until_a_condition_holds():
    (w,) = params = [Value(2.0)]

    def loss(x):
        y = w * x
        while y < 10:
            y = y * 3
        return y

    Pair(loss, params).replays([(1.0,), (2.5,), (9.0,)], recordings=3)


def test_a_read_that_never_settles_stays_right_and_warns_once():
    (w,) = params = values(1)
    pair = Pair(lambda: w * math.exp(w.data), params)
    with pytest.warns(EagerWarning, match=r"test_never_stale.py, line \d+.*np.exp") as caught:
        for _ in range(100):
            pair()
            w.data += 0.01
    assert len(caught) == 1
    assert pair.step.traces <= 10


# What the function closes over


def test_leaves_that_are_not_parameters_are_read_afresh_and_get_no_gradient():
    w, other, table = Value(2.0), Value(3.0), Tensor([1.0, 2.0])
    frozen = other * 2
    step = mp.compile(lambda: (w * other * table).sum() + frozen, [w])
    for number in range(5):
        other.data, table.data[0], w.grad = number, -number, 0
        assert (step(), w.grad) == (2 * number * (2 - number) + 6, number * (2 - number))
    assert other.grad == 0
    assert not table.grad.any()


def test_a_result_computed_from_parameters_before_the_call_is_refused():
    w = Value(2.0)
    doubled = w * 2
    with pytest.raises(CompileError, match=r"'doubled'.*inside the function"):
        mp.compile(lambda: doubled * w, [w])()


def test_a_global_that_changes_is_seen_through_a_helper(monkeypatch):
    (w,) = params = values(1)
    pair = Pair(lambda: with_rate(w), params)
    for rate in 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0:
        monkeypatch.setitem(globals(), "RATE", rate)
        pair()
    assert pair.runs() == 2


class Slotted:
    __slots__ = ("rate",)


class Trainer:
    rate = 1.0

    @property
    def doubled(self):
        return 2 * self.rate

    def loss(self, w):
        return w * self.doubled

    @staticmethod
    def scaled(w):
        return w * Trainer.rate


def closed_over_things():
    def entry(thing, read, key=0):
        return read, lambda number: thing.__setitem__(key, number)

    def attribute(thing, read=None):
        thing.rate = 1.0
        return read or (lambda w: w * thing.rate), lambda number: setattr(thing, "rate", number)

    rate = 1.0

    def set_rate(number):
        nonlocal rate
        rate = number

    array, wide, rows, table = np.ones(3), np.ones((4, 4)), [[1.0], [2.0]], {"rate": 1.0}
    column, locked, trainer, settings = wide[:, 1], array.view(), Trainer(), SimpleNamespace()
    locked.flags.writeable = False
    slope = mp.grad(lambda x: x * table["rate"])
    return {
        "variable": (lambda w: w * rate, set_rate),
        "array": entry(array, lambda w: (Tensor(array) * w).sum()),
        "read-only view": entry(array, lambda w: w * locked[0]),
        "column": entry(wide, lambda w: w * column.sum(), (0, 1)),
        "nested list": entry(rows[0], lambda w: w * rows[0][0]),
        "inside mp.grad": entry(table, lambda w: w * slope(w), "rate"),
        "dict": entry(table, lambda w: w * table["rate"], "rate"),
        "default": entry(table, lambda w, known=table: w * known["rate"], "rate"),
        "partial": entry(table, partial(lambda known, w: w * known["rate"], table), "rate"),
        "namespace": attribute(SimpleNamespace()),
        "getattr": attribute(settings, lambda w: w * getattr(settings, "rate", 0)),
        "slot": attribute(Slotted()),
        "method": attribute(trainer, trainer.loss),
        "patched method": (
            lambda w: trainer.loss(w),
            lambda number: setattr(trainer, "loss", lambda w: w * number),
        ),
        "class": attribute(Trainer, lambda w: Trainer.scaled(w)),
    }


@pytest.mark.parametrize("thing", closed_over_things())
def test_a_change_to_anything_closed_over_is_seen(thing):
    use, change = closed_over_things()[thing]
    (w,) = params = values(1)
    pair = Pair(lambda: use(w), params)
    losses = set()
    for number in 1.0, 2.0, 3.0:
        change(number)
        losses |= {pair() for _ in range(5)}
    assert len(losses) == 3
    assert pair.runs() == 3


def test_an_array_that_is_replaced_or_a_variable_that_is_deleted():
    w, data = tensor(3), np.ones(3)
    pair = Pair(lambda: (w * data).sum(), [w])  # noqa: F821
    for _ in range(3):
        for _ in range(3):
            pair()
        data = data * 2
    del data
    with pytest.raises(NameError):
        pair.step()


@pytest.mark.parametrize("data", [np.arange(4.0), np.arange(40_000.0), np.array(values(4))])
def test_an_array_that_is_reshaped_in_place(data):
    (w,) = params = values(1)
    pair = Pair(lambda: w * data.ravel()[1] * len(data), params)
    first = [pair() for _ in range(3)][-1]
    data.resize(2, data.size // 2)
    assert pair() == pytest.approx(first * 2 / data.size)


def test_an_array_that_the_function_reshapes_is_reshaped_once_a_call():
    (w,) = params = [Value(1.0)]
    data = np.zeros(4)

    def loss():
        data.resize(1, *data.shape)
        return w * data.ndim

    step = mp.compile(loss, params)
    with pytest.warns(EagerWarning):
        assert [step() for _ in range(3)] == [2, 3, 4]


def test_a_transposed_array_of_values_is_replayed_until_one_is_replaced():
    params = values(5)
    table = np.array(params[:4]).reshape(2, 2).T
    pair = Pair(lambda x: (table[0] * x).sum(), params)
    pair.replays(SIGNS)
    table[0, 1] = params[4]
    assert pair(1.0) == pytest.approx(params[0].data + params[4].data)


def test_a_constant_that_changes_at_every_call_is_named():
    (w,) = params = values(1)
    pair = Pair(lambda: w * strength, params)
    with pytest.warns(EagerWarning, match=r"strength keeps changing .*line \d+.*Pass it as an argument"):
        for strength in range(30):  # noqa: B007
            pair()


def test_attributes_that_the_function_never_names_may_change():
    trainer, (w,) = Trainer(), values(1)
    pair = Pair(lambda: trainer.loss(w), [w])
    for trainer.steps_taken in range(10):
        pair()
    assert pair.runs() == 1


def test_changes_to_a_model_are_seen():
    model = nn.Sequential([nn.Dense(3, "tanh", input_dim=2), nn.Dense(3)], seed=0)
    pair = Pair(lambda X: (model(X) ** 2).sum(), model.parameters())
    changes = [
        lambda: setattr(model[0], "activation", nn.ACTIVATIONS["relu"]),
        lambda: setattr(model[1], "bias", Tensor(np.ones(3, np.float32))),
        lambda: setattr(model[0].bias, "data", np.ones(3, np.float64)),
        lambda: model.layers.pop(),
    ]
    for change in [*changes, list]:
        for (X,) in batches((4, 2), count=3):
            pair(X.astype(np.float32))
        change()


def keepers():
    state, log, array = SimpleNamespace(mean=np.zeros(3)), [], np.zeros(3)

    def running_mean(z):
        state.mean = 0.5 * state.mean + z.data

    def in_place(z):
        array[:] *= 0.5
        array[:] = array + z.data

    return {
        "attribute": (running_mean, lambda: state.mean.tolist()),
        "array": (in_place, array.tolist),
        "log": (lambda z: log.append({"total": z.sum().item()}), lambda: log),
    }


@pytest.mark.parametrize("kept_in", keepers())
def test_a_function_that_keeps_numbers_from_each_pass_goes_on_keeping_them(kept_in):
    w, (keep, kept), (keep_eagerly, kept_eagerly) = tensor(3), keepers()[kept_in], keepers()[kept_in]
    step = mp.compile(lambda x: (keep(w * x), (w * x).sum())[1], [w])
    with pytest.warns(EagerWarning, match=r"test_never_stale.py, line"):
        for (x,) in batches(3):
            step(x)
            keep_eagerly(w * x)
    assert kept() == kept_eagerly()


@pytest.mark.parametrize(
    ("use", "name"),
    [
        (lambda model, X: model.predict(X), "predict"),
        (lambda model, X: model.classify(X), "classify"),
        (lambda model, X: model.to_dense()(X), "to_dense"),
    ],
)
def test_outputs_that_a_model_computes_outside_the_graph_are_never_replayed(use, name):
    teacher, w = nn.MLP(2, [3, 2]), tensor(1)
    pair = Pair(lambda X: (w * use(teacher, X)).sum(), [w])
    with pytest.warns(EagerWarning, match=name):
        for (X,) in batches((4, 2)):
            pair(X)
            teacher.parameters()[-1].data += 1


# Operations of the user's own


def test_a_closure_operation_runs_eagerly():
    def cube(x):
        out = Value(x.data**3, (x,), "cube")
        out._backward = lambda: setattr(x, "grad", x.grad + 3 * x.data**2 * out.grad)
        return out

    w = Value(2.0)
    with pytest.warns(EagerWarning, match=r"_backward.*define_operation"):
        assert Pair(lambda: cube(w) + 1, [w])() == 9


def test_a_defined_operation_may_branch_or_call_numpy_in_its_rule():
    kink = mp.define_operation("kink", lambda x: max(x, 0.1 * x), lambda g, out, x: g if x > 0 else 0.1 * g)
    running = mp.define_operation("running", np.cumsum, lambda g, out, x: np.cumsum(g[::-1])[::-1])
    w, row = Value(2.0), tensor(4)
    Pair(lambda x: sum(kink(w * x + at) for at in range(-99, 99)), [w]).replays(SIGNS)
    Pair(lambda x: (running(row * x) ** 2).sum(), [row]).replays(SIGNS)


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_a_derivative_inside_the_function(kind):
    w = kind(0.7)
    Pair(lambda x: (mp.grad(lambda t: mp.tanh(w * t))(kind(x)) - 1) ** 2, [w]).replays(SIGNS)
    Pair(lambda x: w * mp.grad(lambda t: mp.relu(t) ** 3)(x), [w]).replays(SIGNS)


@pytest.mark.parametrize("replacement", [Tensor(1.0), Value(1.0), 1.0])
@pytest.mark.parametrize("kind", [Value, Tensor])
def test_a_parameter_replaced_by_its_equal_gets_no_more_gradient(kind, replacement):
    params = [kind(1.0), kind(2.0)]
    used = list(params)
    pair = Pair(lambda x: used[0] * used[1] * x, params)
    for x in 1.0, 2.0, 3.0:
        pair(x)
    used[0] = replacement
    pair(4.0)
    assert params[0].grad == 0


@pytest.mark.parametrize(
    "risky", [lambda w, x: mp.log(w * x), lambda w, x: w * (1 / x), lambda w, x: w * (1 % x)]
)
@pytest.mark.parametrize("kind", [Value, Tensor])
def test_an_error_that_the_function_catches_is_not_replayed_for_ever(kind, risky):
    w = kind(2.0)

    def loss(x):
        try:
            return risky(w, x)
        except ArithmeticError:
            return w / 2

    pair = Pair(loss, [w])
    with pytest.warns(EagerWarning, match="it catches errors"):
        for x in 0.0, 0.0, 0.0, 3.0:
            pair(x)


def test_a_derivative_at_a_plain_number_is_a_plain_number():
    a, b = params = [Value(0.5), Value(2.0)]
    pair = Pair(lambda x: b * mp.grad(lambda t: mp.relu(a * t))(x), params)
    pair.replays([(x,) for x in (-1.0, -2.0, -3.0, 1.0)])


@pytest.mark.parametrize(
    "slopes",
    [
        lambda f, x: mp.jacobian(f)(x),
        lambda f, x: mp.hessian(lambda t: f(t).sum())(x),
        lambda f, x: sum(mp.jvp(f, x, x)),
        lambda f, x: sum(mp.value_and_grad(lambda t: f(t).sum())(x)),
    ],
)
@pytest.mark.parametrize("kind", [Tensor, np.negative])
def test_each_transform_inside_the_function(kind, slopes):
    w = tensor(3, 3)
    Pair(lambda x: (w * slopes(lambda t: mp.tanh(t @ w), kind(x))).sum(), [w]).replays(batches(3))


def test_a_step_of_descent_inside_the_function():
    w = tensor(3)
    Pair(lambda X: ((w - 0.1 * mp.grad(lambda v: ((X @ v) ** 2).sum())(w)) ** 2).sum(), [w]).replays(
        batches((4, 3))
    )


def test_a_rule_that_branches_inside_a_derivative_is_guarded():
    kink = mp.define_operation("kink", lambda x: max(x, 0.1 * x), lambda g, out, x: g if x > 0 else 0.1 * g)
    w = Value(2.0)
    pair = Pair(lambda x: mp.grad(lambda t: kink(w * t))(Value(x)), [w])
    pair.replays([(x,) for x in (1.0, 2.0, 3.0, -1.0)], recordings=2)


def test_a_cross_entropy_looks_behind_a_detached_softmax():
    w = tensor(2, 3)
    Pair(lambda x: w.sum() * nn.cross_entropy(mp.softmax(w * x).detach(), [0, 2]), [w]).replays(batches(3))


@pytest.mark.parametrize("count", [3, 1000])
@pytest.mark.parametrize("change", ["swap", "freeze", "move", "grow", "equal number"])
def test_a_change_among_few_things_or_many_is_seen(count, change):
    params = values(count)
    first, second, scale = params[:2], params[2:], [0.5]
    pair = Pair(lambda: sum(w * at for at, w in enumerate(first + second)) * scale[0] + sum(first), params)
    pair.replays([()])
    if change == "swap":
        first.reverse()
    elif change == "freeze":
        first[1] = first[1].data
    elif change == "move":
        second.insert(0, first.pop())
    elif change == "grow":
        second.append(2.0)
    else:
        scale[0] = float("0.5")
    pair(), pair()
    assert pair.runs() == 1 + (change != "equal number")
