# %% [markdown]
# # Solutions to lesson 13

# %% hint 13.1 [markdown]
# The penalty is $0.1 w^2$. Find its slope at $w = 3$, and take a step against that slope as usual.

# %% solution 13.1
weight = 2.7

# %% solution 13.1 [markdown]
# The slope is $2 \cdot 0.1 \cdot 3 = 0.6$, and half of that is 0.3. Each such step takes a tenth off the
# weight, which is why the L2 penalty is also called *weight decay*.

# %% check 13.1
import micrograd_plus as mp

pull = mp.grad(lambda w: 0.1 * w**2)(3.0)
assert not np.isclose(weight, 3 - 0.5 * pull / 2), "The slope of a square has a factor of 2."
assert np.isclose(weight, 3 - 0.5 * pull), "Subtract the learning rate times the slope of the penalty."

# %% hint 13.2 [markdown]
# `costs.index(min(costs))` is the place of the lowest cost. The latest epoch is at place `len(costs) - 1`.


# %% solution 13.2
def should_stop(costs, patience):
    best = costs.index(min(costs))
    return len(costs) - 1 - best >= patience


# %% solution 13.2 [markdown]
# The validation cost wobbles, so a single rise proves nothing. Waiting costs only time, since you go back to
# the best parameters in the end.

# %% check 13.2
for so_far, wait, verdict in (
    ([5, 4, 3], 1, False),
    ([5, 3, 4], 2, False),
    ([5, 3, 4, 4.5], 2, True),
    ([5, 3, 4.5, 4, 3.5], 2, True),
    ([5, 3, 4, 4, 2, 6], 2, False),
    ([5], 3, False),
    ([5, 3, 4], 1, True),
    ([5, 3, 4, 6], 3, False),
    ([1, 5, 4, 3, 2], 3, True),
):
    got = should_stop(list(so_far), wait)
    assert isinstance(got, (bool, np.bool_)), "Return True or False."
    assert got == verdict, f"With a patience of {wait}, {so_far} should give {verdict}."

# %% hint 13.3 [markdown]
# A share `1 - rate` of the activations survives. What must you multiply by to bring the total back?


# %% solution 13.3
def dropout(activations, rate, rng):
    kept = rng.random(activations.shape) >= rate
    return activations * kept / (1 - rate)


# %% solution 13.3 [markdown]
# It is one multiplication, so the backward pass needs nothing new. A silenced neuron was multiplied by 0, and
# so it gets no gradient from that example.

# %% check 13.3
for share in 0.5, 0.2:
    before = np.linspace(1, 5, 20_000).reshape(200, 100)
    after = dropout(before.copy(), share, np.random.default_rng(0))
    assert np.shape(after) == before.shape, "Return one number for each activation."
    assert abs(np.mean(after == 0) - share) < 0.02, f"About {share:.0%} of the activations should become 0."
    assert abs(after.mean() - 3) < 0.08, f"At a rate of {share}, a mean of 3 became {after.mean():.2f}."
    assert np.allclose((after / before)[after != 0], 1 / (1 - share), rtol=0.02), (
        "Multiply every survivor by the same number, which depends only on the rate."
    )
