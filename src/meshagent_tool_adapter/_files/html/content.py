"""Finds what surrounds a page's content, and which lines of its Markdown that becomes.

Each step finds some elements, such as the navigation. Their words are put between two marks, which
pass through the converter. A line of the Markdown whose words are all marked is then known to be
no content. Nothing is dropped: such lines only move to the end, and only if the page is long.
"""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from lxml.etree import _Element as Element

from .source import Attributes, assignable, words_of

MIN_CONTENT = 200  # characters; a step that would leave less has taken the content for trimming
MAIN_SHARE = 0.6  # An element that is only named like the content must hold this share of the text.
MAX_CANDIDATES = 50  # the most elements that are tried as the main content
# A list of links has at least this many, and they are this share of its text.
MIN_LINKS, LINK_SHARE = 5, 0.7

_OPENING, _CLOSING = "\ufde0", "\ufdef"  # noncharacters, which no page has a use for
_MARKED = re.compile(f"{_OPENING}[^{_CLOSING}]*{_CLOSING}")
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
        self.length = _length(root)  # the length of the text that is left
        self._taken: set[Element] = set()

    def take(self, elements: Iterable[Element]) -> list[Element]:
        """Takes the outermost of these, unless that would leave too little. Lists those taken."""
        chosen = set(elements) - self._taken
        either = chosen | self._taken
        outermost = [element for element in chosen if either.isdisjoint(element.iterancestors())]
        length = sum(map(_length, outermost))
        if not length or self.length - length < MIN_CONTENT:
            return []
        self.length -= length
        self._taken.update(outermost)
        return outermost


def mark_surroundings(root: Element, having: Attributes, hidden: list[Element]) -> None:
    """Puts marks around the words that each step finds."""
    page = _Page(root, having, hidden)
    # All steps come first, since the marks would count as text.
    for element in [element for find in _STEPS for element in page.take(find(page))]:
        _mark(element)


def without_marks(markdown: str) -> str:
    return markdown.replace(_OPENING, "").replace(_CLOSING, "")


def parted(markdown: str) -> tuple[list[str], list[str]]:
    """Gives the lines of the content, and those that surround it, without the marks."""
    # The converter lists the meta tags first. A news page has dozens.
    front_matter = markdown.partition("\n---\n")[0] if markdown.startswith("---\n") else ""
    metadata = {line for line in front_matter.split("\n") if line.startswith("meta-")}
    content: list[str] = []
    around: list[str] = []
    last = content
    wordless: list[str] = []  # Such a line may be a logo, a rule or empty.
    for line in markdown.split("\n"):
        is_marked = _OPENING in line
        if not is_marked and not _has_words(line):
            wordless.append(line)
            continue
        is_around = line in metadata or (is_marked and not _has_words(_MARKED.sub("", line)))
        home = around if is_around else content
        # Such lines belong to the content, unless both of their neighbours do not.
        (around if is_around and last is around else content).extend(wordless)
        home.append(without_marks(line))
        last, wordless = home, []
    last += wordless
    return content, around


def _has_words(line: str) -> bool:
    start = line.lstrip("#*- ")[:1]  # One character settles it for most lines.
    return start.isalpha() or bool(start and _WORD.search(_SYNTAX.sub("", line)))


def _mark(element: Element) -> None:
    def marked(text: str | None) -> str | None:
        if not text or text.isspace():
            return text
        return _WORDS_ON_A_LINE.sub(rf"{_OPENING}\g<0>{_CLOSING}", assignable(text))

    for inner in element.iter():
        if inner.text != inner.get("href"):  # The converter writes such a link in a shorter way.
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


def _is_links(element: Element) -> bool:
    links = list(element.iter("a"))
    if len(links) < MIN_LINKS:
        return False
    return sum(len(words_of(link)) for link in links) > LINK_SHARE * _length(element)


_NAVIGATION = "nav|navbar|navbox|navigation|menu|breadcrumbs?|toc"
_ASIDES = "sidebar|related|share|social|cookies?|promo|advert"
_STEPS: tuple[Callable[[_Page], Iterable[Element]], ...] = (
    _outside_main,
    _landmarks("nav", "navigation banner search menu menubar", _NAVIGATION),
    _landmarks("aside", "complementary", _ASIDES),
    _landmarks("footer", "contentinfo", "footer"),
    lambda page: page.hidden,
)
