"""A lesson's Markdown, with $maths$ and tables, as HTML for the book and as rich text for a terminal."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table

from .maths import mathml, readable

HARD_SPACE = "\u2800"  # a blank where rich, unlike at a no-break space, never ends a line


def highlighted(source: str, language: str = "python", _attributes: str = "") -> str:
    return highlight(source, get_lexer_by_name(language or "text"), HtmlFormatter(nowrap=True))


_PARSER = (
    MarkdownIt("commonmark", {"html": False, "highlight": highlighted})
    .enable("table")
    .use(dollarmath_plugin, renderer=lambda latex, options: mathml(latex, options["display_mode"]))
)


def as_html(markdown: str) -> str:
    return _glued(_PARSER.render(markdown))


def as_inline_html(markdown: str) -> str:
    return _glued(_PARSER.renderInline(markdown))


def _glued(html: str) -> str:
    """Move the punctuation after a formula into the formula's span, where a line cannot break."""
    return re.sub(r"</math></span>([.,;:?)]+)", r"</math>\1</span>", html)


class _WholeTable(TableElement):
    """Wraps a cell that is too wide for the terminal, where rich would cut off its end."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _WholeTable}


def as_rich(markdown: str) -> Markdown:
    rendered = _Markdown("", code_theme="ansi_dark", hyperlinks=False)
    rendered.parsed = [_for_a_terminal(token) for token in _PARSER.parse(markdown)]
    return rendered


def unbroken(text: str) -> str:
    """Keep a short phrase on one line of a terminal."""
    return text.replace(" ", HARD_SPACE) if len(text) <= 30 else text


def _for_a_terminal(token: Token) -> Token:
    if token.type == "math_inline":
        return Token("text", "", 0, content=unbroken(readable(token.content)))
    if token.type == "code_inline":
        token.content = unbroken(token.content)
    if token.type == "math_block":
        return Token("code_block", "code", 0, content="    " + readable(token.content), block=True)
    token.children = token.children and [_for_a_terminal(child) for child in token.children]
    return token
