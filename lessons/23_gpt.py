# %% [markdown]
# # 23. A GPT made of Values
#
# *Is there anything in a GPT that you have not already met?*
#
# A **GPT** is the kind of language model that chatbots are built on. In this lesson you write a whole one, in
# plain Python lists of the same Values that you met in lesson 1. You will watch it run, train it on the words
# of this course, and let it write. The large ones have the same design, with billions of weights.

# %% hidden
import matplotlib.pyplot as plt

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## The weights
#
# Each token will be a vector of 16 numbers. There are two embeddings: one for the letter, and one for its
# place in the word, since attention by itself cannot tell one order from another. Then come the four matrices
# of attention, two for a small network with one hidden layer, and one for the 27 scores. As in lesson 20, a
# row of $n$ weights starts at a scale of $1 / \sqrt{n}$.

# %%
import random

import numpy as np

import micrograd_plus as mp
from micrograd_plus import Value, course, nn, optim

ALPHABET = ".abcdefghijklmnopqrstuvwxyz"
WIDTH, HEADS, PLACES = 16, 4, 8
random.seed(0)


def vector(n):
    return [Value(random.gauss(0, n**-0.5)) for _ in range(n)]


def matrix(rows, columns):
    return [vector(columns) for _ in range(rows)]


letter_table, place_table = matrix(27, WIDTH), matrix(PLACES, WIDTH)
Wq, Wk, Wv, Wo = (matrix(WIDTH, WIDTH) for _ in range(4))
W_up, W_down = matrix(2 * WIDTH, WIDTH), matrix(WIDTH, 2 * WIDTH)
W_scores = matrix(27, WIDTH)

matrices = [Wq, Wk, Wv, Wo, W_up, W_down, W_scores]
every_table = [letter_table, place_table, *matrices]
parameters = [w for each in every_table for row in each for w in row]
print(len(parameters), "parameters")

# %% [markdown]
# ## The parts
#
# Here are a layer of neurons (lesson 10), the sum for a residual connection and normalisation (lesson 20),
# and attention with several heads (lesson 22). Each takes lists and returns a list.


# %%
def times(W, x):
    return [mp.dot(row, x) for row in W]


def plus(a, b):
    return [p + q for p, q in zip(a, b)]


def normalise(x):
    mean = sum(x) / len(x)
    centred = [each - mean for each in x]
    variance = mp.dot(centred, centred) / len(x)
    spread = mp.sqrt(variance + 1e-5)  # so that it is never quite 0
    return [each / spread for each in centred]


def attend(query, keys, values):
    size, results = WIDTH // HEADS, []
    for start in range(0, WIDTH, size):  # one turn for each head
        piece = slice(start, start + size)
        matches = [mp.dot(query[piece], key[piece]) for key in keys]
        shares = mp.softmax([match / size**0.5 for match in matches])
        for at in range(start, start + size):  # average each number
            results.append(mp.dot(shares, [value[at] for value in values]))
    return results


# %% [markdown]
# ## The whole
#
# The model reads one token at a time. It keeps the keys and values of the tokens so far in two lists. Later
# tokens are not in those lists yet, so there is nothing to peek at, and we need no mask.
#
# The two residual steps make one **transformer block**. In the first, attention lets the token gather from
# those before it. In the second, a small network works on what it has gathered. `mp.take(table, token)` is
# just `table[token]`, written so that the compiler can follow it.
#
# To score a word, we feed in its tokens one by one, and take the cross-entropy of each guess at the next.
# (`mp.log_softmax` is the logarithm of the softmax.) The word's loss is the mean of those surprises.


# %%
def next_scores(token, keys, values):
    x = plus(mp.take(letter_table, token), place_table[len(keys)])

    tidy = normalise(x)
    keys.append(times(Wk, tidy))
    values.append(times(Wv, tidy))
    gathered = attend(times(Wq, tidy), keys, values)
    x = plus(x, times(Wo, gathered))

    hidden = [each.relu() for each in times(W_up, normalise(x))]
    x = plus(x, times(W_down, hidden))

    return times(W_scores, normalise(x))


