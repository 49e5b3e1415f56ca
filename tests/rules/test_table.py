"""Every operation in the table against the oracle, to second order, in both modes."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as shapes

import micrograd_plus as mp
from micrograd_plus.engine import ordered
from micrograd_plus.rules import OPERATIONS, elementary, images, linear, products, reductions
from tests.rules import oracle
from tests.rules import textbook as by_hand
from tests.rules.oracle import elementwise

exp, log, sqrt = map(elementwise, (mpmath.exp, mpmath.log, mpmath.sqrt))
any_shape = shapes.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
full_shape = shapes.array_shapes(min_dims=0, max_dims=3, min_side=1, max_side=3)
some_axes = shapes.array_shapes(min_dims=1, max_dims=3, min_side=1, max_side=3)

# A case draws (our function, the oracle's function, the shapes of their arguments).
CASES = {}


def case(*names):
    def register(build):
        CASES.update({name: lambda draw, name=name: build(draw, name) for name in names})

    return register


def both(f, *argument_shapes):
    """For functions spelled the same on Tensors and on NumPy's object arrays."""
    return f, f, argument_shapes


def draw_axis(draw, shape):
    one = st.integers(-len(shape), len(shape) - 1) if shape else st.nothing()
    return draw(st.none() | one | shapes.valid_tuple_axes(len(shape)))


@case(*oracle.POINTWISE)
def _(draw, name):
    operation = OPERATIONS[name]
    drawn = draw(
        shapes.mutually_broadcastable_shapes(num_shapes=len(operation.rules), min_side=0, max_dims=3)
    )
    prepare = oracle.INTO_DOMAIN.get(name, lambda x: x)
    return (
        lambda x, *rest: 1.0 * operation(prepare(x), *rest),
        lambda x, *rest: elementwise(oracle.POINTWISE[name])(prepare(x), *rest),
        drawn.input_shapes,
    )


@case("sum", "prod", "mean", "max", "min")
def _(draw, name):
    shape = draw(any_shape if name in ("sum", "prod") else full_shape)
    axis, keepdims = draw_axis(draw, shape), draw(st.booleans())
    return both(lambda x: getattr(np, name)(x, axis, keepdims=keepdims), shape)


@case("var", "std")
def _(draw, name):
    shape = draw(shapes.array_shapes(min_dims=1, max_dims=3, min_side=2, max_side=3))
    axis = draw_axis(draw, shape) or None
    options = {"keepdims": draw(st.booleans()), "ddof": draw(st.integers(0, 1))}
    finish = sqrt if name == "std" else lambda x: x
    return (
        lambda x: getattr(np, name)(x, axis, **options),
        lambda x: finish(np.var(x, axis, **options)),
        [shape],
    )


@case("cumsum")
def _(draw, name):
    shape = draw(any_shape)
    axis = draw(st.none() | st.integers(-len(shape), len(shape) - 1)) if shape else None
    return both(lambda x: np.cumsum(x, axis), shape)


@case("centre")
def _(draw, name):
    return lambda x: reductions.centre(x, (0,)), lambda x: x - x.mean(0), [draw(some_axes)]


@case("softmax", "log_softmax", "logsumexp")
def _(draw, name):
    shape = draw(some_axes)
    axis = draw_axis(draw, shape)
    textbook = {
        "softmax": lambda x: exp(x) / exp(x).sum(axis, keepdims=True),
        "log_softmax": lambda x: x - log(exp(x).sum(axis, keepdims=True)),
        "logsumexp": lambda x: log(exp(x).sum(axis)),
    }
    return lambda x: getattr(mp, name)(x, axis), textbook[name], [shape]


@case("shift")
def _(draw, name):
    def ours(x):
        scores = x.to_values()
        return mp.stack(mp.softmax(scores)) * mp.logsumexp(scores) + mp.log_softmax(scores)

    def textbook(x):
        whole = exp(x).sum()
        return exp(x) / whole * log(whole) + x - log(whole)

    return ours, textbook, [(draw(st.integers(1, 4)),)]


