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


# %% starter 9.3
# Part 5, from lesson 9: a network, and XOR.
class Network:
    def __init__(self, count, width):
        self.hidden = ...  # `width` Neurons, each with `count` inputs
        self.output = ...

    def __call__(self, inputs):
        return ...

    def parameters(self):
        return ...  # one list, with those of every neuron


def learn_xor():
    network = Network(2, 8)
    cases = [[Number(x1), Number(x2)] for x1 in (0, 1) for x2 in (0, 1)]

    def find_cost():
        outputs = [network(case) for case in cases]
        return mean_squared_error(outputs, [0, 1, 1, 0])

    train(find_cost, network.parameters(), rate=..., times=...)
    return [network(case).data for case in cases]


if __name__ == "__main__":
    print(learn_xor())

# %% hint 9.3 [markdown]
# Every hidden neuron gets the same `inputs`. The list of their outputs is the input of the output neuron,
# which therefore has `width` weights. Start from this lesson's learning rate, and if the outputs are still
# near 0.5, train for longer.


# %% solution 9.3
# Part 5, from lesson 9: a network, and XOR.
class Network:
    def __init__(self, count, width):
        self.hidden = [Neuron(count, tanh) for _ in range(width)]
        self.output = Neuron(width, sigmoid)

    def __call__(self, inputs):
        return self.output([neuron(inputs) for neuron in self.hidden])

    def parameters(self):
        neurons = [*self.hidden, self.output]
        return [p for neuron in neurons for p in neuron.parameters()]


def learn_xor():
    network = Network(2, 8)
    cases = [[Number(x1), Number(x2)] for x1 in (0, 1) for x2 in (0, 1)]

    def find_cost():
        outputs = [network(case) for case in cases]
        return mean_squared_error(outputs, [0, 1, 1, 0])

    train(find_cost, network.parameters(), rate=2, times=300)
    return [network(case).data for case in cases]


if __name__ == "__main__":
    print(learn_xor())

# %% solution 9.3 [markdown]
# That is a neural network library, and you wrote all of it: the numbers, the backward pass, the neuron and
# the training. It needs nothing but Python, so `python engine.py` runs it anywhere. Everything in the rest of
# this course is the same thing, made larger or faster.

# %% check 9.3
Number = engine.Number
small = Network(3, 4)
own = small.parameters()
assert all(isinstance(p, Number) for p in own), "parameters() should give one flat list of Numbers."
wanted = len(nn.MLP(3, [4, 1]).parameters())
assert len(set(map(id, own))) == len(own) == wanted, (
    f"A 3-4-1 network has {wanted} different parameters, and yours lists {len(set(map(id, own)))}."
)
given = [0.5, -1.0, 0.8]
got = small([Number(x) for x in given])
assert isinstance(got, Number), "The network should return one Number: that of its output neuron."
got.backward()
assert all(p.grad != 0 for p in own), "Some parameters get no gradient. Is a neuron cut off from the output?"
sums = [np.dot([w.data for w in unit.weights], given) + unit.bias.data for unit in small.hidden]
wanted = mp.sigmoid(np.dot([w.data for w in small.output.weights], np.tanh(sums)) + small.output.bias.data)
assert abs(got.data - wanted) < 1e-9, "The hidden neurons need tanh, and the output neuron needs sigmoid."

for seed in range(3):
    random.seed(seed)
    outputs = learn_xor()
    shown = ", ".join(f"{output:.2f}" for output in outputs)
    assert np.allclose(outputs, XOR, rtol=0, atol=0.2), (
        f"From one start, your network ends at {shown}. Try more epochs, or another learning rate."
    )

engine.train = lambda *arguments, **options: None
assert not np.allclose(learn_xor(), XOR, rtol=0, atol=0.2), "Let `train` find the answers."
print("Your engine says:", shown)
