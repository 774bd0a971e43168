"""Finds what surrounds a page's content, and which lines of its Markdown that becomes.

Each step names some elements, such as the navigation. Their words are put between two marks, which
pass through the converter. A line of the Markdown whose words are all marked is then known to be
no content. Nothing is dropped here: that is for the cut, and only if the page does not fit.
"""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from lxml.etree import _Element as Element

from ..._base.model import Surrounding
from .source import Attributes, assignable, words_of

MIN_CONTENT = 200  # characters; a step that would leave less has taken the content for trimming
MIN_BESIDE_LINKS = 2000  # on an index page, the lists of links are the content
MAIN_SHARE = 0.6  # of the text, for an element that is only named like the content
MAX_CANDIDATES = 50  # of such elements
MIN_LINKS, LINK_SHARE = 5, 0.7  # in a list of links, and their share of its text

# Noncharacters, which no page has a use for. Each step has an opening mark of its own.
_OPENING = "\ufde0\ufde1\ufde2\ufde3\ufde4\ufde5"
_CLOSING = "\ufdef"
_MARKS = re.compile(f"[{_OPENING}{_CLOSING}]")
_MARKED = re.compile(f"([{_OPENING}])[^{_CLOSING}]*{_CLOSING}")
_WORDS_ON_A_LINE = re.compile(r"\S(?:[^\n]*\S)?")
# What the converter writes itself: a list's number, an image, a link's target, "[hidden:".
_SYNTAX = re.compile(
    r"^[\s>]*\d+\. |!\[[^\]]*\]|\((?<=\]\()(?:[^()]|\([^()]*\))*\)|<\S+>|\[hidden:"
)
_WORD = re.compile(r"[^\W_]")
_USUAL_NAME = re.compile(
    r"(?:main|page|primary)?[-_]?content|main|(?:article|post|entry)[-_]?(?:body|content)"
)


class _Page:
    """A page, from which the steps take elements away without changing it."""

    def __init__(self, root: Element, having: Attributes, hidden: list[Element]) -> None:
        self.root = root
        self.having = having
        self.hidden = hidden
        self.length = _length(root)  # of the text that is left
        self._taken: set[Element] = set()

    def take(self, elements: Iterable[Element], leaving: int) -> list[Element]:
        """Takes the outermost of these, unless that would leave too little. Lists those taken."""
        chosen = set(elements) - self._taken
        either = chosen | self._taken
        outermost = [element for element in chosen if either.isdisjoint(element.iterancestors())]
        length = sum(map(_length, outermost))
        if not length or self.length - length < leaving:
            return []
        self.length -= length
        self._taken.update(outermost)
        return outermost


class _Step(NamedTuple):
    name: str
    find: Callable[[_Page], Iterable[Element]]
    leaving: int = MIN_CONTENT


def mark_surroundings(root: Element, having: Attributes, hidden: list[Element]) -> None:
    """Puts marks around the words that each step finds."""
    page = _Page(root, having, hidden)
    # All steps come first, since the marks would count as text.
    taken = [page.take(step.find(page), step.leaving) for step in _STEPS]
    for opening, elements in zip(_OPENING, taken, strict=True):
        for element in elements:
            _mark(element, opening)


def read_marks(markdown: str) -> tuple[str, list[Surrounding]]:
    """Gives the Markdown without its marks, and the lines that each step found."""
    found: list[set[int]] = [set() for _ in _STEPS]
    if _CLOSING in markdown:
        previous, wordless = 0, []  # the step of the last line with words, and the lines since
        for number, line in enumerate(markdown.split("\n")):
            step = _step_of(line)
            if step == _WORDLESS:
                wordless.append(number)
                continue
            if step != _CONTENT:
                found[step].add(number)
            if _CONTENT not in (step, previous):  # such as a logo between two menus
                found[max(step, previous)].update(wordless)
            previous, wordless = step, []
        if previous != _CONTENT:
            found[previous].update(wordless)
        markdown = _MARKS.sub("", markdown)
    steps = zip(_STEPS, found, strict=True)
    return markdown, [Surrounding(step.name, frozenset(lines)) for step, lines in steps]


