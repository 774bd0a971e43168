"""Writes a sheet as a Markdown table."""

from collections.abc import Iterator

from ..._base.counting import counted
from .merges import Filler, Row
from .model import Sheet, column_letters
from .values import shown


class Table:
    """A sheet's rows that hold values. `str` writes them under a heading.

    With `addressed`, the table has the sheet's column letters and row numbers, for formulas.
    """

    def __init__(self, sheet: Sheet, addressed: bool) -> None:
        self._sheet = sheet
        self._addressed = addressed
        self._first: list[str] = []  # row
        self._width = 0
        self.lines: list[str] = []
        self.skips_rows = False  # True if empty rows stand between others.
        self.filler = Filler(sheet)
        self._read_rows()

    def __str__(self) -> str:
        if not self.lines:
            return f"{self._heading()}\n"
        top = self._top_row()
        body = self.lines if self._addressed else self.lines[1:]
        return "\n".join([self._heading(), _line(top), _line(["---"] * len(top)), *body, ""])

    def _read_rows(self) -> None:
        """Writes a line for each row that holds a value."""
        previous = 0
        for number, cells in self.filler.filled(_with_values(self._sheet)):
            self._width = max(self._width, len(cells))
            if previous and number > previous + 1:
                self.skips_rows = True
            previous = number
            if self._addressed:
                cells.insert(0, str(number))
            if number in self._sheet.hidden_rows:
                cells[0] = f"[hidden row] {cells[0]}".strip()
            self._first = self._first or cells
            self.lines.append(_line(cells))

    def _heading(self) -> str:
        """Writes a line such as "## Sales (40 rows, 3 columns, hidden)"."""
        about = ["empty"]
        if self.lines:
            about = [counted(len(self.lines), "row"), counted(self._width, "column")]
        if self._sheet.hidden:
            about.append("hidden")
        name = " ".join(self._sheet.name.split())
        return f"## {name} ({', '.join(about)})"

    def _top_row(self) -> list[str]:
        """Gives the cells above the rule. Markdown wants that row as wide as any."""
        columns = range(self._sheet.first_column, self._sheet.first_column + self._width)
        names = self._first
        if self._addressed:
            names = [column_letters(number).decode() for number in columns]
        padded = names + [""] * self._width
        top = [
            f"[hidden column] {name}".strip() if number in self._sheet.hidden_columns else name
            for number, name in zip(columns, padded, strict=False)
        ]
        return ["row", *top] if self._addressed else top


def _with_values(sheet: Sheet) -> Iterator[Row]:
    """Gives the rows that hold a value, each up to its last one."""
    for number, row in sheet.rows():
        cells = ["" if cell == "" else shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
