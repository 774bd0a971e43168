"""Lists of paths, as find, ls -R, du and tree print them: the top level, then deeper in turn."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from .._base.measure import lines_in
from .._base.ordering import in_turn
from .ranking import Pick, Ranking
from .source import Source, clipped

LONGEST = 400  # characters of one line
MAX_STRAYS = 20  # other lines, such as "Permission denied", that come before the second level

# A size, a status or a long listing's columns may stand before a path.
_COLUMNS = r"(?:[\d.,]+[KMGTB]?\t|[ MADRU?!]{1,2}[ \t]|[ \d]*[-dl][-rwxsStT]{9}.{9,80}?\d:?\d\d +)?"
_PATH = re.compile(rf"{_COLUMNS}((?:\w:|\w+://)?[^\s:\"<>|;](?:[^\s:\"<>|;]| (?=[^\s/]))*)\s*$")
_DEEP_PATH = re.compile(rf"{_COLUMNS}(?=[^\s,]*[/\\]){_PATH.pattern}")
_BRANCH = re.compile(r"((?:[│| ][ \xa0]{3})*)(?:[├└]──|[|`]--)[ \xa0](.+)")
_FOLDER = re.compile(r"(\.|\S*[/\\].*|[\w.-]+):\s*$")
_NAME = re.compile(rf"{_FOLDER.pattern}|total \d|{_COLUMNS}[^\s:]+(?: [^\s:]+){{0,2}}\s*$")


class _Entry(NamedTuple):
    path: list[str]
    pick: Pick


def rank(source: Source) -> Ranking | None:
    strays: list[Pick] = []
    if source.share_like(_BRANCH) > 0.8:
        entries = list(_tree(source.text, strays))
    elif source.share_like(_PATH) > 0.85 and source.share_like(_DEEP_PATH) > 0.5:
        entries = list(_paths(source.text, strays))
    elif source.share_like(_NAME) > 0.9 and _FOLDER.match(source.sample[0]):
        entries = list(_folders(source.text))
    else:
        return None
    if not entries or 2 * len(strays) > len(entries) or (source.kind == "log" and strays):
        return None
    depth = 0
    while len(top := _grouped(entries, depth)) == 1 and len(top[0]) > 1:
        depth += 1  # past the common root
    groups = [_in_turn(group, depth + 1) for group in top]
    names = [next(group) for group in groups]
    picks = chain([(clipped(source.line_at(0), LONGEST),)], strays[:MAX_STRAYS], in_turn(groups))
    return Ranking(picks, rest_to_start=None, names=names, noun="top-level entries")


def _grouped(entries: list[_Entry], depth: int) -> list[list[_Entry]]:
    """By their name at this depth. A folder's own line has none."""
    groups: dict[str, list[_Entry]] = {}
    for entry in entries:
        if len(entry.path) > depth:
            groups.setdefault(entry.path[depth], []).append(entry)
    return list(groups.values())


def _in_turn(entries: list[_Entry], depth: int) -> Iterator[Pick]:
    """The shallowest line stands for a folder, and then its parts take turns."""
    yield (first := min(entries, key=lambda entry: len(entry.path))).pick
    rest = [entry for entry in entries if entry is not first]
    if depth < 50:
        yield from in_turn(_in_turn(group, depth + 1) for group in _grouped(rest, depth))


def _paths(text: str, strays: list[Pick]) -> Iterator[_Entry]:
    for start, line in lines_in(text):
        pick = (clipped((start, start + len(line)), LONGEST),)
        if found := _PATH.match(line, 0, 2 * LONGEST):
            yield _Entry(found[1].replace("\\", "/").rstrip("/").split("/"), pick)
        elif line.strip():
            strays.append(pick)


def _tree(text: str, strays: list[Pick]) -> Iterator[_Entry]:
    path: list[str] = []
    above: Pick = ()
    for start, line in lines_in(text):
        span = clipped((start, start + len(line)), LONGEST)
        if found := _BRANCH.match(line):
            depth = len(found[1]) // 4
            path, above = [*path[:depth], found[2]], (*above[:depth], span)
            yield _Entry(path, above)
        elif line.strip():
            strays.append((span,))


def _folders(text: str) -> Iterator[_Entry]:
    folder: list[str] = []
    heading: Pick = ()
    for start, line in lines_in(text):
        span = clipped((start, start + len(line)), LONGEST)
        if found := _FOLDER.match(line):
            folder, heading = found[1].rstrip("/").split("/"), (span,)
        elif (words := line.split()) and words[0] != "total":
            yield _Entry([*folder, words[-1] if words[3:] else line.strip()], (*heading, span))
