# %% [markdown]
# # 24. Backward by hand
#
# *Could you do the backward pass of a real network without the engine?*
#
# For many lessons now, you have written the forward pass and the engine has done the rest. In this last
# lesson you take the work back. A GPT is mostly made of four things: matrix products, broadcasting, a softmax
# with its cross-entropy, and normalisation. We will think each one through on a few small numbers. Then you
# will write its backward pass for whole arrays, and the engine will only mark your work.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## A method, and a marker
#
# A formula for a whole array is hard to guess, and there is no need to. The same three steps always find it.
#
# 1. Pick *one* number in the input, and find every place where it was used.
# 2. For each use, multiply the local derivative by the upstream gradient. Add up the results.
# 3. Look for the array operation that does this for all the numbers at once. The gradient must have the same
#    shape as the input, and that is a strong clue.
#
# We will follow a common habit, and write `d_z` for the gradient of the loss with respect to `z`. Here is a
# forward pass of three lines, and a first try at going back through it.

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, nn

z = Tensor([0.5, -1.0, 2.0])
h = z.tanh()
loss = (h**2).sum()

d_h = 2 * h.data
d_z = d_h  # there is a slip in this line
first_try = mp.check_gradients(loss, {h: d_h, z: d_z})
print(first_try)

# %% [markdown]
# `mp.check_gradients` takes the loss, and your gradient for any of its nodes. It goes back from the loss, and
# stops at the first one that is wrong, since all that follow from it would be wrong too. If the slip is a
# usual one, it tells you which. We forgot the tanh, whose local derivative is 1 minus the square of its
# output. Let us mend that.

# %%
d_z = d_h * (1 - h.data**2)
print(mp.check_gradients(loss, {h: d_h, z: d_z}))

# %% [markdown]
# That step was easy, because a tanh acts place by place: each number is used once. In all four of our
# operations a number is used *several* times, so each is a fork.
#
# ## A matrix product
#
# In $C = AB$, each number of $C$ is the dot product of a row of $A$ with a column of $B$. Let us suppose that
# the rest of some network has sent back the gradient `d_C`. To play that part, we make a loss that multiplies
# each number of $C$ by the matching number of `d_C`, and adds up. Its gradient with respect to $C$ is then
# exactly `d_C`.

# %%
A = Tensor([[1, 2], [3, 4]])
B = Tensor([[5, 6, 7], [8, 9, 10]])
d_C = np.array([[1, 0, 2], [0, 3, 0]])

C = A @ B
(C * d_C).sum().backward()
print(C.data)


# %% hidden
def draw_product():
    figure, panels = plt.subplots(2, 1, figsize=(8.5, 4.9))
    lines = [
        ("Forward: one number of A is used in a whole row of C", ["A", "B", "C"], [A.data, B.data, C.data]),
        ("Backward: it gets a contribution from each use", ["d_A", "B", "d_C"], [A.grad, B.data, d_C]),
    ]
    for panel, (title, names, matrices), signs in zip(panels, lines, ["@=", "←·"]):
        for left, name, matrix, tint in zip((0, 3, 7), names, matrices, ("#cfe5f3", "#f6cdb0", "#cfe5f3")):
            for (row, column), number in np.ndenumerate(matrix):
                is_lit = row == 0 and (left > 0 or column == 0)
                colours = {"facecolor": tint if is_lit else "white", "edgecolor": "0.3"}
                panel.add_patch(plt.Rectangle((left + column, -row - 1), 1, 1, **colours))
                text = f"{number:g}" if is_lit or name != "d_A" else ""
                panel.text(left + column + 0.5, -row - 0.5, text, ha="center", va="center", size=14)
            panel.text(left + matrix.shape[1] / 2, 0.15, name, ha="center", size=13)
        for across, sign in zip((2.5, 6.5), signs):
            panel.text(across, -0.5 if "d_A" in names else -1, sign, ha="center", va="center", size=16)
        panel.set(title=title, xlim=(-0.1, 10.1), ylim=(-2.2, 0.7), aspect=1)
        panel.set_axis_off()
    return figure


