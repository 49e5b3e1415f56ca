# %% [markdown]
# # Solutions to lesson 7

# %% hint 7.1 [markdown]
# The loss is $(3w - 5)^2$. Its gradient is twice the miss, times the input. Then take the learning rate times
# that gradient away from $w$.

# %% solution 7.1
new_weight = 1.6

# %% solution 7.1 [markdown]
# The miss is $3 - 5 = -2$, so the gradient is $2 \cdot (-2) \cdot 3 = -12$. Going against it raises the
# weight: $1 + 0.05 \cdot 12 = 1.6$.

# %% check 7.1
move = descend(lambda w: (3 * w - 5) ** 2, 1, rate=0.05, hops=1)[-1] - 1
assert abs(new_weight - (1 - move)) > 1e-6, "That goes uphill. Move against the gradient."
assert abs(new_weight - (1 + move / 3)) > 1e-6, "The gradient of a weight has the input as a factor."
assert abs(new_weight - move) > 1e-6, "That is how far the weight moves. It started at 1."
assert abs(new_weight - (1 + move / 2)) > 1e-6, "The slope of a square is twice the miss."
assert abs(new_weight - (1 + move)) < 1e-6, "Find the gradient first, and then scale it by the learning rate."

# %% hint 7.2 [markdown]
# Work out the gradient at $w = 1$. The ball has to move by 3 from there. What must you multiply by?

# %% solution 7.2
perfect_rate = 0.125

# %% solution 7.2 [markdown]
# The gradient is $2 \cdot (2w - 8) \cdot 2 = 8(w - 4)$, which is 8 times the distance from the bottom. So a
# rate of $1/8$ covers that distance exactly. At twice that rate the ball lands as high on the far side, and
# above 0.25 it diverges.

# %% check 7.2
for start in 1, 9:
    end = descend(valley, start, perfect_rate, hops=1)[-1]
    assert abs(end - 4) < 1e-6, f"From w = {start}, that rate lands on {end:g}. The bottom is at 4."

# %% hint 7.3 [markdown]
# Get a fresh cost on every trip round the loop. Gradients start from 0. A parameter's new `.data` is its old
# one, less the rate times its `.grad`.


# %% solution 7.3
def train(find_cost, parameters, rate, times):
    for _ in range(times):
        cost = find_cost()
        for p in parameters:
            p.grad = 0
        cost.backward()
        for p in parameters:
            p.data = p.data - rate * p.grad


# %% solution 7.3 [markdown]
# The loop knows nothing about cakes, or even about neurons. Unlike the perceptron's rule, it can train
# anything that has a cost and gradients.

# %% check 7.3
ball = Value(1)
train(lambda: valley(ball), [ball], 0.06, 3)
wanted = descend(valley, 1, rate=0.06, hops=3)[-1]
assert abs(ball.data - wanted) < 1e-9, f"Three hops on valley should reach {wanted:.3f}, not {ball:.3f}."

w1, w2, bias = Value(0), Value(0), Value(0)


def misses():
    return [mp.sigmoid(w1 * x1 + w2 * x2 + bias) - x1 * x2 for x1 in (0, 1) for x2 in (0, 1)]


train(lambda: sum(miss**2 for miss in misses()) / 4, [w1, w2, bias], 5, 100)
assert max(map(abs, misses())) < 0.3, "Your loop trains one parameter, but not three at once."