@case("reshape")
def _(draw, name):
    shape = draw(any_shape)
    reshapes = [lambda x: x.reshape(shape[::-1]), np.ravel, np.squeeze, lambda x: np.expand_dims(x, -1)]
    return both(draw(st.sampled_from(reshapes)), shape)


@case("transpose")
def _(draw, name):
    shape = draw(any_shape)
    axes = draw(st.none() | st.permutations(range(-len(shape), 0)))
    return both(lambda x: np.transpose(x, axes), shape)


@case("broadcast")
def _(draw, name):
    drawn = draw(shapes.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=3))
    return both(lambda x: np.broadcast_to(x, drawn.result_shape), drawn.input_shapes[0])


@case("astype")
def _(draw, name):
    return lambda x: x.astype(np.float64), lambda x: x, [draw(any_shape)]


@case("item")
def _(draw, name):
    return lambda x: linear.item(x.sum()), np.sum, [draw(some_axes)]


@case("element")
def _(draw, name):
    return lambda x: mp.stack(x.to_values()), lambda x: x, [draw(some_axes)]


@case("index")
def _(draw, name):
    shape = draw(some_axes)
    places = shapes.integer_array_indices(shape, result_shape=shapes.array_shapes(max_dims=2, max_side=3))
    key = draw(
        shapes.basic_indices(shape, allow_newaxis=True)
        | places
        | places.map(lambda arrays: (..., arrays[-1].tolist()))
        | places.map(lambda arrays: (arrays[0], None, ...))
        | st.integers(1, len(shape)).flatmap(lambda n: shapes.arrays(bool, shape[:n]))
    )
    return both(lambda x: x[key] * x[key] + x.sum(), shape)


@case("scatter")
def _(draw, name):
    places = np.array(draw(st.lists(st.integers(0, 2), min_size=1, max_size=5)))
    return (
        lambda x: linear.scatter(x, (3,), (linear.ARRAY,), places),
        lambda x: [sum(x[places == place]) for place in range(3)],
        [places.shape],
    )


@case("pad")
def _(draw, name):
    shape = draw(shapes.array_shapes(max_dims=2, max_side=3))
    pair = st.tuples(st.integers(0, 2), st.integers(0, 2))
    widths = draw(st.integers(0, 2) | pair | st.tuples(*[pair] * len(shape)))
    mode = draw(st.sampled_from(["edge", "reflect", "symmetric", "wrap"]))
    return both(lambda x: np.pad(x, widths, constant_values=2) * np.pad(x, widths, mode), shape)


@case("stack")
def _(draw, name):
    shape = draw(any_shape)
    axis = draw(st.integers(-len(shape) - 1, len(shape)))
    return both(lambda a, b: np.stack([a, b, np.ones(shape), a], axis), shape, shape)


@case("concatenate")
def _(draw, name):
    shape = list(draw(some_axes))
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    other = shape.copy()
    other[axis] = draw(st.integers(0, 3))
    axis = draw(st.sampled_from([axis, None]))
    return both(lambda a, b: np.concatenate([a, b, a], axis), shape, other)


@case("matmul")
def _(draw, name):
    drawn = draw(shapes.mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=2, max_side=2))
    return both(draw(st.sampled_from([np.matmul, np.dot])), *drawn.input_shapes)


@case("affine")
def _(draw, name):
    shape, units = draw(some_axes), draw(st.integers(1, 3))
    return products.affine, lambda x, w, b: x @ w.T + b, [shape, (units, shape[-1]), (units,)]


@case("weighted_sum")
def _(draw, name):
    n = draw(st.integers(1, 3))
    return (
        lambda w, x, b: (
            products.weighted_sum(*w.to_values(), *x.to_values(), b.to_values())
            * mp.dot(x.to_values(), range_of(n))
        ),
        lambda w, x, b: (w @ x + b) * (x @ range_of(n)),
        [(n,), (n,), ()],
    )


@case("negative_log_likelihood")
def _(draw, name):
    shape = draw(some_axes)
    return OPERATIONS[name], lambda log_p, target: -np.mean((log_p * target).sum(-1)), [shape, shape]


