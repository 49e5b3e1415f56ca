# %% [markdown]
# # 13. When to stop
#
# *Is a lower cost always better?*
#
# A student who learns last year's exam by heart gets full marks on it, and may still fail this year's. A
# network can do the same, and its cost will not warn you. In this lesson we catch one in the act, try four
# cures, and then use the same method to test some well-worn advice on how to build a network.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus import plots
from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Three piles
#
# Our examples are 400 points in two classes, shaped like two moons. They are noisy, as real measurements are,
# so some points have strayed into the wrong moon. What we want is a network that is right about *new* points.
# The only way to measure that is to hide some of the old ones from it. So we deal them into three piles,
# which are known as *sets*.
#
# - The **training set** is for the gradient. It is the only pile that the network learns from.
# - The **validation set** is for our own decisions, such as when to stop.
# - The **test set** is for the final mark. We look at it once, at the end.
#
# It is common to train on 60% or 70%, and hold back the other 40% or 30%. Holding back more gives a steadier
# measurement, and leaves less to learn from. We split 60/40, and then halve the 40.

# %%
import numpy as np

from micrograd_plus import datasets, nn

X, y = datasets.moons(400, noise=0.35, seed=0)
training, held_back = datasets.split(X, y, fraction=0.4, seed=0)
validation, test = datasets.split(*held_back, fraction=0.5, seed=0)
print([len(labels) for points, labels in (training, validation, test)])


# %% hidden
def draw_points(panel, pile, title):
    points, labels = pile
    for label, marker in enumerate("o^"):
        panel.plot(*points[labels == label].T, marker, markersize=3, color=f"C{label}")
    panel.set(title=title, xticks=[], yticks=[])


figure, panels = plt.subplots(1, 2, figsize=(8, 2.9), sharex=True, sharey=True)
draw_points(panels[0], datasets.moons(400, noise=0, seed=0), "the moons, with no noise")
draw_points(panels[1], training, "our training set")
show(
    figure,
    "A point's place gives its two inputs, and its mark gives its class. The network is shown the points on "
    "the right, and we hope that it finds the pattern on the left.",
)

# %% [markdown]
# ## Learning too well
#
# Take a generous network, with two hidden layers of 32, and train it for a long time. This is a
# classification with two classes, so the network ends in one sigmoid.
#
# We leave the training loop to the library's `fit`. It sees the sigmoid and picks the binary cross-entropy,
# and it steps with Adam. A batch of 240 is the whole training set, so an epoch is one step. If we give it a
# validation set, it also measures the cost there after each epoch, without learning from it. It returns a
# *history*, which holds those costs.
#
# We will train this network five times, so here is a function for it. Whatever `settings` we name are passed
# on to `fit`, and `extra` is room for more layers, which the last cure will need.


# %%
def train(extra=(), **settings):
    layers = [nn.Dense(32, "relu"), *extra, nn.Dense(32, "relu"), *extra]
    model = nn.Sequential([*layers, nn.Dense(1, "sigmoid")], seed=0)
    points, labels = training
    settings.update(lr=0.02, epochs=800, batch_size=240, progress=False)
    history = model.fit(points, labels, **settings)
    return model, history


crammer, history = train(validation=validation, record=True)

# %% hidden
fates = ["it keeps falling too", "it falls, then levels off", "it falls, then rises"]
rebound = history.val_loss[-1] / min(history.val_loss)
predict(
    "Over 800 epochs the cost on the training set goes down and down. What does the validation cost do?",
    fates[np.searchsorted([1.001, 1.2], rebound)],
    choices=fates,
    why=f"It is lowest after {history.best_epoch + 1} epochs, at {min(history.val_loss):.2f}, and it ends at "
    f"{history.val_loss[-1]:.2f}. Most of the training did harm.",
    mistakes={
        fates[0]: "Descent lowers only the cost that it is given, and these points are not in it.",
        fates[
            1
        ]: "The network does not stop changing when it has learned the moons, and the changes do harm.",
    },
)
curves = history.plot()
curves.set(ylabel="cost", yscale="linear", ylim=(0, None))
for label in curves.get_legend().get_texts():
    label.set_text(label.get_text().replace("loss", "cost"))
