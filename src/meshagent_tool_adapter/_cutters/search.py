"""Search results, as grep and ripgrep print them: every file with one match, then more in turn."""

import re
from itertools import chain

from .._base.measure import lines_in
from .._base.ordering import in_turn
from .ranking import Pick, Ranking
from .source import Source, clipped

LONGEST = 300  # characters of one line; more is minified
MAX_STRAYS = 20  # other lines, such as "Permission denied", that come before a second match

# It may follow a drive or a revision. Its last part has a letter, unlike a date.
_PATH = r"(?:[\w~^]{1,40}:(?=[\w.-]*[/\\]))?[^\s:](?:[^:\n]{0,300}[/\\])?"
_PATH += r"(?=[^:/\\]*[^\W\d])[^\s:/\\]{0,200}(?: [^\s:/\\]{1,60}){0,5}?"
_NUMBERED = re.compile(rf"({_PATH}):\d+:")
_UNNUMBERED = re.compile(rf"(?=[^\s:]*(?:/|\.[a-z]\w*:))({_PATH}):(?!:|//)")
_NAME = re.compile(_PATH)
_CONTEXT = re.compile(r"--$|[^\s:]{0,300}[^\W\d][^\s:]{0,20}?-\d+-")
_UNDER_A_NAME = re.compile(r"(?!\d+:\d\d:\d\d|\d{4}-\d\d-\d\d)\d+(?:(:)|-)|--$")
_DIAGNOSTIC = re.compile(r"\S+:\d+(?::\d+)?: ?(?:fatal )?(?:error|warning|note)\b")
_TIME = re.compile(r"[^:]{0,60}[\sT\[]\d\d?:\d\d:\d\d")


def rank(source: Source) -> Ranking | None:
    if source.share_like(_DIAGNOSTIC) > 0.3 or source.share_like(_TIME) > 0.3:
        return None  # a log
    context = source.share_like(_CONTEXT)
    for pattern in (_NUMBERED, _UNNUMBERED, _UNDER_A_NAME):
        if (share := source.share_like(pattern)) and share + context > 0.6:
            return _ranked(source, pattern)
    return None


def _ranked(source: Source, pattern: re.Pattern[str]) -> Ranking | None:
    files: dict[str, list[Pick]] = {}
    strays: list[Pick] = []
    name: Pick = ()
    path, previous, runs = "", None, 0
    for start, line in lines_in(source.text):
        span, found = (start, start + len(line)), pattern.match(line, 0, 1000)
        if found and found[1]:
            path = path if pattern is _UNDER_A_NAME else found[1]
            runs, previous = runs + (path != previous), path
            files.setdefault(path, []).append((*name, clipped(span, len(path) + LONGEST)))
        elif not found and line.strip() not in ("", "--") and not _CONTEXT.match(line):
            if pattern is _UNDER_A_NAME and _NAME.fullmatch(line.strip()):
                path, name = line, (clipped(span, LONGEST),)
            elif len(strays) < MAX_STRAYS:
                strays.append((clipped(span, LONGEST),))
    # A search is done with one file before it starts the next, and a log is not.
    if len(files) < 2 or "" in files or runs > 3 * len(files):
        return None
    width = source.budget.length // len(files) - 100
    names = [
        (*picks[0][:-1], clipped(picks[0][-1], max(width, len(path) + 60)))
        for path, picks in files.items()
    ]
    rest = None if name else 1  # a match must not stand under another file's name
    picks = chain(strays, in_turn(files.values()))
    return Ranking(picks, rest_to_start=rest, names=names, noun="files")
