# %% [markdown]
# # Solutions to lesson 8

# %% hint 8.1 [markdown]
# Start from $2(a^{(2)} - y)$, which is negative here. Then make the three moves for neuron 2, and the first
# two for neuron 1. Each sigmoid's slope comes from its own output.

# %% solution 8.1
grad_w2 = -0.2
grad_b1 = 0.2
grad_w1 = 0.6

# %% solution 8.1 [markdown]
# The gradient of the output is $2(0.5 - 1) = -1$, so $\delta^{(2)} = -1 \cdot 0.25 = -0.25$. Times the input
# 0.8, that is $-0.2$ for the weight. The message back is $-0.25 \cdot (-5) = 1.25$. So
# $\delta^{(1)} = 1.25 \cdot 0.16 = 0.2$, which is the bias's gradient, and the weight's is 3 times that.

# %% check 8.1
w1, b1, w2 = Value(0), Value(np.log(0.8 / 0.2)), Value(-5)  # these give the outputs in the question
((mp.sigmoid(w2 * mp.sigmoid(w1 * 3 + b1) + 4) - 1) ** 2).backward()
assert abs(grad_w2 + w2.grad) > 0.005, "Check the sign of grad_w2. The miss is the output minus the target."
assert abs(grad_w2 - w2.grad) < 0.005, (
    "For grad_w2, multiply twice the miss, the slope, and neuron 2's input."
)
assert abs(grad_b1 - b1.grad) < 0.005, "grad_w2 is right. For grad_b1, go back through a weight and a slope."
assert abs(grad_w1 - w1.grad) < 0.005, "Two are right. For grad_w1, multiply neuron 1's delta by its input."

# %% hint 8.2 [markdown]
# Go forward first, and note which ReLUs are on. Find $\delta$ for the output, then for each of the three. The
# first neuron adds up three messages, each a $\delta$ times a weight.

# %% solution 8.2
gradient = 8

# %% solution 8.2 [markdown]
# Forward, $a = 2$. The three neurons give 6, 2 and 0, since the third is off. The output is $6 - 4 + 0 = 2$.
# Backward, the output's $\delta$ is 4, and the three have $\delta$ of 4, $-8$ and 0. Their messages add up to
# $4 \cdot 3 - 8 \cdot 1 + 0 = 4$. The first ReLU is on, so its $\delta$ is 4, and times the input that is 8.


# %% check 8.2
def wide_cost(w, activation):
    a = mp.relu(w * 2)
    return (activation(3 * a) - 2 * activation(a) + 5 * activation(-2 * a)) ** 2


wanted = mp.grad(wide_cost)(1.0, mp.relu)
assert gradient != mp.grad(wide_cost)(1.0, lambda z: z), "One of the three ReLUs is off."
assert gradient != wanted / 2, "Nearly. Did you double the miss, and multiply by the input at the end?"
assert abs(gradient - wanted) < 0.05, (
    "Add up the messages from all three neurons. One that is off sends back 0."
)

# %% hint 8.3 [markdown]
# The three blanks are the three moves. The slope uses the neuron's output, and the weight's gradient uses its
# input.


# %% solution 8.3
def weight_gradients(weights, biases, x, target):
    a = [x]
    for w, b in zip(weights, biases):
        a.append(mp.tanh(w * a[-1] + b))

    grads = [0] * len(weights)
    grad_a = 2 * (a[-1] - target)
    for i in reversed(range(len(weights))):
        delta = grad_a * (1 - a[i + 1] ** 2)
        grads[i] = delta * a[i]
        grad_a = delta * weights[i]
    return grads


# %% solution 8.3 [markdown]
# Only move 1 knows which activation is in use. Notice too that the backward pass needs every output of the
# forward pass. That is why training a network takes so much more memory than using one.

