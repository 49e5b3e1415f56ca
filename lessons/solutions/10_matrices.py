# %% [markdown]
# # Solutions to lesson 10

# %% hint 10.1 [markdown]
# Each input has a column of $W$. Take the dot product of that column with the two deltas.

# %% solution 10.1
message = [6, -2, -5]

# %% solution 10.1 [markdown]
# The three columns give $4 + 2$, then $-6 + 4$, then $1 - 6$. That is $W^T \delta$. Two numbers went in and
# three came out, which is the forward pass's shapes in reverse.

# %% check 10.1
wanted = mp.grad(lambda x: (weights @ x) @ np.array([1, 2]))(np.ones(3))
assert np.shape(message) == (3,), (
    "There are three inputs, so give a list of three numbers, such as [1, 2, 3]."
)
for name, got, right in zip(["sugar", "salt", "lemon"], message, wanted):
    assert abs(got - right) < 1e-9, (
        f"Look at the {name} again: multiply each of its weights by that neuron's delta."
    )

# %% hint 10.2 [markdown]
# Layer `L` has `widths[L]` units and `widths[L - 1]` inputs. Every unit has a weight for each input, and one
# bias. The input layer has no parameters.


# %% solution 10.2
def count_parameters(widths):
    layers = range(1, len(widths))
    return sum((widths[L - 1] + 1) * widths[L] for L in layers)


# %% solution 10.2 [markdown]
# The count grows with the *product* of neighbouring widths. Double every width, and you have about four times
# as many parameters.

# %% check 10.2
for widths in [3, 2], [2, 16, 1], [2, 3, 4, 5, 6], [784, 16, 16, 10]:
    got, counted = count_parameters(widths), network(*widths).summary()
    assert got != counted.weights, "That counts the weights. Each unit has a bias too."
    assert got == counted.parameters, f"{widths} has {counted.parameters} parameters, and you count {got}."

# %% hint 10.3 [markdown]
# Let the shapes guide you. With 4 examples, 3 inputs and 2 neurons, `X` is (4, 3), `W` is (2, 3) and `D` is
# (4, 2). There is only one way to get (4, 3) from `D` and `W`, and one way to get (2, 3) from `D` and `X`.


# %% solution 10.3
def layer_backward(X, W, D):
    grad_X = D @ W
    grad_W = D.T @ X
    grad_b = D.sum(axis=0)
    return grad_X, grad_W, grad_b


# %% solution 10.3 [markdown]
# `D @ W` is move 3 for every example. `D.T @ X` multiplies deltas by inputs and sums over the examples, all
# in one product. The bias was broadcast, so its gradient is a sum too. Most of the work of training a large
# network is done by lines like these.

# %% check 10.3
rng = np.random.default_rng(0)
for examples, inputs, units in (4, 3, 2), (3, 3, 3):
    X, W, b = (Tensor(rng.normal(size=shape)) for shape in [(examples, inputs), (units, inputs), (units,)])
    D = rng.normal(size=(examples, units))
    loss = ((X @ W.T + b) * D).sum()  # so that D is the gradient of Z
    for name, tensor, got in zip("XWb", (X, W, b), layer_backward(X.data, W.data, D), strict=True):
        assert np.shape(got) == tensor.shape, (
            f"grad_{name} should have shape {tensor.shape}, not {np.shape(got)}."
        )
        tensor.label = name
        report = mp.check_gradients(loss, {tensor: got})
        assert report.ok, report.message
