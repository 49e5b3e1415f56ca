# %% [markdown]
# # 19. Under the hood
#
# *Why backwards, and how fast can it go?*
#
# Ever since lesson 3 we have recorded a graph and walked it backwards. In this lesson we first look at what
# the library records. Then we try walking the graph the other way, walking it twice, and not walking it at
# all. Last, we pack up a trained network and take it to PyTorch, to see how much of what you know comes with
# it.

# %% hidden
import timeit

import matplotlib.pyplot as plt

from micrograd_plus import plots
from micrograd_plus.course import begin, check, predict, say, show, table
from micrograd_plus.engine import ordered

begin()

# %% [markdown]
# ## What the library records
#
# You have written an engine of your own, and the library's is built on the same plan. Each node remembers its
# operation, the nodes that went in, and the numbers that they held at the time. Let us open one up.

# %%
import micrograd_plus as mp

three, four = mp.Value(3), mp.Value(4)
product = three * four
print(product.operation.name, product.operands, product.result)

# %% [markdown]
# The calculus is kept in the operation, which has one rule for each input. A rule is given the upstream
# gradient, the result and the inputs' numbers, and it returns that input's contribution. We can call the two
# rules ourselves, with an upstream gradient of 10.

# %%
for rule in product.operation.rules:
    print(rule(10, product.result, *product.operands))

# %% [markdown]
# The backward pass does only this, for one node after another, and adds each contribution to a gradient. To
# get the order right, it sorts the nodes by when they were made, and starts with the newest. That works
# because a node is always made after its inputs.
#
# Notice that a rule is plain arithmetic, which does not care what kind of thing it multiplies. Give it
# numbers or arrays, and you get the backward pass. The rest of this lesson comes from handing those same
# rules something else.
#
# ## Slopes can travel forwards
#
# The chain rule multiplies local derivatives along a path, and a product can be worked out from either end.
# So start at an input, such as the $w$ in $w \cdot x + b$. Imagine that $w$ is rising at a rate of 1, while
# the other inputs stand still. Let every number carry its own rate of change along with it. That rate is
# called its **tangent**.
#
# The tangent of a sum is the sum of the tangents. In a product, each factor's tangent is multiplied by the
# other factor, and the two are added. Those are the local derivatives that you know, and they are enough for
# a small engine.


# %%
class Moving:
    def __init__(self, data, tangent=0):
        self.data, self.tangent = data, tangent

    def __add__(self, other):
        return Moving(self.data + other.data, self.tangent + other.tangent)

    def __mul__(self, other):
        tangent = self.tangent * other.data + self.data * other.tangent
        return Moving(self.data * other.data, tangent)


# %% [markdown]
# It keeps no graph, and has no backward pass. When the answer arrives, its slope arrives with it. This is
# **forward mode**, and backpropagation is also called **reverse mode**. Try both on a neuron's sum, squared.

# %%
import numpy as np


def f(inputs):
    w, x, b = inputs
    z = w * x + b
    return z * z


print("forward:", f([Moving(2, tangent=1), Moving(3), Moving(-4)]).tangent)
print("reverse:", mp.grad(f)([2, 3, -4]))

# %% [markdown]
# `mp.grad(f)` is a function that runs `f` and its backward pass, and returns the gradient. The library has
# forward mode too, as `mp.jvp`. You give it the inputs and their tangents, and get the output and its
# tangent. To find all three slopes, move each input in turn.

# %%
for tangents in [1, 0, 0], [0, 1, 0], [0, 0, 1]:
    print(tangents, mp.jvp(f, [2, 3, -4], tangents))

