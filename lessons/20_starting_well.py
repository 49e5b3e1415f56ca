# %% [markdown]
# # 20. Starting well
#
# *Why can a deep network fail before it has taken a single step?*
#
# So far the library has chosen each network's first weights for you. In this lesson you choose them yourself.
# You will see a good network ruined by weights that are a little too small or a little too large, and then
# meet the three cures that every large network uses.

# %% hidden
from decimal import Decimal

import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## How large is a weighted sum?
#
# We need a word for how large some random numbers are. Their **standard deviation** is their typical distance
# from their mean: square each distance, average the squares, and take the square root. NumPy calls it `std`.
#
# Here is one neuron with 64 inputs. Its inputs and its weights are random numbers with a mean of 0 and a
# standard deviation of 1. We build 10,000 such neurons, and look at their sums.

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, datasets, nn, optim

rng = np.random.default_rng(0)
inputs, weights = rng.normal(size=(2, 10_000, 64))
sums = (inputs * weights).sum(axis=1)

# %% hidden
predict(
    "Each of the 64 products has a standard deviation of 1. What is that of their sum, to the nearest whole "
    "number?",
    round(sums.std()),
    why="Some products are positive and some are negative, so they partly cancel. A sum of $n$ such terms "
    "grows only as the square root of $n$, and the square root of 64 is 8.",
    mistakes={
        64: "That would be so if all 64 products had the same sign.",
        1: "That is one product. The 64 of them cancel in part, but not altogether.",
    },
)

# %% [markdown]
# So this neuron's sum is 8 times as large as its inputs. With weights half as large, it would be 4 times as
# large. Call the weights' standard deviation their *scale*. At a scale of 1/8, the sums are just as large as
# the inputs were. At any other scale they grow or shrink, and the next layer does the same again.
#
# ## Twelve layers
#
# Here is a network of 12 tanh layers, each of 64 neurons, and one output. Its task is to tell two circles
# apart. A first layer, which we leave out of the experiment, turns each point's 2 numbers into 64. The
# function `run` returns the loss, and also each layer's activations, so that we can look inside.

# %%
X, y = datasets.circles(100, seed=0)


def first_weights(scale):
    rng = np.random.default_rng(0)
    first = rng.normal(size=(2, 64))
    twelve = [scale * rng.normal(size=(64, 64)) for _ in range(12)]
    last = rng.normal(size=(64, 1)) / 8
    return [Tensor(W) for W in [first, *twelve, last]]


def plain(h, W):
    return mp.tanh(h @ W)


def run(weights, layer):
    h = mp.tanh(X @ weights[0] + np.linspace(-1, 1, 64))  # fixed biases
    activations = []
    for W in weights[1:-1]:
        h = layer(h, W)
        activations.append(h)
    scores = h @ weights[-1]
    return nn.binary_cross_entropy(scores, y), activations


# %% hidden
def look_inside(scale, layer=plain):
    """The standard deviations of each layer's activations, and of their gradients."""
    loss, activations = run(first_weights(scale), layer)
    loss.backward()
    return np.array([[h.data.std(), h.grad.std()] for h in activations]).T


STARTS = {"too small: 1/32": 1 / 32, "right: 1/8": 1 / 8, "too large: 1": 1}
inside = {name: look_inside(scale) for name, scale in STARTS.items()}
small, right, large = inside.values()
predict(
    "At a scale of 1/32, each layer makes its numbers 4 times smaller. What happens to the gradient on its "
    "way back through a layer?",
    "It shrinks" if small[1][0] < small[1][1] else "It grows",
    choices=["It shrinks", "It stays the same", "It grows"],
    why="Going back, the gradient is multiplied by the very same weights, and 64 such products are added up. "
    "So it also becomes 4 times smaller at each layer.",
    mistakes={
        "It grows": "The backward pass does not undo the forward pass. It multiplies, and never divides."
    },
)

# %% hidden
figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.6))
for which, (panel, title) in enumerate(zip(panels, ["activations (they flow →)", "gradients (they flow ←)"])):
    for (name, sizes), marker in zip(inside.items(), "os^"):
        panel.semilogy(range(1, 13), sizes[which], marker=marker, label=name)
    panel.set(title=title, xlabel="layer", xticks=[1, 4, 8, 12])
panels[0].set(ylabel="standard deviation")
panels[0].legend(title="scale of the weights")
show(figure, "Before any training. Only at the right scale do both stay about level.", main=True)
say(
    f"With small weights, the last layer's activations are {small[0][0] / small[0][-1]:,.0f} times smaller "
    "than the first layer's, and the gradient fades in the same way going back. With large weights the "
    "activations look level, but only because tanh cannot go past 1: the neurons are saturated. Meanwhile "
    f"the gradient grows {large[1][0] / large[1][-1]:,.0f} times on its way back."
)

# %% [markdown]
# These are the vanishing and exploding gradients of lesson 18, with layers in the place of moments. Do they
# matter? Let's give each start the same 150 steps of gradient descent.


# %%
def train(scale, layer):
    weights = first_weights(scale)
    optimiser = optim.SGD(weights, lr=0.003, momentum=0.9)
    for _ in range(150):
        optimiser.zero_grad()
        loss, _ = run(weights, layer)
        loss.backward()
        optimiser.step()
    return loss.item()


