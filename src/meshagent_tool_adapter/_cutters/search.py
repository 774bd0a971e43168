"""Search results, as grep and ripgrep print them: every file with one match, then more in turn."""

import re
from itertools import groupby

from .._base.ordering import in_turn
from .rows import Ranking, Rows

SEARCH_SHARE = 0.6  # the least share of the lines that are matches, or their context
LOG_SHARE = 0.3  # If more than this share are diagnostics or have a time, the text is rather a log.
# A search is done with one file before the next. A log may come back more often than this.
VISITS = 3

# A path may follow a drive or a revision. Its last part has a letter, unlike a date.
_PATH = (
    r"(?:[\w~^]{1,40}:(?=[\w.-]*[/\\]))?[^\s:](?:[^:\n]{0,300}[/\\])?"
    r"(?=[^:/\\]*[^\W\d])[^\s:/\\]{0,200}(?: [^\s:/\\]{1,60}){0,5}?"
)
_NUMBERED = re.compile(rf"({_PATH}):\d+:")  # src/a.py:12:retry()
_UNNUMBERED = re.compile(rf"(?=[^\s:]*(?:/|\.[a-z]\w*:))({_PATH}):(?!:|//)")  # src/a.py:retry()
# "12:retry()" or its context "13-pass", below a line that is only "src/a.py"
_UNDER_A_NAME = re.compile(r"(?!\d+:\d\d:\d\d|\d{4}-\d\d-\d\d)\d+(?:(:)|-)|--$")
_NAME = re.compile(_PATH)
_CONTEXT = re.compile(r"--$|[^\s:]{0,300}[^\W\d][^\s:]{0,20}?-\d+-")  # src/a.py-13-pass
_DIAGNOSTIC = re.compile(r"\S+:\d+(?::\d+)?: ?(?:fatal )?(?:error|warning|note)\b")
_TIME = re.compile(r"[^:]{0,60}[\sT\[]\d\d?:\d\d:\d\d")


def rank(rows: Rows) -> Ranking | None:
    """Ranks the matches of a search in several files; None for any other text."""
    if rows.share_like(_DIAGNOSTIC) > LOG_SHARE or rows.share_like(_TIME) > LOG_SHARE:
        return None
    context = rows.share_like(_CONTEXT)
    for pattern in (_NUMBERED, _UNNUMBERED, _UNDER_A_NAME):
        share = rows.share_like(pattern)
        if share and share + context > SEARCH_SHARE:
            return _ranked(rows, pattern)
    return None


def _ranked(rows: Rows, pattern: re.Pattern[str]) -> Ranking | None:
    paths: dict[int, str] = {}  # the path of each match
    others: list[int] = []  # rows that are neither a match nor its context
    headings: list[int] = []
    for row, words in rows.lines():
        found = pattern.match(words)
        if not found:
            if not _CONTEXT.match(words):
                others.append(row)
        elif pattern is not _UNDER_A_NAME:
            paths[row] = found[1]
        else:
            if others and others[-1] == row - 1 and _NAME.fullmatch(rows.shown[row - 1].strip()):
                headings.append(others.pop())
            if found[1] and headings:
                paths[row] = rows.shown[headings[-1]]

    files: dict[str, list[int]] = {}
    for row, path in paths.items():
        files.setdefault(path, []).append(row)
    visits = sum(1 for _ in groupby(paths.values()))
    if len(files) < 2 or visits > VISITS * len(files):
        return None
    names = [matches[0] for matches in files.values()]
    order = in_turn(files.values())
    return Ranking(order, names=names, noun="files", strays=others, headings=[headings])
