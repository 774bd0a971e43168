"""Splits a text into the files that it shows, and says of each whether it is source code.

`password: abc` is a secret in YAML and a type in Python. A file's name decides, whether a search,
a diff or the tool gave it. Without one, it takes sure signs to count as code.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._base.hints import CODE_FILES

STATEMENT_SHARE = 0.05  # In code, at least this share of the lines are statements.
MANY_STATEMENTS = 3  # enough statements to make a text code even if all are indented
SAMPLED, MAX_SHAPE = 400, 300  # the lines that are judged, and the characters of each

_SETTINGS_FILES = frozenset(
    "bash cfg cnf conf csv env ini ksh log properties ps1 sh toml tsv yaml yml zsh".split()
)
_KNOWN_FILES = CODE_FILES | _SETTINGS_FILES
_FILE = rf"[\w./\\@~+-]{{0,200}}\.(?:{'|'.join(_KNOWN_FILES)})"
# "src/a.py:12:", "src/a.py-13-", "src/a.py:", "notes.txt:12:", "12:", "    12\t", "12 | "
_PREFIX = re.compile(
    rf"(?P<file>{_FILE}(?=:|-\d+-)|[\w./-]{{0,200}}[^\W\d](?=:\d+:))(?::\d+(?::\d+)?:|-\d+-|:)"
    r"|@@ [-+\d, ]+@@ ?|\d+(?:,\d+)?[acd]\d+(?:,\d+)?\r?$"  # where a diff's hunk stands
    r"|(?P<bare>\d{1,9}(?:\t| ?\| ?))| {0,8}\d{1,9}(?:[-:\t→]| ?\| ?)|"
)
# What stands above a file's lines: in a diff or a patch, from `head` or ripgrep, and in Markdown.
_HEADING = re.compile(
    r"(?P<diff>(?:\+\+\+|\*\*\* \w+ File:) \S+|diff -)|==> (?P<head>.+) <=="
    rf"|(?P<search>{_FILE})\s*$|(?P<fence>```\w*)"
)
_EXTENSION = re.compile(r"[.`](\w+)$")
# For some kinds of heading, how each line of the file starts. Any other line ends the file.
_OWN_LINES = {
    "diff": re.compile(r"[-+ \\]|@@|\s*$"),
    "search": re.compile(r"\d+[-:]|--\s*$"),
}
_HUNK = re.compile(r"^(?:@@|\+\+\+ |\*{15})|\A\+", re.MULTILINE)
_MARKS_OF_ANY_TEXT = ("< ", "> ", "! ")  # Plain `diff` and `diff -c` write these.
_MARKS_OF_A_HUNK = (*_MARKS_OF_ANY_TEXT, "+", "-", " ")
_OLD_MARKS, _NEW_MARKS = ("-", "<"), ("+", ">")

# How lines start that nothing but code would write.
_STATEMENT = re.compile(
    r"(?:async |export |default |pub(?:\(\w+\))? )*+(?:"
    r"(?:def|fn|fun|func|function\*?) (?:\(.*\) )?[\w.]*[(<\[]|def [\w.]+[?!]?$"
    r"|(?:class|interface|struct|impl|enum|trait|module) [A-Z_]\w*(?:$|[(:<]|.*\{$| < )"
    r"|type \w+ (?:struct|=)|import (?:[\w.]+;?$|[({\"']|.* (?:as|from) )|from [\w.]+ import "
    r"|(?:const|let|var|val) (?:mut )?[\w$\[{].*[=:;]|(?:package|use|using) \S+(?:;| = .*;)"
    r"|#(?:include|define|ifndef|pragma) |require ['\"]|typedef |namespace \S+(?:;| \{)|<\?php"
    r"|(?:public|private|protected|internal|static|final|readonly) .*[;={(]"
    r"|(?:self|this)(?:\.|->)\w+\S* ?[-+]?=|@\w+ = |\$\w+(?:->\w+)* = "
    r"|(?:\} else )?(?:if|for|while|switch|catch) ?(?:\(.*\)$|.*\{$)"
    r"|(?:el)?if (?:not )?(?:[\w.]+|.*(?:[=(<>]| is | in ).*):$|for [\w, ()]+ in \S+:$"
    r"|with \S+\(.*:$|try:$|except\b.*:$|return(?:$| \S+$| .*[(;])|raise \w+\(|throw new "
    r"|\w+(?:, \w+)* := )"
)
# How settings start: "[database]", "DEBUG=1", "database:", "host: db", "---"; or a shell's script.
_OPENS_SETTINGS = re.compile(
    r"\[[\w .:\"-]+\]\s*$|(?:export )?[\w.-]+=|(?!try:)[\w.-]+:(?: |\s*$)|---\s*$|#!.*sh\b"
)


class File(NamedTuple):
    """Some lines of a text that belong together."""

    extension: str
    has_sure_end: bool  # If false, another command's output may follow, as after `head`.
    prefixes: list[str]  # Each line's prefix is a file's name, a number or a diff's mark.
    marks: list[str]  # In a diff, each line has a mark. Elsewhere they are empty.
    lines: list[str]  # The lines are without their prefixes.

    @property
    def is_named(self) -> bool:
        """Whether its name says what all of its lines are."""
        return self.has_sure_end and self.extension in _KNOWN_FILES

    @property
    def is_code(self) -> bool:
        if self.extension in _SETTINGS_FILES:
            return False
        return self.extension in CODE_FILES or _shows_code(self.lines)

    def sides(self) -> list[list[int]]:
        """Lists the lines of a diff's old side and of its new one, or else all lines once."""
        marks = set(self.marks)
        if marks.isdisjoint(_OLD_MARKS) or marks.isdisjoint(_NEW_MARKS):
            return [list(range(len(self.lines)))]
        return [
            [index for index, mark in enumerate(self.marks) if mark not in others]
            for others in (_NEW_MARKS, _OLD_MARKS)
        ]


