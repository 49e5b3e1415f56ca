# %% [markdown]
# # Solutions to lesson 17

# %% hint 17.1 [markdown]
# $w_2$ multiplies the *second* pixel of each window. Multiply each of those pixels by the gradient that comes
# back to its window, and add up the three results.

# %% solution 17.1
gradient = -3

# %% solution 17.1 [markdown]
# The second pixels are 2, 7 and 7, so the gradient is $2 \cdot 2 + 0 \cdot 7 - 1 \cdot 7 = -3$. The first and
# last windows pull opposite ways, and the one with more ink wins.

# %% check 17.1
pair = mp.Tensor([-1, 1])
(np.array([[1, 2], [2, 7], [7, 7]]) @ pair).backward([2, 0, -1])
assert gradient != pair.grad[0], "That is the gradient of w1, which meets the first pixel of each window."
assert gradient != w2.grad, "Each pixel must be multiplied by the gradient that comes back to its window."
assert gradient != -pair.grad[1], "The sign is wrong. The gradient of w2 does not use the weight w1 = −1."
assert gradient == pair.grad[1], "Add up three contributions, each a pixel times an upstream gradient."

# %% hint 17.2 [markdown]
# Along one side, the windows start at pixels 0, 3, 6 and so on, and the last must end by pixel 27. For the
# parameters, neither the image nor the stride matters.

# %% solution 17.2
window_count = 81
parameter_count = 136

# %% solution 17.2 [markdown]
# The starts 0, 3, ..., 24 make 9 windows each way, and $9 \cdot 9 = 81$. Each kernel has 16 weights and a
# bias, and $8 \cdot 17 = 136$.

# %% check 17.2
count, weights = windows(side=28, size=4, stride=3).shape
assert window_count**2 != count, "That is the number along one side. The windows move down as well as across."
assert window_count == count, "Count the places where a window can start along one side, including 0."
assert parameter_count != 8 * weights, "Those are the weights. Each kernel has a bias too."
assert parameter_count == 8 * (weights + 1), "All the windows share the same parameters, so count them once."

# %% hint 17.3 [markdown]
# `image[table]` has a row for each window. Multiply each row by its upstream gradient, and add up the rows. A
# product of a vector and a matrix does both at once.


# %% solution 17.3
def kernel_gradient(image, table, upstream):
    return upstream @ image[table]


# %% solution 17.3 [markdown]
# The gradient is a blend of the windows themselves. So each step of descent makes the kernel look more like
# the patches on which it should have answered more strongly.

# %% check 17.3
rng = np.random.default_rng(0)
for side, size in (4, 2), (3, 2), (6, 3):
    pixels, index = rng.random(side * side), windows(side, size)
    trial, incoming = mp.Tensor(np.ones(size * size)), rng.normal(size=len(index))
    loss = (pixels[index] @ trial) @ incoming
    got = kernel_gradient(pixels, index, incoming)
    assert np.shape(got) == trial.shape, f"Give one number for each of the kernel's {trial.size} weights."
    trial.label = "the kernel"
    report = mp.check_gradients(loss, {trial: got})
    assert report.ok, report.message
