# %% [markdown]
# # 1. A neuron bakes a cake
#
# *What does one artificial neuron compute?*
#
# A program that reads handwriting or translates a sentence is made of thousands of copies of one small
# calculation, called a **neuron**. Joined up, so that some feed others, they are a **network**.
#
# The name is borrowed from the brain. A nerve cell, or neuron, receives signals from many others. Some of
# them excite it and some calm it, and when the total is high enough it fires a signal of its own. Ours is
# only a rough sketch of that, and needs little more than multiplying and adding. In this lesson you will
# build one, piece by piece, and its job will be to taste a cake.

# %% hidden
import matplotlib.pyplot as plt
import numpy as np

from micrograd_plus.course import begin, check, predict, show, table

begin()

# %% [markdown]
# ## One ingredient
#
# Each spoon of sugar puts 4 grams of sweetness into the cake. Call the number of spoons $x$, the grams per
# spoon $w$, and the sweetness $y$. Then
#
# $$y = w \cdot x$$
#
# The two numbers on the right play different parts. $x$ is an **input**: it changes from cake to cake. $w$ is
# a **weight**: it belongs to the neuron, and says how much that input counts.
#
# We will keep each number in a `Value`. You calculate with it as with any number, and `.data` gives the plain
# number back.

# %%
import micrograd_plus as mp
from micrograd_plus import Value

x = Value(3)  # spoons of sugar
w = Value(4)  # grams of sweetness per spoon
y = w * x
print(y.data)

# %% [markdown]
# Why not use plain numbers? Because a `Value` remembers how it was made. `y` knows that it came from
# multiplying `w` by `x`, so `mp.draw(y)` can draw its history. The whole course rests on that memory.

# %% hidden
w.is_parameter = True
show(
    mp.draw(y, phase="forward"),
    "Numbers flow along the arrows: $w$ and $x$ go in, and $y$ comes out. The weight is marked as a "
    "*parameter*, one of the neuron's own numbers. The `grad ?` is a blank that lesson 2 will fill.",
)

# %% [markdown]
# ## A second ingredient
#
# Now add salt. Salt works against sugar: in our kitchen, each spoon of it cancels 6 grams of sweetness. So
# salt gets a *negative* weight, $-6$. Multiply each input by its own weight, and add up the results:
#
# $$z = w_1 x_1 + w_2 x_2$$
#
# This is a **weighted sum**, and by custom it is called $z$. Here $x_1$ is the sugar and $x_2$ is the salt.
# Each input tells the neuron one fact about the cake, and such a fact is called a **feature**. So our cakes
# have two features.


# %%
def sweetness(sugar, salt):
    return 4 * sugar - 6 * salt


# %% hidden
predict(
    "A cake has 3 spoons of sugar and 1 spoon of salt. How many grams of sweetness is that?",
    sweetness(Value(3), Value(1)),
    why=r"The sugar gives $4 \cdot 3 = 12$ grams, and the salt takes 6 away.",
    mistakes={
        sweetness(3, -1): "That counts the salt as sweet. Its weight is negative, so it takes sweetness "
        "away.",
        sweetness(3, 0): "That is the sugar alone. The spoon of salt counts too.",
    },
)

# %% [markdown]
# Here are some more cakes. A weight tells you two things. Its *sign* says which way the input pushes the sum,
# and its *size* says how hard. Spoon for spoon, salt matters more than sugar.

# %% hidden
cakes = [(0, 0), (1, 0), (3, 0), (3, 1), (3, 2), (3, 3)]
sums = [sweetness(Value(sugar), Value(salt)) for sugar, salt in cakes]
table(["sugar", "salt", "sweetness $z$"], [(*cake, z) for cake, z in zip(cakes, sums)])

# %% [markdown]
# ## Three ways to taste
#
# The last cake has a sweetness of $-6$. What should a taster say about that? It depends on the taster. Meet
# three:
#
# - The chemist reports the sum just as it is, even below zero. This is called **linear**.
# - The judge says only yes or no: 1 if the sum is zero or more, and 0 if it is below. This is the **step**
#   function, which many books call the **Heaviside** function.
# - The child says how sweet the cake is, but finds all salty cakes equally bad: anything below zero
#   becomes 0. This is the **ReLU**, short for "rectified linear unit".
#
# A function that turns the sum into the neuron's answer is an **activation function**, or just an activation.

