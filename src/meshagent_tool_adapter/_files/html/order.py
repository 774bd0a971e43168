"""Puts a long page in the order in which it is worth reading, so that it can simply be paged.

Its main content comes first, then the targets of that content's links, and then the rest.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

INDEX_SHARE = 0.6  # the least share of an index's words that are in its entries
LONGEST_ENTRY = 300  # characters of a link and its description, without the target
SAMPLED = 199  # lines by which an index is known
CONTEXT = 20  # characters from a line's start, which tell apart links with the same words

REORDERED = (
    "[This long page is reordered: its main content, then its links' targets, then the rest.]"
)
TARGETS, REST = "[Link targets]", "[The rest of the page]"

# "[the guide](/guide/a_(b).html "Its title")". A link's words may hold an image or "[1]".
_LINK = re.compile(
    r"(?P<words>!?\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\])"
    r'\((?P<target>(?:[^()\s]|\([^()\s]*\))++)(?P<title> "[^\n]{0,300}?")?\)'
)
# A line that starts with a link to another page: "- [abc](abc.html) Abstract base classes"
_ENTRY = re.compile(r"[\W\d_]{0,24}?(?:(?<!!)\[[^\n]{1,300}?\]\((?!#)|<https?:)")


class _Link(NamedTuple):
    words: str
    target: str
    line: int

    @property
    def is_minor(self) -> bool:
        """Whether it is an image, or leads only to a place in this page."""
        return self.words.startswith("!") or self.target.startswith("#")


def in_order(content: list[str], around: list[str], addresses: Collection[str]) -> str:
    """Joins a page's lines. Only `addresses` are targets, so code such as `a[0](b)` stays."""
    targets: list[str] = []
    if not _is_an_index(content):
        content, links = _without_targets(content, addresses)
        targets = _listed(links, content)
    sections = [_joined(content)]
    for heading, lines in ((TARGETS, targets), (REST, around)):
        if any(map(str.strip, lines)):
            sections.append(f"{heading}\n{_joined(lines)}")
    if len(sections) > 1:
        sections.insert(0, REORDERED)
    return "\n\n".join(sections) + "\n"


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).strip("\n")


def _is_an_index(lines: list[str]) -> bool:
    """Whether most of the content is short lines that start with a link."""
    filled = [line.strip() for line in lines if line.strip()]
    in_entries = in_all = 0
    # The step is odd, since lines may alternate.
    for line in filled[:: (len(filled) // SAMPLED) | 1]:
        length = len(_LINK.sub(r"\g<words>", line))
        in_all += length
        if length <= LONGEST_ENTRY and _ENTRY.match(line):
            in_entries += length
    return in_entries > INDEX_SHARE * in_all


def _without_targets(lines: list[str], addresses: Collection[str]) -> tuple[list[str], list[_Link]]:
    links: list[_Link] = []
    bare: list[str] = []

    def words_of(link: re.Match[str]) -> str:
        if link["target"] not in addresses:
            return link[0]
        words = (
            _LINK.sub(words_of, link["words"][1:]) if "](" in link["words"] else link["words"][1:]
        )
        words = link["words"][0] + words
        title = link["title"] or ""
        repeats_the_words = title.strip(' "').lower() in words.lower()
        links.append(_Link(words, link["target"] + ("" if repeats_the_words else title), len(bare)))
        return words

    for line in lines:
        bare.append(_LINK.sub(words_of, line) if "](" in line else line)
    return bare, links


def _listed(links: list[_Link], lines: list[str]) -> list[str]:
    """Writes a line for each link, such as "[the guide]: /guide"."""
    distinct = {(link.words, link.target): link for link in reversed(links)}
    meanings = Counter(words for words, _ in distinct)
    listed = []
    for link in sorted(distinct.values(), key=lambda link: (link.is_minor, link.line)):
        context = f"{lines[link.line][:CONTEXT]}… " if meanings[link.words] > 1 else ""
        listed.append(f"{context}{link.words}: {link.target}")
    return listed
