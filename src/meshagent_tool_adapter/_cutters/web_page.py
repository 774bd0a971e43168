"""Cuts the Markdown of a web page.

A page has one text, with its menus and its links, and every offset and line number is true of it.
What surrounds the content becomes gaps, step by step, until the rest fits. If that is not enough,
an index keeps its links and is cut like any document. An article keeps its words first, and the
room that they leave goes to its links' targets.
"""

import bisect
import io
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from .._base.measure import size
from .._base.model import Budget, PageLayout, Surrounding
from . import outline
from .excerpt import Excerpt
from .notices import READ_TOOL, Offer
from .ranking import Ranking, Span
from .shown import Shown, without
from .source import Source
from .text_excerpt import TextExcerpt

MARKER = 50  # bytes that are set aside for each gap
INDEX_SHARE = 0.6  # of an index's words are in entries
LONGEST_ENTRY = 300  # characters of a link and its description, without the target
LITTLE = 1000  # characters; with less content than this, a page of links is there for its links
SAMPLED = 200  # lines by which an index is known; they are drawn with a fixed seed

TARGETS = "link targets"

# The end of "[the guide](/guide/a_(b).html "Its title")". The group is the address.
_TARGET = re.compile(r'(?<=\])\(((?:[^()\s]|\([^()\s]*\))++)(?: "[^\n]{0,300}?")?\)')
_HIDDEN = re.compile(r"\[hidden: (?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]")  # [hidden: See [1].]
# A line that starts with a link to another page: "- [abc](abc.html) Abstract base classes"
_ENTRY = re.compile(r"[\W\d_]{0,24}?(?:(?<!!)\[[^\n]{1,300}?\]\((?!#)|<https?:)")


@dataclass(frozen=True)
class PageExcerpt(Excerpt):
    body: TextExcerpt
    name: str
    left_out: Sequence[str]

    def shorter(self, budget: Budget) -> "PageExcerpt":
        body = self.body.shorter(budget)
        return self if body is self.body else replace(self, body=body)

    def render(self) -> str:
        lines = [replace(self.body, offer=self.offer).render().removesuffix("\n")]
        if TARGETS in self.left_out:
            lines.append(f"[To get a link's target, {_how_to_get_a_target(self.offer)}.]")
        if self.left_out:
            lines.append(f"[Left out of {self.name}, to fit: {', '.join(self.left_out)}.]")
        return "\n".join(lines)


def cut_page(text: str, layout: PageLayout, budget: Budget, offer: Offer) -> PageExcerpt:
    """Cuts a page's Markdown, giving up one kind of thing after another until it fits."""
    page = _Page(text, layout.targets)
    was_an_index = page.is_an_index()
    for surrounding in layout.surroundings:
        if not page.fits(budget):
            page.leave_out(surrounding)
    if not page.fits(budget):
        page.leave_out(layout.hidden)
        page.remove(layout.hidden.name, page.find(_HIDDEN))

    content: list[int] = []
    if was_an_index and page.length_without(page.targets()) < LITTLE:
        content = page.kept  # its links were taken for menus
        page = _Page(text, layout.targets)
    if not page.fits(budget) and not page.is_an_index():
        _make_room_for_the_words(page, layout, budget)

    body = _cut(without(text, page.removed), page, content, budget, offer)
    return PageExcerpt(offer, body, layout.name, list(page.left_out))


