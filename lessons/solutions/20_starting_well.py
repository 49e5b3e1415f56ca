# %% [markdown]
# # Solutions to lesson 20

# %% hint 20.1 [markdown]
# With weights of scale 1, a sum of $n$ products has a standard deviation of $\sqrt{n}$. The weights must
# undo that.

# %% solution 20.1
scale = 1 / 28

# %% solution 20.1 [markdown]
# The square root of 784 is 28, so the scale is 1/28, or about 0.036.

# %% check 20.1
found = scale * np.sqrt(784)
assert abs(found - 1) < 0.03, f"At that scale the sum has a standard deviation of {found:.3g}."

# %% hint 20.2 [markdown]
# Start from `residual`, and put `normalise` where `normalised` has it. The `h` that you add must be the
# layer's input, untouched.


# %% solution 20.2
def both(h, W):
    return h + mp.tanh(normalise(h @ W))


# %% solution 20.2 [markdown]
# The normalisation is inside the branch, so the direct path keeps its slope of exactly 1.

# %% check 20.2
trial = np.random.default_rng(1)
given, large_weights = Tensor(trial.normal(size=(5, 64))), first_weights(1)[1]
found, branch = both(given, large_weights), normalised(given, large_weights)
assert isinstance(found, Tensor), "Compute with the Tensors themselves, so that the result is in the graph."
assert found.shape == given.shape, f"The result should have the shape of h, and has {found.shape}."
assert not np.allclose(found, branch), "That is normalised, but it has no residual connection. Add h."
assert np.allclose(found, given + branch), "Add h to tanh of the normalised sums, and normalise nothing else."
report = mp.gradcheck(lambda h: both(h, large_weights), given.data[:1])
assert report.ok, "The numbers are right, but a path has been cut from the graph. Don't use .data."

# %% hint 20.3 [markdown]
# Slopes multiply along a chain, and add at a fork. What is the slope of one layer together with its way
# round?

# %% solution 20.3
without = 0.1**20
with_residuals = 1.1**20

# %% solution 20.3 [markdown]
# Without the connections, next to nothing arrives: 1 divided by a 1 with twenty zeros. With them, each layer
# has a slope of $1 + 0.1$, and about 6.7 arrives.

# %% check 20.3
assert np.isclose(without, 0.1**20, rtol=0.02, atol=0), "Without the connections, multiply the 20 slopes."
assert np.isclose(with_residuals, 1.1**20, rtol=0.02), (
    "The first is right. With its connection, each layer has a slope of 1 + 0.1, and those multiply too."
)
