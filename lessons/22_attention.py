# %% [markdown]
# # 22. Attention
#
# *How can a network choose, for each input, where to look?*
#
# A neuron's weights are fixed once it is trained: its third input always counts the same. But in a text, the
# letter that matters is in a different place each time. In this lesson you build a weighted average whose
# weights are worked out afresh from the input. You will do it by hand for three tokens, forward and back.

# %% hidden
import matplotlib.pyplot as plt
from matplotlib.colors import PowerNorm

from micrograd_plus.course import begin, check, predict, say, show, table

begin()

# %% [markdown]
# ## A soft lookup
#
# Think of looking something up in a phone book. You have a name in mind, which is the **query**. Each entry
# has a name, its **key**, and a number, its **value**. You take the value whose key matches.
#
# Taking only the best match has no slope, so no gradient could improve it. We soften it in three steps. Score
# each key by its product with the query. Turn the scores into weights with softmax. Then average the values
# by those weights. This is **attention**. Here each query, key and value is a single number.

# %%
import numpy as np

import micrograd_plus as mp
from micrograd_plus import Tensor, Value, nn, optim


def attend(query, keys, values):
    scores = [query * key for key in keys]
    weights = mp.softmax(scores)
    return mp.dot(weights, values)


query = Value(1)
keys = [Value(0), Value(0), Value(np.log(2))]  # exp of these is 1, 1 and 2
values = [Value(4), Value(8), Value(10)]

# %% hidden
predict(
    "With a query of 0, every score is 0. What does `attend` give, to one decimal place?",
    round(attend(Value(0), keys, values).item(), 1),
    why="Equal scores make equal weights, of a third each. That is the plain average of 4, 8 and 10.",
    mistakes={0: "The scores are 0, but the weights are not: softmax makes them add up to 1."},
)
predict(
    "With a query of 1, the exponentials of the scores are 1, 1 and 2. What does `attend` give now?",
    round(attend(Value(1), keys, values).item()),
    why="The weights are 1/4, 1/4 and 2/4. So the result is $1 + 2 + 5 = 8$.",
    mistakes={
        32: "Those are not yet weights. Divide them by their total, 4.",
        10: "That is the best match alone.",
    },
)

# %%
with mp.watch():
    out = attend(query, keys, values)

# %% hidden
show(
    mp.explain(out),
    "Drag `query` up, and the result nears 10, the third value. Now drag it far below 0. The result nears 6. "
    "Which values is that the average of?",
    tab="sliders",
)

# %% [markdown]
# ## The way back
#
# The result is a weighted sum of the values, so each value's gradient is simply its weight. A value that is
# attended to gets the blame.
#
# The scores are more interesting. Raising one score moves weight onto its value, and takes it from all the
# others. That pulls the result towards this value.

# %%
scores = [Value(0), Value(0), Value(np.log(2))]
weights = mp.softmax(scores)
out = mp.dot(weights, values)
out.backward()

# %% hidden
predict(
    "The result is 8, and the second value is 8 as well. What is the gradient of the second score?",
    round(scores[1].grad),
    why="Pulling an average towards the number that it already is changes nothing.",
    mistakes={8: "That is the gradient of its *weight*. But when one weight rises, the others must fall."},
)
table(
    ["value", "weight", "gradient of the value", "value − result", "gradient of the score"],
    [
        (v, round(w.data, 9), round(v.grad, 9), round(v.data - out.data, 9), round(s.grad, 9) + 0.0)
        for v, w, s in zip(values, weights, scores)
    ],
)

# %% [markdown]
# In each row, the last column is the weight times the distance from the result to the value:
#
# $$\frac{\partial\, \text{out}}{\partial s_i} = w_i \, (v_i - \text{out})$$
#
# So if the loss wants a larger result, the scores of the values above the average rise, and the others fall.
# From the scores, the gradient goes on to the query and the keys by the rule for a product.
#
# ## Learning where to look
#
# Is that enough to teach a network where to look? Let's make the memory test of lesson 18 harder. A message
# has 20 letters. One of them is L or R, and it may be *anywhere* among the others, which are a to f. The
# network must say which of the two it was.

# %%
LETTERS = "LRabcdef"
rng = np.random.default_rng(0)


def messages(count):
    tokens = rng.integers(2, 8, (count, 20))  # a to f
    answers = rng.integers(0, 2, count)  # 0 for L, and 1 for R
    tokens[np.arange(count), rng.integers(0, 20, count)] = answers
    return tokens, answers


