# %% [markdown]
# # 11. What backpropagation wants
#
# *What is the gradient asking a network to do?*
#
# A gradient of 13,002 numbers sounds like something that nobody could read. But each of those numbers is a
# plain request: raise this a lot, lower that a little. In this lesson we take one wrong answer and listen to
# the requests, one by one. Then we find a case where they are far too quiet, and mend it with a better loss.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()


def signed(number, form="+.3f"):
    return f"{number:{form}}".replace("-", "−")


# %% [markdown]
# ## One output for each class
#
# Reading a digit is a classification with ten classes to choose from. So the network gets ten outputs, and
# its answer is the class with the largest. The number of the right class is the example's **label**. For an
# image with the label 2, we would like output 2 to be 1, and the other nine to be 0. A target like that, with
# a single 1 among zeros, is called **one-hot**.
#
# Here is what one network said about a 2. Its loss is the squared error, added up over the ten outputs.
# (`.item()` turns a Tensor that holds one number into a plain number.)

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn

said = Tensor([0.1, 0.05, 0.86, 0.02, 0.15, 0.06, 0.1, 0.52, 0.08, 0.2])
wanted = nn.one_hot(2, classes=10)
squares = (said - wanted) ** 2
print(wanted)
print(f"loss {squares.sum().item():.4f}")

# %% hidden
predict(
    "The outputs are numbered from 0 to 9. Which one adds the most to that loss?",
    int(squares.argmax()),
    why=f"Output 7 should be 0 and is 0.52, which costs {squares.data[7]:.4f}. Output 2 is only 0.14 short, "
    f"which costs {squares.data[2]:.4f}. A loss cares about the wrong classes as well as the right one.",
    mistakes={2: "That is the right class, and it is close to its target. Each of the others should be 0."},
)

# %% [markdown]
# ## A 2 that loses to a 3
#
# Now shrink the problem until every number fits on the page. There are four classes, 0 to 3, and we look only
# at the last layer. It has four sigmoid neurons, and they read three hidden neurons. The number that a neuron
# puts out is often called its *activation*, after the function that made it. We have one example of each
# class, and each row of `hidden` holds the three hidden activations for one of them.

# %%
zero, one = [0.1, 0.9, 0.2], [0.2, 0.3, 0.9]
two, three = [0.9, 0.1, 0.5], [0.8, 0.8, 0.1]
hidden = np.array([zero, one, two, three])
W = Tensor([[-1, 1, -1], [-2, 0, 0.5], [-1, 0.5, 1], [1, -0.5, 0.5]])
b = Tensor(np.zeros(4))

a = Tensor(two)  # show it the 2
z = W @ a + b
outputs = z.sigmoid()
nn.squared_error(outputs, nn.one_hot(2, classes=4)).backward()
print(outputs.data.round(2))

# %% [markdown]
# The last output is the largest, so it calls the 2 a 3. What should change? A gradient says which way the
# loss *rises*, and we want the loss to fall. So in this lesson we flip the sign of every gradient, and think
# of the result as a *wish*. A positive wish says "raise this number", and a negative one says "lower it". The
# larger the wish, the more a small change would help.
#
# Start with the outputs. An output's squared error is $(\text{output} - y)^2$, where $y$ is its target. The
# derivative of that, with its sign flipped, is $2(y - \text{output})$. So each output is asked to move
# towards its target, and the farther away it is, the more strongly it is asked.

# %% hidden
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), width_ratios=[4, 3], sharey=True)
for panel, layer, colour in (left, outputs, "C5"), (right, a, "0.8"):
    places = np.arange(layer.size)
    panel.bar(places, layer.data, color=colour, alpha=0.6, width=0.6)
    for place, height, wish in zip(places, layer.data, -layer.grad):
        arrow = {"arrowstyle": "-|>", "color": "C0" if wish > 0 else "C1", "lw": 2.5, "shrinkA": 0}
        panel.annotate("", (place, height + 0.4 * wish), (place, height), arrowprops=arrow | {"shrinkB": 0})
        panel.text(place, max(height, height + 0.4 * wish) + 0.03, signed(wish, "+.2f"), ha="center")
    panel.set_xticks(places)
left.set(title="wishes for the four outputs", xlabel="class", ylabel="activation", ylim=(0, 1.05))
right.set(title="wishes for the hidden neurons", xlabel="hidden neuron")
show(
    figure,
    "The bars are activations, and the arrows are wishes. Output 2 should rise and output 3 should fall. "
    "Outputs 0 and 1 should fall too, but they are nearer their targets, so their arrows are shorter. We "
    "come to the right-hand panel next.",
    main=True,
)

