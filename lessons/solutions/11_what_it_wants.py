# %% [markdown]
# # Solutions to lesson 11

# %% hint 11.1 [markdown]
# Write the target as a one-hot list. The gradient is what the network said, minus what it should have said.

# %% solution 11.1
gradient = [-0.8, 0.7, 0.1]

# %% solution 11.1 [markdown]
# It is $p - y$, with $y = [1, 0, 0]$. The three add up to 0, as they always do: a softmax can give
# probability to one class only by taking it from the others.

# %% check 11.1
slopes = mp.grad(lambda sums: nn.cross_entropy(sums, 0))(np.log([0.2, 0.7, 0.1]))
assert np.shape(gradient) == (3,), "Give a list of three numbers, one for each logit."
assert not np.allclose(gradient, -slopes), "Those are the wishes. The gradient points the other way."
assert np.any(np.asarray(gradient)[1:]), (
    "The wrong classes have gradients too: each is in the softmax's total."
)
assert np.allclose(gradient, slopes), "Each logit's gradient needs its own probability and its own target."

# %% hint 11.2 [markdown]
# Suppose that the piano and the violin are both playing. What should their two outputs be, and which
# activations are able to say that?

# %% solution 11.2
activation = "sigmoid"

# %% solution 11.2 [markdown]
# These are five separate questions of yes or no, so each gets its own sigmoid, and the loss is the binary
# cross-entropy. A softmax would make the instruments compete for a total of 1.

# %% check 11.2
chosen = str(getattr(activation, "__name__", activation)).strip().lower()
assert chosen in ("linear", "sigmoid", "softmax"), "Give one of the three names."
duet = nn.ACTIVATIONS[chosen](Tensor([9, 9, -9, -9, -9])).data
assert 0 <= duet.min() <= duet.max() <= 1, "Each output should be a probability, between 0 and 1."
assert duet[:2].min() > 0.9, "Those outputs add up to 1, so they cannot be sure of two instruments at once."

# %% hint 11.3 [markdown]
# Start with `shifted = logits - logits.max()`. Then copy the two lines that made `p` and `surprise` in the
# lesson. Stay away from `.data`, which would cut the loss off from the graph.


# %% solution 11.3
def cross_entropy(logits, label):
    shifted = logits - logits.max()
    p = shifted.exp() / shifted.exp().sum()
    return -p[label].log()


# %% solution 11.3 [markdown]
# After the shift the largest exponential is exactly 1, so the total is never huge and never 0. One danger is
# left. If the right class is some 750 behind the leader, its probability rounds to 0, which has no logarithm.
# Lesson 24 finds a formula that never forms the probability. That is why libraries take logits, and do the
# softmax and the logarithm together.

# %% check 11.3
for sums, right in (
    ([1, 2, 0.5], 0),
    ([0, 3, -1, 2], 3),
    ([1000, 999, 0], 1),
    ([-1000, 1000], 1),
    ([-1000, -1001], 0),
):
    given, ours = Tensor(sums), Tensor(sums)
    expected = nn.cross_entropy(ours, right, from_logits=True)
    expected.backward()
    try:
        got = cross_entropy(given, right)
    except mp.MicrogradError as error:
        raise AssertionError(f"It fails on the logits {sums}: {error}") from None
    assert isinstance(got, (Tensor, Value)), "Return a Tensor, so that the gradient can flow back."
    assert np.size(got.data) == 1, "A loss is one number. Pick out the probability of the right class."
    assert np.allclose(got.data, expected.data), (
        f"For {sums} and class {right}, the loss should be {expected.item():.4g}, and not {got.item():.4g}."
    )
    assert np.allclose(mp.grad(cross_entropy)(np.array(sums, float), right), ours.grad), (
        "The loss is right, but its gradient is not. A number that you take from `.data` is cut off from "
        "the graph."
    )
