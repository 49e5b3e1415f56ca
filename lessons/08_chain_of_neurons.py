# %% [markdown]
# # 8. A chain of four neurons
#
# *How does the cost reach a weight that is far from the output?*
#
# This is the lesson to do with a pencil. We take the thinnest network there is, a few neurons in a row, and
# find every one of its gradients by hand. It turns out to be the same three moves, once for each neuron.
# Then we make the row longer, and meet a problem that held neural networks back for years.

# %% hidden
import matplotlib.pyplot as plt
import numpy as np

from micrograd_plus import nn, plots
from micrograd_plus.course import begin, check, predict, quiz, say, show, table

begin()

# %% [markdown]
# ## Names for everything
#
# Four neurons stand in a row, and each feeds the next. Such a network is described as 1-1-1-1. By custom the
# input counts as a neuron, although it only holds a number. We call it neuron 0. Each of the other three has
# a weight, a bias and a sigmoid, which makes six parameters.
#
# To say whose number we mean, we write the neuron's place above it, in brackets. So $w^{(2)}$ is the weight
# of neuron 2. It is a label, and *not* a power. Neuron $L$ takes the output of neuron $L - 1$, and does this:
#
# $$z^{(L)} = w^{(L)} \cdot a^{(L-1)} + b^{(L)}$$
#
# $$a^{(L)} = \sigma(z^{(L)})$$

# %% [markdown]
# ## Forward
#
# We will use one example, with input 2 and target $y = 0.3$. So the cost is that example's squared error:
#
# $$C = (a^{(3)} - y)^2$$

# %%
import micrograd_plus as mp
from micrograd_plus import Value

w1, b1 = Value(0.5), Value(0.4)
w2, b2 = Value(-2), Value(1.2)
w3, b3 = Value(3), Value(1)
a0, y = Value(2), 0.3

with mp.watch():
    z1 = w1 * a0 + b1
    a1 = z1.sigmoid()
    z2 = w2 * a1 + b2
    a2 = z2.sigmoid()
    z3 = w3 * a2 + b3
    a3 = z3.sigmoid()
    C = (a3 - y) ** 2

# %% hidden
neurons = {1: (a0, w1, b1, z1, a1), 2: (a1, w2, b2, z2, a2), 3: (a2, w3, b3, z3, a3)}
RAISED = ["⁽⁰⁾", "⁽¹⁾", "⁽²⁾", "⁽³⁾"]
a0.label, C.inputs[0].label = "a⁽⁰⁾", "miss"
for place, (_, w, b, z, a) in neurons.items():
    w.is_parameter = b.is_parameter = True
    for letter, node in zip("wbpza", (w, b, z.inputs[0], z, a)):
        node.label = letter + RAISED[place]
C.backward()

chain = nn.MLP(1, [1, 1, 1], activation="sigmoid", output="sigmoid")
for copy, original in zip(chain.parameters(), [w1, b1, w2, b2, w3, b3]):
    copy.data = original.data
end = chain([Value(a0.data, label=a0.label)])
end.label = a3.label
show(
    mp.draw(end, phase="forward", detail="neuron"),
    "The chain. Each box is a whole neuron, with its output and its bias, and each line carries a weight. (A "
    "*layer* is a column of neurons. Here each has only one.)",
)
table(
    ["neuron", "its input", "weight $w$", "bias $b$", "sum $z$", "output $a$"],
    [(place, *(round(node.data, 2) for node in row)) for place, row in neurons.items()],
)
say(
    rf"For instance, neuron 1 has $z = 0.5 \cdot 2 + 0.4 = 1.4$, and $\sigma(1.4)$ is {a1:.1f}. "
    f"Copy this table down, since the backward pass will need it. The network says {a3:.2f} where we wanted "
    f"{y}, so the cost is {C:.2f}. (On the page we round the numbers. The code does not, so a "
    f"last digit may differ from yours.)"
)

# %% [markdown]
# ## The last weight, term by term
#
# Nudge $w^{(3)}$. That moves $z^{(3)}$, which moves $a^{(3)}$, which moves $C$. Three steps mean three slopes
# to multiply. We write them in the order that the backward pass meets them:
#
# $$\frac{\partial C}{\partial w^{(3)}} = \frac{\partial C}{\partial a^{(3)}} \cdot
# \frac{\partial a^{(3)}}{\partial z^{(3)}} \cdot \frac{\partial z^{(3)}}{\partial w^{(3)}}$$
#
# You know all three already, and each has a plain meaning.

