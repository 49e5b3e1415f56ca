# %% [markdown]
# # 6. The perceptron
#
# *Can a neuron find its own weights?*
#
# In 1958 Frank Rosenblatt described a neuron that chooses its own weights, by learning from its mistakes.
# You will watch it succeed, and then fail. Its failure explains why today's neurons look as they do.

# %% hidden
import matplotlib.pyplot as plt
import numpy as np

from micrograd_plus import plots
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Flour and eggs
#
# Can we bake today? Let $x_1$ be 1 if we have flour and 0 if we don't, and let $x_2$ say the same for eggs.
# We need both, so the answer should be 1 only when $x_1$ AND $x_2$ are 1. A job like this, where the answer
# is one of a few kinds, such as yes or no, is called **classification**.
#
# A **perceptron** is a neuron that answers 1 when its weighted sum reaches a number called the
# **threshold**, and 0 otherwise. It is the judge of lesson 1 in other words: a threshold of 4 is a bias of
# $-4$. Give flour a weight of 3 and eggs a weight of 2, and there are four sums to think about.

# %%
import micrograd_plus as mp
from micrograd_plus import Value, nn

CASES = [(0, 0), (0, 1), (1, 0), (1, 1)]  # (flour, eggs)
AND = [0, 0, 0, 1]  # the right answer for each case

# %% hidden
sums = [3 * Value(flour) + 2 * Value(eggs) for flour, eggs in CASES]
table(["flour", "eggs", "sum", "AND"], [(*case, z, right) for case, z, right in zip(CASES, sums, AND)])
predict(
    "A threshold of 4 gives the right answer in all four cases. Does a threshold of 3?",
    [z >= 3 for z in sums] == AND,
    why="Flour alone makes a sum of 3. That reaches the threshold, so the perceptron bakes without eggs.",
    mistakes={
        "yes": "Look at the row with flour and no eggs. A sum that *equals* the threshold has reached it."
    },
)

# %% [markdown]
# Let's try more. `nn` is the library's box of network parts, and `nn.Perceptron` takes the weights and the
# threshold.


# %%
def outputs(perceptron):
    return [int(perceptron(case).data) for case in CASES]


for threshold in 2, 3, 3.1, 5, 5.1:
    perceptron = nn.Perceptron([3, 2], threshold)
    print(f"threshold {threshold:<3} gives {outputs(perceptron)}")

# %% [markdown]
# Any threshold above 3, up to and including 5, gives AND. Lower it to 2, and either ingredient will do, which
# is called OR. At 3 the answer follows the flour and ignores the eggs. No threshold does the opposite. In
# that sense flour matters more: it has the larger weight.
#
# ## Learning from mistakes
#
# Now start with both weights and the threshold at 0, and let the perceptron find its own. We show it one
# **example** at a time: some inputs, together with the right answer for them, which is called the **target**.
#
# (Our four targets cost us nothing. In real work they are often the dearest part. To teach a network to read
# X-rays, doctors must first look at thousands of them and write down each answer. That is called *labelling*
# the data, and it can take far longer than the learning does.)
#
# After each example, the perceptron follows this rule:
#
# - If it is right, change nothing.
# - If it said 0 and the target is 1, the sum was too low. Add each input to its weight, and lower the
#   threshold by 1.
# - If it said 1 and the target is 0, do the reverse.

# %% [markdown]
# An input of 0 played no part in the sum, so its weight stays as it is. In code, one number covers all three
# cases: the target minus the answer. A *round* goes through the four examples once, and we run six.


# %%
def one_round(perceptron, targets):
    mistakes = 0
    for case, target in zip(CASES, targets):
        error = target - perceptron(case).data  # 0, 1 or -1
        for weight, x in zip(perceptron.w, case):
            weight.data += error * x
        perceptron.threshold.data -= error
        if error != 0:
            mistakes += 1
    return mistakes


learner = nn.Perceptron([0, 0], threshold=0)


# %% hidden
def draw_cases(panel, targets):
    for target, marker, colour in (0, "o", "C0"), (1, "^", "C1"):
        chosen = np.array(CASES)[np.equal(targets, target)]
        panel.plot(*chosen.T, marker, color=colour, markersize=11, label=f"target {target}")
    panel.set(xlim=(-0.5, 1.7), ylim=(-0.5, 1.7), xticks=(0, 1), yticks=(0, 1), aspect=1)


def shade_yes(panel, perceptron):
    across, up = np.meshgrid([-0.5, 1.7], [-0.5, 1.7])
    margin = perceptron.w[0].data * across + perceptron.w[1].data * up - perceptron.threshold.data
    panel.contourf(across, up, margin, [0, 99], colors="C1", alpha=0.15)
    panel.contour(across, up, margin, [0], colors="0.3", linewidths=1)