_CONTENT, _WORDLESS = -1, -2  # in the place of a step's number


def _step_of(line: str) -> int:
    """Gives the number of the last step that a line needs, for all of its words to be found."""
    steps = list(map(_OPENING.index, _MARKED.findall(line)))
    unmarked = _SYNTAX.sub("", _MARKED.sub("", line))
    if _WORD.search(unmarked):
        return _CONTENT
    return max(steps, default=_WORDLESS)


def _mark(element: Element, opening: str) -> None:
    def marked(text: str | None) -> str | None:
        if not text or text.isspace():
            return text
        return _WORDS_ON_A_LINE.sub(rf"{opening}\g<0>{_CLOSING}", assignable(text))

    for inner in element.iter():
        if inner.text != inner.get("href"):  # the converter writes such a link in a shorter way
            inner.text = marked(inner.text)
        if inner is not element:
            inner.tail = marked(inner.tail)


def _length(element: Element) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _outside_main(page: _Page) -> Iterable[Element]:
    root, main = page.root, _main_content(page)
    if sum(map(_length, main)) < MIN_CONTENT:
        return []
    kept = {*main, *root.iter("head"), *islice(root.iter("h1"), 1)}
    above = {parent for element in kept for parent in element.iterancestors()}
    above = {each for each in above if each not in kept and kept.isdisjoint(each.iterancestors())}
    return [child for each in above for child in each if child not in above and child not in kept]


def _main_content(page: _Page) -> list[Element]:
    """Finds the elements that hold a page's content; none if it is in doubt."""
    root = page.root
    landmarks = (
        list(root.iter("main"))
        or [element for element in page.having["role"] if element.get("role") == "main"]
        or [each for each in page.having["itemprop"] if each.get("itemprop") == "articleBody"]
    )
    if landmarks:
        return landmarks
    # Without a landmark, only what holds much of the text is trusted.
    named = [
        each for each in page.having["id"] if _USUAL_NAME.fullmatch(each.get("id", "").lower())
    ]
    articles = [each for each in root.iter("article") if not list(each.iterancestors("article"))]
    for candidate in [*articles[:MAX_CANDIDATES], *named[:MAX_CANDIDATES]]:
        if _length(candidate) > MAIN_SHARE * page.length:
            return [candidate]
    return []


def _landmarks(tag: str, roles: str, names: str) -> Callable[[_Page], list[Element]]:
    """Makes a step that finds elements by their tag, their role, or a word in their class or id."""
    named = re.compile(rf"(?<![a-z])(?:{names})(?![a-z])")

    def find(page: _Page) -> list[Element]:
        found = list(page.root.iter(tag))
        found += [
            element for element in page.having["role"] if element.get("role") in roles.split()
        ]
        for block in page.root.iter("div", "ul", "ol", "section", "table", "header"):
            if not named.search(f"{block.get('class')} {block.get('id')}".lower()):
                continue
            # A wrapper may be named after its neighbour, as in "has-sidebar".
            is_wrapper = next(block.iter("main", "h1"), None) is not None
            if not is_wrapper and (_length(block) < page.length / 2 or _is_links(block)):
                found.append(block)
        return found

    return find


def _link_lists(page: _Page) -> list[Element]:
    return [each for each in page.root.iter("ul", "ol", "dl", "table") if _is_links(each)]


def _is_links(element: Element) -> bool:
    links = list(element.iter("a"))
    if len(links) < MIN_LINKS:
        return False
    return sum(len(words_of(link)) for link in links) > LINK_SHARE * _length(element)


_NAVIGATION = "nav|navbar|navbox|navigation|menu|breadcrumbs?|toc"
_ASIDES = "sidebar|related|share|social|cookies?|promo|advert"
_STEPS = (
    _Step("what is outside the main content", _outside_main),
    _Step("navigation", _landmarks("nav", "navigation banner search menu menubar", _NAVIGATION)),
    _Step("asides", _landmarks("aside", "complementary", _ASIDES)),
    _Step("footers", _landmarks("footer", "contentinfo", "footer")),
    _Step("hidden text", lambda page: page.hidden),
    _Step("lists of links", _link_lists, MIN_BESIDE_LINKS),
)
