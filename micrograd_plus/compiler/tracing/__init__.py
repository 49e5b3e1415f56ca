"""From one call of a function to a Program.

reach.py, allowed.py, state.py    what the function can get at, whether that is safe, and whether it changes
arguments.py, proxies.py          what it is given in place of numbers and arrays
tracer.py, interception.py        running it, and hearing of whatever Python learns from a node
lowering.py                       its graph as instructions
"""