@case("probabilities", "distributions")
def _(draw, name):
    def normalised(x):
        return x * x / (x * x).sum(-1, keepdims=True)

    return lambda x: OPERATIONS[name](normalised(x)), normalised, [draw(some_axes)]


@case("einsum")
def _(draw, name):
    subscripts = draw(st.sampled_from(EINSUMS))
    sizes = {"i": 2, "j": 3, "k": 2, "b": 1}
    terms = subscripts.partition("->")[0].replace("...", "k").split(",")
    argument_shapes = [tuple(sizes[letter] for letter in term) for term in terms]
    if subscripts == "ij,ij->i":
        argument_shapes[draw(st.integers(0, 1))] = draw(st.sampled_from([(1, 3), (2, 1)]))
    return both(lambda *xs: np.einsum(subscripts, *xs), *argument_shapes)


EINSUMS = [
    "ij,jk->ik",
    "ji",
    "ii",
    "ii->i",
    "ij->",
    "ij,k->j",
    "iij,j->i",
    "...ij,...j",
    "i,ij,j",
    "ij,ij->i",
    ",bi",
]


@case("sort", "argsort", "sort_by")
def _(draw, name):
    shape = draw(some_axes)
    axis = draw(st.integers(0, len(shape) - 1))
    if name == "sort":
        axis = draw(st.sampled_from([axis, axis - len(shape), None]))
        return both(lambda x: np.sort(x, axis), shape)
    return (
        lambda t, x: reductions.sort_by(t, reductions.argsort(x, (axis,)), (axis,)),
        lambda t, x: np.take_along_axis(t, x.argsort(axis).argsort(axis), axis),
        [shape, shape],
    )


@case("solve", "inv", "det", "cofactors", "log_abs_det", "sign_of_det", "cholesky")
def _(draw, name):
    n = draw(st.integers(1, 3))
    shape = (*draw(st.sampled_from([(), (2,)])), n, n)
    if name == "solve":
        other = draw(st.sampled_from([(n,), (n, 2), (2, n, 1)]))
        return np.linalg.solve, lambda a, b: by_hand.inv(a) @ b, [shape, other]
    ours, theirs = {
        "inv": (np.linalg.inv, by_hand.inv),
        "det": (np.linalg.det, by_hand.det),
        "cofactors": (OPERATIONS["cofactors"], by_hand.cofactors),
        "log_abs_det": (lambda a: np.linalg.slogdet(a).logabsdet, lambda a: log(abs(by_hand.det(a)))),
        "sign_of_det": (
            lambda a: np.linalg.slogdet(a).sign * np.linalg.det(a),
            lambda a: abs(by_hand.det(a)),
        ),
        "cholesky": (lambda a: np.linalg.cholesky(a @ a.mT), lambda a: by_hand.cholesky(a @ a.mT)),
    }[name]
    return ours, theirs, [shape]


pair = st.tuples(st.integers(1, 2), st.integers(1, 2))


@case("conv2d", "conv_transpose2d", "weighted_patches")
def _(draw, name):
    size, stride, padding = draw(pair), draw(pair), tuple(each - 1 for each in draw(pair))
    (batch, channels), steps = draw(pair), (stride, padding)
    x, weight = (batch, channels, 3, 2), (3 - channels, channels, *size)
    t = by_hand.conv2d(np.zeros(x), np.zeros(weight), *steps).shape
    if name == "conv2d":
        return (
            lambda x, w, b: mp.conv2d(x, w, b, *steps),
            lambda x, w, b: by_hand.conv2d(x, w, *steps) + b[:, None, None],
            [x, weight, weight[:1]],
        )
    if name == "conv_transpose2d":
        return (
            lambda t, w: images.conv_transpose2d(t, w, x[2:], *steps),
            lambda t, w: by_hand.transposed(lambda unit: by_hand.conv2d(unit, w, *steps), t, x),
            [t, weight],
        )
    return (
        lambda t, x: images.weighted_patches(t, x, size, *steps),
        lambda t, x: np.tensordot(t, by_hand.windows(x, size, *steps), [(0, 2, 3), (0, 2, 3)]),
        [t, x],
    )


