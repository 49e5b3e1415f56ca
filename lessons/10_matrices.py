# %% [markdown]
# # 10. Layers are matrices
#
# *How can we work out a whole layer at once?*
#
# Open any book on neural networks, and you will find a layer written as $\sigma(Wa + b)$. It looks like one
# neuron, and stands for hundreds. There is no new idea about learning in it. It is a tidy way to arrange the
# sums that you already know, and it happens to be the way that computers do them fastest.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## A neuron is a row of numbers
#
# A cake has 3 spoons of sugar, 1 of salt and 2 of lemon. A list of numbers like this is a **vector**. A
# neuron's weights are a vector too, say 4, $-6$ and 1. Multiply two vectors place by place and add up, and
# you have their **dot product**. It is our old weighted sum.
#
# Python's library for such work is NumPy. It keeps numbers in an **array**, which is like a list, except that
# arithmetic acts on every number in it. The dot product is written `@`.

# %%
import numpy as np

cake = np.array([3, 1, 2])
taster = np.array([4, -6, 1])

print("place by place:", taster * cake)
print("dot product:   ", taster @ cake)

# %% [markdown]
# ## A layer is a table of numbers
#
# Now add a second neuron, with weights 1, 2 and $-3$. Write its weights under those of the first. A table of
# numbers is a **matrix**, and gets a capital letter:
#
# $$W = \begin{bmatrix} 4 & -6 & 1 \\ 1 & 2 & -3 \end{bmatrix}$$
#
# It has *one row for each neuron, and one column for each input*. Its **shape** is (2, 3): rows first, then
# columns.
#
# Call the cake's vector $x$, and take the dot product of each row of $W$ with it. This is the **matrix
# product**, written $Wx$, and it gives one weighted sum for each neuron. Each neuron has a bias too, and the
# biases make one more vector, $b$.

# %%
weights = np.array([[4, -6, 1], [1, 2, -3]])
biases = np.array([-1, 5])

# %% hidden
predict(
    "`weights @ cake` has two numbers, and the first is 8. The cake is (3, 1, 2). What is the second?",
    (weights @ cake)[1],
    why=r"It is the second row's dot product with the cake: $1 \cdot 3 + 2 \cdot 1 - 3 \cdot 2$.",
    mistakes={
        (weights @ cake + biases)[1]: "That adds the bias, which comes later. `@` only multiplies and adds "
        "up.",
        abs(weights[1]) @ cake: "Mind the sign of the last weight, which is $-3$.",
    },
)


def signed(number):
    return f"{number:g}".replace("-", "−")


def draw_cells(left, rows, colours, title):
    for row, (numbers, colour) in enumerate(zip(rows, colours)):
        up = (len(rows) - 1) / 2 - row
        for column, number in enumerate(np.atleast_1d(numbers)):
            cell = plt.Rectangle((left + column - 0.5, up - 0.5), 1, 1, facecolor=colour, edgecolor="0.3")
            grid.add_patch(cell)
            grid.text(left + column, up, signed(number), ha="center", va="center", size=14)
    grid.text(left + (np.size(rows[0]) - 1) / 2, 1.85, title, ha="center", size=14)


figure, (wires, grid) = plt.subplots(1, 2, figsize=(10, 3.7), width_ratios=(1, 1.5))
TINTS, sums = ["#cfe5f3", "#f6cdb0"], weights @ cake + biases
for row, up in enumerate((0.65, -0.65)):
    for column, weight in enumerate(weights[row]):
        wires.plot([0, 2], [1 - column, up], color=f"C{row}", zorder=1)
        tag = {"facecolor": TINTS[row], "edgecolor": "0.3"}
        height = 0.27 * (1 - column) + 0.73 * up
        wires.text(1.46, height, signed(weight), ha="center", va="center", bbox=tag, size=11)
    wires.plot(2, up, "o", markersize=34, color=TINTS[row], markeredgecolor="0.3")
    wires.text(2, up, signed(sums[row]), ha="center", va="center", size=14)
    wires.text(2.25, up, f"bias {signed(biases[row])}", va="center")
for column, name in enumerate(["sugar", "salt", "lemon"]):
    wires.plot(0, 1 - column, "o", markersize=34, color="0.93", markeredgecolor="0.3")
    wires.text(0, 1 - column, cake[column], ha="center", va="center", size=14)
    wires.text(-0.25, 1 - column, name, ha="right", va="center")
