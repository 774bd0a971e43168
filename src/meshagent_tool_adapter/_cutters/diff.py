"""Diffs: every commit and file by name, small changes whole, and large ones in fair shares."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from .ranking import Pick, Ranking, Span
from .selection import LAST_STRAYS
from .source import Source, clipped

LONGEST = 500  # characters of one line

_DIFF_LINE = re.compile(
    r"[-+ @\\]|diff |index |commit |(?:new|deleted|old) |rename |similarity |Binary files "
    r"|(?:Author|Date|Merge|Index|From|Subject):|Only in |={9}|[0-9a-f]{7,40} "
)
_HEADER = (
    r"(?P<hunk>@@+ -\d)|(?P<file>(?:Error.{0,20}?: )?(?:diff -|Index: )|Only in )|(?P<plain>--- )"
    r"|(?P<commit>(?:commit |From )?[0-9a-f]{7,40}\b)"
)
_SUBJECT = re.compile(r"^(?:    \S|Subject: )", re.MULTILINE)
_CHANGE = re.compile(r"^[-+].*\n?", re.MULTILINE)
_LENGTHS = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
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
    hunks: list[int] = field(default_factory=list)


def rank(source: Source) -> Ranking | None:
    if source.share_like(_DIFF_LINE) < 0.7 or not (
        "@@ -" in source.text or "diff -" in source.text
    ):
        return None
    sections = _sections(source)
    files = [section for section in sections if not section.is_commit]
    if not files:
        return None
    # Much that is indented may also quote a diff, as a test's report does.
    if sections[0].start + len(source.text) - sections[-1].end > len(source.text) / 2:
        return None
    names = [section.name for section in sorted(sections, key=lambda s: not s.is_commit)]
    noun = "files" if len(files) == len(sections) else "commits and files"
    strays = [
        (start, end)
        for start, end in source.last_lines(LAST_STRAYS)
        if start >= sections[-1].end or not _DIFF_LINE.match(source.text, start)
    ]
    picks = _picks(source, sections)
    return Ranking(strays=strays, names=names, picks=picks, rest_to_start=None, noun=noun)


def _sections(source: Source) -> list[_Section]:
    text, sections = source.text, list[_Section]()
    commit: Pick = ()
    for start, header in source.lines_like(_HEADER):
        last = sections[-1] if sections else None
        in_header = last and not last.is_commit and not last.hunks
        if header["hunk"]:
            if last and not last.is_commit:
                last.hunks.append(start)
            continue
        line = source.line_at(start)
        if header["commit"]:
            commit = (clipped(line, LONGEST),)
            is_one_line = text[start] not in "cF" or not text.startswith(("commit", "From"), start)
            if not is_one_line and (subject := _SUBJECT.search(text, line[1], line[1] + 1000)):
                commit += (clipped(source.line_at(subject.start()), LONGEST),)
            sections.append(_Section(commit, start, is_commit=True))
        elif header["file"]:
            sections.append(_Section((*commit, clipped(line, LONGEST)), start))
        elif not in_header and text.startswith("+++ ", line[1]):
            both = start, source.line_at(line[1])[1]
            if text.startswith("@@", both[1]):
                sections.append(_Section((*commit, both), start))
    for section, following in pairwise(sections):
        section.end = following.start
    if sections:
        hunks = sections[-1].hunks
        sections[-1].end = _end_of_hunk(source, hunks[-1]) if hunks else len(text)
    return sections


def _end_of_hunk(source: Source, start: int) -> int:
    """By the lengths in its header, since another command's output may follow."""
    if not (lengths := _LENGTHS.match(source.text, start)):
        return len(source.text)
    left, position = int(lengths[1] or 1) + int(lengths[2] or 1), source.line_at(start)[1]
    while position < len(source.text) and (left > 0 or source.text[position] in "+-\\"):
        left -= {"+": 1, "-": 1, "\\": 0}.get(source.text[position], 2)
        position = source.line_at(position)[1]
    return position


def _picks(source: Source, sections: list[_Section]) -> Iterator[Pick]:
    written, generated = list[_Section](), list[_Section]()
    for section in sections:
        (generated if _is_generated(source.text, section) else written).append(section)
    small = filter(None, (_if_small(source, section) for section in written))
    yield from (pick for _, pick in sorted(small))
    before = _Section((), 0, end=sections[0].start)
    shares = [_lines(source, section) for section in (before, *written)]
    shares.append(_backwards(source, sections[-1].end))
    rest = [_lines(source, section) for section in generated]
    yield from (pick for _, pick in chain(heapq.merge(*shares), heapq.merge(*rest)))


def _is_generated(text: str, section: _Section) -> bool:
    if section.is_commit:
        return False
    top = section.hunks[0] if section.hunks else section.start
    says_so = _SAYS_GENERATED.search(text, top, min(top + 400, section.end))
    return bool(says_so or _GENERATED.search(text, *section.name[-1]))


def _if_small(source: Source, section: _Section) -> tuple[int, Pick] | None:
    """The size of a small change, and each of its hunks from the first changed line to the last."""
    most = source.budget.length // 40
    if not section.hunks or section.end - section.start > 12 * most:
        return None
    size, spans = 0, list[Span]()
    for start, end in zip(section.hunks, [*section.hunks[1:], section.end], strict=True):
        if changes := [line.span() for line in _CHANGE.finditer(source.text, start, end)]:
            spans += [source.line_at(start), (changes[0][0], changes[-1][1])]
            if (size := size + sum(high - low for low, high in changes)) > most:
                return None
    return size, (*section.name, *spans)


def _lines(source: Source, section: _Section) -> Iterator[tuple[int, Pick]]:
    """Each with its headers, after the size of the section up to it. That makes shares fair."""
    position, used, hunks = section.start, 0, set(section.hunks)
    hunk: Pick = ()
    while position < section.end:
        start, position = source.line_at(position)
        line = clipped((start, position), LONGEST)
        used += line[1] - start
        if start in hunks:
            hunk = (line,)
        elif hunk or not source.text.startswith(("index ", "--- ", "+++ "), start):
            yield used, (*section.name, *hunk, line)
    if section.hunks:  # if there is room for all of it, its header needs no gap
        yield used, (*section.name, (section.start, section.hunks[0]))


def _backwards(source: Source, low: int) -> Iterator[tuple[int, Pick]]:
    position, used = len(source.text), 0
    while position > low:
        line = clipped(source.line_at(position - 1), LONGEST)
        position, used = line[0], used + (line[1] - line[0]) // 4  # an end counts for more
        yield used, (line,)
