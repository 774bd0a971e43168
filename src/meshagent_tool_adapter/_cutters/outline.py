"""Source code and documents: their definitions or headings, and then the start and the end."""

import re

from .ranking import Ranking
from .source import Source, clipped
from .terminal import SCAN_LIMIT

ENDS = 0.03  # the share of the budget that each end is sure to get
MORE_ENDS = 0.2  # if the outline is far from fitting anyway
LONGEST = 200  # characters of one line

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
            # After the name comes syntax, and not the next word of a sentence.
            rf"(?:{_MODIFIER} +){{0,6}}{_KEYWORD}(?:<.{{1,80}}?>)? +"
            r"(?:\(.{1,80}?\) *|<.{1,80}?> *)?"
            r"[\w$.:?!]++(?: *[(<{:=\[;]"
            r"| (?:extends|implements|for|where|struct|interface|do)\b|\r?$)",
            rf"(?:{_MODIFIER} +)*(?:const|let|var) [\w$]+(?:: .{{1,80}}?)? = (?:async )?"
            r"(?:function\b|\(.{0,200}\)(?:: .{1,80}?)? =>|\w+ =>)",
            r"[\w$.]+ *(?:=|:|<-) *(?:async )?function\b",
            # C and its family: a name with parameters, and a body or a modifier.
            rf"(?!{_STATEMENT})(?:[\w:<>,*&\[\]?~]++[ *&]+){{0,8}}[\w:~$#-]++(?:<.{{1,60}}?>)? ?"
            r"\((?:[^;()\n]|\([^;()\n]*+\)){0,300}+\)[^;=()\n{]{0,80}+(?:\{|\n[ \t]*\{)",
            r"(?:public|private|protected|internal|static) [^=;(\n]{1,200}+\([^;\n]*+$",
            rf"(?<![ \t])(?!{_STATEMENT})(?:[\w:<>]++[ *&]+){{0,5}}"
            r"[\w:~]++ ?\([\w *&:<>,\[\]]+,\r?$",
            r"(?i:create (?:or replace )?(?:table|view|function|procedure|trigger|type)) \S",
            r"(?:describe|it|test)\(['\"`]|(?:resource|variable|module) \"",
        ]
    )
)
_HEADING = (
    r"(?P<fence> {0,3}(?:```|~~~))|(?P<indent>#{1,6}) +\S|[ \t]*<h[1-6]\b"
    r"|\w.{0,100}+\n(?:={3,}|-{3,}|~{3,}|\^{3,})\r?$"
)


def rank(source: Source) -> Ranking | None:
    is_hinted = source.hint in SOURCE_FILES or source.hint in DOCUMENTS
    if len(source.text) > SCAN_LIMIT or (not is_hinted and source.kind == "log"):
        return None
    is_doubtful = not is_hinted and source.kind == "unknown"
    headings, definitions = [], []
    if source.hint not in SOURCE_FILES:
        headings = _headings(source)
    # The search is slow, so a text that may be a log must show a definition in its sample.
    if source.hint not in DOCUMENTS and (not is_doubtful or _has_definitions(source.sample)):
        found = source.lines_like(_DEFINITION)
        definitions = [(len(line["indent"].expandtabs(4)), start) for start, line in found]
    # A comment in a script looks like a heading, and a manual quotes definitions.
    is_document = sum(level != 1 for level, _ in headings) > len(definitions) / 4 or not definitions
    outline = headings if is_document else definitions
    if is_doubtful and (len(outline) < 5 or source.failures):
        return None
    best = sorted(outline)[: source.budget.length // 25]  # no more than that can fit
    names = [(clipped(source.line_at(start), LONGEST),) for _, start in best]
    noun = "headings" if is_document else "definitions"
    needed = sum(end - start + 25 for ((start, end),) in names)
    is_far = needed > 1.25 * source.budget.length or len(names) > source.budget.lines
    ends = MORE_ENDS if is_far else ENDS
    ends = ends if names else 0
    return Ranking((), ends, ends, names=names, name_count=len(outline), noun=noun)


def _has_definitions(lines: list[str]) -> bool:
    return bool(re.search(f"^{_DEFINITION}", "\n".join(lines), re.MULTILINE))


def _headings(source: Source) -> list[tuple[int, int]]:
    """The level and the start of each."""
    headings, is_fenced = [], False
    for start, line in source.lines_like(_HEADING):
        if line["fence"]:
            is_fenced = not is_fenced
        elif not is_fenced:
            headings.append((len(line["indent"] or "##"), start))
    return headings
