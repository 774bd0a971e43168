"""Works out how a column of text writes its numbers.

Each cell is reduced to its shape, in which every digit is a 9: "$1,881.50" becomes "$9,999.99".
A column has few shapes however long it is, so each of them can be read with care. A column is
numbers if nearly all of its cells have one unit and one decimal mark. "1,881" fits either mark, and
is settled by the rest of its column, by the other columns, or by the file's separator. Where those
do not agree, the column stays text.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from .table import sample_of

NUMBER_SHARE = 0.95  # the least share of a column's filled cells that are numbers
SAMPLED = 100  # Half of this many cells must be numbers for the rest to be looked at.
MAX_DIGITS = 18  # More make an id.
PHONE_DIGITS = 7  # A telephone number has at least this many after its plus sign.

# What people and programs write for a missing value.
BLANKS = frozenset(
    ["", *"- -- – — . .. ... NA N/A n/a #N/A n.a. \\N NaN nan null NULL None".split()]
)

type Mark = Literal[".", ","]  # the decimal mark

_TO_SHAPE = str.maketrans("012345678", "999999999")
_SPACES = " \t\u00a0\u2009\u202f"
_SIGN = "[-+−]"
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$¢£¤¥₠-⃀]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
)
# A shape such as "-$ 9,999.99", "$(999)", "9.999,99 €", "99.9%" or "999-".
_SHAPE = re.compile(
    rf"(?P<before>(?:{_SIGN}|\(|{_CURRENCY}|[{_SPACES}]){{0,6}})"
    rf"(?P<digits>[.,]?9(?:[9.,'’{_SPACES}]*9)?\.?(?:[eE][-+]?99?9?)?)"
    rf"(?P<after>(?:-|\)|%|{_CURRENCY}|[{_SPACES}]){{0,6}})"
)
_PART_OF_A_SIGN = re.compile(rf"{_SIGN}|[()]")
_NOT_A_UNIT = re.compile(rf"{_SIGN}|[(){_SPACES}]")
_SIGNS = {"": 1, "+": 1, "-": -1, "−": -1, "()": -1}


def _grammar(groups: str, mark: str) -> re.Pattern[str]:
    """Matches digits with this decimal mark: 9999, 9,999,999, or 99,99,999 as in India."""
    middle = r"(?:(?:999(?P=g)){0,4}|(?:99(?P=g)){1,4})"
    whole = rf"9{{1,{MAX_DIGITS}}}|9{{1,3}}(?P<g>[{groups}'’{_SPACES}]){middle}999"
    return re.compile(rf"(?:(?:{whole})(?:[{mark}]9*)?|[{mark}]9+)(?:[eE][-+]?9+)?")


_GRAMMARS: dict[Mark, re.Pattern[str]] = {".": _grammar(",", "."), ",": _grammar(".", ",")}
# `float` reads such a number as it is.
_PLAIN = re.compile(r"[-+]?(?:9+\.?9*|\.9+)(?:[eE][-+]?9+)?")

# Patterns for a column's cells, which are joined with a line break before each.
_LEADING_ZERO = re.compile(r"\n[ +]?0\d")  # 00501
_NO_THOUSANDS = re.compile(r"(?<!\d)0([.,])\d")  # 0,125
_ROUND_THOUSANDS = re.compile(r"[.,]\d\d0(?!\d)")  # 1,880
_TRAILING_ZERO = re.compile(r"\n(\d+\.\d?[1-9])0+(?=\n)")  # 3.10


class Shape(NamedTuple):
    marks: frozenset[Mark]  # the decimal marks with which it can be read
    unit: str  # the unit, such as "$" or "%"
    sign: int
    digits: slice  # where they stand in the cell
    has_mark: bool  # True if it has a point or a comma, whatever that means.


class Spelling(NamedTuple):
    """How a column writes its numbers."""

    shapes: dict[str, Shape]  # the shapes of the cells that are numbers
    marks: frozenset[Mark]  # both marks, if the column alone does not say
    unit: str
    is_plain: bool  # Every cell is a number that Python reads as it is.

    @property
    def has_mark(self) -> bool:
        return any(shape.has_mark for shape in self.shapes.values())


def shape_of(cell: str) -> str:
    return cell.translate(_TO_SHAPE)


def is_number(cell: str) -> bool:
    """Whether a cell could be a number, in some column."""
    return _parsed(shape_of(cell)) is not None


def spelling_of(cells: list[str]) -> Spelling | None:
    """Gives the one way in which a column writes numbers. None for words, codes and mixtures."""
    sample = [cell for cell in sample_of(cells, SAMPLED) if cell.strip() not in BLANKS]
    if 2 * sum(map(is_number, sample)) < len(sample):
        return None
    joined = "\n".join(["", *cells, ""])
    counts = Counter(shape_of(joined[1:-1]).split("\n"))
    filled = sum(count for shape, count in counts.items() if shape.strip() not in BLANKS)
    parsed = {text: _parsed(text) for text in counts}
    shapes = {text: shape for text, shape in parsed.items() if shape}
    shapes, unit = _with_one_unit(shapes, counts)
    shapes, marks = _with_one_mark(shapes, counts)
    numbers = sum(counts[text] for text in shapes)
    if not numbers or numbers < NUMBER_SHARE * filled or _are_codes(joined, shapes):
        return None
    is_plain = numbers == len(cells) == counts.total() and all(map(_PLAIN.fullmatch, shapes))
    decimal = _NO_THOUSANDS.search(joined) if len(marks) > 1 else None
    if decimal:
        marks = frozenset({"." if decimal[1] == "." else ","})
    return Spelling(shapes, marks, unit, is_plain)


def mark_for(
    spelling: Spelling, cells: list[str], separator: str, elsewhere: Collection[Mark]
) -> Mark | None:
    """Chooses a column's decimal mark, or None. `elsewhere` are those of the other columns."""
    if len(spelling.marks) == 1:
        return next(iter(spelling.marks))
    if not spelling.has_mark:
        return "."
    # Every mark in the column has three digits after it, as in "1,881" or "1.881".
    written = {mark for shape in spelling.shapes for mark in ".," if mark in shape}
    if len(written) > 1:
        return None
    is_comma = written == {","}
    as_thousands: Mark = "." if is_comma else ","
    # What writes "523" without decimals would write "1,88" for 1.88, and never "1,880".
    has_whole_numbers = not all(shape.has_mark for shape in spelling.shapes.values())
    may_be_thousands = is_comma or separator == ";"
    if may_be_thousands and has_whole_numbers and any(map(_ROUND_THOUSANDS.search, cells)):
        return as_thousands
    votes = set(elsewhere)
    # Spreadsheets save with semicolons where the comma is the decimal mark, but others do too.
    if separator == "," or spelling.unit in ("$", "£") or not may_be_thousands:
        votes.add(".")
    return votes.pop() if len(votes) == 1 else None


