"""Diffs: every commit and file by name, small changes whole, and large ones in fair shares.

A diff is split into sections, one for each commit's message and each file. A line is only ever kept
together with the headers above it, so that it cannot be read as another file's. Generated files,
such as lock files, get only the room that is left.
"""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from .ranking import Pick, Ranking, Span
from .selection import LAST_STRAYS
from .source import Source, clipped

LONGEST = 500  # characters of one line
DIFF_SHARE = 0.7  # of the lines start as a diff's do
SUBJECT_WITHIN = 1000  # characters after a commit's first line
BANNER_WITHIN = 400  # characters at a file's top, in which it may say that it is generated
SMALL_CHANGES = 40  # that would fill the budget; a larger change is not small
MAX_CONTEXT = 12  # times the size of a small change; a larger section is not even looked at
END_WEIGHT = 4  # what follows the diff, such as an error, gets this many shares

_DIFF_LINE = re.compile(
    r"[-+ @\\]|diff |index |commit |(?:new|deleted|old) |rename |similarity |Binary files "
    r"|(?:Author|Date|Merge|Index|From|Subject):|Only in |={9}|[0-9a-f]{7,40} "
)
# "@@ -1,2 +1,3 @@"; "diff --git a/x b/x"; "--- a/x"; "commit 1a2b3c4" or "1a2b3c4 Subject"
_HEADER = (
    r"(?P<hunk>@@+ -\d)|(?P<file>(?:Error.{0,20}?: )?(?:diff -|Index: )|Only in )|(?P<plain>--- )"
    r"|(?P<commit>(?:commit |From )?[0-9a-f]{7,40}\b)"
)
_SUBJECT = re.compile(r"^(?:    \S|Subject: )", re.MULTILINE)
_CHANGE = re.compile(r"^[-+].*\n?", re.MULTILINE)
_LENGTHS = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
# "package-lock.json", "app.min.js", "api_pb2.py", "/vendor/"
_GENERATED = re.compile(
    r"(?:[.-]lock(?:\.json|\.ya?ml|b|file|\.hcl)?|shrinkwrap\.json|\bgo\.sum|\.resolved|\.snap|\.map"
    r"|\.min\.\w+|\.pb\.\w+|_pb2\w*\.pyi?|[._](?:generated|gen|g|designer)\.\w+)(?![\w./-])"
    r"|[ /](?:dist|vendor|node_modules|generated|__generated__)/"
)
_SAYS_GENERATED = re.compile(r"@generated|DO NOT EDIT|(?i:auto-?generated (?:file|by))")


@dataclass
class _Section:
    """A commit's message, or the changes to one file."""

    name: Pick  # with that of its commit
    start: int
    is_commit: bool = False
    end: int = 0
    hunks: list[int] = field(default_factory=list)  # where each starts


class _Bid(NamedTuple):
    """A pick with its cost. As tuples, the cheapest sort first."""

    cost: int
    pick: Pick


def rank(source: Source) -> Ranking | None:
    """Ranks a diff or a log of commits; None for any other text."""
    if source.share_like(_DIFF_LINE) < DIFF_SHARE:
        return None
    if "@@ -" not in source.text and "diff -" not in source.text:
        return None
    sections = _sections(source)
    files = [section for section in sections if not section.is_commit]
    if not files:
        return None
    # Much that is indented may also quote a diff, as a test's report does.
    outside = sections[0].start + len(source.text) - sections[-1].end
    if outside > len(source.text) / 2:
        return None
    commits = [section for section in sections if section.is_commit]
    names = [section.name for section in (*commits, *files)]
    noun = "commits and files" if commits else "files"
    strays = [
        (start, end)
        for start, end in source.last_lines(LAST_STRAYS)
        if start >= sections[-1].end or not _DIFF_LINE.match(source.text, start)
    ]
    picks = _picks(source, sections)
    return Ranking(strays=strays, names=names, picks=picks, rest_to_start=None, noun=noun)


def _sections(source: Source) -> list[_Section]:
    """Splits a diff at the headers of its commits and files."""
    text = source.text
    sections: list[_Section] = []
    commit: Pick = ()
    file: _Section | None = None  # the last section, unless that is a commit's
    for start, header in source.lines_like(_HEADER):
        if header["hunk"]:
            if file:
                file.hunks.append(start)
            continue
        line = source.line_at(start)
        if header["commit"]:
            commit = _commit_name(source, line)
            file = None
            sections.append(_Section(commit, start, is_commit=True))
            continue
        # Below "diff --git", the "---" line is part of the same header.
        is_in_a_header = file is not None and not file.hunks
        name = None
        if header["file"]:
            name = clipped(line, LONGEST)
        elif not is_in_a_header:
            name = _plain_header(source, line)
        if name:
            file = _Section((*commit, name), start)
            sections.append(file)

    for section, following in pairwise(sections):
        section.end = following.start
    if sections:
        hunks = sections[-1].hunks
        sections[-1].end = _end_of_hunk(source, hunks[-1]) if hunks else len(text)
    return sections


