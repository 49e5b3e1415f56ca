# %% [markdown]
# # Solutions to lesson 22

# %% hint 22.1 [markdown]
# The result is the weighted average. Each score's gradient is its weight, times its value minus the result.

# %% solution 22.1
result = 4
score_gradients = [-1.5, 1.5]

# %% solution 22.1 [markdown]
# The result is $1.5 + 2.5 = 4$. The gradients are $0.75 \times (2 - 4)$ and $0.25 \times (10 - 4)$. They add
# up to 0, as they must: raising both scores alike changes no weight.

# %% check 22.1
trial_scores = [Value(np.log(3)), Value(0)]
average = mp.dot(mp.softmax(trial_scores), [2, 10])
average.backward()
assert np.isclose(result, average.data), "Multiply each value by its weight, and add."
assert np.shape(score_gradients) == (2,), "Give a list of two gradients."
assert not np.allclose(score_gradients, [0.75, 0.25]), "Those are the gradients of the values."
assert np.allclose(score_gradients, [each.grad for each in trial_scores]), (
    "The result is right. For each score, multiply its weight by its value minus the result."
)

# %% hint 22.2 [markdown]
# The first two scores must be equal, and both far above the third.

# %% solution 22.2
aimed = [3, 3]

# %% solution 22.2 [markdown]
# The query (3, 3) gives the scores 3, 3 and $-6$. The direction of a query says which keys it likes, and its
# length says how choosy it is.

# %% check 22.2
assert np.shape(aimed) == (2,), "Give a list of two numbers."
found = mp.softmax(np.array([[1, 0], [0, 1], [-1, -1]]) @ np.array(aimed, float))
assert np.allclose(found[:2], 0.5, atol=0.02), f"That query gives the weights {found.round(2)}."

# %% hint 22.3 [markdown]
# Start with `np.full((n, n), -np.inf)`. In row `i`, set columns `i` and `i - 1` to 0. Take care in row 0,
# where column $-1$ would be the last token.


# %% solution 22.3
def short_mask(n):
    mask = np.full((n, n), -np.inf)
    for i in range(n):
        mask[i, max(i - 1, 0) : i + 1] = 0
    return mask


# %% solution 22.3 [markdown]
# With such a mask, the work need grow only in step with the text. News still travels further, by one token
# for each layer of attention.

# %% check 22.3
for size in 5, 2, 3:
    found = np.asarray(short_mask(size), float)
    assert found.shape == (size, size), f"For {size} tokens the mask has the shape ({size}, {size})."
    for (asker, seen), entry in np.ndenumerate(found):
        needed = 0 if asker - seen in (0, 1) else -np.inf
        assert entry == needed, f"For {size} tokens, entry [{asker}, {seen}] should be {needed}, not {entry}."
