"""Groups a page's words into lines and cells, and marks superscripts and subscripts."""

import functools
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from .words import Word

# Distances are shares of the font's size.
WIDE = 0.9  # A wider gap parts two cells.
LEVEL = 0.3  # Two words whose baselines are closer stand on one line.
TOUCHING = 0.15  # the most that lies between a script and its base
MAX_OVERLAP = 0.6  # A subscript may stand under a superscript, and overlap it by this much.
MIN_RISE = 0.08  # A script in smaller type is raised or lowered by at least this much.
MIN_RISE_AT_FULL_SIZE = 0.25
MAX_RISE = 0.7
SMALLER = 0.9
FAR_SMALLER = 0.45  # The text beside a large initial is this much smaller.
MAX_SCRIPT = 12  # characters, as in "12,15-18,22"

_PHRASE = re.compile(r"[^\W\d]{2} [^\W\d]{2}")  # two words


class Cell:
    """Words on one line with no wide gap between them."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.left = min(word.left for word in words)
        self.right = max(word.right for word in words)
        self.base = max(words, key=lambda word: round(word.size))  # the word on the cell's baseline

    @functools.cached_property
    def text(self) -> str:
        """The words, with `^` around a superscript and `~` around a subscript."""
        text, done = "", 0
        is_apart = False  # The last words were off the baseline, and no script.
        for mark, group in itertools.groupby(self.words, self._mark_for):
            run = list(group)
            words = self._spaced(done, done + len(run))
            if mark and self._is_script(done, done + len(run), words.strip()):
                space = " " if words.startswith(" ") else ""
                words = f"{space}{mark}{words.strip()}{mark}"
            elif mark or is_apart:
                words = f" {words.lstrip()}"
            is_apart = bool(mark) and not words.endswith(mark)
            text += words
            done += len(run)
        return text.lstrip()

    def _spaced(self, start: int, end: int) -> str:
        """Writes some of the words, each after its space."""
        text = ""
        for index in range(start, end):
            word = self.words[index]
            # At times, PDFium takes a script for a new line.
            is_attached = "\n" in word.before and self._touches_the_last(index)
            if index and word.before and not is_attached:
                text += " "
            text += word.text
        return text

    def _mark_for(self, word: Word) -> str:
        """Gives the mark that a word would get by its size and height alone."""
        rise = (word.baseline - self.base.baseline) / self.base.size
        ratio = word.size / self.base.size
        least = MIN_RISE if ratio < SMALLER else MIN_RISE_AT_FULL_SIZE
        if ratio < FAR_SMALLER or not least < abs(rise) < MAX_RISE:
            return ""
        return "^" if rise > 0 else "~"

    def _is_script(self, start: int, end: int, text: str) -> bool:
        """Whether these raised or lowered words are short, and touch a word beside them."""
        if len(text) > MAX_SCRIPT or _PHRASE.search(text):
            return False
        return self._touches_the_last(start) or self._touches_the_last(end)

    def _touches_the_last(self, index: int) -> bool:
        return 0 < index < len(self.words) and _touch(self.words[index - 1], self.words[index])


class Line(NamedTuple):
    cells: list[Cell]  # The cells are in the order of drawing.

    @property
    def baseline(self) -> float:
        return self.cells[0].base.baseline

    @property
    def angle(self) -> int:
        return self.cells[0].base.angle


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Groups words. A line ends where PDFium ends it, unless that is at a script."""
    lines: list[list[Word]] = []
    largest = None  # the largest of the words in the last line
    for word in words:
        if largest is None or _starts_a_line(word, lines[-1][-1], largest):
            lines.append([])
            largest = word
        lines[-1].append(word)
        largest = max(largest, word, key=lambda each: each.size)
    return [Line(_cells_of(line)) for line in lines]


def _starts_a_line(word: Word, last: Word, largest: Word) -> bool:
    if word.angle != last.angle:
        return True
    if not word.before:
        return False
    if abs(word.baseline - largest.baseline) < LEVEL * min(word.size, largest.size):
        return False
    if abs(word.baseline - last.baseline) >= MAX_RISE * max(word.size, last.size):
        return True
    return "\n" in word.before and not _touch(last, word)


def _cells_of(words: list[Word]) -> list[Cell]:
    cells = [words[:1]]
    for last, word in itertools.pairwise(words):
        gap = max(last.left, word.left) - min(last.right, word.right)
        if gap > WIDE * max(word.size, last.size):
            cells.append([])
        cells[-1].append(word)
    return list(map(Cell, cells))


def _touch(last: Word, word: Word) -> bool:
    """Whether a word starts just where the last one ends."""
    size = max(last.size, word.size)
    return -MAX_OVERLAP * size < word.left - last.right < TOUCHING * size