@case("max_pool2d", "avg_pool2d", "to_winners", "at_winners", "shared_out")
def _(draw, name):
    window, x = (draw(pair), draw(pair)), (1, draw(st.integers(1, 2)), 3, draw(st.integers(2, 3)))
    t = by_hand.windows(np.zeros(x), *window).shape[:4]

    def mean(x):
        return by_hand.windows(x, *window).mean((4, 5))

    def to_winners(t, keys):
        return by_hand.transposed(lambda unit: by_hand.at_winners(unit, keys, *window), t, x)

    return {
        "max_pool2d": (lambda x: mp.max_pool2d(x, *window), lambda x: by_hand.at_winners(x, x, *window), [x]),
        "avg_pool2d": (lambda x: mp.avg_pool2d(x, *window), mean, [x]),
        "to_winners": (lambda *xs: images.to_winners(*xs, *window), to_winners, [t, x]),
        "at_winners": (
            lambda *xs: images.at_winners(*xs, *window),
            lambda *xs: by_hand.at_winners(*xs, *window),
            [x, x],
        ),
        "shared_out": (
            lambda t: images.shared_out(t, x[2:], *window),
            lambda t: by_hand.transposed(mean, t, x),
            [t],
        ),
    }[name]


@case("lstm")
def _(draw, name):
    (batch, units), time = draw(st.sampled_from([(1, 2), (2, 1)])), draw(st.sampled_from([3, 1]))

    def joined(hidden, state):
        return hidden + (state[0] * state[1])[:, None]

    return (
        lambda *xs: joined(*mp.lstm(*xs[:4], xs[4:])),
        lambda *xs: joined(*by_hand.lstm(*xs, exp)),
        [(batch, time, 3), (4 * units, 3), (4 * units, units), (4 * units,), (batch, units), (batch, units)],
    )


def range_of(n):
    return list(range(1, n + 1))


def test_no_operation_arrives_unchecked():
    bend_the_maths = {"hold", "as_recorded"}  # checked with the compiler, and in test_record.py
    read_labels = {"one_hot", "signs", "tokens"}  # they have no slope; checked with the losses
    assert set(OPERATIONS) - bend_the_maths - read_labels == set(CASES)


def away_from_kinks(random, argument_shapes):
    """Numbers of either sign, no two of the same size and none near 0."""
    sizes = [math.prod(shape) for shape in argument_shapes]
    numbers = random.permutation(np.linspace(0.3, 2, sum(sizes))) * random.choice([-1, 1], sum(sizes))
    return [part.reshape(shape) for part, shape in zip(np.split(numbers, np.cumsum(sizes)), argument_shapes)]


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_on_arrays(name):
    is_slow = OPERATIONS[name] in (*vars(images).values(), OPERATIONS["lstm"])
    is_like_many_others = OPERATIONS[name] in elementary.IN_NUMPY
    examples = settings().max_examples // (8 if is_slow or is_like_many_others else 2)

    @settings(max_examples=examples)
    @given(st.data(), st.integers(0, 2**32))
    def check(data, seed):
        check_on_arrays(name, data, seed)

    check()


