"""The steps by which what surrounds a page's content is dropped. Each says whether it did any."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from .source import having, words_of
from .visibility import hidden

MIN_CONTENT = 200  # characters; a step that would leave less has taken the content for trimming

_DROPPED = "dropped"
_USUAL_NAME = re.compile(
    r"(?:main|page|primary)?[-_]?content|main|(?:article|post|entry)[-_]?(?:body|content)"
)


def has_at_most(root: Element, characters: int) -> bool:
    return _length(root) <= characters


def _length(element: Element) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _outside_main(root: Element) -> bool:
    main = list(root.iter("main")) or having(root, "role[.='main']")
    main = main or having(root, "itemprop[.='articleBody']")
    if not main:  # without a landmark, only what holds much of the text is trusted
        named = [e for e in having(root, "id") if _USUAL_NAME.fullmatch(e.get("id", "").lower())]
        articles = [e for e in root.iter("article") if not list(e.iterancestors("article"))]
        candidates = [*articles[:50], *named[:50]]
        most = 0.6 * _length(root) if candidates else 0
        main = [element for element in candidates if _length(element) > most][:1]
    if sum(map(_length, main)) < MIN_CONTENT:
        return False
    kept = {*main, *root.iter("head"), *islice(root.iter("h1"), 1)}
    above = {parent for element in kept for parent in element.iterancestors()}
    above = {e for e in above if e not in kept and kept.isdisjoint(e.iterancestors())}
    beside = (child for e in above for child in e if child not in above and child not in kept)
    return _drop(root, beside)


def _landmarks(tags: str, roles: str, names: str) -> Callable[[Element], bool]:
    """A step that drops elements by their tag, their role, or a word in their class or id."""
    named = re.compile(rf"(?<![a-z])(?:{names})(?![a-z])")

    def step(root: Element) -> bool:
        found = list(root.iter(*tags.split())) if tags else []
        found += [e for e in having(root, "role") if e.get("role") in roles.split()]
        blocks = root.iter("div", "ul", "ol", "section", "table", "header")
        labelled = [e for e in blocks if named.search(f"{e.get('class')} {e.get('id')}".lower())]
        half = _length(root) / 2 if labelled else 0
        for element in labelled:
            # A wrapper may be named after its neighbour, as in "has-sidebar".
            is_wrapper = next(element.iter("main", "h1"), None) is not None
            if not is_wrapper and (_length(element) < half or _is_links(element)):
                found.append(element)
        return _drop(root, found)

    return step


def _link_lists(root: Element) -> bool:
    lists = [element for element in root.iter("ul", "ol", "dl", "table") if _is_links(element)]
    # On an index page, the links are the content.
    return _drop(root, lists, leaving=10 * MIN_CONTENT)


def _metadata(root: Element) -> bool:
    """The converter writes each of these out, and a news page has dozens."""
    found = any(meta.get("name") or meta.get("property") for meta in root.iter("meta"))
    etree.strip_elements(root, "meta", with_tail=False)
    return found


def _link_targets(root: Element) -> bool:
    found = bool(root.xpath("/descendant::a[@href][1] | /descendant::img[@src][1]"))
    etree.strip_attributes(root, "href", "src", "srcset", "title")
    return found


def _is_links(element: Element) -> bool:
    links = list(element.iter("a"))
    return len(links) >= 5 and sum(len(words_of(link)) for link in links) > 0.7 * _length(element)


def _drop(root: Element, elements: Iterable[Element], leaving: int = MIN_CONTENT) -> bool:
    chosen = set(elements)
    outermost = [element for element in chosen if chosen.isdisjoint(element.iterancestors())]
    length = sum(map(_length, outermost))
    if not length or _length(root) - length < leaving:
        return False
    for element in outermost:
        if element.tag in ("td", "th"):  # or the cells beside it would change column
            element.clear(keep_tail=True)
        else:
            element.tag = _DROPPED
    etree.strip_elements(root, _DROPPED, with_tail=False)
    return True


STEPS: tuple[tuple[str, Callable[[Element], bool]], ...] = (
    ("what is outside the main content", _outside_main),
    (
        "navigation",
        _landmarks(
            "nav",
            "navigation banner search menu menubar",
            "nav|navbar|navbox|navigation|menu|breadcrumbs?|toc",
        ),
    ),
    (
        "asides",
        _landmarks("aside", "complementary", "sidebar|related|share|social|cookies?|promo|advert"),
    ),
    ("footers", _landmarks("footer", "contentinfo", "footer")),
    ("metadata", _metadata),
    ("hidden text", lambda root: _drop(root, hidden(root))),
    ("link targets", _link_targets),
    ("lists of links", _link_lists),
)
