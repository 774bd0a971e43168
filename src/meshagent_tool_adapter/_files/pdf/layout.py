"""Writes a page's words as lines, with a table's columns apart and superscripts marked.

The order of drawing is kept, since it is the order of reading for prose in columns. Only what
looks like a table's cells moves up to the line that it stands beside.
"""

import itertools
from collections.abc import Iterable

from .words import Word

WIDE = 0.9  # of the font's size; a wider gap parts two cells
PROSE = 20  # characters without such a gap
MAX_COLUMNS = 250

type Cell = list[Word]
type Line = list[Cell]


def laid_out(words: Iterable[Word]) -> str:
    lines = _lines(words)
    text = "\n".join(
        row
        for angle in dict.fromkeys(line[0][0].angle for line in lines)
        for row in _written([line for line in lines if line[0][0].angle == angle])
    )
    # PDFium may give a character as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _lines(words: Iterable[Word]) -> list[Line]:
    lines: list[Line] = []
    last = None
    for word in words:
        if (
            last is None
            or word.angle != last.angle
            or (word.before and not _level(word, last, 0.7))
        ):
            lines.append([[word]])
        elif _gap(word, last) > WIDE * max(word.size, last.size):
            lines[-1].append([word])
        else:
            lines[-1][-1].append(word)
        last = word
    return lines


def _written(lines: list[Line]) -> list[str]:
    words = [word for line in lines for cell in line for word in cell]
    margin = min(word.left for word in words)
    width = max(word.right for word in words) - margin
    unit = max(_unit(lines), width / MAX_COLUMNS, 0.1)
    rows: list[tuple[Line, float]] = []  # each with the place that counts as its first column
    by_height: dict[int, Line] = {}
    for block in _blocks(lines):
        pairs = [(line, _beside(line, by_height)) for line in block]
        prose = [line for line, row in pairs if row and _is_prose(line) and _is_prose(row)]
        if len(prose) >= max(2, len(block) / 8):  # the next column of prose
            origin = min(_left(line[0]) for line in prose)
            for line in block:
                is_in_it = len(line) == 1 and abs(_left(line[0]) - origin) < width / 8
                rows.append((line, origin if is_in_it else margin))
            continue
        for line, row in pairs:
            if row and _can_join(row, line):
                row += line
            else:
                rows.append((line, margin))
                by_height.setdefault(_height(line), line)
    return [_row(line, origin, unit) for line, origin in rows]


def _unit(lines: list[Line]) -> float:
    """The width of one character of output: the usual one, or less if a cell would overflow."""
    cells = [cell for line in lines for cell in line]
    usual = sum(_right(cell) - _left(cell) for cell in cells) / sum(map(_length, cells))
    pairs = (pair for line in lines for pair in itertools.pairwise(sorted(line, key=_left)))
    fitting = [(_left(after) - _left(cell)) / (_length(cell) + 2) for cell, after in pairs]
    return max(0.6 * usual, min([usual, *fitting]))


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """A new one starts where the drawing goes back up the page."""
    blocks = [lines[:1]]
    for above, line in itertools.pairwise(lines):
        if line[0][0].baseline > above[0][0].baseline:
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _is_prose(line: Line) -> bool:
    return len(line) == 1 and _length(line[0]) >= PROSE


def _beside(line: Line, by_height: dict[int, Line]) -> Line | None:
    heights = (_height(line) + step for step in (0, -1, 1, -2, 2, -3, 3))
    return next((by_height[height] for height in heights if height in by_height), None)


def _height(line: Line) -> int:
    return round(_base(line[0]).baseline)


def _can_join(row: Line, line: Line) -> bool:
    spans = sorted((_left(cell), _right(cell)) for cell in [*row, *line])
    overlap = any(start < end for (_, end), (start, _) in itertools.pairwise(spans))
    return not overlap


def _row(line: Line, origin: float, unit: float) -> str:
    text = ""
    for cell in sorted(line, key=_left):
        column = round((_left(cell) - origin) / unit)
        text = (f"{text}  " if text else "").ljust(column) + _cell(cell)
    return text


def _cell(cell: Cell) -> str:
    base, text, last = _base(cell), "", None
    for mark, group in itertools.groupby(cell, lambda word: _script(word, base)):
        for number, word in enumerate(group):
            # PDFium takes a superscript for a new line, at times.
            touches = last and "\n" in word.before and _gap(word, last) < 0.1 * base.size
            text += " " * bool(last and word.before and not touches)
            text, last = text + ("" if number else mark) + word.text, word
        text += mark
    return text


def _script(word: Word, base: Word) -> str:
    rise, ratio = (word.baseline - base.baseline) / base.size, word.size / base.size
    # Far smaller is the text beside a large initial.
    if ratio < 0.45 or not (0.08 if ratio < 0.9 else 0.25) < abs(rise) < 0.7:
        return ""
    return "^" if rise > 0 else "~"


def _base(cell: Cell) -> Word:
    """A word on the cell's own baseline."""
    return max(cell, key=lambda word: round(word.size))


def _level(one: Word, other: Word, within: float) -> bool:
    return abs(one.baseline - other.baseline) < within * max(one.size, other.size)


def _gap(one: Word, other: Word) -> float:
    return max(one.left, other.left) - min(one.right, other.right)


def _left(cell: Cell) -> float:
    return min(word.left for word in cell)


def _right(cell: Cell) -> float:
    return max(word.right for word in cell)


def _length(cell: Cell) -> int:
    return sum(len(word.text) + bool(word.before) for word in cell) - bool(cell[0].before)
