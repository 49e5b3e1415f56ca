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


# %% starter 7.3
# Part 3, from lesson 7: a cost, and gradient descent.
def mean_squared_error(outputs, targets):
    total = Number(0)
    for output, target in zip(outputs, targets):
        total = total + ...
    return total * ...


def train(find_cost, parameters, rate, times):
    for _ in range(times):
        cost = ...
        for p in parameters:
            p.grad = ...
        cost.backward()
        for p in parameters:
            p.data = ...


# %% hint 7.3 [markdown]
# Your engine cannot divide, so to take an average, multiply by `Number(1 / len(outputs))`. In `train`, get a
# fresh cost on every trip round the loop. Gradients start from 0. A parameter's new `.data` is its old one,
# less the rate times its `.grad`.


# %% solution 7.3
# Part 3, from lesson 7: a cost, and gradient descent.
def mean_squared_error(outputs, targets):
    total = Number(0)
    for output, target in zip(outputs, targets):
        total = total + (output - Number(target)) ** 2
    return total * Number(1 / len(outputs))


def train(find_cost, parameters, rate, times):
    for _ in range(times):
        cost = find_cost()
        for p in parameters:
            p.grad = 0
        cost.backward()
        for p in parameters:
            p.data = p.data - rate * p.grad


# %% solution 7.3 [markdown]
# Your engine has just learned something. The loop knows nothing about cakes, or even about neurons. Unlike
# the perceptron's rule, it can train anything that has a cost and gradients.

# %% check 7.3
Number = engine.Number
for said, targets in ([1.0, 4.0, -2.0], [2, 1, -2.5]), ([0.5], [3]):
    outputs, true = [Number(each) for each in said], mp.Tensor(said)
    got, wanted = mean_squared_error(outputs, targets), ((true - targets) ** 2).mean()
    assert isinstance(got, Number), "The cost must be a Number, so that we can go backward from it."
    assert abs(got.data - wanted.item()) < 1e-9, (
        f"For outputs {said} and targets {targets}, the cost is {wanted.item():g}, and you get {got.data:g}."
    )
    got.backward()
    wanted.backward()
    assert np.allclose([each.grad for each in outputs], true.grad), (
        "The cost is right, but its gradients are not. Taking an output's .data cuts it off from the graph."
    )

ball = Number(1)
train(lambda: (Number(2) * ball - Number(8)) ** 2, [ball], 0.06, 3)
wanted = descend(valley, 1, rate=0.06, hops=3)[-1]
assert isinstance(ball.data, int | float), "A parameter's .data must stay a plain number."
assert abs(ball.data - wanted) < 1e-9, (
    f"Three hops down the valley should reach {wanted:.3f}, and yours reach {ball.data:.3f}."
)

learned = [Number(1), Number(1), Number(1)]


def cost_of_cakes():
    mixes = [Number(sugar) * learned[0] + Number(salt) * learned[1] + learned[2] for sugar, salt, _ in CAKES]
    return mean_squared_error([mix.relu() for mix in mixes], [target for *_, target in CAKES])


train(cost_of_cakes, learned, 0.1, 500)
assert np.allclose([p.data for p in learned], [p.data for p in recipe], atol=0.01), (
    "Your loop trains one parameter, but not three at once."
)
print("Your engine found: sugar {:.2f}   salt {:.2f}   dough {:.2f}".format(*(p.data for p in learned)))