# %% hidden
predict(
    "The cake with 3 spoons of sugar and 3 of salt has $z = -6$. What does the child, the ReLU, say?",
    sums[-1].relu(),
    why="A ReLU lets a positive sum through unchanged, and turns a negative one into 0.",
    mistakes={
        -6: "That is what the chemist says. The child never goes below zero.",
        6: "A ReLU does not flip the sign of a negative sum. It replaces the sum by 0.",
    },
)

# %%
for z in Value(-6), Value(6):
    print(f"linear {z:2.0f}   step {z.step():.0f}   ReLU {z.relu():.0f}")

# %% hidden
figure, panels = plt.subplots(1, 3, figsize=(9, 3))
below, above = np.linspace(-8, -1e-9, 2), np.linspace(0, 8, 2)
tasters = {"linear: the chemist": lambda z: z, "step: the judge": mp.step, "ReLU: the child": mp.relu}
for panel, (title, taste) in zip(panels, tasters.items()):
    panel.axhline(0, color="0.8", linewidth=1)
    panel.axvline(0, color="0.8", linewidth=1)
    panel.plot(below, taste(below), above, taste(above), color="C0")
    panel.set(title=title, xlabel="sweetness z")
panels[0].set_ylabel("what the taster says")
show(figure, "Three activations. The step jumps at zero, and the ReLU bends there.")

# %% [markdown]
# ## At least one gram
#
# We want the judge to pass a cake only if it has *at least one gram* of sweetness. But the step changes its
# mind at 0, not at 1. Perhaps better weights would fix that? Try the judge on the plainest cake there is.

# %% hidden
predict(
    "A cake has no sugar and no salt, so it ought to fail. Can any choice of weights make the judge fail it?",
    any((w1 * Value(0) + w2 * Value(0)).step() == 0 for w1 in range(-9, 10) for w2 in range(-9, 10)),
    why="Any weight times 0 is 0. So the sum is 0 whatever the weights are, and at 0 the judge says yes.",
)

# %% [markdown]
# The neuron needs one more number, which is not multiplied by any input. "The sweetness is at least 1" says
# the same as "the sweetness *minus 1* is at least 0". So we add $-1$ to the sum before the judge tastes it:
#
# $$z = w_1 x_1 + w_2 x_2 + b$$
#
# This number $b$ is the **bias**. It sets how hard the neuron is to please: the lower the bias, the more
# sweetness it takes to get a yes.


# %%
def judge(sugar, salt, bias):
    return mp.step(sweetness(sugar, salt) + bias)


print("no bias:", judge(Value(0), Value(0), bias=0).data)
print("bias -1:", judge(Value(0), Value(0), bias=-1).data)

# %% hidden
figure, panels = plt.subplots(1, 3, figsize=(9.5, 3.4), sharey=True)
sugars, salts = np.meshgrid(np.arange(6.0), np.arange(4.0))
for panel, offset in zip(panels, (0, -1, -9)):
    passes = judge(sugars, salts, offset) == 1
    edge = np.array([-0.5, 5.5])
    border = (sweetness(edge, 0) + offset) / 6  # the salt that brings the sum to zero
    panel.fill_between(edge, -3, border, color="C0", alpha=0.12)
    panel.plot(edge, border, color="0.3", linewidth=1)
    panel.plot(sugars[passes], salts[passes], "o", label="passes")
    panel.plot(sugars[~passes], salts[~passes], "x", label="fails")
    panel.set(title=f"bias {offset}".replace("-", "−"), xlabel="spoons of sugar", xlim=edge, ylim=(-0.5, 3.5))
panels[0].set(ylabel="spoons of salt", yticks=range(4))
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(
    figure,
    "Each mark is a cake. A straight line separates those that pass from those that fail. With no bias, the "
    "line is pinned to the empty cake at (0, 0). A bias slides it away without turning it.",
    main=True,
)

# %% [markdown]
# ## The whole neuron
#
# Those are all the parts: weights, a bias and an activation. Here they are together, this time with the child
# as the taster. The neuron's answer is its **output**, written $a$ because it comes from the activation.

# %%
sugar, salt = Value(3), Value(1)  # the inputs
w1, w2, b = Value(4), Value(-6), Value(-1)  # the neuron's own numbers

sweet = w1 * sugar
salty = w2 * salt
mix = sweet + salty
z = mix + b
a = z.relu()
print(a.data)