# %% hidden
terms = [a3.grad, z3.grad / a3.grad, w3.grad / z3.grad]
table(
    ["term", "rule", "here", "it asks"],
    [
        (
            r"$\partial C / \partial a^{(3)}$",
            "$2(a^{(3)} - y)$",
            f"{terms[0]:.2f}",
            "how wrong is the output?",
        ),
        (
            r"$\partial a^{(3)} / \partial z^{(3)}$",
            "$a^{(3)} (1 - a^{(3)})$",
            f"{terms[1]:.2f}",
            "how steep is the sigmoid here?",
        ),
        (r"$\partial z^{(3)} / \partial w^{(3)}$", "$a^{(2)}$", f"{terms[2]:.2f}", "how large is the input?"),
    ],
)
say(f"Multiply them, and the gradient of $w^{{(3)}}$ is {w3.grad:.3f}.")
predict(
    r"Now the bias. Only the last of the three terms changes. What is $\partial C / \partial b^{(3)}$?",
    round(b3.grad, 3),
    why=r"The bias is added to $z$, so its local derivative is 1. That leaves $1.2 \cdot 0.09 \cdot 1$.",
    mistakes={
        w3.grad: "That is the weight's gradient. The bias is not multiplied by the input.",
        1: "That is the last term alone. The first two terms still multiply it.",
    },
    tolerance=0.003,
)

# %% [markdown]
# ## One number for each neuron
#
# The weight and the bias share their first two terms. That shared product is the gradient of the sum $z$. It
# is so useful that it has a letter of its own, $\delta$ (**delta**, a Greek d):
#
# $$\delta^{(3)} = \frac{\partial C}{\partial z^{(3)}} = 1.2 \cdot 0.09 = 0.108$$
#
# Three things went into the sum $z^{(3)} = w^{(3)} \cdot a^{(2)} + b^{(3)}$. The gradient of each is $\delta$
# times its local derivative.
#
# - The bias is added, so its local derivative is 1.
# - The weight is multiplied by $a^{(2)}$, so its local derivative is $a^{(2)}$.
# - And $a^{(2)}$ is multiplied by the weight, so its local derivative is the weight.
#
# We cannot adjust $a^{(2)}$ directly, since it is not a parameter. But its gradient is the message that
# neuron 3 sends back: "this is how the cost depends on what you gave me".

# %% hidden
predict(
    r"With $\delta^{(3)} = 0.108$, $w^{(3)} = 3$ and $a^{(2)} = 0.4$, "
    r"what is $\partial C / \partial a^{(2)}$?",
    round(a2.grad, 2),
    why=r"The other factor is the weight, so it is $0.108 \cdot 3$. A weight carries the gradient back in "
    "the same proportion as it carried the signal forward.",
    mistakes={
        w3.grad: "That multiplies by $a^{(2)}$ itself, which gives the weight's gradient. Use the other "
        "factor.",
        w3.data: r"That is the local derivative alone. Multiply it by $\delta$.",
    },
    tolerance=0.01,
)

# %% [markdown]
# ## The same again
#
# Neuron 2 now stands where neuron 3 stood: it knows the gradient of its own output. It needs to know nothing
# else about what comes after it. So every neuron makes the same three moves.
#
# *Move 1.* Go back through the activation, by multiplying by its slope.
#
# $$\delta^{(L)} = \frac{\partial C}{\partial a^{(L)}} \cdot a^{(L)} (1 - a^{(L)})$$
#
# *Move 2.* Collect the gradients of the parameters. The bias gets $\delta^{(L)}$ itself, and the weight gets
#
# $$\frac{\partial C}{\partial w^{(L)}} = \delta^{(L)} \cdot a^{(L-1)}$$
#
# *Move 3.* Pass the message back.
#
# $$\frac{\partial C}{\partial a^{(L-1)}} = \delta^{(L)} \cdot w^{(L)}$$

# %% hidden
predict(
    "Make moves 1 and 2 for neuron 2. Its output is 0.4, the gradient of that output is 0.32, and its input "
    r"is 0.8. What is $\partial C / \partial w^{(2)}$?",
    round(w2.grad, 3),
    why=r"First $\delta^{(2)} = 0.32 \cdot 0.4 \cdot 0.6$, which is nearly 0.08. Then multiply by the input.",
    mistakes={
        z2.grad: r"That is $\delta^{(2)}$, from move 1. Move 2 multiplies it by the input.",
        a2.grad * a1.data: "That skips move 1. First go back through the sigmoid, whose slope is $a(1 - a)$.",
    },
    tolerance=0.003,
)

