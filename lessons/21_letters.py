# %% [markdown]
# # 21. Letters as vectors
#
# *How can a network, which knows only numbers, guess the next letter of a word?*
#
# A program that guesses what comes next in a text is a **language model**. The large ones guess the next
# piece of a word, and ours will guess the next letter. In this lesson you build one by counting, then build
# it again with gradients, and let it make up words of its own.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## Count what follows what
#
# Our text is the words of this course. We put a dot at both ends of each, so that the model can learn how
# words begin and when to stop. That makes 27 symbols. Each is called a **token**, and goes by its place in
# the alphabet: the dot is 0, and `a` is 1.

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, course, nn, optim

ALPHABET = ".abcdefghijklmnopqrstuvwxyz"


def tokens(text):
    return np.array([ALPHABET.index(letter) for letter in text])


text = tokens("." + ".".join(course.words()) + ".")
before, after = text[:-1], text[1:]  # each letter, and the next one

counts = np.zeros((27, 27))
np.add.at(counts, (before, after), 1)  # add 1 for each pair
chances = counts / counts.sum(axis=1, keepdims=True)

# %% hidden
predict(
    "`chances` has a row for each letter, which holds the probabilities of the 27 tokens that may follow it. "
    "Think of some English words. About what number stands in the row for `q` and the column for `u`?",
    round(chances[ALPHABET.index("q"), ALPHABET.index("u")], 2),
    tolerance=0.11,
    why="In English, q is nearly always followed by u. Most other letters spread their row over many places.",
    mistakes={1 / 27: "That would be a blind guess. Can you think of a word with a q and no u after it?"},
)
figure, panel = plt.subplots(figsize=(6.4, 5.4))
figure.colorbar(panel.imshow(chances, cmap="Blues", vmax=0.5), label="probability", extend="max")
panel.set(xlabel="the next letter", ylabel="this letter")
panel.set_xticks(range(27), ALPHABET)
panel.set_yticks(range(27), ALPHABET)
panel.grid(False)
show(
    figure, "Each row adds up to 1. The first row says how words begin, and the first column where they end."
)
counting_loss = -np.log(chances[before, after]).mean()
say(
    "We score a guess as in lesson 11, by cross-entropy: minus the logarithm of the probability given to the "
    f"letter that really came. A blind guess among 27 scores {np.log(27):.2f}. Counting scores "
    f"{counting_loss:.2f}."
)

# %% [markdown]
# Counting works, but it cannot look far back. For the last two letters it needs $27^2$ rows, and for the last
# five it needs 14 million, nearly all of them empty. A network can do better, if we can feed it letters.
#
# ## A row of numbers for each letter
#
# The token's own number will not do as an input, because `b` is not twice `a`. So we give each letter a short
# vector, and let training choose its numbers. The table of these vectors is an **embedding**. Here is a tiny
# one, for the dot, `a`, `b` and `c`. To look a letter up is the same as to multiply its one-hot row by the
# table, since the 1 picks out one row and the zeros leave out the others.

# %%
tiny = Tensor([[0, 0], [1, 2], [3, 4], [5, 6]], label="table")
print(nn.one_hot(2, 4) @ tiny)
print(tiny[2])

# %% [markdown]
# So a lookup is just a layer of weights, with a quick way to run it. What is its backward pass? We look up
# the three letters of "aba", and add up all the numbers that come out.

# %%
rows = tiny[tokens("aba")]
total = rows.sum()
total.backward()

# %% hidden
predict(
    "Each number of `rows` has a gradient of 1. What is the gradient of each number in the table's row for "
    "`a`?",
    round(tiny.grad[1, 0]),
    why="That row was used twice, which is a fork, and the two paths add.",
    mistakes={
        1: "That would be one use, but `a` was looked up twice.",
        3: "Only two of the letters are `a`.",
    },
)
table(["row", "its gradient"], [(f"`{ALPHABET[at]}`", str(row.tolist())) for at, row in enumerate(tiny.grad)])

# %% [markdown]
# The backward pass of a lookup *adds into rows*. A letter that did not come up gets no gradient, and so it
# learns nothing from this batch.
#
# ## Let the gradient choose
#
# Now for the real table. We allow each letter only two numbers, so that we can draw them. One Dense layer
# turns those two into 27 scores for the next letter, which are the logits of lesson 11. We train on
# mini-batches of 256 pairs of letters, with a learning rate that shrinks to nothing.

# %%
embedding = nn.Embedding(27, 2)
model = nn.Sequential([embedding, nn.Dense(27, input_dim=2)], seed=0)
optimiser = optim.Adam(model.parameters(), lr=0.05)
rng = np.random.default_rng(0)
for step in range(600):
    batch = rng.integers(len(before), size=256)
    optimiser.lr = 0.05 * (1 - step / 600)
    optimiser.zero_grad()
    nn.cross_entropy(model(before[batch]), after[batch]).backward()
    optimiser.step()

