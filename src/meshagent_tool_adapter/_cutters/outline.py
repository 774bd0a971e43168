"""Source code and documents: their definitions or headings, and then the start and the end."""

import bisect
import re
from itertools import pairwise
from typing import NamedTuple

from .._base.measure import lines_in
from .ranking import FAIR_START, Ranking
from .source import Source, clipped
from .terminal import SCAN_LIMIT

ENDS = 0.03  # the share of the budget that each end is sure to get
CROWDED_END = 0.15  # and the end's share, if the outline is far too long anyway
LAST_LINES = 3  # a command may have failed after it printed the text
LONGEST = 200  # characters of one line
LEAST = 25  # bytes that a name and its marker take, at the least
TAB = 4  # spaces
FEW = 5  # fewer names prove nothing about a text that may be a log
DEFINITIONS_PER_HEADING = 4  # a manual quotes no more, and a script's comments look like headings
NUMBERED_SHARE = 0.9  # of the lines have a number before them
IN_SEQUENCE = 0.6  # and of those follow the one before, although the sample has gaps

SOURCE_FILES = frozenset(
    "bash c cc cjs cpp cs css cxx dart ex exs go h hpp hs java jl js jsx kt kts lua m mjs mm php "
    "pl pm ps1 py pyi r rb rs scala scss sh sql svelte swift tf ts tsx vim vue zig zsh".split()
)
DOCUMENTS = frozenset("adoc htm html markdown md mdx rst".split())

_MODIFIER = (
    r"(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract"
    r"|final|sealed|open|override|virtual|inline|unsafe|extern|const|local|declare|data|partial"
    r"|case|suspend|typedef|@\w+)"
)
_KEYWORD = (
    r"(?:def|defp|defmodule|class|interface|struct|enum|union|trait|impl|mod|module|namespace|object"
    r"|record|protocol|extension|type|fn|fun|func|function[*!]?|sub|macro_rules!)"
)
_STATEMENT = (
    r"(?:if|else|elif|for|foreach|while|do|switch|case|catch|try|with|using|lock|return|new|throw"
    r"|await|yield|match|when|go|defer|synchronized|assert|raise|from|import|print|except|let)\b"
)
_DEFINITION = r"(?P<indent>[ \t]*+)(?:{})".format(
    "|".join(
        [
            # "pub fn parse(", "class A extends": syntax follows the name, and no word of prose.
            rf"(?:{_MODIFIER} +){{0,6}}{_KEYWORD}(?:<.{{1,80}}?>)? +"
            r"(?:\(.{1,80}?\) *|<.{1,80}?> *)?"
            r"[\w$.:?!]++(?: *[(<{:=\[;]"
            r"| (?:extends|implements|for|where|struct|interface|do)\b|\r?$)",
            # "export const parse = async (text) =>"
            rf"(?:{_MODIFIER} +)*(?:const|let|var) [\w$]+(?:: .{{1,80}}?)? = (?:async )?"
            r"(?:function\b|\(.{0,200}\)(?:: .{1,80}?)? =>|\w+ =>)",
            # "parse <- function", "a.parse = function"
            r"[\w$.]+ *(?:=|:|<-) *(?:async )?function\b",
            # C and its family: "static int parse(char *text) {"
            rf"(?!{_STATEMENT})(?:[\w:<>,*&\[\]?~]++[ *&]+){{0,8}}[\w:~$#-]++(?:<.{{1,60}}?>)? ?"
            r"\((?:[^;()\n]|\([^;()\n]*+\)){0,300}+\)[^;=()\n{]{0,80}+(?:\{|\n[ \t]*\{)",
            # "public int parse(String text)", whose body starts further down
            r"(?:public|private|protected|internal|static) [^=;(\n]{1,200}+\([^;\n]*+$",
            # "int parse(char *text,", at the margin
            rf"(?<![ \t])(?!{_STATEMENT})(?:[\w:<>]++[ *&]+){{0,5}}"
            r"[\w:~]++ ?\([\w *&:<>,\[\]]+,\r?$",
            r"(?i:create (?:or replace )?(?:table|view|function|procedure|trigger|type)) \S",
            r"(?:describe|it|test)\(['\"`]|(?:resource|variable|module) \"",
        ]
    )
)
# A code fence, "## Title", "<h2>", or a line that is underlined.
_HEADING = (
    r"(?P<fence> {0,3}(?:```|~~~))|(?P<indent>#{1,6}) +\S|[ \t]*<h[1-6]\b"
    r"|\w.{0,100}+\n(?:={3,}|-{3,}|~{3,}|\^{3,})\r?$"
)
# What `cat -n`, `nl` and `grep -n` put before a line: "    12\t", "12:", "src/a.py:12:", "12: "
_LINE_NUMBER = re.compile(r"(?:[^\s:]+:(?=\d+:))? *(\d{1,9})(?:\t|:|→| ?\| ?| |$)")


