"""Fills in the templates."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..markup import as_html, as_inline_html, highlighted

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True,
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
)  # fmt: skip
_PAGES.filters["markdown"] = lambda text: Markup(as_html(text))
_PAGES.filters["inline"] = lambda text: Markup(as_inline_html(text))
_PAGES.filters["python"] = lambda source: Markup(highlighted(source).removesuffix("\n"))


def render(template: str, **fields: Any) -> str:
    return _PAGES.get_template(template).render(**fields)


def part(name: str, *arguments: Any) -> str:
    """One piece of a lesson's page, from its macro in parts.html."""
    return str(getattr(_PAGES.get_template("parts.html").module, name)(*arguments))
