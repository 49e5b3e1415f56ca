# %% [markdown]
# # 18. Through time
#
# *How can a network remember what it read a while ago?*
#
# Each of our images had 784 pixels, but a sentence can have any number of words, and the meaning of the last
# may hang on the first. You cope by reading one word at a time, and keeping a little in mind as you go. In
# this lesson you will build a network that does the same, find out why it forgets, and mend it.

# %% hidden
from decimal import Decimal

import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## A neuron with an echo
#
# Clap in a cave, once a second. At each clap you hear the clap itself, plus an echo of all that you heard a
# second before, at half the strength. Claps of loudness 8, 2 and 1 sound like this: first 8, then
# $0.5 \cdot 8 + 2 = 6$, then $0.5 \cdot 6 + 1 = 4$.
#
# Write $x_t$ for the input at time $t$, and $s_t$ for what you hear. It starts at $s_1 = x_1$, and then
#
# $$s_t = w \cdot s_{t-1} + x_t$$
#
# This is a neuron that takes its own last output as an input. The number $s$ is its **hidden state**, which
# holds all that it knows of the past. Our networks so far have been feed-forward: their numbers flowed only
# one way. A network that feeds its hidden state back in is a **recurrent network**, or RNN.

# %%
import micrograd_plus as mp
from micrograd_plus import Value

w = Value(0.5)
x1, x2, x3 = Value(8), Value(2), Value(1)
s2 = w * x1 + x2
s3 = w * s2 + x3
s3.backward()

# %% hidden
predict(
    "Make the first clap louder by 1. By how much does the last sound, $s_3$, rise?",
    x1.grad,
    why=r"The first clap is halved twice on its way: $0.5 \cdot 0.5 = 0.25$.",
    mistakes={
        0.5: "That is how much the second sound rises. The third hears only half of that.",
        1: "That is true of the last clap. The first one is heard only as an echo of an echo.",
    },
)
w.is_parameter = True

# %% [markdown]
# ## Unrolled, the loop is a fork
#
# A neuron that feeds itself sounds like a loop, and backpropagation needs a graph with no loops. But the
# engine records what *happened*, and each moment happened once. So the graph is a chain, with one link for
# each step of time. Laying a loop out like this is called **unrolling** it.

# %% hidden
show(mp.draw(s3), "Time runs from left to right. There is one $w$, and an edge leaves it for each step.")

# %% [markdown]
# The previous lesson used one weight in many places, and this one uses it at many times. Either way it is a
# fork, and its gradient is a sum. In the last step $w$ multiplied $s_2 = 6$, which contributes 6. In the step
# before, it multiplied 8, and that result was then halved, which contributes 4. In all,
#
# $$\frac{\partial s_3}{\partial w} = 6 + 0.5 \cdot 8 = 10$$
#
# Books call this **backpropagation through time**, but it is the backward pass that you already know.

# %% hidden
show(
    mp.explain(s3),
    "Step back through time, and watch the gradient of $w$ arrive in two parts. Then open the **Sliders** "
    "tab, and drag `w`. For which $w$ does the first clap count as much as the last?",
)

# %% [markdown]
# ## Echoes die away
#
# Now clap ten times, in a loop. We run it inside `mp.watch()`, so that the picture can follow our code. It
# draws one turn of the loop in full, and folds the other turns into one box, with a bar for each turn's
# gradient.

# %%
with mp.watch():
    sound = Value(8)
    for clap in [2, 1, 3, 5, 1, 4, 2, 6, 3]:
        sound = w * sound + clap

# %% hidden
show(
    mp.draw(sound, detail="code"),
    "Each bar is one turn of the loop, with the earliest on the left. Each step back halves the gradient. "
    "The bars are on a scale where halving always takes off the same amount.",
)

# %% [markdown]
# With 40 claps, the only path from the first clap to the last state goes through 39 multiplications by
# the same $w$. How much does that clap still count?


# %%
def first_clap_counts(w, claps=40):
    state = first = Value(1)
    for _ in range(claps - 1):
        state = w * state + 1
    state.backward()
    return first.grad


