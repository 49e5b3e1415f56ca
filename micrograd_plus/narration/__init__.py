"""Turns a graph into words and numbers. Data only: the terminal, pictures and the player all show this.

recording.py    one pass as it ran: nodes, names, values, edges and gradients. Start here
                lean_edges.py keeps its memory small, and rounding.py tells noise from a gradient
naming.py       what each node is called; places.py names the parts of a network, ownership.py chooses among
                the user's variables, and constants.py names arrays. finding.py goes from a name to a node
notation.py     how one operation is written, with only the brackets that it needs
formulas.py     derivatives as formulas, found by running the rules
steps.py        one sentence for each step; remarks.py adds a word on kinks and ties
transcript.py   what comes before and after the steps
why.py          a gradient as a sum over paths; causes/ says why it is zero or tiny
outline.py      a watched program as indented text
quiz.py         questions on the steps, and hints for the usual mistakes
text.py         numbers, arrays and users' labels as text
folding/        large graphs as a few boxes
"""
