# %% [markdown]
# # 5. Build your own engine
#
# *How little code does backpropagation need?*
#
# The part of a library that records a calculation and finds its gradients is its **engine**. You have been
# using the one behind `Value`. Now we will build one together, in about 40 lines, and it will give the same
# answers. Then you will write your own, in a file that you keep. It will grow a little in each of the next
# four lessons, until it can train a network.

# %% hidden
import matplotlib.pyplot as plt
import numpy as np

from micrograd_plus.course import begin, check, predict, show, table

begin()

# %% [markdown]
# ## A number that remembers
#
# In lesson 4 we wrote graphs down by hand: for each node, its sources and the local derivative on each
# edge. An engine does that writing for us, while the calculation runs. This is **automatic
# differentiation**.
#
# The trick is that Python lets a class say what `+` and `*` mean. When it meets `u * v`, it calls
# `u.__mul__(v)`. So your `__mul__` can do two jobs: work out the product, and note down the edges. Each kind
# of step that an engine knows, such as adding or multiplying, is an **operation**.


# %%
class Number:
    def __init__(self, data, edges=()):
        self.data = data
        self.edges = edges  # pairs of (source, local derivative)
        self.grad = 0

    def __add__(self, other):
        return Number(self.data + other.data, [(self, 1), (other, 1)])

    def __sub__(self, other):
        return Number(self.data - other.data, [(self, 1), (other, -1)])

    def __mul__(self, other):
        edges = [(self, other.data), (other, self.data)]
        return Number(self.data * other.data, edges)

    def relu(self):
        local = 1 if self.data > 0 else 0
        return Number(max(self.data, 0), [(self, local)])


# %% hidden
predict(
    "Let `p = Number(2) * Number(7)`. What local derivative is noted on its first edge, the one from the 2?",
    (Number(2) * Number(7)).edges[0][1],
    why="In a product, the local derivative for one factor is the other factor.",
    mistakes={
        2: "That is the factor itself. Nudge the 2, and the product moves 7 times as far.",
        2 * 7: "That is the product, which goes into `data`. The edge holds a slope.",
    },
)

# %% [markdown]
# Compare those four operations with the table of local derivatives in lesson 3. They say the same things, and
# they are all that this engine needs to know about slopes.
#
# ## Put the nodes in order
#
# The backward pass needs a topological order, in which each node comes after its sources. All that we hold is
# the result, so we search from there. To place a node in the list, first place each of its sources. The set
# `seen` makes sure that a fork is placed only once.


# %%
def in_order(result):
    order, seen = [], set()

    def place(node):
        if node not in seen:
            seen.add(node)
            for source, _ in node.edges:
                place(source)
            order.append(node)

    place(result)
    return order


# %% [markdown]
# For $(2 + 3) \cdot 4$, each number is listed after the two that it was made from:

# %%
product = (Number(2) + Number(3)) * Number(4)
print([node.data for node in in_order(product)])

# %% [markdown]
# ## Walk backward
#
# This is the loop from lesson 4, with the gradients kept in the nodes. It knows nothing about adding or
# multiplying. It sees only edges.


# %%
def backward(result):
    result.grad = 1
    for node in reversed(in_order(result)):
        for source, local in node.edges:
            source.grad += node.grad * local


# %% [markdown]
# ## Does it work?
#
# That is the whole engine. A fair test needs every operation, and a fork inside the graph, since that is
# where the wrong methods of lesson 4 came apart. We write the formula once, and run it on both engines.

# %%
import micrograd_plus as mp
from micrograd_plus import Value


def formula(a, b):
    p = a * b
    return (p - a).relu() * p + b


mine = Number(2), Number(3)
backward(formula(*mine))

a, b = Value(2), Value(3)
y = formula(a, b)
y.backward()

print("Number:", mine[0].grad, mine[1].grad)
print("Value: ", a.grad, b.grad)

# %% hidden
y.inputs[0].inputs[1].label = "p"
show(
    mp.draw(y),
    "The test, as `Value` recorded it. The inner fork is $p$, and steps with no name are called $v$. "
    "Your engine noted the same number on every edge.",
    main=True,
)

# %% [markdown]
# One agreement could be luck. So try a thousand random pairs, and keep the largest difference that we find.

# %%
import random

random.seed(0)
worst = 0
for _ in range(1000):
    pair = random.uniform(-3, 3), random.uniform(-3, 3)
    numbers, values = [Number(n) for n in pair], [Value(n) for n in pair]
    backward(formula(*numbers))
    formula(*values).backward()
    for number, value in zip(numbers, values):
        worst = max(worst, abs(number.grad - value.grad))

print(f"largest difference: {worst:.12f}")

# %% [markdown]
# ## Let a program look for mistakes
#
# Our test can say *that* two engines disagree, but not *why*. The library has a tester that says why.
# `check_engine` runs an engine on many small expressions, and compares its numbers with the true ones. If any
# differ, it looks for the smallest expression that shows the mistake, and for the line that made it.

