"""Writes a sheet as a Markdown table."""

from ..kinds import Unusable
from .model import Sheet, column_letters
from .values import shown

MAX_TEXT = 200_000_000  # characters


class Table:
    """With `addressed`, it has the sheet's column letters and row numbers, for formulas."""

    def __init__(self, sheet: Sheet, addressed: bool) -> None:
        self.sheet, self.addressed = sheet, addressed
        self.lines: list[str] = []
        self.first: list[str] = []
        self.width = length = last = 0
        self.skips_rows = False
        for number, row in sheet.rows():
            cells = ["" if cell == "" else shown(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if not cells:
                continue
            self.width = max(self.width, len(cells))
            self.skips_rows |= 0 < last < number - 1
            last = number
            cells = [str(number)] * addressed + cells
            if number in sheet.hidden_rows:
                cells[0] = f"[hidden row] {cells[0]}".strip()
            self.first = self.first or cells
            self.lines.append(_line(cells))
            if (length := length + len(self.lines[-1])) > MAX_TEXT:
                limit = f"{MAX_TEXT // 10**6} MB of text"
                raise Unusable(f"a sheet is too large (the limit is {limit})")

    def __str__(self) -> str:
        sheet, lines = self.sheet, self.lines
        size = f"{_count(len(lines), 'row')}, {_count(self.width, 'column')}" if lines else "empty"
        heading = f"## {' '.join(sheet.name.split())} ({size}{', hidden' if sheet.hidden else ''})"
        if not lines:
            return f"{heading}\n"
        columns = sheet.columns[: self.width]
        names = [column_letters(n).decode() for n in columns] if self.addressed else self.first
        # Markdown wants a first row as wide as any.
        top = ["row"] * self.addressed + [
            f"[hidden column] {name}".strip() if number in sheet.hidden_columns else name
            for number, name in zip(columns, names + [""] * self.width, strict=False)
        ]
        body = lines if self.addressed else lines[1:]
        return "\n".join([heading, _line(top), _line(["---"] * len(top)), *body, ""])


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
