"""What a cut yields: kept text and gaps, as data. A second cut starts from it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from .._base.measure import fits, head
from .._base.model import Budget
from .notices import NOTICE_SIZE, Offer, page_footer


@dataclass(frozen=True)
class Excerpt(ABC):
    offer: Offer

    @abstractmethod
    def render(self) -> str: ...

    @abstractmethod
    def shorter(self, budget: Budget) -> "Excerpt":
        """Itself, if it fits. Its gaps still count from the whole text."""


@dataclass(frozen=True)
class Page(Excerpt):
    """One run of a text, which says where the next starts."""

    text: str
    start: int
    total: int

    @classmethod
    def of(cls, text: str, start: int, budget: Budget) -> "Page":
        # Less room for the footer, which a tiny budget cannot spare.
        length, lines = budget
        room = Budget(length - min(NOTICE_SIZE, length // 2), lines - min(2, lines // 2))
        return cls(Offer(), text[start : start + length + 1], start, len(text)).shorter(room)

    def shorter(self, budget: Budget) -> "Page":
        if fits(self.text, budget):
            return self
        # At least one character, so that paging always moves on.
        return replace(self, text=head(self.text, budget) or self.text[:1])

    def render(self) -> str:
        return self.text + page_footer(self.start, self.start + len(self.text), self.total)