# %% [markdown]
# Finish neuron 1 on paper before you read on. Then compare your numbers with this loop, which makes the
# three moves on plain numbers.

# %%
w = [None, w1.data, w2.data, w3.data]  # neuron 0 has no weight
a = [a0.data, a1.data, a2.data, a3.data]

grad_a = 2 * (a[3] - y)
for L in 3, 2, 1:
    delta = grad_a * a[L] * (1 - a[L])  # move 1
    grad_b, grad_w = delta, delta * a[L - 1]  # move 2
    grad_a = delta * w[L]  # move 3
    print(f"neuron {L}:   bias {grad_b:6.3f}   weight {grad_w:6.3f}")

# %% hidden
say(
    f"And `C.backward()`? It gives {b3.grad:.3f}, {b2.grad:.3f} and ${b1.grad:.3f}$ for the biases, and "
    f"{w3.grad:.3f}, {w2.grad:.3f} and ${w1.grad:.3f}$ for the weights. "
    "You have backpropagated through a network."
)


def box(across, up, words, colour):
    frame = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": colour}
    return axes.text(across, up, words.replace("-", "−"), ha="center", va="center", bbox=frame, size=11)


def arrow(start, end, words, colour):
    axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": colour, "linewidth": 1.5})
    across, up = np.mean([start, end], axis=0)
    place = {"ha": "center", "va": "bottom"} if start[1] == end[1] else {"ha": "left", "va": "center"}
    axes.text(across, up + 0.05, words.replace("-", "−"), color=colour, size=10, **place)


figure, axes = plt.subplots(figsize=(10, 4.2))
for column, node in enumerate([a0, z1, a1, z2, a2, z3, a3, C]):
    name = node.label or "C"
    box(column, 2, f"{name}\n{node:.2f}", "C0")
    box(column, 1, f"{'δ' + name[1:] if name[0] == 'z' else 'grad'}\n{round(node.grad, 3):.3g}", "C1")
for place, (before, weight, bias, z, after) in neurons.items():
    at = 2 * place - 1
    axes.axvspan(at - 0.7, at + 1.28, color="0.95", zorder=0)
    axes.text(at + 0.28, 2.55, f"neuron {place}", ha="center", size=12)
    arrow((at - 0.76, 2), (at - 0.24, 2), f"× {weight:g}\n+ {bias:g}", "C0")
    arrow((at + 0.24, 2), (at + 0.76, 2), "σ", "C0")
    arrow((at + 0.72, 1), (at + 0.28, 1), f"×\n{z.grad / after.grad:.2f}", "C1")
    arrow((at - 0.28, 1), (at - 0.72, 1), f"×\n{weight:g}", "C1")
    arrow((at, 0.76), (at, 0.3), f"  × {before:.2g}", "C2")
    box(at, 0.05, f"grad of {weight.label}\n{weight.grad:.3f}", "C2")
arrow((6.24, 2), (6.76, 2), "loss", "C0")
arrow((6.72, 1), (6.28, 1), f"×\n{a3.grad:.1f}", "C1")
axes.set(xlim=(-0.35, 7.3), ylim=(-0.3, 2.8))
axes.axis("off")
show(
    figure,
    "The whole calculation. Values go right along the top. Gradients come back along the middle, multiplied "
    r"in turn by a slope and by a weight. Each $\delta$ is also the gradient of that neuron's bias.",
    main=True,
)

# %% [markdown]
# Here is the same pass as the engine makes it, one edge at a time. It has a node $p$ for each product of a
# weight and an input. See if you can spot the three moves, as it climbs back up our seven lines of code.

# %% hidden
show(
    mp.explain(C), "Eleven steps forward, and then the same pattern three times on the way back.", tab="code"
)

# %% [markdown]
# ## When the pencil slips
#
# If your own numbers came out differently, where did they first go wrong? One slip spoils every gradient
# after it, so it can be hard to tell. `mp.check_gradients` takes the cost and the gradients that you claim,
# and names the first wrong one on the way back. Here is the work of someone who made one slip.

# %%
delta3 = 2 * (a[3] - y) * a[3] * (1 - a[3])
message = delta3 * w[3]
delta2 = message
claims = {z3: delta3, a2: message, z2: delta2, w2: delta2 * a[1]}

report = mp.check_gradients(C, claims)

