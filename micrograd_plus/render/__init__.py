"""Shows a narrated pass. Start at one of the two public calls.

explanation.py   `explain`, which hands its recording to one of:
    terminal.py      the narration and quiz in a terminal; spelling.py is for one that lacks our signs
    worksheet.py     Markdown with blanks
    slides.py        a picture for each step; frames.py saves them in a folder
    player/          one interactive HTML file
drawing.py       `draw`: one still, as a graphviz.Digraph whose source dot.py writes
pictures/        from a recording to shapes, for all of the above
formats.py       from shapes to SVG and PNG; gif.py and pdf.py make the others
"""