wires.set(xlim=(-0.7, 2.8), ylim=(-1.25, 1.25))
draw_cells(0, weights, TINTS, "W")
draw_cells(3.5, cake, ["0.93"] * 3, "x")
draw_cells(5.5, biases, TINTS, "b")
draw_cells(7.5, sums, TINTS, "z")
for across, sign in (4.5, "+"), (6.5, "="):
    grid.text(across, 0, sign, ha="center", va="center", size=16)
grid.set(xlim=(-1, 8.1), ylim=(-2, 2.4), aspect=1)
for panel in wires, grid:
    panel.axis("off")
show(
    figure,
    "One layer, drawn twice. Each line on the left is one cell of $W$. The lines *into a neuron* make a row, "
    "and the lines *out of an input* make a column.",
    main=True,
)

# %% [markdown]
# So the sums are $z = Wx + b$. Last, apply the activation to each of them. Here $\sigma$ stands for whichever
# activation the layer has. In the notation of lesson 8, where $L$ now counts layers:
#
# $$a^{(L)} = \sigma(W^{(L)} a^{(L-1)} + b^{(L)})$$
#
# ## Arrays that remember
#
# A NumPy array, like a plain number, forgets how it was made. A **tensor** is an array of any shape, and
# our `Tensor` is one that remembers, as a `Value` does. Its `.grad` has the same shape as its `.data`, with
# one gradient for each number. We give our layer ReLUs, and a target of 6 for both neurons. With several
# outputs, we add up their squared errors.

# %%
import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn

W, x, b = Tensor(weights), Tensor(cake), Tensor(biases)

z = W @ x + b
a = z.relu()
C = ((a - 6) ** 2).sum()
C.backward()

print("outputs:", a.data)
print("deltas: ", z.grad)

# %% [markdown]
# The outputs miss by 1 and by $-2$, and both ReLUs are on. So the two neurons have $\delta = 2$ and
# $\delta = -4$. That was move 1 of lesson 8, for the whole layer. Moves 2 and 3 have not changed either.

# %% hidden
predict(
    "What is the gradient of the weight in the second row and first column, which joins the 3 spoons of "
    "sugar to the second neuron?",
    W.grad[1, 0],
    why=r"As ever, it is the neuron's $\delta$ times the weight's input: $-4 \cdot 3$.",
    mistakes={
        z.grad[1]: r"That is the neuron's $\delta$. A weight's gradient is $\delta$ times its input.",
        W.grad[0, 0]: r"That uses the first neuron's $\delta$. The second row belongs to the second neuron.",
        W.grad[0, 1]: "That is the first row and second column. Rows are neurons, and columns are inputs.",
    },
)

# %% [markdown]
# So the gradient of $W$ is a multiplication table, with the deltas down the side and the inputs along the
# top. Such a table is the **outer product** of the two vectors. That is move 2.

# %%
delta = z.grad
print(np.outer(delta, cake))

# %% [markdown]
# What about move 3, the message back? The sugar feeds both neurons, so it is a fork. Each neuron sends it a
# $\delta$ times a weight, and it adds up the two: $2 \cdot 4 - 4 \cdot 1 = 4$. That is a dot product again,
# but this time with a *column* of $W$. Flip a matrix so that its columns become rows, and you have its
# **transpose**, written $W^T$, or `W.T` in code. So move 3 is
#
# $$\frac{\partial C}{\partial x} = W^T \delta$$
#
# Signals go forward through $W$, and gradients come back through $W^T$. They are the same wires, read from
# the other end.

# %%
print(weights.T @ delta)

# %% [markdown]
# The engine finds the same gradients for $W$ and $x$. In its picture each box holds a whole array, and each
# edge shows its rule, where `grad` is the upstream gradient. Look for move 2, `outer(grad, x)`, on the edge
# from $W$, and for move 3 on the edge from $x$.

# %% hidden
W.is_parameter = b.is_parameter = True
z.inputs[0].label, C.inputs[0].label, C.inputs[0].inputs[0].label = "p", "squares", "miss"
show(
    mp.draw(C),
    "One layer and its cost. A shape of (2,) is a vector of two numbers, ⊙ multiplies place by place, and "
    "`broadcast` makes a copy for each place.",
)