# %% hidden
echoes = {weight: first_clap_counts(weight) for weight in (0.5, 0.9, 1.0, 1.1, 1.5)}
table(
    ["$w$", r"$\partial s_{40} / \partial x_1$"],
    [(weight, f"{Decimal(f'{slope:.2g}'):,f}") for weight, slope in echoes.items()],
)

# %% [markdown]
# When $w$ is below 1, we meet the vanishing gradient of lesson 8 again. That is no accident, since a long
# sequence, unrolled, is a deep network. When $w$ is above 1 we get the opposite trouble, an **exploding
# gradient**. Only a factor very close to 1 lets a gradient travel far and keep its size.
#
# ## A test of memory
#
# Here is a task that needs memory and nothing else. A message starts with L or R, for left or right, and goes
# on with random letters from a to f. After the last letter, the network must say what the first one was.
# Each letter goes in as a one-hot vector of 8 numbers.

# %%
import numpy as np

from micrograd_plus import nn

LETTERS = np.array(list("LRabcdef"))


def messages(count, length, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(2, 8, (count, length))  # a to f
    codes[:, 0] = rng.integers(0, 2, count)  # L or R
    return nn.one_hot(codes, classes=8).astype(np.float32), codes[:, 0]


for message in messages(3, length=40, seed=1)[0]:
    print("".join(LETTERS[message.argmax(axis=1)]))

# %% [markdown]
# Our reader is the echo, grown up. Its hidden state is a vector of 8 numbers. At each step, one dense layer
# looks at the old state and the new letter, joined end to end by `concatenate`, and makes the new state. Its
# tanh keeps the numbers between $-1$ and 1.
#
# It reads many messages side by side. A batch of them has the shape (messages, length, 8), so `batch[:, t]`
# is the letter at time $t$ of every message.


# %%
class Recurrent(nn.Module):
    def __init__(self):
        self.update = nn.Dense(8, "tanh")

    def forward(self, batch):
        state = np.zeros((len(batch), 8), np.float32)
        for t in range(batch.shape[1]):
            seen = mp.concatenate([state, batch[:, t]], axis=1)
            state = self.update(seen)  # the same weights at every step
        return state


# %% [markdown]
# A softmax layer turns the last state into an answer. We train on 4,800 messages and test on 500 new ones,
# starting with messages of only 5 letters. Guessing would score about 50%.


# %%
def network(reader, seed=0):
    return nn.Sequential([reader, nn.Dense(2, "softmax")], seed=seed)


def train(model, length):
    X, y = messages(4800, length, seed=1)
    settings = {"batch_size": 32, "seed": 0, "progress": False}
    model.fit(X, y, lr=0.01, epochs=1, **settings)
    return model.evaluate(*messages(500, length, seed=2))["accuracy"]


short_score = train(network(Recurrent()), length=5)
print(f"5 letters: {short_score:.0%} right")

# %% [markdown]
# It works. The library has this same layer, as `nn.RNN`, and we will use that from now on. With `last=True`
# it returns only the last hidden state, as ours does.
#
# Now for messages of 40 letters. Luck plays a part here, since now and then a network stumbles on the trick.
# So we train five, each from its own random start.

# %%
five = [network(nn.RNN(8, last=True), seed) for seed in range(5)]
five_scores = [train(model, length=40) for model in five]

# %% hidden
middle = np.argsort(five_scores)[2]
plain, plain_score = five[middle], five_scores[middle]
outcomes = ["nearly all right", "about three in four right", "no better than guessing"]
predict(
    "How does a typical one of the five do on 40 letters?",
    outcomes[0 if plain_score > 0.9 else 1 if plain_score > 0.6 else 2],
    choices=outcomes,
    why=f"They score {', '.join(f'{score:.0%}' for score in five_scores)}. As with the claps, very little "
    "gradient reaches the first letter. Its faint signal is drowned by that of the last few letters, which "
    "mean nothing.",
    mistakes={outcomes[0]: "It has room enough to remember one letter. But it must first learn to."},
)

# %% [markdown]
# ## A memory that is left alone
#
# The trouble is that the whole hidden state is rewritten at every step, through a matrix and a tanh. It is
# like a message whispered down a line of 40 people. It would be better to write the message on a card, and
# pass the card along.
#
# So we give the network a second memory, which plays the part of that card. It is called the **cell state**,
# $c$. At each step, we keep a share $f$ of what it holds, and add a share $i$ of a new *candidate* value $g$:
#
# $$c_t = f \cdot c_{t-1} + i \cdot g$$
#
# A number between 0 and 1 that says how much to let through is a **gate**. $f$ is the **forget gate**, though
# it measures what is kept, and $i$ is the **input gate**. Here is one step, where the cell state holds
# something worth keeping and the new letter is of no interest.

# %%
cell, candidate = Value(2), Value(-1)
forget_gate, input_gate = Value(0.99), Value(0.02)
new_cell = forget_gate * cell + input_gate * candidate

# %% hidden
show(
    mp.explain(new_cell),
    "The cell state passes almost unchanged, and so does its gradient. In the **Sliders** tab, set the two "
    "gates so that the old memory is wiped out, and the candidate takes its place. What is the gradient of "
    "`cell` then?",
    tab="sliders",
)

# %% [markdown]
# Along the cell state, the gradient is multiplied by $f$ and by nothing else. That looks like our echo, with
# one great difference. The echo's $w$ was the same at every step. But each gate is the output of a sigmoid
# neuron, which sees the new input $x$ and the hidden state, now called $h$. So the network can *choose*,
# letter by letter, when to write and when to hold on.
#
# One more gate completes the design. The **output gate** $o$ chooses how much of the cell state to show to
# the outside, as the new hidden state. The whole thing is an **LSTM**, or long short-term memory. Here is one
# step of the smallest LSTM there is, with one number for each state. We have set its weights by hand, so that
# an input of 1 or more is written down, and an input of 0 is ignored.


# %%
def lstm_step(x, h, c):
    f = mp.sigmoid(-8 * x + 0.1 * h + 4)  # forget gate
    i = mp.sigmoid(8 * x + 0.1 * h - 4)  # input gate
    g = mp.tanh(2 * x + 0.1 * h)  # candidate
    o = mp.sigmoid(0.1 * x + 0.1 * h + 2)  # output gate
    c = f * c + i * g
    h = o * mp.tanh(c)
    return h, c


h = c = 0
for x in 0, 1, 0, 0, 0:
    h, c = lstm_step(x, h, c)
    print(f"input {x}   cell state {c:.2f}   hidden state {h:.2f}")


# %% hidden
def draw_cell():
    figure, panel = plt.subplots(figsize=(9.5, 4.6))

    def box(text, x, y, colour="white", shape="round"):
        style = {"boxstyle": f"{shape},pad=0.35", "fc": colour, "ec": "0.3"}
        panel.text(x, y, text, ha="center", va="center", bbox=style, size=12)

    def wire(*points, colour="0.3", width=1.4, gap=14):
        panel.plot(*zip(*points[:-1]), color=colour, linewidth=width, zorder=1)
        arrow = {"arrowstyle": "-|>", "color": colour, "lw": width, "shrinkA": 0, "shrinkB": gap}
        panel.annotate("", points[-1], points[-2], arrowprops=arrow, zorder=1)

    for start, end in (0.3, 2), (2, 4), (4, 10):
        wire((start, 4), (end, 4), colour="C0", width=3.5, gap=14 * (end < 10))
    neurons = {2: "forget gate f", 4: "input gate i", 6: "candidate g", 8: "output gate o"}
    for across, name in neurons.items():
        wire((0.3, 0), (across, 0), (across, 1), gap=21)
        is_gate = "gate" in name
        box(f"{name}\n{'sigmoid' if is_gate else 'tanh'}", across, 1, "#f6cdb0" if is_gate else "0.92")
    wire((2, 1), (2, 4))
    wire((4, 1), (4, 2.4))
    wire((6, 1), (6, 2.4), (4, 2.4))
    wire((4, 2.4), (4, 4))
    wire((8, 4), (8, 3.25))
    wire((8, 3.25), (8, 2.4))
    wire((8, 1), (8, 2.4))
    wire((8, 2.4), (10, 2.4), gap=0)
    for sign, *place in ("×", 2, 4), ("+", 4, 4), ("×", 4, 2.4), ("×", 8, 2.4):
        box(sign, *place, shape="circle")
    box("tanh", 8, 3.25)
    for text, up in ("old cell\nstate c", 4), ("input x, and old\nhidden state h", 0):
        panel.text(0.2, up, text, ha="right", va="center", size=12)
    for text, up in ("new cell\nstate c", 4), ("new hidden\nstate h", 2.4):
        panel.text(10.1, up, text, va="center", size=12)
    panel.set(xlim=(-1.6, 11.4), ylim=(-0.4, 4.4))
    panel.set_axis_off()
    return figure


show(
    draw_cell(),
    "A whole LSTM cell. The four boxes in a row are neurons, and they hold all the weights. Find each line "
    "of `lstm_step` in the picture. Along the thick line, a gradient meets one product and one sum.",
)

# %% [markdown]
# The 1 was written into the cell state, and three steps later most of it is still there. The library's
# `nn.LSTM` runs these same six lines, with a vector for each state and a dense layer in place of each neuron.
# Its weights are learned.
#
# One detail matters. A fresh sigmoid gives about 0.5, which would halve the cell state at each step. So we
# give the forget gates a head start, by adding 5 to their biases. Then each begins at about 0.99, which says:
# keep, unless you learn otherwise. The layer holds its 32 biases in one Tensor, in the order $i$, $f$, $g$,
# $o$, with 8 of each.


# %%
def lstm_network(head_start=5):
    model = network(nn.LSTM(8, last=True, input_dim=8))
    model[0].bias_ih_l0.data[8:16] += head_start  # the forget gates
    return model


# %% [markdown]
# Before any training, we can ask the engine how far back the gradient gets. Make the letters a `Tensor`, and
# they too receive a gradient.


# %%
def gradient_by_letter(model):
    X, y = messages(100, length=40, seed=3)
    letters = mp.Tensor(X)
    nn.cross_entropy(model(letters), y).backward()
    return np.abs(letters.grad).mean(axis=(0, 2))  # one size for each time


# %% hidden
readers = {
    "plain": network(nn.RNN(8, last=True)),
    "LSTM, no head start": lstm_network(head_start=0),
    "LSTM": lstm_network(),
}
reach = {name: gradient_by_letter(reader) for name, reader in readers.items()}
figure, panel = plt.subplots(figsize=(7.5, 4))
for (name, sizes), colour, line in zip(reach.items(), ("C1", "C2", "C0"), ("--", ":", "-")):
    panel.semilogy(range(1, 41), sizes, line, color=colour, label=name)
panel.set(
    xlabel="place of the letter in the message", ylabel="size of its gradient", xticks=[1, 10, 20, 30, 40]
)
panel.legend(loc="lower right")
show(
    figure,
    "Read from right to left, as the backward pass runs. The scale goes in powers of ten. The gradient dies "
    "away in the plain network, and in an LSTM with no head start. With the head start it reaches letter 1.",
)

# %% [markdown]
# ## The same test again
#
# The LSTM gets the same messages, and the same amount of training, as the plain networks did.

# %%
lstm = lstm_network()
lstm_score = train(lstm, length=40)
print(f"40 letters: {lstm_score:.0%} right")

# %% [markdown]
# To watch it remember, take two messages that differ only in their first letter, and follow the hidden state
# as each is read. We do this for the LSTM, and for the plain network with the middle score. Of the 8 numbers
# in each state, the picture shows the one that differs most between the two messages.

# %% hidden
twins = np.repeat(messages(1, length=40, seed=4)[0], 2, axis=0)
twins[:, 0] = np.eye(8)[:2]
states = {
    name: np.array([model[0](twins[:, :length]).data for length in range(1, 41)])
    for name, model in (("plain recurrent network", plain), ("LSTM", lstm))
}
figure, panels = plt.subplots(2, 1, figsize=(8, 5), sharex=True)
for panel, (name, history) in zip(panels, states.items()):
    telling = np.abs(history[:, 0] - history[:, 1]).sum(axis=0).argmax()
    panel.plot(history[:, 0, telling], "o-", markersize=4, label="the message began with L")
    panel.plot(history[:, 1, telling], "x--", markersize=5, label="the message began with R")
    panel.set(title=name, ylabel="hidden state", ylim=(-1.1, 1.1), yticks=[-1, 0, 1])
panels[1].set_xticks(range(40), ["L\nR", *LETTERS[twins[0, 1:].argmax(axis=1)]])
panels[1].set_xlabel("the latest letter read")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(
    figure,
    "In the plain network the two lines merge: it can no longer tell the messages apart. The LSTM draws them "
    "apart, and holds them there to the end.",
    main=True,
)
say(
    f"On new messages that plain network scores {plain_score:.0%} and the LSTM {lstm_score:.0%}. Nobody told "
    "the LSTM which letter mattered. It learned that from the gradient, once the gradient could get there."
)

# %% [markdown]
# LSTMs have been put to work wherever the data is a sequence: recognising speech and handwriting,
# translating, suggesting the next word on a phone, and forecasting from sensor readings. For long texts they
# have now mostly given way to attention, which you will build in lesson 22.
#
# > **The idea.** A recurrent network, unrolled, is a deep chain that shares its weights, and it can learn to
# > remember only as far back as its gradient reaches.
#
# You have now trained dense layers, a mixture, a convolution and an LSTM, all with one backward pass that
# knows nothing about any of them. Is backwards the only way to find a gradient, and how fast can it be made
# to go? The next lesson looks under the hood.

# %% [markdown]
# ## Exercises
#
# ### 18.1 One more clap
#
# After the claps 8, 2 and 1 comes a fourth, of loudness 3, so $s_4 = w \cdot s_3 + 3$. With $w = 0.5$, what
# is $\partial s_4 / \partial w$? Work it out by hand.

# %% exercise 18.1
slope = ...

check("18.1", slope=slope)

# %% [markdown]
# ### 18.2 A longer memory
#
# Suppose that a forget gate gives `mp.sigmoid(head_start)` at every step. What is the smallest whole number
# for the head start that leaves at least half of the gradient after 1,000 steps along the cell state?

# %% exercise 18.2
head_start = ...

check("18.2", head_start=head_start)

# %% [markdown]
# ### 18.3 Through time, without the engine
#
# Finish this function. It takes plain numbers, and returns the derivative of the echo's last state with
# respect to $w$. The forward pass is written, and it keeps every state, because the backward pass needs them.


# %% exercise 18.3
def echo_slope(w, claps):
    states = [claps[0]]
    for clap in claps[1:]:
        states.append(w * states[-1] + clap)

    total, upstream = 0, 1
    for earlier_state in reversed(states[:-1]):
        total += earlier_state * ...
        upstream *= ...
    return total


check("18.3", echo_slope=echo_slope)

# %% glossary [markdown]
# ## New words
#
# - **hidden state**: The numbers that a recurrent network carries from one step to the next.
# - **recurrent network**: A network that reads a sequence one item at a time, with the same weights at every
#   step, and feeds its hidden state back in. RNN for short.
# - **unrolling**: Laying a loop out as a chain, with one link for each time round.
# - **backpropagation through time**: The ordinary backward pass, run on an unrolled recurrent network.
# - **exploding gradient**: A gradient that grows huge, because it is multiplied by many factors above 1.
# - **gate**: A number between 0 and 1, computed by the network, that says how much of another to let through.
# - **LSTM**: Long short-term memory. A recurrent network in which gates guard a memory.
# - **cell state**: An LSTM's memory, which is only scaled and added to from one step to the next.
# - **forget gate**: The gate that says how much of the old cell state to keep.
# - **input gate**: The gate that says how much of the candidate to add to the cell state.
# - **output gate**: The gate that says how much of the cell state to show as the hidden state.