rounds = []
figure, panels = plt.subplots(1, 3, figsize=(9, 4), sharey=True)
pictured = dict(zip((1, 3, 5), panels))
for number in range(1, 7):
    rounds.append((number, one_round(learner, AND), *(p.data for p in learner.parameters())))
    if number in pictured:
        shade_yes(pictured[number], learner)
        draw_cases(pictured[number], AND)
        pictured[number].set(title=f"after round {number}", xlabel="flour")
panels[0].set_ylabel("eggs")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
table(["round", "mistakes", "$w_1$ after", "$w_2$ after", "threshold after"], rounds)
show(
    figure,
    "Learning AND. The perceptron says 1 on the line and on its shaded side. Mistakes move the line, until "
    "it says 1 only for the triangle.",
    main=True,
)

# %% [markdown]
# Round 6 has no mistakes, so nothing will change again. The weights are not our 3 and 2, but they work.
#
# A perceptron cuts the picture in two with a straight line. If any line can sort the examples, this rule
# always finds one.
#
# ## One or the other
#
# The light on a staircase has a switch at each end. It is on when one switch is up, or the other, but
# not both. This is "exclusive or", or **XOR**.

# %%
XOR = [0, 1, 1, 0]

stuck = nn.Perceptron([0, 0], threshold=0)
xor_mistakes = [one_round(stuck, XOR) for _ in range(1000)]

# %% hidden
predict(
    "AND took five rounds to learn. XOR has now had a thousand. Has any of them been free of mistakes?",
    0 in xor_mistakes,
    why="Each correction undoes another, and the weights go round in a circle for ever.",
    mistakes={"yes": "More rounds would help if good weights existed. The next figure asks whether they do."},
)
figure, panels = plt.subplots(1, 3, figsize=(9, 4), sharey=True)
for panel, title, bar in (panels[0], "AND", 4), (panels[1], "OR", 1):
    solver = nn.Perceptron([3, 2], bar)
    shade_yes(panel, solver)
    draw_cases(panel, outputs(solver))
    panel.set(title=title, xlabel="x₁")
panels[2].plot([0, 1], [0, 1], ":", [0, 1], [1, 0], ":")
draw_cases(panels[2], XOR)
panels[2].set(title="XOR", xlabel="x₁")
panels[0].set_ylabel("x₂")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(figure, "A line can sort AND, and a line can sort OR. Try to find one for XOR.")

# %% [markdown]
# There is none. If both triangles are on one side of a line, so is the point halfway between them. The same
# goes for the circles. But the two halfway points are the same point, and it cannot be on both sides.
#
# So XOR needs several neurons, some feeding others, and we will build that in lesson 9. But then the
# learning rule breaks down. It needs a target, and nobody tells us the target for a neuron in the middle.
#
# ## A step has no slope
#
# We do have another way to tell how a weight affects a result, however far apart they are: its gradient.

# %%
w, x, b = Value(3), Value(1), Value(-4)  # flour, but no eggs
p = w * x
z = p + b
a = z.step()
a.backward()

# %% hidden
predict(
    "Here $z = -1$, so the step gives 0. What is the gradient of $w$?",
    w.grad,
    why="Nudge $w$, and $z$ is still below zero, so the answer is still 0. Nothing moved.",
    mistakes={
        x.data: "That is the slope of $z$ with respect to $w$. The nudge still has to get through the step."
    },
)
w.is_parameter = b.is_parameter = True
show(mp.draw(a), "The step's local derivative is 0, and it wipes out every gradient behind it.")

# %% [markdown]
# A step is flat everywhere but at its jump. It gives the same answer for a near miss as for a wild one, so it
# cannot say "you are getting warmer". We need a step with its corners smoothed off.
#
# ## A smooth step
#
# Think of $2^z$. It doubles each time $z$ goes up by 1, and halves each time $z$ goes down, so $2^0 = 1$ and
# $2^{-1} = 0.5$. It is always positive, and the higher it is, the faster it climbs.

# %% hidden
growth = {
    name: [mp.value_and_grad(lambda z, base=base: base**z)(at) for at in (0.0, 1.0, 2.0)]
    for name, base in {"2": 2, "3": 3, "2.718": 2.718}.items()
}
table(
    ["curve", "slope / height at $z = 0$", "at $z = 1$", "at $z = 2$"],
    [(f"${name}^z$", *(f"{slope / height:.3f}" for height, slope in row)) for name, row in growth.items()],
)

