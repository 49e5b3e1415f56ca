# %% [markdown]
# # 9. XOR
#
# *What can several neurons do that one cannot?*
#
# In lesson 6 the perceptron was beaten by four examples: say 1 when one input is 1, but not both. No straight
# line can sort them. Now you have all that it takes to win. First we solve XOR by thinking, with three
# neurons. Then we let a network solve it by itself.

# %% hidden
import matplotlib.pyplot as plt
import numpy as np

from micrograd_plus import plots
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Two lookouts
#
# One neuron cannot answer XOR from the raw inputs. So give it better inputs, made by two lookouts. Both are
# ReLU neurons, with weights of 1 and 1. The first has no bias, so it counts the inputs that are on. The
# second has a bias of $-1$, so it stays at 0 unless *both* are on.

# %%
import micrograd_plus as mp
from micrograd_plus import Value, nn

CASES = [(0, 0), (0, 1), (1, 0), (1, 1)]
XOR = [0, 1, 1, 0]


def lookouts(x1, x2):
    count = mp.relu(x1 + x2)
    both = mp.relu(x1 + x2 - 1)
    return count, both


# %% hidden
helped = [[node.data for node in lookouts(*map(Value, case))] for case in CASES]
table(
    ["$x_1$", "$x_2$", "`count`", "`both`", "XOR"],
    [(*case, *pair, target) for case, pair, target in zip(CASES, helped, XOR)],
)
predict(
    "A third neuron computes `count + w * both`. Which weight `w` makes that equal to XOR in all four rows?",
    next(w for w in range(-9, 10) if [count + w * both for count, both in helped] == XOR),
    why="The count is already right in three rows. In the last it is 2 too high, where `both` is on.",
    mistakes={
        -1: "In the last row that gives $2 - 1 = 1$, and XOR needs 0 there.",
        2: "The size is right. But the last row is too high already, so `both` must take something away.",
    },
)

# %% [markdown]
# That solves it. The third neuron still draws only a straight line, but it draws it on a different map. The
# lookouts have moved the four points to places where a line is enough.

# %% hidden
figure, (raw, moved) = plt.subplots(1, 2, figsize=(8.5, 3.7))
for panel, points in (raw, np.array(CASES)), (moved, np.array(helped)):
    for target, marker in enumerate("o^"):
        panel.plot(*points[np.equal(XOR, target)].T, marker, markersize=11, label=f"target {target}")
counts = np.array([-0.4, 2.4])
border = (counts - 0.5) / 2  # where count - 2 * both is 0.5
moved.plot(counts, border, color="0.3", linewidth=1)
moved.fill_between(counts, -0.5, border, color="C1", alpha=0.15, linewidth=0)
moved.text(1.12, -0.03, "two triangles", color="C1")
raw.set(title="what the lookouts see", xlabel="x₁", ylabel="x₂", xlim=(-0.5, 1.5), xticks=(0, 1))
moved.set(title="what the third neuron sees", xlabel="count", ylabel="both", xlim=counts, xticks=(0, 1, 2))
for panel in raw, moved:
    panel.set(ylim=(-0.5, 1.5), yticks=(0, 1))
