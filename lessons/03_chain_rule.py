# %% [markdown]
# # 3. The chain rule
#
# *How does a nudge travel through a calculation of many steps?*
#
# In the last lesson `backward()` found exact slopes without nudging anything. By the end of this one you will
# be able to do the same with a pencil. It takes a single rule, used again and again.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, quiz, show, table

begin()

# %% [markdown]
# ## Two steps in a row
#
# Triple a number, and then square what you get:
#
# $$a = 3x$$
#
# $$y = a^2$$
#
# At $x = 1$, we get $a = 3$ and $y = 9$. You know the slope of each step from lesson 2. Tripling has a
# slope of 3. Squaring has a slope of $2a$, and here that is 6.

# %%
import micrograd_plus as mp
from micrograd_plus import Value


def two_steps(x):
    a = 3 * x
    y = a**2
    return a, y


# %% hidden
predict(
    "The first step has a slope of 3 and the second a slope of 6. What is the slope from $x$ to $y$?",
    mp.grad(lambda x: two_steps(x)[1])(1.0),
    why="The slopes multiply. To see why, follow one nudge from start to finish.",
    mistakes={3 + 6: "That adds the slopes. But the second step gets a nudge that is already tripled."},
)

# %% [markdown]
# Nudge $x$ by 0.01. The first step stretches that to three times its size, so $a$ moves by 0.03.
#
# Here is the important part. The second step cannot tell *why* its input moved. All it sees is a nudge of
# 0.03, and it does what it does to any small nudge: it stretches it to six times its size. So $y$ moves by
# about 0.18. Three times, and then six times that, is eighteen times.

# %% hidden
starts, ends = (Value(1), *two_steps(Value(1))), (Value(1.01), *two_steps(Value(1.01)))
moves = [(end - start).data for start, end in zip(starts, ends)]
figure, axes = plt.subplots(figsize=(8, 3.8))
for row, (name, start, move) in enumerate(zip("xay", starts, moves)):
    axes.plot([-0.01, 0.21], [-row, -row], color="0.6", linewidth=1)
    axes.plot([0, move], [-row, -row], color="C1", linewidth=9, solid_capstyle="butt")
    axes.text(-0.014, -row, f"{name} = {start:g}", ha="right", va="center", fontsize=13)
    axes.text(move + 0.004, 0.08 - row, f"moves {move:.4g}", color="C1", fontsize=12)
for row, words in enumerate(["× 3", "× 6"]):
    axes.fill_betweenx([-row, -row - 1], 0, moves[row : row + 2], color="C0", alpha=0.15, linewidth=0)
    axes.text((moves[row] + moves[row + 1]) / 4, -row - 0.6, words, ha="center", color="C0", fontsize=14)
for tick in range(1, round(moves[2] / moves[0]) + 1):
    axes.plot([tick * moves[0]] * 2, [-0.93, -1.07], color="white", linewidth=1.5 * (tick < 3))
    axes.plot([tick * moves[0]] * 2, [-1.93, -2.07], color="white", linewidth=1.5)
axes.set(xlim=(-0.04, 0.23), ylim=(-2.2, 0.3))
axes.axis("off")
show(
    figure,
    "One nudge on three number lines, all to the same scale. Each orange block is as long as the first "
    "nudge. Count them: 1, then 3, then 18.",
    main=True,
)

# %% [markdown]
# The real move is 0.1809. The extra 0.0009 is the square's tiny corner from lesson 2, which fades away for a
# smaller nudge. Nothing in this argument depended on tripling or squaring. It holds for any two steps, and it
# is called the **chain rule**:
#
# $$\frac{\partial y}{\partial x} = \frac{\partial y}{\partial a} \cdot \frac{\partial a}{\partial x}$$
#
# In words: along a chain of steps, slopes multiply. With ten steps, you multiply ten slopes.

# %% [markdown]
# ## Cut it into small steps
#
# Here is something that looks harder. A neuron works out $w \cdot x + b$. We were hoping for 9, so we score
# it by how far it missed, squared so that a miss on either side counts against it:
#
# $$y = (w \cdot x + b - 9)^2$$
#
# How does the score depend on $w$? Don't attack the whole formula. Cut it into steps so small that the
# slope of each is plain, and give every result a name. (The line `with mp.watch():` changes no number. It
# notes which line of code made each Value, so that we can see the code beside the graph later.)