# %% check 8.3
for numbers, biases in (
    ([0.7], [0.1]),
    ([0.5, -1.2], [0.3, 0.2]),
    ([1.1, -0.6, 0.9, 1.4], [0, 0.4, -0.3, 0.2]),
):
    weights, signal = [Value(number) for number in numbers], 1.5
    for weight, bias in zip(weights, biases):
        signal = mp.tanh(weight * signal + bias)
    ((signal - 0.25) ** 2).backward()
    found = weight_gradients(numbers, biases, 1.5, 0.25)
    assert len(found) == len(numbers), "Return one gradient for each weight."
    for i, weight in reversed(list(enumerate(weights))):
        assert abs(found[i] - weight.grad) < 1e-9, (
            f"In a chain of {len(numbers)}, grads[{i}] should be {weight.grad:.4f}, not {found[i]:.4f}."
        )

# %% starter 8.4
# Part 4, from lesson 8: a neuron.
import random


class Neuron:
    def __init__(self, count, activation):
        self.weights = ...  # Numbers, each from random.uniform(-1, 1)
        self.bias = ...
        self.activation = activation  # a function, such as sigmoid

    def __call__(self, inputs):
        z = ...
        return self.activation(z)

    def parameters(self):
        return ...  # a list of the weights, and then the bias


# %% hint 8.4 [markdown]
# Make a new `Number` for each weight, with a list comprehension. For the sum, start from the bias, and add
# each weight times its input in a loop. (Python's `sum` starts from a plain 0, which your engine cannot add.)

# %% solution 8.4
# Part 4, from lesson 8: a neuron.
import random


class Neuron:
    def __init__(self, count, activation):
        self.weights = [Number(random.uniform(-1, 1)) for _ in range(count)]
        self.bias = Number(0)
        self.activation = activation  # a function, such as sigmoid

    def __call__(self, inputs):
        z = self.bias
        for weight, x in zip(self.weights, inputs):
            z = z + weight * x
        return self.activation(z)

    def parameters(self):
        return [*self.weights, self.bias]


# %% solution 8.4 [markdown]
# The three moves are nowhere in this code, and yet your engine made them. They are simply what `backward`
# does when it meets a sum, a product and an activation. One more lesson, and it will train a network.

# %% check 8.4
Number = engine.Number
wide = Neuron(40, engine.tanh)
assert len(wide.weights) == 40 and all(isinstance(p, Number) for p in [*wide.weights, wide.bias]), (
    "A neuron needs one weight for each input, and a bias, and each must be a Number."
)
starts = [weight.data for weight in wide.weights]
assert len(set(starts)) == 40, "Your weights start equal. Draw a new random number for each one."
assert -1 <= min(starts) < 0 < max(starts) <= 1, "The weights should start between -1 and 1."
assert wide.bias.data == 0, "The bias should start at 0."
assert list(map(id, wide.parameters())) == list(map(id, [*wide.weights, wide.bias])), (
    "parameters() should list the neuron's own Numbers: the weights, and then the bias."
)
assert len(wide.weights) == 40, "parameters() has changed the list of weights. Make a new list."

wide.bias.data, given = 0.3, np.linspace(-0.2, 0.1, 40).tolist()
got, wanted = wide([Number(x) for x in given]).data, mp.tanh(np.dot(starts, given) + 0.3)
assert abs(got - wanted) < 1e-9, (
    "Multiply each input by its weight, add the bias once, and apply the activation."
)

row, signal = [Neuron(1, engine.sigmoid) for _ in neurons], Number(a0.data)
for neuron, (_, weight, bias, *_) in zip(row, neurons.values()):
    neuron.weights[0].data, neuron.bias.data = weight.data, bias.data
    signal = neuron([signal])
engine.mean_squared_error([signal], [y]).backward()
for place in 3, 2, 1:
    for name, got, true in zip(("weight", "bias"), row[place - 1].parameters(), neurons[place][1:3]):
        assert abs(got.grad - true.grad) < 1e-9, (
            f"The {name} of neuron {place} should get a gradient of {true.grad:.3f}, and gets "
            f"{got.grad:.3f}. "
            "Taking a Number's .data cuts it off from the graph."
        )
print("Your engine gives the weights", ", ".join(f"{neuron.weights[0].grad:.3f}" for neuron in row))