figure.legend(*raw.get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(figure, "The ReLU's bend lifts one circle out of the row, and then a line can pass beneath it.")

# %% [markdown]
# ## Layers
#
# Neurons that stand side by side and read the same inputs form a **layer**. Our network has three:
#
# - The **input layer** only holds the inputs.
# - The two lookouts are a **hidden layer**. It is hidden because the examples say nothing about it: they give
#   inputs and targets, and nothing in between.
# - The **output layer** gives the answer.
#
# A neuron in a layer is also called a **unit**, and the number of units is the layer's **width**. A layer
# is **dense** if each of its units listens to every unit of the layer before. A stack of dense layers is a
# multilayer perceptron, or **MLP**, although its neurons seldom use a step. We name one by its widths, so
# ours is 2-2-1. Its signals go only one way, from each layer to the next, and never loop back. Any network of
# which that is true is called **feed-forward**.

# %% [markdown]
# The library has three sizes of building block. An `nn.Neuron` holds a list of weights `w` and a bias `b`,
# all Values. An `nn.Layer` is a list of neurons. An `nn.MLP` is a list of layers, with ReLUs in the hidden
# ones. Here is our solution, built from them.

# %%
by_hand = nn.MLP(2, [2, 1])  # 2 inputs, then layers of width 2 and 1
hidden, last = by_hand.layers

settings = [(1, 1, 0), (1, 1, -1), (1, -2, 0)]  # weight, weight, bias
for neuron, numbers in zip(hidden.neurons + last.neurons, settings):
    neuron.w[0].data, neuron.w[1].data, neuron.b.data = numbers

print([by_hand(case).data for case in CASES])

# %% hidden
output = by_hand([Value(1, label="x₁"), Value(1, label="x₂")])
show(
    mp.draw(output, detail="neuron"),
    "Our network on the input (1, 1). In layer 1, the upper unit is `count` and the lower one is `both`. "
    "Each input feeds the two of them, so it is a fork: its gradient is $1 - 2$.",
)

# %% [markdown]
# ## Let it learn
#
# We found those weights by being clever, which won't do for reading handwriting. So start again, and let
# gradient descent find them. We give it plenty of room, with a 2-16-1 network. The output unit gets a
# sigmoid, so that its answer is a probability.
#
# The biases start at 0, and the weights start as *random* numbers between $-1$ and 1. That matters. Units
# that started with equal weights, in and out, would get equal gradients, and stay copies of each other for
# ever. (`random.seed` picks which random numbers we get, so that your run is the same as ours.)

# %%
import random

random.seed(0)
model = nn.MLP(2, [16, 1], output="sigmoid")

# %% hidden
predict(
    "How many parameters does a 2-16-1 network have? Count the weights and the biases.",
    len(model.parameters()),
    why="Each of the 16 hidden units has 2 weights and a bias, which makes 48. The output unit has 16 "
    "weights and a bias, which makes 17 more.",
    mistakes={
        2 * 16 + 16: "That counts the weights. Each hidden unit has a bias too, and so has the output unit.",
        2 + 16 + 1: "That counts the units. A unit has a weight for each unit of the layer before.",
        len(model.parameters()) - 1: "Nearly. The output unit has a bias too.",
        len(model.parameters()) + 2: "Nearly. The two inputs only hold numbers, so they have no biases.",
    },
)

# %% [markdown]
# The training loop is that of lesson 7, with 65 parameters in place of three. One trip through all the
# examples is called an **epoch**. The one new thing is an `nn.History`, which takes notes as we go, so that
# we can play the run back afterwards.


# %%
def one_epoch(model, rate=2, history=None):
    losses = [(model(x) - y) ** 2 for x, y in zip(CASES, XOR)]
    cost = sum(losses) / len(losses)
    model.zero_grad()
    cost.backward()
    if history is not None:
        history.record(cost)
    for p in model.parameters():
        p.data -= rate * p.grad
    return cost.data


history = nn.History(model, CASES, XOR)
costs = [one_epoch(model, history=history) for _ in range(100)]

print(f"cost: from {costs[0]:.3f} to {costs[-1]:.3f}")
print("outputs:", [round(model(case).data, 2) for case in CASES])

# %% [markdown]
# Low, high, high, low: that is XOR. Nobody gave the hidden units a target. Each was told only how the cost
# depends on its output, by the messages of lesson 8, and that was enough.
#
# Each possible answer, here 0 or 1, is called a **class**. The network picks class 1 when its output is
# above 0.5. We can ask it about *any* pair of inputs, such as (0.3, 0.8), and shade the whole map by its
# answers. The border between the classes is its **decision boundary**.

# %% hidden
random.seed(0)
replay = nn.MLP(2, [16, 1], output="sigmoid")
figure, panels = plt.subplots(1, 3, figsize=(10, 3.7), sharey=True)
for panel, done, until in zip(panels, (0, 0, 4), (0, 4, 100)):
    for _ in range(until - done):
        one_epoch(replay)
    plots.decision_boundary(replay, CASES, XOR, panel)
    panel.get_legend().remove()
    panel.set(title=f"after {until} epochs" if until else "at the start", xticks=(0, 1), yticks=(0, 1))
    panel.label_outer()
figure.legend(panels[-1].lines[:2], ["class 0", "class 1"], loc="outside lower center", ncols=2)
show(
    figure,
    "The decision boundary as the network learns. A ring marks an example that it gets wrong. The "
    "boundary is made of straight pieces, and bends where a hidden ReLU switches on or off.",
    main=True,
)

# %% [markdown]
# Only the four corners were ever taught. What the network says in between is an accident of where it started.
#
# Now play the whole run yourself. In the next figure, drag the slider at the top from the first step to the
# last, and look for three things:
#
# - The step at which all four examples first come out right. Does the cost stop falling there?
# - The small square that stands for each hidden unit. It is a map of where that unit is on, and a cross marks
#   a unit that is dead. How many can this network afford to lose?
# - The lines into the output unit. Which few grow thick? Those units do most of the work.

# %% hidden
show(history, "The run of the 2-16-1 network. Each step here is one epoch.")

# %% [markdown]
# ## Why sixteen?
#
# We know that two hidden units are enough, because we built such a network ourselves. So are the other
# fourteen wasted? Let's train both widths from 50 different random starts.
#
# Every model has our loop built in, as `fit`. Here `"mse"` is the mean squared error, which is our cost,
# `"gd"` is gradient descent and `lr` is the learning rate. We count a run as solved if its cost ends below
# 0.05, which it can do only by getting all four examples right.


# %%
def trial(width, seed, record=False):
    random.seed(seed)
    net = nn.MLP(2, [width, 1], output="sigmoid")
    return net.fit(
        CASES, XOR, loss="mse", optimizer="gd", lr=2, epochs=100,
        progress=False, record=record,
    )  # fmt: skip


# fit returns a History, whose .loss is the cost in each epoch
narrow = [trial(2, seed).loss for seed in range(50)]
wide = [trial(16, seed).loss for seed in range(50)]

# %% hidden
solved = {width: sum(run[-1] < 0.05 for run in runs) for width, runs in ((2, narrow), (16, wide))}
outcomes = ["fewer than half", "most", "all"]
predict(
    "A 2-2-1 network can do XOR. From how many of the 50 starts does descent find a way?",
    outcomes[(solved[2] >= 25) + (solved[2] == 50)],
    choices=outcomes,
    why="Good weights exist, but that does not mean that there is a downhill road to them.",
    mistakes=dict.fromkeys(outcomes[1:], "Remember the ball in lesson 7, which stopped in the first valley."),
)
figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True)
for panel, (width, count), runs in zip(panels, solved.items(), (narrow, wide)):
    for run in runs:
        style = {"color": "C0"} if run[-1] < 0.05 else {"color": "C1", "linestyle": "--"}
        panel.plot(run, linewidth=1, alpha=0.6, **style)
    panel.set(title=f"2-{width}-1: {count} of 50 solved", xlabel="epoch")