def check_on_arrays(name, data, seed):
    ours, textbook, argument_shapes = CASES[name](data.draw)
    random = np.random.default_rng(seed)
    arrays = away_from_kinks(random, argument_shapes)
    u, v = ([random.normal(size=shape) for shape in argument_shapes] for _ in range(2))

    leaves = [mp.Tensor(array) for array in arrays]
    out = ours(*leaves)
    assert OPERATIONS[name] in [node.operation for node in ordered(out)]
    assert_close(out.data, oracle.derivative(textbook, arrays))

    weights = random.normal(size=np.shape(out.data))
    np.sum(out * mp.Tensor(weights)).backward()
    slope = oracle.derivative(textbook, arrays, u)
    assert [leaf.grad.shape for leaf in leaves] == [array.shape for array in arrays]
    assert_close(sum(np.sum(leaf.grad * part) for leaf, part in zip(leaves, u)), np.sum(slope * weights))

    def on_plane(s, t):
        return ours(*[s * mp.Tensor(a) + t * mp.Tensor(b) + x for x, a, b in zip(arrays, u, v)])

    def squared(s, t):  # the square makes `grad` vary too, so that the rule's own rules are used
        return np.sum(on_plane(s, t) ** 2 * mp.Tensor(weights))

    assert_close(mp.jvp(lambda s: on_plane(s, 0.0), 0.0, 1.0)[1], slope)
    first_slope = oracle.derivative(textbook, arrays, [u[0], *[0 * part for part in u[1:]]])
    with mp.no_grad():
        jacobian = mp.jacobian(lambda x: ours(x, *leaves[1:]))(arrays[0])
    hessian = mp.hessian(lambda st: squared(*st))(np.zeros(2))
    assert_close(np.reshape(jacobian, (*slope.shape, arrays[0].size)) @ u[0].ravel(), first_slope)
    curvature = oracle.derivative(lambda *xs: np.sum(np.asarray(textbook(*xs)) ** 2 * weights), arrays, u, v)
    assert_close(hessian[0, 1], curvature)
    assert_close(mp.grad(mp.grad(squared, 0), 1)(0.0, 0.0), curvature)
    assert_close(mp.jvp(lambda t: mp.grad(squared)(0.0, t), 0.0, 1.0)[1], curvature)
    assert_close(mp.grad(lambda t: mp.jvp(lambda s: squared(s, t), 0.0, 1.0)[1])(0.0), curvature)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=5)
@given(st.data())
def test_float32_stays_float32(name, data):
    ours, _, argument_shapes = CASES[name](data.draw)
    leaves = [
        mp.Tensor(x.astype(np.float32)) for x in away_from_kinks(np.random.default_rng(0), argument_shapes)
    ]
    out = ours(*leaves)
    out.backward(*[np.ones(out.shape)] if isinstance(out, mp.Tensor) else [])
    assert {leaf.grad.dtype for leaf in leaves} == {np.dtype(np.float32)}
    through_float64 = {"astype", "item", "element", "shift", "weighted_sum", "stack"}
    if name not in {"greater", "at_least", "equal", "unequal", *through_float64}:
        assert out.dtype == np.float32


@pytest.mark.parametrize("name", oracle.POINTWISE)
@settings(max_examples=settings().max_examples // 4)
@given(st.integers(0, 2**32))
def test_on_floats_to_third_order(name, seed):
    operation, textbook = OPERATIONS[name], elementwise(oracle.POINTWISE[name])
    numbers = [float(x) for x in away_from_kinks(np.random.default_rng(seed), [()] * len(operation.rules))]
    if name in oracle.INTO_DOMAIN:
        numbers[0] = oracle.INTO_DOMAIN[name](numbers[0])
    units = np.eye(len(numbers))

    leaves = [mp.Value(number) for number in numbers]
    out = operation(*leaves)
    out.backward()
    assert type(out.data) is float
    assert_close(out.data, oracle.derivative(textbook, numbers))
    assert_close(
        [leaf.grad for leaf in leaves], [oracle.derivative(textbook, numbers, unit) for unit in units]
    )
    third = mp.grad(mp.grad(mp.grad(operation, 0), -1), 0)(*numbers)
    assert_close(third, oracle.derivative(textbook, numbers, units[0], units[-1], units[0]))


@pytest.mark.parametrize("name", oracle.POINTWISE)
@given(st.lists(st.sampled_from([-1000.0, -2.0, -1.0, 0.0, 0.5, 1.0, 2.0, 1000.0]), min_size=3, max_size=3))
def test_value_and_tensor_agree_even_at_kinks_and_errors(name, numbers):
    operation = OPERATIONS[name]

    def outcome(make):
        leaves = [make(number) for number in numbers[: len(operation.rules)]]
        try:
            out = 1.0 * operation(*leaves)
            out.backward()
        except mp.MicrogradError as error:
            return type(error)
        return [out.item(), *[np.ravel(leaf.grad)[0] for leaf in leaves]]

    scalar = outcome(mp.Value)
    assert outcome(lambda x: mp.Tensor([x])) == (
        scalar if isinstance(scalar, type) else pytest.approx(scalar)
    )
