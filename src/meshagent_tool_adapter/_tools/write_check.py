"""Refuses a call that would write a placeholder over the content that it stands for.

The real content is never put back: that would let the model send a secret that it has not seen to
any address.
"""

import re
from collections.abc import Iterator
from typing import Any

from .._base import workers
from .._base.logger import logger
from .._base.wire import function_call
from .._conversation.history import outputs_in, parts_of, text_in
from .._conversation.turn import Conversation, Turn
from .._core.options import options_for
from .._cutters.notices import MARKER
from .._json.parse import container_in
from .._redaction import placeholders
from ..chunks import ErrorChunk

# MeshAgent's tools that only read, by their classes' names.
READERS = frozenset(
    "ReadFileTool GrepFileTool ListFilesTool GetFileDownloadUrl WebFetchTool WebGrepTool "
    "ListTablesTool SearchTool LLMSearchTool AdvancedSearchTool CountTool GetDocumentJSONTool "
    "SearchMemoriesTool GetMemoriesTool GetRecentMemoriesTool GetRecentRelationshipsTool "
    "GetEntityTool ListEntitiesTool ListTools RagTool NowTool TodayTool WeekRangeTool "
    "MonthRangeTool AddDurationTool DiffTool ParseTool FormatTool UtcZTool".split()
)

REFUSAL = (
    "The call was not run, because its arguments hold {found}. An earlier output had that in the "
    "place of {what}, which saving this text could lose. To edit, change only the lines or fields "
    "that you mean to, for example with sed or a patch, so that the rest stays as it is. {advice} "
    "If you only quote these words, write them in round brackets, as in {quoted}, and call again."
)
PART = "a part that you were not shown"
READ_THE_REST = "Or first read that part."
VALUE = "a hidden value or other content"
ASK_THE_USER = (
    "If a file really has these words, read it, and keep their line as it is. If you need the "
    "value itself, ask the user."
)

# What a search or `cat -n` puts before a line: "src/a.css:12:", "12- ", "12\t"
_LINE_NUMBER = re.compile(r"(?:[^\s:]*:)?\d+[-:\t]")


async def refusal_of(
    turn: Turn, tool: Any, call: dict[str, Any], arguments: object
) -> ErrorChunk | None:
    """Gives the error that is to answer a call to a tool, or None if the call may run."""
    if turn.own_adapter is None or _only_reads(tool):
        return None
    conversation = turn.conversation
    notes = _markers_of_notes(conversation, turn.context.messages)
    known = conversation.placeholders | notes
    if not known:
        return None
    if not options_for(turn.own_adapter, function_call(call), turn).check_writes:
        return None
    text = "\n".join(_strings_in(arguments))
    found = await _placeholder_in(text, notes, conversation, turn.context.messages)
    if found is None:
        return None
    logger.warning("a call to %s was not run: it holds the placeholder %s", call["name"], found)
    quoted = placeholders.quotation_of(found, known)
    if MARKER.match(found):
        words = REFUSAL.format(found=f"{found}...]", what=PART, advice=READ_THE_REST, quoted=quoted)
    else:
        words = REFUSAL.format(found=found, what=VALUE, advice=ASK_THE_USER, quoted=quoted)
    return ErrorChunk(text=words)


def _markers_of_notes(conversation: Conversation, messages: list[Any]) -> set[str]:
    """Gives our words in the notes that are in the history. A repair may have been undone."""
    markers = conversation.marker_by_note
    texts = (text_in(messages[index]) for index in outputs_in(messages)) if markers else ()
    return {markers[text] for text in texts if text in markers}


async def _placeholder_in(
    text: str, notes: set[str], conversation: Conversation, messages: list[Any]
) -> str | None:
    """Finds a placeholder, unless its line is real content. A marker or a note never is."""
    known = set(conversation.placeholders)

    def never_real() -> str | None:
        return placeholders.marker_in(text, known) or placeholders.phrase_in(text, notes)

    found = await workers.by_size(len(text), never_real)
    if found or not await workers.by_size(len(text), placeholders.phrase_in, text, known):
        return found
    doubtful = await workers.texts.run(_without_real_lines, text, conversation, list(messages))
    return await workers.by_size(len(doubtful), placeholders.phrase_in, doubtful, known)


def _without_real_lines(text: str, conversation: Conversation, messages: list[Any]) -> str:
    """Leaves out the lines that only untouched outputs have shown, also with a patch's sign."""
    real, others = _lines_shown(conversation, messages)

    def is_real(line: str) -> bool:
        forms = {line.strip(), line[1:].strip()} if line.startswith(("+", "-")) else {line.strip()}
        return not real.isdisjoint(forms) and others.isdisjoint(forms)

    return "\n".join(line for line in text.splitlines() if not is_real(line))


def _lines_shown(conversation: Conversation, messages: list[Any]) -> tuple[set[str], set[str]]:
    """Gives the lines of the outputs in which nothing was replaced, and those of all others."""
    real: set[str] = set()
    others: set[str] = set()
    for index in outputs_in(messages):
        item = messages[index]
        lines = real if conversation.is_untouched(item.get("call_id")) else others
        for part in parts_of(item):
            text = str(part.get("text", ""))
            for string in (text, *_strings_in(container_in(text))):
                lines.update(_lines_of(string))
    return real, others


def _lines_of(text: str) -> Iterator[str]:
    """Gives each line without its indent, and once more without any line number."""
    for line in map(str.strip, text.splitlines()):
        yield line
        number = _LINE_NUMBER.match(line)
        if number:
            yield line[number.end() :].strip()


def _only_reads(tool: object) -> bool:
    own = (cls for cls in type(tool).__mro__ if cls.__module__.startswith("meshagent."))
    return any(cls.__name__ in READERS for cls in own)


def _strings_in(arguments: object) -> Iterator[str]:
    """Gives each key and string of a call's arguments, as the tool would get it."""
    values = [arguments]
    for value in values:  # The list grows as containers are opened.
        if isinstance(value, str):
            yield placeholders.quoted_if_only_signs(value)
        elif isinstance(value, dict):
            values += [*value, *value.values()]
        elif isinstance(value, list):
            values += value
