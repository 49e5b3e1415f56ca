# %% [markdown]
# # Solutions to lesson 6

# %% hint 6.1 [markdown]
# Flour alone must reach the threshold, and an empty cupboard must not. Adding eggs has to pull the sum back
# down. What kind of weight does that?

# %% solution 6.1
w_flour = 1
w_eggs = -1
bar = 1

# %% solution 6.1 [markdown]
# With weights of 1 and $-1$, the four sums are 0, $-1$, 1 and 0, and only flour alone reaches 1. Many other
# choices work too. A negative weight is how a neuron says "not".

# %% check 6.1
said = outputs(nn.Perceptron([w_flour, w_eggs], bar))
for case, got, wanted in zip(CASES, said, [0, 0, 1, 0]):
    assert got == wanted, f"For (flour, eggs) = {case}, your perceptron says {got}."

# %% hint 6.2 [markdown]
# There are two steps between $w$ and $a$. The sigmoid's local derivative comes from its output, and the
# product's is the other factor.

# %% solution 6.2
slope = 0.48

# %% solution 6.2 [markdown]
# The sigmoid gives $0.8 \cdot (1 - 0.8) = 0.16$, and the product gives $x = 3$. Multiply them.

# %% check 6.2
bias = np.log(0.8 / 0.2)  # with a weight of 0, this makes the output 0.8
wanted = mp.grad(lambda w: mp.sigmoid(w * 3 + bias))(0.0)
assert abs(slope - wanted / 3) > 0.005, "That is the gradient of z. There is one more step back to w."
assert abs(slope - wanted) < 0.005, "Multiply the sigmoid's slope, a(1 - a), by the weight's input."

# %% hint 6.3 [markdown]
# Double the sigmoid and take 1 away, and the range is right. What is the slope at 0 now? Multiplying $z$ by a
# number before it goes in multiplies that slope by the same number.


# %% solution 6.3
def my_tanh(z):
    return 2 * mp.sigmoid(2 * z) - 1


# %% solution 6.3 [markdown]
# The sigmoid's slope at 0 is 0.25. Doubling the output and doubling the input each double it, which makes 1.

# %% check 6.3
assert isinstance(my_tanh(Value(0)), Value), (
    "Return a Value. Taking .data cuts the result off from the graph."
)
low, high = (my_tanh(Value(far)).data for far in (-50, 50))
assert abs(low + 1) + abs(high - 1) < 1e-3, f"Yours runs from {low:.2f} to {high:.2f}."
for at in 0.0, -1.3, 0.4:
    z = Value(at)
    result = my_tanh(z)
    result.backward()
    wanted = mp.grad(mp.tanh)(at)
    assert abs(z.grad - wanted) < 1e-9, (
        f"The range is right, but the slope at {at:g} is {z.grad:g}, not {wanted:g}."
    )
    assert abs(result.data - mp.tanh(at)) < 1e-9, f"Yours differs from tanh at {at}."

# %% starter 6.4
# Part 2, from lesson 6: smooth activations.
import math


def sigmoid(z):
    a = ...  # a plain number, made from z.data with math.exp
    return Number(a, ...)


def tanh(z):
    a = ...  # math.tanh gives this one
    return Number(a, ...)


# %% hint 6.4 [markdown]
# Work out the output `a` first, because each slope is made from it. The edges are a list with one pair in it,
# `[(z, slope)]`.

# %% solution 6.4
# Part 2, from lesson 6: smooth activations.
import math


def sigmoid(z):
    a = 1 / (1 + math.exp(-z.data))
    return Number(a, [(z, a * (1 - a))])


def tanh(z):
    a = math.tanh(z.data)
    return Number(a, [(z, 1 - a**2)])


# %% solution 6.4 [markdown]
# Each is a single node, although the sigmoid's formula has four steps. An operation can be as large as you
# like, so long as you know its slope. Next, your engine will learn.

# %% check 6.4
from micrograd_plus.checking import check_engine

report = check_engine(source, name="Number")
assert report.ok, report
for name in "sigmoid", "tanh":
    assert any(name in each for each in report.operations), f"{name} must take a Number, and return one."
