# %% [markdown]
# # Solutions to lesson 14

# %% hint 14.1 [markdown]
# For $c$ = 0, 1, 2 and 3 the answers must be 0, 1, 0 and 0. At $c = 1$ only the first neuron is awake, which
# settles its weight. Then $c = 2$ settles the second, and $c = 3$ the third.

# %% solution 14.1
output_weights = [1, -2, 1]

# %% solution 14.1 [markdown]
# Each weight is a change of slope: up by 1, then down by 2 to turn round, then up by 1 to level off. Parity
# has 1, $-2$ and 2, so that it climbs again.

# %% check 14.1
assert np.shape(output_weights) == (3,), "Give a list of three weights."
for ones in 1, 2, 3:
    result = mp.dot(output_weights, mp.relu(ones - np.arange(3)))
    assert np.isclose(result, ones == 1), f"When the sum is {ones}, your network gives {result:g}."

# %% hint 14.2 [markdown]
# The graph bends in three places, so put one ReLU at each. Its weight is the change of slope there. The
# slopes go 0, 1, $-1$, 0.


# %% solution 14.2
def tent(x, centre):
    gap = x - centre
    return mp.relu(gap + 1) - 2 * mp.relu(gap) + mp.relu(gap - 1)


# %% solution 14.2 [markdown]
# A row of these, each scaled to the curve's height at its centre, joins the dots with straight lines. So one
# hidden layer of ReLUs can copy a curve too.

# %% check 14.2
from micrograd_plus.engine import ordered

for peak in 0, 2.5:
    for place in peak + np.arange(-3, 3.25, 0.25):
        height, needed = tent(place, peak), max(0, 1 - abs(place - peak))
        assert np.isclose(height, needed), f"tent({place}, {peak}) should be {needed:g}, and is {height:g}."
made = tent(Value(0.5), 0)
steps = [node.operation.name for node in ordered(made) if node.operation] if isinstance(made, Value) else []
assert steps.count("relu") == 3, "The shape is right. Now make it from three ReLUs, as three neurons would."

# %% hint 14.3 [markdown]
# The first round turns 16 numbers into 8. Go on until one is left, and count the XORs of each round.

# %% solution 14.3
rounds = 4
xors = 15

# %% solution 14.3 [markdown]
# There are $8 + 4 + 2 + 1 = 15$, the same as in the chain. But twice the inputs now add only one layer.

# %% check 14.3
players, matches = [1] * 16, []
while len(players) > 1:
    players = [xor(*pair) for pair in zip(players[::2], players[1::2])]
    matches.append(len(players))
assert (xors, rounds) != (len(matches), sum(matches)), "Those are the wrong way round."
assert rounds == len(matches), "Each round halves the numbers that are left. Count the rounds until one is."
assert xors == sum(matches), "The depth is right. Each XOR turns two numbers into one: add up all the rounds."