# %% [markdown]
# ## The same numbers, either way
#
# To be sure that nothing new has crept in, build this layer again in the old way, with a Value for each
# weight.

# %%
layer = nn.Layer(3, 2)
for neuron, row, bias in zip(layer.neurons, weights, biases):
    for parameter, number in zip(neuron.parameters(), [*row, bias]):
        parameter.data = number

sugar, salt, lemon = Value(3), Value(1), Value(2)
first, second = layer([sugar, salt, lemon])
cost = (first - 6) ** 2 + (second - 6) ** 2
cost.backward()

for neuron in layer.neurons:
    print([w.grad for w in neuron.w])

# %% hidden
show(
    mp.explain(cost),
    "The same layer, one number at a time. In the player's **Matrix** tab, point at a cell of $W$ to light "
    "up its line.",
    tab="matrix",
)

# %% [markdown]
# The gradients are the same. The difference is in who runs the loops. With Values, Python handles each weight
# in turn. With Tensors it gives one order, `@`, and NumPy carries it out in fast machine code, however large
# the layer is.
#
# ## Many examples at once
#
# We can hand over the loop through the examples too. Examples that are worked out together are a **batch**.
# By custom they are stacked into a matrix $X$, with one example in each row.
#
# The product of two matrices is a table of dot products: each row of the first with each column of the
# second. We want each example with each neuron. The neurons are the rows of $W$, so we transpose it to make
# them columns:
#
# $$Z = X W^T + b$$

# %%
X = np.array([[3, 1, 2], [1, 0, 0], [0, 1, 1], [2, 0, 1]])  # four cakes
shared = Tensor(biases)

P = X @ Tensor(weights).T
Z = P + shared
print(X.shape, "@", weights.T.shape, "gives", P.shape)
print(Z.data)

# %% [markdown]
# Each row is one cake, each column is one neuron, and the top row is the 7 and 4 from before. For `@` to
# work, the two inner sizes must match, here 3 and 3. The outer two give the shape of the result.
#
# But look at the addition. `P` has eight numbers, and there are only two biases. NumPy stretches the smaller
# array to fit, by using it again for every row. This is **broadcasting**.

# %% hidden
Z.sum().backward()
predict(
    "Add up all eight numbers of `Z`, and go backward from that total. What is the first bias's gradient?",
    shared.grad[0],
    why="Nudge that bias, and all four cakes' sums move with it. So the total moves four times as far.",
    mistakes={
        1: "That is what one cake sends back. The same bias is used for every cake.",
        Z.size: "The first bias goes only into the first column, which has one number for each cake.",
    },
)

# %% [markdown]
# A number that is broadcast is used many times, so it is a fork, and a fork adds up its contributions.
# *What is copied on the way forward is summed on the way back.* The weights serve every example too, and
# their gradient is the sum of the examples' outer products.
#
# ## Why the activation matters
#
# Matrices make one fact easy to see. Take two layers with no activation between them. Put the first one's
# output into the second, and multiply out the brackets as in school algebra:
#
# $$W_2 (W_1 x + b_1) + b_2 = (W_2 W_1) x + (W_2 b_1 + b_2)$$
#
# The right side is one matrix times $x$, plus one vector. It is a *single layer*. Try it on the XOR network
# that we built by hand in lesson 9, with its ReLUs taken out.

# %%
W1, b1 = Tensor([[1, 1], [1, 1]]), Tensor([0, -1])
W2, b2 = Tensor([[1, -2]]), Tensor([0])
cases = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])

bent = (cases @ W1.T + b1).relu() @ W2.T + b2
straight = (cases @ W1.T + b1) @ W2.T + b2
merged = cases @ (W2 @ W1).T + (W2 @ b1 + b2)

# %% hidden
table(
    ["input", "with ReLU", "without", "as one layer"],
    [
        (f"({x1}, {x2})", *row)
        for (x1, x2), *row in zip(cases, *(t.data[:, 0] for t in (bent, straight, merged)))
    ],
)
figure, axes = plt.subplots(figsize=(7, 3.5))
along = np.linspace(0, 2, 41)
inner = np.outer(along, [0.5, 0.5]) @ W1.T + b1
axes.plot(along, (inner.relu() @ W2.T + b2).data, label="with ReLU")
axes.plot(along, (inner @ W2.T + b2).data, "--", label="without")
axes.plot(cases.sum(axis=1), [0, 1, 1, 0], "ko", markersize=8, label="XOR's targets")
axes.set(xlabel="x₁ + x₂", ylabel="output", xticks=(0, 1, 2), yticks=(0, 1, 2))
axes.legend()
show(figure, "Without the ReLU the output is a straight line, and no straight line meets all three dots.")