panels[0].set(ylabel="cost", ylim=(0, None))
show(figure, "One line for each start. The dashed orange ones get stuck, at a few favourite heights.")
say(
    f"The narrow network solves it from {solved[2]} starts, and the wide one from {solved[16]}. "
    "The stuck runs have reached flat ground, like the ball in lesson 7, and more epochs will not free them. "
    "At a cost of 0.25, for instance, the network has given up and says 0.5 to everything."
)

# %% [markdown]
# What goes wrong in a stuck run? Let's take the first start that failed, and train it again with
# `record=True`, which keeps the notes. Play it, and watch the squares of the two hidden units.

# %%
unlucky = next(seed for seed in range(50) if narrow[seed][-1] > 0.05)
stuck = trial(2, unlucky, record=True)

# %% hidden
show(stuck, "A 2-2-1 network that gets stuck. The page says what it found wrong.")

# %% [markdown]
# With two hidden units, both must do a useful job. If one of them dies, or puts its bend where it is no
# use, there is nobody to take over. With sixteen, some are very likely to start near a useful job, and
# descent does the rest. So spare units make a network *easier to train*, even when it doesn't need them to
# hold the answer.
#
# Spare units have a price, though. Every weight is a Value that Python handles one at a time, and useful
# networks have millions. The next lesson handles a whole layer at once.
#
# > **The idea.** A hidden layer redraws the inputs so that a straight line can sort them, and gradient
# > descent can find the redrawing by itself.

# %% [markdown]
# ## Exercises
#
# ### 9.1 Through the layers by hand
#
# Take `by_hand`, which computes `count - 2 * both`, and give it the input (1, 0.5) with a target of 1. The
# loss is the squared error. Find the output. Then find the gradient of the weight that joins $x_2$ to the
# `both` unit.

# %% exercise 9.1
answer = ...
gradient = ...

check("9.1", answer=answer, gradient=gradient)

# %% [markdown]
# ### 9.2 An MLP from nothing
#
# Write the forward pass of an MLP without `nn`. A neuron is a pair `(weights, bias)`, a layer is a list of
# neurons, and a network is a list of layers. Give every unit a ReLU, and return the last layer's list of
# outputs.


# %% exercise 9.2
def run_network(network, inputs):
    return ...


check("9.2", run_network=run_network)

# %% [markdown]
# ### 9.3 Your engine learns XOR
#
# This is the last part of your own engine. Build a network from your `Neuron`, with one hidden layer of tanh
# units and one sigmoid unit for the output. Then train it with your `train`, and choose the learning rate and
# the number of epochs yourself. To pass, every output must end within 0.2 of its target, from three different
# random starts.

# %% exercise 9.3
check("9.3")

# %% glossary [markdown]
# ## New words
#
# - **layer**: Neurons that stand side by side and read the same inputs.
# - **input layer**: The inputs of a network, counted as its first layer.
# - **hidden layer**: A layer between the inputs and the outputs. The examples give it no targets.
# - **output layer**: The last layer, whose outputs are the network's answer.
# - **unit**: A neuron in a layer.
# - **width**: The number of units in a layer.
# - **dense**: Of a layer: each unit has a weight for every unit of the layer before. Also "fully connected".
# - **MLP**: Multilayer perceptron. A stack of dense layers, each feeding the next.
# - **feed-forward**: Of a network: its signals go one way, from the inputs to the outputs, with no loops.
# - **epoch**: One trip through all the examples in training.
# - **class**: One of the possible answers, when a network's job is to sort examples into kinds.
# - **decision boundary**: The border between the inputs that a network puts in one class and in another.