# %% [markdown]
# ## Three ways to grant a wish
#
# We cannot set an output directly. Output 2 is the sigmoid of its weighted sum,
#
# $$z = w_0 a_0 + w_1 a_1 + w_2 a_2 + b$$
#
# so there are three ways to raise it: through the bias, through the weights, or through the hidden
# activations. All three work by changing the sum $z$, so we first need the wish for that sum. By the chain
# rule, it is the wish for the output times the slope of the sigmoid. That is the $\delta$ of lesson 8, with
# its sign flipped.
#
# The first way is the simplest. The bias adds straight into the sum, so it inherits the sum's wish. The
# second way is through the weights.

# %% hidden
weight_wishes, bias_wishes = -W.grad, -b.grad
predict(
    "The hidden activations are 0.9, 0.1 and 0.5. Which of output 2's weights gets the biggest wish?",
    f"the weight on {a.data[weight_wishes[2].argmax()]}",
    choices=[f"the weight on {activation}" for activation in a.data],
    why="A weight is multiplied by its input. The same change does nine times as much on an input of 0.9 as "
    "on an input of 0.1, so the wish is nine times as strong.",
    mistakes={"the weight on 0.1": "That input is the quietest, so changing its weight does the least."},
)
table(
    ["wish for the", "bias", *(f"weight on {activation}" for activation in a.data)],
    [(f"output {k}", signed(bias_wishes[k]), *map(signed, weight_wishes[k])) for k in range(4)],
)

# %% [markdown]
# In each row, a weight's wish is the bias's wish times that weight's input. So the weight that grows most
# joins the most active hidden neuron to the output that *ought* to be active.
#
# The third way is to change the hidden activations. An activation is multiplied by a weight, so this time it
# is the *weight* that decides how strong the wish is. A negative weight turns the wish round: to raise the
# sum, lower that activation. Each hidden neuron feeds all four outputs, so it is a fork, and the four wishes
# add up. Take hidden neuron 0. Its four weights are column 0 of $W$, which NumPy writes as `[:, 0]`: every
# row, and place 0 in each.

# %%
pulls = -z.grad * W.data[:, 0]  # each sum's wish, times a weight
print("four pulls:", pulls.round(2))
print(f"their sum: {pulls.sum():.2f}   the engine: {-a.grad[0]:.2f}")

# %% [markdown]
# Hidden neuron 0 holds output 2 down and props output 3 up, so both want it quieter. The total is the arrow
# on neuron 0, the longest of the three in the right-hand panel above. And now we are back where we began, one
# layer earlier: a list of activations, each with a wish. The layer before can grant those in the same three
# ways. That is backpropagation.
#
# Try granting some wishes yourself. Here is the same layer with a `Value` for each number, cut down to the
# two outputs that matter most. Open the **Sliders** tab, press **Show all**, and try these three things.
#
# - Drag `a0` down from 0.9. Output 2 rises and output 3 falls, both at once.
# - Press **Reset**. Raise `w20` by 1, and note the loss. Reset again, and raise `w21` by 1. Which helped
#   more?
# - Reset, set the rate to 1, and press **Descent step** until output 2 is the larger. Each press grants a
#   little of the wish for every weight.

# %% hidden
activations = [Value(number, label=f"a{place}") for place, number in enumerate(two)]
rows = {k: [Value(number, label=f"w{k}{place}") for place, number in enumerate(W.data[k])] for k in (2, 3)}
for weight in *rows[2], *rows[3]:
    weight.is_parameter = True
out2, out3 = (mp.dot(row, activations).sigmoid() for row in rows.values())
pair_loss = (out2 - 1) ** 2 + out3**2
out2.label, out3.label, pair_loss.label = "output2", "output3", "loss"
show(mp.explain(pair_loss), "Outputs 2 and 3. The weight `w20` joins `a0` to output 2.", tab="sliders")

# %% [markdown]
# ## Every example gets a vote
#
# So far we have heard from only one example, the 2. Suppose that we listen to it alone, for 200 steps. (A
# *step* of descent is one adjustment of all the parameters.) Then we ask the network about all four examples.
# `argmax` gives the place of the largest number, and `axis=1` asks for that in each row.


# %%
def train_on(classes):  # a list of the examples to listen to
    weights, biases = Tensor(W.data), Tensor(b.data)
    targets = nn.one_hot(classes, classes=4)
    for _ in range(200):
        guesses = (hidden[classes] @ weights.T + biases).sigmoid()
        nn.squared_error(guesses, targets).backward()
        for parameter in weights, biases:
            parameter.data -= 2 * parameter.grad  # a learning rate of 2
            parameter.grad = 0
    sums = hidden @ weights.T + biases
    return sums.sigmoid().argmax(axis=1)


# %% hidden
predict(
    "After training on the 2 alone, how many of the four examples does it call a 2?",
    int((train_on([2]) == 2).sum()),
    why="Nobody spoke for the other classes. To call everything a 2 grants every wish that was made.",
    mistakes={1: "That would take some reason to say no to the other three, and it was never given one."},
)

