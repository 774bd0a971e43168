"""Diffs: every commit and file by name, small changes whole, and then the other files in turn.

Generated files, such as lock files, get only the room that is left.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, pairwise

from .._base.ordering import in_turn
from .rows import Ranking, Rows

DIFF_SHARE = 0.7  # This share of the lines start as a diff's do.
SUBJECT_WITHIN = 8  # rows below a commit's first
BANNER_WITHIN = 12  # rows at a file's top, in which it may say that it is generated
AFTERWORDS = 30  # rows at the end, among which other output may start
SMALL_CHANGES = 40  # A change is small if this many like it would fit the budget.
MAX_SMALL = 200  # rows; a longer section is not even looked at

_DIFF_LINE = re.compile(
    r"[-+ @\\]|diff |index |commit |(?:new|deleted|old) |rename |similarity |Binary files "
    r"|(?:Author|Date|Merge|Index|From|Subject):|Only in |={9}|[0-9a-f]{7,40} |\s*$"
)
# "@@ -1,2 +1,3 @@"; "diff --git a/x b/x"; "--- a/x"; "commit 1a2b3c4" or "1a2b3c4 Subject"
_HEADER = re.compile(
    r"(?P<hunk>@@+ -\d)|(?P<file>(?:Error.{0,20}?: )?(?:diff -|Index: )|Only in )|(?P<plain>--- )"
    r"|(?P<commit>(?:commit |From )?[0-9a-f]{7,40}\b)"
)
_SUBJECT = re.compile(r"    \S|Subject: ")
# "package-lock.json", "app.min.js", "api_pb2.py", "/vendor/"
_GENERATED = re.compile(
    r"(?:[.-]lock(?:\.json|\.ya?ml|b|file|\.hcl)?|shrinkwrap\.json|\bgo\.sum|\.resolved|\.snap|\.map"
    r"|\.min\.\w+|\.pb\.\w+|_pb2\w*\.pyi?|[._](?:generated|gen|g|designer)\.\w+)(?![\w./-])"
    r"|[ /](?:dist|vendor|node_modules|generated|__generated__)/"
)
_BANNERS = ("@generated", "DO NOT EDIT", "Auto-generated", "auto-generated", "utogenerated")


def rank(rows: Rows) -> Ranking | None:
    """Ranks a diff or a log of commits; None for any other text."""
    if rows.share_like(_DIFF_LINE) < DIFF_SHARE:
        return None
    commits, files, hunks = _headers(rows)
    starts = sorted([*commits, *files])
    # Much that is indented may also quote a diff, as a test's report does.
    if not files or starts[0] > len(rows) // 2 or not (hunks or len(files) > 1):
        return None
    sections = [range(*ends) for ends in pairwise([0, *starts, len(rows)])]
    written: list[range] = []
    generated: list[range] = []
    for section in filter(None, sections):
        group = generated if _is_generated(rows, section) else written
        group.append(section)

    def bodies(group: list[range]) -> Iterator[int]:
        return in_turn(_body_of(section, hunks) for section in group)

    def order() -> Iterator[int]:
        yield from (row for commit in commits for row in _subject_of(rows, commit))
        changes = [_small_change(rows, _body_of(section, hunks)) for section in written]
        changes.sort(key=len)
        yield from chain.from_iterable(changes)
        yield from bodies(written)
        yield from chain.from_iterable(written)  # their "---" and "+++" rows
        yield from bodies(generated)

    ending = range(len(rows))[-AFTERWORDS:]
    other = next((row for row in ending if _is_other_output(rows, row)), len(rows))
    return Ranking(
        order(),
        names=[*commits, *files],
        noun="commits and files" if commits else "files",
        strays=range(other, len(rows)),
        headings=[commits, files, hunks],
        most_gaps=len(rows),  # A small change is worth its markers.
    )


def _headers(rows: Rows) -> tuple[list[int], list[int], list[int]]:
    """Finds the rows that start a commit, a file and a hunk."""
    commits: list[int] = []
    files: list[int] = []
    hunks: list[int] = []
    is_in_a_header = False  # Below "diff --git", the "---" line is part of the same header.
    for row, words in enumerate(rows.shown):
        header = None if words.startswith(("+", " ")) else _HEADER.match(words)
        if header is None or not rows.starts_a_line(row):
            continue
        if header["plain"]:
            following = [line[: len("+++")] for line in rows.shown[row + 1 : row + 3]]
            # Without those two lines after it, it is a removed line.
            if following == ["+++", "@@ "] and not is_in_a_header:
                files.append(row)
            continue
        is_in_a_header = bool(header["file"])
        found = hunks if header["hunk"] else files if header["file"] else commits
        found.append(row)
    return commits, files, hunks


def _subject_of(rows: Rows, commit: int) -> list[int]:
    """Gives the row of a commit's subject, if that is not its first."""
    if not rows.shown[commit].startswith(("commit", "From")):
        return []
    below = range(len(rows))[commit + 1 : commit + SUBJECT_WITHIN]
    return [row for row in below if _SUBJECT.match(rows.shown[row])][:1]


def _body_of(section: range, hunks: list[int]) -> range:
    """Gives a file's rows from its first hunk on. The "index" line and its like say little."""
    index = bisect_right(hunks, section.start)
    has_hunks = index < len(hunks) and hunks[index] in section
    return range(hunks[index], section.stop) if has_hunks else section


def _small_change(rows: Rows, body: range) -> list[int]:
    """Gives a file's changed rows and the few between them, if its change is small."""
    if len(body) > MAX_SMALL or not rows.shown[body.start].startswith("@@"):
        return []
    changed = [row for row in body if rows.shown[row].startswith(("+", "-"))]
    size = sum(len(rows.shown[row]) for row in changed)
    return changed if size <= rows.budget.length // SMALL_CHANGES else []


def _is_generated(rows: Rows, section: range) -> bool:
    name = rows.shown[section.start]
    if name.startswith(("commit", "From")):
        return False
    top = "".join(rows.shown[section.start : min(section.stop, section.start + BANNER_WITHIN)])
    return any(banner in top for banner in _BANNERS) or bool(_GENERATED.search(name))


def _is_other_output(rows: Rows, row: int) -> bool:
    return rows.starts_a_line(row) and not _DIFF_LINE.match(rows.shown[row])
