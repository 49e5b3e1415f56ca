# %% [markdown]
# # 12. Optimisers
#
# *Is straight downhill the quickest way to the bottom?*
#
# Backpropagation hands you a gradient, and has no opinion on what you do with it. The rule that turns
# gradients into steps is called an **optimiser**. So far we have used one: subtract the gradient, times the
# learning rate. In this lesson it runs a race against four others, on a cost that is small enough to draw.

# %% hidden
import matplotlib.pyplot as plt

import micrograd_plus as mp
from micrograd_plus import Value, plots
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## The racecourse
#
# We have baked 2,000 cakes, and noted the sugar in each and how sweet it tasted. One linear neuron is to
# predict the taste from the sugar. It has two parameters, $w$ and $b$, so we can draw its cost as a map.
#
# We make the cakes up with `rng`, NumPy's source of random numbers. `uniform` picks evenly from a range, and
# `normal` gives errors on either side of zero, most of them small. One Tensor `p` will hold both parameters.

# %%
import numpy as np

from micrograd_plus import Tensor, optim

rng = np.random.default_rng(0)
sugar = rng.uniform(0, 4, size=2000)
taste = 2 * sugar + 1 + rng.normal(size=2000)  # tasters are not exact
everyone = np.arange(2000)


def cost(p, cakes=everyone):
    w, b = p[0], p[1]
    return ((w * sugar[cakes] + b - taste[cakes]) ** 2).mean()


# %% [markdown]
# Every runner starts from the same place and takes 40 steps. An optimiser has a method called `step`, to
# which we hand a function that gives the cost. It then does one round of lesson 7's loop: it clears the
# gradients, runs the forward and backward passes, and moves the parameters. Our function `run` notes where
# the parameters are after each step. The first runner is our usual descent, which the library calls `SGD`.


# %%
def run(optimiser_class, cost_of=cost, **settings):
    p = Tensor([0.0, -3.0])  # w and b
    optimiser = optimiser_class([p], **settings)
    path = [p.data.copy()]
    for _ in range(40):
        optimiser.step(lambda: cost_of(p))
        path.append(p.data.copy())
    return np.array(path)


steepest = run(optim.SGD, lr=0.14)

# %% hidden
bottom = np.polyfit(sugar, taste, 1)


def draw_map(paths):
    ax = plots.loss_surface(lambda w, b: cost((w, b)), paths, xlim=(-1.2, 6.2), ylim=(-3.5, 2.5))
    ax.plot(*bottom, "+", color="black", markersize=16, zorder=5)
    ax.set(xlabel="weight w", ylabel="bias b", aspect="equal")
    ax.figure.axes[-1].set_ylabel("cost")
    return ax


show(
    draw_map({"steepest descent": steepest}),
    "Each thin line is a *contour*, which joins points of equal cost, and paler is lower. The cost is a "
    "long, narrow valley, with a cross at its lowest point. The path bounces from wall to wall, and then "
    "creeps along the floor.",
)

# %% [markdown]
# ## Steepest descent
#
# That was plain gradient descent on all the examples, also called **steepest descent**. Each step sets off at
# right angles to the contours. In a round bowl, that would point at the bottom. In a valley, it points mostly
# at the opposite wall. And on the floor the slope is gentle, so the steps are tiny.

# %% hidden
hasty = run(optim.SGD, lr=0.18)
predict(
    "The creeping is slow, so raise the learning rate from 0.14 to 0.18. Where is it after 40 steps?",
    "nearer the bottom" if cost(hasty[-1]) < cost(steepest[-1]) else "further away",
    choices=["nearer the bottom", "further away"],
    why=f"Each bounce now lands higher up the wall than the last. The cost goes from {cost(hasty[0]):.0f} to "
    f"{cost(hasty[-1]):,.0f}.",
    mistakes={"nearer the bottom": "The steps along the floor are longer, but so are those across it."},
)

# %% [markdown]
# Try it yourself, on the simplest valley there is. Its cost is $5x^2 + 0.25y^2$, so $x$ runs up its steep
# walls, and $y$ runs along its gentle floor. Open the **Sliders** tab.
#
# - Set the rate to 0.18, and press **Descent step** ten times. Watch `x` change its sign at every step, while
#   `y` only creeps towards 0.
# - Press **Reset**, and look for a rate that brings `y` home sooner. What happens to `x`?

