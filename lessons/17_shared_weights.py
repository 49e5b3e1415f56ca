# %% [markdown]
# # 17. Shared weights
#
# *How can a network learn a shape once, and find it anywhere?*
#
# The digit reader of lesson 15 has a weight for every pixel. If it learns to spot a stroke in one place, it
# has learned nothing about the same stroke two pixels to the right. In this lesson you will build a layer
# that looks for the same thing everywhere. It takes no new calculus, only the forks of lesson 4.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## One neuron, slid along a row
#
# Here is a row of four pixels, where a larger number means more ink: 1, 2, 7, 7. Where does the stroke
# begin? Take a neuron with the two weights $-1$ and 1, which subtracts a pixel from the next one. Show it
# each pair of neighbours in turn:
#
# $$z_i = w_1 x_i + w_2 x_{i+1}$$
#
# The pixels that it sees at one time are a **window**, and its small set of weights is a **kernel**. Sliding
# a kernel over every window is called a **convolution**.

# %%
import micrograd_plus as mp
from micrograd_plus import Value

row = [1, 2, 7, 7]
w1, w2 = Value(-1), Value(1)

z1 = mp.dot([w1, w2], row[0:2])  # w1 * 1 + w2 * 2
z2 = mp.dot([w1, w2], row[1:3])
z3 = mp.dot([w1, w2], row[2:4])
print(z1.data, z2.data, z3.data)

# %% [markdown]
# The large answer marks the place where the ink begins. Move the stroke, and the large answer moves with it,
# because every window gets the very same weights. This is **weight sharing**.
#
# To learn the kernel, we need its gradient. As a stand-in for a loss, add up the three answers.

# %%
total = z1 + z2 + z3
total.backward()

# %% hidden
predict(
    "What is the gradient of $w_1$? Look at which pixels it was multiplied by.",
    w1.grad,
    why="It met the first pixel of each window, and the three contributions add up: $1 + 2 + 7 = 10$.",
    mistakes={
        1: "That is the first window's contribution. The same weight was used in two more.",
        sum(row): "The last pixel is never the first of a window, so $w_1$ never meets it.",
        w2.grad: "That is the gradient of $w_2$, which meets the second pixel of each window.",
    },
)
w1.is_parameter = w2.is_parameter = True
show(
    mp.explain(total),
    "A convolution is a fork. Three edges leave each weight, one for each window. In the **Sliders** tab, "
    "drag `w1`, and see all three answers move at once. Can you set the two weights so that each answer is "
    "the average of its two pixels?",
    tab="sliders",
)

# %% [markdown]
# So a shared weight learns from every place at once. Each window makes its own contribution, and the gradient
# is their sum. One image gives a kernel many examples.
#
# ## From a row to an image
#
# In an image, a window is a small square, and it moves down as well as across. The **stride** is how far it
# moves each time. To keep track, we number the pixels row by row, and make a table of which numbers lie in
# each window. In the code, `reshape` folds a row of numbers into a square, and `ravel` lays a square out as a
# row again.

# %%
import numpy as np


def windows(side, size, stride=1):
    numbers = np.arange(side * side).reshape(side, side)
    starts = range(0, side - size + 1, stride)
    rows = []
    for top in starts:
        for left in starts:
            square = numbers[top : top + size, left : left + size]
            rows.append(square.ravel())
    return np.array(rows)


print(windows(side=3, size=2))

# %% [markdown]
# A 3 × 3 image has pixels 0, 1, 2 along the top, then 3, 4, 5, and then 6, 7, 8. The table lists its four
# windows, one in each row. Now use the table as an index, as in `image[table]`, and each number is replaced
# by its pixel. That gives a matrix with a window in each row, and a matrix product takes the weighted sum of
# every row. A whole convolution is `image[table] @ kernel`.
#
# Indexing is an operation like any other, so it has a backward pass. It copied each pixel to some places, and
# it sends the gradients of those places back to the pixel.

# %%
tiny = mp.Tensor(np.ones(9))
tiny[windows(side=3, size=2)].sum().backward()

# %% hidden
predict(
    "We added up everything in the four windows. What is the gradient of the middle pixel?",
    tiny.grad[4],
    why="It is in all four rows. A pixel that is copied is a fork too, and each copy sends back 1.",
    mistakes={1: "That is true of a corner, which lies in one window. Count the 4s in the table."},
)

