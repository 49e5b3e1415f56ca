"""Writes a worksheet as LaTeX. The file is ASCII, and needs only pdflatex's standard fonts and TikZ."""

import re
import unicodedata

from ...expressions.words import GREEK
from ..pictures.shapes import DASH, Line, Point, Text
from ..pictures.theme import COLOURS, LARGE, NORMAL
from .content import Block, Diagram, Facts, Heading, Item, Numbered, Prose
from .diagram import ROOM

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=1.8cm]{geometry}
\usepackage{tikz}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\newcommand{\blank}{\rule[-2pt]{3.6em}{0.4pt}\rule{0pt}{15pt}}
\raggedright"""
_MATHS = {
    **{letter: "\\" + name for name, letter in GREEK.items()},
    **{sign: sign for sign in "<>|"},
    "∂": r"\partial", "·": r"\cdot", "×": r"\times", "⊙": r"\odot", "−": "-", "→": r"\to", "←": r"\gets",
    "∞": r"\infty", "≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "≈": r"\approx", "√": r"\surd", "±": r"\pm",
    "′": "'", "∑": r"\Sigma", "Σ": r"\Sigma", "Π": r"\Pi", "∇": r"\nabla", "⋮": r"\vdots", "…": r"\ldots",
    "\\": r"\backslash", "{": r"\{", "}": r"\}", "~": r"\sim", "^": r"{}^\wedge", "*": "*", "÷": r"\div",
}  # fmt: skip
_TEXT = {
    **{sign: "\\" + sign for sign in "#%&_"},
    **{sign: f"{{{sign}}}" for sign in "[]-`'"},  # which would start an option, or join the next sign
    "$": r"{\upshape\char36}", '"': r"{\ttfamily\char34}", "–": "--", "—": "---", "’": "'", "ß": r"{\ss}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc"))
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}
_ANCHORS = {"start": "base west", "middle": "base", "end": "base east"}
_POINTS_PER_PIXEL = 0.7  # at which the pictures' three sizes of type are near three of LaTeX's


def as_latex(blocks: list[Block]) -> str:
    colours = [rf"\definecolor{{{name}}}{{HTML}}{{{code[1:].upper()}}}" for name, code in COLOURS.items()]
    has_diagram = any(isinstance(block, Diagram) for block in blocks)
    head = "\n".join([_PREAMBLE, *colours * has_diagram, r"\begin{document}"])
    return "\n\n".join([head, *map(_block, blocks), r"\end{document}"]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level, text, maths):
            return rf"\{'subsub' * (level > 1)}section*{{{_escaped(text)}{_maths(maths)}}}"
        case Prose(text):
            return _escaped(text)
        case Facts(lines):
            return " \\qquad\n".join(_maths(line).replace(" = ", "~=~") for line in lines)
        case Numbered(items):
            return "\n".join([r"\begin{enumerate}\itemsep0pt", *map(_item, items), r"\end{enumerate}"])
        case Diagram():
            return _tikz(block)
    return r"\newpage"


def _item(item: Item) -> str:
    lines = [*map(_maths, item.lines), *([rf"{{\small {_escaped(item.note)}}}"] if item.note else [])]
    return rf"\item[{item.number}.] " + " \\\\*\n  ".join(lines)


def _maths(text: str) -> str:
    """A letter that stands alone is a variable, and is set in italics."""
    parts = re.split(r"(_{6}|(?<![A-Za-z0-9'])[A-Za-z](?![A-Za-z'\u0300-\u036f]))", text)
    return "".join(
        _escaped(part) if at % 2 == 0 else rf"\textit{{{part}}}" if len(part) == 1 else r"\blank{}"
        for at, part in enumerate(parts)
    )


def _escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    if character in _MATHS:
        return rf"\ensuremath{{{_MATHS[character]}}}"
    if character in _TEXT:
        return _TEXT[character]
    if character.isascii() and character.isprintable():
        return character
    tag = unicodedata.decomposition(character).partition(" ")[0]
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if tag in _SCRIPTS:
        return f"{_SCRIPTS[tag]}{{{''.join(map(_character, [base, *marks]))}}}"
    if base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        return "".join(f"\\{_ACCENTS[mark]}{{" for mark in marks) + base + "}" * len(marks)
    return f"{{[U+{ord(character):04X}]}}"  # the standard fonts lack it, and its code keeps names apart


def _tikz(diagram: Diagram) -> str:
    scene = diagram.scene
    return "\n".join(
        [
            rf"\begin{{center}}\resizebox{{{scene.width * diagram.scale / ROOM[0]:.3f}\linewidth}}{{!}}{{%",
            rf"\begin{{tikzpicture}}[x={_POINTS_PER_PIXEL}pt, y=-{_POINTS_PER_PIXEL}pt, inner sep=0pt]",
            *(
                _node(shape) if isinstance(shape, Text) else _path(shape)
                for shape in diagram.strokes_and_texts
            ),
            r"\end{tikzpicture}}\end{center}",
        ]
    )


def _node(text: Text) -> str:
    size = {LARGE: r"\large", NORMAL: r"\normalsize"}.get(int(text.size), r"\small")
    font = r"\sffamily" + size + r"\bfseries" * text.bold
    words = re.sub(r"(\\_){4,}", lambda run: rf"\rule{{{len(run[0]) / 4}em}}{{0.4pt}}", _escaped(text.text))
    style = f"anchor={_ANCHORS[text.anchor]}, text={text.colour}, font={font}"
    return rf"\node[{style}] at {_point((text.x, text.baseline))} {{{words}}};"


def _path(line: Line) -> str:
    pen = line.pen
    style = [f"fill={pen.fill}"] * bool(pen.fill) + [f"opacity={pen.opacity:.2f}"] * (pen.opacity < 1)
    style += [f"draw={pen.stroke}, line width={pen.width * _POINTS_PER_PIXEL:.2f}pt"] * bool(pen.stroke)
    style += [f"dash pattern=on {DASH[0]}pt off {DASH[1]}pt"] * pen.dashed
    strokes = [
        ("-- {}" if len(stroke) == 1 else ".. controls {} and {} .. {}").format(*map(_point, stroke))
        for stroke in line.strokes
    ]
    return rf"\path[{', '.join(style)}] {_point(line.start)} {' '.join(strokes)};"


def _point(point: Point) -> str:
    return "({:.1f},{:.1f})".format(*point)