# %%
from micrograd_plus.checking import check_engine

print(check_engine(Number, backward=backward).ok)

# %% [markdown]
# So our engine passes. Now let's break it on purpose. Here is the backward pass again, with one slip in it.
# Try to spot the slip before you read on.


# %%
def slipshod(result):
    result.grad = 1
    for node in reversed(in_order(result)):
        for source, local in node.edges:
            source.grad += local


report = check_engine(Number, backward=slipshod)

# %% hidden
factor = Number(2)
slipshod(factor * Number(3) * Number(4))
predict(
    "We work out `a * 3 * 4` with Numbers, and call `slipshod` on the result. What does it leave in "
    "`a.grad`?",
    factor.grad,
    why="The last line adds the local derivative, 3, and forgets to multiply it by the upstream gradient, 4.",
    mistakes={
        3 * 4: "That is the true gradient. Compare the last line of `slipshod` with that of `backward`."
    },
)
show(report.draw(), "The tester finds the same slip by itself. The edge where it went wrong is lit.")

# %% [markdown]
# ## From methods to a table
#
# Look again at the methods of `Number`. Each one does the same two things: it computes a value, and it says
# how a gradient goes back to each input. Only the arithmetic differs, so we can take the arithmetic out and
# keep it in a table.
#
# Each row holds the function for the forward pass, and then one **rule** for each input. A rule is given the
# upstream gradient `grad`, the operation's result `out`, and the inputs. It returns that edge's contribution.
# (`lambda` is Python's way to write a small function without naming it.)

# %%
TABLE = {
    "add": (
        lambda a, b: a + b,  # forward
        lambda grad, out, a, b: grad,  # back to a
        lambda grad, out, a, b: grad,  # back to b
    ),
    "multiply": (
        lambda a, b: a * b,
        lambda grad, out, a, b: grad * b,
        lambda grad, out, a, b: grad * a,
    ),
}

# %% [markdown]
# One function can now do the work of every method. `Number` wants a bare local derivative on each edge, and
# a rule gives just that when the upstream gradient is 1.


# %%
def apply(name, *inputs):
    forward, *rules = TABLE[name]
    data = [node.data for node in inputs]
    out = forward(*data)
    slopes = [rule(1, out, *data) for rule in rules]
    return Number(out, list(zip(inputs, slopes)))


# %% [markdown]
# A new operation is now one new row, and nothing else changes. Take the cube. Exercise 2.2 found that the
# slope of $x^3$ is $3x^2$:

# %%
TABLE["cube"] = (lambda x: x**3, lambda grad, out, x: grad * 3 * x**2)

n = Number(2)
backward(apply("add", apply("cube", n), n))

# %% hidden
predict(
    "That was $n^3 + n$ at $n = 2$. What is `n.grad`?",
    n.grad,
    why="The path through the cube gives $3 · 2^2 = 12$, and the straight path gives 1.",
    mistakes={
        3 * 2**2: "That is the path through the cube. But $n$ is used twice, so it is a fork.",
        2**3 + 2: "That is the value of $n^3 + n$. The gradient is how fast it changes.",
    },
)

# %% [markdown]
# The real engine is built on just such a table. If you open `micrograd_plus/rules/pointwise.py`, you will
# recognise the rows. What do we gain by it? A rule is ordinary arithmetic, so it can be run on other things
# than single numbers. When it is run on a whole list of numbers at once, we get the fast networks of lesson
# 10. When it is run on *names*, such as $x$, out come the formulas that `explain` prints.
#
# ## Add an operation to the real engine
#
# `mp.define_operation` takes a name and a row. What it returns works like any operation that was built in.

# %%
cube = mp.define_operation(
    "cube",
    lambda x: x**3,
    lambda grad, out, x: grad * 3 * x**2,
)

x = Value(2)
c = cube(x)
total = c + x

# %% hidden
show(mp.explain(total), "Nobody told `explain` about cubes. It found the formula by running your rule.")

# %% [markdown]
# ## Check every rule
#
# An engine believes whatever a rule tells it. Here is a rule with a slip in it: the square has been left out.

# %%
bad_cube = mp.define_operation(
    "bad_cube",
    lambda x: x**3,
    lambda grad, out, x: grad * 3 * x,
)

# %% hidden
predict(
    "Suppose that you test this rule only at $x = 1$, against a nudge. Will you catch the slip?",
    abs(mp.grad(bad_cube)(1.0) - mp.grad(cube)(1.0)) > 1e-6,
    why="At 1, both $3x$ and $3x^2$ are 3. They agree at 0 too. The easiest numbers make the worst tests.",
    mistakes={"yes": "The rule is wrong, but work out what it gives at 1, and what the right rule gives."},
)

