"""Gives a lesson's HTML places to link to, and turns its mentions of other lessons into links."""

import re
from html import unescape

from ..scripts import Lesson

_TAG = re.compile(r"<[^>]*>")
_NO_PLACE_FOR_A_LINK = r"<(a|pre|code|math|h\d|button|summary|textarea)\b.*?</\1>|<[^>]*>"
_NUMBER = r"\d+(?:\.\d)?"
_MENTION = rf"\b(?P<word>[Ll]essons?|[Ee]xercises?)\s+{_NUMBER}(?:(?:,|,?\s(?:and|or|to))\s{_NUMBER})*\b"


def plain(html: str) -> str:
    """The words of some HTML."""
    return " ".join(unescape(_TAG.sub("", re.sub(r"</t[dh]>", " ", html))).split())


class Anchors:
    """The ids of one page. Each is made from its words, so that a link outlives changes around it."""

    def __init__(self, terms: list[str]) -> None:
        self.sections: list[tuple[str, str]] = []  # the id and the HTML of each main heading
        self.terms: dict[str, str] = {}  # the id of the place where each is first set in bold
        self._unplaced = {term.lower(): term for term in terms}
        self._taken: set[str] = set()

    def add_to(self, html: str) -> str:
        html = re.sub(r"<(h[23])>(.*?)</\1>", self._heading, html)
        return re.sub(r"<strong>([^<]+)</strong>", self._term, html)

    def _heading(self, match: re.Match[str]) -> str:
        level, words = match.groups()
        name = self._new(plain(words))
        if level == "h2":
            self.sections.append((name, words))
        return f'<{level} id="{name}"><a href="#{name}">{words}</a></{level}>'

    def _term(self, match: re.Match[str]) -> str:
        words = plain(match[1]).lower()
        term = self._unplaced.pop(words, None) or self._unplaced.pop(words.removesuffix("s"), None)
        if not term:
            return match[0]
        self.terms[term] = self._new(f"term {term}")
        return f'<strong id="{self.terms[term]}">{match[1]}</strong>'

    def _new(self, words: str) -> str:
        name = "-".join(re.findall(r"[a-z0-9]+", words.lower().replace("'", ""))) or "section"
        while name in self._taken:
            name += "-again"
        self._taken.add(name)
        return name


def link_lessons(html: str, lessons: list[Lesson]) -> str:
    """Link "lesson 8", "lessons 3 and 4" and "exercise 4.2", where the book has that lesson."""
    pages = {str(lesson.number): f"{lesson.name}.html" for lesson in lessons}

    def link(text: str, number: str, is_exercise: bool) -> str:
        page = pages.get(number.partition(".")[0])
        if not page or is_exercise != ("." in number):
            return text
        return f'<a href="{page}{f"#exercise-{number}" * is_exercise}">{text}</a>'

    def mention(match: re.Match[str]) -> str:
        if not (word := match["word"]):
            return match[0]
        is_exercise = word.lower().startswith("e")
        # After the singular, only the first number is a lesson's: "in lesson 3, 4 was the answer".
        numbers = r"[\d.]+" if word.endswith("s") else r"^\w+\s+[\d.]+"
        return re.sub(numbers, lambda found: link(found[0], found[0].split()[-1], is_exercise), match[0])

    return re.sub(f"{_NO_PLACE_FOR_A_LINK}|{_MENTION}", mention, html, flags=re.DOTALL)
