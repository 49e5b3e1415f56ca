# %% [markdown]
# # 14. Wide or deep
#
# *If one hidden layer can do anything, why have more?*
#
# There are two ways to make a network bigger: more neurons in a layer, or more layers. In this lesson you
# will see that width alone is enough for almost any job, and then what it can cost. As with the lookouts of
# lesson 9, we set the weights ourselves, so that we know what every neuron is for.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Two neurons make a bump
#
# Give a sigmoid neuron a huge weight, and it becomes a switch: 0 to the left of some point, and 1 to the
# right. Its bias chooses the point. Now take one switch that turns on at 1, and subtract another that turns
# on at 2.

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import Value, datasets, nn


def switch(x, at):
    return mp.sigmoid(200 * (x - at))  # weight 200, bias -200 * at


def bump(x, left, right):
    return switch(x, left) - switch(x, right)


# %% hidden
predict(
    "What is `bump(3, left=1, right=2)`, to the nearest whole number?",
    round(bump(Value(3), 1, 2).item()),
    why="At 3 both switches are on, and they cancel. Only between 1 and 2 is the first on without the "
    "second.",
    mistakes={
        1: "The first switch is on, but so is the second, and it is subtracted.",
        2: "Both switches are on, but the second is subtracted from the first.",
    },
)
figure, panels = plt.subplots(1, 3, figsize=(9, 2.5), sharey=True)
span = np.linspace(0, 3, 600)
parts = {
    "on at 1": switch(span, 1),
    "on at 2": switch(span, 2),
    "the first minus the second": bump(span, 1, 2),
}
for panel, (title, curve), colour in zip(panels, parts.items(), ["C0", "C0", "C1"]):
    panel.plot(span, curve, color=colour)
    panel.set(title=title, xlabel="x")
show(figure, "Two hidden neurons, and an output neuron with weights 1 and −1, make one bump.")

# %% [markdown]
# Here is a bump for you to shape. Its switches are a little softer, with a weight of 10, so that you can see
# them turn. Open the **Sliders** tab.
#
# - Drag `x` from 0 to 3, and watch the output rise and fall again.
# - Leave `x` at 2.5, where the output is nearly 0. Which one slider widens the bump until it covers `x`?
# - Press **Reset**, put `x` at 1.5, and make the output $-2$. A bump can be a dip, too.

# %% hidden
place, begins, ends = Value(0.5, label="x"), Value(1, label="left"), Value(2, label="right")
tall = Value(1, label="height")
begins.is_parameter = ends.is_parameter = tall.is_parameter = True
on, off = (mp.sigmoid(10 * (place - edge)) for edge in (begins, ends))
shaped = tall * (on - off)
on.label, off.label, shaped.label = "on", "off", "output"
show(mp.explain(shaped), "One bump, with a slider for each edge and one for its height.", tab="sliders")

# %% [markdown]
# ## Bumps make anything
#
# A bump acts in one place and leaves the rest alone. So to copy a curve, cut its range into strips, put a
# bump on each, and multiply the bump by the curve's height there. The result is a weighted sum of sigmoids,
# which is a network with one hidden layer. The heights are the weights of its linear output.


# %%
def curve(x):
    return mp.sin(2 * x) + x / 2  # any wavy line would do


def copy_of_curve(x, bumps):
    strip = 6 / bumps  # the range is from 0 to 6
    total = 0
    for left in strip * np.arange(bumps):  # 0, strip, 2 * strip, ...
        total += curve(left + strip / 2) * bump(x, left, left + strip)
    return total


# %% hidden
inside, beyond = np.linspace(0.03, 5.97, 2000), np.linspace(0, 7.5, 1500)
gaps = {count: np.abs(copy_of_curve(inside, count) - curve(inside)).max() for count in (6, 12, 24, 48)}
figure, panels = plt.subplots(1, 3, figsize=(10, 3.3), sharey=True)
for panel, count in zip(panels, (6, 12, 48)):
    panel.axvspan(6, 7.5, color="0.93")
    panel.plot(beyond, curve(beyond), "--", color="0.3", linewidth=1.3, label="the curve")
    panel.plot(beyond, copy_of_curve(beyond, count), label="the network")
    panel.set(title=f"{count} bumps", xlabel="x", xlim=(0, 7.5))
panels[0].legend(loc="upper left")
show(
    figure,
    "From 0 to 6, more bumps make a closer copy. In the grey there are no bumps, and the copy fails.",
    main=True,
)
table(["bumps", "hidden neurons", "largest gap"], [(n, 2 * n, f"{gap:.2f}") for n, gap in gaps.items()])