class Name(NamedTuple):
    """A heading or a definition. As tuples, the outermost sort first."""

    level: int
    start: int


class _Outline(NamedTuple):
    names: list[Name]
    noun: str


def rank(source: Source) -> Ranking | None:
    outline = _outline_of(source)
    return None if outline is None else ranking_of(source, *outline)


def rank_numbered(source: Source) -> Ranking | None:
    """Ranks a text with a number before each line as it would be ranked without them."""
    if len(source.text) > SCAN_LIMIT or not _is_numbered(source.sample):
        return None
    starts, bare_starts, bare_lines = [], [0], []
    for start, line in lines_in(source.text):
        number = _LINE_NUMBER.match(line)
        starts.append(start)
        bare_lines.append(line[number.end() :] if number else line)
        bare_starts.append(bare_starts[-1] + len(bare_lines[-1]))
    outline = _outline_of(Source("".join(bare_lines), source.hint, source.budget))
    if outline is None or len(outline.names) < FEW:
        return None
    names = [
        Name(level, starts[bisect.bisect_right(bare_starts, start) - 1])
        for level, start in outline.names
    ]
    return ranking_of(source, names, outline.noun)


def ranking_of(source: Source, names: list[Name], noun: str) -> Ranking:
    """Ranks an outline first, and then the two ends."""
    if not names:
        return Ranking()
    most = source.budget.length // LEAST
    lines = [(clipped(source.line_at(start), LONGEST),) for _, start in sorted(names)[:most]]
    return Ranking(
        start=ENDS,
        end=CROWDED_END if len(names) > most else ENDS,
        strays=source.last_lines(LAST_LINES),
        names=lines,
        crowded_start=FAIR_START,
        name_count=len(names),
        noun=noun,
    )


def headings_of(source: Source) -> list[Name]:
    """Finds a document's headings, apart from what only looks like one inside fenced code."""
    headings, is_fenced = [], False
    for start, line in source.lines_like(_HEADING):
        if line["fence"]:
            is_fenced = not is_fenced
        elif not is_fenced:
            headings.append(Name(len(line["indent"] or "##"), start))
    return headings


def _outline_of(source: Source) -> _Outline | None:
    """Finds a text's headings or its definitions. None if it is neither a document nor source."""
    is_hinted = source.hint in SOURCE_FILES or source.hint in DOCUMENTS
    if len(source.text) > SCAN_LIMIT or (not is_hinted and source.kind == "log"):
        return None
    is_doubtful = not is_hinted and source.kind == "unknown"
    headings = [] if source.hint in SOURCE_FILES else headings_of(source)
    definitions = []
    # The search is slow, so a text that may be a log must show a definition in its sample.
    if source.hint not in DOCUMENTS and (not is_doubtful or _has_definitions(source.sample)):
        for start, line in source.lines_like(_DEFINITION):
            definitions.append(Name(len(line["indent"].expandtabs(TAB)), start))
    subheadings = sum(heading.level != 1 for heading in headings)
    if not definitions or DEFINITIONS_PER_HEADING * subheadings > len(definitions):
        outline = _Outline(headings, "headings")
    else:
        outline = _Outline(definitions, "definitions")
    if is_doubtful and (len(outline.names) < FEW or source.failures):
        return None
    return outline


def _has_definitions(lines: list[str]) -> bool:
    return bool(re.search(f"^{_DEFINITION}", "\n".join(lines), re.MULTILINE))


def _is_numbered(lines: list[str]) -> bool:
    numbers = [int(found[1]) for found in map(_LINE_NUMBER.match, lines) if found]
    if len(numbers) < max(FEW, NUMBERED_SHARE * len(lines)):
        return False
    in_sequence = sum(after == before + 1 for before, after in pairwise(numbers))
    return in_sequence >= IN_SEQUENCE * len(numbers)
