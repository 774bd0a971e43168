"""Tells, for each line of a text, whether it is source code or a setting.

`password: abc` is a secret in YAML and a type in Python, so a line is judged by its place. A file's
name is believed first, whether a search, a diff or the tool gave it. Without one, some lines show
what they are, such as `def login():` or `[database]`. Any other line is what the nearest of those
above it is, leaving out those that are indented further.
"""

import bisect
import enum
import functools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

LOOK_AHEAD = 10  # lines by which an excerpt may start before the first that shows it to be code
MAX_SHAPE = 300  # characters at each end of a line by which it is judged


class Kind(enum.Enum):
    UNKNOWN = enum.auto()
    SETTINGS = enum.auto()
    SCRIPT = enum.auto()  # a shell's, in which a bare word is a value and `$NAME` is not
    CODE = enum.auto()


_EXTENSIONS = {
    Kind.CODE: "c cc cjs cpp cs cxx dart ex exs go groovy h hpp hs java js jsx kt kts lua m mjs "
    "php pl pm py pyi rb rs scala svelte swift tf ts tsx vue zig",
    Kind.SCRIPT: "bash ksh ps1 sh zsh",
    Kind.SETTINGS: "cfg cnf conf env ini properties toml yaml yml",
}
_KIND_OF = {name: kind for kind, names in _EXTENSIONS.items() for name in names.split()}

_FILE = rf"[\w./\\@~+-]{{0,200}}\.(?:{'|'.join(_KIND_OF)})"
# "src/a.py:12:", "src/a.py-13-", "src/a.py:", "notes.txt:12:", "12:", "    12\t", "12 | "
_PREFIX = re.compile(
    rf"(?P<file>{_FILE})(?::\d+(?::\d+)?:|-\d+-|:)|(?P<other>[\w./-]{{1,200}}):\d+:"
    r"| {0,8}\d{1,9}(?:[-:\t→]| ?\| ?)|"
)
# What stands above a file's lines in a diff, a patch or ripgrep's output.
_FILE_HEADING = re.compile(
    rf"(?:\+\+\+|---|\*\*\* \w+ File:) (?P<changed>\S+)|(?P<found>{_FILE})\s*$"
)
_IS_DIFF = re.compile(r"^(?:@@|\+)", re.MULTILINE)
_SHEBANG = re.compile(r"#!.*\b(?:ba|z|k|da)?sh\b")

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
# How they end: `run(a);`, `login(`, `connect({`, `run(a) {`, `(a) => {`, `options = {`.
_CODE_END = re.compile(r"(?:\);|\w\(|\([{\[]|\) \{|=> \{|= [{\[(]|\) -> .*:| do \|.*\|)$")
# Lines that are code unless they stand among settings: `a = b.c(d)`, `a = b;`.
_ASSIGNMENT = re.compile(r"[\w., \[\]<>*&]+ = (?:(?:await |new )?[A-Za-z_.]+[(\[].*[)\]]|.*;)$")
# At the margin: "[database]", "DEBUG=1", "export A=b", "database:", "host: db".
_SETTING = re.compile(
    r"\[[\w .:\"-]+\]$|(?:export )?[\w.-]+=(?!.*(?:[,;]$|\([\"')]))"
    r"|(?!else:|finally:|default:|public:|private:)[\w.-]+:(?:$| (?!.* = ).*[^,;]$)"
)
_FENCE = re.compile(r"```|==> |diff --git |@@ |\$ ")  # what follows has nothing to do with before
_NAME = re.compile(r"\w+")


class Line(NamedTuple):
    start: int
    body: int  # where its own text starts, after a file's name, a number or a diff's mark
    end: int  # before the line break
    indent: int  # a YAML list's dash counts as a space
    kind: Kind
    is_sure: bool  # of its kind, by its file's name or its own shape


class _Level(NamedTuple):
    """The kind of the lines from some indentation inwards."""

    indent: int
    kind: Kind