# %% [markdown]
# The gap is the distance between the copy and the curve, measured from just above 0 to just below 6. Each
# time we double the bumps, the gap is roughly halved. With enough bumps, and switches steep enough to match,
# the gap is as small as you like.
#
# This is called **universal approximation**: one hidden layer can copy any
# *continuous* function, meaning one with no jumps, on a *bounded* range, meaning one with ends. It holds for
# many inputs too, and for ReLU as well as sigmoid.
#
# Notice what it does not promise. It says nothing about inputs outside the range. It does not say that
# training will find the weights. And it does not say how many neurons "enough" is. Our copy is a table of
# answers, with one entry for each strip, and tables grow fast when there are more inputs.
#
# ## XOR with three inputs
#
# XOR gives 1 when its two inputs differ. To extend it to three, take the XOR of the first two, and then the
# XOR of that with the third. Each XOR takes two ReLU neurons, the lookouts of lesson 9.


# %%
def xor(a, b):
    total = a + b  # 0, 1 or 2, which must become 0, 1 and 0
    return mp.relu(total) - 2 * mp.relu(total - 1)


def deep(bits):
    answer = bits[0]
    for bit in bits[1:]:
        answer = xor(answer, bit)
    return answer


# %% hidden
predict(
    "What does it give for the inputs 1, 1, 1?",
    round(deep([Value(1), Value(1), Value(1)]).item()),
    why="The first two make 0, and the XOR of 0 and 1 is 1. So XOR does not mean that exactly one input "
    "is on.",
    mistakes={0: "That is the XOR of the first two. The third input has still to be taken in."},
)
triples = datasets.parity(3)[0]
table(
    ["inputs", "how many are 1", "XOR of all three", "exactly one"],
    [(" ".join(f"{bit:.0f}" for bit in row), row.sum(), deep(row), int(row.sum() == 1)) for row in triples],
)

# %% [markdown]
# The last two columns differ only in the last row. XOR asks whether the number of ones is *odd*, which is
# called **parity**. It is an awkward function, because changing any one input always changes the answer. So
# no two neighbouring patterns can share a bump.
#
# ## A neuron for every case
#
# How could one hidden layer compute parity? The plainest way is another table of answers: give each odd
# pattern a hidden neuron of its own, which fires for that pattern alone. The neuron's weights are $+1$ where
# the pattern has a 1, and $-1$ where it has a 0. Its bias lets only a perfect match get above zero. For the
# pattern 1, 1, 1 the bias is $-2$, so a match gives 1, and anything else gives 0 after the ReLU. The output
# adds up all these neurons.


# %%
def wide(bits):
    patterns, is_odd = datasets.parity(len(bits))
    odd = patterns[is_odd == 1]  # one row for each hidden neuron
    weights, biases = 2 * odd - 1, 1 - odd.sum(axis=1)
    return mp.relu(weights @ bits + biases).sum()


print(wide([1, 1, 0]), wide([1, 1, 1]))

# %% [markdown]
# With three inputs, `wide` and `deep` each use 4 hidden neurons. But one more input *doubles* the number of
# patterns, and adds only one XOR to the chain. The chain reuses its work: one number sums up all the inputs
# so far, and the next layer reads that and one new input.
#
# To be fair to one layer, there is a cleverer way. Parity depends only on the count of ones. As the count
# goes 0, 1, 2, 3, the answer goes 0, 1, 0, 1, which is a zigzag. We can build a zigzag from ReLUs.
#
# Let neuron $k$ give the ReLU of the count minus $k$, so that it wakes when the count passes $k$. Neuron 0
# gets an output weight of 1, and the line starts to climb. Neuron 1 gets $-2$, which changes the slope from 1
# to $-1$. Neuron 2 gets 2, which turns the line upwards again, and so on.


# %%
def counting(bits):
    ramps = mp.relu(sum(bits) - np.arange(len(bits)))
    turns = [1] + [2 * (-1) ** k for k in range(1, len(bits))]
    return ramps @ turns


print(counting([1, 1, 0]), counting([1, 1, 1]))

# %% [markdown]
# Here are the sizes of the three designs. Each entry gives the hidden neurons, and in brackets the weights
# that lead into them.


# %% hidden
def sizes(n):
    """The hidden neurons of each design, and the weights that lead into them."""
    return {
        "wide": (2 ** (n - 1), n * 2 ** (n - 1)),
        "counting": (n, n * n),
        "deep": (2 * (n - 1), 6 * n - 8),
    }


table(
    ["inputs", *(f"`{name}`" for name in sizes(3))],
    [(n, *(f"{neurons:,} ({weights:,})" for neurons, weights in sizes(n).values())) for n in (3, 5, 10, 20)],
)

# %% [markdown]
# Counting needs few neurons, but each must read every input. So twice the inputs take four times the weights,
# where the chain takes about twice. For parity, depth saves a vast amount over a table of answers, and a
# modest amount over a good trick.
#
# ## Folding
#
# Is there always a trick? No, and here is a case where we can prove it. Feed our XOR a number $x$ between 0
# and 1, as both of its inputs. The output climbs from 0 to 1 and comes down again. It has folded the line
# in half, like a strip of paper. Now fold the result.


# %%
def folded(x, times):
    for _ in range(times):
        x = xor(x, x)  # one layer of two neurons
    return x


# %% hidden
def straight_pieces(times):
    x = mp.Tensor((np.arange(4096) + 0.5) / 4096)
    folded(x, times).sum().backward()
    return 1 + int(np.count_nonzero(np.diff(x.grad)))


