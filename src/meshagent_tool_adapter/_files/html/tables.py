"""Rewrites a page's tables as rows of Markdown text.

The converter takes many data tables for layout (ragged rows, spans, a few links), and then drops
empty cells and cells outside a row. It is left to convert only what is inside each cell.
"""

import re

from lxml.etree import _Element as Element

from .source import assignable, words_of

_NEW_ROW = "\ufdd0"  # a noncharacter: it survives the converter's folding of white space
_SPACE, _BREAK = "\ufdd2", "\ufdd3"  # likewise, for preformatted text
MAX_CELL = 1000  # characters; a longer cell with a heading in it is a part of the page
MAX_SPAN = 50  # columns

_ROW = re.compile(f"{_NEW_ROW}([^{_NEW_ROW}\\n]*)")
_STRUCTURE = ("table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th")
_INLINE = frozenset(
    "a abbr b code del em font i img ins mark s small span strong sub sup u".split()
)


def flatten_tables(root: Element) -> None:
    for table in list(root.iter("table")):
        if not _is_layout(table):
            _write_rows(table)
    # What is left lays out a page, or stands outside any table. Its parts become blocks.
    for element in list(root.iter(*_STRUCTURE)):
        element.tag = "div"


def break_rows(markdown: str) -> str:
    """Finishes the job, on the converter's output."""
    markdown = _ROW.sub(lambda row: "\n" + " ".join(row[1].split()), markdown)
    return markdown.replace(_SPACE, " ").replace(_BREAK, "<br>")


def _is_layout(table: Element) -> bool:
    if next(table.iterdescendants("table"), None) is not None:
        return True
    if next(table.iterdescendants("h1", "h2"), None) is None:
        return False
    cells = list(table.iter("td", "th"))
    rows = {cell.getparent() for cell in cells}
    return len(rows) in (1, len(cells)) or any(len(words_of(cell)) > MAX_CELL for cell in cells)


def _keep_spacing(block: Element) -> None:
    for line_break in block.iter("br"):
        line_break.text = "\n"
    text = assignable("".join(block.itertext())).strip("\r\n").replace("\r\n", "\n")
    del block[:]
    block.text = text.expandtabs(4).replace(" ", _SPACE).replace("\n", _BREAK)


def _write_rows(table: Element) -> None:
    rows: dict[Element | None, list[Element]] = {}
    for cell in table.iter("td", "th"):
        rows.setdefault(next(cell.iterancestors("tr", "table")), []).append(cell)
    for block in list(table.iter("pre")):
        _keep_spacing(block)
    for element in table.iterdescendants():
        if element.tag not in _INLINE:
            if element.tag not in _STRUCTURE:  # a block would end the row
                element.text, element.tail = f" {_text(element.text)}", f" {_text(element.tail)}"
            element.tag = "span"
        if "|" in (element.text or ""):
            element.text = _text(element.text).replace("|", "\\|")
        if "|" in (element.tail or ""):
            element.tail = _text(element.tail).replace("|", "\\|")

    widths = []
    covered: dict[int, int] = {}  # for each column, the row at which a cell from above ends
    for number, cells in enumerate(rows.values()):
        column = 0
        for cell in cells:
            before = f"{_NEW_ROW}|" if column == 0 else ""
            while covered.get(column, 0) > number:
                before, column = f"{before} |", column + 1
            width, height = min(_span(cell, "colspan"), MAX_SPAN), _span(cell, "rowspan")
            if height > 1 and column < MAX_SPAN:
                covered |= dict.fromkeys(range(column, column + width), number + height)
            column += width
            cell.text = f"{before} {_text(cell.text)}"
            cell.tail = " |" * width + _text(cell.tail)
        widths.append(column)
    if widths:  # Markdown wants a first row as wide as any, and a rule below it
        last = next(iter(rows.values()))[-1]
        padding, rule = " |" * (max(widths) - widths[0]), " --- |" * max(widths)
        last.tail = f"{last.tail}{padding}{_NEW_ROW}|{rule}"
    table.tag = "p"


def _text(text: str | None) -> str:
    return assignable(text).replace("\n", " ")


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "").strip()[:6]
    return max(1, int(value)) if value.isdecimal() else 1
