"""Search results, as grep and ripgrep print them: every file with one match, then more in turn."""

import re
from dataclasses import dataclass, field
from itertools import chain

from .._base.measure import lines_in
from .._base.ordering import in_turn
from .ranking import Pick, Ranking, Span
from .source import Source, clipped, stray

LONGEST = 300  # characters of one match; more is minified
SHORTEST = 60  # and the least to which one is clipped, so that every file can be shown
AROUND_A_MATCH = 100  # bytes that its marker and the rest of its line may take
MATCHED = 1000  # characters at the start of a line in which its path is sought

SEARCH_SHARE = 0.6  # of the lines are matches, or their context
LOG_SHARE = 0.3  # of the lines are diagnostics or have a time, in what is rather a log
VISITS = 3  # for each file; a search is done with one before it starts the next, and a log is not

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


@dataclass
class _Results:
    files: dict[str, list[Pick]] = field(default_factory=dict)  # each match, after its heading
    strays: list[Span] = field(default_factory=list)
    visits: int = 0  # how often the matches moved on to another file
    last: Pick = ()


def rank(source: Source) -> Ranking | None:
    if source.share_like(_DIAGNOSTIC) > LOG_SHARE or source.share_like(_TIME) > LOG_SHARE:
        return None
    context = source.share_like(_CONTEXT)
    for pattern in (_NUMBERED, _UNNUMBERED, _UNDER_A_NAME):
        share = source.share_like(pattern)
        if share and share + context > SEARCH_SHARE:
            return _ranked(source, pattern)
    return None


def _ranked(source: Source, pattern: re.Pattern[str]) -> Ranking | None:
    """Ranks the matches of a search in several files, with one from each file first."""
    results = _read(source.text, pattern)
    files = results.files
    if len(files) < 2 or "" in files or results.visits > VISITS * len(files):
        return None
    width = source.budget.length // len(files) - AROUND_A_MATCH
    names = []
    for path, matches in files.items():
        *heading, line = matches[0]
        names.append((*heading, clipped(line, max(width, len(path) + SHORTEST))))
    return Ranking(
        strays=results.strays,
        names=names,
        picks=chain([results.last], in_turn(files.values())),
        rest_to_start=None,
        noun="files",
    )


def _read(text: str, pattern: re.Pattern[str]) -> _Results:
    """Sorts the lines into each file's matches, and strays. Context lines are neither."""
    results = _Results()
    has_headings = pattern is _UNDER_A_NAME
    heading: Pick = ()
    path, previous_path = "", None
    for start, line in lines_in(text):
        span = (start, start + len(line))
        found = pattern.match(line, 0, MATCHED)
        if found and found[1]:
            if not has_headings:
                path = found[1]
            elif heading and results.strays[-1:] == [*heading]:
                results.strays.pop()  # it has a match, so it was a file's name and no "Killed"
            if path != previous_path:
                results.visits += 1
            previous_path = path
            results.last = (*heading, clipped(span, len(path) + LONGEST))
            results.files.setdefault(path, []).append(results.last)
        elif not found and line.strip() not in ("", "--") and not _CONTEXT.match(line):
            results.strays.append(stray(span))
            if has_headings and _NAME.fullmatch(line.strip()):
                path, heading = line, (stray(span),)
    return results
