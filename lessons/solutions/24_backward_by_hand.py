# %% [markdown]
# # Solutions to lesson 24

# %% hint 24.1 [markdown]
# Say that `A` is (2, 3) and `B` is (3, 4), so that `d_C` is (2, 4). `d_A` is made from `d_C` and `B`, and
# must be (2, 3). There is only one way to multiply them, with one transpose, that gives that shape. Then do
# the same for `d_B`, which is made from `d_C` and `A`.


# %% solution 24.1
def product_backward(A, B, d_C):
    d_A = d_C @ B.T
    d_B = A.T @ d_C
    return d_A, d_B


# %% solution 24.1 [markdown]
# It is the rule for a product of two numbers: each factor gets the upstream gradient times the other factor.
# With matrices, the other factor is transposed, and stays on its own side. So one product going forward costs
# two going back.

# %% check 24.1
rng = np.random.default_rng(0)
for rows, inner, columns in (3, 3, 3), (2, 3, 4):  # square first, where a slip gives numbers to look at
    A = Tensor(rng.normal(size=(rows, inner)), label="A")
    B = Tensor(rng.normal(size=(inner, columns)), label="B")
    upstream = rng.normal(size=(rows, columns))
    got = product_backward(A.data.copy(), B.data.copy(), upstream.copy())
    assert isinstance(got, (tuple, list)) and len(got) == 2, "Return two gradients: `d_A, d_B`."
    report = mp.check_gradients(((A @ B) * upstream).sum(), dict(zip((A, B), got)))
    assert report.ok, report.message

# %% hint 24.2 [markdown]
# First find each gradient as if all three arrays had the full shape. Then add up along the axis in which the
# array was copied: axis 0 for `gain`, and axis 1 for `shift`. To keep `d_shift` a column, say
# `keepdims=True`.


# %% solution 24.2
def broadcast_backward(X, gain, shift, d_Y):
    d_X = d_Y * gain
    d_gain = (d_Y * X).sum(axis=0)
    d_shift = d_Y.sum(axis=1, keepdims=True)
    return d_X, d_gain, d_shift


# %% solution 24.2 [markdown]
# `X` was not copied, so its gradient needs no sum. The numbers in `shift` appear nowhere in the answer,
# because the local derivative of an addition is 1, whatever is added.

# %% check 24.2
rng = np.random.default_rng(0)
for rows, columns in (3, 3), (2, 5):
    shapes = {"X": (rows, columns), "gain": (columns,), "shift": (rows, 1)}
    X, gain, shift = leaves = [Tensor(rng.normal(size=shape), label=name) for name, shape in shapes.items()]
    upstream = rng.normal(size=(rows, columns))
    got = broadcast_backward(*(leaf.data.copy() for leaf in leaves), upstream.copy())
    assert isinstance(got, (tuple, list)) and len(got) == 3, "Return three gradients: `d_X, d_gain, d_shift`."
    report = mp.check_gradients(((X * gain + shift) * upstream).sum(), dict(zip(leaves, got)))
    assert report.ok, report.message

# %% hint 24.3 [markdown]
# Each row of logits affects only its own example's loss, and you know the gradient of that. What does taking
# the mean of `len(labels)` losses do to each one's gradient?


# %% solution 24.3
def cross_entropy_backward(logits, labels):
    p = mp.softmax(logits)
    y = nn.one_hot(labels, classes=logits.shape[1])
    return (p - y) / len(labels)


# %% solution 24.3 [markdown]
# The mean hands each example an equal share of the gradient. If you forget to divide, the network still
# learns, but as if its learning rate were multiplied by the size of the batch. That is why this slip so often
# goes unnoticed.

# %% check 24.3
rng = np.random.default_rng(0)
for labels, classes in ([2, 0, 2, 1, 0], 3), ([3, 1], 4):
    logits = Tensor(rng.normal(size=(len(labels), classes)), label="logits")
    got = cross_entropy_backward(logits.data.copy(), np.array(labels))
    report = mp.check_gradients(nn.cross_entropy(logits, labels, from_logits=True), {logits: got})
    assert report.ok, report.message

# %% hint 24.4 [markdown]
# `std` and `mean` are columns that were broadcast, so each of their gradients ends in
# `.sum(axis=1, keepdims=True)`. `centred` gets `d_out / std` from the division. It also gets a share of
# `d_variance`, through a mean (divide by `n`) and a square (multiply by `2 * centred`). `x` gets all of
# `d_centred`, and a share of `d_mean`.


# %% solution 24.4
def normalise_backward(x, d_out):
    _, centred, _, std, _ = normalise(x)
    n = x.shape[1]
    d_std = (d_out * -centred / std**2).sum(axis=1, keepdims=True)
    d_variance = d_std / (2 * std)
    d_centred = d_out / std + d_variance / n * 2 * centred
    d_mean = -d_centred.sum(axis=1, keepdims=True)
    d_x = d_centred + d_mean / n
    return d_std, d_variance, d_centred, d_mean, d_x


# %% solution 24.4 [markdown]
# Look at the last two lines. Together they subtract from `d_centred` its own mean, so each row of `d_x` adds
# up to 0, as you predicted. `nn.LayerNorm` is this, followed by a gain and a bias for each column, and you
# went back through a gain in exercise 24.2.

# %% check 24.4
rng = np.random.default_rng(0)
for shape in (3, 3), (2, 5):
    x, upstream = Tensor(rng.normal(size=shape), label="x"), rng.normal(size=shape)
    mean, centred, variance, std, out = normalise(x)
    mean.label, centred.label, variance.label, std.label = "mean", "centred", "variance", "std"
    out.label = "out"
    got = normalise_backward(x.data.copy(), upstream.copy())
    assert isinstance(got, (tuple, list)) and len(got) == 5, "Return all five gradients, in the order given."
    written = {node: d for node, d in zip((std, variance, centred, mean, x), got) if d is not ...}
    report = mp.check_gradients((out * upstream).sum(), written)
    if len(written) < 5:
        print("So far:", report)
    assert report.ok and len(written) == 5, report.message
