# %% [markdown]
# # Solutions to lesson 19

# %% hint 19.1 [markdown]
# A pass of forward mode starts at one input and reaches every output. A pass of reverse mode starts at one
# output and reaches every input.

# %% solution 19.1
forward_passes = 3
reverse_passes = 500

# %% solution 19.1 [markdown]
# The 1,500 slopes make a table, with a row for each sag and a column for each setting. Forward mode fills
# in a column at a time, and reverse mode a row. Training is the opposite case: one row, and very many
# columns.

# %% check 19.1
sags, settings = mp.jacobian(lambda three: np.ones((500, 3)) @ three)(np.ones(3)).shape
assert (forward_passes, reverse_passes) != (sags, settings), "Those are the wrong way round."
assert forward_passes == settings, "A pass of forward mode moves one setting, and reaches every sag."
assert reverse_passes == sags, "A reverse pass starts from one output, and this time there are many."

# %% hint 19.2 [markdown]
# It is the chain rule: the local derivative, times the tangent that came in with `x`.


# %% solution 19.2
def moving_tanh(x):
    out = np.tanh(x.data)
    return Moving(out, tangent=x.tangent * (1 - out * out))


# %% solution 19.2 [markdown]
# The backward rule is `grad * (1 - out * out)`, the same line with a gradient in place of the tangent. That
# is how the library gets both modes from one table of rules.

# %% check 19.2
for place, rate in (0.5, 1), (-1.2, 1), (0.5, -3), (2, 0):
    moved = moving_tanh(Moving(place, rate))
    expected = mp.jvp(mp.tanh, place, rate)
    assert isinstance(moved, Moving), "Return a Moving, which holds the result and its tangent."
    assert np.isclose(moved.data, expected[0]), f"The tanh of {place} should be {expected[0]:.3f}."
    assert np.isclose(moved.tangent, expected[1]), (
        f"At {place}, with a tangent of {rate} coming in, the tangent going out should be {expected[1]:.3f}."
    )

# %% hint 19.3 [markdown]
# `mp.grad(function)` is the function that gives the slope. Hand that to `mp.grad` again for the curvature.
# Call both at `x`, and divide.


# %% solution 19.3
def newton_step(function, x):
    slope = mp.grad(function)
    return x - slope(x) / mp.grad(slope)(x)


# %% solution 19.3 [markdown]
# There is no learning rate, because the curvature supplies it. But the method seeks any place where the slope
# is zero. Where the curve bends downwards, it will climb to the top of a hill.

# %% check 19.3
reached = newton_step(lambda x: 5 * (x - 3) ** 2 + 1, 10.0)
assert np.isclose(reached, 3), f"On a parabola whose bottom is at 3, one step from 10 reached {reached:.3g}."
for place in 2.0, -1.0:
    reached = newton_step(lambda x: mp.exp(x) - 2 * x, place)
    assert np.isclose(reached, place - (np.exp(place) - 2) / np.exp(place)), (
        "It works on that parabola, but not on another curve. Take one step, with the curvature at `x`."
    )