show(curves, "At first the two fall together. Then they part, and only the held-back points reveal it.")

# %% [markdown]
# What was the network doing while the curves parted? We asked `fit` to `record` the run, so we can replay it.
# Drag the slider from the first step to the last, and watch the decision boundary.
#
# - Stop where the validation cost is lowest. How many training points are on the wrong side? Would you have
#   drawn the line differently?
# - Now go on to the end. Pick one stray point, and find the moment at which the boundary reaches out for it.

# %% hidden
show(history, "The whole run. The page calls the cost the loss, as most libraries do.")

# %% [markdown]
# This is **overfitting**. The network first learns what all the points have in common, which is the moons.
# When that is used up, the only way left to lower its cost is to learn the accidents of these particular
# points. It bends its boundary around each stray, and becomes very sure of things that are not so.
#
# The opposite fault is **underfitting**: a network that is too small, or too briefly trained, to learn even
# the pattern. You can tell them apart by the training cost. If that is high too, the network underfits.
#
# ## Stop early
#
# The first cure is in the picture. Keep a copy of the parameters whenever the validation cost reaches a new
# low. When there has been no new low for a while, stop, and go back to the copy. This is **early stopping**,
# and the number of epochs that you are willing to wait is the *patience*.

# %%
stopped, short_history = train(validation=validation, patience=50)
print("epochs run:", len(short_history.loss))

# %% [markdown]
# ## Make weights cost something
#
# To swerve around one point, a network needs a sharp turn, and sharp turns take large weights. So charge for
# them. Add a penalty to the cost, and a weight will grow only if it earns its keep on many examples. There
# are two usual penalties, each multiplied by a small number $\lambda$ ("lambda") that sets the price.
#
# The **L2 penalty** adds $\lambda w^2$ for each weight. Its slope is $2 \lambda w$, so it pulls hard on large
# weights and hardly at all on small ones. The **L1 penalty** adds $\lambda$ times the size of $w$, whatever
# its sign. Its pull is $\lambda$, however small the weight. (`fit` charges for the biases in the same way.)

# %%
with_l2, _ = train(l2=0.001)
with_l1, _ = train(l1=0.001)


# %% hidden
def weights_of(model):
    return np.concatenate([layer.weight.data.ravel() for layer in model if isinstance(layer, nn.Dense)])


idle = {name: np.mean(abs(weights_of(model)) < 0.01) for name, model in (("L1", with_l1), ("L2", with_l2))}
predict(
    "Which penalty leaves more of the weights at nearly zero?",
    max(idle, key=idle.get),
    choices=list(idle),
    why=f"L1 leaves {idle['L1']:.0%} of them smaller than 0.01, and L2 leaves {idle['L2']:.0%}. The pull of "
    "L2 fades as a weight shrinks, so it keeps many small ones. L1 pulls all the way, and keeps a few large "
    "ones.",
    mistakes={"L2": "L2 pulls harder on a large weight. But near zero its pull has almost gone."},
)

# %% [markdown]
# ## Make neurons unreliable
#
# The last cure sounds like sabotage. At every step of training, silence a random half of the hidden neurons,
# and double the others to make up for it. This is **dropout**. A delicate arrangement of neurons that singles
# out one point now breaks at almost every step, while a pattern that many neurons agree on survives. Once
# training is over, all the neurons are used.

# %%
with_dropout, _ = train(extra=[nn.Dropout(0.5)])

# %% hidden
models = {
    "no cure": crammer,
    "early stopping": stopped,
    "L2": with_l2,
    "L1": with_l1,
    "dropout": with_dropout,
}
figure, panels = plt.subplots(2, 3, figsize=(10, 5.6), sharex=True, sharey=True)
grid = np.meshgrid(*(np.linspace(along.min() - 0.1, along.max() + 0.1, 120) for along in X.T))
for panel, name in zip(panels.flat, ["the training set", *models]):
    if name in models:
        chances = models[name].predict(np.stack(grid, axis=-1).reshape(-1, 2)).reshape(grid[0].shape)
        panel.contourf(*grid, chances, [-1, 0.5, 2], colors=plots.COLORS[:2], alpha=0.15)
        panel.contour(*grid, chances, [0.5], colors="0.15", linewidths=1.3)
    draw_points(panel, training, name)