def reader(spelling: Spelling, mark: Mark) -> Callable[[str], float | None]:
    """Makes the function that reads one cell. It gives None for what is no number."""
    groups = "," if mark == "." else "."
    plain = str.maketrans(mark, ".", f"{groups}'’{_SPACES}")

    def read(cell: str) -> float | None:
        shape = spelling.shapes.get(shape_of(cell))
        if shape is None:
            return None
        digits = cell[shape.digits].translate(plain)
        return shape.sign * (int(digits) if digits.isdigit() else float(digits))

    return read


@functools.lru_cache(1024)  # The function is pure, so its answers last as long as the process.
def _parsed(text: str) -> Shape | None:
    found = _SHAPE.fullmatch(text)
    if not found:
        return None
    digits, around = found["digits"], found["before"] + found["after"]
    marks = frozenset(mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(digits))
    sign = _SIGNS.get("".join(_PART_OF_A_SIGN.findall(around)))
    if not marks or sign is None:
        return None
    unit = _NOT_A_UNIT.sub("", around)
    return Shape(marks, unit, sign, slice(*found.span("digits")), "." in digits or "," in digits)


def _with_one_unit(shapes: dict[str, Shape], counts: Counter[str]) -> tuple[dict[str, Shape], str]:
    """Keeps the shapes that have the column's usual unit, or none where that means the same."""
    units: Counter[str] = Counter()
    for text, shape in shapes.items():
        units[shape.unit] += counts[text]
    bare = units.pop("", 0)
    unit, count = units.most_common(1)[0] if units else ("", 0)
    if unit != "%":  # Accountants write the currency on the first row alone.
        return {text: shape for text, shape in shapes.items() if shape.unit in (unit, "")}, unit
    unit = unit if count > bare else ""  # Beside "50%", a bare 0.5 may mean the same.
    return {text: shape for text, shape in shapes.items() if shape.unit == unit}, unit


def _with_one_mark(
    shapes: dict[str, Shape], counts: Counter[str]
) -> tuple[dict[str, Shape], frozenset[Mark]]:
    """Keeps the shapes that have the column's usual decimal mark, and gives that mark or both."""
    fitting = {
        mark: sum(counts[text] for text, shape in shapes.items() if mark in shape.marks)
        for mark in _GRAMMARS
    }
    marks = frozenset(mark for mark in fitting if fitting[mark] == max(fitting.values()))
    return {text: shape for text, shape in shapes.items() if marks <= shape.marks}, marks


def _are_codes(joined: str, shapes: dict[str, Shape]) -> bool:
    """Whether a number would lose a part of the spelling: 00501, +442079460910, 3.10 beside 3.1."""
    if _LEADING_ZERO.search(joined):
        return True
    are_long = all(text.count("9") >= PHONE_DIGITS and s.sign > 0 for text, s in shapes.items())
    if are_long and any(text.startswith("+") and not s.has_mark for text, s in shapes.items()):
        return True
    decimals = {len(text.partition(".")[2]) for text in shapes if _PLAIN.fullmatch(text)} - {0}
    if len(decimals) < 2:
        return False
    without_zeros = set(_TRAILING_ZERO.findall(joined))
    return bool(without_zeros) and not without_zeros.isdisjoint(joined.split("\n"))
