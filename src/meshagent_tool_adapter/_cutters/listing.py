"""Lists of paths, as find and du print them: the top level, and then deeper ones in turn.

This holds only for a walk through folders. A list that is ordered by size or by time has what
matters at its start.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from .._base.ordering import in_turn
from .rows import Ranking, Rows

PATHS, DEEP_PATHS = 0.85, 0.5  # the shares of the lines by which a listing is known
# In a walk, at most this share of the entries go back into a folder that was left.
MAX_RETURNS = 0.02
FEW_RETURNS = 5  # A few are allowed, since two commands' lists may be joined.
MAX_DEPTH = 50  # folders

type _Paths = dict[int, list[str]]  # each row's path, as its names

# A size, a status or a long listing's columns may stand before a path:
# "4.0K\t", " M ", "-rw-r--r-- 1 root root 93 Dec 26 16:48 "
_COLUMNS = r"(?:[\d.,]+[KMGTB]?\t|[ MADRU?!]{1,2}[ \t]|[ \d]*[-dl][-rwxsStT]{9}.{9,80}?\d:?\d\d +)?"
_PATH = re.compile(rf"{_COLUMNS}((?:\w:|\w+://)?[^\s:\"<>|;](?:[^\s:\"<>|;]| (?=[^\s/]))*)\s*$")
_DEEP_PATH = re.compile(rf"{_COLUMNS}(?=[^\s,]*[/\\]){_PATH.pattern}")  # src/a.py
# "845832\t.", "  4.0K src", "1706627438.25 ./a.py"
_LEADING_NUMBER = re.compile(r"\s*(\d+(?:\.\d+)?)([KMGT]?)\s")


def rank(rows: Rows) -> Ranking | None:
    """Ranks a listing that walks a tree of folders; None for any other text."""
    if rows.share_like(_PATH) <= PATHS or rows.share_like(_DEEP_PATH) <= DEEP_PATHS:
        return None
    paths: _Paths = {}
    strays = []
    for row, words in rows.lines():
        found = _PATH.match(words)
        if found:
            paths[row] = found[1].replace("\\", "/").rstrip("/").split("/")
        else:
            strays.append(row)
    if _is_sorted_by_a_number(rows.sample) or not _is_a_walk(paths):
        return None

    depth = 0
    top = _grouped(paths, depth)
    while len(top) == 1 and len(top[0]) > 1:  # The top level is where the paths first differ.
        depth += 1
        top = _grouped(paths, depth)
    groups = [_in_turn(group, depth + 1) for group in top]
    names = [next(group) for group in groups]
    return Ranking(in_turn(groups), names=names, noun="top-level entries", strays=strays)


def _is_sorted_by_a_number(lines: list[str]) -> bool:
    """Whether the lines start with sizes or times that only fall, or only rise."""
    found = [number for number in map(_LEADING_NUMBER.match, lines) if number]
    if 2 * len(found) < len(lines):
        return False
    values = [(" KMGT".index(number[2] or " "), float(number[1])) for number in found]
    return len(set(values)) > 2 and values in (sorted(values), sorted(values, reverse=True))


def _is_a_walk(paths: _Paths) -> bool:
    """Whether the list is done with each folder once it has left it."""
    seen: set[tuple[str, ...]] = set()
    returns = 0
    for before, path in pairwise(paths.values()):
        folder = path[:-1]
        if before[: len(folder)] != folder:
            returns += tuple(folder) in seen
            seen.add(tuple(folder))
    return returns <= max(FEW_RETURNS, MAX_RETURNS * len(paths))


def _grouped(paths: _Paths, depth: int) -> list[_Paths]:
    """Groups paths by their name at this depth. A folder's own line has none."""
    groups: dict[str, _Paths] = {}
    for row, path in paths.items():
        if len(path) > depth:
            groups.setdefault(path[depth], {})[row] = path
    return list(groups.values())


def _in_turn(paths: _Paths, depth: int) -> Iterator[int]:
    """Gives the shallowest row, which stands for the folder, and then its parts in turn."""
    first = min(paths, key=lambda row: len(paths[row]))
    yield first
    if depth < MAX_DEPTH:
        rest = {row: path for row, path in paths.items() if row != first}
        yield from in_turn(_in_turn(group, depth + 1) for group in _grouped(rest, depth))
