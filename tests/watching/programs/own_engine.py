"""A learner's own engine and network, with nothing of ours in it."""

import math
import random


class Value:
    def __init__(self, data, parents=(), op=""):
        self.data, self.grad = data, 0.0
        self._prev, self._op = set(parents), op
        self._backward = lambda: None

    def _result(self, data, op, *pairs):
        made = Value(data, [parent for parent, _ in pairs], op)

        def hand_back():
            for parent, slope in pairs:
                parent.grad += slope * made.grad

        made._backward = hand_back
        return made

    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return self._result(self.data + other.data, "+", (self, 1), (other, 1))

    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        return self._result(self.data * other.data, "*", (self, other.data), (other, self.data))

    __radd__ = __add__

    def __pow__(self, n):
        return self._result(self.data**n, f"**{n}", (self, n * self.data ** (n - 1)))

    def tanh(self):
        return self._result(math.tanh(self.data), "tanh", (self, 1 / math.cosh(self.data) ** 2))

    def backward(self):
        finished = {}

        def visit(node):
            if node not in finished:
                for parent in node._prev:
                    visit(parent)
                finished[node] = True

        visit(self)
        self.grad = 1.0
        for node in reversed(finished):
            node._backward()


rng = random.Random(3)


class Neuron:
    def __init__(self, inputs):
        self.w = [Value(rng.uniform(-1, 1)) for _ in range(inputs)]
        self.b = Value(0.0)

    def __call__(self, x):
        total = self.b + sum(weight * each for weight, each in zip(self.w, x))
        return total.tanh()


class Layer:
    def __init__(self, inputs, size):
        self.neurons = [Neuron(inputs) for _ in range(size)]

    def __call__(self, x):
        return [neuron(x) for neuron in self.neurons]


class Network:
    def __init__(self, *sizes):
        self.layers = [Layer(sizes[i], sizes[i + 1]) for i in range(len(sizes) - 1)]

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x[0]

    def parameters(self):
        return [p for layer in self.layers for neuron in layer.neurons for p in [*neuron.w, neuron.b]]


net = Network(2, 4, 4, 1)
points, labels = [[0, 0.1], [0.2, 1], [1, 0.3], [1, 1]], [-1, 1, 1, -1]


def forward():
    guesses = [net(point) for point in points]
    loss = sum((guess + -label) ** 2 for guess, label in zip(guesses, labels))
    return loss


if __name__ == "__main__":
    for step in range(5):
        loss = forward()
        for p in net.parameters():
            p.grad = 0.0
        loss.backward()
        for p in net.parameters():
            p.data -= 0.05 * p.grad
        print(step, loss.data)