class _Heading(NamedTuple):
    kind: str = ""  # the group of `_HEADING` that it matched
    name: str = ""


def files_in(text: str, extension: str) -> Iterator[File]:
    """Gives a text's lines, file by file. `extension` is that of the whole text, if it has one."""
    lines = text.split("\n")
    marks = _MARKS_OF_A_HUNK if _HUNK.search(text) else _MARKS_OF_ANY_TEXT
    has_numbers = lines[0][:1].isdigit()  # Otherwise, a number and a tab start a table's row.
    file, heading, name = File(extension, True, [], [], []), _Heading(), ""
    for line in lines:
        prefix = mark = ""
        if line:
            found = _PREFIX.match(line)
            assert found is not None  # The pattern also matches an empty prefix.
            prefix = "" if found["bare"] and not has_numbers else found[0]
            new = _HEADING.match(line)
            if new and new.lastgroup:
                heading = _Heading(new.lastgroup, new[new.lastgroup])
            elif heading.kind in _OWN_LINES and not _OWN_LINES[heading.kind].match(line):
                heading = _Heading()
            if not new and line.startswith(marks, len(prefix)):
                mark = line[len(prefix)]
                prefix += mark
            if new or (found["file"] or heading.name) != name:
                yield file
                name = found["file"] or heading.name
                named = _extension_of(name) if name else extension
                file = File(named, heading.kind != "head", [], [], [])
        file.prefixes.append(prefix)
        file.marks.append(mark)
        file.lines.append(line[len(prefix) :])
    yield file


def _extension_of(name: str) -> str:
    """Gives a file's extension, or the language of a block in Markdown."""
    found = _EXTENSION.search(name)
    return found[1].lower() if found else ""


def _shows_code(lines: list[str]) -> bool:
    """Whether enough lines are statements, and the text does not start as settings do."""
    filled = [line for line in lines if line.strip()]
    sample = [line[:MAX_SHAPE].rstrip() for line in filled[:: 1 + len(filled) // SAMPLED]]
    statements = [line for line in sample if _STATEMENT.match(line.lstrip())]
    if not statements or len(statements) < STATEMENT_SHARE * len(sample):
        return False
    opening = next((line for line in filled if not line.startswith(("# ", "#\r"))), "")
    if _OPENS_SETTINGS.match(opening):
        return False
    margin = min(map(_indent, sample))
    return len(statements) >= MANY_STATEMENTS or margin in map(_indent, statements)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