# %%
w, x, b = Value(3), Value(4), Value(2)

with mp.watch():
    p = w * x  # the product
    z = p + b  # the weighted sum
    m = z - 9  # the miss
    y = m**2  # the score

# %% hidden
w.is_parameter = b.is_parameter = True
show(
    mp.draw(y, phase="forward"),
    "The formula, cut into four steps. Each box needs only the boxes that feed it.",
)

# %% [markdown]
# This picture is a **computation graph**. Each box is a **node**, and each arrow is an **edge**. The nodes
# $w$, $x$ and $b$ were given and not computed, so no edge leads into them. Such a node is a **leaf**.
#
# Working out the values, from the leaves to the result, is the **forward pass**. Python did it as it ran
# those four lines.
#
# ## A slope on every edge
#
# Each edge has a slope of its own. Nudge the node where the arrow starts, and see how fast the node that it
# points to moves. This is the edge's **local derivative**. It is local because it ignores all the rest of
# the graph.

# %% [markdown]
# A few local derivatives will take you a long way. Here $u$ and $v$ stand for any two nodes.
#
# | step | with respect to $u$ | with respect to $v$ | because |
# |---|---|---|---|
# | $u + v$ | 1 | 1 | add $h$ to either, and the sum grows by $h$ |
# | $u - v$ | 1 | $-1$ | taking more away leaves less |
# | $u \cdot v$ | $v$ | $u$ | $3x$ had a slope of 3: the *other* factor |
# | $u^2$ | $2u$ | | a square gains two strips, as in lesson 2 |
# | ReLU of $u$ | 1 if $u > 0$, else 0 | | a ramp above 0, and flat below |
#
# Some of these need the values of $u$ and $v$. That is why the forward pass comes first, and why each node
# keeps its value.

# %% [markdown]
# ## Walk backward
#
# We want the gradient of every node, which is the slope of $y$ with respect to that node. Start at the end,
# where it is easy. If you nudge $y$, then $y$ moves by just that much, so its own gradient is 1.
#
# Then step back along one edge, from $y$ to $m$. The local derivative of a square is $2m$, which is 10. So
# the gradient of $m$ is $1 \times 10$. Step back again, to $z$. That edge has a local derivative of 1, so the
# gradient of $z$ is $10 \times 1$.
#
# Every step is like that. Gradients flow back from the result like a river from its spring, so the one that
# we already have is called the **upstream gradient**. The chain rule gives the next:
#
# $$\text{gradient} = \text{upstream gradient} \times \text{local derivative}$$

# %%
grad_y = 1
grad_m = grad_y * 2 * m.data  # y = m², so the local derivative is 2m
grad_z = grad_m * 1  # m = z - 9
grad_p = grad_z * 1  # z = p + b
grad_b = grad_z * 1  # z = p + b again
print(grad_m, grad_z, grad_p, grad_b)

# %% hidden
predict(
    r"One step is left: $p = w \cdot x$, with $w = 3$ and $x = 4$. The gradient of $p$ is 10. "
    "What is the gradient of $w$?",
    mp.grad(lambda w: (w * 4 + 2 - 9) ** 2)(3.0),
    why="The upstream gradient is 10. The local derivative is the other factor, $x = 4$. Multiply them.",
    mistakes={
        grad_p * w.data: "That multiplies by $w$ itself. In a product, the local derivative is the *other* "
        "factor.",
        x.data: "That is the local derivative alone. It still has to be multiplied by the upstream gradient.",
        grad_p + x.data: "That adds the two. Along a chain, slopes multiply.",
    },
)

# %%
grad_w = grad_p * x.data
grad_x = grad_p * w.data

y.backward()
print("by hand:   ", grad_w, grad_x, grad_b)
print("backward():", w.grad, x.grad, b.grad)

# %% [markdown]
# They agree, because that is all that `backward()` does. This walk is the **backward pass**, and finding
# gradients in this way is **backpropagation**.
#
# What does the 40 tell us? Raise $w$ by 0.001, and the score goes up by about 0.04. Lower $w$, and the score
# goes down: the neuron misses by less.

# %% hidden
show(
    mp.draw(y),
    "Both passes. Read from the result back: a box's `grad`, times the number on an edge, gives the `grad` "
    "of the box before it.",
)