# %% hidden
suspects = {z3: "`delta3`", a2: "`message`", z2: "`delta2`", w2: "the gradient of `w2`"}
predict(
    "Which of the four claims is the first wrong one?",
    suspects[report.node],
    choices=list(suspects.values()),
    why="Move 1 is missing for neuron 2: the message was never multiplied by the sigmoid's slope.",
    mistakes={suspects[w2]: "That number is wrong, but only because it was made from an earlier wrong one."},
)

# %%
print(report.message)

# %% [markdown]
# ## Wider networks
#
# Real networks have neurons side by side as well as in a row. That changes less than you might fear.
#
# A neuron with several inputs still has one $\delta$. It makes moves 2 and 3 once for each input, with that
# input's own weight.
#
# A neuron that feeds several others is a fork, so it gets a message from each of them. It adds them up, as in
# lesson 4, before it makes move 1.
#
# Try it on the 1-1-2-1 network below, which has ReLUs. A ReLU is *on* when its sum is above zero, and its
# slope is then 1. These are all on, so each neuron's $\delta$ is the same as the gradient of its output.
#
# Say that the last neuron has $\delta = 1$. Its weights for the two neurons in layer 2 are 2 and $-1$, so by
# move 3 those neurons get deltas of 2 and $-1$. Both of them take their input from the neuron in layer 1,
# with weights of 3 and 4. Each sends back its own $\delta$ times that weight, and the neuron in layer 1 adds
# up the two messages: $2 \cdot 3 - 1 \cdot 4 = 2$.

# %% hidden
diamond = nn.MLP(1, [1, 2, 1], output="relu")
diamond_weights = [w for layer in diamond.layers for neuron in layer.neurons for w in neuron.w]
for weight, number in zip(diamond_weights, [1.5, 3, 4, 2, -1]):
    weight.data = number
out = diamond([Value(2, label="x")])
show(
    mp.draw(out, detail="neuron"),
    "Follow the `grad` from right to left: it splits at the last neuron, and adds up in layer 1. A lowered "
    "number tells apart the neurons of one layer.",
)

# %% [markdown]
# ## Your turn
#
# Here are two neurons in a row, in whole numbers. The first has a ReLU, so its slope in move 1 is 1 or 0.
# The second is linear, with a slope of 1. To keep it short, they have no biases. The input is 3 and the
# target is 4.

# %%
first, second = Value(2), Value(-1)  # the two weights

total = first * 3
middle = total.relu()
output = second * middle
miss = output - 4
cost = miss**2

# %% hidden
first.is_parameter = second.is_parameter = True
quiz(mp.explain(cost), "Forward for the values. Then back: upstream gradient times local derivative.")

# %% [markdown]
# ## A longer chain
#
# Look at the three values of $\delta$ in our chain of four. They shrink as they go back. From one neuron to
# the one before, $\delta$ is multiplied by a weight and by a slope, and a sigmoid's slope is *never more
# than 0.25*. What will that do in a long chain?
#
# The number of neurons that the signal passes through is a network's **depth**. Take a depth of ten, with the
# same weight everywhere and biases of 0, and ask how much the final output depends on each bias.


# %%
def bias_gradients(activation, weight):
    biases = [Value(0) for _ in range(10)]
    a = Value(1)
    for b in biases:
        a = activation(weight * a + b)
    a.backward()
    return [b.grad for b in biases]


sigmoids = bias_gradients(mp.sigmoid, weight=1)
relus = bias_gradients(mp.relu, weight=1)

# %% hidden
guesses = {"about ten times": 1, "about a thousand times": 3, "about a million times": 6}
predict(
    "With sigmoids and weights of 1, how much smaller is the first neuron's gradient than the last one's?",
    min(guesses, key=lambda guess: abs(guesses[guess] - np.log10(sigmoids[-1] / sigmoids[0]))),
    choices=list(guesses),
    why="Nine sigmoids lie between them, and each one keeps less than a quarter of the gradient.",
    mistakes={
        "about ten times": "A single sigmoid divides it by 4 or more, and the next one divides it again.",
        "about a thousand times": "Five sigmoids would do that, since $4^5$ is about 1,000. Here there are "
        "nine.",
    },
)
chains = {
    "ReLU, weights 1": relus,
    "ReLU, weights 0.5": bias_gradients(mp.relu, weight=0.5),
    "sigmoid, weights 1": sigmoids,
    "sigmoid, weights 4": bias_gradients(mp.sigmoid, weight=4),
}
axes = plots.gradient_sizes(chains)
axes.set(
    xlabel="neuron (10 is the output)", ylabel="gradient of the bias (in powers of ten)", xticks=range(1, 11)
)
show(axes, "Read from right to left, as the gradient travels. Only one of the four chains delivers it whole.")

