"""Makes plain maths of what comes from a paper, a web page or a Python program."""

import re
import unicodedata

from ..errors import LimitError
from .latex import from_latex
from .tokens import MEANINGFUL_FORMS

MAX_CHARACTERS = 20_000

_LIBRARIES = "math|np|numpy|jnp|jax|torch|tf|mp|nn|functional|F|scipy|special"
_REWRITES = [
    (r"""\b\w+\.label\s*=\s*['"][^'"]*['"]""", ""),
    (r"\b(?:\w+\.)?(?:Value|[Tt]ensor)\(([^(),]*)(?:,\s*(?:label|requires_grad)\s*=[^(),]*)*\)", r"(\1)"),
    # Quotes that the shell left on: curly or Markdown ones from a paste, single ones in Windows' cmd.
    (r"""(?<!\S)['"‘“`]([^'"‘’“”`]*)['"’”`](?!\S)""", r"\1"),
    (r"(?<!\S)#.*", ""),
    (r"\$", " "),
    (rf"\b(?:{_LIBRARIES})\.(?=[A-Za-z])(?!\w+\(\))", ""),  # but in F.tanh(), F is a variable
    (r"\.backward\(\)", ""),
    # Typeset maths has invisible signs, such as "times". They must not let 2 and 3 run together as 23.
    (r"(?<=\d)[\u2061-\u2064](?=[\d.])", " "),
]
_FULL_STOP = re.compile(r"(?<![\d.])\.(?=[ \t]*$)", re.MULTILINE)


def tidy(text: str) -> str:
    """Drop quotes, comments, `np.` and invisible characters, and make look-alikes such as 𝑥 and ＋ plain."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"The maths is {len(text):,} characters long, and the limit is {MAX_CHARACTERS:,}.")
    for pattern, plain in _REWRITES:
        text = re.sub(pattern, plain, text)
    text = unicodedata.normalize("NFC", from_latex(text) if "\\" in text else text)
    visible = (c for c in _FULL_STOP.sub("", text) if unicodedata.category(c) != "Cf")
    return "".join(c if c in MEANINGFUL_FORMS else unicodedata.normalize("NFKC", c) for c in visible)
