# %% [markdown]
# # Solutions to lesson 18

# %% hint 18.1 [markdown]
# Now $w$ is used three times. Each use contributes the state that it multiplied (8, 6 or 4), halved once for
# every step that comes after it.

# %% solution 18.1
slope = 9

# %% solution 18.1 [markdown]
# From the last step to the first, the contributions are $4$, $0.5 \cdot 6 = 3$ and $0.25 \cdot 8 = 2$. The
# fourth clap itself plays no part, since $w$ never multiplies it.

# %% check 18.1
assert slope != s3.data, "That is the last step's contribution alone. The earlier steps used w too."
assert slope != s3.data + s2.data + x1.data, "An early contribution is halved by each step that follows it."
wanted = mp.grad(lambda w: w * (w * (w * 8 + 2) + 1) + 3)(0.5)
assert slope != w.grad, "That is the answer for three claps. The fourth step uses w once more."
assert np.isclose(slope, wanted), "Add up three contributions, one for each use of w."

# %% hint 18.2 [markdown]
# The gradient is multiplied by the gate 1,000 times. Try `mp.sigmoid(n) ** 1000` for a few whole numbers `n`.
# In a terminal, type `python` to get a prompt for that.

# %% solution 18.2
head_start = 8

# %% solution 18.2 [markdown]
# A head start of 7 leaves 40% of the gradient, and 8 leaves 72%. Each 1 that you add makes the memory last
# nearly three times as long.

# %% check 18.2
assert head_start % 1 == 0, "Give a whole number."
assert first_clap_counts(mp.sigmoid(head_start), 1001) >= 0.5, "Less than half is left after 1,000 steps."
assert first_clap_counts(mp.sigmoid(head_start - 1), 1001) < 0.5, "That is enough, but so is a smaller one."

# %% hint 18.3 [markdown]
# Each step computed `w * earlier_state + clap`. The product has two inputs, so the upstream gradient goes two
# ways: to `w`, where it adds to the total, and to the earlier state, where it becomes the next `upstream`.


# %% solution 18.3
def echo_slope(w, claps):
    states = [claps[0]]
    for clap in claps[1:]:
        states.append(w * states[-1] + clap)

    total, upstream = 0, 1
    for earlier_state in reversed(states[:-1]):
        total += earlier_state * upstream
        upstream *= w
    return total


# %% solution 18.3 [markdown]
# The first line is the fork: the contributions add up. The second is the vanishing gradient: one more factor
# of $w$ for each step back. The list of states is why a longer sequence takes more memory to train on.

# %% check 18.3
for number, claps in (0.5, [8, 2]), (0.5, [8, 2, 1]), (-2, [1, 3, 0, 2, 5]):
    weight, state = Value(number), claps[0]
    for clap in claps[1:]:
        state = weight * state + clap
    state.backward()
    got = echo_slope(number, claps)
    assert np.size(got) == 1 and np.isclose(got, weight.grad), (
        f"For w = {number} and the claps {claps}, the engine finds {weight.grad:g}, and you give {got}."
    )
