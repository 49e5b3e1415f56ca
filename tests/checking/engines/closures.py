"""Each result carries a function that passes its gradient back. A training demo follows."""

import math
import random

import a_plotting_library_that_is_not_installed as plt


class Value:
    def __init__(self, data, parents=(), op=""):
        self.data = data
        self.grad = 0.0
        self._prev = set(parents)
        self._op = op
        self._backward = lambda: None

    def __add__(self, rhs):
        if not isinstance(rhs, Value):
            rhs = Value(rhs)
        total = Value(self.data + rhs.data, (self, rhs), "+")

        def push():
            self.grad += total.grad
            rhs.grad += total.grad

        total._backward = push
        return total

    def __mul__(self, rhs):
        rhs = rhs if isinstance(rhs, Value) else Value(rhs)
        product = Value(self.data * rhs.data, (self, rhs), "*")

        def push():
            self.grad += rhs.data * product.grad
            rhs.grad += self.data * product.grad

        product._backward = push
        return product

    def __pow__(self, n):
        assert isinstance(n, int | float)
        raised = Value(self.data**n, (self,), "pow")

        def push():
            self.grad += n * self.data ** (n - 1) * raised.grad

        raised._backward = push
        return raised

    def tanh(self):
        t = (math.exp(2 * self.data) - 1) / (math.exp(2 * self.data) + 1)
        squashed = Value(t, (self,), "tanh")

        def push():
            slope = 1 - t * t
            self.grad += slope * squashed.grad

        squashed._backward = push
        return squashed

    def relu(self):
        kept = Value(max(0, self.data), (self,), "relu")

        def push():
            self.grad += kept.grad if self.data > 0 else 0

        kept._backward = push
        return kept

    def __neg__(self):
        return self * -1

    def __sub__(self, rhs):
        return self + -rhs

    def __rsub__(self, lhs):
        return -self + lhs

    def __truediv__(self, rhs):
        return self * rhs**-1

    def __rtruediv__(self, lhs):
        return self**-1 * lhs

    def __rmul__(self, lhs):
        return self * lhs

    __radd__ = __add__

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if node not in seen:
                seen.add(node)
                for parent in node._prev:
                    visit(parent)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            print("going back through", node._op)
            node._backward()


def main():
    rate = float(input("Learning rate? "))
    w = Value(random.random())
    while True:
        w.grad = 0
        ((w - 3) ** 2).backward()
        w.data -= rate * w.grad


with open("results.txt", "w") as results:
    a = Value(2.0)
    print(a * a, file=results)
main()
plt.show()