# %% hidden
across_it, along_it = Value(1, label="x"), Value(4, label="y")
across_it.is_parameter = along_it.is_parameter = True
small_valley = 5 * across_it**2 + 0.25 * along_it**2
small_valley.label = "cost"
show(mp.explain(small_valley), "A valley with two parameters, and its bottom at (0, 0).", tab="sliders")
rates = np.arange(1, 100) / 100
predict(
    "At which learning rate does `x` bounce between 1 and −1 for ever, and get no nearer to 0?",
    rates[np.abs(1 - rates * mp.grad(lambda x: 5 * x**2)(1.0) + 1).argmin()],
    why="At $x = 1$ the gradient is 10, and a step of $0.2 \\cdot 10$ lands on $-1$. Any higher rate "
    "diverges, however much `y` would like one.",
    mistakes={0.1: "That rate takes `x` to 0 in a single step. To reach −1, the step must be twice as long."},
)

# %% [markdown]
# That is the trap. The *steepest* direction sets a limit on the learning rate, and the *gentlest* direction
# decides how many steps convergence takes. The costs of real networks are full of such valleys.
#
# ## Mini-batches: cheaper steps
#
# Each of those steps read all 2,000 cakes. But the gradient is an average, and you can estimate an average
# from a sample, as an opinion poll does. So pick 100 cakes at random for each step. Such a sample is a
# **mini-batch**, and the method is **stochastic gradient descent**, or SGD. "Stochastic" means random.


# %%
def sampled_cost(p):
    return cost(p, rng.choice(everyone, size=100, replace=False))


stochastic = run(optim.SGD, sampled_cost, lr=0.14)

# %% hidden
show(
    draw_map({"steepest descent": steepest, "mini-batches of 100": stochastic}),
    "With mini-batches the path staggers, but it gets about as far, for a twentieth of the reading.",
)
say(
    "Compare them for equal work. After reading 4,000 cakes, steepest descent has taken 2 steps, and its "
    f"cost is {cost(steepest[2]):.2f}. The mini-batches have taken all 40, and reached "
    f"{cost(stochastic[-1]):.2f}. "
    f"The lowest possible is {cost(bottom):.2f}, since no line can predict the tasters' whims."
)

# %% [markdown]
# The price is that the path never quite settles, since each sample has its own idea of where the bottom is.
# The usual cure is a **schedule**: let the learning rate shrink as training goes on.
#
# ## Momentum: remember the way you were going
#
# Look at the bounces again. Across the valley, the gradient changes sign at every step. Along the valley it
# is small, but it always points the same way. So *add up* the recent gradients: the bounces will mostly
# cancel in the total, and the steady part will pile up. The running total is called the velocity, $v$. With
# $g$ for the gradient, and $\eta$ for the learning rate as before,
#
# $$v \leftarrow 0.6 \, v + g$$
#
# $$p \leftarrow p - \eta \, v$$
#
# This is **momentum**. The arrow means "becomes". The parameters $p$ now move like a heavy ball, and the 0.6
# is the share of its velocity that the ball keeps at each step. For large networks 0.9 is usual.

# %% hidden
ball = Tensor([0.0])
roller, places = optim.SGD([ball], lr=1, momentum=0.6), []
for _ in range(50):
    roller.step(lambda: -ball.sum())
    places.append(ball.item())
predict(
    "On a long, even slope the gradient is 1 at every step. So the velocity goes 1, 1.6, 1.96 and on. What "
    "number does it settle at?",
    round(places[-1] - places[-2], 6),
    why="It settles when a step leaves it unchanged: $v = 0.6 v + 1$, so $v = 2.5$. Along the floor, the "
    "ball goes two and a half times as fast, with the same learning rate.",
    mistakes={
        2: "It passes 2 at the next step: $0.6 \\cdot 1.96 + 1 = 2.176$.",
        1 / 0.6: "The ball keeps 0.6 of its velocity, so it is the 0.4 that it loses that must equal 1.",
    },
)

# %%
rolling = run(optim.SGD, lr=0.14, momentum=0.6)
print(f"cost after 12 steps: {cost(rolling[12]):.2f}")
print(f"without momentum:    {cost(steepest[12]):.2f}")

