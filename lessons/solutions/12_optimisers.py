# %% [markdown]
# # Solutions to lesson 12

# %% hint 12.1 [markdown]
# At each step, first halve the velocity and add the new gradient. Then subtract 0.1 times that velocity from
# the parameter. After the first step the velocity is 4.

# %% solution 12.1
position = 9

# %% solution 12.1 [markdown]
# The velocities are 4, then $2 - 2 = 0$, then $0 + 6 = 6$. So the parameter goes to 9.6, stays there, and
# goes to 9. In the second step, the memory of the first gradient cancelled a bounce.


# %% check 12.1
def ends_at(momentum):
    parameter = Tensor([10.0])
    optimiser = optim.SGD([parameter], lr=0.1, momentum=momentum)
    for slope in 4, -2, 6:
        optimiser.step(lambda slope=slope: (slope * parameter).sum())
    return parameter.item()


assert not np.isclose(position, ends_at(0)), "That is plain descent. Step by the velocity, not the gradient."
assert np.isclose(position, ends_at(0.5)), "Update the velocity first, and then step against it."

# %% hint 12.2 [markdown]
# Shuffle once. Then cut the result into slices, which start at `range(0, count, size)`. A slice that runs off
# the end is cut short for you.


# %% solution 12.2
def deal(count, size, rng):
    order = rng.permutation(count)
    return [order[start : start + size] for start in range(0, count, size)]


# %% solution 12.2 [markdown]
# Every example is heard once an epoch. The shuffle matters: if the data were sorted by class, each mini-batch
# would hold one class, and the network would lurch from one to the next, as it did with lesson 11's lone 2.

# %% check 12.2
for count, size in (2000, 100), (25, 10):
    hands = [list(hand) for hand in deal(count, size, np.random.default_rng(0))]
    dealt = [number for hand in hands for number in hand]
    assert sorted(dealt) == list(range(count)), f"Of {count} examples, each should be dealt exactly once."
    assert all(len(hand) == size for hand in hands[:-1]), f"All but the last should hold {size} examples."
    assert 0 < len(hands[-1]) <= size, f"The last should hold between 1 and {size} examples."
    assert dealt != sorted(dealt), "The examples are still in order. Shuffle them first."
shuffler = np.random.default_rng(1)
one_epoch, the_next = ({frozenset(hand) for hand in deal(200, 20, shuffler)} for _ in range(2))
assert not one_epoch & the_next, "Two epochs got the same mini-batch. Shuffle all the examples, with `rng`."

# %% hint 12.3 [markdown]
# Subtract `inputs.mean()`. Then divide by the square root of the mean of the squares of what is left.


# %% solution 12.3
def standardise(inputs):
    centred = inputs - inputs.mean()
    return centred / np.sqrt((centred**2).mean())


# %% solution 12.3 [markdown]
# The valley becomes a round bowl, where downhill points at the bottom. With a learning rate of 0.5, steepest
# descent gets there in one step. Scaling the inputs is often worth more than any choice of optimiser.

# %% check 12.3
for feature in 50 * taste - 300, sugar:
    scaled = standardise(feature.copy())
    assert np.shape(scaled) == feature.shape, "Return one number for each input."
    assert abs(np.mean(scaled)) < 1e-6, "The mean of your result is not 0."
    assert abs(np.mean(np.square(scaled)) - 1) < 1e-2, "The mean of the squares of your result is not 1."
    assert np.corrcoef(scaled, feature)[0, 1] > 0.9999, (
        "Only shift and scale the `inputs` that you are given."
    )
line = Tensor([0.0, -3.0])
optim.SGD([line], lr=0.5).step(lambda: ((line[0] * scaled + line[1] - taste) ** 2).mean())
assert np.allclose(line.data, np.polyfit(scaled, taste, 1), atol=0.05), "One step does not reach the bottom."

# %% hint 12.4 [markdown]
# Update `m` and `s` first, and return them without their hats. The step uses `m / (1 - 0.9**t)` and
# `s / (1 - 0.999**t)`. The square root is `np.sqrt`, and epsilon is `1e-8`.


# %% solution 12.4
def adam_step(p, g, m, s, t, lr):
    m = 0.9 * m + 0.1 * g
    s = 0.999 * s + 0.001 * g**2
    p = p - lr * (m / (1 - 0.9**t)) / (np.sqrt(s / (1 - 0.999**t)) + 1e-8)
    return p, m, s


# %% solution 12.4 [markdown]
# Those three lines take the same steps as `optim.Adam`. Every operation acts place by place, so no parameter
# knows anything of the others.

# %% check 12.4
theirs = Tensor([1.0, -2.0, 3.0])
library = optim.Adam([theirs], lr=0.3)
yours, mean, square = theirs.data.copy(), np.zeros(3), np.zeros(3)
for number, slopes in enumerate(np.array([[4, -0.01, 0], [-2, -0.03, 0], [6, 0.02, 1]]), start=1):
    new_mean, new_square = 0.9 * mean + 0.1 * slopes, 0.999 * square + 0.001 * slopes**2
    with np.errstate(all="ignore"):
        yours, mean, square = adam_step(yours, slopes.copy(), mean, square, number, 0.3)
    library.step(lambda slopes=slopes: (slopes * theirs).sum())
    assert np.allclose(mean, new_mean), (
        "`m` keeps 0.9 of itself, and takes 0.1 of `g`. Return it with no hat."
    )
    assert np.allclose(square, new_square), "`s` keeps 0.999 of itself, and takes 0.001 of the square of `g`."
    assert np.isfinite(yours).all(), "A gradient of 0 made you divide 0 by 0. That is what epsilon is for."
    assert np.allclose(yours, theirs.data, atol=1e-4), (
        f"Both averages are right, but step {number} should reach {theirs.data.round(3)}, and yours reaches "
        f"{np.round(yours, 3)}. Did you correct both, and take the square root?"
    )
