"""Which of the user's code made each node. Nothing is stored on a node.

Nodes carry serial numbers, so a call or a statement is the interval of serials that were made while it ran.

calls.py       our modules note their calls, always
tracing.py     `watch` notes the user's statements and calls, in log.py; hooks/ has Python report them
source.py      what a statement says, and what it assigns
tree.py        the notes that concern one graph, as a tree. Pictures start here
bundles.py     a list of nodes as one vector, and a list of lists as one matrix
variables.py   the way to a node from the user's variables
foreign.py     other engines' nodes; mirror.py copies their graphs into ours
"""
