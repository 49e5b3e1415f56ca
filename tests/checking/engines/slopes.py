"""Each result stores its local derivatives, and one loop does the rest. It has __slots__."""

from __future__ import annotations

from math import cos, erf, exp, log, pi, sin, sqrt


def sigmoid(x):
    return 1 / (1 + exp(-x))


class Value:
    __slots__ = ("_children", "_slopes", "data", "grad")

    def __init__(self, data, children=(), slopes=()):
        self.data, self.grad = data, 0
        self._children, self._slopes = children, slopes

    @staticmethod
    def wrap(x) -> Value:
        return x if isinstance(x, Value) else Value(x)

    def __add__(self, other):
        other = self.wrap(other)
        return Value(self.data + other.data, (self, other), (1, 1))

    def __sub__(self, other):
        other = self.wrap(other)
        return Value(self.data - other.data, (self, other), (1, -1))

    def __mul__(self, other):
        other = self.wrap(other)
        slopes = (other.data, self.data)
        return Value(self.data * other.data, (self, other), slopes)

    def __truediv__(self, other):
        other = self.wrap(other)
        top = 1 / other.data
        bottom = -self.data / other.data**2
        return Value(self.data / other.data, (self, other), (top, bottom))

    def __pow__(self, other):
        if isinstance(other, Value):
            return (self.log() * other).exp()
        return Value(self.data**other, (self,), (other * self.data ** (other - 1),))

    def __radd__(self, other):
        return self + other

    def __rsub__(self, other):
        return Value(other) - self

    def __rmul__(self, other):
        return self * other

    def __rtruediv__(self, other):
        return Value(other) / self

    def __rpow__(self, other):
        return Value(other) ** self

    def __abs__(self):
        return self if self.data > 0 else self * -1

    def exp(self):
        return Value(exp(self.data), (self,), (exp(self.data),))

    def log(self):
        if self.data <= 0:
            raise ValueError("log needs a positive number")
        return Value(log(self.data + 1e-9), (self,), (1 / self.data,))

    def cos(self):
        return Value(cos(self.data), (self,), (-sin(self.data),))

    def sigmoid(self):
        s = sigmoid(self.data)
        return Value(s, (self,), (s * (1 - s),))

    def leaky_relu(self, leak=0.2):
        factor = 1 if self.data > 0 else leak
        return Value(factor * self.data, (self,), (factor,))

    def gelu(self):
        x = self.data
        below = (1 + erf(x / sqrt(2))) / 2
        return Value(x * below, (self,), (below + x * exp(-x * x / 2) / sqrt(2 * pi),))

    def cube(self):
        return Value(self.data**3, (self,), (3 * self.data**2,))

    def square(self):
        return self * self

    def maximum(self, other):
        return self if self.data > other.data else other

    def detach(self):
        return Value(self.data)

    def step(self, rate=0.1):
        self.data -= rate * self.grad

    def save(self):
        open("saved.txt", "w").close()

    def backward(self):
        order, done, stack = [], set(), [(self, False)]
        while stack:
            node, is_ready = stack.pop()
            if is_ready:
                order.append(node)
            elif node not in done:
                done.add(node)
                stack.append((node, True))
                stack.extend((child, False) for child in node._children)
        self.grad = 1
        for node in order[::-1]:
            for child, slope in zip(node._children, node._slopes):
                child.grad += slope * node.grad
