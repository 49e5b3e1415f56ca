"""Which of the user's code made each node. Nothing is stored on a node.

Nodes carry serial numbers, so a call or a statement is the interval of serials that were made while it ran.

calls.py    our modules note their calls, always
"""
