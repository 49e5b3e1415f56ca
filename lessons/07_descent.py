# %% [markdown]
# # 7. Taste and adjust
#
# *How do gradients turn into learning?*
#
# A cook with no recipe can still get there: bake, taste, adjust a little, and bake again. Almost every
# network in use today learned in that way. In this lesson a neuron starts with the wrong weights, and finds
# the right ones from nothing but four cakes.

# %% hidden
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

from micrograd_plus import plots
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Mix, bake, taste
#
# Our neuron must say how sweet a cake will be. It has a weight for sugar, a weight for salt, and a bias for
# the plain dough. It knows nothing yet, so all three start at 1. *Mixing* is the weighted sum, and *baking*
# is the activation, a ReLU. This time the answer is an amount, and not a yes or a no. Such a job is called
# **regression**.
#
# *Tasting* is new. A real cake with 2 spoons of sugar and 1 of salt turned out to have 1 gram of sweetness.
# That is the target. A number that says how wrong the neuron is on one example is a **loss**. We will use the
# **squared error**: take the miss and square it. Then too sweet and too plain both count as bad, and a big
# miss counts far more than a small one.

# %%
import micrograd_plus as mp
from micrograd_plus import Value

w_sugar, w_salt, dough = Value(1), Value(1), Value(1)
parameters = [w_sugar, w_salt, dough]

sweet, salty = 2 * w_sugar, 1 * w_salt
flavour = sweet + salty
mix = flavour + dough
cake = mix.relu()
miss = cake - 1
loss = miss**2

loss.backward()
print("gradients:", [p.grad for p in parameters])

# %% hidden
for p in parameters:
    p.is_parameter = True
show(
    mp.explain(loss), "The neuron says 4 and the target is 1, so the loss is 9. Then the gradients come back."
)
predict(
    "The gradient of `w_sugar` is 12. To make the loss smaller, which way should we move `w_sugar`?",
    "down" if w_sugar.grad > 0 else "up",
    choices=["up", "down"],
    why="A positive gradient means that the loss grows when the weight grows. So we go the other way.",
    mistakes={"up": "The gradient points the way in which the loss *grows*, and we want it to shrink."},
)

# %% [markdown]
# ## Adjust
#
# Move each parameter *against* its gradient: down if the gradient is positive, and up if it is negative.
# And move it in proportion, so that the parameters with the most effect change the most. With an arrow for
# "becomes":
#
# $$w \leftarrow w - \eta \cdot \frac{\partial \text{loss}}{\partial w}$$
#
# A slope is only good for small nudges, so we scale the move down by a small number, $\eta$ ("eta"). It is
# called the **learning rate**. Here it is 0.05.

# %%
for p in parameters:
    p.data -= 0.05 * p.grad

new_loss = ((2 * w_sugar + 1 * w_salt + dough).relu() - 1) ** 2
print(f"parameters: {w_sugar:.2f} {w_salt:.2f} {dough:.2f}")
print(f"loss: from {loss:.2f} to {new_loss:.2f}")

# %% [markdown]
# The loss fell. Doing this again and again is **gradient descent**. People often mix it up with
# backpropagation, but they are two jobs. Backpropagation *finds* the gradient, and changes no weight.
# Descent *uses* the gradient, and doesn't care how it was found.
#
# ## A ball on a hill
#
# To see descent, take a neuron with a single weight. Two spoons of sugar gave 8 grams, so its loss is
# $(2w - 8)^2$. Plot that against $w$ and you get a valley, with its bottom at $w = 4$.
#
# The weight is a ball on the hillside, in thick fog. It cannot see the bottom. It can only feel the slope
# where it stands, and hop downhill.


# %%
def valley(w):
    return (2 * w - 8) ** 2


def descend(hill, start, rate, hops):
    path = [start]
    for _ in range(hops):
        w = Value(path[-1])
        hill(w).backward()
        path.append(w.data - rate * w.grad)
    return path


print([round(w, 2) for w in descend(valley, 1, rate=0.06, hops=6)])

# %% [markdown]
# The hops get shorter, although the learning rate stays the same. Near the bottom the ground is flatter, so
# the gradient is smaller, and the ball slows down by itself. When the hops die away like this and the ball
# settles in one place, we say that descent has converged. That settling is **convergence**.
#
# Now move the ball yourself. In the next figure, set the rate to 0.06, and press **Descent step** six times.
# You should see the same hops as above. Then drag `w` from one side of the valley to the other, and watch its
# `grad` change sign at the bottom.

