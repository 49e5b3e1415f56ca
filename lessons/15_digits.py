# %% [markdown]
# # 15. Handwritten digits
#
# *Can what we have built learn to read?*
#
# You can tell a 3 from an 8 at a glance, in almost anyone's handwriting. Now try to write down the rule, in
# terms of which dots on the page are dark. It is hopeless. So we will write no rule. We will show a network
# some thousands of examples, let the gradient do the rest, and then look hard at what it has learned.

# %% hidden
import copy

import matplotlib.pyplot as plt

from micrograd_plus import plots
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## A digit is 784 numbers
#
# The classic examples are **MNIST**, a collection of 70,000 handwritten digits. Each is a square of 28 × 28
# **pixels**, and each pixel is a number from 0, for paper, to 1, for ink. We lay the rows end to end, so that
# an image becomes one vector of 784 inputs. Each pixel is one feature. The image's label is the digit that
# the writer meant.
#
# The test set comes ready-made, and we put it away until our networks are finished. As in lesson 13, we hold
# back some of the rest as a validation set, to compare them along the way.

# %%
from micrograd_plus import datasets
from micrograd_plus.course.digits import load_digits

examples, test, is_mnist = load_digits()
(X, y), validation = datasets.split(*examples, fraction=1 / 6, seed=0)
print("training:", X.shape)
print("validation:", len(validation[1]), " test:", len(test[1]))


