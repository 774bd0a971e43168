"""Rewrites a page's tables as rows of Markdown text.

The converter takes many data tables for layout (ragged rows, spans, a few links), and then drops
empty cells and cells outside a row. It is left to convert only what is inside each cell.
"""

import re

from lxml.etree import _Element as Element

from .source import assignable, words_of

_NEW_ROW = "\ufdd0"  # a noncharacter: it survives the converter's folding of white space
_SPACE, _BREAK = "\ufdd2", "\ufdd3"  # noncharacters that stand for white space in preformatted text
MAX_CELL = 1000  # characters; a longer cell with a heading in it is a part of the page
MAX_SPAN = 50  # columns
MAX_DIGITS = 6  # A span has at most this many digits.
TAB = 4  # columns

_ROW = re.compile(f"{_NEW_ROW}([^{_NEW_ROW}\\n]*)")
_STRUCTURE = ("table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th")
_INLINE = frozenset(
    "a abbr b code del em font i img ins mark s small span strong sub sup u".split()
)


def flatten_tables(root: Element) -> None:
    """Rewrites each table of data as one paragraph, with marks where its rows start."""
    for table in list(root.iter("table")):
        if not _is_layout(table):
            _write_rows(table)
    # What is left lays out a page, or stands outside any table. Its parts become blocks.
    for element in list(root.iter(*_STRUCTURE)):
        element.tag = "div"


def break_rows(markdown: str) -> str:
    """Turns the marks into line breaks and spaces, in the converter's output."""
    markdown = _ROW.sub(lambda row: "\n" + " ".join(row[1].split()), markdown)
    return markdown.replace(_SPACE, " ").replace(_BREAK, "<br>")


def _is_layout(table: Element) -> bool:
    """Whether a table lays out a page: it holds another, or has headings and is no grid."""
    if next(table.iterdescendants("table"), None) is not None:
        return True
    if next(table.iterdescendants("h1", "h2"), None) is None:
        return False
    cells = list(table.iter("td", "th"))
    rows = {cell.getparent() for cell in cells}
    is_one_row_or_column = len(rows) in (1, len(cells))
    return is_one_row_or_column or any(len(words_of(cell)) > MAX_CELL for cell in cells)


def _keep_spacing(block: Element) -> None:
    """Puts marks in the place of a preformatted block's spaces and line breaks."""
    for line_break in block.iter("br"):
        line_break.text = "\n"
    text = assignable("".join(block.itertext())).strip("\r\n").replace("\r\n", "\n")
    del block[:]
    block.text = text.expandtabs(TAB).replace(" ", _SPACE).replace("\n", _BREAK)


def _write_rows(table: Element) -> None:
    """Turns one table into a paragraph that holds its rows in Markdown."""
    rows: dict[Element | None, list[Element]] = {}
    for cell in table.iter("td", "th"):
        rows.setdefault(next(cell.iterancestors("tr", "table")), []).append(cell)
    for block in list(table.iter("pre")):
        _keep_spacing(block)
    for element in table.iterdescendants():
        _make_inline(element)
    covered: dict[int, int] = {}  # for each column, the row at which a cell from above ends
    widths = [_write_row(cells, number, covered) for number, cells in enumerate(rows.values())]
    if widths:  # Markdown wants a first row as wide as any, and a rule below it
        first_row = next(iter(rows.values()))
        padding = " |" * (max(widths) - widths[0])
        rule = " --- |" * max(widths)
        first_row[-1].tail = f"{first_row[-1].tail}{padding}{_NEW_ROW}|{rule}"
    table.tag = "p"


def _make_inline(element: Element) -> None:
    """Rewrites an element so that it ends neither its row, as a block would, nor its cell."""
    if element.tag not in _INLINE:
        if element.tag not in _STRUCTURE:
            element.text = f" {_text(element.text)}"
            element.tail = f" {_text(element.tail)}"
        element.tag = "span"
    if "|" in (element.text or ""):
        element.text = _text(element.text).replace("|", "\\|")
    if "|" in (element.tail or ""):
        element.tail = _text(element.tail).replace("|", "\\|")


def _write_row(cells: list[Element], number: int, covered: dict[int, int]) -> int:
    """Puts bars around a row's cells, with empty ones under spans. Gives the row's width."""
    column = 0
    for cell in cells:
        before = f"{_NEW_ROW}|" if column == 0 else ""
        while covered.get(column, 0) > number:
            before += " |"
            column += 1
        width = min(_span(cell, "colspan"), MAX_SPAN)
        height = _span(cell, "rowspan")
        if height > 1 and column < MAX_SPAN:
            covered.update(dict.fromkeys(range(column, column + width), number + height))
        column += width
        cell.text = f"{before} {_text(cell.text)}"
        cell.tail = " |" * width + _text(cell.tail)
    return column


def _text(text: str | None) -> str:
    return assignable(text).replace("\n", " ")


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "").strip()[:MAX_DIGITS]
    return max(1, int(value)) if value.isdecimal() else 1