predict(
    "One fold makes a line of 2 straight pieces. How many pieces do four folds make?",
    straight_pieces(4),
    why="Each piece runs the whole way between 0 and 1, so the next fold bends every one of them in two.",
    mistakes={
        8: "That adds two pieces for each fold. But a fold acts on all the pieces that are there already.",
        5: "That adds one bend for each fold, as one more neuron in the same layer would.",
    },
)
figure, panels = plt.subplots(1, 4, figsize=(10, 2.5), sharey=True)
unit = np.linspace(0, 1, 129)
for times, panel in enumerate(panels, start=1):
    panel.plot(unit, folded(unit, times))
    panel.set(title=f"{times} layer{'s' * (times > 1)}, {2 * times} neurons", xlabel="x", xticks=[0, 0.5, 1])
show(figure, "Each layer adds two neurons, and doubles the number of pieces.")
say(
    f"Ten layers, with 20 neurons in all, make {straight_pieces(10):,} pieces. Now copy that exactly with "
    "one hidden layer of ReLUs. A ReLU bends at one place, so each neuron adds one bend at most, whatever "
    f"its weights. You would need at least {straight_pieces(10) - 1:,} of them. Width *adds* pieces, and "
    "depth *multiplies* them."
)

# %% [markdown]
# ## Can descent find it?
#
# We chose all those weights. Three layers of two neurons *can* make the zigzag of 8 pieces exactly. Will they
# learn it from a random start? We give them five tries, and five more to a network with room to spare.


# %%
grid = np.linspace(0, 1, 65).reshape(65, 1)  # 65 even places, one a row
inputs, zigzag = grid - 0.5, folded(grid, 3)  # inputs centred on zero


def learn_zigzag(width, seed):
    layers = [nn.Dense(width, "relu") for _ in range(3)]
    model = nn.Sequential([*layers, nn.Dense(1)], seed=seed)
    settings = {"lr": 0.01, "epochs": 500, "batch_size": 65}
    model.fit(inputs, zigzag, progress=False, **settings)
    return model.predict(inputs)


tries = {n: [learn_zigzag(n, seed) for seed in range(5)] for n in (2, 32)}

# %% hidden
errors = {width: [nn.mse(guess, zigzag) for guess in guesses] for width, guesses in tries.items()}
figure, panels = plt.subplots(1, 2, figsize=(9, 3), sharey=True)
for panel, (width, guesses) in zip(panels, tries.items()):
    panel.plot(grid, zigzag, color="0.85", linewidth=6)
    panel.plot(grid, np.hstack(guesses), color="C0", linewidth=1)
    panel.set(title=f"three layers of {width}", xlabel="x")
show(figure, "The zigzag is in grey, and each thin line is one try.")
say(
    "To compare the two, take the middle one of each network's five costs. With a width of 2 it is "
    f"{np.median(errors[2]):.4f}, and with 32 it is {np.median(errors[32]):.4f}. A flat line, which has "
    f"learned nothing of the zigzag, would cost {zigzag.var():.4f}."
)

# %% [markdown]
# In none of its tries does the narrow network find the answer that we know it holds. As with XOR in lesson
# 9, spare neurons give descent more ways down, though they are no guarantee. So real networks are deep, to
# reuse their work, and also wider than they strictly need to be, so that they can be trained.
#
# > **The idea.** One wide layer can copy any continuous function piece by piece, but layers that build on
# > each other can do some jobs with far fewer neurons.
#
# You now have every tool that it takes to train a real network. Can one learn to read?

# %% [markdown]
# ## Exercises
#
# ### 14.1 Exactly one
#
# Three inputs are each 0 or 1, and $c$ is their sum. Three hidden neurons give the ReLU of $c$, of $c - 1$
# and of $c - 2$. List the three output weights that make the answer 1 when exactly one input is on, and 0
# otherwise.

# %% exercise 14.1
output_weights = ...

check("14.1", output_weights=output_weights)

# %% [markdown]
# ### 14.2 A bump from ReLUs
#
# Use `mp.relu` three times to make a pointed bump. It is 0 up to `centre - 1`, climbs straight to 1 at
# `centre`, falls straight to 0 at `centre + 1`, and stays there.


# %% exercise 14.2
def tent(x, centre):
    return ...


check("14.2", tent=tent)

# %% [markdown]
# ### 14.3 A tree in place of a chain
#
# Our chain for 16 inputs is 15 XORs deep, which is a long way for a gradient to travel. Pair the inputs off
# instead, as in a knockout tournament, and then pair off the results. How many XORs deep is that, and how
# many XORs does it use in all?

# %% exercise 14.3
rounds = ...
xors = ...

check("14.3", rounds=rounds, xors=xors)

# %% glossary [markdown]
# ## New words
#
# - **universal approximation**: The fact that one hidden layer, if it is wide enough, can copy any continuous
#   function on a bounded range as closely as you like.
# - **parity**: Whether the number of ones among the inputs is odd. It is XOR for any number of inputs.