predict(
    "Take the 1 at the top left of $A$. It was multiplied by 5, 6 and 7, and went into the top row of $C$. "
    "That row's gradients are 1, 0 and 2. What is the gradient of our 1?",
    A.grad[0, 0],
    why=r"Each use contributes a local derivative times an upstream gradient: $5 \cdot 1 + 6 \cdot 0 + "
    r"7 \cdot 2$.",
    mistakes={
        5: "That is its first use. It was used once for each column of $B$.",
        B.data[0].sum(): "Those are the local derivatives. Multiply each by its upstream gradient first.",
        d_C[0].sum(): "Those are the upstream gradients. Multiply each by its local derivative first.",
    },
)
show(
    draw_product(),
    "The gradient of one number of $A$ is a dot product: a row of $B$ with a row of `d_C`.",
    main=True,
)

# %% [markdown]
# So each number of `d_A` is a dot product, and a table of dot products is a matrix product. But `@` pairs
# rows with *columns*, and we need rows with rows. One of the two matrices will have to be transposed. The
# shapes can tell you which: `d_C` is (2, 3), $B$ is (2, 3), and `d_A` must be (2, 2) with a row for each row
# of `d_C`. In exercise 24.1 you will finish this, and do the same for $B$.
#
# ## Broadcasting
#
# Broadcasting is a fork that is easy to miss, because the code shows no copying. Here a row of three *gains*
# multiplies both rows of a matrix.

# %%
X = Tensor([[1, 2, 3], [4, 5, 6]])
gain = Tensor([10, 20, 30])
d_Y = np.array([[1, 1, 1], [2, 0, -1]])

Y = X * gain
(Y * d_Y).sum().backward()

# %% hidden
predict(
    "The first gain was multiplied by the 1 and by the 4. The gradients that come back to those two places "
    "are 1 and 2. What is the gradient of that gain?",
    gain.grad[0],
    why=r"It was used in both rows, so it gets two contributions: $1 \cdot 1 + 4 \cdot 2$.",
    mistakes={
        3: "That would be right for a bias, which is added. A gain multiplies, so its local derivative is "
        "the number that it met.",
        4.5: "Contributions are added up, and not averaged.",
    },
)

# %% [markdown]
# This suggests a way to handle any broadcast. First pretend that the small array really was copied out to the
# full shape, and find the gradient of every copy. Then add up along the axis in which it was copied. Our
# gains were copied down the rows, which is axis 0.

# %%
d_copies = d_Y * X.data
print(d_copies)
print("summed:", d_copies.sum(axis=0), " the engine:", gain.grad)

# %% [markdown]
# A column, of shape (2, 1), would be copied across, so we would add up along axis 1. We would also say
# `keepdims=True`, which leaves that axis in place with a length of 1, so that the result is a column again.
#
# The rule works the other way round too. *A copy going forward is a sum going back, and a sum going forward
# is a copy going back.* Every number in a sum has a local derivative of 1, so each gets the whole upstream
# gradient. A mean of $n$ numbers is their sum divided by $n$, so each gets the upstream gradient divided by
# $n$.
#
# ## Softmax and cross-entropy
#
# In lesson 11 we saw that the gradient of the logits is $p - y$, the probabilities minus the one-hot target.
# Now we can see why. Take three logits, $z_0$, $z_1$ and $z_2$, and let the right class be 2. Call the total
# of their exponentials $t$:
#
# $$t = e^{z_0} + e^{z_1} + e^{z_2}$$
#
# The right class gets the probability $e^{z_2} / t$, and the loss is minus the logarithm of that. Here we
# need one more fact about logarithms. They turn dividing into subtracting: $\log(a / b) = \log(a) - \log(b)$.
# And the logarithm of $e^{z_2}$ is just $z_2$, since the one undoes the other. So the loss is much simpler
# than it looked:
#
# $$\text{loss} = \log(t) - z_2$$
#
# To keep the numbers easy, we choose logits whose exponentials are 1, 3 and 4.