unseen, unseen_answers = messages(500)
for message in unseen[:3]:
    print("".join(LETTERS[token] for token in message))

# %% [markdown]
# Our reader is nothing but attention. Each of the 8 letters gets a key and a value, from two embeddings. A
# key is now a vector of 4 numbers, and so is the query, so a score is their dot product. The weighted
# average of the values is the logit for R.

# %%
key_table = Tensor(rng.normal(size=(8, 4)) / 2)
value_table = Tensor(rng.normal(size=8) / 2)
asking = Tensor(np.zeros(4))  # the query


def read(tokens):
    weights = mp.softmax(key_table[tokens] @ asking)
    return (weights * value_table[tokens]).sum(axis=1), weights


# %% hidden
predict(
    "The query starts as four zeros. Before any training, what weight does the one letter that matters get?",
    round(read(unseen)[1].data[unseen < 2].mean(), 9),
    why="Every score is 0, so the 20 letters share the weight equally.",
    mistakes={
        0: "Its score is 0, but the 20 weights must add up to 1.",
        1: "Nothing has told the network yet that this letter is special.",
        1 / 8: "There are 8 kinds of letter, but softmax shares the weight among the 20 places of a message.",
    },
)

# %% [markdown]
# Now train it for 30 steps. The loss says only whether the answer was right. Nothing says where to look.

# %%
optimiser = optim.Adam([key_table, value_table, asking], lr=0.05)
looks = []  # the weights for those three messages, before each step
for _ in range(30):
    looks.append(read(unseen[:3])[1].data)
    tokens, answers = messages(32)
    logits, _ = read(tokens)
    optimiser.zero_grad()
    nn.binary_cross_entropy(logits, answers, from_logits=True).backward()
    optimiser.step()

# %% hidden
unseen_logits, unseen_weights = read(unseen)
share_right = np.mean((unseen_logits.data > 0) == unseen_answers)
share_looked = unseen_weights.data[unseen < 2].mean()
figure, panels = plt.subplots(1, 3, figsize=(10, 3.6), sharey=True)
for panel, message, history in zip(panels, unseen, np.swapaxes(looks, 0, 1)):
    shades = panel.imshow(history, cmap="Blues", norm=PowerNorm(0.5, 0, 1), aspect="auto")
    panel.set_xticks(range(20), [LETTERS[token] for token in message])
    panel.set(xlabel="the letters of a message")
panels[0].set(ylabel="steps of training")
figure.colorbar(shades, label="weight", ticks=[0, 0.05, 0.25, 0.5, 1])
show(
    figure,
    "The three messages. Read each from the top down. At first every letter has the same small weight. Step "
    "by step, the weight gathers on the one letter that holds the answer.",
    main=True,
)
say(
    f"On 500 new messages it gets {share_right:.0%} right. It puts more than {int(100 * share_looked)}% of "
    "its weight on the L or the R, wherever that stands. The query has learned to match those two keys."
)

# %% [markdown]
# ## Every token asks
#
# That reader had one query, which was the same for every message. In a language model, every token asks a
# question of its own. Each token is a vector, as in lesson 21. Three matrices of weights turn it into a query
# ("what am I looking for?"), a key ("what do I have?") and a value ("what do I pass on?"). One matrix
# product then gives the scores of every query with every key.
#
# As in lesson 20, a sum of $n$ products is about $\sqrt{n}$ times too large, so we divide by that.


# %%
def attention(Q, K, V, mask=0):
    scores = Q @ K.T / np.sqrt(K.shape[1])  # a row for each query
    weights = mp.softmax(scores + mask)
    return weights @ V, weights


rng = np.random.default_rng(0)
x = Tensor(rng.normal(size=(5, 4)))  # five tokens, each a vector of four
Wq, Wk, Wv = rng.normal(size=(3, 4, 4)) / 2
_, open_weights = attention(x @ Wq, x @ Wk, x @ Wv)

# %% [markdown]
# ## No peeking
#
# A language model must guess the next token, so it must not see it. We add minus infinity to the score of
# every later token. Its exponential is 0, so its weight is 0. This is the **causal mask**.

# %%
mask = np.triu(np.full((5, 5), -np.inf), 1)  # above the diagonal
mixed, masked_weights = attention(x @ Wq, x @ Wk, x @ Wv, mask)
mixed[2].sum().backward()  # from the third token's result alone