# %%
print("trained on the 2:   ", train_on([2]))
print("trained on all four:", train_on([0, 1, 2, 3]))

# %% [markdown]
# With all four heard, it gets all four right. The cost is the average of the losses, so its gradient is the
# average of their gradients. A step of descent is a vote. Here is the first vote on the four biases, with a
# column for what each example wishes.


# %% hidden
def wishes_for_biases(classes):
    def cost(biases):
        guesses = (hidden[classes] @ W.data.T + biases).sigmoid()
        return nn.squared_error(guesses, nn.one_hot(classes, classes=4))

    return -mp.grad(cost)(b.data)


votes = np.transpose([wishes_for_biases(voters) for voters in ([0], [1], [2], [3], [0, 1, 2, 3])])
table(
    ["bias of", "the 0", "the 1", "the 2", "the 3", "average"],
    [(f"output {k}", *map(signed, row)) for k, row in enumerate(votes)],
)

# %% [markdown]
# In each row, one example pulls up and three pull down. Wishes that conflict cancel, and only the balance is
# acted on. So even the bias of output 2 goes down at first, against the wish of the 2.
#
# ## Too wrong to learn
#
# A wish reaches the parameters only through the slope of the sigmoid, and far from zero a sigmoid is flat.
# Take an output whose target is 1. If its sum is $-6$, it says 0.002, which could hardly be more wrong. Yet
# it is saturated, so almost no gradient gets through. With squared error, the worst mistakes are the slowest
# to be put right.

# %% [markdown]
# We need a loss that grows steeper as the sigmoid grows flatter. The tool for that is the **logarithm**,
# written $\log$, which undoes the exponential: $\log(e^x) = x$. Three facts about it will do for now.
#
# - $\log(1) = 0$, because $e^0 = 1$.
# - As $p$ shrinks towards 0, $\log(p)$ falls without limit. The logarithm of 0.1 is about $-2.3$, and that of
#   0.01 is about $-4.6$.
# - Its derivative is $1/p$, which is huge when $p$ is tiny.
#
# Let $p$ be the probability that the network gave to the right class. The **cross-entropy** loss is
# $-\log(p)$. Think of it as surprise: none if the network was sure of the truth, and a great deal if it had
# ruled it out.
#
# Our output has a target of 1, so $p$ is the output itself. Let us start it from three different sums, each
# more wrong than the last, and print the wish for the sum under each loss.

# %%
print("sum   squared error   cross-entropy")
for start in 0, -2, -6:
    first, second = Value(start), Value(start)
    ((first.sigmoid() - 1) ** 2).backward()
    (-second.sigmoid().log()).backward()
    print(f"{start:3} {-first.grad:15.3f} {-second.grad:15.3f}")

# %% [markdown]
# At $-6$ the cross-entropy's wish is 200 times as strong. Follow its backward pass to see why. Then, in the
# **Sliders** tab, drag `z` slowly from $-6$ up to 4. Watch the gradient of `p` and the gradient of `z`: one
# of them changes enormously, and the other stays between $-1$ and 0.

# %% hidden
wrong_sum = Value(-6, label="z")
chance = wrong_sum.sigmoid()
log_chance = chance.log()
wrong_loss = -log_chance
chance.label, log_chance.label, wrong_loss.label = "p", "u", "loss"
show(
    mp.explain(wrong_loss),
    "Read from right to left. The logarithm multiplies the gradient by about 400, and the flat sigmoid "
    "divides it by about 400. It arrives whole.",
    tab="sliders",
)
figure, panels = plt.subplots(1, 2, figsize=(9, 3.4))
sums, loudness = np.linspace(-7, 5, 200), {}
for name, style, loss_of in (
    ("cross-entropy", "-", lambda p: -p.log()),
    ("squared error", "--", lambda p: (p - 1) ** 2),
):
    along = Tensor(sums)
    losses = loss_of(along.sigmoid())
    losses.sum().backward()
    loudness[name] = -along.grad
    panels[0].plot(sums, losses.data, style, label=name)
    panels[1].plot(sums, loudness[name], style)
for panel, title in zip(panels, ("the loss", "the wish: minus its slope")):
    panel.set(title=title, xlabel="← wrong        sum z        right →")
panels[0].legend()
show(
    figure,
    "One sigmoid output with a target of 1. On the far left it is confidently wrong. There the squared error "
    "gives up, and the cross-entropy pushes hardest.",
)

# %% [markdown]
# ## Softmax and cross-entropy
#
# When exactly one class is right, the outputs should be probabilities that add up to 1. That is the job of
# lesson 6's softmax: take the exponential of each sum, and divide by the total. The sums that go into a
# softmax or a final sigmoid have a name of their own, **logits**.
#
# Here is the 2 again, with the same four sums as its logits. The softmax turns them into four probabilities.
# We pick out the probability of the right class, and the loss is minus its logarithm.

