"""Source, prose and any text of no sure kind: a long start, the end, and clear failures between."""

import re
from itertools import chain

from .._base.hints import WEB_PAGE
from . import log
from .failures import SEVERE, find_failures
from .rows import Ranking, Rows

START, END = 0.74, 0.1  # shares of the budget
START_OF_A_PAGE = 0.97  # A long web page has what matters least at its end.
MOST_GAPS = 6
FAILURES = 20  # the most failures that are looked at

# Source speaks of errors without reporting any: "except KeyError:", "// ERROR", "log(ERROR);"
# But "a.cpp(12): error" is a compiler's report.
_CODE = re.compile(
    r"\s*(?:(?:def|class|import|from|return|raise|throw|if|elif|except|catch|case|assert|const)\b"
    r"|[}\])\"'>]|//|/?\*[ */]|#[ a-z]|[\w.\[\]]+(?: [-+:|]?= |\((?![\d,]+\) ?:)))"
    r"|.*[;{,(]\s*$"
)


def rank(rows: Rows) -> Ranking:
    failures = [
        failure
        for failure in find_failures(rows)
        if failure.gravity == SEVERE and not _CODE.match(rows.shown[failure.row])
    ]
    end = rows.filling(END, reversed(range(len(rows))))
    return Ranking(
        chain(end, log.around(failures[:FAILURES], len(rows), least=log.CLOSE)),
        start=range(len(rows)),
        start_share=START_OF_A_PAGE if rows.hint == WEB_PAGE else START,
        headings=log.headings_of(rows),
        most_gaps=MOST_GAPS,
    )