# %% hidden
ball = Value(1, label="w")
ball.is_parameter = True
height = valley(ball)
height.label = "loss"
show(mp.explain(height), "The ball in its valley. Try other learning rates too.", tab="sliders")
paths = {rate: descend(valley, 1, rate, hops=6) for rate in (0.005, 0.06, 0.27)}
predict(
    "A rate of 0.06 got close in six hops. Let's hurry, with 0.27. What happens to the loss?",
    "it rises" if valley(paths[0.27][-1]) > valley(1) else "it falls faster",
    choices=["it falls faster", "it falls more slowly", "it rises"],
    why="The first hop is in the right direction, but so long that it lands higher up on the far side. The "
    "slope there is steeper, so the next hop is longer still.",
    mistakes={
        "it falls faster": "Only up to a point. Work out the first hop: at $w = 1$ the gradient is $-24$.",
        "it falls more slowly": "That happens if a hop overshoots a little. This one overshoots by more.",
    },
)


def draw_hops(panel, hill, path, colour):
    places = [(w, hill(w)) for w in path]
    for here, there in pairwise(places):
        arrow = {"arrowstyle": "->", "color": colour, "linewidth": 1.3}
        if abs(there[0] - here[0]) > np.ptp(panel.get_xlim()) / 25:  # a short hop has no room for one
            panel.annotate("", there, here, arrowprops=arrow)
    panel.plot(*zip(*places), "o", color=colour, markersize=5)
    panel.plot(*places[0], "o", color="white", markeredgecolor="black", markersize=9)


figure, panels = plt.subplots(1, 3, figsize=(9.5, 3.6))
for panel, verdict, (rate, path) in zip(panels, ("too small", "about right", "too large"), paths.items()):
    reach = max(abs(w - 4) for w in path) * 1.1
    ws = np.linspace(4 - reach, 4 + reach, 200)
    panel.plot(ws, valley(ws), color="0.7")
    draw_hops(panel, valley, path, "C1")
    panel.set(title=f"rate {rate}: {verdict}", xlabel="weight w")
panels[0].set_ylabel("loss")
show(
    figure,
    "Six hops from the same start, the white ball, at three learning rates. The third picture is zoomed out.",
    main=True,
)

# %% [markdown]
# Too small a rate is safe, but slow. With too large a rate the loss grows without limit, and descent is said
# to **diverge**. The best rate depends on the hill, so in practice you try a few, such as 1, 0.1 and 0.01,
# and watch the loss.
#
# ## The steepest way
#
# With two parameters, the hill becomes a landscape, and there are many ways down. Why should going against
# the gradient be a good one? Take the weights for sugar and salt, and the loss of our first cake.
#
# The two slopes together make the gradient, which has a sign of its own, $\nabla$ (say "nabla", or "grad").
# So $\nabla \text{loss}$ is a pair of numbers, and we can draw it as an arrow on a map of the landscape.
# Let's stand at (1, 1), take a small step in each of 360 directions, and see which climbs most.


# %%
import math


def landscape(w_sugar, w_salt):
    mix = 2 * w_sugar + 1 * w_salt + 1  # the dough stays at 1
    return (mix - 1) ** 2


def height_after_step(degrees):
    angle = math.radians(degrees)
    return landscape(1 + 0.01 * math.cos(angle), 1 + 0.01 * math.sin(angle))


across, up = Value(1), Value(1)
landscape(across, up).backward()
pointing = math.degrees(math.atan2(up.grad, across.grad))  # its angle
best_angle = max(range(360), key=height_after_step)

print(f"the gradient is ({across.grad:g}, {up.grad:g})")
print(f"it points at {pointing:.0f} degrees")
print(f"the steepest step is at {best_angle} degrees")

# %% hidden
figure, axes = plt.subplots(figsize=(6, 4.4))
grid = np.meshgrid(np.linspace(-0.2, 2.4, 100), np.linspace(0, 2, 100))
contours = axes.contour(*grid, landscape(*grid), [1, 4, 9, 16], colors="0.6", linewidths=1)
axes.clabel(contours, fmt="loss %g", manual=[(0.35, 0.3), (0.9, 0.2), (1.35, 0.3), (1.85, 0.3)])
for scale, words, colour in (0.05, "∇loss:\nsteepest way up", "C1"), (-0.05, "descent", "C0"):
    tip = 1 + scale * across.grad, 1 + scale * up.grad
    axes.annotate("", tip, (1, 1), arrowprops={"arrowstyle": "-|>", "color": colour, "linewidth": 2.5})
    blank = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(tip[0], tip[1] + 4 * scale, words, color=colour, ha="center", va="center", bbox=blank)
axes.plot(1, 1, "o", color="white", markeredgecolor="black", markersize=9)
axes.set(xlabel="weight of sugar", ylabel="weight of salt", aspect=1)
show(
    figure,
    "The landscape from above. Each grey line joins places of equal loss, like a contour on a map. The "
    "gradient crosses them at a right angle.",
)