# %%
logits = Tensor(z.data)
p = logits.exp() / logits.exp().sum()
surprise = -p[2].log()
surprise.backward()

# %% hidden
predict(
    "The softmax gives the right class a probability of only "
    f"{p.data[2]:.2f}. Will descent raise that class's logit, lower the other three, or do both?",
    "both" if logits.grad[2] < 0 < np.delete(logits.grad, 2).min() else "only raise that one",
    choices=["only raise that one", "only lower the others", "both"],
    why="The probabilities share a total of 1. So the right class gains when its own logit rises, and it "
    "also gains when a rival's logit falls.",
    mistakes={"only raise that one": "The loss reads only `p[2]`, but every logit is in the total below it."},
)
table(
    ["class", "logit $z$", "probability $p$", "target $y$", "gradient of the logit"],
    [
        (k, signed(logits.data[k], ".2f"), f"{p.data[k]:.3f}", int(k == 2), signed(logits.grad[k]))
        for k in range(4)
    ],
)
say(f"The loss is {surprise.item():.3f}. Can you see how to get the last column from the two before it?")

# %% [markdown]
# For every class, the gradient is what the network said, minus what it should have said:
#
# $$\frac{\partial \, \text{loss}}{\partial z} = p - y$$
#
# The exponentials and the logarithm have cancelled, and nothing flat is left to muffle the wish. A rival that
# took a lot of the probability is pushed down hard, and one that took little is left nearly alone. For now,
# the table is our evidence. In lesson 24 you will derive this formula yourself.
#
# You need not write out those steps each time. `nn.cross_entropy(logits, 2)` does the softmax and the
# logarithm in one go. If you hand it the output of `mp.softmax`, it goes back to the logits by itself.

# %% [markdown]
# ## Which output for which task
#
# To choose a last layer, ask what form the answer takes. The last layer then settles the loss.
#
# One case needs a word first. With only two classes, a single sigmoid is enough. Its output is the
# probability of yes, and what is left over is the probability of no. The loss is still minus the logarithm of
# the probability of the right answer, and it goes by the name of *binary* cross-entropy.
#
# | task | the answer is | last layer | loss |
# |---|---|---|---|
# | regression | any number, such as a price | 1 linear | squared error |
# | classification | yes or no | 1 sigmoid | binary cross-entropy |
# | classification | one of $n$ classes | $n$ with softmax | cross-entropy |
# | classification | any of $n$ tags, even several | $n$ sigmoids | binary cross-entropy |

# %% hidden
linear, sigmoid, softmax = "linear", "sigmoid", "softmax"  # so that exercise 11.2 needs no quotes

# %% [markdown]
# These pairs belong together. In every row, the gradient of the last layer's $z$ is in proportion to the
# output minus the target, so a bigger mistake always makes a stronger wish.
#
# > **The idea.** Each example has a wish for every parameter, in proportion to how much a nudge there would
# > help it. A step of descent grants the average of those wishes.
#
# But must we hear from every example before each step? And is straight downhill the best way to go?

# %% [markdown]
# ## Exercises
#
# ### 11.1 The gradient by hand
#
# A softmax over three classes gives the probabilities 0.2, 0.7 and 0.1. The right class is 0, the first. The
# loss is the cross-entropy. What are the gradients of the three logits? Give a list.

# %% exercise 11.1
gradient = ...

check("11.1", gradient=gradient)

# %% [markdown]
# ### 11.2 Choose the last layer
#
# A network is to say which of five instruments can be heard in a recording. Several may play at once, or
# none. Which activation should its five outputs have: `"linear"`, `"sigmoid"` or `"softmax"`?

# %% exercise 11.2
activation = ...

check("11.2", activation=activation)

# %% [markdown]
# ### 11.3 A cross-entropy that cannot overflow
#
# Our softmax fails on a logit of 1,000, because $e^{1000}$ is too big for the computer. But a softmax does
# not change if you subtract the same number from every logit. So first subtract the largest logit,
# `logits.max()`, from them all. Then take the softmax, and return minus the logarithm of the right class's
# probability. `logits` is a Tensor, and `label` is the number of the right class.


# %% exercise 11.3
def cross_entropy(logits, label):
    return ...


check("11.3", cross_entropy=cross_entropy)

# %% glossary [markdown]
# ## New words
#
# - **label**: The number of the right class for an example.
# - **one-hot**: A target with a 1 for the right class and a 0 for every other.
# - **logarithm**: The function that undoes the exponential. Its slope at $p$ is $1/p$.
# - **cross-entropy**: The loss that is minus the logarithm of the probability given to the right class.
# - **logit**: A weighted sum that a softmax or a final sigmoid will turn into a probability.
