"""Finds the rows that call themselves a total or a statistic. A label alone proves nothing."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.measure import sendable
from .columns import Column

# Words that may stand beside a name, as in "Total North". Each also starts its other forms.
_WORDS = (
    "total totaal gesamt summe summa razem ogółem celkem toplam jumlah yhteensä összesen tổng "
    "итог всего разом σύνολο المجموع إجمالي कुल"
).split()
_UNSPACED = "合计 总计 小计 合計 總計 総計 小計 합계 총계 소계".split()
_ALONE = "sum all overall somme suma soma".split()  # words that are labels only by themselves
_STATISTICS = (
    "average avg mean median count max maximum min minimum highest lowest stdev stddev variance"
).split()

_WORD = rf"(?:grand[- ]?|sub-?|sous-|zwischen|ins)?(?:{'|'.join(_WORDS)})(?:e?s|[eiоa]|summe|t)?"
_TOTAL = re.compile(rf"\W*{_WORD}\b|.*\b{_WORD}\W*$|.*(?:{'|'.join(_UNSPACED)})\W*$")
_BARE_TOTAL = re.compile(rf"\W*(?:{'|'.join([_WORD, *_UNSPACED, *_ALONE])})\W*$")
_TOTAL_OF = re.compile(rf"(?:{'|'.join([_WORD, *_UNSPACED])})\s*[:：]")  # "Total: Account"
_SUBTOTAL = re.compile("sub[- ]?total|sous-|zwischen|小计|小計|소계")
_STATISTIC = re.compile(rf"\W*(?:{'|'.join(_STATISTICS)})\W*$")


class Label(NamedTuple):
    """The words by which a row calls itself a summary."""

    words: str  # the label, in lower case
    recurs: bool  # Another row has the same label.
    is_statistic: bool
    is_bare_total: bool  # a word for total and nothing else, which "Total Wine" is not
    is_subtotal: bool
    is_plain: bool  # bare, or of the form "Total: X", as a name rarely is


def find_labels(columns: Sequence[Column]) -> dict[int, Label]:
    """Gives each labelled row's label. Of two in one row, it takes the plainer."""
    labels: dict[int, Label] = {}
    for column in columns:
        for row, label in _labels_in(column).items():
            if row not in labels or _rank_of(label) > _rank_of(labels[row]):
                labels[row] = label
    return labels


def _rank_of(label: Label) -> tuple[bool, bool]:
    return not label.is_statistic, label.is_plain


def _labels_in(column: Column) -> dict[int, Label]:
    """Finds a column's labels, by row. One that stands on most rows is none."""
    if column.figures:  # "Total" may stand in a column of years.
        texts = [cell for cell in column.odd_cells.values() if type(cell) is str]
    else:
        texts = column.texts
    lines = _scanner().findall(sendable("\n".join(texts)).encode()) if texts else []
    counts = Counter(line.decode() for line in lines)
    rare = (text for text, count in counts.items() if 2 * count <= len(column.cells))
    labels = {text: _label(text.lower(), recurs=counts[text] > 1) for text in rare}
    found = {text: label for text, label in labels.items() if label}
    if not found:
        return {}
    cells = column.odd_cells.items() if column.figures else enumerate(column.cells)
    return {row: found[cell] for row, cell in cells if type(cell) is str and cell in found}


def _label(words: str, recurs: bool) -> Label | None:
    """Reads a cell in lower case as a label, if it is one."""
    is_statistic = bool(_STATISTIC.match(words))
    is_bare_total = bool(_BARE_TOTAL.match(words))
    if not (is_statistic or is_bare_total or _TOTAL.match(words)):
        return None
    is_subtotal = bool(_SUBTOTAL.search(words))
    is_plain = is_statistic or is_bare_total or bool(_TOTAL_OF.match(words))
    return Label(words, recurs, is_statistic, is_bare_total, is_subtotal, is_plain)


@functools.cache
def _scanner() -> Any:
    """Compiles the scan for lines that may be labels. RE2 is quick with many words."""
    import re2

    anywhere = "|".join([*_WORDS, *_UNSPACED])
    alone = "|".join([*_ALONE, *_STATISTICS])
    no_letters = r"[^a-z\n]*"
    pattern = f"(?im)^(?:.*(?:{anywhere}).*|{no_letters}(?:{alone}){no_letters})$"
    return re2.compile(pattern.encode())