# %%
print(tiny.grad.reshape(3, 3))

# %% [markdown]
# ## What a kernel sees
#
# It is time for some digits. We will use 6,000 images for training, and 2,000 others for testing.

# %%
from micrograd_plus.course.digits import load_digits

(X, y), (X_test, y_test), is_mnist = load_digits()
X, y, X_test, y_test = X[:6000], y[:6000], X_test[:2000], y_test[:2000]

# %% [markdown]
# Try two kernels of 3 × 3 weights on one image. The first is our row of $-1$ and 1, made larger: it likes
# paper on its left and ink on its right. The second is the same on its side. A kernel's answers, laid out
# like the windows they came from, form a new image, called a **feature map**.

# %%
image = X[y == 3][0]
upright = np.array([[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]])
patches = image[windows(side=28, size=3)]
left_edges = mp.relu(patches @ upright.ravel()).reshape(26, 26)
top_edges = mp.relu(patches @ upright.T.ravel()).reshape(26, 26)


# %% hidden
def frame(panel, title=""):
    panel.set(title=title, xticks=[], yticks=[])
    panel.spines[:].set(visible=True, color="0.7")


edge_maps = left_edges, top_edges
figure, panels = plt.subplots(1, 5, figsize=(9.5, 2.5), width_ratios=[2, 1, 2, 1, 2])
panels[0].imshow(image.reshape(28, 28), cmap="gray_r")
for kernel, found, left, right in zip((upright, upright.T), edge_maps, panels[1::2], panels[2::2]):
    left.imshow(kernel, cmap="cividis")
    for (down, across), weight in np.ndenumerate(kernel):
        ink = "black" if weight > 0 else "white"
        left.text(across, down, str(weight).replace("-", "−"), ha="center", va="center", color=ink)
    right.imshow(found, cmap="Blues")
for panel, title in zip(panels, ["image", "kernel 1", "its feature map", "kernel 2", "its feature map"]):
    frame(panel, title)
show(figure, "After a ReLU, one map marks the left edge of each stroke, and the other marks the top edge.")

# %% [markdown]
# ## A layer of kernels
#
# We chose those kernels by hand. Now let the network choose its own. The library has a layer that does what
# you have just done, for several kernels at once, and it is called `nn.Conv2d`. Ours will have 16 kernels of
# 5 × 5, each with a bias and a ReLU. With a stride of 2, there are 12 × 12 windows in an image.
#
# This layer needs to know which pixels are neighbours, so we must fold each image back into a square. It
# takes an array of shape (images, channels, height, width). A **channel** is one sheet of numbers: a colour
# photograph has three, for red, green and blue, and our grey digits have one. The layer's output has a
# channel for each kernel, which holds that kernel's feature map.

# %%
from micrograd_plus import nn, optim


def as_squares(images):
    return images.reshape(-1, 1, 28, 28)  # -1: any number of images


def convolution():
    return nn.Conv2d(channels=16, size=5, stride=2, activation="relu")


layer = nn.Sequential([convolution()], seed=0)[0]
maps = layer(as_squares(image))
print("kernels:", layer.weight.shape, " feature maps:", maps.shape)

# %% [markdown]
# There is nothing new inside it. To be sure, make its first feature map again with our own table of windows.

# %%
kernel, bias = layer.weight.data[0], layer.bias.data[0]
pieces = image[windows(side=28, size=5, stride=2)]
by_hand = mp.relu(pieces @ kernel.ravel() + bias)
print("the same:", np.allclose(by_hand, maps.data[0, 0].ravel(), atol=1e-5))

# %% hidden
predict(
    "This layer makes 16 maps of 12 × 12, or 2,304 outputs. How many parameters does it have?",
    sum(parameter.size for parameter in layer.parameters()),
    tolerance=0,
    why=r"Only $16 \cdot 25 + 16 = 416$, whatever the size of the image. A dense layer with as many outputs "
    f"would need {(784 + 1) * 2304:,}.",
    mistakes={
        400: "Those are the weights. Each kernel has a bias too.",
        26 * 2304: "That gives each window weights of its own. They all share the same ones.",
    },
)

# %% [markdown]
# ## Keep the strongest
#
# To name a digit, it is enough to know *roughly* where each stroke is. So we cut each map into blocks, and
# keep only the largest number in each block. This is **max pooling**. Try it on a map of 2 × 4 numbers, cut
# into two blocks of 2 × 2.

