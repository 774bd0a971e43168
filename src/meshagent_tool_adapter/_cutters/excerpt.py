"""What a cut yields: kept text and gaps, as data. A second cut starts from it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from .._base.measure import fits, head
from .._base.model import Budget
from .notices import NOTICE_SIZE, Offer, Paging, page_footer, search_footer

FOOTER_LINES = 2


@dataclass(frozen=True)
class Excerpt(ABC):
    offer: Offer

    @abstractmethod
    def render(self) -> str:
        """Writes the kept text, with a marker in each gap."""

    @abstractmethod
    def shorter(self, budget: Budget) -> "Excerpt":
        """Cuts further, unless it fits. The new gaps still count from the whole text."""


@dataclass(frozen=True)
class Page(Excerpt):
    """One run of a text, which says where the next starts."""

    text: str
    start: int
    total: int

    @classmethod
    def of(cls, text: str, start: int, budget: Budget, paging: Paging | None = None) -> "Page":
        page = cls(Offer(paging=paging), text[start : start + budget.length + 1], start, len(text))
        if paging and fits(page.text, budget):  # the rest of a tool's own text needs no footer
            return page
        # Less room for the footer, which a tiny budget cannot spare.
        length, lines = budget
        length -= min(NOTICE_SIZE, length // 2)
        lines -= min(FOOTER_LINES, lines // 2)
        return page.shorter(Budget(length, lines))

    def shorter(self, budget: Budget) -> "Page":
        if fits(self.text, budget):
            return self
        # At least one character, so that paging always moves on.
        return replace(self, text=head(self.text, budget) or self.text[:1])

    def render(self) -> str:
        end, paging = self.start + len(self.text), self.offer.paging
        if paging and end >= self.total:
            return self.text
        if paging and paging.line_offsets:
            shown = max(1, self.text.count("\n"))  # a part of one line counts as that line
            following = paging.line_offsets[shown:]
            return self.text + search_footer(following[0] if following else None)
        return self.text + page_footer(self.start, end, self.total)