# %%
z0, z1, z2 = (mp.Value(np.log(number)) for number in (1, 3, 4))
t = z0.exp() + z1.exp() + z2.exp()
surprise = t.log() - z2
surprise.backward()

# %% hidden
z0.label, z1.label, z2.label = "z0", "z1", "z2"
predict(
    "Start with a wrong class. The only path from $z_1$ goes through its exponential, which is 3, and then "
    "through the logarithm of the total, which is 8. What is the gradient of $z_1$?",
    z1.grad,
    why="The logarithm's local derivative is $1/t = 1/8$, and the exponential's is its own result, 3. Their "
    "product is $3/8$, which is exactly the probability that the softmax gives to class 1.",
    mistakes={
        0: "The loss names only $z_2$, but $z_1$ is inside the total.",
        1 / 8: "That is the gradient of the total. There is still the exponential to go through.",
    },
)
predict(
    "Now the right class. Its exponential is 4, and it has a second path, straight to the subtraction. What "
    "is the gradient of $z_2$?",
    z2.grad,
    why="The path through the total contributes its probability, $4/8$. The direct path contributes $-1$.",
    mistakes={
        0.5: "That is the path through the total. The direct path adds to it.",
        -1: "That is the direct path. This logit is in the total too.",
    },
)
show(
    mp.explain(surprise),
    "Step back through it, and watch the gradient of `z2` arrive in two parts. Then open the **Sliders** "
    "tab, and drag any logit. The three gradients change, but what do they always add up to?",
)

# %% [markdown]
# Every logit gets its own probability, and the right one gets $-1$ as well. That is $p - y$.
#
# Libraries do not go back through the exponentials, the total and the logarithm one by one. They treat the
# whole thing as a single operation, with $p - y$ as its rule. This is a **fused operation**. It is quicker,
# and it is safer too. It never takes the logarithm of a probability, so it does not matter if one rounds to
# 0.
#
# ## Normalisation
#
# The last of the four is the normalisation of lesson 20. It shifts and scales each row, so that its mean is 0
# and the mean of its squares is 1. It looks the hardest, so we write it in small steps, each of which you
# already know how to go back through. (The tiny number saves us from dividing by 0 if a row's numbers are all
# equal.)


# %%
def normalise(x):
    mean = x.mean(axis=1, keepdims=True)
    centred = x - mean
    variance = (centred**2).mean(axis=1, keepdims=True)
    std = np.sqrt(variance + 1e-5)  # the standard deviation
    out = centred / std
    return mean, centred, variance, std, out


x = Tensor([[1, 2, 6]])
d_out = np.array([[3, -1, -1]])
with mp.watch():
    mean, centred, variance, std, out = normalise(x)
    score = (out * d_out).sum()
score.backward()

# %% hidden
show(
    mp.draw(score, inside="normalise"),
    "One box for each line of `normalise`. Find the two forks: `x` is used twice, and so is `centred`.",
)

# %% [markdown]
# Go back through the boxes from the last to the first, and do not leave a box until every edge that comes out
# of it has been counted. Two of the local derivatives may be new to you.
#
# - A quotient $c / s$ has the derivative $1 / s$ with respect to $c$. With respect to $s$, it has $-c / s^2$:
#   a larger divisor makes a smaller result.
# - A square root $s = \sqrt{v}$ has the derivative $1 / (2s)$.
#
# Before you start, it helps to know something that the answer must satisfy.

# %% hidden
predict(
    "Suppose that we add the same small amount to all three numbers of `x`. Think about what `centred` does "
    "then. What must the three gradients of `x` add up to?",
    round(x.grad.sum(), 9) + 0,
    tolerance=0.001,
    why="The mean rises by the same amount, so `centred` does not change, and nor does anything after it. "
    "The three nudges together have no effect, so their three gradients must cancel.",
    mistakes={1: "That is the total of `d_out`. The path through the mean takes all of it away again."},
)