# %% [markdown]
# This is the **vanishing gradient**. Almost no gradient reaches the early neurons, so they barely learn. A
# learning rate large enough for them would be far too large for the late ones.
#
# Could larger weights make up for the small slopes? Weights of 4 only make matters worse here, because they
# push the sigmoids out to their flat ends. A neuron out there is **saturated**.
#
# A ReLU that is on has a slope of exactly 1, so it takes nothing away. That is a main reason why deep
# networks use ReLUs. But the weights still multiply, so they must start at a sensible size. And a ReLU that
# is off has a slope of 0. If it is off for every example, its parameters get no gradient at all, and it is
# called a **dead neuron**. In a chain, one of those blocks everything behind it.

# %% [markdown]
# When neurons stand side by side, the gradient can go round a dead one by another path. Side by side, they
# can also do something that no single neuron could, and that is the next lesson.
#
# > **The idea.** Going backward, each neuron multiplies the gradient by its activation's slope to get
# > $\delta$. Then $\delta$ is the gradient of its bias, $\delta$ times an input is that of the weight, and
# > $\delta$ times the weight goes back.

# %% [markdown]
# ## Exercises
#
# ### 8.1 A chain by hand
#
# Two sigmoid neurons stand in a row. The forward pass gave $a^{(0)} = 3$, $a^{(1)} = 0.8$ and
# $a^{(2)} = 0.5$. The second weight is $w^{(2)} = -5$, and the target is 1. The cost is the squared error.
# Find the gradients of the second weight, the first bias and the first weight.

# %% exercise 8.1
grad_w2 = ...
grad_b1 = ...
grad_w1 = ...

check("8.1", grad_w2=grad_w2, grad_b1=grad_b1, grad_w1=grad_w1)

# %% [markdown]
# ### 8.2 A wider network by hand
#
# Here is a 1-1-3-1 network with no biases. Its input is $x = 2$, and its first weight is $w = 1$.
#
# - The first neuron gives $a = \text{ReLU}(w \cdot x)$.
# - Three ReLU neurons listen to $a$, with weights of 3, 1 and $-2$.
# - The output neuron is linear. It listens to those three with weights of 1, $-2$ and 5.
#
# The target is 0, and the cost is the squared error. What is $\frac{\partial C}{\partial w}$?

# %% exercise 8.2
gradient = ...

check("8.2", gradient=gradient)

# %% [markdown]
# ### 8.3 A chain of any length
#
# Write the backward pass for a chain of tanh neurons, on plain numbers. The slope of tanh is $1 - a^2$. This
# time the lists count from 0: neuron `i` has input `a[i]` and output `a[i + 1]`.


# %% exercise 8.3
def weight_gradients(weights, biases, x, target):
    a = [x]
    for w, b in zip(weights, biases):
        a.append(mp.tanh(w * a[-1] + b))

    grads = [0] * len(weights)
    grad_a = 2 * (a[-1] - target)
    for i in reversed(range(len(weights))):
        delta = grad_a * ...
        grads[i] = delta * ...
        grad_a = ...
    return grads


check("8.3", weight_gradients=weight_gradients)

# %% [markdown]
# ### 8.4 Your engine: a neuron
#
# Give your own engine a neuron. It has a weight for each of its `count` inputs, which starts as a random
# number between $-1$ and 1, and a bias, which starts at 0. Python runs `__call__` when you write
# `neuron(inputs)`, and `inputs` will be a list of Numbers.
#
# You need write only the forward pass. The check will put three of your neurons in a row, give them this
# lesson's weights, and see whether your engine finds the gradients that you found by hand.

# %% exercise 8.4
check("8.4")

# %% glossary [markdown]
# ## New words
#
# - **delta**: The gradient of a neuron's weighted sum, written $\delta$. Its other gradients follow from it.
# - **depth**: How many neurons a signal passes through, one after another, on its way to the output.
# - **vanishing gradient**: A gradient that shrinks to almost nothing as it goes back through many neurons.
# - **saturated**: Far out on a flat end of a sigmoid or tanh, where the slope is nearly 0.
# - **dead neuron**: A ReLU neuron that is off for every example, so that its parameters get no gradient.