show(
    figure, "With no cure, the boundary chases single points. The cures keep closer to the moons.", main=True
)
scores = {
    name: [model.evaluate(*pile)["loss"] for pile in (training, validation)] for name, model in models.items()
}
table(
    ["cure", "training cost", "validation cost"],
    [(name, *(f"{score:.2f}" for score in pair)) for name, pair in scores.items()],
)

# %% [markdown]
# Every cure makes the training cost *worse*, and the validation cost better. Anything that makes that trade
# is called **regularisation**.
#
# The best cure of all is more examples, so why not always use that one? Because each example needs a label,
# and a label usually comes from a person. At ten seconds each, a million labels are more than a year of
# full-time work. If it takes a doctor to read each scan, they cost far more. The labels are often the dearest
# part of a project, and regularisation makes the most of those that you have.
#
# ## The final mark
#
# Now choose the network with the lowest validation cost. Why not report that cost, and be done? Because we
# chose the winner *for* that number, and part of its lead may be luck with those 80 points. The more
# candidates we compare, the more the winner's score flatters it. The test set took no part in any choice,
# so it is fair.

# %% hidden
winner = min(scores, key=lambda name: scores[name][1])
final = models[winner].evaluate(*test)
say(
    f"The winner is {winner}. On the test set its cost is {final['loss']:.2f}, and it gets "
    f"{round(final['accuracy'] * len(test[1]))} of the {len(test[1])} points right. No network can expect "
    "them all, because the moons overlap. A fair mark is not an exact one: with so few points, luck can put "
    "it a good way above or below the validation cost."
)

# %% [markdown]
# ## Testing the rules of thumb
#
# The learning rate, the width, the depth and $\lambda$ are numbers that *we* choose, and that descent does
# not learn. They are called **hyperparameters**. Advice about them is plentiful. Here are three favourites.
#
# 1. The learning rate matters most. Try it in factors of ten.
# 2. A hidden layer's width should lie between the number of inputs and the number of outputs.
# 3. One or two hidden layers are enough for a small problem.
#
# You need not take any of that on trust. Change one setting at a time, and let a validation set judge. This
# is a **sweep**. We use a more winding problem, two spirals, split 70/30. Each setting gets three random
# starts, so that we can tell a real difference from luck. Here `depth` counts the hidden layers, and
# `classify` gives the class that the network picks for each point.

# %%
spirals = datasets.spirals(300, seed=0)
to_learn, to_judge = datasets.split(*spirals, fraction=0.3, seed=0)


def share_wrong(seed, lr=0.03, width=16, depth=2):
    layers = [nn.Dense(width, "relu") for _ in range(depth)]
    model = nn.Sequential([*layers, nn.Dense(1, "sigmoid")], seed=seed)
    model.fit(*to_learn, lr=lr, epochs=100, batch_size=210, progress=False)
    return np.mean(model.classify(to_judge[0]) != to_judge[1])