# %% [markdown]
# ## Adam: a pace for each parameter
#
# In a deep network, one layer's gradients can be a thousand times the size of another's, as lesson 8 showed.
# No single learning rate suits both.
#
# **Adam** gives each parameter its own pace. It keeps two running averages for each one, and both start at 0.
# The first, $m$, is the average of the recent gradients, which is momentum again. The second, $s$, is the
# average of their *squares*, in which plus and minus cannot cancel. At each step, an average keeps most of
# what it had, and takes in a little of the new gradient $g$:
#
# $$m \leftarrow 0.9 \, m + 0.1 \, g$$
#
# $$s \leftarrow 0.999 \, s + 0.001 \, g^2$$
#
# Because they start at 0, both averages are too small at first. After one step, $m$ is only a tenth of the
# one gradient that it has seen. So at step number $t$, Adam scales them up by just what is missing. A hat
# marks the corrected average:
#
# $$\hat{m} = \frac{m}{1 - 0.9^t} \qquad \hat{s} = \frac{s}{1 - 0.999^t}$$
#
# The square root of $\hat{s}$ is the gradient's usual size, and Adam divides by it. A tiny number $\epsilon$
# ("epsilon"), which is 0.00000001, saves it from ever dividing by zero. This is the whole update rule:
#
# $$p \leftarrow p - \eta \, \frac{\hat{m}}{\sqrt{\hat{s}} + \epsilon}$$
#
# Suppose that all the gradients were a thousand times bigger. The top and the bottom of that fraction would
# both be a thousand times bigger, so the step would not change.

# %%
adam = run(optim.Adam, lr=0.5)

# %% hidden
first_slopes = mp.grad(cost)(adam[0])
predict(
    f"At the start, the gradient of $w$ is about {first_slopes[0]:.0f}. ".replace("-", "−")
    + "With a learning rate of 0.5, how far does Adam's first step raise $w$?",
    round(adam[1, 0] - adam[0, 0], 6),
    why=r"At the first step $\hat{m} = g$ and $\hat{s} = g^2$. So the fraction is 1 or $-1$, whatever the "
    "size of the gradient, and the step is the learning rate itself.",
    mistakes={-0.5 * round(first_slopes[0]): "That is plain descent. Adam divides by the gradient's size."},
)

# %%
print("its first step:", (adam[1] - adam[0]).round(2))

# %% [markdown]
# Both parameters moved by the learning rate, though their slopes differ. For a harder test, divide the cost
# by 1,000, as if the gradient had faded on its way through many layers, and keep the learning rates as they
# were.


# %%
def faint_cost(p):
    return cost(p) / 1000


faint_steepest = run(optim.SGD, faint_cost, lr=0.14)
faint_adam = run(optim.Adam, faint_cost, lr=0.5)

# %% hidden
table(
    ["cost after 40 steps", "full gradient", "faint gradient"],
    [
        (name, *(f"{cost(path[-1]):.2f}" for path in paths))
        for name, *paths in (("steepest descent", steepest, faint_steepest), ("Adam", adam, faint_adam))
    ],
)
say(f"Both began at {cost(adam[0]):.2f}. Steepest descent has hardly moved, and Adam has not noticed.")

# %% [markdown]
# ## Conjugate gradient: never undo a step
#
# The last runner has no learning rate. It picks a direction, and tries several distances until it finds the
# lowest point on that line. This is a **line search**.
#
# At that point the slope along the line is zero. If it then went straight downhill again, that slope would
# come back, and it would have to zigzag like the others. So **conjugate gradient** mixes some of the old
# direction into the new one. It takes exactly enough that, as it moves on, the slope along the old direction
# stays at zero. Each direction is dealt with once.

# %%
conjugate = run(optim.ConjugateGradient)

# %% hidden
predict(
    "Our valley has two parameters. How many steps does conjugate gradient need to reach the very bottom?",
    int(np.argmax(np.abs(conjugate - bottom).max(axis=1) < 1e-6)),
    why="One for each direction. That is exact when the cost is a parabola along every line, as ours is. On "
    "a network's cost it takes more.",
    mistakes={1: "Its first direction is straight downhill, which points at the wall and not at the bottom."},
)
race = {
    "steepest descent": steepest,
    "mini-batches of 100": stochastic,
    "momentum": rolling,
    "Adam": adam,
    "conjugate gradient": conjugate,
}
figure, panels = plt.subplots(1, 3, figsize=(10, 3.7), sharey=True)
across, up = np.linspace(-0.5, 5.5, 50), np.linspace(-3.5, 2.5, 50)
surface = np.array([[cost((w, b)) for w in across] for b in up])
for number, (panel, name) in enumerate(zip(panels, list(race)[2:]), start=2):
    panel.contour(
        across, up, surface, cost(bottom) + np.linspace(0.4, 12, 14) ** 2, colors="0.85", linewidths=1
    )
    panel.plot(*steepest.T, color="0.55", linewidth=1)
    panel.plot(*race[name].T, ".-", color=f"C{number}", linewidth=1.8)
    panel.plot(*bottom, "+", color="black", markersize=16)
    panel.set(title=name, xlabel="weight w", aspect="equal")