# %% [markdown]
# The table divides each curve's slope by its height, and along each curve that ratio stays the same. For
# $2^z$ it is below 1, and for $3^z$ it is above 1. In between lies one number for which slope and height are
# equal. It is about 2.718, and is called $e$. The curve $e^z$ is the **exponential**, or `exp` in code: *its
# slope is its own value*. From it we build the **sigmoid**, written with the Greek letter $\sigma$ ("sigma"):
#
# $$\sigma(z) = \frac{1}{1 + e^{-z}}$$
#
# When $z$ is large, $e^{-z}$ is tiny, so the sigmoid is nearly 1. When $z$ is far below zero, $e^{-z}$ is
# huge, so the sigmoid is nearly 0. It never quite reaches either.

# %% hidden
predict(
    r"What is $\sigma(0)$?",
    Value(0).sigmoid(),
    why=r"Since $e^0$ is 1, this is $\frac{1}{1 + 1}$. Where the step jumps, the sigmoid is halfway up.",
    mistakes={
        1: "That is the step's answer, and it is also $e^0$. Put $e^0 = 1$ into the formula.",
        0: "The sigmoid comes near 0 only when $z$ is far below zero.",
    },
)
figure, smooth = plt.subplots(figsize=(6.4, 3.2))
zs = np.linspace(-6, 6, 601)
smooth.plot(zs, mp.sigmoid(zs), label="sigmoid")
smooth.plot(zs, mp.step(zs), ":", color="0.4", lw=1.4, label="step")
smooth.set(xlabel="z", ylabel="σ(z)", yticks=(0, 0.5, 1))
smooth.legend(loc="lower right")
show(figure, "The sigmoid is a smoothed step. It is steepest in the middle, and nowhere quite flat.")

# %% [markdown]
# ## The slope of the sigmoid
#
# Cut the formula into four small steps, as in lesson 3, and write down each local derivative.
#
# | step | local derivative | because |
# |---|---|---|
# | $m = -z$ | $-1$ | it goes the other way |
# | $t = e^m$ | $t$ | its slope is its own value |
# | $u = 1 + t$ | 1 | it is a sum |
# | $a = 1/u$ | $-1/u^2$ | it is a division, as in exercise 5.1 |
#
# Multiply all four. The minus signs cancel, and leave $t/u^2$. We can write that as $1/u$ times $t/u$. The
# first factor, $1/u$, is just the output $a$. What is the second? Add the two factors together, and you get
# $(1 + t)/u$, which is 1. So the second must be $1 - a$, and
#
# $$\frac{\partial a}{\partial z} = a \cdot (1 - a)$$
#
# Remember this one. It gets the slope from the output, with no $e$ in sight.

# %%
s = Value(-1)
soft = 1 / (1 + mp.exp(-s))  # built in as s.sigmoid()
soft.backward()

print(f"output {soft.data:.4f}   slope {s.grad:.4f}")
print(f"a * (1 - a) = {soft.data * (1 - soft.data):.4f}")

# %% [markdown]
# The slope is no longer 0, so a gradient can get through. Put a sigmoid in place of the step in our first
# AND perceptron, with weights 3 and 2 and a bias of $-4$, and it tells a near miss from a wild one.

# %% hidden
chances = [(total - 4).sigmoid() for total in sums]
table(
    ["flour", "eggs", "$z$", "step", "sigmoid"],
    [(*case, total - 4, (total - 4).step(), f"{p:.2f}") for case, total, p in zip(CASES, sums, chances)],
)
say(
    f"Read {chances[3]:.2f} as a probability: yes about {100 * chances[3]:.0f} times in 100. One sigmoid "
    "neuron, used in this way, is known as **logistic regression**. It still divides yes from no with a "
    "straight line, where $z = 0$, so it still cannot do XOR."
)

# %% [markdown]
# ## Your turn
#
# Here again is the neuron whose step passed nothing back, now with sliders. Keep your eye on the `grad` of
# `w`.
#
# - Drag `w` up past 4. The output jumps from 0 to 1, and yet the gradient is 0 on both sides of the jump.
# - Switch the activation from `step` to `sigmoid`, and drag `w` again. Now there is a gradient everywhere.

# %% hidden
show(mp.explain(a), "Switch the activation, and watch the gradients come to life.", tab="sliders")
steepest = max(range(-10, 11), key=lambda at: mp.grad(lambda w: mp.sigmoid(w * x.data + b.data))(float(at)))
predict(
    "With the sigmoid, $x = 1$ and $b = -4$, at which value of $w$ is the gradient of $w$ largest?",
    steepest,
    why="That is where $z = 0$, the middle of the sigmoid. A neuron is most sensitive when it is undecided.",
    mistakes={0: "The sigmoid is steepest where $z$ is 0. Which $w$ makes $w - 4$ equal to 0?"},
)

