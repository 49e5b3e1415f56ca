# %% [markdown]
# # 16. Network, layer, loss, optimiser
#
# *What do you do when the ready-made parts cannot solve your problem?*
#
# You write a part of your own, and keep the rest. In this lesson a network learns to steer a bicycle. It does
# exactly what we ask of it, and that turns out to be the trouble. To put it right you will write a new layer
# and a new loss. Nothing else will have to change, and you will not work out a single derivative.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Four parts
#
# Every training run in this course has been made of the same four parts. Each has one job, and knows next to
# nothing about the others.
#
# | part | its job | it never needs to know |
# |---|---|---|
# | layer | turns numbers into numbers, and owns some parameters | what comes before or after it |
# | network | joins layers, and lists their parameters | what a good answer is |
# | loss | scores the answers with one number | how they were made |
# | optimiser | moves each parameter, given its gradient | what the parameter is for |
#
# They meet in the loop of lesson 7, which is also the heart of `fit`. Here each line of it calls on one part.
# (When an optimiser's `step` is given no function, as here, it only moves the parameters.)


# %%
def train(network, loss, optimiser, X, y, steps=600):
    for _ in range(steps):
        cost = loss(network(X), y)
        optimiser.zero_grad()
        cost.backward()
        optimiser.step()


# %% [markdown]
# What holds them together is `backward`. The layers and the loss only run *forward*, and the engine records
# their operations in one graph, without caring whose they are. The optimiser only reads the gradients that
# come out. So any part can be swapped for another.
#
# ## A tree in the path
#
# A tree stands in a wide path, $x$ metres to the right of the middle. We watch 500 cyclists, each with the
# tree in a different place, and note the position $y$ at which they pass it. They all leave about a metre of
# room. Some go left and some go right, and most choose the side nearer the middle.

# %%
import numpy as np

rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (500, 1))  # where the tree is
goes_left = rng.random((500, 1)) < 0.5 + 0.4 * X
side = np.where(goes_left, -1, 1)  # -1 for left, and 1 for right
y = X + side + rng.normal(0, 0.1, (500, 1))

# %% hidden
trees = np.linspace(-1, 1, 200)[:, None]
CRASH = 0.4  # metres: any nearer to the tree is a crash


def crashes(positions, tree):
    return np.mean(np.abs(positions - tree) < CRASH)


def draw_path(panel, riders=y, label="a cyclist"):
    panel.fill_between(trees[:, 0], trees[:, 0] - CRASH, trees[:, 0] + CRASH, color="C2", alpha=0.2, lw=0)
    panel.text(0.78, 0.78, "the tree", color="#00563f", ha="center", va="center")
    panel.plot(X, riders, ".", color="0.55", markersize=4, label=label)
    panel.set(xlabel="x: where the tree is (m)", xlim=(-1, 1), ylim=(-2.4, 2.4), xticks=[-1, -0.5, 0, 0.5, 1])


figure, panel = plt.subplots()
draw_path(panel)
panel.set_ylabel("y: where the cyclist passes (m)")
show(figure, "Each dot is a cyclist. The upper ones went right and the lower ones left. None hit the tree.")

# %% [markdown]
# We want a network that is told where the tree is, and says where to ride. The answer is a number, so this is
# a regression, and we reach for the usual parts: a linear output, and the mean squared error.

# %%
import micrograd_plus as mp
from micrograd_plus import nn, optim


def network_ending_in(last_layer, seed=0):
    hidden = nn.Dense(8, "tanh", input_dim=1)
    return nn.Sequential([hidden, last_layer], seed=seed)


plain = network_ending_in(nn.Dense(1))
train(plain, nn.mse, optim.Adam(plain.parameters(), lr=0.02), X, y)

# %% hidden
plain_route = plain.predict(trees)
at_middle = plain.predict([[0.0]]).item()
ways = ["round the left", "round the right", "into the tree"]
predict(
    "The tree is in the very middle, at $x = 0$. Where does the trained network ride?",
    ways[2 if abs(at_middle) < CRASH else int(at_middle > 0)],
    choices=ways,
    why=f"It rides {abs(at_middle):.2f} m from the centre of the trunk, which no cyclist ever did.",
    mistakes=dict.fromkeys(ways[:2], "Half of the cyclists went the other way, and they pull just as hard."),
)

# %% [markdown]
# ## Squared error asks for the average
#
# More neurons or more training would not help, because this *is* the answer that we asked for. Take two
# cyclists, at $-1$ and 1, and let the network answer $a$. The cost is
#
# $$C = \frac{(a + 1)^2 + (a - 1)^2}{2}$$
#
# Riding at $a = 1$ copies one cyclist perfectly, and costs 2. Riding at $a = 0$ copies neither, and costs
# only 1. Each example pulls the answer towards itself, the harder the farther away it is, and the pulls
# balance at the average.

# %%
a = mp.Value(0)
left, right = (a + 1) ** 2, (a - 1) ** 2
C = (left + right) / 2

