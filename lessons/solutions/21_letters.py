# %% [markdown]
# # Solutions to lesson 21

# %% hint 21.1 [markdown]
# Find each `a`, and write down the token that comes after it. The dot is a token too.

# %% solution 21.1
n_after_a = 2 / 3

# %% solution 21.1 [markdown]
# There are three of `a`. Two are followed by `n`, and the last by the dot.

# %% check 21.1
assert n_after_a != 1, "The last `a` is followed by something too: the dot."
assert abs(n_after_a - 2 / 3) < 0.01, "Divide the times that n follows a by the times that a comes up."

# %% hint 21.2 [markdown]
# Loop over `zip(picked, upstream)`, and add each row of `upstream` into its token's row.


# %% solution 21.2
def lookup_backward(weights, picked, upstream):
    gradient = np.zeros(weights.shape)
    for token, row in zip(picked, upstream):
        gradient[token] += row
    return gradient


# %% solution 21.2 [markdown]
# `gradient[picked] += upstream` looks the same, but NumPy then writes each row only once, so a repeated token
# loses all but its last share. `np.add.at(gradient, picked, upstream)` is the loop in one call.

# %% check 21.2
trial = np.random.default_rng(0)
for picked in np.array([2, 0, 3]), np.array([1, 4, 1, 1]):
    numbers, upstream = trial.normal(size=(5, 3)), trial.normal(size=(len(picked), 3))
    claimed, weights = (
        lookup_backward(numbers.copy(), picked, upstream.copy()),
        Tensor(numbers, label="weights"),
    )
    assert np.shape(claimed) == weights.shape, "The gradient has the shape of the whole table."
    report = mp.check_gradients((weights[picked] * upstream).sum(), {weights: claimed})
    assert report.ok, report.message

# %% hint 21.3 [markdown]
# `mp.softmax` takes an array of scores. Divide first.


# %% solution 21.3
def probabilities_at(scores, temperature):
    return mp.softmax(scores / temperature)


# %% solution 21.3 [markdown]
# A low temperature stretches the gaps between the scores, so the likeliest letter nearly always wins, and
# the model writes the same few words again and again. A high one evens the probabilities out, towards
# nonsense.

# %% check 21.3
trial_scores = np.array([2.0, 1.0, -1.0])
for heat in 1, 0.5, 4:
    needed = np.exp(trial_scores / heat) / np.exp(trial_scores / heat).sum()
    found = probabilities_at(trial_scores.copy(), heat)
    assert np.shape(found) == (3,), "Give one probability for each score."
    assert np.allclose(found, needed), (
        f"At a temperature of {heat} they should be {needed.round(2)}, and are {np.round(found, 2)}."
    )
