"""The player: one HTML file that steps through a pass, offline.

Python does the calculus and writes the words. The page folds, lays out and paints: see web/README.md.

document.py   any page, and its frame for notebooks      payload.py    all that the player knows, made of:
graph.py      the nodes and edges, as columns            script.py     sentences, with gaps for names
levels.py     a network's neurons and layers as boxes    program.py    the calls and statements
routes.py     paths through arrays, and their causes     matrices.py   layers as W x + b
controls.py   sliders and switches                       switches.py   every activation at once
tape.py       the numbers, as rows to evaluate           replay.py     a pass, written on the tape
packing.py    lists and arrays, made small
"""

from .document import embed, page

__all__ = ["embed", "page"]