class _Page:
    """A page's lines, of which some are left out and others lose a piece."""

    def __init__(self, text: str, addresses: frozenset[str]) -> None:
        self._text = text
        self._addresses = addresses
        self._starts = _line_starts(text)
        self.kept = list(range(len(self._starts) - 1))  # the numbers of lines
        self._spans = [(0, len(text))]  # and the stretches of the text that they make up
        self.removed: list[Span] = []  # from inside those lines, in order
        self.left_out: dict[str, None] = {}  # the names of both, in the order in which they went

    def leave_out(self, surrounding: Surrounding) -> None:
        """Leaves out each run of these lines that is longer than its marker would be."""
        gone: set[int] = set()
        for run in _runs(sorted(surrounding.lines.intersection(self.kept))):
            if self._starts[run[-1] + 1] - self._starts[run[0]] > MARKER:
                gone.update(run)
        if gone:
            self.kept = [number for number in self.kept if number not in gone]
            self._spans = _spans_of(self.kept, self._starts)
            self.removed = [span for span in self.removed if _is_within(self._spans, span[0])]
            self.left_out[surrounding.name] = None

    def remove(self, name: str, pieces: list[Span]) -> None:
        if pieces:
            self.removed = sorted([*self.removed, *pieces])
            self.left_out[name] = None

    def length_without(self, pieces: Iterable[Span]) -> int:
        """Counts the bytes of what is kept and of its gaps, if these pieces went too."""
        kept = sum(size(self._text[start:end]) for start, end in self._spans)
        markers = MARKER * (len(self._spans) + 1) if self.left_out else 0
        return kept + markers - sum(end - start for start, end in [*self.removed, *pieces])

    def fits(self, budget: Budget, without: Iterable[Span] = ()) -> bool:
        return len(self.kept) <= budget.lines and self.length_without(without) <= budget.length

    def find(self, pattern: re.Pattern[str]) -> list[Span]:
        return [found.span() for found in self._matches(pattern)]

    def targets(self) -> list[Span]:
        """Finds the links' targets in what is kept. Code such as `a[0](b)` has none."""
        spans = [found.span() for found in self._matches(_TARGET) if found[1] in self._addresses]
        if not self.removed:
            return spans
        return [span for span in spans if not _is_within(self.removed, span[0])]

    def leads_elsewhere(self, target: Span) -> bool:
        """Whether a target is that of a link, and not of an image or of a place in this page."""
        start, _ = target
        opening = self._text.rfind("[", max(0, start - LONGEST_ENTRY), start)
        is_image = opening > 0 and self._text[opening - 1] == "!"
        has_image_inside = self._text[start - 2] == ")"  # [![logo](a.png)](/home)
        return (has_image_inside or not is_image) and self._text[start + 1] != "#"

    def is_an_index(self) -> bool:
        """Whether most of what is kept is short lines that start with a link."""
        in_entries = in_all = 0
        for number in random.Random(0).sample(self.kept, min(SAMPLED, len(self.kept))):
            line = self._text[self._starts[number] : self._starts[number + 1]].strip()
            length = len(_TARGET.sub("", line))
            in_all += length
            if length <= LONGEST_ENTRY and _ENTRY.match(line):
                in_entries += length
        return in_entries > INDEX_SHARE * in_all

    def _matches(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        for start, end in self._spans:
            yield from pattern.finditer(self._text, start, end)


def _make_room_for_the_words(page: _Page, layout: PageLayout, budget: Budget) -> None:
    """Removes the targets for which an article's words leave no room."""
    targets = page.targets()
    if layout.link_lists.lines and not page.fits(budget, without=targets):
        page.leave_out(layout.link_lists)
        targets = page.targets()
    # If it has too many lines, only some of its bytes will be sent.
    sent = min(1, budget.lines / max(1, len(page.kept)))
    room = budget.length - sent * page.length_without(targets)
    removed = []
    for start, end in targets:
        if end - start <= room and page.leads_elsewhere((start, end)):
            room -= end - start
        else:
            removed.append((start, end))
    page.remove(TARGETS, removed)


def _cut(shown: Shown, page: _Page, first: list[int], budget: Budget, offer: Offer) -> TextExcerpt:
    """Cuts the lines that are kept as a document. The lines in `first` are sure of their place."""
    starts = _line_starts(shown.text)
    spans = _spans_of(page.kept, starts)
    source = Source(shown.text, "md", budget)
    headings = outline.headings_of(source)
    if len(page.kept) < len(starts) - 1:
        headings = [heading for heading in headings if _is_within(spans, heading.start)]
    ranking = outline.ranking_of(source, headings, "headings")._replace(strays=())
    if first:
        ranking = ranking._replace(picks=[(span,) for span in _spans_of(first, starts)])
    if page.fits(budget):
        ranking = Ranking(start=1)
    whole = replace(TextExcerpt.whole(shown, ranking, offer), was_cleaned=False)
    return whole.only(list(_with_both_ends(spans, len(shown.text)))).filled(budget)


def _line_starts(text: str) -> list[int]:
    """Lists where each line starts, and then where the text ends."""
    return list(accumulate(map(len, io.StringIO(text, newline="\n")), initial=0))


def _spans_of(lines: list[int], starts: list[int]) -> list[Span]:
    """Joins lines that follow each other into stretches of the text."""
    if len(lines) == len(starts) - 1:
        return [(0, starts[-1])]
    return [(starts[run[0]], starts[run[-1] + 1]) for run in _runs(lines)]


def _runs(numbers: list[int]) -> Iterator[list[int]]:
    """Splits rising numbers wherever one is skipped."""
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]


def _is_within(spans: list[Span], position: int) -> bool:
    index = bisect.bisect_right(spans, position, key=lambda span: span[0]) - 1
    return index >= 0 and position < spans[index][1]


def _with_both_ends(spans: list[Span], length: int) -> Iterator[Span]:
    """An excerpt's first run starts its text and its last ends it, even if they are empty."""
    if not spans or spans[0][0] > 0:
        yield 0, 0
    yield from spans
    if not spans or spans[-1][1] < length:
        yield length, length


def _how_to_get_a_target(offer: Offer) -> str:
    if offer.handle:
        return f'find its words: call {READ_TOOL} with handle="{offer.handle}"'
    if offer.paging:
        return "search for its words with web_grep, or call this tool again with offset 1"
    return "search the page's HTML for its words"
