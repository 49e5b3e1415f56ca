"""Turns maths, as people type or paste it, into a graph. The text is never run as Python.

text -> pasted.py and latex.py -> tokens.py -> words.py -> reader.py and grammar.py -> graph.py -> Values

functions.py says which functions there are.
"""

from .graph import Calculation, calculate, inputs_of
from .tokens import MathsError

__all__ = ["Calculation", "MathsError", "calculate", "inputs_of"]