panels[0].set_ylabel("bias b")
show(
    figure,
    "The same valley three times, with steepest descent in grey. Momentum gains ground along the floor. Adam "
    "sets off diagonally, and swings from side to side. Conjugate gradient turns once, and arrives.",
    main=True,
)

# %% [markdown]
# ## The result
#
# The paths crowd together near the end, so here is the same race as heights above the lowest point.

# %% hidden
heights = {name: np.array([cost(p) for p in path]) - cost(bottom) for name, path in race.items()}
figure, ax = plt.subplots(figsize=(8, 3.8))
for (name, height), marker in zip(heights.items(), "o^sDv"):
    ax.semilogy(np.maximum(height, 1e-12), marker=marker, markevery=4, markersize=5, label=name)
ax.set(xlabel="step", ylabel="cost above the lowest", ylim=(1e-7, 300), yticks=np.logspace(-6, 2, 5))
figure.legend(loc="outside right center")
show(
    figure,
    "Each mark up the side is 100 times the one below, so a steeper line means quicker convergence. "
    "Conjugate gradient drops off the chart.",
)
table(
    ["optimiser", "what it adds", "its price"],
    [
        ("mini-batches", "cheap steps", "noise"),
        ("momentum", "speed along valleys", "can overshoot"),
        ("Adam", "a pace for each parameter", "two more numbers for each"),
        ("conjugate gradient", "no learning rate", "several passes a step"),
    ],
)

# %% [markdown]
# Do not read too much into one race. Conjugate gradient wins here, but its line search needs the same cost
# at every try, so it does not mix with mini-batches. With a million examples, that rules it out. Adam comes
# last here, because it keeps 0.9 of its momentum, which is too much for so short a race. Its strength is
# that it copes with gradients of any size, and a deep network has all sizes at once.
#
# The ideas combine, and most networks are trained with three at once: Adam, on mini-batches, with a schedule.
# That is what `fit` does unless you tell it otherwise.
#
# > **The idea.** The gradient says which way is down from here, and a good optimiser gets further by
# > estimating it cheaply and remembering the gradients that came before.
#
# We can now drive a cost very low. The next question is whether we should.

# %% [markdown]
# ## Exercises
#
# ### 12.1 Momentum by hand
#
# A parameter starts at 10, with a velocity of 0. The learning rate is 0.1 and the momentum is 0.5. The first
# three gradients are 4, $-2$ and 6. Where is the parameter after three steps?

# %% exercise 12.1
position = ...

check("12.1", position=position)

# %% [markdown]
# ### 12.2 Deal the mini-batches
#
# Our random samples may pick one cake twice before another has had a turn. In practice you shuffle the
# examples once an epoch, and deal them out like cards. Return a list of mini-batches that holds each of the
# numbers from 0 to `count - 1` once. The last may be short. `rng.permutation(count)` shuffles them.


# %% exercise 12.2
def deal(count, size, rng):
    return ...


check("12.2", deal=deal)

# %% [markdown]
# ### 12.3 Reshape the valley
#
# The valley is narrow because every amount of sugar is positive, so raising $w$ and raising $b$ do much the
# same thing. This time we will mend the data, and leave the optimiser alone. `inputs` is a NumPy array that
# holds one feature, such as the sugar, for every example. Shift and scale the numbers so that their mean is 0
# and the mean of their squares is 1. The check then gives steepest descent a single step.


# %% exercise 12.3
def standardise(inputs):
    return ...


check("12.3", standardise=standardise)

# %% [markdown]
# ### 12.4 Write Adam
#
# Turn Adam's update rule into code. `p` holds the parameters and `g` their gradients, while `m` and `s` are
# the two averages so far. All four are NumPy arrays. `t` is the number of this step, counting from 1.


# %% exercise 12.4
def adam_step(p, g, m, s, t, lr):
    m = ...
    s = ...
    p = ...
    return p, m, s


check("12.4", adam_step=adam_step)

# %% glossary [markdown]
# ## New words
#
# - **optimiser**: A rule that turns gradients into changes of the parameters.
# - **steepest descent**: Gradient descent that uses all the examples for every step.
# - **mini-batch**: A small random sample of the examples, used for one step.
# - **stochastic gradient descent**: Gradient descent on mini-batches, or SGD for short.
# - **schedule**: A plan for changing the learning rate as training goes on.
# - **momentum**: Stepping by a running total of recent gradients, in which the older ones fade.
# - **Adam**: An optimiser with momentum that divides each parameter's step by its gradient's usual size.
# - **line search**: Trying several distances along one direction, to find the lowest cost.
# - **conjugate gradient**: An optimiser that does line searches in directions that do not undo each other.