# %% hidden
a.is_parameter = True
show(
    mp.explain(C),
    "The two contributions are 1 and −1. The gradient is 0, so descent stays in the tree. In the **Sliders** "
    "tab, drag `a` to 1, to follow one cyclist. Then press **Descent step** a few times. Where does it go?",
    tab="sliders",
)

# %% [markdown]
# ## A better kind of answer
#
# The true answer is not one number. It is "about here, or else about there". We can say "about here" with a
# **bell curve**, which is high at its *centre* $m$, and falls away on both sides. Its *spread* $s$ says how
# far it reaches. (In statistics, these two are called the *mean* and the *standard deviation*.) The formula
# is
#
# $$\text{bell}(y) = \frac{e^{-d^2 / 2}}{s \sqrt{2 \pi}} \quad \text{where} \quad d = \frac{y - m}{s}$$
#
# Here $d$ is the distance from the centre, counted in spreads. The curve's height is called the **density**,
# and it is high where $y$ is likely. Dividing by $s \sqrt{2 \pi}$ keeps the area under the curve at 1, so a
# bell can be tall only by being narrow.
#
# To say "or else", add up two bells, each multiplied by its *share* of the cyclists. Such a sum is a
# **mixture**.


# %%
def bell(y, centre, spread):
    d = (y - centre) / spread
    return mp.exp(-d * d / 2) / (spread * (2 * np.pi) ** 0.5)


# %% hidden
places = np.linspace(-2.4, 2.4, 300)
figure, panels = plt.subplots(1, 2, figsize=(9, 3), sharey=True)
for spread, line in (0.2, "-"), (0.6, "--"):
    panels[0].plot(places, bell(places, 0, spread), line, label=f"spread {spread}")
panels[0].set(title="two bells with centre 0", xlabel="y", ylabel="density")
panels[0].legend(loc="upper right")
panels[1].plot(places, 0.7 * bell(places, -1, 0.2) + 0.3 * bell(places, 1, 0.2), color="C2")
panels[1].set(title="a mixture, with shares 0.7 and 0.3", xlabel="y")
show(figure, "The mixture says: probably near −1, perhaps near 1, and almost never in between.")

# %% [markdown]
# ## A new layer
#
# The network must now give six numbers: a share, a centre and a spread for each of two bells. A centre can be
# anything. The shares must add up to 1, which is a job for softmax. A spread must be positive, and `exp` sees
# to that.
#
# To write a layer, subclass `nn.Module`, keep its parts in attributes, and write `forward`. The module finds
# the parameters in those attributes by itself.
#
# Ours has three small dense layers, which all read the same input. Each gives a row for every example, with
# one number for each bell. A layer returns one Tensor, so `mp.stack` piles the three results up into a block
# of shape (examples, 3, bells).
#
# Each direction of an array is called an *axis*, and the axes are numbered from 0. We stack along axis 1. So
# `answers[:, 0]` will be all the shares, `answers[:, 1]` the centres, and `answers[:, 2]` the spreads.


# %%
class Mixture(nn.Module):
    def __init__(self, inputs, bells):
        self.share = nn.Dense(bells, "softmax", input_dim=inputs)
        self.centre = nn.Dense(bells, input_dim=inputs)
        self.spread = nn.Dense(bells, mp.exp, input_dim=inputs)

    def forward(self, a):
        shares = self.share(a)
        centres = self.centre(a)
        spreads = self.spread(a)
        return mp.stack([shares, centres, spreads], axis=1)


# %% [markdown]
# ## A new loss
#
# A good answer has a high density at the place where the cyclist really went. As with cross-entropy, we take
# minus the logarithm, so that a low density costs a lot. This loss is the **negative log-likelihood**, and a
# network that ends in a mixture and trains on it is a **mixture density network**.


# %%
def density(answers, y):
    share, centre, spread = answers[:, 0], answers[:, 1], answers[:, 2]
    return (share * bell(y, centre, spread)).sum(axis=1)  # over the bells


def mixture_loss(answers, y):
    return -mp.log(density(answers, y)).mean()


# %% [markdown]
# Will this end the tug of war between the two groups? Try it on one answer that we make up: equal shares,
# centres at $-0.5$ and 0.5, and spreads of 0.5. One cyclist passes at $y = 1$. We run the loss inside
# `mp.watch()`, which notes the line of our code that made each node.

# %%
guess = mp.Tensor([[[0.5, 0.5], [-0.5, 0.5], [0.5, 0.5]]])
with mp.watch():
    surprise = mixture_loss(guess, y=1)
surprise.backward()
centre_gradients = guess.grad[0, 1]  # example 0, and its row of centres
pull_on_far, pull_on_near = -centre_gradients

# %% hidden
predict(
    "Which centre does this cyclist pull harder?",
    "the nearer one" if pull_on_near > pull_on_far else "the farther one",
    choices=["the nearer one", "the farther one"],
    why=f"The pull on the nearer is {pull_on_near:.2f}, and on the farther only {pull_on_far:.2f}. "
    "The far bell adds next to nothing to the density at 1, so moving it a little hardly matters. Each bell "
    "is free to follow its own cyclists.",
    mistakes={"the farther one": "With squared error it would be. That is just what we set out to change."},
)
show(
    mp.explain(surprise),
    "The new loss, beside its own source. Click a line to find its box, and open the boxes until you reach "
    "`bell`. You wrote only the forward pass, and yet every line has a gradient.",
)

