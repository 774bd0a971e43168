"""Writes a page's text: PDFium's own lines, except that a table is padded into columns.

The order of drawing is kept, since it is the order of reading for prose in columns. But a table may
be drawn column by column. So each line is first put beside an earlier one of the same height, for a
trial. Where such rows make a table, they are written as one. Everywhere else the trial is dropped.
"""

import itertools
import re
from collections.abc import Iterator

from .lines import Cell, Line, lines_of
from .words import PROSE, PageText

GAP = "  "  # the least that stands between two cells
MAX_COLUMNS = 250  # characters in a padded row
MIN_ROWS = 2  # A table has at least this many rows with several cells.
# The most rows of a table that have one cell each: a wrapped cell, or a figure by itself.
MAX_LONE_ROWS = 2
# If this share of a block's lines stand beside prose, it is the next column of prose.
PROSE_SHARE = 1 / 8
MIN_ROW_HEIGHT = 0.9  # A row is at least this share of the font's size high.
MIN_PROSE_LINES = 2
MIN_UNIT = 0.6  # The unit is at least this share of the usual character's width.
SAME_HEIGHT = (0, -1, 1, -2, 2, -3, 3)  # points; the nearest is tried first

# Hebrew, Arabic and their neighbours, with their presentation forms.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

type Row = list[int]  # lines that stand side by side, by their indices


def laid_out(page: PageText) -> str:
    if _RIGHT_TO_LEFT.search(page.text):  # PDFium has put it in order, and we would undo that
        text = page.plain()
    else:
        text = "\n".join(_written(lines_of(page.words())))
    # PDFium may give a character as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _written(lines: list[Line]) -> Iterator[str]:
    """Writes the lines in their order. A table's row stands where its first line did."""
    padded: dict[int, str] = {}
    moved: set[int] = set()
    for angle in {line.angle for line in lines}:
        rows = _rows(lines, [n for n, line in enumerate(lines) if line.angle == angle])
        cells = [_cells_in(row, lines) for row in rows]
        for table in _tables(cells):
            for row, text in zip(rows[table], _padded(cells[table]), strict=True):
                padded[row[0]] = text
                moved.update(row[1:])
    for index, line in enumerate(lines):
        if index not in moved:
            yield padded.get(index) or GAP.join(cell.text for cell in line.cells)


def _rows(lines: list[Line], indices: list[int]) -> list[Row]:
    """Puts each line beside the earlier one of its height, unless they are columns of prose."""
    rows: list[Row] = []
    by_height: dict[int, Row] = {}
    for block in _blocks(lines, indices):
        beside = {index: _row_at(lines[index].baseline, by_height) for index in block}
        prose = sum(
            _is_prose(lines[index].cells) and _is_prose(_cells_in(row, lines))
            for index, row in beside.items()
            if row
        )
        is_next_column = prose >= max(MIN_PROSE_LINES, PROSE_SHARE * len(block))
        for index, row in beside.items():
            if is_next_column:
                rows.append([index])
            elif row and _are_apart(_cells_in([*row, index], lines)):
                row.append(index)
            else:
                rows.append([index])
                by_height.setdefault(round(lines[index].baseline), rows[-1])
    return rows


def _blocks(lines: list[Line], indices: list[int]) -> list[list[int]]:
    """Splits the lines wherever the drawing goes back up the page."""
    blocks = [indices[:1]]
    for above, index in itertools.pairwise(indices):
        if lines[index].baseline > lines[above].baseline:
            blocks.append([])
        blocks[-1].append(index)
    return blocks


def _row_at(baseline: float, by_height: dict[int, Row]) -> Row | None:
    heights = (round(baseline) + step for step in SAME_HEIGHT)
    return next(filter(None, map(by_height.get, heights)), None)


def _cells_in(row: Row, lines: list[Line]) -> list[Cell]:
    """Gives a row's cells from left to right."""
    cells = [cell for index in row for cell in lines[index].cells]
    return sorted(cells, key=lambda cell: cell.left)


def _is_prose(cells: list[Cell]) -> bool:
    return len(cells) == 1 and len(cells[0].text) >= PROSE


def _are_apart(cells: list[Cell]) -> bool:
    return all(cell.right <= after.left for cell, after in itertools.pairwise(cells))


def _tables(rows: list[list[Cell]]) -> Iterator[slice]:
    """Finds the runs of rows whose cells stand under one another."""
    runs: list[list[int]] = []  # the runs of rows that have several cells
    for index, cells in enumerate(rows):
        if len(cells) == 1:
            continue
        last = runs[-1][-1] if runs else None
        if last is not None and _go_together(rows[last], rows[last + 1 : index], cells):
            runs[-1].append(index)
        else:
            runs.append([index])
    for run, following in itertools.pairwise([*runs, [len(rows)]]):
        if len(run) < MIN_ROWS:
            continue
        # A figure by itself, such as a total, may stand below the last full row.
        end = run[-1] + 1
        limit = min(following[0], end + MAX_LONE_ROWS)
        while end < limit and rows[end][0].left > rows[run[-1]][0].right:
            end += 1
        yield slice(run[0], end)


def _go_together(above: list[Cell], between: list[list[Cell]], below: list[Cell]) -> bool:
    """Whether two rows belong to one table: a gap in the one goes on in the other."""
    if len(between) > MAX_LONE_ROWS:
        return False
    # The parts of a formula lie closer together than rows do.
    for one, other in itertools.pairwise(row[0].base for row in [above, *between, below]):
        if abs(one.baseline - other.baseline) < MIN_ROW_HEIGHT * min(one.size, other.size):
            return False
    return any(
        max(one.right, other.right) < min(after_one.left, after_other.left)
        for one, after_one in itertools.pairwise(above)
        for other, after_other in itertools.pairwise(below)
    )


def _padded(rows: list[list[Cell]]) -> list[str]:
    """Writes a table with each cell at its place, and no more space than that needs."""
    margin = min(row[0].left for row in rows)
    unit = _unit(rows, margin)
    texts = []
    for row in rows:
        text = ""
        for cell in row:
            if text:
                text += GAP
            text = text.ljust(round((cell.left - margin) / unit)) + cell.text
        texts.append(text)
    return _narrowed(texts)


def _unit(rows: list[list[Cell]], margin: float) -> float:
    """Gives the width of one character: the usual one, or less if a cell would overflow."""
    cells = [cell for row in rows for cell in row]
    characters = sum(len(cell.text) for cell in cells)
    usual = sum(cell.right - cell.left for cell in cells) / characters
    fitting = [
        (after.left - cell.left) / len(cell.text + GAP)
        for row in rows
        for cell, after in itertools.pairwise(row)
    ]
    width = max(cell.right for cell in cells) - margin
    return max(MIN_UNIT * usual, min([usual, *fitting]), width / MAX_COLUMNS) or 1


def _narrowed(texts: list[str]) -> list[str]:
    """Narrows each strip that is blank in all rows to the least gap."""
    columns = itertools.zip_longest(*texts, fillvalue=" ")
    blank = "".join("x" if "".join(column).strip() else " " for column in columns)
    for strip in reversed(list(re.finditer(f"{GAP} +", blank))):
        texts = [text[: strip.start() + len(GAP)] + text[strip.end() :] for text in texts]
    return texts