losses = [train(scale, plain) for scale in (1 / 32, 1 / 8, 1)]

# %% hidden
table(
    ["scale of the first weights", "loss after 150 steps"], [(n, f"{x:.3f}") for n, x in zip(STARTS, losses)]
)
say(
    f"Tossing a coin has a loss of {np.log(2):.3f}. It is the same network each time, and only one of the "
    "three has learned."
)

# %% [markdown]
# That is the first cure, a good **initialisation**: give a neuron with $n$ inputs weights of scale
# $1 / \sqrt{n}$. ReLU silences half of its sums, so it needs a little more, $\sqrt{2 / n}$. `nn.Dense`
# follows rules of this kind by itself.
#
# ## Put the size right again
#
# A good start is only a start, since training changes the weights. The second cure is **normalisation**: at
# every layer, subtract the mean of the sums and divide by their standard deviation. Whatever the scale of the
# weights, it now cancels out.


# %%
def normalise(z):
    centred = z - z.mean(axis=1, keepdims=True)  # for each example
    return centred / centred.std(axis=1, keepdims=True)


def normalised(h, W):
    return mp.tanh(normalise(h @ W))


# %% [markdown]
# It is made of ordinary operations, so the engine knows its gradient. The library has it as `nn.LayerNorm`.
# Its cousin `nn.BatchNorm` does the same to each neuron's sums, across the examples of a batch.
#
# ## A way round
#
# The third cure is a fork. Let a layer *add* its result to its input, in place of replacing it. Here it is
# with one number, and a weight that is far too small.

# %%
x, w = Value(1, label="x"), Value(0.01, label="w")
change = mp.tanh(w * x)
out = x + change

# %% hidden
w.is_parameter = True
out.backward()
predict(
    "The path through tanh has a slope of about 0.01. What is the gradient of `x`, to two decimal places?",
    round(x.grad, 2),
    tolerance=0.004,
    why="There are two paths from `x` to `out`, and their slopes add. The direct one has a slope of 1.",
    mistakes={0.01: "That is the path through tanh alone. `x` also goes straight into the sum."},
)
show(
    mp.explain(out),
    "Drag `w` to 0, and watch the gradient of `x`. Then make `w` so large that the tanh is saturated. Either "
    "way the path through tanh passes nothing back. What does `x` still get?",
    tab="sliders",
)

# %% [markdown]
# This is a **residual connection**. However badly the layer starts, the gradient has a way round it with a
# slope of 1, and so has the input on its way forward. Now we try both cures on the start that was too small.


# %%
def residual(h, W):
    return h + mp.tanh(h @ W)


cured = [train(1 / 32, layer) for layer in (normalised, residual)]

# %% hidden
layers = {"plain": plain, "normalised": normalised, "residual": residual}
reaching = {name: look_inside(1 / 32, layer)[1] for name, layer in layers.items()}
table(
    ["kind of layer", "gradient at layer 1 ÷ at layer 12", "loss after 150 steps"],
    [
        (name, f"{Decimal(f'{sizes[0] / sizes[-1]:.2g}'):f}", f"{loss:.3f}")
        for (name, sizes), loss in zip(reaching.items(), [losses[0], *cured])
    ],
)

# %% [markdown]
# Either cure lets the gradient through, and the network learns. A GPT uses all three at once, as you will see
# in lesson 23. To look inside a network of your own, train it with `history = model.fit(X, y, record=True)`
# and then call `history.save("run.html")`. That page draws these curves for each moment of the run.
#
# > **The idea.** Each layer multiplies the size of the activations and of the gradients, so a deep network
# > learns only if that factor stays near 1.
#
# Next we leave points and pictures behind. How can a network read letters?

# %% [markdown]
# ## Exercises
#
# ### 20.1 A start for the digit reader
#
# A tanh neuron has 784 inputs, each with a standard deviation of 1. At what scale should its weights start,
# for its sum to have a standard deviation of 1 too?

# %% exercise 20.1
scale = ...

check("20.1", scale=scale)

# %% [markdown]
# ### 20.2 Rescue the large start
#
# Write a layer that has both a residual connection and normalisation. It normalises `h @ W`, applies tanh,
# and adds the result to `h`. The check tries it on the start that was too large.


# %% exercise 20.2
def both(h, W):
    return ...


check("20.2", both=both)

# %% [markdown]
# ### 20.3 Twenty layers
#
# Each of 20 layers has a slope of 0.1. What gradient reaches the input of the first, if 1 arrives at the
# output of the last? And what if each layer has a residual connection?

# %% exercise 20.3
without = ...
with_residuals = ...

check("20.3", without=without, with_residuals=with_residuals)

# %% glossary [markdown]
# ## New words
#
# - **standard deviation**: The typical distance of some numbers from their mean: the square root of the mean
#   of the squared distances.
# - **initialisation**: The choice of a network's first weights.
# - **normalisation**: Shifting and scaling numbers so that their mean is 0 and their standard deviation is 1.
# - **residual connection**: Adding a layer's input to its output, which gives the gradient a path of slope 1.