def word_loss(tokens):
    keys, values = [], []
    surprises = []
    for token, target in zip(tokens, tokens[1:]):  # noqa: RUF007
        scores = next_scores(token, keys, values)
        surprises.append(-mp.take(mp.log_softmax(scores), target))
    return sum(surprises) / len(surprises)


def as_tokens(word):
    return [ALPHABET.index(letter) for letter in f".{word}."]


with mp.watch():
    loss = word_loss(as_tokens("slope"))
loss.backward()

# %% hidden
for each in parameters:
    each.is_parameter = True
predict(
    "The word is “slope”. How many of the 27 rows of `letter_table` get a gradient?",
    sum(any(w.grad for w in row) for row in letter_table),
    why="Only the rows that were looked up: the five letters, and the dot that starts the word.",
    mistakes={
        5: "The model reads the opening dot too.",
        7: "Both dots share one row, and the last is only a target.",
        27: "That holds for `W_scores`, where every letter has a score. A lookup uses one row.",
    },
)
show(
    mp.draw(loss, inside="next_scores"),
    "One token's way through `next_scores`. Each line of the code is a box, and the bar at its foot is the "
    "size of its gradient. Find the two arrows that run straight from one `x` to the next: those are the "
    "residual connections. The two dashed boxes hold the keys and values of the earlier tokens.",
    main=True,
)
show(mp.explain(loss), "The whole pass. Click a line of the code to find its box, and open boxes to go in.")

# %% [markdown]
# Open any box far enough, and you come to sums and products of single numbers. The backward pass through all
# of it is the one that you wrote in lesson 5.
#
# ## The same model from layers
#
# Nobody writes a large model in lists. Here is the same one from the library's layers, which work on all the
# tokens at once. We copy our weights into it, and compare the two.


# %%
class GPT(nn.Module):
    def __init__(self):
        exact = {"dtype": float}  # as Values are
        self.letters = nn.Embedding(27, WIDTH, **exact)
        self.places = nn.Embedding(PLACES, WIDTH, **exact)
        self.norms = [nn.LayerNorm(**exact) for _ in range(3)]
        self.attention = nn.Attention(HEADS, causal=True, **exact)
        self.up = nn.Dense(2 * WIDTH, "relu", bias=False, **exact)
        self.down = nn.Dense(WIDTH, bias=False, **exact)
        self.scores = nn.Dense(27, bias=False, **exact)

    def forward(self, tokens):
        x = self.letters(tokens) + self.places(np.arange(tokens.shape[1]))
        x = x + self.attention(self.norms[0](x))
        x = x + self.down(self.up(self.norms[1](x)))
        return self.scores(self.norms[2](x))


def numbers(W, field="data"):
    return np.array([[getattr(w, field) for w in row] for row in W])


twin = GPT()
twin.letters.weight = numbers(letter_table)
twin.places.weight = numbers(place_table)
twin.attention.in_proj_weight = numbers(Wq + Wk + Wv)  # stacked
twin.attention.out_proj.weight = numbers(Wo)
twin.up.weight, twin.down.weight = numbers(W_up), numbers(W_down)
twin.scores.weight = numbers(W_scores)

batch = np.array([as_tokens("slope")])
twin_loss = nn.cross_entropy(twin(batch[:, :-1]), batch[:, 1:])
twin_loss.backward()

# %% hidden
by_values = numbers(letter_table, "grad")
table(
    ["", "lists of Values", "layers"],
    [
        ("the loss", f"{loss.data:.10f}", f"{twin_loss.item():.10f}"),
        (
            "the gradient of the first number of `s`",
            *(f"{g[19, 0]:.10f}" for g in (by_values, twin.letters.weight.grad)),
        ),
    ],
)

# %% [markdown]
# The two agree, forward and back. The layers do nothing that our lists do not.
#
# ## Train it
#
# Back to the lists. Building all those Values anew for every word would take minutes, so we compile the loss,
# as in lesson 19. The compiler makes one recording for each length of word. `step.train` then runs Adam on
# one word after another. We use the words of four to six letters, and keep 100 of them back.

# %%
words = [word for word in course.words() if 4 <= len(word) <= 6]
random.shuffle(words)
unseen, seen = words[:100], words[100:]

