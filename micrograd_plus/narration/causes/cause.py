"""What a cause is."""

from typing import Literal, NamedTuple

from ...engine import Edge, Node
from ...rules import pointwise, products
from ..recording import Recording

CANCELLED = 0.01  # shares cancel when their sum is less than this part of their sizes
PRODUCTS = (pointwise.multiply, pointwise.divide, products.matmul, products.affine)


class Cause(NamedTuple):
    kind: Literal[
        "no path", "inactive relu", "saturated", "zero factor", "flat", "cancel", "vanishing", "averaged"
    ]
    node: Node  # where it happens
    text: str


def equation(recording: Recording, edge: Edge) -> str:
    return f"{recording.name(edge.node)} = {recording.formula(edge.node, edge.position)}"