# %% hidden
places = embedding.weight.data
learned_loss = nn.cross_entropy(model(before), after).item()

# %% hidden
figure, panel = plt.subplots(figsize=(6.4, 4.8))
for letter, place in zip(ALPHABET, places):
    colour = "C1" if letter in "aeiou" else "0.25"
    panel.text(*place, "dot" if letter == "." else letter, color=colour, size=16, ha="center", va="center")
panel.update_datalim(places)
panel.margins(0.08)
panel.autoscale_view()
panel.set(xlabel="the letter's first number", ylabel="its second number")
show(
    figure,
    "Each letter stands at its two learned numbers, with the vowels in colour. Letters that lie on top of "
    "each other are much the same to the model.",
    main=True,
)
say(
    f"The loss is {learned_loss:.2f}. That is not quite counting's {counting_loss:.2f}, but the model has "
    f"{model.summary().parameters} numbers where the counts have {counts.size}."
)

# %% [markdown]
# Nobody told the model what a vowel is. But the vowels are followed by much the same letters, so their rows
# got much the same gradients, and they ended up on one side. This is why embeddings work: what the model
# learns about one letter also holds for its neighbours.
#
# ## Look further back
#
# To use the last three letters, look each one up, lay their vectors end to end, and add a hidden layer. The
# three lookups share one table. The three letters are called the *context*, and at the start of a word we
# fill it up with dots. So "cat" gives four examples: `...` is followed by `c`, `..c` by `a`, `.ca` by `t`,
# and `cat` by the dot.

# %%
contexts, nexts = [], []
for word in course.words():
    padded = tokens("..." + word + ".")
    contexts += [padded[at : at + 3] for at in range(len(word) + 1)]
    nexts += list(padded[3:])

lookups = [nn.Embedding(27, 8), nn.Flatten()]  # 3 letters make 24 numbers
layers = [*lookups, nn.Dense(48, "tanh"), nn.Dense(27)]
wider = nn.Sequential(layers, seed=0)
settings = {"epochs": 12, "validation": 0.2, "progress": False}
history = wider.fit(contexts, nexts, **settings)

# %% hidden
say(f"On examples that it was not trained on, its loss is {history.val_loss[-1]:.2f}, which beats counting.")

# %% [markdown]
# ## Make up a word
#
# A model that can guess can also write. Start with the dots, ask for the 27 probabilities, and draw one
# letter at random, by those probabilities. Add it to the word and ask again, until a dot comes up. This is
# **sampling**.


# %%
def make_up(rng):
    word = "..."
    while len(word) < 20:
        (scores,) = wider.predict([tokens(word[-3:])]).tolist()
        word += rng.choice(list(ALPHABET), p=mp.softmax(scores))
        if word[-1] == ".":
            break
    return word.strip(".")


rng = np.random.default_rng(1)
made_up = [make_up(rng) for _ in range(10)]
print(*made_up)

# %% [markdown]
# Few of these are words, but you can say most of them aloud. Call `make_up(rng)` yourself to get more.
#
# > **The idea.** An embedding gives each token a vector that training chooses, and its backward pass adds
# > each gradient into the row that was looked up.
#
# Our model sees exactly three letters, each through weights of its own. What if the letter that matters is
# further back, and in a different place in every word?

# %% [markdown]
# ## Exercises
#
# ### 21.1 Counting by hand
#
# The whole text is the one word ".banana.", with its dots. By counting, what is the probability that `n`
# follows `a`?

# %% exercise 21.1
n_after_a = ...

check("21.1", n_after_a=n_after_a)

# %% [markdown]
# ### 21.2 The backward pass of a lookup
#
# `rows = weights[picked]`, where `picked` is an array of tokens. Given `upstream`, the gradient of `rows`,
# return the gradient of `weights`. All three are NumPy arrays, and a token may come up more than once.


# %% exercise 21.2
def lookup_backward(weights, picked, upstream):
    return ...  # start from np.zeros(weights.shape)


check("21.2", lookup_backward=lookup_backward)

# %% [markdown]
# ### 21.3 Temperature
#
# Before sampling, the scores are often divided by a number called the **temperature**, and only then put
# through softmax. Write that. Then think: what does a temperature near 0 do to the words?


# %% exercise 21.3
def probabilities_at(scores, temperature):
    return ...


check("21.3", probabilities_at=probabilities_at)

# %% glossary [markdown]
# ## New words
#
# - **language model**: A model that gives the probability of each token that may come next in a text.
# - **token**: One piece of a text, such as a letter, which a model knows by its number.
# - **embedding**: A table with one learned vector for each token.
# - **sampling**: Making text by drawing each token at random, with the probabilities that a model gives.
# - **temperature**: A number that the scores are divided by before sampling. A low one makes safe choices.