class Lines:
    """The lines of a text. They are only judged once one of them is asked for."""

    def __init__(self, text: str, extension: str = "") -> None:
        self.text = text
        self._extension = extension

    def __getitem__(self, index: int) -> Line:
        return self._all[index]

    def __len__(self) -> int:
        return len(self._all)

    def index_at(self, position: int) -> int:
        return bisect.bisect_right(self._starts, position) - 1

    def at(self, position: int) -> Line:
        return self._all[self.index_at(position)]

    def body_of(self, line: Line) -> str:
        return self.text[line.body : line.end]

    def is_repeated(self, name: str) -> bool:
        """Whether a word stands in the text more than once, as a variable's name does."""
        return self._word_counts[name] > 1

    @functools.cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(found[0] for found in _NAME.finditer(self.text))

    @functools.cached_property
    def _starts(self) -> list[int]:
        return [line.start for line in self._all]

    @functools.cached_property
    def _all(self) -> list[Line]:
        """Reads every line, and judges whether it is code."""
        lines: list[Line] = []
        levels: list[_Level] = []
        last_file = ""
        for line, file in self._with_files():
            if file != last_file:
                levels.clear()
            last_file = file
            stated = _KIND_OF.get(file.rpartition(".")[2].lower())
            if stated:
                lines.append(line._replace(kind=stated, is_sure=True))
                continue
            judged = _judged(line, self.body_of(line).strip(), levels)
            if judged.kind is Kind.CODE:
                _claim_lines_above(lines, judged)
            lines.append(judged)
        return lines

    def _with_files(self) -> Iterator[tuple[Line, str]]:
        """Splits the text, and gives each line with the name of its file, if that is known."""
        marks = ("+", "-", " ") if _IS_DIFF.search(self.text) else ()
        start, heading = 0, ""
        for whole in self.text.split("\n"):
            content = whole.removesuffix("\r")
            prefix = _PREFIX.match(content)
            assert prefix is not None  # it may be empty
            skipped = prefix.end()
            if content.startswith(marks, skipped):
                skipped += 1

            named = _FILE_HEADING.match(content)
            if named:
                heading = named["changed"] or named["found"]
            elif content and not skipped and not content.startswith(("@@", "\\", "--")):
                heading = ""  # the diff or the hits have ended

            body = content[skipped:]
            indent = len(body) - len(body.lstrip(" \t-"))
            line = Line(start, start + skipped, start + len(content), indent, Kind.UNKNOWN, False)
            yield line, prefix["file"] or prefix["other"] or heading or f".{self._extension}"
            start += len(whole) + 1


def _judged(line: Line, words: str, levels: list[_Level]) -> Line:
    """Gives a line its kind, and brings the levels up to date."""
    if not words:
        return line
    if _FENCE.match(words):
        levels.clear()
        return line
    while levels and levels[-1].indent > line.indent:
        levels.pop()
    around = levels[-1].kind if levels else Kind.UNKNOWN

    start = words[:MAX_SHAPE]
    is_statement = bool(_STATEMENT.match(start))
    if around is Kind.SCRIPT or _SHEBANG.match(start):
        kind = Kind.SCRIPT
    elif is_statement or _CODE_END.search(words[-MAX_SHAPE:]):
        kind = Kind.CODE
    elif line.indent == 0 and _SETTING.match(start):
        kind = Kind.SETTINGS
    elif around is Kind.UNKNOWN and _ASSIGNMENT.match(start):
        kind = Kind.CODE
    else:
        kind = around

    if kind is not around:
        if levels and levels[-1].indent == line.indent:
            levels.pop()
        levels.append(_Level(line.indent, kind))
    return line._replace(kind=kind, is_sure=is_statement)


def _claim_lines_above(lines: list[Line], code: Line) -> None:
    """Counts the indented lines just above some code as code, if nothing else is known of them."""
    for index in reversed(range(max(0, len(lines) - LOOK_AHEAD), len(lines))):
        line = lines[index]
        if line.body == line.end:
            continue
        if line.kind is not Kind.UNKNOWN or line.indent < max(1, code.indent):
            return
        lines[index] = line._replace(kind=Kind.CODE)