# %% hidden
w1.is_parameter = w2.is_parameter = b.is_parameter = True
show(mp.draw(a, phase="forward"), "One neuron, from its inputs to its output. Check each box by hand.")

# %% [markdown]
# ## Your turn
#
# The next figure is the same neuron, but you can change it. Each input, each weight and the bias has a
# slider, with a box beside it where you can type any number. The output $a$ is shown above the sliders, and
# **Show all** fits the whole graph on the screen. Watch $a$ as you try these three things. (You can ignore
# every `grad` until lesson 2.)
#
# - Drag `salt` up from 1, slowly. Find the place where the output stops falling, although $z$ goes on down.
# - Leave the salt there, and switch the activation from `relu` to `linear`, and then to `step`. You have just
#   asked the chemist and the judge about the same cake.
# - Press **Reset**, and drag `sugar` down to 0. Now drag its weight, `w1`. Why does nothing happen?

# %% hidden
whole = mp.dot([w1, w2], [sugar, salt]) + b  # fewer boxes than above, so that they fit beside the sliders
tasted = whole.relu()
show(
    mp.explain(tasted, names={whole.inputs[0]: "mix", whole: "z", tasted: "a"}),
    "The cake neuron, with sliders and a switch for its activation.",
    tab="sliders",
)
predict(
    "Keep 3 spoons of sugar and 1 of salt, with the weights as they were, and lower the bias. At which "
    "bias does the child's output first reach 0?",
    -mix.data,
    why="The weighted sum is 6, so a bias of $-6$ cancels it exactly. As for `w1`: a weight is multiplied "
    "by its input, so with no sugar in the cake, the sugar's weight makes no difference.",
    mistakes={
        mix.data: "The size is right. But the bias is added to the sum, so it must be negative to cancel it.",
        -z.data: "That is how far the bias has to move. It starts from $-1$.",
    },
)

# %% [markdown]
# The weights and the bias are the neuron's **parameters**. This neuron has three, and we chose them by hand.
# A network has thousands or millions, and nobody could choose those. It has to *learn* them, by adjusting
# each one a little, over and over.
#
# To adjust a parameter, you must know what a small change in it would do to the output. That is the question
# of the next lesson.
#
# > **The idea.** A neuron multiplies each input by a weight, adds up the results with a bias, and passes the
# > sum through an activation.

# %% [markdown]
# ## Exercises
#
# ### 1.1 Taste by hand
#
# Take the whole neuron above, with weights 4 and $-6$, a bias of $-1$ and a ReLU. What is its output for a
# cake with 5 spoons of sugar and 2 of salt?

# %% exercise 1.1
output = ...

check("1.1", output=output)

# %% [markdown]
# ### 1.2 A fussier judge
#
# Choose the bias with which `judge` passes a cake that has at least 10 grams of sweetness, and fails every
# cake that has less.

# %% exercise 1.2
bias = ...

check("1.2", bias=bias)

# %% [markdown]
# ### 1.3 Any number of ingredients
#
# Write a ReLU neuron that takes a list of inputs and a list of weights of the same length. The function
# `mp.relu` works on plain numbers as well as on Values.


# %% exercise 1.3
def neuron(inputs, weights, bias):
    z = ...
    return mp.relu(z)


check("1.3", neuron=neuron)

# %% glossary [markdown]
# ## New words
#
# - **neuron**: A weighted sum of inputs, plus a bias, passed through an activation function.
# - **network**: Neurons joined up, so that the outputs of some are the inputs of others.
# - **input**: A number that is given to a neuron or a network, and changes from one example to the next.
# - **feature**: One fact about an example, such as its spoons of sugar, given to a network as an input.
# - **weight**: The number that an input is multiplied by. It says how much the input counts, and which way.
# - **weighted sum**: Each input times its weight, all added up.
# - **bias**: A number added to the weighted sum, whatever the inputs are.
# - **activation function**: The function that turns a neuron's sum into its output.
# - **linear**: As an activation, the one that leaves the sum as it is.
# - **step**: The activation that gives 1 for a sum of zero or more, and 0 otherwise.
# - **Heaviside**: The step function's name in many books, after the engineer Oliver Heaviside.
# - **ReLU**: The activation that keeps a positive sum, and turns a negative one into 0.
# - **output**: The number that a neuron or a network gives as its answer.
# - **parameter**: A number that belongs to a network and can be learned, such as a weight or a bias.