# %% [markdown]
# The two agree, and they always do: *the gradient points the steepest way up*. So the opposite direction is
# the steepest way down, and that is the way that descent goes.
#
# ## Many cakes
#
# One cake cannot settle three parameters: many recipes would explain it equally well. So here are four cakes.
#
# Each has its own loss, and we want one number to make small, so we take their average. That is the **cost**,
# written $C$. A loss judges the neuron on one example, and the cost judges it on them all. (Many people,
# and most libraries, say "loss" for both.)

# %%
CAKES = [(2, 1, 1), (1, 0, 3), (3, 0, 11), (3, 1, 5)]  # sugar, salt, target


def cost_of(w_sugar, w_salt, dough):
    losses = []
    for sugar, salt, target in CAKES:
        cake = mp.relu(sugar * w_sugar + salt * w_salt + dough)
        losses.append((cake - target) ** 2)
    return sum(losses) / len(losses)


# %% [markdown]
# Every cake uses the same three parameters, so each parameter is a fork. Each cake sends back a gradient of
# its own, and they need not agree. Since the cost is an average, the parameter gets their average. Start
# again from 1, 1, 1, and look at the sugar's weight.


# %% hidden
def loss_on(w, sugar, salt, target):
    return (mp.relu(sugar * w + salt + 1) - target) ** 2


wishes = [mp.grad(loss_on)(1.0, *row) for row in CAKES]
compromise = mp.grad(cost_of)(1.0, 1.0, 1.0)
table(
    ["sugar", "salt", "target", "neuron says", "gradient of `w_sugar`"],
    [
        *((*row, mp.relu(row[0] + row[1] + 1), wish) for row, wish in zip(CAKES, wishes)),
        ("", "", "", "average", compromise),
    ],
)

# %% [markdown]
# The first cake's gradient is positive, so that cake alone would lower the weight. But the other three
# outweigh it. The average is negative, so the weight goes up.
#
# Running descent on the cost is called **training**, and this loop is all there is to it. The same four
# stages train the largest networks.

# %%
recipe = [Value(1), Value(1), Value(1)]
costs = []

for _ in range(500):
    cost = cost_of(*recipe)  # 1. forward pass
    for p in recipe:
        p.grad = 0  # 2. clear the old gradients
    cost.backward()  # 3. backward pass
    for p in recipe:
        p.data -= 0.1 * p.grad  # 4. adjust
    costs.append(cost.data)

print("sugar {:.2f}   salt {:.2f}   dough {:.2f}".format(*recipe))

# %% hidden
axes = plots.loss_curves(costs)
axes.set(xlabel="number of adjustments", ylabel="cost (in powers of ten)")
show(axes, "The cost falls at every adjustment.")
say(
    f"The cost fell from {costs[0]:.2f} to almost nothing. And you have seen these numbers before: 4, $-6$ "
    "and $-1$ are the neuron of lesson 1, which is where the four targets came from. Nobody told this neuron "
    "that salt works against sugar. It found that out."
)

# %% [markdown]
# ## Baking time
#
# A parameter does not have to be a weight or a bias. Any number that we are free to choose, and that has a
# slope, can be learned in the same way. Take the time in the oven. Say that a cake's brownness goes from 0 to
# 1 along a sigmoid as the minutes pass, and that we like it best at 0.7.


# %%
def brownness(minutes):
    return mp.sigmoid((minutes - 30) / 5)


def baking_loss(minutes):
    return (brownness(minutes) - 0.7) ** 2


times = descend(baking_loss, 25, rate=100, hops=40)
print(f"{times[-1]:.1f} minutes, brownness {brownness(times[-1]):.2f}")

# %% [markdown]
# The same `descend` found it. Notice the learning rate of 100. One minute changes this loss very little, so
# the gradients are tiny, and it takes a large rate to make hops of a useful size.
#
# ## Wash the bowl
#
# Why is stage 2 there? In lesson 4 you saw that a leaf goes on adding from one `backward()` to the next. So
# if we don't clear the gradients, each adjustment uses today's gradient plus all the old ones, which were
# measured somewhere else on the hill.
#
# Clearing is so routine that every network in this library has a method for it, `zero_grad()`. Forgetting to
# call it is a classic mistake. Let's make it on purpose.

# %%
w = Value(1)
try:
    for _ in range(2):
        valley(w).backward()
        w.data -= 0.06 * w.grad
except mp.MicrogradError as error:
    print(error)

# %% [markdown]
# This engine notices, and stops. Most do not: they carry on in silence. Here is what you would get from them.

# %% hidden
unwashed, pile = [1.0], 0.0
for _ in range(40):
    pile += mp.grad(valley)(unwashed[-1])
    unwashed.append(unwashed[-1] - 0.06 * pile)