def _commit_name(source: Source, line: Span) -> Pick:
    """Gives a commit's first line, and its subject if that stands on another."""
    start, end = line
    name: Pick = (clipped(line, LONGEST),)
    if source.text.startswith(("commit", "From"), start):
        subject = _SUBJECT.search(source.text, end, end + SUBJECT_WITHIN)
        if subject:
            name += (clipped(source.line_at(subject.start()), LONGEST),)
    return name


def _plain_header(source: Source, line: Span) -> Span | None:
    """Gives the "---" and "+++" lines if a hunk follows. Otherwise it is a removed line."""
    start, second = line
    if not source.text.startswith("+++ ", second):
        return None
    _, end = source.line_at(second)
    return (start, end) if source.text.startswith("@@", end) else None


def _end_of_hunk(source: Source, start: int) -> int:
    """Finds a hunk's end by the lengths in its header, since other output may follow it."""
    text = source.text
    lengths = _LENGTHS.match(text, start)
    if not lengths:
        return len(text)
    left = int(lengths[1] or 1) + int(lengths[2] or 1)  # old lines and new lines
    _, position = source.line_at(start)
    while position < len(text) and (left > 0 or text[position] in "+-\\"):
        if text[position] in "+-":
            left -= 1
        elif text[position] != "\\":  # context counts on both sides
            left -= 2
        _, position = source.line_at(position)
    return position


def _picks(source: Source, sections: list[_Section]) -> Iterator[Pick]:
    """Gives the small changes, then the other lines in fair shares, and then generated files."""
    written: list[_Section] = []
    generated: list[_Section] = []
    for section in sections:
        group = generated if _is_generated(source.text, section) else written
        group.append(section)
    small = filter(None, (_if_small(source, section) for section in written))
    yield from (bid.pick for bid in sorted(small))

    before = _Section((), 0, end=sections[0].start)
    shares = [_lines(source, section) for section in (before, *written)]
    shares.append(_backwards(source, sections[-1].end))
    rest = [_lines(source, section) for section in generated]
    yield from (bid.pick for bid in chain(heapq.merge(*shares), heapq.merge(*rest)))


def _is_generated(text: str, section: _Section) -> bool:
    if section.is_commit:
        return False
    top = section.hunks[0] if section.hunks else section.start
    says_so = _SAYS_GENERATED.search(text, top, min(top + BANNER_WITHIN, section.end))
    return bool(says_so or _GENERATED.search(text, *section.name[-1]))


def _if_small(source: Source, section: _Section) -> _Bid | None:
    """Picks a small change whole: each hunk from its first changed line to its last."""
    most = source.budget.length // SMALL_CHANGES
    if not section.hunks or section.end - section.start > MAX_CONTEXT * most:
        return None
    size = 0
    spans: list[Span] = []
    for start, end in pairwise([*section.hunks, section.end]):
        changes = list(_CHANGE.finditer(source.text, start, end))
        if not changes:
            continue
        spans += [source.line_at(start), (changes[0].start(), changes[-1].end())]
        size += sum(len(change[0]) for change in changes)
        if size > most:
            return None
    return _Bid(size, (*section.name, *spans))


def _lines(source: Source, section: _Section) -> Iterator[_Bid]:
    """Picks each line with its headers. Its cost is the section so far, which makes shares fair."""
    hunks = set(section.hunks)
    hunk: Pick = ()
    position, used = section.start, 0
    while position < section.end:
        start, position = source.line_at(position)
        line = clipped((start, position), LONGEST)
        used += line[1] - start
        if start in hunks:
            hunk = (line,)
        elif hunk or not source.text.startswith(("index ", "--- ", "+++ "), start):
            yield _Bid(used, (*section.name, *hunk, line))
    if section.hunks:  # if there is room for all of it, its header needs no gap
        yield _Bid(used, (*section.name, (section.start, section.hunks[0])))


def _backwards(source: Source, low: int) -> Iterator[_Bid]:
    """Picks the lines after the diff, from the last one upwards."""
    position, used = len(source.text), 0
    while position > low:
        position, end = clipped(source.line_at(position - 1), LONGEST)
        used += (end - position) // END_WEIGHT
        yield _Bid(used, ((position, end),))