# %% [markdown]
# ## Plug them in
#
# The hidden layer, the optimiser and the loop are as they were. Only the last layer and the loss are new.

# %%
mixed = network_ending_in(Mixture(inputs=8, bells=2))
adam = optim.Adam(mixed.parameters(), lr=0.02)
train(mixed, mixture_loss, adam, X, y)

# %% [markdown]
# To steer, we no longer average. We take the bell with the larger share, and ride at its centre.


# %%
def steer(network, trees):
    answers = network(trees).data
    return [centres[shares.argmax()] for shares, centres, _ in answers]


# %% hidden
mixed_route = np.vstack(steer(mixed, trees))
figure, panels = plt.subplots(1, 2, figsize=(9.5, 4.2), sharey=True)
for panel, route, title in zip(panels, (plain_route, mixed_route), ("squared error", "mixture")):
    draw_path(panel)
    jumps = np.abs(np.diff(route, axis=0, prepend=route[:1])) > 0.5
    panel.plot(
        trees, np.where(jumps, np.nan, route), color="C1", linewidth=3, label="where the network rides"
    )
    panel.set_title(title)
panels[0].set_ylabel("y: where the cyclist passes (m)")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
show(figure, "Squared error rides between the two groups. The mixture picks a side.", main=True)
plain_crashes, mixed_crashes = crashes(plain_route, trees), crashes(mixed_route, trees)
say(
    f"Count it as a crash to pass within {CRASH} m of the tree's centre. Of 200 places for the tree, the "
    f"first network crashes at {plain_crashes:.0%}, and the second at {mixed_crashes:.0%}."
)

# %% [markdown]
# The network has learned more than a route. We gave it two bells, but never said which bell should follow
# which cyclists. Yet its bells give back the recipe from which we made the data: a metre to each side, a
# spread of 0.1, and more cyclists on the side nearer the middle.

# %% hidden
probes = np.array([[-0.5], [0.0], [0.5]])
found = [answer[:, answer[1].argsort()] for answer in mixed(probes).data]  # the left bell first
table(
    ["tree at", "shares (left, right)", "centres", "spreads"],
    [
        (tree, *(f"{left:.2f}, {right:.2f}".replace("-", "−") for left, right in answer))
        for tree, answer in zip(probes[:, 0], found)
    ],
)

# %% [markdown]
# ## Swap the last part too
#
# The optimiser has never heard of bells, so any other will do. And `fit` takes your parts as readily as its
# own. Here it trains the same design with momentum in place of Adam.

# %%
again = network_ending_in(Mixture(inputs=8, bells=2))
history = again.fit(
    X,
    y,
    loss=mixture_loss,
    optimizer="momentum",
    lr=0.005,
    epochs=600,
    batch_size=500,  # all the cyclists in every step, as before
    seed=0,
    progress=False,
)

# %% hidden
again_crashes = crashes(np.vstack(steer(again, trees)), trees)
say(f"This one crashes at {again_crashes:.0%} of the places. The cure did not depend on the optimiser.")

# %% [markdown]
# > **The idea.** The loss decides what a network learns, and since the engine finds every gradient, a new
# > layer or a new loss needs only a forward pass.
#
# Many of the famous designs in this field are one new layer. The next two lessons build two of them, starting
# with this question: how can a layer make use of the fact that its input is a picture?

# %% [markdown]
# ## Exercises
#
# ### 16.1 Where the pulls balance
#
# With the tree at one spot, three cyclists pass at $-1$ and one passes at 1. Which single answer has the
# least squared error?

# %% exercise 16.1
best = ...

check("16.1", best=best)

# %% [markdown]
# ### 16.2 A loss of your own
#
# Write the *mean absolute error*: the distance between each answer and its target, with no squaring,
# averaged. Python's `abs` works on a Tensor. Before you check it, guess where it would send the network in
# 16.1.


# %% exercise 16.2
def absolute_error(answers, y):
    return ...


check("16.2", absolute_error=absolute_error)

# %% [markdown]
# ### 16.3 A layer of your own
#
# Write a layer that returns its input *plus* what a dense tanh layer makes of that input. It has `width`
# inputs, and as many outputs.


# %% exercise 16.3
class Shortcut(nn.Module):
    def __init__(self, width):
        self.dense = ...

    def forward(self, a):
        return ...


check("16.3", Shortcut=Shortcut)

# %% glossary [markdown]
# ## New words
#
# - **bell curve**: A hump with a centre and a spread, and an area of 1, that says "about here". Also called a
#   Gaussian, or a normal distribution.
# - **mixture**: A sum of bell curves, each multiplied by a share. The shares add up to 1.
# - **density**: The height of a curve that says how likely each value of a number is.
# - **negative log-likelihood**: The loss that is minus the logarithm of the density at the true answer.
# - **mixture density network**: A network whose output is a mixture, so that it can give several answers to
#   one question.