washed = descend(valley, 1, rate=0.06, hops=40)
figure, axes = plt.subplots(figsize=(7, 3.6))
axes.plot(washed, "o-", markersize=4, label="gradient cleared")
axes.plot(unwashed, "^--", markersize=4, linewidth=1.2, label="never cleared")
axes.set(xlabel="number of hops", ylabel="weight w")
figure.legend(loc="outside upper center", ncols=2)
show(
    figure,
    "The bottom is at $w = 4$. When the ball gets there, the old gradients are still pushing it, so it "
    "swings past and never settles.",
)

# %% [markdown]
# ## More than one valley
#
# Our hill had one valley. The cost of a real network has a rougher shape, with dips and flat stretches. Here
# is a made-up hill with two valleys. The deeper one is on the left, near $w = -1$.


# %%
def two_valleys(w):
    return (w**2 - 1) ** 2 + 0.4 * w + 1


from_right = descend(two_valleys, 1.7, rate=0.02, hops=200)
from_left = descend(two_valleys, -1.6, rate=0.02, hops=200)

# %% hidden
predict(
    "One ball starts far to the right, at $w = 1.7$. Does it end in the deeper valley?",
    from_right[-1] < 0,
    why="It meets the shallow valley first. At the bottom of that one the gradient is 0, so it stops.",
    mistakes={
        "yes": "A real ball might roll on through. Ours gathers no speed: each hop uses only the slope."
    },
)
figure, axes = plt.subplots(figsize=(7, 3.8))
ws = np.linspace(-1.7, 1.75, 200)
axes.plot(ws, two_valleys(ws), color="0.7")
for path, colour, words in (from_right, "C1", "a local minimum"), (from_left, "C0", "the lowest point"):
    draw_hops(axes, two_valleys, path[:40], colour)
    axes.text(path[-1], two_valleys(path[-1]) - 0.5, words, ha="center", color=colour)
axes.set(xlabel="weight w", ylabel="cost", ylim=(-0.2, None))
show(figure, "Two starts, two endings. Each ball finds the bottom of the valley that it began in.")

# %% [markdown]
# A place that is lower than everything near it is a **local minimum**. Descent feels only the ground under
# its feet, so it cannot tell a local minimum from the lowest point of all. Where you end depends on where you
# start. In lesson 9 that will happen to a real network, and you will see a cure.
#
# So far a single neuron has done the learning. Next we put neurons in a row, and follow the gradient through
# all of them.
#
# > **The idea.** To learn, measure how wrong you are with a cost, and keep moving every parameter a little
# > way against its gradient.

# %% [markdown]
# ## Exercises
#
# ### 7.1 One adjustment by hand
#
# A neuron computes $w \cdot x$, with $w = 1$. For the input $x = 3$ the target is 5, and the loss is the
# squared error. What is $w$ after one adjustment, with a learning rate of 0.05?

# %% exercise 7.1
new_weight = ...

check("7.1", new_weight=new_weight)

# %% [markdown]
# ### 7.2 A hole in one
#
# On `valley`, where the loss is $(2w - 8)^2$, there is one learning rate that takes the ball to the very
# bottom in a single hop, wherever it starts. Find it.

# %% exercise 7.2
perfect_rate = ...

check("7.2", perfect_rate=perfect_rate)

# %% [markdown]
# ### 7.3 Your engine: descent
#
# Your own engine can find gradients, and now it can use them. Give it a cost and a training loop. `outputs`
# is a list of Numbers, and `targets` a list of plain numbers. `find_cost()` runs the forward pass and returns
# the cost. The check will use your engine to learn the recipe from our four cakes.
#
# Remember that your Numbers calculate only with other Numbers, so a plain 4 has to be written `Number(4)`.

# %% exercise 7.3
check("7.3")

# %% glossary [markdown]
# ## New words
#
# - **regression**: A job in which the answer is an amount, such as grams of sweetness.
# - **loss**: A number that says how wrong a network is on one example. Often used for the cost as well.
# - **squared error**: The loss that is the output minus the target, squared.
# - **learning rate**: The number that a gradient is multiplied by to give the size of an adjustment.
# - **gradient descent**: Moving every parameter a little way against its gradient, over and over.
# - **convergence**: The settling of descent in one place, as its adjustments become smaller and smaller.
# - **nabla**: The sign $\nabla$. $\nabla C$ is the gradient of $C$, which points the steepest way up.
# - **diverge**: To get further from the bottom at each adjustment, as when the learning rate is too large.
# - **cost**: The average of the loss over the examples.
# - **training**: Adjusting a network's parameters to make its cost small.
# - **local minimum**: A place where the cost is lower than anywhere nearby, though perhaps not lowest of all.