# %% hidden
def gallery(images, titles, columns, colours="gray_r", low=0, high=1):
    rows = -(-len(images) // columns)
    figure, panels = plt.subplots(rows, columns, figsize=(9, rows * (9 / columns + 0.3)), squeeze=False)
    for panel, image, title in zip(panels.flat, images, titles):
        panel.imshow(image.reshape(28, 28), cmap=colours, vmin=low, vmax=high)
        panel.set(xticks=[], yticks=[])
        panel.set_title(title, fontsize=11)
        panel.spines[:].set(visible=True, color="0.7")
    for panel in panels.flat[len(images) :]:
        panel.set_axis_off()
    return figure


source = "MNIST" if is_mnist else "drawn digits, not MNIST"
samples = [X[y == digit][turn] for turn in range(3) for digit in range(10)]
figure = gallery(samples, [*range(10), *[""] * 20], columns=10)
figure.set_figheight(3.1)
show(figure, f"Three examples of each digit ({source}). No two have their ink in quite the same pixels.")

# %% [markdown]
# ## The classic network
#
# We start with the network whose 13,002 parameters you counted in lesson 10. It has 784 inputs, two hidden
# layers of 16, and one output for each digit. Its answer is the digit with the largest output. In the classic
# recipe every neuron is a sigmoid, and the loss is the squared error against a one-hot target.

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import nn, optim


def network(widths, hidden, output):
    layers = [nn.Dense(widths[0], hidden, input_dim=784)]
    layers += [nn.Dense(width, hidden) for width in widths[1:]]
    return nn.Sequential([*layers, nn.Dense(10, output)], seed=0)


classic = network([16, 16], hidden="sigmoid", output="sigmoid")

# %% [markdown]
# We will judge it by its **accuracy**: the share of the images in a set that it names correctly.


# %%
def accuracy(model, examples):
    images, labels = examples
    return np.mean(model.classify(images) == labels)


# %% hidden
predict(
    "The weights are still random. About what percentage of the validation images does it get right?",
    round(100 * accuracy(classic, validation), 1),
    tolerance=4,
    unit="%",
    why="There are ten digits, so an answer that ignores the image is right about one time in ten.",
    mistakes={
        0: "To get them all wrong, it would have to know the answers and avoid them.",
        50: "That is what guessing gets when there are two classes. Here there are ten.",
    },
)

# %% [markdown]
# ## What one image teaches
#
# Before training, follow a single image forward to its loss, and the gradient back again.

# %%
image = X[y == 3][0]  # the first image whose label is 3
loss = nn.squared_error(classic(image), nn.one_hot(3, classes=10))
loss.backward()
first_gradient = classic[0].weight.grad.copy()  # of the first layer's W
print(first_gradient.shape)

# %% [markdown]
# The first layer has 16 neurons, each with one weight for every pixel. So we can fold each row of that
# gradient back into a square, and look at it.

# %% hidden
sheet = plots.weight_images(first_gradient)
sheet.images[0].colorbar.set_label("gradient")
show(
    sheet,
    "The gradient of each neuron's weights, for one image of a 3. Every square is that same image, "
    "multiplied by a number.",
)

# %% [markdown]
# This is move 2 of lesson 8. A neuron has a single $\delta$, and the gradient of each of its weights is that
# $\delta$ times the weight's own pixel:
#
# $$\frac{\partial \, \text{loss}}{\partial w_i} = \delta \cdot x_i$$
#
# So a step of plain descent adds a faint copy of the image to the weights of a neuron that should have
# answered more strongly. From a neuron that should have kept quiet, it subtracts one. Adam, which we are
# about to use, divides each weight's step by the usual size of its gradient. Its steps are therefore no true
# copy: a pixel that is seldom inked counts for more. But one thing holds for both. A pixel with no ink gives
# its weights no gradient.
#
# ## Train it
#
# We use three tools from the last few lessons.
#
# - Mini-batches of 100 images make each step cheap.
# - The optimiser is AdamW, which is Adam with **weight decay**. At every step it shrinks each weight a little
#   towards zero, much as an L2 penalty would.
# - A schedule sets the learning rate. It starts low, since a wild first step can leave neurons dead. It rises
#   during the first tenth of training, which is called the *warm-up*, and then glides down to nothing.
#
# We picked the numbers by trying several on MNIST, and comparing their validation accuracy. Each run takes a
# few seconds. A smaller set of images needs more epochs.

# %%
MANY, FEW = (20, 5) if is_mnist else (60, 10)  # epochs


def train(model, loss, epochs, lr, decay=0.1):
    model.fit(
        X,
        y,
        loss=loss,
        optimizer=optim.AdamW(model.parameters(), weight_decay=decay),
        lr=optim.cosine_decay(lr, warmup=0.1),  # the schedule
        epochs=epochs,
        batch_size=100,
        seed=0,
        progress=False,
    )
    print(f"validation accuracy {accuracy(model, validation):.1%}")


train(classic, loss="squared_error", epochs=MANY, lr=0.02)

# %% [markdown]
# ## Two improvements
#
# It reads, and nobody told it what a loop or a stroke is. But you know two weak points of the classic recipe.
# A sigmoid shrinks the gradient at every layer (lesson 8). And with squared error, an output that is
# confidently wrong learns very slowly (lesson 11). So keep the size, and change to ReLU and cross-entropy. We
# also keep a copy of the first layer's random starting weights, to look back at later.

# %%
modern = network([16, 16], hidden="relu", output="softmax")
starting_weights = modern[0].weight.data.copy()
train(modern, loss="cross_entropy", epochs=MANY, lr=0.02)

# %% [markdown]
# A third weak point is the narrow first layer. All that the later layers ever learn about an image must fit
# into 16 numbers. Try a single hidden layer of 256.

# %%
wide = network([256], hidden="relu", output="softmax")
train(wide, loss="cross_entropy", epochs=FEW, lr=0.01)

# %% [markdown]
# Our choices are made, so now we can open the test set, once, for the final marks.

# %%
readers = {"classic": classic, "modern": modern, "wide": wide}
marks = {name: accuracy(model, test) for name, model in readers.items()}

# %% hidden
mistakes = {name: round((1 - mark) * len(test[1])) for name, mark in marks.items()}
table(
    ["network", "parameters", "test accuracy" + ("" if is_mnist else " (drawn digits)"), "mistakes"],
    [(name, readers[name].summary().parameters, f"{marks[name]:.1%}", mistakes[name]) for name in readers],
)
say(
    "When every accuracy is close to 100%, it is more telling to count the mistakes. The wide network makes "
    f"{mistakes['wide'] / mistakes['classic']:.0%} as many as the classic one."
)
if not is_mnist:
    say("On MNIST, with ten times as many examples, the same three score about 95%, 96.5% and 98%.")

# %% [markdown]
# ## Watch it read
#
# Let us give our 3 to the small ReLU network, one layer at a time, and keep what each layer says. `modern[0]`
# is its first layer.

# %%
first = modern[0](image)  # 16 activations
second = modern[1](first)  # 16 more
chances = modern[2](second)  # 10 probabilities
print("it reads a", chances.argmax())


# %% hidden
def draw_reader():
    figure, (paper, wires) = plt.subplots(1, 2, figsize=(9.5, 5.6), width_ratios=[1, 2.6])
    paper.imshow(image.reshape(28, 28), cmap="gray_r")
    paper.set(title="784 inputs", xticks=[], yticks=[])
    paper.spines[:].set(visible=True, color="0.7")
    columns = [first.data, second.data, chances.data]
    heights = [np.linspace(1, 0, len(column)) for column in columns]
    for height in heights[0]:
        wires.plot([-0.55, 0], [0.5, height], color="0.85", linewidth=0.8)
    for at in 1, 2:
        products = modern[at].weight.data * columns[at - 1]
        for (to, source), share in np.ndenumerate(products / np.abs(products).max()):
            ends = [heights[at - 1][source], heights[at][to]]
            style = {"color": "C0"} if share > 0 else {"color": "C1", "linestyle": "--"}
            wires.plot([at - 1, at], ends, linewidth=1.6, alpha=float(share**2), **style)
    for at, title in enumerate(["first", "second", "chances"]):
        column, circles = columns[at], {"cmap": "gray_r", "vmin": 0, "edgecolors": "0.2", "zorder": 3}
        wires.scatter([at] * len(column), heights[at], s=230, c=column, **circles)
        wires.text(at, 1.06, title, ha="center", size=13)
    for digit, (height, chance) in enumerate(zip(heights[2], chances.data)):
        weight = "bold" if chance == chances.data.max() else "normal"
        wires.text(2.1, height, f"{digit}:  {chance:.0%}", va="center", weight=weight)
    wires.set(xlim=(-0.55, 2.45), ylim=(-0.04, 1.1))
    wires.set_axis_off()
    return figure


show(
    draw_reader(),
    f"One image on its way through the trained network ({source}). The darker a circle, the more active that "
    "neuron is, and a white one is off. Between the layers, each line is a weight times an activation: solid "
    "blue if it raises a sum, and dashed orange if it lowers one. Only the strongest are dark enough to see.",
)

# %% [markdown]
# No single hidden neuron means "3". The answer is in the *pattern* of which neurons are active, and the next
# layer's weights have learned to read that pattern.
#
# ## What did it learn?
#
# A neuron's weights can be folded into a square too. The picture shows what the neuron looks for: ink on a
# positive weight raises its sum, and ink on a negative weight lowers it. It is tempting to hope that each
# neuron has found one clean part of a digit, such as a loop or a bar. Here are the 16 of the small ReLU
# network.

# %% hidden
sheet = plots.weight_images(modern)
limit = np.quantile(np.abs(modern[0].weight.data), 0.98)  # or a few large weights would wash out the rest
sheet.images[0].set_clim(-limit, limit)
show(
    sheet, "The first layer's weights after training. A few hold a trace of a stroke. Most are hard to name."
)

# %% [markdown]
# Mostly they look like blotches. You might suspect that we are still seeing the random numbers from which
# they began. We kept those numbers, so we can find out. Look at the corners first. Some pixels there have no
# ink in any training image, so their weights have had a gradient of 0 at every step.

# %% hidden
final_weights, never_inked = modern[0].weight.data, X.max(axis=0) == 0
kept_share = np.abs(final_weights[:, never_inked]).sum() / np.abs(starting_weights[:, never_inked]).sum()
fates = ["they are as they began", "they have shrunk almost to 0"]
predict(
    "What has become of the weights on those blank pixels?",
    fates[int(kept_share < 0.1)],
    choices=fates,
    why=f"They have less than {kept_share + 0.005:.0%} of their first size. Weight decay shrinks every "
    "weight at every step, and these had no gradient to push back. That is why those pixels are plain grey "
    "in every square.",
    mistakes={fates[0]: "That would be so if only the gradient moved them. But we used AdamW."},
)
likeness = np.corrcoef(starting_weights.ravel(), final_weights.ravel())[0, 1]
say(
    "The random start is gone from the other pixels too. The decay has shrunk it, and the steps of training "
    "have piled far larger changes on top. We can check that with the *correlation* between the first "
    "weights and the final ones. It would be 1 if they had the same pattern, and 0 if they had nothing in "
    f"common. It is within {abs(likeness) + 0.005:.2f} of 0."
)

# %% [markdown]
# So the blotches were *learned*. Each is a blend of thousands of steps, made for digits of every kind. The
# loss rewards right answers, and nothing in it rewards weights that make sense to us.

# %% hidden
dead = np.mean(modern[0](X).data > 0, axis=0) < 0.01
if dead.any():
    say(
        f"A flat square is a dead neuron, as in lesson 8, and this layer has {dead.sum()}. Its ReLU is off "
        "for almost every image, so hardly any gradient reaches it, and the decay has wiped it clean."
    )

# %% [markdown]
# ## Its mistakes
#
# One number cannot tell you *how* a network fails, so always look at the failures. These are the validation
# images on which the wide network gave the least probability to the right digit.

# %%
images, labels = validation
probabilities = wide.predict(images)  # a row of ten for each image
for_the_label = [row[label] for row, label in zip(probabilities, labels)]
worst = np.argsort(for_the_label)[:16]  # the places of the 16 smallest

# %% hidden
answers_given = probabilities.argmax(axis=1)
show(
    gallery(images[worst], [f"{labels[i]}, read as {answers_given[i]}" for i in worst], columns=8),
    f"The wide network's worst mistakes ({source}). How many would have fooled you?",
    main=True,
)

# %% [markdown]
# To see all the mistakes at once, count them in a table, with a row for the true digit and a column for the
# answer. This is a **confusion matrix**. Right answers lie on its diagonal, from top left to bottom right.

# %% hidden
mix_ups = np.zeros((10, 10), int)
np.add.at(mix_ups, (labels, answers_given), answers_given != labels)
meant, read = np.unravel_index(mix_ups.argmax(), mix_ups.shape)
show(
    plots.confusion_matrix(labels, answers_given),
    f"The mistakes are uneven. The commonest is to take the digit {meant} for the digit {read}.",
)

# %% [markdown]
# ## Does it know what a digit is?
#
# Finally, show the small ReLU network something that is no digit at all: *noise*, in which the toss of a coin
# makes each pixel paper or ink. The largest of the ten probabilities is the network's **confidence**. If it
# had no idea, it would spread them evenly, and its confidence would be 10%.

# %%
noise = np.random.default_rng(0).integers(0, 2, (1000, 784))
on_noise = modern.predict(noise)
confidence = on_noise.max(axis=1)

# %% hidden
typical, typical_of_wide = np.median(confidence), np.median(wide.predict(noise).max(axis=1))
bands = ["under 25%", "25% to 75%", "over 75%"]
predict(
    "How confident is it about a typical image of pure noise?",
    bands[np.searchsorted([0.25, 0.75], typical)],
    choices=bands,
    why=f"Sort the 1,000 images by confidence, and the middle one has {typical:.0%}. The wide network is far "
    f"too sure as well, at {typical_of_wide:.0%}.",
    mistakes={bands[0]: "That would be sensible, but no training image ever rewarded it for being unsure."},
)
titles = [f"{row.argmax()}, {row.max():.0%} sure" for row in on_noise[:7]]
show(
    gallery(noise[:7], titles, columns=7), "The first seven images of noise, and what the network calls them."
)

# %% [markdown]
# It has no way to say "none of these", because a softmax must share out all of its probability among the ten.
# And it has no reason to hesitate. Every image that it ever saw was a digit, and the loss always paid for a
# firm answer. It has learned to tell digits *from each other*, which is less than knowing what a digit is.
#
# It can even be fooled on purpose. Pixels have gradients, just as weights do. So we can hold the weights
# still, and do gradient descent on the *image*, until the network takes it for any digit that we please. Here
# is the result for our 3. In the last exercise you will write the code that made it.

# %% hidden
forgery, victim = image, copy.deepcopy(wide)
for _ in range(100):
    forgery = forgery - 0.02 * mp.grad(lambda pixels: nn.cross_entropy(victim(pixels), 8))(forgery).data
    forgery = np.clip(forgery, 0, 1)
verdicts = [f"read as {row.argmax()}, {row.max():.0%} sure" for row in wide.predict([image, forgery])]
figure = gallery([image, forgery - image, forgery], [verdicts[0], "the change", verdicts[1]], columns=3)
figure.set_size_inches(7.5, 2.8)
largest_change = np.abs(forgery - image).max()
figure.axes[1].images[0].set(cmap="RdBu", clim=(-largest_change, largest_change))
show(
    figure,
    "The wide network, fooled. In the middle, blue is ink that was added and red is ink that was taken away. "
    f"The colours are made stronger for you: no pixel changed by more than {largest_change:.2f}.",
)

# %% [markdown]
# You would still read a 3. An input that has been altered to fool a network is an **adversarial example**.
#
# > **The idea.** Backpropagation and enough examples will teach a network to read, but its answers can be
# > trusted only on inputs like those it was trained on.
#
# In this lesson we changed the activation, the loss and the width, and never touched the code that trains.
# Why was that possible, and how far does it go?

# %% [markdown]
# ## Exercises
#
# ### 15.1 A middle way
#
# How many parameters would a 784-64-10 network have? Count by hand.

# %% exercise 15.1
count = ...

check("15.1", count=count)

# %% [markdown]
# ### 15.2 Ask a person
#
# A post office would rather pass a doubtful digit to a person than misread it. Write a function that takes
# the ten probabilities for one image, as a NumPy array. It returns the likeliest digit if the confidence is
# at least `bar`, and `None` otherwise.


# %% exercise 15.2
def careful_answer(probabilities, bar):
    return ...


check("15.2", careful_answer=careful_answer)

# %% [markdown]
# ### 15.3 Fool it
#
# Make an adversarial example. Each time round, the loop measures how far the network is from reading `image`
# as `digit`, and then moves the pixels downhill. Fill in the label that you want, and the step. Use a
# learning rate of 0.02.


# %% exercise 15.3
def disguise(model, image, digit):
    for _ in range(100):
        pixels = mp.Tensor(image)
        loss = nn.cross_entropy(model(pixels), ...)
        loss.backward()
        image = ...
        image = np.clip(image, 0, 1)  # no pixel can be whiter than paper
    return image


check("15.3", disguise=disguise)

# %% glossary [markdown]
# ## New words
#
# - **MNIST**: A collection of 70,000 handwritten digits, long used to try out ways of learning.
# - **pixel**: One dot of an image, held as a number.
# - **accuracy**: The share of examples for which a network names the right class.
# - **weight decay**: Shrinking every weight a little towards zero at each step.
# - **confusion matrix**: A table that counts how often each class was taken for each other class.
# - **confidence**: The probability that a network gives to its own answer.
# - **adversarial example**: An input that has been altered a little, so that a network gets it wrong.