# %% hidden
point = np.array([2.0, 3.0, -4.0])
stages = {
    "w": (lambda v: v[0], (0, 2)),
    "x": (lambda v: v[1], (0, 1)),
    "b": (lambda v: v[2], (0, 0)),
    "w · x": (lambda v: v[0] * v[1], (1, 1.5)),
    "z": (lambda v: v[0] * v[1] + v[2], (2, 0.75)),
    "z · z": (f, (3, 0.75)),
}
leaves = [mp.Value(number) for number in point]
nodes = [*leaves, leaves[0] * leaves[1]]
nodes.append(nodes[3] + nodes[2])
nodes.append(nodes[4] * nodes[4])
nodes[5].backward()
carried = {
    "tangent": [mp.jvp(stage, point, [1, 0, 0])[1] for stage, _ in stages.values()],
    "gradient": [node.grad for node in nodes],
}
titles = ["forward mode: how fast w moves each node", "reverse mode: how fast each node moves z · z"]
figure, panels = plt.subplots(1, 2, figsize=(10, 3.3))
for panel, kind, title, colour, start in zip(panels, carried, titles, ["C0", "C1"], ["w", "z · z"]):
    boxes = [
        panel.text(
            *place,
            f"{name} = {node.data:g}\n{kind} {number:g}".replace("-", "−"),
            ha="center",
            va="center",
            fontsize=11,
            bbox={"boxstyle": "round", "fc": "white", "ec": colour, "lw": 3 if name == start else 1},
        )
        for (name, (_, place)), node, number in zip(stages.items(), nodes, carried[kind])
    ]
    for ends in (0, 3), (1, 3), (3, 4), (2, 4), (4, 5):
        tail, head = (boxes[end] for end in (ends if kind == "tangent" else ends[::-1]))
        arrow = {"arrowstyle": "-|>", "color": colour, "patchA": tail.get_bbox_patch()}
        arrow["patchB"] = head.get_bbox_patch()
        panel.annotate("", head.get_position(), tail.get_position(), arrowprops=arrow)
    panel.set(title=title, xlim=(-0.45, 3.45), ylim=(-0.4, 2.4))
    panel.set_axis_off()
show(
    figure,
    "One pass of each mode, starting from the 1 in the heavy box. Both find the slope of 12 for $w$. Only "
    "the reverse pass finds the slopes for $x$ and $b$ as well.",
    main=True,
)
predict(
    "Our first digit reader had 13,002 parameters and one cost. How many passes would forward mode need "
    "to find its whole gradient?",
    len(mp.grad(lambda parameters: (parameters**2).sum())(np.ones(13_002))),
    why="One for each parameter, as our three inputs took three. Reverse mode needs one pass for each "
    "*output*.",
    mistakes={1: "That is reverse mode. One forward pass follows the nudge of only one input."},
)

# %% [markdown]
# That is why we go backwards. Training has a great many inputs and one output, the cost, and reverse mode
# gets all those slopes in one pass. It pays in memory, since it must keep the whole graph until the pass is
# over. With few inputs and many outputs, forward mode wins.
#
# ## The slope of the slope
#
# A backward pass is only more arithmetic. So if the rules are handed nodes in place of numbers, the backward
# pass is itself recorded as a graph, and we can go backwards through *that*. The result is the slope of the
# slope, called the **second derivative**. It measures how sharply a curve bends, so it is also known as the
# *curvature*.


# %%
def cube(x):
    return x * x * x


slope = mp.grad(cube)
curvature = mp.grad(slope)

# %% hidden
predict(
    "The slope of $x^3$ is $3x^2$. What is `curvature(3)`?",
    round(curvature(3)),
    why=r"The slope of $x^2$ is $2x$, so the slope of $3x^2$ is $6x$. Nobody wrote a rule for that.",
    mistakes={
        round(slope(3)): "That is the slope at 3. We want to know how fast the slope is changing there.",
        9: "The 3 in front stays, and the square brings a 2 down to join it.",
    },
)

# %% [markdown]
# The curvature tells you how far to step. Take the parabola $5(x - 3)^2$, whose bottom is at 3. Its slope is
# $10(x - 3)$, and its curvature is 10 everywhere. So the slope is 10 at a distance of 1 from the bottom, and
# 20 at a distance of 2. For any parabola,
#
# $$\text{slope} = \text{curvature} \cdot \text{distance}$$
#
# Divide the slope by the curvature, and you know the distance to the bottom. To step by just that much is
# **Newton's method**. It is descent with a learning rate of 1 over the curvature. At twice that rate you
# would land just as high on the far side, and at any more you would diverge. Try it in the **Sliders** tab:
# take one **Descent step** with a rate of 0.1, then reset, and try 0.2.

# %% hidden
position = mp.Value(5, label="x")
position.is_parameter = True
parabola = 5 * (position - 3) ** 2
parabola.label = "cost"
show(mp.explain(parabola), "A parabola with a curvature of 10, and its bottom at 3.", tab="sliders")

