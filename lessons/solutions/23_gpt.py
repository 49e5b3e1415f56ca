# %% [markdown]
# # Solutions to lesson 23

# %% hint 23.1 [markdown]
# Each of `Wq`, `Wk`, `Wv` and `Wo` has `WIDTH` rows and `WIDTH` columns.

# %% solution 23.1
attention_weights = 4 * 32 * 32

# %% solution 23.1 [markdown]
# There are 4,096, four times as many as before. Twice the width costs four times the weights.

# %% check 23.1
at_present = sum(len(row) for row in Wq + Wk + Wv + Wo)
assert attention_weights != 2 * at_present, "Both the rows and the columns double."
assert attention_weights == 4 * at_present, "Count the weights of one matrix of 32 by 32, and take four."

# %% hint 23.2 [markdown]
# Make two empty lists for the keys and the values, and pass the same two for every token. Only the scores
# after the last token matter. `np.argmax` of their `.data` gives the place of the largest.


# %% solution 23.2
def likeliest_after(start):
    keys, values = [], []
    for token in as_tokens(start)[:-1]:
        scores = next_scores(token, keys, values)
    return ALPHABET[np.argmax([each.data for each in scores])]


# %% solution 23.2 [markdown]
# The two lists are the model's whole memory. A chatbot keeps them in the same way, so that it need not read
# the conversation again for each new token.

# %% check 23.2
for beginning in "q", "", "wei", "slope", "th", "in", "bra", "mi":
    memory = [], []
    with mp.no_grad():
        last = [next_scores(token, *memory) for token in as_tokens(beginning)[:-1]][-1]
        needed, found = ALPHABET[last.index(max(last))], likeliest_after(beginning)
    assert found == needed, (
        f"After {beginning!r} the largest score is that of {needed!r}, but you gave {found!r}. "
        "Does every call get the same two lists?"
    )

# %% hint 23.3 [markdown]
# A word of $n$ letters has $n + 1$ targets. Multiply the mean by that to get the sum, and then undo the minus
# and the logarithm.


# %% solution 23.3
def probability_of(word):
    return np.exp(-(len(word) + 1) * word_loss(as_tokens(word)).data)


# %% solution 23.3 [markdown]
# Try "slope" and "xqzzk". Lowering the loss is the same as making the training words likely.

# %% check 23.3
for trial in "rate", "slope":
    memory, needed, trial_tokens = ([], []), 1.0, as_tokens(trial)
    for at, target in enumerate(trial_tokens[1:]):
        needed *= mp.softmax(next_scores(trial_tokens[at], *memory))[target].data
    found = probability_of(trial)
    assert not isinstance(found, Value), "Return a plain number: take the loss's .data."
    assert np.isclose(found, needed, atol=0), f"For {trial!r} it should be {needed:.3g}, and is {found:.3g}."