# %% [markdown]
# A hundred linear layers would collapse in the same way, and could do no more than one. The activations are
# what make depth worth having.
#
# ## Counting parameters
#
# The library's layer of Tensors is `nn.Dense`, and `nn.Sequential` puts layers in a row. Those two names come
# from Keras, a widely used library, so you will recognise them when you read other people's code.
#
# Here is the network that will read handwriting in lesson 15. Its inputs are the 784 dots of a picture that
# is 28 by 28. It has two hidden layers of 16 units, and one output for each of the ten digits.


# %%
def network(inputs, *widths):
    layers = [nn.Dense(widths[0], "sigmoid", input_dim=inputs)]
    layers += [nn.Dense(width, "sigmoid") for width in widths[1:]]
    return nn.Sequential(layers, seed=0)


reader = network(784, 16, 16, 10)
print([p.shape for p in reader.parameters()])
print(reader.summary())

# %% hidden
large = network(40_000, 25, 25, 62).summary()
say(
    "Each layer has a weight for each cell of its matrix, and a bias for each row. "
    f"So {len(reader.parameters())} Tensors hold all {reader.summary().parameters:,} parameters.\n\n"
    "Now take pictures of 200 by 200, and 62 classes for the digits and the small and capital letters. A "
    f"40000-25-25-62 network has {large.neurons:,} neurons, if we count the inputs. It has only "
    f"{large.biases} biases, since inputs have none, but it has {large.weights:,} weights. Nearly all are in "
    "the first matrix."
)

# %% [markdown]
# One backward pass finds the gradient of every one of them. But what do so many gradients *mean*? In the next
# lesson we look at what they are asking for.
#
# > **The idea.** A layer is a matrix with one row for each neuron: signals go forward through it, and
# > gradients come back through its transpose.

# %% [markdown]
# ## Exercises
#
# ### 10.1 Back through a matrix
#
# Take the $W$ of this lesson, whose rows are $(4, -6, 1)$ and $(1, 2, -3)$. For some other cake, the two
# neurons have deltas of 1 and 2. What are the gradients of the three inputs? Give a list.

# %% exercise 10.1
message = ...

check("10.1", message=message)

# %% [markdown]
# ### 10.2 Count them
#
# Given a list of widths, such as `[784, 16, 16, 10]`, return the number of parameters, without building
# anything.


# %% exercise 10.2
def count_parameters(widths):
    return ...


check("10.2", count_parameters=count_parameters)

# %% [markdown]
# ### 10.3 A whole batch, backward
#
# A layer computed `Z = X @ W.T + b`. You are given `D`, the gradient of `Z`, with a row of deltas for each
# example. Return the other three gradients, using only NumPy. Each must have the shape of the thing that it
# is the gradient of. `D.sum(axis=0)` gives the total of each column of `D`, and `D.sum(axis=1)` the total
# of each row. If an answer has the right shape and the wrong numbers, the check will try to name your slip.


# %% exercise 10.3
def layer_backward(X, W, D):
    grad_X = ...
    grad_W = ...
    grad_b = ...
    return grad_X, grad_W, grad_b


check("10.3", layer_backward=layer_backward)

# %% glossary [markdown]
# ## New words
#
# - **vector**: A list of numbers.
# - **dot product**: Two vectors multiplied place by place, and added up.
# - **array**: NumPy's container for a vector, a matrix, or a block of numbers with more directions still.
# - **matrix**: A table of numbers. A layer's has one row for each neuron and one column for each input.
# - **shape**: The size of an array in each direction. For a matrix, it is (rows, columns).
# - **matrix product**: The dot product of each row of one matrix with each column of another, or with a
#   vector.
# - **tensor**: An array of any shape. A `Tensor` also remembers how it was made.
# - **outer product**: The table of each number in one vector times each number in another.
# - **transpose**: A matrix flipped so that its rows become columns.
# - **batch**: Several examples that are worked out together, one in each row.
# - **broadcasting**: Using a smaller array again and again, to match the shape of a larger one.
