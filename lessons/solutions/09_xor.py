# %% [markdown]
# # Solutions to lesson 9

# %% hint 9.1 [markdown]
# Both hidden units are on. The output unit is linear, so its $\delta$ is twice the miss. Send that back along
# the weight of $-2$, and then multiply by the input that our weight listens to.

# %% solution 9.1
answer = 0.5
gradient = 1

# %% solution 9.1 [markdown]
# Forward, `count` is 1.5 and `both` is 0.5, so the output is 0.5. Backward, the output's $\delta$ is
# $2(0.5 - 1) = -1$. The `both` unit gets $-1 \cdot (-2) = 2$, and its ReLU is on, so its $\delta$ is 2. Times
# $x_2 = 0.5$, that is 1.

# %% check 9.1
weight = Value(1)
result = mp.relu(1 + 0.5) - 2 * mp.relu(1 + weight * 0.5 - 1)
((result - 1) ** 2).backward()
assert abs(answer - result.data) < 1e-9, "Work out count and both first. The second has a bias of -1."
assert gradient != -weight.grad, (
    "The output is right. For the gradient, count the minus signs: there are two."
)
assert gradient != weight.grad / 0.5, "That is the unit's delta. A weight's gradient needs its input too."
assert abs(gradient - weight.grad) < 0.005, (
    "The output is right. Now make the three moves of lesson 8, from the end."
)

# %% hint 9.2 [markdown]
# A layer returns a list, with the neuron of exercise 1.3 worked out once for each `(weights, bias)`. In the
# network, one layer's outputs become the next one's inputs.


# %% solution 9.2
def run_layer(layer, inputs):
    outputs = []
    for weights, bias in layer:
        z = sum(w * x for w, x in zip(weights, inputs)) + bias
        outputs.append(mp.relu(z))
    return outputs


def run_network(network, inputs):
    for layer in network:
        inputs = run_layer(layer, inputs)
    return inputs


# %% solution 9.2 [markdown]
# That is all that `nn.MLP` computes. Make the weights Values, and you can train it with no further code,
# since the engine supplies the backward pass.

# %% check 9.2
network = [[([1, 1], 0), ([1, 1], -1)], [([1, -2], 0)]]
tries = [("the layer of lookouts", network[:1], case, lookouts(*case)) for case in CASES]
tries += [("the XOR network", network, case, [target]) for case, target in zip(CASES, XOR)]
tries += [
    ("a 3-1-2 network", [[([2, -1, 3], 1)], [([2], 1), ([-1], 0)]], (1, 4, 2), [11, 0]),
    ("a 1-1-1-1 network", [[([-1], 0.1)], [([3], 0.2)], [([0.5], 0.2)]], (2,), [0.3]),
]
for name, layers, case, wanted in tries:
    got = run_network(layers, list(case))
    assert hasattr(got, "__len__"), "Return a list, with an output for each neuron of the last layer."
    assert len(got) == len(wanted) and all(abs(a - b) < 1e-9 for a, b in zip(got, wanted)), (
        f"For {list(case)}, {name} should give {list(wanted)}, and yours gives {got}."
    )
