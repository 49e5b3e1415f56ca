"""Turns like operations on Values into operations on arrays.

plan.py       which instructions are alike, and can be done at the same time
buffers.py    where each number then lives
groups.py     one group as a few array operations
rebuild.py    the whole program as a graph of the engine's nodes, ready to be differentiated
"""
