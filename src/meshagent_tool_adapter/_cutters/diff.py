"""Diffs: every commit and file by name, the first files in order, and then the smallest others.

Generated files, such as lock files, get only the room that is left.
"""

import re
from itertools import chain, pairwise

from .rows import Ranking, Rows

DIFF_SHARE = 0.7  # the least share of the lines that start as a diff's do
SUBJECT_WITHIN = 8  # rows below a commit's first
BANNER_WITHIN = 12  # rows at a file's top, in which it may say that it is generated
AFTERWORDS = 30  # rows at the end, among which other output may start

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

    def length_of(section: range) -> int:
        return sum(map(len, rows.shown[section.start : section.stop]))

    subjects = (_subject_of(rows, commit) for commit in commits)
    ending = range(len(rows))[-AFTERWORDS:]
    other = next((row for row in ending if _is_other_output(rows, row)), len(rows))
    return Ranking(
        start=list(chain(*subjects, *written, *generated)),
        sections=sorted(written, key=length_of),
        names=[*commits, *files],
        noun="commits and files" if commits else "files",
        strays=range(other, len(rows)),
        headings=[commits, files, hunks],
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


def _is_generated(rows: Rows, section: range) -> bool:
    name = rows.shown[section.start]
    if name.startswith(("commit", "From")):
        return False
    top = "".join(rows.shown[section.start : min(section.stop, section.start + BANNER_WITHIN)])
    return any(banner in top for banner in _BANNERS) or bool(_GENERATED.search(name))


def _is_other_output(rows: Rows, row: int) -> bool:
    return rows.starts_a_line(row) and not _DIFF_LINE.match(rows.shown[row])
