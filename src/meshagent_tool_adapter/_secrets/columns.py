"""Finds the cells of a secret column in CSV, in a Markdown table or in a sheet's text.

A line is a header if one of its cells is a secret key, and no line just above it is as full. So
a title may stand above it, but a row that says "reset password" is not taken for one.
"""

import re
from collections.abc import Iterator

from .keys import SecretKeys, Span
from .lines import Kind, Lines

MAX_ABOVE = 30  # lines of titles above a header
MAX_STRAYS = 3  # lines in a row that are no rows; one more ends the table
MAX_NAME_WORDS = 3  # in each cell of a header that has spaces after its commas, as prose does

_CELL_END = re.compile(r"""["'*`]{0,2} *(?:[,;\t|]|\r?$)""", re.MULTILINE)
_CELL = {
    separator: re.compile(rf' *"(?:[^"]|"")*+" *(?=[{separator}\r\n]|\Z)|[^{separator}\r\n]*')
    for separator in "\t;,"
} | {"|": re.compile(r"(?:\\\||[^|\r\n])*")}
_RULE = re.compile(r"(?=.*--)[-+|: ]+")  # "| --- | :--- |"
_LETTERS = re.compile(r"\| row(?: \| (?:\[hidden column\] )?[A-Z]{1,3})+ \|")  # above a sheet
_NOT_IN_A_HEADER = re.compile(r"[={}]")
_NOTHING = frozenset({"", "null", "none", "true", "false"})


class Columns:
    """Finds the tables in one text, from its start to its end."""

    def __init__(self, lines: Lines, keys: SecretKeys) -> None:
        self._lines = lines
        self._keys = keys
        self._done = 0  # each line is looked at once

    def below(self, key: re.Match[str]) -> list[Span]:
        """Finds the secret cells of the table whose header holds this key, if it is one."""
        if key.start() < self._done or not _CELL_END.match(self._lines.text, key.end()):
            return []
        index = self._lines.index_at(key.start())
        line = self._lines[index]
        self._done = line.end
        header = self._lines.body_of(line)
        separator = max(_CELL, key=header.count)
        if separator not in header or _NOT_IN_A_HEADER.search(header):
            return []
        # A row that starts with a number and a tab has no line number, unless its header has.
        table = _Table(self._lines, separator, has_prefixes=line.body > line.start)
        names = [name.strip("*`'") for name in table.texts(index)]
        secret = [n for n, name in enumerate(names) if self._keys.is_secret(name)]
        if not secret or not table.is_header(index):
            return []
        spans = []
        for cells in table.rows_below(index):
            self._done = cells[-1].end
            for number in secret:
                if number < len(cells) and table.text_of(cells[number]).lower() not in _NOTHING:
                    spans.append(cells[number])
        return spans


class _Table:
    """Reads lines as records with one separator."""

    def __init__(self, lines: Lines, separator: str, has_prefixes: bool) -> None:
        self._lines = lines
        self._separator = separator
        self._has_prefixes = has_prefixes

    def text_of(self, cell: Span) -> str:
        return self._lines.text[cell.start : cell.end]

    def texts(self, index: int) -> list[str]:
        return [self.text_of(cell) for cell in self._cells(index)]

    def is_header(self, index: int) -> bool:
        """Whether a line reads as the names of columns, and not as code or a sentence."""
        line = self._lines[index]
        names = self.texts(index)
        is_spaced = ", " in self._body(index)
        may_be_code = is_spaced or line.indent > 0 or self._separator != ","
        if line.kind is Kind.CODE and may_be_code and not self._is_rule(index + 1):
            return False
        if is_spaced and any(len(name.split()) > MAX_NAME_WORDS for name in names):
            return False
        filled = sum(map(bool, names))
        if filled == 1 and self._separator != "|":  # "password," ends a line of prose or code
            return False
        for above in reversed(range(max(0, index - MAX_ABOVE), index)):
            if self._is_rule(above):
                continue
            cells = self.texts(above)
            if len(cells) != len(names) or _LETTERS.fullmatch(self._body(above)):
                break
            if sum(map(bool, cells)) >= filled:
                return False
        return True

    def rows_below(self, header: int) -> Iterator[list[Span]]:
        """Gives the cells of each row under a header, until the table ends."""
        width = len(self._cells(header))
        index, strays, has_rows = header + 1, 0, False
        while index < len(self._lines) and strays <= MAX_STRAYS:
            if self._is_rule(index):
                index += 1
                continue
            cells = self._cells(index)
            if self._separator == "|" and len(cells) == 1:
                return
            # A row of another width must follow a row directly. In Markdown, any may be short.
            is_ragged = len(cells) > 1 and not strays and (has_rows or self._separator == "|")
            if len(cells) == width or is_ragged:
                yield cells
                strays, has_rows = 0, True
            elif has_rows or not self._body(index).strip():
                strays += 1
            else:
                return
            index = self._lines.index_at(cells[-1].end) + 1

    def _body(self, index: int) -> str:
        return self._lines.body_of(self._lines[index])

    def _is_rule(self, index: int) -> bool:
        return index < len(self._lines) and bool(_RULE.fullmatch(self._body(index)))

    def _cells(self, index: int) -> list[Span]:
        """Finds what each cell holds, inside its padding and its quotes."""
        text, line = self._lines.text, self._lines[index]
        position = line.body if self._has_prefixes else line.start
        cells = []
        while True:
            cell = _CELL[self._separator].match(text, position)
            assert cell is not None  # it may be empty
            content = cell[0].strip(" \ufeff")
            if len(content) > 1 and content[0] == content[-1] == '"':
                content = content[1:-1]
                start = cell.start() + cell[0].index('"') + 1
            else:
                start = cell.start() + cell[0].index(content)
            cells.append(Span(start, start + len(content)))
            if not text.startswith(self._separator, cell.end()):
                return cells
            position = cell.end() + 1