# %% hidden
xs = np.linspace(-2, 2, 81)
dots = xs[::5]
nudged = (cube(dots + 1e-5) - cube(dots - 1e-5)) / 2e-5
figure, axes = plt.subplots()
axes.plot(xs, [mp.grad(cube)(at) for at in xs], label="the rule of cube")
axes.plot(xs, [mp.grad(bad_cube)(at) for at in xs], "--", label="the rule of bad_cube")
axes.plot(dots, nudged, "ko", markersize=5, label="measured by nudging")
axes.set(xlabel="x", ylabel="slope of x³")
axes.legend(loc="lower right")
show(figure, "Nudging uses only the forward function, so it can judge the rules. It sides with `cube`.")

# %% [markdown]
# Comparing a rule with a finite difference is a **gradient check**, and `mp.gradcheck` does one for you.
# Run it on every rule that you write, at an awkward number.

# %%
print(mp.gradcheck(cube, 1.7))
print(mp.gradcheck(bad_cube, 1.7))

# %% [markdown]
# ## What the real engine adds
#
# `Number` has the whole idea. Most of the code in a real engine is there to deal with awkward cases. Here are
# three of them, tried on both engines.


# %% hidden
def outcome(experiment, kind, go_back):
    try:
        return f"gradient {experiment(kind, go_back):g}"
    except (AttributeError, RecursionError) as error:
        return f"`{type(error).__name__}`"


def with_constant(kind, go_back):
    leaf = kind(2)
    go_back(leaf * 3)
    return leaf.grad


def long_chain(kind, go_back):
    leaf = last = kind(2)
    for _ in range(10_000):
        last = last.relu()
    go_back(last)
    return leaf.grad


def twice(kind, go_back):
    leaf = kind(2)
    result = (leaf * kind(3)).relu()
    go_back(result)
    go_back(result)
    return leaf.grad


cases = {
    "`x * 3`, with a plain 3": with_constant,
    "a chain of 10,000 ReLUs": long_chain,
    "two backward passes, each worth 3": twice,
}
outcomes = [
    (case, outcome(f, Number, backward), outcome(f, Value, Value.backward)) for case, f in cases.items()
]
table(["case", "`Number`", "`Value`"], outcomes)

# %% [markdown]
# The last row is the nasty one, since `Number` gives a wrong answer in silence. Its inner nodes still hold
# the first pass's gradients, and pass them on again, much as `hasty` did.
#
# With an engine, you can find the gradient of any calculation that is built from its operations, however long
# it is. What you have not yet seen is a neuron that *learns*. That is where we go next.
#
# > **The idea.** An engine is a table of local derivatives, a record of which operations ran, and one loop
# > that walks the record backward.

# %% [markdown]
# ## Exercises
#
# ### 5.1 Teach Number to divide
#
# The slope of $a / b$ with respect to $b$ is $-a / b^2$. Work out its slope with respect to $a$ yourself, and
# finish the function.


# %% exercise 5.1
def divide(a, b):
    edges = ...
    return Number(a.data / b.data, edges)


check("5.1", divide=divide)

# %% [markdown]
# ### 5.2 A rule that uses its result
#
# Write the rule for the square root. You can find its slope from that of the square, which it undoes. If
# `out` is the root of `x`, then `x` is `out` squared, so `x` moves `2 * out` times as fast as `out` does. How
# fast, then, does `out` move when `x` does?


# %% exercise 5.2
def root_rule(grad, out, x):
    return ...


check("5.2", root_rule=root_rule)

# %% [markdown]
# ### 5.3 Go backward twice
#
# Mend the last row of the table. As with `Value`, a leaf should keep adding from one pass to the next, and
# every other node should start each pass afresh. A leaf is a node with no edges.


# %% exercise 5.3
def careful_backward(result):
    order = in_order(result)
    for node in order:
        if ...:
            node.grad = ...
    result.grad = 1
    for node in reversed(order):
        for source, local in node.edges:
            source.grad += node.grad * local


check("5.3", careful_backward=careful_backward)

# %% [markdown]
# ### 5.4 Your own engine
#
# Now write an engine of your own, and try not to look back. It lives in a file called `engine.py`, which uses
# nothing from the library. It differs from ours in two ways. `backward` is a method, as it is for a `Value`.
# And there is one more operation, `a ** n` for a plain number `n`, whose slope is $n \cdot a^{n-1}$. (You
# have seen that pattern twice: $2x$ for the square, and $3x^2$ for the cube.)
#
# The check is the tester from this lesson, so it will name your mistake, give its line and draw it. Outside
# the lesson, the command `micrograd-plus check lesson-files/engine.py` does the same.

# %% exercise 5.4
check("5.4")

# %% glossary [markdown]
# ## New words
#
# - **engine**: The part of a library that records calculations and finds their gradients.
# - **automatic differentiation**: Finding exact slopes by recording a calculation as it runs, and applying
#   the chain rule to the record.
# - **operation**: One kind of step that an engine knows, such as adding or multiplying.
# - **rule**: The function that turns an operation's upstream gradient into the contribution for one input.
# - **gradient check**: Testing a rule by comparing it with a finite difference.