# %% [markdown]
# With several parameters, you can ask how each one's slope changes as each one moves. The answers make a
# matrix, the **Hessian**. Here it is for the narrow valley of lesson 12.

# %%
rng = np.random.default_rng(0)
sugar = rng.uniform(0, 4, size=2000)
taste = 2 * sugar + 1 + rng.normal(size=2000)


def valley(p):
    return ((p[0] * sugar + p[1] - taste) ** 2).mean()


start = np.array([0.0, -3.0])
hessian = mp.hessian(valley)(start)
print(hessian.round(2))

# %% hidden
gentlest, sharpest = np.linalg.eigvalsh(hessian)
say(
    "Those four numbers hold the valley's whole shape. From them one can work out that its curvature is "
    f"{sharpest:.1f} from wall to wall, and only {gentlest:.2f} along the floor. One learning rate must "
    f"serve both, so it must stay below 2 / {sharpest:.1f}, which is {2 / sharpest:.3f}. That is why 0.14 "
    "worked and 0.18 did not."
)

# %% [markdown]
# Newton's method gives each direction the rate that suits it, by dividing the gradient by the whole Hessian.
# To divide by a matrix, NumPy has `solve`.

# %%
landing = start - np.linalg.solve(hessian, mp.grad(valley)(start))
print(landing.round(2))

# %% hidden
crawl = [start]
for _ in range(40):
    crawl.append(crawl[-1] - 0.14 * mp.grad(valley)(crawl[-1]))
ax = plots.loss_surface(
    lambda w, b: valley((w, b)),
    {"steepest descent": crawl, "Newton's method": [start, landing]},
    xlim=(-1.2, 6.2),
    ylim=(-3.5, 3),
)
ax.set(xlabel="weight w", ylabel="bias b", aspect="equal")
ax.figure.axes[-1].set_ylabel("cost")
show(ax, "This cost bends the same way everywhere, so Newton's method lands on the bottom in one step.")

# %% [markdown]
# So why train any other way? A network's cost bends differently from place to place, and the Hessian of
# 13,002 parameters has 169 million entries. The optimisers of lesson 12 are cheap ways to get some of the
# same effect.
#
# ## Record once, run many times
#
# Here is a network of lesson 9's kind, in which every number is a `Value` of its own. Its job is to sort 100
# points from two moons.

# %%
import random

from micrograd_plus import datasets, nn, optim

random.seed(0)
model = nn.MLP(2, [16, 16, 1])  # its output is a logit
X, y = datasets.moons(100, seed=0)


def cost(X, y):
    return nn.binary_cross_entropy([model(x) for x in X], y)


# %% hidden
graph = cost(X, y)
graph.backward()
ordinary_gradient = np.array([parameter.grad for parameter in model.parameters()])
say(
    f"Its graph has {len(ordered(graph)):,} nodes. At every step of training, Python builds them all, sorts "
    "them, visits them and throws them away. That bookkeeping takes far longer than the arithmetic. And it "
    "is the same graph every time, with different numbers in it."
)

# %% [markdown]
# A **compiler** turns one program into another that does the same job faster. `mp.compile` takes a function
# and its parameters. It runs the function once and notes each operation, which is called *tracing*. It hands
# the rules the names of variables in place of numbers, and so gets the backward pass as lines of code. Then
# it tidies those lines, and writes out a program with no graph in it. Try it first on something small enough
# to read: our neuron's sum, squared.

# %%
w, b = mp.Value(2, label="w"), mp.Value(-4, label="b")
small_step = mp.compile(lambda x: (w * x + b) ** 2, [w, b])
small_step(3.0)  # the first call makes the recording
print(small_step.source)

# %% [markdown]
# It is much what you would write by hand. The names that start with `v` are values, and those with `g` are
# gradients. The forward part works out the weighted sum, `v1`. The loss is its square, so the derivative of
# the loss with respect to it is `2 * v1`. That is this neuron's $\delta$, here called `g1`. The last line
# returns the loss and the two gradients: $\delta$ times $x$ for $w$, and $\delta$ itself for $b$.
#
# A recording shows only what happened in one call. So before each replay, the step checks that the recording
# still applies, and it makes a new one if a shape has changed or an `if` goes the other way. Some things
# cannot safely be replayed at all, such as a `print` or a random number. Then it runs your function in the
# ordinary way, and warns you which line was the cause.
#
# For a network, the compiler does one thing more. It finds the nodes that do the same thing side by side, and
# gathers them into arrays, as you did by hand in lesson 10.