# %%
small_map = mp.Tensor([[1, 5, 0, 2], [3, 4, 9, 6]])
left_block, right_block = small_map[:, :2], small_map[:, 2:]
print(left_block.max().item(), right_block.max().item())
(left_block.max() + right_block.max()).backward()

# %% hidden
predict(
    "We added up the two numbers that were kept. How many of the map's eight numbers get a gradient?",
    int(np.count_nonzero(small_map.grad)),
    why="In each block, the whole gradient goes to the largest number. A nudge to any other would change "
    "nothing, since it would still be thrown away.",
    mistakes={8: "They were all compared, but nudge the 1: does either result move?"},
)

# %%
print(small_map.grad)


# %% [markdown]
# The layer that does this is `nn.MaxPool2d`. With blocks of 4 × 4, it shrinks each of our maps from 12 × 12
# to 3 × 3. Then `nn.Flatten` lays the 16 small maps out in one row of 144 numbers, which a dense layer can
# read. A network built on convolutions is a **convolutional network**, or CNN.
#
# For comparison, we train lesson 15's small dense network on the same images, and give it five times as many
# epochs.


# %%
def train(layers, X, lr, epochs):
    model = nn.Sequential([*layers, nn.Dense(10, "softmax")], seed=0)
    schedule = optim.cosine_decay(lr, warmup=0.1)
    settings = {"batch_size": 50, "seed": 0, "progress": False}
    model.fit(as_squares(X), y, lr=schedule, epochs=epochs, **settings)
    return model


def train_both(X):
    cnn_layers = [convolution(), nn.MaxPool2d(4), nn.Flatten()]
    hidden = [nn.Dense(16, "relu"), nn.Dense(16, "relu")]
    cnn = train(cnn_layers, X, lr=0.02, epochs=3)
    dense = train([nn.Flatten(), *hidden], X, lr=0.01, epochs=15)
    return cnn, dense


cnn, dense = train_both(X)


# %% hidden
def accuracy(model, images):
    return np.mean(model.classify(as_squares(images)) == y_test)


models = {"CNN": cnn, "dense": dense}
sizes = {name: sum(parameter.size for parameter in model.parameters()) for name, model in models.items()}
scores = {name: accuracy(model, X_test) for name, model in models.items()}
table(
    ["network", "parameters", "test accuracy" + ("" if is_mnist else " (drawn digits)")],
    [(name, sizes[name], f"{scores[name]:.1%}") for name in models],
)
if is_mnist:
    say("The dense network does worse than in lesson 15, where it had many more images to learn from.")

# %% [markdown]
# The CNN makes fewer mistakes, with a seventh of the parameters. Its kernels began as random numbers. Here is
# what became of them.

# %% hidden
learned = cnn[0].weight.data[:, 0]
maps = cnn[0](as_squares(image)).data[0]
pooled = cnn[1](maps[None])[0]
liveliest = np.argsort(-maps.std(axis=(1, 2)))[:8]
figure, panels = plt.subplots(3, 8, figsize=(9.5, 3.9))
for column, number in zip(panels.T, liveliest):
    largest = np.abs(learned[number]).max()
    column[0].imshow(learned[number], cmap="cividis", vmin=-largest, vmax=largest)
    column[1].imshow(maps[number], cmap="Blues", vmin=0)
    column[2].imshow(pooled[number], cmap="Blues", vmin=0)
for panel in panels.flat:
    frame(panel)
for panel, name in zip(panels[:, 0], ["kernel", "feature map", "pooled"]):
    panel.set_ylabel(name)
show(
    figure,
    "Eight of the 16 kernels, at work on the 3 above. Yellow weights are positive and dark blue ones "
    "negative. Each kernel picks out its own parts of the digit, and pooling keeps a rough note of where.",
    main=True,
)

# %% [markdown]
# ## Move the digit
#
# We set out to find a shape wherever it is. So slide every test image to the right, and try both networks
# again, with no more training.


# %% hidden
def slid(images, pixels):
    wider = np.pad(images.reshape(-1, 28, 28), [(0, 0), (0, 0), (pixels, 0)])
    return wider[:, :, :28].reshape(-1, 784)


moved = {name: [accuracy(model, slid(X_test, by)) for by in range(5)] for name, model in models.items()}
figure, panel = plt.subplots()
for (name, curve), line in zip(moved.items(), ("o-", "s--")):
    panel.plot(100 * np.array(curve), line, label=name)