# %% [markdown]
# Let us see what happens if we overlook the forks, and treat the mean and the standard deviation as if they
# were constants. It is the commonest slip of all.

# %%
hasty = d_out / std.data
print("hasty:", hasty.round(3), " true:", x.grad.round(3))
verdict = mp.check_gradients(score, {centred: hasty, x: hasty})
print(verdict)

# %% hidden
table(
    ["going forward", "going back"],
    [
        ("a function, place by place", "multiply by its local derivative, place by place"),
        ("a matrix product", "a matrix product with the other matrix, transposed"),
        ("a broadcast", "a sum along the same axis"),
        ("a sum", "a broadcast along the same axis"),
        ("an array that is used twice", "add the two contributions"),
    ],
)
say(
    "That table is all that you need. Notice that none of its rules ever lists the derivative of every "
    "output with respect to every input. Such a list is called the **Jacobian**, and for a layer that turns "
    f"a batch of 100 images into 100 rows of 256, it would have {100 * 784 * 100 * 256:,} entries. A "
    "backward rule goes straight from the gradient of the output to that of the input."
)

# %% [markdown]
# > **The idea.** To go back through an operation on arrays, follow one number to every place where it was
# > used, and add up its contributions. The shapes then tell you how to do that for all the numbers at once.
#
# The course ends with these four exercises. When you have done them, nothing that the engine does for a
# network is beyond you. A good next step is to train a network on data that you care about. And when a
# gradient surprises you, shrink the case until it fits on a page, and draw it.

# %% [markdown]
# ## Exercises
#
# In all four, you are given NumPy arrays, and you return NumPy arrays. `mp.check_gradients` marks your
# answer, and names the first gradient that is wrong.
#
# ### 24.1 A matrix product
#
# The forward pass was `C = A @ B`. Return the gradients of `A` and `B`. The matrices need not be square.


# %% exercise 24.1
def product_backward(A, B, d_C):
    d_A = ...
    d_B = ...
    return d_A, d_B


check("24.1", product_backward=product_backward)

# %% [markdown]
# ### 24.2 Broadcasting, both ways
#
# The forward pass was `Y = X * gain + shift`. `X` has the shape (rows, columns). `gain` has one number for
# each column, and the shape (columns,). `shift` has one number for each row, and the shape (rows, 1). Return
# all three gradients, each in the shape of its own array.


# %% exercise 24.2
def broadcast_backward(X, gain, shift, d_Y):
    d_X = ...
    d_gain = ...
    d_shift = ...
    return d_X, d_gain, d_shift


check("24.2", broadcast_backward=broadcast_backward)

# %% [markdown]
# ### 24.3 Softmax and cross-entropy, for a batch
#
# The forward pass was `loss = nn.cross_entropy(logits, labels)`. `logits` has a row for each example,
# `labels` holds the number of each one's right class, and the loss is the *mean* over the examples. Return
# the gradient of the logits.


# %% exercise 24.3
def cross_entropy_backward(logits, labels):
    p = mp.softmax(logits)  # noqa: F841
    y = nn.one_hot(labels, classes=logits.shape[1])  # noqa: F841
    return ...


check("24.3", cross_entropy_backward=cross_entropy_backward)

# %% [markdown]
# ### 24.4 Normalisation
#
# Go back through `normalise`, one line at a time. `x` may have several rows, each of `n` numbers. Remember
# that `centred` and `x` each get two contributions. You can check your work after each line.


# %% exercise 24.4
def normalise_backward(x, d_out):
    _, centred, _, std, _ = normalise(x)  # noqa: RUF059
    n = x.shape[1]  # noqa: F841
    d_std = ...
    d_variance = ...
    d_centred = ...
    d_mean = ...
    d_x = ...
    return d_std, d_variance, d_centred, d_mean, d_x


check("24.4", normalise_backward=normalise_backward)

# %% glossary [markdown]
# ## New words
#
# - **fused operation**: Several operations that are treated as one, with a single backward rule.
# - **Jacobian**: The table of the derivative of every output of an operation with respect to every input.