# %% hidden
predict(
    "How many of the five tokens get a gradient from the third token's result?",
    int(x.grad.any(axis=1).sum()),
    why="Itself, and the two before it. The gradients of a value and of its score are both multiplied by its "
    "weight, so where the weight is 0, nothing goes back.",
    mistakes={5: "The later tokens have a weight of 0.", 2: "A token may also attend to itself."},
)
figure, panels = plt.subplots(1, 2, figsize=(8.5, 4), sharey=True)
for panel, shown, title in zip(panels, [open_weights, masked_weights], ["no mask", "causal mask"]):
    panel.imshow(shown.data, cmap="Blues", vmin=0, vmax=1, extent=(0.5, 5.5, 5.5, 0.5))
    for (row, column), weight in np.ndenumerate(shown.data):
        ink = "white" if weight > 0.55 else "black"
        panel.text(
            column + 1, row + 1, f"{weight:.2f}" if weight else "0", color=ink, ha="center", va="center"
        )
    panel.set(title=title, xlabel="the token that is looked at", xticks=range(1, 6), yticks=range(1, 6))
    panel.grid(False)
panels[0].set(ylabel="the token that asks")
show(figure, "Each row of weights adds up to 1. With the mask, the first token has only itself.")

# %% [markdown]
# ## Several heads
#
# One row of weights can ask only one question. A letter may need two answers at once, such as "what came just
# before me?" and "where was the last vowel?". So we cut the queries, keys and values into pieces, and let
# each piece attend by itself. Each is a **head**. Then we lay their results side by side, and one more
# matrix mixes them.


# %%
def with_heads(x, Wq, Wk, Wv, Wo, heads):
    pieces = [np.split(x @ W, heads, axis=1) for W in (Wq, Wk, Wv)]
    results = [attention(Q, K, V, mask)[0] for Q, K, V in zip(*pieces)]
    return mp.concatenate(results, axis=1) @ Wo


Wo = rng.normal(size=(4, 4)) / 2
by_hand = with_heads(x, Wq, Wk, Wv, Wo, heads=2)

# %% [markdown]
# That is all there is in the library's `nn.Attention`. It keeps its weights with one row for each neuron, so
# we transpose ours. It also takes a batch of texts, so we give it a batch of one.

# %%
layer = nn.Attention(heads=2, causal=True, input_dim=4, dtype=float)
layer.in_proj_weight = np.vstack([Wq.T, Wk.T, Wv.T])
layer.out_proj.weight = Wo.T
from_layer = layer(x[None])[0]

# %% hidden
gap = np.abs(from_layer.data - by_hand.data).max()
say(f"The two results agree to {min(int(-np.log10(gap + 1e-15)), 12)} decimal places.")

# %% [markdown]
# In a recurrent network, the gradient from one token to another 100 places back passes through 100 steps, and
# fades. With attention there is a direct path between any two. The price is a score for every pair: twice
# the text takes four times the work.
#
# > **The idea.** Attention is a weighted average whose weights are computed from the input, so the gradient
# > can teach a network where to look.
#
# You now have every part of a GPT. Let's put them together.

# %% [markdown]
# ## Exercises
#
# ### 22.1 Forward and back by hand
#
# Two values, 2 and 10, have the weights 3/4 and 1/4. What is the result? And what are the gradients of the
# two scores? Give those as a list.

# %% exercise 22.1
result = ...
score_gradients = ...

check("22.1", result=result, score_gradients=score_gradients)

# %% [markdown]
# ### 22.2 Aim a query
#
# Three tokens have the keys $(1, 0)$, $(0, 1)$ and $(-1, -1)$. Find a query, as a list of two numbers, that
# gives the first two tokens a weight of about a half each. The scores are plain dot products.

# %% exercise 22.2
aimed = ...

check("22.2", aimed=aimed)

# %% [markdown]
# ### 22.3 A shorter memory
#
# Write a mask for `n` tokens that lets each one see only itself and the token just before it. It is an array
# of shape `(n, n)`, with 0 where a token may look and `-np.inf` elsewhere.


# %% exercise 22.3
def short_mask(n):
    return ...


check("22.3", short_mask=short_mask)

# %% glossary [markdown]
# ## New words
#
# - **attention**: A weighted average of values, whose weights are the softmax of how well each key matches a
#   query.
# - **query**: In attention, what a token is looking for.
# - **key**: In attention, what a token offers to be matched against a query.
# - **value**: In attention, what a token passes on when it is attended to.
# - **causal mask**: Scores of minus infinity that keep each token from attending to later ones.
# - **head**: One of several attentions that run side by side, each on its own piece of the vectors.
