"""Records a function's forward and backward pass once, and replays it as plain Python and NumPy.

Start with recording.py, which runs five stages. Each one's helpers are in brackets.

1. trace.py           run the function on stand-ins, and guard each branch    (arguments, stand_ins)
2. vectorise.py       turn like operations on Values into ones on arrays      (plan, shelves, together)
3. differentiate.py   let the engine's rules add the backward pass
4. simplify.py        fold constants, and drop dead and repeated work
5. emit.py            write the function out                                  (spelling, memory, names)

The first three work on the engine's own nodes (graph.py).

Then read step.py, which decides at each call whether to replay, to record or to run eagerly (eager.py).
It never replays something stale: checks.py compares each new recording with the eager pass, and
surroundings.py and snapshot.py notice when a constant in it has changed. budget.py limits how often it
records, and problems.py names what can go wrong.
"""

from .problems import CompileError, EagerWarning
from .stand_ins import stands_in
from .step import Step, compile

__all__ = ["CompileError", "EagerWarning", "Step", "compile", "stands_in"]