panel.set(xlabel="pixels moved to the right", ylabel="test accuracy (%)", xticks=range(5), ylim=(0, 100))
panel.legend(loc="lower left")
show(
    figure,
    "The CNN holds up better. It still suffers once strokes cross from one block to the next, because its "
    "last layer is dense and has separate weights for each block.",
)

# %% [markdown]
# ## Nothing comes free
#
# One more experiment shows where the gain comes from. Shuffle the 784 pixels, in the same way for every
# image. No information is lost, but to your eye each digit is now a spray of dots. Then train both networks
# afresh.

# %%
order = np.random.default_rng(0).permutation(784)
shuffled_cnn, shuffled_dense = train_both(X[:, order])

# %% hidden
figure, panels = plt.subplots(1, 2, figsize=(4.6, 2.5))
for panel, pixels, title in zip(panels, (image, image[order]), ("the 3", "shuffled")):
    panel.imshow(pixels.reshape(28, 28), cmap="gray_r")
    frame(panel, title)
show(figure, "The same 784 numbers, in two orders.")
shuffled = {
    "CNN": accuracy(shuffled_cnn, X_test[:, order]),
    "dense": accuracy(shuffled_dense, X_test[:, order]),
}
hurt = tuple(name for name in models if scores[name] - shuffled[name] > 0.04)
verdicts = {
    ("CNN",): "only the CNN",
    ("dense",): "only the dense one",
    ("CNN", "dense"): "both",
    (): "neither",
}
predict(
    "Which network does clearly worse on shuffled pixels?",
    verdicts[hurt],
    choices=list(verdicts.values()),
    why="A dense layer never knew which pixels were neighbours, so it has nothing to lose. The CNN's windows "
    "now hold pixels that have nothing to do with each other.",
    mistakes={"both": "The shuffle is the same for every image, so each pixel still has a place of its own."},
)
say(
    f"The CNN goes from {scores['CNN']:.1%} to {shuffled['CNN']:.1%}, and the dense network from "
    f"{scores['dense']:.1%} to {shuffled['dense']:.1%}."
)

# %% [markdown]
# A convolution has two beliefs built in: that nearby pixels belong together, and that a shape means the same
# wherever it is. Where those are true, the network is spared from learning them. Larger CNNs stack many such
# layers, each sliding its kernels over the maps of the one before.
#
# > **The idea.** A convolution uses the same few weights on every window, so each weight is a fork, and its
# > gradient is the sum over all the windows.
#
# We have shared weights across space. What if we shared them across time?

# %% [markdown]
# ## Exercises
#
# ### 17.1 The other weight
#
# Go back to the row 1, 2, 7, 7. This time a real loss sends the gradients 2, 0 and $-1$ back to $z_1$, $z_2$
# and $z_3$. What is the gradient of $w_2$?

# %% exercise 17.1
gradient = ...

check("17.1", gradient=gradient)

# %% [markdown]
# ### 17.2 Count the windows
#
# A layer has 8 kernels of 4 × 4, each with a bias. It moves over a 28 × 28 image with a stride of 3. How many
# windows are there, and how many parameters?

# %% exercise 17.2
window_count = ...
parameter_count = ...

check("17.2", window_count=window_count, parameter_count=parameter_count)

# %% [markdown]
# ### 17.3 The backward pass, without the engine
#
# The forward pass was `image[table] @ kernel`. You are given `upstream`, the gradient of each window's
# answer. Return the gradient of the kernel. All of these are NumPy arrays, and one line is enough.


# %% exercise 17.3
def kernel_gradient(image, table, upstream):
    return ...


check("17.3", kernel_gradient=kernel_gradient)

# %% glossary [markdown]
# ## New words
#
# - **window**: The few neighbouring pixels that a kernel looks at in one place.
# - **kernel**: A small set of weights that is used on every window. Also called a filter.
# - **convolution**: Taking the weighted sum of every window with the same kernel.
# - **weight sharing**: Using one weight in many places of a network.
# - **stride**: How many pixels a window moves at a time.
# - **feature map**: A kernel's answers, laid out as an image.
# - **channel**: One sheet of numbers in an image, such as one colour or one feature map.
# - **max pooling**: Shrinking a feature map by keeping only the largest number in each block.
# - **convolutional network**: A network with convolutions among its layers. CNN for short.