# %% [markdown]
# Now go through both passes a step at a time, as `mp.explain(y)` tells them. Keep an eye on which line of our
# code each step belongs to: the forward pass reads the four lines from the top down, and the backward pass
# reads them from the bottom up.
#
# You will see `+=` where you might expect `=`. Every gradient starts at 0, so here the two come to the same
# thing. The next lesson is about when they don't.

# %% hidden
show(mp.explain(y), "Four steps forward, then one step back for each edge.", tab="code")

# %% [markdown]
# ## Why backward?
#
# Slopes can be multiplied in any order, so we could have started at $w$ and worked forward to $y$. But then
# we would have to start all over again for $x$, and once more for $b$. Write out the three chains, and see
# how much they share.

# %% hidden
story = mp.explain(y)
chains = {name: story.why(leaf).paths[0] for name, leaf in {"w": w, "x": x, "b": b}.items()}
table(
    ["leaf", "local derivatives, from $y$ back", "gradient"],
    [
        (f"${name}$", " × ".join(f"{s:g}" for s in chain.slopes), chain.product)
        for name, chain in chains.items()
    ],
)

# %% [markdown]
# They all *begin* alike, at $y$. By starting there we work out the shared part once, and each edge costs us
# one multiplication. A network has millions of leaves and one score, so one backward pass does the work of
# millions of nudges. That saving is what makes it possible to train large networks at all.
#
# ## Your turn
#
# Here is a fresh graph, with a ReLU in it. First work out each value. Then, for each edge on the way back,
# you will be asked for its local derivative, and for the gradient that follows from it. The ReLU's local
# derivative is printed as `[s > 0]`, which stands for 1 if that is true, and 0 if it isn't.

# %%
u, v = Value(4), Value(0.5)

s = u * v
r = s.relu()
gap = 5 - r
out = gap**2

# %% hidden
quiz(mp.explain(out), "Going back, each gradient is the upstream gradient times the local derivative.")

# %% hidden
predict(
    "Now change $v$ to $-0.5$, so that $s$ is $-2$. What is the gradient of $u$?",
    mp.grad(lambda u: (5 - (u * -0.5).relu()) ** 2)(4.0),
    why="The ReLU is now on its flat part, so its local derivative is 0. One zero in a chain makes the "
    "whole product zero: a small nudge to $u$ no longer reaches the result.",
    mistakes={
        2 * 5 * -1 * -0.5: "That takes the ReLU's local derivative to be 1. It is 1 only when $s$ is above 0."
    },
)

# %% [markdown]
# In every graph so far, each node fed only one other. What if a number is used twice? That is the one thing
# left to learn, and it is next.
#
# > **The idea.** Cut a calculation into small steps, and then walk back from the result, multiplying by each
# > step's local derivative.

# %% [markdown]
# ## Exercises
#
# ### 3.1 Three steps
#
# Let $a = 2x$, then $c = 7 - a$, then $y = c^2$. What is $\frac{\partial y}{\partial x}$ at $x = 1$?

# %% exercise 3.1
slope = ...

check("3.1", slope=slope)

# %% [markdown]
# ### 3.2 Backpropagate through a neuron
#
# The forward pass below is on plain numbers. Write its backward pass, with no Values and no nudges.


# %% exercise 3.2
def neuron_gradients(w, x, b):
    z = w * x + b
    a = max(z, 0)  # the ReLU
    y = (a - 5) ** 2

    grad_a = ...
    grad_z = ...
    grad_w = ...
    grad_b = ...
    return y, grad_a, grad_z, grad_w, grad_b


check("3.2", neuron_gradients=neuron_gradients)

# %% glossary [markdown]
# ## New words
#
# - **chain rule**: Along a chain of steps, the slopes multiply.
# - **computation graph**: A calculation drawn as small steps, with arrows to show which feeds which.
# - **node**: One number in a computation graph, drawn as a box.
# - **edge**: An arrow from a node to a step that uses it.
# - **leaf**: A node that was given and not computed, such as an input or a parameter.
# - **forward pass**: Working out every node's value, from the leaves to the result.
# - **local derivative**: The slope of one step with respect to one of its inputs. It belongs to an edge.
# - **upstream gradient**: The gradient of the node that the backward pass is stepping back from.
# - **backward pass**: Working out every node's gradient, from the result back to the leaves.
# - **backpropagation**: Finding gradients by a forward pass and then a backward pass.