# %%
step = mp.compile(cost, model.parameters())
step(X, y)

model.zero_grad()
step(X, y)  # later calls replay it, in place of cost(X, y).backward()
print(len(step.source.splitlines()), "lines of Python")


# %% hidden
def agreement(ours, theirs):
    gap = np.abs(ours - theirs).max()
    return f"{int(-np.log10(max(gap, 1e-12)))} decimal places or more"


def milliseconds(work):
    return f"{1000 * min(timeit.repeat(work, number=1, repeat=3)):.2f}"


def measure(count):
    """The nodes of an ordinary pass over `count` points, the lines of a compiled one, and their times."""
    points = datasets.moons(count, seed=0)
    compiled = mp.compile(cost, model.parameters())
    compiled(*points)
    nodes, lines = len(ordered(cost(*points))), len(compiled.source.splitlines())
    return (
        nodes,
        milliseconds(lambda: cost(*points).backward()),
        lines,
        milliseconds(lambda: compiled(*points)),
    )


compiled_gradient = np.array([parameter.grad for parameter in model.parameters()])
measured = {count: measure(count) for count in (100, 400)}
growth = measured[400][2] / measured[100][2]
lengths = ["about the same", "about twice as many", "about four times as many"]
predict(
    "With 400 points in place of 100, the graph has nearly four times the nodes. How many lines does the "
    "compiled step have?",
    lengths[round(np.log2(growth))],
    choices=lengths,
    why="Each layer has become a matrix product, and its backward pass one or two more. More points make the "
    "matrices larger, but a product is still one line. Print `step.source` to find them.",
    mistakes={lengths[2]: "That would be so if it wrote a line for each node. But it gathers them first."},
)
table(
    ["points", "ordinary: nodes", "milliseconds", "compiled: lines", "milliseconds"],
    [(count, *row) for count, row in measured.items()],
)
say(
    "Those times are for one pass, on the computer that ran this lesson. The two passes agree on every "
    f"gradient, to {agreement(compiled_gradient, ordinary_gradient)}."
)

# %% [markdown]
# Now train with the compiled step. Its `train` method runs the whole of our usual loop, once for each batch
# in a list. We give it the same batch 200 times.

# %%
optimiser = optim.Adam(model.parameters(), lr=0.02)
costs = step.train(optimiser, [(X, y)] * 200)
print(f"cost {costs[0]:.4f} at first, and {costs[-1]:.4f} at last")

# %% hidden
matrices = model.to_dense()
show(
    plots.decision_boundary(lambda points: (matrices.predict(points)[:, 0] > 0).astype(int), X, y),
    "The network parts the moons. It was written one number at a time, and trained as matrices.",
)

# %% [markdown]
# You have used the compiler before without knowing it, since `fit` calls on it for any long run. Some graphs,
# such as a long chain, have few nodes side by side to gather. If the optional package Numba is installed, the
# compiler turns those into machine code instead.
#
# ## Take it with you
#
# For millions of parameters you will want a graphics card, and a library such as PyTorch to drive it. Your
# networks can go too. Saving one writes its arrays to a file in a common format, called safetensors. Read the
# file back, and run the network with nothing but NumPy.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.numpy import load_file

with TemporaryDirectory() as folder:
    model.save(Path(folder, "moons.safetensors"))
    saved = load_file(Path(folder, "moons.safetensors"))

a = X
for name in "layers.0", "layers.1", "layers.2":
    z = a @ saved[f"{name}.weight"].T + saved[f"{name}.bias"]
    a = np.maximum(z, 0)  # ReLU

# %% hidden
our_logits = matrices.predict(X)
table(["name in the file", "shape"], [(f"`{name}`", str(saved[name].shape)) for name in sorted(saved)])
say(f"Those arrays are all there is. The last `z` matches our own outputs to {agreement(z, our_logits)}.")

# %% [markdown]
# PyTorch calls a dense layer `Linear`, and it too keeps one row of weights for each neuron. This function
# puts the arrays from that same file into a PyTorch network, and runs a forward and a backward pass there.
# Its loss is our binary cross-entropy, under a longer name.