# %% hidden
figure, panel = plt.subplots(figsize=(3.4, 3.2))
draw_points(panel, spirals, "two spirals")
panel.set_aspect("equal")
show(figure, "To part these two classes, the boundary must wind round with them.")
choices = {"lr": [0.0003, 0.003, 0.03, 0.3, 3], "width": [2, 4, 16, 64], "depth": [1, 2, 4, 8]}
usual = [share_wrong(seed) for seed in range(3)]
sweep = {
    name: {
        value: usual if value == middle else [share_wrong(seed, **{name: value}) for seed in range(3)]
        for value in values
    }
    for (name, values), middle in zip(choices.items(), (0.03, 16, 2))
}
wrong = {name: {value: np.mean(runs) for value, runs in results.items()} for name, results in sweep.items()}
predict(
    "The spirals have 2 inputs and 1 output, so rule 2 allows a width of 2 at most. Will that do as well "
    "as 16?",
    wrong["width"][2] <= wrong["width"][16] + 0.05,
    why=f"On average a width of 2 gets {wrong['width'][2]:.0%} of the validation points wrong, and 16 gets "
    f"{wrong['width'][16]:.0%} wrong. The width that you need depends on how winding the boundary is.",
    mistakes={
        "yes": "Two ReLUs can fold the plane along only two lines, and a spiral turns all the way round."
    },
)
figure, panels = plt.subplots(1, 3, figsize=(9.5, 3.4), sharey=True, width_ratios=[5, 4, 4])
for panel, name, title in zip(panels, sweep, ["learning rate", "width", "hidden layers"]):
    places = np.arange(len(sweep[name]))
    panel.plot(places, 100 * np.array(list(wrong[name].values())), color="C0")
    for offset, runs in zip((-0.08, 0, 0.08), np.transpose(list(sweep[name].values()))):
        panel.plot(places + offset, 100 * runs, "o", color="C1", markersize=4)
    panel.set_xticks(places, [f"{value:g}" for value in sweep[name]])
    panel.set_xlabel(title)
panels[0].set_ylabel("validation points wrong (%)")
show(figure, "Each dot is one start, and the line is their mean. Tossing a coin would get 50% wrong.")

# %% [markdown]
# - Rule 1 is half right. A learning rate can ruin the network in two ways, by being too small or too large,
#   and steps of a factor of ten are close enough together to find a good one. But a bad width can ruin it
#   too.
# - Rule 2 fails. A width of 2 underfits, while a layer that is far wider than it needs to be does no harm
#   here.
# - Rule 3 holds, since nothing is gained beyond two hidden layers.
#
# Those verdicts are about these spirals and this length of training. What carries over is the method.
#
# > **The idea.** What counts is the cost on examples that the network has never seen, so hold some back, and
# > let them decide when to stop and what to choose.
#
# Depth bought us little here. So why are the famous networks deep?

# %% [markdown]
# ## Exercises
#
# ### 13.1 A penalty by hand
#
# A weight is 3, and no example cares about it: its gradient from the data is 0. The cost has an L2 penalty
# with $\lambda = 0.1$. What is the weight after one step of plain descent, with a learning rate of 0.5?

# %% exercise 13.1
weight = ...

check("13.1", weight=weight)

# %% [markdown]
# ### 13.2 Run out of patience
#
# Write the test for early stopping. `costs` lists the validation cost of each epoch so far. Return `True` if
# at least `patience` epochs have gone by since the lowest one.


# %% exercise 13.2
def should_stop(costs, patience):
    return ...


check("13.2", should_stop=should_stop)

# %% [markdown]
# ### 13.3 Write dropout
#
# Silence each of the activations with probability `rate`, and scale the others so that, on average, the next
# layer gets the same sums as before. `kept` is an array that counts as 1 for a survivor and 0 for the rest.


# %% exercise 13.3
def dropout(activations, rate, rng):
    kept = rng.random(activations.shape) >= rate
    return activations * kept * ...


check("13.3", dropout=dropout)

# %% glossary [markdown]
# ## New words
#
# - **training set**: The examples whose gradients the network learns from.
# - **validation set**: Examples held back from training, and used to choose between networks.
# - **test set**: Examples held back from training and from every choice, and used once for the final mark.
# - **overfitting**: Learning the accidents of the training set, and so doing worse on new examples.
# - **underfitting**: Failing to learn even the pattern in the training set.
# - **early stopping**: Ending training when the validation cost stops falling, and keeping the best
#   parameters.
# - **L2 penalty**: An addition to the cost in proportion to the sum of the squares of the weights.
# - **L1 penalty**: An addition to the cost in proportion to the sum of the sizes of the weights.
# - **dropout**: Silencing a random share of the neurons at each step of training.
# - **regularisation**: Anything that gives up some fit to the training set, to do better on new examples.
# - **hyperparameter**: A setting that is chosen and not learned, such as the learning rate or the width.
# - **sweep**: Training with each of several values of a hyperparameter, to compare them.
