"""Lists of paths, as find, ls -R, du and tree print them: the top level, then deeper in turn.

This holds only for a walk through folders. A list that is ordered by size or by time has what
matters at its start, and is left to the other cutters.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from .._base.measure import lines_in
from .._base.ordering import in_turn
from .ranking import FAIR_START, Pick, Ranking, Span
from .source import LONGEST_STRAY, Source, stray

# The shares of the lines by which each form is known.
BRANCHES, PATHS, DEEP_PATHS, NAMES = 0.8, 0.85, 0.5, 0.9
STRAYS, STRAYS_IN_A_LOG = 0.5, 0.002  # other lines for each entry, in what is still a listing
MAX_RETURNS = 0.02  # of the entries go back into a folder that was left, in a walk
FEW_RETURNS = 5  # as when two commands' lists are joined
MAX_DEPTH = 50  # folders
TREE_INDENT = 4  # characters for each level
LONG_FORM = 4  # words; a line of `ls -l` has at least so many, and its name is the last

# A size, a status or a long listing's columns may stand before a path:
# "4.0K\t", " M ", "-rw-r--r-- 1 root root 93 Dec 26 16:48 "
_COLUMNS = r"(?:[\d.,]+[KMGTB]?\t|[ MADRU?!]{1,2}[ \t]|[ \d]*[-dl][-rwxsStT]{9}.{9,80}?\d:?\d\d +)?"
_PATH = re.compile(rf"{_COLUMNS}((?:\w:|\w+://)?[^\s:\"<>|;](?:[^\s:\"<>|;]| (?=[^\s/]))*)\s*$")
_DEEP_PATH = re.compile(rf"{_COLUMNS}(?=[^\s,]*[/\\]){_PATH.pattern}")  # src/a.py
_BRANCH = re.compile(r"((?:[│| ][ \xa0]{3})*)(?:[├└]──|[|`]--)[ \xa0](.+)")  # "│   ├── a.py"
_FOLDER = re.compile(r"(\.|\S*[/\\].*|[\w.-]+):\s*$")  # "./src:", as `ls -R` heads a folder
_NAME = re.compile(rf"{_FOLDER.pattern}|total \d|{_COLUMNS}[^\s:]+(?: [^\s:]+){{0,2}}\s*$")
# "845832\t.", "  4.0K src", "1706627438.25 ./a.py"
_LEADING_NUMBER = re.compile(r"\s*(\d+(?:\.\d+)?)([KMGT]?)\s")


class _Entry(NamedTuple):
    path: list[str]
    pick: Pick  # its line, after those of the folders that it stands under


class _Listing(NamedTuple):
    entries: list[_Entry]
    strays: list[Span]


def rank(source: Source) -> Ranking | None:
    """Ranks a listing that walks a tree of folders; None for any other text."""
    listing = _read(source)
    if listing is None or not listing.entries:
        return None
    entries, strays = listing
    most_strays = STRAYS_IN_A_LOG if source.kind == "log" else STRAYS
    if len(strays) > most_strays * len(entries):
        return None
    if _is_sorted_by_a_number(source.sample) or not _is_a_walk(entries):
        return None
    depth, top = _top_level(entries)
    groups = [_in_turn(group, depth + 1) for group in top]
    return Ranking(
        strays=strays,
        names=[next(group) for group in groups],
        crowded_start=FAIR_START,
        picks=chain([(stray(source.line_at(0)),), entries[-1].pick], in_turn(groups)),
        rest_to_start=None,
        noun="top-level entries",
    )


def _read(source: Source) -> _Listing | None:
    if source.share_like(_BRANCH) > BRANCHES:
        return _tree(source.text)
    if source.share_like(_PATH) > PATHS and source.share_like(_DEEP_PATH) > DEEP_PATHS:
        return _paths(source.text)
    if source.share_like(_NAME) > NAMES and _FOLDER.match(source.sample[0]):
        return _folders(source.text)
    return None


def _is_sorted_by_a_number(lines: list[str]) -> bool:
    """Whether the lines start with sizes or times that only fall, or only rise."""
    found = [number for number in map(_LEADING_NUMBER.match, lines) if number]
    if 2 * len(found) < len(lines):
        return False
    values = [(" KMGT".index(number[2] or " "), float(number[1])) for number in found]
    return len(set(values)) > 2 and values in (sorted(values), sorted(values, reverse=True))


def _is_a_walk(entries: list[_Entry]) -> bool:
    """Whether the list is done with each folder once it has left it."""
    seen: set[tuple[str, ...]] = set()
    returns = 0
    for before, entry in pairwise(entries):
        folder = entry.path[:-1]
        if before.path[: len(folder)] != folder:
            returns += tuple(folder) in seen
            seen.add(tuple(folder))
    return returns <= max(FEW_RETURNS, MAX_RETURNS * len(entries))


def _top_level(entries: list[_Entry]) -> tuple[int, list[list[_Entry]]]:
    """Finds the first depth at which the paths differ, and groups them by their name there."""
    depth = 0
    groups = _grouped(entries, depth)
    while len(groups) == 1 and len(groups[0]) > 1:
        depth += 1
        groups = _grouped(entries, depth)
    return depth, groups


def _grouped(entries: list[_Entry], depth: int) -> list[list[_Entry]]:
    """Groups entries by their name at this depth. A folder's own line has none."""
    groups: dict[str, list[_Entry]] = {}
    for entry in entries:
        if len(entry.path) > depth:
            groups.setdefault(entry.path[depth], []).append(entry)
    return list(groups.values())


