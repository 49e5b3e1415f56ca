"""Traces a function once, and replays its forward and backward pass with no graph.

step.py         decides at each call whether to replay, to record, or to run eagerly
recording.py    one traced call, and what must hold for it to be replayed
training.py     many steps at once
ir.py           the Program that the stages hand on
tracing/        from a call to a Program
vectorise/      from like operations on Values to operations on arrays
codegen/        from a Program to code that runs
"""

from .problems import CompileError, EagerWarning
from .step import Step, compile

__all__ = ["CompileError", "EagerWarning", "Step", "compile"]