step = mp.compile(word_loss, parameters)
batches = [(as_tokens(word),) for word in random.choices(seen, k=3000)]
schedule = optim.cosine_decay(0.005)
losses = step.train(optim.Adam(parameters), batches, lr=schedule)

# %% hidden
unseen_loss = np.mean([step(as_tokens(word)) for word in unseen])
for each in parameters:
    each.grad = 0

# %% hidden
predict(
    f"A blind guess among 27 tokens has a loss of {np.log(27):.1f}. Where does the loss end up, after 3,000 "
    "words?",
    "near 2" if round(np.mean(losses[-300:])) == 2 else "near 0",
    choices=["still near 3.3", "near 2", "near 0"],
    why="That is as good as a guess among 7 to 9 letters. No model can get near 0, because many different "
    "words begin in the same way.",
    mistakes={"near 0": "That would take knowing each letter for certain, even the first of a word."},
)
figure, panel = plt.subplots(figsize=(6.4, 3.4))
panel.plot(
    np.arange(50, len(losses), 100), np.reshape(losses, (-1, 100)).mean(axis=1), label="training words"
)
panel.axhline(np.log(27), color="0.5", linestyle="--", label="a blind guess")
panel.plot(len(losses), unseen_loss, "o", color="C1", label="words kept back")
panel.set(xlabel="step", ylabel="loss")
panel.legend(loc="center right")
show(figure, "Each point of the line is the mean of 100 steps.")
say(
    f"On the words that it never saw, the loss is {unseen_loss:.2f}, against {np.log(27):.2f} for a blind "
    "guess. So it has learned something about English, and not only its own list."
)

# %% [markdown]
# ## Let it write
#
# Sampling is as in lesson 21: draw a letter, and feed it back in. We divide the scores by a temperature a
# little below 1, as in exercise 21.3, which favours the likelier letters. Nothing is to be learned here, so
# `mp.no_grad()` tells the engine to keep no graph.


# %%
def make_up(temperature=0.7):
    keys, values, token, word = [], [], 0, ""
    with mp.no_grad():
        while len(keys) < PLACES:
            scores = next_scores(token, keys, values)
            cooled = [each.data / temperature for each in scores]
            (token,) = random.choices(range(27), mp.softmax(cooled))
            if token == 0:
                break
            word += ALPHABET[token]
    return word


made_up = [make_up() for _ in range(12)]
print(*made_up)

# %% [markdown]
# A large GPT stacks dozens of these blocks, with vectors of thousands of numbers. Its tokens are pieces of
# words, and it reads a good part of all that has been written. But it is trained as ours was: a loss, the
# chain rule, and a small step downhill.
#
# > **The idea.** A GPT is embeddings, attention and a small network, joined by residual connections and
# > normalisation, and plain backpropagation trains it.
#
# The engine found every gradient in this lesson. Could you find them without it?

# %% [markdown]
# ## Exercises
#
# ### 23.1 A wider model
#
# Double `WIDTH`, from 16 to 32. How many weights do the four matrices of attention have together then?

# %% exercise 23.1
attention_weights = ...

check("23.1", attention_weights=attention_weights)

# %% [markdown]
# ### 23.2 Finish my word
#
# Write a function that feeds the opening dot and the letters of `start` to `next_scores`, and returns the
# letter with the largest score to come next. `as_tokens(start)[:-1]` gives those tokens.


# %% exercise 23.2
def likeliest_after(start):
    return ...


check("23.2", likeliest_after=likeliest_after)

# %% [markdown]
# ### 23.3 How likely is a word?
#
# The probability that the model writes a whole word is the product of the probabilities of its tokens, the
# closing dot included. Work it out from `word_loss`, which is the *mean* of minus their logarithms. Return a
# plain number.


# %% exercise 23.3
def probability_of(word):
    return ...


check("23.3", probability_of=probability_of)

# %% glossary [markdown]
# ## New words
#
# - **GPT**: A language model made of transformer blocks, which writes one token at a time. The letters stand
#   for generative pre-trained transformer.
# - **transformer block**: Attention and then a small network, each with normalisation before it and a
#   residual connection round it.
