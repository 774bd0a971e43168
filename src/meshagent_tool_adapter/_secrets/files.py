"""Splits a text into the files that it shows, and says of each whether it is source code.

`password: abc` is a secret in YAML and a type in Python. A file's name decides, whether a search,
a diff or the tool gave it. Without one, it takes sure signs to count as code.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._base.model import CODE_FILES

STATEMENT_SHARE = 0.05  # of the lines, at the least, are statements in a text that is code
MANY_STATEMENTS = 3  # so many make it code even if all are indented
SAMPLED, MAX_SHAPE = 400, 300  # so many lines are judged, each by so many characters

_SETTINGS_FILES = frozenset(
    "bash cfg cnf conf csv env ini ksh log properties ps1 sh toml tsv yaml yml zsh".split()
)
_FILE = rf"[\w./\\@~+-]{{0,200}}\.(?:{'|'.join(CODE_FILES | _SETTINGS_FILES)})"
# "src/a.py:12:", "src/a.py-13-", "src/a.py:", "notes.txt:12:", "12:", "    12\t", "12 | "
_PREFIX = re.compile(
    rf"(?P<file>{_FILE}(?=:|-\d+-)|[\w./-]{{0,200}}[^\W\d](?=:\d+:))(?::\d+(?::\d+)?:|-\d+-|:)"
    r"|(?P<bare>\d{1,9}(?:\t| ?\| ?))| {0,8}\d{1,9}(?:[-:\t→]| ?\| ?)|"
)
# What stands above a file's lines: in a diff or a patch, from `head` or ripgrep, and in Markdown.
_HEADING = re.compile(
    rf"(?:\+\+\+|\*\*\* \w+ File:) (\S+)|==> (.+) <==|({_FILE})\s*$|```(\w*)|diff -"
)
_HUNK = re.compile(r"^@@|\A\+", re.MULTILINE)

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
    prefixes: list[str]  # of each line: a file's name, a number or a diff's mark
    lines: list[str]  # without those

    @property
    def is_named(self) -> bool:
        """Whether its name says what it is."""
        return self.extension in CODE_FILES or self.extension in _SETTINGS_FILES

    @property
    def is_code(self) -> bool:
        return self.extension in CODE_FILES if self.is_named else _shows_code(self.lines)


def files_in(text: str, extension: str) -> Iterator[File]:
    """Gives a text's lines, file by file. `extension` is that of the whole text, if it has one."""
    lines = text.split("\n")
    file = File(extension, [], [])
    marks = ("+", "-", " ") if _HUNK.search(text) else ()
    has_numbers = lines[0][:1].isdigit()  # or else a number and a tab start a table's row
    heading = name = ""
    for line in lines:
        prefix = ""
        if line:
            found = _PREFIX.match(line)
            assert found is not None  # it may be empty
            prefix = "" if found["bare"] and not has_numbers else found[0]
            named = _HEADING.match(line)
            if named:
                heading = "." + "".join(filter(None, named.groups()))
            elif line.startswith(marks, len(prefix)):
                prefix = line[: len(prefix) + 1]
            if named or (found["file"] or heading) != name:
                yield file
                name = found["file"] or heading
                file = File(name.rpartition(".")[2].lower() if name else extension, [], [])
        file.prefixes.append(prefix)
        file.lines.append(line[len(prefix) :])
    yield file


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