# %% [markdown]
# ## The activations, side by side
#
# The sigmoid has a cousin, **tanh**, which is the same S shape stretched to run from $-1$ to 1. Both go
# nearly flat far from zero, where they act like a step again and pass back almost no gradient.
#
# | activation | output $a$ | slope | steepest |
# |---|---|---|---|
# | step | 0 or 1 | 0 | 0 |
# | sigmoid | between 0 and 1 | $a (1 - a)$ | 0.25 |
# | tanh | between $-1$ and 1 | $1 - a^2$ | 1 |
# | ReLU | 0 or more, with no upper limit | 1 if $z > 0$, else 0 | 1 |

# %% hidden
figure, panels = plt.subplots(1, 4, figsize=(10, 3.2), sharey=True)
plots.activations(["step", "sigmoid", "tanh", "relu"], panels, span=4)
for panel in panels:
    panel.set(xlabel="z", ylim=(-1.2, 2.5))
panels[-1].set_title("ReLU")
show(figure, "Each activation, with its slope dashed. Only the ReLU keeps its slope as $z$ grows.")

# %% [markdown]
# The ReLU is also the cheapest of the three that have a slope. A sigmoid or a tanh has to work out an
# exponential and then divide. A ReLU only compares its sum with 0, and on the way back it either passes the
# gradient on or doesn't. In a network with millions of neurons, that saving adds up.
#
# One more activation is for choosing among several answers, with a neuron for each. **Softmax** takes the
# exponential of each neuron's sum, which makes them all positive. Then it divides each by their total, which
# gives probabilities that add up to 1.

# %%
scores = [Value(2), Value(1), Value(0)]  # z for cake, bread, biscuit
shares = mp.softmax(scores)
shares[0].backward()
print("probabilities:", [round(share.data, 2) for share in shares])
print("cake's slopes:", [round(score.grad, 2) for score in scores])

# %% [markdown]
# The second line shows how the probability of cake depends on each of the three sums. With respect to cake's
# own sum, its slope is $a(1 - a)$, just as for a sigmoid. With respect to the other two sums its slope is
# negative: if bread becomes more likely, cake must become less so. We will come back to softmax in lesson 11.
#
# > **The idea.** A perceptron can learn to draw one straight line, but to learn more we need gradients, and
# > so an activation that has a slope.

# %% [markdown]
# ## Exercises
#
# ### 6.1 Flour but no eggs
#
# Choose the weights and the threshold of a perceptron that says 1 when there is flour and there are no eggs,
# and says 0 in the other three cases.

# %% exercise 6.1
w_flour = ...
w_eggs = ...
bar = ...  # the threshold

check("6.1", w_flour=w_flour, w_eggs=w_eggs, bar=bar)

# %% [markdown]
# ### 6.2 Back through a sigmoid
#
# A neuron computes $a = \sigma(w \cdot x + b)$. Its input is $x = 3$, and its output is $a = 0.8$. What is
# $\frac{\partial a}{\partial w}$? You need neither $w$ nor $b$.

# %% exercise 6.2
slope = ...

check("6.2", slope=slope)

# %% [markdown]
# ### 6.3 Stretch a sigmoid
#
# Build tanh from `mp.sigmoid`. It must run from $-1$ to 1, pass through 0 at $z = 0$, and have a slope of 1
# there.


# %% exercise 6.3
def my_tanh(z):
    return ...


check("6.3", my_tanh=my_tanh)

# %% [markdown]
# ### 6.4 Your engine: two smooth activations
#
# Go back to the engine that you began in exercise 5.4. Two new functions are waiting at the end of it. Each
# takes a Number and returns a Number with one edge. Take their slopes from the table of activations. (If you
# have not done that exercise, you can build on our solution to it.)

# %% exercise 6.4
check("6.4")

# %% glossary [markdown]
# ## New words
#
# - **classification**: A job in which the answer is one of a few kinds, such as yes or no.
# - **perceptron**: A neuron with a step activation, which learns by correcting each mistake that it makes.
# - **threshold**: The sum that a perceptron must reach to say 1. It is the bias with its sign flipped.
# - **example**: One set of inputs, together with the right answer for them.
# - **target**: The right answer for an example.
# - **XOR**: "Exclusive or": 1 when one of two inputs is 1, but not both.
# - **exponential**: The function $e^z$, where $e$ is about 2.718. Its slope is its own value.
# - **sigmoid**: A smooth step from 0 to 1, written $\sigma$. Where its output is $a$, its slope is
#   $a(1 - a)$.
# - **logistic regression**: One sigmoid neuron, whose output is read as the probability of a yes.
# - **tanh**: A smooth step from $-1$ to 1. Where its output is $a$, its slope is $1 - a^2$.
# - **softmax**: The activation that turns several sums into probabilities that add up to 1.