# %%
def in_pytorch(saved, X, y):
    import torch
    from torch.nn import BCEWithLogitsLoss, Linear, ReLU, Sequential

    layers = [Linear(2, 16), Linear(16, 16), Linear(16, 1)]
    for number, layer in enumerate(layers):
        layer.weight.data = torch.tensor(saved[f"layers.{number}.weight"])
        layer.bias.data = torch.tensor(saved[f"layers.{number}.bias"])
    net = Sequential(layers[0], ReLU(), layers[1], ReLU(), layers[2])

    logits = net(torch.tensor(X))
    loss = BCEWithLogitsLoss()(logits[:, 0], torch.tensor(y).double())
    loss.backward()
    return logits.detach().numpy(), layers[0].weight.grad.numpy()


# %% hidden
def compare_with_pytorch():
    try:
        logits, gradient = in_pytorch(saved, X, y)
    except (ImportError, OSError):  # absent, or installed but unable to load
        return (
            "**PyTorch was not run**, because it was not found, or would not load. The file was saved, "
            "read back and run in NumPy, but nothing has been checked against PyTorch. For that, "
            "`pip install torch` and take this lesson again."
        )
    return (
        "**PyTorch was found, and that function has now run.** Its outputs agree with ours to "
        f"{agreement(logits, our_logits)}. So do its gradients for the first layer's weights, to "
        f"{agreement(gradient, our_gradient)}. Two engines, and one chain rule."
    )


model.zero_grad()
step(X, y)
our_gradient = np.array([[weight.grad for weight in neuron.w] for neuron in model.layers[0].neurons])
say(compare_with_pytorch())

# %% [markdown]
# ## Where you are now
#
# You began with a spoon of sugar times a weight. Then came a slope, a chain of slopes, and a sum wherever
# the chain forks. No gradient since lesson 4 has needed more than that. A layer, a convolution, an LSTM and a
# compiler are ways to arrange those few rules, and the largest networks in the world are trained by them
# too.
#
# > **The idea.** Finding slopes is a calculation like any other. So it can run in either direction, it has
# > slopes of its own, and it can be compiled.
#
# To read the engine for yourself, open the folder `micrograd_plus/engine`, and follow a product through
# `node.py`, `value.py` and `backward.py`. Its two rules are in `micrograd_plus/rules/pointwise.py`. You wrote
# an engine yourself, so you will know your way around.
#
# The next four lessons use all this to build a network that writes text. It will be deeper than any that we
# have trained, so we must first ask how a deep network should start.

# %% [markdown]
# ## Exercises
#
# ### 19.1 Count the passes
#
# A simulation of a bridge takes 3 settings, and gives the sag at 500 places. You want the slope of every sag
# for every setting. How many passes does each mode need?

# %% exercise 19.1
forward_passes = ...
reverse_passes = ...

check("19.1", forward_passes=forward_passes, reverse_passes=reverse_passes)

# %% [markdown]
# ### 19.2 A forward rule
#
# Teach `Moving` the tanh. Its local derivative is 1 minus the square of its output.


# %% exercise 19.2
def moving_tanh(x):
    out = np.tanh(x.data)
    return Moving(out, tangent=...)


check("19.2", moving_tanh=moving_tanh)

# %% [markdown]
# ### 19.3 Newton's method
#
# Write one step of Newton's method, for any function of one number. Use `mp.grad`.


# %% exercise 19.3
def newton_step(function, x):
    return ...


check("19.3", newton_step=newton_step)

# %% glossary [markdown]
# ## New words
#
# - **tangent**: The rate at which a number changes, when the inputs change at chosen rates.
# - **forward mode**: Finding slopes by carrying tangents from the inputs to the outputs. It takes one pass
#   for each input.
# - **reverse mode**: Another name for backpropagation. It takes one pass for each output.
# - **second derivative**: The slope of the slope. It says how sharply a curve bends, and is also called the
#   curvature.
# - **Hessian**: The matrix of second derivatives, with a row and a column for each parameter.
# - **Newton's method**: Stepping by the slope divided by the second derivative.
# - **compiler**: A program that turns one program into another that does the same job, usually faster.