def _in_turn(entries: list[_Entry], depth: int) -> Iterator[Pick]:
    """Gives the shallowest line, which stands for the folder, and then its parts in turn."""
    first = min(entries, key=lambda entry: len(entry.path))
    yield first.pick
    if depth < MAX_DEPTH:
        rest = [entry for entry in entries if entry is not first]
        yield from in_turn(_in_turn(group, depth + 1) for group in _grouped(rest, depth))


def _spans_and_lines(text: str) -> Iterator[tuple[Span, str]]:
    for start, line in lines_in(text):
        if line.strip():
            yield stray((start, start + len(line))), line[: 2 * LONGEST_STRAY]


def _paths(text: str) -> _Listing:
    """Reads one path on each line, as find and du print them."""
    listing = _Listing([], [])
    for span, line in _spans_and_lines(text):
        found = _PATH.match(line)
        if found:
            path = found[1].replace("\\", "/").rstrip("/").split("/")
            listing.entries.append(_Entry(path, (span,)))
        else:
            listing.strays.append(span)
    return listing


def _tree(text: str) -> _Listing:
    """Reads the branches that tree draws."""
    listing = _Listing([], [])
    path: list[str] = []
    above: Pick = ()
    for span, line in _spans_and_lines(text):
        found = _BRANCH.match(line)
        if found:
            depth = len(found[1]) // TREE_INDENT
            path = [*path[:depth], found[2]]
            above = (*above[:depth], span)
            listing.entries.append(_Entry(path, above))
        else:
            listing.strays.append(span)
    return listing


def _folders(text: str) -> _Listing:
    """Reads the names under each folder's heading, as ls -R prints them."""
    listing = _Listing([], [])
    folder: list[str] = []
    heading: Pick = ()
    for span, line in _spans_and_lines(text):
        words = line.split()
        found = _FOLDER.match(line)
        if found:
            folder, heading = found[1].rstrip("/").split("/"), (span,)
        elif ": " in line:  # "ls: cannot open directory"
            listing.strays.append(span)
        elif words and words[0] != "total":
            name = words[-1] if len(words) >= LONG_FORM else line.strip()
            listing.entries.append(_Entry([*folder, name], (*heading, span)))
    return listing
