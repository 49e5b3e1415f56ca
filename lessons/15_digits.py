# %% [markdown]
# # 15. Handwritten digits
#
# *Can what we have built learn to read?*
#
# You can tell a 3 from an 8 at a glance, in almost anyone's handwriting. Now try to write down the rule, in
# terms of which dots on the page are dark. It is hopeless. So we will write no rule. We will show a network
# some thousands of examples, let the gradient do the rest, and then look hard at what it has learned.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## A digit is 784 numbers
#
# The classic examples are **MNIST**, a collection of 70,000 handwritten digits. Each is a square of 28 × 28
# **pixels**, and each pixel is a number from 0, for paper, to 1, for ink. We lay the rows end to end, so that
# an image becomes one vector of 784 inputs. Its label is the digit that the writer meant.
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
from micrograd_plus import nn, optim, plots


def network(widths, hidden, output):
    layers = [nn.Dense(widths[0], hidden, input_dim=784)]
    layers += [nn.Dense(width, hidden) for width in widths[1:]]
    return nn.Sequential([*layers, nn.Dense(10, output)], seed=0)


classic = network([16, 16], hidden="sigmoid", output="sigmoid")

# %% [markdown]
# We will judge it by its **accuracy**: the share of the images in a pile that it names correctly.


# %%
def accuracy(model, pile):
    images, labels = pile
    return np.mean(model.classify(images) == labels)


# %% hidden
predict(
    "The weights are still random. About what percentage of the validation images does it get right?",
    round(100 * accuracy(classic, validation), 1),
    tolerance=4,
    unit="%",
    why="There are ten digits, so an answer that ignores the image is right about one time in ten.",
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
# A step of descent therefore adds a faint copy of the image to the weights of a neuron that should have
# answered more strongly, and subtracts one from a neuron that should have kept quiet. Training is that, many
# times over.
#
# ## Train it
#
# We use mini-batches of 100, as in lesson 12. The optimiser is AdamW, which is Adam plus a slight pull of
# every weight towards zero, much like an L2 penalty. The schedule starts the learning rate low, since a wild
# first step can leave neurons dead. It raises the rate during the first tenth of training, and then lets it
# glide down to nothing.
#
# We picked the settings by trying several on MNIST, and comparing their validation accuracy. With that many
# images, expect a short wait for each run.


# %%
def train(model, loss, epochs, lr):
    adamw = optim.AdamW(model.parameters(), weight_decay=0.1)
    schedule = optim.cosine_decay(lr, warmup=0.1)
    settings = {"batch_size": 100, "seed": 0, "progress": False}
    model.fit(X, y, loss, adamw, schedule, epochs, **settings)
    print(f"validation accuracy {accuracy(model, validation):.1%}")


train(classic, "squared_error", epochs=60, lr=0.02)

# %% [markdown]
# ## Two improvements
#
# It reads, and nobody told it what a loop or a stroke is. But you know two weak points of the classic recipe.
# A sigmoid shrinks the gradient at every layer (lesson 8). And with squared error, an output that is
# confidently wrong learns very slowly (lesson 11). So keep the size, and change to ReLU and cross-entropy.

# %%
modern = network([16, 16], hidden="relu", output="softmax")
train(modern, "cross_entropy", epochs=60, lr=0.02)

# %% [markdown]
# A third weak point is the narrow first layer. All that the later layers ever learn about an image must fit
# into 16 numbers. Try a single hidden layer of 256.

# %%
wide = network([256], hidden="relu", output="softmax")
train(wide, "cross_entropy", epochs=10, lr=0.01)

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
    "Close to 100%, mistakes say more than accuracy. The wide network makes "
    f"{mistakes['wide'] / mistakes['classic']:.0%} as many as the classic one."
)
if not is_mnist:
    say("On MNIST, with ten times as many examples, the same three score about 95%, 96.5% and 98%.")

# %% [markdown]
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
# Mostly they look like blotches, and you saw why: each began as random numbers, and had thousands of faint
# digits added and taken away. The loss rewards right answers. Nothing in it rewards weights that make sense
# to us.

# %% hidden
dead = np.mean(modern[0](X).data > 0, axis=0) < 0.01
if dead.any():
    say(
        f"A flat square is a dead neuron, as in lesson 8, and this layer has {dead.sum()}. Its ReLU is off "
        "for almost every image, so hardly any gradient reaches it."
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
    f"The mistakes are uneven. None is commoner than reading {meant} as {read}.",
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
# Pixels have gradients too. Hold the weights still, and do gradient descent on the *image*, until the network
# takes it for a digit of your choice. Fill in the label that you want, and the step. Use a learning rate of
# 0.02.


# %% exercise 15.3
def disguise(model, image, digit):
    for _ in range(100):
        pixels = mp.Tensor(image)
        loss = nn.cross_entropy(model(pixels), ...)
        loss.backward()
        image = ...
    return image


check("15.3", disguise=disguise)

# %% glossary [markdown]
# ## New words
#
# - **MNIST**: A collection of 70,000 handwritten digits, long used to try out ways of learning.
# - **pixel**: One dot of an image, held as a number.
# - **accuracy**: The share of examples for which a network names the right class.
# - **confusion matrix**: A table that counts how often each class was taken for each other class.
# - **confidence**: The probability that a network gives to its own answer.
