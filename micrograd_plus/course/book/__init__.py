"""The course as a static website. Reading it needs no network, and its code runs in the reader's browser.

site.py        the folder as a whole: contents, glossary, search and the links between pages
chapter.py     one lesson's page, figures and notebook; links.py adds its anchors and links
package.py     this package and its pure-Python libraries, for the browser and the notebooks to install
runtime.py     Pyodide, Graphviz and the editor: where they are on the CDN, and how to bundle them
server.py      serves a book on loopback
templates/     the pages, which pages.py fills in
web/           their scripts and styles. ../browser/ is the Python that answers them
"""

from .site import Book

__all__ = ["Book"]
