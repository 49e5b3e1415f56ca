# %% [markdown]
# # Solutions to lesson 16

# %% hint 16.1 [markdown]
# The squared errors add up to $3 (a + 1)^2 + (a - 1)^2$. The slope of that is zero where the four pulls
# balance.

# %% solution 16.1
best = -0.5

# %% solution 16.1 [markdown]
# It is the average, $(-1 - 1 - 1 + 1) / 4$. Three cyclists pull from a distance of 0.5, and one pulls back
# from a distance of 1.5.

# %% check 16.1
slope = mp.grad(lambda a: (3 * (a + 1) ** 2 + (a - 1) ** 2) / 4)(best)
assert best != -1, "That is where most of them go, but the fourth cyclist still pulls."
assert abs(slope) < 0.002, f"The slope of the cost there is {slope:g}, so descent would move on."

# %% hint 16.2 [markdown]
# Subtract, take `abs`, and finish with `.mean()`. Stay away from `.data`, which would leave the graph.


# %% solution 16.2
def absolute_error(answers, y):
    return abs(answers - y).mean()


# %% solution 16.2 [markdown]
# Now every example pulls equally hard, however far away it is. So the majority wins, and in 16.1 the best
# answer is $-1$: the middle value, or median. That misses the tree, but it is still one answer, and says
# nothing of the other way round.

# %% check 16.2
for given, targets in ([[0.0], [3.0]], [[1.0], [1.0]]), ([[2.0], [-1.0], [0.5]], [[-1.0], [1.0], [0.0]]):
    outputs, gaps = mp.Tensor(given), np.subtract(given, targets)
    got = absolute_error(outputs, np.array(targets))
    assert isinstance(got, (mp.Tensor, mp.Value)), "Return a Tensor, or no gradient can flow back."
    assert np.size(got.data) == 1, "A loss is one number. Average over the examples."
    wanted = np.abs(gaps).mean()
    assert np.isclose(got.item(), wanted), f"Errors of {gaps.ravel()} should give {wanted:g}, not {got:g}."
    slopes = mp.grad(absolute_error)(np.array(given), np.array(targets))
    assert np.allclose(slopes, np.sign(gaps) / len(gaps)), (
        "The loss is right, but its gradient is not. A number that you take from `.data` is cut off from "
        "the graph."
    )

# %% hint 16.3 [markdown]
# Make `nn.Dense(width, "tanh", input_dim=width)` once, in `__init__`. In `forward`, call it on `a`.


# %% solution 16.3
class Shortcut(nn.Module):
    def __init__(self, width):
        self.dense = nn.Dense(width, "tanh", input_dim=width)

    def forward(self, a):
        return a + self.dense(a)


# %% solution 16.3 [markdown]
# The input is a fork, and one of its two paths has a slope of exactly 1. So the gradient gets through even
# where the tanh is flat. This is known as a residual connection, and it is what lets networks with a hundred
# layers train. You will meet it again in lesson 20.

# %% check 16.3
for size in 2, 3:
    layer, rows = Shortcut(size), mp.Tensor(np.linspace(-2, 2, 4 * size).reshape(4, size))
    got = layer(rows)
    assert isinstance(got, mp.Tensor), "Return a Tensor, or no gradient can flow back."
    shapes = [parameter.shape for parameter in layer.parameters()]
    assert shapes == [(size, size), (size,)], "Keep one dense layer, with `width` units, in an attribute."
    weight, bias = layer.parameters()
    inner = mp.tanh(rows @ weight.T + bias)
    layer(rows)
    assert layer.parameters()[0] is weight, "Each call makes new weights. Make the layer once, in `__init__`."
    assert not np.allclose(got.data, inner.data, atol=1e-5), "That is the dense layer alone. Add the input."
    assert np.allclose(got.data, (rows + inner).data, atol=1e-5), "Add the input to the tanh layer's output."
    leaves, slopes = (rows, weight, bias), []
    for result in rows + inner, got + 0 * rows:
        for leaf in leaves:
            leaf.grad = 0
        result.sum().backward()
        slopes.append(np.concatenate([leaf.grad.ravel() for leaf in leaves]))
    assert np.allclose(*slopes, atol=1e-4), "The output is right, but a path is cut. Stay away from `.data`."
