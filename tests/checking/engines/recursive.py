"""No ordering at all: each share is handed down every path. Other names, and no plain numbers."""

import math


class Var:
    def __init__(self, number, links=None):
        self.number = number
        self.links = links or []
        self.d = 0

    def __add__(self, other):
        return Var(self.number + other.number, [(self, 1), (other, 1)])

    def __mul__(self, other):
        return Var(self.number * other.number, [(self, other.number), (other, self.number)])

    def backprop(self, share=1):
        self.d += share
        for source, local in self.links:
            source.backprop(share * local)


def sin(x):
    return Var(math.sin(x.number), [(x, math.cos(x.number))])


if __name__ == "__main__":
    raise SystemExit("only a demo")
